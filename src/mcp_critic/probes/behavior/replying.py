"""Making a call again and again, until the simulated API's reply is one that the tool can use."""

from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from mcp_critic.analysis.output import readable
from mcp_critic.model.limits import KIB
from mcp_critic.model.vocabulary import JsonObject

if TYPE_CHECKING:
    from mcp_critic.probes.behavior.results import Result
    from mcp_critic.probes.llm.proposer import Proposer
    from mcp_critic.surroundings.api.stand_in import StandIn

_MOST_TRIES_OF_A_CALL = 20
_MOST_TRIES_OF_A_TOOL = 45
# A try that ends the process costs a start, and a slow one has the server's own retries in it.
_COST_OF_A_SLOW_TRY = 7
_SLOW_MS = 1000
_MOST_PROPOSALS_OF_A_TOOL = 3
_READ_CHARS = 60 * KIB


class ReplyFinder:
    """Spends each tool's tries on finding replies for it."""

    def __init__(self, api: "StandIn", proposer: "Proposer | None" = None) -> None:
        self._api = api
        self._proposer = proposer
        self._proposals = Counter[str]()
        self._tries = Counter[str]()
        self._hopeless: set[tuple[str, str]] = set()

    async def with_fitting_reply(self, tool: JsonObject, send: Callable[[], Awaitable["Result"]]) -> "Result":
        """The result of the first try that our replies don't spoil, or else that of the very first."""
        from mcp_critic.surroundings.api.learning import Search

        name, ports = tool["name"], self._api.new_ports
        first = await send()
        if not (first.worked or first.requests):
            self._api.learn_ports(first.reply.text[:_READ_CHARS])
        if not first.worked and self._api.new_ports > ports and first.call.exchange.answered:
            first = await send()
        complaint = (name, first.assessment.reason)
        if not _refuses_our_reply(first) or complaint in self._hopeless:
            return first
        search, result = Search(self._api.drafts, tool), first
        most = min(self._tries[name] + _MOST_TRIES_OF_A_CALL, _MOST_TRIES_OF_A_TOOL)
        while _refuses_our_reply(result) and self._tries[name] < most and result.call.exchange.outcome != "timeout":
            said = [text[:_READ_CHARS] for text in (*result.call.problems, *result.unredacted.spellings[:20])]
            if not search.improve(result.requests, said, readable(result.call.stderr)):
                break
            exchange = result.call.exchange
            self._tries[name] += 1 if exchange.answered and exchange.duration_ms < _SLOW_MS else _COST_OF_A_SLOW_TRY
            result = await send()
        if result.worked:
            search.succeed(result.requests)
            return result
        search.give_up()
        if helped := await self._with_a_models_reply(tool, send, first):
            return helped
        self._hopeless.add(complaint)
        return first

    async def _with_a_models_reply(
        self, tool: JsonObject, send: Callable[[], Awaitable["Result"]], result: "Result"
    ) -> "Result | None":
        """The result of a try that works with the replies that a model proposes. Only then are those kept."""
        from mcp_critic.surroundings.api.learning import Search

        if self._proposer is None:
            return None
        name, search = tool["name"], Search(self._api.drafts, tool)
        while _refuses_our_reply(result) and self._proposals[name] < _MOST_PROPOSALS_OF_A_TOOL:
            self._proposals[name] += 1
            last = next((request for request in reversed(result.requests) if not request.signs_in), None)
            if last is None or (body := await self._proposer.propose(tool, last, result)) is None:
                break
            search.give(last, body)
            result = await send()
        if not result.worked:
            search.give_up()
            return None
        search.succeed(result.requests)
        self._proposer.worked(tool)
        return result


def _refuses_our_reply(result: "Result") -> bool:
    obstacle = result.assessment.obstacle
    return obstacle is not None and obstacle.cause == "no_valid_reply"
