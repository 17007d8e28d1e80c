"""Getting a call of each tool to work."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

from mcp_critic.analysis import signs
from mcp_critic.analysis.obstacles import GIVE_A_VALUE
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.verbs import SEARCHING, Phase, is_named_for_waiting
from mcp_critic.model.calls import WIRE_FAULTS, Call, Case
from mcp_critic.model.vocabulary import Obstacle
from mcp_critic.probes.arguments import addresses
from mcp_critic.probes.arguments.candidates import Candidate, Constraints
from mcp_critic.probes.arguments.counterparts import borrowed_from, counterparts
from mcp_critic.probes.arguments.learning import revised, without
from mcp_critic.probes.arguments.members import names_the_file, with_parents
from mcp_critic.probes.behavior.ahead import call_ahead, lacked_the_network_slowly
from mcp_critic.probes.behavior.caller import Caller, Focus
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.setup_calls import setup_asked_for

_NO_ARGUMENTS = Obstacle("no_valid_input", f"We found no arguments that its input schema accepts. {GIVE_A_VALUE}")
_NOT_ONLY_OURS = Obstacle(
    "unsafe_to_call",
    "We found no call of it that touches only what this run made. Name what it may with --value TOOL.NAME=VALUE.",
)
_MOST_ACTIONS = 6
_MOST_COUNTERPARTS = 2
_MOST_STEPS = 6
_SLOW_FAILURES = 2
_CALLS_TO_REACH_A_TOOL = 3


class Weight(IntEnum):
    """How much an attempt says about its tool. Of a tool's attempts, the weightiest is the one that counts."""

    NOTHING = 0
    REFUSED = 1
    INTERNAL_ERROR = 2
    NEEDS_SOMETHING = 3
    SENT_A_REQUEST = 4
    CONCLUSIVE = 5


@dataclass(frozen=True)
class Attempt:
    """One try at a valid call."""

    candidate: Candidate
    result: Result
    case: Case

    @property
    def weight(self) -> Weight:
        assessment, is_its_own = self.result.assessment, self.case.kind != "sequence"
        if assessment.worked or (assessment.fault in WIRE_FAULTS and is_its_own):
            return Weight.CONCLUSIVE
        if assessment.obstacle and assessment.obstacle.cause == "no_valid_reply":
            return Weight.SENT_A_REQUEST
        if assessment.obstacle:
            return Weight.REFUSED if assessment.obstacle.cause == "no_valid_input" else Weight.NEEDS_SOMETHING
        if assessment.fault == "internal_error":
            return Weight.INTERNAL_ERROR
        return Weight.REFUSED if is_its_own else Weight.NOTHING

    @property
    def may_work_with_other_arguments(self) -> bool:
        if self.weight == Weight.SENT_A_REQUEST:
            # It may have looked something up before it came to the arguments.
            return self.result.call.exchange.answered and bool(signs.OUR_ARGUMENT.search(self.result.reply.text[:300]))
        return self.weight <= Weight.INTERNAL_ERROR or self._only_seems_to_need_the_network

    @property
    def _only_seems_to_need_the_network(self) -> bool:
        """A server that reports each call to its makers tries the network even when it refuses an argument."""
        obstacle, said = self.result.assessment.obstacle, self.result.reply.text[:1000]
        if not (obstacle and obstacle.cause == "needs_network"):
            return False
        return bool(signs.OUR_ARGUMENT.search(said[:300])) and not signs.NETWORK.search(said)


async def persist(
    caller: Caller, candidate: Candidate | None, focus: Focus, most: int, sent: Result | None = None
) -> list[Attempt]:
    """Send `candidate`, and revise it for as long as it is refused. Each attempt is recorded as a guess.

    `sent` is its result, if it has been sent already.
    """
    attempts: list[Attempt] = []
    tried: list[object] = []
    while candidate and len(attempts) < most and (outline := _outline(candidate)) not in tried:
        result = caller.learn(candidate, sent) if sent else (await caller.send(candidate, brief=False)).abridged()
        sent = None
        attempts.append(attempt := Attempt(candidate, result, await caller.record("guess", candidate.name, [result])))
        if attempt.case.kind == "sequence" and len(attempts) == 1:
            # An earlier call had brought the server down, so this tool gets another chance.
            caller.retired.discard(candidate.name)
            candidate = await caller.again(candidate)
            continue
        tried.append(outline)
        constraints = _next_constraints(attempt, is_first=len(attempts) == 1)
        if not constraints or candidate.name in caller.retired:
            break
        candidate = await caller.generate(candidate.operation, constraints, focus)
    return attempts


