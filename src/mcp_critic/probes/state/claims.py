"""Making cases of what the model saw: those that held, and faults, with as few calls as show them again."""

import contextlib
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec

from mcp_critic.analysis import signs
from mcp_critic.analysis.claims import PlainResult
from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.replies import Reply
from mcp_critic.cases.outcomes import is_violated
from mcp_critic.cases.recording import as_steps, leading_to
from mcp_critic.model.calls import Call, Case
from mcp_critic.model.cases import Expectation, Step
from mcp_critic.model.errors import Blocked
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.case_log import as_played
from mcp_critic.probes.behavior.player import play
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, tokens_in, wording_of
from mcp_critic.probes.state.snapshots import Change, Difference, Loss, View
from mcp_critic.rules.rule import Rule

_MOST_TRIED_A_TOOL = 6
_LEAST_WAIT, _LONGEST_WAIT = 0.2, 3.0
# That a tool leaves things alone confirms no effect and no value of it.
_OF_RESTRAINT = ("frame", "no_effect", "reads", "unknown_ids", "bulk", "refusals")
_SAYS_SQL = lazy(
    r"syntax error|unrecognized token|sqlite|\bsql\b|OperationalError|unterminated (string|quoted)", re.IGNORECASE
)
_NOT_AGAIN = (
    "It didn't happen again in a fresh process with only these records, as when a list's page was full, "
    "or it happens by itself with time."
)


def has(token: str) -> Expectation:
    return Expectation(contains=token, ignore_case=True)


def lacks(token: str) -> Expectation:
    return Expectation(lacks=token, ignore_case=True)


def in_order(words: Iterable[str]) -> Expectation:
    return Expectation(matches="(?s)" + ".*".join(words), ignore_case=True)


def checked(seen: View | Result, *expect: Expectation, within: float = 0) -> Result:
    """The call, as if it had had these expectations. It may fail if they only ask for an absence."""
    result = seen.result if isinstance(seen, View) else seen
    may_fail = all(check.lacks is not msgspec.UNSET for check in expect) and (bool(expect) or not result.worked)
    call = msgspec.structs.replace(result.call, expect=list(expect), within=within, may_fail=may_fail)
    return replace(result, call=call, unmet=[])


def tolerating(result: Result) -> Result:
    """The call, as one that a mended server may refuse."""
    return replace(result, call=msgspec.structs.replace(result.call, expect=[], may_fail=True), unmet=[])


def restarting(result: Result) -> Result:
    """The call, as the step with which the server is restarted."""
    return replace(result, call=msgspec.structs.replace(result.call, restart=True))


def around(change: Change, what: Loss | Difference) -> list[Result]:
    """Before, call and after, for something that the call should have left as it was."""
    if isinstance(what, Loss):
        before, expectation = what.before, has(what.token)
    else:
        before, expectation = what.old.view, what.old.expecting(what.old.value)
    return [checked(before, expectation), checked(change.result), checked(what.after, expectation)]


def around_a_repeat(before: View, call: Result, after: View, token: str) -> list[Result]:
    """Before, call and after, for a word that should be there no more often than it was."""
    as_often = Expectation(contains=token, times=before.times(token), ignore_case=True)
    return [checked(before, as_often), checked(call), checked(after, as_often)]


def says_done(model: Model, result: Result, target: Record) -> bool:
    """Whether a success is one for sure, and no refusal in words that we can't read."""
    plain = PlainResult(result.call, model.session.operations[result.call.tool])
    if not result.worked or "already" in plain.text[:120].lower():
        return False
    history = model.session.history
    flags_errors = any(call.exchange.result.get("isError") for call in history if call.tool == result.call.tool)
    said = plain.text[:300]
    is_told = result.reply.shows(target.marker) or (
        hints.CLAIMS_IN_JSON.search(said) and not hints.DID_NOTHING.search(said)
    )
    is_as_usual = not result.reply.data and said.strip() and wording_of(result) in model.layout.confirmations
    return plain.claim == "done" or flags_errors or bool(is_as_usual) or bool(result.reply.data and is_told)


def is_an_sql_error(result: Result) -> bool:
    return not result.worked and bool(_SAYS_SQL.search(f"{result.reply.text[:1000]} {result.call.stderr}"))


def is_an_exception(result: Result) -> bool:
    said = f"{result.reply.text[:1000]} {result.call.stderr}"
    return not result.worked and bool(signs.PROGRAMMING_ERROR.search(said) or signs.UNCAUGHT_EXCEPTION.search(said))


async def note_held(model: Model, tool: str, results: Sequence[Result], name: str | None = None) -> None:
    """Record that a property held of a tool, once for each property. `name` is another than the running one."""
    name = name or model.caller.case_log.property_name
    if (name, tool) not in model.held:
        model.held.add((name, tool))
        for result in [own for own in results if own.call.tool == tool and name not in _OF_RESTRAINT][:1]:
            await model.count_as_reached(checked(result))
        await model.caller.record("frame" if name in _OF_RESTRAINT else "property", tool, results, property_name=name)


