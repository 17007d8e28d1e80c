"""How the same tools look when they are written in the ways that are usual with the Python SDK.

- `objects`: a function returns its dict or its list, and raises when it refuses.
- `strings`: a function returns a string, with any JSON spelled out in it, and says "Error: ..." when it refuses.

In both, the arguments are described in the docstring, and one that may be left out may also be null.
"""

import json
from typing import Any

Json = dict[str, Any]


def definition_in_style(definition: Json) -> Json:
    schema = definition["inputSchema"]
    lines = [f"    {name}: {field.get('description', name)}" for name, field in schema["properties"].items()]
    properties = {
        name: _parameter(name, field, name in schema["required"]) for name, field in schema["properties"].items()
    }
    return {key: value for key, value in definition.items() if key != "outputSchema"} | {
        "description": "\n".join([definition["description"], *(["", "Args:", *lines] if lines else [])]),
        "inputSchema": {"type": "object", "properties": properties, "required": schema["required"]},
    }


def _parameter(name: str, field: Json, is_required: bool) -> Json:
    plain = {key: value for key, value in field.items() if key != "description"}
    nullable = {"anyOf": [plain, {"type": "null"}], "default": None}
    return (plain if is_required or "default" in field else nullable) | {"title": name.replace("_", " ").title()}


def without_nulls(arguments: Any, schema: Json) -> Any:
    """The SDK also passes over an argument that the function doesn't have."""
    if not isinstance(arguments, dict):
        return arguments
    return {name: value for name, value in arguments.items() if value is not None and name in schema["properties"]}


def result_in_style(style: str, reply: Any) -> Json:
    if style == "strings":
        reply = _spelled(reply)
    blocks = [{"type": "text", "text": _spelled(item)} for item in (reply if isinstance(reply, list) else [reply])]
    return {"content": blocks, "structuredContent": reply if isinstance(reply, dict) else {"result": reply}}


def refusal_in_style(style: str, tool: str, words: str) -> Json:
    if style == "strings" and not words.startswith("Invalid arguments"):
        return result_in_style(style, f"Error: {words.removeprefix('Error: ')}")
    return {"content": [{"type": "text", "text": f"Error executing tool {tool}: {words}"}], "isError": True}


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2)
