"""The records that we make, their kinds, and the keys by which tools ask for them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from mcp_critic.analysis.entries import Entry, document_of
from mcp_critic.analysis.markers import MARKER_PATTERN, markers_in
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location, item_at, scalars, strings_in
from mcp_critic.probes.arguments.memory import json_path
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.slots import Shape, Slot, stem_of

_TOKEN = lazy(MARKER_PATTERN.replace("mark", "(?:mark|end)") + "[a-z]{2}")
_MOMENT = lazy(r"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|^1\d{9}(\d{3})?(\.\d+)?$")
_NTH_WORD = r"(?:[^\w-]*+[\w-]++){{{}}}[^\w-]*+([\w-]++)"
_MOST_WORDS = 40
_LONGEST_KEY = 200
_LONGEST_GUESSABLE = 6
MARKER_KEY = "marker"
"""The key that is a part of each of a record's texts, to search for."""


def tokens_in(value: Any) -> set[str]:
    """The words of our records in a value. Each is a record's marker, or its ending, and two letters."""
    return set(_TOKEN.findall(" ".join(strings_in(value)).casefold()))


def marker_of(token: str) -> str:
    return f"mark{token[-9:-2]}"


def markers_of(value: Any) -> set[str]:
    """Those of the records whose words are in a value."""
    return {marker_of(token) for token in tokens_in(value)}


def wording_of(result: Result) -> str:
    """Its tool and its reply, without our words and without numbers."""
    return f"{result.call.tool} {re.sub(r'[0-9]+', '', _TOKEN.sub('', result.reply.text[:300]))}"


def is_a_moment(value: Any) -> bool:
    return bool(_MOMENT.search(str(value)))


def is_a_day(value: Any) -> bool:
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)))


@dataclass(frozen=True)
class Key:
    """A value by which a record may be named."""

    stem: str
    value: Any
    call: int | None = None
    selector: str | None = None
    """What picks it out of that call's reply. None for a value that we gave."""
    is_inherited: bool = False
    """Whether it names the record's parent."""

    @property
    def is_unguessable(self) -> bool:
        """Whether the server made it up, and it is too long for a record of another kind to have by chance."""
        return bool(self.call) and len(str(self.value)) > _LONGEST_GUESSABLE

    def has_the_form_of(self, other: Any) -> bool:
        """Whether the two differ only in their numbers."""
        return len({re.sub(r"\d+", "0", str(value)) for value in (self.value, other)}) == 1


@dataclass(frozen=True)
class Reference:
    """What goes into a slot: one key of a record of some kind."""

    kind: "Kind"
    key: str
    is_another: bool = False
    """Whether it must not be the target's own parent, as for the destination of a move."""


@dataclass(eq=False)
class Kind:
    """The records that one operation creates."""

    form: Form
    references: dict[Slot, Reference]
    keys: list[str] = field(default_factory=list)
    """Those that tell its records apart."""
    used: dict[str, str] = field(default_factory=dict)
    """The keys that a reader was seen to take, by the stem of its slot."""
    taken: dict[str, str] = field(default_factory=dict)
    """Likewise for the calls that change a record, of the keys that the server makes up."""
    is_keyed_by_a_list: bool = False
    """Whether only a list tells a new record's id."""
    is_keyed_by_place: bool = False
    """Whether that id is the record's place among the others."""
    scopes: list[Slot] = field(default_factory=list)
    """Its slots for a namespace or a language, which are left as they are so that all records are in one."""

    def __repr__(self) -> str:
        return f"the records of {self.form}"

    @property
    def nouns(self) -> frozenset[str]:
        return self.form.operation.resource

    @property
    def fields(self) -> list[Slot]:
        """The slots that get a value of the record's own."""
        form = self.form
        own = (slot for slot in form.slots if slot not in self.references and slot not in self.scopes)
        return [
            slot
            for slot in own
            if slot.is_required
            or slot in form.needed
            or not (slot in form.refused or slot.shape == "fixed" or slot.field.is_reference)
        ]

    @property
    def generated_keys(self) -> list[str]:
        """Those that the server makes up. One that a reader takes comes first."""
        made_up = (name for name in self.keys if not name.startswith("given "))
        return sorted(made_up, key=lambda name: name not in self.used.values())

    def without(self, *shapes: Shape) -> dict[Slot, None]:
        """The changes that leave out its optional fields of those shapes, so that a record has their defaults."""
        return {slot: None for slot in self.form.optional if slot.shape in shapes and slot not in self.form.needed}

    def is_scoped_by(self, slot: Slot) -> bool:
        return any(own.name == slot.name for own in self.scopes)

    def is_named_by(self, slot: Slot) -> bool:
        """Whether a reader takes that field as a record's key."""
        return f"given {slot.stem.removeprefix('new_')}" in self.used.values()

    @property
    def parent(self) -> "Kind | None":
        return next((reference.kind for reference in self.references.values()), None)


