"""Reading a Python project's files, and an environment's, without running any of them."""

import configparser
import contextlib
import re
from pathlib import Path

from mcp_critic.files import read_inside
from mcp_critic.model.names import canonical_name
from mcp_critic.model.values import strings, table
from mcp_critic.targets.manifests import parse_toml

_SITE_PACKAGES = "venv/lib/python*/site-packages"
_LIKELY_SCRIPTS = ("server.py", "mcp_server.py", "main.py", "app.py")


def build_requirements(project: Path) -> list[str]:
    declared = table(parse_toml(read_inside(project, "pyproject.toml")), "build-system")
    return strings(declared["requires"]) if "requires" in declared else ["setuptools", "wheel"]


def requirements(project: Path) -> list[str]:
    declared = strings(table(parse_toml(read_inside(project, "pyproject.toml")), "project").get("dependencies"))
    lines = (
        re.split(r"(?:^|\s)(?:#|-|\\$)", line)[0].strip()
        for line in (read_inside(project, "requirements.txt") or "").splitlines()
    )
    return declared or [line for line in lines if line[:1].isalnum()]


def declares_programs(project: Path) -> bool:
    pyproject = parse_toml(read_inside(project, "pyproject.toml"))
    in_setup = any("console_scripts" in (read_inside(project, name) or "") for name in ("setup.py", "setup.cfg"))
    return bool(table(pyproject, "project", "scripts") or table(pyproject, "tool", "poetry", "scripts") or in_setup)


def server_script(project: Path) -> str | None:
    """A file, outside any package, that starts an MCP server when it is run."""
    paths = [
        path
        for pattern in ("*.py", "src/*.py")
        for path in project.glob(pattern)
        if not path.name.startswith(("test", "setup"))
    ]
    for path in sorted(paths, key=lambda path: (path.name not in _LIKELY_SCRIPTS, path)):
        text = read_inside(project, path) or ""
        if "__main__" in text and "mcp" in text.lower():
            return path.relative_to(project).as_posix()
    return None


def installed_packages(app: Path) -> list[str]:
    return sorted(f"{name}@{version}" for name, version, _ in _distributions(app))


def metadata_folder(app: Path, package: str) -> str:
    """The package's dist-info folder, relative to `app`."""
    own = (folder for name, _, folder in _distributions(app) if name == canonical_name(package))
    return next(own, app).relative_to(app).as_posix()


def declared_dependencies(app: Path, package: str) -> dict[str, str]:
    """What an installed package requires outright or for an extra, as its metadata words it, by name."""
    metadata = read_inside(app, Path(metadata_folder(app, package), "METADATA")) or ""
    found = re.findall(r"^Requires-Dist: *([\w.-]+)([^;\n]*)", metadata, re.MULTILINE)
    return {canonical_name(name): wanted.strip() for name, wanted in found}


def declared_extras(app: Path, package: str) -> dict[str, list[str]]:
    """An installed package's extras, each with the names of what it requires."""
    metadata = read_inside(app, Path(metadata_folder(app, package), "METADATA")) or ""
    extras: dict[str, list[str]] = {}
    for name, marker in re.findall(r"^Requires-Dist: *([\w.-]+)(.*)", metadata.partition("\n\n")[0], re.MULTILINE):
        for extra in re.findall(r"""\bextra *== *["']([A-Za-z0-9][\w.-]*)["']""", marker, re.ASCII):
            extras.setdefault(canonical_name(extra), []).append(canonical_name(name))
    return extras


def installed_programs(app: Path, package: str, bin_folder: str) -> dict[str, list[str]]:
    """The package's console scripts, or else its runnable modules."""
    folder = Path(metadata_folder(app, package))
    entry_points = configparser.ConfigParser(delimiters=("=",), interpolation=None, strict=False)
    entry_points.optionxform = str  # type: ignore[assignment,method-assign]
    with contextlib.suppress(configparser.Error):
        entry_points.read_string(read_inside(app, folder / "entry_points.txt") or "")
    if entry_points.has_section("console_scripts") and (names := entry_points.options("console_scripts")):
        return {name: [f"{bin_folder}/{name}"] for name in names}
    modules = re.findall(r"^(\w+)/__main__\.py,", read_inside(app, folder / "RECORD") or "", re.MULTILINE)
    return {module: [f"{bin_folder}/python", "-m", module] for module in modules}


def _distributions(app: Path) -> list[tuple[str, str, Path]]:
    """The name, version and dist-info folder of each installed package."""
    found = ((folder.stem.rpartition("-"), folder) for folder in app.glob(f"{_SITE_PACKAGES}/*.dist-info"))
    return [(canonical_name(name), version, folder) for (name, _, version), folder in found]
