"""What a server's own code reads from a reply. An exception names one member, and the code shows where that belongs."""

import bisect
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice

from mcp_critic.model.names import words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location
from mcp_critic.surroundings.api import zod
from mcp_critic.surroundings.api.drafts import Member
from mcp_critic.surroundings.api.samples import Kind, kind_by_name, snake_case

_STEP = r"""\??\.get\(["'](\w+)["'][^()]{0,20}\)|\??\.?\[["'](\w+)["']\]|\??\.?\[(\d)\]|\??\.([A-Za-z_]\w*)"""
_CHAIN = lazy(rf"(?<![\w.])([A-Za-z_]\w*|\))((?:\s*(?:{_STEP}))+)(\()?")
_STEPS = lazy(_STEP)
_CHECK = lazy(
    r"""(?:\.|\[["']|\.get\(["'])(status|state|code|errcode|status_?[cC]ode|ret|result|stat|Response|cod)["'\])]{0,2}"""
    r"""\s*(?:[!=]==?)\s*(["']\w{1,20}["']|\d{1,6}\b)"""
)
_PHRASE = lazy(r"[A-Z][a-z]*(?: [A-Za-z]+){2,12}")
_REPLY_SCHEMA = lazy(r"\b20\d,\s*(?:\w+\.)?([\w$]+Schema)\b")
_PARSED_BY = lazy(r"([\w$]+)\.(?:safeParse|parse)(?:Async)?\(")
_UNPACKED = lazy(r"\{([\w\s,:]{1,200})\}\s*=\s*\(?(?:await |yield )?[\w$]+\.(?:data|body|json\(\))(?![.\w])")
_OF_LISTS = frozenset(
    {"map", "forEach", "filter", "length", "join", "slice", "find", "some", "every", "reduce", "sort", "flatMap", "at"}
)
_OF_TEXT = frozenset(
    {"toLowerCase", "toUpperCase", "split", "trim", "substring", "substr", "replace", "replaceAll", "startsWith"}
    | {"includes", "charAt", "match", "toString", "padEnd", "lower", "upper", "strip", "title", "capitalize"}
)
_OF_NUMBERS = frozenset({"toFixed", "toLocaleString", "toPrecision"})
_WRAPPERS = ("data", "body")
_NOT_REPLIES = frozenset({"this", "self", "process", "args", "params", "options", "config", "error", "err", "z", "os"})
_AROUND = 120
_MOST_PLACES = 2000


