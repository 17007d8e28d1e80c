"""One call between two snapshots of the files, and the case and the finding that come of it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec

from mcp_critic.cases.files import TO_STAY, file_shortfalls
from mcp_critic.model.calls import Case
from mcp_critic.model.cases import WORKSPACE, Expectation
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.outlines import Files, Outline, lost
from mcp_critic.model.text import one_line
from mcp_critic.probes.arguments.candidates import Candidate
from mcp_critic.probes.behavior.properties.property import violation_hit, violations
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import Store, expecting
from mcp_critic.probes.workspace.fixtures import FOLDER, SPARE_FILE, TEXT_FILE
from mcp_critic.probes.workspace.watch import snapshot
from mcp_critic.rules.rule import Detector, Hit

BYSTANDERS = (TEXT_FILE, SPARE_FILE, "article.md", "data.json", "table.csv", "image.png", f"{FOLDER}/readme.md")
"""Fixtures that no write names. What else changes is the server's own: a backup, an index or a log."""


@dataclass(frozen=True)
class Observation:
    """A call, with some of the files as they were before it and after it."""

    store: Store
    candidate: Candidate
    result: Result
    before: Files
    after: Files
    earlier: Sequence[Result] = ()
    """The calls that led up to it. `candidate` is then the one of them that is being judged."""

    def lost(self, file: str) -> list[str]:
        """The parts that the call removed from a file, or changed."""
        return lost(self.before.get(file, Outline()), self.after.get(file, Outline()))

    def gained(self, file: str) -> list[str]:
        return lost(self.after.get(file, Outline()), self.before.get(file, Outline()))

    def holds(self, *expect: Expectation) -> bool:
        return not any(file_shortfalls(expect, self.before, self.after))

    async def verify(self, *expect: Expectation) -> bool:
        """Record these if they hold. If they don't, we may have misread what the tool is for, so nothing is said."""
        is_verified = bool(expect) and self.result.worked and self.holds(*expect)
        await self._record(expect if is_verified else ())
        return is_verified

    async def note(self, *expect: Expectation) -> None:
        """Record those that hold, which verify nothing: a tool that does nothing at all meets them too."""
        await self._record([check for check in expect if self.holds(check)])

    async def accuse(self, cause: str, *expect: Expectation) -> bool:
        """Record and confirm a violation. `cause` is the finding's message, and says which rule it belongs to."""
        return await self.store.confirm(await self._record(expect, cause))

    async def set_aside(self, excuse: str | None = None) -> None:
        await self.store.caller.record("setup", self.candidate.name, [*self.earlier, self.result], excuse=excuse)

    async def _record(self, expect: Sequence[Expectation], name: str | None = None) -> Case:
        caller = self.store.caller
        redact = caller.session.server.redactor.text
        unmet = [(redact(wanted), redact(seen)) for wanted, seen in file_shortfalls(expect, self.before, self.after)]
        result = replace(expecting(self.result, *expect), unmet=unmet)
        # A call that is refused in the fresh process must not pass for the violation.
        result = replace(result, call=msgspec.structs.replace(result.call, may_fail=bool(unmet) or not result.worked))
        return await caller.record(
            "property" if expect else "setup", self.candidate.name, [*self.earlier, result], name
        )


async def observe(store: Store, candidate: Candidate | None, files: Sequence[str]) -> Observation | None:
    """None if the call can't be made, or if a file can't be read within our limits."""
    caller = store.caller
    if candidate is None or not (workspace := await caller.session.workspace([candidate.arguments, list(files)])):
        return None
    before = await snapshot(workspace, files)
    result = await caller.send(candidate, may_fail=True)
    after = await snapshot(workspace, files) if result.call.exchange.answered else None
    if after is None or any(outline.is_unknown for outline in (*before.values(), *after.values())):
        await caller.record("setup", candidate.name, [result])
        return None
    return Observation(store, candidate, result, before, after)


def stays(file: str, part: str | None = None) -> Expectation:
    return Expectation(file=file, part=part, changed=False, also_on_error=True)


async def spares_others(seen: Observation, others: Sequence[str]) -> bool:
    """Whether the files that the call didn't name have lost nothing. If they have, that is recorded."""
    for name in others:
        if name in seen.before and (name not in seen.after or seen.lost(name)):
            part = seen.lost(name)[0] if name in seen.after else None
            await seen.accuse(OTHER_FILE, stays(name, part))
            return False
    return True


OTHER_FILE = "It changed a file that the call didn't name."


def hits_of(name: str, *causes: str, warnings: Sequence[str] = ()) -> Detector:
    """What finds a property's violations that have one of those causes."""

    def find(evidence: Evidence) -> Iterator[Hit]:
        for cause in (*causes, *warnings):
            own = msgspec.structs.replace(evidence, cases=[case for case in evidence.cases if case.name == cause])
            for case in violations(own, name):
                hit = violation_hit(case, cause, _story(case))
                yield replace(hit, severity="warning") if cause in warnings else hit

    return find


def _story(case: Case) -> str:
    """Before, call, after. What differs from tool to tool is in backticks, so that one cause gives one finding."""
    unmet = case.unmet[0]
    blamed = next((call for call in reversed(case.calls) if call.tool == case.tool), case.calls[-1])
    arguments = json.dumps(blamed.arguments, ensure_ascii=False).replace(f"{WORKSPACE}/", "")
    call = f"The call was `{one_line(arguments, 240)}`."
    subject, is_a_change, earlier = unmet.expected.rpartition(TO_STAY)
    if is_a_change:
        return f"Before, {subject} was {earlier}. {call} After, it is {unmet.observed}."
    return f"{call} {unmet.sentence}"
