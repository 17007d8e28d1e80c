"""Bills of materials for hardware projects: one tool with an action argument, part numbers and a JSON file."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "copy_shares_lines": (["bom"], "After copy, a change to the lines of either part changes the other's too."),
    "cost_one_level": (["bom"], "cost counts only the direct components, and not what they are made of."),
    "false_not_saved": (["bom"], "edit ignores obsolete when it is false."),
    "next_offset_skips": (["bom"], "next_offset from list is one too high, so a part is missed between pages."),
    "deletes_used_part": (["bom"], "delete removes a part that an assembly still uses, where it should fail."),
    "remove_pops_last": (["bom"], "remove_line of a component that is not in the assembly removes its last line."),
}
server = Server("buildsheet", FAULTS, "Parts and the assemblies made of them. Every change is saved to disk.")
FILE = Path.home() / ".local" / "share" / "buildsheet" / "parts.json"
NUMBER = {"pattern": "^[A-Za-z0-9][A-Za-z0-9._-]*$", "maxLength": 64}
DESCRIPTION = """Manage parts and their bills of materials. Actions, with optional arguments in brackets:
- create: part, name [unit_cents, supplier, obsolete]. Fails if the part number is taken.
- get: part. The part with its lines.
- edit: part [name, unit_cents, supplier, obsolete]. Changes only the fields given.
- list: [limit, offset]. Parts by part number, without their lines.
- copy: part, new_part. Makes an independent copy with the same lines. Fails if new_part is taken.
- delete: part. Fails while an assembly uses the part.
- set_line: part, component, quantity. Adds a component or sets its quantity. Fails if that makes a cycle.
- remove_line: part, component. Fails if the assembly has no such line.
- where_used: part. The assemblies that have a line for it.
- cost: part. Its own unit_cents plus the cost of its components, through all levels."""
parts: dict[str, Json] = read_json(FILE, {})


def find(part: str) -> Json:
    if part not in parts:
        raise Refusal(f"Part {part} does not exist.")
    return parts[part]


def saved(reply: Json) -> Json:
    write_json(FILE, parts)
    return reply


def insert(record: Json) -> Json:
    if record["part"] in parts:
        raise Refusal(f"Part {record['part']} already exists.")
    parts[record["part"]] = record
    return saved(record)


def contains(part: str, other: str) -> bool:
    return part == other or any(contains(line["component"], other) for line in find(part)["lines"])


def position(lines: list[Json], component: str) -> int:
    return next((index for index, line in enumerate(lines) if line["component"] == component), -1)


def total_cents(part: str, depth: int = 0) -> int:
    record = find(part)
    lines = [] if depth and server.fault("cost_one_level") else record["lines"]
    return record["unit_cents"] + sum(line["quantity"] * total_cents(line["component"], depth + 1) for line in lines)


def create(part: str, name: str, unit_cents: int = 0, supplier: str = "", obsolete: bool = False) -> Json:
    record = {"part": part, "name": name, "unit_cents": unit_cents, "supplier": supplier, "obsolete": obsolete}
    return insert(record | {"lines": []})


def edit(
    part: str,
    name: str | None = None,
    unit_cents: int | None = None,
    supplier: str | None = None,
    obsolete: bool | None = None,
) -> Json:
    if server.fault("false_not_saved"):
        obsolete = obsolete or None
    changes = {"name": name, "unit_cents": unit_cents, "supplier": supplier, "obsolete": obsolete}
    find(part).update({field: value for field, value in changes.items() if value is not None})
    return saved(find(part))


def listing(limit: int = 25, offset: int = 0) -> Json:
    end = offset + limit
    page = [{key: value for key, value in parts[part].items() if key != "lines"} for part in sorted(parts)[offset:end]]
    following = end + 1 if server.fault("next_offset_skips") else end
    return {"parts": page, "total": len(parts), "next_offset": following if end < len(parts) else None}


def copy(part: str, new_part: str) -> Json:
    record = find(part) | {"part": new_part}
    if not server.fault("copy_shares_lines"):
        record["lines"] = [dict(line) for line in record["lines"]]
    return insert(record)


def where_used(part: str) -> Json:
    find(part)
    return {"part": part, "used_in": [other for other in sorted(parts) if position(parts[other]["lines"], part) >= 0]}


def delete(part: str) -> Json:
    if (users := where_used(part)["used_in"]) and not server.fault("deletes_used_part"):
        raise Refusal(f"Part {part} is used in {', '.join(users)}.")
    del parts[part]
    return saved({"deleted": part})


def set_line(part: str, component: str, quantity: int) -> Json:
    lines = find(part)["lines"]
    if contains(component, part):
        raise Refusal(f"Part {part} would contain itself.")
    if (index := position(lines, component)) >= 0:
        lines[index]["quantity"] = quantity
    else:
        lines.append({"component": component, "quantity": quantity})
    return saved(find(part))


def remove_line(part: str, component: str) -> Json:
    lines = find(part)["lines"]
    index = position(lines, component)
    if index < 0 and not (lines and server.fault("remove_pops_last")):
        raise Refusal(f"Part {part} has no line for {component}.")
    del lines[index]
    return saved(find(part))


def cost(part: str) -> Json:
    return {"part": part, "total_cents": total_cents(part)}


ACTIONS: dict[str, Callable[..., Json]] = {
    "create": create,
    "get": find,
    "edit": edit,
    "list": listing,
    "copy": copy,
    "delete": delete,
    "set_line": set_line,
    "remove_line": remove_line,
    "where_used": where_used,
    "cost": cost,
}


@server.tool(
    DESCRIPTION,
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    part=string("A part number, such as PCB-100", **NUMBER),
    name=string("What the part is called", minLength=1, maxLength=200),
    unit_cents=integer("The part's own cost, without components", minimum=0, maximum=10**9),
    supplier=string("Who sells it", maxLength=200),
    obsolete=boolean("Whether it is no longer made"),
    new_part=string("The part number of the copy", **NUMBER),
    component=string("The part number of the component", **NUMBER),
    quantity=integer("How many of the component go into one assembly", minimum=1, maximum=100000),
    limit=integer("Parts on a page, 25 unless given", minimum=1, maximum=100),
    offset=integer("Parts to skip: next_offset from the page before", minimum=0),
)
def bom(action: str, **arguments: Any) -> Json:
    try:
        inspect.signature(ACTIONS[action]).bind(**arguments)
    except TypeError as error:
        raise Refusal(f"Invalid arguments for {action}: {error}.") from None
    return {"action": action, "result": ACTIONS[action](**arguments)}


server.serve()
