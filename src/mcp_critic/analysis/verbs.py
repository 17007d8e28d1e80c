"""What the verb in a name says that a tool, an action or an option does."""

import re
from enum import IntEnum

from mcp_critic.model.names import singular, words
from mcp_critic.model.patterns import lazy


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
    "truncate rm del unlink prune flush forget discard",
    Phase.CREATE: "create add insert write save store put new make register upload init append import remember",
    Phase.UPDATE: "update edit set modify patch move rename replace change toggle mark approve merge push commit "
    "send post publish deploy run execute exec eval start install apply submit pay transfer buy sell trigger enable "
    "disable assign archive restore sync copy checkout upsert reply invite grant refund click type fill download "
    "increment decrement bump subscribe unsubscribe notify",
    Phase.READ: "get list read search find fetch show describe view lookup count check inspect status info echo ping "
    "retrieve stat recall",
}
_VERB_PHASES = {verb: phase for phase, verbs in _VERBS.items() for verb in verbs.split()}
# These are verbs only at the start of a name: log_expense, but git_log.
_OPENING_VERBS = {"record": Phase.CREATE, "log": Phase.CREATE, "empty": Phase.DELETE, "complete": Phase.UPDATE}
# After a word that may be a noun, such as "list", only these can still be nouns themselves.
_ALSO_NOUNS = frozenset(
    {
        "run",
        "commit",
        "deploy",
        "post",
        "merge",
        "push",
        "transfer",
        "upload",
        "download",
        "install",
        "archive",
        "change",
    }
    | {"type", "trigger", "store", "reply", "invite", "refund", "import", "new", "patch", "checkout", "sync", "grant"}
)
_NEVER_NOUNS = frozenset(
    {"send", "submit", "publish", "approve", "subscribe", "unsubscribe", "notify", "create", "add"}
)
_PINGED = frozenset({"host", "server", "url", "service", "api", "database", "db", "endpoint", "tool", "test", "check"})
SEARCHING = ("search", "find", "recall")
ACTION_FIELDS = frozenset({"method", "verb", "action", "operation", "op", "command", "cmd", "subcommand"})
_HARMLESS_ACTIONS = frozenset({"head", "options", "query", "select", "help"})
_READS_OR_NOUNS = frozenset({"list", "status", "count", "check", "view", "info", "stat"})
_SAYS_IT_READS = lazy(r"\W{0,3}(get|list|show|return|read|retriev|fetch|display|count|report|describ)", re.IGNORECASE)
_PARTICLES = (["in"], ["out"], ["off"])
_CONJUNCTIONS = frozenset({"and", "or", "then"})
_WAITING = frozenset({"wait", "sleep", "watch", "poll", "listen", "monitor", "await", "ask", "login", "authenticate"})


def named_phase(name: str) -> Phase | None:
    """The phase of the name's first verb: in get_commit, "commit" is a noun. In get_or_create, both are verbs."""
    parts = words(name)
    verbs = _verbs(parts)
    for index, word, phase in verbs:
        # In status_update and list_add_item, the first word is the noun.
        ends_in_write = index == len(parts) - 1 and (
            phase == Phase.DELETE or word in _NEVER_NOUNS or parts[0] not in ("get", "read")
        )
        follows_noun = verbs[0][1] in _READS_OR_NOUNS and word not in _ALSO_NOUNS
        if phase != Phase.READ and (
            index == verbs[0][0] or parts[index - 1] in _CONJUNCTIONS or ends_in_write or follows_noun
        ):
            return phase
    return Phase.READ if verbs else None


def named_verb(name: str) -> str | None:
    """The word that decides the name's phase."""
    deciding = named_phase(name)
    return next((word for _, word, phase in _verbs(words(name)) if phase == deciding), None)


def verb_phrase(name: str, description: str) -> str:
    """The part of a name to look for its verb in. That of record_change is "record", if it says "Record a change"."""
    first = "".join(words(name)[:1])
    is_said = first in _OPENING_VERBS and re.match(rf"(?i)\W*{first}s? (an?|the|one) ", description)
    return f"{first} it" if is_said else name


def may_be_a_noun(verb: str | None) -> bool:
    return verb in _OPENING_VERBS


def is_named_for_waiting(name: str) -> bool:
    return not _WAITING.isdisjoint(words(name))


def is_clearly_a_read(name: str, description: str) -> bool:
    """Whether a tool with this name can be trusted to change nothing, although no annotation says so."""
    if named_phase(name) != Phase.READ:
        return False
    parts = words(name)
    at = next(index for index, word in enumerate(parts) if _VERB_PHASES.get(word) == Phase.READ)
    if any(
        word in _CONJUNCTIONS and _VERB_PHASES.get(after) != Phase.READ and before in _VERB_PHASES
        for before, word, after in zip(parts, parts[1:], parts[2:], strict=False)
    ):
        return False
    if parts[at] == "ping" and not _PINGED.issuperset(parts[at + 1 :]):
        return False
    # In git_status the first word is a namespace, and in wipe_status it would be a verb that we may not know.
    lists_things = parts[at] == "list" and parts[-1].endswith("s") and parts[-1] != singular(parts[-1])
    return at == 0 or parts[at] not in _READS_OR_NOUNS or lists_things or bool(_SAYS_IT_READS.match(description))


def turns_into_a_write(field: str, value: object) -> bool:
    """Whether a tool that reads may do more with this argument, as with method=POST or delete_after_read=true."""
    parts = words(field)
    if value is True:
        return named_phase(field) not in (Phase.READ, None) and parts[0] not in ("include", "only", "is")
    if not (isinstance(value, str) and parts):
        return False
    does = named_phase(value[:100])
    if parts[-1] in ACTION_FIELDS:
        return does != Phase.READ and value.lower() not in _HARMLESS_ACTIONS
    return parts[-1] == "mode" and does not in (Phase.READ, None)


def _verbs(parts: list[str]) -> list[tuple[int, str, Phase]]:
    """Each word that can be a verb, with its position and its phase."""
    has_later_verb = any(word in _VERB_PHASES and word not in _READS_OR_NOUNS for word in parts[1:])
    found = [(index, word, _VERB_PHASES[word]) for index, word in enumerate(parts) if word in _VERB_PHASES]
    # To check in, out or off is no check.
    found = [
        (index, word, Phase.UPDATE if word == "check" and parts[index + 1 : index + 2] in _PARTICLES else phase)
        for index, word, phase in found
    ]
    if len(parts) > 1 and parts[0] in _OPENING_VERBS and not has_later_verb:
        found.insert(0, (0, parts[0], _OPENING_VERBS[parts[0]]))
    return found
