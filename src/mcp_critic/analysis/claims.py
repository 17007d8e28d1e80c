"""What a result without isError says of itself: that it failed, that it refused, that it was done, or nothing."""

import ast
import contextlib
import json
import re
import string
import warnings
from dataclasses import dataclass
from functools import cached_property, lru_cache
from http import HTTPStatus
from typing import Any, Literal, TypeAlias

from mcp_critic.analysis import signs
from mcp_critic.analysis.error_documents import answers_no, message_in, reports_failure
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.verbs import Phase
from mcp_critic.analysis.yaml_replies import yaml_in
from mcp_critic.model.calls import Call
from mcp_critic.model.names import stems, words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import objects, scalars, strings_in, table

Claim: TypeAlias = Literal["failure", "refusal", "done", "nothing"]
"""A failure calls itself an error. A refusal only says, in plain words, that it didn't do it."""

BRIEF_CHARS = 400
_IN_A_WORD = frozenset(string.ascii_letters + string.digits)
_BRIEF_LINES = 4
_READ_CHARS = 4000
_SEARCH_FIELDS = frozenset({"query", "q", "search", "keyword", "term", "filter", "pattern", "text", "tag"})
_CHOOSING = frozenset({"type", "kind", "level", "severity", "status", "message", "text"})
_JUDGING = frozenset({"lint", "is", "has", "exists", "exist", "check", "test", "ping", "explain"})
_DIAGNOSING = frozenset({"exception", "console", "diagnostic", "stderr", "traceback", "warning"})
_IN_A_TAG = lazy(r"(?s)<([\w-]{1,80})>\n([^<]*)</\1>")
_YAML_MEMBERS = lazy(r"[a-z]\w{0,40}:.{0,400}\n(?:[ -].{0,400}\n){0,40}[a-z]\w{0,40}:")
_STATUS_LINE = lazy(
    r"\A\W{0,4}(?:<!doctype html>\s*)?(?:<html[^>]{0,80}>\s*<head>\s*<title>)?"
    r"(http(?:/[\d.]{1,3})?|status(?: code)?)?[: ]{0,3}([45]\d\d)\b\W{0,3}([a-z ]{0,40})",
    re.IGNORECASE,
)


def without_arguments(text: str, arguments: Any) -> str:
    """`text` with what we sent blanked out, so that only the server's own words are read."""
    for sent in sorted(set(filter(None, strings_in(arguments))), key=len, reverse=True):
        if len(sent) < 3:
            # So short a value is known to be ours only in quotes.
            text = text.replace(f"'{sent}'", "'…'").replace(f'"{sent}"', '"…"')
            continue
        text = _blanked(text, sent)
    return text


def _blanked(text: str, sent: str) -> str:
    """Wherever it isn't part of a longer word. Compiling a pattern for each value would cost more than the call."""
    kept, start, at = [], 0, text.find(sent)
    while at >= 0:
        end = at + len(sent)
        if text[at - 1 : at] in _IN_A_WORD or text[end : end + 1] in _IN_A_WORD:
            at = text.find(sent, at + 1)
        else:
            kept.append(text[start:at])
            start, at = end, text.find(sent, end)
    return "…".join([*kept, text[start:]])


