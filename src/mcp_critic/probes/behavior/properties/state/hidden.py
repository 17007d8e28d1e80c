"""Whether a list leaves out a record that is deleted or archived, also when it is filtered."""

from collections.abc import Iterator

from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import listings
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, checked, lacks
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Reader
from mcp_critic.probes.traces import promises

_MOST_FILTERS = 4


def _filters(reader: Reader, kind: Kind) -> list[tuple[Slot, Slot]]:
    """Each with the field that it goes by. One by a state may be there to show what is hidden."""
    slots = (slot for slot in reader.form.optional if slot not in (*reader.keys, *reader.extra))
    slots = (slot for slot in slots if slot.shape in ("text", "choice") and not field_hints.A_STATE.search(slot.name))
    return [(slot, field) for slot in slots if (field := with_stem(kind.fields, slot.stem))][:_MOST_FILTERS]


def _hiders(layout: Layout) -> Iterator[tuple[Reader, Mutator, None]]:
    """Anything but a delete counts only where the list has a switch for what it leaves out."""
    for reader, kind in listings(layout):
        switches = [slot for slot in reader.form.optional if slot.field.words[0] == "include" and not slot.default]
        for mutator in layout.mutators if _filters(reader, kind) and not reader.searches else ():
            is_hiding = mutator.kind is kind and mutator.removes and not mutator.after
            has_a_switch = any(
                hints.HIDDEN.search(own.name) or promises.mentions(own.name, [repr(mutator.form)]) for own in switches
            )
            if is_hiding and (has_a_switch or hints.deletes(mutator.form.operation)):
                yield reader, mutator, None


async def _filter_for_a_hidden_one(model: Model, reader: Reader, hider: Mutator) -> None:
    if not (record := await model.create(hider.kind)):
        return
    asked = record.parent if reader.kind else None
    before = await model.view(reader, asked)
    if not (before and before.shows(record) and await model.prepare(hider, record)):
        return
    if not (whole := await model.view(reader, asked)) or whole.shows(record) or not whole.result.worked:
        return
    for slot, field in _filters(reader, hider.kind):
        value = record.values.get(field)
        view = await model.view(reader, asked, {slot: value}) if slot.takes(value) else None
        if view and view.has_as_an_item(record) and view.shows(record):
            gone, hiding = lacks(max(view.tokens_of(record))), record.writes[-1]
            results = [checked(hiding), checked(whole, gone), checked(view, gone, within=LAG_SECONDS)]
            message = f"Filtered by `{slot.name}`, it lists a record that it leaves out after {hiding.call.tool}."
            await accuse(model, rules.wrong_listing, view.result.call.tool, message, results, [record], name="filters")
            return


def _named_hiders(layout: Layout) -> Iterator[tuple[Reader, Mutator, Slot]]:
    """Each list with a switch such as include_archived, and a call of that name that was seen to hide nothing."""
    for reader, kind in listings(layout):
        switches = (slot for slot in reader.form.optional if slot.field.kind == "boolean")
        for switch in (own for own in switches if own.field.words[0] == "include" and hints.HIDDEN.search(own.name)):
            steps = (own for own in layout.mutators if own.kind is kind and own.has_effect and not own.works_with)
            for step in (own for own in steps if not (own.removes or own.after)):
                name = promises.beginnings(repr(step.form))
                yield from [(reader, step, switch)] if promises.beginnings(switch.field.head) <= name else ()


async def _list_without_the_hidden(model: Model, reader: Reader, hider: Mutator, switch: Slot) -> None:
    """The record has no choices or dates, since one that repeats may rightly stay open."""
    bare = hider.kind.without("choice", "flag", "date")
    if not ((record := await model.create(hider.kind, None, bare)) and await model.prepare(hider, record)):
        return
    view = await model.view(reader, record.parent if reader.kind else None, {switch: False})
    if view and view.shows(record) and view.has_as_an_item(record):
        hiding = record.writes[-1]
        results = [checked(hiding), checked(view, lacks(max(view.tokens_of(record))), within=LAG_SECONDS)]
        message = f"With `{switch.name}` false, it still lists a record after {hiding.call.tool}."
        await accuse(model, rules.wrong_listing, view.result.call.tool, message, results, [record], name="filters")


async def _hide_a_record(model: Model, subject: tuple[Reader, Mutator, Slot | None]) -> None:
    reader, hider, switch = subject
    if switch:
        await _list_without_the_hidden(model, reader, hider, switch)
    else:
        await _filter_for_a_hidden_one(model, reader, hider)


HIDDEN_RECORDS = Property(
    name="hidden_records",
    holds_when="A list with a switch for what is archived or done leaves such a record out without it. A record that "
    "a list leaves out stays out when that list is filtered.",
    applies_to=subjects(lambda layout: [*_hiders(layout), *_named_hiders(layout)]),
    experiment=experiment(_hide_a_record),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a filter by status, which can ask for what is hidden",),
)
