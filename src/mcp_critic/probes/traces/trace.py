"""One short sequence of commands on things of its own, with the means to observe them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from mcp_critic.analysis.claims import PlainResult
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Key, Record, keys_in_reply, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.traces.commands import Command, Query, Repertoire, Source
from mcp_critic.probes.traces.facts import facts_in
from mcp_critic.probes.traces.observations import Observation, Reading, Shift

_SETUP_TURN = 2


class Stuck(Exception):
    """A call that the trace needed was refused, or its queries don't show the same twice."""


class NeedsAnEmptyServer(Stuck):
    """The records of earlier traces are in the way."""


@dataclass(eq=False)
class Done:
    """One command that was sent."""

    command: Command
    aim: "Aim"
    values: dict[Slot, Any]
    result: Result
    keys: dict[str, Key] = field(default_factory=dict)
    record: Record | None = None

    @property
    def worked(self) -> bool:
        return self.result.worked

    @property
    def says_done(self) -> bool:
        """Whether it claims in so many words to have done it."""
        plain = PlainResult(self.result.call, self.command.operation)
        said = plain.text[:300]
        reply = self.result.reply
        is_echoed = reply.data and self.tokens and all(map(reply.shows, self.tokens))
        is_claimed = plain.claim == "done" or hints.CLAIMS_IN_JSON.search(said) or is_echoed
        return bool(self.worked and is_claimed) and not hints.DID_NOTHING.search(said) and "already" not in said.lower()

    @property
    def spins_off(self) -> bool:
        """Whether its reply is a record like the one that it was aimed at, under another id."""
        records = (thing.record for thing in self.aim.values() if isinstance(thing, Done) and thing.record)
        return any(own.has_another_id_in(self.keys) and self.result.reply.shows(own.marker) for own in records)

    @property
    def lineage(self) -> "list[Done]":
        """Itself, and then the calls that it built on."""
        earlier = (own for thing in self.aim.values() if isinstance(thing, Done) for own in thing.lineage)
        return list(dict.fromkeys([self, *earlier]))

    @property
    def own_values(self) -> dict[Slot, Any]:
        """Those that name nothing."""
        return {slot: value for slot, value in self.values.items() if slot not in self.command.sources}

    @property
    def names(self) -> set[str]:
        """The words of ours in it and in the calls that it built on."""
        return {token for own in self.lineage for token in own.tokens}

    @property
    def tokens(self) -> set[str]:
        return tokens_in(list(self.own_values.values()))


Aim: TypeAlias = Mapping[Slot | None, Done | int]
"""For each source, the call whose key it gets, or the place among the seeded values. Under None, what came before."""


