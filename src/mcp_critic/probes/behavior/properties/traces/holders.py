"""Whether a thing that somebody has claimed is kept from the others, where that is promised."""

import re
from collections.abc import Iterator

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import (
    Check,
    effect_of,
    effective,
    of_traces,
    pairs,
    unless_refused,
)
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace

_A_PERSON = lazy(r"(?i)owner|assignee|holder|user")


def _who(command: Command) -> Slot | None:
    """Its slot for who is calling."""
    names = [slot for slot in (*command.sources, *command.fields) if slot.is_required and slot.field.kind == "string"]
    people = [slot for slot in names if field_hints.may_say_who_calls(slot.field) or _A_PERSON.search(slot.name)]
    return next(iter(people or [slot for slot in names if re.match(r"(?i)who\b", slot.field.prose)]), None)


def _held_by_one(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """Each that takes a thing, and says that it fails if somebody else has it."""
    for command in (
        own for own in effective(repertoire) if (own.sources or own.kind) and not (own.removes or own.after)
    ):
        said = [own for own in promises.refusals(command.form, promises.HELD_BY_ANOTHER) if "unless" not in own]
        if said and not hints.edits(command.operation) and (who := _who(command)):
            yield command, who


async def _take_it_over(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    command, who = subject
    aim = await trace.aim(command)
    other = await trace.varied(aim, who) if who in command.sources else aim
    first = await effect_of(trace, command, aim)
    # What is claimed may have no record but its name, as a file has.
    same = {slot: own for slot, own in first.done.own_values.items() if slot is not who} if command.kind else None
    second = await effect_of(trace, command, other, 0, same)
    # The same thing must have passed from one name to the other.
    holder = tokens_in(first.done.result.call.arguments.get(who.name))
    has_passed = any(tokens_in(own.old) & first.done.names and tokens_in(own.new) for own in second.shifts)
    has_passed |= any(holder & own.place.about and own.old and not own.new for own in second.shifts)
    message = "It says that it fails if another has taken the record, but handed that over."
    return await unless_refused(trace, second, message) if has_passed or not second.done.worked else None


def _given_up_by_one(repertoire: Repertoire) -> Iterator[tuple[Command, Command, Slot]]:
    """The second follows the first, and says that it takes only the one who holds the thing."""
    for first, second in pairs(repertoire):
        is_promised = promises.ONLY_ITS_HOLDER.search(second.operation.said)
        if is_promised and first in second.needs and (who := _who(second)) and with_stem(first.form.slots, who.stem):
            yield first, second, who


async def _give_up_anothers(trace: Trace, subject: tuple[Command, Command, Slot]) -> Fault | None:
    first, second, who = subject
    held = await trace.must(first, await trace.aim(first))
    other = await trace.anew().make(first)
    if (own := with_stem(held.values, who.stem)) and held.values[own] != (name := other.values[own]):
        effect = await effect_of(trace, second, await trace.aim(second, held), 0, {who: name})
        return await unless_refused(trace, effect, "It says that it takes only the holder, but took another's name.")
    return None


HOLDERS = of_traces(
    "holders",
    "A record that one caller has claimed is neither taken over nor given up by another, if that is promised.",
    [Check(_held_by_one, _take_it_over), Check(_given_up_by_one, _give_up_anothers)],
    [rules.unenforced_rule, rules.collateral_change],
    ("a call that changes nothing and says so", "a claim that is said to be advisory, with no word of a refusal"),
)
