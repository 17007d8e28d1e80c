"""Whether a filter by a text or by several tags matches as it says: exactly, by prefix, in any case, all or any."""

import re

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import listings
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import field_hints, paging
from mcp_critic.probes.state.claims import accuse, checked, has, lacks, note_held
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Reader
from mcp_critic.probes.traces import promises

_MOST_FILTERS = 4
_MOST_EARLIER = 10
_UNUSED = "markqzkvazq"
_LOOSE = lazy(r"(?i)contain|substring|partial|part of|prefix|start|begin|match|fuzz|like|search|pattern|under|below")
_A_PREFIX = lazy(r"(?i)prefix|(start|begin)s?(ing|ning)? with")
_ALL = lazy(r"(?i)\b(all( of)? (these|the|of them|given|listed)|(must all|all must)|every|AND logic)\b")
_ANY = lazy(r"(?i)(?<!every )(?<!each )\b(any|at least one|one)( of)? (these|the|of them|given|listed)\b")


class _Filtering:
    """One list, and a new record that it shows."""

    def __init__(self, model: Model, reader: Reader, record: Record) -> None:
        self._model, self._reader, self._record = model, reader, record
        self._parent = record.parent if reader.kind else None

    async def finds(self, values: Values) -> bool:
        view = await self._model.view(self._reader, self._parent, values)
        return bool(view and view.shows(self._record))

    async def goes_wrong(self, control: Values, values: Values, message: str, *, should_find: bool) -> bool:
        """`control` is known to find the record."""
        model, record, tool = self._model, self._record, self._reader.form.operation.name
        found, view = [await model.view(self._reader, self._parent, own) for own in (control, values)]
        if not (found and view and view.result.worked):
            return False
        if not (words := found.tokens_of(record) - tokens_in(view.result.call.arguments)):
            return False
        results = [checked(found, has(max(words))), checked(view, (has if should_find else lacks)(max(words)))]
        if bool(words & view.tokens) == should_find:
            await note_held(model, tool, [record.creation, *results], "filters")
            return False
        earlier = [own for own in model.records if own.kind is record.kind][-_MOST_EARLIER:]
        return await accuse(model, rules.wrong_listing, tool, message, results, earlier, name="filters")

    async def by_a_text(self, slot: Slot, value: str) -> bool:
        said, control, name = slot.field.prose, {slot: value}, f"`{_argument(slot)}`"
        size = paging.size_slot(self._reader.form)
        ways: list[tuple[Values, str, bool]] = []
        if size and size.takes(1):
            ways.append(({**control, size: 1}, f"It cuts the page before it filters by {name}.", True))
        is_a_label = self._record.values.get(slot) is None and slot.field.head in ("tag", "label", "category")
        if (field_hints.EXACT.search(said) or is_a_label) and not _LOOSE.search(
            re.sub(r"(?i)exact\w* match\w*", "", said)
        ):
            ways.append(
                ({slot: value[:-1]}, f"Filtered by {name}, it lists a record that has only a part of it.", False)
            )
        elif _A_PREFIX.search(f"{slot.name} {said}"):
            ways.append(({slot: value[1:]}, f"It takes {name} for a part of the text, and not for its start.", False))
        if promises.ANY_CASE.search(said):
            ways.append(
                ({slot: value.swapcase()}, f"It says that it ignores letter case in {name}, but doesn't.", True)
            )
        for values, message, should_find in ways:
            if slot.takes(values[slot]) and await self.goes_wrong(control, values, message, should_find=should_find):
                return True
        return False

    async def beside_a_query(self, slot: Slot, value: str) -> bool:
        """A record that has the query, and not the filter's value, stays out."""
        form, marker = self._reader.form, self._record.marker
        searches = (own for own in self._model.layout.readers if own.form is form and own.searches)
        query = next((own for search in searches for own in search.keys if own is not slot), None)
        if not (query and await self.finds({query: marker, slot: value})) or _ANY.search(form.operation.said):
            return False
        message = f"With `{query.name}`, it lists a record that doesn't match `{slot.name}`."
        values = {query: marker, slot: self._model.token(_UNUSED)}
        return await self.goes_wrong({query: marker, slot: value}, values, message, should_find=False)

    async def by_several(self, slot: Slot, value: str) -> bool:
        """With one that the record has and one that it hasn't."""
        prose = field_hints.with_its_object(slot.field)
        needs_all = bool(_ALL.search(prose))
        needs_one = bool(
            _ANY.search(prose if needs_all or slot.is_made_up else f"{prose} {self._reader.form.operation.said}")
        )
        has_a_mode = any({"all", "any"} & {*map(str, own.choices), *own.field.words} for own in self._reader.form.slots)
        if needs_all == needs_one or has_a_mode:
            return False
        absent = self._model.token(self._model.caller.new_marker())
        how = "only one of them" if needs_all else "one of them"
        message = f"Given two `{_argument(slot)}`, it {'lists' if needs_all else 'leaves out'} a record that has {how}."
        other = slot.as_member("other") if slot.is_made_up else slot.as_second_item()
        for first, second in ((value, absent), (absent, value))[: 1 if slot.is_made_up else 2]:
            values = {slot: first, other: second}
            if await self.goes_wrong({slot: value}, values, message, should_find=needs_one):
                return True
        return False


def _argument(slot: Slot) -> str:
    return slot.object_name if slot.is_made_up else slot.name


def _field_for(slot: Slot, record: Record) -> Slot | None:
    texts = [own for own, value in record.values.items() if own.shape == "text" and tokens_in(value)]
    # An object of any members, as a `where` is, may be matched with the record's own.
    members = (own for own in texts if own.is_made_up and slot.is_made_up and own.name == slot.name)
    by_prefix = texts[:1] if _A_PREFIX.search(slot.name) else []
    return with_stem(texts, slot.stem) or next(iter([*members, *by_prefix]), None)


async def _filter_by_texts(model: Model, subject: tuple[Reader, Kind]) -> None:
    reader, kind = subject
    slots = [
        slot for slot in reader.form.optional if slot.shape == "text" and slot not in (*reader.keys, *reader.extra)
    ]
    earlier = await model.some(kind, 2) if slots else []
    if not (earlier and (record := await model.create(kind, earlier[0].parent))):
        return
    # Others must come before it, however the list is sorted.
    later, size = await model.create(kind, record.parent), paging.size_slot(reader.form)
    if later and size and size.takes(1) and await _Filtering(model, reader, record).finds({size: 1}):
        record = later
    filtering = _Filtering(model, reader, record)
    for slot in [slot for slot in slots if _field_for(slot, record)][:_MOST_FILTERS]:
        value = record.values[_field_for(slot, record) or slot]
        if not await filtering.finds({slot: value}) or await filtering.finds({slot: model.token(_UNUSED)}):
            continue
        if await filtering.by_a_text(slot, value) or await filtering.beside_a_query(slot, value):
            return
        if (slot.is_in_a_list or slot.is_made_up) and await filtering.by_several(slot, value):
            return


MATCHING = Property(
    name="matching",
    holds_when="A filter by a text comes before the page is cut. It matches exactly, by prefix or in any letter case, "
    "and all of several tags or any of them, as its description says.",
    applies_to=subjects(listings),
    experiment=experiment(_filter_by_texts),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a filter that is described as a search", "an argument that chooses between all and any"),
)
