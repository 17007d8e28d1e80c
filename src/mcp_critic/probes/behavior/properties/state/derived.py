"""Whether what a server works out from a record's fields, such as a score or a total, follows an edit of those."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from mcp_critic.analysis.entries import CURRENCY, WORD_MEMBER
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, checked, note_held
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, is_a_day, is_a_moment, tokens_in
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Member, View
from mcp_critic.probes.traces.promises import mentions

_MOST_FIELDS = 2
_AN_AMOUNT = lazy(rf"{CURRENCY}-?\d+([.,]\d+)?( [^\d\s]{{1,4}})?")
_A_TIME = lazy(r"\d\d:\d\d")
_STAYS = lazy(r"(?i)unchanged|\bstays?\b|\bkeeps?\b|\bkept\b|not (re)?(calculated|computed|changed)")
_LONGER = timedelta(days=2)
_OF_THE_BEGINNING = lazy(r"(?i)initial|original|first|start|opening|baseline|at.?creat")


def _edited_numbers(layout: Layout) -> Iterator[tuple[Mutator, Slot, Slot]]:
    """Each editor's slot for a number, a time or the end of a stay, with the slot by which a record is created so."""
    for editor in (
        own
        for own in layout.mutators
        if own.has_effect and (own.is_an_editor or hints.keeps_the_rest(own.form.operation))
    ):
        fields = [own for own in editor.kind.fields if own not in editor.kind.form.refused]
        days = [own for own in fields if own.shape == "date" and own.is_required]
        numbers = [*days[1:2], *(own for own in fields if own.shape in ("number", "time"))]
        found = [(editor, slot, own) for own in numbers if (slot := with_stem(editor.fields, own.stem))]
        yield from found[:_MOST_FIELDS] if not editor.after else ()


async def _numbers_of(model: Model, editor: Mutator, record: Record) -> tuple[View, dict[Location, Any]] | None:
    """Those that we didn't give it. A day counts too if the editor speaks of it, since one may be fixed for good."""
    for view in (await model.snapshot(record)).showing(record)[:1]:
        if entry := view.entry(record):
            members = (Member(view, record, at, value) for at, value in entry.members.items() if at[0] != WORD_MEMBER)
            computed = (own for own in members if not any(map(own.equals, record.values.values())))
            return view, {own.location: own.value for own in computed if _may_be_derived(own, editor)}
    return None


def _may_be_derived(member: Member, editor: Mutator) -> bool:
    if is_a_day(member.value):
        return mentions(editor.form.operation.said, [str(member.location[-1])])
    if _A_TIME.fullmatch(str(member.value)):
        return True
    is_a_number = type(member.value) in (int, float) if member.is_json else _AN_AMOUNT.fullmatch(member.value)
    return bool(is_a_number) and not is_a_moment(member.value)


def _later(day: str) -> str:
    return f"{date.fromisoformat(day[:10]) + _LONGER}{day[10:]}"


async def _create_alike(model: Model, like: Record, field: Slot, new: Any = None) -> Record | None:
    """With `new` in that field, if given. A stay gets days of its own, which are then as many as `new` makes them."""
    marker, is_a_stay = model.caller.new_marker(), field.shape == "date"
    own_shapes = ("code", "date") if is_a_stay else ("code",)
    values = model.values_for(like.kind, marker)
    values |= {own: value for own, value in like.values.items() if not (tokens_in(value) or own.shape in own_shapes)}
    if new is not None:
        values[field] = _later(values[field]) if is_a_stay else new
    return await model.create(like.kind, like.parent, values, marker)


async def _edit_and_compare(model: Model, subject: tuple[Mutator, Slot, Slot]) -> None:
    """An edited record is like one that was created so. Two of those are the control: what they share is derived."""
    editor, slot, field = subject
    if not ((target := await model.create(editor.kind)) and (old := await _numbers_of(model, editor, target))):
        return
    target.is_intact, is_a_stay = False, field.shape == "date"
    if is_a_stay and not is_a_day(str(target.values[field])[:10]):
        return
    new = _later(target.values[field]) if is_a_stay else model.new_value(editor.form, slot, target)
    twins = [await _create_alike(model, target, field, new) for _ in range(2 if old[1] else 0)]
    shown = [found[1] for twin in twins if twin and (found := await _numbers_of(model, editor, twin))]
    if len(shown) < 2 or not (aimed := model.aim(editor.keys, target)):
        return
    derived = {at: value for at, value in shown[0].items() if shown[1].get(at) == value != old[1].get(at, value)}
    derived = {at: value for at, value in derived.items() if not _OF_THE_BEGINNING.search(str(at[-1]))}
    staying = " ".join(own for own in re.split(r"[.;]", editor.form.operation.said) if _STAYS.search(own))
    derived = {at: value for at, value in derived.items() if not re.search(rf"\b{re.escape(str(at[-1]))}\b", staying)}
    # What has changed by itself since the target was made is different in one more with the old value too.
    control = await _create_alike(model, target, field) if derived else None
    as_before = await _numbers_of(model, editor, control) if control else None
    derived = {at: value for at, value in derived.items() if as_before and as_before[1].get(at) == old[1][at]}
    kept = {
        own: target.values.get(with_stem(target.values, own.stem) or own) for own in editor.fields if own.is_required
    }
    # An item of a list is sent whole.
    kept |= {
        own: target.values[same]
        for own in editor.fields
        if slot.list_at and own.list_at == slot.list_at and (same := with_stem(target.values, own.stem))
    }
    if not derived or None in (kept | {slot: new}).values():
        return
    edit = await model.write(editor.form, aimed[0] | kept | {slot: new}, aimed[1])
    if not (edit.worked and (now := await _numbers_of(model, editor, target))):
        return
    has_landed = (member := now[0].member(target, field.stem)) and member.equals(new)
    items = (own for own in now[0].entries if field.list_at and target.marker in own.text)
    has_landed = has_landed or (is_a_stay and now[0].result.reply.shows(new))
    has_landed = has_landed or any(own.members.get((field.name,)) == new for own in items)
    for at, value in derived.items() if has_landed else ():
        results = [checked(edit), checked(now[0], Member(now[0], target, at, value).expecting(value))]
        if now[1].get(at) == value:
            await note_held(model, edit.call.tool, results)
        elif now[1].get(at) == old[1][at]:
            message = (
                f"After an edit of `{slot.name}`, `{at[-1]}` is as before, and not as in a record that was created so."
            )
            await accuse(model, rules.wrong_total, edit.call.tool, message, results, [target])


DERIVED_VALUES = Property(
    name="derived_values",
    holds_when="A number or a day that is worked out from a record's fields is, after an edit, as in "
    "a record that was created with the new value.",
    applies_to=subjects(_edited_numbers),
    experiment=experiment(_edit_and_compare),
    rule=rules.wrong_total,
    surroundings=("isolated",),
    look_alikes=(
        "a number that is named as the original one",
        "a copy of a field, such as a stock that then goes down",
    ),
)
