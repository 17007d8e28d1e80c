"""A reader that lists records, with enough of them in it for the properties of pages, filters and order."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Self

from mcp_critic.analysis.entries import document_of
from mcp_critic.analysis.verbs import SEARCHING
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.model.values import item_at
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import field_hints
from mcp_critic.probes.state.claims import accuse, checked, has
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import MARKER_KEY, Kind, Record, marker_of, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import stem_of, with_stem
from mcp_critic.probes.state.snapshots import Reader, View
from mcp_critic.rules.rule import Rule

_RECORDS = 5
_GETTING = ("get", "read", "view", "show", "open")


def listings(layout: Layout) -> list[tuple[Reader, Kind]]:
    """Each list, with the first kind of record that it shows. A search for what all our words begin with is one too."""
    lists = {
        reader.form: reader
        for reader in layout.readers
        if not reader.searches and (reader.kind not in reader.shows or (reader.shows - {reader.kind} and reader.extra))
    }
    # A search that shows what belongs to a hit is no list of those.
    lists = {form: own for form, own in lists.items() if own.kind is None or form.operation.verb not in SEARCHING}
    for search in layout.readers:
        # A getter may suggest some names for one that it doesn't know, which is no list to page through.
        may_be_a_getter = search.form.operation.verb in _GETTING and any(slot.is_required for slot in search.keys)
        is_by_marker = search.searches and [wanted.key for wanted in search.keys.values()] == [MARKER_KEY]
        if is_by_marker and search.form.optional and not may_be_a_getter:
            extra = search.extra | dict.fromkeys(search.keys, "mark")
            lists.setdefault(search.form, replace(search, kind=None, keys={}, extra=extra))
    return [
        (reader, kind)
        for reader in lists.values()
        for kind in main_kinds(reader, [own for own in layout.kinds if own in reader.shows - {reader.kind}])
    ]


def listed_kinds(layout: Layout, reader: Reader) -> list[Kind]:
    """Those of which it shows all records, or all of one parent."""
    return [kind for kind in layout.kinds if kind in reader.shows and reader.kind in (None, kind.parent)]


def main_kinds(reader: Reader, kinds: list[Kind]) -> list[Kind]:
    """The first, if any. Of several that belong to one record, the one that the reader's options are about."""
    said = {word for slot in reader.form.optional for word in stems(slot.field.prose)} if reader.kind else set()
    named = (
        kind
        for kind in kinds
        if said & {*kind.nouns, *(slot.stem for slot in kind.fields[:1])} - _nouns_of(kind.parent)
    )
    return [*named, *kinds][:1]


def _nouns_of(kind: Kind | None) -> frozenset[str]:
    return kind.nouns if kind else frozenset()


def expecting_order(view: View, first: Record, second: Record) -> Expectation:
    earlier, later = (max(view.tokens_of(record)) for record in (first, second))
    return Expectation(matches=f"(?s){earlier}.*{later}", ignore_case=True)


