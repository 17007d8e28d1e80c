"""Package names, as typed after test-package."""

import os
import re
from pathlib import Path

from mcp_critic.model.errors import UsageError
from mcp_critic.model.limits import BUNDLE_BYTES, INPUT_FILE_BYTES
from mcp_critic.model.names import canonical_name
from mcp_critic.model.target import BUNDLE_SUFFIXES, ContainerImage, ListedServer, LocalPackage, RegistryPackage
from mcp_critic.model.text import one_line, size
from mcp_critic.targets.images import parse_image
from mcp_critic.targets.pages import spec_of_page
from mcp_critic.targets.urls import looks_like_url

ARCHIVE_SUFFIXES = (".tgz", ".tar.gz", ".tar", ".whl", *BUNDLE_SUFFIXES)

_NPM_SPEC = re.compile(r"(?P<name>(?:@[\w~-][\w.~-]*/[\w.~-]+|[A-Za-z0-9][\w.~-]*))(?:@(?P<wanted>.*))?", re.ASCII)
# A version, range or tag. Never a path, URL or alias, which would make npm fetch something else.
_NPM_WANTED = re.compile(r"[\w^~<>=*][\w.^~<>=*+| -]*", re.ASCII)
_NPM_EXACT = re.compile(r"[=v]?(\d+\.\d+\.\d+(?:-[\w.-]+)?)")
# A reversed domain, and the server's own name.
_LISTED = re.compile(r"([A-Za-z][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)+/\w[\w.-]*)(?:@(\w[\w.+-]*))?", re.ASCII)
_LONGEST_NAME = 214


def parse_package(spec: str) -> RegistryPackage | LocalPackage | ListedServer | ContainerImage:
    text = spec_of_page(spec) or spec.strip()
    if text.startswith("-"):
        raise UsageError(
            f"{_quoted(text)} begins with '-', so it is no package name. For a folder, write ./{one_line(text, 60)}."
        )
    if text.lower().startswith("pypi:"):
        return pypi_package(text[5:])
    if text.lower().startswith("docker:"):
        return parse_image(text[7:].removeprefix("//"))
    if text.startswith("npm:"):
        return npm_package(text[4:])
    if looks_like_url(text):
        raise UsageError("That is a URL, not a package name. Use `mcp-critic test-url` for it.")
    if (listed := _LISTED.fullmatch(text)) and not text.endswith(ARCHIVE_SUFFIXES) and not os.path.exists(text):
        return ListedServer(listed[1], listed[2] or "")
    if _is_path(text):
        return _local_package(Path(os.path.expanduser(text)).absolute())
    return npm_package(text)


def npm_package(text: str) -> RegistryPackage:
    match = _NPM_SPEC.fullmatch(text)
    if not match or len(match["name"]) > _LONGEST_NAME or match["name"].endswith(ARCHIVE_SUFFIXES):
        raise UsageError(
            f"{_quoted(text)} is not an npm package name. Write name, @scope/name@version, pypi:name or ./folder."
        )
    wanted = match["wanted"] or ""
    if wanted and (not _NPM_WANTED.fullmatch(wanted) or wanted.endswith(ARCHIVE_SUFFIXES)):
        raise UsageError(f"{_quoted(wanted)} is not a version, range or tag. Write it like {match['name']}@1.2.3.")
    return RegistryPackage("npm", match["name"], wanted)


def pypi_package(text: str) -> RegistryPackage:
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        # uvx spells a version with @.
        requirement = Requirement(re.sub(r"@(?=\d)", "==", text.removesuffix("@latest")))
    except InvalidRequirement:
        requirement = None
    if (
        requirement is None
        or requirement.url
        or requirement.marker
        or requirement.name.endswith((*ARCHIVE_SUFFIXES, ".zip"))
    ):
        raise UsageError(f"{_quoted(text)} is not a PyPI package name. Write pypi:name or pypi:name==1.2.3.")
    return RegistryPackage(
        "pypi", canonical_name(requirement.name), str(requirement.specifier), extras=tuple(sorted(requirement.extras))
    )


def exact_version(package: RegistryPackage) -> str | None:
    """The version, if the user pinned one."""
    match = (_NPM_EXACT if package.ecosystem == "npm" else re.compile(r"==([\w.!+]+)")).fullmatch(package.wanted)
    return match[1] if match else None


def _is_path(text: str) -> bool:
    """Whether the text is written as a path.

    A bare name is the registry's even if a folder here has that name: what is tested mustn't depend on where.
    """
    return (
        text.startswith((".", "/", "~"))
        or text.endswith(ARCHIVE_SUFFIXES)
        or ("/" in text and not text.startswith("@"))
    )


def _local_package(path: Path) -> LocalPackage:
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise UsageError(
            f"Can't find {path}. Check the path; an npm scope begins with @, and a GitHub repository needs test-url."
        ) from error
    if not path.is_dir():
        if not path.name.endswith(ARCHIVE_SUFFIXES):
            raise UsageError(
                f"{path} is no package folder, tarball, wheel or bundle. To run a file, use `mcp-critic test-command`."
            )
        if path.suffix in BUNDLE_SUFFIXES and status.st_size > BUNDLE_BYTES:
            raise UsageError(f"{path} is over the limit of {size(BUNDLE_BYTES)}. Unzip it, and use test-command.")
        if path.suffix not in BUNDLE_SUFFIXES and status.st_size > INPUT_FILE_BYTES:
            raise UsageError(
                f"{path} is over the limit of {size(INPUT_FILE_BYTES)} for an input file. Give its folder instead."
            )
    return LocalPackage(path.resolve())


def _quoted(text: str) -> str:
    return f"'{one_line(text, 80)}'"
