"""An operation's arguments as slots to fill."""

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from mcp_critic.analysis.operations import Operation
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location, item_at, strings
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.arguments.candidates import Candidate, Constraints, Leaf
from mcp_critic.probes.arguments.generator import generate
from mcp_critic.probes.arguments.learning import is_worth_sending
from mcp_critic.probes.arguments.paths import wants_folder
from mcp_critic.probes.arguments.pool import ValuePool
from mcp_critic.probes.state import field_hints
from mcp_critic.probes.state.bounds import as_described, bounded
from mcp_critic.probes.state.slots import Slot

_ON_DISK = lazy(r"(?i)absolute|\bdisk\b|file ?system|director|\bproject|\broot\b|export|import|output")
_ASIDES = lazy(r"(?i)\b(such as|like|e\.g\.|for example|(?<!folder )(?<!directory )relative to).*")
_MOST_SLOTS = 24
_MOST_COUNTED = 240


@dataclass(eq=False)
class Form:
    """The slots of one operation."""

    operation: Operation
    blank: JsonObject
    """Arguments with only what the schema requires."""
    slots: list[Slot]
    refused: set[Slot] = field(default_factory=set)
    """Those whose distinct values the server turned down."""
    modest: set[Slot] = field(default_factory=set)
    """Those for which it takes only small numbers, or dates in the past."""
    page_size: Slot | None = None
    """The number that was seen to limit its list, where no name tells that."""
    needed: set[Slot] = field(default_factory=set)
    """The optional ones that a refusal has asked for, as for one action of a tool."""
    choices: dict[Slot, list[Any]] = field(default_factory=dict)
    """Those of a slot's choices that it takes, where it refuses others."""
    counted: dict[Slot, int] = field(default_factory=dict)
    """Those that must be unique and can't hold a marker, each with the one of its numbers that we count up."""
    _count: int = field(default=0, init=False)

    def __repr__(self) -> str:
        return repr(self.operation)

    @property
    def required(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.is_required]

    @property
    def optional(self) -> list[Slot]:
        return [slot for slot in self.slots if not slot.is_required]

    def value(self, slot: Slot, turn: int, token: str) -> Any:
        """As distinct a value as the server takes."""
        if slot in self.counted:
            parts = re.split(r"(\d+)", str(slot.plain))
            at = 2 * self.counted[slot] + 1
            self._count = self._count % _MOST_COUNTED + 1
            parts[at] = str(int(parts[at]) + self._count).zfill(len(parts[at]))
            return "".join(parts)
        if slot in self.choices:
            return self.choices[slot][turn % len(self.choices[slot])]
        return slot.plain if slot in self.refused else slot.value(turn, token, is_modest=slot in self.modest)

    def bound(self, name: str, kind: str, keywords: JsonObject) -> None:
        """Give its slots of that name and type the range or the choices that a refusal has told."""
        self.slots = [
            replace(slot, field=bounded(slot.field, keywords))
            if (slot.name, slot.field.kind) == (name, kind) and not slot.choices
            else slot
            for slot in self.slots
        ]

    def name_after(self, creator: "Form") -> None:
        """The `description` of edit_category is for the `category_description` of a create that has both."""
        stems = {slot.stem for slot in creator.slots}
        for noun in self.operation.resource - creator.operation.resource:
            self.slots = [
                replace(slot, stands_for=f"{noun}_{slot.stem}") if {slot.stem, f"{noun}_{slot.stem}"} <= stems else slot
                for slot in self.slots
            ]

    def with_second_items(self) -> "Form":
        """With two items in each list of texts, such as tags."""
        lists = [slot for slot in self.slots if slot.is_in_a_list and slot.shape == "text" and not slot.is_required]
        lists = [slot for slot in lists if [own.list_at for own in lists].count(slot.list_at) == 1]
        slots = [*self.slots, *(slot.as_second_item() for slot in lists)]
        return replace(self, slots=slots, refused=set(), modest=set(), needed=set(), choices={}, counted={})

    def arguments(self, values: Mapping[Slot, Any]) -> JsonObject:
        arguments = copy.deepcopy(self.blank)
        for slot in values:
            for leaf in slot.companions:
                _put(arguments, leaf.field.location, leaf.choice.value)
        for slot, value in values.items():
            _put(arguments, slot.field.location, value)
        # A second item may be given without the first, whose place must not be sent as a null.
        for at in sorted({slot.list_at for slot in values if slot.list_at and slot.item}, key=len, reverse=True):
            items = item_at(arguments, at)
            items[:] = [item for item in items if item is not None]
        return arguments


