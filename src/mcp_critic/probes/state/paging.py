"""The arguments with which a list is cut into pages."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from mcp_critic.analysis.entries import document_of
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import scalars
from mcp_critic.probes.arguments.memory import json_path
from mcp_critic.probes.state import field_hints
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.records import Key
from mcp_critic.probes.state.slots import Slot, stem_of
from mcp_critic.probes.state.snapshots import View

_SIZES = frozenset({"limit", "size", "count", "top", "take", "per", "n", "first", "result"})
_OFFSETS = frozenset({"offset", "skip"})
_CURSORS = frozenset({"cursor", "token", "next", "after", "continuation"})
STARTS, ENDS = frozenset({"first", "start", "from", "begin"}), frozenset({"last", "end", "stop", "to", "through"})
_FROM_THE_END = lazy(
    r"(?i)\btail\b|from the end|\b(last|latest|most recent|newest) (n\b|\d|few|[a-z]+s\b)|"
    r"\b(die (letzten|neuesten)|(dernier|dernière|plus récente?)s|[úu]ltim([oa]s|[ie])|más recientes|mais recentes)\b"
)
_FROM_THE_START = lazy(r"(?i)\bhead\b|from the (start|beginning|top)|\bfirst (n\b|\d|few)")
_COUNTS_FROM = lazy(
    r"(?i)\b(?:from|start(?:ing|s)? (?:at|with)|first (?:\w+ ){0,4}is|partir de|ab) ([01])\b|"
    r"\b([01]|zero|one).(?:based|indexed)"
)
_LARGE = 100


def counting_slots(form: Form) -> list[Slot]:
    return [slot for slot in form.slots if slot.field.kind in ("integer", "number") and slot.shape == "number"]


def size_slot(form: Form) -> Slot | None:
    """By its name. A bound such as max_price is none."""
    named = (slot for slot in counting_slots(form) if _SIZES.intersection(slot.field.words) or slot.stem == "max")
    # In first_row, the word says where a page starts.
    sizes = [slot for slot in named if "min" not in slot.field.words and slot.field.words[:-1] != ["first"]]
    sizes = [slot for slot in sizes if "per" not in slot.field.words or "page" in slot.field.words]
    sizes = [slot for slot in sizes if slot.stem != "first" or not (slot.default in (0, 1) or range_slots(form))]
    return max(sizes, key=lambda slot: slot.default not in (0, 1), default=form.page_size)


def likely_size_slot(form: Form) -> Slot | None:
    """In any language, by a default that is usual for a page. That is worth a try, and no ground for a finding."""
    return next((slot for slot in counting_slots(form) if slot.default in (10, 20, 25, 30, 50, 100)), None)


def is_for_paging(slot: Slot) -> bool:
    return not (_OFFSETS | {"limit", "page", "cursor"}).isdisjoint(slot.field.words)


def largest_page(form: Form) -> dict[Slot, Any]:
    """The argument that makes a list show as much as it can, if it has one."""
    _, end = range_slots(form) or (None, None)
    slot = end if end and end.is_required else size_slot(form)
    return {slot: next(filter(slot.takes, (_LARGE, 50, 25, 20, 10)), int(slot.plain))} if slot else {}


def first_position(slot: Slot) -> int | None:
    return next((int(value) for value in (slot.default, slot.field.schema.get("minimum")) if value in (0, 1)), None)


def positions(slot: Slot, size_slot: Slot, size: int) -> list[tuple[int, int]]:
    """The ways to read a slot that says where a page starts: its value for the second page, and the step after that."""
    words, first = {*slot.field.words}, first_position(slot)
    if words & _OFFSETS:
        return [(size, size)]
    starts = [0, 1] if first is None else [first]
    # In any language, a `pagina` beside a `por_pagina` is the number of a page.
    if "page" in words or (first == 1 and words < {*size_slot.field.words}):
        return [(start + 1, 1) for start in starts]
    return [] if first is None else [(start + step, step) for start in starts for step in (1, size)]


def range_slots(form: Form) -> tuple[Slot, Slot] | None:
    """Those for the first and the last place, where the last is said to be included."""
    numbers = counting_slots(form)
    start, end = (next((own for own in numbers if words & {*own.field.words}), None) for words in (STARTS, ENDS))
    is_included = end and field_hints.INCLUSIVE.search(f"{end.field.prose} {form.operation.description}")
    return (start, end) if start and end and start is not end and is_included else None


def end_slots(form: Form) -> Iterator[tuple[Slot, bool]]:
    """Each number that says how many to show from one end, and whether that is the last."""
    numbers = counting_slots(form)
    is_named_a_tail = len(numbers) == 1 and not {"last", "tail"}.isdisjoint(stems(repr(form.operation)))
    is_the_last = len(numbers) == 1 and numbers[0].stem in ("last", "latest", "recent")
    for slot in numbers if not range_slots(form) else ():
        said = f"{slot.name.replace('_', ' ')} {slot.field.prose}"
        is_a_size = slot is size_slot(form) or slot.stem == "line"
        is_a_tail = bool(_FROM_THE_END.search(said)) or is_the_last or (is_named_a_tail and is_a_size)
        if is_a_tail != bool(_FROM_THE_START.search(said)) and slot.takes(2) and _OFFSETS.isdisjoint(slot.field.words):
            yield slot, is_a_tail


def said_first_place(slot: Slot) -> int | None:
    said = _COUNTS_FROM.search(slot.field.prose)
    return int((said[1] or said[2]).lower() in ("1", "one")) if said else None


def first_place(slot: Slot) -> int | None:
    """From its description, or else from the least that its schema allows."""
    said, least = said_first_place(slot), slot.field.schema.get("minimum")
    return int(least) if said is None and least in (0, 1) else said


def cursor_slots(form: Form) -> list[Slot]:
    """One that is named so may look like a date."""
    texts = (slot for slot in form.optional if slot.field.kind != "boolean" and slot.shape != "number")
    return [slot for slot in texts if slot.shape in ("text", "code", "fixed") or slot.field.head == "cursor"]


def cursor_in(view: View, slot: Slot) -> Key | None:
    """The value in a page that leads to the next, if it is meant for that slot."""
    call, is_named = view.result.call.number, bool(_CURSORS.intersection(slot.field.words))
    for location, value in outside_entries(view):
        words = {*stem_of(str(location[-1])).split("_")}
        is_for_it = bool(words & _CURSORS and is_named) or {*slot.field.words} <= words
        # A number of the slot's own name says where this page is.
        is_for_it &= slot.shape != "number" or {"next", *slot.field.words} == words
        is_echo = value in (*view.result.call.arguments.values(), slot.default) or bool(words & {"prev", "previous"})
        is_echo |= any(own.name == location[-1] for own in view.reader.form.slots if own is not slot)
        if is_for_it and type(value) in (str, int) and value != "" and not is_echo:
            return Key("cursor", value, call, json_path(location))
    if document_of(view.result.reply) is None and is_named and slot.shape != "number":
        pattern = rf"(?i)(?:{re.escape(slot.name)}|cursor)[:= \"'`]+(?!none|null)([\w+/=-]+)"
        if found := re.search(pattern, view.result.unredacted.text):
            return Key("cursor", found[1], call, pattern)
    return None


def outside_entries(view: View) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The scalars of a page that belong to no list, such as its total."""
    for location, value in scalars(document_of(view.result.unredacted)):
        if location and all(isinstance(step, str) for step in location):
            yield location, value


def lists_in(view: View) -> set[tuple[Any, ...]]:
    """Where the outermost lists of its JSON are that hold anything."""
    locations = (location for location, _ in scalars(document_of(view.result.reply)))
    return {outer for at in locations if (outer := tuple(takewhile(lambda step: isinstance(step, str), at))) != at}
