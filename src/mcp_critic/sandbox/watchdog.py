"""The limits that no kernel setting gives an unprivileged sandbox: disk, and memory summed over its processes."""

import asyncio
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from mcp_critic.files import disk_usage
from mcp_critic.model.limits import MIB, SandboxLimits
from mcp_critic.sandbox.process import SandboxedProcess
from mcp_critic.sandbox.procfs import machine_memory, tree_memory

_INTERVAL = 0.1
_MEMORY_INTERVAL = 1
_NOTICEABLE_BYTES = 32 * MIB


class Watchdog:
    """Polls a job's memory and disk use, and kills it when either is past its limit."""

    def __init__(self, limits: SandboxLimits, writable: Sequence[Path], *, given_bytes: int, memory: bool) -> None:
        """`given_bytes` is what we put into the writable folders ourselves."""
        self._limits = limits
        self._writable = writable
        self._allowed_bytes = given_bytes + limits.disk_bytes
        self._memory = memory
        self._most_free = self._free()
        self._least_used = machine_memory()
        self._measured_at = time.monotonic()

    async def watch(self, process: SandboxedProcess) -> None:
        pause = _INTERVAL
        while process.exit_code is None:
            await asyncio.sleep(pause)
            started = time.monotonic()
            if self._memory and self._memory_is_due() and tree_memory(process.pid) > self._limits.memory_bytes:
                process.kill("memory")
            elif self._disk_has_filled() and await asyncio.to_thread(self._written) > self._allowed_bytes:
                process.kill("disk")
            pause = max(_INTERVAL, 5 * (time.monotonic() - started))

    def _memory_is_due(self) -> bool:
        """Adding up a job's memory takes a file for each thread. So do it once a second, or when memory is taken."""
        used, now = machine_memory(), time.monotonic()
        self._least_used = min(self._least_used, used)
        if used - self._least_used < _NOTICEABLE_BYTES and now - self._measured_at < _MEMORY_INTERVAL:
            return False
        self._least_used, self._measured_at = used, now
        return True

    def _free(self) -> int:
        return shutil.disk_usage(self._writable[0]).free

    def _disk_has_filled(self) -> bool:
        """Whether it is worth measuring what the job has written.

        Adding up a tree is slow, and pointless until the file system has lost a good part of the limit.
        """
        free = self._free()
        self._most_free = max(self._most_free, free)
        return self._most_free - free > self._limits.disk_bytes // 2

    def _written(self) -> int:
        return sum(disk_usage(folder) for folder in self._writable)
