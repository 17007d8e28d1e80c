"""Whether a list leaves out a record that is deleted or archived, also when it is filtered."""

import re
from collections.abc import Iterator

from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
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
_ARE_LEFT_OUT = r" \w+ are (left out|excluded|skipped|(not|never) (listed|shown|included|returned))(\.|$)"
_OF_SOME = lazy(r"(?i)\w+ (?:all |only )?(?:the )?(\w+) (\w+)(?:\.|$| (?:for|of|in) |, both )")


def _filters(reader: Reader, kind: Kind) -> list[tuple[Slot, Slot]]:
    """Each with the field that it goes by. One by a state may be there to show what is hidden."""
    slots = (slot for slot in reader.form.optional if slot not in (*reader.keys, *reader.extra))
    slots = (slot for slot in slots if slot.shape in ("text", "choice") and not field_hints.A_STATE.search(slot.name))
    return [(slot, field) for slot in slots if (field := with_stem(kind.fields, slot.stem))][:_MOST_FILTERS]


def _hiders(layout: Layout) -> Iterator[tuple[Reader, Mutator]]:
    """Anything but a delete counts only where the list has a switch for what it leaves out."""
    for reader, kind in listings(layout):
        switches = [slot for slot in reader.form.optional if slot.field.words[0] == "include" and not slot.default]
        for mutator in layout.mutators if _filters(reader, kind) and not reader.searches else ():
            is_hiding = mutator.kind is kind and mutator.removes and not mutator.after
            has_a_switch = any(
                hints.HIDDEN.search(own.name) or promises.mentions(own.name, [repr(mutator.form)]) for own in switches
            )
            if is_hiding and (has_a_switch or hints.deletes(mutator.form.operation)):
                yield reader, mutator


async def _filter_for_a_hidden_one(model: Model, subject: tuple[Reader, Mutator]) -> None:
    reader, hider = subject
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
        steps = (own for own in layout.mutators if own.kind is kind and own.has_effect and not own.works_with)
        for step in (own for own in steps if not (own.removes or own.after)):
            yield from ((reader, step, slot) for slot in reader.form.optional if _is_the_switch_for(slot, step))


def _is_the_switch_for(slot: Slot, step: Mutator) -> bool:
    """Apart from the kind's own name, and a word such as mark, the two are named for nothing but the same state."""
    operation, others = step.form.operation, promises.beginnings(*step.kind.nouns, "include mark")
    state = promises.beginnings(slot.name) - others
    is_a_switch = slot.field.kind == "boolean" and slot.field.words[0] == "include" and hints.HIDDEN.search(slot.name)
    return (
        bool(is_a_switch)
        and state == promises.beginnings(operation.action[1] if operation.action else operation.name) - others
    )


async def _list_without_the_hidden(model: Model, subject: tuple[Reader, Mutator, Slot]) -> None:
    """The record has no choices or dates, since one that repeats may rightly stay open."""
    reader, hider, switch = subject
    bare = hider.kind.without("choice", "flag", "date")
    if not ((record := await model.create(hider.kind, None, bare)) and await model.prepare(hider, record)):
        return
    view = await model.view(reader, record.parent if reader.kind else None, {switch: False})
    if view and view.shows(record) and view.has_as_an_item(record):
        hiding = record.writes[-1]
        results = [checked(hiding), checked(view, lacks(max(view.tokens_of(record))), within=LAG_SECONDS)]
        message = f"With `{switch.name}` false, it still lists a record after {hiding.call.tool}."
        await accuse(model, rules.wrong_listing, view.result.call.tool, message, results, [record], name="filters")


def _of_the_flagged(layout: Layout) -> Iterator[tuple[Reader, Kind, Slot, bool]]:
    """Each reader that opens as "Get the enabled rules" does, or says "Suspended cards are left out".

    With it comes the flag of that name, and the value with which a record doesn't belong there.
    """
    for reader, kind in ((own, kind) for own in layout.readers for kind in layout.kinds if kind in own.shows):
        has_no_switch = not any(slot.shape in ("flag", "fixed", "choice") for slot in reader.form.slots)
        for flag in (own for own in kind.fields if own.shape == "flag" and has_no_switch):
            if re.search(rf"(?i)(^|[.;] ){re.escape(flag.field.head)}{_ARE_LEFT_OUT}", reader.form.operation.said):
                yield reader, kind, flag, True
        opening = _OF_SOME.match(reader.form.operation.said)
        slot = with_stem(kind.fields, opening[1].lower()) if opening and kind.nouns & {*stems(opening[2])} else None
        if slot and slot.shape == "flag" and not with_stem(reader.form.slots, slot.stem):
            yield reader, kind, slot, False


async def _list_an_unflagged_one(model: Model, subject: tuple[Reader, Kind, Slot, bool]) -> None:
    reader, kind, slot, value = subject
    if not (record := await model.create(kind, None, {slot: value})):
        return
    record.is_intact = False
    asked = next((own for own in record.lineage if own.kind is reader.kind), None)
    members = filter(None, [view.member(record, slot.stem) for view in await model.snapshot(record)])
    view = await model.view(reader, asked) if any(member.equals(value) for member in members) else None
    if view and view.shows(record) and view.has_as_an_item(record):
        does, is_so = ("leaves out", "true") if value else ("lists", "false")
        message = f"It says that it {does} the {slot.name} records, but has one whose `{slot.name}` is {is_so}."
        results = [checked(view, lacks(max(view.tokens_of(record))))]
        await accuse(model, rules.wrong_listing, view.result.call.tool, message, results, [record], name="filters")


FLAGGED = Property(
    name="flagged",
    holds_when="A list that is said to be of the enabled or the pinned records has no others, and one that is said "
    "to leave out the suspended ones has none of those.",
    applies_to=subjects(_of_the_flagged),
    experiment=experiment(_list_an_unflagged_one),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a list that has the pinned records first, and then the others",),
)
HIDING = Property(
    name="hiding",
    holds_when="A list with a switch for what is archived or done leaves such a record out unless that is on.",
    applies_to=subjects(_named_hiders),
    experiment=experiment(_list_without_the_hidden),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a task that repeats, and so stays open",),
)
HIDDEN_RECORDS = Property(
    name="hidden_records",
    holds_when="A record that a list leaves out as deleted or archived stays out when that list is filtered.",
    applies_to=subjects(_hiders),
    experiment=experiment(_filter_for_a_hidden_one),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a filter by status, which can ask for what is hidden",),
)
