"""Halls and exhibitors of a trade show, in memory: prefixed names, Markdown tables, hex ids, no annotations."""

import secrets
from typing import Any

from stdio import Json, Refusal, Server, array, boolean, integer, mapping, string

FAULTS = {
    "pipe_not_escaped": (
        ["expo_list_exhibitors", "expo_show_exhibitor", "expo_add_exhibitor"],
        "A vertical bar in a value is not escaped, so it splits the cell and shifts the table's columns.",
    ),
    "area_sorted_as_text": (["expo_list_exhibitors"], "Sorting by area compares text, so 100 comes before 20."),
    "page_repeats_row": (["expo_list_exhibitors"], "Each later page starts with the last row of the page before."),
    "failed_import_keeps_rows": (
        ["expo_import_exhibitors"],
        "An import that is refused keeps the rows before the bad one, though it is all or nothing.",
    ),
    "dry_run_deletes": (["expo_clear_hall"], "A dry run removes the exhibitors while saying that nothing changed."),
    "move_keeps_old_space": (
        ["expo_move_exhibitor", "expo_list_halls"],
        "After a move, the exhibitor's area still counts as booked in the old hall.",
    ),
    "unknown_withdrawal_succeeds": (
        ["expo_withdraw_exhibitor"],
        "Withdrawing an exhibitor that does not exist is reported as done.",
    ),
}
server = Server("expo-floor", FAULTS, "Plans the floor of a trade show. The plan lasts until the server stops.")

halls: dict[str, Json] = {}
exhibitors: dict[str, Json] = {}
COLUMNS = ["id", "company", "hall_id", "area_sqm", "products"]

HALL = string("A hall's id, from expo_list_halls.", minLength=1)
EXHIBITOR = string("An exhibitor's id, from expo_list_exhibitors.", minLength=1)
STAND = {
    "company": string("The company's name.", minLength=1, maxLength=200),
    "area_sqm": integer("The size of the stand in square metres.", minimum=1, maximum=2000),
    "products": string("What the company shows.", maxLength=1000, default=""),
}


def cell(value: Any) -> str:
    text = str(value) if server.fault("pipe_not_escaped") else str(value).replace("|", "\\|")
    return text.replace("\r\n", "<br>").replace("\n", "<br>").replace("\r", "<br>")


