"""Learning by experiment how each operation can be called, and in which queries it makes a difference."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from mcp_critic.debug import log
from mcp_critic.probes.state import hints, paging
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command, Query, Repertoire, Source
from mcp_critic.probes.traces.promises import mentions, refusals
from mcp_critic.probes.traces.sources import Guesser
from mcp_critic.probes.traces.trace import Stuck, Trace
from mcp_critic.probes.traces.transitions import states_in

_MOST_FORMS = 24
_MOST_QUERIES = 12
_MOST_WAYS = 4
_MOST_EARLIER = 4
_MOST_TRIES = 10


class Discovery:
    """Starts from the layout of the records, and adds the operations that store no text or that take several keys."""

    def __init__(self, model: Model, repertoire: Repertoire) -> None:
        self._model = model
        self._repertoire = repertoire
        self._guesser = Guesser()
        self._setup = Trace(model, repertoire)
        self._tried: set[tuple[Form, object, object]] = set()

    async def run(self) -> None:
        layout = self._model.layout
        forms = [form for form in layout.forms if not layout.keeps_the_past(form) or form.required]
        readers = {reader.form for reader in layout.readers if reader.searches or reader.kind is None}
        reading = [form for form in forms if form in readers or hints.says_it_reads(form.operation)]
        reading = [form for form in reading if not any(own.form is form for own in layout.consumers)]
        for form in [form for form in reading if not any(map(_names_something, form.required))][:_MOST_QUERIES]:
            await self._add_a_list(form)
        await self._add_the_records()
        known = {own.operation for own in self._repertoire.commands}
        known |= {own.operation for own in self._repertoire.queries}
        waiting = sorted((form for form in forms if form.operation not in known), key=_turn)[:_MOST_FORMS]
        measured: list[Command] = []
        while True:
            await self._add_what_works(waiting, reading)
            if not (new := [command for command in self._repertoire.commands if command not in measured]):
                break
            await self._find_the_noise()
            # What turns out to be a query may be the only one that shows another command's effect.
            for command in sorted(new, key=lambda own: not _may_be_a_query(own)):
                await self._find_an_effect(command)
            measured += new
        for form in (form for form in waiting if form not in reading):
            ways = (own for own in self._ways(form) if own.sources and not own.after)
            self._repertoire.unproven += sorted(ways, key=lambda own: -len(own.sources))[:1]
        log.debug("its commands are %s, and its queries %s", self._repertoire.commands, self._repertoire.queries)

    async def _add_what_works(self, waiting: list[Form], reading: list[Form]) -> None:
        """Each new command may hand out what another form was waiting for."""
        count = None
        while count != len(waiting):
            count = len(waiting)
            for form in list(waiting):
                if await (self._add_a_query(form) if form in reading else self._add_a_command(form)):
                    waiting.remove(form)

    def _is_new(self, form: Form, sources: Mapping[Slot, Source], after: Command | None = None) -> bool:
        """Whether that way has yet to be tried, with all that is now known to come before it."""
        earlier = [own for command in (after, *(own.command for own in sources.values())) for own in _chain(command)]
        way = form, tuple(sources.items()), tuple(earlier)
        is_new = way not in self._tried and sum(own[0] is form for own in self._tried) < _MOST_TRIES
        self._tried |= {way} if is_new else set()
        return is_new

    async def _add_a_list(self, form: Form) -> None:
        query = Query(form, extra=paging.largest_page(form))
        for reading in (await self._setup.observe([query])).values():
            self._guesser.learn_seeded(reading.result)
            # The key that one of a tool's actions needs is optional in the schema that they share.
            self._repertoire.queries += [query] if reading.result.worked or not form.operation.action else []
            # With a flag, it may show what is in the trash.
            flags = [slot for slot in form.optional if slot.field.kind == "boolean" and slot.default is False]
            if reading.result.worked and (flag := next((own for own in flags if hints.HIDDEN.search(own.name)), None)):
                self._repertoire.queries.append(Query(form, extra=query.extra | {flag: True}, shows_the_hidden=True))

    async def _add_the_records(self) -> None:
        layout, guesser = self._model.layout, self._guesser
        for kind in layout.kinds:
            sources = {slot: guesser.source_of(wanted) for slot, wanted in kind.references.items()}
            if all(source.command for source in sources.values()):
                await self._try(Command(kind.form, sources, kind.fields, kind=kind))
        for reader in layout.readers:
            sources = {slot: guesser.source_of(wanted) for slot, wanted in reader.keys.items()}
            if sources and not reader.searches and all(source.command for source in sources.values()):
                query = Query(reader.form, sources, reader.extra)
                with contextlib.suppress(Stuck):
                    if hints.says_it_reads(query.operation) or not await self._leaves_a_mark(query):
                        self._repertoire.queries.append(query)

    async def _leaves_a_mark(self, query: Query) -> bool:
        """As a tool does that follows a link and counts the click."""
        before = await self._setup.observe(self._repertoire.queries)
        await self._setup.observe([query])
        return any(shift.step for shift in await self._setup.unsteady(before))

    async def _find_the_noise(self) -> None:
        with contextlib.suppress(Stuck):
            shifts = await self._setup.unsteady(await self._setup.observe(self._repertoire.queries))
            self._repertoire.noise |= {shift.place.names for shift in shifts}

    async def _add_a_query(self, form: Form) -> bool:
        if any(reader.form is form and reader.searches for reader in self._model.layout.readers):
            return True
        for sources in itertools.islice(filter(None, self._guesser.ways(form, {}, None)), _MOST_WAYS):
            query = Query(form, sources, paging.largest_page(form))
            with contextlib.suppress(Stuck):
                readings = (await self._setup.observe([query] if self._is_new(form, sources) else [])).values()
                if result := next((own.result for own in readings if own.result.worked), None):
                    if tokens_in(result.reply.text) - tokens_in(result.call.arguments):
                        await self._model.count_as_reached(result)
                    self._repertoire.queries.append(query)
                    return True
        return False

    async def _add_a_command(self, form: Form) -> bool:
        for command in self._ways(form):
            if self._is_new(form, command.sources, command.after) and await self._try(command):
                return True
        return False

    def _ways(self, form: Form, *, needs_another: bool = False) -> Iterator[Command]:
        """By itself, and then after each command that may have to come first."""
        mutator = next((own for own in self._model.layout.mutators if own.form is form and own.has_effect), None)
        known = {slot: self._guesser.source_of(wanted) for slot, wanted in (mutator.keys if mutator else {}).items()}
        known = {slot: source for slot, source in known.items() if source.command}
        first = [] if needs_another or (mutator and mutator.after) else [None]
        step = mutator.after.form if mutator and mutator.after else None
        for after in (*first, *self._earlier(form, known, step)):
            for sources in itertools.islice(self._guesser.ways(form, known, after), 1 if after else _MOST_WAYS):
                named = {own for source in sources.values() for own in _chain(source.command)}
                is_its_sequel = after and not sources and (not after.needs or mentions(repr(form), [repr(after.form)]))
                if after is None or not named.isdisjoint(_chain(after)) or is_its_sequel:
                    fields = _fields(form, sources, is_known_to_write=bool(mutator))
                    own = [slot for slot in fields if not (mutator and mutator.kind.is_scoped_by(slot))]
                    yield Command(form, sources, own, after)

    def _earlier(self, form: Form, known: Mapping[Slot, Source], step: Form | None) -> list[Command]:
        """Those that take the same arguments come first. Before them comes `step`, which has been seen to do."""
        stems = {slot.stem for slot in form.slots}
        named = {source.command for source in known.values()}
        others = (own for own in self._guesser.samples if own.form is not form and own not in named)
        possible = [own for own in others if own.needs or not (own.kind and form.required)]
        possible = [own for own in possible if not hints.edits(own.operation)]

        def rank(own: Command) -> tuple[bool, int, bool]:
            shared = stems & {slot.stem for slot in own.form.slots}
            return hints.deletes(own.operation), -len(shared), not own.operation.nouns & form.operation.nouns

        steps = [own for own in self._guesser.samples if own.form is step]
        # What has been seen to come first is waited for.
        return [*steps, *sorted(possible, key=rank)[:_MOST_EARLIER]] if steps or not step else []

    async def _try(self, command: Command) -> bool:
        """With ordinary values; then with dates in the past, the least numbers, other choices, and no values."""
        form, trace = command.form, self._setup if command.kind else self._setup.anew()
        dates = {slot for slot in command.fields if slot.shape == "date"} - form.modest
        with contextlib.suppress(Stuck):
            aim = await trace.aim(command)
            done = await trace.send(command, aim, is_setup=True)
            if not done.worked and dates and not command.kind:
                form.modest |= dates
                done = await trace.send(command, aim)
                form.modest -= set() if done.worked else dates
            if not done.worked and command.amounts:
                command.takes_least = True
                done = await trace.send(command, aim)
            for chosen in () if done.worked or command.kind else _other_choices(command):
                if (done := await trace.send(command, aim, values=chosen)).worked:
                    command.chosen = chosen
                    break
            # The fields in the schema that it shares may all be for other actions.
            if not done.worked and form.operation.action and command.fields and _may_be_a_query(command):
                command.fields, command.takes_least = [], False
                done = await trace.send(command, aim)
            if done.worked:
                self._guesser.samples[command] = done
                self._repertoire.commands.append(command)
                if trace is not self._setup:
                    self._setup.done[:0] = done.lineage
            return done.worked
        return False

    async def _find_an_effect(self, command: Command) -> None:
        """One that has none by itself may have one after another command, or be a query."""
        if await self._has_an_effect(command) or command.kind or command.after:
            return
        if command.amounts and await self._has_an_effect(command, 0):
            return
        for other in self._ways(command.form, needs_another=True):
            if other.after and command not in other.needs and await self._has_an_effect(other):
                vars(command).update(vars(other))
                return
        is_needed = any(command in own.needs for own in self._repertoire.commands)
        wrote = self._guesser.samples[command].result.call.effects.files
        if _may_be_a_query(command) and not (is_needed or wrote):
            self._repertoire.commands.remove(command)
            del self._guesser.samples[command]
            self._repertoire.queries.append(Query(command.form, command.sources, paging.largest_page(command.form)))

    async def _has_an_effect(self, command: Command, turn: int = 1) -> bool:
        trace, queries = self._setup.anew(), self._repertoire.queries
        with contextlib.suppress(Stuck):
            aim = await trace.aim(command)
            before = await trace.observe(queries)
            done = await trace.must(command, aim, 0 if command.takes_least else turn)
            shifts = before.shifts_to(await trace.again(before))
            seen = {shift.after.query for shift in shifts}
            command.shown_by = [query for query in queries if query in seen or query.subject is command]
            command.shown_by = [query for query in command.shown_by if not query.shows_the_hidden] or command.shown_by
            shifts = [shift for shift in shifts if shift.after.query in command.shown_by]
            numbers = (shift for shift in shifts if shift.step and shift.new)
            command.moves_a_number = any(shift.old or shift.place.about.isdisjoint(done.tokens) for shift in numbers)
            command.footprint = {shift.place.names for shift in shifts}
            gained = [shift.place.names for shift in shifts if shift.is_an_addition or shift.old == [None]]
            lost = sum(len(shift.new) < len(shift.old) for shift in shifts)
            # An optional flag may only force it.
            takes_a_value = any(slot.is_required or slot.shape != "flag" for slot in command.fields)
            is_an_edit = takes_a_value or (command.fields and command.edits)
            command.removes = hints.deletes(command.operation) or (lost > len(gained) and not is_an_edit)
            if len(gained) > lost and not command.removes:
                command.lists = {names[:-1] or names or ("",) for names in gained}
            command.states = dict(states_in(shifts))
            sentence = re.fullmatch(r"[^.\n{]{0,200} (\w+)\.", done.result.reply.text)
            command.last_word = sentence[1] if sentence and not command.amounts else ""
            # Without an effect, its reply may have been a refusal in words that we can't read.
            if shifts:
                await self._model.count_as_reached(done.result)
        return bool(command.shown_by)


def _other_choices(command: Command) -> list[dict[Slot, Any]]:
    """The first few of each. Two slots with the same choices, as the ends of a transfer, get different ones."""
    slots = [slot for slot in command.fields if slot.choices[1:] and slot.shape == "choice"]
    each = (slot.choices for slot in slots)
    ways = (values for values in itertools.product(*each) if len({*map(str, values)}) == len(slots))
    return [dict(zip(slots, values, strict=True)) for values in itertools.islice(ways, _MOST_WAYS if slots else 0)]


def has_more_than_texts(layout: Layout) -> bool:
    """Whether a trace could show what the checks of records don't: a number, a link, a state or a promise."""
    forms = [form for form in layout.forms if form.operation.verb not in ("echo", "ping")]
    if not (layout.readers or any(hints.says_it_reads(form.operation) for form in forms)):
        return False
    plain = {reader.form.operation for reader in layout.readers}
    for kind in layout.kinds[:1]:
        editors = (own for own in layout.mutators if own.has_effect and len(own.keys) == 1 and not own.after)
        writers = (kind.form, *(own.form for own in editors if own.text_edits or hints.deletes(own.form.operation)))
        plain |= {form.operation for form in writers if not any(_is_more_than_a_text(slot) for slot in form.slots)}
    return any(form.operation not in plain or refusals(form) for form in forms)


