"""A server's data, as the properties see it: through the tools that write it and those that show it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from mcp_critic.analysis.markers import ending_of, markers_in
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.calls import Case, CaseKind
from mcp_critic.model.cases import WORKSPACE, Expectation
from mcp_critic.model.names import stems
from mcp_critic.probes.arguments.candidates import Candidate, Constraints
from mcp_critic.probes.arguments.paths import wants_relative
from mcp_critic.probes.behavior.caller import LAG_SECONDS, Caller, Focus
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state.session import StateSession
from mcp_critic.probes.traces.session import Tracer

_MOST_READERS = 8
_PAGE_WORDS = frozenset({"limit", "max", "size", "count", "top"})
_GRACE_SECONDS = 0.2


@dataclass(frozen=True)
class Written:
    """A write that worked."""

    candidate: Candidate
    result: Result
    focus: Focus
    """Its own markers, and those of the things that it refers to."""

    @property
    def words(self) -> list[str]:
        """Its markers, and then the last words of its texts. Those prove a hit when we searched for a marker."""
        markers = self.candidate.markers
        return [*markers, *map(ending_of, markers)]


@dataclass(frozen=True)
class Reading:
    """A call that may show what was written."""

    candidate: Candidate
    result: Result

    @property
    def operation(self) -> Operation:
        return self.candidate.operation

    def is_keyed(self, written: Written) -> bool:
        """Whether it asked for the very thing that was written."""
        linked = (marker for seen in self.candidate.sources for marker in seen.about)
        return not {*markers_in(self.candidate.arguments), *linked}.isdisjoint(written.candidate.markers)

    def shown(self, written: Written) -> list[str]:
        """The write's words that are in the reply. An echo of its own arguments doesn't count."""
        if not self.result.worked:
            return []
        asked = str(self.candidate.arguments)
        found = [word for word in written.words if word not in asked and self.result.reply.shows(word)]
        return [word for word in found if word in written.candidate.markers] or found


@dataclass(frozen=True)
class Pair:
    """A write, and the readings in which it came back. With none, it was seen only in the workspace's files."""

    written: Written
    readings: list[Reading]
    lags: bool = False

    @property
    def writer(self) -> Candidate:
        return self.written.candidate

    @property
    def patience(self) -> float:
        """How long a new write may take to be shown."""
        return LAG_SECONDS if self.lags else _GRACE_SECONDS

    def word_shown_by(self, reading: Reading) -> int:
        """Which of a write's words that reader shows, as an index into `Written.words`."""
        return self.written.words.index(reading.shown(self.written)[0])


def shows(word: str) -> Expectation:
    """That a reply has `word` in it, in any letter case."""
    return Expectation(contains=word, ignore_case=True)


def file_named_in(candidate: Candidate) -> str | None:
    """The first file of the workspace that its arguments name."""
    paths = (leaf.choice.value for leaf in candidate.leaves if isinstance(leaf.choice.value, str))
    absolute = (path.removeprefix(f"{WORKSPACE}/") for path in paths if path.startswith(f"{WORKSPACE}/"))
    relative = (
        str(leaf.choice.value) for leaf in candidate.leaves if leaf.field.is_path and wants_relative(leaf.field)
    )
    return next(absolute, None) or next(relative, None)


def expecting(result: Result, *expect: Expectation) -> Result:
    """`result`, as if its call had had these expectations. For those that were seen to hold only afterwards."""
    return replace(result, call=msgspec.structs.replace(result.call, expect=list(expect)), unmet=[])


