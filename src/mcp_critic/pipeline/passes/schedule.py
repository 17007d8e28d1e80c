"""Which passes a server gets. Each function looks at the evidence so far, and returns its pass if that is due."""

import dataclasses
from collections.abc import Awaitable, Callable, Mapping
from typing import Literal, TypeAlias

from mcp_critic.analysis.progress import asks_for_a_setup, is_stuck, lacks_a_program
from mcp_critic.deploy.launch.placeholders import made_up_keys
from mcp_critic.model.network import NetworkPolicy
from mcp_critic.model.passes import FREE_CALLS, METERED_CALLS, Pass
from mcp_critic.pipeline.passes import browsing, keys, network, unchecked
from mcp_critic.pipeline.passes.web_needs import called_the_web_to_start, tools_for_the_web
from mcp_critic.pipeline.replaying import is_simulated
from mcp_critic.pipeline.run import Run
from mcp_critic.verdicts.layers import protocol_obstacle
from mcp_critic.verdicts.statuses import tool_results

Planner: TypeAlias = Callable[[Run], Awaitable[Pass | None]]


def _isolated(name: str, env: Mapping[str, str]) -> Pass:
    return Pass(name=name, surroundings="isolated", may_write=True, budget=FREE_CALLS, env=env)


def live(run: Run, name: str, policy: NetworkPolicy | None = None) -> Pass:
    """A pass in which a call can reach something real, so that only readers are called unless the user says so."""
    options = run.options
    return Pass(
        name=name,
        surroundings="live",
        may_write=options.allow_writes,
        budget=METERED_CALLS,
        env=options.env,
        network=policy or NetworkPolicy(),
    )


def _stand_ins(run: Run) -> dict[str, str]:
    """A server that will never get a network can't leak a key, so it gets the real ones at once."""
    return keys.stand_ins(run.options.env) if network.open_policy(run).is_open and run.options.smart else {}


async def offline(run: Run) -> Pass:
    """Every tool is first called with no network, where a write can hurt nobody."""
    return _isolated("offline", {**run.options.env, **_stand_ins(run)})


async def offline_with_keys(run: Run) -> Pass | None:
    """The same again, if a stand-in for a key may have been in the way."""
    evidence = run.evidence.build()
    if run.browser or not (_stand_ins(run) and keys.needs_its_keys(evidence)) or network.is_dangerous(evidence):
        return None
    run.evidence, run.launch, run.plan = run.evidence.before_starting(), None, None
    announcement = "Starting it again, with your keys in place of stand-ins"
    return dataclasses.replace(_isolated("offline with keys", run.options.env), announcement=announcement)


async def offline_with_settings(run: Run) -> Pass | None:
    """For a server that started, but offers no tools or whose tools got nowhere: with what its package names."""
    evidence = run.evidence.build()
    obstacle = protocol_obstacle(evidence)
    is_mendable = (obstacle is None or obstacle.cause == "needs_config") and not lacks_a_program(evidence)
    if not ((is_stuck(evidence) or asks_for_a_setup(evidence)) and is_mendable) or network.is_dangerous(evidence):
        return None
    return dataclasses.replace(_isolated("offline with settings", run.options.env), seeks_settings=True)


async def with_a_simulated_api(run: Run) -> Pass | None:
    """For a server, or some of its tools, that tried to reach a host which may speak HTTP."""
    evidence = run.evidence.build()
    if not run.options.simulate or "hosts" in evidence.unwatched or network.is_dangerous(evidence):
        return None
    if called_the_web_to_start(evidence):
        return _simulated(run, "Starting it with a simulated API")
    scripted = any(step.needs_the_simulated_api for test in run.options.tests for step in test.steps)
    if not (evidence.calls_finished and run.options.smart) or not ((tools := tools_for_the_web(evidence)) or scripted):
        return None
    return dataclasses.replace(_simulated(run, "Giving it a simulated API"), tools=tools)


