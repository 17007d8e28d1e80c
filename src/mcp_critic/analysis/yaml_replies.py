"""Replies that are written in YAML."""

import contextlib
import json
import re
from typing import Any

from mcp_critic.model.limits import MESSAGE_NESTING
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import children, depth

_OPENING = lazy(r"(?:- )?[a-z]\w{0,40}:.{0,400}\n")
_A_NESTED_MEMBER = lazy(r"(?m)^(?: {1,80}|- )[a-z]\w{0,40}:")
_LONGEST = 50_000


def yaml_in(text: str) -> Any:
    """The text as JSON data, if it is plain YAML of several lines. Otherwise None."""
    if len(text) > _LONGEST or not _OPENING.match(text):
        return None
    import yaml

    from mcp_critic.analysis.yaml_loader import Loader, has_anchors_or_tags

    with contextlib.suppress(yaml.YAMLError, ValueError, TypeError, RecursionError):
        document = None if has_anchors_or_tags(text) else yaml.load(text, Loader)
        return json.loads(json.dumps(document, allow_nan=False)) if depth(document) <= MESSAGE_NESTING else None
    return None


def nested_yaml_in(text: str) -> list[Any]:
    """As a list of one or none. Prose has lines of labels too, but no objects in objects under a program's names."""
    document = yaml_in(text) if _A_NESTED_MEMBER.search(text[:_LONGEST]) else None
    # In text that was written by hand, what follows a # is no comment.
    is_whole = document and text.count("#") == json.dumps(document).count("#")
    return [document] if is_whole and _has_only_identifiers(document) else []


def _has_only_identifiers(node: Any) -> bool:
    names = node if isinstance(node, dict) else ()
    return all(re.fullmatch(r"[a-z_][\w-]*", name) for name in names) and all(
        map(_has_only_identifiers, children(node))
    )
