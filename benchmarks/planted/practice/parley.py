"""Rooms in memory, with designs that only look like faults. Each is named in a comment."""

import itertools

from stdio import Json, Refusal, Server, integer, string

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("parley", FAULTS, "Rooms are held in memory.")
rooms: dict[str, Json] = {}
ids = itertools.count(1)
ROOM, AGENT, TEXT = string("The room's id."), string("Who speaks.", minLength=1), string("What is said.", minLength=1)


def find(room_id: str) -> Json:
    if room_id not in rooms:
        raise Refusal(f"There is no room {room_id}.")
    return rooms[room_id]


@server.tool("Create a room.", name=string("Its name.", minLength=1))
def create_room(name: str) -> Json:
    id = f"room_{next(ids)}"
    rooms[id] = {"name": name, "messages": [], "motion": None}
    return {"room_id": id}


@server.tool("Post a message.", room_id=ROOM, agent=AGENT, text=TEXT)
def post_message(room_id: str, agent: str, text: str) -> Json:
    find(room_id)["messages"].append({"agent": agent, "text": text})
    return {"posted": True}


@server.tool("Propose a motion.", room_id=ROOM, agent=AGENT, text=TEXT)
def propose_motion(room_id: str, agent: str, text: str) -> Json:
    # A room has one motion at a time, so the votes on the one before are no longer shown.
    find(room_id)["motion"] = motion = {"motion_id": f"motion_{next(ids)}", "votes": []}
    post_message(room_id, agent, text)
    return {"motion_id": motion["motion_id"]}


@server.tool("Add a vote for a motion.", room_id=ROOM, motion_id=string("The motion's id."), agent=AGENT)
def add_vote(room_id: str, motion_id: str, agent: str) -> Json:
    if not (motion := find(room_id)["motion"]) or motion["motion_id"] != motion_id:
        raise Refusal(f"There is no motion {motion_id}.")
    motion["votes"].append(agent)
    return {"voted": True}


@server.tool("Get a room.", room_id=ROOM)
def get_room(room_id: str) -> Json:
    return {key: value for key, value in find(room_id).items() if key != "messages"}


@server.tool(
    "Read the messages.",
    room_id=ROOM,
    limit=integer("At most so many.", minimum=1, default=20),
    round=integer("0 for all, or else the number of one round.", default=0),
)
def read_messages(room_id: str, limit: int, round: int) -> str:
    # The round is no offset, though it begins at 0.
    shown = [] if round else find(room_id)["messages"][-limit:]
    return "\n".join(f"{message['agent']}: {message['text']}" for message in shown) or "Nothing yet."


if __name__ == "__main__":
    server.serve()
