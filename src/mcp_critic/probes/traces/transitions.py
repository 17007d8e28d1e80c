"""The ways in which a command takes a thing from one state to another, such as from open to closed."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command
from mcp_critic.probes.traces.observations import Shift
from mcp_critic.probes.traces.trace import Done, Trace

_MOST_WORDS = 12


@dataclass(frozen=True)
class Transition:
    """A way to take a thing from one state to another."""

    command: Command
    values: dict[Slot, Any]
    old: str
    new: str

    async def take(self, trace: Trace, thing: Done) -> Done:
        """With no other optional field than the one for the state."""
        others = {slot: None for slot in self.command.fields if self.values and not slot.is_required}
        return await trace.must(self.command, await trace.aim(self.command, thing), 0, others | self.values)


def transitions(command: Command) -> Iterator[Transition]:
    """What it was seen to do, and what its choices and flags can do."""
    if not any(slot.shape in ("choice", "flag") for slot in command.fields):
        yield from (Transition(command, {}, old, new) for old, new in command.states.items())
    for slot in (slot for slot in command.form.slots if slot not in command.sources):
        word = slot.field.head
        if slot.shape == "flag":
            yield Transition(command, {slot: True}, f"not {word}", word)
            yield Transition(command, {slot: False}, word, f"not {word}")
        elif slot.shape == "choice" and (word in ("status", "state", "stage") or _leads_to_a_choice(command, slot)):
            yield from (Transition(command, {slot: choice}, "", str(choice).lower()) for choice in slot.choices)


def _leads_to_a_choice(command: Command, slot: Slot) -> bool:
    """Whether it was seen to take a thing from a state that it can't set to one of these choices, as a verdict does."""
    choices = {str(choice).lower() for choice in slot.choices}
    return slot.is_required and any(old not in choices and new in choices for old, new in command.states.items())


def states_in(shifts: list[Shift]) -> Iterator[tuple[str, str]]:
    """A flag is its name when it is true, and that name after "not" when it is false."""
    for shift in shifts:
        old, new = (next(iter(values), None) for values in (shift.old, shift.new))
        if isinstance(old, bool) and isinstance(new, bool) and shift.place.words:
            word = shift.place.words[-1]
            yield (word, f"not {word}") if old else (f"not {word}", word)
        elif (
            isinstance(old, str)
            and isinstance(new, str)
            and old != new
            and not tokens_in([old, new])
            and (old + new).isascii()
        ):
            yield from [(old.lower(), new.lower())] if not any(map(str.isdigit, old + new)) else ()
    words = [shift for shift in shifts if not shift.place.names and isinstance((shift.old or shift.new)[0], str)]
    for lost, gained in itertools.product(words, repeat=2):
        if (
            lost.old
            and gained.new
            and isinstance(gained.new[0], str)
            and lost.old[0] != gained.new[0]
            and lost.place.about == gained.place.about
            and len(words) <= _MOST_WORDS
        ):
            yield lost.old[0], gained.new[0]
