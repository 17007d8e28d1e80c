"""Excerpt: a head, a tail or a range of a file's lines is that part of the whole."""

from collections.abc import Iterator
from dataclasses import dataclass

from mcp_critic.analysis.operations import description
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.model.report import RuleInfo
from mcp_critic.model.values import Location, table
from mcp_critic.probes.arguments.candidates import Candidate
from mcp_critic.probes.behavior.properties.files.observing import hits_of
from mcp_critic.probes.behavior.properties.files.readers import record_reading
from mcp_critic.probes.behavior.properties.files.targets import Pins, aimed, file_of, may_read, working_calls
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.store import Store
from mcp_critic.probes.workspace.fixtures import PASSAGES
from mcp_critic.rules.rule import Rule

WRONG_EXCERPT = RuleInfo(
    "behavior.wrong_excerpt",
    "warning",
    "A head, a tail or a range of the lines of a file or a text equals that part of the whole.",
    "Count lines as the description does. A final newline ends the last line, and starts no new one.",
    "mcp-critic",
)
_HEAD = "Asked for a file's first lines, it gives too few or too many."
_TAIL = "Asked for a file's last lines, it gives too few or too many."
_RANGE = "Asked for a range of a file's lines, it gives others."
_COUNT, _START, _END = 3, 10, 20


@dataclass(frozen=True)
class _Excerpt:
    """Lines are indexes into the file's lines."""

    pins: Pins
    cause: str
    inside: tuple[int, ...]
    outside: tuple[int, ...]


def _numbers_of_lines(like: Candidate) -> dict[Location, set[str]]:
    """The numeric arguments that are said to count lines, with the words of their names."""
    found: dict[Location, set[str]] = {}
    for name, schema in table(like.operation.schema, "properties").items():
        words, said = {*stems(name)}, {*stems(description(table(schema)))}
        is_a_number = any(kind in str({**table(schema), "description": ""}) for kind in ("'integer'", "'number'"))
        if is_a_number and "line" in words | said and not {"byte", "character", "char"} & (words | said):
            found[name,] = words - {"line", "n", "num", "number"}
    return found


def _excerpts(like: Candidate) -> Iterator[_Excerpt]:
    """A range may count from 0 or from 1, and may leave out its end, so its edges are not looked at."""
    numbers = _numbers_of_lines(like)

    def named(*words: str) -> Location | None:
        return next((location for location, own in numbers.items() if len(own) == 1 and own <= {*words}), None)

    if head := named("head"):
        yield _Excerpt({head: _COUNT}, _HEAD, (0, _COUNT - 1), (_COUNT,))
    if tail := named("tail"):
        yield _Excerpt({tail: _COUNT}, _TAIL, (-_COUNT, -1), (-_COUNT - 1,))
    start = named("start", "from", "offset", "begin")
    if start and (end := named("end", "to")):
        yield _Excerpt({start: _START, end: _END}, _RANGE, (_START, _END - 2), (_START - 2, _END + 1))
    elif start and (count := named("count", "limit", "length", "max")):
        yield _Excerpt({start: _START, count: _END - _START}, _RANGE, (_START, _END - 2), (_START - 2, _END))


async def _read_excerpts(store: Store, like: Candidate) -> None:
    target = file_of(like)
    assert target
    has_context = any("context" in str(location[-1]).lower() for location in like.omitted)
    for excerpt in _excerpts(like):
        if not (candidate := await aimed(store, like, target.at(store.caller.new_copy(".txt")) | excerpt.pins)):
            continue
        result = await store.caller.send(candidate, may_fail=True)
        expect = [Expectation(contains=PASSAGES[line]) for line in excerpt.inside]
        expect += [Expectation(lacks=PASSAGES[line]) for line in excerpt.outside if not has_context]
        # One that shows no line at all is not a reader of lines.
        await record_reading(store, result, expect, excerpt.cause if any(map(result.reply.shows, PASSAGES)) else None)


FILE_RANGES = Property(
    name="file_ranges",
    holds_when="A head, a tail or a range of a file's lines has those lines, and not the ones beside them.",
    applies_to=lambda store: [
        call
        for call in working_calls(store)
        if may_read(call) and (target := file_of(call)) and target.suffix == ".txt" and any(_excerpts(call))
    ],
    experiment=_read_excerpts,
    rule=Rule(WRONG_EXCERPT, hits_of("file_ranges", _HEAD, _TAIL, _RANGE)),
    look_alikes=("lines that count from 0", "an end that is left out", "a range of bytes", "lines of context"),
    surroundings=("isolated",),
)