def _is_more_than_a_text(slot: Slot) -> bool:
    return slot.shape in ("number", "date", "time") or (
        slot.shape == "choice" and slot.field.head in ("status", "state")
    )


def _names_something(slot: Slot) -> bool:
    return slot.shape not in ("choice", "flag")


def _turn(form: Form) -> tuple[bool, bool]:
    """What adds comes first, and what deletes last."""
    return hints.deletes(form.operation), not hints.adds(form.operation)


def _chain(command: Command | None) -> list[Command]:
    return [command, *command.needs] if command else []


def _may_be_a_query(command: Command) -> bool:
    return hints.may_read(command.operation) and not any(slot.is_required for slot in command.fields)


def _fields(form: Form, sources: Mapping[Slot, Source], *, is_known_to_write: bool) -> list[Slot]:
    """What is required, and the amounts and times. If that is nothing, the first of the others."""
    free = [slot for slot in form.slots if slot not in sources]
    usable = [slot for slot in free if slot.shape != "fixed" and not slot.field.is_reference]
    usable = [] if hints.may_read(form.operation) and not (form.operation.action or is_known_to_write) else usable
    wanted = [slot for slot in usable if form.operation.action or slot.shape in ("number", "date", "time")]
    return [slot for slot in free if slot.is_required or slot in wanted] or usable[:1]
