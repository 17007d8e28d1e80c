"""The run's cases, as they are recorded."""

from collections.abc import Sequence

from msgspec.structs import replace

from mcp_critic.cases.recording import with_replies
from mcp_critic.debug import log
from mcp_critic.model.calls import Case, CaseKind, Excuse
from mcp_critic.model.cases import Step
from mcp_critic.probes.behavior.player import Played
from mcp_critic.probes.evidence import EvidenceBuilder


def as_played(case: Case, steps: Sequence[Step], played: Played) -> Case:
    """`case`, with the calls and the outcome of running `steps`."""
    calls = [result.call for result in played.results.values()]
    steps = [
        with_replies(step, played.results[number].call) if number in played.results else step
        for number, step in enumerate(steps, 1)
    ]
    return replace(case, calls=calls, steps=steps, unmet=played.unmet, blocked=played.blocked)


class CaseLog:
    """Numbers the cases, and keeps them in the evidence."""

    def __init__(self, evidence: EvidenceBuilder) -> None:
        self._evidence = evidence
        self.property_name: str | None = None
        """The property whose experiment is running."""
        self._inherited = 0
        """For a fork, how many of its cases came before it."""

    @property
    def cases(self) -> Sequence[Case]:
        return self._evidence.cases

    def fork(self) -> "CaseLog":
        """A log that begins with the cases so far. Only those that are added to it are joined."""
        fork = CaseLog(self._evidence.copy())
        fork._inherited = len(self.cases)
        return fork

    def join(self, fork: "CaseLog") -> None:
        """Add the fork's own cases, under the next ids."""
        for case in fork.cases[fork._inherited :]:
            self._evidence.cases.append(replace(case, id=f"c{len(self.cases) + 1}"))
        self._evidence.unchecked += [what for what in fork._evidence.unchecked if what not in self._evidence.unchecked]

    def add(self, case: Case) -> Case:
        case = replace(case, id=f"c{len(self.cases) + 1}", property_name=case.property_name or self.property_name)
        self._evidence.cases.append(case)
        if case.excuse:
            log.debug("case %s of %s is excused: %s", case.id, case.tool, case.excuse.reason)
        return case

    def update(self, case: Case) -> Case:
        """Put `case` in the place of the one with its id."""
        self._evidence.cases[int(case.id[1:]) - 1] = case
        return case

    def count_as_ordinary(self, case: Case, name: str | None = None) -> None:
        """Of several attempts at one call, make this the one that counts towards the success rate."""
        self.update(replace(case, kind="ordinary", name=name))

    def supersede(self, case: Case, reason: str) -> None:
        """Stop counting a case, because a later one says more."""
        kind: CaseKind = "guess" if case.kind != "user" else "setup"
        cause = case.assessment.obstacle.cause if case.assessment.obstacle else None
        self.update(replace(case, kind=kind, excuse=Excuse(reason, cause) if cause else None))

    def leave_out(self, what: str) -> None:
        """Say in the report that something was not checked."""
        if what not in self._evidence.unchecked:
            log.debug("left out: %s", what)
            self._evidence.unchecked.append(what)
