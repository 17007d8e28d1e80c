"""The modules of an installed Python package that may serve MCP under `python -m`. They are only read, never run."""

import re
from pathlib import Path

from mcp_critic.deploy.launch.code import Code
from mcp_critic.files import read_inside
from mcp_critic.model.patterns import lazy
from mcp_critic.targets.discovery import MENTIONS_MCP

_MOST_MODULES = 2
_MAIN_GUARD = lazy(r"""(?m)^if +__name__ *== *["']__main__["']""")
# Only an SDK's server half counts: a client is no server.
_IMPORTS_A_SERVER = lazy(
    r"(?m)^[ \t]*(?:(?:from|import) +(?:fast)?mcp\.server\b|from +fastmcp +import[\w\s,(]{1,200}FastMCP)"
)
# In a shell line, or among the arguments of a client's config.
_RUN_AS_MODULE = lazy(r"""(?<![\w-])-m["',\s]{1,40}(\w+(?:\.\w+)*)""")


def serving_modules(app: Path, metadata_folder: str) -> list[str]:
    """Those that can be run, and that the README starts or that import an SDK's server. The README's come first."""
    if not metadata_folder.endswith(".dist-info"):
        return []
    documented = _RUN_AS_MODULE.findall(read_inside(app, Path(metadata_folder, "METADATA")) or "")
    found = []
    for path, text in Code(app, metadata_folder).files():
        parts = path.relative_to((app / metadata_folder).parent).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__main__")
        can_run = path.stem == "__main__" or (path.stem != "__init__" and _MAIN_GUARD.search(text))
        serves = _IMPORTS_A_SERVER.search(text) or (module in documented and MENTIONS_MCP.search(module + text))
        if can_run and serves and all(re.fullmatch(r"\w+", part) for part in parts):
            found.append(module)
    return sorted(found, key=lambda module: (module not in documented, module.count(".")))[:_MOST_MODULES]
