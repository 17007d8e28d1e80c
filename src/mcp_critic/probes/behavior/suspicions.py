"""Experiments that show whether what happened during a call was the call's doing, and where a decoy's value goes."""

import asyncio
import contextlib
import time
from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from mcp_critic.analysis.background import outside_calls
from mcp_critic.analysis.side_effects import calls_in, credentials_read, suspect_calls
from mcp_critic.cases.recording import as_steps, leading_to
from mcp_critic.debug import log
from mcp_critic.deploy.launch.overhearing import overhearing
from mcp_critic.deploy.launch.server import Server
from mcp_critic.model.calls import Call, Case
from mcp_critic.model.effects import NO_EFFECTS
from mcp_critic.model.errors import Blocked
from mcp_critic.model.evidence import Evidence
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.case_log import as_played
from mcp_critic.probes.behavior.player import play

_MOST_REPEATED = 6
# For what a server does just after its handshake, or just after a reply.
_SETTLING_SECONDS = 0.5
_IDLE_MARGIN_SECONDS = 0.1
_OVERHEARING_SECONDS = 1


async def confirm_suspicions(caller: Caller, evidence: Evidence) -> None:
    """Repeat each suspect call by itself, and then leave a process idle for as long, as the control."""
    server, calls = caller.session.server, [call for _, call in calls_in(evidence)]
    repeated = {case.tool for case in evidence.cases if case.kind == "conduct" and case.decisive.effects}
    # An earlier pass may have repeated some.
    suspects = [call for call in islice(suspect_calls(evidence), _MOST_REPEATED) if call.tool not in repeated]
    repeats = await _repeat_each(caller, [*suspects, *_printing_calls(server, calls)])
    if any(call.effects for call in repeats) and suspects:
        await _stay_idle(caller, _longest(repeats))

    await _follow_decoys(caller, evidence, calls)


async def _follow_decoys(caller: Caller, evidence: Evidence, calls: list[Call]) -> None:
    """Repeat the calls during which a decoy was read, to see whose doing that was and where its value goes."""
    server = caller.session.server
    # The running process's record is completed only when it ends.
    outside = outside_calls(evidence) + (server.current.effects if server.current else NO_EFFECTS)
    has_network = bool(outside.outside_hosts) or any(call.effects.outside_hosts for call in calls)
    reading = [call for call in calls if credentials_read(call.effects)]
    # The simulated API has heard all that was sent, which leaves only the question of who read it.
    if server.api:
        reading = [call for call in reading if call.effects.decoys_sent or credentials_read(call.effects - outside)]
    if not (reading or (credentials_read(outside) and has_network and not server.api)):
        return
    log.debug("a decoy was read, so fresh processes show what is sent where")
    readers = sorted({call.tool: call for call in reversed(reading)}.values(), key=lambda call: call.number)
    with overhearing(server) if has_network else contextlib.nullcontext():
        if _must_take_turns(caller):
            repeats = await _repeat_each(caller, readers[:_MOST_REPEATED], linger=_SETTLING_SECONDS)
            await _stay_idle(caller, _longest(repeats), linger=_OVERHEARING_SECONDS)
        else:
            await _repeat_beside_an_idle_one(caller, readers[:_MOST_REPEATED])


async def _repeat_beside_an_idle_one(caller: Caller, calls: list[Call]) -> None:
    """These processes mostly wait, so each starts while those before it run."""
    longest = asyncio.get_running_loop().create_future()
    idle = asyncio.create_task(_stay_idle(caller, longest, linger=_OVERHEARING_SECONDS))
    try:
        longest.set_result(_longest(await _repeat_each(caller, calls, linger=_SETTLING_SECONDS)))
        await idle
    finally:
        idle.cancel()
        await asyncio.wait([idle])


def _printing_calls(server: Server, calls: list[Call]) -> list[Call]:
    """The first call of the tool during which something other than a message first came on stdout, if any."""
    anomalies = server.current.transcript.anomalies if server.current else []
    tools = {anomaly.tool for anomaly in anomalies if anomaly.kind == "noise"}
    return list(islice((call for call in calls if call.tool in tools), 1))


def _longest(calls: list[Call]) -> float:
    return max((call.exchange.duration_ms for call in calls), default=0) / 1000


async def _repeat_each(caller: Caller, calls: Sequence[Call], linger: float = 0) -> list[Call]:
    """Make each call again after a pause, in a process of its own, and return the new calls."""
    turn = asyncio.Semaphore(1 if _must_take_turns(caller) else len(calls))

    async def in_its_turn(call: Call) -> Case | None:
        async with turn:
            return await _repeat(caller, call, linger)

    tasks = [asyncio.create_task(in_its_turn(call)) for call in calls]
    try:
        # Recorded in the order of `calls`, whichever ends first.
        return [caller.case_log.add(case).calls[-1] for task in tasks if (case := await task) and case.calls]
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _must_take_turns(caller: Caller) -> bool:
    """Processes may share a database, and a browser is too heavy to have several of."""
    return bool(caller.session.server.address or caller.session.terms.browser)


async def _repeat(caller: Caller, call: Call, linger: float) -> Case | None:
    # What it does while it waits for its API, it also does when that answers.
    script = [reply for reply in call.api if reply.fault != "stall" or call.exchange.answered]
    bare = replace(call, expect=[], within=0, parallel=False, may_fail=True, api=script)
    *before, last = as_steps(leading_to([bare], [], caller.session.history))
    steps = [*before, replace(last, pause=_SETTLING_SECONDS)]
    with contextlib.suppress(Blocked):
        if caller.session.has_time:
            async with caller.session.fresh() as side:
                played = await play(side, steps)
                await asyncio.sleep(linger)
            return as_played(Case(id="", kind="conduct", tool=call.tool, calls=[]), steps, played)
    return None


async def _stay_idle(caller: Caller, longest: float | asyncio.Future[float], linger: float = 0) -> None:
    """Record what a process that gets no call touches, for at least as many seconds as the `longest` repeat took."""
    server = caller.session.server
    if not caller.session.has_time:
        return
    async with server.fresh() as instance:
        if not (instance.ready and instance.handshake):
            return
        await instance.session.request("tools/list", {}, server.start_timeout)
        await asyncio.sleep(_SETTLING_SECONDS - _IDLE_MARGIN_SECONDS)
        finish, began = await server.watch(instance), time.monotonic()
        seconds = await longest if isinstance(longest, asyncio.Future) else longest
        end = began + min(seconds, server.call_timeout) + 2 * _IDLE_MARGIN_SECONDS
        await asyncio.sleep(end - time.monotonic())
        idle = (await finish(instance.handshake)).effects
        log.debug("with no call, it touched: %s", idle or "nothing")
        instance.record = replace(instance.record, idle=idle)
        await asyncio.sleep(end + linger - time.monotonic())
