"""usage: floor.py SPEC RUNS. Prints, as JSON, the seconds that a bare client takes over a published server.

A quick check installs the server and finds how to start it. The bare client then starts it that way, offline and
unwatched, shakes hands, lists its tools and makes one call. The list is empty for a server that doesn't answer so.
"""

import asyncio
import contextlib
import dataclasses
import json
import sys
import time
from typing import Any

import mcp_critic
from mcp_critic.deploy.launch.command import Launch
from mcp_critic.model.calls import Call
from mcp_critic.pipeline import mending
from mcp_critic.pipeline.run import Run
from mcp_critic.probes.workspace.fixtures import write_fixtures
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.job import Job
from mcp_critic.sandbox.process import SandboxedProcess

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bare", "version": "1"}}
PATIENCE = 60


async def ask(process: SandboxedProcess, **message: Any) -> dict[str, Any]:
    process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    received = b""
    while "id" in message:
        if not (chunk := await process.stdout.read(1 << 16)):
            raise EOFError
        *lines, received = (received + chunk).split(b"\n")
        for line in lines:
            with contextlib.suppress(ValueError, AttributeError):
                if (reply := json.loads(line)).get("id") == message["id"] and "method" not in reply:
                    return reply
    return {}


async def bare_client(sandbox: Sandbox, job: Job, call: Call | None) -> float:
    async with asyncio.timeout(PATIENCE), sandbox.spawn(job) as process:
        started = time.perf_counter()
        await ask(process, id=1, method="initialize", params=HELLO)
        await ask(process, method="notifications/initialized")
        if "result" not in await ask(process, id=2, method="tools/list"):
            raise EOFError
        if call:
            await ask(process, id=3, method="tools/call", params={"name": call.tool, "arguments": call.arguments})
        return time.perf_counter() - started


def main(spec: str, runs: str) -> None:
    taken = []

    async def time_it(run: Run, sandbox: Sandbox, launch: Launch) -> None:
        if not (run.launch and run.launch.works and run.launch.transport == "stdio"):
            return
        plan, calls = run.plan, [case.decisive for case in run.evidence.cases]
        job = dataclasses.replace(
            launch.job,
            argv=[*launch.programs[plan.program], *(word.value for word in plan.words(launch.args))],
            env={name: word.value for name, word in plan.env},
            fill_workspace=write_fixtures,
            empty_folders=plan.folders,
            workspace=plan.workspace,
        )
        call = next((call for call in calls if call.exchange.answered), None)
        with contextlib.suppress(EOFError, TimeoutError):
            taken.extend([await bare_client(sandbox, job, call) for _ in range(int(runs))])

    # The last step of an evaluation, when the package is installed and the sandbox is still there.
    mending.mend = time_it
    mcp_critic.evaluate(spec, smart=False, evaluate=False, llm=False, offline=True)
    print(json.dumps(taken))


if __name__ == "__main__":
    main(*sys.argv[1:])
