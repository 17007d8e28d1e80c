"""The call that a server wants first, such as one that initializes its store or selects a project."""

import re

from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.names import words
from mcp_critic.probes.arguments.candidates import Candidate
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.results import Result

_READ_CHARS = 1000
_INITIALIZING = frozenset({"init", "initialize", "initialise", "setup", "bootstrap"})


def setup_asked_for(caller: Caller, refusal: Result) -> Candidate | None:
    """The working call of the tool that a refusal names, or else of one that makes what it lacks. Only in a sandbox."""
    if refusal.worked or not caller.session.is_isolated:
        return None
    said = refusal.complaint[:_READ_CHARS]
    possible = [own for own in caller.usable() if own.name != refusal.call.tool and _may_prepare(own)]
    named = (own for own in possible if _is_named(own.name, said))
    initializing = (own for own in possible if not _INITIALIZING.isdisjoint(words(own.name)))
    adding = (own for own in possible if _adds_what_it_named(own, refusal))
    return next(named, None) or next(initializing, None) or next(adding, None)


def _adds_what_it_named(candidate: Candidate, refusal: Result) -> bool:
    """As a locale is added for a message: it takes only values of the refused call, which the refusal quotes."""
    given, quoted = refusal.call.arguments, {*re.findall(r"[\w-]+", refusal.complaint[:_READ_CHARS])}
    is_shared = (given.get(name) == value and str(value) in quoted for name, value in candidate.arguments.items())
    return candidate.operation.phase == Phase.CREATE and bool(candidate.arguments) and all(is_shared)


def _may_prepare(candidate: Candidate) -> bool:
    """It writes, and needs no earlier call."""
    operation = candidate.operation
    return operation.phase in (Phase.CREATE, Phase.UPDATE) and not (operation.is_read_only or candidate.sources)


def _is_named(name: str, said: str) -> bool:
    """A name that is one plain word counts only in quotes."""
    spelled = rf"(?<![\w-]){re.escape(name)}(?![\w-])" if words(name)[1:] else rf"[`'\"]{re.escape(name)}[`'\"(]"
    return bool(re.search(spelled, said))
