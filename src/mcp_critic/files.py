"""File operations that stay correct beside concurrent runs, kills, and trees that untrusted code has written."""

import asyncio
import contextlib
import fcntl
import json
import os
import shutil
import stat
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from mcp_critic.model.errors import UsageError
from mcp_critic.model.limits import INPUT_FILE_BYTES
from mcp_critic.model.text import size

_LONGEST_WRITE_SECONDS = 60


def write_atomic(path: Path, data: bytes, *, overwrite: bool = True) -> bool:
    """Write a file in one step.

    A reader sees the old file or the whole new one. False if the file exists and may not be overwritten.
    """
    partial = path.with_name(f".mcp-critic-{uuid.uuid4().hex}.partial")
    try:
        _write_whole(partial, data)
        if not overwrite:
            # Linking claims the name in one step. A file system without links leaves a check that can race.
            with contextlib.suppress(OSError):
                os.link(partial, path)
                return True
            if os.path.lexists(path):
                return False
        partial.replace(path)
        return True
    finally:
        partial.unlink(missing_ok=True)


def _write_whole(path: Path, data: bytes) -> None:
    """Write a new file.

    Where Linux allows it, the file has no name until all of it is there, so that not even SIGKILL leaves a part.
    """
    with contextlib.suppress(OSError, AttributeError), contextlib.ExitStack() as stack:
        stack.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
        with open(os.open(".", os.O_TMPFILE | os.O_WRONLY, 0o666, dir_fd=folder), "wb") as file:
            file.write(data)
            file.flush()
            os.link(f"/proc/self/fd/{file.fileno()}", path.name, dst_dir_fd=folder)
            return
    path.write_bytes(data)


def sweep_partial_files(folder: Path) -> None:
    """Remove partial files that a kill left behind. A write that is going on has touched its file more recently."""
    with contextlib.suppress(OSError):
        for path in folder.glob(".mcp-critic-*.partial"):
            if time.time() - path.lstat().st_mtime > _LONGEST_WRITE_SECONDS:
                path.unlink()


def file_inside(root: Path, relative: str | Path) -> Path | None:
    """The regular file at that place, unless a link leads out of `root`."""
    try:
        path = (root / relative).resolve(strict=True)
    except (OSError, RuntimeError, ValueError):
        return None
    return path if path.is_relative_to(root.resolve()) and path.is_file() else None


def read_inside(root: Path, relative: str | Path) -> str | None:
    """The text of a file within `root`, or None if it is missing, outside or too large."""
    path = file_inside(root, relative)
    if path is None or path.stat().st_size > INPUT_FILE_BYTES:
        return None
    return decode_text(path.read_bytes())


def read_beneath(root: Path, name: str, limit: int) -> bytes:
    """Read up to `limit` bytes of a regular file below `root`.

    Opens one component at a time, so that no link is followed while untrusted code rearranges the tree.
    """
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(root, flags)
    try:
        for part in Path(name).parts:
            inner = os.open(part, flags, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        return os.read(descriptor, limit) if stat.S_ISREG(os.fstat(descriptor).st_mode) else b""
    finally:
        os.close(descriptor)


def read_input(path: Path, what: str, limit: int = INPUT_FILE_BYTES) -> str:
    """Read a file that the user named. `what` says in an error what it should have been."""
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Give the path of {what}.") from error
    if len(raw) > limit:
        raise UsageError(f"{path} is over the limit of {size(limit)}. Copy what you need into a smaller file.")
    return decode_text(raw)


def decode_text(raw: bytes) -> str:
    """Decode UTF-8, or the UTF-16 and Windows-1252 that Windows tools save, with or without a byte-order mark."""
    for encoding in (json.detect_encoding(raw), "cp1252"):
        with contextlib.suppress(UnicodeDecodeError):
            return raw.decode(encoding).lstrip("\ufeff")
    return raw.decode(errors="replace")


def walk(root: Path, only: Callable[[str], bool] | None = None) -> Iterator[tuple[str, os.stat_result]]:
    """Everything below `root`. Follows no link, and passes over what vanishes or can't be entered.

    With `only`, it also passes over each path which that refuses, and all below it.
    """
    pending = [str(root)]
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if only and not only(entry.path):
                    continue
                try:
                    status = entry.stat(follow_symlinks=False)
                except OSError:
                    continue
                if stat.S_ISDIR(status.st_mode):
                    pending.append(entry.path)
                yield entry.path, status


def disk_usage(root: Path) -> int:
    return sum(status.st_blocks * 512 for _, status in walk(root))


def copy_tree(source: Path, destination: Path) -> None:
    """Copy links as links, and leave out pipes and sockets."""
    destination.mkdir(parents=True, exist_ok=True)
    for path, status in walk(source):
        copy = str(destination) + path.removeprefix(str(source))
        if stat.S_ISDIR(status.st_mode):
            os.mkdir(copy)
        elif stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(path), copy)
        elif stat.S_ISREG(status.st_mode):
            copy_file(path, copy, status)


def copy_file(source: str | Path, destination: str | Path, status: os.stat_result) -> None:
    shutil.copyfile(source, destination)
    os.chmod(destination, status.st_mode & 0o755 | 0o600)
    # Python's bytecode caches and build tools go by modification times.
    os.utime(destination, ns=(status.st_atime_ns, status.st_mtime_ns))


def remove_tree(root: Path) -> None:
    """Remove what can be removed, including folders whose permissions were taken away."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(root, ignore_errors=True)
        if root.exists():
            for path, status in walk(root):
                if stat.S_ISDIR(status.st_mode):
                    with contextlib.suppress(OSError):
                        os.chmod(path, 0o700)
            shutil.rmtree(root, ignore_errors=True)


class FolderLock:
    """An advisory lock on a folder, which the kernel releases however its holder ends."""

    def __init__(self, folder: Path) -> None:
        self._descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)

    def __enter__(self) -> "FolderLock":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    def try_acquire(self, *, shared: bool = False) -> bool:
        try:
            fcntl.flock(self._descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    async def acquire(self, *, shared: bool = False) -> None:
        # Polled, because a blocking flock in a thread could not be cancelled by the run's timeout.
        while not self.try_acquire(shared=shared):
            await asyncio.sleep(0.02)
