"""What a tool's name and annotations say that it does."""

from enum import IntEnum
from itertools import takewhile

from mcp_critic.model.text import singular, words
from mcp_critic.model.vocabulary import JsonObject


class Phase(IntEnum):
    """The order to call tools in, so that each finds something to work on."""

    CREATE = 0
    READ = 1
    UPDATE = 2
    DELETE = 3
    STOP = 4


_VERBS = {
    Phase.STOP: "exit quit shutdown restart terminate",
    Phase.DELETE: "delete remove drop destroy clear purge erase wipe reset kill revoke cancel close stop uninstall "
    "truncate rm del unlink prune flush forget",
    Phase.CREATE: "create add insert write save store put new make register upload init append import remember",
    Phase.UPDATE: "update edit set modify patch move rename replace change toggle mark approve merge push commit "
    "send post publish deploy run execute exec eval start install apply submit pay transfer buy sell trigger enable "
    "disable assign archive restore sync copy checkout upsert reply invite grant refund click type fill download",
    Phase.READ: "get list read search find fetch show describe view lookup count check inspect status info echo ping "
    "retrieve stat recall",
}
_VERB_PHASES = {verb: phase for phase, verbs in _VERBS.items() for verb in verbs.split()}
_READ_CHARS = 4000
_CONJUNCTIONS = frozenset({"and", "or", "then"})
_PREPOSITIONS = frozenset({"to", "from", "by", "in", "into", "for", "with", "of", "on"})
_FILLERS = frozenset({"all", "new", "a", "an", "the", "my", "one", "many", "tool", "by", "id"})
_DIAGNOSING = frozenset({"error", "errors", "log", "logs", "check", "health", "diagnose", "test", "validate", "lint"})
_WAITING = frozenset({"wait", "sleep", "watch", "poll", "listen", "monitor", "await", "ask", "login", "authenticate"})


def phase(tool: JsonObject) -> Phase:
    named = _named_phase(tool)
    if named is None:
        return Phase.READ if _hint(tool, "readOnlyHint") is True else Phase.UPDATE
    return named


def is_read_only(tool: JsonObject) -> bool:
    """Annotated so and not named like a write; or, with no annotation, clearly named like a read."""
    annotated = _hint(tool, "readOnlyHint")
    if annotated is None and _hint(tool, "destructiveHint") is not True:
        return _named_phase(tool) == Phase.READ
    return annotated is True and _named_phase(tool) in (Phase.READ, None)


def verb(tool: JsonObject) -> str | None:
    named = _named_phase(tool)
    return next((word for word in words(tool["name"]) if named is not None and _VERB_PHASES.get(word) == named), None)


def nouns(tool: JsonObject, *, subject_only: bool = False) -> frozenset[str]:
    """The rest of its name. In add_tasks_to_request, the subject is the task."""
    name = [word for word in words(tool["name"]) if word != verb(tool)]
    kept = takewhile(lambda word: word not in _PREPOSITIONS, name) if subject_only else name
    return frozenset(map(singular, kept)) - _FILLERS - _PREPOSITIONS


def description(tool: JsonObject) -> str:
    """Of a tool or a schema, and only as much as is worth searching."""
    text = tool.get("description")
    return text[:_READ_CHARS] if isinstance(text, str) else ""


def is_meant_to_wait(tool: JsonObject) -> bool:
    return not _WAITING.isdisjoint(words(tool["name"]))


def reports_on_errors(tool: JsonObject) -> bool:
    """Whether an error is what such a tool may be asked for."""
    return not _DIAGNOSING.isdisjoint(words(tool["name"]))


def needs_task_support(tool: JsonObject) -> bool:
    execution = tool.get("execution")
    return isinstance(execution, dict) and execution.get("taskSupport") == "required"


def _named_phase(tool: JsonObject) -> Phase | None:
    """By the name's first verb: in get_commit, "commit" is a noun. In get_or_create, both are verbs."""
    name = words(tool["name"])
    verbs = [(index, _VERB_PHASES[word]) for index, word in enumerate(name) if word in _VERB_PHASES]
    for index, named in verbs:
        # In status_update and list_delete, the first word is the noun.
        ends_in_write = index == len(name) - 1 and (named == Phase.DELETE or name[0] not in ("get", "read"))
        if named != Phase.READ and (index == verbs[0][0] or name[index - 1] in _CONJUNCTIONS or ends_in_write):
            return named
    return Phase.READ if verbs else None


def _hint(tool: JsonObject, name: str) -> object:
    annotations = tool.get("annotations")
    return annotations.get(name) if isinstance(annotations, dict) else None
