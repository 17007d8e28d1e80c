"""Whether a tool refuses a record in a state that it says it doesn't take, such as a closed one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effect_of, effective, of_traces, unless_refused
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, Trace


@dataclass(frozen=True)
class _Change:
    """A way to take a thing from one state to another."""

    command: Command
    values: dict[Slot, Any]
    old: str
    new: str


def _changes(command: Command) -> Iterator[_Change]:
    """What it was seen to do, and what its choices and flags can do."""
    if not any(slot.shape in ("choice", "flag") for slot in command.fields):
        yield from (_Change(command, {}, old, new) for old, new in command.states.items())
    for slot in (slot for slot in command.form.slots if slot not in command.sources):
        word = slot.field.head
        if slot.shape == "flag":
            yield _Change(command, {slot: True}, f"not {word}", word)
            yield _Change(command, {slot: False}, word, f"not {word}")
        elif slot.shape == "choice" and word in ("status", "state", "stage"):
            yield from (_Change(command, {slot: choice}, "", str(choice).lower()) for choice in slot.choices)


def _forbidden(repertoire: Repertoire) -> Iterator[tuple[_Change, Command]]:
    for command in effective(repertoire):
        setters = (own for own in effective(repertoire) if own.needs and not own.kind and own.subject in command.needs)
        # An editor that can set the state itself takes a record in any.
        changes = (own for setter in setters for own in _changes(setter) if not (own.values and setter is command))
        # The state out of which it takes a record is none that it refuses.
        changes = (own for own in changes if own.new not in command.states)
        found = {
            own.new: own
            for own in changes
            if promises.forbids(command.form, own.old, own.new)
            or (
                not own.values
                and own.command is not command
                and promises.ends(own.command.operation, command.operation)
            )
        }
        yield from ((change, command) for change in found.values())


async def _call_in_that_state(trace: Trace, subject: tuple[_Change, Command]) -> Fault | None:
    change, command = subject
    aim = await trace.aim(command)
    things = (own for thing in aim.values() if isinstance(thing, Done) for own in thing.lineage)
    thing = next(own for own in things if own.command is change.command.subject)
    others = {slot: None for slot in change.command.fields if change.values and not slot.is_required}
    await trace.must(change.command, await trace.aim(change.command, thing), 0, others | change.values)
    message = f"It took a record that is {change.new}, though that is said to be refused."
    is_explicit = promises.forbids(command.form, "", change.new)
    return await unless_refused(trace, await effect_of(trace, command, aim), message, needs_an_effect=not is_explicit)


STATES = of_traces(
    "states",
    "A tool that says it takes only an open record, or no closed one, refuses one that has been closed. So it is for "
    "any state that a call was seen to change.",
    [Check(_forbidden, _call_in_that_state)],
    [rules.unenforced_rule, rules.collateral_change],
    ("a call that changes nothing and says so",),
)
