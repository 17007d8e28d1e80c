"""Walking through a server's states in short scenes, each on a few new records, and judging every step."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mcp_critic.probes.state import hints
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.traces.commands import Command, Query, Repertoire
from mcp_critic.probes.traces.trace import Stuck
from mcp_critic.probes.walks.choosing import Chooser
from mcp_critic.probes.walks.making import Aim
from mcp_critic.probes.walks.shrinking import Invariant, Shrinker
from mcp_critic.probes.walks.walk import Move, Step, Walk

_SCENES = 6
_MOVES_A_SCENE = 21
_MOST_KINDS = 3
_MOST_LISTS = 5
_RECORDS = 3
_PARENTS = _CHILDREN = 2
_ATTEMPTS = 3
_REPEATS = 2
_MOST_RESTARTS = 3
_TIGHT_SCENES = (2, 5)
_SCENES_WITH_A_RESTART = (0, 3)


class Explorer:
    """Gives each step to the invariants, and each fault that they see to the shrinker."""

    def __init__(self, model: Model, repertoire: Repertoire, invariants: Sequence[Invariant]) -> None:
        self._model = model
        self._repertoire = repertoire
        self._invariants = invariants
        self._chooser = Chooser(model)
        self._shrinker = Shrinker(model)
        self._repeated: Counter[Command] = Counter()
        self._restarted: list[Command] = []
        self._reads = {
            query: Command(query.form, query.sources, [])
            for query in repertoire.queries
            if query.operation.claims_read_only and not query.shows_the_hidden
        }

    async def run(self) -> None:
        for number in range(_SCENES):
            with contextlib.suppress(Stuck):
                await self._play_a_scene(number)

    async def _play_a_scene(self, number: int) -> None:
        creators = self._creators()
        commands = [own for own in self._commands if all(each in creators for each in (own, *own.needs) if each.kind)]
        witnesses = self._witnesses(commands, with_all=bool(number % 2))
        commands = [own for own in commands if not own.shown_by or any(query in witnesses for query in own.shown_by)]
        walk = Walk(self._model, replace(self._repertoire, noise=set()), witnesses)
        self._chooser.maker.is_tight = number in _TIGHT_SCENES
        for creator in creators:
            await self._create(walk, creator)
        await walk.find_the_noise()
        # A query that is a witness has made its change before it is watched.
        commands += [read for query, read in self._reads.items() if query not in witnesses]
        # What may take away the records at the top waits for the last third.
        lasting = [own for own in commands if own.kind or own.needs[1:] or (own.sources and not own.removes)]
        for left in reversed(range(_MOVES_A_SCENE)):
            if move := self._chooser.next_move(walk, commands if left < _MOVES_A_SCENE / 3 else lasting):
                await self._take(walk, move)
        if number in _SCENES_WITH_A_RESTART and walk.steps and self._may_restart(walk):
            await self._restart(walk)
            for creator in (own for own in creators if not own.sources):
                await self._take(walk, replace(self._chooser.maker.creation(creator, {}, 1), is_watched=True))

    @property
    def _commands(self) -> list[Command]:
        return [*self._repertoire.commands, *self._repertoire.unproven]

    def _creators(self) -> list[Command]:
        """Of the kinds that the least used commands need."""
        chosen: set[Command] = set()
        for command in sorted(self._commands, key=lambda own: self._chooser.uses[own]):
            wanted = chosen | {own for own in (command, *command.needs) if own.kind}
            if len(wanted) <= _MOST_KINDS or not chosen:
                chosen = wanted
        return [own for own in self._repertoire.commands if own in chosen]

    def _witnesses(self, commands: list[Command], *, with_all: bool) -> list[Query]:
        readers = {reader.form for reader in self._model.layout.readers}
        queries = [own for own in self._repertoire.queries if with_all or own.form in readers or not readers]
        lists = sorted((own for own in queries if not own.subject), key=lambda own: -_shown(own, commands))
        return [*_with_flags(lists[:_MOST_LISTS]), *(own for own in queries if own.subject in commands)]

    async def _create(self, walk: Walk, creator: Command) -> None:
        for aim in _aims_for_new_records(walk, creator):
            for attempt in range(_ATTEMPTS):
                self._chooser.note(step := await walk.take(self._chooser.maker.creation(creator, aim, attempt)))
                if step.done.worked:
                    break

    async def _take(self, walk: Walk, move: Move) -> None:
        self._chooser.note(step := await walk.take(move))
        await self._judge(walk, step)
        command = move.command
        if not (step.done.worked and step.shifts) or move.repeats:
            return
        if not step.done.result.stored_files and self._is_due_a_restart(command) and self._may_restart(walk):
            self._restarted.append(command)
            await self._restart(walk)
        elif hints.is_idempotent(command.operation) and self._repeated[command] < _REPEATS:
            self._repeated[command] += 1
            await self._take(walk, replace(move, repeats=move))

    def _may_restart(self, walk: Walk) -> bool:
        is_on_disk = any(result.stored_files for result in walk.calls)
        return is_on_disk and self._model.session.can_reopen

    def _is_due_a_restart(self, command: Command) -> bool:
        return command not in self._restarted and len(self._restarted) < _MOST_RESTARTS

    async def _restart(self, walk: Walk) -> None:
        await walk.restart()
        await self._judge(walk, walk.steps[-1])

    async def _judge(self, walk: Walk, step: Step) -> None:
        for invariant in self._invariants:
            if fault := invariant(walk, step):
                await self._shrinker.report(walk, invariant, fault)


def _shown(query: Query, commands: list[Command]) -> int:
    return sum(query in own.shown_by for own in commands)


def _with_flags(lists: list[Query]) -> Iterator[Query]:
    """Each, and the same with a flag that is off by default, since that may show what has been put away."""
    for query in lists:
        yield query
        flags = (slot for slot in query.form.optional if slot.field.kind == "boolean" and slot.default is False)
        is_alone = [own.form for own in lists].count(query.form) == 1
        if is_alone and hints.says_it_reads(query.operation) and (flag := next(flags, None)):
            yield Query(query.form, query.sources, query.extra | {flag: True}, shows_the_hidden=True)


def _aims_for_new_records(walk: Walk, creator: Command) -> Iterator[Aim]:
    """A few at the top, and two in each of two parents."""
    if not creator.sources:
        yield from ({} for _ in range(_RECORDS))
        return
    for parent, child in itertools.product(range(_PARENTS), range(_CHILDREN)):
        aim: Aim = {}
        for slot, source in creator.sources_by_depth:
            if source.command is None:
                aim[slot] = parent + len(aim)
                continue
            known = [own for thing in aim.values() if isinstance(thing, Move) for own in thing.lineage[1:]]
            things = [own for own in known if own.command is source.command] or walk.made(source.command)
            if not things:
                return
            aim[slot] = things[(parent + (1 + child) * len(aim)) % len(things)]
        yield aim
