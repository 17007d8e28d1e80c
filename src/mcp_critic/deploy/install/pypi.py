"""Installing Python packages, through uv."""

import contextlib
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from mcp_critic.archives import BadArchive, unpack
from mcp_critic.deploy.install import python_project
from mcp_critic.deploy.install.installer import Installer, Layout, Unpublished, Vet, likeliest_first
from mcp_critic.deploy.install.python_modules import serving_modules
from mcp_critic.deploy.install.runtimes import RuntimeChoice
from mcp_critic.deploy.install.steps import APP, DOWNLOADS, SOURCE, StepFailed, StepRunner
from mcp_critic.files import file_inside, read_inside
from mcp_critic.model.errors import Blocked
from mcp_critic.model.installing import Restrictions, python_constraint
from mcp_critic.model.names import canonical_name
from mcp_critic.model.patterns import lazy
from mcp_critic.model.target import PackageInfo, Provenance, RegistryPackage
from mcp_critic.model.values import string, table
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.sandbox.job import Completed, Mount
from mcp_critic.sandbox.scratch import hand_over
from mcp_critic.targets.manifests import parse_toml, wheel_info

_WHEELS = "/sandbox/wheels"
_OUTPUT = "/sandbox/output"
_UV = {
    "UV_PYTHON_DOWNLOADS": "never",
    "UV_LINK_MODE": "copy",
    "UV_NO_PROGRESS": "1",
    "UV_NO_WRAP": "1",
    "NO_COLOR": "1",
}
# A second lock on builds: uv inspects Python with -I, which ignores this variable, and any other Python dies of it.
_ONLINE = _UV | {"UV_CACHE_DIR": DOWNLOADS, "PYTHONHASHSEED": "no-builds-while-online"}
_OFFLINE = _UV | {"UV_OFFLINE": "1"}
# Compiling would start Python in the new environment, and so run its .pth files.
_INSTALL = ("uv", "pip", "install", "--only-binary", ":all:", "--no-compile-bytecode")
_FETCH = "import sys, urllib.request; urllib.request.urlretrieve(*sys.argv[1:])"

_NO_PACKAGE = lazy(r"was not found in the package registry|there are no versions of")
_NO_VERSION = lazy(r"there is no version of|only \S+ (is|are) available|only the following versions")
_NO_WHEEL = lazy(r"Wheels are required for `([\w.-]+)`")
_YANKED = lazy(r"is yanked(?: \(reason: (.*)\))?")
_OTHER_PYTHON = lazy(r"(?:does not satisfy|requires) Python ?([<>=!~][\d.*<>=!~, ]*[\d*])")
_OTHER_WHEELS = lazy(r"we only found wheels for .* with the following Python (?:ABI|implementation) tags?: (.*)")
_MOST_BUILDS = 8
# uv passes over a release that needs a newer Python than it has. It heeds no upper bound, so this one suits them all.
_ANY_PYTHON = ("--universal", "--python-version", "3.99")


