"""The protocol, argument checks and JSON files that the planted servers share.

Start a server from this folder: `python3 -m first.tasks` is healthy, and `python3 -m first.tasks FAULT...` has faults.
With `--style=NAME`, it presents its tools in one of the ways in styles.py.
"""

import inspect
import json
import math
import re
import sys
import threading
from collections.abc import Callable
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from styles import definition_in_style, refusal_in_style, result_in_style, without_nulls

Json = dict[str, Any]
VERSIONS = ("2025-11-25", "2025-06-18")
TYPES = {
    "string": [str],
    "integer": [int],
    "number": [int, float],
    "boolean": [bool],
    "array": [list],
    "object": [dict],
}
READS = {"readOnlyHint": True, "openWorldHint": False}
ADDS = {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False}
CHANGES = {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": False}
IDEMPOTENT = {**CHANGES, "idempotentHint": True}


class Refusal(Exception):
    """A failure that the caller is told of, with isError."""


def schema_of(kind: str) -> Callable[..., Json]:
    return lambda description, **more: {"type": kind, "description": description, **more}


string, integer, number, boolean, array, mapping = map(schema_of, TYPES)


def strings(description: str, **more: Any) -> Json:
    return array(description, items={"type": "string", "minLength": 1}, **more)


def checked(value: Any, schema: Json, name: str) -> Any:
    """The value with its defaults filled in, if it fits the schema."""
    if schema.get("type") == "integer" and isinstance(value, float) and value.is_integer():
        value = int(value)
    if "type" in schema and type(value) not in TYPES[schema["type"]]:
        raise Refusal(f"Invalid arguments: {name} must be of type {schema['type']}.")
    if problem := problem_with(value, schema):
        raise Refusal(f"Invalid arguments: {name} {problem}.")
    if "items" in schema:
        return [checked(item, schema["items"], f"an item of {name}") for item in value]
    if "properties" not in schema:
        return value
    known = schema["properties"]
    if missing := [key for key in schema.get("required", []) if key not in value]:
        raise Refusal(f"Invalid arguments: {', '.join(missing)} is required.")
    if unknown := [key for key in value if key not in known]:
        raise Refusal(f"Invalid arguments: {', '.join(unknown)} is not a known field.")
    defaults = {key: field["default"] for key, field in known.items() if "default" in field}
    return {key: checked(item, known[key], key) for key, item in (defaults | value).items()}


def problem_with(value: Any, schema: Json) -> str | None:
    if value not in schema.get("enum", [value]):
        return f"must be one of {', '.join(schema['enum'])}"
    if type(value) in (int, float) and not schema.get("minimum", -(2**53)) <= value <= schema.get("maximum", 2**53):
        return "is out of range"
    if isinstance(value, list) and len(value) < schema.get("minItems", 0):
        return "has too few items"
    if not isinstance(value, str):
        return None
    if not schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", math.inf):
        return "is too long" if value else "must not be empty"
    if re.search("[\0\ud800-\udfff]", value):
        return "must be valid text"
    if "pattern" in schema and not re.fullmatch(schema["pattern"], value):
        return f"must match {schema['pattern']}"
    return "must be a date, as YYYY-MM-DD" if schema.get("format") == "date" and not is_date(value) else None


def is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def read_json(path: Path, empty: Any) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else empty


def write_json(path: Path, data: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{threading.get_ident()}.tmp")
    draft.write_text(json.dumps(data, indent=2))
    draft.replace(path)


class Server:
    """Answers one call at a time, unless it is served in parallel."""

    def __init__(self, name: str, faults: Json, instructions: str = "", structured: bool = False) -> None:
        self.name, self.faults, self.instructions, self.structured = name, faults, instructions, structured
        self.tools: dict[str, tuple[Json, Callable[..., Any]]] = {}
        self.output = threading.Lock()
        self.style = next((word.removeprefix("--style=") for word in sys.argv if word.startswith("--style=")), "")
        self.planted = [word for word in sys.argv[1:] if not word.startswith("--style=")]
        for unknown in {*self.planted} - {*faults}:
            sys.exit(f"{name} has no fault {unknown}. Choose from {', '.join(faults)}.")

    def fault(self, name: str) -> bool:
        assert name in self.faults, name
        return name in self.planted

    def tool(self, description: str, hints: Json | None = None, output: Json | None = None, /, **fields: Json) -> Any:
        """Offer a function as a tool. Its parameters without a default, there or in the schema, are required."""

        def register(function: Callable[..., Any]) -> Callable[..., Any]:
            parameters = inspect.signature(function).parameters
            plain = [key for key in fields if key in parameters and parameters[key].default is inspect.Parameter.empty]
            required = [key for key in plain if "default" not in fields[key]]
            schema = {"type": "object", "properties": fields, "required": required, "additionalProperties": False}
            definition = {"name": function.__name__, "description": description, "inputSchema": schema}
            extras = {key: value for key, value in (("annotations", hints), ("outputSchema", output)) if value}
            self.tools[function.__name__] = (definition | extras, function)
            return function

        return register

    def call(self, name: str, arguments: Any) -> Json:
        definition, function = self.tools[name]
        schema = definition["inputSchema"]
        arguments = without_nulls(arguments, schema) if self.style else arguments
        try:
            reply = function(**checked(arguments, schema, "arguments"))
        except Exception as error:  # as the SDKs do
            if self.style:
                return refusal_in_style(self.style, name, str(error))
            return {"content": [{"type": "text", "text": str(error)}], "isError": True}
        if self.style:
            return result_in_style(self.style, reply)
        text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
        return {"content": [{"type": "text", "text": text}]} | ({"structuredContent": reply} if self.structured else {})

    def answer(self, method: str, params: Any) -> Json:
        if not isinstance(params, dict) or (method == "tools/list" and params.get("cursor")):
            return {"error": {"code": -32602, "message": "Invalid params"}}
        if method == "initialize":
            version = params["protocolVersion"] if params.get("protocolVersion") in VERSIONS else VERSIONS[0]
            info = {"name": self.name, "version": "1.0.0"}
            result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
            return {"result": result | ({"instructions": self.instructions} if self.instructions else {})}
        if method == "ping":
            return {"result": {}}
        if method == "tools/list":
            tools = [definition_in_style(own) if self.style else own for own, _ in self.tools.values()]
            return {"result": {"tools": tools}}
        if method != "tools/call":
            return {"error": {"code": -32601, "message": "Method not found"}}
        if str(params.get("name")) not in self.tools:
            return {"error": {"code": -32602, "message": f"Unknown tool: {params.get('name')}"}}
        return {"result": self.call(params["name"], params.get("arguments", {}))}

    def handle(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return self.send(None, {"error": {"code": -32700, "message": "Parse error"}})
        if not isinstance(message, dict):
            return self.send(None, {"error": {"code": -32600, "message": "Invalid request"}})
        if "id" not in message or "result" in message or "error" in message:
            return None
        if message.get("jsonrpc") != "2.0" or not isinstance(message.get("method"), str):
            return self.send(message["id"], {"error": {"code": -32600, "message": "Invalid request"}})
        return self.send(message["id"], self.answer(message["method"], message.get("params", {})))

    def send(self, id: Any, body: Json) -> None:
        with self.output:
            print(json.dumps({"jsonrpc": "2.0", "id": id, **body}), flush=True)

    def serve(self, parallel: bool = False) -> None:
        for line in filter(bytes.strip, sys.stdin.buffer):
            if parallel:
                threading.Thread(target=self.handle, args=(line,)).start()
            else:
                self.handle(line)
