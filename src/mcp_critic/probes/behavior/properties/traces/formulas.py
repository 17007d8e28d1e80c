"""Whether a number that is said to be worked out from two amounts depends on both."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effective, of_traces
from mcp_critic.probes.state.claims import checked
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.bookkeeping import is_of_the_past
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.facts import Place, is_a_key, number_in
from mcp_critic.probes.traces.observations import Reading
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, Trace

_A_PRODUCT = lazy(r"(?i)\b(\w+)(?= (?:times|[*x×]|multiplied by) (?:its |the |their )?(\w+))")  # noqa: RUF001
_A_TAX = lazy(r"(?i)\b(tax|vat)\b[^.;]{0,50}\bafter (?:the |any )?(discount)")
_CLAUSES = lazy(r"(?i)[.;:,()]| (?:and|und|et|y|e|with|mit) ")
_NEGATED = lazy(
    r"(?i)\b(non|not|no|nicht|or|whether|by|per|filter\w*|optional\w*|only if|split|"
    r"in[ck]l\w*|regardless|also|even|both|plus|vs|versus|breakdown|separately)\b"
)
_SHORTEST_NAME = 3
_TOTALS = frozenset({"total", "subtotal", "cost", "value", "score", "fee"})
_CURRENCIES = frozenset({"cent", "pence", "minor", "eur", "usd", "gbp"})
_NO_RESULTS = frozenset({"rate", "percent", "pct", "item", "unit", "count", "qty", "quantity"})
# Each is a usual value and another. The last that a slot takes is used.
_AMOUNTS = ((2, 3), (4, 8), (20, 40))


@dataclass(frozen=True)
class _Formula:
    """Two amounts of a command, or of those before it, that a description puts together."""

    command: Command
    first: Slot
    second: Slot
    is_a_tax: bool
    """Whether they are a tax and a discount in percent. Otherwise they are the factors of a product."""
    lead: str
    """The words before it, which may name its result."""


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
        for pattern in (_A_PRODUCT, _A_TAX):
            leads = {found.groups(): said[: found.start()][-80:] for found in pattern.finditer(said)}
            for (first, second), lead in leads.items():
                one, other = _amount_for(first, command), _amount_for(second, command)
                is_a_share = other and re.search(r"(?i)percent|pct|%", f"{other.name} {other.field.prose}")
                if one and other and one is not other and (pattern is _A_PRODUCT or is_a_share):
                    yield _Formula(command, one, other, is_a_tax=pattern is _A_TAX, lead=lead)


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
    """Each amount is changed by itself. A number that goes by only one of them has left out the other."""
    slots = formula.first, formula.second
    pairs = {slot: pair for slot in slots for pair in _AMOUNTS if all(map(slot.takes, pair))}
    if len(pairs) < len(slots):
        return None
    usual = {slot: pair[0] for slot, pair in pairs.items()}
    base = await _numbers_moved(trace, formula.command, usual)
    varied = {slot: await _numbers_moved(trace, formula.command, usual | {slot: pairs[slot][1]}) for slot in slots}
    goes_by = {
        name: [slot for slot in slots if varied[slot][name].step != moved.step]
        for name, moved in base.items()
        if all(name in own for own in varied.values())
    }
    # A gross total goes by both, whether its tax does or not.
    if not formula.is_a_tax and [*slots] in goes_by.values():
        return None
    for name in (name for name, own in goes_by.items() if len(own) == 1 and _is_the_result(base[name], formula)):
        used, ignored = slots if goes_by[name] == [formula.first] else reversed(slots)
        if formula.is_a_tax and used is not formula.first:
            continue
        moved, amount = varied[ignored][name], pairs[ignored][1]
        missing = moved.step * (-amount / 100 if formula.is_a_tax else amount - 1)
        wanted = round((number_in(moved.reading.at(moved.place)) or 0) + missing, 2)
        message = f"Its `{moved.place.name}` goes by `{used.name}`, and not by `{ignored.name}`, though it is said to."
        results = [checked(moved.done.result), moved.reading.showing(moved.place, [wanted])]
        return Fault(rules.wrong_total, moved.reading.tool, message, results)
    return None


def _is_the_result(moved: _Moved, formula: _Formula) -> bool:
    """By its name, which is not that of a rate, of a count, or of either amount of a product."""
    words = {*moved.place.words}
    if words & _NO_RESULTS:
        return False
    if formula.is_a_tax:
        return bool(words & {"tax", "vat"})
    is_named_in_it = re.search(rf"\b{re.escape(moved.place.name)}(, | is | = |: )(the )?(sum of )?$", formula.lead)
    amounts = {*formula.first.field.words, *formula.second.field.words} - _CURRENCIES
    return bool(words & _TOTALS or is_named_in_it) and words.isdisjoint(amounts)


def _for_the_flagged(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    for command in (own for own in effective(repertoire) if own.adds and own.amounts and not own.removes):
        said = " ".join(query.operation.said for query in command.shown_by)
        yield from ((command, own) for own in command.fields if own.shape == "flag" and _names(said, own.field.head))


def _names(said: str, word: str) -> bool:
    """Also with an ending."""
    return len(word) > _SHORTEST_NAME and bool(re.search(rf"(?i)(?<![\w-]){re.escape(word)}", said))


def _is_said_to_go_by(moved: _Moved, flag: Slot) -> bool:
    """As in "the hours of a project, and the amount for the billable ones", of `amount`."""
    clauses = _CLAUSES.split(moved.reading.query.operation.said)
    its_own = [own for own in clauses if any(_names(own, word) for word in moved.place.words)]
    needed = [flag.field.head, *{*moved.place.words} - _CURRENCIES]
    return bool(its_own) and all(_names(own, word) and not _NEGATED.search(own) for own in its_own for word in needed)


async def _vary_a_flag(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    """Only a number that goes by an amount is meant, and no count."""
    command, flag = subject
    on, off = [await _numbers_moved(trace, command, {flag: value}) for value in (True, False)]
    # Beside `billable_hours`, `hours` are all of them.
    parts = {word for own in on.values() if flag.field.head in own.place.words[:-1] for word in own.place.words}
    for name, moved in off.items():
        is_a_whole = not parts.isdisjoint(moved.place.words) and flag.field.head not in moved.place.words
        is_a_sum = not (moved.place.about & moved.done.tokens or is_a_whole)
        if name in on and on[name].step == moved.step != 1 and is_a_sum and _is_said_to_go_by(moved, flag):
            wanted = round((number_in(moved.reading.at(moved.place)) or 0) - moved.step, 2)
            message = f"Its `{moved.place.name}` includes a record whose `{flag.name}` is false."
            results = [checked(moved.done.result), moved.reading.showing(moved.place, [wanted])]
            return Fault(rules.wrong_total, moved.reading.tool, message, results)
    return None


FORMULAS = of_traces(
    "formulas",
    "A number that is said to be one amount times another, or a tax that is said to come after a discount, depends on "
    "both. One that is said to be of the records with a flag, such as the billable ones, leaves out the others.",
    [Check(_formulas, _vary_each), Check(_for_the_flagged, _vary_a_flag)],
    [rules.wrong_total],
    ("a total of just one of the amounts, beside their product",),
)
