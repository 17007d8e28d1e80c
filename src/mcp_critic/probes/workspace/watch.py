"""The workspace's files before and after a call."""

import base64
import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from mcp_critic.cases.expectations import Shortfall, is_success
from mcp_critic.cases.files import file_shortfalls, fitting
from mcp_critic.files import read_beneath
from mcp_critic.model.calls import Call
from mcp_critic.model.cases import Expectation
from mcp_critic.model.exchanges import Exchange
from mcp_critic.model.limits import MIB
from mcp_critic.model.outlines import Files, Outline
from mcp_critic.model.values import objects, table
from mcp_critic.probes.workspace.outlines.parsing import REPOSITORY
from mcp_critic.probes.workspace.outlines.reader import digest_of, outline_of
from mcp_critic.probes.workspace.reading import MOST_ENTRIES, entries_for

_MOST_FILES = 200
_LARGEST = 2 * MIB
_UNKNOWN = Outline(is_unknown=True)


async def snapshot(workspace: Path, patterns: Sequence[str]) -> Files:
    """The files and folders that fit any pattern. A folder has no parts, unless it is a git repository."""
    entries = entries_for(workspace, patterns)
    names = dict.fromkeys(name for pattern in patterns for name in fitting(entries, pattern))
    if len(entries) == MOST_ENTRIES or len(names) > _MOST_FILES:
        return dict.fromkeys([*patterns, *names], _UNKNOWN)
    files = {}
    for name in names:
        try:
            files[name] = await _outline(workspace, name, entries)
        except OSError:
            files[name] = _UNKNOWN
    return files


async def _outline(workspace: Path, name: str, entries: dict[str, os.stat_result]) -> Outline:
    if stat.S_ISREG(entries[name].st_mode):
        data = read_beneath(workspace, name, _LARGEST)
        return await outline_of(Path(name).suffix.lower(), data) if len(data) < _LARGEST else _UNKNOWN
    if f"{name}/.git" not in entries:
        return Outline()
    files, room = {}, _LARGEST
    for path in sorted(entries):
        if path.startswith(f"{name}/") and stat.S_ISREG(entries[path].st_mode):
            data = files[path.removeprefix(f"{name}/")] = read_beneath(workspace, path, room)
            if (room := room - len(data)) <= 0:
                return _UNKNOWN
    return await outline_of(REPOSITORY, msgspec.msgpack.encode(files))


def patterns_of(expect: Sequence[Expectation]) -> list[str]:
    """Those of the files that have to be watched."""
    return [pattern for check in expect if check.observes_files for pattern in (check.file, check.same_as) if pattern]


@dataclass(frozen=True)
class WorkspaceWatch:
    """Holds one call against its expectations about files. With none of those, it reads nothing."""

    workspace: Path | None
    expect: list[Expectation]
    before: Files

    @classmethod
    async def begin(cls, workspace: Path | None, expect: Sequence[Expectation]) -> "WorkspaceWatch":
        own = [check for check in expect if check.observes_files]
        return cls(workspace, own, await snapshot(workspace, patterns_of(own)) if workspace and own else {})

    async def shortfalls(self, call: Call, whole: Exchange) -> list[Shortfall]:
        """That nothing changes must hold of a call that fails, too."""
        has_outcome = is_success(call) or any(check.error for check in call.expect)
        expect = [check for check in self.expect if has_outcome or check.also_on_error or check.changed is False]
        if not expect:
            return []
        if self.workspace is None:
            return [("a workspace to look at", "none")]
        after = await snapshot(self.workspace, patterns_of(expect))
        return list(file_shortfalls(expect, self.before, after, list(_binary_digests(whole))))


def _binary_digests(exchange: Exchange) -> Iterator[str]:
    for block in objects(exchange.result.get("content")) if exchange.outcome == "result" else ():
        if isinstance(encoded := block.get("data") or table(block, "resource").get("blob"), str):
            with contextlib.suppress(ValueError):
                yield digest_of(base64.b64decode(encoded))
