"""What the queries show at one time, and the facts that differ between two such times."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state.claims import checked
from mcp_critic.probes.state.records import marker_of, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.traces.commands import Query
from mcp_critic.probes.traces.facts import Facts, Place, is_a_key, number_in


@dataclass(frozen=True, eq=False)
class Reading:
    """One reply of a query."""

    query: Query
    values: Values
    result: Result
    facts: Facts

    @property
    def tool(self) -> str:
        return self.query.tool

    @cached_property
    def tokens(self) -> set[str]:
        """The words of ours that it shows. An echo of the arguments doesn't count."""
        shown = tokens_in(self.result.reply.spellings) if self.result.worked else set()
        return shown - tokens_in(self.result.call.arguments)

    @cached_property
    def markers(self) -> set[str]:
        return {*map(marker_of, self.tokens)}

    def at(self, place: Place) -> list[Any]:
        return self.facts.get(place, [])

    def showing(self, place: Place, values: list[Any] | None = None) -> Result:
        """The call, with the expectation that it shows those values there, or else the ones that it does."""
        own = self.at(place)
        return checked(self.result, place.expecting(own if values is None else values, instead_of=own))


@dataclass(frozen=True)
class Shift:
    """One place, in two readings of the same question."""

    place: Place
    question: str
    before: Reading
    after: Reading

    @property
    def old(self) -> list[Any]:
        return self.before.at(self.place)

    @property
    def new(self) -> list[Any]:
        return self.after.at(self.place)

    @property
    def step(self) -> float | None:
        """How far a number has moved. One that wasn't there, or was null, counts as 0."""
        old, new = (0 if values in ([], [None]) else number_in(values) for values in (self.old, self.new))
        is_a_number = number_in(self.old) is not None or number_in(self.new) is not None
        is_a_name = is_a_key(self.place.name) or self.place.is_an_item
        return None if old is None or new is None or not is_a_number or is_a_name else new - old

    @property
    def is_an_addition(self) -> bool:
        return len(self.new) > len(self.old)

    def between(self, before: "Observation", after: "Observation") -> "Shift":
        """The same place at two other times."""
        return Shift(self.place, self.question, before[self.question], after[self.question])

    def undone_by(self, *calls: Result) -> list[Result]:
        """Before, calls and after, for a place that should have stayed as it was."""
        return [self.before.showing(self.place), *map(checked, calls), self.after.showing(self.place, self.old)]


class Observation(dict[str, Reading]):
    """The readings at one time, by their questions."""

    @property
    def tokens(self) -> set[str]:
        return {token for reading in self.values() for token in reading.tokens}

    @property
    def markers(self) -> set[str]:
        return {*map(marker_of, self.tokens)}

    def shifts_to(self, later: "Observation") -> list[Shift]:
        """Those come last that a replay may not show: an id that the server makes up, and a value that is repeated."""
        return sorted(self._shifts_to(later), key=lambda own: is_a_key(own.place.name) or bool(own.old and own.new[1:]))

    def _shifts_to(self, later: "Observation") -> Iterator[Shift]:
        for question, before in self.items():
            if (after := later.get(question)) and after.facts is not before.facts:
                changed = (place for place in before.facts | after.facts if before.at(place) != after.at(place))
                yield from (Shift(place, question, before, after) for place in changed)
