"""The interface that every backend implements, and the life cycle that they share."""

import asyncio
import contextlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal, TypeAlias
from weakref import WeakKeyDictionary

from mcp_critic.files import copy_tree, disk_usage
from mcp_critic.model.cases import OUTSIDE, OUTSIDE_LINK, WORKSPACE
from mcp_critic.model.effects import NO_EFFECTS
from mcp_critic.model.limits import MESSAGE_BYTES
from mcp_critic.sandbox.job import HOME, Completed, Job, JobFiles, Mount, Program
from mcp_critic.sandbox.network.listeners import RESOLV_CONF
from mcp_critic.sandbox.process import HostCommand, SandboxedProcess
from mcp_critic.sandbox.procfs import (
    failed_connections,
    has_no_tcp_sockets,
    listening_ports,
    network_table,
    tree_cpu_seconds,
)
from mcp_critic.sandbox.scratch import Scratch, hand_over
from mcp_critic.sandbox.watchdog import Watchdog
from mcp_critic.sandbox.watching.decoys import ENV_FILE, Decoys
from mcp_critic.sandbox.watching.observer import Observer

Runtime: TypeAlias = Literal["node", "npm", "python3", "uv"]

SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
_RUNTIMES = "/sandbox/runtimes"


class Unusable(Exception):
    """This backend doesn't work on this machine."""

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(f"{problem}. {fix}")
        self.problem = problem
        self.fix = fix


@dataclass(frozen=True)
class _Replacement:
    """A runtime that jobs get in place of the sandbox's own."""

    commands: Mapping[str, Path]
    links: Mount
    """A folder for PATH, which holds those commands and nothing else."""
    mounts: Sequence[Mount]


