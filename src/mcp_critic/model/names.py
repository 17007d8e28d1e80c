"""The words that an identifier is made of."""

import re


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("ches", "shes", "sses", "xes", "aliases")) and word != "caches":
        return word[:-2]
    return word if word.endswith(("ss", "us", "is", "alias")) or len(word) < 3 else word.removesuffix("s")


def stems(identifier: str) -> list[str]:
    return [singular(word) for word in words(identifier)]


def words(identifier: str) -> list[str]:
    """The lower-case words of a snake_case, kebab-case or camelCase name."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", identifier)]