@dataclass(eq=False)
class Record:
    """One thing that we created."""

    kind: Kind
    marker: str
    values: dict[Slot, Any]
    parents: list["Record"]
    creation: Result
    keys: dict[str, Key] = field(default_factory=dict)
    writes: list[Result] = field(default_factory=list)
    """The later calls that changed it."""
    was: dict[Location, Any] = field(default_factory=dict)
    """What the members that those calls changed were at first."""
    is_copied: bool = False
    """Whether another record has one of its words, which then no longer tells the two apart."""
    is_intact: bool = True
    """False once it was deleted, or may have lost a value."""
    is_misplaced: bool = False
    """Whether its key is a place that may now be another record's."""

    @property
    def parent(self) -> "Record | None":
        return next(iter(self.parents), None)

    @property
    def lineage(self) -> list["Record"]:
        """Itself, and then its ancestors."""
        return [self, *(ancestor for parent in self.parents for ancestor in parent.lineage)]

    @property
    def name(self) -> dict[Slot, Any]:
        """The values by which the readers take it, such as a project and a document."""
        return {slot: value for slot, value in self.values.items() if self.kind.is_named_by(slot)}

    def has_another_id_in(self, told: Mapping[str, Key]) -> bool:
        """Whether a reply's keys have another value in the member that told this record's id."""
        made_up = self.kind.generated_keys
        names = (name for name in made_up if name.startswith("$") and (name == made_up[0] or name == '$["id"]'))
        return any(told[name].value != self.keys[name].value for name in names if name in told.keys() & self.keys)

    def field_with(self, token: str) -> Slot | None:
        return next((slot for slot, value in self.values.items() if token in tokens_in(value)), None)


def given_keys(record: Record) -> dict[str, Key]:
    """Any of its texts may be what names it, and a word of one is what a search may find."""
    texts = {slot: value for slot, value in record.values.items() if slot.shape == "text" and tokens_in(value)}
    words = {f"first word of {slot.stem}": Key("", text.split()[0]) for slot, text in texts.items() if " " in text}
    texts |= {slot: value for slot, value in record.values.items() if slot.shape == "code"}
    # A journal's page is named by its day.
    texts |= {slot: record.values.get(slot) for slot in record.kind.form.required[:1] if slot.shape == "date"}
    return {f"given {slot.stem}": Key(slot.stem, value) for slot, value in texts.items()} | words


def keys_in_reply(result: Result) -> Iterator[tuple[str, Key]]:
    """Each value of a reply that could be a key, under a name that is the same in the reply for another record."""
    reply, call = result.unredacted, result.call.number
    if (document := document_of(reply)) is None:
        yield from _words(r"\A", "", call, reply.text)
        return
    sent = [value for _, value in scalars(result.call.arguments)]
    for location, value in scalars(document):
        names = [step for step in location if isinstance(step, str)]
        # A new thing that is shown in a list, as with its siblings, is at the end.
        is_last = all(
            isinstance(step, str) or _is_last(document, location[: at + 1]) for at, step in enumerate(location)
        )
        # An id may be a slug of the name, and so the very word that we sent.
        is_an_echo = isinstance(value, str) and value in sent and not _is_a_new_id(names, result)
        if is_last and _could_be_a_key(value) and not is_an_echo:
            path = json_path(tuple(-1 if isinstance(step, int) else step for step in location))
            yield path, Key(stem_of(names[-1]) if names else "id", value, call, path)


def _is_a_new_id(names: list[str], result: Result) -> bool:
    return bool(names) and stem_of(names[-1]).rpartition("_")[2] == "id" and names[-1] not in str(result.call.arguments)


def keys_in_entry(entry: Entry, token: str, result: Result) -> Iterator[tuple[str, Key]]:
    """As `keys_in_reply`, for the entry of a list that has `token`."""
    call = result.call.number
    if not entry.is_json:
        line = next((line for line in entry.node.splitlines() if token in line), "")
        yield from _words(rf"(?m)^(?=.*{token})", "listed ", call, line)
        return
    named = next(((at, value) for at, value in entry.members.items() if len(at) == 1 and token in str(value)), None)
    if named and entry.location and isinstance(entry.location[-1], int):
        holder = f"{json_path(entry.location[:-1])}[?@{json_path(named[0])[1:]}=='{named[1]}']"
        for location, value in entry.members.items():
            if _could_be_a_key(value) and not tokens_in(value):
                path = json_path(location)
                yield f"listed {path}", Key(stem_of(str(location[-1])), value, call, holder + path[1:])


def _is_last(document: Any, location: tuple[Any, ...]) -> bool:
    return bool(location[-1] == len(item_at(document, location[:-1])) - 1)


def _could_be_a_key(value: Any) -> bool:
    is_word = isinstance(value, str) and 0 < len(value) <= _LONGEST_KEY and " " not in value
    return (type(value) is int or is_word) and (bool(markers_in(value)) or not re.match(r"\d{4}-\d\d-\d\d", str(value)))


def _words(start: str, prefix: str, call: int, text: str) -> Iterator[tuple[str, Key]]:
    for number, word in enumerate(re.findall(r"[\w-]+", text[:2000])[:_MOST_WORDS]):
        if _could_be_a_key(word) and not _TOKEN.fullmatch(word):
            yield f"{prefix}word {number}", Key("id", word, call, start + _NTH_WORD.format(number))