class Source:
    """Searches a server's code, nearest first to where it mentions the tool or the path."""

    def __init__(self, read: Callable[[], str]) -> None:
        self._read = read
        self._found: dict[tuple[str, int], list[int]] = {}

    @cached_property
    def text(self) -> str:
        return self._read()

    def members_with(self, name: str, landmarks: Iterable[str]) -> Iterator[dict[Location, Member]]:
        """For each expression that reads `name`, the members that a record needs in order to survive it."""
        text = self.text
        places = self._nearest_first(rf"""[.'"]{re.escape(name)}\b|\bof {re.escape(name)}\b""", landmarks)
        for at in places:
            start = max(0, at - _AROUND)
            chains = _CHAIN.finditer(text, start, at + _AROUND)
            if chain := next((found for found in chains if found.start() <= at < found.end()), None):
                is_looped_over = bool(re.search(r"(\b(of|in) |\.\.\.)$", text[start : chain.start()]))
                if members := _members(chain, name, is_looped_over=is_looped_over):
                    yield members

    def members_checked_before(self, message: str, landmarks: Iterable[str]) -> Iterator[dict[Location, Member]]:
        """What the code asks of a reply just before it gives up with that message, which names no member."""
        text = self.text
        phrases = [phrase for phrase in _PHRASE.findall(message[:500])[::-1] if phrase in text]
        for phrase in phrases[:2]:
            for at in self._nearest_first(re.escape(phrase), landmarks)[:4]:
                before = text[max(0, at - 3 * _AROUND) : at]
                if schemas := _PARSED_BY.findall(before):
                    yield zod.members_of(schemas[-1], text)
                condition = before[max(0, before.rfind("if ")) :]
                for chain in _CHAIN.finditer(condition):
                    first = next(filter(None, _STEPS.findall(chain[2])[0]))
                    yield {} if schemas else _members(chain, first, is_looped_over=False)

    def members_of_schema_at(self, pattern: str) -> dict[Location, Member]:
        """What the schemas ask for that follow the path in the code, as they do in a generated client."""
        path = r"\$?\{[^{}/]{1,80}\}".join(map(re.escape, re.split(r"\{\w*\}", pattern)))
        members: dict[Location, Member] = {}
        for at in self._places(rf"""{path}["'`]""", 4):
            if schema := _REPLY_SCHEMA.search(self.text, at, at + 30 * _AROUND):
                members = zod.members_of(schema[1], self.text) | members
        return members

    def members_unpacked(self, landmarks: Iterable[str]) -> Iterator[dict[Location, Member]]:
        """The names that it takes out of a reply, as in `const { link } = response.data`. Their lack raises nothing."""
        for at in self._nearest_first(_UNPACKED.pattern, landmarks):
            found = _UNPACKED.match(self.text, at)
            assert found
            names = (name.partition(":")[0].strip() for name in found[1].split(","))
            yield {(name,): Member(_kind_at((name,))) for name in names if name and "err" not in name.lower()}

    def flags(self, landmarks: Iterable[str]) -> Iterator[dict[Location, Member]]:
        """The values that it compares a status or a code with, as in `data.status !== "OK"`."""
        for at in self._nearest_first(_CHECK.pattern, landmarks):
            found = _CHECK.match(self.text, at)
            assert found
            value = int(found[2]) if found[2].isdecimal() else found[2][1:-1]
            is_bad = re.search("(?i)err|fail|pend|run|progress", found[2]) or (
                isinstance(value, int) and 200 < value < 600
            )
            if not is_bad:
                yield {(found[1],): Member("fixed", value)}

    def _nearest_first(self, pattern: str, landmarks: Iterable[str]) -> list[int]:
        marks = sorted(at for landmark in landmarks for at in self._places(re.escape(landmark), 30))

        def distance(at: int) -> float:
            # A reply is read after it was asked for.
            index = bisect.bisect(marks, at)
            return min(
                [
                    *(at - mark for mark in marks[index - 1 : index]),
                    *(4 * (mark - at) for mark in marks[index : index + 1]),
                ],
                default=0,
            )

        return sorted(self._places(pattern, _MOST_PLACES), key=distance)

    def _places(self, pattern: str, most: int) -> list[int]:
        if (pattern, most) not in self._found:
            self._found[pattern, most] = [found.start() for found in islice(re.finditer(pattern, self.text), most)]
        return self._found[pattern, most]


def landmarks_of(tool: str, pattern: str) -> list[str]:
    """Texts that the code is likely to have near where it reads the reply."""
    parts = words(tool)
    camel = "".join([*parts[:1], *map(str.title, parts[1:])])
    fixed = [piece for piece in re.split(r"\{\w*\}", pattern) if len(piece.strip("/")) > 3]
    return list(filter(None, dict.fromkeys([tool, camel, *("/".join(piece.split("/")[-2:]) for piece in fixed[-1:])])))


def _members(chain: re.Match[str], name: str, *, is_looped_over: bool) -> dict[Location, Member]:
    variable = chain[1]
    steps: list[str | int] = [
        0 if index else get or key or member for get, key, index, member in _STEPS.findall(chain[2])
    ]
    if variable in _NOT_REPLIES or name not in steps:
        return {}
    kind: Kind | None = "records" if is_looped_over else None
    for at, step in enumerate(steps):
        is_called = at == len(steps) - 1 and chain[chain.lastindex or 0] == "("
        if step in _OF_LISTS or step in _OF_TEXT | _OF_NUMBERS or is_called:
            kind = "records" if step in _OF_LISTS else "number" if step in _OF_NUMBERS else "string"
            kind = "object" if step in ("get", "items", "keys", "values") else kind
            del steps[at:]
            break
    # What the variable holds is unknown: the reply, a client's response around it, or a member of that name.
    options = [steps, *([steps[1:]] if steps[:1] and steps[0] in _WRAPPERS else [])]
    if len(steps) <= 1 and len(variable) > 2 and (not steps or steps[0] == name):
        options.append([variable, *steps])
    places = [tuple(option) for option in options if option and isinstance(option[0], str)]
    places += [tuple(snake_case(step) if isinstance(step, str) else step for step in place) for place in places]
    return {place: Member(kind or _kind_at(place)) for place in places}


def _kind_at(place: Location) -> Kind:
    kind = kind_by_name(place[-1]) if isinstance(place[-1], str) else "object"
    return "records" if kind == "array" else kind
