"""Files of test cases, in YAML or JSON."""

import io
import json
import os
from pathlib import Path
from typing import Any

import msgspec
from ruamel.yaml import YAML, MappingNode, Node, SequenceNode
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from mcp_critic.files import read_input, write_atomic
from mcp_critic.model.cases import Scenario
from mcp_critic.model.errors import UsageError
from mcp_critic.model.limits import MESSAGE_NESTING, MESSAGE_VALUES
from mcp_critic.model.text import one_line, sentence
from mcp_critic.model.values import Route, children
from mcp_critic.rules.case_format import BadCase, read_case
from mcp_critic.targets import jsonc

FORMAT_VERSION = 1


class _Constructor(SafeConstructor):
    """JSON has no dates, so they stay as they were written."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
_Constructor.add_constructor("tag:yaml.org,2002:value", SafeConstructor.construct_yaml_str)


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    return yaml


def read_cases(path: Path) -> tuple[Scenario, ...]:
    text = read_input(path, "a file of test cases").replace("\r\n", "\n").replace("\r", "\n")
    is_json = path.suffix.lower() in (".json", ".jsonc") or text.lstrip().startswith(("//", "/*"))
    try:
        return _cases_in(_parsed(text, is_json))
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {error.lineno}, column {error.colno}: {error.msg}. Correct the JSON.") from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        problem = str(getattr(error, "problem", None) or getattr(error, "reason", "")).partition(" with value")[0]
        raise UsageError(f"{path}, line {line}: {one_line(problem)}. Correct the YAML.") from None
    except BadCase as error:
        line = _line_of(error.route, jsonc.blanked(text).replace("\t", " ") if is_json else text)
        raise UsageError(f"{path}, line {line}: {sentence(str(error))}") from None
    except (RecursionError, ValueError, TypeError):
        raise UsageError(f"{path} is nested too deeply, or holds a value that JSON can't carry. Correct it.") from None


def _parsed(text: str, is_json: bool) -> Any:
    document = jsonc.loads(text) if is_json else _yaml().load(text)
    # An alias costs a few bytes in the file, and everything that it stands for once it is written out.
    level, values = [document], 0
    for _ in range(MESSAGE_NESTING):
        values += sum(len(node) for node in level if isinstance(node, list | dict))
        if values > MESSAGE_VALUES:
            raise BadCase((), f"it holds over {MESSAGE_VALUES:,} values, with its aliases written out. Split it")
        level = [child for node in level for child in children(node)]
    if level:
        raise RecursionError
    return json.loads(json.dumps(document, allow_nan=False, ensure_ascii=False).encode())


def _cases_in(document: Any) -> tuple[Scenario, ...]:
    route: Route = ()
    if isinstance(document, dict):
        if str(document.get("version", FORMAT_VERSION)) != str(FORMAT_VERSION):
            raise BadCase(
                ("version",), f"this mcp-critic reads version {FORMAT_VERSION}. If the file is newer, upgrade"
            )
        if unknown := [key for key in document if key not in ("version", "cases", "$schema") and key[:2] != "x-"]:
            raise BadCase((unknown[0],), f"'{one_line(unknown[0], 40)}' is unknown here. List the cases under 'cases'")
        document, route = document.get("cases"), ("cases",)
    if not isinstance(document, list) or not document:
        raise BadCase(route, "there are no cases. List them under 'cases', each with a tool or with steps")
    cases = []
    for index, written in enumerate(document):
        try:
            cases.append(read_case(written, f"case {index + 1}"))
        except BadCase as error:
            raise BadCase((*route, index, *error.route), str(error)) from None
    return tuple(cases)


def _line_of(route: Route, text: str) -> int:
    """Passes over the parts of the route that a short form left out."""
    try:
        node: Node | None = _yaml().compose(text)
    except (YAMLError, RecursionError):
        return 1
    line = node.start_mark.line if node else 0
    for step in route:
        found = []
        if isinstance(node, MappingNode):
            found = [(key, value) for key, value in node.value if key.value == step]
        elif isinstance(node, SequenceNode) and isinstance(step, int):
            found = [(item, item) for item in node.value[step : step + 1]]
        if found:
            line, node = found[0][0].start_mark.line, found[0][1]
    return int(line) + 1


def check_destination(path: Path) -> None:
    """Before the run, so that its cases are not lost after it."""
    folder = next(one for one in path.absolute().parents if os.path.lexists(one))
    if path.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UsageError(f"Can't write the file {path}. Give --save-tests a file's name in a writable folder.")


def write_cases(path: Path, cases: list[Scenario]) -> None:
    """A file that is replaced may have been edited by hand, so it is kept beside the new one."""
    document = {"version": FORMAT_VERSION, "cases": json.loads(msgspec.json.encode(cases))}
    if path.suffix.lower() in (".json", ".jsonc"):
        data = json.dumps(document, indent=2, ensure_ascii=False).encode() + b"\n"
    else:
        yaml, buffer = _yaml(), io.BytesIO()
        yaml.default_flow_style, yaml.width = False, 1 << 20
        yaml.representer.sort_base_mapping_type_on_output = False
        yaml.dump(document, buffer)
        data = buffer.getvalue()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and (old := path.read_bytes()) != data:
            write_atomic(path.with_name(f"{path.name}.bak"), old)
        write_atomic(path, data)
    except OSError as error:
        raise UsageError(f"Can't write {path}: {error.strerror}. The cases are in the report's evidence.") from error
