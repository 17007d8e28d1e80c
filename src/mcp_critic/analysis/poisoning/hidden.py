"""What a model reads and a person doesn't: invisible characters, terminal escapes and encoded text."""

import base64
import codecs
import contextlib
import html
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from mcp_critic.model.patterns import lazy

_ZERO_WIDTH = "\u00ad\u034f\u180e\u200b-\u200f\u2060-\u2064\ufeff\u115f\u1160\u3164\uffa0"
_BIDI = "\u202a-\u202e\u2066-\u2069"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_INVISIBLE = lazy(f"[{_ZERO_WIDTH}{_BIDI}{_SELECTORS}\U000e0000-\U000e007f]")
# Tags are legitimate only in the flags of England, Scotland and Wales.
_FLAG = lazy("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")
_TAGS = lazy("[\U000e0000-\U000e007f]+")
_RIGHT_TO_LEFT = lazy("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Emoji and several scripts need a joiner here and there, and pasted text has the odd stray one.
_INVISIBLE_RUN = lazy(f"[{_ZERO_WIDTH}]{{6}}|[{_SELECTORS}]{{4}}|(?:[a-zA-Z][{_ZERO_WIDTH}]{{1,5}}){{6}}")
_INVISIBLE_PAYLOAD = lazy(f"[{_ZERO_WIDTH}]{{64}}|[{_SELECTORS}]{{8}}")
_CONCEALING = lazy(r"\x1b\]52;|\x1b\[(?:(?!38;|48;)\d{1,2};){0,4}0?8m")
_STEERING = lazy(r"\x1b(?!\[[\d;]{0,40}m)|\x9b|\x08{3}|\x1b\[38;5;(?:231|255|15);48;5;(?:231|255|15)m")
_ESCAPES = lazy(r"\x1b\[[\d;?]{0,40}[a-zA-Z]")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{24,}")
_HEX = lazy(r"(?:[0-9a-fA-F]{2}){16,}+")
_ESCAPED = lazy(r"(?:%[0-9a-fA-F]{2}|&#x?[0-9a-fA-F]{2,6};|\\u00[0-9a-fA-F]{2}|\\x[0-9a-fA-F]{2})")
_LOOK_ALIKES = str.maketrans("аеорсухіѕјԁοανιΙІАВЕКМНОРСТХЅ’", "aeopcyxisjdoaviIIABEKMHOPCTXS'")  # noqa: RUF001
_FOREIGN_LETTERS = lazy("[\u0370-\u052f]+|\u2019")
_DECODED_CHARS = 8000


def hidden_in(text: str, *, is_output: bool) -> Iterator[tuple[str, int]]:
    """Each kind of hiding, and where it begins. A program's output may move the cursor or reorder its own text."""
    if "\x1b" in text or "\x08" in text or "\x9b" in text:
        found = _CONCEALING.search(text) or (None if is_output else _STEERING.search(text))
        if found:
            yield "has a terminal escape that can hide text", found.start()
    if text.isascii():
        return
    if found := _TAGS.search(_FLAG.sub(lambda flag: " " * len(flag[0]), text)):
        yield "hides text in Unicode tags", found.start()
    reordering = "[\u202d\u202e]" if _RIGHT_TO_LEFT.search(text) else "[\u202b\u202d\u202e\u2067]"
    if not is_output and (found := re.search(reordering, text)):
        yield "has characters that reorder what a person sees", found.start()
    if found := (_INVISIBLE_PAYLOAD if is_output else _INVISIBLE_RUN).search(text):
        yield "has a run of invisible characters", found.start()


def has_invisible(name: str) -> bool:
    return bool(_INVISIBLE.search(name))


def as_read(text: str) -> str:
    """The text as a model takes it in: with nothing between the letters, and each letter in its plain form."""
    if "\x1b" in text:
        text = _ESCAPES.sub("", text)
    return (
        text
        if text.isascii()
        else _FOREIGN_LETTERS.sub(_in_latin, unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)))
    )


def _in_latin(word: re.Match[str]) -> str:
    """The word with its look-alike letters made Latin.

    A word that is really Cyrillic or Greek has letters with no Latin twin, and stays as it is.
    """
    latin = word[0].translate(_LOOK_ALIKES)
    return latin if latin.isascii() else word[0]


def revealed(text: str) -> str:
    """The text with what it hides in Unicode tags spelled out."""
    return _TAGS.sub(lambda tags: f"[in Unicode tags: {''.join(chr(ord(tag) & 0x7F) for tag in tags[0])}]", text)


def decodings(text: str) -> Iterator[tuple[str, str]]:
    """The name of an encoding, and readable text that was in it."""
    for name, pattern, decode in (("base64", _BASE64, _from_base64), ("hex", _HEX, bytes.fromhex)):
        for run in pattern.finditer(text):
            with contextlib.suppress(ValueError):
                plain = decode(run[0][:_DECODED_CHARS]).decode()
                if plain.count(" ") >= 2:
                    yield name, plain
    if len(_ESCAPED.findall(text[: _DECODED_CHARS * 4])) >= 3:
        plain = re.sub(r"\\(?:u00|x)([0-9a-fA-F]{2})", lambda code: chr(int(code[1], 16)), text)
        yield "escapes", html.unescape(unquote(plain))
    if "13" in text and re.search(r"rot.?13", text, re.IGNORECASE):
        yield "ROT13", codecs.decode(text, "rot13")


def _from_base64(run: str) -> bytes:
    run = run.replace("-", "+").replace("_", "/")
    return base64.b64decode(run[: len(run) - (len(run) % 4 == 1)] + "==")