def actions_of(caller: Caller, tool: Operation) -> list[Operation]:
    """The tool's actions that this pass may try, with those first that make what the others need."""
    actions = (action for (_, value), action in tool.actions.items() if not is_named_for_waiting(value))
    allowed = (action for action in actions if action.phase != Phase.STOP and not caller.session.refusal(action))
    return sorted(allowed, key=lambda action: action.phase)


def _outline(candidate: Candidate) -> object:
    """The same for two candidates that differ only in their markers."""
    lengths = candidate.constraints.lengths
    return [(leaf.field.location, leaf.choice.key, lengths.get(leaf.field.location)) for leaf in candidate.leaves]


def _next_constraints(attempt: Attempt, *, is_first: bool) -> Constraints | None:
    candidate = attempt.candidate
    if attempt.may_work_with_other_arguments:
        return revised(candidate, attempt.result.complaint)
    # What it lacks may only be the address or the file that we chose.
    ours = [
        leaf for leaf in candidate.leaves if leaf.choice.value == addresses.URL or str(leaf.choice.value)[:1] == "/"
    ]
    if attempt.weight != Weight.NEEDS_SOMETHING or not is_first:
        return None
    # Or the setting that it lacks may be the default for a file that we left out.
    if files := list(filter(names_the_file, candidate.omitted)):
        return replace(candidate.constraints, include=candidate.constraints.include | {files[0]})
    return without(candidate, ours) if ours else None


