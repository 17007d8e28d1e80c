"""A failed write that leaves its transaction open, so that every later write waits for the lock and fails."""

import contextlib

from msgspec.structs import replace

from mcp_critic.analysis.databases import is_locked_out
from mcp_critic.cases.outcomes import is_violated
from mcp_critic.cases.recording import as_steps, leading_to
from mcp_critic.model.calls import Call, Case
from mcp_critic.model.cases import Expectation
from mcp_critic.model.errors import Blocked
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.case_log import as_played
from mcp_critic.probes.behavior.confirmation import failed_writes_before
from mcp_critic.probes.behavior.player import play
from mcp_critic.rules.behavior.calls import lock_left


async def confirm_a_left_lock(caller: Caller) -> None:
    """Find the failed call after which a valid write fails in that way, by trying each in a fresh process."""
    session = caller.session
    victim = next((call for call in session.history if is_locked_out(call)), None)
    valid = next((call for call in session.history if victim and call.tool == victim.tool and _is_plain(call)), None)
    if not (victim and valid and session.has_time):
        return
    for suspect in failed_writes_before(session, victim):
        # Its number puts it last.
        again = replace(valid, number=victim.number, expect=[Expectation(error=False)])
        calls = [replace(suspect, expect=[], may_fail=True), again]
        case = Case(id="", kind="property", tool=suspect.tool, rule=lock_left.info.id, calls=calls)
        steps = as_steps(leading_to(calls, [], session.history))
        with contextlib.suppress(Blocked):
            async with session.fresh() as side:
                trial = as_played(case, steps, await play(side, steps))
            if is_violated(trial) and is_locked_out(trial.calls[-1]):
                caller.case_log.add(replace(trial, confirmed=True))
                return


def _is_plain(call: Call) -> bool:
    return call.assessment.worked and not call.parallel
