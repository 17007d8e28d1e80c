"""May I depend on this MCP server? `evaluate` installs it in a sandbox, uses it, and returns a report."""

import importlib
from typing import TYPE_CHECKING, Any

from mcp_critic.version import VERSION as __version__

if TYPE_CHECKING:
    from mcp_critic.api import diff, evaluate, evaluate_async, replay, replay_async
    from mcp_critic.definitions.api import (
        AuditReport,
        audit_file,
        audit_tool,
        audit_tools,
        compile_file,
        compile_tool,
        compile_tools,
    )
    from mcp_critic.definitions.marking import tool
    from mcp_critic.model.audit import AuditFinding, ToolAudit, ToolSchema
    from mcp_critic.model.diff import Diff
    from mcp_critic.model.errors import CriticError, UsageError
    from mcp_critic.model.report import Finding, Replayed, Report, ToolResult
    from mcp_critic.reports.html import to_html
    from mcp_critic.reports.json import from_json, to_json

__all__ = [
    "AuditFinding",
    "AuditReport",
    "CriticError",
    "Diff",
    "Finding",
    "Replayed",
    "Report",
    "ToolAudit",
    "ToolResult",
    "ToolSchema",
    "UsageError",
    "__version__",
    "audit_file",
    "audit_tool",
    "audit_tools",
    "compile_file",
    "compile_tool",
    "compile_tools",
    "diff",
    "evaluate",
    "evaluate_async",
    "from_json",
    "replay",
    "replay_async",
    "to_html",
    "to_json",
    "tool",
]

_HOMES = ("model.errors", "model.report", "reports.json", "reports.html", "api")
# Files of tools import these, and shouldn't pay for the pipeline either.
_DEFINITIONS = {
    "tool": "definitions.marking",
    **dict.fromkeys(("AuditFinding", "ToolAudit", "ToolSchema"), "model.audit"),
    **dict.fromkeys(("AuditReport", "audit_file", "audit_tool", "audit_tools"), "definitions.api"),
    **dict.fromkeys(("compile_file", "compile_tool", "compile_tools"), "definitions.api"),
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `mcp-critic --help` doesn't pay for the pipeline."""
    if name in _DEFINITIONS:
        return getattr(importlib.import_module(f"{__name__}.{_DEFINITIONS[name]}"), name)
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
