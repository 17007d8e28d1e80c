"""Aiming a tool at what its counterpart did: delete_chart at create_chart's chart, unprotect at protect's file."""

from collections.abc import Iterable
from itertools import islice

from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.names import stems, words
from mcp_critic.model.values import scalars
from mcp_critic.probes.arguments.addresses import has_address
from mcp_critic.probes.arguments.candidates import Candidate, Choice, SeenValue
from mcp_critic.probes.arguments.memory import json_path

_MOST_READ = 100


def counterparts(operation: Operation, working: Iterable[Candidate]) -> list[Candidate]:
    """The working writes that may make what `operation` needs, closest first."""
    undone = {word[2:] for word in words(operation.name) if word.startswith("un")}

    def closeness(other: Operation) -> tuple[bool, bool, float]:
        shared = len(other.nouns & operation.nouns) / (len(other.nouns | operation.nouns) or 1)
        return not undone.isdisjoint(words(other.name)), other.resource == operation.resource, shared

    makers = [
        candidate
        for candidate in working
        if (other := candidate.operation).phase in (Phase.CREATE, Phase.UPDATE)
        and other is not operation
        and (other.resource & operation.nouns or closeness(other)[0])
    ]
    return sorted(makers, key=lambda made: (*closeness(made.operation), -made.operation.phase), reverse=True)


def borrowed_from(made: Candidate, reply: Reply, call: int) -> dict[str, Choice]:
    """By field name, what a write was sent and what it answered. Each links back to that call."""
    about, why = frozenset(made.markers), f"call {call}, of {made.name}"

    def link(name: str, value: str | int, selector: str | None) -> Choice:
        head, marked = (stems(name) or [""])[-1], frozenset(markers_in(value)) or about
        return Choice(value, why, "link", seen=SeenValue(value, head, frozenset(), marked, made.name, call, selector))

    answered = islice(scalars(reply.data[0]), _MOST_READ) if reply.data else ()
    found = [(at[-1], value, json_path(at)) for at, value in answered if at and not has_address(value)]
    sent = [(leaf.field.name, leaf.choice.value, None) for leaf in made.leaves]
    return {
        name: link(name, value, selector)
        for name, value, selector in (*reversed(found), *reversed(sent))
        if isinstance(name, str) and type(value) in (str, int)
    }
