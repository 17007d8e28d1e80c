"""Whether a create stores a flag or a choice that readers show with no label, as a word or a sign in prose."""

import re
from collections.abc import Iterator

from mcp_critic.model.cases import Expectation
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import field_hints
from mcp_critic.probes.state.claims import accuse, checked
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import View


def _editable(layout: Layout) -> Iterator[tuple[Mutator, Slot, Slot]]:
    """Each flag or choice of a kind, with a call that sets it and that call's slot."""
    for kind in layout.kinds:
        editors = [
            own for own in layout.mutators if own.kind is kind and own.has_effect and not (own.after or own.removes)
        ]
        for field in (own for own in kind.fields if own.shape == "flag" or own.choices[1:]):
            ways = ((own, slot, field) for own in editors if (slot := with_stem(own.fields, field.stem)))
            is_its_own = field_hints.is_meant_for_it(field.field) and field not in kind.form.refused
            yield from list(ways)[:1] if is_its_own else ()


def _wording(view: View, record: Record) -> list[str]:
    """Without numbers, since an edit may count up a version or note its time."""
    entry = view.entry(record)
    return [word for word in entry.text.split() if not re.search(r"\d", word)] if entry and not entry.is_json else []


async def _edit_there_and_back(model: Model, subject: tuple[Mutator, Slot, Slot]) -> None:
    """A new record that looks as it does with another value, and not as it does with its own, didn't get its own."""
    editor, slot, field = subject
    values = field.choices[:2] or [True, False]
    for own, other in (values, values[::-1]):
        if not (
            slot.takes(own) and slot.takes(other) and (record := await model.create(editor.kind, None, {field: own}))
        ):
            return
        record.is_intact = False
        views = (await model.snapshot(record)).showing(record)
        new = next((view for view in views if _wording(view, record)), None)
        if not (new and (aimed := model.aim(editor.keys, record))) or new.member(record, field.stem):
            return
        needed, shown = aimed[0] | model.required_values(editor, record), []
        for value in (other, own):
            edit = await model.write(editor.form, needed | {slot: value}, aimed[1])
            view = await model.view(new.reader, new.record) if edit.worked else None
            shown.append(_wording(view, record) if view else [])
        if all(shown) and _wording(new, record) == shown[0] != shown[1]:
            await _accuse_of_dropping(model, record, field, new, {*shown[1]})
            return


async def _accuse_of_dropping(model: Model, record: Record, field: Slot, new: View, right: set[str]) -> None:
    """`right` are the words that it is shown with once an edit has given it the value."""
    wrong = {*_wording(new, record)}
    missing = [Expectation(about=record.marker, contains=word) for word in sorted(right - wrong)]
    surplus = [Expectation(about=record.marker, lacks=word) for word in sorted(wrong - right)]
    for wanted in [*missing, *surplus][:1]:
        message = f"It reported success, but the record doesn't have the `{field.name}` that it was given."
        results, tool = [checked(record.creation), checked(new, wanted)], record.creation.call.tool
        await accuse(model, rules.lost_write, tool, message, results, [record], name="every_field")


UNLABELLED_VALUES = Property(
    name="unlabelled_values",
    holds_when="In prose, a record that is created with a flag or a choice looks like one that an edit has given it.",
    applies_to=subjects(_editable),
    experiment=experiment(_edit_there_and_back),
    rule=rules.lost_write,
    surroundings=("isolated",),
    look_alikes=("a note that the record has been edited", "a value that no reader shows"),
)
