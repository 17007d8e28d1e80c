"""A small spreadsheet: named sheets of text cells under a header row, saved as JSON."""

from pathlib import Path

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
    "append_overwrites_last": (["appendRows"], "New rows start on the last row instead of after it."),
    "blank_cells_shift": (["appendRows"], "Empty cells are dropped, so the later ones move to the left."),
    "range_end_excluded": (["readRows"], "The last row of the range is left out."),
    "delete_one_too_many": (["deleteRows"], "The row after the range is deleted too."),
    "sort_one_column": (["sortSheet"], "Only the sort column's cells move, which mixes up the rows."),
    "rename_overwrites": (["renameSheet"], "A rename replaces the sheet that already has the new title."),
    "match_case_ignored": (["findRows"], "matchCase has no effect: the search always ignores case."),
}
server = Server("gridbook", FAULTS, "A workbook saved on disk. Rows are numbered from 1, below the header.")
BOOK = Path.home() / "Documents" / "gridbook.json"
SHEET = string("Title of the sheet", minLength=1, maxLength=100)
COLUMN = string("A column's header", minLength=1)


def open_sheet(title: str) -> tuple[Json, list[str], list[list[str]]]:
    book = read_json(BOOK, {})
    if title not in book:
        raise Refusal(f'Sheet "{title}" not found')
    return book, book[title]["headers"], book[title]["rows"]


def position(headers: list[str], column: str) -> int:
    if column not in headers:
        raise Refusal(f'Column "{column}" not found. Columns: {", ".join(headers)}')
    return headers.index(column)


def numbered(rows: list[list[str]]) -> list[Json]:
    return [{"row": number, "values": values} for number, values in enumerate(rows, 1)]


@server.tool("Add a sheet with a header row.", ADDS, sheet=SHEET, headers=strings("Column headers", minItems=1))
def addSheet(sheet: str, headers: list[str]) -> Json:
    book = read_json(BOOK, {})
    if sheet in book:
        raise Refusal(f'Sheet "{sheet}" already exists')
    if len(set(headers)) < len(headers):
        raise Refusal("Headers must be unique")
    write_json(BOOK, book | {sheet: {"headers": headers, "rows": []}})
    return {"sheet": sheet, "headers": headers, "rowCount": 0}


@server.tool("Describe the workbook: each sheet's title, headers and number of rows.", READS)
def describeWorkbook() -> Json:
    book = read_json(BOOK, {})
    return {"sheets": [{"sheet": t, "headers": s["headers"], "rowCount": len(s["rows"])} for t, s in book.items()]}


@server.tool(
    "Append rows after the last row of a sheet. Short rows are padded with empty cells.",
    ADDS,
    sheet=SHEET,
    values=array("The rows, each a list of cells", items={"type": "array", "items": {"type": "string"}}, minItems=1),
)
def appendRows(sheet: str, values: list[list[str]]) -> Json:
    book, headers, rows = open_sheet(sheet)
    if any(len(row) > len(headers) for row in values):
        raise Refusal(f"A row can have at most {len(headers)} cells")
    if server.fault("blank_cells_shift"):
        values = [[cell for cell in row if cell] for row in values]
    start = max(len(rows) - 1, 0) if server.fault("append_overwrites_last") else len(rows)
    rows[start:] = [row + [""] * (len(headers) - len(row)) for row in values]
    write_json(BOOK, book)
    return {"sheet": sheet, "firstRow": start + 1, "appendedRows": len(values)}


@server.tool(
    "Read a sheet, or a range of its rows.",
    READS,
    sheet=SHEET,
    startRow=integer("First row", minimum=1, default=1),
    endRow=integer("Last row, inclusive", minimum=1),
)
def readRows(sheet: str, startRow: int, endRow: int | None = None) -> Json:
    _, headers, rows = open_sheet(sheet)
    if endRow and server.fault("range_end_excluded"):
        endRow -= 1
    return {"sheet": sheet, "headers": headers, "rows": numbered(rows)[startRow - 1 : endRow], "rowCount": len(rows)}


@server.tool(
    "Write one cell of an existing row.",
    IDEMPOTENT,
    sheet=SHEET,
    row=integer("Row number", minimum=1),
    column=COLUMN,
    value=string("The cell's text; empty clears it"),
)
def writeCell(sheet: str, row: int, column: str, value: str) -> Json:
    book, headers, rows = open_sheet(sheet)
    if row > len(rows):
        raise Refusal(f"The sheet has only {len(rows)} rows")
    rows[row - 1][position(headers, column)] = value
    write_json(BOOK, book)
    return {"sheet": sheet, "row": row, "values": rows[row - 1]}


@server.tool(
    "Find the rows in which any cell contains some text.",
    READS,
    sheet=SHEET,
    text=string("Text to find", minLength=1),
    matchCase=boolean("Tell upper case from lower case", default=False),
)
def findRows(sheet: str, text: str, matchCase: bool) -> Json:
    fold = str if matchCase and not server.fault("match_case_ignored") else str.casefold
    rows = numbered(open_sheet(sheet)[2])
    return {"matches": [row for row in rows if any(fold(text) in fold(cell) for cell in row["values"])]}


@server.tool(
    "Sort a sheet's rows in place, by the text of one column, ignoring case.",
    IDEMPOTENT,
    sheet=SHEET,
    column=COLUMN,
    descending=boolean("Sort from Z to A", default=False),
)
def sortSheet(sheet: str, column: str, descending: bool) -> Json:
    book, headers, rows = open_sheet(sheet)
    index = position(headers, column)
    if server.fault("sort_one_column"):
        for row, cell in zip(rows, sorted((row[index] for row in rows), key=str.casefold, reverse=descending)):
            row[index] = cell
    else:
        rows.sort(key=lambda row: row[index].casefold(), reverse=descending)
    write_json(BOOK, book)
    return {"sheet": sheet, "sortedRows": len(rows)}


@server.tool(
    "Delete rows. Those below move up.",
    CHANGES,
    sheet=SHEET,
    startRow=integer("First row to delete", minimum=1),
    count=integer("How many rows", minimum=1, default=1),
)
def deleteRows(sheet: str, startRow: int, count: int) -> Json:
    book, _, rows = open_sheet(sheet)
    end = startRow - 1 + count
    if end > len(rows):
        raise Refusal(f"The sheet has only {len(rows)} rows")
    del rows[startRow - 1 : end + 1 if server.fault("delete_one_too_many") else end]
    write_json(BOOK, book)
    return {"sheet": sheet, "deletedRows": count}


@server.tool(
    "Rename a sheet. Fails if another sheet has the new title.",
    CHANGES,
    sheet=SHEET,
    newTitle=SHEET | {"description": "The new title"},
)
def renameSheet(sheet: str, newTitle: str) -> Json:
    book = open_sheet(sheet)[0]
    if newTitle != sheet and newTitle in book and not server.fault("rename_overwrites"):
        raise Refusal(f'Sheet "{newTitle}" already exists')
    book[newTitle] = book.pop(sheet)
    write_json(BOOK, book)
    return {"sheet": newTitle, "previousTitle": sheet}


@server.tool("Remove a sheet and all its rows.", CHANGES, sheet=SHEET)
def removeSheet(sheet: str) -> Json:
    book = open_sheet(sheet)[0]
    del book[sheet]
    write_json(BOOK, book)
    return {"removed": sheet}


server.serve()
