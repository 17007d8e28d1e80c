"""What a definition says in words about one argument."""

import re
from collections.abc import Iterable

from mcp_critic.analysis.fields import IDS, NAMES, Field
from mcp_critic.analysis.operations import Operation, description
from mcp_critic.model.names import stems, words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import strings, table
from mcp_critic.probes.arguments.choices import is_consent
from mcp_critic.probes.state import hints

_SPELLED_OUT = 0.75
_SWITCHES = frozenset(
    {"include", "verbose", "force", "overwrite", "replace", "recursive", "cascade", "confirm"}
    | {"strict", "append", "merge", "clear", "upsert", "exact", "regex", "sensitive", "fuzzy"}
)
_SWITCHES_OF_A_DELETE = frozenset({"permanent", "permanently", "hard"})
_SCOPES = frozenset({"namespace", "bucket", "collection", "workspace", "store"})
_PLACES = frozenset({"position", "index", "idx", "pos", "line", "step", "row", "slot", "rank"})
_VERSIONS = frozenset({"version", "revision", "rev", "etag", "hash", "sha", "checksum"})
_CALLERS = frozenset({"author", "agent", "actor", "caller", "sender", "worker", "consumer"})
_A_PLACE = lazy(r"(?i)^[^.]{0,30}\b(position|index|posici[oó]n|posizione)\b")
_MODES = frozenset({"overwrite", "replace", "append", "prepend", "upsert", "merge", "clear", "remove", "delete"})
_OF_FALSE = lazy(r"(?i)\b(if|when|with|=)\W*false|otherwise|without (it|this)|\bunless\b|false\W+(only|is a|means)")
_DRY_RUN = lazy(
    r"dry.?run|what.?if|validate.?only|^preview\b|^simul(a|er|ier)|"
    r"without (actually )?(chang|sav|delet|writ|remov|apply)|"
    r"(change|delete|save|write|remove)s? nothing|only (report|show|preview)",
    re.IGNORECASE,
)
_OF_WAITING = lazy(r"(?i)delay|sleep|wait|time.?out|ttl|expir|interval|lease|lock")
NARROWS = lazy(
    r"(?is)^(?!.*(boost|rank|prefer|shared|visible)).*\b(only|filter\w*|restrict\w*|limit\w*|narrow\w*|within)\b"
)
RANKS = {"low": 0, "medium": 1, "normal": 1, "high": 2, "urgent": 3, "critical": 3}
A_STATE = lazy(r"(?i)stat|stage|phase|estado|type|kind|mode|column|recur|repeat")
EXACT = lazy(r"(?i)\bexact|\bequal|esatt|genau|exat[oa]")
INCLUSIVE = lazy(
    r"(?i)(?!includes? (only|the|all|a)\b)inclu|einschlie|compris|compres[oaie]\b|tot en met|on or (after|before)|"
    r"inkl|\b(från|till) och med|\b(fra|til) og med|včetně|włącznie|mukaan luk|\bdahil|termasuk|"
    r"включительно|含む|包含|포함"
)
ITS_OWN_TIME = lazy(r"(?i)creat|added|modif|updat|changed|saved|logged|recorded")
A_THRESHOLD = lazy(
    r"\bmin|\bmax|at (least|most)|or (higher|lower|above|below|more)|exclud|includ|\balso\b", re.IGNORECASE
)
_NOT_FOR_SOME = lazy(
    r"(?i)\b(?:(?:except|not|unless|ignored)\b[^.:]*\b(?:for|with|by)|(?:all|every|any)\b[^.:]*\b(?:but|except|than))\b[^.:]*"
)


def replaces_the_items(field: Field) -> bool | None:
    """Whether a list is said to take the old one's place, or to be added to it. None if neither is said, or both."""
    sentences = [own for own in re.split(r"[.;]", field.operation.description) if field.head in stems(own)]
    said = field.prose if re.match(r"(?i)replaces\b", field.prose) else " ".join([field.prose, *sentences])
    if re.search(r"(?i)\b(unless|not|never|default|mode|true|false|or)\b|n't", said):
        return None
    replaces = bool(re.search(r"(?i)\b(replac(e[sd]?|ing)|overwrit\w+)\b", said))
    adds_to = bool(re.search(r"(?i)\b(merge[sd]? (with|into)|added to) (the |its |any )?(existing|old|current)", said))
    return replaces if replaces != adds_to else None


