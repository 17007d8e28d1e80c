"""Generated arguments, with where each value came from, and the constraints on the next ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from mcp_critic.analysis.fields import Field
from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.operations import Operation
from mcp_critic.model.calls import Link
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.values import Location, with_item
from mcp_critic.model.vocabulary import JsonObject

Style: TypeAlias = Literal["name", "line", "body", "file", "folder"]
_LONG_CHARS = 10_000


@dataclass(frozen=True)
class SeenValue:
    """A value that we sent in a write, or saw in a reply."""

    value: str | int
    head: str
    """The last word of its field's name: in taskId, id."""
    qualifiers: frozenset[str]
    about: frozenset[str]
    """The markers of the thing that it belongs to."""
    tool: str
    call: int
    selector: str | None
    made_in: int | None = None
    """The write that made the thing, if a later call told us this about it."""
    id_of: frozenset[str] | None = None
    """If it is beyond doubt the id of a thing that we made, the words for that kind of thing."""


@dataclass(frozen=True)
class Choice:
    """One value for one field."""

    value: Any
    why: str
    """Where it came from, for the debug log."""
    origin: Literal["given", "plant", "link", "passage", "unique", "suggested", "user", "action", "repeated"] = "given"
    """A plain value; a new marker; a value from an earlier call; a line of the workspace's text; a value made up
    for this run; one that an error offered; one from --value; the one that selects the operation; or another
    argument's, to confirm it."""
    style: Style | None = None
    seen: SeenValue | None = None

    @property
    def key(self) -> str:
        """The same for two choices if a server that refuses one will refuse the other."""
        if self.style == "file":
            return f"plant file {str(self.value).rpartition('.')[2]}"
        return f"{self.origin} {self.style}" if self.origin in ("plant", "passage") else repr(self.value)


@dataclass(frozen=True)
class Constraints:
    """What steers the generator."""

    include: frozenset[Location] = frozenset()
    """Optional members to fill in."""
    kept: Mapping[Location, Choice] = field(default_factory=dict)
    """Choices to make again: the same value, a new marker, or a link to the thing in focus."""
    pinned: Mapping[Location, Any] = field(default_factory=dict)
    refused: frozenset[tuple[Location, str]] = frozenset()
    hints: Mapping[Location, list[Any]] = field(default_factory=dict)
    """Values that an error suggested. For a path, they are extensions."""
    lengths: Mapping[Location, int] = field(default_factory=dict)
    """The least lengths that an error asked for."""
    members: frozenset[Location] = frozenset()
    """Those that an error asked for in an object whose schema names none."""
    types: Mapping[Location, str] = field(default_factory=dict)
    """Those that an exception has shown, where the schema gives none."""
    relative: frozenset[Location] = frozenset()
    """The paths that got further as relative ones."""
    alternatives: tuple[frozenset[Location], ...] = ()
    """Sets of optional members, of which the tool may want one. The first is being tried."""
    borrowed: Mapping[str, Choice] = field(default_factory=dict)
    """By field name, the values of a write that made what this call needs."""
    branches: Mapping[Location, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Leaf:
    """A field, and the value that it was given."""

    field: Field
    choice: Choice


@dataclass
class Candidate:
    """Arguments that an operation's schema accepts, and that may work."""

    operation: Operation
    constraints: Constraints
    arguments: JsonObject = field(default_factory=dict)
    leaves: list[Leaf] = field(default_factory=list)
    omitted: list[Location] = field(default_factory=list)
    """The optional members that were left out."""
    free_form: list[Location] = field(default_factory=list)
    """The objects whose members the schema doesn't name."""
    unions: dict[Location, int] = field(default_factory=dict)
    """How many branches each has."""

    @property
    def name(self) -> str:
        """Of its tool."""
        return self.operation.name

    def of_origin(self, origin: str) -> list[Leaf]:
        return [leaf for leaf in self.leaves if leaf.choice.origin == origin]

    def was_refused(self, location: Location) -> bool:
        """Whether an earlier value for that field was."""
        return any(at == location for at, _ in self.constraints.refused)

    def was_refused_an_absolute_path(self, location: Location) -> bool:
        return any(at == location and WORKSPACE in key for at, key in self.constraints.refused)

    @property
    def lacks_an_id(self) -> bool:
        """Whether an id in it is a guess."""
        return any(leaf.field.is_reference and leaf.choice.origin in ("given", "unique") for leaf in self.leaves)

    @property
    def markers(self) -> list[str]:
        """The markers that are new in it."""
        return markers_in([leaf.choice.value for leaf in self.of_origin("plant")])

    @property
    def sources(self) -> list[SeenValue]:
        """The values in it that came from earlier calls."""
        return [leaf.choice.seen for leaf in self.leaves if leaf.choice.seen]

    @property
    def links(self) -> list[Link]:
        """Its sources, as a report keeps them."""
        return [
            Link(argument=list(leaf.field.location), call=call, selector=selector)
            for leaf in self.leaves
            if (seen := leaf.choice.seen)
            for call, selector in ((seen.call, seen.selector), (seen.made_in, None))
            if call is not None
        ]

    @property
    def recipe(self) -> Constraints:
        """The constraints that generate the like of it again."""
        kept = {leaf.field.location: leaf.choice for leaf in self.leaves}
        return replace(self.lessons, include=self.constraints.include, kept=kept, branches=self.constraints.branches)

    @property
    def lessons(self) -> Constraints:
        """What errors have shown about its fields that the schema doesn't tell."""
        own = self.constraints
        return Constraints(lengths=own.lengths, members=own.members, types=own.types, relative=own.relative)

    def without_long_texts(self) -> "Candidate":
        """For keeping as a pattern. Its like gets a new text anyway, so of a long one only the markers stay."""

        def is_long(choice: Choice) -> bool:
            return choice.origin == "plant" and isinstance(choice.value, str) and len(choice.value) > _LONG_CHARS

        def short(leaf: Leaf) -> Leaf:
            return Leaf(leaf.field, replace(leaf.choice, value=" ".join(markers_in(leaf.choice.value))))

        if not any(is_long(leaf.choice) for leaf in self.leaves):
            return self
        leaves, arguments = [short(leaf) if is_long(leaf.choice) else leaf for leaf in self.leaves], self.arguments
        for leaf in leaves:
            arguments = with_item(arguments, leaf.field.location, leaf.choice.value)
        return replace(self, constraints=replace(self.constraints, pinned={}), arguments=arguments, leaves=leaves)