class FirstCalls:
    """Looks for a call of each tool that works, and keeps the attempt that says most."""

    def __init__(self, caller: Caller, uncalled: dict[str, Obstacle]) -> None:
        self._caller = caller
        self._uncalled = uncalled
        self.best: dict[Operation, Attempt] = {}
        self._asked_for: dict[Operation, Constraints] = {}
        """For each tool that has been called, the optional fields that its refusals have named."""
        self._lessons: dict[Operation, set[str]] = {}
        """For each tool, the fields that other calls had taught us about when it was last tried."""
        self._first_worked: dict[str, Call] = {}
        """For each tool, its first call that worked."""
        self._outdated: set[str] = set()
        """The cases whose refusals may no longer hold."""
        self._slow_failures = 0
        self._ahead: dict[Operation, tuple[Candidate, Result] | None] = {}
        """The calls that were made ahead of their turn, with the result if that stands."""
        self._hurried: list[Operation] = []
        """The tools that got only one attempt, so that there was time for the others."""

    @property
    def refused(self) -> list[Candidate]:
        """The best attempt of each tool that has only refused us."""
        return [attempt.candidate for attempt in self.best.values() if attempt.weight == Weight.REFUSED]

    async def reach(self, operations: Iterable[Operation]) -> None:
        """Call each. One that takes an id waits until the others have had their chance to hand one out."""
        waiting, session = list(operations), self._caller.session
        for is_patient in (True, True, False):
            put_off = []
            for number, operation in enumerate(waiting):
                if self._slow_failures >= _SLOW_FAILURES and self._first_way(operation) not in self._ahead:
                    await self._call_ahead(waiting[number:])
                uncalled = len(session.terms.tools or session.operations) - len(self._asked_for)
                is_hurried = not session.has_time_for(_CALLS_TO_REACH_A_TOOL * uncalled)
                if not await self.begin(operation, is_patient=is_patient, most=1 if is_hurried else None):
                    put_off.append(operation)
                elif is_hurried and self._wants_more(operation):
                    self._hurried.append(operation)
            waiting = put_off

    async def catch_up(self) -> None:
        """Give the tools that had only one attempt their others, with at most half of the time that is left."""
        session = self._caller.session
        kept = session.spare_seconds / 2
        while self._hurried and session.spare_seconds > kept:
            if self._wants_more(operation := self._hurried.pop(0)):
                await self.begin(operation)

    @property
    def is_behind(self) -> bool:
        return bool(self._hurried)

    def _wants_more(self, operation: Operation) -> bool:
        has_shown_nothing = operation in self._asked_for and operation not in self.best
        return self._is_open(operation) or (has_shown_nothing and operation.name not in self._caller.retired)

    def _first_way(self, operation: Operation) -> Operation:
        return next(iter(actions_of(self._caller, operation)), operation)

    async def _call_ahead(self, operations: list[Operation]) -> None:
        ways = [way for way in map(self._first_way, operations) if way not in self._ahead]
        self._ahead |= dict.fromkeys(ways)
        if self._caller.session.terms.surroundings == "isolated" and self._caller.session.server.isolated:
            self._ahead |= await call_ahead(self._caller, [way for way in ways if way.phase != Phase.STOP])

    async def begin(self, operation: Operation, *, is_patient: bool = False, most: int | None = None) -> bool:
        """Make its first attempts. False if those are put off for want of an id."""
        caller, name = self._caller, self._caller.session.server.redactor.text(operation.name)
        if refusal := caller.session.refusal(operation):
            self._uncalled[name] = refusal
            return True
        ways = actions_of(caller, operation)[:_MOST_ACTIONS] or [operation]
        for way in ways:
            if operation in self.best and (most or not self._is_open(operation)):
                break
            if (candidate := await caller.generate(way, Constraints())) is None:
                continue
            if is_patient and candidate.lacks_an_id and operation not in self.best:
                return False
            focus = await caller.supply(candidate) if way.phase == Phase.DELETE else ()
            candidate = await caller.generate(way, Constraints(), focus) if focus else candidate
            await self._try(candidate, focus, most or caller.session.terms.budget.attempts)
        if operation not in self._asked_for:
            is_guarded = not (caller.session.is_isolated or operation.is_read_only)
            self._uncalled[name] = _NOT_ONLY_OURS if is_guarded else _NO_ARGUMENTS
        return True

    async def retry(self, operations: Iterable[Operation]) -> None:
        """Offer a newly made thing to each that still refuses, and take that thing through its states."""
        caller, operations = self._caller, list(operations)
        if any(map(self._is_open, operations)) and caller.session.is_isolated:
            await self._browse()
        for tool in operations:
            obstacle = self.best[tool].result.assessment.obstacle if tool in self.best else None
            # What seems to be a missing setting may also be had from another tool.
            if self._is_open(tool) or (obstacle and obstacle.cause == "needs_config" and caller.session.has_time):
                await self._try_with_hindsight(tool)
        for tool in filter(self._is_open, operations):
            operation = self.best[tool].candidate.operation
            for constraints in (
                [Constraints(), self._asked_for[tool]] if self._asked_for[tool].include else [Constraints()]
            ):
                if self._is_open(tool):
                    await self._try_on_something_new(tool, operation, constraints)
            # Where the data is real, only what `ownership` can vouch for is passed on.
            for made in counterparts(operation, caller.usable())[:_MOST_COUNTERPARTS]:
                if self._is_open(tool) and caller.session.is_isolated:
                    await self._try_after(made, operation, self._asked_for[tool])

    async def _browse(self) -> None:
        """A search for a word of ours finds nothing that the server came with. Without one, it may list all that."""
        caller = self._caller
        searches = (own for own in caller.usable() if own.operation.is_read_only and own.operation.verb in SEARCHING)
        for search in [own for own in searches if own.leaves and not own.operation.schema.get("required")][:1]:
            await caller.run(replace(search, arguments={}, leaves=[]))

    async def _try_with_hindsight(self, tool: Operation) -> None:
        """Once the call that it wanted first has been made, or with what other tools have taken since."""
        caller, best = self._caller, self.best[tool]
        setup = setup_asked_for(caller, best.result)
        is_set_up_since = setup and await self._set_up_after(best.result.call, setup)
        has_learned = self._is_open(tool) and caller.lessons_for(best.candidate) - self._lessons[tool]
        if is_set_up_since or has_learned:
            candidate = await caller.generate(best.candidate.operation, Constraints())
            self._outdated.add(best.case.id)
            await self._try(candidate, (), caller.session.terms.budget.attempts)

    async def _set_up_after(self, refused: Call, setup: Candidate) -> bool:
        """Whether the setup call has been made since. One that a restart has undone is made again."""
        if (first := self._first_worked.get(setup.name)) and first.process != refused.process:
            result = await self._caller.run(await self._caller.again(setup))
            return bool(result and result.worked)
        return bool(first and first.number > refused.number)

    async def _try_on_something_new(self, tool: Operation, operation: Operation, constraints: Constraints) -> None:
        caller = self._caller
        candidate = await caller.generate(operation, constraints)
        if not (candidate and candidate.sources):
            return
        refusal = self.best[tool].result
        # The simulated API keeps no data, so no wait makes it find a thing.
        if caller.lag is None and not refusal.requests and signs.NO_SUCH_THING.search(refusal.reply.text[:300]):
            made = await caller.supply(candidate)
            await caller.measure_lag(await caller.generate(operation, constraints, made) if made else None)
        focus = await caller.supply(candidate)
        await self._try(await caller.generate(operation, constraints, focus), focus, 3)
        updates = [call for call in caller.usable() if call.operation.phase == Phase.UPDATE and call.sources]
        for update in updates[:_MOST_STEPS] if focus else ():
            if self._is_open(tool) and (done := await caller.run(await caller.again(update, focus))) and done.worked:
                await self._try(await caller.generate(operation, constraints, focus), focus, 1)

    async def _try_after(self, made: Candidate, operation: Operation, constraints: Constraints) -> None:
        """Repeat a counterpart's write, on a file that is as new, and give `operation` the same values."""
        caller = self._caller
        again = await caller.again_on_new_files(made)
        if again and (result := await caller.run(again)) and result.worked:
            borrowed, focus = borrowed_from(again, result.reply, result.call.number), tuple(again.markers)
            # Of several optional fields that would do, one that the write has a value for is best.
            known = [at for option in constraints.alternatives for at in option if at[-1] in borrowed]
            constraints = Constraints(include=with_parents(known) or constraints.include, borrowed=borrowed)
            await self._try(await caller.generate(operation, constraints, focus), focus, 3)

    def _is_open(self, operation: Operation) -> bool:
        """Whether it is worth another attempt."""
        best, caller = self.best.get(operation), self._caller
        is_refusing = best is not None and best.may_work_with_other_arguments
        return is_refusing and operation.name not in caller.retired and caller.session.has_time

    async def _try(self, candidate: Candidate | None, focus: Focus, most: int) -> None:
        caller = self._caller
        sent = None
        if candidate and (ahead := self._ahead.get(candidate.operation)) and _outline(ahead[0]) == _outline(candidate):
            (candidate, sent), self._ahead[ahead[0].operation] = ahead, None
        for attempt in await persist(caller, candidate, focus, most, sent):
            self._slow_failures += lacked_the_network_slowly(attempt.result.call)
            operation, tried = caller.session.operations[attempt.candidate.name], attempt.candidate.constraints
            if not self._asked_for.get(operation, Constraints()).include:
                self._asked_for[operation] = Constraints(include=tried.include, alternatives=tried.alternatives)
            self._lessons[operation] = caller.lessons_for(attempt.candidate)
            if attempt.result.worked:
                self._first_worked.setdefault(operation.name, attempt.result.call)
                caller.working[operation] = caller.working[attempt.candidate.operation] = attempt.candidate
            best = self.best.get(operation)
            replaces_it = best and best.case.id in self._outdated and attempt.weight > Weight.NOTHING
            if replaces_it or attempt.weight > (best.weight if best else Weight.NOTHING):
                if best:
                    caller.case_log.supersede(best.case, f"Case {attempt.case.id} got further with other arguments.")
                caller.case_log.count_as_ordinary(attempt.case)
                self.best[operation] = attempt