class Trace:
    """Makes what a command needs when it is first needed, and keeps it for the later ones."""

    def __init__(
        self, model: Model, repertoire: Repertoire, *, is_careful: bool = False, most_subjects: int = 3
    ) -> None:
        """A careful one makes each observation twice, and gives up if the two differ."""
        self._most_subjects = most_subjects
        self.model = model
        self.repertoire = repertoire
        self.done: list[Done] = []
        self._is_careful = is_careful
        self._readings = Observation()
        self._fixed: Values = {}

    def anew(self, values: Values | None = None) -> "Trace":
        """One in the same process, with things of its own. Its calls get `values` in those slots."""
        other = Trace(self.model, self.repertoire, is_careful=self._is_careful)
        other._fixed = values or {}
        other._readings = self._readings
        return other

    async def aim(self, command: Command, at: Done | None = None) -> Aim:
        """At the things of `at` where they fit, and otherwise at the trace's first. Two like slots get two things."""
        known = at.lineage if at else []
        aim: dict[Slot | None, Done | int] = {}
        wanted: list[tuple[Slot | None, Source]] = [(None, Source(command.after))] if command.after else []
        wanted += command.sources_by_depth
        for slot, source in wanted:
            taken = [aim[other] for other, like in wanted if other in aim and like == source]
            if source.command is None:
                aim[slot] = len(taken)
                continue
            fitting = (own for own in (*known, *self.done) if own.command is source.command and own not in taken)
            aim[slot] = thing = next(fitting, None) or await self.make(source.command, next(iter(known), None))
            known += thing.lineage
        return aim

    async def varied(self, aim: Aim, slot: Slot, nth: int = 1) -> Aim:
        """With another thing in that slot."""
        thing = aim[slot]
        if isinstance(thing, int):
            return {**aim, slot: thing + nth}
        other = await self.must(thing.command, thing.aim, _SETUP_TURN, is_setup=True)
        return {own: other if same is thing else same for own, same in aim.items()}

    async def make(self, command: Command, at: Done | None = None, values: Values | None = None) -> Done:
        """For other commands to work on. Its numbers are large, so that it has room for them."""
        return await self.must(command, await self.aim(command, at), _SETUP_TURN, values, is_setup=True)

    async def must(
        self, command: Command, aim: Aim, turn: int = 0, values: Values | None = None, *, is_setup: bool = False
    ) -> Done:
        done = await self.send(command, aim, turn, values, is_setup=is_setup)
        if not done.worked:
            is_used_up = command.uses_what_is_there and command.shown_by and not (self._is_careful or values)
            self.model.is_crowded |= bool(is_used_up)
            raise NeedsAnEmptyServer if is_used_up else Stuck
        return done

    async def send(
        self,
        command: Command,
        aim: Aim,
        turn: int = 0,
        values: Values | None = None,
        *,
        is_setup: bool = False,
        marker: str = "",
    ) -> Done:
        """`turn` picks its numbers. A value of None in `values` leaves its field out."""
        if command.tool in self.model.caller.retired:
            raise Stuck
        marker = marker or self.model.caller.new_marker()
        sent = {**self.values_for(command, aim, turn, marker, is_setup=is_setup), **(values or {})}
        sent = {slot: value for slot, value in sent.items() if value is not None}
        self._readings.clear()
        done = Done(command, aim, sent, await self.model.write(command.form, sent))
        if done.worked:
            await self._keep(done, marker)
        return done

    async def send_together(self, command: Command, calls: Sequence[Values]) -> list[Result]:
        self._readings.clear()
        return await self.model.write_together(command.form, calls, ())

    def values_for(self, command: Command, aim: Aim, turn: int, marker: str, *, is_setup: bool = False) -> Values:
        """Choices and flags are their defaults, or the same each time, so its records are counted together."""
        form, values = command.form, dict[Slot, Any]()
        for slot in command.fields:
            is_a_stock = is_setup and command.kind and not (command.sources or command.takes_least)
            if slot in command.chosen:
                values[slot] = command.chosen[slot]
            elif slot.shape == "number" and not is_a_stock:
                values[slot] = command.amount(slot, 0 if is_setup and command.uses_what_is_there else turn)
            elif command.kind and slot.shape in ("choice", "flag") and slot.default is not None:
                values[slot] = slot.default
            elif slot.shape == "flag" and slot.is_required:
                values[slot] = True
            else:
                values[slot] = form.value(slot, 0 if command.kind else 1, self.model.token(marker))
        if dates := [slot for slot in command.fields if slot.shape == "date"]:
            # A move gets a day that no record of its kind has.
            dated = (own.form for own in command.needs[:1] if not command.kind and with_stem(own.fields, dates[0].stem))
            day = self.model.next_turn(next(dated, form))
            values |= {slot: form.value(slot, day, "") for slot in dates}
        values |= {slot: value for slot, value in self._fixed.items() if slot in values}
        return values | {slot: _key_of(source, aim[slot]) for slot, source in command.sources.items()}

    async def _keep(self, done: Done, marker: str) -> None:
        given = {
            slot: value if isinstance(value, Key) else Key(slot.stem, value) for slot, value in done.values.items()
        }
        done.keys = {f"given {slot.stem}": key for slot, key in reversed(given.items())}
        done.keys |= dict(keys_in_reply(done.result))
        if kind := done.command.kind:
            parents = [thing.record for thing in done.aim.values() if isinstance(thing, Done) and thing.record]
            record = Record(kind, marker, done.own_values, parents, done.result)
            done.record = await self.model.adopt(record, {slot: given[slot] for slot in kind.references})
            done.keys |= record.keys
        self.done.append(done)

    def queries_for(self, *commands: Command) -> list[Query]:
        return list(dict.fromkeys(query for command in commands for query in command.shown_by))

    async def observe(self, queries: Iterable[Query]) -> Observation:
        """Each query, about the first of the trace's things that it can be asked about."""
        return await self._read_all([(query, values) for query in queries for values in self._questions(query)])

    async def read(self, query: Query) -> Reading:
        """Its first question."""
        for reading in (await self.observe([query])).values():
            return reading
        raise Stuck

    async def send_query(self, query: Query) -> Result:
        """Its first question, just once, as for a query that may change something."""
        for values in self._questions(query):
            return await self.model.send(query.form, values)
        raise Stuck

    async def again(self, observation: Observation) -> Observation:
        return await self._read_all([(own.query, own.values) for own in observation.values()])

    async def ask(self, reading: Reading, values: Values) -> Reading:
        """The same question, with further arguments."""
        (answer,) = (await self._read_all([(reading.query, {**reading.values, **values})])).values()
        return answer

    async def unsteady(self, observation: Observation) -> list[Shift]:
        """What differs when the same questions are asked again, with no command between."""
        self._readings.clear()
        return observation.shifts_to(
            Observation([await self._read(own.query, own.values) for own in observation.values()])
        )

    def forget_readings(self) -> None:
        self._readings.clear()

    def restart_next(self) -> None:
        self._readings.clear()
        self.model.restart_next()

    def _questions(self, query: Query) -> Iterator[Values]:
        if query.tool in self.model.caller.retired:
            return
        if (subject := query.subject) is None:
            for nth in range(2 if query.sources else 1):
                yield query.extra | {slot: _key_of(source, nth) for slot, source in query.sources.items()}
        for done in [own for own in self.done if own.command is subject][: self._most_subjects]:
            values = dict(query.extra)
            for slot, source in query.sources.items():
                fitting = (own for own in (*done.lineage, *self.done) if own.command is source.command)
                if (thing := next(fitting, None) if source.command else 0) is None:
                    return
                values[slot] = _key_of(source, thing)
            yield values

    async def _read_all(self, questions: list[tuple[Query, Values]]) -> Observation:
        known = {*self._readings}
        observation = Observation([await self._read(query, values) for query, values in questions])
        if self._is_careful and not known.issuperset(observation):
            kept = Observation(self._readings)
            if await self.unsteady(observation):
                raise Stuck
            self._readings.update(kept)
        return observation

    async def _read(self, query: Query, values: Values) -> tuple[str, Reading]:
        """It is asked once between two commands."""
        question = (
            f"{query!r} {query.form.arguments({slot: getattr(own, 'value', own) for slot, own in values.items()})}"
        )
        if question not in self._readings:
            result = await self.model.send(query.form, values)
            facts, noise = facts_in(result.reply) if result.worked else {}, self.repertoire.noise
            steady = {place: own for place, own in facts.items() if place.names not in noise} if noise else facts
            self._readings[question] = reading = Reading(query, values, result, steady)
            if query.extra:
                self.model.note_a_page(query.extra, reading.markers)
        return question, self._readings[question]


def _key_of(source: Source, thing: Done | int) -> Key:
    if isinstance(thing, int):
        return Key("", source.seeded[thing % len(source.seeded)])
    if source.key not in thing.keys or (thing.record and thing.record.is_misplaced and thing.keys[source.key].call):
        raise Stuck
    return thing.keys[source.key]
