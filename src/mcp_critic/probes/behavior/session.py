"""Making calls, and keeping a record of each."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mcp_critic.analysis import signs
from mcp_critic.analysis.assessment import assess
from mcp_critic.analysis.background import are_incidental
from mcp_critic.analysis.databases import is_locked_out
from mcp_critic.analysis.operations import Operation, Operations
from mcp_critic.analysis.poisoning.injection import injected
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.results import result_problems
from mcp_critic.analysis.verbs import Phase
from mcp_critic.cases.expectations import shortfalls
from mcp_critic.debug import log
from mcp_critic.deploy.launch.server import Instance, Server
from mcp_critic.model.calls import Assessment, Call
from mcp_critic.model.cases import WORKSPACE, Expectation, Scenario, as_template
from mcp_critic.model.effects import NO_EFFECTS
from mcp_critic.model.errors import Blocked
from mcp_critic.model.events import Listener, ToolCalled
from mcp_critic.model.exchanges import Exchange
from mcp_critic.model.keys import is_surely_secret, keys_in
from mcp_critic.model.limits import KIB
from mcp_critic.model.passes import Pass
from mcp_critic.model.protocol import STATELESS_VERSION
from mcp_critic.model.values import map_strings, percentile
from mcp_critic.model.vocabulary import Obstacle
from mcp_critic.model.web import ApiReply, ApiRequest, CallInProgress
from mcp_critic.probes.behavior.consent import Consent
from mcp_critic.probes.behavior.replying import ReplyFinder
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.browser.checks import browser_shortfalls, wait_for_the_site
from mcp_critic.probes.database.watch import DatabaseWatch, reseed
from mcp_critic.probes.workspace.copies import make_copy, named_copies
from mcp_critic.probes.workspace.reading import read_files
from mcp_critic.probes.workspace.watch import WorkspaceWatch, patterns_of
from mcp_critic.wire.tasks import demands_the_extension

_R = TypeVar("_R", Expectation, ApiReply)
_UNSAFE = Obstacle("unsafe_to_call", "It could change something real. Pass --allow-writes if it may.")
_FIRST_RETRY_SECONDS = 0.05
_ROOTS_SECONDS = 1
# What a call costs us, beyond the wait for its reply: at once, and at the run's end.
OWN_SECONDS, _JUDGING_SECONDS = 0.002, 0.0003
_PACED_CALLS = 50


@dataclass
class ToolSession:
    """Calls a server's tools on the terms of one pass, across however many restarts that takes."""

    server: Server
    operations: Operations
    listener: Listener
    terms: Pass
    reserve: float
    """The seconds at the run's end that are kept for a call that hangs, its confirmation, and the protocol's checks."""
    history: list[Call] = field(default_factory=list)
    """Every call so far, in all passes."""
    reply_finder: ReplyFinder | None = None
    consent: Consent = field(default_factory=Consent)
    _side: Instance | None = None
    _side_lifetime: contextlib.AsyncExitStack | None = None
    _numbers: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))
    _instances: list[Instance] = field(default_factory=list)
    _clean: set[int] = field(default_factory=set)
    _copies: set[tuple[int, str]] = field(default_factory=set)

    @property
    def is_isolated(self) -> bool:
        return self.terms.is_isolated

    def redacted(self, scenario: Scenario) -> Scenario:
        return msgspec.convert(self.server.redactor.value(msgspec.to_builtins(scenario)), Scenario)

    def refusal(self, operation: Operation) -> Obstacle | None:
        """Why this pass won't call it, if it won't."""
        return None if self.terms.may_write or operation.is_read_only else _UNSAFE

    @property
    def has_time(self) -> bool:
        """Whether there is time for more than each tool's first calls."""
        return self.spare_seconds > 0

    @property
    def spare_seconds(self) -> float:
        """What is left of the run, less the reserve and the time that judging and saving its calls will take."""
        return self.server.seconds_left - self.reserve - len(self.history) * _JUDGING_SECONDS

    def has_time_for(self, calls: int) -> bool:
        """Whether that many more would fit, if they took as long as is usual of the latest."""
        latest = [call.exchange.duration_ms / 1000 for call in self.history[-_PACED_CALLS:]]
        return calls * (percentile(latest or [0], 0.5) + OWN_SECONDS) < self.spare_seconds

    @contextlib.asynccontextmanager
    async def fresh(self, mode: str = "") -> AsyncIterator["ToolSession"]:
        """A session on a process of its own, which is not restarted."""
        async with contextlib.AsyncExitStack() as lifetime:
            instance = await lifetime.enter_async_context(self.server.fresh_in(mode) if mode else self.server.fresh())
            if not instance.ready:
                raise Blocked("unavailable", "A second process of the server didn't start.")
            yield replace(self, _side=instance, _side_lifetime=lifetime)

    def on(self, instance: Instance, operations: Operations) -> "ToolSession":
        """A session on an instance that the caller has opened, and that lists these operations."""
        return replace(self, operations=operations, reply_finder=None, _side=instance, _instances=[instance])

    @property
    def can_reopen(self) -> bool:
        """Whether its process can be stopped, and started again with the same files."""
        side = self._side
        return bool(side and side.process and not side.http and self.terms.surroundings == "isolated")

    async def _reopen(self) -> None:
        """The new process takes the old one's number, since what was written before can still be expected."""
        assert self._side_lifetime
        number = self._number_of(old := await self._instance())
        successor = await self.server.successor_of(old)
        await self._side_lifetime.aclose()
        self._side = self._instances[number - 1] = await self._side_lifetime.enter_async_context(successor)
        await self._let_settle(self._side)

    async def reseed(self) -> None:
        """Put back the seeded data of its database, if it has one."""
        if self.terms.surroundings == "service" and (instance := self._side or self.server.current):
            await reseed(instance)

    async def restart(self) -> None:
        """Give the next call a new process."""
        (await self._instance()).broken = True

    async def process(self) -> int:
        """The number of the process that the next call goes to."""
        return self._number_of(await self._instance())

    async def exits_within(self, seconds: float) -> bool:
        process = (await self._instance()).process
        return await process.exits_within(seconds) if process else False

    async def files(self, pattern: str) -> dict[str, str]:
        """The text of the workspace's files that fit `pattern`."""
        return _files(await self._instance(), pattern)

    async def workspace(self, naming: Any = ()) -> Path | None:
        """Where the next call's workspace is on this machine, once it has the copies that `naming` refers to."""
        instance = await self._instance()
        self._make_copies(instance, naming)
        return _on_host(instance)

    async def call(self, request: Request, review: Callable[[Result], Awaitable[Assessment]] | None = None) -> Result:
        """Make the call, and repeat it for as long as the request lets its expectations take.

        `review` can make further calls to settle the assessment, before anything else sees it.
        """
        if request.restart:
            await self._reopen()
        instance, deadline, pause = await self._instance(), time.monotonic() + request.within, _FIRST_RETRY_SECONDS
        result = await self._send_until_answered(instance, request)
        if stateless := await self._instance_for_tasks(instance, result):
            instance, result = stateless, await self._send(stateless, request)
        while result.call.exchange.answered:
            left = max(deadline - time.monotonic() if result.unmet else 0, _left_to_take_roots(instance, result))
            if left <= 0:
                break
            await asyncio.sleep(min(pause, left))
            result, pause = await self._send(instance, request), pause * 2
        if review:
            result = replace(result, call=msgspec.structs.replace(result.call, assessment=await review(result)))
        # Each further write would wait for the lock, and fail.
        instance.broken |= self.is_isolated and is_locked_out(result.call)
        return self._noted(result)

    async def _instance_for_tasks(self, instance: Instance, result: Result) -> Instance | None:
        """A server of both eras may run its tasks only in the stateless one."""
        is_elsewhere = instance.session.version != STATELESS_VERSION and demands_the_extension(result.call.exchange)
        if not is_elsewhere or instance.mode or not (stateless := await self.server.stateless()).ready:
            return None
        if not any(known is stateless for known in self._instances):
            self._instances.append(stateless)
        return stateless

    async def _send_until_answered(self, instance: Instance, request: Request) -> Result:
        """Where the simulated API makes up the replies, the call is made until it gets some that it can use."""
        if self.reply_finder is None or request.api:
            return await self._send(instance, request)

        async def send() -> Result:
            return await self._send(await self._instance(), request)

        return await self.reply_finder.with_fitting_reply(request.operation.tool, send)

    async def together(self, requests: Sequence[Request]) -> list[Result]:
        """Make the calls all at once."""
        instance = await self._instance()
        start = asyncio.Barrier(len(requests) or 1)
        sending = (self._send(instance, request, start, parallel=index > 0) for index, request in enumerate(requests))
        return [self._noted(result) for result in await asyncio.gather(*sending)]

    async def _instance(self) -> Instance:
        instance = self._side or await self.server.running()
        if not any(known is instance for known in self._instances):
            self._instances.append(instance)
            self.server.expect_another()
            await self._let_settle(instance)
        return instance

    async def _let_settle(self, instance: Instance) -> None:
        """As clients do, list the tools first. A server that meanwhile asks for our roots needs a moment for them."""
        session = instance.session
        if instance.record.purpose != "attempt":
            await session.request("tools/list", {}, self.server.start_timeout)
        if session.roots_given_at:
            await asyncio.sleep(session.roots_given_at + _FIRST_RETRY_SECONDS - time.monotonic())

    def _make_copies(self, instance: Instance, naming: Any) -> None:
        """Make each copy of a fixture once for a process, so that one which a tool has deleted stays deleted."""
        process = instance.process
        for name in named_copies(naming):
            if process and process.workspace_on_host and (key := (self._number_of(instance), name)) not in self._copies:
                self._copies.add(key)
                for made in make_copy(process.workspace_on_host, name):
                    if process.observer:
                        process.observer.disown(f"{WORKSPACE}/{made}")

    def _number_of(self, instance: Instance) -> int:
        return next(number for number, known in enumerate(self._instances, 1) if known is instance)

    def _noted(self, result: Result) -> Result:
        call, assessment = result.call, result.assessment
        why = assessment.obstacle.reason if assessment.obstacle else assessment.reason
        log.debug("call %d of %s: %s. %s", call.number, call.tool, assessment.fault or assessment.outcome, why)
        self.history.append(call)
        self.listener(ToolCalled(result.call))
        return result

    async def _send(
        self, instance: Instance, request: Request, start: asyncio.Barrier | None = None, *, parallel: bool = False
    ) -> Result:
        server, operation, number = self.server, request.operation, next(self._numbers)
        if refusal := self.refusal(operation):
            raise Blocked(refusal.cause, refusal.reason)
        workspace = instance.process.workspace if instance.process else WORKSPACE
        self._make_copies(instance, [request.arguments, patterns_of(request.expect)])
        files = await WorkspaceWatch.begin(_on_host(instance), request.expect)
        database = DatabaseWatch(instance, server.redactor, is_watched=self.terms.surroundings == "service")
        watch = await server.watch(instance, CallInProgress(operation.tool, request.arguments, request.api))
        await database.begin(cut_connections=request.cut_connections)
        if start:
            await start.wait()
        arguments = database.to_send(_moved(request.arguments, WORKSPACE, workspace))
        # Progress earns a call more time, but not one whose API is never going to answer.
        is_stalled = any(reply.fault == "stall" for reply in request.api)
        at_most = min(server.seconds_left, server.call_timeout) if is_stalled else server.seconds_left
        inputs = self.consent.inputs_for(operation, is_isolated=self.is_isolated, mode=instance.mode)
        exchange = await instance.session.call(operation.tool, arguments, server.call_timeout, at_most, inputs)
        await wait_for_the_site(request.expect, exchange, instance.process)
        seen = await watch(exchange)
        await database.end(request.expect)
        instance.broken |= operation.phase == Phase.STOP
        version, redact = instance.session.version, server.redactor.value
        problems = result_problems(exchange.reply, operation.tool, version) if exchange.outcome == "result" else []
        exchange = msgspec.structs.replace(exchange, params=None, reply=_moved(exchange.reply, workspace, WORKSPACE))
        call = Call(
            number=number,
            process=self._number_of(instance),
            tool=redact(operation.name),
            arguments=as_template(redact(request.arguments)),
            exchange=server.capture(exchange),
            problems=redact(problems),
            tried_network=seen.tried_network
            and not (seen.requests or are_incidental(seen.effects.hosts, instance.effects, self.history)),
            stderr=seen.stderr,
            exit_code=seen.exit_code,
            limit_hit=seen.limit_hit,
            effects=seen.effects or NO_EFFECTS,
            answers=inputs.given,
            as_task=inputs.became_a_task,
            links=list(request.links),
            expect=self._as_recorded(request.expect),
            parallel=parallel,
            within=request.within,
            may_fail=request.may_fail,
            restart=request.restart,
            surroundings=self.terms.surroundings,
            api=self._as_recorded(request.api),
            requests=server.captured(seen.requests, with_replies=request.keeps_replies),
            shown_key=_shown_key(server, exchange, operation, seen.requests),
            browser=self.terms.browser,
        )
        call = msgspec.structs.replace(call, assessment=assess(call, operation))
        result = self._checked(database.noted(call, operation), exchange, request, instance, seen.requests)
        of_files = [(redact(wanted), redact(found)) for wanted, found in await files.shortfalls(call, exchange)]
        return replace(result, unmet=[*result.unmet, *database.shortfalls(request.expect), *of_files])

    def _as_recorded(self, records: Sequence[_R]) -> list[_R]:
        redact = self.server.redactor.value
        return [msgspec.convert(as_template(redact(msgspec.to_builtins(record))), type(record)) for record in records]

    def _checked(
        self, call: Call, whole: Exchange, request: Request, instance: Instance, requests: Sequence[ApiRequest]
    ) -> Result:
        """Hold the whole reply against the expectations, and scan it, before it is cut for the evidence."""
        redact = self.server.redactor.value
        unredacted, redacted = Reply.of(whole), redact(whole.reply)
        reply = unredacted if redacted is whole.reply else Reply.of(msgspec.structs.replace(whole, reply=redacted))
        expect = [msgspec.convert(redact(msgspec.to_builtins(check)), Expectation) for check in request.expect]
        unmet = shortfalls(call, expect, reply, lambda pattern: redact(_files(instance, pattern)), requests)
        unmet += browser_shortfalls(call, expect, whole, instance.process)
        sent = itertools.chain([call.arguments], (earlier.arguments for earlier in self.history))
        if passages := injected(reply.passages, self.operations, sent, self._clean):
            call = msgspec.structs.replace(call, passages=passages)
        elif request.brief and call.assessment.worked and not unmet:
            call = msgspec.structs.replace(call, exchange=self.server.capture(whole, KIB), stderr=call.stderr[-KIB:])
        return Result(call, reply, unredacted, [(redact(wanted), redact(seen)) for wanted, seen in unmet], requests)


