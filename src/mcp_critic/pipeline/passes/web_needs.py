"""Whether a server, or which of its tools, lacked a web API."""

from collections import defaultdict

from mcp_critic.analysis.background import did_real_work, markers_shown_again
from mcp_critic.model.calls import Call
from mcp_critic.model.evidence import Evidence, Start
from mcp_critic.sandbox.network.routes import DATABASE_PORTS
from mcp_critic.verdicts.layers import protocol_obstacle
from mcp_critic.verdicts.statuses import tool_results


def called_the_web_to_start(evidence: Evidence) -> bool:
    """Whether it didn't start or list any tool, and had tried a host that may speak HTTP."""
    is_stopped = protocol_obstacle(evidence) is not None or (evidence.definitions is not None and not evidence.tools)
    return is_stopped and any(map(_may_be_on_the_web, evidence.starts))


def tools_for_the_web(evidence: Evidence) -> tuple[str, ...]:
    """Those to call again with a simulated API."""
    calls: dict[str, list[Call]] = defaultdict(list)
    for case in evidence.cases:
        calls[case.tool] += [case.decisive] if case.kind in ("ordinary", "guess") else []
    results = tool_results(evidence)
    untested = [tool.name for tool in results if tool.status == "untested"]
    lacking = [name for name in untested if any(map(_lacked_the_web, calls[name]))]
    # Of a server that mostly works without, a tool that refused us has only reported that to its makers.
    if 2 * len(untested) > len(results) and (lacking or any(map(_may_be_on_the_web, evidence.starts))):
        lacking = untested
    elif not any(tool.cause == "needs_network" for tool in results):
        lacking = [name for name in lacking if name in evidence.uncalled]
    doubtful = [tool.name for tool in results if tool.status == "answered" and _may_hide_it(calls[tool.name])]
    # A store that works offline may only try the network for an extra, such as a model to rank its hits.
    if not doubtful or markers_shown_again(call for case in evidence.cases for call in case.calls):
        return tuple(lacking)
    return (*lacking, *doubtful) if lacking or 2 * len(doubtful) > len(results) - len(untested) else ()


def _lacked_the_web(call: Call) -> bool:
    """It may only tell of what had failed while it started."""
    says_so = call.assessment.obstacle is not None and call.assessment.obstacle.cause == "needs_network"
    return (call.tried_network and _may_be_on_the_web(call)) or (says_so and not call.effects.hosts)


def _may_hide_it(calls: list[Call]) -> bool:
    """Whether each of a tool's successes was brief, changed nothing, and came after a refused connection."""
    worked = [call for call in calls if call.assessment.worked]
    return bool(worked) and all(_lacked_the_web(call) and not did_real_work(call) for call in worked)


def _may_be_on_the_web(seen: Start | Call) -> bool:
    ports = [host.rpartition(":")[2] for host in seen.effects.hosts]
    is_unnamed = seen.tried_network and not ports
    return is_unnamed or any(not port.isdecimal() or int(port) not in DATABASE_PORTS for port in ports)
