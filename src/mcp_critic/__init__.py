"""May I depend on this MCP server? `evaluate` installs it in a sandbox, uses it, and returns a report."""

import importlib
from typing import TYPE_CHECKING, Any

from mcp_critic.version import VERSION as __version__

if TYPE_CHECKING:
    from mcp_critic.api import diff, evaluate, evaluate_async, replay, replay_async
    from mcp_critic.model.diff import Diff
    from mcp_critic.model.errors import CriticError, UsageError
    from mcp_critic.model.report import Finding, Replayed, Report, ToolResult
    from mcp_critic.reports.html import to_html
    from mcp_critic.reports.json import from_json, to_json

__all__ = [
    "CriticError",
    "Diff",
    "Finding",
    "Replayed",
    "Report",
    "ToolResult",
    "UsageError",
    "__version__",
    "diff",
    "evaluate",
    "evaluate_async",
    "from_json",
    "replay",
    "replay_async",
    "to_html",
    "to_json",
]

_HOMES = ("model.errors", "model.report", "reports.json", "reports.html", "api")


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `mcp-critic --help` doesn't pay for the pipeline."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
