"""What a definition says that an operation does. The model takes that as a hint, and learns the rest by experiment."""

import re

from mcp_critic.analysis.operations import Operation, hint
from mcp_critic.analysis.verbs import SEARCHING, Phase, named_verb
from mcp_critic.model.names import stems, words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import strings, table

DELETING = frozenset(
    {"delete", "remove", "drop", "destroy", "erase", "rm", "del", "unlink", "forget", "purge", "discard"}
)
_ADDING = frozenset({"create", "add", "insert", "new", "register", "append", "log", "record", "import"})
_OPENING = ("start", "open", "begin")
_EDITING = frozenset({"update", "edit", "modify", "patch", "change", "rename"})
_SETTING = _EDITING | {"set", "move", "assign", "mark"}
_OVERWRITING = frozenset({"set", "put", "write", "save", "store", "upsert", "replace"})
_DELETES = lazy(r"lösch|loesch|entfern|supprim|elimin|\bborra(?!dor)|\bapaga|删除|削除|삭제|удал", re.IGNORECASE)
_ADDS = lazy(
    r"\b(ajout|cr[ée]er?\b|erstell|hinzuf|fügt|anleg|añad|anad|agreg|crear?\b|aggiung|adicion|criar?\b|созда|добав)|"
    r"创建|添加|新增|作成|追加",
    re.IGNORECASE,
)
_EDITS = lazy(
    r"\b(modifi(e|er|ca|car)\b|[äa]e?nder[nt]|bearbeit|aktualisier|ac?tualiz|editar?\b|aggiorn|измен|обнов)|更新|修改|編集",
    re.IGNORECASE,
)
_COPIES = lazy(
    r"copy|clone|duplicate|fork|kopier\w*|kopieer|dupli(zieren|quer|car?|ceer)|copi(er|ar?)|clon(er|ar?)|klonen"
)
_APPENDS = lazy(
    r"append|(to|at) the end|à la fin|anh[äa]e?ng|anf[üu]e?g|ans ende|al final|alla fine|ao final|末尾|в конец",
    re.IGNORECASE,
)
REPLACES = lazy(
    r"replac|overwrit|upsert|\bentire|\bwhole\b|\breset|\bclear|or (updat|refresh|renew|resum)|"
    r"ersetz|überschreib|remplac|écras|reemplaz|sustitu|sobrescri|sostitu|substitu|替换|覆盖|置き?換|上書|замен",
    re.IGNORECASE,
)
_OR_ELSE = lazy(r"(?i)[^.]{0,60}\bor (\w+) (it|its|the|your|an existing|that)\b")
KEEPS_THE_REST = lazy(
    r"\b(left out|leave (it )?out|omit\w*|not (given|provided|passed|specified|sent)|others?|unspecified|the rest)\b"
    r"[^.]{0,50}\b(keep|kept|unchanged|untouched|stay|remain|preserv|left (alone|as))|\bonly (the )?(\w+ ){0,3}"
    r"(given|provided|pass|specified|supplied|send|give)|\bpartial|"
    r"\b(kept|preserved|unchanged) unless (you |it is |they are )?(pass|giv|provid|specif)",
    re.IGNORECASE,
)
REFUSES_A_DUPLICATE = lazy(
    r"\b(fails?|errors?|refus\w+|reject\w+)\b[^.]{0,60}\b(already|exists|taken|duplicate|in use)|"
    r"\bmust (be unique|not (already )?exist)|\bnever (overwrit|replac)",
    re.IGNORECASE,
)
_KEEPS_THE_PAST = lazy(r"histor|audit|deleted|trash|revision|version|activity|undo|archive|changelog", re.IGNORECASE)
_OF_CHANGES = lazy(r"chang|event|edit|updat|action|operation|call|command|quer|past|previous|\blogs?\b", re.IGNORECASE)
NOT_AT_ONCE = lazy(
    r"\b(soft|trash|archiv|schedul|pending|queued|dry.?run|(?<!\bif it )would|confirm|approval|"
    r"grace|eventual|mark(s|ed)? )",
    re.IGNORECASE,
)
DID_NOTHING = lazy(
    r"(deleted|removed|success|found|existed|count|affected|changes|updated|matched|modified)\W{1,4}(false|0)\b|\bnothing\b|^\W*(false|"
    r"0)\W*$|\b0 \w|(deleted|removed)\W{1,4}\[\s*\]",
    re.IGNORECASE,
)
CLAIMS_IN_JSON = lazy(r'"(\w+ed|ok|success)": ?(?!false|0\b|null|\[\s*\])')
TOLERATES_ABSENCE = lazy(
    r"idempotent|if (it |they )?(exists?|is present)|no.?op|ignor|silently|not an error", re.IGNORECASE
)
SHOWS_RELATED = lazy(r"relat|similar|previous|\bprev|next|neighbo|sibling|link|recent|context", re.IGNORECASE)
_SOME_BEFORE_IT = r"(all|any|every) (\w+ )?(up to|previous|earlier|preceding|prior)"
TAKES_THOSE_BEFORE = lazy(rf"(?i)\b{_SOME_BEFORE_IT}\b")
REACHES_FURTHER = lazy(
    rf"(?i)\b(others?|after|before|older|newer|subsequent|roll ?back|revert|restor\w+|{_SOME_BEFORE_IT})\b"
)
A_FAILURE = lazy(r"(?i)\b(declined|failed|rejected|refused|denied)\b")
HIDDEN = lazy(r"(?i)trash|archiv|delet|hidden|closed|done|complet|inactive")
IS_FUZZY = lazy(r"fuzz|semantic|similar|approximate|embedding", re.IGNORECASE)
LAGS = lazy(r"re.?index|rebuil|eventual|periodic|\bsync|background|\bdelay", re.IGNORECASE)
NOTES_A_FAILURE = lazy(
    r"(?i)(recorded|logged|kept) as (declined|failed|rejected|refused)|(attempts?|failures?) (is|are) (logged|recorded)"
)
ATOMIC = lazy(r"all.or.no|atomic|none (is|are|of them)|nothing is|transaction", re.IGNORECASE)
GOES_ON = lazy(
    r"skip|partial|each item|continu|succeeded|\b\d+ of \d|best.effort|stops at|independent|"
    r"(before it|earlier ones) (stay|remain|are kept)",
    re.IGNORECASE,
)
MATCHES_LOOSELY = lazy(
    r"prefix|partial|fuzz|closest|similar|substring|contain|abbreviat|short|(?<!exact )(?<!exactly )match(?!\w* exact)",
    re.IGNORECASE,
)
IN_MEMORY = lazy(
    r"in.memory|(this|the|current|per|one).session|temporar|ephemeral|not (persist|saved)|is lost|are lost|volatile",
    re.IGNORECASE,
)
PERSISTS = lazy(r"persist|durabl|surviv|(across|between|later|future) (restart|session)|(on|to) disk", re.IGNORECASE)
_SAYS_IT_COPIES = lazy(r"(?i)^(?:[^.]*: )?(cop(y|ies)|clones?|duplicates?) (an?|the|one) ")
_SAYS_IT_READS = lazy(
    r"\W{0,3}(get(?! rid)|list|show|return|read|retriev|fetch|display|look|find|search|view)", re.IGNORECASE
)


