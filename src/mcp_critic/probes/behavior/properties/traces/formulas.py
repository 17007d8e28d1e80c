"""Whether a number that is said to be worked out from two amounts depends on both."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effective, is_of_the_past, of_traces
from mcp_critic.probes.state.claims import checked
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.facts import Place, is_a_key, number_in
from mcp_critic.probes.traces.observations import Reading
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, Trace

_A_PRODUCT = lazy(r"(?i)(\w+)(?= (?:times|[*x×]|multiplied by) (?:its |the |their )?(\w+))")  # noqa: RUF001
_AFTER_ANOTHER = lazy(r"(?i)\b(tax|vat)\b[^.;]{0,50}\bafter (?:the |any )?(discount)")
_USUAL, _OTHER = (20, 4, 2), (40, 8, 3)


@dataclass(frozen=True)
class _Formula:
    """Two amounts of a command, or of those before it, that a description puts together."""

    command: Command
    first: Slot
    second: Slot
    result: str
    """The word by which the number is named. Nothing for a product, which any number may be."""


@dataclass(frozen=True)
class _Moved:
    """One number that a call has moved."""

    step: float
    place: Place
    reading: Reading
    done: Done


def _amount_for(word: str, command: Command) -> Slot | None:
    slots = (slot for own in (command, *command.needs) for slot in own.amounts if not own.takes_least)
    named = [slot for slot in slots if {*stems(word)} & {*slot.field.words}]
    return named[0] if len(named) == 1 else None


def _formulas(repertoire: Repertoire) -> Iterator[_Formula]:
    for command in (own for own in effective(repertoire) if own.adds and own.amounts and not own.removes):
        operations = [own.operation for own in (command, *command.needs)] + [own.operation for own in command.shown_by]
        said = ". ".join([*(own.said for own in operations), *(slot.field.prose for slot in command.amounts)])
        found = [(*pair, "") for pair in _A_PRODUCT.findall(said)]
        found += [(first, second, first.lower()) for first, second in _AFTER_ANOTHER.findall(said)]
        for first, second, result in dict.fromkeys(found):
            one, other = _amount_for(first, command), _amount_for(second, command)
            if one and other and one is not other:
                yield _Formula(command, one, other, result)


async def _numbers_moved(trace: Trace, command: Command, amounts: dict[Slot, Any]) -> dict[object, _Moved]:
    """By a call on new things that have those amounts. Each is known by its query and its names."""
    trace = trace.anew(amounts)
    aim = await trace.aim(command)
    before = await trace.observe(command.shown_by)
    done = await trace.must(command, aim, 1)
    moved: dict[object, _Moved] = {}
    for question, reading in (await trace.observe(command.shown_by)).items():
        for place, values in reading.facts.items():
            old = number_in(before[question].at(place)) if question in before else 0
            new = number_in(values)
            if new is not None and new != (old or 0) and not (is_a_key(place.name) or is_of_the_past(place, command)):
                moved[reading.query, place.names] = _Moved(round(new - (old or 0), 6), place, reading, done)
    return moved


async def _vary_each(trace: Trace, formula: _Formula) -> Fault | None:
    command, slots = formula.command, (formula.first, formula.second)
    options = [
        next((pair for pair in zip(_USUAL, _OTHER, strict=True) if all(map(own.takes, pair))), None) for own in slots
    ]
    if not (options[0] and options[1]):
        return None
    usual = {formula.first: options[0][0], formula.second: options[1][0]}
    others = [{}, {formula.first: options[0][1]}, {formula.second: options[1][1]}]
    base, *varied = [await _numbers_moved(trace, command, usual | own) for own in others]
    first, second = ({name for name in base.keys() & own if own[name].step != base[name].step} for own in varied)
    if formula.result:
        first = {name for name in first if base[name].place.words[:1] == [formula.result]}
        first = {name for name in first if base[name].step != usual[formula.first]}
    elif first & second:
        return None
    for each, lone, ignored in ((first - second, 0, 1), *([] if formula.result else [(second - first, 1, 0)])):
        for name in (name for name in base if name in each and _is_worked_out(base[name], slots, formula)):
            if moved := varied[ignored].get(name):
                now = number_in(moved.reading.at(moved.place)) or 0
                factor = 1 - options[1][1] / 100 if formula.result else (options[ignored] or (1, 1))[1]
                wanted = moved.reading.showing(moved.place, [round(now + moved.step * (factor - 1), 2)])
                message = (
                    f"Its `{moved.place.name}` goes by `{slots[lone].name}`, and not by `{slots[ignored].name}`, "
                    "though it is said to."
                )
                return Fault(rules.wrong_total, moved.reading.tool, message, [checked(moved.done.result), wanted])
    return None


def _is_worked_out(moved: _Moved, slots: tuple[Slot, Slot], formula: _Formula) -> bool:
    """For a product, one that is named as a total, and not after either amount."""
    is_a_total = bool({"total", "subtotal", "cost", "value", "score", "fee"} & {*moved.place.words})
    is_an_amount = any({*slot.field.words} & {*moved.place.words} for slot in slots)
    return bool(formula.result) or (is_a_total and not is_an_amount)


FORMULAS = of_traces(
    "formulas",
    "A number that is said to be one amount times another, or a tax that is said to come after a discount, depends on "
    "both.",
    [Check(_formulas, _vary_each)],
    [rules.wrong_total],
    ("a total of just one of the amounts, beside their product",),
)
