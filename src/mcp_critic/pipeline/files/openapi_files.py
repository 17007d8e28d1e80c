"""Reading the file that --openapi names."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import msgspec
import yaml

from mcp_critic.analysis.yaml_loader import Loader
from mcp_critic.files import read_input
from mcp_critic.model.errors import UsageError
from mcp_critic.model.limits import MESSAGE_NESTING
from mcp_critic.model.openapi import OpenApiFile
from mcp_critic.model.text import one_line
from mcp_critic.model.values import children
from mcp_critic.surroundings.api.specification_paths import METHODS
from mcp_critic.surroundings.api.specification_schemas import resolved
from mcp_critic.targets import jsonc

_WHAT = "an OpenAPI 3 or Swagger 2 specification"
_MOST_VALUES = 5_000_000


def read_openapi(path: Path) -> OpenApiFile:
    """Raises UsageError for a file that is no specification, or of which no operation can be read."""
    if re.match(r"https?:/", str(path)):
        raise UsageError("--openapi takes a file, and fetches nothing. Download the specification first.")
    text = read_input(path, _WHAT)
    if text.lstrip().startswith("<"):
        raise UsageError(f"{path} is a web page or XML. Give the JSON or YAML file of {_WHAT}.")
    try:
        document = _parsed(text)
        _check_size(document, path)
        encoded = json.dumps(document, allow_nan=False, ensure_ascii=False).encode(errors="replace")
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {error.lineno}, column {error.colno}: {error.msg}. Correct the JSON.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        fix = "Indent with spaces" if mark and text[mark.index :].startswith("\t") else "Correct the YAML"
        raise UsageError(f"{place}: {one_line(str(problem))}. {fix}.") from None
    except (RecursionError, ValueError, TypeError):
        raise UsageError(f"{path} is nested too deeply, or holds a value that JSON can't carry. Correct it.") from None
    _check_version(document, path)
    _check_paths(document, path)
    return OpenApiFile(str(path), hashlib.sha256(encoded).hexdigest(), encoded)


def _parsed(text: str) -> Any:
    if not text.lstrip().startswith(("{", "//", "/*")):
        return yaml.load(text, Loader)
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return jsonc.loads(text)


def _check_size(document: Any, path: Path) -> None:
    """An alias costs a few bytes in the file, and everything that it stands for once it is written out."""
    level, values = [document] if isinstance(document, list | dict) else [], 0
    for _ in range(MESSAGE_NESTING):
        values += sum(map(len, level))
        if values > _MOST_VALUES:
            raise UsageError(f"{path} holds over {_MOST_VALUES:,} values, with its aliases written out. Use $ref.")
        level = [child for node in level for child in children(node) if isinstance(child, list | dict)]
    if level:
        raise RecursionError


def _check_version(document: Any, path: Path) -> None:
    if not isinstance(document, dict) or document.keys().isdisjoint(("openapi", "swagger")):
        raise UsageError(f"{path} has no top-level 'openapi' or 'swagger' field. Give {_WHAT}.")
    field, major = ("openapi", "3") if "openapi" in document else ("swagger", "2")
    if (version := str(document[field])).partition(".")[0].strip() != major:
        raise UsageError(f"{path} says {field}: {one_line(version, 20)}. Convert it to {_WHAT}.")


def _check_paths(document: dict[str, Any], path: Path) -> None:
    paths = document.get("paths")
    listed = paths.items() if isinstance(paths, dict) else ()
    items = {name: resolved(document, item) for name, item in listed if str(name).startswith("/")}
    if lost := next((name for name, item in items.items() if item is None), None):
        raise UsageError(
            f"In {path}, the $ref of {one_line(lost, 80)} leads out of the file, or nowhere. "
            "Bundle the specification into one file."
        )
    if not any(item and not item.keys().isdisjoint(METHODS) for item in items.values()):
        raise UsageError(f"{path} has no operation under 'paths'. Give the file that lists the API's requests.")
