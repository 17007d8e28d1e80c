"""What to try next, after a server has refused our arguments. It goes by quotes, lists, extensions and field names."""

import re
from dataclasses import replace
from typing import Any

from mcp_critic.analysis import signs
from mcp_critic.analysis.prose import (
    assigned_in,
    enumerated_in,
    least_length_in,
    listed_in,
    missing_in,
    offered_in,
    proposed_in,
    quoted_in,
)
from mcp_critic.analysis.verbs import Phase, is_named_for_waiting
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.names import stems, words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location, item_at, parse_json, scalars
from mcp_critic.probes.arguments import embedded
from mcp_critic.probes.arguments.addresses import has_address, hosts_in, urls_in
from mcp_critic.probes.arguments.alternatives import groups_in, position_in
from mcp_critic.probes.arguments.candidates import Candidate, Constraints, Leaf
from mcp_critic.probes.arguments.file_types import suffixes_in, types_about
from mcp_critic.probes.arguments.members import members, with_parents
from mcp_critic.probes.arguments.vocabulary import by_prose
from mcp_critic.probes.workspace.fixtures import REPOSITORY, TEXT_FILE

_READ_CHARS = 2000
_LONGEST_QUOTED = 300
_MOST_ADDED = 12
_MOST_SUGGESTED = 3
_EXPECTED_NUMBER = lazy(r"(?i)\b(?:expected|current(?:ly)?|actual|latest)\b[^\d,.;\n]{0,20}(\d{1,9})\b")
_CANNOT_OPEN = lazy(r"(?i)\b(failed to|unable to|cannot|can't|could not) (open|parse|load|identify)\b")
_NO_REPOSITORY = lazy(r"(?i)\b(no|not|invalid)\b[^.\n]{0,30}\bgit repo")
_WRONG_TYPES = {
    "object": lazy(r"string indices must be|'str' object has no attribute '(get|items|keys)'"),
    "number": lazy(r"'(int|float)' and 'str'|'str' and '(int|float)'|could not convert string to float"),
}
_LINGERING = frozenset({"follow", "stream", "interactive", "block", "blocking", "forever", "daemon", "background"})


def is_worth_sending(optional: Location) -> bool:
    """Whether to try an optional field. Not if it may tell the tool to keep us waiting."""
    name = str(optional[-1])
    return words(name)[-1:] == ["id"] or (not is_named_for_waiting(name) and _LINGERING.isdisjoint(words(name)))


def revised(candidate: Candidate, error: str) -> Constraints:
    """Constraints for the next attempt, from the error that `candidate` got."""
    for read in (
        _with_another_type_of_file,
        _without_another_actions_field,
        _of_another_type,
        _with_each_listed_field,
        _with_a_file,
        _with_a_repository,
    ):
        if learned := read(candidate, error):
            return learned
    error, constraints = _in_words(error, candidate)[:_READ_CHARS].replace(candidate.name, ""), candidate.constraints
    open_leaves = [
        leaf
        for leaf in candidate.leaves
        if leaf.field.location not in constraints.pinned and leaf.choice.origin not in ("user", "action")
    ]
    quoted = [leaf for leaf in open_leaves if _is_quoted(leaf, error)]
    # An error about a thing inside a file names the file too.
    quoted = [leaf for leaf in quoted if not leaf.field.is_path and leaf.field.is_free_string] or quoted
    said = _without_our_values(error, candidate)
    named = [leaf for leaf in open_leaves if position_in(said, leaf.field.name) is not None]
    if lacking := _lacking_members(candidate, said):
        return replace(constraints, members=constraints.members | lacking)
    # It may quote an id that it has handed out only to say what the complaint is about.
    if any(leaf not in quoted for leaf in named) and not signs.NO_SUCH_THING.search(said):
        quoted = [leaf for leaf in quoted if not (leaf.choice.seen and leaf.field.is_reference)]
    if other_fields := _with_other_fields(candidate, said, quoted, named):
        return other_fields
    if lengths := _wanted_lengths(named or quoted, said):
        return replace(constraints, lengths={**constraints.lengths, **lengths})
    # An error that has moved on to a missing thing has accepted what the one before suggested.
    guesses = [
        leaf for leaf in open_leaves if leaf.choice.origin != "suggested" or not signs.NO_SUCH_THING.search(said)
    ]
    blamed = quoted or named or _by_form(open_leaves, said) or _least_sure(guesses or open_leaves)
    is_sure = len(blamed) == 1 and bool(quoted or named)
    hints = {leaf.field.location: _suggested(leaf, said, candidate, is_sure=is_sure) for leaf in blamed}
    relative = constraints.relative | {
        leaf.field.location for leaf in blamed if _got_further_as_relative(leaf, candidate, said)
    }
    return replace(without(candidate, blamed), hints={**constraints.hints, **hints}, relative=relative)


