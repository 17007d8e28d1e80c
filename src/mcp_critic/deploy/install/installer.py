"""What each ecosystem must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from datetime import datetime
from pathlib import Path
from typing import TypeAlias

from mcp_critic.deploy.install.runtimes import RuntimeChoice
from mcp_critic.deploy.install.steps import StepRunner
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.errors import UsageError
from mcp_critic.model.installing import Restrictions
from mcp_critic.model.names import words
from mcp_critic.model.target import PackageInfo, RegistryPackage
from mcp_critic.model.vocabulary import Record
from mcp_critic.sandbox.base import Runtime

Vet: TypeAlias = Callable[[list[str]], Awaitable[None]]
"""Is given each name@version whose code is about to run, and raises if it must not."""


class Unpublished(UsageError):
    """The registry has no such package or version."""


class Layout(Record, frozen=True, kw_only=True):
    """What an installation put into the application folder."""

    programs: dict[str, list[str]]
    """The command line of each way to start it, the likeliest first."""
    home: str
    """The package's own folder within it."""
    cwd: str = WORKSPACE
    path: list[str] = []
    packages: list[str] = []
    with_scripts: list[str] = []
    hidden: list[str] = []
    """The dependencies that lie outside the source that we were shown."""
    declared: dict[str, str] = {}
    """The package's own dependencies, each with the versions that it allows."""
    extras: dict[str, list[str]] = {}
    """A Python package's extras, each with the names of what it requires."""
    engines: list[str] = []
    """The versions of Node.js that its dependencies ask for."""
    runtime_ranges: list[str] = []
    runtime_id: str = ""
    """What made us choose another runtime than the sandbox's own, and which it was."""


class Installer(ABC):
    """Each method that installs fills the empty folder `app`. Any method may raise StepFailed."""

    manager: Runtime

    def __init__(self, runner: StepRunner, runtime: RuntimeChoice, restrictions: Restrictions, vet: Vet) -> None:
        self.runner = runner
        self.runtime = runtime
        self.restrictions = restrictions
        self.vet = vet

    async def newest(self, package: RegistryPackage) -> str | None:
        """The version that is meant, whatever runtime it needs, where that is a query of its own."""
        return None

    @abstractmethod
    async def released_at(self, info: PackageInfo) -> datetime | None:
        """When this version was published, if the registry says."""

    @abstractmethod
    async def describe(self, package: RegistryPackage) -> PackageInfo:
        """Ask the registry which version is meant. Raises Unpublished."""

    @abstractmethod
    async def install_published(self, package: RegistryPackage, info: PackageInfo, app: Path) -> Layout: ...

    @abstractmethod
    async def install_archive(self, info: PackageInfo, archive: Path, app: Path) -> Layout: ...

    @abstractmethod
    async def install_source(
        self, info: PackageInfo, root: Path, folder: str, app: Path, *, as_published: bool
    ) -> Layout:
        """Build `folder` of the tree `root`, which is ours to change or move.

        With `as_published`, what is installed holds only the files that a release would.
        """


def likeliest_first(programs: dict[str, list[str]], package_name: str) -> dict[str, list[str]]:
    """The program named like the package leads, as with npx and uvx. Where they would give up, we go by the words."""
    short_name = words(package_name.rpartition("/")[2])

    def rank(name: str) -> tuple[bool, bool, bool]:
        return words(name) != short_name, "mcp" not in name.lower(), "serve" not in name.lower()

    return {name: programs[name] for name in sorted(programs, key=rank)}
