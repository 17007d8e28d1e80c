"""Markers: made-up words that we write, in order to find them again."""

import math
import random
import string
import uuid
from typing import Any

from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import strings_in

MARKER_PATTERN = r"mark[a-z]{5}zq"
_MARKER = lazy(MARKER_PATTERN)
_LONGEST_PADDED = 10_000


class Markers:
    """Words that occur nowhere else. They are all letters, so that trimming, slugs and most patterns spare them."""

    def __init__(self, seed: int | str) -> None:
        self._rng = random.Random(seed)

    def new(self) -> str:
        return f"mark{''.join(self._rng.choices(string.ascii_lowercase, k=5))}zq"

    def tag(self) -> str:
        """Eight letters that are no marker."""
        return "".join(self._rng.choices("bcdfghjklnpstvwx", k=8))

    def number(self) -> int:
        """One that is far past any id in use, and still fits into 32 bits."""
        return self._rng.randrange(1_900_000_000, 2_100_000_000)

    def uuid(self) -> str:
        return str(uuid.UUID(int=self._rng.getrandbits(128), version=4))


def markers_in(value: Any) -> list[str]:
    """Every marker in the strings of a JSON value, in lower case."""
    text = value if isinstance(value, str) else " ".join(strings_in(value))
    return list(dict.fromkeys(_MARKER.findall(text.lower())))


def between_markers(marker: str, middle: str = "") -> str:
    """A text whose beginning and end can both be found again."""
    return " ".join(filter(None, (marker, middle, ending_of(marker))))


def padded(marker: str, length: int) -> str:
    """As `between_markers`, with plain words in the middle until it has that length."""
    lacking = min(length, _LONGEST_PADDED) - len(between_markers(marker))
    return between_markers(marker, " ".join(["sample"] * math.ceil(lacking / len("sample "))))


def ending_of(marker: str) -> str:
    """The word that ends a text which begins with `marker`."""
    return marker.replace("mark", "end", 1)
