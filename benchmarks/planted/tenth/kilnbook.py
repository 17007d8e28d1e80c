"""A pottery's glaze sheets: Markdown files with front matter, in folders. Path ids, text replies, annotations."""

import json
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "append_drops_header": (["append_to_sheet"], "Appending to a sheet erases its properties."),
    "edit_every_match": (["edit_sheet"], "An edit replaces every occurrence instead of only the first."),
    "properties_trim_body": (["set_sheet_properties"], "Setting a property cuts the text at its first blank line."),
    "start_line_off": (["read_sheet"], "A line range starts one line late."),
    "copy_moves": (["duplicate_sheet"], "Duplicating a sheet removes the original."),
    "shelf_prefix": (["list_sheets"], "Listing a shelf includes the shelves whose names start with its name."),
}
server = Server("kilnbook", FAULTS, "Glaze sheets are Markdown files under the Kilnbook folder, sorted into shelves.")
ROOT = Path.home() / "Kilnbook"
NAME = "[A-Za-z0-9][A-Za-z0-9_-]{0,79}"
SHEET = string("The sheet, as name or shelf/name, without .md.", pattern=f"^({NAME}/)?{NAME}$")
PROPERTIES = {
    "clay": string("The clay body that the glaze fits."),
    "cone": integer("The firing cone.", minimum=0, maximum=14),
    "food_safe": boolean("Whether it passed a leach test."),
}


def path_of(sheet: str) -> Path:
    return ROOT / f"{sheet}.md"


def load(sheet: str) -> tuple[Json, str]:
    if not path_of(sheet).exists():
        raise Refusal(f"Sheet not found: {sheet}")
    header, body = path_of(sheet).read_bytes().decode().split("\n---\n", 1)
    pairs = (line.split(": ", 1) for line in header.split("\n")[1:])
    return {key: json.loads(value) for key, value in pairs}, body


def header_of(properties: Json) -> list[str]:
    return [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in properties.items()]


def save(sheet: str, properties: Json, body: str) -> None:
    path_of(sheet).parent.mkdir(parents=True, exist_ok=True)
    path_of(sheet).write_bytes("\n".join(["---", *header_of(properties), "---", body]).encode())


def require_free(sheet: str) -> None:
    if path_of(sheet).exists():
        raise Refusal(f"Sheet already exists: {sheet}")


@server.tool("Create a glaze sheet. Fails if it exists.", ADDS, sheet=SHEET, text=string("Markdown."), **PROPERTIES)
def create_sheet(sheet: str, text: str, **properties: object) -> str:
    require_free(sheet)
    save(sheet, properties, text)
    return f"Created {sheet}"


@server.tool(
    "Read a sheet's text, without its properties: all of it, or a range of lines.",
    READS,
    sheet=SHEET,
    start_line=integer("The first line to return, counting from 1.", minimum=1),
    line_count=integer("How many lines to return.", minimum=1),
)
def read_sheet(sheet: str, start_line: int | None = None, line_count: int | None = None) -> str:
    start = (start_line or 0) if server.fault("start_line_off") else (start_line or 1) - 1
    return "\n".join(load(sheet)[1].split("\n")[start:][:line_count])


@server.tool("Show a sheet's properties.", READS, sheet=SHEET)
def get_sheet_properties(sheet: str) -> str:
    return "\n".join(header_of(load(sheet)[0])) or "(no properties)"


@server.tool("Set the given properties of a sheet. Nothing else changes.", IDEMPOTENT, sheet=SHEET, **PROPERTIES)
def set_sheet_properties(sheet: str, **changes: object) -> str:
    properties, body = load(sheet)
    save(sheet, properties | changes, body.split("\n\n")[0] if server.fault("properties_trim_body") else body)
    return f"Updated {sheet}"


@server.tool("Add a paragraph at the end of a sheet.", ADDS, sheet=SHEET, text=string("Markdown.", minLength=1))
def append_to_sheet(sheet: str, text: str) -> str:
    properties, body = load(sheet)
    save(sheet, {} if server.fault("append_drops_header") else properties, f"{body}\n\n{text}" if body else text)
    return f"Appended to {sheet}"


@server.tool(
    "Replace the first occurrence of a passage in a sheet's text.",
    CHANGES,
    sheet=SHEET,
    old_text=string("The exact passage.", minLength=1),
    new_text=string("What replaces it."),
)
def edit_sheet(sheet: str, old_text: str, new_text: str) -> str:
    properties, body = load(sheet)
    if old_text not in body:
        raise Refusal("That passage is not in the sheet.")
    save(sheet, properties, body.replace(old_text, new_text, -1 if server.fault("edit_every_match") else 1))
    return f"Edited {sheet}"


@server.tool("Copy a sheet. Fails if the destination exists.", ADDS, sheet=SHEET, destination=SHEET)
def duplicate_sheet(sheet: str, destination: str) -> str:
    require_free(destination)
    save(destination, *load(sheet))
    if server.fault("copy_moves"):
        path_of(sheet).unlink()
    return f"Copied {sheet} to {destination}"


@server.tool("List the sheets by name.", READS, shelf=string("Only the sheets on this shelf.", pattern=f"^{NAME}$"))
def list_sheets(shelf: str = "") -> str:
    prefix = f"{shelf}/" if shelf and not server.fault("shelf_prefix") else shelf
    names = sorted(path.relative_to(ROOT).as_posix().removesuffix(".md") for path in ROOT.rglob("*.md"))
    return "\n".join(name for name in names if name.startswith(prefix)) or "(no sheets)"


@server.tool("Delete a sheet.", CHANGES, sheet=SHEET)
def delete_sheet(sheet: str) -> str:
    load(sheet)
    path_of(sheet).unlink()
    return f"Deleted {sheet}"


server.serve()
