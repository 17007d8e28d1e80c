"""What an MCP bundle's manifest.json says. The archive and all that is in it are a stranger's."""

import json
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from mcp_critic.archives import BadArchive, unpack
from mcp_critic.files import read_inside
from mcp_critic.model.errors import UsageError
from mcp_critic.model.names import canonical_name
from mcp_critic.model.target import PackageInfo
from mcp_critic.model.text import one_line
from mcp_critic.model.values import parse_json, string, strings, table
from mcp_critic.model.vocabulary import Ecosystem, JsonObject
from mcp_critic.targets.manifests import declared_provenance, manifest_info

_FIX = "Download it again, or make it with `mcpb pack`."
# What runs the entry point of each type of server, where the manifest gives no command.
_RUNNERS = {"node": ["node"], "python": ["python3"], "uv": ["uv", "run"], "binary": []}


@dataclass(frozen=True)
class Bundle:
    """An unpacked bundle. Its command and variables still hold their `${...}`."""

    root: Path
    info: PackageInfo
    type: str
    entry_point: str
    argv: list[str]
    env: dict[str, str]
    user_config: JsonObject
    platforms: list[str]


def open_bundle(archive: Path, root: Path) -> Bundle:
    """Unpack a bundle into the empty folder `root`, and read how it is started on Linux. Raises UsageError."""
    try:
        unpack(archive, root, strip=0)
    except BadArchive as error:
        raise UsageError(f"{archive.name} can't be unpacked: {one_line(str(error), 200)}. {_FIX}") from error
    manifest = _manifest(archive.name, root)
    name, server = string(manifest.get("name")), table(manifest, "server")
    if not (name and server):
        raise UsageError(f"The manifest.json of {archive.name} has no {'server' if name else 'name'}. {_FIX}")
    kind, entry_point = str(server.get("type")), string(server.get("entry_point")) or ""
    if kind not in _RUNNERS:
        raise UsageError(
            f"The server in {archive.name} has the type '{one_line(kind, 40)}'. We can start {', '.join(_RUNNERS)}."
        )
    usual = table(server, "mcp_config")
    on_linux = table(usual, "platform_overrides", "linux")
    config = usual | on_linux
    command = string(config.get("command"))
    if not (command or entry_point):
        raise UsageError(f"The manifest.json of {archive.name} has neither a command nor an entry_point. {_FIX}")
    argv = [command, *strings(config.get("args"))] if command else [*_RUNNERS[kind], entry_point]
    variables = table(usual, "env") | table(on_linux, "env")
    env = {variable: value for variable, value in variables.items() if isinstance(value, str)}
    if "\0" in "".join([entry_point, *argv, *env.values()]):
        raise UsageError(f"The command in {archive.name} holds a NUL character, which no program can receive. {_FIX}")
    info = _info(manifest, name, "pypi" if kind in ("python", "uv") else "npm")
    if kind == "uv" and not info.runtimes and (project := manifest_info("pypi", read_inside(root, "pyproject.toml"))):
        info = replace(info, runtimes=project.runtimes)
    platforms = strings(table(manifest, "compatibility").get("platforms"))
    return Bundle(root, info, kind, entry_point, argv, env, table(manifest, "user_config"), platforms)


def _manifest(shown: str, root: Path) -> JsonObject:
    if (text := read_inside(root, "manifest.json")) is None:
        raise UsageError(f"{shown} has no readable manifest.json at its top, so it is no MCP bundle. {_FIX}")
    try:
        json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The manifest.json of {shown} can't be read: {error}. {_FIX}") from None
    return parse_json(text)


def _info(manifest: JsonObject, name: str, ecosystem: Ecosystem) -> PackageInfo:
    repository, runtimes = manifest.get("repository"), table(manifest, "compatibility", "runtimes")
    return PackageInfo(
        ecosystem=ecosystem,
        name=one_line(name, 200),
        version=one_line(string(manifest.get("version")) or "", 60) or None,
        description=string(manifest.get("description")),
        repository=string(repository) or string(table(repository).get("url")),
        runtimes=string(runtimes.get("node" if ecosystem == "npm" else "python")),
        provenance=declared_provenance(manifest.get("license"), manifest.get("author")),
    )


def bundled_packages(bundle: Bundle) -> list[str]:
    """The dependencies that it carries, as name@version."""
    root = bundle.root
    if bundle.info.ecosystem == "pypi":
        stems = (folder.stem.rpartition("-") for folder in root.rglob("*.dist-info"))
        return sorted({f"{canonical_name(name)}@{version}" for name, _, version in stems if name})
    paths = (
        path
        for path in root.rglob("package.json")
        if path.parts[-3] == "node_modules" or (path.parts[-4] == "node_modules" and path.parts[-3].startswith("@"))
    )
    found = (manifest_info("npm", read_inside(root, path)) for path in paths)
    return sorted({f"{info.name}@{info.version}" for info in found if info and info.version})