def form_of(operation: Operation, pool: ValuePool, working: Candidate | None, *, on_files: bool = True) -> Form | None:
    """None for an operation that works on files or runs SQL, or whose schema accepts nothing of ours.

    `on_files` says whether the server changes the files that it is given. If not, a path is a name or a scope.
    """
    kept = {
        leaf.field.location: leaf.choice
        for leaf in (working.leaves if working else ())
        if leaf.choice.origin in ("given", "suggested") or (leaf.choice.seen and not leaf.choice.seen.about)
        if not leaf.field.is_reference
    }
    pinned = {location: choice.value for location, choice in kept.items()}
    if working is None:
        pinned = {
            (name,): pool.accepted[name] for name in strings(operation.schema.get("required")) if name in pool.accepted
        }
    usual = replace(working.lessons if working else Constraints(), pinned=pinned)
    if (least := generate(operation, pool, usual)) is None:
        return None
    needed = {*strings(operation.schema.get("required"))}
    needed |= {
        str(leaf.field.location[0])
        for leaf in least.leaves
        if _is_not_ours(leaf) or field_hints.asks_for_consent(leaf.field)
    }
    paths = [leaf for leaf in least.leaves if leaf.field.location[0] in needed and _has_a_path(leaf)]
    if paths and on_files:
        return None
    usual = replace(usual, pinned=pinned | {leaf.field.location: _in_a_store(leaf) for leaf in paths})
    least = (generate(operation, pool, usual) if paths else None) or least
    required = [leaf for leaf in least.leaves if leaf.field.location[0] in needed]
    if any(leaf.field.is_sql for leaf in required):
        return None
    found: dict[Location, tuple[Leaf, tuple[Leaf, ...]]] = {leaf.field.location: (leaf, ()) for leaf in least.leaves}
    pending = [frozenset({location}) for location in (*least.omitted, *least.free_form)]
    while pending and len(found) < _MOST_SLOTS:
        include = pending.pop(0)
        if not all(is_worth_sending(at) or field_hints.is_a_stored_duration(operation, str(at[-1])) for at in include):
            continue
        if wider := _with_members(operation, pool, replace(usual, include=include)):
            new = [leaf for leaf in wider.leaves if leaf.field.location not in found]
            new = new if on_files else [*map(_as_a_label, new)]
            for leaf in new:
                found[leaf.field.location] = leaf, tuple(other for other in new if other is not leaf)
            deepest = max(include, key=len)
            pending += (include | {at} for at in wider.omitted if at[: len(deepest)] == deepest and len(at) <= 3)
    slots = [
        _slot(leaf, position, companions, is_required=leaf in required)
        for position, (leaf, companions) in enumerate(found.values())
        if leaf.field.location and not _is_not_ours(leaf) and not _is_a_file(leaf)
    ]
    return Form(operation, {name: value for name, value in least.arguments.items() if name in needed}, slots)


def _with_members(operation: Operation, pool: ValuePool, constraints: Constraints) -> Candidate | None:
    """A reader's objects of any members, such as a filter or the values for a template, would be left empty."""
    candidate = generate(operation, pool, constraints)
    empty = [at for at in candidate.free_form if not item_at(candidate.arguments, at)] if candidate else []
    members = constraints.members | {(*at, "name") for at in empty}
    return generate(operation, pool, replace(constraints, members=members)) if empty else candidate


def _has_a_path(leaf: Leaf) -> bool:
    return leaf.field.is_path and "/" in str(leaf.choice.value)


def _in_a_store(leaf: Leaf) -> str:
    """A folder is the same for every call, and so holds all records. A file's name is a text of its record."""
    own = leaf.field
    is_a_folder = wants_folder(own) or re.search(r"(?i)\b(director|folder|project|root)", _ASIDES.sub("", own.prose))
    return WORKSPACE if is_a_folder and not {"file", "filename"} & {*own.words} else "example.md"


def _as_a_label(leaf: Leaf) -> Leaf:
    """In a store, an optional `folder` is a name that records are filed under."""
    is_a_label = (
        leaf.field.words == ["folder"] and _is_a_file(leaf) and not _ON_DISK.search(_ASIDES.sub("", leaf.field.prose))
    )
    return replace(leaf, choice=replace(leaf.choice, value="example")) if is_a_label else leaf


def _is_a_file(leaf: Leaf) -> bool:
    """The path of a route is none."""
    value = str(leaf.choice.value)
    return value.startswith(WORKSPACE) or (value.startswith("/") and leaf.field.is_path)


def _is_not_ours(leaf: Leaf) -> bool:
    return leaf.choice.origin in ("action", "user")


def _slot(leaf: Leaf, position: int, companions: tuple[Leaf, ...], *, is_required: bool) -> Slot:
    choice = leaf.choice
    is_planted = choice.origin in ("plant", "passage") or choice.value == "example"
    return Slot(as_described(leaf.field), choice.value, is_required, is_planted, choice.style, position, companions)


def _put(node: Any, location: Location, value: Any) -> None:
    for step, following in zip(location, (*location[1:], None), strict=True):
        if isinstance(step, int):
            node += [None] * (step + 1 - len(node))
        held = node[step] if isinstance(step, int) else node.get(step)
        if following is None:
            node[step] = value
        elif not isinstance(held, list if isinstance(following, int) else dict):
            node[step] = [] if isinstance(following, int) else {}
        node = node[step]
