"""One scalar of an operation's arguments, with values that can be told apart when they come back."""

import random
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, Literal, TypeAlias

from mcp_critic.analysis.fields import Field
from mcp_critic.analysis.markers import padded
from mcp_critic.model.names import stems
from mcp_critic.model.values import Location
from mcp_critic.probes.arguments import addresses
from mcp_critic.probes.arguments.candidates import Leaf, Style
from mcp_critic.probes.arguments.choices import UNKNOWN_NUMBER, takes_time
from mcp_critic.probes.arguments.patterns import matching
from mcp_critic.probes.arguments.shapes import count_of, fits, number_within
from mcp_critic.probes.state import field_hints

Shape: TypeAlias = Literal["text", "code", "choice", "flag", "number", "date", "time", "fixed"]
# Out of order, and of several lengths, so that neither creation order nor sorting as text looks like sorting by them.
_NUMBERS = (730, 85, 1260, 47, 512, 93, 268)
_SMALL_NUMBERS = (13, 2, 20, 8, 17, 5, 11)
_SHARES = (0.7, 0.2, 0.9, 0.4, 0.8, 0.3, 0.6)
# Hundreds of these would be real work for a server.
_SIZES = frozenset({"row", "col", "column", "width", "height", "depth", "repeat", "iteration", "copy"})
_MONTHS = (7, 3, 11, 2, 9, 5, 4)
TURNS_A_YEAR = len(_MONTHS)
_FUTURE, _PAST = range(2031, 2091), range(2011, 2025)
_DESTINATIONS = ("to", "target", "dest", "destination")
_ENOUGH_NUMBERS = 4
_CODE_LENGTH = 6
_ROOM_FOR_PAGES = 5000
_SAMPLE = "markaaaaazqaa"
ABSENT = "qzkvabsent"


