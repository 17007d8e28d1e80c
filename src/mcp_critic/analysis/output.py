"""Finding, in a program's output, the line that says what went wrong."""

import re

from mcp_critic.analysis import signs
from mcp_critic.model.patterns import lazy
from mcp_critic.model.text import one_line, without_color
from mcp_critic.model.values import parse_json

_ERROR_LINE = lazy(r"^[^\n]{0,40}?(\w*Error|Exception|error|ERR!|fatal|panic)\b[^\n]{0,40}?[: ] ?\S", re.MULTILINE)

_SOURCE_LINE = lazy(r"^\s*(throw|raise|at|const|return)\b|^npm (error|ERR!) (code|errno|A complete log)")

# Node underlines the line that it quotes, and Python puts it below the file's name.
_QUOTED_SOURCE = lazy(r'^[^\n]*+\n[ \t]*+[\^~]++$|^  File "[^\n]*+\n    [^\n]*+', re.MULTILINE)

_SHRUGGED_OFF = lazy(
    r"^[^\n]{0,40}\b(optional|warn(ing)?)\b[^\n]{0,200}(cannot find module|no module named)[^\n]*",
    re.IGNORECASE | re.MULTILINE,
)


_LOG_PREFIX = r"^[\W\dTZ]{0,40}(?:[\w.-]{1,40}\W{1,4})?"
_CHATTER = lazy(
    rf"{_LOG_PREFIX}(info|debug|trace|notice|\w*warn(ing)?)\b|^\W*$|"
    r"^\W*(node\.js v\d|for (more|help|further)|(run|try|see|use) \S.{0,80}(help|docs?|https?:)|during handling|"
    r"the above exception|traceback \(most|exception group traceback|(base)?exceptiongroup|file \"|https?://\S+$)",
    re.IGNORECASE,
)
# In any language, a complaint tends to open with a label or a cross.
_LABELLED = lazy(r"^\W{0,4}[^\W\d]{2,12} ?(: \S|\uff1a\S|:\s*$)|[\u2716-\u2718\u274c]")
_NAME = lazy(r"(?<![A-Za-z0-9_-])([A-Z][A-Z0-9]{0,20}_[A-Z0-9_]{1,60}|--[a-z][a-z0-9-]{1,40})")
_ONLY_A_CODE = lazy(r"(?i)\berror\W{0,3}(\[\w{1,60}\])?\s*$")
_BOX = lazy(r"^\s*[\u2502\u2503|]|[\u2502\u2503]$")
# The last of its kind, since a line of source may raise or catch another.
_EXCEPTION = lazy(r"(?s)\A.*(?<!\w)([A-Z]\w{0,60}(?:Error|Exception|NotFound): .+)")
_COLUMN_INDENT = " " * 20
_QUOTE_CHARS = 160
_LINE_CHARS = 2000


def telling_line(output: str, pattern: re.Pattern[str] | None = None) -> str:
    """The one line of a program's output that best says what went wrong."""
    every = [_plain(line) for line in readable(output).splitlines() if line.strip() and not _SOURCE_LINE.search(line)]
    lines = [line for line in every if not _CHATTER.search(line)]
    # Python names its error last, and everything else first.
    order = -1 if "Traceback (most recent" in output else 1
    searches = [(pattern, lines), (pattern, every), (_ERROR_LINE, lines)]
    searches += [(sign, lines) for sign in (signs.CREDENTIALS, signs.NETWORK, signs.ENVIRONMENT, _LABELLED, _NAME)]
    matches = (line for wanted, among in searches if wanted for line in among[::order] if wanted.search(line))
    if (found := next(matches, None) or next(reversed(lines or every), None)) is None:
        return ""
    # A line such as "Missing variables:" or "error [NO_VAULT]" is only a heading.
    further = 4 if found.rstrip().endswith(":") else 1 if _ONLY_A_CODE.search(found) else 0
    below = every[every.index(found) + 1 :][:further]
    return quoted(" ".join([found, *below]), 200)


def wrapped_exception(output: str) -> str:
    """In a traceback, the exception that the last one was raised from. An SDK may tell its client only of that last."""
    before, found, _ = _unfolded(without_color(output)).rpartition("The above exception was the direct cause")
    raised = _EXCEPTION.match(before[-_LINE_CHARS:].rpartition("Traceback (most recent")[2]) if found else None
    return one_line(raised[1], _LINE_CHARS) if raised else ""


def _unfolded(output: str) -> str:
    """A log that is printed as a table folds each line at its column's width, within a word that is too long for it."""
    lines = output.split("\n")
    cells = [line.strip() for line in lines if line.startswith(_COLUMN_INDENT)]
    if 2 * len(cells) < len(lines):
        return output
    width = max(map(len, cells))
    return "".join(cell if len(cell) == width and " " not in cell else f"{cell} " for cell in cells)


def without_chatter(output: str) -> str:
    """The output without its warnings, routine log lines and pointers to help."""
    return "\n".join(line for line in output.splitlines() if not _CHATTER.search(line[:_LINE_CHARS]))


def quoted(said: str, limit: int = _QUOTE_CHARS) -> str:
    """A message cut to about `limit`, and followed by the variables and options that the cut would have lost."""
    kept = one_line(said, limit)
    lost = [name for name in dict.fromkeys(_NAME.findall(said[:_LINE_CHARS])) if name not in _NAME.findall(kept)]
    return f"{kept} ({', '.join(lost[:8])})" if lost else kept


def _plain(line: str) -> str:
    """A line without the box around it, or the level, message and error of a log record in JSON."""
    record = parse_json(line) if line.startswith("{") else {}
    parts = [str(record[key]) for key in ("level", "msg", "message", "error") if isinstance(record.get(key), str)]
    return (": ".join(parts) if parts[1:] else _BOX.sub("", line))[:_LINE_CHARS]


def readable(output: str) -> str:
    """A program's output, cleaned for matching.

    Without colors, quoted source code and warnings about optional modules, whose words aren't the error's.
    """
    return _SHRUGGED_OFF.sub("", _QUOTED_SOURCE.sub("", without_color(output)))