def is_accused(model: Model, rule: Rule, tool: str) -> bool:
    return any(
        case.confirmed and (case.tool, case.rule) == (tool, rule.info.id) for case in model.caller.case_log.cases
    )


async def accuse(
    model: Model,
    rule: Rule,
    tool: str,
    message: str,
    results: Sequence[Result],
    records: Iterable[Record],
    *,
    needs_their_changes: bool = False,
    needs_every_write: bool = False,
    setup: Sequence[Result] | None = None,
    name: str | None = None,
) -> bool:
    """Record a fault of `tool`, if the last of `results` falls short again in a fresh process.

    That process gets only the creation of `records` first; then their changes too, and their parents'; and then,
    if asked, every write.
    With `setup`, it gets just that.
    """
    log, records, rule_id = model.caller.case_log, list(records), rule.info.id
    earlier = [case for case in log.cases if case.tool == tool and case.rule == rule_id]
    if (
        any(case.confirmed for case in earlier)
        or len(earlier) >= _MOST_TRIED_A_TOOL
        or any(case.name == message for case in earlier[2:])
    ):
        return any(case.confirmed for case in earlier)
    own = [result.call for result in results]
    created = [record.creation for record in records]
    # A parent may have got its name from a rename.
    lineage = dict.fromkeys(own for record in records for own in record.lineage)
    changed = [*created, *(write for record in records for write in record.writes)]
    with_parents = [*created, *(write for record in lineage for write in record.writes)]
    case = Case(id="", kind="property", tool=tool, name=message, property_name=name, rule=rule_id, calls=own)
    tried: list[set[int]] = []
    setups = [changed if needs_their_changes else created, changed, with_parents]
    setups += [model.writes] if needs_every_write else []
    for writes in setups if setup is None else [setup]:
        before = [result.call for result in writes if result.call.number < own[-1].number]
        if (numbers := {call.number for call in (*before, *own)}) not in tried:
            tried.append(numbers)
            if (trial := await _violated_again(model, case, before)) and _keeps_in_sight(trial, results[-1]):
                log.add(msgspec.structs.replace(trial, confirmed=True))
                return True
    excused = await model.caller.record("setup", tool, [checked(results[-1])], message, _NOT_AGAIN)
    log.update(msgspec.structs.replace(excused, rule=rule_id))
    return False


def _keeps_in_sight(trial: Case, seen: Result) -> bool:
    """Whether a record that was shown wrongly is shown again. After fewer calls, a reader may not have it at all."""
    checks = [check for check in seen.call.expect if check.lacks is msgspec.UNSET]
    # What held here may be meant to fail only in the rerun, where the record has the first id.
    checks = [check for check in checks if check != has(check.contains) or not seen.reply.shows(check.contains)]
    meant = markers_in([[check.about, check.contains] for check in checks])
    given = markers_in(trial.calls[-1].arguments)
    again = Reply.of(trial.calls[-1].exchange)
    is_whole = not trial.calls[-1].exchange.cut
    return all(again.shows(own) for own in meant if seen.reply.shows(own) and own not in given and is_whole)


async def _violated_again(model: Model, case: Case, before: list[Call]) -> Case | None:
    steps = as_steps(leading_to(case.calls, before, model.caller.session.history), model.made_up_ids)
    with contextlib.suppress(Blocked):
        trial, seconds = await _play_afresh(model, case, steps)
        # A word that no call has stored can't be missed.
        missed = tokens_in([check.contains for check in steps[-1].expect])
        was_stored = missed <= tokens_in([step.arguments for step in steps])
        if was_stored and _fails_only_at_the_end(trial):
            wait = min(_LEAST_WAIT + seconds, _LONGEST_WAIT)
            return None if await _happens_by_itself(model, case, steps, wait) else trial
    return None


async def _play_afresh(model: Model, case: Case, steps: Sequence[Step]) -> tuple[Case, float]:
    """Also the seconds that it took, once the process had started."""
    async with model.caller.session.fresh() as side:
        started = time.monotonic()
        return as_played(case, steps, await play(side, steps)), time.monotonic() - started


def _fails_only_at_the_end(trial: Case) -> bool:
    return is_violated(trial) and all(unmet.step == len(trial.steps) for unmet in trial.unmet)


async def _happens_by_itself(model: Model, case: Case, steps: Sequence[Step], wait: float) -> bool:
    """The control for a change that is put down to a restart or a call. A job, say, moves on if we only wait."""
    if any(step.restart for step in steps):
        waiting = [msgspec.structs.replace(step, restart=False, pause=wait) if step.restart else step for step in steps]
        return is_violated((await _play_afresh(model, case, waiting))[0])
    *earlier, last = steps
    look = next(
        (step for step in earlier if last.expect and (step.tool, step.expect) == (last.tool, last.expect)), None
    )
    if look is None:
        return False
    # We wait before the first look, and not in place of the call, since a look may be what changes the record.
    waiting = [msgspec.structs.replace(step, pause=wait) if step is look else step for step in steps]
    return not _fails_only_at_the_end((await _play_afresh(model, case, waiting))[0])
