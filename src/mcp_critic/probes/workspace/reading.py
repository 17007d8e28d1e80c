"""Reading the workspace from outside, while a server that may swap any file for a link still runs in it."""

import contextlib
import os
import stat
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from mcp_critic.files import read_beneath, walk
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
                data = read_beneath(workspace, name, room)
                room -= len(data)
                texts[name] = data.decode(errors="replace")
    return texts
