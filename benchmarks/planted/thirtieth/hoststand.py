"""A restaurant's waiting list: held in memory, ticket codes for ids, front-of-house verbs and plain text replies."""

from itertools import count
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "bump_swaps": (["bump_party"], "The party swaps places with the one at that position, which loses its turn."),
    "refused_seat_dequeues": (["seat_party"], "A party refused a busy table is still taken off the waiting list."),
    "requests_shared": (["note_request", "greet_party"], "All parties share one list of requests."),
    "false_filter_ignored": (["call_roll"], "outdoors=false lists every party, not only those who want to sit inside."),
    "amend_loses_place": (["amend_party"], "An amended party goes to the back of the line."),
    "bus_leaves_table_busy": (["bus_table", "seat_party"], "A table that was bussed still cannot be given to anyone."),
}
server = Server("hoststand", FAULTS, "Tonight's waiting list. It is held in memory and is empty after a restart.")
line: list[Json] = []
tables: dict[int, Json] = {}
busy: set[int] = set()
shared_requests: list[str] = []
numbers = count(101)
TICKET = string("The party's ticket, such as W101", pattern="^W[0-9]{3,9}$")
NAME = string("Name to call", minLength=1, maxLength=100)
COVERS = integer("Number of guests", minimum=1, maximum=200)
OUTDOORS = boolean("True for the terrace, false for inside")
TABLE = integer("Table number", minimum=1, maximum=500)


def waiting(ticket: str) -> Json:
    for party in line:
        if party["ticket"] == ticket:
            return party
    raise Refusal(f"No waiting party has the ticket {ticket}.")


def told(party: Json) -> str:
    text = f"[{party['ticket']}] {party['name']}, {party['covers']} covers, "
    text += "outdoors" if party["outdoors"] else "inside"
    return text + (f". Requests: {'; '.join(party['requests'])}" if party["requests"] else "")


@server.tool("Put a new party at the back of the line.", ADDS, name=NAME, covers=COVERS, outdoors=OUTDOORS)
def greet_party(name: str, covers: int, outdoors: bool = False) -> str:
    party = {"ticket": f"W{next(numbers)}", "name": name, "covers": covers, "outdoors": outdoors}
    line.append(party | {"requests": shared_requests if server.fault("requests_shared") else []})
    return f"Added {told(line[-1])}"


@server.tool("Show one waiting party.", READS, ticket=TICKET)
def look_up_party(ticket: str) -> str:
    return told(waiting(ticket))


@server.tool(
    "List the waiting parties that match all the filters given, front of the line first.",
    READS,
    outdoors=OUTDOORS,
    max_covers=integer("Only parties of this size or smaller", minimum=1),
)
def call_roll(outdoors: bool | None = None, max_covers: int = 200) -> str:
    if server.fault("false_filter_ignored"):
        outdoors = outdoors or None
    found = [party for party in line if party["covers"] <= max_covers and outdoors in (None, party["outdoors"])]
    return "\n".join([f"Parties found: {len(found)}", *(f"{line.index(one) + 1}. {told(one)}" for one in found)])


@server.tool(
    "Change the details given. The party keeps its place in the line.",
    IDEMPOTENT,
    ticket=TICKET,
    name=NAME,
    covers=COVERS,
    outdoors=OUTDOORS,
)
def amend_party(ticket: str, **changes: Any) -> str:
    party = waiting(ticket)
    party.update(changes)
    if server.fault("amend_loses_place"):
        line.remove(party)
        line.append(party)
    return f"Amended {told(party)}"


@server.tool(
    "Add a request to one waiting party.",
    ADDS,
    ticket=TICKET,
    request=string("Such as a high chair", minLength=1, maxLength=500),
)
def note_request(ticket: str, request: str) -> str:
    waiting(ticket)["requests"].append(request)
    return f"Noted for {told(waiting(ticket))}"


@server.tool(
    "Move a party to a position in the line. The other parties keep their order.",
    IDEMPOTENT,
    ticket=TICKET,
    position=integer("1 is the front", minimum=1),
)
def bump_party(ticket: str, position: int) -> str:
    old = line.index(waiting(ticket))
    if position > len(line):
        raise Refusal(f"The last position is {len(line)}.")
    if server.fault("bump_swaps"):
        line[old], line[position - 1] = line[position - 1], line[old]
    else:
        line.insert(position - 1, line.pop(old))
    return f"{ticket} is now at position {position}."


@server.tool("Move a party from the line to a table. Fails if the table is busy.", CHANGES, ticket=TICKET, table=TABLE)
def seat_party(ticket: str, table: int) -> str:
    party = waiting(ticket)
    if table not in busy or server.fault("refused_seat_dequeues"):
        line.remove(party)
    if table in busy:
        raise Refusal(f"Table {table} is busy.")
    tables[table] = party
    busy.add(table)
    return f"Seated {ticket} at table {table}."


@server.tool("List the busy tables and who is at them.", READS)
def walk_floor() -> str:
    return "\n".join([f"Busy tables: {len(tables)}", *(f"Table {at}: {told(tables[at])}" for at in sorted(tables))])


@server.tool("Forget the party at a table, and make the table free for the next.", CHANGES, table=TABLE)
def bus_table(table: int) -> str:
    if not tables.pop(table, None):
        raise Refusal(f"Nobody is at table {table}.")
    if not server.fault("bus_leaves_table_busy"):
        busy.remove(table)
    return f"Table {table} is free."


@server.tool("Remove a party that has left from the line.", CHANGES, ticket=TICKET)
def scratch_party(ticket: str) -> str:
    line.remove(waiting(ticket))
    return f"Scratched {ticket}."


server.serve()