def _without_another_actions_field(candidate: Candidate, error: str) -> Constraints | None:
    """What one of a tool's actions needed, the next may turn down."""
    constraints, operation = candidate.constraints, candidate.operation
    refusal = signs.IS_NOT_TAKEN.search(error[:_READ_CHARS]) if operation.action or operation.every_action else None
    said = re.split(r"[.;:(]", error[refusal.end() :][:_READ_CHARS])[0] if refusal else ""
    unwanted = {at for at in constraints.include if position_in(said, str(at[0])) is not None}
    return replace(constraints, include=constraints.include - unwanted) if unwanted else None


def _of_another_type(candidate: Candidate, error: str) -> Constraints | None:
    """Where the schema gives no type, we send a text. An exception may show that it wanted an object or a number."""
    wanted = next((kind for kind, sign in _WRONG_TYPES.items() if sign.search(error[:_READ_CHARS])), None)
    untyped = [leaf for leaf in candidate.leaves if not {"type", "enum", "const"} & leaf.field.schema.keys()]
    if not (wanted and untyped):
        return None
    constraints = without(candidate, untyped[:1])
    return replace(constraints, types={**constraints.types, untyped[0].field.location: wanted})


def _with_each_listed_field(candidate: Candidate, error: str) -> Constraints | None:
    """An error in JSON may have an object for each field that it misses, with the least length of that."""
    omitted, document = {str(at[-1]): at for at in candidate.omitted}, parse_json(error)
    named = ((at, value) for at, value in scalars(document) if at[-1:] == ("field",) and value in omitted)
    asked = {omitted[name]: item_at(document, at[:-1]) for at, name in named}
    if len(asked) < 2:
        return None
    constraints = candidate.constraints
    lengths = {at: own[name] for at, own in asked.items() for name in own if words(name) == ["min", "length"]}
    lengths = {**constraints.lengths, **{at: least for at, least in lengths.items() if type(least) is int}}
    return replace(constraints, include=constraints.include | with_parents(asked), lengths=lengths)


def _with_a_file(candidate: Candidate, error: str) -> Constraints | None:
    """It may have looked for a file with our text as its name."""
    texts = (leaf for leaf in candidate.of_origin("plant") if not leaf.field.is_path)
    paths = [leaf for leaf in texts if f"{WORKSPACE}/{leaf.choice.value}" in error]
    if not (paths and signs.NO_SUCH_THING.search(error[:_READ_CHARS])) or candidate.operation.phase == Phase.DELETE:
        return None
    constraints = without(candidate, paths)
    return replace(constraints, pinned={**constraints.pinned, paths[0].field.location: f"{WORKSPACE}/{TEXT_FILE}"})


def _with_another_type_of_file(candidate: Candidate, error: str) -> Constraints | None:
    """A library that can't open our text file may name neither that nor what it wants."""
    said, constraints = error[:_READ_CHARS], candidate.constraints
    files = [leaf for leaf in candidate.leaves if leaf.field.is_path and str(leaf.choice.value).endswith(".txt")]
    if not (files and _CANNOT_OPEN.search(said)) or _is_quoted(files[0], said) or types_about(said):
        return None
    hints = {files[0].field.location: types_about(candidate.operation.description)[:_MOST_SUGGESTED]}
    return replace(without(candidate, files[:1]), hints={**constraints.hints, **hints})


def _with_a_repository(candidate: Candidate, error: str) -> Constraints | None:
    """A folder that isn't named as a repository may have to be one."""
    constraints = candidate.constraints
    folders = [own for own in candidate.leaves if own.choice.value == WORKSPACE and own.choice.origin != "user"]
    if not (folders and _NO_REPOSITORY.search(error[:_READ_CHARS])):
        return None
    return replace(constraints, pinned={**constraints.pinned, folders[0].field.location: f"{WORKSPACE}/{REPOSITORY}"})


def _in_words(error: str, candidate: Candidate) -> str:
    """An error in JSON as lines of text, so that its keys are not taken for quotes, and its lists are for choices."""
    document = parse_json(error)
    if not document:
        return error
    lines: dict[Location, list[str]] = {}
    echoes = [(leaf.field.name, leaf.choice.value) for leaf in candidate.leaves]
    for location, value in scalars(document):
        # An envelope may repeat our arguments under their own names, whatever its complaint is about.
        if (location[-1], value) in echoes:
            continue
        is_an_item = isinstance(location[-1], int)
        lines.setdefault(location[:-1] if is_an_item else location, []).append(str(value))
    return "\n".join(f"{at[-1]}: {', '.join(values)}" if values[1:] else values[0] for at, values in lines.items())