def merges(field: Field) -> bool:
    """Whether an object is said to be merged into the old one."""
    said = f"{field.prose} {field.operation.description}"
    about_it = [own for own in re.split(r"[.;]", said) if {*field.parent_words} & {*stems(own)}]
    is_merged = re.search(r"(?i)\bmerg", said) or any(map(hints.KEEPS_THE_REST.search, about_it))
    # What it says of replacing may be about another argument.
    is_merged_by_name = any(re.search(r"(?i)\bare merged|\bis merged", own) for own in about_it)
    return bool(
        (is_merged and not hints.REPLACES.search(said))
        or (is_merged_by_name and not any(re.search(r"(?i)replac|\b(not|unless|if|when)\b", own) for own in about_it))
        or re.search(r"(?i)\b(other|existing) keys (are kept|are preserved|stay|remain)", said)
    )


def is_said_to_be_unique(field: Field) -> bool:
    """Whether the sentence that refuses duplicates is about this field, or about no other."""
    sentences = re.split(r"[.;]", field.operation.description)
    said = {*stems(" ".join(filter(hints.REFUSES_A_DUPLICATE.search, sentences)))}
    named = [name for name in field.siblings if said.issuperset(stems(name))]
    is_of_a_time = not said.isdisjoint(("day", "date", "time", "night", "period", "overlap"))
    return named == [field.name] or not (named or is_of_a_time)


def gives_a_meaning_to(field: Field, value: object) -> bool:
    """As in "0 for the default" or "empty keeps the old one"."""
    spelled = r"empty|blank|\"\"" if value == "" else r"\b0\b|zero" if value is not False else None
    meaning = rf"({spelled})[^.]{{0,40}}\b(default|unchanged|keeps?|ignored)"
    meaning += rf"|\b(ignored|unchanged|kept) (if|when) ({spelled})|\b(non.?|not |unless )({spelled})"
    return bool(spelled and re.search(meaning, f"{field.prose} {field.operation.description}", re.IGNORECASE))


def takes_zero_for_none(field: Field) -> bool:
    """As in "0 means no limit". It may then be shown as null."""
    said = f"{field.prose} {field.operation.description}"
    return bool(re.search(r"(?i)(\b0\b|zero)[^.]{0,40}\b(none|no |unlimited|never)", said))


def explains_zero(field: Field) -> bool:
    """As in "Priority 0 means unchanged", which makes 0 no value of that field in any tool."""
    named = rf"(?i)\b{re.escape(field.name)}\W{{1,3}}(of )?0\W{{1,3}}means"
    return bool(re.search(named, field.operation.description) or re.search(r"\b0 means", field.prose))


def is_a_scope_of_all_actions(field: Field) -> bool:
    """A namespace with a default, whose own description names no action.

    It is named as one, or is the only argument that no action's list of arguments has.
    """
    names_an_action = not {*field.operation.siblings}.isdisjoint(words(field.prose))
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"\(([^)]*)\)", field.operation.description))))
    unlisted = {*field.siblings} - listed - {*(field.operation.action or ())[:1]}
    is_one = field.head in _SCOPES or (unlisted == {field.name} and len(field.siblings) > 3)
    return is_one and bool(field.schema.get("default")) and not names_an_action


def is_for_other_actions(field: Field) -> bool:
    """As in "For rename and copy: the new name", in "Required, except for list", or in "copy (name, destination)"."""
    if not field.operation.action or is_a_scope_of_all_actions(field):
        return False
    action, actions = field.operation.action[1], {*field.operation.siblings}
    if re.match(rf"(?i)for (\w+, )*(\w+ (and|or) )?{re.escape(action)}\b", field.prose):
        return False
    if (is_named := _is_named_in_its_part(field)) is not None:
        return not is_named
    listed = re.search(rf"\b{re.escape(action)}\b[\w, ]*\(([\w, ?]*)\)", field.operation.description)
    names, known = {*re.findall(r"\w+", listed[1] if listed else "")}, table(field.operation.schema, "properties")
    if listed and names and names <= {*known} and "fields" not in listed[0]:
        return field.location[0] not in names
    needing = rf"(?i)\b(needs?|requires?)\b[^.;]*\b{re.escape(field.name)}\b"
    own, whole = field.operation.said, field.operation.description
    has_its_own = re.search(r"(?i)\b(needs?|requires?)\b", own) and not re.search(r"(?i)given|fields|optional", own)
    if re.search(needing, whole) and has_its_own and field.name not in own:
        return True
    prose = with_its_object(field)
    if exception := _NOT_FOR_SOME.search(prose):
        return action in re.findall(r"[\w-]+", exception[0])
    # In "The scene. For list, only cues of this scene", the first sentence is for all.
    prose = re.sub(rf"\. For \w+, (?!({'|'.join(map(re.escape, actions))})\b).*", "", prose)
    named = re.findall(r"(?i)(?<!optional )\b(?:for|with|by) (?:the )?(?:action\W+)?['\"`]?(\w+)", prose)
    named += re.findall(r"\((\w+)(?:[, /]+\w+)*\)", prose)
    return not (actions.isdisjoint(named) or action in prose)