@dataclass(frozen=True, eq=False)
class Slot:
    """One scalar of the arguments."""

    field: Field
    plain: Any
    """The value that the generator gives it."""
    is_required: bool
    is_planted: bool
    """Whether a marker is known or likely to be accepted."""
    style: Style | None
    position: int
    companions: tuple[Leaf, ...] = ()
    """What an optional object needs beside it."""
    stands_for: str = ""
    """The stem of the record's field that it sets, if that isn't its own."""

    @property
    def name(self) -> str:
        return self.field.name

    @cached_property
    def stem(self) -> str:
        """That of its object, where we made up the member's name. Beside `project`, `to_project` is the new one."""
        if self.stands_for or self.is_made_up:
            return self.stands_for or "_".join(self.field.parent_words)
        stem = stem_of(self.name)
        first, _, rest = stem.partition("_")
        return f"new_{rest}" if first in _DESTINATIONS and rest in map(stem_of, self.field.siblings) else stem

    @property
    def is_made_up(self) -> bool:
        """Whether it is a member of an object that takes any."""
        field = self.field
        return bool(field.parent_words) and not self.is_in_a_list and field.name not in field.siblings

    @property
    def takes_words(self) -> bool:
        return self.style == "line" or self.takes_lines

    @cached_property
    def takes_lines(self) -> bool:
        """Also where its schema has room for pages, or it is for a program and not for a code such as a country's."""
        has_room = count_of(self.field.schema, "maxLength", 0) >= _ROOM_FOR_PAGES and not self.field.is_path
        is_a_program = self.name == "code" and self.style is None and bool(re.search(r"[(=;{+]", str(self.plain)))
        return self.style == "body" or (has_room and "pattern" not in self.field.schema) or is_a_program

    @property
    def is_in_a_list(self) -> bool:
        return isinstance(self.field.location[-1], int)

    @property
    def list_at(self) -> Location | None:
        """Where the innermost list that it is in begins."""
        location = self.field.location
        return next((location[:at] for at in reversed(range(len(location))) if isinstance(location[at], int)), None)

    @property
    def item(self) -> str | int | None:
        """Its place in that list."""
        return None if self.list_at is None else self.field.location[len(self.list_at)]

    def as_second_item(self, of: Location | None = None) -> "Slot":
        """Of the innermost list, or of an outer one."""
        location, at = self.field.location, len(of or self.list_at or ())
        return replace(
            self, field=replace(self.field, location=(*location[:at], 1, *location[at + 1 :])), companions=()
        )

    @property
    def object_name(self) -> str:
        """For a member that we made up, the name of the object that it is in."""
        return str(self.field.location[-2])

    def as_member(self, name: str) -> "Slot":
        """Another member of the same object, where that takes any."""
        return replace(self, field=replace(self.field, location=(*self.field.location[:-1], name)), companions=())

    @property
    def default(self) -> Any:
        return self.field.schema.get("default")

    @cached_property
    def choices(self) -> list[Any]:
        """Its enum, with the default last, since a value that is also the default proves nothing."""
        listed = self.field.schema.get("enum")
        values = [value for value in listed if value is not None] if isinstance(listed, list) else []
        return sorted(values, key=lambda value: value == self.default)

    @cached_property
    def shape(self) -> Shape:
        field = self.field
        if "const" in field.schema or field_hints.asks_for_consent(field) or field_hints.is_a_switch(field):
            return "fixed"
        if self.choices:
            return "choice"
        if field.kind == "boolean":
            return "flag"
        if field.kind in ("integer", "number"):
            waits = takes_time(field.name) and not field_hints.is_a_stored_duration(field.operation, field.name)
            return "fixed" if field.is_reference or waits else "number"
        is_dated = re.search(r"[YJA]{4}-MM|ISO.?8601", field.prose) or re.match(r"\d{4}-\d\d-\d\d", str(self.plain))
        if is_dated and field.kind == "string":
            return "date"
        if field.kind != "string":
            return "fixed"
        if re.fullmatch(r"\d\d:\d\d(:00Z?)?", str(self.plain)):
            return "time"
        if self.takes(self._text(_SAMPLE)):
            return "text"
        # Without a digit it is more likely a currency or a country, of which only some exist.
        codes = {self._code(seed) for seed in "abc"}
        return "code" if len(codes) == 3 and re.search(r"\d", "".join(codes)) else "fixed"

    @property
    def unknown(self) -> str | int:
        """A key that no record has. It keeps to a pattern, or the server wouldn't look for it."""
        if self.field.kind != "string":
            return UNKNOWN_NUMBER
        nines = re.sub(r"\d", "9", self._code(ABSENT)) if self.shape == "code" else ABSENT
        return nines if self.takes(nines) else ABSENT

    def takes(self, value: Any) -> bool:
        return value in self.choices if self.choices else fits(value, self.field.schema, self.field.kind)

    def value(self, turn: int, token: str, *, is_modest: bool = False) -> Any:
        """The value for the record whose turn it is. Text holds `token`. A modest one is small, or in the past."""
        match self.shape:
            case "text":
                return self._text(token)
            case "code":
                return self._code(token)
            case "choice":
                return self.choices[turn % len(self.choices)]
            case "flag":
                return (turn % 2 == 0) != (self.default is True)
            case "number":
                return self._number(turn, is_small=is_modest or not _SIZES.isdisjoint(self.field.words))
            case "date":
                return self._date(turn, _PAST if is_modest else _FUTURE)
            case "time":
                return f"{self._hour}:{turn % 4 * 15:02}{self.plain[5:]}"
        return self.plain

    @property
    def _hour(self) -> str:
        """Later for each slot, as the day is, so that an end comes after its start."""
        return f"{min(22, 8 + self.position):02}"

    def _date(self, turn: int, years: range) -> str:
        year, month = divmod(turn, TURNS_A_YEAR)
        rest = self.plain[10:] if re.match(r"\d{4}-\d\d-\d\d", str(self.plain)) else ""
        day = f"13{rest[0]}{self._hour}{rest[3:]}" if rest[3:] else f"{min(28, 13 + self.position)}{rest}"
        return f"{years[year % len(years)]}-{_MONTHS[month]:02}-{day}"

    def _code(self, seed: str) -> str:
        """For a pattern or a length that leaves no room for a marker."""
        pattern = self.field.schema.get("pattern", r"[a-j]{2}\d{4}")
        codes = (matching(str(pattern), random.Random(seed), stretch) for stretch in (_CODE_LENGTH, 3, 1))
        return next((code for code in codes if code and self.takes(code)), str(self.plain))

    def _text(self, token: str) -> str:
        is_named_an_email = self.field.head == "email" and "@" in str(self.plain)
        if self.plain == addresses.EMAIL or self.field.schema.get("format") == "email" or is_named_an_email:
            return f"{token}@example.test"
        if self.plain == addresses.URL:
            return f"{addresses.URL}/{token}"
        if str(self.plain).startswith("/"):
            return f"/{token}"
        if self.field.is_path and (suffix := PurePosixPath(str(self.plain)).suffix):
            return token + suffix
        line = padded(token, count_of(self.field.schema, "minLength", 0))
        is_line = self.takes_words and self.takes(line) and not self.is_in_a_list
        return line if is_line else token if self.takes(token) else token.upper()

    def _number(self, turn: int, *, is_small: bool) -> float:
        whole = self.field.kind == "integer"
        wanted = _NUMBERS[turn % len(_NUMBERS)] + self.position + (0 if whole else 0.25)
        within = (number_within(self.field.schema, whole, (3 * turn + step) % 4) for step in (3, 2, 1, 0))
        least = number_within(self.field.schema, whole, 0)
        fitting = [value for step in _SMALL_NUMBERS if self.takes(value := least - 1 + step)]
        small = [fitting[(turn + self.position) % len(fitting)]] if len(fitting) >= _ENOUGH_NUMBERS else []
        large = [] if is_small else [wanted, *(value + wanted % 1 for value in small if fitting[_ENOUGH_NUMBERS + 2 :])]
        return next(
            (value for value in (*large, *small, *self._fraction(turn), *within) if self.takes(value)), self.plain
        )

    def _fraction(self, turn: int) -> list[float]:
        """For a range with too few whole numbers in it, such as that of a confidence."""
        least, greatest = (self.field.schema.get(end) for end in ("minimum", "maximum"))
        if self.field.kind != "number" or not (isinstance(least, int | float) and isinstance(greatest, int | float)):
            return []
        return [round(least + (greatest - least) * _SHARES[(turn + self.position) % len(_SHARES)], 2)]


def stem_of(name: str) -> str:
    """The same for dueDate, due_date and due_dates. An argument may lack the accents that its label has."""
    name = without_accents(name)
    return "_".join(stems(name)) if name.isascii() else name.casefold()


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))


def least_numbers(slots: Iterable[Slot]) -> dict[Slot, int]:
    """0 for each number that takes it, or else 1."""
    return {slot: value for slot in slots for value in (1, 0) if slot.shape == "number" and slot.takes(value)}


def named_in(slots: Iterable[Slot], text: str) -> list[Slot]:
    """Of several with one name, the outermost is meant."""
    named = [slot for slot in slots if re.search(rf"(?<![\w-]){re.escape(slot.name)}(?![\w-])", text)]
    outer = {slot.name for slot in named if len(slot.field.location) == 1}
    return [slot for slot in named if slot.name not in outer or len(slot.field.location) == 1]


def with_stem(slots: Iterable[Slot], stem: str) -> Slot | None:
    """The slot for that field. In an update, `new_title` is for `title`."""
    return next((slot for slot in slots if stem in (slot.stem, slot.stem.removeprefix("new_"))), None)
