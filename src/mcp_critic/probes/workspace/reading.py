"""Reading the workspace from outside, while a server that may swap any file for a link still runs in it."""

import contextlib
import os
import re
import stat
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from mcp_critic.files import read_beneath, walk
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.limits import MIB

MOST_ENTRIES = 5000
_MOST_BYTES = 8 * MIB


def entries_for(workspace: Path, patterns: Iterable[str]) -> dict[str, os.stat_result]:
    """By their relative paths, the files and folders that begin as some pattern does. At most `MOST_ENTRIES`."""
    fixed = (re.split(r"[*?\[]", pattern.removeprefix(f"{WORKSPACE}/"))[0] for pattern in patterns)
    beginnings = tuple(f"{workspace}/{beginning}" for beginning in fixed)
    folders = {str(folder) for beginning in beginnings for folder in Path(f"{beginning}*").parents}
    found = walk(workspace, lambda path: path.startswith(beginnings) or path in folders)
    return {path.removeprefix(f"{workspace}/"): status for path, status in islice(found, MOST_ENTRIES)}


def read_files(workspace: Path, pattern: str) -> dict[str, str]:
    """The text of the files whose relative paths fit `pattern`, in which * also matches a slash."""
    texts, room = {}, _MOST_BYTES
    for name, status in sorted(entries_for(workspace, [pattern]).items()):
        if stat.S_ISREG(status.st_mode) and (name == pattern or fnmatchcase(name, pattern)):
            with contextlib.suppress(OSError):
                data = read_beneath(workspace, name, room)
                room -= len(data)
                texts[name] = data.decode(errors="replace")
    return texts