class PyPI(Installer):
    """Installs with uv: downloads only wheels, and builds everything else offline."""

    manager = "uv"

    def __init__(self, runner: StepRunner, runtime: RuntimeChoice, restrictions: Restrictions, vet: Vet) -> None:
        super().__init__(runner, runtime, restrictions, vet)
        self._online = _ONLINE | ({"UV_EXCLUDE_NEWER": date.isoformat()} if (date := restrictions.cutoff) else {})
        self._wheels = runner.folder("wheels")
        self._built: list[str] = []
        self._newest: JsonObject = {}

    async def newest(self, package: RegistryPackage) -> str | None:
        try:
            self._newest = await self._locate(package.name + package.wanted, *_ANY_PYTHON)
            return string(self._newest.get("version"))
        except StepFailed:
            self._check_published(package)
            raise

    async def released_at(self, info: PackageInfo) -> datetime | None:
        located = self._newest
        if (located.get("name"), located.get("version")) != (canonical_name(info.name), info.version):
            located = await self._locate(f"{info.name}=={info.version}", *_ANY_PYTHON)
        dates = (table(file).get("upload-time") for file in (located.get("sdist"), *located.get("wheels", ())))
        return max((date.astimezone(UTC) for date in dates if isinstance(date, datetime)), default=None)

    def _check_published(self, package: RegistryPackage) -> None:
        """Raise Unpublished if that is why the last step failed."""
        output = self.runner.steps[-1].output
        if self._built or "could not be queried" in output or "exclude-newer" in output:
            return
        if _NO_PACKAGE.search(output):
            raise Unpublished(f"The Python package index has no package {package.name}. Check the name.") from None
        if _NO_VERSION.search(output) and "Python" not in output.partition("error:")[2]:
            wanted = package.wanted.lstrip("=")
            raise Unpublished(f"{package.name} has no version {wanted}. Check the version.") from None

    async def _change_python(self) -> bool:
        """If the last step failed for want of another Python, switch to one, and say whether we did."""
        output = self.runner.steps[-1].output
        required, tags = _OTHER_PYTHON.search(output), _OTHER_WHEELS.search(output)
        lines = "|".join(f"3.{minor}" for minor in re.findall(r"`cp3(\d+)`", tags[1])) if tags else None
        if not await self.runtime.meet(required[1] if required else lines):
            return False
        self._built.clear()
        return True

    async def describe(self, package: RegistryPackage) -> PackageInfo:
        """Read a package's metadata.

        uv has no query for metadata, so this unpacks the package's own wheel and nothing else.
        """
        unpacked = self.runner.folder("metadata")
        options = ["--no-deps", "--python", "python3", "--target", _OUTPUT, "--", package.name + package.wanted]
        try:
            done = await self._install(options, [Mount(unpacked, _OUTPUT, "write")])
        except StepFailed:
            if await self._change_python():
                return await self.describe(package)
            self._check_published(package)
            raise
        metadata = next(unpacked.glob("*.dist-info/METADATA"), "")
        info = wheel_info(read_inside(unpacked, metadata))
        if info is None or not info.version:
            raise Blocked("unavailable", f"The wheel of {package.name} has no readable metadata. Try another version.")
        yanked = _YANKED.search(done.stderr)
        deprecated = (yanked[1] or "it was yanked") if yanked else None
        info = replace(info, name=package.name, deprecated=deprecated)
        with contextlib.suppress(StepFailed):
            provenance = replace(info.provenance or Provenance(), released_at=await self.released_at(info))
            info = replace(info, provenance=provenance)
        return info

    async def install_published(self, package: RegistryPackage, info: PackageInfo, app: Path) -> Layout:
        return await self._finish(info, [f"{info.name}{package.extras_text}=={info.version}", *package.alongside], app)

    async def install_archive(self, info: PackageInfo, archive: Path, app: Path) -> Layout:
        if archive.suffix == ".whl":
            return await self._finish(info, [self._add_wheel(archive)], app)
        await self.vet([f"{canonical_name(info.name)}@{info.version}"])
        return await self._finish(info, [await self._build_sdist(archive)], app)

    async def install_source(
        self, info: PackageInfo, root: Path, folder: str, app: Path, *, as_published: bool
    ) -> Layout:
        project = root / folder
        script = None if python_project.declares_programs(project) else python_project.server_script(project)
        if script is None:
            return await self._finish(info, [await self._build_wheel(root, folder, versioned=False)], app)
        # A script with a list of requirements, which runs where it lies.
        requirements = python_project.requirements(project)
        root.replace(app / "source")
        layout = await self._finish(info, requirements, app)
        return replace(
            layout,
            programs={script: [f"{APP}/venv/bin/python", script]},
            home=f"source/{folder}",
            cwd=f"{APP}/source/{folder}",
        )

    async def install_project(self, info: PackageInfo, root: Path, entry: list[str], app: Path) -> Layout:
        """As `uv run` does: the dependencies, the project itself if it has a build system, and the source beside them.

        `entry` is what Python is to run. Without it, the programs are the project's own.
        """
        pyproject = parse_toml(read_inside(root, "pyproject.toml"))
        requirements = python_project.requirements(root)
        if "build-system" in pyproject or not entry:
            requirements = [await self._build_wheel(root, "", versioned=False)]
        root.replace(app / "source")
        name = string(table(pyproject, "project").get("name")) or info.name
        layout = await self._finish(replace(info, name=name), requirements, app)
        programs = {"": [f"{APP}/venv/bin/python", *entry]} if entry else layout.programs
        return replace(layout, programs=programs, home="source", cwd=f"{APP}/source")

    async def _finish(self, info: PackageInfo, requirements: list[str], app: Path) -> Layout:
        """Install the requirements into a new environment in `app`, and find the package's programs."""
        constraints = map(python_constraint, self.restrictions.constraints)
        mounts = await self._make_environment([*requirements, *constraints], app)
        # Once, here: the bytecode that a server writes is thrown away with its process.
        argv = ["python3", "-I", "-m", "compileall", "-qq", "-j0", f"{APP}/venv/lib"]
        await self.runner.offline("build", argv, env={}, mounts=mounts, check=False)
        return Layout(
            programs=_programs(app, info.name),
            home=python_project.metadata_folder(app, info.name),
            path=[f"{APP}/venv/bin"],
            packages=python_project.installed_packages(app),
            with_scripts=self._built,
            declared=python_project.declared_dependencies(app, info.name),
            extras=python_project.declared_extras(app, info.name),
        )

    async def _make_environment(self, requirements: list[str], folder: Path) -> list[Mount]:
        """Create a virtual environment that holds the requirements.

        A new environment each time: uv starts its Python while online, which is safe only while it is empty.
        """
        hand_over(folder)
        mounts = [Mount(folder, APP, "write")]
        argv = ["uv", "venv", "--quiet", "--clear", "--relocatable", "--python", "python3", f"{APP}/venv"]
        await self.runner.offline("build", argv, env=_OFFLINE, mounts=mounts)
        if requirements:
            try:
                await self._install(["--python", f"{APP}/venv", "--", *requirements], mounts)
            except StepFailed:
                if await self._change_python():
                    return await self._make_environment(requirements, folder)
                raise
            await self.vet(python_project.installed_packages(folder))
        return mounts

    async def _install(self, options: list[str], mounts: list[Mount]) -> Completed:
        """Run uv pip install. Wheels only. Whatever has none is built offline, and the installation is tried again."""
        while True:
            argv = [*_INSTALL, "--find-links", _WHEELS, *options]
            all_mounts = [*mounts, Mount(self._wheels, _WHEELS)]
            done = await self.runner.online("download", argv, env=self._online, mounts=all_mounts, check=False)
            if done.exit_code == 0:
                return done
            lacking = _NO_WHEEL.search(done.stderr)
            if not lacking or lacking[1] in self._built or len(self._built) >= _MOST_BUILDS:
                raise StepFailed
            self._built.append(lacking[1])
            wanted = re.search(
                rf"\b{re.escape(lacking[1])}(?:[=<>~!]=?[\w.*]+,?)+(?= has no usable wheels)", done.stderr
            )
            await self._build_sdist(await self._fetch_sdist(wanted[0] if wanted else lacking[1]))

    async def _locate(self, requirement: str, *options: str) -> JsonObject:
        """The release that uv chooses for a requirement, as in pylock.toml: its name, version and files."""
        folder = self.runner.sandbox.scratch.folder("located")
        (folder / "wanted.in").write_text(requirement)
        hand_over(folder)
        mounts = [Mount(folder, _OUTPUT, "write")]
        argv = ["uv", "pip", "compile", "--no-deps", "--python", "python3", *options, f"{_OUTPUT}/wanted.in"]
        await self.runner.online("resolve", [*argv, "-o", f"{_OUTPUT}/pylock.toml"], env=self._online, mounts=mounts)
        return table(next(iter(parse_toml(read_inside(folder, "pylock.toml")).get("packages", ())), None))

    async def _fetch_sdist(self, requirement: str) -> Path:
        locked = await self._locate(requirement)
        url = string(table(locked, "sdist").get("url")) or ""
        if urlsplit(url).scheme not in ("http", "https"):
            raise Blocked(
                "unavailable", f"{requirement} has no wheel, and no source that we can fetch. Use test-command."
            )
        await self.vet([f"{locked.get('name')}@{locked.get('version')}"])
        folder = self.runner.folder("sdist")
        mounts = [Mount(folder, _OUTPUT, "write")]
        name = "source.zip" if urlsplit(url).path.endswith(".zip") else "source.tar"
        await self.runner.online(
            "download", ["python3", "-I", "-c", _FETCH, url, f"{_OUTPUT}/{name}"], env={}, mounts=mounts
        )
        return folder / name

    async def _build_sdist(self, archive: Path) -> str:
        source = self.runner.sandbox.scratch.folder("source")
        try:
            unpack(archive, source)
        except BadArchive as error:
            raise Blocked(
                "unavailable", f"A source archive can't be unpacked: {error}. Try again with --fresh."
            ) from error
        hand_over(source)
        return await self._build_wheel(source, "", versioned=True)

    async def _build_wheel(self, root: Path, folder: str, *, versioned: bool) -> str:
        """Build a wheel, and return its path in the sandbox. A source that is not `versioned` may expect git."""
        mounts = await self._make_environment(
            python_project.build_requirements(root / folder), self.runner.folder("tools")
        )
        output = self.runner.folder("built")
        mounts += [Mount(root, SOURCE, "write"), Mount(output, _OUTPUT, "write")]
        pretend = (
            {}
            if versioned
            else dict.fromkeys(("SETUPTOOLS_SCM_PRETEND_VERSION", "UV_DYNAMIC_VERSIONING_BYPASS"), "0.0.0")
        )
        argv = [
            "uv",
            "build",
            "--wheel",
            "--no-build-isolation",
            "--no-sources",
            "--python",
            f"{APP}/venv",
            "-o",
            _OUTPUT,
        ]
        await self.runner.offline("build", [*argv, f"{SOURCE}/{folder}"], env=_OFFLINE | pretend, mounts=mounts)
        wheel = next(filter(None, (file_inside(output, path.name) for path in output.glob("*.whl"))), None)
        if wheel is None:
            raise Blocked(
                "unavailable", "The build left no wheel. Build it yourself, and give the wheel to test-package."
            )
        return self._add_wheel(wheel)

    def _add_wheel(self, wheel: Path) -> str:
        shutil.copyfile(wheel, self._wheels / wheel.name)
        hand_over(self._wheels)
        return f"{_WHEELS}/{wheel.name}"


def _programs(app: Path, package: str) -> dict[str, list[str]]:
    """The program that its users get, and then its other programs and the modules that may serve."""
    own = likeliest_first(python_project.installed_programs(app, package, f"{APP}/venv/bin"), package)
    found = serving_modules(app, python_project.metadata_folder(app, package))
    modules = {module: [f"{APP}/venv/bin/python", "-m", module] for module in found if module not in own}
    # A module that is seen to serve is likelier than a program whose name doesn't say so.
    leading = {name: own[name] for index, name in enumerate(own) if not index or re.search("mcp|serve", name)}
    return leading | modules | own
