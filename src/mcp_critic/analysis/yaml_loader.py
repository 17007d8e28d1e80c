"""Reading YAML 1.2, in which no, on, 12:30 and a date are text."""

import re
from typing import Any

import yaml

_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?",
    "merge": r"<<",
}


class Loader(yaml.composer.Composer, yaml.CSafeLoader):
    """libyaml's parser, since specifications run to megabytes. Its own composer would crash on deep nesting."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def __init__(self, text: str) -> None:
        yaml.CSafeLoader.__init__(self, text)
        yaml.composer.Composer.__init__(self)


for _tag, _pattern in _SCALARS.items():
    Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"({_pattern})\Z"), None)


def has_anchors_or_tags(text: str) -> bool:
    """With those, a short text can stand for a huge value, or for one that can't be built."""
    return any(getattr(event, "anchor", None) or getattr(event, "tag", None) for event in yaml.parse(text, Loader))
