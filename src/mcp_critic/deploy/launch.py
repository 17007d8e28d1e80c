"""How to start a server, and how a local command becomes that."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mcp_critic.model.errors import UsageError
from mcp_critic.model.target import LocalCommand
from mcp_critic.model.text import one_line
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.job import WORKSPACE, Job, Mount
from mcp_critic.sandbox.view import View, is_too_broad, show

_SCRIPT = re.compile(r"[^\s=]+\.(py|[cm]?[jt]s)")
_PROJECT_FILES = ("package.json", "pyproject.toml", "requirements.txt")


@dataclass(frozen=True)
class Launch:
    job: Job
    view: View = field(default_factory=View)


def local_launch(command: LocalCommand, args: Sequence[str], sandbox: Sandbox) -> Launch:
    name, *words = *command.argv, *args
    program = sandbox.locate(name, command.folder)
    if program is None:
        raise UsageError(
            f"Can't find the program '{one_line(name, 80)}'. Check its name, and give each word separately after --."
        )
    script = next((word for word in words[:1] if _SCRIPT.fullmatch(word)), None)
    if script and not (command.folder / script).exists():
        raise UsageError(f"Can't find {command.folder / script}. Check the path, or build the server first.")

    # A program of the user's own is shown with its project. One that came with a runtime brings its own mounts.
    own_program = [name] if "/" in name and not Path(name).name.startswith(("python", "node")) else []
    named = list(_named_paths([*own_program, *words], command.folder))
    projects = [_project_of(path) for path in named if _SCRIPT.fullmatch(path.name)]
    broad = is_too_broad(command.folder)
    view = show([*([] if broad else [command.folder]), *named, *filter(None, projects)], sandbox.scratch)
    outside_view = [mount for mount in program.mounts if not any(map(mount.source.is_relative_to, view.shown))]
    mounts = [*outside_view, *view.mounts]
    if broad:
        # Relative paths still have to lead to the files that were named.
        words = [
            str(command.folder / word) if word and Path(os.path.normpath(command.folder / word)) in named else word
            for word in words
        ]
    path = [str(folder) for folder in [command.folder / "node_modules/.bin"] if folder.is_dir() and not broad]
    return Launch(
        Job([program.path, *words], cwd=WORKSPACE if broad else str(command.folder), mounts=mounts, path=path), view
    )


def with_arguments(job: Job, args: Sequence[str], sandbox: Sandbox) -> Launch:
    """An installed package's job, with the user's arguments and a view of the paths that they name."""
    explicit = [word for word in args if word.partition("=")[2].startswith(("/", ".")) or word.startswith(("/", "."))]
    view = show(_named_paths(explicit, Path.cwd()), sandbox.scratch)
    mounts: list[Mount] = [*job.mounts, *view.mounts]
    return Launch(
        replace(
            job, argv=[*job.argv, *(_absolute(word) if word in explicit else word for word in args)], mounts=mounts
        ),
        view,
    )


def _absolute(word: str) -> str:
    flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    return flag + equals + os.path.abspath(value) if os.path.exists(value) else word


def _named_paths(words: Sequence[str], folder: Path) -> Iterator[Path]:
    for word in words:
        value = word.partition("=")[2] if word.startswith("-") else word
        if value and os.path.exists(folder / value):
            yield Path(os.path.normpath(folder / value))


def _project_of(script: Path) -> Path | None:
    """A script can't run without the modules and dependencies around it."""
    for folder in script.parents:
        if is_too_broad(folder):
            break
        if any((folder / name).is_file() for name in _PROJECT_FILES):
            return folder
    return None
