"""Giving a sandbox the Node.js or Python that is asked for: its own, another on the machine, or a fetched one."""

import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from mcp_critic.debug import log
from mcp_critic.deploy.install.programs import Programs, ProgramUnavailable
from mcp_critic.deploy.install.runtime_kinds import RuntimeKind
from mcp_critic.model.errors import Blocked
from mcp_critic.model.text import one_line
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.job import Mount
from mcp_critic.sandbox.toolchain import mounts_for

_Choice = Callable[[Iterable[str]], str | None]


class RuntimeChoice:
    """Which version of one runtime the sandbox's jobs get."""

    def __init__(self, kind: RuntimeKind, sandbox: Sandbox, programs: Programs, given: str | None) -> None:
        """`given` is the version that the user named, which stands whatever a package asks for."""
        self.kind = kind
        self.given = given
        self.id = ""
        """Empty for the sandbox's own, and otherwise different for each installation."""
        self.line: str | None = None
        """Such as 22 or 3.12, unless it is the sandbox's own."""
        self.ranges: list[str] = []
        """What has been asked for that the runtime at the time didn't meet."""
        self.unmet: str | None = None
        """Why it is not the runtime that was asked for, with the fix."""
        self._sandbox = sandbox
        self._programs = programs

    @property
    def named(self) -> str | None:
        """What to give --node or --python to get this runtime again. None if there is no need."""
        return self.given or self.line

    async def version(self) -> str | None:
        named = await self._sandbox.version_of(self.kind.command)
        return named and named.partition(" ")[2]

    async def use_given(self) -> None:
        """Switch to the version that the user named, if any. Raises Blocked."""
        if not self.given or await self._suits([self.given]):
            return
        try:
            await self._switch([self.given])
        except ProgramUnavailable as why:
            wanted = f"{self.kind.title} {self.given}"
            oldest = ".".join(map(str, self.kind.oldest))
            fix = f"Install it, or change {self.kind.option}. The oldest that we can use is {self.kind.title} {oldest}."
            raise Blocked("needs_config", f"The sandbox has no {wanted}, and {why}. {fix}") from None

    async def meet(self, wanted: str | None) -> bool:
        """Switch to a version in this range if ours isn't, and say whether we did.

        Where none can be had, the one that we have is still tried, and `unmet` excuses a failure.
        """
        if not wanted or wanted in self.ranges or await self._suits([wanted]):
            return False
        self.ranges.append(wanted)
        asks = f"It asks for {self.kind.title} {one_line(wanted, 60)}, and got {await self.version()}"
        if self.given:
            self.unmet = f"{asks}. Leave out {self.kind.option}, or name a version that it supports."
            return False
        try:
            await self._switch(self.ranges)
        except ProgramUnavailable as why:
            self.unmet = f"{asks}, because {why}. Install that version, and put it on PATH."
            log.debug("%s", self.unmet)
            return False
        return True

    async def make_whole(self) -> bool:
        """Switch to a build of the same line that has all its parts, and say whether we did."""
        if not (version := await self.version()):
            return False
        line = self.kind.line(version)
        try:
            await self._switch([*self.ranges, self.given or line], must_be_whole=True)
        except ProgramUnavailable as why:
            log.debug("there is no complete build of %s %s, because %s", self.kind.title, line, why)
            return False
        # Its line alone would name the build that we had.
        self.line = await self.version()
        return True

    async def _suits(self, ranges: Sequence[str]) -> bool:
        version = await self.version()
        return version is not None and self.kind.suits(version, ranges)

    async def _switch(self, ranges: Sequence[str], *, must_be_whole: bool = False) -> None:
        choose = functools.partial(self.kind.best, ranges=ranges, near=await self.version())
        installed = self.kind.on_this_machine() if self._sandbox.shows_host_programs else {}
        suitable = {version: path for version, path in installed.items() if self.kind.suits(version, ranges)}
        whole = {version: path for version, path in suitable.items() if self.kind.is_whole(path)}
        if await self._use_one_of(whole, choose):
            return
        try:
            await self._fetch(choose)
        except ProgramUnavailable:
            if must_be_whole or not await self._use_one_of(suitable, choose):
                raise

    async def _use_one_of(self, installed: dict[str, Path], choose: _Choice) -> bool:
        while version := choose(installed):
            path = installed.pop(version)
            if await self._use(path, mounts_for(path), version, f"{path}:{path.stat().st_mtime_ns}"):
                return True
        return False

    async def _fetch(self, choose: _Choice) -> None:
        fetched = await self._programs.provide(self.kind.conda_package, choose)
        path = fetched.bin / self.kind.command
        if not await self._use(path, [fetched.mount], fetched.version, str(path)):
            raise ProgramUnavailable(f"conda-forge's build of it doesn't run in {self._sandbox.name}")

    async def _use(self, path: Path, mounts: Sequence[Mount], version: str, id: str) -> bool:
        if not await self._sandbox.use_runtime(self.kind.command, path, mounts):
            log.debug("%s doesn't run in the sandbox", path)
            return False
        log.debug("using %s %s at %s", self.kind.title, version, path)
        self.id, self.line = id, self.kind.line(version)
        return True
