"""usage: batch.py [SERVERS]. Measures how a batch scales, on fixture servers. Exits with 1 if a target is missed."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SERVERS = Path(__file__).parents[1] / "tests/servers"
MOST_TIMES_LONGER = 11
MOST_MEGABYTES = 300
LEAST_SPEEDUP = 3
WAITING_SERVERS = 8
SECONDS_OF_WAITING = 6
# getrusage would mix in the figures of the workers, so the coordinator reports its own.
MEASURED = """
import atexit, re, sys
from mcp_critic.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr))
main()
"""


def batch(servers: int, jobs: int, wait: float) -> tuple[float, float]:
    """The seconds that it took, and the coordinator's peak memory in MB."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "servers")
        folder.mkdir()
        for name in ("tiny.py", "waiting.py"):
            shutil.copy(SERVERS / name, folder)
        (folder / "list.txt").write_text("".join(f"python3 waiting.py {wait} {n}\n" for n in range(servers)))
        options = ["--jobs", str(jobs), "--offline", "--no-llm", "--no-db-export", "--json", "--output-dir", "../out"]
        started = time.monotonic()
        done = subprocess.run(
            [sys.executable, "-c", MEASURED, "batch", "list.txt", *options],
            cwd=folder,
            env={**os.environ, "MCP_CRITIC_HOME": f"{temporary}/home"},
            capture_output=True,
            text=True,
        )
        seconds = time.monotonic() - started
    if done.returncode or [row["behavior"] for row in json.loads(done.stdout)["rows"]] != ["pass"] * servers:
        sys.exit(f"Not every server passed:\n{done.stderr[-2000:]}")
    megabytes = int(done.stderr.split()[-1]) * 1024 / 1e6
    print(f"{servers:4} servers that wait {wait} s, --jobs {jobs}  {seconds:6.1f} s  {megabytes:4.0f} MB", flush=True)
    return seconds, megabytes


def main() -> int:
    size = int(sys.argv[1]) if sys.argv[1:] else 500
    (small, _), (large, megabytes) = (batch(servers, 2, 0) for servers in (max(1, size // 10), size))
    (serial, _), (parallel, _) = (batch(WAITING_SERVERS, jobs, SECONDS_OF_WAITING) for jobs in (1, 4))
    print(f"Ten times the servers: {large / small:.1f} times as long (at most {MOST_TIMES_LONGER})")
    print(f"The coordinator's peak: {megabytes:.0f} MB (under {MOST_MEGABYTES})")
    print(f"--jobs 4: {serial / parallel:.1f} times as fast as --jobs 1 (at least {LEAST_SPEEDUP})")
    return int(large / small > MOST_TIMES_LONGER or megabytes >= MOST_MEGABYTES or serial / parallel < LEAST_SPEEDUP)


if __name__ == "__main__":
    sys.exit(main())
