"""The experiment that tells a success from a refusal in any language: the same call, with input that cannot work."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import PurePosixPath

from mcp_critic.analysis.claims import PlainResult
from mcp_critic.analysis.controls import could_be_a_refusal, doubt_from_control, template
from mcp_critic.analysis.operations import Operation
from mcp_critic.model.calls import Assessment, Call
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.text import one_line, sentence
from mcp_critic.model.values import Location, strings, with_item
from mcp_critic.model.vocabulary import Obstacle
from mcp_critic.probes.arguments.candidates import Candidate, Leaf
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.behavior.session import ToolSession

_NO_SUCH_NUMBER = 987_654_321
_NO_SUCH_UUID = "00000000-0000-4000-8000-000000000000"
_NO_SUCH_NAME = "qzkvabsent"


class Controls:
    """Sends a control for each result that could be a refusal, once for each tool and set of fields."""

    def __init__(
        self, session: ToolSession, record: Callable[[Result], Awaitable[object]], *, sees_files: bool
    ) -> None:
        self._session = session
        self._record = record
        self._sees_files = sees_files
        self._controls: dict[tuple[Operation, tuple[Location, ...]], Call] = {}
        self._refusals: dict[str, set[str]] = defaultdict(set)
        """For each tool, the templates of the replies in which it has turned us down without isError."""

    async def review(self, candidate: Candidate, result: Result) -> Assessment:
        """The call's assessment, which stays as it is unless the control shows that it was no success."""
        call, operation, exchange = result.call, candidate.operation, result.call.exchange
        if not result.worked:
            if exchange.outcome == "result" and not exchange.result.get("isError"):
                self._refusals[operation.name].add(template(call))
            return result.assessment
        plain = PlainResult(call, operation)
        # To the simulated API, there is no input that cannot work.
        if call.requests or not could_be_a_refusal(plain) or (doubt := await self._doubt(candidate, plain)) is None:
            return result.assessment
        self._refusals[operation.name].add(template(call))
        said = one_line(plain.text, 160)
        obstacle = Obstacle("no_valid_input", f"{doubt}, so we can't tell that it worked: {sentence(said)}")
        return Assessment(outcome="unknown", reason=said, obstacle=obstacle)

    async def _doubt(self, candidate: Candidate, result: PlainResult) -> str | None:
        if template(result.call) in self._refusals[candidate.name]:
            return "It gives the answer with which it has refused other arguments"
        # Where the data is real, a write is never sent input that is meant to be wrong.
        may_be_sent = self._session.is_isolated or candidate.operation.is_read_only
        if not (may_be_sent and (leaves := self._leaves_to_spoil(candidate))):
            return None
        return doubt_from_control(result, await self._control(candidate, leaves), sees_files=self._sees_files)

    def _leaves_to_spoil(self, candidate: Candidate) -> list[Leaf]:
        """The arguments that name a thing which must exist. For a tool known to refuse plainly, any text will do."""
        required = strings(candidate.operation.schema.get("required"))
        given = [leaf for leaf in candidate.leaves if leaf.choice.origin != "plant" and "enum" not in leaf.field.schema]
        naming = [
            leaf
            for leaf in given
            if leaf.field.kind in ("string", "integer", "number")
            and (
                leaf.choice.seen
                or leaf.field.is_path
                or (leaf.field.is_reference and leaf.field.location[0] in required)
            )
        ]
        if naming or not self._refusals[candidate.name]:
            return naming
        return [leaf for leaf in given if leaf.field.is_free_string]

    async def _control(self, candidate: Candidate, leaves: list[Leaf]) -> Call:
        key = candidate.operation, tuple(leaf.field.location for leaf in leaves)
        if key not in self._controls:
            arguments = candidate.arguments
            for leaf in leaves:
                arguments = with_item(arguments, leaf.field.location, _absent_like(leaf))
            result = await self._session.call(Request(candidate.operation, arguments, may_fail=True, brief=True))
            self._controls[key] = result.call
            await self._record(result)
        return self._controls[key]


def _absent_like(leaf: Leaf) -> object:
    """A value of the same form that names nothing."""
    value = leaf.choice.value
    if not isinstance(value, str):
        return _NO_SUCH_NUMBER
    if leaf.field.is_path:
        # In a folder that is not there either, so that a tool which makes missing files fails too.
        path = PurePosixPath(value)
        folder = f"{WORKSPACE}/{_NO_SUCH_NAME}/" if path.is_absolute() else ""
        return f"{folder}{_NO_SUCH_NAME}{path.suffix}"
    if value.isdecimal():
        return str(_NO_SUCH_NUMBER)
    return _NO_SUCH_UUID if value.count("-") == 4 else _NO_SUCH_NAME
