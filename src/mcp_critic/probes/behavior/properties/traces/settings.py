"""Whether a flag or a choice that a call sets on a record is stored, wherever in the record that goes."""

import re
from collections.abc import Iterator

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effect_of, effective, of_traces
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked, has
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.facts import is_a_key
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, Trace

_ONE_WAY = lazy(r"(?i)irreversib|\bun(do|done|set)\b|reopen|one.way|false (is ignored|has no effect|does nothing)")
_OF_THE_MOMENT = lazy(r"(?i)mode|format|level|view|feedback")


def _flags(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """With false as its default, a call can't tell that from a flag which is left out."""
    for command in (own for own in effective(repertoire) if own.sources and not (own.kind or own.removes)):
        flags = (slot for slot in command.form.slots if slot.shape == "flag" and slot.default is not False)
        yield from (
            (command, slot) for slot in flags if not _ONE_WAY.search(f"{slot.field.prose} {command.operation.said}")
        )


async def _turn_on_and_off(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    """Only the flag differs between the calls, so that any word that comes with true is to go with false."""
    command, slot = subject
    field = with_stem(command.subject.fields, slot.stem) if command.subject else None
    trace = trace.anew({field: False} if field and field.shape == "flag" else None)
    aim = await trace.aim(command)
    first = await trace.must(command, aim, 0, {slot: False})
    on = await effect_of(trace, command, aim, 0, first.own_values | {slot: True})
    words = [own for own in on.shifts if own.step is None and not is_a_key(own.place.name)]
    is_its_own = [own for own in words if stem_of(own.place.name) == slot.stem or (field and not own.place.names)]
    again = await effect_of(trace, command, aim, 0, on.done.own_values)
    for shift in (own.between(again.before, again.after) for own in is_its_own if own.new == [True] and own.old):
        if shift.new == [False] and not re.search(
            r"(?i)toggl|flip|invert", f"{slot.field.prose} {command.operation.said}"
        ):
            message = f"Given true in `{slot.name}` a second time, it turned that off."
            return Fault(rules.lost_write, command.tool, message, shift.undone_by(again.done.result))
    off = await effect_of(trace, command, aim, 0, first.own_values)
    is_done = off.done.says_done or off.done.result.reply.text == on.done.result.reply.text
    if is_its_own and is_done and all(own.between(off.before, off.after).new == own.new for own in words):
        shift = is_its_own[0]
        results = [checked(on.done.result), checked(off.done.result)]
        results.append(off.after[shift.question].showing(shift.place, shift.old))
        message = f"It took false in `{slot.name}` for no value, and kept the old one."
        return Fault(rules.lost_write, command.tool, message, results)
    return None


def _idle_setters(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """Each that is there to set a choice, and has had no effect on any query."""
    for command in (own for own in repertoire.commands if own.sources and not own.shown_by):
        operation = command.operation
        is_to_store = hints.sets(operation) or operation.verb == "record"
        is_at_once = not (hints.NOT_AT_ONCE.search(operation.said) or hints.ends_with_the_process(operation))
        choices = [slot for slot in command.fields if slot.is_required and slot.shape == "choice" and slot.choices[1:]]
        if is_to_store and is_at_once and choices and not _OF_THE_MOMENT.search(f"{command!r} {choices[-1].name}"):
            yield command, choices[-1]


async def _set_two_choices(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    """No reader may be meant to show it. But then it would be in a file, as all is that the calls before it stored."""
    command, slot = subject
    aim = await trace.aim(command)
    is_on_disk = all(own.result.stored_files for own in trace.done)
    if not is_on_disk or any(hints.saves_all(form.operation) for form in trace.model.layout.forms):
        return None
    before = await trace.observe(trace.repertoire.queries)
    calls = [await trace.must(command, aim, 0, {slot: choice}) for choice in slot.choices[:2]]
    after = await trace.again(before)
    if before.shifts_to(after) or not all(own.says_done and not own.result.call.effects.files for own in calls):
        return None
    target = max((own for own in aim.values() if isinstance(own, Done)), key=lambda own: len(own.lineage), default=None)
    getters = (own for own in after.values() if target and own.query.subject and target.tokens & own.tokens)
    for reading in (own for own in getters if not any(own.result.reply.shows(str(each)) for each in slot.choices)):
        message = f"It reported success for two values of `{slot.name}`, but changed no file and nothing that is shown."
        results = [checked(calls[-1].result), checked(reading.result, has(str(slot.choices[1])), within=LAG_SECONDS)]
        return Fault(rules.lost_write, command.tool, message, results)
    return None


SETTINGS = of_traces(
    "settings",
    "A flag that a call has turned on is turned off by false, and not by true. In a server that saves each write, a "
    "call that sets a choice changes a file or what a reader shows.",
    [Check(_flags, _turn_on_and_off), Check(_idle_setters, _set_two_choices)],
    [rules.lost_write],
    ("a flag whose default is false", "a choice that is said to last only for the session"),
)