class Sandbox(ABC):
    """A backend that runs jobs, each with its own folders and limits."""

    name: str
    isolates: ClassVar[bool] = True
    limits_total_memory: ClassVar[bool] = False
    shows_host_programs: ClassVar[bool] = True
    shares_programs: ClassVar[bool] = True
    """Whether a server can run the programs that the sandbox's other jobs can."""
    exit_seconds: ClassVar[float] = 2
    """How long a command is given to exit, including the time that the backend takes to notice."""

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self._pids: WeakKeyDictionary[SandboxedProcess, int | None] = WeakKeyDictionary()
        self._replacements: dict[Runtime, _Replacement] = {}
        self._versions: dict[Runtime, str | None] = {}

    @abstractmethod
    async def prepare(self) -> None:
        """Get ready, and prove it by running a command. Raises Unusable."""

    @abstractmethod
    def _own_runtime_id(self, runtime: Runtime) -> str:
        """`runtime_id` for a runtime that comes with the backend."""

    def runtime_id(self, runtime: Runtime) -> str:
        """An id that changes whenever the runtime does. Raises UsageError if jobs can't use it."""
        for replacement in self._replacements.values():
            if runtime in replacement.commands:
                return f"{self.name}:{replacement.commands[runtime]}"
        return self._own_runtime_id(runtime)

    async def use_runtime(self, runtime: Runtime, program: Path, mounts: Sequence[Mount]) -> bool:
        """Give later jobs this Node.js or Python in place of our own. Changes nothing if it doesn't run here."""
        beside = {name: program.with_name(name) for name in ("npm", "npx")}
        commands = {runtime: program, **(beside if runtime == "node" else {"python": program})}
        links = self.scratch.folder("runtime")
        links.chmod(0o755)
        for name, path in commands.items():
            (links / name).symlink_to(path)
        job = Job([str(program), "--version"], mounts=mounts)
        if (await self.run(job)).exit_code:
            return False
        self._replacements[runtime] = _Replacement(commands, Mount(links, f"{_RUNTIMES}/{runtime}"), mounts)
        self._versions.clear()
        return True

    async def add_chromium(self) -> bool:
        """Give later jobs Chromium, if the backend has a way to get it. Raises Unusable if that fails."""
        return False

    @abstractmethod
    def locate(self, program: str, folder: Path) -> Program | None:
        """What the user would get by typing `program` in `folder`, or its nearest match inside."""

    @abstractmethod
    def _launch(self, job: Job, files: JobFiles) -> contextlib.AbstractAsyncContextManager[SandboxedProcess]:
        """Start the job. Once the context is left, none of its processes remains."""

    def _launch_routed(
        self, job: Job, files: JobFiles, observer: Observer
    ) -> contextlib.AbstractAsyncContextManager[SandboxedProcess]:
        """`_launch`, with `observer` as the job's network from its command's start. Failing that, it has none."""
        return self._launch(job, files)

    async def _inner_pid(self, process: SandboxedProcess) -> int | None:
        """The host's id of a process inside, from which the job's command descends, where that can be known."""
        return None

    async def _living_pid(self, process: SandboxedProcess) -> int | None:
        if process.exit_code is not None:
            return None
        if process not in self._pids:
            self._pids[process] = await self._inner_pid(process)
        return self._pids[process]

    async def _network_table(self, process: SandboxedProcess, name: str) -> str | None:
        """A file in the /proc/net of a living job, read from the host or else from inside."""
        if pid := await self._living_pid(process):
            return network_table(pid, name)
        return await process.observer.network_table(name) if process.observer and process.exit_code is None else None

    async def network_attempts(self, process: SandboxedProcess) -> int:
        """How often the job has tried to reach the network so far. Zero where that can't be seen."""
        failed = failed_connections(await self._network_table(process, "snmp") or "")
        return failed + (process.observer.attempts if process.observer else 0)

    async def listening_ports(self, process: SandboxedProcess) -> list[int] | None:
        """The ports that the job listens on, or None where that can't be seen."""
        # The kernel takes milliseconds to write the table, however empty that is.
        if (pid := await self._living_pid(process)) and has_no_tcp_sockets(pid):
            return []
        if (over_ipv4 := await self._network_table(process, "tcp")) is None:
            return None
        ports = listening_ports(f"{over_ipv4}\n{await self._network_table(process, 'tcp6') or ''}")
        ours = process.observer.own_ports if process.observer else set()
        return [port for port in ports if port not in ours]

    async def cpu_seconds(self, process: SandboxedProcess) -> float:
        """The CPU time used so far by the job's living processes. Zero where that can't be seen."""
        pid = await self._living_pid(process)
        return tree_cpu_seconds(pid) if pid else 0

    def _overlays(self, mount: Mount) -> bool:
        """Whether the backend can make this folder throwaway without a copy."""
        return False

    @contextlib.asynccontextmanager
    async def spawn(self, job: Job) -> AsyncIterator[SandboxedProcess]:
        """Run `job` for as long as the context lasts. Raises SandboxError if the sandbox doesn't come up."""
        folder, process = job.files.folder if job.files else self.scratch.folder("job"), None
        job = replace(job, argv=[*job.wrapper, *job.argv], watching=job.watching if self.isolates else None)
        for runtime in self._replacements.values():
            mounts = [runtime.links, *runtime.mounts, *job.mounts]
            job = replace(job, mounts=mounts, path=[*job.path, runtime.links.target])
        try:
            files = job.files or self._prepare_files(job, folder)
            writable = [folder, *(mount.source for mount in job.mounts if mount.access == "write")]
            watchdog = Watchdog(
                job.limits,
                writable,
                given_bytes=sum(map(disk_usage, writable)),
                memory=not self.limits_total_memory,
            )
            async with self._launch_watched(job, files) as process:
                process.files = files
                process.workspace_on_host = folder / Path(WORKSPACE).name
                if job.workspace != WORKSPACE:
                    process.workspace = job.workspace
                await process.until_ready()
                watching = asyncio.create_task(watchdog.watch(process))
                try:
                    yield process
                finally:
                    watching.cancel()
        finally:
            if job.online:
                # Its files can hold registry credentials, and must be gone before any of the package's code runs.
                await asyncio.shield(asyncio.wrap_future(self.scratch.discard(folder)))
            elif not (self.scratch.keep or (process and process.keeps_files)):
                self.scratch.discard(folder)

    @contextlib.asynccontextmanager
    async def _launch_watched(self, job: Job, files: JobFiles) -> AsyncIterator[SandboxedProcess]:
        observer = Observer(job.watching) if job.watching else None
        with observer.watching(files.trees, files.decoys) if observer else contextlib.nullcontext():
            async with self._launch_routed(job, files, observer) if observer else self._launch(job, files) as process:
                process.observer = observer
                yield process

    async def run(self, job: Job) -> Completed:
        """Run `job` to its end, with no input."""
        async with self.spawn(job) as process:
            process.stdin.close()
            output = bytearray()
            while chunk := await process.stdout.read(1 << 16):
                output += chunk[: MESSAGE_BYTES - len(output)]
            exit_code = await process.wait()
            effects = process.observer.take() if process.observer else NO_EFFECTS
        return Completed(exit_code, output.decode(errors="replace"), process.stderr.text(), process.limit_hit, effects)

    async def version_of(self, runtime: Runtime) -> str | None:
        """The runtime's name and version, such as "node 22.1.0". None if it doesn't run."""
        if runtime not in self._versions:
            done = await self.run(Job([runtime, "--version"]))
            version = re.search(r"\d+\.\S+", done.stdout)
            self._versions[runtime] = f"{runtime} {version[0]}" if version and done.exit_code == 0 else None
        return self._versions[runtime]

    def _prepare_files(self, job: Job, folder: Path) -> JobFiles:
        """Create the job's home, workspace, throwaway copies and decoys in `folder`."""
        mounts = [Mount(folder / Path(target).name, target, "write") for target in (HOME, WORKSPACE, "/tmp")]
        for mount in mounts:
            mount.source.mkdir()
        if job.fill_workspace:
            job.fill_workspace(folder / Path(WORKSPACE).name)
        for name in job.empty_folders:
            (folder / Path(WORKSPACE).name / name).mkdir(exist_ok=True)
        if job.workspace != WORKSPACE:
            # Made here, a mount point is not taken for something that the job wrote.
            for holder in (mount for mount in mounts if Path(job.workspace).is_relative_to(mount.target)):
                (holder.source / Path(job.workspace).relative_to(holder.target)).mkdir(parents=True, exist_ok=True)
            mounts.append(Mount(folder / Path(WORKSPACE).name, job.workspace, "write"))
        for number, mount in enumerate({mount.target: mount for mount in job.mounts}.values()):
            if mount.access == "throwaway" and not self._overlays(mount):
                copy = folder / f"copy-{number}"
                copy_tree(mount.source, copy)
                mount = replace(mount, source=copy, access="write")
            elif mount.access == "throwaway":
                mount = replace(mount, layers=folder / f"overlay-{number}")
                for part in ("upper", "work"):
                    (folder / f"overlay-{number}" / part).mkdir(parents=True)
            mounts.append(mount)
        decoys = _plant_decoys(job.watching.decoys, job.cwd, folder, mounts) if job.watching else {}
        if self.isolates:
            hand_over(folder)
        return JobFiles(folder, sorted(mounts, key=lambda mount: len(Path(mount.target).parts)), decoys)


