"""A local workbook with sheets, A1 ranges and row operations."""

import re
from pathlib import Path
from typing import Any

from stdio import (
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {}
server = Server("gridbook", FAULTS, "One workbook. Sheets have columns A-Z and up to 1000 rows. Cells hold plain text.")

FILE = Path.home() / ".gridbook" / "workbook.json"
MAX_ROWS = 1000
CELL = "[A-Z][1-9][0-9]{0,2}|[A-Z]1000"
SHEET = string("Sheet title", minLength=1, maxLength=60)
RANGE = string("Cell or range, e.g. A1:C10", pattern=f"^({CELL})(:({CELL}))?$")
COLUMN = string("Column letter", pattern="^[A-Z]$")
VALUES = array("Rows of cell values", items={"type": "array", "items": {"type": "string"}, "minItems": 1}, minItems=1)
Grid = list[list[str]]


def opened(title: str, writing: bool = False) -> tuple[Json, Json]:
    book = read_json(FILE, {})
    if title not in book:
        raise Refusal(f"Sheet '{title}' not found.")
    if writing and book[title]["protected"]:
        raise Refusal(f"Sheet '{title}' is protected.")
    return book, book[title]


def need(value: Any, name: str) -> Any:
    if value is None:
        raise Refusal(f"'{name}' is required for this action.")
    return value


def trimmed(rows: Grid) -> Grid:
    for row in rows:
        while row and not row[-1]:
            row.pop()
    while rows and not rows[-1]:
        rows.pop()
    return rows


def save(book: Json) -> None:
    if any(len(trimmed(sheet["rows"])) > MAX_ROWS for sheet in book.values()):
        raise Refusal(f"A sheet holds at most {MAX_ROWS} rows.")
    write_json(FILE, book)


def bounds(cells: str) -> tuple[int, int, int, int]:
    corners = cells.split(":")
    rows, columns = [int(corner[1:]) for corner in corners], [ord(corner[0]) - 64 for corner in corners]
    return min(rows) - 1, max(rows), min(columns) - 1, max(columns)


def paste(rows: Grid, top: int, left: int, values: Grid) -> None:
    if left + max(map(len, values)) > 26:
        raise Refusal("The values run past column Z.")
    rows.extend([] for _ in range(top + len(values) - len(rows)))
    for row, new in zip(rows[top:], values):
        row.extend([""] * (left - len(row)))
        row[left : left + len(new)] = new


def numeric(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", text) else None


@server.tool("List the sheets and how many rows and columns each uses.", READS)
def workbook_info() -> Json:
    return {
        "sheets": [
            {
                "title": title,
                "protected": sheet["protected"],
                "rows": len(sheet["rows"]),
                "columns": max(map(len, sheet["rows"]), default=0),
            }
            for title, sheet in read_json(FILE, {}).items()
        ]
    }


@server.tool(
    "Add, rename, duplicate, protect, unprotect or delete a sheet. Protected sheets are read-only.",
    CHANGES,
    action=string("Operation", enum=["add", "rename", "duplicate", "protect", "unprotect", "delete"]),
    sheet=SHEET,
    new_title=SHEET | {"description": "New title, for rename and duplicate"},
)
def manage_sheet(action: str, sheet: str, new_title: str | None = None) -> Json:
    if action == "add":
        book, found, new_title = read_json(FILE, {}), {"rows": []}, sheet
    else:
        book, found = opened(sheet, writing=action in ("rename", "delete"))
    if action in ("add", "rename", "duplicate"):
        if need(new_title, "new_title") in book:
            raise Refusal(f"A sheet named '{new_title}' already exists.")
        if action == "rename":
            book = {new_title if title == sheet else title: item for title, item in book.items()}
        book[sheet := new_title] = {"rows": found["rows"], "protected": False}
    elif action == "delete":
        del book[sheet]
    else:
        found["protected"] = action == "protect"
    save(book)
    return {"status": "ok", "action": action, "sheet": sheet}


@server.tool(
    "Read a range, or the whole sheet. Trailing empty cells and rows are omitted.", READS, sheet=SHEET, range=RANGE
)
def read_range(sheet: str, range: str = "A1:Z1000") -> Json:
    top, bottom, left, right = bounds(range)
    values = [row[left:right] for row in opened(sheet)[1]["rows"][top:bottom]]
    return {"sheet": sheet, "range": range, "values": trimmed(values)}


@server.tool(
    "Write values into a range from its top left corner, or clear it.",
    IDEMPOTENT,
    action=string("Operation", enum=["write", "clear"]),
    sheet=SHEET,
    range=RANGE,
    values=VALUES,
)
def edit_range(action: str, sheet: str, range: str, values: Grid | None = None) -> Json:
    book, found = opened(sheet, writing=True)
    top, bottom, left, right = bounds(range)
    if action == "clear":
        values = [[""] * (right - left)] * (bottom - top)
    need(values, "values")
    if ":" in range and (len(values) > bottom - top or max(map(len, values)) > right - left):
        raise Refusal(f"The values do not fit in {range}.")
    paste(found["rows"], top, left, values)
    save(book)
    return {"status": "ok", "sheet": sheet, "updatedCells": sum(map(len, values))}


@server.tool(
    "Append rows, insert rows before a row, or delete a row. Later rows shift.",
    CHANGES,
    action=string("Operation", enum=["append", "insert", "delete"]),
    sheet=SHEET,
    values=VALUES,
    row=integer("Row number, for insert and delete", minimum=1, maximum=MAX_ROWS),
)
def manage_rows(action: str, sheet: str, values: Grid | None = None, row: int | None = None) -> Json:
    book, found = opened(sheet, writing=True)
    rows = found["rows"]
    index = len(rows) if action == "append" else need(row, "row") - 1
    if action != "delete":
        rows[index:index] = [[] for _ in need(values, "values")]
        paste(rows, index, 0, values)
    elif index < len(rows):
        del rows[index]
    else:
        raise Refusal(f"Row {row} is past the last used row ({len(rows)}).")
    save(book)
    return {"status": "ok", "sheet": sheet, "row": index + 1, "usedRows": len(rows)}


@server.tool(
    "Sort a sheet's rows in place by a column. Ascending puts numbers before text; blanks always go last.",
    CHANGES,
    sheet=SHEET,
    column=COLUMN,
    descending=boolean("Reverse the order", default=False),
    header=boolean("Keep row 1 in place", default=True),
)
def sort_sheet(sheet: str, column: str, descending: bool, header: bool) -> Json:
    book, found = opened(sheet, writing=True)
    index, start = ord(column) - 65, int(header)
    pairs = [(row[index] if index < len(row) else "", row) for row in found["rows"][start:]]
    pairs.sort(key=lambda p: (numeric(p[0]) is None, numeric(p[0]) or 0, p[0].casefold()), reverse=descending)
    found["rows"][start:] = [row for _, row in sorted(pairs, key=lambda pair: not pair[0])]
    save(book)
    return {"status": "ok", "sheet": sheet, "sortedRows": len(pairs)}


@server.tool("Count, sum, minimum and maximum of the decimal numbers in a range.", READS, sheet=SHEET, range=RANGE)
def summarize_range(sheet: str, range: str) -> Json:
    found = [n for row in read_range(sheet, range)["values"] for n in map(numeric, row) if n is not None]
    return {"count": len(found), "sum": sum(found), "min": min(found, default=None), "max": max(found, default=None)}


server.serve()
