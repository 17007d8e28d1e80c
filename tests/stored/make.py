"""Stores a history and a report in the current formats, for every later release to open.

Run `python -m tests.stored.make` when a format is new. It replaces nothing. The history gets two runs of the tests'
own Node server from a loopback registry: notes-mcp 1.0.0, which works, and 1.1.0, which doesn't start.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from mcp_critic.store.database import FORMAT, history_path
from tests.support.machine import cli
from tests.support.packages import npm_files
from tests.support.registries import NpmRegistry

BROKEN = '#!/usr/bin/env node\nconsole.error("Cannot read the schema");\nprocess.exit(1);\n'


def main():
    history, report = (Path(__file__).with_name(name) for name in (f"history-{FORMAT}.db", f"report-{FORMAT}.json"))
    if history.exists() or report.exists():
        sys.exit(f"Format {FORMAT} is stored already, and must stay as it is.")
    with NpmRegistry() as registry, tempfile.TemporaryDirectory() as home:
        registry.publish(npm_files())
        registry.publish(npm_files(version="1.1.0", files={"index.js": BROKEN}))
        own = {"npm_config_registry": registry.url, "MCP_CRITIC_HOME": home, "MCP_CRITIC_OFFLINE": "1"}
        options = {"cwd": home, "env": {"PATH": os.environ["PATH"], **own}}
        report.write_text(cli("test-package", "notes-mcp@1.0.0", "--json", check=True, **options).stdout)
        assert cli("test-package", "notes-mcp@1.1.0", "--no-db-export", **options).returncode == 1
        shutil.copy(history_path(Path(home)), history)


if __name__ == "__main__":
    main()
