"""What the tests need from the machine, and the things that are too slow to make more than once."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SERVERS = ROOT / "tests/servers"
STORE = Path(tempfile.gettempdir()) / f"mcp-critic-tests-{os.geteuid()}"

MEMORY = "@modelcontextprotocol/server-memory@2026.8.31"
EVERYTHING = "@modelcontextprotocol/server-everything@2026.8.31"


def unavailable(reason):
    """A developer's machine may lack a component. CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require(*names):
    return next(filter(None, map(shutil.which, names)), None) or unavailable(f"{names[0]} is not installed")


@contextlib.contextmanager
def exclusively(name):
    """Across the processes that run tests side by side."""
    STORE.mkdir(mode=0o700, exist_ok=True)
    with (STORE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cli(*args, **options):
    command = [sys.executable, "-m", "mcp_critic", *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Traceback (most recent" not in done.stderr
    return done


def processes_with(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if marker.encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return outcome


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
