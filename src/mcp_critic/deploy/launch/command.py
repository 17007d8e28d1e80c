"""How to start a server, and how a local command becomes that."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mcp_critic.deploy.launch.code import Code
from mcp_critic.deploy.launch.hints import Documents
from mcp_critic.files import read_inside
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.errors import UsageError
from mcp_critic.model.names import words as name_words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.target import LocalCommand
from mcp_critic.model.text import one_line
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.job import Job, Mount
from mcp_critic.sandbox.view import View, is_too_broad, show
from mcp_critic.targets.readme import read_readme

_SCRIPT = lazy(r"[^\s=]+\.(py|[cm]?[jt]s)")
_PROJECT_FILES = ("package.json", "pyproject.toml", "requirements.txt")


@dataclass(frozen=True)
class Launch:
    """All that is needed to start a server in a sandbox, before any remedy is applied."""

    job: Job
    """Everything but the command line."""
    programs: dict[str, list[str]]
    """Each way to start it in the sandbox, the likeliest first."""
    typed: dict[str, list[str]]
    """The same, as a user would type them."""
    args: Sequence[str] = ()
    typed_args: Sequence[str] = ()
    view: View = field(default_factory=View)
    documents: Documents = field(default_factory=Documents)
    hidden: Sequence[str] = ()
    """Words by which a failure would show that it is for want of something that we left out."""
    workspace: str = WORKSPACE
    """Where the server is shown the workspace, unless a trial finds a better place."""


def local_launch(command: LocalCommand, args: Sequence[str], sandbox: Sandbox) -> Launch:
    """The launch for a user's own command, with a view of the folders that it needs."""
    name, *words = *command.argv, *args
    if Path(name).name in ("docker", "podman") and sandbox.isolates:
        raise UsageError(
            f"No container engine can be reached from the sandbox. Write it as `{Path(name).name} run IMAGE`, "
            "or test its URL with test-http."
        )
    program = sandbox.locate(name, command.folder)
    if program is None:
        raise UsageError(
            f"Can't find the program '{one_line(name, 80)}'. Check its name, and give each word separately after --."
        )
    script = words[0] if words and _SCRIPT.fullmatch(words[0]) else None
    if script and not (command.folder / script).exists():
        raise UsageError(f"Can't find {command.folder / script}. Check the path, or build the server first.")

    # A program of the user's own is shown with its project. One that came with a runtime brings its own mounts.
    own_program = [name] if "/" in name and not Path(name).name.startswith(("python", "node")) else []
    named = list(_named_paths([*own_program, *words], command.folder))
    projects = [_project_of(path) for path in named if _SCRIPT.fullmatch(path.name)]
    broad = is_too_broad(command.folder)
    view = show(
        [*([] if broad else [command.folder]), *named, *filter(None, projects)], sandbox.scratch, with_history=named
    )
    outside_view = [mount for mount in program.mounts if not any(map(mount.source.is_relative_to, view.shown))]
    mounts = [*outside_view, *view.mounts]
    if broad:
        # Relative paths still have to lead to the files that were named.
        words = [
            str(command.folder / word) if word and Path(os.path.normpath(command.folder / word)) in named else word
            for word in words
        ]
    local_bin = command.folder / "node_modules/.bin"
    path = [str(local_bin)] if local_bin.is_dir() and not broad else []
    hoisted = (
        [] if broad else [folder / "node_modules" for folder in command.folder.parents if not is_too_broad(folder)]
    )
    mounts += [Mount(folder, str(folder)) for folder in hoisted if folder.is_dir()]
    links = [
        path
        for folder in (*hoisted, command.folder / "node_modules")
        for pattern in ("*", "@*/*")
        for path in folder.glob(pattern)
        if path.is_symlink()
    ]
    hidden = [
        f"{link.name}'"
        for link in links
        if not any(map(link.resolve().is_relative_to, [*map(Path, view.shown), *hoisted]))
    ]
    # A container's Python is not the one that the user's dependencies were installed for.
    if program.path == "python3":
        hidden.append("No module named")
    job = Job((), cwd=WORKSPACE if broad else str(command.folder), mounts=mounts, path=path)
    own = len(command.argv) - 1
    documents = _local_documents(command.folder, [path for path in named if _SCRIPT.fullmatch(path.name)])
    return Launch(
        job, {"": [program.path, *words[:own]]}, {"": list(command.argv)}, words[own:], args, view, documents, hidden
    )


def _local_documents(folder: Path, scripts: list[Path]) -> Documents:
    server_json = read_inside(folder, "server.json") or ""
    if scripts:
        root = _project_of(scripts[0]) or scripts[0].parent
        return Documents(None, read_readme(root), server_json, Code(root, str(scripts[0].relative_to(root))))
    if is_too_broad(folder):
        return Documents(server_json=server_json)
    return Documents(None, read_readme(folder), server_json, Code(folder))


def with_arguments(launch: Launch, args: Sequence[str], sandbox: Sandbox) -> Launch:
    """An installed package's launch, with the user's arguments and a view of the paths that they name."""
    explicit = [word for word in args if word.partition("=")[2].startswith(("/", ".")) or word.startswith(("/", "."))]
    named = list(_named_paths(explicit, Path.cwd()))
    view = show(named, sandbox.scratch, with_history=named)
    absolute = [_absolute(word) if word in explicit else word for word in args]
    job = replace(launch.job, mounts=[*launch.job.mounts, *view.mounts])
    return replace(launch, job=job, args=absolute, typed_args=absolute, view=view)


def _absolute(word: str) -> str:
    flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    return flag + equals + os.path.abspath(value) if os.path.exists(value) else word


def _named_paths(words: Sequence[str], folder: Path) -> Iterator[Path]:
    """The existing paths that these arguments name."""
    for word in words:
        value = word.partition("=")[2] if word.startswith("-") else word
        if value and os.path.exists(folder / value):
            yield Path(os.path.normpath(folder / value))


def _project_of(script: Path) -> Path | None:
    """The project folder above a script. A script can't run without the modules and dependencies around it."""
    for folder in script.parents:
        if is_too_broad(folder):
            break
        if any((folder / name).is_file() for name in _PROJECT_FILES):
            return folder
    return None


def with_the_server_first(launch: Launch) -> Launch:
    servers = [name for name in launch.programs if serves_for(name, next(iter(launch.programs)))]
    return replace(launch, programs={name: launch.programs[name] for name in (*servers, *launch.programs)})


def serves_for(program: str, other: str) -> bool:
    """Beside `notes`, a program `notes-mcp` is the server. The other is for people, and may wait for input."""
    own, others = ({*name_words(name)} for name in (program, other))
    return "mcp" not in others and "." not in program and own - {"server"} == others | {"mcp"}