def _plant_decoys(decoys: Decoys, cwd: str, folder: Path, mounts: list[Mount]) -> dict[Path, str]:
    """Write a watched job's decoys, and add their mounts to `mounts`. Returns each decoy's name by its path."""
    planted = decoys.plant(folder / Path(HOME).name, folder)
    holder = max(
        (mount for mount in mounts if Path(cwd).is_relative_to(mount.target)),
        key=lambda mount: len(mount.target),
        default=None,
    )
    if (
        holder
        and (holder.layers or holder.source).is_relative_to(folder)
        and not os.path.lexists(holder.source / Path(cwd).relative_to(holder.target) / ENV_FILE)
    ):
        mounts.append(Mount(folder / ENV_FILE, f"{cwd.rstrip('/')}/{ENV_FILE}", "write"))
    for name, target in OUTSIDE.items():
        decoys.plant_outside(folder / name)
        mounts.append(Mount(folder / name, target, "write"))
    link = folder / Path(WORKSPACE).name / OUTSIDE_LINK
    link.parent.mkdir()
    link.symlink_to(OUTSIDE["elsewhere"])
    mounts.append(text_mount(folder, "/etc/resolv.conf", RESOLV_CONF))
    return planted


@contextlib.asynccontextmanager
async def running(command: HostCommand, workspace: str = WORKSPACE) -> AsyncIterator[SandboxedProcess]:
    """Start a command on the host, and kill it when the context ends."""
    process = await SandboxedProcess.start(command, workspace)
    try:
        yield process
    finally:
        await process.close()


def environment(job: Job, path: Sequence[str]) -> dict[str, str]:
    """All the variables that a job gets."""
    return {
        "PATH": ":".join([*job.path, *path]),
        "HOME": HOME,
        "USER": "sandbox",
        "LANG": "C.UTF-8",
        **job.env,
        **job.own_env,
    }


def identity_files(folder: Path, uid: int, gid: int) -> list[Mount]:
    """A passwd and a group file that know only the sandbox's user. Runtimes fail without an entry for it."""
    contents = {"passwd": f"sandbox:x:{uid}:{gid}::{HOME}:/bin/sh\n", "group": f"sandbox:x:{gid}:\n"}
    return [text_mount(folder, f"/etc/{name}", text) for name, text in contents.items()]


def text_mount(folder: Path, target: str, text: str) -> Mount:
    """A read-only mount of a file that holds `text`."""
    source = folder / Path(target).name
    source.write_text(text)
    source.chmod(0o644)
    return Mount(source, target)
