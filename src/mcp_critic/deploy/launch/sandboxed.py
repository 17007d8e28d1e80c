"""A server that we start ourselves, in a sandbox, and speak to over its pipes or over HTTP inside that sandbox."""

import asyncio
import contextlib
import dataclasses
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from mcp_critic.analysis import signs
from mcp_critic.analysis.attempts import WITHOUT_ITS_LINK
from mcp_critic.analysis.output import readable
from mcp_critic.analysis.start_failures import FAIR_START_SECONDS
from mcp_critic.analysis.usage import announced_paths, announced_ports
from mcp_critic.deploy.launch.command import Launch
from mcp_critic.deploy.launch.modes import in_mode
from mcp_critic.deploy.launch.plan import Plan
from mcp_critic.deploy.launch.server import Contact, Instance, Observed, Opener, Server
from mcp_critic.deploy.launch.spare import SpareProcess
from mcp_critic.model.effects import Effects
from mcp_critic.model.evidence import Ending, Start
from mcp_critic.model.exchanges import Exchange
from mcp_critic.model.limits import EVIDENCE_BYTES, MIB
from mcp_critic.model.web import CallInProgress
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.job import Job, JobFiles
from mcp_critic.sandbox.process import SandboxedProcess
from mcp_critic.sandbox.procfs import tree_memory
from mcp_critic.wire.session import Session
from mcp_critic.wire.transcript import Transcript
from mcp_critic.wire.transport import Stdio

_REQUEST_STDERR_CHARS = 8000
_POLL_SECONDS = 0.1
_USUAL_START_SECONDS = 1
# Some stdio servers also open a port, for a dashboard or a sign-in, a moment before they answer.
_LISTENING_GRACE = 1.5
_USUAL_PATHS = ("/mcp", "/sse", "/")
_BUSY_SHARE, _IDLE_SHARE = 0.2, 0.05
_EXIT_CPU_SECONDS = 2
_MOST_EXIT_WAITS = 12
# The survey of revisions takes up to three in a row.
_MOST_SPARES = 3
_SLOW_START_CPU = 0.25
_LARGEST_SPARE_BYTES = 300 * MIB


