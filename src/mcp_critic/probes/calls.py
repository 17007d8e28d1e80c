"""Calling a server's tools."""

from collections.abc import AsyncIterator

from mcp_critic.deploy.server import Instance, Server
from mcp_critic.model.evidence import Call, Case
from mcp_critic.model.vocabulary import JsonObject, Obstacle
from mcp_critic.probes.arguments import valid_arguments
from mcp_critic.probes.guesses import preparations
from mcp_critic.rules.results import result_problems
from mcp_critic.rules.tool_nature import Phase, is_meant_to_wait, is_read_only, needs_task_support, phase
from mcp_critic.targets.manifests import table

_UNSAFE = Obstacle("unsafe_to_call", "It could change something real. Pass --allow-writes if it may.")
_NEEDS_TASKS = Obstacle("no_valid_input", "It can only be called as a task, which mcp-critic doesn't do.")
_NO_ARGUMENTS = Obstacle("no_valid_input", "We found no arguments that its input schema accepts.")


class ToolProbe:
    def __init__(self, server: Server, *, seed: int, allow_writes: bool) -> None:
        self._server = server
        self._seed = seed
        self._may_write = server.isolated or allow_writes
        self._cases = 0

    async def each_tool(self, tools: dict[str, JsonObject]) -> AsyncIterator[tuple[str, Case | Obstacle]]:
        """One call to every tool, those that create things first."""
        preparing = preparations(tools)
        for tool in sorted(tools.values(), key=lambda tool: (tool["name"] not in preparing, phase(tool))):
            yield self._server.redactor.text(tool["name"]), await self._try(tool, preparing.get(tool["name"], {}))

    async def first_call(self, tools: dict[str, JsonObject]) -> AsyncIterator[tuple[str, Case | Obstacle]]:
        """One call in all, to the tool that is least likely to do anything or to need anything."""

        def risk(tool: JsonObject) -> tuple[bool, bool, bool, bool]:
            needs_arguments = bool(table(tool, "inputSchema").get("required"))
            return phase(tool) == Phase.STOP, is_meant_to_wait(tool), not is_read_only(tool), needs_arguments

        for tool in sorted(tools.values(), key=risk):
            outcome = await self._try(tool, {})
            yield self._server.redactor.text(tool["name"]), outcome
            if isinstance(outcome, Case):
                return

    async def _try(self, tool: JsonObject, chosen: JsonObject) -> Case | Obstacle:
        if not (self._may_write or is_read_only(tool)):
            return _UNSAFE
        if needs_task_support(tool):
            return _NEEDS_TASKS
        instance = await self._server.running()
        arguments = valid_arguments(tool, instance.process.workspace if instance.process else "/workspace", self._seed)
        if arguments is None:
            return _NO_ARGUMENTS
        arguments |= chosen
        was_used = instance.used
        calls = [await self._call(instance, tool, arguments)]
        # An earlier call may have doomed the process. Without isolation, a repeat could do something twice.
        may_repeat = self._server.isolated and phase(tool) != Phase.STOP
        if calls[0].exchange.outcome == "closed" and was_used and may_repeat:
            calls.append(await self._call(await self._server.running(), tool, arguments))
        self._cases += 1
        return Case(id=f"c{self._cases}", tool=calls[0].tool, calls=calls)

    async def _call(self, instance: Instance, tool: JsonObject, arguments: JsonObject) -> Call:
        server = self._server
        watch = await server.watch(instance)
        exchange = await instance.session.call(tool, arguments, server.call_timeout)
        seen = await watch(exchange)
        instance.broken |= phase(tool) == Phase.STOP
        problems = (
            result_problems(exchange.reply, tool, instance.session.version) if exchange.outcome == "result" else []
        )
        return Call(
            tool=server.redactor.text(tool["name"]),
            arguments=server.redactor.value(arguments),
            exchange=server.capture(exchange),
            problems=server.redactor.value(problems),
            tried_network=seen.tried_network,
            stderr=seen.stderr,
            exit_code=seen.exit_code,
            limit_hit=seen.limit_hit,
        )
