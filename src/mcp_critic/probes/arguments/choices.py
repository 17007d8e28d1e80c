"""The values to try for one field, likeliest first."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from mcp_critic.analysis.fields import CLASSES, IDS, NAMES, OUTPUT_WORDS, Field
from mcp_critic.analysis.markers import padded
from mcp_critic.analysis.prose import enumerated_in, examples_in
from mcp_critic.analysis.verbs import SEARCHING, Phase, turns_into_a_write
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.names import singular, stems
from mcp_critic.probes.arguments import contents, databases, embedded, ownership, paths, vocabulary
from mcp_critic.probes.arguments.addresses import harmless, has_address, hosts_in
from mcp_critic.probes.arguments.candidates import Candidate, Choice, SeenValue, Style
from mcp_critic.probes.arguments.members import names_the_file
from mcp_critic.probes.arguments.memory import STRONG
from mcp_critic.probes.arguments.pool import ValuePool
from mcp_critic.probes.arguments.shapes import count_of
from mcp_critic.probes.workspace.copies import copies_in
from mcp_critic.probes.workspace.fixtures import SPARE_FILE, example_of, has_example_of

UNKNOWN_NUMBER = 987_654_321
UNKNOWN_UUID = "00000000-0000-4000-8000-000000000000"

_TIME_WORDS = frozenset({"duration", "delay", "sleep", "wait", "second"})
_NAME_WORDS = (
    IDS | NAMES | {"tag", "type", "category", "kind", "topic", "user", "username", "owner", "author", "from", "to"}
    | {"branch", "table", "collection", "project", "namespace", "group", "channel", "queue", "bucket"}
    | {singular("alias")}
) - {"title"}  # fmt: skip
_BODY_WORDS = frozenset(
    {"content", "text", "body", "value", "description", "note", "message", "comment", "data", "detail", "observation"}
    | {"replacement", "memory", "fact", "entry", "string", "str"}
)
SEARCH_WORDS = frozenset({"query", "q", "search", "keyword", "term", "filter", "pattern"})
_PASSAGE_WORDS = frozenset({"old", "original", "find", "search", "before", "anchor"})
_CHANGE_WORDS = frozenset({"data", "update", "change", "patch", "value", "field"})
_CONSENT_WORDS = frozenset({"confirm", "confirmed", "confirmation", "acknowledge"})


def takes_time(name: str) -> bool:
    """Whether a field of this name says how long the tool waits. In `waits_for`, it says for what."""
    return not _TIME_WORDS.isdisjoint(stems(name)) and stems(name)[-1] not in ("for", "on")


def is_consent(name: str) -> bool:
    """Whether a field of this name must be true for the tool to act."""
    return not _CONSENT_WORDS.isdisjoint(stems(name))


class Chooser:
    """Offers the values for one field."""

    def __init__(self, field: Field, pool: ValuePool, candidate: Candidate, focus: tuple[str, ...]) -> None:
        """`candidate` has the fields before this one. `focus` holds the markers of what it is about, newest first."""
        self._field = field
        self._operation = field.operation
        self._pool = pool
        self._candidate = candidate
        self._constraints = candidate.constraints
        self._focus = focus
        self._writes = field.operation.phase not in (Phase.READ, Phase.DELETE)
        self._is_guarded = pool.guards(field.operation)

    def choices(self) -> Iterator[Choice]:
        """Likeliest first. Where the data is real, none turns a read into a write, or aims a write at others' data."""
        field = self._field
        if self._is_guarded:
            return (choice for choice in self._likeliest() if self._may_be_written(choice))
        if self._pool.only_ours:
            return (choice for choice in self._likeliest() if not turns_into_a_write(field.name, choice.value))
        return self._likeliest()

    def _may_be_written(self, choice: Choice) -> bool:
        # An error that says "pass force=true" is the server protecting something.
        is_forced = choice.origin == "suggested" and self._field.kind == "boolean"
        return ownership.is_safe(self._field, choice) and not is_forced

    def _likeliest(self) -> Iterator[Choice]:
        field, constraints = self._field, self._constraints
        kept = constraints.kept.get(field.location)
        if field.location in constraints.pinned:
            value = constraints.pinned[field.location]
            yield replace(kept, value=value) if kept and kept.style else Choice(value, "the experiment")
        yield from self._repeated()
        yield from self._hash()
        if kept:
            yield from self._again(kept)
        if "const" in field.schema:
            yield Choice(field.schema["const"], "its const")
        elif isinstance(listed := field.schema.get("enum"), list):
            default = [value for value in listed if value == field.schema.get("default")]
            yield from (Choice(value, "its enum") for value in (*default, *listed))
        elif field.kind == "boolean":
            yield from self._suggested()
            first = is_consent(field.name) or field.schema.get("default") is True
            yield from _given((first, not first), "its type")
        elif field.kind in ("string", "integer", "number"):
            if (borrowed := constraints.borrowed.get(field.name)) and not self._is_new():
                yield borrowed
            yield from self._of_the_database()
            yield from self._strings() if field.kind == "string" else self._numbers()
            yield from self._unique() if self._is_guarded else ()
        else:
            yield Choice(None, "its type")

    def _repeated(self) -> Iterator[Choice]:
        """In delete(path, confirm_path), the second must equal the first."""
        rest = [word for word in self._field.words if word not in _CONSENT_WORDS]
        for leaf in self._candidate.leaves if rest != self._field.words else ():
            if leaf.field.words == rest and leaf.field.kind == self._field.kind:
                yield Choice(leaf.choice.value, "the argument that it confirms", "repeated")

    def _hash(self) -> Iterator[Choice]:
        """A tool that guards against a stale edit wants the hash of the file that it is given."""
        if self._field.head in ("hash", "sha", "checksum") and self._field.is_free_string:
            for name in copies_in([leaf.choice.value for leaf in self._candidate.leaves])[:1]:
                digest = hashlib.sha256(example_of(name[name.index(".") :])).hexdigest()
                yield Choice(digest, "the SHA-256 of the fixture")

    def _again(self, kept: Choice) -> Iterator[Choice]:
        """The like of an earlier choice: a new marker, a link to the thing in focus, or the same value."""
        if kept.style:
            is_file = kept.style == "file" and "." in (name := kept.value.rpartition("/")[2])
            yield self._plant(kept.style, name[name.index(".") :] if is_file else None)
        elif self._field.is_path and paths.takes_away(self._field, self._pool.main_type) and copies_in(kept.value):
            yield from self._links(in_focus=True)
            yield self._as_it_wants(Choice(f"{WORKSPACE}/{self._pool.new_copy(paths.TEXT)}", "a new copy of a fixture"))
        elif kept.origin == "passage":
            yield self._passage()
        elif kept.seen:
            yield from self._links(in_focus=not kept.seen.about, like=kept.seen)
            if self._pool.memory.holds(kept.seen):
                yield kept
            yield from self._links(like=kept.seen)
        elif ("enum" not in self._field.schema and not self._writes) or copies_in(kept.value):
            yield from self._links(in_focus=True)
        if self._focus and self._searches():
            yield Choice(self._focus[0], "the marker to search for")
        yield Choice(kept.value, kept.why, kept.origin if kept.origin in ("unique", "suggested") else "given")

    def _of_the_database(self) -> Iterator[Choice]:
        address = self._pool.database
        if address and (fitting := list(databases.scalars(self._field, address, is_new=self._is_new()))):
            yield from self._links(in_focus=True) if address.kind.family == "keys" else ()
            yield from (Choice(value, "the seeded database") for value in fitting)

    def _unique(self) -> Iterator[Choice]:
        """Values that nothing real has, for a write that may name only what is ours."""
        field, markers, why = self._field, self._pool.markers, "a name that nothing real has"
        if field.kind != "string":
            yield from [Choice(markers.number(), why, "unique")] if ownership.may_name_something(field) else ()
            return
        if self._writes and not (field.is_reference or self._may_refer()):
            yield self._plant("name")
        for value in (markers.new(), markers.uuid(), markers.new().upper(), str(markers.number())):
            yield Choice(value, why, "unique")

    def _suggested(self) -> Iterator[Choice]:
        """What the last error offered. A real host stays only where no call can reach it."""
        for value in self._constraints.hints.get(self._field.location, ()):
            yield Choice(self._reachless(value), "the last error", "suggested")

    def _reachless(self, value: Any) -> Any:
        is_on_a_domain = isinstance(value, str) and len(hosts_in(value)) == 1
        if self._pool.only_ours or not is_on_a_domain:
            return harmless(value)
        rest = value.lower().replace(hosts_in(value)[0], "example.invalid")
        return harmless(value) if has_address(rest) else value

    def _numbers(self) -> Iterator[Choice]:
        field = self._field
        yield from self._suggested()
        # A process that a tool has started may be looked at. No more, since it may be the server itself.
        if field.head == "pid" and self._operation.phase == Phase.READ:
            yield from self._links()
        if field.is_reference or (field.head == "index" and not self._file_type()) or self._is_guarded:
            yield from self._links()
        if not takes_time(field.name):
            yield from _given(self._from_schema(), "its default or examples")
            yield from _given(vocabulary.numbers(field), "its name or description")
        if "pid" not in field.words:
            plain = (0, 1, 2) if field.head in ("index", "idx") else (1, 2, 0, 10)
            yield from _given((0.1, 1) if takes_time(field.name) else plain, "a plain guess")

    def _strings(self) -> Iterator[Choice]:
        field = self._field
        if field.is_path and not vocabulary.by_format(field):
            yield from map(self._as_it_wants, self._paths())
        else:
            yield from self._suggested()
            yield from self._after_a_refusal()
        if self._is_guarded and field.is_sql:
            yield from _given(vocabulary.statements(field, self._pool.own_table), "a statement about our own table")
        if not self._is_new() and (held := list(contents.held_by(self._file_type(), field))):
            yield from self._links(in_focus=True)
            yield from _given(held, "what the fixture holds")
        yield from self._documents()
        if self._is_passage():
            yield self._passage()
        if self._names_what_is_new() or (self._is_new() and self._file_type() and not field.is_path):
            yield self._plant("name" if field.head != "title" else "line")
        elif self._may_refer():
            yield from self._links()
        if self._is_guarded and "table" in field.words:
            yield Choice(self._pool.own_table, "our own table")
        yield from _given(self._from_schema(), "its default or examples")
        yield from _given(vocabulary.by_format(field), "its format")
        if self._searches():
            yield from _given(self._focus[:1], "the marker to search for")
        by_words = [*vocabulary.by_prose(field.prose), *vocabulary.by_name(field), *vocabulary.by_opening(field)]
        examples = examples_in(field.prose)
        is_free_text = field.head in _BODY_WORDS | NAMES and not field.is_sql
        if self._writes and (is_free_text or not (by_words or examples)) and not field.is_reference:
            yield from map(self._plant, dict.fromkeys((self._style(), "name")))
        yield from _given(examples, "an example in its description")
        yield from _given(by_words, "its name or description")
        if not self._pool.only_ours:
            on_its_domain = (example for example in examples if has_address(example))
            yield from (Choice(self._reachless(example), "an example in its description") for example in on_its_domain)
        if self._writes and examples and not field.is_reference:
            yield self._plant(self._style())
        yield from self._links(least=1)
        yield Choice("example", "a plain guess")
        yield from _given(vocabulary.by_context(field), "the words around it")
        yield from _given(examples_in(self._operation.description)[:2], "an example in the tool's description")
        yield from _given(vocabulary.FALLBACKS, "a plain guess")

    def _after_a_refusal(self) -> Iterator[Choice]:
        """It may have choices that its schema doesn't list. Another tool may have taken one, or prose may name them."""
        field, said = self._field, self._operation.description[:500]
        if not self._candidate.was_refused(field.location) or field.is_reference or self._is_guarded:
            return
        if field.name in self._pool.accepted:
            yield Choice(self._pool.accepted[field.name], "what another tool took in the end", "suggested")
        if seen := self._pool.memory.codes.get(field.name):
            yield Choice(seen.value, f"call {seen.call}, of {seen.tool}", "link", seen=seen)
        if field.head in CLASSES:
            named = [*examples_in(field.prose), *enumerated_in(field.prose), *examples_in(said), *enumerated_in(said)]
            yield from _given(list(dict.fromkeys(named))[:4], "the choices in a description")

    def _paths(self) -> Iterator[Choice]:
        field, pool = self._field, self._pool
        hinted = self._constraints.hints.get(field.location, [])
        types = list(dict.fromkeys([*hinted, *paths.wanted_types(field, pool.main_type)]))
        is_taken_away = paths.takes_away(field, pool.main_type)
        if style := paths.new_style(field):
            yield from (self._plant(style, suffix) for suffix in types[:2])
        elif self._operation.phase == Phase.DELETE or not paths.wants_folder(field):
            yield from self._links(in_focus=True)
        files = [pool.file_for(self._operation, suffix) for suffix in types]
        if is_taken_away and not hinted:
            files = [pool.new_copy(paths.TEXT), SPARE_FILE]
        if hinted:
            yield Choice(f"{WORKSPACE}/{files[0]}", "the type of file that the last error named")
        working = None if is_taken_away else pool.working_paths.get((field.name, field.prose))
        if working and field.prose:
            yield Choice(pool.like_path(self._operation, working), "a path that worked for the same field")
        existing = paths.existing_paths(field, files, is_taken_away=is_taken_away)
        yield from _given(existing[:1], "a fixture in the workspace")
        if working and not field.prose:
            yield Choice(pool.like_path(self._operation, working), "a path that worked for a field of that name")
        if self._operation.verb in paths.WRITING_WHOLE and not (style or paths.wants_folder(field)):
            yield self._plant("file", types[0])
        yield from self._links() if field.head == "name" else ()
        yield from _given(existing[1:], "a fixture in the workspace")
        yield from self._links()

    def _as_it_wants(self, path: Choice) -> Choice:
        """The path, relative to the workspace if that is asked for or has worked, and it hasn't been refused."""
        relative = replace(path, value=str(path.value).removeprefix(f"{WORKSPACE}/"))
        is_refused = (self._field.location, relative.key) in self._constraints.refused
        is_learned = self._pool.takes_relative_paths or self._field.location in self._constraints.relative
        return relative if (is_learned or paths.wants_relative(self._field)) and not (path.seen or is_refused) else path

    def _file_type(self) -> str | None:
        """The type of the file that the call is about."""
        named = (str(leaf.choice.value) for leaf in self._candidate.leaves if leaf.field.is_path)
        suffixes = (f".{path.rpartition('.')[2]}" for path in named)
        takes_a_file = any(names_the_file((name,)) for name in self._field.siblings)
        return next(filter(has_example_of, suffixes), self._pool.main_type if takes_a_file else None)

    def _documents(self) -> Iterator[Choice]:
        """For a string that holds JSON, XML or a whole file."""
        field, suffix = self._field, self._file_type() or self._pool.main_type
        if field.head == "base64" and suffix:
            yield Choice(embedded.encoded_file(suffix), "a fixture, in base64")
        is_json = embedded.holds_json(field)
        if is_json or embedded.xml_texts(field.prose, ""):
            word = self._pool.markers.new() if self._is_guarded else "example"
            texts = embedded.json_texts(field.prose, word) if is_json else embedded.xml_texts(field.prose, word)
            yield from _given([*self._from_schema(), *texts], "the document that its description asks for")

    def _is_new(self) -> bool:
        """Whether the field is for a name or a path that doesn't exist yet."""
        field, operation = self._field, self._operation
        if field.is_path:
            return paths.new_style(field) is not None
        is_its_resource = operation.phase == Phase.CREATE and {field.head} == operation.resource
        is_a_copy = operation.verb == "copy" and field.words[0] in OUTPUT_WORDS | {"target", "to"}
        is_a_copy &= field.head not in ("cell", "start", "range")
        is_called_new = self._writes and "new" in field.words and field.head not in _BODY_WORDS
        return self._names_what_is_new() or is_called_new or is_its_resource or is_a_copy

    def _links(self, *, least: int = STRONG, in_focus: bool = False, like: SeenValue | None = None) -> Iterator[Choice]:
        """Values from earlier calls that fit at least as well as `least`, or are of the same kind as `like`."""
        field, focus = self._field, frozenset(self._focus)
        head = like.head if like else None
        fitting = (
            seen
            for _, seen in self._pool.memory.fitting(field, focus, least=least, like=head, in_focus=in_focus)
            if not self._is_guarded or ownership.is_ours(field, Choice(seen.value, "", seen=seen))
        )
        for seen in islice(fitting, 3):
            why = f"call {seen.call}, of {seen.tool}"
            if field.kind == "string":
                yield Choice(str(seen.value), why, "link", seen=seen)
            elif str(seen.value).isdecimal():
                yield Choice(int(seen.value), why, "link", seen=seen)

    def _from_schema(self) -> list[Any]:
        examples = self._field.schema.get("examples")
        offered = [self._field.schema.get("default"), *(examples if isinstance(examples, list) else [])]
        return [value for value in offered if value not in (None, "")][:3]

    def _names_what_is_new(self) -> bool:
        """Whether the field gives a name to a thing, rather than looking one up."""
        field, operation = self._field, self._operation
        *own, head = field.words
        if not self._writes or head not in NAMES | IDS or vocabulary.by_format(field):
            return False
        if "new" in own or (field.parent_words[-1:] or [""])[0] in _CHANGE_WORDS:
            return True
        if operation.phase != Phase.CREATE:
            return head in NAMES and not own and any(stems(name)[-1:] == ["id"] for name in field.siblings)
        is_of_its_resource = set(own) <= operation.resource and (bool(own) or operation.verb != "append")
        return is_of_its_resource and "existing" not in field.prose

    def _may_refer(self) -> bool:
        """A write's content is new, however much it is named like something that we have seen."""
        field, phase = self._field, self._operation.phase
        if not self._writes:
            return field.head not in _BODY_WORDS or phase == Phase.DELETE
        is_own_kind = phase == Phase.CREATE and field.head in ("type", "tag", "category", "kind")
        is_listed = field.head in self._pool.memory.listed - _BODY_WORDS
        return not is_own_kind and (is_listed or field.head in _NAME_WORDS | NAMES or "name" in stems(field.prose)[:3])

    def _is_passage(self) -> bool:
        """Whether the field is the text that an edit is to find."""
        words = self._field.words
        is_text = words[-1] in _BODY_WORDS | {"line"} or len(words) == 1
        is_sought = not _PASSAGE_WORDS.isdisjoint(words) or words == ["target", "text"]
        return self._writes and is_text and is_sought

    def _searches(self) -> bool:
        field = self._field
        is_search = field.head in SEARCH_WORDS or self._operation.verb in SEARCHING
        return is_search and field.is_free_string and not (self._writes or field.is_sql or field.is_path)

    def _style(self) -> Style:
        head = self._field.head
        is_a_body = head in _BODY_WORDS or re.search(r"(?i)\bin markdown|^markdown|multi.?line", self._field.prose)
        return "name" if head in _NAME_WORDS else "body" if is_a_body else "line"

    def _plant(self, style: Style, suffix: str | None = None) -> Choice:
        """A value with a new marker in it. `suffix` is for a file."""
        marker = self._pool.markers.new()
        if style in ("file", "folder"):
            name = marker + (suffix or paths.TEXT) if style == "file" else marker
            return self._as_it_wants(Choice(paths.new_path(self._field, name), f"a new {style}", "plant", style))
        text = padded(marker, count_of(self._field.schema, "minLength", 0))
        return Choice(marker if style == "name" else text, "a new marker", "plant", style)

    def _passage(self) -> Choice:
        return Choice(next(self._pool.passages), "a line of the workspace's text file", "passage")


def _given(values: Iterable[Any], why: str) -> Iterator[Choice]:
    return (Choice(harmless(value), why) for value in values)
