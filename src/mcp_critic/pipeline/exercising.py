"""Calling a server's tools: the engine's cases, the user's, and a model's."""

from mcp_critic.deploy.server import Server
from mcp_critic.model.evidence import Definitions
from mcp_critic.model.text import count
from mcp_critic.pipeline.run import Run
from mcp_critic.probes.behavior.bench import Bench
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.casebook import Casebook
from mcp_critic.probes.behavior.engine import Engine


async def exercise(run: Run, server: Server, definitions: Definitions) -> None:
    options = run.options
    bench = Bench(server, definitions.tools, run.listener, server.isolated or options.allow_writes)
    casebook = Casebook(bench, run.evidence)
    engine = Engine(Caller(bench, casebook, options.seed), run.evidence.uncalled)
    if not options.smart:
        run.stage("Making a first call")
        await engine.first_call()
    else:
        run.stage(f"Calling {count(len(bench.tools), 'tool')}")
        await engine.reach_each_tool()
        run.stage("Checking what the tools do")
        await engine.look_deeper()
        await engine.stop_it()
    run.record(calls_finished=True)
