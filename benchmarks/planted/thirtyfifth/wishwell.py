"""A family's gift wish lists: one tool with an action argument, numeric ids and a single JSON file."""

import inspect
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, number, read_json, string, write_json

FAULTS = {
    "id_from_count": (["wishlist"], "After a removal, add can take the id of a living wish and replace it."),
    "false_ignored": (["wishlist"], "update ignores favourite when it is false."),
    "price_sorted_as_text": (["wishlist"], "list sorts prices as text, so 100 comes before 25."),
    "claim_taken_over": (["wishlist"], "claim succeeds on a wish that someone else has claimed."),
    "release_not_saved": (["wishlist"], "A released claim is back after a restart, unless a write followed."),
    "remove_unknown_succeeds": (["wishlist"], "remove reports success for an id that does not exist."),
}
server = Server("wishwell", FAULTS, "Who wishes for what, and who is buying it. Everything is saved between sessions.")
FILE = Path.home() / ".config" / "wishwell" / "wishes.json"
state: Json = read_json(FILE, {"last_id": 0, "wishes": {}})
wishes: dict[str, Json] = state["wishes"]


def find(id: int) -> Json:
    if str(id) not in wishes:
        raise Refusal(f"No wish with id {id}")
    return wishes[str(id)]


def saved(wish: Json) -> Json:
    write_json(FILE, state)
    return {"wish": wish}


def add(person: str, title: str, price: float = 0, note: str = "", favourite: bool = False) -> Json:
    id = state["last_id"] = (len(wishes) if server.fault("id_from_count") else state["last_id"]) + 1
    details = {"person": person, "title": title, "price": price, "note": note, "favourite": favourite}
    wishes[str(id)] = {"id": id, **details, "claimed_by": None}
    return saved(wishes[str(id)])


def get(id: int) -> Json:
    return {"wish": find(id)}


def listing(person: str = "", claimed: bool | None = None, sort: str = "added", limit: int | None = None) -> Json:
    found = [one for one in wishes.values() if person in ("", one["person"])]
    found = [one for one in found if claimed in (None, one["claimed_by"] is not None)]
    if sort == "price":
        found.sort(key=lambda one: str(one["price"]) if server.fault("price_sorted_as_text") else one["price"])
    return {"total": len(found), "wishes": found[:limit]}


def update(
    id: int,
    person: str | None = None,
    title: str | None = None,
    price: float | None = None,
    note: str | None = None,
    favourite: bool | None = None,
) -> Json:
    wish = find(id)
    if server.fault("false_ignored"):
        favourite = favourite or wish["favourite"]
    changes = {"person": person, "title": title, "price": price, "note": note, "favourite": favourite}
    wish.update({field: value for field, value in changes.items() if value is not None})
    return saved(wish)


def claim(id: int, giver: str) -> Json:
    wish = find(id)
    if wish["claimed_by"] not in (None, giver) and not server.fault("claim_taken_over"):
        raise Refusal(f"Wish {id} is already claimed by {wish['claimed_by']}")
    wish["claimed_by"] = giver
    return saved(wish)


def release(id: int) -> Json:
    wish = find(id)
    if wish["claimed_by"] is None:
        raise Refusal(f"Wish {id} is not claimed")
    wish["claimed_by"] = None
    return {"wish": wish} if server.fault("release_not_saved") else saved(wish)


def remove(id: int) -> Json:
    if not server.fault("remove_unknown_succeeds"):
        find(id)
    wishes.pop(str(id), None)
    write_json(FILE, state)
    return {"removed": id}


ACTIONS = {
    "add": add,
    "get": get,
    "list": listing,
    "update": update,
    "claim": claim,
    "release": release,
    "remove": remove,
}


@server.tool(
    "Manage gift wishes. Actions:\n"
    "- add (person, title; optional price, note, favourite): a new wish.\n"
    "- get (id): one wish.\n"
    "- list (optional person, claimed, sort, limit): the wishes that match all the filters given.\n"
    "- update (id; optional person, title, price, note, favourite): change only the fields given.\n"
    "- claim (id, giver): say who is buying it. Fails if someone else has claimed it.\n"
    "- release (id): drop the claim.\n"
    "- remove (id): delete a wish. Fails if there is no such wish.",
    action=string("What to do", enum=list(ACTIONS)),
    id=integer("The wish's id", minimum=1),
    person=string("Whose wish it is", minLength=1, maxLength=100),
    title=string("What is wished for", minLength=1, maxLength=200),
    price=number("Rough price", minimum=0, maximum=1000000),
    note=string("Size, colour or shop"),
    favourite=boolean("Whether it is a top wish"),
    giver=string("Who is buying it", minLength=1, maxLength=100),
    claimed=boolean("List only claimed (true) or only unclaimed (false) wishes"),
    sort=string("added is oldest first, and is the usual order; price is cheapest first", enum=["added", "price"]),
    limit=integer("List at most this many", minimum=1),
)
def wishlist(action: str, **arguments: Any) -> Json:
    known = inspect.signature(ACTIONS[action]).parameters
    if missing := [name for name, one in known.items() if one.default is one.empty and name not in arguments]:
        raise Refusal(f"{action} requires {', '.join(missing)}")
    if extra := [name for name in arguments if name not in known]:
        raise Refusal(f"{action} does not take {', '.join(extra)}")
    return {"ok": True, "action": action} | ACTIONS[action](**arguments)


server.serve()
