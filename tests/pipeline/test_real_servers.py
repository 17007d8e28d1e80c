"""Published servers, installed from the registry and run under each backend."""

import asyncio
import contextlib
import json
import subprocess
import sys
from dataclasses import replace

import anyio
import mcp
import mcp_types
import pytest
from mcp.shared.message import SessionMessage

import mcp_critic
from mcp_critic.deploy.install.deployer import Deployer
from mcp_critic.deploy.install.programs import Programs
from mcp_critic.deploy.install.runtime_kinds import KINDS
from mcp_critic.deploy.install.runtimes import RuntimeChoice
from mcp_critic.model.installing import Restrictions
from mcp_critic.model.protocol import KNOWN_VERSIONS
from mcp_critic.settings import load_settings
from mcp_critic.targets.packages import parse_package
from tests.sandbox.test_contract import opened
from tests.support.evaluating import rules_of, statuses
from tests.support.machine import EVERYTHING, MEMORY, ROOT, SERVERS

pytestmark = pytest.mark.usefixtures("shared_cache")

FILESYSTEM = "@modelcontextprotocol/server-filesystem"
TIME = "pypi:mcp-server-time==2026.10.19"


def errors_of(report):
    return {(finding.rule, finding.tool) for finding in report.findings if finding.severity in ("critical", "error")}


def test_the_memory_server_works_but_loses_parallel_writes(backend):
    report = mcp_critic.evaluate(MEMORY, sandbox=backend)
    assert (report.sandbox.backend, report.layers.behavior.success_rate, report.recommendation) == (
        backend,
        1,
        "caution",
    )
    assert errors_of(report) == {("behavior.lost_concurrent_write", "create_entities")}
    assert list(statuses(report).values()).count("verified") == 8
    assert {"behavior.phantom_delete", "behavior.dangling_link"} <= {finding.rule for finding in report.findings}
    assert [one.outcome for one in mcp_critic.replay(report, sandbox=backend)] == ["fails"] * 3


@pytest.mark.parametrize(
    ("spec", "untested"),
    [
        (EVERYTHING, {}),
        (TIME, {}),
        pytest.param("pypi:mcp-server-git==2026.10.19", {}, marks=pytest.mark.slow),
    ],
    ids=["everything", "time", "git"],
)
def test_it_passes_and_has_its_tools_exercised(spec, untested):
    report = mcp_critic.evaluate(spec)
    assert (report.recommendation, errors_of(report), report.layers.behavior.success_rate) == ("use", set(), 1)
    assert {tool.name: tool.cause for tool in report.tools if tool.cause} == untested


@pytest.mark.slow
def test_a_release_that_mangles_edits_is_caught_and_its_case_passes_on_the_fixed_one():
    report = mcp_critic.evaluate(f"{FILESYSTEM}@2025.12.18")
    assert ("behavior.corrupted_text", "edit_file") in errors_of(report)
    cases = [finding.case for finding in report.findings if finding.rule == "behavior.corrupted_text"]
    replayed = mcp_critic.replay(report, cases=cases, target=f"{FILESYSTEM}@2026.8.31")
    assert {one.outcome for one in replayed} == {"passes"}


@pytest.mark.slow
def test_the_filesystem_server_works_but_drops_a_line_of_a_tail_and_converts_line_endings():
    report = mcp_critic.evaluate(f"{FILESYSTEM}@2026.8.31")
    assert (errors_of(report), report.layers.behavior.success_rate) == (
        {("behavior.collateral_change", "edit_file")},
        1,
    )
    (tail,) = (finding for finding in report.findings if finding.rule == "behavior.wrong_excerpt")
    assert sorted(tail.tools) == ["read_file", "read_text_file"]


@pytest.mark.slow
def test_a_release_whose_schemas_come_out_empty_is_to_be_avoided():
    report = mcp_critic.evaluate(f"{FILESYSTEM}@2025.8.21")
    assert (rules_of(report), report.recommendation) == ({"protocol.invalid_input_schema": "critical"}, "avoid")