def _verbs(operation: Operation) -> set[str]:
    """That of its name, or else the one that opens its description."""
    return {operation.verb} if operation.verb else _opening_verbs(operation)


def _opening_verbs(operation: Operation) -> set[str]:
    if operation.action:
        opening = words(re.sub(r"^ ?\([^()]*\)", "", operation.own_part)[:40])[:1]
    else:
        opening = words(operation.description[:40])[:2]
    return {verb for word in opening for form in (word, word.removesuffix("s")) if (verb := named_verb(form))}


def _opening(operation: Operation, length: int) -> str:
    """Where a verb of another language would stand. Nothing if its name has one that we know."""
    said = operation.action[1] if operation.action else f"{operation.name} {operation.description[:length]}"
    return "" if operation.verb else said.replace("_", " ")


def deletes(operation: Operation) -> bool:
    """A verb such as prune or cancel leaves it to the description."""
    verbs = _verbs(operation) | (_opening_verbs(operation) if operation.phase == Phase.DELETE else set())
    is_harmless = hint(operation.tool, "destructiveHint") is False and not _DELETES.search(_opening(operation, 0))
    return bool(verbs & DELETING or (_DELETES.search(_opening(operation, 60)) and not is_harmless))


def empties(deleter: Operation, creator: Operation) -> bool:
    """Whether it says that it deletes all of some other things than those of `creator`, as the messages of a queue."""
    found = re.match(r"(?i)\W*\w+ (?:all|every)\b([^.,;(]*?)(?: (?:in|of|from|on|for)\b|[.,;(]|$)", deleter.description)
    return bool(found and found[1].strip() and creator.resource.isdisjoint(stems(found[1])))


