"""Running the passes over a server: getting it to answer, then the tools' calls and the protocol layer's checks."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable

from mcp_critic.analysis.progress import Progress
from mcp_critic.debug import log
from mcp_critic.deploy.launch.added import as_added, with_added
from mcp_critic.deploy.launch.client_config import describe_endpoint, describe_launch
from mcp_critic.deploy.launch.command import Launch
from mcp_critic.deploy.launch.plan import Plan
from mcp_critic.deploy.launch.recovery import start_somehow
from mcp_critic.deploy.launch.sandboxed import SandboxedServer
from mcp_critic.deploy.launch.server import Contact, Instance, Server
from mcp_critic.deploy.launch.with_database import ServerWithDatabase
from mcp_critic.model.addresses import is_loopback
from mcp_critic.model.errors import Blocked
from mcp_critic.model.evidence import Definitions, Start
from mcp_critic.model.passes import Pass
from mcp_critic.model.target import HttpEndpoint
from mcp_critic.model.values import map_strings
from mcp_critic.pipeline import loading
from mcp_critic.pipeline.findings import find
from mcp_critic.pipeline.passes import browsing, network, schedule, signing_in
from mcp_critic.pipeline.passes.database_needs import needed_database
from mcp_critic.pipeline.passes.exercising import Exerciser, exercising, open_session
from mcp_critic.pipeline.passes.explaining import (
    leave_to_a_real_key,
    note_what_it_may_lack,
    ruling_out_a_lost_connection,
)
from mcp_critic.pipeline.passes.hiding import hiding_secrets, without_secrets
from mcp_critic.pipeline.run import Run
from mcp_critic.probes.protocol.definitions import as_evidence, read_definitions
from mcp_critic.probes.workspace.fixtures import write_fixtures
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.watching.decoys import Decoys
from mcp_critic.sandbox.watching.observer import Watching
from mcp_critic.verdicts.layers import protocol_obstacle


async def probe_launched(run: Run, sandbox: Sandbox, launch: Launch) -> None:
    """Run each pass that is due over a server that we start."""
    run.stage(f"Starting the server in {sandbox.name}" if sandbox.isolates else "Starting the server with no sandbox")
    decoys, run.sandbox, run.browser = Decoys(), sandbox, None
    async with exercising(run) as exerciser, contextlib.AsyncExitStack() as services:
        for planner in schedule.planners(run, is_sandboxed=sandbox.isolates):
            if (terms := await planner(run)) is None:
                continue
            terms = browsing.kept_in(terms, run)
            log.debug("pass %s: %s, %s", terms.name, terms.surroundings, "all tools" if terms.may_write else "readers")
            if terms.announcement:
                run.stage(terms.announcement)
            new_server = functools.partial(_server_for, run, terms, sandbox, launch, decoys)
            if terms.seeks_database:
                if kind := needed_database(run, launch, is_plain=terms.seeks_database == "at once"):
                    from mcp_critic.pipeline.passes.databases import DatabasePass

                    run_pass = functools.partial(_run_pass, run, terms, exerciser=exerciser)
                    await DatabasePass(run, terms, sandbox, launch, exerciser, new_server, run_pass).try_with(
                        kind, services
                    )
            elif terms.seeks_settings:
                await _run_pass_with_settings(run, terms, new_server, exerciser)
            elif terms.surroundings == "simulated" and not run.replayed:
                await _run_simulated_pass(run, terms, new_server, exerciser)
            else:
                await _run_pass(run, terms, new_server(run.evidence.starts), exerciser)
            if terms.network.is_open:
                fix = network.how_to_allow(run.evidence.build())
                run.evidence.kept_offline = fix and run.redactor.text(fix)


async def start_and_list(run: Run, sandbox: Sandbox, launch: Launch, plan: Plan | None = None) -> None:
    """Only find out whether it starts and lists its tools, offline. With `plan`, no other way is tried."""
    terms = dataclasses.replace(await schedule.offline(run), env=run.options.env)
    async with _server_for(run, terms, sandbox, launch, Decoys(), run.evidence.starts) as server:
        server.plan = plan or server.plan
        if (first := await server.start() if plan else await _start(run, server)) and first.ready:
            run.evidence.definitions = as_evidence(await read_definitions(server, first), server)
    note_what_it_may_lack(run, launch)


def _server_for(
    run: Run, terms: Pass, sandbox: Sandbox, launch: Launch, decoys: Decoys, starts: list[Start]
) -> SandboxedServer:
    job = dataclasses.replace(
        launch.job,
        env=terms.env,
        fill_workspace=write_fixtures,
        lifetime=run.options.timeout + 30,
        watching=Watching(decoys, terms.network),
    )
    job = run.browser.around(job, sandbox) if run.browser else job
    launch, headers = dataclasses.replace(launch, job=job), run.options.headers
    if terms.hides_secrets:
        launch, headers = without_secrets(run, launch), map_strings(dict(headers), hiding_secrets(run))
    given = sandbox, launch, _contact(run, starts), headers
    server = ServerWithDatabase(*given, run.databases) if run.databases else SandboxedServer(*given)
    server.plan = run.plan or (with_added(server.plan, run.added, launch) if run.added else server.plan)
    if terms.surroundings == "simulated":
        from mcp_critic.pipeline.passes.simulating import give_simulated_api

        give_simulated_api(server, run.evidence.build(), run.options.openapi)
    return server


async def _run_pass_with_settings(
    run: Run, terms: Pass, new_server: Callable[[list[Start]], SandboxedServer], exerciser: Exerciser
) -> None:
    """Begin anew if trials find a better way to start it, and keep whichever outcome is better."""
    from mcp_critic.pipeline.passes.trials import Trials

    assert run.plan
    if (plan := await Trials(run, terms, new_server).better_plan(run.plan)) is None:
        return
    before, plan_before, launch_before, session_before = run.evidence, run.plan, run.launch, exerciser.session
    run.evidence = before.before_starting()
    run.plan = dataclasses.replace(plan, remedy=f"{plan.changes_from(plan_before)}, for its tools to work")
    try:
        await _run_pass(run, terms, new_server(run.evidence.starts), exerciser)
    except Blocked as blocked:
        run.evidence.obstacle = blocked.obstacle
    finally:
        after = run.evidence.build()
        if Progress.of(after) > Progress.of(before.build()) or network.is_dangerous(after):
            run.added = as_added(run.plan)
            leave_to_a_real_key(run, run.plan)
        else:
            log.debug("it did no better with its settings, so the earlier pass stands")
            run.evidence, run.plan, run.launch, exerciser.session = before, plan_before, launch_before, session_before


async def _run_simulated_pass(
    run: Run, terms: Pass, new_server: Callable[[list[Start]], SandboxedServer], exerciser: Exerciser
) -> None:
    """Keep what the simulated API has shown, unless it got no request or its replies broke the server."""
    from mcp_critic.pipeline.passes.simulating import is_worth_keeping

    before = run.evidence, run.plan, run.launch, exerciser.session
    server = new_server([])
    run.evidence = run.evidence.copy() if terms.tools is not None else run.evidence.before_starting()
    server.starts = run.evidence.starts
    assert server.api
    try:
        with contextlib.suppress(Blocked):
            await _run_pass(run, terms, server, exerciser)
    finally:
        if not is_worth_keeping(run.evidence.build(), server.api):
            log.debug("the simulated API was of no use, so the earlier pass stands")
            run.evidence, run.plan, run.launch, exerciser.session = before
            if server.api.requests:
                run.evidence.unchecked.append("It didn't start with the replies that the simulated API made up.")
        elif run.added and run.plan:
            leave_to_a_real_key(run, run.plan)


async def _run_pass(run: Run, terms: Pass, server: SandboxedServer, exerciser: Exerciser) -> None:
    try:
        async with server:
            if server.api and (terms.tools is not None or run.replayed):
                from mcp_critic.pipeline.passes.simulating import offer_an_optional_key

                await offer_an_optional_key(server)
            if terms.tools is not None:
                await exerciser.exercise_again(server, terms)
            elif first := await _start(run, server):
                async with ruling_out_a_lost_connection(run, server):
                    await _use(run, terms, server, first, exerciser)
        note_what_it_may_lack(run, server.launch)
    except Blocked as blocked:
        # What the simulated API has shown stands if it doesn't start with the real one.
        if terms.network.is_open and terms.tools is not None and any(start.simulated for start in run.evidence.starts):
            run.evidence.unchecked.append(f"It was not tested live. {blocked.obstacle.reason}")
            return
        # A later pass may give it the network that it lacked in order to start.
        if blocked.obstacle.cause != "needs_network" or run.evidence.cases or terms.network.is_open:
            raise
        run.evidence.obstacle = blocked.obstacle


async def _start(run: Run, server: SandboxedServer) -> Instance | None:
    """Find a way to start it, and note that way for the report and for later passes."""
    first = None
    if server.api:
        from mcp_critic.pipeline.passes.simulating import start_with_fitting_replies

        first = await start_with_fitting_replies(server, run.stage)
        # One that has called its API and then fallen silent lacks no setting.
        if first is None and server.starts[-1].requests and server.starts[-1].exit_code is None:
            return None
    with loading.while_it_starts(server.has_begun, for_behavior=run.options.smart):
        first = first or await start_somehow(server, lambda remedy: run.stage(f"Trying again: {remedy}"))
    run.plan = server.plan
    run.evidence.placeholders = server.open_placeholders
    run.evidence.unwatched = server.unwatched
    if first or server.plan.placeholders:
        name = run.target.label or ("server" if run.target.kind == "command" else run.target.name)
        opened = run.evidence.build().opened if first else None
        run.launch = describe_launch(name, server.launch, server.plan, opened, run.redactor)
    return first


async def probe_endpoint(run: Run, endpoint: HttpEndpoint) -> None:
    """Run one live pass over a server that is already running."""
    from mcp_critic.deploy.launch.remote import remote_server

    if run.settings.offline and not is_loopback(endpoint.url):
        raise Blocked(
            "needs_network", "Only loopback is contacted offline. Run without --offline and MCP_CRITIC_OFFLINE."
        )
    run.stage(f"Connecting to {run.target.name}")
    async with (
        signing_in.saved_token(run, endpoint) as token,
        remote_server(endpoint.url, run.options.headers, _contact(run, run.evidence.starts), token) as server,
        exercising(run) as exerciser,
    ):
        first = await server.start()
        if opened := run.evidence.build().opened:
            run.launch = describe_endpoint(run.target.label or "server", opened, list(run.options.headers))
            await _use(run, schedule.live(run, "endpoint"), server, first, exerciser)
        elif first.handshake and first.handshake.http_status == 401:
            from mcp_critic.probes.protocol.checks import Checker
            from mcp_critic.probes.protocol.http import check_oauth_metadata

            checker = Checker(server, Definitions(protocol_version=""), run.evidence.checks)
            await check_oauth_metadata(checker, first, first.handshake)
            signing_in.ask_for_one(run, endpoint, first.handshake, had_token=token is not None)


def _contact(run: Run, starts: list[Start]) -> Contact:
    return Contact(run.redactor, starts, run.options.call_timeout, run.deadline)


async def _use(run: Run, terms: Pass, server: Server, first: Instance, exerciser: Exerciser) -> None:
    """List what a started server offers, call its tools, and then check its protocol."""
    definitions = await read_definitions(server, first)
    run.evidence.definitions = as_evidence(definitions, server)
    evidence = run.evidence.build()
    if any(finding.severity == "critical" for finding in find(evidence, "protocol.")) or protocol_obstacle(evidence):
        return
    if run.replayed:
        from mcp_critic.pipeline.replaying import replay_cases

        await replay_cases(run, open_session(run, terms, server, definitions))
        return
    if server.is_online and network.is_dangerous(evidence):
        raise Blocked("unsafe_to_call", "Its network was taken away, because of a critical security finding.")
    if await browsing.comes_first(run, terms):
        return
    # The calls come first, so that no bad request of ours can have had a part in how they go.
    if await exerciser.exercise(server, definitions, terms):
        run.evidence.calls_finished = True
        await _check_the_protocol(run, server, definitions, exerciser)


async def _check_the_protocol(run: Run, server: Server, definitions: Definitions, exerciser: Exerciser) -> None:
    from mcp_critic.probes.behavior.eras import call_statelessly
    from mcp_critic.probes.protocol.checks import Checker
    from mcp_critic.probes.protocol.http import check_http
    from mcp_critic.probes.protocol.revisions import survey_revisions
    from mcp_critic.probes.protocol.texts import read_texts

    run.stage("Checking the protocol")
    if run.options.smart:
        run.evidence.texts = await read_texts(server, definitions)
    checker = Checker(server, definitions, run.evidence.checks)
    await checker.run_general_scripts()
    await check_http(checker)
    session = exerciser.session if run.options.smart else None
    calls = functools.partial(call_statelessly, checker, session, run.evidence.cases) if session else None
    await survey_revisions(checker, calls)
