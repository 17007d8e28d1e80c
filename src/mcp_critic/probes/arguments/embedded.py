"""Values that are a document inside a string: JSON, XML, or a file in base64."""

import base64
import contextlib
import json
import re
from collections.abc import Iterator
from itertools import islice

from mcp_critic.analysis.fields import Field
from mcp_critic.analysis.prose import quoted_in
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.workspace.fixtures import example_of

# The second part is how Python's parser complains, which never says JSON.
_JSON = lazy(r"(?<![.\w])json(?![\w])(?! ?(path|file|pointer))|line \d+ column \d+ \(char \d+\)", re.I | re.ASCII)
_SAID_TO_BE_JSON = lazy(
    r"^\W*(an? |the |valid )*json\b(?! ?(path|file|pointer))|\bjson[ -](string|encoded|object|array|formatted)|"
    r"\b(as|in|stringified|serialized) (an? |valid )?json\b(?! file)",
    re.IGNORECASE,
)
_ARRAY = lazy(r"\b(array|list)\b", re.IGNORECASE)
_TAG = lazy(r"<([A-Za-z][\w:.-]{0,40})>")
_MOST_OPENINGS = 20


def holds_json(field: Field) -> bool:
    is_declared = field.schema.get("contentMediaType") == "application/json" or "contentSchema" in field.schema
    return is_declared or field.head == "json" or bool(_SAID_TO_BE_JSON.search(field.prose))


def asks_for_json(error: str) -> bool:
    return bool(_JSON.search(error))


def json_texts(said: str, word: str) -> list[str]:
    """JSON that may suit a field, from what was `said` about it. `word` is the text to put in it."""
    keys = [key for key in quoted_in(said) if key.isidentifier()] or ["name"]
    record = dict.fromkeys(keys, word)
    arrays = [[record], [word], [[word]]]
    shapes = [*arrays, record] if _ARRAY.search(said) else [record, *arrays]
    return list(dict.fromkeys(json.dumps(value) for value in (*islice(_examples(said), 2), *shapes)))


def _examples(text: str) -> Iterator[object]:
    end = 0
    for opening in islice(re.finditer(r"[{\[]", text), _MOST_OPENINGS):
        with contextlib.suppress(ValueError, RecursionError):
            if opening.start() >= end:
                value, end = json.JSONDecoder().raw_decode(text, opening.start())
                yield from [value] if value else []


def xml_texts(said: str, word: str) -> list[str]:
    """An element of the first tag that a text about XML names."""
    tags = _TAG.findall(said) if "xml" in said.lower() else []
    return [f"<{tag}>{word}</{tag}>" for tag in tags[:1]]


def encoded_file(suffix: str) -> str:
    return base64.b64encode(example_of(suffix)).decode()
