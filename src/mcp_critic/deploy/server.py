"""A server under test: started, started again after it breaks, and stopped, with a record of each process."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from types import TracebackType

from msgspec.structs import replace

from mcp_critic.model.capture import Redactor, capped
from mcp_critic.model.errors import Blocked
from mcp_critic.model.evidence import Ending, Exchange, Start
from mcp_critic.rules.obstacles import FAIR_START_SECONDS
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.job import Job
from mcp_critic.sandbox.process import SandboxedProcess
from mcp_critic.wire.session import Session
from mcp_critic.wire.transcript import Transcript
from mcp_critic.wire.transport import Stdio

_REQUEST_STDERR_CHARS = 8000


@dataclass
class Instance:
    """One process of the server."""

    process: SandboxedProcess
    session: Session
    handshake: Exchange | None = None
    tried_network: bool = False
    broken: bool = False
    """Set after a request that got no usable answer, which leaves the process in an unknown state."""
    calls: int = 0

    @property
    def ready(self) -> bool:
        return bool(self.session.version)


@dataclass(frozen=True)
class Observed:
    """What a process did around one request."""

    stderr: str
    tried_network: bool


class Server:
    def __init__(
        self,
        sandbox: Sandbox,
        job: Job,
        redactor: Redactor,
        *,
        call_timeout: float,
        deadline: float,
        record: Callable[[Start], None],
    ) -> None:
        """`deadline` is the run's end on the monotonic clock. `record` gets each process's record once it has ended."""
        self.sandbox = sandbox
        self.redactor = redactor
        self.call_timeout = call_timeout
        self._job = job
        self._deadline = deadline
        self._record = record
        self._lifetime = contextlib.AsyncExitStack()
        self._current: Instance | None = None

    async def __aenter__(self) -> "Server":
        await self._lifetime.__aenter__()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await self._lifetime.__aexit__(kind, error, traceback)

    @property
    def start_timeout(self) -> float:
        """Ends just before the run does, so that a silent server is still heard out and reported."""
        return max(0.1, min(max(FAIR_START_SECONDS, 2 * self.call_timeout), self._deadline - time.monotonic() - 1))

    async def start(self) -> Instance:
        """A fresh process, whether or not it completes the handshake."""
        await self._lifetime.aclose()
        self._current = await self._lifetime.enter_async_context(self._run())
        return self._current

    async def running(self) -> Instance:
        """The current process, or a fresh one if that has broken."""
        instance = self._current
        if instance is None or instance.broken:
            instance = await self.start()
        if not instance.ready:
            raise Blocked("unavailable", "The server started once, but not again. Its stderr is in the report.")
        return instance

    async def watch(self, instance: Instance) -> Callable[[Exchange], Awaitable[Observed]]:
        """Call this before a request, and what it returns after it."""
        process = instance.process
        stderr_before, attempts_before = process.stderr.length, await self.sandbox.network_attempts(process)

        async def finish(exchange: Exchange) -> Observed:
            instance.broken = not exchange.answered
            if exchange.outcome == "closed":
                await process.exits_within(self.sandbox.exit_seconds)
            stderr = self.redactor.text(process.stderr.text(stderr_before))[-_REQUEST_STDERR_CHARS:]
            return Observed(stderr, await self.sandbox.network_attempts(process) > attempts_before)

        return finish

    def capture(self, exchange: Exchange) -> Exchange:
        """The exchange as evidence."""
        reply, cut = capped(self.redactor.value(exchange.reply))
        return replace(exchange, params=capped(self.redactor.value(exchange.params))[0], reply=reply, cut=cut)

    @contextlib.asynccontextmanager
    async def _run(self) -> AsyncIterator[Instance]:
        transcript = Transcript(self.redactor)
        instance = None
        ending: Ending = "stopped"
        try:
            async with self.sandbox.spawn(self._job) as process:
                session = Session(Stdio(process.stdin, process.stdout), transcript, process.workspace)
                instance = Instance(process, session)
                async with session.connection.listening():
                    instance.handshake = await session.open(self.start_timeout)
                    if instance.handshake.outcome == "closed":
                        await process.exits_within(self.sandbox.exit_seconds)
                    elif not instance.ready:
                        instance.tried_network = await self.sandbox.network_attempts(process) > 0
                    yield instance
                    ending = await self._shut_down(instance)
        finally:
            if instance:
                self._record(self._describe(instance, transcript, ending))

    async def _shut_down(self, instance: Instance) -> Ending:
        process = instance.process
        if process.exit_code is not None:
            return "exited"
        if instance.broken or not instance.ready:
            return "stopped"
        asked = instance.session.connection.asked
        asked.clear()
        process.stdin.close()
        waits = [asyncio.create_task(one) for one in (process.exits_within(self.sandbox.exit_seconds), asked.wait())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        if process.exit_code is not None:
            return "closed_stdin"
        # A server that is waiting for an answer which we can no longer give is not lingering.
        return "stopped" if asked.is_set() else "killed"

    def _describe(self, instance: Instance, transcript: Transcript, ending: Ending) -> Start:
        process = instance.process
        return Start(
            command=[self.redactor.text(word) for word in self._job.argv],
            env_names=sorted(self._job.env),
            handshake=self.capture(instance.handshake) if instance.handshake else None,
            ready=instance.ready,
            ending=ending,
            exit_code=None if process.killed else process.exit_code,
            limit_hit=process.limit_hit,
            tried_network=instance.tried_network,
            stderr=self.redactor.text(process.stderr.text()),
            stdout_noise=transcript.noise,
            anomalies=transcript.anomalies,
            transcript=transcript.messages,
            transcript_cut=transcript.cut,
        )
