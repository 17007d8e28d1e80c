"""The words that an identifier is made of."""

import functools
import re

import Stemmer  # type: ignore[import-not-found]

# An "es" after one of these is a syllable of its own, as in boxes.
_SIBILANTS = ("ch", "sh", "ss", "x")


@functools.lru_cache(maxsize=4096)
def singular(word: str) -> str:
    """`word` without a plural ending. The rest of what a stemmer cuts stays, or a heading would be a head."""
    # A stemmer can't be shared between threads.
    stem: str = Stemmer.Stemmer("english", 0).stemWord(word)
    if stem.endswith(_SIBILANTS) and word in (f"{stem}e", f"{stem}es"):
        return stem
    if stem == word or word.endswith("ss") or not word.endswith("s"):
        return word
    return word[:-3] + "y" if word.endswith("ies") and not stem.endswith("ie") else word[:-1]


def stems(identifier: str) -> list[str]:
    """The words of an identifier, each in the singular."""
    return [singular(word) for word in words(identifier)]


def words(identifier: str) -> list[str]:
    """The lower-case words of a snake_case, kebab-case or camelCase name."""
    return list(_known_words(identifier) if len(identifier) <= _LONGEST_REMEMBERED else _words(identifier))


def _words(identifier: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", identifier))


_LONGEST_REMEMBERED = 200
_known_words = functools.lru_cache(maxsize=4096)(_words)


def canonical_name(pypi_name: str) -> str:
    return re.sub(r"[-_.]+", "-", pypi_name).lower()
