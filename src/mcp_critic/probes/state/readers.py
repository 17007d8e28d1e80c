"""Finding the operations that show a kind of record: lists, getters and searches."""

import itertools
import re
from collections.abc import Iterator

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.state import hints, paging
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import MARKER_KEY, Kind, Record, Reference
from mcp_critic.probes.state.references import looks_like, plans
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change, Reader, Snapshot, View

_AN_ID = lazy(r"\bid\W{1,4}([\w-]{0,40}\d[\w-]{0,40})")
_MOST_TRIED = 12
_SMALL_PAGES = (1, 2, 4, 8, 16)
_MOST_PLANS = 5


class ReaderSearch:
    """Tries the operations that may read, and adds those that show a record to the layout."""

    def __init__(self, model: Model, forms: list[Form]) -> None:
        self._model = model
        self._readers = model.layout.readers
        self._forms = [form for form in forms if hints.may_read(form.operation)]

    def has_readers(self, kind: Kind) -> bool:
        return any(kind in reader.shows for reader in self._readers)

    def forget(self, kind: Kind) -> None:
        for reader in self._readers:
            reader.shows.discard(kind)
        self._readers[:] = [reader for reader in self._readers if reader.shows and reader.kind is not kind]

    async def lists_by_its_other_end(self, record: Record) -> bool:
        """Whether only the second of its two parents has it in a list, as the recipient has a message."""
        if len(record.parents) != 2 or len(record.kind.references) != 2:
            return False
        forms = [form for form in self._forms if form.required and hints.says_it_reads(form.operation)]
        showing = set()
        for form, parent in itertools.product(forms[:_MOST_TRIED], record.parents):
            for plan in [own for own in plans(form, [parent]) if not hints.searches(form.operation)][:1]:
                view = await self._model.view(Reader(form, plan.kind, plan.keys), parent)
                showing |= {parent} if view and view.shows(record) else set()
        return showing == {record.parents[1]}

    async def find_readers(self, kind: Kind, record: Record, other: Record) -> None:
        """`other` is of the same kind. What shows it too, when asked about `record`, ignores the question."""

        def rank(form: Form) -> tuple[bool, bool, bool]:
            operation = form.operation
            return not hints.says_it_reads(operation), not operation.nouns & kind.nouns, bool(form.required)

        layout = self._model.layout
        creators = {known.form.operation for known in (kind, *layout.kinds)}
        ranked = sorted((form for form in self._forms if form.operation not in creators), key=rank)
        await self._try_in_turn(
            [form for form in ranked if not layout.keeps_the_past(form)][:_MOST_TRIED], record, other
        )
        # Where nothing else shows a record, a changelog or an archive is the very thing that the server keeps.
        if not (self.has_readers(kind) or layout.kinds):
            histories = filter(layout.reads_the_past, ranked)
            await self._try_each(list(histories)[:_MOST_TRIED], record, other)

    async def _try_in_turn(self, forms: list[Form], record: Record, other: Record) -> None:
        """First those that say they read."""
        kind = record.kind
        sure = [form for form in forms if hints.says_it_reads(form.operation) or not form.slots]
        await self._try_each(sure, record, other)
        for form in (form for form in forms if form not in sure):
            known, made = len(self._readers), len(self._model.session.history)
            await self._try_each([form], record, other)
            calls = self._model.session.history[made:]
            if known == len(self._readers) and any(
                own.tool == form.operation.name and own.assessment.worked for own in calls
            ):
                # It may have been a delete or a rename, under a verb that we don't know.
                for spent in (*record.lineage, other):
                    spent.is_intact = False
                if len(pair := await self._model.some(kind, 2)) < 2:
                    return
                other, record = pair

    async def _try_each(self, forms: list[Form], record: Record, other: Record) -> None:
        kind = record.kind
        for form in forms:
            # With 1 for the number that it needs, a getter would pass for a list of the first record.
            if any(slot.field.kind == "integer" and not paging.is_for_paging(slot) for slot in form.required):
                await self._try_getter(form, record, other)
            if not _needs_a_number_of(form, kind):
                await self._try_list(form, record)
        if await self._only_a_list_tells_the_id(record):
            kind.keys[:] = (name for name in kind.keys if not name.startswith("word "))
        if not any(record.keys[name].call for name in kind.keys if name in record.keys):
            await self._take_listed_keys(record, other)
        for form in (form for form in forms if not _needs_a_number_of(form, kind)):
            is_list = any(reader.form is form and reader.kind is None for reader in self._readers)
            if not await self._try_search(form, record, other) and not is_list:
                await self._try_getter(form, record, other)

    async def _only_a_list_tells_the_id(self, record: Record) -> bool:
        """The reply to a create may have numbers that differ from one record to the next, such as a time, and no id."""
        for reader in self._model.lists_of(record.kind):
            view = await self._model.view(reader, record.parent if reader.kind else None)
            entry = view.entry(record) if view else None
            if entry and not entry.is_json and (listed := _AN_ID.search(entry.text[:1000])):
                reader.tells_ids = True
                return not re.search(rf"(?i)(?<![\w:.-]){re.escape(listed[1])}(?![\w:-])", record.creation.reply.text)
        return False

    async def _take_listed_keys(self, record: Record, other: Record) -> None:
        for each in (record, other):
            await self._model.take_listed_keys(each)
        sent = {str(value) for value in record.values.values()}
        listed = [
            name
            for name, key in record.keys.items()
            if name.startswith("listed ") and name in other.keys and other.keys[name].value != key.value
            if str(key.value) not in sent
        ]
        record.kind.keys[:0] = [name for name in listed if name not in record.kind.keys]
        record.kind.is_keyed_by_a_list = bool(listed)

    async def _try_list(self, form: Form, record: Record) -> None:
        """With no key, or with that of the record's parent."""
        kind, parent = record.kind, record.parent
        known = [reader for reader in self._readers if reader.form is form and not reader.searches]
        for reader in known or self._possible_lists(form, record):
            if reader.kind in (None, kind.parent):
                asked = parent if reader.kind else None
                if await self._shows_any(reader, asked, kind):
                    await self._accept(reader, asked, record)
                    return

    def drop_views_of_the_current(self, snapshot: Snapshot, older: Record, newer: Record) -> None:
        """A reader that shows more of the newest record than of the one before loses sight of each by design."""
        for view in (view for view in snapshot if view.reader.kind is None and view.shows(newer)):
            fields = [{own.field_with(token) for token in view.tokens_of(own)} for own in (older, newer)]
            # From a list that has lost the older one altogether, it may really be gone.
            is_by_design = view.shows(older) or (view.result.reply.data and not view.has_as_an_item(newer))
            if fields[0] < fields[1] and is_by_design and not hints.appends(newer.kind.form.operation):
                view.reader.shows.discard(newer.kind)
        self._readers[:] = [reader for reader in self._readers if reader.shows]

    def _possible_lists(self, form: Form, record: Record) -> Iterator[Reader]:
        extra, parent = paging.largest_page(form), record.parent
        # A number that a create has handed out under the same name is a key, though 1 would be answered.
        keys = [record.keys[name] for name in record.kind.generated_keys if name in record.keys]
        takes_a_key = any(slot.stem == key.stem or looks_like(slot, key) for slot in form.required for key in keys)
        # An editor shows the record whose number it happens to be given.
        takes_a_key |= bool(form.required) and any(_may_edit(form, own.kind) for own in record.lineage)
        if not (takes_a_key or any(slot.field.is_reference or slot.is_planted for slot in form.required)):
            yield Reader(form, extra=extra)
        for plan in plans(form, [parent])[:2] if parent and not _may_edit(form, parent.kind) else ():
            yield Reader(form, plan.kind, plan.keys, extra)

    async def _shows_any(self, reader: Reader, asked: Record | None, kind: Kind) -> bool:
        """On a large page. If that is empty, as where the first page is skipped, on one of the small ones."""
        size = paging.size_slot(reader.form) or paging.likely_size_slot(reader.form)
        records = [record for record in self._model.records if record.kind is kind]
        if not (large := await self._model.view(reader, asked)) or large.tokens:
            return bool(large and any(map(large.shows, records)))
        for values in ({size: small} for small in _SMALL_PAGES if size):
            view = await self._model.view(reader, asked, values)
            if view and any(map(view.shows, records)):
                return True
            # A page with more on it than the large one has records that aren't ours.
            if not (view and (view.tokens or len(view.result.reply.text) > len(large.result.reply.text))):
                break
        return False

    async def _try_search(self, form: Form, record: Record, other: Record) -> bool:
        """By a part of its texts, or else by one whole word."""
        words = [name for name in record.keys if name.startswith("first word of ")]
        is_named_so = hints.searches(form.operation)
        scope = _parents_keys(form, record)
        for slot in self._query_slots(form, scope):
            extra = paging.largest_page(form)
            for key in [MARKER_KEY, *(words[:2] if is_named_so else [])]:
                reader = Reader(form, record.kind, {slot: Reference(record.kind, key), **scope}, extra, searches=True)
                view = await self._model.view(reader, record)
                if view and view.shows(record) and _ranks_first(view, record, other):
                    return await self._accept(reader, record, record)
        return False

    def _query_slots(self, form: Form, scope: dict[Slot, Reference]) -> list[Slot]:
        texts = [slot for slot in form.slots if slot.shape == "text" and not (slot.field.is_reference or slot in scope)]
        required = [slot for slot in texts if slot.is_required]
        return required if len(required) == 1 else [] if required else texts[:4]

    async def _try_getter(self, form: Form, record: Record, other: Record) -> None:
        if any(reader.form is form and reader.kind and not reader.searches for reader in self._readers):
            return
        has_a_getter = any(reader.kind is record.kind and not reader.searches for reader in self._readers)
        if (has_a_getter and not hints.says_it_reads(form.operation)) or _may_edit(form, record.kind):
            return
        # Any of a record's words is nearly its name.
        if has_a_getter and hints.IS_FUZZY.search(form.operation.description):
            return
        for plan in plans(form, [record])[:_MOST_PLANS]:
            reader = Reader(form, record.kind, plan.keys, paging.largest_page(form))
            asked = record if hints.says_it_reads(form.operation) else await self._model.create(record.kind)
            if asked is None:
                return
            before = await self._model.snapshot(asked)
            view = await self._model.view(reader, asked)
            if (
                view
                and view.shows(asked)
                and not view.shows(other)
                and await self._needs_its_key(reader, asked)
                and await self._accept(reader, asked, asked, before)
            ):
                record.kind.used = {slot.stem: wanted.key for slot, wanted in plan.keys.items()} | record.kind.used
                return
            asked.is_intact &= asked is record

    async def _needs_its_key(self, reader: Reader, asked: Record) -> bool:
        """Of several keys, the first may be one that it ignores."""
        slot, *others = reader.keys
        view = await self._model.view(reader, asked, {slot: None}) if others and not slot.is_required else None
        return not (view and view.shows(asked))

    async def _accept(
        self, reader: Reader, asked: Record | None, record: Record, before: Snapshot | None = None
    ) -> bool:
        """It must show the same twice. One that isn't said to read must change neither a file nor another view."""
        model = self._model
        if (first := await model.view(reader, asked)) is None:
            return False
        model.forget_views()
        second, operation = await model.view(reader, asked), reader.form.operation
        reader.shows.add(record.kind)
        if second is None or first.tokens - second.tokens:
            model.layout.consumers += [reader] if hints.surely_reads(operation) else []
            return False
        if not hints.surely_reads(operation):
            changed = before and Change(before, {}, first.result, await model.again(before)).touches(record)
            writes = first.result.call.effects.files and not hints.says_it_reads(operation)
            if changed or writes or await self._uses_up_a_flagged_record(reader):
                reader.shows.discard(record.kind)
                return False
        if reader not in self._readers:
            self._readers.append(reader)
        await model.count_as_reached(first.result)
        return True

    async def _uses_up_a_flagged_record(self, reader: Reader) -> bool:
        """It may use up only some records, such as those that are marked for one use."""
        model, kind = self._model, reader.kind
        if kind is None or kind not in reader.shows or hints.says_it_reads(reader.form.operation):
            return False
        flags = {slot: True for slot in kind.fields if slot.shape == "flag"}
        if not (flags and (record := await model.create(kind, changes=flags))):
            return False
        record.is_intact = False
        first, second = [await model.view(reader, record, {}) for _ in range(2)]
        model.forget_views()
        return bool(first and second and first.shows(record) and not second.shows(record))


