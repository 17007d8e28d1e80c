"""Calls with generated arguments, and what is learned from them for the next."""

import copy
import functools
import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

from mcp_critic.analysis.markers import Markers
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.requests import is_a_report
from mcp_critic.analysis.verbs import Phase
from mcp_critic.debug import log
from mcp_critic.model.calls import WIRE_FAULTS, Case, CaseKind, Excuse, Unmet
from mcp_critic.model.cases import Expectation
from mcp_critic.model.text import one_line
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.arguments.candidates import Candidate, Constraints
from mcp_critic.probes.arguments.generator import generate
from mcp_critic.probes.arguments.pool import ValuePool
from mcp_critic.probes.behavior.case_log import CaseLog
from mcp_critic.probes.behavior.confirmation import Confirmer
from mcp_critic.probes.behavior.controls import Controls
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.behavior.session import ToolSession

Focus: TypeAlias = tuple[str, ...]
"""The markers of the things that a call should be about, newest first."""
LAG_SECONDS = 3
"""How long a store may take to show a write."""
_NO_WAIT_SECONDS = 0.04
_MOST_RECREATED = 10
_DEEPEST_SUPPLY = 3
_SLOW_MS = 1000
_MOST_SLOW_CALLS = 3


@dataclass(frozen=True)
class ApiCall:
    """A call that worked with the simulated API's replies."""

    candidate: Candidate
    result: Result

    @property
    def operation(self) -> Operation:
        return self.candidate.operation

    @property
    def name(self) -> str:
        return self.candidate.name


