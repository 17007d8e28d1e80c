"""Whether records that are given as CSV keep their columns."""

import csv
import io
from collections.abc import Iterator

from mcp_critic.analysis.markers import between_markers
from mcp_critic.model.cases import Expectation
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state.claims import accuse, checked, has, note_held
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.snapshots import Reader, View


def _exporters(layout: Layout) -> Iterator[tuple[Reader, Values, Kind]]:
    """Each with the arguments that ask for CSV, and a kind that it shows."""
    for reader in (own for own in layout.readers if not own.searches):
        asking = {slot: own for slot in reader.form.slots for own in slot.choices if str(own).lower() == "csv"}
        if asking or "csv" in f"{reader!r} {reader.form.operation.said}".lower():
            yield from [(reader, asking, kind) for kind in layout.kinds if kind in reader.shows][-1:]


def _cells_of(view: View, record: Record) -> list[str]:
    """Those of its row."""
    for text in reversed(view.result.reply.spellings):
        for line in (own for own in text.splitlines() if record.marker in own and not own.lstrip().startswith("{")):
            return next(csv.reader(io.StringIO(line)))
    return []


async def _export_a_comma(model: Model, subject: tuple[Reader, Values, Kind]) -> None:
    """The control is a record without one, whose text is a cell of its own in the same reply."""
    reader, asking, kind = subject
    if not (usual := await model.create(kind)):
        return
    asked = next((own for own in usual.lineage if own.kind is reader.kind), None)
    if asked is usual or not (plain := await model.view(reader, asked, asking)):
        return
    shown = {usual.field_with(token) for token in plain.tokens_of(usual)}
    field = next((slot for slot in kind.fields if slot in shown and slot.takes_words and not slot.is_in_a_list), None)
    value = between_markers(model.token(marker := model.caller.new_marker()), "a, b")
    if not (
        field and field.takes(value) and (record := await model.create(kind, usual.parent, {field: value}, marker))
    ):
        return
    record.is_intact = False
    view = await model.view(reader, asked, asking)
    if not (view and view.result.reply.shows(value) and usual.values[field] in _cells_of(view, usual)):
        return
    width, found = (len(_cells_of(view, own)) for own in (usual, record))
    results = [checked(record.creation), checked(view, Expectation(matches=f'"{max(tokens_in(value))}'))]
    if found == width + 1 > 2:
        message = f"Its CSV has no quotes around a `{field.name}` with a comma, so that row has a cell too many."
        await accuse(model, rules.corrupted_text, view.result.call.tool, message, results, [record], name="text")
    elif found == width > 1:
        await note_held(model, view.result.call.tool, [record.creation, checked(view, has(value))], "text")


EXPORTS = Property(
    name="exports",
    holds_when="In a reply that is said to be CSV, a text with a comma in it stays in one cell.",
    applies_to=subjects(_exporters),
    experiment=experiment(_export_a_comma),
    rule=rules.corrupted_text,
    surroundings=("isolated",),
    look_alikes=("a comma that is replaced or escaped", "cells that are parted by another character"),
)
