"""Using a server: getting it to answer, then the protocol layer's checks and the tools' calls."""

import dataclasses

from mcp_critic.deploy.client_config import describe_endpoint, describe_launch
from mcp_critic.deploy.launch import Launch
from mcp_critic.deploy.recovery import start_somehow
from mcp_critic.deploy.sandboxed import SandboxedServer
from mcp_critic.deploy.server import Contact, Instance, Server
from mcp_critic.model.addresses import is_loopback
from mcp_critic.model.errors import Blocked
from mcp_critic.model.evidence import Definitions
from mcp_critic.model.target import HttpEndpoint
from mcp_critic.pipeline.exercising import exercise
from mcp_critic.pipeline.run import Run
from mcp_critic.probes.checks import Checker
from mcp_critic.probes.http_checks import check_http, check_oauth_metadata
from mcp_critic.probes.protocol import as_evidence, read_definitions
from mcp_critic.probes.revisions import survey_revisions
from mcp_critic.probes.workspace.furniture import furnish
from mcp_critic.rules.layers import protocol_obstacle
from mcp_critic.rules.registry import find
from mcp_critic.sandbox.base import Sandbox


async def probe_launched(run: Run, sandbox: Sandbox, launch: Launch) -> None:
    options = run.options
    job = dataclasses.replace(launch.job, env=options.env, furnish=furnish, lifetime=options.timeout + 30)
    launch = dataclasses.replace(launch, job=job)
    run.stage(f"Starting the server in {sandbox.name}" if sandbox.isolates else "Starting the server with no sandbox")
    async with SandboxedServer(sandbox, launch, _contact(run), options.headers) as server:
        first = await start_somehow(server, lambda remedy: run.stage(f"Trying again: {remedy}"))
        run.record(placeholders=server.plan.placeholders)
        if first or server.plan.placeholders:
            name = run.target.label or ("server" if run.target.kind == "command" else run.target.name)
            run.launch = describe_launch(
                name, launch, server.plan, run.evidence.opened if first else None, run.redactor
            )
        if first:
            await _use(run, server, first)


async def probe_endpoint(run: Run, endpoint: HttpEndpoint) -> None:
    from mcp_critic.deploy.remote import remote_server

    if run.settings.offline and not is_loopback(endpoint.url):
        raise Blocked(
            "needs_network", "Only loopback is contacted offline. Run without --offline and MCP_CRITIC_OFFLINE."
        )
    run.stage(f"Connecting to {run.target.name}")
    async with remote_server(endpoint.url, run.options.headers, _contact(run)) as server:
        first = await server.start()
        if opened := run.evidence.opened:
            run.launch = describe_endpoint(run.target.label or "server", opened, list(run.options.headers))
            await _use(run, server, first)
        elif first.handshake and first.handshake.http_status == 401:
            checker = Checker(server, Definitions(protocol_version=""), run.evidence.checks)
            await check_oauth_metadata(checker, first, first.handshake)


def _contact(run: Run) -> Contact:
    return Contact(run.redactor, run.evidence.starts, run.options.call_timeout, run.deadline)


async def _use(run: Run, server: Server, first: Instance) -> None:
    definitions = await read_definitions(server, first)
    run.record(definitions=as_evidence(definitions, server))
    if any(finding.severity == "critical" for finding in find(run.evidence, "protocol.")) or protocol_obstacle(
        run.evidence
    ):
        return
    if run.errand:
        await run.errand(run, server, definitions)
        return
    # The calls come first, so that no bad request of ours can have had a part in how they go.
    await exercise(run, server, definitions)
    run.record(calls_finished=True)
    run.stage("Checking the protocol")
    checker = Checker(server, definitions, run.evidence.checks)
    await checker.run_general_scripts()
    await check_http(checker)
    await survey_revisions(checker)
