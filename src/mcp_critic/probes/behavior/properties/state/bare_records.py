"""Whether a list can be sorted, filtered and searched when some of its records have only what is required."""

from collections.abc import Iterator
from typing import Any

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import listings
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import paging
from mcp_critic.probes.state.claims import accuse, checked
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record
from mcp_critic.probes.state.slots import ABSENT, Slot, with_stem
from mcp_critic.probes.state.snapshots import Reader

_OF_A_NULL = lazy(r"NoneType|of (null|undefined)")
_MOST_CHOICES = 6
_MOST_CALLS = 12


def _arguments(reader: Reader, full: Record) -> Iterator[tuple[Slot, Any]]:
    """Each way to sort, each filter with a full record's value, and a query that has to look at every field."""
    for slot in (own for own in reader.form.slots if own not in reader.keys and not paging.is_for_paging(own)):
        if {"sort", "order"} & {*slot.field.words}:
            yield from ((slot, choice) for choice in slot.choices[:_MOST_CHOICES])
        elif (field := with_stem(full.values, slot.stem)) and slot.takes(full.values[field]):
            yield slot, full.values[field]
        elif slot.shape in ("text", "date", "number") and not slot.field.is_reference:
            yield slot, slot.value(0, ABSENT)


async def _ask_beside_bare_records(model: Model, subject: tuple[Reader, Kind]) -> None:
    """A field that was left out, or that only a later call sets, may be null: neither compared nor searched."""
    reader, kind = subject
    bare = {slot: None for slot in kind.form.optional if slot not in kind.references and slot not in kind.form.needed}
    later = (slot for own in model.layout.mutators if own.kind is kind for slot in own.fields)
    may_be_null = bare or any(not with_stem(kind.form.slots, slot.stem) for slot in later)
    if not (may_be_null and reader.form.slots and (full := next(iter(await model.some(kind, 1)), None))):
        return
    records = [own for _ in range(2) if (own := await model.create(kind, full.parent, bare))]
    for record in records:
        record.is_intact = False
    asked = full.parent if reader.kind else None
    for slot, value in [*_arguments(reader, full)][:_MOST_CALLS] if records else ():
        view = await model.view(reader, asked, {slot: value})
        said = f"{view.result.reply.text} {view.result.call.stderr}" if view and not view.result.worked else ""
        if view and _OF_A_NULL.search(said) and ABSENT not in said:
            message = f"With `{slot.name}`, it fails on a record that was given only what is required."
            results = [checked(view, Expectation(error=False))]
            await accuse(model, rules.wrong_listing, view.result.call.tool, message, results, [full, *records])
            return


BARE_RECORDS = Property(
    name="bare_records",
    holds_when="A list can be sorted, filtered and searched when some of its records were given only what is required.",
    applies_to=subjects(listings),
    experiment=experiment(_ask_beside_bare_records),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a refusal of the value that the list was given",),
)