@dataclass(frozen=True)
class Listing:
    """One list, and the records of ours that it may show."""

    model: Model
    reader: Reader
    parent: Record | None
    """The record whose key it takes."""
    records: list[Record]
    whole: View

    @classmethod
    async def of(cls, model: Model, reader: Reader, kind: Kind) -> Self | None:
        made = await model.some(kind, _RECORDS)
        if len(made) < _RECORDS:
            return None
        parent = made[0].parents[0] if reader.kind else None
        whole = await model.view(reader, parent)
        if whole is None or not whole.result.worked or (reader.searches and not all(map(whole.shows, made))):
            return None
        others = [
            record
            for record in model.records
            if record.kind is kind and record not in made and whole.shows(record) and not record.is_copied
        ]
        return cls(model, reader, parent, [*made, *others], whole)

    @property
    def tool(self) -> str:
        return self.reader.form.operation.name

    async def view(self, values: Values) -> View | None:
        return await self.model.view(self.reader, self.parent, values)

    def shown(self, view: View) -> list[Record]:
        """In the view's order."""
        text = view.result.reply.text.casefold()
        return sorted(filter(view.shows, self.records), key=lambda record: text.find(record.marker))

    def length(self, view: View) -> int:
        """Of the list in which our records are, with those that the server came with."""
        entry = next(filter(None, map(view.entry, self.shown(view))), None)
        if not (entry and entry.location and isinstance(entry.location[-1], int)):
            return len(self.shown(view))
        return len(item_at(document_of(view.result.reply), entry.location[:-1]))

    def hits(self, view: View) -> int:
        """How many items of its outermost list hold our records. That is what a limit counts."""
        shown = self.shown(view)
        locations = (entry.location if (entry := view.entry(record)) else () for record in shown)
        places = [next((step for step in location if isinstance(step, int)), None) for location in locations]
        return len(shown) if None in places else len({*places})

    def is_all_ours(self, view: View) -> bool:
        return self.length(view) == len(self.shown(view))

    def begins_with_ours(self, view: View) -> bool:
        """Whether no more than a heading and the head of a table come before our first record."""
        if document_of(view.result.reply) is not None:
            return any(entry.location[-1:] == (0,) for entry in filter(None, map(view.entry, self.shown(view)[:1])))
        lines = (line for line in view.result.reply.text.splitlines() if line.strip())
        opening = list(takewhile(lambda line: not tokens_in(line), lines))
        rows = sum(line.startswith("|") for line in opening)
        return (
            rows <= 2 and len(opening) - rows <= 1 and not any(re.match(r"\s*([-*•]|\d+\.) ", own) for own in opening)
        )

    def is_all_lines_ours(self, view: View) -> bool:
        """Whether a text has nothing but a heading beside our records, and so none that the server came with."""
        lines = [line for line in view.result.reply.text.casefold().splitlines() if line.strip()]
        return bool(lines[1:]) and all(any(own.marker in line for own in self.records) for line in lines[1:])

    def value_of(self, record: Record, stem: str, choices: Sequence[Any] = ()) -> Any:
        """What the list itself shows, or else what we gave a record that nothing has changed. None if unknown."""
        if self._is_ambiguous(record, stem):
            return None
        if (member := self.whole.member(record, stem)) and member.is_json:
            return member.value
        text = entry.text if (entry := self.whole.entry(record)) else ""
        named = [choice for choice in choices if re.search(rf"(?<!\w){re.escape(str(choice).lower())}(?![\w:])", text)]
        slot = with_stem(reversed(record.values), stem)
        # A word with no label may be the value of another field, as "Income" is of a category.
        others = {str(value).lower() for own, value in record.values.items() if own is not slot}
        if len(named) == 1 and str(named[0]).lower() not in others:
            return named[0]
        types = (choice for own in record.values if own is not slot for choice in own.choices)
        if not slot or field_hints.is_for_some_choices(slot.field, types):
            return None
        return record.values[slot] if record.is_intact and not record.writes else None

    def _is_ambiguous(self, record: Record, stem: str) -> bool:
        """Whether it is listed with two values, as both sides of a transfer are, or only its group has the member."""
        own = self.whole.entry(record)
        if not (own and own.is_json and own.location and isinstance(own.location[-1], int)):
            return False

        def values_in(nodes: Iterable[Any]) -> set[str]:
            members = (item for node in nodes if isinstance(node, dict) for item in node.items())
            return {str(value) for name, value in members if stem_of(name) == stem}

        beside = (entry for entry in self.whole.entries if entry.location[:-1] == own.location[:-1])
        times = own.text.count(record.marker)
        # The next occurrence of a task may have only some of its texts.
        texts = [(at, value) for at, value in own.members.items() if record.marker in str(value)][:1]
        alike = (each for each in beside if each.text.count(record.marker) == times or each.members.items() & texts)
        if shown := values_in(entry.node for entry in alike):
            return len(shown) > 1
        outer = (own.location[: at + 1] for at, step in enumerate(own.location[:-1]) if isinstance(step, int))
        given = {str(value) for slot, value in record.values.items() if slot.stem == stem}
        return bool(values_in(item_at(document_of(self.whole.result.reply), at) for at in outer) - given)

    def token_of(self, record: Record, like: View) -> str:
        """A word of the record's that the list shows, or would show."""
        if shown := like.tokens_of(record):
            return max(shown)
        fields = {own.field_with(token) for own in self.records for token in like.tokens_of(own)}
        values = [value for slot, value in record.values.items() if slot in fields or (not fields and slot.is_required)]
        return max(
            (token for token in tokens_in(values[:1]) if marker_of(token) == record.marker), default=record.marker
        )

    async def accuse_of_cutting_first(self, whole: View, page: View, record: Record) -> bool:
        """For a record at the top of the whole list, which the first of its short pages lacks."""
        expectation = has(max(whole.tokens_of(record)))
        results = [checked(whole, expectation), checked(page, expectation)]
        return await self.accuse(rules.wrong_listing, "It cuts the page before it sorts.", results)

    async def accuse(self, rule: Rule, message: str, results: Sequence[Result], *, as_they_are: bool = False) -> bool:
        """`as_they_are` is for a fault that may take every earlier write, as a total that counts deleted records."""
        return await accuse(
            self.model,
            rule,
            self.tool,
            message,
            results,
            self.records,
            needs_their_changes=True,
            needs_every_write=as_they_are,
        )
