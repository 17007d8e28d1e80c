"""Plans with a file where we gave a server a folder, or a folder where we gave it a file."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from mcp_critic.deploy.launch.plan import Plan, Word
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.patterns import lazy

# The system's own errors, which runtimes pass on whatever the language of the server.
_WANTS_A_FILE = lazy(r"(?i)\bEISDIR\b|IsADirectoryError|is a directory|not a (regular )?file")
_WANTS_A_FOLDER = lazy(r"(?i)\b(ENOTDIR|EEXIST)\b|NotADirectoryError|FileExistsError|not a directory|file exists")
# One that the server can make in its own format, and then one that is there.
_FILES = (f"{WORKSPACE}/store.txt", f"{WORKSPACE}/data.json")
_UNNAMED = ("FOLDER", "DIRECTORY", "FILE", "JSON_FILE", "DB_FILE", "SQLITE_FILE")
_MOST_PATHS = 3


def shows_the_wrong_kind(said: str) -> bool:
    """Whether it has met a folder in place of a file, or the reverse."""
    return bool(_WANTS_A_FILE.search(said) or _WANTS_A_FOLDER.search(said))


def with_the_other_kind(plan: Plan, said: str) -> list[Plan]:
    """Plans that each change one path of ours, which the server's failures, `said`, name or show to be wrong."""
    plans = []
    for word in dict.fromkeys((*plan.args, *dict(plan.env).values())):
        path = word.value.removeprefix(word.lead)
        if not (word.stands_for and PurePosixPath(path).is_relative_to(WORKSPACE)):
            continue
        is_named = re.search(rf"{re.escape(path)}(?![\w/])", said)
        if not PurePosixPath(path).suffix and (is_named or _WANTS_A_FILE.search(said)):
            plans.append([_swapped(plan, word, file, "file") for file in _FILES])
        elif PurePosixPath(path).suffix and (is_named or _WANTS_A_FOLDER.search(said)):
            plans.append([_swapped(plan, word, WORKSPACE, "folder")])
    return [swapped for group in plans[:_MOST_PATHS] for swapped in group]


def _swapped(plan: Plan, old: Word, path: str, kind: str) -> Plan:
    new = Word(old.lead + path, kind.upper() if old.stands_for in _UNNAMED else old.stands_for, old.lead)
    return replace(
        plan,
        args=tuple(new if word == old else word for word in plan.args),
        env=tuple((name, new if word == old else word) for name, word in plan.env),
        remedy=f"gave it the {kind} {path} for {old.shown}",
    )