def _is_named_in_its_part(field: Field) -> bool | None:
    """Where the description names the arguments of each action. None where it doesn't, or leaves this one open."""
    operation, name = field.operation, str(field.location[0])
    assert operation.action
    (chooser, action), said = operation.action, operation.parts
    known = {*table(operation.schema, "properties")} - {chooser}
    parts = {each: {*re.findall(r"\w+", part)} for each, part in said.items()}
    anywhere = known & set().union(*parts.values())
    if len(anywhere) < _SPELLED_OUT * len(known) or name not in anywhere:
        return None
    if not (own := parts.get(action)):
        return None
    # Its words may mention other arguments than those that it lists in brackets.
    brackets = (
        {*re.findall(r"\w+", listed)} - {"optional", "optionally"}
        for listed in re.findall(r"\(([^()]*)\)", said[action])
    )
    # In "change only the fields given (id)", the brackets have what it needs beside those.
    own = next((listed | own & {"fields"} for listed in brackets if listed and listed <= known), own)
    takes_anothers = own & {"field", "fields"} and any(name in parts[other] for other in own & parts.keys())
    return (
        name in own
        or bool(takes_anothers)
        or (None if own & {"field", "fields", "same", "filter", "filters", "other"} else False)
    )


def with_its_object(field: Field) -> str:
    """What is said of it, and of the argument that it is a member of."""
    outer = description(table(field.operation.schema, "properties", str(field.location[0])))
    return field.prose if outer in field.prose else f"{outer} {field.prose}"


def pages_this_action(field: Field) -> bool:
    """Whether an argument that pages a list is surely for this one. Of a tool's actions, it may be for another."""
    operation = field.operation
    if not operation.action:
        return True
    is_said_to_be = operation.action[1] in field.prose or field.name in operation.own_part
    return is_said_to_be or operation.verb == "list"


def is_meant_for_it(field: Field) -> bool:
    """An action that is no edit may well ignore an argument that the tool takes for another."""
    operation = field.operation
    is_an_edit = hints.edits(operation) and (
        operation.verb != "rename" or field.words[0] == "new" or field.head in NAMES
    )
    if not operation.action or operation.action[1] in with_its_object(field):
        return True
    naming = {action for action, part in operation.parts.items() if field.name in re.findall(r"\w+", part)}
    # A new name that only the description of a copy or a rename speaks of is for that action.
    return is_an_edit and not (field.words[0] == "new" and naming and operation.action[1] not in naming)


def is_for_some_choices(field: Field, choices: Iterable[object]) -> bool:
    """As in "bug: how to reproduce it", "Only for bugs" or `bug_steps`, beside a `type` that has such a choice."""
    named = "|".join(re.escape(choice) for choice in choices if isinstance(choice, str))
    condition = rf"\bonly (\w+ )?(for|with|when|if) (\w+ ){{0,3}}\W?({named})s?\b"
    patterns = (rf"^(for )?({named})s?\b[\w ,/]{{0,30}}:", condition, rf"\b({named})s? only\b")
    is_named_so = field.words[1:] and re.fullmatch(named, words(field.name)[0], re.IGNORECASE)
    return bool(named and (is_named_so or re.search("|".join(patterns), field.prose, re.IGNORECASE)))


def goes_with(field: Field, other: str) -> bool:
    """As in "The new title, if new_content is given"."""
    return bool(re.search(rf"(?i)\b(if|when|with|requires?|needs?) (an? |the )?\W?{re.escape(other)}\b", field.prose))


def is_a_place(field: Field) -> bool:
    """Whether a number is the place of an item among others."""
    is_named_so = (not _PLACES.isdisjoint(field.words) and field.head not in IDS) or _A_PLACE.search(field.prose)
    return field.kind in ("integer", "number") and bool(is_named_so)


def says_who_calls(field: Field) -> bool:
    """As "your name" does. It filters nothing."""
    return bool(re.match(r"(?i)\W*your (own )?(\w+ )?(name|id|handle|identity)\b", field.prose))


def may_say_who_calls(field: Field) -> bool:
    """A server may note whoever calls it, whether the call succeeds or not."""
    return says_who_calls(field) or not _CALLERS.isdisjoint(field.words)


def is_a_version(field: Field) -> bool:
    return not _VERSIONS.isdisjoint(field.words)


