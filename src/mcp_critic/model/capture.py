"""Turning what a server said into evidence: secrets out, sizes capped."""

import base64
import contextlib
import functools
import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from mcp_critic.model.limits import EVIDENCE_BYTES
from mcp_critic.model.patterns import lazy
from mcp_critic.model.protocol import KNOWN_VERSIONS
from mcp_critic.model.values import compact, strings_in

REDACTED = "[redacted]"
WITHHELD = "placeholder-for-a-withheld-value"
CUT = "[… cut]"

SECRET_NAME = lazy(
    r"key|token|secret|passw|pwd|auth|credential|cookie|dsn|(?<![a-z])(pat|pass)(?![a-z])", re.IGNORECASE
)
SECRET_ARGUMENT = lazy(
    r"(api|app|access|private|secret|client|consumer|subscription|master|licen[sc]e|signing|encryption)[_-]?key|"
    r"(?<!page)(?<!page_)token(?!s)|secret|passw|passphrase|pwd|auth(?!or(?!i[sz]))|credential|cookie|dsn|"
    r"(?<![a-z])(pat|pass)(?![a-z])",
    re.IGNORECASE,
)
# A URL's password; a query parameter, header or JSON member named like a secret; a bearer token; a random-looking
# word; a word with the prefix of a well-known kind of key.
_EMBEDDED = tuple(
    re.compile(pattern)
    for pattern in (
        r"://[^/\s:@]*:([^/\s]+)@",
        r"(?i)[?&;][\w-]{0,30}(?:key|token|secret|passw|pwd|auth|sig|code)[\w-]{0,30}=([^&;#\s]+)",
        r"(?i)(?:key|token|secret|password|authorization)\"?\s?:\s?\"?(?!bearer|basic)([^\"\s@/]{8,})",
        r"(?i)\b(?:bearer|basic) ([^\"\s]+)",
        r"(?<![\w.@-])(?=[\w-]*\d[A-Za-z]+\d)([\w-]{20,})(?![\w.@-])",
        r"(?<![\w.@/-])((?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|ntn|hf)[-_][\w-]{10,})",
    )
)
# Rules judge redacted evidence, which must keep the words of JSON Schema and of the protocol.
_NO_SECRETS = frozenset(
    {"true", "false", "null", "string", "number", "integer", "boolean", "object", "array", "text", "type", "name"}
    | {
        "required",
        "properties",
        "description",
        "resources",
        "tools",
        "prompts",
        "version",
        "workspace",
        WITHHELD,
        *KNOWN_VERSIONS,
    }
)
_PLAIN_PATH = lazy(r"/(sandbox|tmp|home|Users|var|opt|srv|data|mnt)(/[\w./ -]*)?")
_COOKIE_VALUE = lazy(r'=\s*"?([^;"\s]{8,})')
_LINE_BREAK = r"(?:\r?\n|(?:\\r)?\\n)?"
_LONGEST_WORD = 8192
_LONGEST_RESPELLED = 300
# Redacting "1" or "true" everywhere would wreck the evidence and hide nothing.
_SHORTEST_NAMED_SECRET = 4
_SHORTEST_UNNAMED_SECRET = 8


def secrets_in(env: Mapping[str, str], args: Iterable[str] = (), headers: Mapping[str, str] | None = None) -> list[str]:
    """The values, among those that a user hands to a server, that must stay out of reports."""
    named = {**env, **(headers or {})}
    found = [
        value
        for name, value in named.items()
        if len(value) >= (_SHORTEST_NAMED_SECRET if SECRET_NAME.search(name) else _SHORTEST_UNNAMED_SECRET)
        and (SECRET_NAME.search(name) or not _PLAIN_PATH.fullmatch(value))
    ]
    found += (
        cookie for name, value in named.items() if "cookie" in name.lower() for cookie in _COOKIE_VALUE.findall(value)
    )
    words = list(args)
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        is_named = SECRET_NAME.search(name) or (name == "-p" and "-u" in words and not following.isdecimal())
        if is_named and (equals or name.startswith("-")) and "://" not in name:
            value = value if equals else following
            if len(value) >= _SHORTEST_NAMED_SECRET and not value.startswith(("-", "/", "./")):
                found.append(value)
    embedded = (
        match
        for text in (*named.values(), *words)
        for pattern in _EMBEDDED
        for match in pattern.findall(text[:_LONGEST_WORD])
    )
    found += (secret for secret in embedded if len(secret) >= _SHORTEST_NAMED_SECRET)
    decoded = [
        *map(unquote, found),
        *(password for text in (*named.values(), *words) for password in _basic_passwords(text)),
    ]
    return list(dict.fromkeys([*found, *(secret for secret in decoded if len(secret) >= _SHORTEST_NAMED_SECRET)]))