def _shown_key(server: Server, exchange: Exchange, operation: Operation, requests: Sequence[ApiRequest]) -> str | None:
    if server.api is None:
        return None
    found = keys_in(Reply.of(exchange).text)
    # A tool that is there to get a token may show the one that it got.
    for issued in (request.reply.json for request in requests if request.signs_in and "token" in operation.nouns):
        found = {key: spelled for key, spelled in found.items() if key not in str(issued)}
    secret = (spelled for key, spelled in found.items() if key in server.api.credentials or is_surely_secret(key))
    return next(secret, None)


def _left_to_take_roots(instance: Instance, result: Result) -> float:
    """A server that is still taking in our roots refuses the paths inside them."""
    given_at, obstacle = instance.session.roots_given_at, result.assessment.obstacle
    is_refused = obstacle and WORKSPACE in result.reply.text and signs.ENVIRONMENT.search(result.reply.text[:KIB])
    return given_at + _ROOTS_SECONDS - time.monotonic() if given_at and is_refused else 0


def _on_host(instance: Instance) -> Path | None:
    return instance.process.workspace_on_host if instance.process else None


def _files(instance: Instance, pattern: str) -> dict[str, str]:
    workspace = _on_host(instance)
    return read_files(workspace, pattern.removeprefix(f"{WORKSPACE}/")) if workspace else {}


def _moved(value: Any, old: str, new: str) -> Any:
    """With no sandbox the workspace is somewhere else each time, but cases name it as always."""
    return value if old == new else map_strings(value, lambda text: text.replace(old, new))
