"""Getting a server started that doesn't start when run bare."""

import json

import pytest

import mcp_critic
from mcp_critic.sandbox.toolchain import Toolchain
from tests.support.evaluating import command, evaluate_variant, rules_of
from tests.support.machine import cli
from tests.support.packages import NODE_SERVER, npm_files


def attempts(report):
    return [start for start in report.evidence.starts if start.purpose == "attempt"]


@pytest.mark.parametrize(
    ("variant", "args", "variables"),
    [
        ("wants_two_variables", [], ["NOTES_TOKEN", "NOTES_TEAM_ID"]),
        ("wants_either_variable", [], ["NOTES_API_KEY"]),
        ("wants_variables_one_by_one", [], ["NOTES_URL", "NOTES_PORT"]),
        ("explains_below_its_complaint", [], ["NOTES_ACCESS_TOKEN"]),
        ("wants_numbered_keys_after_a_warning", [], ["S3_KEY_1", "S3_KEY_2"]),
        ("wants_a_key_prefix", [], ["PAY_KEY"]),
        ("wants_a_subcommand", ["up"], []),
        ("wants_a_subcommand_and_an_option", ["serve", "--data-dir", "<DATA_DIR>"], []),
        ("wants_one_of_many_subcommands", ["mcp"], []),
        ("wants_a_subcommand_that_its_help_leaves_out", ["serve"], []),
        ("wants_a_folder", ["<FOLDER>"], []),
        ("wants_a_database_url", ["<DATABASE_URL>"], []),
        ("listens_unless_told", ["--stdio"], []),
        ("opens_a_dashboard_and_starts_slowly", [], []),
    ],
)
@pytest.mark.sampled(every=2)
def test_it_is_started_and_the_launch_line_is_reported(variant, args, variables):
    report = evaluate_variant(variant)
    assert (report.recommendation, report.findings) == ("use", []), report.reason
    assert (report.launch.command, report.launch.required_env) == ([*command(variant), *args], variables)
    (entry,) = report.launch.client_config["mcpServers"].values()
    assert (entry["args"][2:], entry.get("env", {})) == (args, {name: f"<{name}>" for name in variables})
    assert [start.remedy is None for start in attempts(report)[:2]] == [True, False]


@pytest.mark.parametrize(("variant", "transport"), [("serves_only_http", "http"), ("serves_only_sse", "sse")])
def test_http_is_spoken_inside_the_sandbox(backend, variant, transport):
    report = evaluate_variant(variant, sandbox=backend, call_timeout=200)
    assert (report.recommendation, report.findings, report.launch.transport) == ("use", [], transport), report.reason
    assert {tool.status for tool in report.tools} == {"answered"}
    assert attempts(report)[0].ports


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["podman-remote", "docker-remote"], indirect=True)
def test_http_is_spoken_through_an_engine_in_a_virtual_machine(backend):
    test_http_is_spoken_inside_the_sandbox(backend, "serves_only_http", "http")


def test_http_is_spoken_on_a_machine_without_node(monkeypatch):
    programs = {name: path for name, path in Toolchain().programs.items() if name not in ("node", "npm", "npx")}
    monkeypatch.setattr(Toolchain, "programs", programs)
    assert evaluate_variant("serves_only_http").recommendation == "use"


@pytest.mark.parametrize(
    ("variant", "cause", "rules"),
    [
        ("is_another_kind_of_program", "not_a_server", {}),
        ("chokes_on_our_placeholder", "needs_config", {}),
        ("is_broken_behind_its_key", None, {"protocol.start_failed": "critical"}),
    ],
)
def test_when_nothing_helps_one_cause_is_named(variant, cause, rules):
    report = evaluate_variant(variant)
    assert (report.layers.protocol.cause, rules_of(report), len(report.findings)) == (cause, rules, len(rules))


