"""Reading the history."""

import hashlib
from datetime import UTC
from pathlib import Path

from mcp_critic.model.report import Report
from mcp_critic.reports.json import from_json
from mcp_critic.store.database import reading


def run_id(report: Report) -> str:
    """Made of fields that every report has, so that it is the same in every release."""
    target = report.target
    started = report.started_at.astimezone(UTC).isoformat(timespec="microseconds")
    parts = (started, f"{report.duration_ms:.3f}", target.kind, target.name, target.version or "", target.label or "")
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:12]


def find_report(data_dir: Path, id: str) -> Report | None:
    """Raises UsageError if the history can't be read."""
    with reading(data_dir) as connection:
        if connection is None or not id.isprintable():
            return None
        row = connection.execute("SELECT document FROM reports WHERE id = ?", (id,)).fetchone()
    return from_json(row[0]) if row else None
