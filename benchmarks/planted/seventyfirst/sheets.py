"""A small workbook of sheets with named columns, saved as JSON."""

import csv
import io
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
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
    strings,
    write_json,
)

FAULTS = {
    "append_overwrites_last": (["appendRows"], "An append starts on the last used row and overwrites it."),
    "delete_one_too_many": (["deleteRows"], "One more row than the count is deleted."),
    "sort_as_text": (["sortSheet"], "Numbers are sorted as text, so 10 comes before 9."),
    "rename_not_saved": (["renameSheet"], "A rename isn't written to disk, so a restart straight after undoes it."),
    "csv_unquoted": (["exportCsv"], "Cells with commas, quotes or line breaks are not quoted."),
    "replace_first_only": (["findReplace"], "Only the first occurrence in each cell is replaced."),
    "add_wipes_sheet": (["addSheet"], "Adding a sheet with a name in use empties the old sheet."),
}
server = Server("gridbook", FAULTS, "A workbook that is saved after each change. Data rows are numbered from 1.")
FILE = Path.home() / "Documents" / "gridbook.json"
book: Json = read_json(FILE, {})
SHEET = string("Sheet name", minLength=1, maxLength=100)
COLUMN = string("Column header", minLength=1)
CELL = {"description": "Text, number or boolean", "anyOf": [{"type": kind} for kind in ("string", "number", "boolean")]}


def opened(sheet: str) -> Json:
    if sheet not in book:
        raise Refusal(f'Sheet "{sheet}" not found')
    return book[sheet]


def position(sheet: str, column: str) -> int:
    if column not in opened(sheet)["headers"]:
        raise Refusal(f'Sheet "{sheet}" has no column "{column}"')
    return book[sheet]["headers"].index(column)


def check_cell(value: Any) -> None:
    if not isinstance(value, str | int | float):
        raise Refusal("A cell holds text, a number or a boolean")


def save(**reply: Any) -> Json:
    write_json(FILE, book)
    return reply


@server.tool("Add a new, empty sheet.", ADDS, sheet=SHEET, headers=strings("Distinct column headers", minItems=1))
def addSheet(sheet: str, headers: list[str]) -> Json:
    if sheet in book and not server.fault("add_wipes_sheet"):
        raise Refusal(f'Sheet "{sheet}" already exists')
    if len(set(headers)) < len(headers):
        raise Refusal("Headers must be distinct")
    book[sheet] = {"headers": headers, "rows": []}
    return save(sheet=sheet, headers=headers)


@server.tool("List the sheets, with their headers and row counts.", READS)
def describeWorkbook() -> list[Json]:
    return [{"sheet": name, "headers": each["headers"], "rowCount": len(each["rows"])} for name, each in book.items()]


@server.tool("Rename a sheet. The new name must be free.", CHANGES, sheet=SHEET, newName=SHEET)
def renameSheet(sheet: str, newName: str) -> Json:
    opened(sheet)
    if newName in book:
        raise Refusal(f'Sheet "{newName}" already exists')
    book[newName] = book.pop(sheet)
    return {"sheet": newName} if server.fault("rename_not_saved") else save(sheet=newName)


@server.tool(
    "Append rows below the existing data. Short rows are padded with empty cells.",
    ADDS,
    sheet=SHEET,
    rows=array("Rows to add", items=array("Cells in column order", items=CELL), minItems=1),
)
def appendRows(sheet: str, rows: list[list[Any]]) -> Json:
    width, stored = len(opened(sheet)["headers"]), book[sheet]["rows"]
    for row in rows:
        if len(row) > width:
            raise Refusal(f"A row has {len(row)} cells, but the sheet has {width} columns")
        for value in row:
            check_cell(value)
    start = max(len(stored) - 1, 0) if server.fault("append_overwrites_last") else len(stored)
    stored[start:] = [row + [""] * (width - len(row)) for row in rows]
    return save(sheet=sheet, firstRow=start + 1, rowsAdded=len(rows))


@server.tool(
    "Read rows from a sheet.",
    READS,
    sheet=SHEET,
    startRow=integer("First row to read", minimum=1, default=1),
    maxRows=integer("Most rows to return", minimum=1, maximum=1000, default=100),
)
def readRows(sheet: str, startRow: int, maxRows: int) -> Json:
    rows = opened(sheet)["rows"]
    page = [{"row": number, "cells": cells} for number, cells in enumerate(rows, 1)][startRow - 1 :][:maxRows]
    return {"headers": book[sheet]["headers"], "rows": page, "rowCount": len(rows)}


@server.tool(
    "Write one cell of an existing row.",
    IDEMPOTENT,
    sheet=SHEET,
    row=integer("Row number", minimum=1),
    column=COLUMN,
    value=CELL,
)
def setCell(sheet: str, row: int, column: str, value: Any) -> Json:
    index = position(sheet, column)
    check_cell(value)
    if row > len(book[sheet]["rows"]):
        raise Refusal(f"Row {row} does not exist")
    book[sheet]["rows"][row - 1][index] = value
    return save(row=row, cells=book[sheet]["rows"][row - 1])


@server.tool(
    "Delete rows. The rows below move up.",
    CHANGES,
    sheet=SHEET,
    startRow=integer("First row to delete", minimum=1),
    count=integer("How many rows", minimum=1, default=1),
)
def deleteRows(sheet: str, startRow: int, count: int) -> Json:
    rows = opened(sheet)["rows"]
    if startRow + count - 1 > len(rows):
        raise Refusal(f"The sheet has only {len(rows)} rows")
    del rows[startRow - 1 : startRow + count - (0 if server.fault("delete_one_too_many") else 1)]
    return save(rowsDeleted=count)


@server.tool(
    "Sort a sheet in place by one column. Ascending order puts numbers, by value, before text.",
    IDEMPOTENT,
    sheet=SHEET,
    column=COLUMN,
    descending=boolean("Reverse the order", default=False),
)
def sortSheet(sheet: str, column: str, descending: bool) -> Json:
    index = position(sheet, column)

    def key(row: list[Any]) -> tuple[int, Any]:
        is_number = type(row[index]) in (int, float) and not server.fault("sort_as_text")
        return (0, row[index]) if is_number else (1, str(row[index]).casefold())

    book[sheet]["rows"].sort(key=key, reverse=descending)
    return save(rowsSorted=len(book[sheet]["rows"]))


@server.tool(
    "Replace every occurrence of some text in a sheet's text cells. Case-sensitive.",
    CHANGES,
    sheet=SHEET,
    find=string("Text to find", minLength=1),
    replacement=string("Text to put in its place"),
    preview=boolean("Only count the matching cells", default=False),
)
def findReplace(sheet: str, find: str, replacement: str, preview: bool) -> Json:
    cells = [(row, index) for row in opened(sheet)["rows"] for index, cell in enumerate(row) if isinstance(cell, str)]
    hits = [(row, index) for row, index in cells if find in row[index]]
    if preview:
        return {"cellsMatched": len(hits), "preview": True}
    for row, index in hits:
        row[index] = row[index].replace(find, replacement, 1 if server.fault("replace_first_only") else -1)
    return save(cellsMatched=len(hits), preview=False)


@server.tool("Return a sheet as standard CSV, with a header line.", READS, sheet=SHEET)
def exportCsv(sheet: str) -> str:
    lines = [opened(sheet)["headers"], *book[sheet]["rows"]]
    if server.fault("csv_unquoted"):
        return "".join(",".join(map(str, line)) + "\r\n" for line in lines)
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return text.getvalue()


server.serve()