def _lacking_members(candidate: Candidate, said: str) -> set[Location]:
    """The fields that an error misses and the schema doesn't have. They belong in its free-form object."""
    known = {str(location[-1]) for location, _ in members(candidate.operation.schema)}
    names = [name for name in missing_in(said) if name not in known][:_MOST_ADDED]
    return {(*at, name) for at in candidate.free_form[:1] for name in names} - candidate.constraints.members


def _wanted_lengths(leaves: list[Leaf], said: str) -> dict[Location, int]:
    least = least_length_in(said)
    texts = (leaf for leaf in leaves if leaf.field.is_free_string and not leaf.field.is_reference)
    return {leaf.field.location: least for leaf in texts if len(leaf.choice.value) < least}


def _got_further_as_relative(leaf: Leaf, candidate: Candidate, said: str) -> bool:
    """An absolute path was refused, and of this one only the type of file is."""
    is_relative = leaf.field.is_path and not str(leaf.choice.value).startswith("/")
    return bool(is_relative and suffixes_in(said)) and candidate.was_refused_an_absolute_path(leaf.field.location)


def without(candidate: Candidate, blamed: list[Leaf]) -> Constraints:
    """Constraints that rule out the values of `blamed`."""
    constraints, locations = candidate.constraints, {leaf.field.location for leaf in blamed}
    return replace(
        constraints,
        refused=constraints.refused | {(leaf.field.location, leaf.choice.key) for leaf in blamed},
        kept={location: choice for location, choice in constraints.kept.items() if location not in locations},
    )


def _with_other_fields(candidate: Candidate, said: str, quoted: list[Leaf], named: list[Leaf]) -> Constraints | None:
    """Constraints with other optional fields, if the error is about which were sent and not about a value."""
    constraints, schemas = candidate.constraints, dict(members(candidate.operation.schema))
    omitted = list(filter(is_worth_sending, candidate.omitted))
    inside = [at for at in schemas if at[:-1] in omitted and is_worth_sending(at)]
    on_trial, *untried = constraints.alternatives or (frozenset(),)
    asked = groups_in(said, [*omitted, *inside])
    # Such a word as "name" turns up in any error, so one that quotes a value of ours is about that value.
    if quoted and len(asked) == 1 and all(_is_plain_word(at, said, schemas) for at in asked[0]):
        asked = []
    offered = frozenset().union(*constraints.alternatives)
    mentioned = frozenset().union(*groups_in(said, [*omitted, *inside, *on_trial]))
    is_same_complaint = mentioned <= offered and (len(mentioned) > 1 or bool(asked))
    has_failed_twice = any(
        at == leaf.field.location and at in on_trial for leaf in quoted or named for at, _ in constraints.refused
    )
    is_unexplained = not (asked or quoted or named)
    if untried and (is_same_complaint or has_failed_twice or (is_unexplained and not _vague(candidate, on_trial))):
        return _trying(replace(constraints, include=constraints.include - on_trial), untried)
    if asked:
        # A switch that an error names is wanted the other way, as in "pass overwrite=true".
        switches = {at: [schemas[at].get("default") is not True] for at in asked[0] if _is_switch(at, schemas)}
        # With these fields, a value that was refused without them may be the right one.
        paths = {leaf.field.location for leaf in candidate.leaves if leaf.field.is_path}
        hints = {at: values for at, values in constraints.hints.items() if at in paths}
        refused = frozenset(entry for entry in constraints.refused if entry[0] in paths or entry[0] in offered)
        return _trying(replace(constraints, hints=hints | switches, refused=refused), asked)
    if is_unexplained and omitted and not (constraints.refused or constraints.alternatives or suffixes_in(said)):
        lacking = [at for at in omitted if schemas.get(at, {}).get("default") in (None, "")][:_MOST_ADDED]
        options = dict.fromkeys([frozenset(lacking), *(frozenset([at]) for at in lacking[:3])])
        return _trying(constraints, list(options)) if lacking else None
    return None


def _trying(constraints: Constraints, options: list[frozenset[Location]]) -> Constraints:
    return replace(constraints, include=constraints.include | with_parents(options[0]), alternatives=tuple(options))


def _is_switch(location: Location, schemas: dict[Location, dict[str, Any]]) -> bool:
    return schemas.get(location, {}).get("type") == "boolean"


