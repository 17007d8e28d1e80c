"""A wedding's guests and tables: in memory, two tools that take an operation, Markdown tables."""

from itertools import count
from typing import Any

from stdio import Json, Refusal, Server, integer, string

FAULTS = {
    "update_unseats": (["guests"], "Updating a guest clears their table."),
    "remove_namesake": (["guests"], "Removing a guest removes the first guest who has the same name."),
    "rsvp_filter_ignored": (["guests"], "Listing ignores the rsvp filter."),
    "diet_not_clearable": (["guests"], "Updating diet to the empty string keeps the old value."),
    "overfills": (["seating"], "A full table takes one guest more instead of refusing."),
    "drop_table_drops_guests": (["seating"], "Removing a table deletes its guests instead of unseating them."),
}
server = Server("wedding", FAULTS, "Plans a guest list and seating. Nothing is kept after the server stops.")
people: dict[str, Json] = {}
tables: dict[str, int] = {}
serials = count(101)
GUEST = string("The guest's id, such as G101.", minLength=1)


def need(arguments: Json, key: str) -> Any:
    if key not in arguments:
        raise Refusal(f"This operation needs {key}.")
    return arguments[key]


def guest_of(arguments: Json) -> Json:
    key = need(arguments, "guest_id")
    if key not in people:
        raise Refusal(f"No guest {key}.")
    return people[key]


def seated(table: str) -> list[Json]:
    return [guest for guest in people.values() if guest["table"] == table]


def markdown(columns: list[str], records: list[Json]) -> str:
    rows = [columns, ["---"] * len(columns), *([str(record[key]) for key in columns] for record in records)]
    cells = [[cell.replace("|", "\\|").replace("\n", "<br>") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


@server.tool(
    "Manage the guest list. add: needs name. list: all guests, or those with the given rsvp. get, remove: need "
    "guest_id. update: needs guest_id, and changes only the fields given.",
    operation=string("The operation.", enum=["add", "list", "get", "update", "remove"]),
    guest_id=GUEST,
    name=string("The guest's name.", minLength=1),
    rsvp=string("The guest's answer.", enum=["pending", "yes", "no"]),
    diet=string("Dietary needs; empty for none."),
)
def guests(operation: str, **arguments: Any) -> str:
    columns = ["id", "name", "rsvp", "diet", "table"]
    fields = {key: value for key, value in arguments.items() if key != "guest_id"}
    if operation == "list":
        rsvp = None if server.fault("rsvp_filter_ignored") else arguments.get("rsvp")
        return markdown(columns, [guest for guest in people.values() if rsvp in (None, guest["rsvp"])])
    if operation == "add":
        need(arguments, "name")
        key = f"G{next(serials)}"
        people[key] = {"id": key, "rsvp": "pending", "diet": "", "table": ""} | fields
        return f"Added guest (id: {key})."
    guest = guest_of(arguments)
    if operation == "remove":
        if server.fault("remove_namesake"):
            guest = next(other for other in people.values() if other["name"] == guest["name"])
        del people[guest["id"]]
        return f"Removed guest {arguments['guest_id']}."
    if operation == "update":
        if server.fault("diet_not_clearable"):
            fields = {key: value for key, value in fields.items() if value}
        guest.update(fields | ({"table": ""} if server.fault("update_unseats") else {}))
    return markdown(columns, [guest])


@server.tool(
    "Manage the seating. add_table: needs table and seats. list_tables. seat: needs table and guest_id, and fails if "
    "the table is full. remove_table: needs table; its guests stay on the list, unseated.",
    operation=string("The operation.", enum=["add_table", "list_tables", "seat", "remove_table"]),
    table=string("The table's name.", minLength=1),
    seats=integer("How many guests fit.", minimum=1, maximum=30),
    guest_id=GUEST,
)
def seating(operation: str, **arguments: Any) -> str:
    if operation == "list_tables":
        rows = [{"table": name, "seats": seats, "taken": len(seated(name))} for name, seats in tables.items()]
        return markdown(["table", "seats", "taken"], rows)
    table = need(arguments, "table")
    if operation == "add_table":
        if table in tables:
            raise Refusal(f"Table {table} already exists.")
        tables[table] = need(arguments, "seats")
        return f"Added table {table}."
    if table not in tables:
        raise Refusal(f"No table {table}.")
    if operation == "seat":
        guest = guest_of(arguments)
        room = tables[table] + (1 if server.fault("overfills") else 0)
        if guest["table"] != table and len(seated(table)) >= room:
            raise Refusal(f"Table {table} is full.")
        guest["table"] = table
        return f"Seated {guest['id']} at {table}."
    for guest in seated(table):
        guest["table"] = ""
        if server.fault("drop_table_drops_guests"):
            del people[guest["id"]]
    del tables[table]
    return f"Removed table {table}."


server.serve()
