"""Bad input: missing, mistyped, empty, unknown and large arguments."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from mcp_critic.analysis.schemas import compile_schema, violations
from mcp_critic.model.calls import CaseKind
from mcp_critic.model.cases import LONG_TEXT
from mcp_critic.model.text import one_line
from mcp_critic.model.values import strings, table, with_item
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.arguments.candidates import Candidate, Leaf
from mcp_critic.probes.arguments.choices import UNKNOWN_NUMBER, UNKNOWN_UUID
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.results import Request

_MOST_FIELDS = 3
# A fault in what all its tools share would show in each of them, at the price of a restart or a timeout.
_MOST_FAULTS = 3


async def probe_robustness(caller: Caller, candidates: list[Candidate]) -> None:
    """Send bad input. Outside a sandbox only readers get it: a write without its filter could touch everything."""
    session, faults = caller.session, Counter[str]()
    for like in candidates:
        name = like.name
        candidate = await caller.again(like) if session.is_isolated or like.operation.is_read_only else None
        if candidate is None:
            continue
        for kind, what, arguments in _probes(candidate, caller.new_marker(), session.is_isolated):
            if caller.would_wait(candidate, arguments):
                continue
            if faults[kind] >= _MOST_FAULTS or faults["hang"] or not session.has_time:
                caller.case_log.leave_out(
                    "Some tools got no bad input, since others had crashed or hung, or time was short."
                )
                continue
            links = [
                link
                for link in candidate.links
                if _at(arguments, link.argument) == _at(candidate.arguments, link.argument)
            ]
            result = await session.call(Request(candidate.operation, arguments, links, brief=True))
            await caller.record(kind, name, [result], session.server.redactor.text(what))
            if not result.call.exchange.answered:
                faults.update([kind, *(["hang"] if result.call.exchange.outcome == "timeout" else [])])
                break


def _probes(candidate: Candidate, unknown: str, isolated: bool) -> Iterator[tuple[CaseKind, str, JsonObject]]:
    """Each kind of bad input for a candidate, with its name and its arguments."""
    arguments, schema = candidate.arguments, candidate.operation.schema
    validator = compile_schema(schema)
    for leaf in [leaf for leaf in candidate.leaves if leaf.field.is_reference or leaf.choice.seen][:1]:
        changed = with_item(arguments, leaf.field.location, _unknown_like(leaf, unknown))
        yield "unknown", f"an unknown {_named(leaf.field.name)}", changed
    for field in [name for name in strings(schema.get("required")) if name in arguments][:_MOST_FIELDS]:
        if "default" not in table(schema, "properties", field):
            yield "missing", f"no {_named(field)}", {key: value for key, value in arguments.items() if key != field}
        mistyped = {**arguments, field: "example" if isinstance(arguments[field], dict | list) else {"example": [1]}}
        if validator and violations(validator, mistyped):
            yield "mistyped", f"a {_named(field)} of the wrong type", mistyped
        if isinstance(arguments[field], str | list):
            yield "empty", f"an empty {_named(field)}", {**arguments, field: arguments[field][:0]}
    texts = [leaf for leaf in candidate.leaves if leaf.field.is_free_string]
    if texts and isolated:
        leaf = min(texts, key=lambda leaf: leaf.choice.style != "body")
        yield "large", f"a very long {_named(leaf.field.name)}", with_item(arguments, leaf.field.location, LONG_TEXT)


def _unknown_like(leaf: Leaf, unknown: str) -> Any:
    value = leaf.choice.value
    if not isinstance(value, str):
        return UNKNOWN_NUMBER
    return UNKNOWN_UUID if value.count("-") == 4 else unknown


def _at(value: Any, location: list[str | int]) -> Any:
    try:
        for step in location:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _named(field: str) -> str:
    return f"`{one_line(field, 40)}`"