def _simulated(run: Run, announcement: str | None = None) -> Pass:
    return dataclasses.replace(
        _isolated("simulated", run.options.env), surroundings="simulated", announcement=announcement
    )


def _with_a_database(run: Run, when: Literal["at once", "if needed"]) -> Pass | None:
    options = run.options
    if not options.services or options.service == "browser" or run.databases or run.browser:
        return None
    return dataclasses.replace(_isolated("database", options.env), surroundings="service", seeks_database=when)


async def with_a_database_at_once(run: Run) -> Pass | None:
    """For a server that plainly needs one, and would spend minutes on trying to connect without."""
    return _with_a_database(run, "at once")


async def with_a_database_if_needed(run: Run) -> Pass | None:
    return None if network.is_dangerous(run.evidence.build()) else _with_a_database(run, "if needed")


def _unless_it_has_a_database(planner: Planner) -> Planner:
    async def plan(run: Run) -> Pass | None:
        return None if run.databases else await planner(run)

    return plan


async def through_the_gate(run: Run) -> Pass | None:
    """For a server, or some of its tools, that lacked the network and may have it."""
    evidence = run.evidence.build()
    obstacle = protocol_obstacle(evidence)
    to_start = obstacle is not None and obstacle.cause == "needs_network"
    results = tool_results(evidence)
    simulated = [
        tool.name for tool in results if tool.tested_against == "simulated_api" or tool.cause == "no_valid_reply"
    ]
    lacking = [tool.name for tool in results if tool.cause == "needs_network"]
    if not (to_start or lacking or simulated):
        return None
    policy = network.open_policy(run)
    # A key of ours is of no use to the real API.
    if run.plan and made_up_keys(run.plan) and not (to_start or lacking):
        run.evidence.kept_offline = None if policy.public else network.why_not_online(run, policy)
        return None
    writers = network.seen_writing(evidence) if not run.options.allow_writes else set()
    tools = tuple(name for name in (*lacking, *simulated) if name not in writers)
    if policy.is_open:
        await unchecked.hear_from_osv(run)
    if why_not := network.why_not_online(run, policy) or unchecked.withhold_secrets(run):
        run.evidence.kept_offline = run.redactor.text(why_not)
        return None
    online = live(run, "network", policy)
    if to_start and run.plan:
        run.plan = dataclasses.replace(run.plan, remedy="let it reach the network through the gate")
        run.evidence.obstacle = None
        return online
    return dataclasses.replace(online, tools=tools, announcement="Letting it reach the network through the gate")


async def on_the_host(run: Run) -> Pass:
    """With --sandbox none."""
    await unchecked.require_an_answer(run)
    return live(run, "host")


async def replay(run: Run) -> Pass | None:
    """Only what the user has typed can open the gate for a report's cases."""
    if run.replayed and all(map(is_simulated, run.replayed)):
        return None
    policy = dataclasses.replace(network.open_policy(run), public=False)
    if run.added and run.added.database and (terms := _with_a_database(run, "at once")):
        return terms
    if not policy.is_open:
        return await browsing.for_a_replay(run) or _isolated("replay", run.options.env)
    await unchecked.require_an_answer(run)
    return live(run, "replay", policy)


async def replay_simulated(run: Run) -> Pass | None:
    return _simulated(run) if any(map(is_simulated, run.replayed)) else None


PASSES: tuple[Planner, ...] = (
    with_a_database_at_once,
    _unless_it_has_a_database(offline),
    _unless_it_has_a_database(browsing.with_a_browser),
    browsing.with_a_running_browser,
    _unless_it_has_a_database(offline_with_keys),
    with_a_database_if_needed,
    _unless_it_has_a_database(offline_with_settings),
    with_a_simulated_api,
    through_the_gate,
)
"""Those of an evaluation in a sandbox, in order."""


def planners(run: Run, *, is_sandboxed: bool) -> tuple[Planner, ...]:
    if run.replayed:
        return (replay, replay_simulated)
    return PASSES if is_sandboxed else (on_the_host,)