def _only_saves(operation: Operation) -> bool:
    """Whether it saves or stores, with no word of updating what is there."""
    return operation.verb in ("save", "store") and not may_upsert(operation) and " or " not in operation.said[:80]


def adds(operation: Operation) -> bool:
    is_of_a_new_thing = not operation.action and "new" in words(operation.description[:40])[1:3]
    may_make_one = operation.phase == Phase.CREATE or operation.verb in (None, *_OPENING)
    is_of_a_new_thing = is_of_a_new_thing and (may_make_one or _only_saves(operation))
    # A verb such as post or send leaves it to the description.
    is_open = operation.phase in (Phase.CREATE, Phase.UPDATE) and operation.verb not in _OVERWRITING | _SETTING
    verbs = _verbs(operation) | (_opening_verbs(operation) if is_open else set())
    return bool(verbs & _ADDING or _ADDS.search(_opening(operation, 12)) or is_of_a_new_thing)


def appends(operation: Operation) -> bool:
    return bool(_APPENDS.search(f"{operation!r} {operation.said}"))


def sets_a_state(operation: Operation) -> bool:
    """And is no toggle: by its verb, or since it has an opposite beside it, as `pack` has `unpack`."""
    if operation.action and f"un{operation.action[1]}" in operation.siblings:
        return not re.search(r"(?i)toggl|flip", operation.description)
    is_named_so = _verbs(operation) & {"mark", "set", "complete", "close", "archive", "enable", "disable", "approve"}
    return bool(is_named_so) and not re.search(r"(?i)toggl|flip|switch|again|\bor\b", f"{operation!r} {operation.said}")


def saves_all(operation: Operation) -> bool:
    """Whether it is there to write what other calls have changed. It takes no more than what to write."""
    takes_only_keys = all(
        words(name)[-1:] in (["id"], ["name"], ["path"]) for name in strings(operation.schema.get("required"))
    )
    return takes_only_keys and bool(re.search(r"save|commit|flush|persist", operation.name))


def reaches_further(operation: Operation) -> bool:
    """Whether its name or its description speaks of other records than the one that it is given."""
    return bool(REACHES_FURTHER.search(" ".join([*words(repr(operation)), operation.said])))


def ends_with_the_process(operation: Operation) -> bool:
    """Whether it says that what it does is kept in memory, or that a restart changes it."""
    of_a_restart = (own for own in operation.description.split(".") if re.search(r"(?i)\brestart", own))
    is_reset = any(not (PERSISTS.search(own) or re.search(r"(?i)\bke(pt|ep)|saved|stay", own)) for own in of_a_restart)
    return is_reset or bool(IN_MEMORY.search(operation.description))


def searches(operation: Operation) -> bool:
    takes_a_query = any(words(name) == ["query"] for name in strings(operation.schema.get("required")))
    return operation.verb in SEARCHING or takes_a_query


def moves(operation: Operation) -> bool:
    return "move" in _verbs(operation)


def merges(operation: Operation) -> bool:
    """Whether it may rightly make one record of two."""
    return bool(re.search(r"(?i)merg|swap|combin|dedup", operation.said))


def edits(operation: Operation) -> bool:
    return bool(_verbs(operation) & _EDITING or _EDITS.search(_opening(operation, 12)))


def sets(operation: Operation) -> bool:
    return bool(_verbs(operation) & _SETTING) or edits(operation)


def keeps_the_rest(operation: Operation) -> bool:
    return bool(KEEPS_THE_REST.search(operation.said))


def may_replace(operation: Operation) -> bool:
    """Whether it says, by its verb or in words, that it puts one thing in the place of another."""
    said = REPLACES.search(f"{operation.name} {operation.said}")
    arguments = table(operation.schema, "properties")
    switches = (table(arguments, name) for name in arguments if words(name)[:1] in (["overwrite"], ["replace"]))
    is_optional = any(own.get("type") == "boolean" and own.get("default") is False for own in switches)
    is_of_a_new_one = not operation.action and words(operation.description[:40])[1:3] == ["a", "new"]
    is_named_so = _verbs(operation) & _OVERWRITING and not is_of_a_new_one
    return bool(is_named_so or said) and not (is_optional or refuses_a_duplicate(operation))


