"""A server under test: connected to, connected to again after it breaks, and left, with a record of each time."""

import asyncio
import contextlib
import os
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from types import TracebackType
from typing import TYPE_CHECKING, Self, TypeAlias

import msgspec
from msgspec.structs import replace

from mcp_critic.analysis.start_failures import FAIR_START_SECONDS, start_obstacle
from mcp_critic.model.capture import Redactor, capped
from mcp_critic.model.effects import NO_EFFECTS, Effects
from mcp_critic.model.errors import Blocked
from mcp_critic.model.evidence import Start
from mcp_critic.model.exchanges import Exchange, Resource
from mcp_critic.model.limits import EVIDENCE_BYTES, KIB
from mcp_critic.model.web import ROUTINE_HEADERS, ApiRequest, CallInProgress
from mcp_critic.sandbox.process import SandboxedProcess
from mcp_critic.wire.session import Session
from mcp_critic.wire.transcript import Transcript

if TYPE_CHECKING:
    from mcp_critic.model.databases import Address
    from mcp_critic.surroundings.api.stand_in import StandIn
    from mcp_critic.surroundings.databases.database import Database
    from mcp_critic.wire.endpoint import Endpoint
    from mcp_critic.wire.http import Http

_MOST_REQUESTS = 50

Opener: TypeAlias = Callable[[Session, float], Awaitable[Exchange]]


@dataclass
class Instance:
    """One process of the server, or one HTTP session with it."""

    session: Session
    transcript: Transcript
    process: SandboxedProcess | None = None
    http: "Http | None" = None
    record: Start = field(default_factory=lambda: Start(ending="stopped"))
    """What is known of it beyond its process and its transcript."""
    handshake: Exchange | None = None
    broken: bool = False
    """Set after a request that got no usable answer, which leaves it in an unknown state."""

    effects: Effects = NO_EFFECTS
    requests: list[ApiRequest] = field(default_factory=list)
    """Both are those outside any tool's call."""
    database: "Database | None" = None
    connected_by: int | None = None
    """The number of the call that connected it to that."""
    mode: str = ""

    @property
    def ready(self) -> bool:
        return bool(self.session.version)


@dataclass(frozen=True)
class Observed:
    """What a server's process did around one request."""

    stderr: str = ""
    tried_network: bool = False
    exit_code: int | None = None
    limit_hit: Resource | None = None
    effects: Effects = NO_EFFECTS
    requests: Sequence[ApiRequest] = ()


@dataclass(frozen=True)
class Contact:
    """What any connection to a server needs: redaction, time limits, and a place for its records."""

    redactor: Redactor
    starts: list[Start]
    """Each instance's record goes here."""
    call_timeout: float
    deadline: float
    """The run's end, on the monotonic clock."""


