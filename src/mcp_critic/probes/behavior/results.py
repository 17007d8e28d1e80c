"""A call to make, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mcp_critic.analysis.assessment import withheld_exception
from mcp_critic.analysis.claims import PlainResult
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.requests import are_alike
from mcp_critic.analysis.side_effects import is_housekeeping
from mcp_critic.cases.expectations import Shortfall
from mcp_critic.model.calls import Assessment, Call, Link
from mcp_critic.model.cases import Expectation
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.model.web import ApiReply, ApiRequest


@dataclass(frozen=True)
class Request:
    """A call to make."""

    operation: Operation
    arguments: JsonObject
    links: Sequence[Link] = ()
    expect: Sequence[Expectation] = ()
    within: float = 0
    may_fail: bool = False
    brief: bool = False
    """Whether little of the reply is kept if all is well with it."""
    api: Sequence[ApiReply] = ()
    """What the simulated API is to answer."""
    keeps_replies: bool = False
    """Whether the evidence keeps those answers' bodies, so that the call can be made again just as it was."""
    cut_connections: bool = False
    restart: bool = False


@dataclass(frozen=True)
class Result:
    """A call that was made."""

    call: Call
    reply: Reply
    """Whole, but without secrets."""
    unredacted: Reply
    unmet: list[Shortfall]
    requests: Sequence[ApiRequest] = ()
    """Whole, and with our replies."""

    @property
    def assessment(self) -> Assessment:
        return self.call.assessment

    @property
    def worked(self) -> bool:
        return self.assessment.worked

    @property
    def complaint(self) -> str:
        """Its text, or the exception that the server logged where the text says nothing."""
        return withheld_exception(self.call, self.reply.text).partition(": ")[2] or self.reply.text

    @property
    def is_an_error(self) -> bool:
        """Whether it is marked as one: by the protocol, by `isError`, or by its own label or structure."""
        call = self.call
        if call.exchange.outcome == "error" or call.exchange.result.get("isError"):
            return True
        return bool(call.assessment.disguised) and PlainResult(call, Operation({"name": call.tool})).is_an_error

    @property
    def stored_files(self) -> set[str]:
        """The files that the call touched, housekeeping aside."""
        return {path for path in self.call.effects.files if not is_housekeeping(path)}

    def is_like(self, other: "Result") -> bool:
        """Whether both calls sent the same to the simulated API, and returned the same."""
        return are_alike(self.requests, other.requests) and self.reply.text == other.reply.text

    def abridged(self) -> "Result":
        """The result for keeping, with only as much of the reply as the evidence has."""
        kept = Reply.of(self.call.exchange)
        return replace(self, reply=kept, unredacted=kept)
