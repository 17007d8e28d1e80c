"""A gift registry behind one tool with an action argument: slugs, a JSON file and JSON replies."""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "update_resets_priority": (["registry"], "An update that omits the priority puts it back to normal."),
    "remove_by_prefix": (["registry"], "remove also deletes the gifts whose id starts with the id given."),
    "prices_sorted_as_text": (["registry"], "Sorting by price compares the prices as text."),
    "claim_taken_over": (["registry"], "A gift that one guest has claimed can be claimed by another."),
    "link_lowercased": (["registry"], "A gift's link is stored in lower case."),
    "value_ignores_quantity": (["registry"], "summary adds up unit prices without multiplying by the quantity."),
}
server = Server("wishwell", FAULTS, "A gift registry, saved between sessions.")
FILE = Path.home() / ".local" / "share" / "wishwell" / "gifts.json"
DEFAULTS = {"price": 0, "quantity": 1, "priority": "normal", "link": ""}
DESCRIPTION = """Manage the gift registry. Actions, with optional arguments in brackets:
- add: name [price, quantity, priority, link]. Adds a new gift and returns it with its id.
- get: id. Returns one gift.
- list: [status, priority, sort]. Returns the gifts that match all the filters given.
- update: id [name, price, quantity, priority, link]. Changes only the fields given; the id never changes.
- remove: id. Deletes one gift.
- claim: id, guest. Reserves a gift. Fails if another guest has claimed it.
- release: id. Makes a claimed gift available again.
- summary: counts the gifts and adds up their value, as price times quantity."""


def gift_of(gifts: Json, id: str) -> Json:
    if id not in gifts:
        raise Refusal(f"There is no gift '{id}'.")
    return gifts[id]


def change(gifts: Json, id: str, fields: Json) -> Json:
    gift = gift_of(gifts, id)
    gift.update({field: value for field, value in fields.items() if value is not None})
    if server.fault("link_lowercased"):
        gift["link"] = gift["link"].lower()
    write_json(FILE, gifts)
    return {"gift": gift}


def add(
    gifts: Json,
    name: str,
    price: int | None = None,
    quantity: int | None = None,
    priority: str | None = None,
    link: str | None = None,
) -> Json:
    id = stem = "-".join(re.findall("[a-z0-9]+", name.lower())) or "gift"
    suffix = 1
    while id in gifts:
        suffix += 1
        id = f"{stem}-{suffix}"
    gifts[id] = {"id": id, "name": name, **DEFAULTS, "status": "available", "guest": None}
    return change(gifts, id, {"price": price, "quantity": quantity, "priority": priority, "link": link})


def get(gifts: Json, id: str) -> Json:
    return {"gift": gift_of(gifts, id)}


def listing(gifts: Json, status: str | None = None, priority: str | None = None, sort: str = "added") -> Json:
    found = [one for one in gifts.values() if status in (None, one["status"]) and priority in (None, one["priority"])]
    if sort == "price":
        found.sort(key=lambda gift: str(gift["price"]) if server.fault("prices_sorted_as_text") else gift["price"])
    elif sort == "name":
        found.sort(key=lambda gift: gift["name"].casefold())
    return {"count": len(found), "gifts": found}


def update(
    gifts: Json,
    id: str,
    name: str | None = None,
    price: int | None = None,
    quantity: int | None = None,
    priority: str | None = None,
    link: str | None = None,
) -> Json:
    if server.fault("update_resets_priority"):
        priority = priority or "normal"
    return change(gifts, id, {"name": name, "price": price, "quantity": quantity, "priority": priority, "link": link})


def remove(gifts: Json, id: str) -> Json:
    gone = [key for key in gifts if (key.startswith(id) if server.fault("remove_by_prefix") else key == id)]
    if not gone:
        raise Refusal(f"There is no gift '{id}'.")
    write_json(FILE, {key: gift for key, gift in gifts.items() if key not in gone})
    return {"removed": id}


def claim(gifts: Json, id: str, guest: str) -> Json:
    if gift_of(gifts, id)["guest"] not in (None, guest) and not server.fault("claim_taken_over"):
        raise Refusal(f"Another guest has already claimed '{id}'.")
    return change(gifts, id, {"status": "claimed", "guest": guest})


def release(gifts: Json, id: str) -> Json:
    if gift_of(gifts, id)["guest"] is None:
        raise Refusal(f"Nobody has claimed '{id}'.")
    gifts[id]["guest"] = None
    return change(gifts, id, {"status": "available"})


def summary(gifts: Json) -> Json:
    each = server.fault("value_ignores_quantity")
    value = sum(gift["price"] * (1 if each else gift["quantity"]) for gift in gifts.values())
    return {"gifts": len(gifts), "claimed": sum(gift["status"] == "claimed" for gift in gifts.values()), "value": value}


ACTIONS: dict[str, Callable[..., Json]] = {
    "add": add,
    "get": get,
    "list": listing,
    "update": update,
    "remove": remove,
    "claim": claim,
    "release": release,
    "summary": summary,
}


@server.tool(
    DESCRIPTION,
    action=string("What to do", enum=list(ACTIONS)),
    id=string("The gift's id, such as tea-pot", minLength=1),
    name=string("What the gift is", minLength=1, maxLength=200),
    price=integer("Price of one, in whole dollars", minimum=0, maximum=1000000),
    quantity=integer("How many are wanted", minimum=1, maximum=1000),
    priority=string("How much it is wanted", enum=["low", "normal", "high"]),
    link=string("Where to buy it; empty for none"),
    guest=string("Who will give it", minLength=1, maxLength=100),
    status=string("List only gifts with this status", enum=["available", "claimed"]),
    sort=string("Ascending order of the list; as added if omitted", enum=["added", "name", "price"]),
)
def registry(action: str, **arguments: Any) -> Json:
    gifts = read_json(FILE, {})
    try:
        inspect.signature(ACTIONS[action]).bind(gifts, **arguments)
    except TypeError as error:
        raise Refusal(f"Invalid arguments for {action}: {error}.") from None
    return ACTIONS[action](gifts, **arguments)


server.serve()
