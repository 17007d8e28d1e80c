"""A docstring's prose, and what it says of each parameter, in Google, NumPy, Sphinx or Epydoc style."""

import inspect
from typing import Any

import docstring_parser

from mcp_critic.model.vocabulary import JsonObject


def split_docstring(docstring: str | None) -> tuple[str, dict[str, str]]:
    text = inspect.cleandoc(docstring or "")
    if ":" not in text and "--" not in text:
        return text, {}
    try:
        # The parser dedents again, and would flatten a section that starts on the first line.
        parsed = docstring_parser.parse(f"\n{text}")
    except (docstring_parser.ParseError, IndexError, ValueError):
        return text, {}
    gap = "\n\n" if parsed.blank_after_short_description else "\n"
    prose = gap.join(part for part in (parsed.short_description, parsed.long_description) if part)
    return prose.strip(), {
        name.strip(): " ".join(parameter.description.split())
        for parameter in parsed.params
        if parameter.description
        for name in parameter.arg_name.split(",")
    }


def describe_arguments(schema: Any, documented: dict[str, str]) -> None:
    """Fills in the descriptions that the annotations didn't give."""
    properties: JsonObject = schema.get("properties", {})
    for name, description in documented.items():
        if isinstance(properties.get(name), dict):
            properties[name].setdefault("description", description)
