"""A server's operations as commands and queries, each with the sources of the values that name things."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from mcp_critic.analysis.operations import Operation
from mcp_critic.probes.arguments.shapes import count_of
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.records import Kind
from mcp_critic.probes.state.slots import Slot, with_stem

# Far enough apart to be told from each other, and with a mean that is whole for two, and two thirds over for three.
_AMOUNTS = ((4, 6, 13), (17, 19, 23), (29, 31, 35))
_SMALL_AMOUNTS = ((2, 4, 5), (1, 3, 4))
_LEAST_AMOUNTS = ((1, 0, 1), (1, 2, 1), (1, 1, 1))


@dataclass(frozen=True)
class Source:
    """Where a slot's value comes from: a key that an earlier command gave or got, or what the server came with."""

    command: "Command | None"
    key: str = ""
    seeded: tuple[Any, ...] = ()


@dataclass(eq=False)
class Command:
    """An operation that may change something, and a way to call it that works."""

    form: Form
    sources: dict[Slot, Source]
    fields: list[Slot]
    """The other slots to fill."""
    after: "Command | None" = None
    """What must have been done to the same things first."""
    kind: Kind | None = None
    """That of the records which it creates."""
    takes_least: bool = False
    """Whether it takes only the least numbers, as for the place of an option."""
    chosen: dict[Slot, Any] = field(default_factory=dict)
    """The choices with which it works, where it refuses the usual ones."""
    shown_by: "list[Query]" = field(default_factory=list)
    """The queries in which its effect was seen."""
    states: dict[str, str] = field(default_factory=dict)
    """The words that it took away from a thing, each with the one that it put there, as closed for open."""
    footprint: set[tuple[str, ...]] = field(default_factory=set)
    """The names of the places that it changed."""
    lists: set[tuple[str, ...]] = field(default_factory=set)
    """Those on the way to what it added."""
    last_word: str = ""
    """That of a reply of one sentence, to a call with no amount. It tells what was done, as "closed" does."""
    moves_a_number: bool = False
    removes: bool = False

    def __repr__(self) -> str:
        return f"{self.form} after {self.after.form}" if self.after else repr(self.form)

    @property
    def operation(self) -> Operation:
        return self.form.operation

    @property
    def tool(self) -> str:
        return self.operation.name

    @property
    def needs(self) -> "list[Command]":
        """The commands that come before it, nearest first."""
        direct = list(filter(None, [self.after, *(source.command for source in self.sources.values())]))
        return list(dict.fromkeys([*direct, *(earlier for own in direct for earlier in own.needs)]))

    @property
    def sources_by_depth(self) -> list[tuple[Slot, Source]]:
        """A record comes before its parent."""
        return sorted(self.sources.items(), key=lambda own: -len(own[1].command.needs if own[1].command else ()))

    @property
    def subject(self) -> "Command | None":
        return _last_of(self.sources.values())

    @property
    def uses_what_is_there(self) -> bool:
        return any(source.seeded for own in (self, *self.needs) for source in own.sources.values())

    @property
    def adds(self) -> bool:
        return bool(self.kind or self.lists)

    @property
    def edits(self) -> bool:
        """By its verb, or since several of the fields that its subject was made with are optional in it."""
        made_with = self.subject.fields if self.subject and self.subject.kind and not self.kind else []
        own = [slot for slot in self.form.optional if with_stem(made_with, slot.stem)]
        return hints.edits(self.operation) or (len(own) > 1 and not (self.operation.action or self.removes))

    @property
    def goes_by_place(self) -> bool:
        """Whether it takes the place of a row that another call has told, where a later one may be by now."""
        return any(field_hints.is_a_place(slot.field) for slot in self.sources)

    @property
    def amounts(self) -> list[Slot]:
        return [slot for slot in self.fields if slot.shape == "number"]

    def amount(self, slot: Slot, turn: int) -> Any:
        """A small number, and a larger one for each later slot."""
        nth, least = self.amounts.index(slot), max(0, count_of(slot.field.schema, "minimum", 0))
        roomy = tuple(value + (least if least > 2 else 0) for value in _AMOUNTS[nth % len(_AMOUNTS)])
        # What the server came with, such as a stock, must last for all the traces.
        large = () if self.uses_what_is_there else (roomy,)
        options = _LEAST_AMOUNTS if self.takes_least else (*large, _SMALL_AMOUNTS[nth % 2], roomy, *_LEAST_AMOUNTS)
        return next((values[turn % 3] for values in options if all(map(slot.takes, values))), slot.plain)


@dataclass(eq=False)
class Query:
    """An operation that only shows something."""

    form: Form
    sources: dict[Slot, Source] = field(default_factory=dict)
    extra: dict[Slot, Any] = field(default_factory=dict)
    """What makes it show as much as it can."""
    shows_the_hidden: bool = False
    """Whether it was asked for what is archived or deleted. It is then a witness only where there is no other."""

    def __repr__(self) -> str:
        return repr(self.form)

    @property
    def operation(self) -> Operation:
        return self.form.operation

    @property
    def tool(self) -> str:
        return self.operation.name

    @property
    def subject(self) -> Command | None:
        return _last_of(self.sources.values())


def _last_of(sources: Iterable[Source]) -> Command | None:
    """Of the commands whose keys are taken, the one that builds on the others."""
    commands = (source.command for source in sources if source.command)
    return max(commands, key=lambda command: len(command.needs), default=None)


@dataclass
class Repertoire:
    """All that has been learned of them."""

    commands: list[Command] = field(default_factory=list)
    unproven: list[Command] = field(default_factory=list)
    """The likeliest way to call each operation that has refused all ways. It may need a record in another state."""
    queries: list[Query] = field(default_factory=list)
    noise: set[tuple[str, ...]] = field(default_factory=set)
    """The names of the places that change by themselves, or by being read."""

    def followers(self, command: Command) -> list[Command]:
        """The commands that can be aimed at the very things that this one named or made, and at no others."""
        known = {command, *command.needs}
        return [own for own in self.commands if own is not command and own.needs and known.issuperset(own.needs)]
