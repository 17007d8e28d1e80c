"""Command lines. One that fetches a package through npx or uvx is read as that package.

Likewise, `docker run` is read as its image, and mcp-remote as its endpoint.
"""

import contextlib
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mcp_critic.model.errors import UsageError
from mcp_critic.model.installing import check_python, cutoff
from mcp_critic.model.patterns import lazy
from mcp_critic.model.target import ContainerImage, HttpEndpoint, LocalCommand, RegistryPackage
from mcp_critic.targets.images import launched_image
from mcp_critic.targets.packages import npm_package, pypi_package
from mcp_critic.targets.proxies import proxied
from mcp_critic.targets.urls import parse_endpoint
from mcp_critic.targets.words import program_name

_RUNNERS = {
    ("npx",): npm_package,
    ("bunx",): npm_package,
    ("bun", "x"): npm_package,
    ("pnpx",): npm_package,
    ("npm", "exec"): npm_package,
    ("pnpm", "dlx"): npm_package,
    ("yarn", "dlx"): npm_package,
    ("uvx",): pypi_package,
    ("uv", "tool", "run"): pypi_package,
    ("pipx", "run"): pypi_package,
}
_NAMES_PACKAGE = {npm_package: ("-p", "--package"), pypi_package: ("--from", "--spec")}
_ONLY_SETS_FIRST = lazy(r"(export [^&]+&& ?)*[^&]*")
_TAKES_VALUE = lazy(
    r"-[pwi]|--(package|from|spec|python|with|registry|[a-z-]*index(-url)?|cache(-dir)?|node-options|directory|"
    r"env-file|loglevel|prerelease|resolution|exclude-newer|before|link-mode|color|(refresh|upgrade|reinstall)-package)"
)
_TAKES_NONE = lazy(
    r"-[yqsvnU-]|--(yes|no|quiet|silent|verbose|bun|isolated|refresh|upgrade|reinstall|offline|native-tls|"
    r"ignore-existing|(no|prefer)-[a-z-]+)"
)


def parse_command(argv: Sequence[str], folder: Path) -> LocalCommand | RegistryPackage | ContainerImage | HttpEndpoint:
    if not argv or not argv[0].strip():
        raise UsageError("No command was given. Write it after --, as in `mcp-critic test-command -- node server.js`.")
    if any("\0" in word for word in argv):
        raise UsageError("The command holds a NUL character, which no program can receive. Remove it.")
    if image := launched_image(argv):
        return image
    package = launched_package(argv)
    if remote := proxied(argv, package):
        return replace(parse_endpoint(remote[0]), headers=tuple(remote[1].items()))
    # npx prefers a program that the project has installed.
    if package is None or os.path.exists(folder / "node_modules/.bin" / (package.program or package.name)):
        return LocalCommand(tuple(argv), folder)
    return package


def launched_package(argv: Sequence[str]) -> RegistryPackage | None:
    """The package that a runner such as npx or uvx would fetch, or None if that isn't certain."""
    words = [program_name(argv[0]), *argv[1:]]
    runner = next((runner for runner in _RUNNERS if tuple(words[: len(runner)]) == runner), None)
    if runner is None:
        return None
    parse, rest = _RUNNERS[runner], words[len(runner) :]
    options: list[tuple[str, str]] = []
    while rest and rest[0].startswith("-"):
        flag, equals, value = rest.pop(0).partition("=")
        if not (equals or _TAKES_NONE.fullmatch(flag)):
            # The word after an unknown option may be its value, and a guess could install a stranger's package.
            if not (_TAKES_VALUE.fullmatch(flag) and rest):
                return None
            value = rest.pop(0)
        options.append((flag, value))
    named = next((value for flag, value in options if flag in _NAMES_PACKAGE[parse]), None)
    try:
        package = parse(named or rest[0])
        added = [value for flag, value in options if flag in ("-w", "--with") and parse is pypi_package]
        alongside = [
            parse(requirement).spec.removeprefix("pypi:")
            for value in added
            for requirement in re.split(r",(?=[A-Za-z][^\]]*(?:\[|$))", value)
        ]
        # A module counts as one of the package's programs.
        if named and parse is pypi_package and rest[:2] in (["python", "-m"], ["python3", "-m"]):
            rest = rest[2:]
        package = replace(package, args=tuple(rest[1:]), program=rest[0] if named else None, alongside=tuple(alongside))
    except (UsageError, IndexError):
        return None
    return _with_runner_options(package, dict(options))


def _with_runner_options(package: RegistryPackage, options: dict[str, str]) -> RegistryPackage:
    """The package with the Python and the date that its runner is given, where those name a version and a date."""
    python = options.get("--python") or options.get("-p")
    if python and package.ecosystem == "pypi":
        # uv also takes python3.12, cpython@3.12, cpython-3.12-linux-x86_64-gnu and an interpreter's path.
        version = re.sub(r"^c?python[@-]?|-[a-z].*", "", program_name(python))
        with contextlib.suppress(UsageError):
            check_python(version)
            package = replace(package, python=version)
    if date := options.get("--exclude-newer") or options.get("--before"):
        with contextlib.suppress(UsageError):
            cutoff(date)
            package = replace(package, as_of=date)
    return package


def unwrapped(argv: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The command inside `cmd /c`, `wsl`, `sh -c` and `env`, or one written as a single string, and its variables."""
    words, env = list(argv), {}
    while words:
        name, flag = program_name(words[0]), "".join(words[1:2]).lower()
        if assignment := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", words[0] if words[1:] else "", re.ASCII):
            env[assignment[1]] = assignment[2]
            words = words[1:]
        elif name in ("env", "wsl", "set", "export", "&&") and words[1:] and not flag.startswith("-"):
            words = words[1:]
        elif name == "cmd" and flag in ("/c", "/k", "/d", "/s"):
            words = words[2:] if flag in ("/c", "/k") else [words[0], *words[2:]]
        elif (
            name in ("sh", "bash", "zsh")
            and flag in ("-c", "-lc")
            and len(words) == 3
            and not re.search(r"[;|<>$`\n]", words[2])
            and _ONLY_SETS_FIRST.fullmatch(words[2])
        ):
            words = words[2:]
        elif (split := _split(words[0])) != words[:1]:
            words = [*split, *words[1:]]
        else:
            break
    return words, env


def _split(command: str) -> list[str]:
    """Split a command into words, unless it is a path, which may have spaces in it."""
    if not re.match(r"[/~.]|[A-Za-z]:[\\/]", command) or (" -" in command and not os.path.exists(command)):
        with contextlib.suppress(ValueError):
            return shlex.split(command.replace("\\", "/"))
    return [command]
