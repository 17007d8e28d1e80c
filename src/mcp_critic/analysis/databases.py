"""What a call did to a database, and what the database's own errors show."""

import re
from collections import Counter
from fnmatch import fnmatchcase

from msgspec.structs import replace

from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.replies import Reply
from mcp_critic.model.calls import Assessment, Call, TableChange
from mcp_critic.model.databases import SEEDED, Snapshot
from mcp_critic.model.names import words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.text import count, one_line, some
from mcp_critic.model.values import strings_in
from mcp_critic.model.vocabulary import Obstacle

_SHOWN_LINES = 5
_MOST_TABLES = 20
_READ_CHARS = 2000
# These are the databases' words, which a server passes on whatever its own language.
_NO_SUCH_COLUMN = lazy(
    r"column \\?\"?([\w.]{1,100})\\?\"? does not exist|Unknown column '([\w.]{1,100})'|no such column: ([\w.]{1,100})|"
    r"Referenced column \\?\"(\w{1,100})\\?\" not found"
)
_NO_SUCH_MODULE = lazy(
    r"(?:unknown command [`']|extension \\?\")(\w{1,20}\.\w{1,30}|\w{1,40}(?=\\?\" is not available))"
)
SYNTAX_ERROR = lazy(
    r"unterminated quoted (string|identifier)|syntax error at or near|error in your SQL syntax|unrecognized token|"
    r"(?<=\": )syntax error"
)
_OPENING = frozenset({"open", "add", "create", "new", "register", "set", "init", "use", "switch"})
_ENDING = frozenset({"close", "remove", "delete", "end"})


def changes(before: Snapshot | None, after: Snapshot | None) -> list[TableChange]:
    """How two snapshots differ. Nothing, if either couldn't be taken."""
    if before is None or after is None or before is after:
        return []
    found = []
    for table in dict.fromkeys([*before, *after]):
        old, new = Counter(before.get(table, ())), Counter(after.get(table, ()))
        if old != new:
            added, removed = ([one_line(line) for line in lines.elements()] for lines in (new - old, old - new))
            found.append(TableChange(table=table, added=added[:_SHOWN_LINES], removed=removed[:_SHOWN_LINES]))
    return found[:_MOST_TABLES]


def within(snapshot: Snapshot, pattern: str) -> Snapshot:
    return {table: lines for table, lines in snapshot.items() if fnmatchcase(table, pattern)}


def described(changed: list[TableChange]) -> str:
    """The first change in words, and the names of the other tables."""
    first, *others = changed
    parts = [f"{verb} {some(lines, 2)}" for verb, lines in (("lost", first.removed), ("gained", first.added)) if lines]
    rest = f", and {count(len(others), 'other table')} changed" if others else ""
    return one_line(f"{first.table} {' and '.join(parts)}{rest}", 300)


def reassessed(call: Call, operation: Operation, seeded: Snapshot) -> Assessment:
    """The call's assessment, given that it was our own database behind the server."""
    assessment = call.assessment
    if assessment.worked or assessment.fault or not call.exchange.answered:
        return assessment
    said = Reply.of(call.exchange).text[:_READ_CHARS]
    if (lacking := _NO_SUCH_MODULE.search(said)) and lacking[1] not in str(call.arguments):
        reason = f"It needs {lacking[1]}, which our database lacks. Name a test database of yours with --throwaway."
        return assessment.blocked_by(Obstacle("needs_config", reason))
    missing = _NO_SUCH_COLUMN.search(said)
    if missing is None:
        return assessment
    name = "".join(missing.groups("")).rpartition(".")[2]
    ours = " ".join([*map(str, call.arguments.values()), *(line for lines in seeded.values() for line in lines)])
    # A tool that says which column it needs was aimed at the wrong table.
    names_a_table = any(text in seeded for text in strings_in(call.arguments))
    documented = " ".join(strings_in(operation.tool)) if names_a_table else ""
    is_ours = name.lower() in re.findall(r"\w+", ours.lower()) or name in re.findall(r"\w+", documented)
    # Nothing of ours names that column, so it is the server's own statement that is wrong.
    return assessment if is_ours else replace(assessment, outcome="fault", fault="internal_error", obstacle=None)


def changed_the_seeded_data(call: Call) -> bool:
    """If so, the data was put back after its case."""
    return any(fnmatchcase(change.table, SEEDED) for change in call.changes)


def is_left_in_a_failed_transaction(said: str) -> bool:
    return "current transaction is aborted" in said[:_READ_CHARS].lower()


def connects(operation: Operation) -> bool:
    """Whether the tool gives the server the connection that its other tools use."""
    named = set(words(operation.name))
    opens = bool(named & _OPENING and named & {"connection", "connections"}) or {"open", "database"} <= named
    return ("connect" in named or opens) and not disconnects(operation) and "test" not in named


def disconnects(operation: Operation) -> bool:
    named = set(words(operation.name))
    closes = bool(named & _ENDING and named & {"connection", "connections"}) or {"close", "database"} <= named
    return "disconnect" in named or closes


def is_locked_out(call: Call) -> bool:
    """Whether SQLite turned it away although no other call was running."""
    return "database is locked" in call.assessment.reason and not call.parallel