class Server(ABC):
    """The server under test, which hands out instances and replaces those that break."""

    isolated = False
    """Whether a call can reach nothing real."""
    is_online = False
    """Whether it runs behind a gate that is open."""
    api: "StandIn | None" = None
    """Set if that plays the hosts that it calls."""
    address: "Address | None" = None
    """That of the throwaway database that it is given."""

    def __init__(self, contact: Contact) -> None:
        self.redactor = contact.redactor
        self.starts = contact.starts
        self.call_timeout = contact.call_timeout
        self._deadline = contact.deadline
        self._lifetime = contextlib.AsyncExitStack()
        self._turn_to_start = asyncio.Semaphore(os.cpu_count() or 1)
        self._current: Instance | None = None
        self._stateless: Instance | None = None

    @abstractmethod
    def _connect(self) -> contextlib.AbstractAsyncContextManager[Instance]: ...

    async def _open(self, instance: Instance, opener: Opener) -> Exchange:
        return await opener(instance.session, self.start_timeout)

    async def _shut_down(self, instance: Instance) -> None:  # noqa: B027
        """Ask the instance to end, and note how it took that."""

    def expect_another(self, count: int = 1) -> None:  # noqa: B027
        """A hint that that many more instances will be wanted."""

    async def watch(
        self, instance: Instance, call: CallInProgress | None = None
    ) -> Callable[[Exchange], Awaitable[Observed]]:
        """Start observing one request. Await the returned function with its exchange, to get what was seen."""

        async def finish(exchange: Exchange) -> Observed:
            instance.broken |= not exchange.answered and exchange.outcome != "refused"
            return Observed()

        return finish

    async def __aenter__(self) -> Self:
        await self._lifetime.__aenter__()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await self._lifetime.__aexit__(kind, error, traceback)

    @property
    def current(self) -> Instance | None:
        return self._current

    @property
    def runs_side_by_side(self) -> bool:
        """Whether its instances share nothing, so that several can be called at once."""
        return self.isolated

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def start_timeout(self) -> float:
        """Ends just before the run does, so that a silent server is still heard out and reported."""
        return max(0.1, min(max(FAIR_START_SECONDS, 2 * self.call_timeout), self.seconds_left - 1))

    async def start(self, remedy: str | None = None) -> Instance:
        """A fresh instance, whether or not it completes the handshake."""
        return await self._replace(Start(remedy=remedy, ending="stopped"))

    async def stop(self) -> None:
        self._current = self._stateless = None
        await self._lifetime.aclose()

    async def running(self) -> Instance:
        """The current instance, or a fresh one if that has broken."""
        instance = self._current
        if instance is None or instance.broken:
            instance = await self._replace(Start(purpose="restart", ending="stopped"))
        if not instance.ready:
            # One that dies of a fetch in the background may or may not get its handshake in first.
            if (why := start_obstacle(self._describe(instance), None)) and why.cause == "needs_network":
                raise Blocked(why.cause, why.reason)
            raise Blocked("unavailable", "The server answered once, but not again. The report has what it said.")
        return instance

    def another(self, opener: Opener) -> contextlib.AbstractAsyncContextManager[Instance]:
        """An instance on the side: another session where there is HTTP, and otherwise another process."""
        current = self._current
        connecting = self._http_session(current.http.endpoint) if current and current.http else self._connect()
        return self._run(connecting, opener, Start(purpose="check", ending="stopped"))

    async def stateless(self) -> Instance:
        """An instance on the side, opened with server/discover, which lasts as long as the current one."""
        if self._stateless is None or self._stateless.broken:
            self._stateless = await self._lifetime.enter_async_context(self.another(Session.discover))
        return self._stateless

    def fresh(self) -> contextlib.AbstractAsyncContextManager[Instance]:
        """An instance on the side that shares no state with the current one, as far as that is up to us."""
        return self._aside(self._connect())

    @contextlib.asynccontextmanager
    async def _aside(self, connecting: contextlib.AbstractAsyncContextManager[Instance]) -> AsyncIterator[Instance]:
        async with contextlib.AsyncExitStack() as stack:
            async with self._turn_to_start:
                record = Start(purpose="check", ending="stopped")
                instance = await stack.enter_async_context(self._run(connecting, self._opener, record))
            yield instance

    async def successor_of(self, instance: Instance) -> contextlib.AbstractAsyncContextManager[Instance]:
        """Let an instance on the side end. Once it has been left, the result starts another with its files."""
        raise Blocked("needs_config", "Only a server that mcp-critic starts can be restarted.")

    def read_only_modes(self) -> dict[str, bool]:
        """The switches that may make it read-only, and whether both its README and its code name each."""
        return {}

    def fresh_in(self, mode: str) -> contextlib.AbstractAsyncContextManager[Instance]:
        """As `fresh`, but started with that switch."""
        raise Blocked("needs_config", "A case with a mode needs a throwaway database. Name one with --service.")

    def capture(self, exchange: Exchange, limit: int = EVIDENCE_BYTES) -> Exchange:
        """The exchange as evidence: redacted, and cut to `limit`."""
        reply, cut = capped(self.redactor.value(exchange.reply), limit)
        return replace(exchange, params=capped(self.redactor.value(exchange.params), limit)[0], reply=reply, cut=cut)

    @property
    def _opener(self) -> Opener:
        return Session.open

    async def _replace(self, record: Start) -> Instance:
        await self.stop()
        self._current = await self._lifetime.enter_async_context(self._run(self._connect(), self._opener, record))
        return self._current

    @contextlib.asynccontextmanager
    async def _http_session(self, endpoint: "Endpoint", root: str | None = None) -> AsyncIterator[Instance]:
        from mcp_critic.wire.http import Http

        http, transcript = Http(endpoint), Transcript(self.redactor)
        async with http.connected():
            yield Instance(Session(http, transcript, root), transcript, http=http)

    @contextlib.asynccontextmanager
    async def _run(
        self, connecting: contextlib.AbstractAsyncContextManager[Instance], opener: Opener, record: Start
    ) -> AsyncIterator[Instance]:
        """Connect and shake hands, and keep the instance's record in `starts` up to date."""
        instance, index = None, len(self.starts)
        self.starts.append(record)
        try:
            async with connecting as instance, instance.session.connection.listening():
                instance.record = replace(instance.record, purpose=record.purpose, remedy=record.remedy)
                instance.handshake = await self._open(instance, opener)
                self.starts[index] = self._describe(instance)
                yield instance
                await self._shut_down(instance)
        finally:
            if instance:
                self.starts[index] = self._describe(instance)

    def _effects(self, process: SandboxedProcess) -> Effects:
        """What the process has touched since the last look, redacted."""
        seen = process.observer.take() if process.observer else NO_EFFECTS
        return msgspec.convert(self.redactor.value(msgspec.to_builtins(seen)), Effects) if seen else NO_EFFECTS

    def _note_outside_calls(self, instance: Instance, process: SandboxedProcess) -> None:
        if (effects := self._effects(process)) is not NO_EFFECTS:
            instance.effects += effects
        requests = process.observer.take_requests() if process.observer else []
        instance.requests += requests[: _MOST_REQUESTS - len(instance.requests)]

    def captured(self, requests: Sequence[ApiRequest], *, with_replies: bool = False) -> list[ApiRequest]:
        """The requests as evidence: redacted and cut, and unless asked for without the bodies of our replies."""
        kept = [
            replace(
                request,
                path=request.path[:KIB],
                pattern=request.pattern[:KIB],
                query=request.query[: 2 * KIB],
                headers={name: value for name, value in request.headers.items() if name not in ROUTINE_HEADERS},
                body=request.body[: 8 * KIB if with_replies else KIB],
                reply=request.reply if with_replies else replace(request.reply, json=msgspec.UNSET, text=None),
            )
            for request in requests
        ]
        return msgspec.convert(self.redactor.value(msgspec.to_builtins(kept)), list[ApiRequest]) if kept else []

    def _describe(self, instance: Instance) -> Start:
        transcript, process, refusal = instance.transcript, instance.process, instance.session.refusal
        start = replace(
            instance.record,
            refusal=self.capture(refusal) if refusal else None,
            handshake=self.capture(instance.handshake) if instance.handshake else None,
            ready=instance.ready,
            stdout_noise=transcript.noise,
            anomalies=transcript.anomalies,
            transcript=transcript.messages,
            transcript_cut=transcript.cut,
        )
        if instance.http:
            endpoint = instance.http.endpoint
            start = replace(start, transport=endpoint.style or "http", url=self.redactor.text(endpoint.url))
        if process is None:
            return start
        self._note_outside_calls(instance, process)
        return replace(
            start,
            online=self.is_online,
            simulated=self.api is not None,
            effects=instance.effects,
            requests=self.captured(instance.requests),
            exit_code=None if process.killed else process.exit_code,
            limit_hit=process.limit_hit,
            tried_network=start.tried_network or process.exited_after_a_refusal,
            left_children=process.left_children,
            stderr=self.redactor.text(process.stderr.text()),
            stderr_bytes=process.stderr.length,
        )
