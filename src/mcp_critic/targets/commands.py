"""Command lines. One that fetches a package through npx or uvx is read as that package."""

import contextlib
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mcp_critic.model.errors import UsageError
from mcp_critic.model.target import LocalCommand, RegistryPackage
from mcp_critic.targets.packages import npm_package, pypi_package

_RUNNERS = {
    ("npx",): npm_package,
    ("bunx",): npm_package,
    ("npm", "exec"): npm_package,
    ("pnpm", "dlx"): npm_package,
    ("yarn", "dlx"): npm_package,
    ("uvx",): pypi_package,
    ("uv", "tool", "run"): pypi_package,
    ("pipx", "run"): pypi_package,
}
_NAMES_PACKAGE = {npm_package: ("-p", "--package"), pypi_package: ("--from", "--spec")}
_TAKES_VALUE = re.compile(
    r"-p|--(package|from|spec|python|with|registry|[a-z-]*index(-url)?|cache(-dir)?|node-options|directory|env-file)"
)


def parse_command(argv: Sequence[str], folder: Path) -> LocalCommand | RegistryPackage:
    if not argv or not argv[0].strip():
        raise UsageError("No command was given. Write it after --, as in `mcp-critic test-command -- node server.js`.")
    if any("\0" in word for word in argv):
        raise UsageError("The command holds a NUL character, which no program can receive. Remove it.")
    package = launched_package(argv)
    # npx prefers a program that the project has installed.
    if package is None or os.path.exists(folder / "node_modules/.bin" / (package.program or package.name)):
        return LocalCommand(tuple(argv), folder)
    return package


def launched_package(argv: Sequence[str]) -> RegistryPackage | None:
    words = [_program_name(argv[0]), *argv[1:]]
    runner = next((runner for runner in _RUNNERS if tuple(words[: len(runner)]) == runner), None)
    if runner is None:
        return None
    parse, rest, named = _RUNNERS[runner], words[len(runner) :], None
    while rest and rest[0].startswith("-"):
        flag, equals, value = rest.pop(0).partition("=")
        if _TAKES_VALUE.fullmatch(flag) and not equals and rest:
            value = rest.pop(0)
        if flag in _NAMES_PACKAGE[parse]:
            named = value
    if not rest:
        return None
    try:
        package = parse(named or rest[0])
    except UsageError:
        return None
    return replace(package, args=tuple(rest[1:]), program=rest[0] if named else None)


def unwrapped(argv: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The command inside `cmd /c`, `wsl`, `sh -c` and `env`, or one written as a single string, and its variables."""
    words, env = list(argv), {}
    while words:
        name, flag = _program_name(words[0]), "".join(words[1:2]).lower()
        if assignment := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", words[0] if words[1:] else "", re.ASCII):
            env[assignment[1]] = assignment[2]
            words = words[1:]
        elif name in ("env", "wsl") and words[1:] and not flag.startswith("-"):
            words = words[1:]
        elif name == "cmd" and flag in ("/c", "/k", "/d", "/s"):
            words = words[2:] if flag in ("/c", "/k") else [words[0], *words[2:]]
        elif (
            name in ("sh", "bash", "zsh")
            and flag in ("-c", "-lc")
            and len(words) == 3
            and not re.search(r"[;&|<>$`\n]", words[2])
        ):
            words = words[2:]
        elif (split := _split(words[0])) != words[:1]:
            words = [*split, *words[1:]]
        else:
            break
    return words, env


def _split(command: str) -> list[str]:
    """Left whole if it is a path, which may have spaces in it."""
    if not re.match(r"[/~.]|[A-Za-z]:[\\/]", command) or (" -" in command and not os.path.exists(command)):
        with contextlib.suppress(ValueError):
            return shlex.split(command.replace("\\", "/"))
    return [command]


def _program_name(path: str) -> str:
    return re.sub(r"\.(cmd|exe|bat|ps1)$", "", re.split(r"[\\/]", path)[-1].lower())
