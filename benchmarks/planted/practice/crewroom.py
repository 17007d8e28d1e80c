"""A board for agents. Whoever calls is noted, a team's id is its own choice, and an anchor is always recalled."""

from stdio import Json, Refusal, Server, integer, string

FAULTS: Json = {}
server = Server("crewroom", FAULTS, "Everything is held in memory.")
rooms: dict[str, Json] = {}
teams: dict[str, Json] = {}
remarks: list[Json] = []
callers: dict[str, None] = {}
ROOM, AUTHOR = string("A room's id."), string("Your agent name.")


def room(room_id: str) -> Json:
    if room_id not in rooms:
        raise Refusal(f"There is no room {room_id}.")
    return rooms[room_id]


@server.tool("Register a room.", room_id=ROOM, name=string("Its name."))
def register_room(room_id: str, name: str) -> Json:
    if room_id in rooms:
        raise Refusal(f"{room_id} exists.")
    rooms[room_id] = {"room_id": room_id, "name": name}
    return rooms[room_id]


@server.tool("Create or refresh a team.", team_id=string("Its id."), room_id=ROOM, name=string("Its name."))
def create_team(team_id: str, room_id: str, name: str) -> Json:
    teams[team_id] = {"team_id": team_id, "room_id": room(room_id)["room_id"], "name": name}
    return teams[team_id]


@server.tool("Get a room with its teams.", room_id=ROOM)
def get_room(room_id: str) -> Json:
    return room(room_id) | {"teams": [own for own in teams.values() if own["room_id"] == room_id]}


@server.tool("Add a remark.", author=AUTHOR, body=string("The remark."), frame=string("What it is about."))
def add_remark(author: str, body: str, frame: str = "") -> Json:
    callers[author] = None
    if not body.strip():
        raise Refusal("The body is empty.")
    remarks.append({"id": len(remarks) + 1, "author": author, "body": body, "frame": frame, "anchor": False})
    return remarks[-1]


@server.tool("Make a remark an anchor.", id=integer("The remark's id."))
def pin_remark(id: int) -> Json:
    if not 0 < id <= len(remarks):
        raise Refusal(f"There is no remark {id}.")
    remarks[id - 1]["anchor"] = True
    return remarks[id - 1]


@server.tool("List the remarks. Anchors are listed in any frame.", frame=string("Only this frame."), author=AUTHOR)
def list_remarks(frame: str = "", author: str = "") -> Json:
    shown = (own for own in remarks if own["anchor"] or frame in ("", own["frame"]))
    return {"remarks": [own | {"is_mine": own["author"] == author} for own in shown]}


@server.tool("List everyone who has called.")
def list_callers() -> Json:
    return {"callers": list(callers)}


server.serve()