def secrets_among(values: Mapping[str, str]) -> list[str]:
    """Those of the values for tools' arguments that look like secrets. An issue's key and an author are none."""
    named = {
        f"secret {name}": value for name, value in values.items() if SECRET_ARGUMENT.search(name.rpartition(".")[2])
    }
    return secrets_in(named, values.values())


def _basic_passwords(text: str) -> Iterator[str]:
    for encoded in re.findall(r"(?i)\bbasic ([\w+/]+)", text[:_LONGEST_WORD]):
        with contextlib.suppress(ValueError):
            yield from base64.b64decode(encoded + "==").decode().partition(":")[2:]


class Redactor:
    """Removes known secrets from text, in the spellings that programs echo them in."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: list[str] = []
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        """Take in more of them, such as a token that is issued during a run."""
        if new := {secret for secret in secrets if secret and secret not in _NO_SECRETS} - set(self._secrets):
            self._secrets = sorted([*self._secrets, *new], key=len, reverse=True)
            vars(self).pop("_patterns", None)

    @functools.cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(spelling) for secret in self._secrets for spelling in _spellings(secret)]

    def text(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub(REDACTED, text)
        return text

    def finds(self, text: str) -> bool:
        """Whether the text holds any of the secrets."""
        return any(pattern.search(text) for pattern in self._patterns)

    def value(self, value: Any) -> Any:
        """A JSON value with the secrets removed from its keys and strings."""
        if not self._secrets:
            return value
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        return value

    def excerpt(self, text: str, limit: int) -> str:
        """The start of `text`. Redaction comes first, because half a secret would no longer be recognized."""
        text = self.text(text)
        return text if len(text) <= limit else text[:limit] + CUT


def _spellings(secret: str) -> Iterator[str]:
    """A pattern for each way in which a program may echo the secret."""
    raw, is_short = secret.encode(errors="replace"), len(secret) <= _LONGEST_RESPELLED
    # A host's name comes back in lower case.
    forms = [secret, *([secret.lower(), raw.hex()] if len(secret) >= _SHORTEST_UNNAMED_SECRET else [])]
    for form in dict.fromkeys(forms):
        yield "".join(map(_however_escaped, form))
    # Inside a longer base64 text the secret can start at any of three offsets, and shares its edge characters.
    for offset, lead in ((0, 0), (1, 2), (2, 3)):
        core = base64.b64encode(bytes(offset) + raw).decode()[lead : (offset + len(raw)) * 4 // 3]
        if len(core) >= _SHORTEST_UNNAMED_SECRET:
            digits = ({"+": "(?:[+-]|%2[Bb])", "/": r"(?:[/_]|%2[Ff]|\\/)"}.get(char, char) for char in core)
            separator = _LINE_BREAK if is_short else ""
            yield separator.join(digits)


def _however_escaped(char: str) -> str:
    """A pattern for a character in every escaped form, since encoders disagree on which need escaping."""
    if char.isascii() and char.isalnum():
        return char
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in char.encode(errors="replace"))
    escapes = [json.dumps(char)[1:-1], f"\\u{ord(char):04x}", f"\\{char}", html.escape(char), f"&#{ord(char)};"]
    if char == " ":
        escapes.append("+")
    others = dict.fromkeys(escape for escape in escapes if escape != char)
    return f"(?:(?i:{'|'.join([percent, *map(re.escape, others)])})|{re.escape(char)})"


def capped(value: Any, limit: int = EVIDENCE_BYTES) -> tuple[Any, bool]:
    """`value` with its shape kept and at most `limit` bytes of JSON, and whether anything had to go."""
    # Spaces can't double its size.
    if len(compact(value)) <= limit // 2:
        return value, False
    room = limit
    kept = _shrunk(value, limit) if _has_long_string(value, limit) else value
    while len(compact(kept)) > limit or len(json.dumps(kept, ensure_ascii=False).encode()) > limit:
        room //= 2
        kept = _shrunk(value, room)
    return kept, kept is not value


def _has_long_string(value: Any, limit: int) -> bool:
    return max(map(len, strings_in(value)), default=0) > limit


def _shrunk(value: Any, room: int) -> Any:
    """A JSON value cut down to roughly `room` characters, shared evenly among its members."""
    if isinstance(value, str):
        return value if len(value) <= max(room, 40) else value[: max(room, 40)] + CUT
    if not isinstance(value, list | dict) or not value:
        return value
    length = min(len(value), room // 64)
    if length == 0:
        return CUT
    if isinstance(value, list):
        kept = [_shrunk(item, room // length) for item in value[:length]]
        if length < len(value):
            kept.append(CUT)
        return kept
    return {key[:200]: _shrunk(value[key], room // length) for key, _ in zip(value, range(length), strict=False)}
