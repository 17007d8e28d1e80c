"""Whether a list of references to other records, such as a playlist, is cut and rearranged at the right place."""

from collections.abc import Iterator
from dataclasses import dataclass

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effective, of_traces
from mcp_critic.probes.state import field_hints, paging
from mcp_critic.probes.state.claims import checked, has, in_order, note_held
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command, Query, Repertoire
from mcp_critic.probes.traces.observations import Reading
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, Trace

_ITEMS = 5
_SWAPS = lazy(r"(?i)swap|exchang|switch|revers")


@dataclass(frozen=True)
class _Sequence:
    """The command that appends a record to a holder, the query that shows the holder, and a command with places."""

    appender: Command
    item: Slot
    query: Query
    editor: Command
    places: list[Slot]


def _sequences(repertoire: Repertoire) -> Iterator[_Sequence]:
    for appender in (own for own in effective(repertoire) if not own.kind and len(own.sources) == 2):
        holder, item = sorted(appender.sources, key=lambda slot: slot.position)
        holders = appender.sources[holder].command
        query = next((own for own in appender.shown_by if own.subject is holders), None)
        for editor in (*repertoire.commands, *repertoire.unproven) if query else ():
            takes_the_holder = any(source.command is holders for source in editor.sources.values())
            if query and takes_the_holder and editor is not appender and len(places := _places(editor)) in (1, 2):
                yield _Sequence(appender, item, query, editor, places)


def _places(command: Command) -> list[Slot]:
    slots = (slot for slot in command.form.slots if slot not in command.sources and field_hints.is_a_place(slot.field))
    return [slot for slot in slots if not field_hints.is_for_other_actions(slot.field)]


def _order(reading: Reading, words: list[str]) -> list[str]:
    text = reading.result.reply.text.casefold()
    return sorted((word for word in words if word in text), key=text.find)


async def _edit_in_the_middle(trace: Trace, sequence: _Sequence) -> Fault | None:
    """A move takes the first item there. With two on either side, a call that cuts off an end takes more than one."""
    editor, (*old, place) = sequence.editor, sequence.places
    aim = await trace.aim(sequence.appender)
    aims = [aim, *[await trace.varied(aim, sequence.item) for _ in range(_ITEMS - 1)]]
    unplaced = {slot: None for slot in sequence.appender.fields if field_hints.is_a_place(slot.field)}
    added = [await trace.must(sequence.appender, own, 0, unplaced) for own in aims]
    before = await trace.read(sequence.query)
    things = [thing for own in aims if isinstance(thing := own[sequence.item], Done)]
    words = [max(thing.tokens & before.tokens, default="") for thing in things]
    if (first := paging.first_place(place)) is None or len({*words} - {""}) < _ITEMS or _order(before, words) != words:
        return None
    moves = bool(old) or sequence.appender.sources[sequence.item] in editor.sources.values()
    values = dict.fromkeys(old, first) | {place: first + 2}
    done = await trace.must(editor, await trace.aim(editor, added[0]), 0, values)
    after = await trace.ask(before, {})
    head, second, middle, *rest = words
    shown, wanted = _order(after, words), [second, middle, head, *rest] if moves else [head, second, *rest]
    results = [checked(before.result, in_order(words)), checked(done.result)]
    if shown == wanted:
        await note_held(trace.model, editor.tool, [*results, checked(after.result, in_order(wanted))])
    elif (
        moves
        and shown == [middle, second, head, *rest]
        and not _SWAPS.search(f"{editor} {editor.operation.description}")
    ):
        message = "It put the item in its place, but changed the order of the others."
        return Fault(rules.lost_write, editor.tool, message, [*results, checked(after.result, in_order(wanted))])
    elif not moves and len(shown) == _ITEMS - 1 and middle in shown:
        (lost,) = {*words} - {*shown}
        message = f"Given {values[place]} as `{place.name}`, it took item {words.index(lost) + 1} of {_ITEMS}."
        return Fault(rules.collateral_change, editor.tool, message, [*results, checked(after.result, has(lost))])
    return None


SEQUENCES = of_traces(
    "sequences",
    "In a list of references to other records, such as a playlist, a removal by place takes that very item, and a "
    "move keeps the order of the others.",
    [Check(_sequences, _edit_in_the_middle)],
    [rules.collateral_change, rules.lost_write],
    ("a tool that says it swaps", "items that are shown in another order than they were added"),
)
