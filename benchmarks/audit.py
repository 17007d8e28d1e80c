"""usage: audit.py. `audit --json` beside mcp-toolsmith 0.5.0 on 1,000 tools, and how it grows to 10,000.

Exits with 1 if it is under 15 times as fast, or if 10,000 tools take over 15 times as long as 1,000, or 300 MB.
mcp-toolsmith is installed into a temporary folder, and runs in bubblewrap with no network.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from uv import find_uv_bin

PEER = "mcp-toolsmith==0.5.0"
RUNS = 5
LEAST_SPEEDUP = 15
MOST_GROWTH = 15
MOST_MEGABYTES = 300

VERBS = ["list", "create", "update", "delete", "search", "export", "archive", "merge", "approve", "assign", "copy"]
NOUNS = [
    *("invoice", "ticket", "customer", "project", "branch", "report", "shipment", "contract", "meeting", "alert"),
    *("dataset", "playlist", "order", "refund", "campaign", "sensor", "document", "comment", "budget", "release"),
]
KINDS = ["open", "closed", "recent", "shared", "private", "overdue", "draft", "signed", "starred", "regional", "weekly"]
TYPES = [{"type": "string"}, {"type": "integer", "minimum": 1}, {"type": "array", "items": {"type": "string"}}]


def catalog(size: int) -> list[dict[str, object]]:
    """Few words in many orders: no word is rare, which is the hard case for overlap, and few texts repeat."""
    pick = random.Random(size).choice
    tools: list[dict[str, object]] = []
    for number in range(size):
        verb, noun = pick(VERBS), pick(NOUNS)
        properties = {
            f"{pick(NOUNS)}_{role}": pick(TYPES) | {"description": f"The {pick(KINDS)} {noun} {role} in zone {number}."}
            for role in ("id", "filter", "owner", "limit")
        }
        description = (
            f"{verb.title()} a {pick(KINDS)} {noun} for the user's {pick(KINDS)} {pick(NOUNS)}. "
            f"Returns its {pick(NOUNS)} and {pick(NOUNS)}, and fails if the {pick(NOUNS)} is {pick(KINDS)}."
        )
        schema = {"type": "object", "properties": properties, "required": list(properties)[:2]}
        tools.append({"name": f"{verb}_{noun}_{number}", "description": description, "inputSchema": schema})
    return tools


def sandboxed_peer(folder: Path) -> list[str]:
    venv, uv = folder / "peer", find_uv_bin()
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, venv], check=True)
    # Compiled now, since it can't write its bytecode in the sandbox and would pay for that in every run.
    install = [uv, "pip", "install", "-q", "--only-binary", ":all:", "--compile-bytecode", "--python", venv, PEER]
    subprocess.run(install, check=True)
    shown = ("/usr", "/lib", "/lib64", "/bin", sys.base_prefix, str(folder))
    mounts = [word for path in shown for word in ("--ro-bind-try", path, path)]
    isolated = ["bwrap", "--unshare-all", "--die-with-parent", "--clearenv", "--dev", "/dev", *mounts]
    return [*isolated, "--chdir", str(folder), str(venv / "bin/mcp-toolsmith")]


def measured(program: list[str], folder: Path, size: int) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    output, started = folder / "output", time.perf_counter()
    with output.open("wb") as file:
        child = subprocess.Popen([*program, "audit", f"{size}.json", "--json"], stdout=file, cwd=folder)
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    # Counted line by line: a child's peak memory starts from ours.
    with output.open("rb") as file:
        audited = sum(b'"estimated_schema_tokens"' in line for line in file)
    if status or audited != size:
        sys.exit(f"{program[-1]} audited {audited} of {size} tools, and ended with status {status}.")
    return seconds, usage.ru_maxrss / 1000


def main() -> int:
    ours = [sys.executable, "-m", "mcp_critic"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size in (1_000, 10_000):
            (folder / f"{size}.json").write_text(json.dumps({"tools": catalog(size)}, indent=2))
        peer, _ = measured(sandboxed_peer(folder), folder, 1_000)
        runs = [(*measured(ours, folder, 1_000), *measured(ours, folder, 10_000)) for _ in range(RUNS)]
    small, _, large, megabytes = map(statistics.median, zip(*runs, strict=True))
    print(f"1,000 tools: {small:.2f} s (median of {RUNS}); {PEER} {peer:.1f} s; {peer / small:.1f} times as fast")
    print(f"10,000 tools: {large:.2f} s, {large / small:.1f} times as long, in {megabytes:.0f} MB")
    return int(peer / small < LEAST_SPEEDUP or large / small > MOST_GROWTH or megabytes >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