def is_a_passage(field: Field) -> bool:
    """Whether it is a text to look for in another."""
    is_named_so = not {"old", "find", "search", "original"}.isdisjoint(field.words)
    is_said_to_be = re.match(r"(?i)(\w+ ){0,2}(text|string|passage) to (be )?(replace|find)d?\b(?! with)", field.prose)
    return bool(is_named_so or is_said_to_be) and field.head not in IDS | NAMES


def is_dry_run(field: Field) -> bool:
    """When it is true. Of a flag that says to go ahead, the description tells what happens without it."""
    is_said_so = _DRY_RUN.search(field.prose) and not (is_consent(field.name) or _OF_FALSE.search(field.prose))
    return field.kind == "boolean" and bool(_DRY_RUN.search(field.name) or is_said_so)


def asks_for_consent(field: Field) -> bool:
    """A `confirmed` that says whether something is so, as of a booking, is a value to store."""
    tells_a_fact = re.match(
        r"(?i)whether (?!to\b|.*\b(you|user|caller|human|change|delet|action|operation))", field.prose
    )
    return is_consent(field.name) and not (tells_a_fact and field.name.lower().endswith("confirmed"))


def is_a_switch(field: Field) -> bool:
    """Whether a flag or a choice steers the call, and is no value to store."""
    if any(_MODES.intersection(words(choice)) for choice in strings(field.schema.get("enum"))):
        return True
    stores = hints.adds(field.operation) or hints.edits(field.operation)
    switches = _SWITCHES if stores else _SWITCHES | _SWITCHES_OF_A_DELETE
    return is_dry_run(field) or (field.kind == "boolean" and not switches.isdisjoint(field.words))


def may_round(field: Field) -> bool:
    said = f"{field.prose} {field.operation.description}"
    return bool(re.search(r"(?i)\bround|\bwhole (?!record)|nearest|decimal place", said))


def may_lose_a_cent(field: Field) -> bool:
    """To round to the cent loses none."""
    return may_round(field) and not re.search(r"(?i)\bcent\b|(two|2) decimal", field.prose)


def is_said_to_stay(field: Field) -> bool:
    """By its own description, which has no word of clearing it."""
    return bool(hints.KEEPS_THE_REST.search(field.prose)) and not re.search(r"(?i)clear|reset|remov", field.prose)


def stays_if_left_out(field: Field) -> bool:
    """By its own description, or by a sentence of the tool's that is about it or about fields."""
    about_fields = rf"(?i)\b(fields?|arguments?|omitted|left out|{re.escape(field.name)})\b"
    said = (own for own in re.split(r"[.;]", field.operation.said) if re.search(about_fields, own))
    without_it = rf"(?i)\b(without|with no) (an? )?{re.escape(field.name)}\b[^.]{{0,40}}\b(stays|is kept|remains)"
    return any(map(hints.KEEPS_THE_REST.search, [field.prose, *said])) or bool(
        re.search(without_it, field.operation.said)
    )


def may_turn_a_filter_off(choice: object) -> bool:
    return isinstance(choice, str) and choice.lower() in ("all", "any", "both", "either", "none", "")


def is_a_stored_duration(operation: Operation, name: str) -> bool:
    """Whether it says how long a thing lasts that is being stored, and not how long to wait or to keep it."""
    is_a_duration = bool({"duration", "second"} & {*stems(name)}) and not _OF_WAITING.search(name)
    is_dated = any({"date", "start", "time"} & {*words(own)} for own in table(operation.schema, "properties"))
    is_stored = operation.verb in ("create", "add", "log", "update", "edit") or hints.edits(operation)
    return is_a_duration and (is_stored or (is_dated and "minute" in stems(name)))


def is_said_to_be_copied(field: Field, copier: Operation) -> bool:
    """By the opening sentence, with no word anywhere of a field that is left out or set anew."""
    opening, *rest = re.split(r"[.;]", copier.said)
    exceptions = [own for own in rest if field.head in stems(own)]
    opening = re.sub(r"(?i)\b(to|under|as) a new \w+", "", opening)
    listed = re.split(r"(?i)\b(?:without|except|but|not|no|reset\w*|clear\w*|empty|new)\b", opening)[0]
    is_listed = field.head in stems(listed) and not re.search(r"(?i)\b(is|are) ", opening)
    return is_listed and not exceptions


def may_be_negative(field: Field) -> bool:
    """By a least value in its schema, which the caller compares, or in so many words."""
    return "minimum" in field.schema or bool(
        re.search(r"(?i)(may|can) be negative|negative (for|is|means)", field.prose)
    )