def says_it_replaces(operation: Operation) -> bool:
    said = operation.said
    return bool(re.search(r"(?i)replac|overwrit", said)) and not re.search(
        r"(?i)unless|\bonly\b|\bnot\b|never|true", said
    )


def hides_from_a_search(hider: Operation, search: Operation) -> bool:
    """Whether either says that the search leaves out the records that `hider` has been called on."""
    if re.search(r"(?i)\b(hid|exclud)\w+ (\w+ ){0,3}from (\w+(,| and| or) ){0,3}search", hider.description):
        return True
    state = next((word for word in ("archiv", "trash", "delet") if word in repr(hider).lower()), None)
    left_out = rf"(?i){state}\w+ (\w+ )?(are|is) (left out|excluded|hidden|skipped|not|never)|(exclud|skip)\w* {state}"
    return bool(state and re.search(left_out, search.description))


def is_idempotent(operation: Operation) -> bool:
    return operation.claims_idempotence or bool(
        re.search(r"(?i)(?<!not )(?<!non-)\bidempotent\b(?!,? (except|unless))|safe to repeat", operation.said)
    )


def may_upsert(operation: Operation) -> bool:
    """A create that is annotated idempotent has declared that a name which is taken makes no second record."""
    is_idempotent = hint(operation.tool, "idempotentHint") is True and not refuses_a_duplicate(operation)
    is_idempotent &= not edits(operation)
    is_idempotent &= not re.search(r"(?i)exist\w*\b[^.]{0,20} (is|are) (skipped|ignored|left)", operation.description)
    other_way = _OR_ELSE.match(operation.said)
    has_two_ways = other_way and other_way[1] not in operation.siblings and not refuses_a_duplicate(operation)
    return is_idempotent or bool(has_two_ways) or may_replace(operation)


def refuses_a_duplicate(operation: Operation) -> bool:
    """In what says that it upserts, "never replaces" is about a part of the record."""
    says_it_upserts = re.search(r"(?i)(?<!not )(?<!not an )(?<!never )\bupsert", operation.said)
    return bool(REFUSES_A_DUPLICATE.search(operation.said)) and not says_it_upserts


def copies(operation: Operation) -> bool:
    is_named_so = any(map(_COPIES.fullmatch, words(repr(operation))))
    return is_named_so or bool(not operation.verb and _SAYS_IT_COPIES.search(operation.said))


def subject_words(operation: Operation) -> list[str]:
    """The words with which its description opens, among which is what it works on."""
    return stems(operation.description[:60])


def keeps_the_past(operation: Operation) -> bool:
    """A `workout_history` that is described only as a list of workouts is that, and no account of changes."""
    said = operation.description
    lists_its_noun = any(re.search(rf"(?i)\b{re.escape(noun)}s\b", said) for noun in operation.nouns)
    is_of_changes = _KEEPS_THE_PAST.search(said) or _OF_CHANGES.search(said)
    is_a_plain_list = (lists_its_noun or _SAYS_IT_READS.match(said)) and not is_of_changes
    return bool(
        _KEEPS_THE_PAST.search(re.sub("(?i)history", "", repr(operation)) if is_a_plain_list else repr(operation))
    )


def surely_reads(operation: Operation) -> bool:
    """In open_show, what looks like the verb is the noun."""
    is_named_so = operation.action or operation.claims_read_only or words(operation.name)[:1] == [operation.verb]
    is_contradicted = operation.description and not (is_named_so or _SAYS_IT_READS.match(operation.description))
    return operation.phase == Phase.READ and not is_contradicted


def may_read(operation: Operation) -> bool:
    """Whether it is worth trying as a reader. A tool with an action argument has one annotation for all its actions."""
    is_said_to_write = hint(operation.tool, "readOnlyHint") is False or hint(operation.tool, "destructiveHint") is True
    if operation.verb or operation.claims_read_only:
        return surely_reads(operation) or (operation.phase == Phase.READ and not is_said_to_write)
    if is_said_to_write and not operation.action:
        return False
    return not (deletes(operation) or adds(operation) or sets(operation))


def says_it_reads(operation: Operation) -> bool:
    return surely_reads(operation) or bool(not operation.action and _SAYS_IT_READS.match(operation.description))


def only_reads(operation: Operation) -> bool:
    """Whether its verb is borne out. A `recall` that is described otherwise may bring a record back."""
    is_borne_out = operation.action or operation.claims_read_only or not operation.description
    return surely_reads(operation) and bool(
        is_borne_out or operation.nouns or _SAYS_IT_READS.match(operation.description)
    )