class Store:
    """What a property's experiment works with: it writes, reads back, and records cases."""

    def __init__(self, caller: Caller, refusing: list[Operation]) -> None:
        """`refusing` have refused us so far. One of them may only have had nothing to show."""
        self.caller = caller
        self.pairs: list[Pair] = []
        """Found by the round trip, for the properties after it."""
        self.unseen: list[Candidate] = []
        """The writes that no reader showed at once."""
        self.long_readings: list[tuple[Candidate, Focus]] = []
        """The calls that have shown a long text whole."""
        self.state: StateSession | None = None
        """Set if the server keeps records that its tools show."""
        readers = [
            call.operation
            for call in caller.usable()
            if call.operation.phase == Phase.READ or not (call.operation.verb or call.markers)
        ]
        readers += [operation for operation in refusing if operation.phase == Phase.READ]
        self._readers = [reader for reader in readers if not reader.is_meant_to_wait and reader.phase != Phase.STOP]

    @functools.cached_property
    def tracer(self) -> Tracer:
        assert self.state
        return Tracer(self.state)

    def readers_for(self, writer: Operation) -> list[Operation]:
        """Those most likely to show its writes. Lists come first, since they may tell the id that the others need."""
        ranked = sorted(self._readers, key=lambda reader: -len(reader.nouns & writer.nouns))
        usable = [reader for reader in ranked if reader is not writer and reader.name not in self.caller.retired]
        return sorted(usable[:_MOST_READERS], key=lambda reader: reader.verb != "list")

    async def write(
        self, like: Candidate, subject: Focus | None = None, in_file: Expectation | None = None, **changes: object
    ) -> Written | None:
        """Write a new thing as `like` did. None if that failed. Otherwise the experiment has yet to record it."""
        caller = self.caller
        subject = await caller.supply(like) if subject is None else subject
        if like.name in caller.retired or not (candidate := await caller.again(like, subject, **changes)):
            return None
        expect = [msgspec.structs.replace(in_file, file=file_named_in(candidate))] if in_file else []
        if (result := await caller.send(candidate, expect=expect)).worked:
            return Written(candidate, result, (*candidate.markers, *subject))
        await caller.record("setup", like.name, [expecting(result)])
        return None

    async def read(
        self, reader: Operation, focus: Focus, *, expect: Sequence[Expectation] = (), within: float = 0
    ) -> Reading | None:
        """Ask a reader about `focus`, with as large a page as it will give."""
        caller, like = self.caller, self.caller.working.get(reader)
        constraints = like.recipe if like else Constraints()
        omitted = like.omitted if like else []
        paging = {location for location in omitted if _PAGE_WORDS & {*stems(str(location[-1]))}}
        for include in dict.fromkeys((constraints.include | paging, constraints.include)):
            if reader.name in caller.retired:
                break
            if candidate := await caller.generate(reader, replace(constraints, include=include), focus):
                reading = Reading(candidate, await caller.send(candidate, expect=expect, within=within))
                if reading.result.worked or include == constraints.include:
                    return reading
                await self.record_aside(reading)
        return None

    async def reread(
        self, reading: Reading, focus: Focus, *, expect: Sequence[Expectation] = (), within: float = 0
    ) -> Reading | None:
        """Ask what `reading` asked, of a newer thing."""
        caller, like = self.caller, reading.candidate
        await caller.refresh(like, focus)
        if like.name in caller.retired or not (candidate := await caller.again(like, focus)):
            return None
        return Reading(candidate, await caller.send(candidate, expect=expect, within=within))

    async def record(self, kind: CaseKind, written: Written, *results: Result, name: str | None = None) -> Case:
        """Make a case of a write and the calls that check it."""
        return await self.caller.record(kind, written.candidate.name, [written.result, *results], name)

    async def excuse(self, written: Written, reason: str) -> None:
        """Record a write that seemed to violate a property, with the reason why it is not held against the server."""
        await self.caller.record("setup", written.candidate.name, [written.result], excuse=reason)

    async def record_aside(self, *readings: Reading | None) -> None:
        """Record readings that check nothing."""
        for reading in filter(None, readings):
            await self.caller.record("setup", reading.candidate.name, [expecting(reading.result)])

    async def confirm(self, case: Case, tries: int = 1) -> bool:
        """Whether the case is violated, and is again in a fresh process."""
        return await self.caller.confirmer.confirm_violation(case, tries)