class Caller:
    """Generates candidates, sends them, records the cases, and remembers what worked."""

    def __init__(
        self, session: ToolSession, case_log: CaseLog, seed: int, values: Mapping[str, str] | None = None
    ) -> None:
        self.session = session
        self.case_log = case_log
        self.confirmer = Confirmer(session, case_log)
        self._controls: Controls | None = None
        self.working: dict[Operation, Candidate] = {}
        """A call that worked, for each operation that has had one."""
        self.retired: set[str] = set()
        """The tools that are not called again, since they are broken or slow."""
        self.lag: float | None = None
        """How long to wait for a new thing to be found. None until there was a reason to measure it."""
        self.choices: dict[Operation, list[Constraints]] = {}
        """The variations with one pinned value that worked."""
        self.creators: dict[str, Candidate] = {}
        """The write in which each marker was planted."""
        self.api_calls: dict[Operation, ApiCall] = {}
        """The first of each operation."""
        self.showed_a_key: set[str] = set()
        self._pool = ValuePool(
            seed, list(session.operations.values()), only_ours=not session.is_isolated, values=values or {}
        )
        self._values = values or {}
        self._process = 0
        self._slow_calls = Counter[str]()

    def fork(self, name: str) -> Self:
        """A caller for a strand of that name. It has markers of its own, and a copy of what is known so far."""
        fork = copy.copy(self)
        fork.session = replace(self.session, history=[*self.session.history])
        fork.case_log = self.case_log.fork()
        fork.confirmer = self.confirmer.fork(fork.session, fork.case_log)
        fork.working, fork.creators, fork.retired = {**self.working}, {**self.creators}, {*self.retired}
        fork._pool = copy.copy(self._pool)
        fork._pool.markers = Markers(f"{self._pool.seed} {name}")
        return fork

    def join(self, fork: "Caller") -> None:
        """Take in a fork's calls and cases."""
        known = {call.number for call in self.session.history}
        self.session.history += [call for call in fork.session.history if call.number not in known]
        self.case_log.join(fork.case_log)
        self.retired |= fork.retired

    def usable(self) -> list[Candidate]:
        """A working call of each tool that is still in use, in the order in which the server lists them."""
        listed = self.session.operations.values()
        return [self.working[tool] for tool in listed if tool in self.working and tool.name not in self.retired]

    def use_controls(self, *, sees_files: bool) -> None:
        """From now on, compare each result that could be a refusal with the reply to input that cannot work."""

        async def record(control: Result) -> None:
            await self.record("control", control.call.tool, [control], "a thing that doesn't exist")

        self._controls = Controls(self.session, record, sees_files=sees_files)

    def would_wait(self, candidate: Candidate, arguments: JsonObject) -> bool:
        """Whether a sound tool may take long over these arguments, which are the candidate's with some made bad."""
        return False

    def blank_pool(self) -> ValuePool:
        """One with the user's values and the choices that were accepted, and no thing that an earlier call made."""
        pool = ValuePool(self._pool.seed, list(self.session.operations.values()), values=self._values)
        pool.accepted = {**self._pool.accepted}
        return pool

    def lessons_for(self, like: Candidate) -> set[str]:
        return self._pool.lessons_for(like)

    def new_marker(self) -> str:
        return self._pool.markers.new()

    def new_copy(self, suffix: str) -> str:
        """The name of a file of that type, which no call has changed."""
        return self._pool.new_copy(suffix)

    def new_folder(self, kind: Literal["folder", "repository"]) -> str:
        return self._pool.new_copy("").replace("copy", kind, 1)

    async def generate(self, operation: Operation, constraints: Constraints, focus: Focus = ()) -> Candidate | None:
        """Arguments for the process that the next call goes to. None if its schema accepts none of ours."""
        if (process := await self.session.process()) != self._process:
            restarted, self._process = bool(self._process), process
            if restarted and self.session.is_isolated:
                await self._recreate()
        return generate(operation, self._pool, constraints, focus)

    async def again(self, like: Candidate, focus: Focus = (), **changes: Any) -> Candidate | None:
        """A candidate like an earlier one, with new markers. `changes` are fields of `Constraints`."""
        return await self.generate(like.operation, replace(like.recipe, **changes), focus)

    async def again_on_new_files(self, like: Candidate) -> Candidate | None:
        return await self.generate(like.operation, self._pool.with_new_copies(like), await self.supply(like))

    async def send(
        self,
        candidate: Candidate,
        *,
        expect: Sequence[Expectation] = (),
        within: float = 0,
        may_fail: bool = False,
        brief: bool = True,
    ) -> Result:
        """Make the call, and learn from it. It is up to whoever asked to record it."""
        if self.lag and not within and any(seen.about for seen in candidate.sources):
            within = self.lag
        request = Request(candidate.operation, candidate.arguments, candidate.links, expect, within, may_fail, brief)
        review = functools.partial(self._controls.review, candidate) if self._controls and not expect else None
        return self.learn(candidate, await self.session.call(request, review))

    def learn(self, candidate: Candidate, result: Result, *, timed: bool = True) -> Result:
        """Keep the values of a call that worked, and retire a tool that broke or is slow."""
        if log.isEnabledFor(logging.DEBUG):
            self._log_arguments(candidate, result.call.number)
        if result.worked:
            self._pool.learn(candidate, result.reply, result.call.number)
            if self._calls_its_api(result):
                self.api_calls.setdefault(candidate.operation, ApiCall(candidate, result))
            self.creators.update(dict.fromkeys(candidate.markers, candidate.without_long_texts()))
        else:
            self._pool.learn_from_a_refusal(candidate, result.reply)
        name, exchange = candidate.name, result.call.exchange
        if timed and exchange.duration_ms > _SLOW_MS:
            self._slow_calls[name] += 1
        if result.assessment.fault in WIRE_FAULTS or not exchange.answered:
            self.retired.add(name)
        elif result.worked and "made_up" in result.call.answers:
            # What it stores or returns may come from our answer, in place of the arguments that the checks look for.
            self.retired.add(name)
            self.case_log.leave_out(
                f"{one_line(result.call.tool, 60)} asks the user or a model for values, and got only its first calls."
            )
        elif result.worked and result.call.as_task and result.call.process != self._process:
            self.retired.add(name)
            self.case_log.leave_out(
                f"{one_line(result.call.tool, 60)} runs only in the stateless revision, and got only its first calls."
            )
        elif self._slow_calls[name] >= (1 if result.call.as_task and result.worked else _MOST_SLOW_CALLS):
            self.retired.add(name)
            self.case_log.leave_out(f"{one_line(result.call.tool, 60)} is slow, and got only its first calls.")
        return result

    async def record(
        self,
        kind: CaseKind,
        tool: str,
        results: Sequence[Result],
        name: str | None = None,
        excuse: str | None = None,
        *,
        property_name: str | None = None,
    ) -> Case:
        """Make a case of some calls. Whatever its kind, a crash, a hang or an invalid result in it is confirmed."""
        calls = [result.call for result in results]
        # After a restart, nothing that was written before can be expected.
        is_unbroken = len({call.process for call in calls}) == 1
        unmet = [
            Unmet(step=number, tool=result.call.tool, expected=expected, observed=observed)
            for number, result in enumerate(results, 1)
            for expected, observed in result.unmet
            if result.call.expect and is_unbroken
        ]
        tool, excused = self.session.server.redactor.text(tool), Excuse(excuse) if excuse else None
        case = self.case_log.add(
            Case(
                id="",
                kind=kind,
                tool=tool,
                name=name,
                calls=calls,
                unmet=unmet,
                excuse=excused,
                property_name=property_name,
            )
        )
        assessment = case.assessment
        if assessment.fault and assessment.fault in WIRE_FAULTS and not assessment.obstacle:
            return await self.confirmer.confirm_fault(case, assessment.fault)
        return case

    async def run(self, candidate: Candidate | None) -> Result | None:
        """Send a candidate as a setup case of its own."""
        if candidate is None or candidate.name in self.retired:
            return None
        result = await self.send(candidate)
        await self.record("setup", candidate.name, [result])
        return result

    async def supply(self, like: Candidate, depth: int = 0) -> Focus:
        """Make anew the things that `like` referred to, and return their markers."""
        focus: Focus = ()
        markers = (marker for seen in like.sources for marker in sorted(seen.about))
        creators = {creator.operation: creator for marker in markers if (creator := self.creators.get(marker))}
        creators.pop(like.operation, None)
        if depth < _DEEPEST_SUPPLY:
            for creator in creators.values():
                focus = await self._create(creator, depth + 1) + focus
        await self.refresh(like, focus)
        return focus

    async def refresh(self, like: Candidate, focus: Focus) -> None:
        """Call again the readers that `like` got values from. Some stores tell a thing's id only when they list it."""
        if not focus:
            return
        for name in dict.fromkeys(seen.tool for seen in like.sources):
            reader = self.session.operations[name]
            if reader in self.working and reader.phase == Phase.READ:
                await self.run(await self.again(self.working[reader], focus))

    async def measure_lag(self, candidate: Candidate | None) -> None:
        """See if the store is just slow. `candidate` asks for a new thing, of a tool that has found none so far."""
        if candidate is None or self.lag is not None:
            return
        started = time.monotonic()
        result = await self.send(candidate, within=LAG_SECONDS)
        waited = time.monotonic() - started - result.call.exchange.duration_ms / 1000
        self.lag = min(LAG_SECONDS, round(2 * waited + 0.2, 1)) if result.worked and waited > _NO_WAIT_SECONDS else 0
        await self.record("setup", candidate.name, [result])

    def _calls_its_api(self, result: Result) -> bool:
        """A tool that works with no network, and then only reports its use, doesn't."""
        name = result.call.tool
        sent = [request for request in result.requests if not request.signs_in]
        if not sent or not all(is_a_report(request, name) for request in sent):
            return bool(sent)
        return not any(
            call.tool == name and call.assessment.worked and not call.requests for call in self.session.history
        )

    def _log_arguments(self, candidate: Candidate, number: int) -> None:
        for leaf in candidate.leaves:
            value = self.session.server.redactor.excerpt(repr(leaf.choice.value), 100)
            log.debug(
                "call %d: %s = %s, from %s", number, ".".join(map(str, leaf.field.location)), value, leaf.choice.why
            )

    async def _create(self, like: Candidate, depth: int) -> Focus:
        subject = await self.supply(like, depth)
        candidate = await self.again(like, subject)
        result = await self.run(candidate)
        return (*candidate.markers, *subject) if candidate and result and result.worked else ()

    async def _recreate(self) -> None:
        """A new process has none of what we had made."""
        self._pool.memory.clear()
        for creator in list({call.operation: call for call in self.working.values() if call.markers}.values())[
            :_MOST_RECREATED
        ]:
            if creator.name not in self.retired:
                await self.run(generate(creator.operation, self._pool, creator.recipe))
