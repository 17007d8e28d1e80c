"""usage: search.py. How long `list-tools` takes next to `--help`, on the catalog and on one ten times its size.

The larger one is made by `catalog sync`, from a registry on loopback that lists made-up servers in the catalog's words.
Exits with 1 if a search takes over twice as long as `--help`, or misses a well-known server in its first five.
"""

import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.mcp_registry import McpRegistry, package  # noqa: E402

RUNS = 7
MOST = 2
WELL_KNOWN = {
    "postgres": {"@modelcontextprotocol/server-postgres"},
    "browser automation": {"@playwright/mcp", "@modelcontextprotocol/server-puppeteer"},
    "context7": {"@upstash/context7-mcp"},
}
# The rest are the costly kinds: a word that nearly all have, a short prefix, typos, and a sentence.
QUERIES = (*WELL_KNOWN, "mcp", "co", "kuberentse postgers", "read pdf files and extract the tables as csv")


def run(*args: str) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "mcp_critic", *args], capture_output=True, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def measure() -> bool:
    """Each search is run right after a `--help`, so that both meet the same load."""
    met = True
    for query in QUERIES:
        pairs = [(run("--help")[0], run("list-tools", "-s", query)[0]) for _ in range(RUNS)]
        base, search = map(statistics.median, zip(*pairs, strict=True))
        line = f"  {query!r}: {search:.2f} s, --help {base:.2f} s, {search / base:.2f} times"
        met &= search / base <= MOST
        if query in WELL_KNOWN:
            first = [entry["spec"] for entry in json.loads(run("list-tools", "-s", query, "-l", "5", "--json")[1])]
            places = [f"{spec} is number {place}" for place, spec in enumerate(first, 1) if spec in WELL_KNOWN[query]]
            line += "; " + (", ".join(places) or "no well-known server in the first five")
            met &= bool(places)
        print(line, flush=True)
    return met


def publish(registry: McpRegistry, rows: list[dict[str, str]], number: int) -> None:
    """Each has an owner of its own, so the vocabulary grows with the catalog."""
    chance = random.Random(0)
    for _ in range(number):
        row, other = chance.choice(rows), chance.choice(rows)
        owner, name = "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=8)), row["name"].rpartition("/")[2]
        description = f"An MCP server for {row['keywords']} {other['keywords']}"[:100]
        registry.publish(f"io.github.{owner}/{name}", description=description, packages=[package(f"@{owner}/{name}")])


def main() -> int:
    with (ROOT / "data/mcp.csv").open() as file:
        rows = list(csv.DictReader(file))
    with tempfile.TemporaryDirectory() as home, McpRegistry() as registry:
        os.environ.update(MCP_CRITIC_HOME=home, MCP_CRITIC_OFFLINE="1", MCP_REGISTRY_URL=registry.url)
        run("--help")
        print(f"{len(rows):,} entries (medians of {RUNS}). The first search took {run('list-tools')[0]:.2f} s")
        met = measure()
        publish(registry, rows, 9 * len(rows))
        seconds, counts = run("catalog", "sync", "--json")
        total = len(rows) + json.loads(counts)["total"]
        print(f"{total:,} entries. Syncing and indexing took {seconds:.0f} s")
        met &= measure() and total >= 10 * len(rows)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