def table(columns: list[str], rows: list[Json]) -> str:
    lines = [columns, ["---"] * len(columns), *([cell(row[column]) for column in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def find(records: dict[str, Json], id: str) -> Json:
    if id not in records:
        raise Refusal(f"{'Hall' if records is halls else 'Exhibitor'} {id} does not exist.")
    return records[id]


def ensure_room(hall: Json, area: int) -> None:
    if area > (free := hall["capacity_sqm"] - hall["booked_sqm"]):
        raise Refusal(f"Hall {hall['id']} has {free} sqm free, which is too little for {area} sqm.")


def place(hall: Json, stand: Json) -> Json:
    ensure_room(hall, stand["area_sqm"])
    hall["booked_sqm"] += stand["area_sqm"]
    id = secrets.token_hex(6)
    exhibitors[id] = {"id": id, "hall_id": hall["id"], **stand}
    return exhibitors[id]


def drop(exhibitor: Json) -> None:
    halls[exhibitor["hall_id"]]["booked_sqm"] -= exhibitor["area_sqm"]
    del exhibitors[exhibitor["id"]]


@server.tool(
    "Add a hall to the show.",
    name=string("The hall's name.", minLength=1, maxLength=100),
    capacity_sqm=integer("The floor space for stands, in square metres.", minimum=1, maximum=100000, default=5000),
)
def expo_add_hall(name: str, capacity_sqm: int) -> str:
    id = secrets.token_hex(6)
    halls[id] = {"id": id, "name": name, "capacity_sqm": capacity_sqm, "booked_sqm": 0}
    return f"Hall added.\n\n{table([*halls[id]], [halls[id]])}"


@server.tool("List the halls, with the area that their exhibitors take up.")
def expo_list_halls() -> str:
    return table(["id", "name", "capacity_sqm", "booked_sqm"], [*halls.values()]) if halls else "No halls yet."


@server.tool("Give an exhibitor a stand in a hall that has enough free space.", hall_id=HALL, **STAND)
def expo_add_exhibitor(hall_id: str, company: str, area_sqm: int, products: str) -> str:
    added = place(find(halls, hall_id), {"company": company, "area_sqm": area_sqm, "products": products})
    return f"Exhibitor added.\n\n{table(COLUMNS, [added])}"


@server.tool(
    "Add several exhibitors to a hall. All or nothing: if one does not fit, none is added.",
    hall_id=HALL,
    rows=array(
        "The exhibitors.", minItems=1, items=mapping("A stand.", properties=STAND, required=["company", "area_sqm"])
    ),
)
def expo_import_exhibitors(hall_id: str, rows: list[Json]) -> str:
    hall = find(halls, hall_id)
    if not server.fault("failed_import_keeps_rows"):
        ensure_room(hall, sum(row["area_sqm"] for row in rows))
    return f"Imported {len(rows)} exhibitor(s).\n\n{table(COLUMNS, [place(hall, row) for row in rows])}"


@server.tool("Show one exhibitor.", exhibitor_id=EXHIBITOR)
def expo_show_exhibitor(exhibitor_id: str) -> str:
    return table(COLUMNS, [find(exhibitors, exhibitor_id)])


@server.tool(
    "List exhibitors, a page at a time.",
    hall_id=HALL,
    sort_by=string("The column to sort by, ascending.", enum=["company", "area_sqm"], default="company"),
    page=integer("The page, counted from 1.", minimum=1, default=1),
    per_page=integer("Rows per page.", minimum=1, maximum=100, default=20),
)
def expo_list_exhibitors(sort_by: str, page: int, per_page: int, hall_id: str | None = None) -> str:
    if hall_id is not None:
        find(halls, hall_id)
    found = [row for row in exhibitors.values() if hall_id in (None, row["hall_id"])]
    as_text = sort_by == "company" or server.fault("area_sorted_as_text")
    found.sort(key=lambda row: str(row[sort_by]).casefold() if as_text else row[sort_by])
    start = (page - 1) * per_page
    if server.fault("page_repeats_row"):
        start = max(start - 1, 0)
    shown = found[start : start + per_page]
    return f"{table(COLUMNS, shown) if shown else 'No exhibitors here.'}\n\nPage {page}, {len(found)} in total."


@server.tool(
    "Move an exhibitor to another hall, freeing its space in the old one.", exhibitor_id=EXHIBITOR, hall_id=HALL
)
def expo_move_exhibitor(exhibitor_id: str, hall_id: str) -> str:
    exhibitor, hall = find(exhibitors, exhibitor_id), find(halls, hall_id)
    if exhibitor["hall_id"] == hall_id:
        return f"Exhibitor {exhibitor_id} is already in hall {hall_id}."
    ensure_room(hall, exhibitor["area_sqm"])
    if not server.fault("move_keeps_old_space"):
        halls[exhibitor["hall_id"]]["booked_sqm"] -= exhibitor["area_sqm"]
    hall["booked_sqm"] += exhibitor["area_sqm"]
    exhibitor["hall_id"] = hall_id
    return f"Exhibitor moved.\n\n{table(COLUMNS, [exhibitor])}"


@server.tool("Remove an exhibitor from the show and free its stand.", exhibitor_id=EXHIBITOR)
def expo_withdraw_exhibitor(exhibitor_id: str) -> str:
    if exhibitor_id in exhibitors or not server.fault("unknown_withdrawal_succeeds"):
        drop(find(exhibitors, exhibitor_id))
    return f"Exhibitor {exhibitor_id} was withdrawn and its stand is free."


@server.tool(
    "Remove all exhibitors from a hall. The hall itself stays.",
    hall_id=HALL,
    dry_run=boolean("Only say how many would be removed.", default=False),
)
def expo_clear_hall(hall_id: str, dry_run: bool) -> str:
    find(halls, hall_id)
    found = [row for row in exhibitors.values() if row["hall_id"] == hall_id]
    if not dry_run or server.fault("dry_run_deletes"):
        for row in found:
            drop(row)
    if dry_run:
        return f"Dry run: {len(found)} exhibitor(s) would be removed. Nothing was changed."
    return f"Removed {len(found)} exhibitor(s)."


server.serve()
