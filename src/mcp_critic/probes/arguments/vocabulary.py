"""Plausible values for a field, from its format and from the words around it."""

import re
from collections.abc import Iterator

from mcp_critic.analysis.fields import (
    Field,
)
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.arguments import addresses
from mcp_critic.probes.workspace.fixtures import BRANCH, TABLE

_MOMENT = "2026-01-15T10:00:00Z"
# For a tool that refuses the past.
_LATER_DAY, _LATER_MOMENT = "2041-01-15", "2041-01-15T10:00:00Z"
_URLS = [addresses.URL, "data:text/plain;base64,ZXhhbXBsZQ=="]
_BY_FORMAT = {
    "date": ["2026-01-15", _LATER_DAY],
    "date-time": [_MOMENT, _LATER_MOMENT],
    "duration": ["PT1S"],
    "email": [addresses.EMAIL],
    "hostname": [addresses.HOST],
    "ipv4": [addresses.IP],
    "ipv6": [addresses.IP6],
    "time": ["10:00:00Z"],
    "uri": _URLS,
    "uri-reference": _URLS,
    "url": _URLS,
    "uuid": ["3f2b8c1e-7a4d-4e9b-8c55-0d6f1a2b3c4d"],
    "byte": ["ZXhhbXBsZQ=="],
}
# Each line: the words, then what to try for them, in order.
_BY_WORDS = {
    "link href endpoint website": _URLS,
    "host domain": [addresses.HOST],
    "mail recipient cc bcc": [addresses.EMAIL],
    "ip": [addresses.IP],
    "cidr subnet": [addresses.NETWORK],
    "timezone tz zone": ["UTC", "Europe/London"],
    "datetime timestamp since until deadline due": [_MOMENT, "2026-01-15", _LATER_MOMENT, _LATER_DAY],
    "date day": ["2026-01-15", _MOMENT, _LATER_DAY, _LATER_MOMENT],
    "time": ["10:00", _MOMENT],
    "cron crontab": ["0 9 * * 1"],
    "expression expr formula equation": ["1 + 2", "x + 1"],
    "regex regexp": ["example"],
    "glob": ["*"],
    "flag": ["i"],
    "json": ['{"name": "example"}'],
    "yaml": ["name: example"],
    "xml": ["<name>example</name>"],
    "html": ["<p>example</p>"],
    "csv": ["id,name\n1,example"],
    "base64": _BY_FORMAT["byte"],
    "jwt": ["eyJhbGciOiJub25lIn0.eyJzdWIiOiJleGFtcGxlIn0.c2ln"],
    "jsonpath": ["$.name"],
    "xpath": ["//name"],
    "selector": ["body"],
    "language lang": ["en", "python"],
    "locale": ["en-US"],
    "country": ["US"],
    "currency": ["USD", "EUR"],
    "city location": ["London"],
    "phone": ["+12025550100"],
    "color colour": ["#336699", "336699", "blue"],
    "font": ["Arial"],
    "version semver": ["1.2.3"],
    "char character letter": ["a"],
    "unit": ["m", "km", "meter"],
    "encoding charset": ["utf-8", "utf8"],
    "algorithm": ["sha256"],
    "mime": ["text/plain"],
    "extension ext": [".txt", "txt"],
    "revision rev commit sha ref": ["HEAD"],
    "branch": [BRANCH, "main"],
    "table": ["example"],
    "column": ["name"],
    "sheet worksheet": ["Sheet1"],
    "cell": ["A1"],
    "range": ["A1:A3", "^1.0.0", "1-2"],
    "command cmd": ["echo example"],
    "code script snippet": ["1 + 1"],
    "number amount digit": ["12345"],
    "pid": ["4194000"],
}
_BY_WORD = _BY_FORMAT | {word: values for names, values in _BY_WORDS.items() for word in names.split()}
# These say what a text holds wherever they stand. Other words do so only in the field's own name.
_IN_PROSE = lazy(
    r"\b(cron|cidr|jwt|base64|jsonpath|xpath|semver|timezone|glob|ipv?[46]?|json|yaml|xml|csv|url|email)\b", re.I
)
_TEMPLATES = {
    "yyyy-mm-dd": "2026-01-15",
    "hh:mm": "10:00",
    "iso 8601": _MOMENT,
    "iso8601": _MOMENT,
    "rfc 3339": _MOMENT,
}
SELECT_NOTHING = "SELECT 1"
_STATEMENTS = {
    Phase.CREATE: "INSERT INTO example (name) VALUES ('example')",
    Phase.UPDATE: "UPDATE example SET name = 'example'",
    Phase.DELETE: "DELETE FROM example WHERE id = 2",
}
_NAMELESS = (
    "date date-time duration email hostname ipv4 ipv6 time uri byte cidr timezone cron language locale currency color "
    "encoding algorithm mime"
)
_NUMBERS = {
    "limit max": [100],
    "offset skip": [0],
    "year": [2026],
    "port": [65000],
    "timeout": [5, 5000],
    "timestamp epoch": [1768471200],
    "base radix": [10, 16],
    "width height": [16],
    "rows cols columns": [3],
    "end last": [2],
    # Just under the largest that Linux hands out, so that it names no process.
    "pid": [4194000],
}
FALLBACKS = ["example", "1", "HEAD", *_BY_FORMAT["byte"], "2026-01-15", *_BY_WORD["json"], addresses.IP]


def by_format(field: Field) -> list[str]:
    return _BY_FORMAT.get(str(field.schema.get("format")), [])


def by_name(field: Field) -> Iterator[str]:
    if field.is_sql:
        yield from statements(field)
    # In branch_name and date_string the first word tells, but in file_type and time_format it misleads.
    words = field.words if field.head in ("name", "string", "str", "address", "code", "hash") else field.words[-1:]
    for word in words:
        yield from _BY_WORD.get(word, ())


def by_prose(text: str) -> Iterator[str]:
    lowered = text.lower()
    yield from (value for template, value in _TEMPLATES.items() if template in lowered)
    for word in _IN_PROSE.findall(lowered):
        yield from _BY_WORD.get(word, ())


def by_opening(field: Field) -> Iterator[str]:
    """A description's first words say what the field is."""
    for word in stems(field.prose)[:3]:
        yield from _BY_WORD.get(word, ())


def by_context(field: Field) -> Iterator[str]:
    for word in (*stems(field.prose)[:30], *stems(field.operation.name)):
        yield from _BY_WORD.get(word, ())


def numbers(field: Field) -> Iterator[int]:
    named = {*field.words, *(["pid"] if field.words[-2:] == ["process", "id"] else [])}
    named.add(field.name.lower())
    for words in (named, set(stems(field.prose)[:4]) - {"end", "last"}):
        yield from (value for names, values in _NUMBERS.items() if words & {*names.split()} for value in values)


def names_nothing(value: object) -> bool:
    """Whether it is one of our dates, colors, reserved addresses and the like."""
    return any(value in _BY_WORD[word] for word in _NAMELESS.split())


def statements(field: Field, table: str = "example") -> list[str]:
    """A tool that may write makes the table first, which tools that take a table's name then find."""
    found = ["SELECT * FROM example", SELECT_NOTHING]
    if not field.operation.is_read_only:
        found = [TABLE, *found, _STATEMENTS.get(field.operation.phase, _STATEMENTS[Phase.CREATE])]
    return [statement.replace("example", table) for statement in found]