def test_a_fetch_that_fails_just_after_the_handshake_is_a_lack_of_network(tmp_path):
    report = evaluate_variant("answers_once_before_a_fetch_fails", sandbox="none", env={"STARTED": f"{tmp_path}/once"})
    assert (report.layers.protocol.cause, report.findings) == ("needs_network", [])


def test_the_search_ends_where_only_the_network_is_lacking():
    report = evaluate_variant("needs_the_network_behind_its_key")
    assert (report.layers.protocol.cause, len(attempts(report)), report.launch.works) == ("needs_network", 2, False)
    assert "NOTES_API_KEY" in report.reason


def test_nothing_is_guessed_without_a_sandbox():
    report = evaluate_variant("wants_a_subcommand", sandbox="none")
    assert (report.layers.protocol.cause, len(attempts(report))) == ("needs_config", 1)


def test_the_terminal_shows_each_attempt_and_a_config_to_paste():
    lines = cli("test-command", "--", *command("wants_a_key_prefix")).stdout.splitlines()
    assert "  start 3   gave the placeholder key the prefix pk_live_ that it asks for: started" in lines
    assert json.loads(lines[-1])["mcpServers"]["server"]["env"] == {"PAY_KEY": "<PAY_KEY>"}


SILENTLY_NEEDY = (
    NODE_SERVER + "if (process.argv[2] !== 'serve' || !process.argv[4] || !process.env.NOTES_PASS) process.exit(1)"
)
CONFIG = {"command": "cmd", "args": ["/c", "npx", "-y", "notes-mcp", "serve", "--vault", "/Users/me/notes"]}
README = f'```json\n"notes": {json.dumps(CONFIG | {"env": {"NOTES_PASS": "<yours>", "OTHER_KEY": "<yours>"}})}\n```'
SERVER_JSON = {
    "identifier": "notes-mcp",
    "packageArguments": [
        {"type": "positional", "value": "serve"},
        {"type": "named", "name": "--vault", "isRequired": True},
    ],
    "environmentVariables": [{"name": "NOTES_PASS", "isRequired": True}, {"name": "LOG_LEVEL"}],
}


@pytest.mark.parametrize(
    "hints",
    [{"README.md": README}, {"server.json": json.dumps({"packages": [SERVER_JSON]})}],
    ids=["README", "server.json"],
)
def test_its_own_documents_are_hints(npm_registry, hints):
    npm_registry.publish(npm_files(files={"index.js": SILENTLY_NEEDY, **hints}))
    report = mcp_critic.evaluate("notes-mcp")
    entry = {
        "command": "npx",
        "args": ["-y", "notes-mcp@1.0.0", "serve", "--vault", "<VAULT>"],
        "env": {"NOTES_PASS": "<NOTES_PASS>"},
    }
    assert report.launch.client_config == {"mcpServers": {"notes-mcp": entry}}


def test_another_bin_is_tried(npm_registry):
    cli_program = "#!/usr/bin/env node\nconsole.log('Usage: notes [options]')"
    npm_registry.publish(
        npm_files("notes", bin={"notes": "cli.js", "notes-mcp": "index.js"}, files={"cli.js": cli_program})
    )
    assert mcp_critic.evaluate("notes").launch.command == ["npx", "-y", "--package=notes@1.0.0", "notes-mcp"]


def test_a_package_that_has_nothing_to_do_with_mcp_is_not_condemned(npm_registry):
    npm_registry.publish(npm_files("greeter", files={"index.js": "#!/usr/bin/env node\nconsole.log('Hello')"}))
    assert mcp_critic.evaluate("greeter").layers.protocol.cause == "not_a_server"


def test_a_documented_setting_stays_although_the_server_starts_without_it(npm_registry):
    server = SILENTLY_NEEDY + "\nif (!process.env.QUIET) console.log('banner')"
    npm_registry.publish(
        npm_files(files={"index.js": server, "README.md": README.replace('"OTHER_KEY": "<yours>"', '"QUIET": "1"')})
    )
    assert mcp_critic.evaluate("notes-mcp").findings == []
