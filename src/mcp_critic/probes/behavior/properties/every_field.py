"""Writes that are kept only in part: one field, one choice of an argument, or a second value for the same key."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from mcp_critic.analysis.markers import markers_in
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import children
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.arguments.candidates import Leaf
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.round_trip import lost_write
from mcp_critic.probes.behavior.store import Pair, Reading, Store, Written, shows
from mcp_critic.probes.state import field_hints, hints

_OVERWRITING = ("set", "put", "write", "upsert")
_KEEPS_THE_FIRST = lazy(r"exist|already|once|immutable|absent|unless|version|append|\bnx\b", re.IGNORECASE)
# A choice of any other field, such as a status, may be what hides a thing.
_HIDES_NOTHING = frozenset({"priority", "severity", "importance", "color", "colour", "level", "format", "language"})
_MOST_CHOICES = 8


async def _look_for_partial_losses(store: Store, pair: Pair) -> None:
    for finds_a_loss in (_drops_a_field, _drops_a_choice, _ignores_a_new_value):
        if await finds_a_loss(store, pair):
            return


async def _accuses(store: Store, written: Written, reading: Reading | None, name: str, *before: Written) -> bool:
    """Record the write and its reading, and say whether they confirm a loss."""
    results = [write.result for write in (*before, written)] + ([reading.result] if reading else [])
    return await store.confirm(
        await store.caller.record("round_trip" if reading else "setup", written.candidate.name, results, name)
    )


async def _drops_a_field(store: Store, pair: Pair) -> bool:
    """A reader has a member of that very name, and it is empty."""
    shown = " ".join(reading.result.reply.text for reading in pair.readings).lower()
    for leaf in pair.writer.of_origin("plant"):
        if leaf.choice.style not in ("line", "body") or any(
            marker in shown for marker in markers_in(leaf.choice.value)
        ):
            continue
        if field_hints.is_for_other_actions(leaf.field):
            continue
        blank = next((reading for reading in pair.readings if _has_blank(reading, pair.written, leaf)), None)
        if blank and (written := await store.write(pair.writer)):
            value = next(
                new.choice.value for new in written.candidate.leaves if new.field.location == leaf.field.location
            )
            expect = [shows(marker) for marker in markers_in(value)]
            reading = await store.reread(blank, written.focus, expect=expect, within=pair.patience)
            return await _accuses(store, written, reading, f"`{leaf.field.name}`")
    return False


def _has_blank(reading: Reading, written: Written, leaf: Leaf) -> bool:
    nodes = _objects(reading.result.reply.documents)
    # An envelope around the record may have a member of that name too.
    own_texts = ((node, [value for value in node.values() if not isinstance(value, dict)]) for node in nodes)
    records = (node for node, texts in own_texts if {*markers_in(texts)} & {*written.focus})
    is_whole = reading.operation.verb in ("get", "read") or "summar" not in reading.operation.description.lower()
    return is_whole and any(record.get(leaf.field.name, True) in ("", None, []) for record in records)


def _objects(node: Any) -> Iterator[JsonObject]:
    if isinstance(node, dict):
        yield node
    for child in children(node):
        yield from _objects(child)


async def _drops_a_choice(store: Store, pair: Pair) -> bool:
    """A write with one value of an enum is lost, although no such value can hide a thing."""
    like, earlier = pair.writer, pair.readings[0]
    position = pair.word_shown_by(earlier)
    worked = store.caller.choices.get(like.operation, ())
    harmless = (choice for choice in worked if str(next(iter(choice.pinned))[-1]).lower() in _HIDES_NOTHING)
    for choice in islice(harmless, _MOST_CHOICES):
        ((location, value),) = choice.pinned.items()
        # A reader that weighs its hits by that number may rightly drop one that weighs nothing.
        if value == 0 and hints.searches(earlier.operation):
            continue
        written = await store.write(like, include=like.constraints.include | choice.include, pinned=choice.pinned)
        if written is None or len(written.words) != len(pair.written.words):
            continue
        expect = [shows(written.words[position])]
        reading = await store.reread(earlier, written.focus, expect=expect, within=pair.patience)
        if reading and reading.result.unmet and not await _still_shows(store, pair, position):
            await store.excuse(written, "The reader no longer shows a plain write either, as when its page is full.")
            return False
        if await _accuses(store, written, reading, f"{location[-1]}={value}"):
            return True
    return False


async def _still_shows(store: Store, pair: Pair, position: int) -> bool:
    """The control: whether a plain write still comes back."""
    written = await store.write(pair.writer)
    reading = await store.reread(pair.readings[0], written.focus) if written else None
    await store.record_aside(reading)
    if written:
        await store.record("setup", written)
    return bool(written and reading and reading.result.reply.shows(written.words[position]))


async def _ignores_a_new_value(store: Store, pair: Pair) -> bool:
    """A second write to the same key is answered like the first, and the first value stays."""
    like = pair.writer
    getter = next((reading for reading in pair.readings if reading.is_keyed(pair.written)), None)
    if not getter or like.operation.verb not in _OVERWRITING or _KEEPS_THE_FIRST.search(like.operation.description):
        return False
    position = pair.written.words.index(getter.shown(pair.written)[-1])
    if not (first := await store.write(like)):
        return False
    keys = {
        leaf.field.location: leaf.choice.value
        for leaf in first.candidate.leaves
        if leaf.choice.style in ("name", "file")
    }
    second = await store.write(like, first.focus[len(first.candidate.markers) :], pinned=keys) if keys else None
    if (
        not second
        or second.result.reply.text != first.result.reply.text
        or second.words[position] == first.words[position]
    ):
        for written in filter(None, (first, second)):
            await store.record("setup", written)
        return False
    reading = await store.reread(getter, second.focus, expect=[shows(second.words[position])], within=pair.patience)
    return await _accuses(store, second, reading, "a new value for the same key", first)


EVERY_FIELD = Property(
    name="every_field",
    holds_when="Each text field, each choice of an enum, and a second value for the same key come back too.",
    applies_to=lambda store: [pair for pair in store.pairs if pair.readings and not pair.lags],
    experiment=_look_for_partial_losses,
    rule=lost_write,
    look_alikes=("a list of summaries", "a status that hides a thing", "a store that says it keeps the first value"),
)