@dataclass(frozen=True)
class PlainResult:
    """A call's result that has no isError."""

    call: Call
    operation: Operation

    @cached_property
    def _reply(self) -> Reply:
        return Reply.of(self.call.exchange)

    @cached_property
    def text(self) -> str:
        """Without a tag around it, such as one that marks it as untrusted."""
        text = self._reply.text.strip()
        tagged = _IN_A_TAG.fullmatch(text) if len(text) <= _READ_CHARS else None
        return tagged[2].strip() if tagged and "err" not in tagged[1].lower() else text

    @cached_property
    def _yaml_document(self) -> Any:
        """What a brief reply says, if it is YAML with several members."""
        return yaml_in(self.text) if len(self.text) <= _READ_CHARS and _YAML_MEMBERS.match(self.text) else None

    @cached_property
    def document(self) -> Any:
        """The JSON that the reply is, perhaps after a label, or a Python dictionary's repr. Otherwise None."""
        start = min((at for bracket in "{[" if (at := self.text.find(bracket, 0, 60)) >= 0), default=None)
        if start is None or not self.text.endswith(("}", "]", "```")):
            return self.call.exchange.result.get("structuredContent") if not self.text else None
        if inside := Reply([self.text]).documents:
            return inside[0]
        unreadable = (ValueError, SyntaxError, TypeError, RecursionError, OverflowError)
        with contextlib.suppress(*unreadable), warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(self.text[:_READ_CHARS])))
        return None

    @cached_property
    def prose(self) -> str | None:
        """The server's own words, if the reply is a brief message and not data."""
        text = self.text if self.document is None else message_in(self.document)
        if text is None or len(text) > _READ_CHARS:
            return None
        own = without_arguments(text, self.call.arguments)
        lines = [line for line in own.splitlines() if line.strip()]
        return "\n".join(lines) if len(own) <= BRIEF_CHARS and len(lines) <= _BRIEF_LINES else None

    @cached_property
    def claim(self) -> Claim:
        if self._asked_for_an_error():
            return "nothing"
        claim = "failure" if self.is_an_error else self._claim_in_prose()
        if claim in ("failure", "refusal") and (self._is_its_answer() or self._has_a_status_that_it_describes()):
            return "nothing"
        if claim != "failure":
            return claim
        # "NAME: Error ..." reports on one item of a batch, and not on the call.
        is_per_item = without_arguments(self.text[:BRIEF_CHARS], self.call.arguments).startswith("…")
        return "refusal" if is_per_item or self.lists_failed_items else claim

    @property
    def says_no(self) -> bool:
        """Whether a reader with no arguments answers as in {"reachable": false, "detail": ...}."""
        is_asked = not self.call.arguments and self.operation.phase not in (Phase.CREATE, Phase.DELETE)
        return is_asked and answers_no(table(self.document))

    @property
    def lists_failed_items(self) -> bool:
        """As in {"created": [], "errors": [{"name": NAME, ...}]} or [{"key": KEY, "error": ...}], of a batch."""
        arguments, entries = self.call.arguments, objects(self.document)
        is_named_so = not {"batch", "bulk"}.isdisjoint(words(self.operation.name))
        # A list of keys may be given as one text.
        lists = [value for name, value in arguments.items() if isinstance(value, list) or stems(name) != words(name)]
        listed = entries or [item for members in table(self.document).values() for item in objects(members)]
        given = [part.strip() for text in strings_in(lists) for part in text.split(",")]
        return bool(entries and is_named_so) or any(
            text in item.values() for item in listed[:50] for text in given[:50]
        )

    def _asked_for_an_error(self) -> bool:
        """As with type="error", or a status code to explain."""
        for location, value in scalars(self.call.arguments):
            if len(sent := str(value).lower()) > len("failed"):
                continue
            name = {*stems(" ".join(map(str, location)))}
            if name & {"code", "status"} and re.fullmatch(r"[45]\d\d", sent):
                return True
            # Anywhere else, the word is only a guess of ours, which we may well have taken from an earlier error.
            if sent == "error" and (name & _CHOOSING or value in strings_in(self.operation.schema)):
                return True
            if sent == "failed" and value in strings_in(self.operation.schema):
                return True
        return False

    @cached_property
    def is_an_error(self) -> bool:
        """Whether it has an error's label, status or structure."""
        opening = without_arguments(self.text[:_READ_CHARS], self.call.arguments)
        if signs.LABELS_AN_ERROR.match(opening) or _opens_with_a_failing_status(opening):
            return True
        if reports_failure(self.document or self._yaml_document, may_be_a_record=self.operation.phase == Phase.READ):
            return True
        return bool(self.prose and signs.LABELS_AN_ERROR.match(self.prose))

    def _claim_in_prose(self) -> Claim:
        """By the first line. Where it has both kinds of word, the earlier one decides."""
        if self.prose is None:
            return "refusal" if self._declines_in_json() else "nothing"
        line = self.prose.partition("\n")[0]
        if re.match(r"\W{0,4}(warning|note)\W?:", line, re.IGNORECASE):
            return "nothing"
        firm = [signs.FAILED, signs.REFUSES_AN_ARGUMENT]
        if not self._may_find_nothing():
            firm.append(signs.DOES_NOT_EXIST)
            if "…" in line or re.search(r"\b(id|pid)\b", line, re.IGNORECASE):
                firm.append(signs.FOUND_NONE)
        elif signs.DOES_NOT_EXIST.search(line) and not signs.CREDENTIALS.search(line):
            return "nothing"
        if self.operation.phase != Phase.READ:
            firm.append(signs.DECLINED)
        return _claim_in_line(line, tuple(firm))

    def _declines_in_json(self) -> bool:
        is_write = self.operation.phase not in (Phase.READ, Phase.DELETE) and len(self.text) < BRIEF_CHARS
        return is_write and bool(signs.DECLINED.search(without_arguments(self.text, self.call.arguments)))

    def _may_find_nothing(self) -> bool:
        """Whether "not found" can be a proper answer: a search or a list that doesn't blame a thing that we named."""
        operation = self.operation
        last = "".join(words(operation.name)[-1:])
        lists = operation.verb in ("search", "find", "list", "recall", "count") or stems(last) != [last]
        searches = any(_SEARCH_FIELDS.intersection(stems(name)) for name in self.call.arguments)
        is_reader = operation.phase == Phase.READ or operation.verb is None
        return is_reader and (lists or searches) and not self._quotes_a_reference()

    def _quotes_a_reference(self) -> bool:
        named = (
            str(value)
            for location, value in scalars(self.call.arguments)
            if location and _SEARCH_FIELDS.isdisjoint(stems(str(location[0])))
        )
        return any(len(value) >= 3 and value in self.text for value in named) and not self.text.lower().startswith(
            "no "
        )

    def _is_its_answer(self) -> bool:
        """A tool that checks things, or shows errors or logs, may be asked for just that."""
        operation, opening = self.operation, self.text[:BRIEF_CHARS]
        lacked_network = self.call.tried_network and not self.call.effects.reached and signs.NETWORK.search(opening)
        if operation.phase in (Phase.CREATE, Phase.DELETE) or lacked_network:
            return False
        name = words(operation.name)
        if any(word in _JUDGING or word.startswith(("valid", "verif")) for word in name):
            return not (signs.NAMES_A_KEY.search(opening) and signs.CREDENTIALS.search(opening))
        shows_errors = operation.reports_on_errors or not _DIAGNOSING.isdisjoint(stems(operation.name))
        return shows_errors and not (signs.CREDENTIALS.search(opening) or self._quotes_a_reference())

    def _has_a_status_that_it_describes(self) -> bool:
        """As a mock's 404 for a request that nothing matches. Nothing else in the reply may tell of a failure."""
        document, described = table(self.document), re.findall(r"\b[45]\d\d\b", self.operation.description)
        rest = {key: value for key, value in document.items() if str(value) not in described}
        return len(rest) < len(document) and not reports_failure(rest, may_be_a_record=False)


@lru_cache(maxsize=256)
def _claim_in_line(line: str, refusals: tuple[re.Pattern[str], ...]) -> Claim:
    """Remembered, since a tool says the same again and again once our arguments are blanked out."""
    refusal = min((found.start() for sign in refusals if (found := sign.search(line))), default=None)
    done = signs.DONE.search(line)
    if done and (refusal is None or done.start() < refusal):
        return "done"
    is_short = len(line) < 120
    if is_short and (signs.NETWORK.search(line) or signs.CREDENTIALS.search(line)):
        return "failure"
    return "nothing" if refusal is None else "refusal"


def _opens_with_a_failing_status(text: str) -> bool:
    """As in "HTTP 404" or "404 Not Found". A number alone may be the answer."""
    found = _STATUS_LINE.match(text)
    if not found:
        return False
    phrase = next((status.phrase for status in HTTPStatus if status == int(found[2])), None)
    return bool(found[1]) or (
        phrase is not None and found[3].lower().startswith((phrase.lower(), "client error", "page not"))
    )