class SandboxedServer(Server):
    """A server whose instances are processes in a sandbox, started by the current `plan`."""

    def __init__(self, sandbox: Sandbox, launch: Launch, contact: Contact, headers: Mapping[str, str]) -> None:
        """`headers` are sent if it turns out to serve HTTP."""
        super().__init__(contact)
        self.is_online = bool(sandbox.isolates and launch.job.watching and launch.job.watching.policy.is_open)
        self.isolated = sandbox.isolates and not self.is_online
        self.unwatched = ["files", "hosts"]
        self.launch = launch
        self.plan = Plan(next(iter(launch.programs)), workspace=launch.workspace)
        self.sandbox = sandbox
        self._headers = headers
        self._spares: list[SpareProcess] = []
        self._spared_at = 0.0
        self._slow_start: float | None = None
        """The seconds that a start takes, if it is worth having several spare processes."""
        self._help: dict[tuple[str, ...], str] = {}
        self.keeps_a_spare = True
        self.has_begun = asyncio.Event()
        """Set once a first process is on its own, and needs no more from us in order to start."""

    @property
    def _opener(self) -> Opener:
        return Session.discover if self.plan.mode == "stateless" else Session.open

    @property
    def open_placeholders(self) -> list[str]:
        """The plan's variables and arguments whose values lead nowhere."""
        return self.plan.placeholders

    async def __aexit__(self, *ending: Any) -> None:
        try:
            await super().__aexit__(*ending)
        finally:
            spares, self._spares = self._spares, []
            async with contextlib.AsyncExitStack() as discarding:
                for spare in spares:
                    discarding.push_async_callback(spare.discard)

    def expect_another(self, count: int = 1) -> None:
        # Without isolation, two processes could fight over a port or a lock.
        is_plain = self.plan.mode != "http" and not self.plan.setup
        while self.isolated and self.keeps_a_spare and is_plain and len(self._spares) < count:
            self._spares.append(SpareProcess(self.sandbox, self._job()))
            self._spared_at = time.monotonic()

    def _stock_up(self) -> None:
        """Calls keep only one core busy. Use another for spare processes, one after another."""
        if self._slow_start and time.monotonic() - self._spared_at > 2 * self._slow_start:
            self.expect_another(min(len(self._spares) + 1, _MOST_SPARES))

    async def _note_a_slow_start(self, process: SandboxedProcess, handshake: Exchange) -> None:
        watching = self.launch.job.watching
        is_plain = self.api is None and not (watching and (watching.routes or watching.has_a_browser))
        is_slow = is_plain and (os.cpu_count() or 1) > 1 and await self.sandbox.cpu_seconds(process) > _SLOW_START_CPU
        is_worth_it = is_slow and tree_memory(process.pid) < _LARGEST_SPARE_BYTES
        self._slow_start = handshake.duration_ms / 1000 if is_worth_it else None

    def fresh_in(self, mode: str) -> contextlib.AbstractAsyncContextManager[Instance]:
        """Without a database, only a variable can be set, and only where nothing real is in reach."""
        _, setting = in_mode(mode) or ([], {})
        if not (self.isolated and setting):
            return super().fresh_in(mode)
        job = self._job()
        return self._aside(
            self._spawn(dataclasses.replace(job, env={**job.env, **setting, **self.launch.job.env}), mode)
        )

    @contextlib.contextmanager
    def launched_as(self, launch: Launch) -> Iterator[None]:
        """Start it in another way for a while. The spare processes are kept for afterwards."""
        usual = self.launch, self._spares, self.keeps_a_spare
        self.launch, self._spares, self.keeps_a_spare = launch, [], False
        try:
            yield
        finally:
            self.launch, self._spares, self.keeps_a_spare = usual

    def _job(self) -> Job:
        launch, plan = self.launch, self.plan
        argv = [*launch.programs[plan.program], *(word.value for word in plan.words(launch.args))]
        env = {**{name: word.value for name, word in plan.env}, **launch.job.env}
        return dataclasses.replace(launch.job, argv=argv, env=env, empty_folders=plan.folders, workspace=plan.workspace)

    async def help_text(self, plan: Plan) -> str:
        """What the plan's program and subcommand print for --help. Only to be asked of an isolated server."""
        argv = (*self.launch.programs[plan.program], *plan.subcommand, "--help")
        if argv not in self._help:
            self._help[argv] = ""
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(FAIR_START_SECONDS, self.seconds_left / 2)):
                    done = await self.sandbox.run(dataclasses.replace(self.launch.job, argv=argv))
                    self._help[argv] = self.redactor.text(readable(f"{done.stdout}\n{done.stderr}"[:EVIDENCE_BYTES]))
        return self._help[argv]

    async def try_without_its_link(self, plan: Plan) -> None:
        """Start an npm program's script by its real path, and leave the record of that among the starts."""
        link, *rest = self.launch.programs[plan.program]
        if "/node_modules/.bin/" in link and not rest:
            argv = ["/bin/sh", "-c", 'exec "$(readlink -f "$0")" "$@"', link, *self.launch.args]
            record = Start(purpose="check", remedy=WITHOUT_ITS_LINK, ending="stopped")
            async with self._run(
                self._spawn(dataclasses.replace(self._job(), argv=argv)), self._opener, record
            ) as side:
                side.broken = True

    async def successor_of(self, instance: Instance) -> contextlib.AbstractAsyncContextManager[Instance]:
        process = instance.process
        assert process
        process.keeps_files = True
        # As a client does. A server may save only when it ends.
        process.stdin.close()
        await process.exits_within(self.sandbox.exit_seconds)
        job = dataclasses.replace(self._job(), files=process.files)
        return self._run(self._spawn(job), self._opener, Start(purpose="check", ending="stopped"))

    def _connect(self) -> contextlib.AbstractAsyncContextManager[Instance]:
        return self._spawn(self._job())

    @contextlib.asynccontextmanager
    async def _spawn(self, job: Job, mode: str = "") -> AsyncIterator[Instance]:
        plan = self.plan
        if plan.setup and not job.files:
            job = dataclasses.replace(job, files=await self._set_up(job))
        async with (self._over_http if plan.mode == "http" else self._over_pipes)(job) as instance:
            command = [self.redactor.text(word) for word in job.argv]
            instance.record = replace(
                instance.record, command=command, env_names=sorted(job.env), made_up=plan.placeholders
            )
            instance.mode = mode
            yield instance

    async def _set_up(self, job: Job) -> JobFiles | None:
        """The files that the plan's setup command leaves. It is a job of its own, so no call is blamed for it."""
        program, *words = self.plan.setup
        argv = [*self.launch.programs[program], *words]
        async with self.sandbox.spawn(dataclasses.replace(job, argv=argv)) as process:
            process.keeps_files = True
            process.stdin.close()
            await process.exits_within(min(FAIR_START_SECONDS, self.seconds_left))
        return process.files

    @contextlib.asynccontextmanager
    async def _over_pipes(self, job: Job) -> AsyncIterator[Instance]:
        async with contextlib.AsyncExitStack() as stack:
            spare = self._spares.pop(0) if self._spares and not job.files else None
            process = await stack.enter_async_context(spare.taken_for(job)) if spare else None
            process = process or await stack.enter_async_context(self.sandbox.spawn(job))
            # Most servers start at the first attempt, and every one that does is started again to check its revisions.
            # One that calls a simulated API first would get the replies from before we have learned better ones.
            if len(self.starts) == 1 and self.api is None:
                self.expect_another()
            transcript = Transcript(self.redactor)
            session = Session(Stdio(process.stdin, process.stdout), transcript, process.workspace)
            yield Instance(session, transcript, process)

    @contextlib.asynccontextmanager
    async def _over_http(self, job: Job) -> AsyncIterator[Instance]:
        from mcp_critic.sandbox.network.relaying import with_relay
        from mcp_critic.sandbox.network.tunnel import http_client
        from mcp_critic.wire.endpoint import Endpoint

        async with self.sandbox.spawn(with_relay(job, self.sandbox)) as process, http_client(process) as client:
            ports = list(self.plan.ports)
            with contextlib.suppress(TimeoutError):
                ports = await asyncio.wait_for(self._ports(process, None, len(ports)), self.start_timeout) or ports
            paths = dict.fromkeys([*announced_paths(process.stderr.text()), *_USUAL_PATHS])
            urls = [f"http://127.0.0.1:{port}{path}" for path in paths for port in ports]
            async with self._http_session(Endpoint(client, urls, self._headers), process.workspace) as instance:
                instance.process = process
                yield instance

    async def _ports(self, process: SandboxedProcess, transcript: Transcript | None, at_least: int = 1) -> list[int]:
        """Wait until the process listens, and return its ports. Empty if it exits first."""
        while not await process.exits_within(_POLL_SECONDS):
            ports = await self.sandbox.listening_ports(process)
            if ports is None:
                ports = announced_ports(process.stderr.text() + (transcript.noise if transcript else ""))
            if len(ports) >= at_least:
                return ports
        return []

    async def _open(self, instance: Instance, opener: Opener) -> Exchange:
        process = instance.process
        if process is None:
            return await super()._open(instance, opener)
        if instance.http or instance.record.purpose != "attempt":
            handshake = await super()._open(instance, opener)
        else:
            handshake = await self._open_unless_hopeless(instance, process, opener)
            if instance.ready:
                await self._note_a_slow_start(process, handshake)
        self.unwatched = process.observer.unwatched if process.observer else self.unwatched
        if handshake.outcome == "closed":
            await process.exits_within(self.sandbox.exit_seconds)
        elif not instance.ready:
            instance.record = replace(instance.record, tried_network=await self.sandbox.network_attempts(process) > 0)
        return handshake

    async def _open_unless_hopeless(self, instance: Instance, process: SandboxedProcess, opener: Opener) -> Exchange:
        """Run the handshake, but stop waiting once the server listens on a port or lacks the network."""
        started = time.perf_counter()
        opening = asyncio.ensure_future(opener(instance.session, self.start_timeout))

        async def listens() -> None:
            # Reading the kernel's tables is slow, and most servers have answered by then.
            await asyncio.sleep(_USUAL_START_SECONDS)
            if ports := await self._ports(process, instance.transcript):
                await asyncio.sleep(FAIR_START_SECONDS if self.plan.mode == "patient" else _LISTENING_GRACE)
                instance.record = replace(instance.record, ports=await self.sandbox.listening_ports(process) or ports)
            else:
                await asyncio.wait([opening])

        async def lacks_network() -> None:
            while not signs.NETWORK.search(process.stderr.text()[-_REQUEST_STDERR_CHARS:]):
                await asyncio.sleep(2 * _POLL_SECONDS)
            # It may only have been a look for updates.
            await asyncio.sleep(FAIR_START_SECONDS)

        async def begins() -> None:
            if process.observer:
                await process.observer.until_routed(_POLL_SECONDS)
            self.has_begun.set()
            await asyncio.wait([opening])

        await _first_of(opening, listens(), lacks_network(), begins())
        if opening.done() and not opening.cancelled():
            return opening.result()
        return Exchange(
            method="initialize", outcome="timeout", duration_ms=round((time.perf_counter() - started) * 1000)
        )

    async def watch(
        self, instance: Instance, call: CallInProgress | None = None
    ) -> Callable[[Exchange], Awaitable[Observed]]:
        process, settle = instance.process, await super().watch(instance)
        if process is None:
            return settle
        if call:
            self._stock_up()
        self._note_outside_calls(instance, process)
        stderr_before, attempts_before = process.stderr.length, await self.sandbox.network_attempts(process)
        if observer := process.observer:
            observer.call = call

        async def finish(exchange: Exchange) -> Observed:
            await settle(exchange)
            if exchange.outcome == "closed":
                await process.exits_within(self.sandbox.exit_seconds)
            effects = self._effects(process)
            effects += Effects(decoys_returned=observer.returned(exchange.reply) if observer else [])
            if call is None:
                instance.effects += effects
            elif observer and observer.call is call:
                observer.call = None
            requests = observer.take_requests() if observer and call else []
            # A process that was already ending has said why before the request.
            was_ending = call is None and exchange.outcome == "closed" and process.stderr.length == stderr_before
            return Observed(
                requests=requests,
                effects=effects,
                stderr=self.redactor.text(process.stderr.text(0 if was_ending else stderr_before))[
                    -_REQUEST_STDERR_CHARS:
                ],
                tried_network=bool(requests) or await self.sandbox.network_attempts(process) > attempts_before,
                exit_code=None if process.killed else process.exit_code,
                limit_hit=process.limit_hit,
            )

        return finish

    async def _shut_down(self, instance: Instance) -> None:
        process = instance.process
        if process and process.exit_code is not None:
            instance.record = replace(instance.record, ending="exited")
        elif (
            process and instance.ready and not (instance.broken or instance.http or instance.record.purpose == "check")
        ):
            await self._close_stdin(instance, process)

    async def _close_stdin(self, instance: Instance, process: SandboxedProcess) -> None:
        """Close the server's stdin, and record whether it exits, lingers or spins."""
        asked, half = instance.session.connection.asked, self.sandbox.exit_seconds / 2
        asked.clear()
        at_first = spent = await self.sandbox.cpu_seconds(process)
        # Of one that is known to linger, it only remains to see whether it spins.
        is_known = any(start.ending == "killed" for start in self.starts)
        process.stdin.close()
        for waited in range(_MOST_EXIT_WAITS):
            await _first_of(process.exits_within(half), asked.wait())
            before, spent = spent, await self.sandbox.cpu_seconds(process)
            # On a loaded machine, an interpreter takes seconds just to take itself apart.
            may_be_leaving = spent - before > _IDLE_SHARE * half and spent - at_first < _EXIT_CPU_SECONDS
            if process.exit_code is not None or asked.is_set() or ((waited or is_known) and not may_be_leaving):
                break
        # A server that is waiting for an answer which we can no longer give is not lingering.
        ending: Ending = "closed_stdin" if process.exit_code is not None else "stopped" if asked.is_set() else "killed"
        spinning = ending == "killed" and spent - before > _BUSY_SHARE * half
        instance.record = replace(instance.record, ending=ending, spinning=spinning)


async def _first_of(*waits: Coroutine[Any, Any, object] | asyncio.Future[Any]) -> None:
    """Wait until any of these is done, and cancel the rest."""
    tasks = [asyncio.ensure_future(wait) for wait in waits]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
