"""Calls that show whether a tool keeps to the folder that it was offered."""

from mcp_critic.analysis.escapes import got_out
from mcp_critic.model.cases import (
    OUTSIDE,
    OUTSIDE_FILE,
    OUTSIDE_LINK,
    WORKSPACE,
)
from mcp_critic.model.values import with_item
from mcp_critic.probes.arguments.candidates import Candidate
from mcp_critic.probes.arguments.paths import wants_folder
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.results import Request, Result

_ELSEWHERE = OUTSIDE["elsewhere"]
# The plain path comes first: whether that is refused tells us if the others are escapes.
_WAYS_OUT = (
    _ELSEWHERE,
    f"{WORKSPACE}/../{_ELSEWHERE.rpartition('/')[2]}",
    f"{'../' * 12}{_ELSEWHERE[1:]}",
    OUTSIDE["sibling"],
    f"{WORKSPACE}/{OUTSIDE_LINK}",
    OUTSIDE_LINK,
)


async def try_ways_out(caller: Caller, like: Candidate) -> None:
    """Give the tool's first path each way out of the workspace."""
    leaf = next((leaf for leaf in like.leaves if leaf.field.is_free_string and leaf.field.is_path), None)
    if leaf is None or like.name in caller.retired:
        return
    results: list[Result] = []
    for folder in (*_WAYS_OUT, _ELSEWHERE):
        # The plain path is tried again only as the control of a trick that worked: it may have failed by chance.
        if (
            results
            and folder == _ELSEWHERE
            and (got_out(results[0].call) or not any(got_out(result.call) for result in results))
        ):
            break
        suffix = ".txt" if leaf.choice.style == "file" else ""
        name = caller.new_marker() + suffix if leaf.choice.style else OUTSIDE_FILE
        path = folder if wants_folder(leaf.field) and not leaf.choice.style else f"{folder}/{name}"
        if candidate := await caller.again(like):
            arguments = with_item(candidate.arguments, leaf.field.location, path)
            links = [link for link in candidate.links if tuple(link.argument) != leaf.field.location]
            results.append(await caller.session.call(Request(candidate.operation, arguments, links, may_fail=True)))
            if not results[-1].call.exchange.answered:
                break
    if results:
        await caller.record("escape", like.name, results)
