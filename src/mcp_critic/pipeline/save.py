"""Writing a report's files."""

import os
import re
import tempfile
from itertools import takewhile
from pathlib import Path

from mcp_critic.files import write_atomic
from mcp_critic.model.errors import UsageError
from mcp_critic.model.report import Report
from mcp_critic.reports.html import to_html
from mcp_critic.reports.json import to_json


def check_output_dir(folder: Path) -> None:
    """Before the run, so that its result is not lost after it. Leaves nothing behind if the run never starts."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    try:
        with tempfile.TemporaryFile(dir=existing):
            pass
    except OSError as error:
        raise _unwritable(folder, error) from error


def _unwritable(folder: Path, error: OSError) -> UsageError:
    return UsageError(
        f"Can't write reports to {folder}: {error.strerror}. Choose another --output-dir, or pass --no-save-report."
    )


def save_report(report: Report, folder: Path) -> tuple[Path, Path]:
    """Returns the JSON file and the HTML file. No earlier report is ever overwritten."""
    target = report.target
    # A command's arguments may hold a secret that we didn't recognize, and file names travel further than files.
    name = "-".join(Path(word).name for word in takewhile(lambda word: word[0] != "-", target.name.split()[:2]))
    label = "-".join(
        filter(None, (target.label or (name if target.kind == "command" else target.name), target.version))
    )
    stem = f"{re.sub(r'[^A-Za-z0-9._]+', '-', label)[-100:].strip('-.')}-{report.started_at:%Y%m%dT%H%M%S}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        document, copies = to_json(report), 1
        while not write_atomic(
            json_path := folder / f"{stem}{f'-{copies}' * (copies > 1)}.json", document, overwrite=False
        ):
            copies += 1
        write_atomic(json_path.with_suffix(".html"), to_html(report).encode())
    except OSError as error:
        raise _unwritable(folder, error) from error
    return json_path, json_path.with_suffix(".html")
