"""A banquet's seating plan: guests and tables in memory, with camelCase tools and structured replies."""

from typing import Any
from uuid import uuid4

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, mapping, string

FAULTS = {
    "refused_move_unseats": (["seatGuest"], "A guest who is refused a full table loses the seat they had."),
    "meal_replaced_whole": (["reviseGuest"], "Changing one key of meal resets its other keys."),
    "cannot_unconfirm": (["reviseGuest"], "confirmed: false is ignored."),
    "last_page_uncounted": (["listGuests"], "pageCount is rounded down, so a last, partly filled page is left out."),
    "companions_take_no_seat": (["seatGuest"], "Companions are not counted when seating, so a table is overfilled."),
    "strike_removes_guests": (["strikeTable"], "The table's guests are deleted, not left unseated."),
}
server = Server("placecards", FAULTS, "Draft a seating plan. The plan is in memory and ends with the session.", True)
guests: dict[str, Json] = {}
tables: dict[str, Json] = {}
GUEST = string("A guestId from inviteGuest", minLength=1)
TABLE = string("A tableId from layTable", minLength=1)
PLAIN_MEAL = {"course": "meat", "allergies": ""}
FIELDS = {
    "fullName": string("Name as printed on the card", minLength=1, maxLength=120),
    "companions": integer("People they bring, each needing a seat", minimum=0, maximum=9),
    "confirmed": boolean("Whether they have said yes"),
    "meal": mapping(
        "What they eat",
        properties={
            "course": string("Main course", enum=["meat", "fish", "vegan"]),
            "allergies": string("Anything to avoid", maxLength=300),
        },
        additionalProperties=False,
    ),
}


def one(records: dict[str, Json], id: str, kind: str) -> Json:
    if id not in records:
        raise Refusal(f"{kind}NotFound: {id}")
    return records[id]


def seated(tableId: str) -> list[Json]:
    return [guest for guest in guests.values() if guest["tableId"] == tableId]


def heads(party: list[Json]) -> int:
    return sum(1 + guest["companions"] for guest in party)


def require_room(guest: Json, tableId: str, count_companions: bool = True) -> None:
    party = [guest, *(other for other in seated(tableId) if other["guestId"] != guest["guestId"])]
    if (heads(party) if count_companions else len(party)) > tables[tableId]["seats"]:
        raise Refusal(f"TableFull: not enough seats at {tables[tableId]['label']}")


@server.tool("Add a guest, not yet seated.", ADDS, **FIELDS)
def inviteGuest(fullName: str, companions: int = 0, confirmed: bool = False, meal: Json | None = None) -> Json:
    id = f"g_{uuid4().hex[:12]}"
    guest = {"guestId": id, "fullName": fullName, "companions": companions, "confirmed": confirmed}
    guests[id] = guest | {"meal": PLAIN_MEAL | (meal or {}), "tableId": None}
    return guests[id]


@server.tool("Get one guest.", READS, guestId=GUEST)
def getGuest(guestId: str) -> Json:
    return one(guests, guestId, "Guest")


@server.tool(
    "Change a guest. Omitted fields, and omitted keys of meal, are kept. Fails if their party would outgrow its table.",
    IDEMPOTENT,
    guestId=GUEST,
    **FIELDS,
)
def reviseGuest(guestId: str, **changes: Any) -> Json:
    guest = getGuest(guestId)
    if "meal" in changes:
        changes["meal"] = (PLAIN_MEAL if server.fault("meal_replaced_whole") else guest["meal"]) | changes["meal"]
    if server.fault("cannot_unconfirm") and not changes.get("confirmed"):
        changes.pop("confirmed", None)
    if guest["tableId"] and "companions" in changes:
        require_room(guest | changes, guest["tableId"])
    guest.update(changes)
    return guest


@server.tool("Delete a guest, freeing their seats.", CHANGES, guestId=GUEST)
def uninviteGuest(guestId: str) -> Json:
    getGuest(guestId)
    del guests[guestId]
    return {"deleted": guestId}


@server.tool(
    "List guests in the order invited. Pages 1 to pageCount hold every match.",
    READS,
    confirmed=boolean("Only guests who have, or have not, confirmed"),
    page=integer("Page number", minimum=1, default=1),
    perPage=integer("Guests on a page", minimum=1, maximum=100, default=25),
)
def listGuests(page: int, perPage: int, confirmed: bool | None = None) -> Json:
    found = [guest for guest in guests.values() if confirmed in (None, guest["confirmed"])]
    pages = max(1, (len(found) + (0 if server.fault("last_page_uncounted") else perPage - 1)) // perPage)
    return {"guests": found[(page - 1) * perPage : page * perPage], "page": page, "pageCount": pages}


@server.tool(
    "Add an empty table.",
    ADDS,
    label=string("What the table is called", minLength=1, maxLength=80),
    seats=integer("Number of chairs", minimum=1, maximum=40),
)
def layTable(label: str, seats: int) -> Json:
    id = f"t_{uuid4().hex[:12]}"
    tables[id] = {"tableId": id, "label": label, "seats": seats}
    return tables[id]


@server.tool(
    "Seat a guest and their companions at a table, moving them if already seated. Fails if they don't all fit.",
    IDEMPOTENT,
    guestId=GUEST,
    tableId=TABLE,
)
def seatGuest(guestId: str, tableId: str) -> Json:
    guest = getGuest(guestId)
    one(tables, tableId, "Table")
    if server.fault("refused_move_unseats"):
        guest["tableId"] = None
    require_room(guest, tableId, not server.fault("companions_take_no_seat"))
    guest["tableId"] = tableId
    return guest


@server.tool("Remove a table. Its guests stay on the guest list, unseated.", CHANGES, tableId=TABLE)
def strikeTable(tableId: str) -> Json:
    one(tables, tableId, "Table")
    for guest in seated(tableId):
        guest["tableId"] = None
        if server.fault("strike_removes_guests"):
            del guests[guest["guestId"]]
    del tables[tableId]
    return {"deleted": tableId}


@server.tool("List every table with its guests and free seats.", READS)
def getFloorPlan() -> Json:
    plan = [
        table | {"guestIds": [guest["guestId"] for guest in seated(id)], "free": table["seats"] - heads(seated(id))}
        for id, table in tables.items()
    ]
    return {"tables": plan}


server.serve()