@pytest.mark.slow
def test_the_quick_check_from_a_checkout_claims_nothing_about_behavior(tmp_path):
    options = ["--no-smart", "--no-evaluate", "--no-db-export", "--output-dir", tmp_path / "reports"]
    command = [sys.executable, "-m", "src.main", "test-package", "@upstash/context7-mcp@4.1.1", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    report = json.loads(next((tmp_path / "reports").glob("*.json")).read_text())
    assert (done.returncode, report["recommendation"], report["findings"]) == (0, None, [])
    assert [layer["verdict"] for layer in report["layers"].values()] == ["pass", "skipped", "skipped"]
    assert "NO RECOMMENDATION" in done.stdout


@contextlib.asynccontextmanager
async def sdk_transport(process):
    to_client, incoming = anyio.create_memory_object_stream(100)
    outgoing, from_client = anyio.create_memory_object_stream(100)

    async def read():
        while line := await process.stdout.readline():
            await to_client.send(SessionMessage(mcp_types.jsonrpc_message_adapter.validate_json(line, by_name=False)))

    async def write():
        async for item in from_client:
            process.stdin.write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(read)
        tasks.start_soon(write)
        yield incoming, outgoing
        tasks.cancel_scope.cancel()


async def tools_by_the_sdk(spec):
    async def no_roots(context):
        """Offering roots, forms and sampling, as we do, makes some servers list more tools. None is asked for."""
        return mcp_types.ListRootsResult(roots=[])

    forms = mcp_types.ElicitationCapability(form=mcp_types.FormElicitationCapability())
    asking = {"sampling_callback": no_roots, "elicitation_callback": no_roots, "elicitation_capabilities": forms}
    package = parse_package(spec)
    with contextlib.ExitStack() as leases:
        async with opened("bubblewrap") as sandbox:
            cache = load_settings().cache_dir
            runtime = RuntimeChoice(KINDS[package.ecosystem], sandbox, Programs(sandbox, cache, leases, print), None)
            terms = {"runtime": runtime, "restrictions": Restrictions((), None), "vet": lambda _: asyncio.sleep(0)}
            deployer = Deployer(package.ecosystem, sandbox, cache, leases, **terms, fresh=False)
            deployment = await deployer.install_published(package, await deployer.describe(package))
            launch = deployment.launch(lambda program: [])
            async with (
                sandbox.spawn(replace(launch.job, argv=next(iter(launch.programs.values())))) as process,
                mcp.Client(sdk_transport(process), mode="legacy", list_roots_callback=no_roots, **asking) as client,
            ):
                return {tool.name: (tool.description, tool.input_schema) for tool in (await client.list_tools()).tools}


@pytest.mark.parametrize("spec", [MEMORY, EVERYTHING, TIME], ids=["memory", "everything", "time"])
@pytest.mark.sampled(every=3)
def test_the_official_client_lists_the_same_tools(spec):
    ours = mcp_critic.evaluate(spec, smart=False).evidence.definitions.tools
    assert len(ours) >= 2
    assert {name: (tool["description"], tool["inputSchema"]) for name, tool in ours.items()} == asyncio.run(
        tools_by_the_sdk(spec)
    )


def assert_no_protocol_error(report, transport):
    assert (report.layers.protocol.verdict, report.layers.behavior.verdict) == ("pass", "pass"), report.findings
    assert (report.launch.transport, len(report.evidence.checks) > 10) == (transport, True)


@pytest.mark.parametrize(("argument", "transport"), [("stdio", "stdio"), ("streamable-http", "http"), ("sse", "sse")])
@pytest.mark.sampled(every=2)
def test_a_server_on_the_python_sdk_gets_no_finding(argument, transport):
    report = mcp_critic.evaluate([sys.executable, str(SERVERS / "with_python_sdk.py"), argument])
    assert_no_protocol_error(report, transport)
    assert report.findings == []
    assert set(report.layers.protocol.protocol_versions) >= set(KNOWN_VERSIONS[: 4 if transport == "sse" else 5])


@pytest.mark.parametrize("log", ["table", "plain"])
@pytest.mark.sampled(every=2)
def test_an_exception_that_the_python_sdk_only_logs_is_learned_from_and_quoted(log):
    report = mcp_critic.evaluate([sys.executable, str(SERVERS / "raising_with_python_sdk.py"), log], simulate=False)
    shade, palette = report.tools
    assert (shade.status, palette.cause) == ("answered", "needs_config")
    assert "NoPaletteInTheWorkingFolderError: No palette.toml found. Set PALETTE_FILE to the place" in palette.reason


@pytest.mark.parametrize(("argument", "transport"), [("streamableHttp", "http"), ("sse", "sse")])
@pytest.mark.slow
def test_a_server_on_the_typescript_sdk_gets_no_protocol_error_over_http(argument, transport):
    assert_no_protocol_error(mcp_critic.evaluate(EVERYTHING, args=[argument]), transport)
