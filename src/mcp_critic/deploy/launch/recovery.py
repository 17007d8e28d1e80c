"""Getting a server started. Most that fail when run bare are not broken, and say what they lack."""

import re
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

import msgspec

from mcp_critic.analysis import signs, usage
from mcp_critic.analysis.attempts import furthest
from mcp_critic.analysis.output import telling_line
from mcp_critic.analysis.start_failures import FAIR_START_SECONDS, start_output
from mcp_critic.debug import log
from mcp_critic.deploy.launch.placeholders import HOST
from mcp_critic.deploy.launch.plan import Plan
from mcp_critic.deploy.launch.remedies import guesses, last_resorts, may_guess, remedies, self_contained
from mcp_critic.deploy.launch.sandboxed import SandboxedServer
from mcp_critic.deploy.launch.server import Instance
from mcp_critic.deploy.launch.trimming import fewest
from mcp_critic.model.evidence import Start

_MOST_ATTEMPTS = 16
_MOST_SILENCES = 2


async def start_somehow(server: SandboxedServer, announce: Callable[[str], None]) -> Instance | None:
    """Try remedies until the server starts.

    Leaves `server.plan` at the one that worked, or else at the one that got furthest.
    """
    search, first = _Search(server, announce), server.plan
    if instance := await search.attempt(first) or await search.go_on(first, 0) or await search.on_its_own(first):
        return await search.trim(instance)
    server.plan = list(search.failed)[furthest([server.starts[index] for index in search.failed.values()])]
    start = server.starts[search.failed[first]]
    if server.plan == first and start.exit_code == 0 and not start_output(start) and server.isolated:
        await server.try_without_its_link(first)
    return None


class _Search:
    """A depth-first search for a plan that starts the server."""

    def __init__(self, server: SandboxedServer, announce: Callable[[str], None]) -> None:
        self._server = server
        self._announce = announce
        self.failed: dict[Plan, int] = {}
        """Each plan that failed, and the index of its record."""
        self._complaints: set[object] = set()
        self._silences = 0
        self._is_over = False

    async def attempt(self, plan: Plan) -> Instance | None:
        server = self._server
        if plan.remedy:
            self._announce(plan.remedy)
        server.plan = plan
        instance = await server.start(plan.remedy)
        start = server.starts[-1]
        outcome = "it answered" if instance.ready else f"it failed: {telling_line(start_output(start))}"
        log.debug("start of %s with %s: %s", start.command, start.env_names or "no variables", outcome)
        if instance.ready:
            return instance
        await server.stop()
        self.failed[plan] = len(server.starts) - 1
        return None

    async def go_on(self, plan: Plan, progress: int) -> Instance | None:
        """Try the remedies for a plan that has just failed, and theirs in turn."""
        server, index = self._server, self.failed[plan]
        start = server.starts[index]
        self._silences += _timed_out_silently(start)
        self._is_over = self._must_end(plan, start)
        # The remedy changed nothing, or was a word that the server doesn't know, so we go back to the next.
        complaint = _failure_signature(start)
        said = f"{telling_line(start_output(start))}\n{telling_line(start.stderr)}"
        if complaint in self._complaints or (progress and usage.refuses_a_word(said)):
            return None
        self._complaints.add(complaint)
        server.starts[index] = msgspec.structs.replace(start, progress=progress)
        if self._is_over:
            return None
        async for remedied in self._next_plans(plan, start):
            if remedied in self.failed:
                continue
            # Another program, or another way to open, is no step on the way that the user would take.
            is_a_step = remedied.program == plan.program and remedied.mode != "stateless"
            if instance := await self.attempt(remedied) or await self.go_on(remedied, progress + 1 if is_a_step else 0):
                return instance
            if self._is_over:
                break
        return None

    async def on_its_own(self, plan: Plan) -> Instance | None:
        """Try the option with which it needs no outside service, where the search ended before it came to that."""
        server = self._server
        remedied = self_contained(plan, server.starts[self.failed[plan]], server.launch)
        if remedied is None or remedied in self.failed or not server.isolated or server.seconds_left < 2:
            return None
        return await self.attempt(remedied)

    async def _next_plans(self, plan: Plan, start: Start) -> AsyncIterator[Plan]:
        launch = self._server.launch
        for remedied in remedies(plan, start, launch):
            yield remedied
        if may_guess(start):
            for guess in guesses(plan, start, launch, await self._server.help_text(plan)):
                yield guess
        for remedied in last_resorts(plan, start, launch):
            yield remedied

    def _must_end(self, plan: Plan, start: Start) -> bool:
        server, output = self._server, start_output(start)
        if len(self.failed) >= _MOST_ATTEMPTS or self._silences >= _MOST_SILENCES:
            return True
        # Without isolation, a guessed command or key could do something real.
        if not server.isolated or (start.handshake and start.handshake.http_status in (401, 403)):
            return True
        if server.seconds_left < (FAIR_START_SECONDS if _timed_out_silently(start) else 2):
            return True
        # It has got as far as it can offline. A failure to reach a host that we made up is another matter.
        lacks_network = signs.NETWORK.search(output) and HOST not in output and not signs.OLD_RUNTIME.search(output)
        return bool(plan.remedy and lacks_network)

    async def trim(self, instance: Instance) -> Instance | None:
        """Drop each variable that it starts without, so that we ask the user only for those that it needs."""
        whole = self._server.plan
        current: Instance | None = instance

        async def starts_with(names: list[str]) -> bool:
            nonlocal current
            if (lighter := whole.keeping(names)) in self.failed:
                return False
            if current:
                # So that it is stopped at once, and only the instance that gets tested has its shutdown judged.
                current.broken = True
            current = await self.attempt(lighter)
            return current is not None

        needed = await fewest(whole.maybe_unneeded, starts_with)
        return current or await self.attempt(replace(whole.keeping(needed), remedy="went back to what worked"))


def _timed_out_silently(start: Start) -> bool:
    return start.handshake is not None and start.handshake.outcome == "timeout" and not start.ports


def _failure_signature(start: Start) -> tuple[frozenset[str], bool, int | None]:
    """What a failed start said, without the times, ids and order of lines that differ between runs."""
    return (
        frozenset(re.sub(r"\b[\da-f-]{16,}\b|(?<![A-Z_])\d+", "", start_output(start)).splitlines()),
        bool(start.ports),
        start.exit_code,
    )
