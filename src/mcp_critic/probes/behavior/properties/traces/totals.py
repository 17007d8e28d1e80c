"""Whether a count, a sum or a mean keeps up with what it is worked out from."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effect_of, effective, of_traces
from mcp_critic.probes.state import field_hints, hints, paging
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.bookkeeping import is_of_the_past
from mcp_critic.probes.traces.commands import Command, Query, Repertoire
from mcp_critic.probes.traces.facts import facts_in, number_in
from mcp_critic.probes.traces.observations import Observation, Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Aim, Done, NeedsAnEmptyServer, Trace

_QUANTITIES = frozenset({"quantity", "qty", "quantidade", "cantidad", "quantite", "quantita", "menge", "anzahl"})
_OF_ONE = lazy(
    r"(?i)unit.?(price|cost|cent|rate|amount)|per.?unit|\beach\b|\bof one\b|\bper (item|piece)|"
    r"por unidad|unit[aá]ri|unitaire|einzel(preis|betrag)|(pro|je) (stück|einheit)"
)
_A_PRICE = lazy(r"(?i)price|cost|cent|rate|pre[cç]i?o|prix|prezzo|preis|betrag")
_TOTALS = frozenset({"total", "subtotal", "totale", "summe", "gesamt"})
_WORTH = frozenset({"value", "worth", "valuation"})
_OF_UNITS = frozenset({"price", "rate", "each", "per"})
_NOT_A_PLAIN_SUM = lazy(r"(?i)distinct|unique|duplicat")
_OF_SOME = lazy(r"(?i)\b(recent|last|latest|top|first|page|shown|returned|listed|these|window|rolling|at most|up to)\b")
_A_MEAN = lazy(r"(?i)avg|average|\bmean|schnitt|moyenne|promedio|\bmedia\b")
_NO_PLAIN_MEAN = lazy(r"(?i)weight|moving|rolling|exponent|bayes|\bdown\b|floor|truncat|whole|integer")
_OF_MAGNITUDES = lazy(r"(?i)absolute|\babs\b|volume|turnover|gross|magnitude|either direction|moved|activity|sign")
_NEGATIVE = -37
_PAGES = range(10, 51)

Term = tuple[Slot, ...]
"""The fields whose product is what a call adds to a total. For a count there are none."""


@dataclass(frozen=True)
class _Total:
    """A number that has moved by the same multiple of a term with each of two calls."""

    shift: Shift
    term: Term
    factor: float

    def step_for(self, done: Done) -> float:
        return self.factor * _value(self.term, done)

    @property
    def said(self) -> str:
        return f"{self.shift.after.query.operation.said} {self.shift.place.name}"


def _value(term: Term, done: Done) -> float:
    return math.prod(done.values.get(slot, 0) for slot in term)


def _shows(shifts: list[Shift], number: float) -> bool:
    return any(number_in([value]) == number for shift in shifts for value in shift.new)


def _is_a_quantity(slot: Slot) -> bool:
    """By its name, or by a description that is nothing but such a word."""
    return slot.field.head in _QUANTITIES or stem_of(slot.field.prose) in _QUANTITIES


def _quantity_and_price(amounts: list[Slot]) -> Term:
    quantity = next(filter(_is_a_quantity, amounts), None)
    described = ((slot, f"{slot.name} {slot.field.prose}") for slot in amounts if slot is not quantity)
    price = next((slot for slot, said in described if _OF_ONE.search(said) and _A_PRICE.search(said)), None)
    if quantity and price:
        return quantity, price
    rates = ((count, rate) for count, rate in itertools.permutations(amounts, 2) if _is_a_price_per(rate, count))
    return next(rates, ())


def _is_a_price_per(rate: Slot, count: Slot) -> bool:
    """As an `hourly_rate` is for `hours`, or a "price a night" for `nights`."""
    unit, said = re.escape(count.field.head), f"{rate.name.replace('_', ' ')} {rate.field.prose}"
    return bool(_A_PRICE.search(said) and re.search(rf"(?i)\b(per|an?|each|of one) {unit}\b|\b{unit}ly\b", said))


def _repeatable(repertoire: Repertoire) -> Iterator[tuple[Command, Slot | None]]:
    """On the same things, and for one that joins two, with either of them exchanged."""
    for command in effective(repertoire):
        if command.moves_a_number and not (command.removes or command.states or hints.sets(command.operation)):
            yield from ((command, slot) for slot in (None, *(command.sources if len(command.sources) > 1 else ())))


class _Tally:
    """The same command again and again, with an observation after each."""

    def __init__(self, trace: Trace, command: Command, aims: list[Aim], first: Observation) -> None:
        self._trace, self._command, self._aims = trace, command, aims
        self._calls: list[Done] = []
        self._seen = [first]

    async def run(self) -> Fault | None:
        await self._add(0)
        await self._add(1)
        totals = list(self._totals())
        if fault := self._leaves_out_the_quantity(totals) or self._counts_for_a_sum(totals) or self._disagree(totals):
            return fault
        means = [shift for shift in self._last_shifts() if _A_MEAN.search(shift.place.name) and shift.step]
        if not (totals or means):
            return None
        await self._add(2)
        totals = [total for total in totals if self._moved(total) == round(total.step_for(self._calls[-1]), 6)]
        await self._note_what_held(totals)
        sums = [total for total in totals if total.term]
        return (
            await self._sums_only_a_page(sums)
            or await self._ignores_an_edit(sums)
            or await self._skips_an_equal_value(sums)
            or await self._stops_at_a_page(totals)
            or self._has_a_wrong_mean(means)
            or await self._drops_a_sign(sums)
        )

    async def _add(self, turn: int, values: Values | None = None) -> None:
        aim = self._aims[min(len(self._calls), len(self._aims) - 1)]
        self._calls.append(await self._trace.must(self._command, aim, turn, values))
        self._seen.append(await self._trace.again(self._seen[-1]))

    def _last_shifts(self) -> list[Shift]:
        return self._seen[-2].shifts_to(self._seen[-1])

    def _moved(self, total: _Total) -> float:
        return round(total.shift.between(*self._seen[-2:]).step or 0, 6)

    def _totals(self) -> Iterator[_Total]:
        amounts = [] if self._command.takes_least else self._command.amounts
        terms = [(), *((slot,) for slot in amounts), *filter(None, [_quantity_and_price(amounts)])]
        for shift in self._last_shifts():
            first = shift.between(*self._seen[:2]).step
            for term in terms if first and shift.step and not is_of_the_past(shift.place, self._command) else ():
                total = _Total(shift, term, (first or 0) / (_value(term, self._calls[0]) or 1))
                if math.isclose(total.step_for(self._calls[1]), shift.step or 0) and (term or abs(total.factor) == 1):
                    yield total
                    break

    def _fault(self, total: _Total, message: str, step: float, call: Done | None = None) -> Fault:
        """The last observation should have moved by `step`."""
        shift = total.shift.between(*self._seen[-2:])
        wanted = shift.after.showing(shift.place, [round((number_in(shift.old) or 0) + step, 6)])
        results = [shift.before.showing(shift.place), checked((call or self._calls[-1]).result), wanted]
        return Fault(rules.wrong_total, call.command.tool if call else shift.after.tool, message, results)

    async def _note_what_held(self, totals: list[_Total]) -> None:
        for shift in (total.shift.between(*self._seen[-2:]) for total in totals):
            results = [shift.before.showing(shift.place), self._calls[-1].result, shift.after.showing(shift.place)]
            for tool in (shift.after.tool, self._command.tool):
                await note_held(self._trace.model, tool, results)

    def _leaves_out_the_quantity(self, totals: list[_Total]) -> Fault | None:
        """A sum grows by the price of one, and no number by that of all. Under any name, that sum means nothing."""
        product = _quantity_and_price(self._command.amounts)
        right = {total.shift.place.name for total in totals if total.term == product}
        # Unless another query has the product under the very same name.
        for total in (own for own in totals if product and (not right or own.shift.place.name in right - {""})):
            words = {*total.shift.place.words}
            if total.term == product[1:] and "unit" not in words and (words & _TOTALS or not words & _OF_UNITS):
                message = f"Its total adds up `{product[1].name}` without multiplying it by `{product[0].name}`."
                return self._fault(total, message, total.factor * _value(product, self._calls[-1]))
        return None

    def _counts_for_a_sum(self, totals: list[_Total]) -> Fault | None:
        """Its number of bottles is that of the lots. A number of ratings is rightly no sum of each `rating`."""
        plurals = [slot for slot in self._command.amounts if slot.stem != slot.name.lower() and "_" not in slot.stem]
        quantity = next((slot for slot in self._command.amounts if slot.stem in _QUANTITIES), None)
        for total in (total for total in totals if not total.term and total.factor == 1):
            stem = stem_of(total.shift.place.name).removeprefix("total_")
            slot = with_stem(plurals, stem) or (quantity if stem in {"unit", *_QUANTITIES} else None)
            if slot and not any(own.term == (slot,) and own.shift.question == total.shift.question for own in totals):
                message = f"Its `{total.shift.place.name}` counts the records, and doesn't add up their `{slot.name}`."
                return self._fault(total, message, _value((slot,), self._calls[-1]))
        return None

    def _disagree(self, totals: list[_Total]) -> Fault | None:
        """Two queries have a count of the same name, and one of them is one off from the start."""
        counts = [total.shift for total in totals if not total.term and total.factor == 1 and total.shift.place.name]
        right = {shift.place.name: shift for shift in counts if shift.new == [len(self._calls)]}
        for shift in counts:
            if not (other := right.get(shift.place.name)) or other.after.query is shift.after.query:
                continue
            is_of_one_thing = all(own.after.query.sources or own.place.about for own in (shift, other))
            if is_of_one_thing and shift.new == [len(self._calls) + 1]:
                message = f"Its `{shift.place.name}` is one more than there are, and than {other.after.tool} has."
                results = [other.after.showing(other.place), shift.after.showing(shift.place, other.new)]
                return Fault(rules.wrong_total, shift.after.tool, message, results)
        return None

    def _has_a_wrong_mean(self, means: list[Shift]) -> Fault | None:
        """It was that of the first two values, and is that of three neither exactly nor rounded."""
        for shift in means:
            shown = [number_in(seen[shift.question].at(shift.place)) for seen in self._seen[:4]]
            if shown[0]:
                raise NeedsAnEmptyServer
            for slot in self._command.amounts:
                values = [done.values[slot] for done in self._calls[:3]]
                mean, after = sum(values) / 3, self._seen[3][shift.question]
                is_a_mean = shown[1:3] == [values[0], sum(values[:2]) / 2] and values[0] != values[1]
                is_off = shown[3] is not None and abs(shown[3] - mean) > 0.2 and shown[3] != round(mean)
                if is_a_mean and is_off and not _NO_PLAIN_MEAN.search(after.query.operation.said):
                    message = f"Its `{shift.place.name}` of {values[0]}, {values[1]} and {values[2]} is {shown[3]}."
                    results = [checked(self._calls[2].result), after.showing(shift.place, [round(mean, 2)])]
                    return Fault(rules.wrong_total, after.tool, message, results)
        return None

    async def _sums_only_a_page(self, sums: list[_Total]) -> Fault | None:
        for total in sums:
            whole, place = self._seen[-1][total.shift.question], total.shift.place
            size, said = paging.size_slot(whole.query.form), whole.query.operation.said
            size = size or paging.likely_size_slot(whole.query.form)
            is_of_all = promises.EVERY.search(said) or ("total" in place.words and not _OF_SOME.search(said))
            if size and size.takes(1) and is_of_all and not place.about:
                page = await self._trace.ask(whole, {size: 1})
                if number_in(page.at(place)) not in (None, number_in(whole.at(place))):
                    message = f"Its `{place.name}` adds up only the records on the page."
                    results = [whole.showing(place), page.showing(place, whole.at(place))]
                    return Fault(rules.wrong_total, whole.tool, message, results)
        return None

    async def _ignores_an_edit(self, sums: list[_Total]) -> Fault | None:
        trace, last = self._trace, self._calls[-1]
        editors = (own for own in trace.repertoire.followers(self._command) if self._command in own.needs)
        for editor in (own for own in editors if (own.edits or hints.sets(own.operation)) and not own.after):
            for total in [total for total in sums if with_stem(editor.amounts, total.term[-1].stem)][:1]:
                slots = {own: slot for own in self._command.amounts if (slot := with_stem(editor.amounts, own.stem))}
                last.values[total.term[-1]], was = last.values[total.term[-1]] - 1, total.step_for(last)
                values = {slot: None for slot in editor.fields if not slot.is_required}
                values |= {slot: last.values[own] for own, slot in slots.items()}
                edit = await trace.must(editor, await trace.aim(editor, last), 0, values)
                self._seen.append(await trace.again(self._seen[-1]))
                step = round(total.step_for(last) - was, 6)
                # With a verb that we don't know, it may be a refund, which leaves the record's own amount.
                is_an_edit = hints.sets(editor.operation) or self._has_set(total.term[-1], last)
                if self._moved(total) != step and self._last_shifts() and is_an_edit and not edit.spins_off:
                    message = f"After it, the `{total.shift.place.name}` of {total.shift.after.tool} doesn't add up."
                    return self._fault(total, message, step, edit)
        return None

    def _has_set(self, slot: Slot, done: Done) -> bool:
        shifts = (own for own in self._last_shifts() if own.old and stem_of(own.place.name) == slot.stem)
        return any(own.new == [done.values[slot]] for own in shifts)

    async def _skips_an_equal_value(self, sums: list[_Total]) -> Fault | None:
        """Only where something else shows that it has taken the call for a new one."""
        if not sums:
            return None
        last = self._calls[-1]
        if not (again := await self._trace.send(self._command, self._aims[-1], 0, last.own_values)).worked:
            amounts = {slot: last.values[slot] for slot in self._command.amounts}
            again = await self._trace.must(self._command, self._aims[-1], 0, amounts)
        self._calls.append(again)
        self._seen.append(await self._trace.again(self._seen[-1]))
        is_new = any(shift.is_an_addition or shift.step == 1 for shift in self._last_shifts() if shift.place.names)
        for total in sums if is_new else ():
            if self._moved(total) == 0 and not _NOT_A_PLAIN_SUM.search(total.said):
                message = f"Its sum of `{total.term[-1].name}` counts two records with the same value only once."
                return self._fault(total, message, total.step_for(again))
        return None

    async def _drops_a_sign(self, sums: list[_Total]) -> Fault | None:
        """Where a record is shown with its negative amount, a sum goes down by that."""
        for total in [own for own in sums if not (own.term[1:] or _OF_MAGNITUDES.search(own.said))][:1]:
            (slot,) = total.term
            if not (slot.takes(_NEGATIVE) and field_hints.may_be_negative(slot.field)):
                return None
            done = await self._trace.send(self._command, self._aims[-1], 0, {slot: _NEGATIVE})
            # A server may store every amount as a debit.
            first = self._seen[0].shifts_to(self._seen[1])
            self._seen.append(await self._trace.again(self._seen[-1]))
            is_kept = _shows(self._last_shifts(), _NEGATIVE) and not _shows(first, -self._calls[0].values[slot])
            # Beside a position that goes back, an odometer rightly goes on.
            is_beside_a_net = any(
                self._moved(own) == round(own.step_for(done), 6) for own in sums if own.term == total.term
            )
            if (
                done.worked
                and is_kept
                and not is_beside_a_net
                and self._moved(total) == -round(total.step_for(done), 6)
            ):
                self._calls.append(done)
                message = f"Its `{total.shift.place.name}` counts a negative `{slot.name}` as a positive one."
                return self._fault(total, message, total.step_for(done))
        return None

    async def _stops_at_a_page(self, totals: list[_Total]) -> Fault | None:
        """A total that is worked out from the first page of a list goes wrong once that page is full."""
        queries = self._trace.repertoire.queries
        sizes = [slot.default for query in queries if (slot := paging.size_slot(query.form)) and slot.default in _PAGES]
        unpaged = [total for total in totals if not paging.counting_slots(total.shift.after.query.form)]
        unpaged = [total for total in unpaged if total.factor > 0 and not _OF_SOME.search(total.said)]
        if not (sizes and unpaged) or len(self._command.sources) > 1:
            return None
        for _ in range(int(max(sizes)) - len(self._calls)):
            await self._trace.must(self._command, self._aims[-1])
        self._seen.append(await self._trace.again(self._seen[-1]))
        await self._add(1)
        for total in unpaged:
            shift, step = total.shift.between(*self._seen[-2:]), total.step_for(self._calls[-1])
            # A level or a streak stops at a maximum of its own, before a page is full.
            is_past_a_page = (number_in(shift.old) or 0) >= min(sizes) and (total.term or not shift.step)
            if shift.step is not None and round(shift.step - step, 6) and self._last_shifts() and is_past_a_page:
                return self._fault(total, f"Its `{shift.place.name}` covers only one page of the records.", step)
        return None


async def _repeat(trace: Trace, subject: tuple[Command, Slot | None]) -> Fault | None:
    command, slot = subject
    aims = [await trace.aim(command)]
    aims += [await trace.varied(aims[0], slot, nth) for nth in (1, 2, 3) if slot]
    return await _Tally(trace, command, aims, await trace.observe(command.shown_by)).run()


def _reports_without(repertoire: Repertoire, command: Command) -> list[Query]:
    """The queries of the whole store that have shown nothing of it."""
    return [own for own in repertoire.queries if not (own.sources or own in command.shown_by)]


def _of_another_type(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """Each with a choice of two, as of income and expense, where some report has shown none of its usual records."""
    for command in (own for own in effective(repertoire) if own.kind and own.amounts):
        is_unseen = bool(_reports_without(repertoire, command))
        yield from [(command, own) for own in command.fields if is_unseen and len({*map(str, own.choices)}) == 2][:1]


async def _repeat_with_the_other(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    command, slot = subject
    usual = trace.values_for(command, aim := await trace.aim(command), 0, trace.model.caller.new_marker())
    reports = _reports_without(trace.repertoire, command)
    # They share a text, such as the category by which a report adds them up.
    labels = {own: usual[own] for own in command.fields if own.shape == "text" and not own.is_required}
    trace = trace.anew({slot: next(own for own in slot.choices if own != usual[slot]), **labels})
    return await _Tally(trace, command, [aim], await trace.observe(reports)).run()


def _of_priced_things(repertoire: Repertoire) -> Iterator[tuple[Command, Slot, Slot]]:
    """Each that takes a quantity and no price, with the slot in which the thing that it names got its price."""
    for command in (own for own in effective(repertoire) if own.adds and not _quantity_and_price(own.amounts)):
        for quantity in [slot for slot in command.amounts if slot.field.head in _QUANTITIES][:1]:
            prices = (slot for own in command.needs if own.kind for slot in own.amounts if _A_PRICE.search(slot.name))
            yield from [(command, quantity, price) for price in prices][:1]


async def _order_several(trace: Trace, subject: tuple[Command, Slot, Slot]) -> Fault | None:
    command, quantity, slot = subject
    # What is said to be the price of one may be counted as soon as the thing exists, with none in stock.
    is_of_one = _OF_ONE.search(f"{slot.name} {slot.field.prose}") and not any(
        _is_a_quantity(own) for earlier in command.needs for own in earlier.amounts
    )
    at_first = await trace.observe(query for query in command.shown_by if is_of_one and not query.sources)
    effect = await effect_of(trace, command, await trace.aim(command), 1)
    price = next((own.values[slot] for own in effect.done.lineage if slot in own.values), 0)
    whole = round(price * effect.done.values[quantity], 6)
    since = (own for own in at_first.shifts_to(await trace.again(at_first)) if own.old and not own.place.about)
    moved = (shift for shift in (*effect.shifts, *since) if shift.step)
    totals = [own for own in moved if {*own.place.words} & (_TOTALS | _WORTH if own.old else _TOTALS)]
    if price != whole and not any(math.isclose(shift.step or 0, whole) for shift in effect.shifts):
        for shift in (own for own in totals if math.isclose(own.step or 0, price) and "unit" not in own.place.words):
            wanted = shift.after.showing(shift.place, [(number_in(shift.old) or 0) + whole])
            message = f"Its total adds up `{slot.name}` without multiplying it by `{quantity.name}`."
            # With that total in its own reply, the call has stored it.
            told = facts_in(effect.done.result.reply).items()
            is_stored = any(place.name == shift.place.name and values == [price] for place, values in told)
            tool = command.tool if is_stored else shift.after.tool
            return Fault(rules.wrong_total, tool, message, [checked(effect.done.result), wanted])
    return None


TOTALS = of_traces(
    "totals",
    "A number that grows by one with each call, or by one of its values, does so for an equal value and beyond the "
    "first page too, and follows an edit. A total of unit prices takes the quantities into account. A mean is the "
    "mean, and a negative amount lowers a sum.",
    [
        Check(_of_priced_things, _order_several),
        Check(_repeatable, _repeat),
        Check(_of_another_type, _repeat_with_the_other),
    ],
    [rules.wrong_total],
    ("a sum that is said to be of the page, or of recent records", "a price that is already that of the line"),
)
