"""The folder that holds everything a run writes and throws away."""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from mcp_critic.files import FolderLock, remove_tree, walk
from mcp_critic.model.errors import UsageError

_NOBODY = 65534


def sandbox_ids() -> tuple[int, int]:
    """The host's user and group that sandboxed code runs as. Relabelling root inside would leave it root."""
    return (_NOBODY, _NOBODY) if os.geteuid() == 0 else (os.geteuid(), os.getegid())


def hand_over(root: Path) -> None:
    """Let sandboxed code write to a tree of ours."""
    if os.geteuid() == 0:
        for path in (str(root), *(path for path, _ in walk(root))):
            os.chown(path, _NOBODY, _NOBODY, follow_symlinks=False)


class Scratch:
    """One run's temporary folder."""

    def __init__(self, root: Path, *, keep: bool) -> None:
        self.root = root
        self.keep = keep
        self.private_paths: frozenset[str] = frozenset()
        """The real paths of what no view may hold."""
        self._remover = ThreadPoolExecutor(1)

    def folder(self, purpose: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self.root))

    def discard(self, folder: Path) -> Future[None]:
        """Remove one of its folders in the background, since that mostly waits for the disk."""
        return self._remover.submit(remove_tree, folder)

    def close(self) -> None:
        self._remover.shutdown()
        if not self.keep:
            remove_tree(self.root)


@contextlib.asynccontextmanager
async def open_scratch(cache_dir: Path, *, keep: bool = False) -> AsyncIterator[Scratch]:
    """Make this run's folder, and sweep up those of runs that were killed."""
    runs = cache_dir / ("kept" if keep else "runs")
    with contextlib.ExitStack() as locks:
        try:
            runs.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Held so that no sweep meets a folder between its creation and its lock.
            with FolderLock(runs) as registry:
                await registry.acquire()
                if not keep:
                    _sweep(runs)
                root = Path(tempfile.mkdtemp(prefix="mcp-critic-", dir=runs)).resolve()
                locks.enter_context(FolderLock(root)).try_acquire()
        except OSError as error:
            raise UsageError(
                f"Can't write to the cache folder {cache_dir}: {error.strerror}. Set MCP_CRITIC_HOME to another folder."
            ) from error
        with contextlib.closing(Scratch(root, keep=keep)) as scratch:
            yield scratch


def _sweep(runs: Path) -> None:
    for folder in runs.glob("mcp-critic-*"):
        with contextlib.suppress(OSError), FolderLock(folder) as lock:
            if lock.try_acquire():
                remove_tree(folder)
