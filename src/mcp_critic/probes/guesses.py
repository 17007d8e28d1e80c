"""A plausible string for a field, from its format and its name."""

import re
from itertools import islice

from mcp_critic.model.text import words
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.workspace import FILES, FOLDER, TEXT_FILE
from mcp_critic.rules.tool_nature import is_read_only
from mcp_critic.targets.manifests import table

# Reserved names, which lead nowhere even where a call could reach a network.
_URL = "https://example.invalid/page"
_EMAIL = "someone@example.test"
_HOST = "example.invalid"

_BY_FORMAT = {
    "date": "2026-01-15",
    "date-time": "2026-01-15T10:00:00Z",
    "duration": "PT1S",
    "email": _EMAIL,
    "hostname": _HOST,
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "time": "10:00:00Z",
    "uri": _URL,
    "uri-reference": _URL,
    "url": _URL,
    "uuid": "3f2b8c1e-7a4d-4e9b-8c55-0d6f1a2b3c4d",
}
_BY_WORD = {
    **dict.fromkeys(("link", "href", "endpoint", "website"), _URL),
    **dict.fromkeys(("host", "domain"), _HOST),
    **dict.fromkeys(("timezone", "tz"), "UTC"),
    **dict.fromkeys(("datetime", "timestamp"), _BY_FORMAT["date-time"]),
    **_BY_FORMAT,
    "time": "10:00",
    "ip": _BY_FORMAT["ipv4"],
    "expression": "1 + 2",
    "sql": "SELECT 1",
    "json": '{"name": "example"}',
    "language": "en",
    "color": "#336699",
}
_FOLDER_WORDS = frozenset({"dir", "directory", "folder", "cwd", "root", "directories"})
_FILE_WORDS = frozenset({"path", "file", "filename", "filepath"})
_NEW_FILE_WORDS = frozenset({"output", "out", "destination", "dest", "target"})
_ADDRESS = re.compile(r"://|\w@\w|^[\w-]+(\.[\w-]+)*\.(com|org|net|io|dev|ai|co|app)\b|^\d+(\.\d+){3}\b|^localhost\b")


def is_address(value: object) -> bool:
    return isinstance(value, str) and bool(_ADDRESS.search(value[:300]))


def harmless_address(address: str) -> str:
    return _URL if "://" in address else _EMAIL if "@" in address else _HOST


def guess_string(field: str, string_format: object, tool: str, workspace: str) -> str:
    if isinstance(string_format, str) and string_format in _BY_FORMAT:
        return _BY_FORMAT[string_format]
    name = [word.removesuffix("s") if word != "directories" else word for word in words(field)]
    if not _FOLDER_WORDS.isdisjoint(name) or ("path" in name and not _FOLDER_WORDS.isdisjoint(words(tool))):
        return f"{workspace}/{FOLDER}"
    if not _FILE_WORDS.isdisjoint(name):
        if not _NEW_FILE_WORDS.isdisjoint(name):
            return f"{workspace}/output.txt"
        about = {*name, *words(tool)}
        return f"{workspace}/{next((file for file in FILES if file.rpartition('.')[2] in about), TEXT_FILE)}"
    return next((_BY_WORD[word] for word in reversed(name) if word in _BY_WORD), "example")


def preparations(tools: dict[str, JsonObject]) -> dict[str, JsonObject]:
    """Arguments, by tool, that make what our other guesses refer to: tools that take a table's name need a table."""
    fields = {name: table(tool, "inputSchema", "properties") for name, tool in tools.items()}
    if not any("table" in words(field) for own in fields.values() for field in own):
        return {}
    runs_sql = (name for name, own in fields.items() if own.get("sql") and not is_read_only(tools[name]))
    statement = "CREATE TABLE IF NOT EXISTS example (id INTEGER PRIMARY KEY, example TEXT)"
    return {name: {"sql": statement} for name in islice(runs_sql, 1)}
