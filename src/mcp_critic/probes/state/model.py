"""One process of a server, the records that we have made in it, and the means to change and observe them."""

import itertools
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mcp_critic.model.names import words
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.session import ToolSession
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.records import (
    MARKER_KEY,
    Key,
    Kind,
    Record,
    Reference,
    given_keys,
    keys_in_entry,
    keys_in_reply,
    marker_of,
    markers_of,
    tokens_in,
    wording_of,
)
from mcp_critic.probes.state.sender import Interrupted, Sender, Values
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change, Reader, Snapshot, View

_SHORTEST_PAGE = 10
# With less, any experiment would fill it.
_SHORTEST_FULL_PAGE = 20
_MOST_SOUGHT = 4
_FREE_DAYS = 200


class Model(Sender):
    """Creates records, aims calls at them, and takes snapshots."""

    def __init__(self, caller: Caller, session: ToolSession, layout: Layout, seconds: float) -> None:
        super().__init__(caller, session, seconds)
        self.layout = layout
        self.records: list[Record] = []
        self.writes: list[Result] = []
        self.held: set[tuple[str | None, str]] = set()
        """The properties that have held, each with a tool."""
        self.is_crowded = False
        """Whether its records are in the way of the next experiment, as in a list too long to show a new one."""
        self.has_filled_a_page = False
        """Whether a list has reached the largest size that it takes, so that an experiment may have seen too little."""
        self._views: dict[tuple[Reader, Record | None], View] = {}
        self._suffixes = itertools.cycle(map("".join, itertools.product(string.ascii_lowercase, repeat=2)))
        self._turns: dict[Form, Iterator[int]] = {}

    def token(self, marker: str) -> str:
        return marker + next(self._suffixes)

    async def write(self, form: Form, values: Values, about: Iterable[Record] = ()) -> Result:
        """As `send`, for a call after which earlier views are out of date."""
        self.forget_views()
        result = await self.send(form, values, about)
        self.writes.append(result)
        self._note_ids(result)
        has_places = any(kind.is_keyed_by_place for kind in self.layout.kinds)
        if has_places and result.worked and self._may_shift_places(form, values):
            self.misplace()
        await self.caller.record("setup", form.operation.name, [result])
        return result

    def _may_shift_places(self, form: Form, values: Values) -> bool:
        """Anything does, except for adding a record at the end and editing one where it is."""
        edits = {own.form.operation for own in self.layout.mutators if own.has_effect and not own.removes}
        adds = {kind.form.operation for kind in self.layout.kinds}
        moves = any(field_hints.is_a_place(slot.field) and not isinstance(value, Key) for slot, value in values.items())
        return moves or form.operation not in edits | adds

    def misplace(self) -> None:
        for record in self.records:
            record.is_misplaced |= record.kind.is_keyed_by_place

    async def write_together(self, form: Form, calls: Sequence[Values], about: Sequence[Record]) -> list[Result]:
        """As `write`, for calls that are sent at once. A busy server may refuse some."""
        self.forget_views()
        requests = [replace(self._request(form, values, about), may_fail=True) for values in calls]
        results = await self.session.together(requests)
        await self.caller.record("setup", form.operation.name, results)
        if not all(result.call.exchange.answered for result in results):
            raise Interrupted
        return results

    def forget_views(self) -> None:
        self._views.clear()

    def restart_next(self) -> None:
        """Have the server stopped, and started again with its files, before the next call."""
        self.forget_views()
        self._restarts = True

    def aim(self, keys: Mapping[Slot, Reference], target: Record) -> tuple[dict[Slot, Any], list[Record]] | None:
        """The keys for those slots, and the records that they name. None if there is no record for one."""
        values: dict[Slot, Any] = {}
        named: dict[tuple[Record, str], None] = {}
        for slot, wanted in keys.items():
            # Two slots for the same key, as the ends of a link, get different records.
            options = (record for record in (*target.lineage, *self.intact(wanted.kind)) if record.kind is wanted.kind)
            options = (record for record in options if not (wanted.is_another and record in target.lineage))
            record = next((record for record in options if (record, wanted.key) not in named), None)
            if (
                record is None
                or wanted.key not in record.keys
                or (record.is_misplaced and record.keys[wanted.key].call)
            ):
                return None
            values[slot], named[record, wanted.key] = record.keys[wanted.key], None
        return values, list(dict.fromkeys(record for record, _ in named))

    def intact(self, kind: Kind) -> list[Record]:
        own_kind = (record for record in self.records if record.kind is kind)
        return [record for record in own_kind if all(own.is_intact and not own.is_misplaced for own in record.lineage)]

    async def some(self, kind: Kind, count: int, parent: Record | None = None) -> list[Record]:
        """That many intact records of a kind, with the same parent. Fewer if the server refuses to make them."""
        if kind.parent and parent is None:
            fullest = (record.parents[0] for record in self.intact(kind))
            parent = next(fullest, None) or next(iter(await self.some(kind.parent, 1)), None)
            found = await self.some(kind, count, parent) if parent else []
            return found or (
                await self.some(kind, count, heir) if parent and (heir := await self._renew([parent])) else []
            )
        found = [record for record in self.intact(kind) if parent is None or record.parents[0] is parent]
        while len(found) < count and (record := await self.create(kind, parent)):
            found.append(record)
        return found[:count]

    async def samples(self) -> list[Record]:
        """One of each kind. Copies are left out, since they are of their original's kind."""
        kinds = (kind for kind in self.layout.kinds if not hints.copies(kind.form.operation))
        return [record for kind in kinds for record in await self.some(kind, 1)]

    async def prepare(self, step: Mutator, record: Record) -> bool:
        """Take the record through a step that another mutator needs."""
        if not (aimed := self.aim(step.keys, record)):
            return False
        values = {slot: self.new_value(step.form, slot, record) for slot in step.works_with}
        record.writes.append(result := await self.write(step.form, aimed[0] | values, aimed[1]))
        record.is_intact = False
        return result.worked

    async def belongings(self, record: Record) -> list[Record]:
        """One record of each kind that can belong to it. A copy doesn't, and would hide the loss of its texts."""
        kinds = (
            kind for kind in self.layout.kinds if kind.parent is record.kind and not hints.copies(kind.form.operation)
        )
        return [own for kind in kinds for own in await self.some(kind, 1, record)]

    def next_turn(self, form: Form) -> int:
        return next(self._turns.setdefault(form, itertools.count()))

    def values_for(self, kind: Kind, marker: str) -> dict[Slot, Any]:
        """Every field that it takes, set to a value that differs from the last record's."""
        turn = self.next_turn(kind.form)
        return {slot: kind.form.value(slot, turn, self.token(marker)) for slot in kind.fields}

    def new_value(self, form: Form, slot: Slot, target: Record) -> Any:
        """A value for a change, which the record doesn't have yet."""
        if slot.shape == "flag" and slot.is_required and hints.deletes(form.operation):
            return True
        had = [value for own, value in target.values.items() if own.stem == slot.stem.removeprefix("new_")]
        # A choice that the record was made with, such as an environment, says where a delete finds it.
        if had and slot.shape == "choice" and hints.deletes(form.operation) and slot.takes(had[-1]):
            return had[-1]
        is_modest = slot in form.modest or bool(with_stem(target.kind.form.modest, slot.stem.removeprefix("new_")))
        # An amount to take or to add is smaller than what the record has.
        is_modest |= slot.shape == "number" and slot.is_required and not with_stem(target.values, slot.stem)
        if not with_stem(target.values, slot.stem):
            had += [slot.default] if slot.choices[1:] else [bool(slot.default)] if slot.shape == "flag" else []
        turns = () if slot in form.refused else range(1, 5)
        # A booking can be moved only to a day that is free. Records get theirs from the first turn on.
        if slot.shape == "date" and slot.is_required and any(own.shape == "time" for own in form.required):
            turns = range(-1 - len(self.writes) % _FREE_DAYS, 0) if turns else ()
        options = (slot.value(turn, self.token(target.marker), is_modest=is_modest) for turn in turns)
        return next((value for value in options if value not in had), slot.plain)

    def required_values(self, mutator: Mutator, target: Record) -> dict[Slot, Any]:
        """A new value for each field that it can't do without."""
        return {slot: self.new_value(mutator.form, slot, target) for slot in mutator.fields if slot.is_required}

    async def references(self, kind: Kind, parent: Record | None) -> tuple[dict[Slot, Any], list[Record]] | None:
        """What a new record of that kind refers to."""
        wanted = [reference.kind for reference in kind.references.values()]
        for other in dict.fromkeys(wanted):
            if parent is None or other is not parent.kind or wanted.count(other) > 1:
                made = await self.some(other, wanted.count(other))
                parent = parent or next(iter(made), None)
        return self.aim(kind.references, parent) if parent else None if wanted else ({}, [])

    async def create(
        self, kind: Kind, parent: Record | None = None, changes: Values | None = None, marker: str | None = None
    ) -> Record | None:
        """A new record. A value of None in `changes` leaves its field out."""
        if kind.form.operation.name in self.caller.retired or not (aimed := await self.references(kind, parent)):
            return None
        references, parents = aimed
        marker = marker or self.caller.new_marker()
        values = {**self.values_for(kind, marker), **(changes or {})}
        values = {slot: value for slot, value in values.items() if value is not None}
        result = await self.write(kind.form, references | values, parents)
        if not result.worked and kind in self.layout.kinds and (others := other_choices(values, changes, result)):
            values |= others
            result = await self.write(kind.form, references | values, parents)
        if result.worked:
            return await self.adopt(Record(kind, marker, values, parents, result), references)
        # The parent that was at hand may be full or closed, or have been renamed by a tool that we took for a reader.
        if not parents or parent or kind not in self.layout.kinds:
            return None
        # If it takes the usual values, it is these that it refuses. Callers look for that refusal in the last write.
        if changes and await self.create(kind, parents[0]):
            self.writes.sort(key=lambda write: write is result)
            return None
        heir = await self._renew(parents)
        return await self.create(kind, heir, changes, marker) if heir else None

    async def new_parent(self, kind: Kind) -> Record | None:
        """For records of that kind, if they have one. Its flags are left out, since one that is locked may refuse."""
        return await self.create(kind.parent, None, kind.parent.without("flag")) if kind.parent else None

    async def _renew(self, parents: list[Record]) -> Record | None:
        for record in parents:
            record.is_intact = False
        return await self.create(parents[0].kind)

    async def adopt(self, record: Record, references: Values) -> Record:
        """Take in a record that was just created, and find its keys."""
        record.keys = given_keys(record) | dict(keys_in_reply(record.creation))
        record.keys[MARKER_KEY] = Key("", record.marker)
        for slot, key in references.items():
            record.keys[f"parent {slot.stem}"] = replace(key, stem=slot.stem, is_inherited=True)
        copied = markers_of(list(record.values.values()))
        for other in self.records:
            if other.marker in copied:
                other.is_copied = record.is_copied = True
        self.records.append(record)
        if record.kind.is_keyed_by_a_list:
            await self.take_listed_keys(record)
        return record

    async def take_listed_keys(self, record: Record) -> None:
        lists = self.lists_of(record.kind)
        for reader in [own for own in lists if own.tells_ids][:1] or lists[:1]:
            view = await self.view(reader, record.parents[0] if reader.kind else None)
            if view and (entry := view.entry(record)):
                # Of an entry with several lines, the first has the id.
                tokens = sorted(view.tokens_of(record) & tokens_in(entry.text), key=entry.text.find)
                token = tokens[0] if reader.tells_ids and tokens else max(view.tokens_of(record))
                record.keys |= keys_in_entry(entry, token, view.result)
                await self.caller.record("setup", view.result.call.tool, [view.result])

    def lists_of(self, kind: Kind) -> list[Reader]:
        """The readers that show several of its records: all, or those of one parent."""
        showing = (reader for reader in self.layout.readers if kind in reader.shows and not reader.searches)
        return [reader for reader in showing if reader.kind in (None, kind.parent)]

    async def view(self, reader: Reader, record: Record | None, values: Values | None = None) -> View | None:
        """What the reader shows. Without `values`, which are further arguments, it is asked once between writes."""
        if values is None and (reader, record) in self._views:
            return self._views[reader, record]
        aimed = self.aim(reader.keys, record) if record else ({}, [])
        if aimed is None or reader.form.operation.name in self.caller.retired:
            return None
        given = {**aimed[0], **reader.extra, **(values or {})}
        sent = {slot: value for slot, value in given.items() if value is not None}
        view = View(reader, record, await self.send(reader.form, sent, aimed[1]))
        if values is None:
            self._views[reader, record] = view
            self.note_a_page(reader.extra, view.markers)
        return view

    def note_a_page(self, largest: Values, markers: set[str]) -> None:
        """`largest` are the arguments for a list's largest page, and `markers` those of the records on it."""
        sizes = [value for value in largest.values() if type(value) is int and value >= _SHORTEST_FULL_PAGE]
        self.has_filled_a_page |= bool(sizes) and len(markers) >= max(sizes)

    async def snapshot(self, target: Record | None, others: Sequence[Record] = ()) -> Snapshot:
        """Through every reader for the target. For the others, only until all their words have been seen."""
        watched = [*(target.lineage if target else ()), *others]
        kinds, readers = {record.kind for record in watched}, self.layout.readers
        lists = [await self.view(reader, None) for reader in readers if reader.kind is None and reader.shows & kinds]
        views = Snapshot(filter(None, lists))
        if target and target is self.records[-1] and not target.writes:
            full = (view for view in views if target.kind in view.reader.shows and len(view.tokens) >= _SHORTEST_PAGE)
            self.is_crowded |= any(not view.shows(target) for view in full)
        for record in dict.fromkeys(watched):
            for reader in sorted(readers, key=lambda reader: reader.searches):
                if reader.kind is record.kind and (record is target or _has_more_to_show(reader, record, views, kinds)):
                    views += filter(None, [await self.view(reader, record)])
        return views

    async def again(self, snapshot: Snapshot) -> Snapshot:
        return Snapshot(filter(None, [await self.view(view.reader, view.record) for view in snapshot]))

    def neighbors(self, target: Record) -> list[Record]:
        """The bystanders to watch: the records of its kind on either side of it, the first, and what belongs to it."""
        same = self.intact(target.kind)
        at = same.index(target) if target in same else len(same)
        owned = [record for record in self.records if record.is_intact and target in record.parents]
        return [
            record
            for record in dict.fromkeys([*same[:1], *same[max(0, at - 1) : at + 2], *owned])
            if record is not target
        ]

    async def change(self, form: Form, values: Values, named: Sequence[Record], others: Sequence[Record]) -> Change:
        """Make a call between two snapshots. The first of `named` is its target."""
        target = named[0] if named else None
        before = await self.snapshot(target, [*named[1:], *others])
        result = await self.write(form, values, named)
        if target and result.worked:
            target.writes.append(result)
            await self._follow_a_new_name(target, values, result, before)
        change = Change(before, dict(values), result, await self.again(before))
        if result.worked and change.gains():
            self.layout.confirmations.add(wording_of(result))
        await self.look_for_the_lost(change, [own for own in self.records if own.is_intact and own not in named])
        return change

    async def look_for_the_lost(self, change: Change, records: Iterable[Record]) -> None:
        """What has left a dashboard or a list of recent things isn't lost if its getter still has it."""
        for record in [record for record in records if change.losses(record)][:_MOST_SOUGHT]:
            getters = (own for own in self.layout.readers if own.kind is record.kind and not own.searches)
            views = [await self.view(getter, record) for getter in getters]
            change.after.extend(view for view in views if view and not change.after.twin_of(view))

    async def _follow_a_new_name(self, target: Record, values: Values, result: Result, before: Snapshot) -> None:
        """If a reader no longer finds the record by its key, the call may have given it another."""
        texts = [value for value in values.values() if any(marker_of(own) == target.marker for own in tokens_in(value))]
        asked = (view for view in before if texts and view.record is target and view.result.worked)
        for old in (view for view in asked if view.shows(target) or not view.reader.searches):
            for wanted in old.reader.keys.values():
                if (view := await self.view(old.reader, target)) is None or _still_finds(view, old, target):
                    break
                kept = target.keys[wanted.key]
                in_reply = dict(keys_in_reply(result)).get(wanted.key)
                given = [Key(kept.stem, text) for text in texts if not kept.call or tokens_in(kept.value)]
                # In prose, the word in that place may be any.
                for key in (
                    [in_reply] if in_reply and not wanted.key.startswith("word ") else filter(None, [in_reply, *given])
                ):
                    target.keys[wanted.key] = key
                    self.forget_views()
                    if (view := await self.view(old.reader, target)) and _still_finds(view, old, target):
                        return
                    target.keys[wanted.key] = kept
                    self.forget_views()


def other_choices(values: Values, changes: Values | None, refusal: Result) -> dict[Slot, Any]:
    """In the place of those that the refusal names, as of a lane that is full. One that was asked for stays."""
    said = {*words(refusal.complaint[:300])}
    named = (slot for slot, value in values.items() if slot.choices[1:] and said.issuperset(words(str(value))))
    return {
        slot: slot.choices[slot.choices.index(values[slot]) - 1]
        for slot in named
        if slot not in (changes or {}) and values[slot] in slot.choices
    }


def _still_finds(view: View, old: View, target: Record) -> bool:
    """A record that has nothing but its name is shown only as an echo, so there an answer has to do."""
    return view.shows(target) if old.shows(target) else view.result.worked


def _has_more_to_show(reader: Reader, record: Record, views: Snapshot, kinds: set[Kind]) -> bool:
    if reader.searches:
        return not views.tokens_of(record)
    given = tokens_in(list(record.values.values()))
    return bool(record.writes or (reader.shows & kinds) - {record.kind} or not given <= views.tokens_of(record))
