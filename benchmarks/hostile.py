"""Measures our own peak memory and the time to a report against hostile servers. Exits with 1 if a target is missed."""

import json
import subprocess
import sys
import time
from pathlib import Path

SERVERS = Path(__file__).parents[1] / "tests/servers"
VARIANTS = (
    *("endless_line", "floods_stdout", "floods_stderr", "deep_nesting", "endless_pages", "endless_large_pages"),
    *("never_answers", "crashes_on_any_call", "lingers", "leaves_a_child", "largest_replies"),
)
TIMEOUT = 45
MOST_MEGABYTES = 300
# getrusage would mix in the figures of this process and of the server, so mcp-critic reports its own.
MEASURED = """
import atexit, re, sys
from mcp_critic.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr))
main()
"""


def main() -> int:
    missed = False
    for variant in VARIANTS:
        options = ["--offline", "--json", "--no-save-report", "--timeout", str(TIMEOUT)]
        command = [
            sys.executable,
            "-c",
            MEASURED,
            "test-command",
            *options,
            "--",
            sys.executable,
            "variants.py",
            variant,
        ]
        started = time.monotonic()
        done = subprocess.run(command, cwd=SERVERS, capture_output=True, text=True)
        seconds, megabytes = time.monotonic() - started, int(done.stderr.split()[-1]) * 1024 / 1e6
        rules = sorted({finding["rule"] for finding in json.loads(done.stdout)["findings"]})
        print(f"{variant:22} {seconds:5.1f} s  {megabytes:4.0f} MB  {' '.join(rules)}")
        # Replies just within the limits are legal, and are here only for the memory that they take.
        missed |= seconds > TIMEOUT or megabytes > MOST_MEGABYTES or not (rules or variant == "largest_replies")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