def _needs_a_number_of(form: Form, kind: Kind) -> bool:
    """Whether it takes the number that a getter does. Called with any, it may change or delete some record."""
    return any(slot.field.kind == "integer" and slot.stem in kind.used for slot in form.required)


def _parents_keys(form: Form, record: Record) -> dict[Slot, Reference]:
    """For a search within one project or board: the required slots that the record's create had for that too."""
    names = {slot: f"parent {slot.stem}" for slot in form.required if hints.says_it_reads(form.operation)}
    return {slot: Reference(record.kind, name) for slot, name in names.items() if name in record.keys}


def _may_edit(form: Form, kind: Kind) -> bool:
    """Given a key and none of its fields, an editor shows the record as a getter does."""
    fields = [slot for slot in form.optional if with_stem(kind.form.slots, slot.stem)]
    return len(fields) > 1 and not (form.operation.action or hints.says_it_reads(form.operation))


def _ranks_first(view: View, record: Record, other: Record) -> bool:
    """A fuzzy search may show the other too, but not as the better hit."""
    text = view.result.reply.text.casefold()
    if not view.shows(other):
        return True
    return hints.searches(view.reader.form.operation) and text.find(min(view.tokens_of(record))) < text.find(
        other.marker
    )


async def drop_getters_that_write(model: Model) -> bool:
    """A call that takes back a change shows a new record as a getter does, since there is nothing to take back."""
    readers, count = model.layout.readers, len(model.layout.readers)
    for getter in [own for own in readers if own.kind in own.shows and not hints.says_it_reads(own.form.operation)]:
        steps = (own for own in model.layout.mutators if own.kind is getter.kind and not own.after)
        for step in [own for own in steps if not hints.edits(own.form.operation)][:_MOST_PLANS]:
            record = await model.create(step.kind)
            if not (record and await model.prepare(step, record)):
                continue
            witnesses = [await model.view(own, None) for own in model.lists_of(step.kind) if own.kind is None]
            before, read = Snapshot(filter(None, witnesses)), await model.view(getter, record)
            model.forget_views()
            if read and Change(before, {}, read.result, await model.again(before)).touches(record):
                readers.remove(getter)
                break
    return len(readers) < count
