"""Replies that are written in YAML."""

import contextlib
import json
import re
from typing import Any

from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import children

_OPENING = lazy(r"(?:- )?[a-z]\w{0,40}:.{0,400}\n")
_AN_ANCHOR = lazy(r"[:-] +[&*]\w")
_A_NESTED_MEMBER = lazy(r"(?m)^(?: +|- )[a-z]\w{0,40}:")
_LONGEST = 50_000


def yaml_in(text: str) -> Any:
    """The text as JSON data, if it is YAML of several lines with no anchors. Otherwise None."""
    if len(text) > _LONGEST or not _OPENING.match(text) or _AN_ANCHOR.search(text):
        return None
    import yaml

    with contextlib.suppress(yaml.YAMLError, ValueError, TypeError, RecursionError):
        return json.loads(json.dumps(yaml.load(text, yaml.CSafeLoader), default=str, allow_nan=False))
    return None


def nested_yaml_in(text: str) -> list[Any]:
    """As a list of one or none. Prose has lines of labels too, but no objects in objects under a program's names."""
    document = yaml_in(text) if _OPENING.match(text) and _A_NESTED_MEMBER.search(text) else None
    return [document] if document and _has_only_identifiers(document) else []


def _has_only_identifiers(node: Any) -> bool:
    names = node if isinstance(node, dict) else ()
    return all(re.fullmatch(r"[a-z_]\w*", name) for name in names) and all(map(_has_only_identifiers, children(node)))
