"""Reading the workspace from outside, while a server that may swap any file for a link still runs in it."""

import contextlib
import os
import stat
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from mcp_critic.files import walk
from mcp_critic.model.limits import MIB

_MOST_ENTRIES = 5000
_MOST_BYTES = 8 * MIB


def read_files(workspace: Path, pattern: str) -> dict[str, str]:
    """The text of the files whose relative paths fit `pattern`, in which * also matches a slash."""
    texts, room = {}, _MOST_BYTES
    for path, status in sorted(islice(walk(workspace), _MOST_ENTRIES)):
        name = os.path.relpath(path, workspace)
        if stat.S_ISREG(status.st_mode) and (name == pattern or fnmatchcase(name, pattern)):
            with contextlib.suppress(OSError):
                data = _read(workspace, name, room)
                room -= len(data)
                texts[name] = data.decode(errors="replace")
    return texts


def _read(workspace: Path, name: str, limit: int) -> bytes:
    """Opens one component at a time, so that no link is followed anywhere on the way."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(workspace, flags)
    try:
        for part in Path(name).parts:
            inner = os.open(part, flags, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        return os.read(descriptor, limit) if stat.S_ISREG(os.fstat(descriptor).st_mode) else b""
    finally:
        os.close(descriptor)
