"""Confirming a failure in a fresh process before it is blamed on the server."""

import contextlib
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from mcp_critic.analysis.databases import changed_the_seeded_data
from mcp_critic.cases.outcomes import is_violated
from mcp_critic.cases.recording import as_steps, leading_to
from mcp_critic.debug import log
from mcp_critic.model.calls import Call, Case, CaseKind, Fault
from mcp_critic.model.cases import Step
from mcp_critic.model.errors import Blocked
from mcp_critic.probes.behavior.case_log import CaseLog, as_played
from mcp_critic.probes.behavior.player import play
from mcp_critic.probes.behavior.session import ToolSession

_MOST_CONFIRMED = 6
_MOST_CONFIRMED_ALONE = 3
_SHRINKING_TRIALS = 6
_LATE_CRASH_SECONDS = 0.5
_MOST_SUSPECTS = 3
_MOST_FAILED_WRITES = 8


class Confirmer:
    """Runs a failed case again, with as few of the calls before it as it takes."""

    def __init__(self, session: ToolSession, case_log: CaseLog) -> None:
        self._session = session
        self._case_log = case_log
        self._confirmed: set[tuple[str, Fault]] = set()

    def fork(self, session: ToolSession, case_log: CaseLog) -> "Confirmer":
        fork = type(self)(session, case_log)
        fork._confirmed = {*self._confirmed}
        return fork

    async def confirm_violation(self, case: Case, tries: int = 1) -> bool:
        """Whether the case is violated, and is again in a fresh process. A race needs several tries."""
        if not is_violated(case):
            return False
        starting_states: list[Sequence[Call]] = [()] * tries
        if writes := self._writes_before(case.calls[0]):
            starting_states.append(writes)
        for before in starting_states:
            trial = await self._trial(case, case.calls, before)
            if trial and is_violated(trial):
                self._settle(case, trial)
                return True
        log.debug("case %s of %s didn't fail again in a fresh process", case.id, case.tool)
        self._case_log.update(replace(case, confirmed=False))
        return False

    async def confirm_together(self, cases: Sequence[Case]) -> None:
        """Confirm violations in one fresh process. For cases that script their API, and so need no earlier state."""
        left = list(cases)
        with contextlib.suppress(Blocked):
            async with self._session.fresh() if left else contextlib.nullcontext(self._session) as side:
                for case in cases:
                    steps = as_steps(case.calls)
                    if is_violated(trial := as_played(case, steps, await play(side, steps))):
                        self._settle(case, trial)
                        left.remove(case)
                    elif not trial.decisive.exchange.answered:
                        break
        for number, case in enumerate(left):
            if number < _MOST_CONFIRMED_ALONE and self._session.has_time:
                await self.confirm_violation(case)
            else:
                self._case_log.update(replace(case, confirmed=False))

    async def confirm_written(self, case: Case) -> Case:
        """Confirm a crash or a hang in a user's or a model's case, which had a process to itself."""
        is_replayable = (case.kind == "user" or self._session.is_isolated) and self._may_repeat(case.calls)
        if case.assessment.fault not in ("crash", "hang") or not (is_replayable and self._session.has_time):
            return case
        trial = await self._played_afresh(case, case.steps)
        return self._case_log.update(replace(case, confirmed=not trial.decisive.exchange.answered)) if trial else case

    async def confirm_fault(self, case: Case, fault: Fault) -> Case:
        """Confirm a crash, a hang, an invalid result or a missing tool, and find the earlier calls that it takes."""
        culprit = case.decisive
        # That a tool is missing takes only one call to confirm.
        costly = sum(own != "not_implemented" for _, own in self._confirmed) if fault != "not_implemented" else 0
        is_new = (culprit.tool, fault) not in self._confirmed and costly < _MOST_CONFIRMED
        if not (is_new and self._session.has_time and self._may_repeat(case.calls)):
            return case
        self._confirmed.add((culprit.tool, fault))
        own = [call for call in case.calls if call.number <= culprit.number or call.parallel]

        def shows_it(trial: Case) -> bool:
            return trial.decisive.tool == culprit.tool and trial.decisive.assessment.fault == fault

        if (alone := await self._trial(case, own, [])) and shows_it(alone):
            return self._settle(case, alone)
        before = self._calls_before(own[0]) if fault == "crash" else self._writes_before(own[0])
        # An earlier call may rightly have taken a tool away.
        before = before if self._may_repeat(before) and fault != "not_implemented" else []
        if fault == "crash" and (late := await self._late_crash(case, before)):
            return late
        if fault == "hang" and before and (stalled := await self._stalled_by_a_failure(case, own, shows_it)):
            return stalled
        # Over a very long text, a silence is a warning whether or not it comes again.
        if fault == "hang" and case.kind == "large":
            return case
        if before and (shortest := await self._shortest(case, own, before, shows_it, shrink=fault != "hang")):
            return self._settle(case, shortest)
        # A reply that we hold is invalid whether or not it comes again. A silence may have had any cause.
        kind: CaseKind = case.kind if fault == "invalid_result" else "sequence"
        return self._case_log.update(replace(case, confirmed=False, kind=kind))

    async def _late_crash(self, case: Case, before: list[Call]) -> Case | None:
        """An earlier call may have been answered, and then have brought the process down."""
        # Several quick calls of one tool may have come between.
        last_of_each = {call.tool: call for call in before}.values()
        for suspect in sorted(last_of_each, key=lambda call: -call.number)[:_MOST_SUSPECTS]:
            steps = as_steps(leading_to([replace(suspect, expect=[], parallel=False)], [], self._session.history))
            steps.append(replace(steps[-1], pause=_LATE_CRASH_SECONDS, save={}))
            try:
                async with self._session.fresh() as side:
                    await play(side, steps[:-1])
                    if await side.exits_within(_LATE_CRASH_SECONDS):
                        blamed = replace(case, kind="sequence", tool=suspect.tool, steps=steps, confirmed=True)
                        return self._case_log.update(blamed)
            except Blocked:
                break
        return None

    async def _stalled_by_a_failure(self, case: Case, own: list[Call], shows_it: Callable[[Case], bool]) -> Case | None:
        """An earlier write may have failed, and have kept a lock for which this call then waited."""
        for suspect in failed_writes_before(self._session, own[0])[:_MOST_SUSPECTS]:
            if (trial := await self._trial(case, own, [suspect])) and shows_it(trial):
                return self._settle(replace(case, kind="sequence", tool=suspect.tool), trial)
        return None

    async def _shortest(
        self, case: Case, own: list[Call], before: list[Call], shows_it: Callable[[Case], bool], *, shrink: bool
    ) -> Case | None:
        """The trial that shows the fault with the fewest of the calls `before` it, found by halving them."""
        best = await self._trial(case, own, before)
        if not (best and shows_it(best)):
            return None
        halves = _halves(before) if shrink else []
        for _ in range(_SHRINKING_TRIALS):
            if not halves:
                break
            if (trial := await self._trial(case, own, half := halves.pop(0))) and shows_it(trial):
                best, halves = trial, _halves(half)
        return best

    async def _trial(self, case: Case, own: Sequence[Call], before: Sequence[Call]) -> Case | None:
        return await self._played_afresh(case, as_steps(leading_to(own, before, self._session.history)))

    async def _played_afresh(self, case: Case, steps: Sequence[Step]) -> Case | None:
        try:
            async with self._session.fresh() as side:
                return as_played(case, steps, await play(side, steps))
        except Blocked:
            return None

    def _settle(self, case: Case, trial: Case) -> Case:
        """Keep the trial's calls in place of the case's own, since they are all that it takes."""
        log.debug("case %s of %s failed again in a fresh process, in %d steps", case.id, case.tool, len(trial.steps))
        return self._case_log.update(
            replace(case, calls=trial.calls, steps=trial.steps, unmet=trial.unmet, confirmed=True)
        )

    def _may_repeat(self, calls: Sequence[Call]) -> bool:
        """Outside a sandbox, a write that went unanswered may still have happened."""
        return self._session.is_isolated or all(self._session.operations[call.tool].is_read_only for call in calls)

    def _calls_before(self, first: Call) -> list[Call]:
        return [call for call in self._session.history if call.process == first.process and call.number < first.number]

    def _writes_before(self, first: Call) -> list[Call]:
        earlier = self._calls_before(first) if self._session.is_isolated else []
        earlier = [call for call in earlier if not changed_the_seeded_data(call)]
        return [call for call in earlier if not self._session.operations[call.tool].is_read_only]


def failed_writes_before(session: ToolSession, victim: Call) -> list[Call]:
    """Those since a write last changed a file. First those that the database turned down, then the newest."""
    earlier = (call for call in session.history if call.process == victim.process and call.number < victim.number)
    writes = [call for call in earlier if not session.operations[call.tool].is_read_only]
    last = max((call.number for call in writes if call.assessment.worked and call.effects.files), default=0)
    failed = (call for call in reversed(writes) if call.number > last and not call.assessment.worked)
    return sorted(failed, key=lambda call: "constraint" not in call.assessment.reason.lower())[:_MOST_FAILED_WRITES]


def _halves(calls: list[Call]) -> list[list[Call]]:
    half = len(calls) // 2
    return [calls[half:], calls[:half]] if half else []