def _is_plain_word(location: Location, said: str, schemas: dict[Location, dict[str, Any]]) -> bool:
    name = str(location[-1])
    return len(words(name)) == 1 and name not in quoted_in(said) and not _is_switch(location, schemas)


def _suggested(leaf: Leaf, said: str, candidate: Candidate, *, is_sure: bool) -> list[Any]:
    """What the error offers in place of the leaf's value. For a path, those are types of file."""
    if leaf.field.is_path:
        return [*suffixes_in(said), *types_about(said)][:_MOST_SUGGESTED]
    fields = {str(location[-1]) for location, _ in members(candidate.operation.schema)}
    values = [*assigned_in(said, leaf.field.name), *offered_in(said), *listed_in(said)]
    values += [*proposed_in(said), *enumerated_in(said.partition(leaf.field.name)[2])] if is_sure else []
    values = [value for value in dict.fromkeys(values) if value.strip() and value not in {*fields, "none"}]
    if leaf.field.kind != "string":
        values += _EXPECTED_NUMBER.findall(said) if is_sure else []
        return [int(value) for value in values if value.isascii() and value.isdecimal()][:_MOST_SUGGESTED]
    documents = embedded.json_texts(said, "example") if embedded.asks_for_json(said) else []
    return [
        *_on_named_hosts(str(leaf.choice.value), said),
        *_described_addresses(leaf, said),
        *embedded.xml_texts(said, "example"),
        *documents,
        *values[:_MOST_SUGGESTED],
        *list(by_prose(said))[:1],
    ]


def _on_named_hosts(sent: str, said: str) -> list[str]:
    """Our address, moved to each domain that the error names."""
    ours = hosts_in(sent)
    return [sent.replace(ours[0], host) for host in hosts_in(said)[:2]] if ours else []


def _described_addresses(leaf: Leaf, said: str) -> list[str]:
    """For an error that wants another domain and doesn't say which: the description's examples, or else its domains."""
    sent, described = str(leaf.choice.value), f"{leaf.field.prose} {leaf.field.operation.description}"
    if not (hosts_in(sent) and {"domain", "host"}.intersection(stems(said[:300]))):
        return []
    return [*urls_in(described)[:2], *_on_named_hosts(sent, described)]


def _by_form(leaves: list[Leaf], said: str) -> list[Leaf]:
    """The leaves that an error must mean, since it names a domain or a type of file."""
    addresses = [leaf for leaf in leaves if hosts_in(str(leaf.choice.value)) and not leaf.field.is_path]
    if addresses and (hosts_in(said) or has_address(said)):
        return addresses
    return (
        [leaf for leaf in leaves if leaf.field.is_path and leaf.field.is_free_string][:1] if suffixes_in(said) else []
    )


def _vague(candidate: Candidate, besides: frozenset[Location]) -> bool:
    """Whether a value outside of `besides` is a mere guess that has not been changed yet."""
    tried = {location for location, _ in candidate.constraints.refused}
    return any(leaf.field.location not in besides | tried for leaf in candidate.leaves if _is_vague(leaf))


def _is_vague(leaf: Leaf) -> bool:
    return leaf.field.is_free_string and (leaf.choice.origin == "plant" or leaf.choice.value == "example")


def _least_sure(leaves: list[Leaf]) -> list[Leaf]:
    texts = [leaf for leaf in leaves if leaf.field.is_free_string]
    besides_paths = [leaf for leaf in leaves if not leaf.field.is_path and leaf.field.kind != "boolean"]
    return list(filter(_is_vague, texts)) or [leaf for leaf in texts if leaf in besides_paths] or leaves


def _is_quoted(leaf: Leaf, error: str) -> bool:
    value = leaf.choice.value
    if not isinstance(value, str) or not value:
        return False
    if len(value) > 3:
        return len(value) < _LONGEST_QUOTED and position_in(error, value) is not None
    return bool(re.search(rf"(?<![\w/-]){re.escape(value)}(?![\w/-])", error, re.ASCII))


def _without_our_values(error: str, candidate: Candidate) -> str:
    """The server's own words. Our notes.txt in them asks for no .txt, but notes.txt.docx does ask for a .docx."""
    sent = [leaf.choice.value for leaf in candidate.leaves if leaf.field.is_free_string]
    sent += [value.rpartition("/")[2] for value in sent if isinstance(value, str) and value.startswith("/")]
    for value in sorted((value for value in sent if isinstance(value, str) and len(value) > 3), key=len, reverse=True):
        if value in error:
            error = re.sub(rf"(?<![\w.@]){re.escape(value)}(?!\w|\.(?:com|org|net))", " ", error, flags=re.ASCII)
    return error
