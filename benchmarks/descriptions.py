"""usage: descriptions.py. How long the five description tools of `serve` take for 50 tools. Exits with 1 at 5 ms.

Each is timed inside the server: from the arguments as JSON values, through their validation, to the finished result.
"""

import asyncio
import statistics
import sys
import time

from audit import catalog

from mcp_critic.model.options import Options
from mcp_critic.server.app import build_app
from mcp_critic.settings import load_settings

RUNS = 51
MOST_MS = 5


async def main() -> int:
    app, tools = build_app(load_settings(), Options()), catalog(50)
    one = {"description": tools[0]["description"]}
    calls = {
        "score_tool_description": one,
        "estimate_token_cost": {"tools": tools},
        "simulate_tool_choice": {"prompt": tools[7]["description"], "tools": tools},
        "generate_agent_tests": {"tool_name": tools[0]["name"], **one},
        "reliability_report": {"tools": tools},
    }
    medians = []
    for name, arguments in calls.items():
        times = []
        for _ in range(RUNS):
            started = time.perf_counter()
            await app.call_tool(name, arguments)
            times.append(1000 * (time.perf_counter() - started))
        medians.append(statistics.median(times))
        print(f"{name}: {medians[-1]:.2f} ms (median of {RUNS}; the first took {times[0]:.2f} ms)")
    return int(max(medians) >= MOST_MS)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
