"""A sequence of moves in one process, with what the queries show before and after each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state.field_hints import is_dry_run
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import markers_of
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.bookkeeping import is_of_the_past
from mcp_critic.probes.traces.commands import Command, Query, Repertoire
from mcp_critic.probes.traces.observations import Observation, Shift
from mcp_critic.probes.traces.trace import Aim, Done, Stuck, Trace

_MOST_SUBJECTS = 4


@dataclass(eq=False)
class Move:
    """One call, in a form that another process can make again with the ids that it hands out."""

    command: Command
    aim: "Mapping[Slot, Move | int]"
    """For each source, the move whose key it gets, or the place among the seeded values."""
    values: Values
    marker: str
    is_watched: bool = True
    repeats: "Move | None" = None
    then_restarts: bool = False

    @cached_property
    def things(self) -> "list[Move]":
        return [own for own in self.aim.values() if isinstance(own, Move)]

    @cached_property
    def lineage(self) -> "list[Move]":
        """Itself, and then the moves that it builds on."""
        return list(dict.fromkeys([self, *(own for thing in self.things for own in thing.lineage)]))

    @cached_property
    def targets(self) -> "list[Move]":
        """The things that it names, without those that only say where another of them is."""
        holders = {own for thing in self.things for own in thing.lineage[1:]}
        return [thing for thing in dict.fromkeys(self.things) if thing not in holders]

    @property
    def dry_run(self) -> Slot | None:
        """The flag with which it asks only for a preview."""
        return next((slot for slot, value in self.values.items() if value is True and is_dry_run(slot.field)), None)

    @cached_property
    def borrowed(self) -> set[str]:
        """The markers of the earlier moves whose texts it uses again."""
        return markers_of(list(self.values.values())) - {self.marker}


@dataclass(eq=False)
class Step:
    """A move that was made. The observations are empty if it wasn't watched."""

    move: Move
    before: Observation
    done: Done
    after: Observation
    restarted: Observation = field(default_factory=Observation)
    """After the restart that followed it, if one did."""

    @cached_property
    def shifts(self) -> list[Shift]:
        return [own for own in self.before.shifts_to(self.after) if not is_of_the_past(own.place, self.move.command)]


class Walk:
    """Makes moves on things of its own."""

    def __init__(
        self, model: Model, repertoire: Repertoire, witnesses: Sequence[Query], *, is_careful: bool = False
    ) -> None:
        self.model = model
        self.witnesses = witnesses
        self.steps: list[Step] = []
        self.calls: list[Result] = []
        """Those that led to the present state: the moves, and the first after each restart."""
        self._repertoire = repertoire
        self._trace = Trace(model, repertoire, is_careful=is_careful, most_subjects=_MOST_SUBJECTS)

    def again_in(self, model: Model) -> "Walk":
        """An empty one with the same witnesses, which makes sure of each observation."""
        return Walk(model, replace(self._repertoire), self.witnesses, is_careful=True)

    async def find_the_noise(self) -> None:
        shifts = await self._trace.unsteady(await self._trace.observe(self.witnesses))
        self._repertoire.noise |= {shift.place.names for shift in shifts}
        self._trace.forget_readings()

    def made(self, command: Command | None) -> list[Move]:
        """The things that the command has made."""
        return [step.move for step in self.steps if step.move.command is command and step.done.worked]

    def step_of(self, move: Move) -> Step:
        for step in self.steps:
            if step.move is move and step.done.worked:
                return step
        raise Stuck

    async def take(self, move: Move) -> Step:
        aim: Aim = {slot: own if isinstance(own, int) else self.step_of(own).done for slot, own in move.aim.items()}
        before = await self._trace.observe(self.witnesses if move.is_watched else ())
        done = await self._trace.send(move.command, aim, 0, move.values, marker=move.marker)
        self.calls.append(done.result)
        self.steps.append(step := Step(move, before, done, await self._trace.again(before)))
        if move.then_restarts:
            await self.restart()
        return step

    async def restart(self) -> None:
        """After the last step."""
        step = self.steps[-1]
        step.move.then_restarts = True
        self._trace.restart_next()
        step.restarted = await self._trace.again(step.after)
        self.calls += [own.result for own in step.restarted.values() if own.result.call.restart]
