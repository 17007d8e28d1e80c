"""Travel bags and what is packed in them, in memory: names as ids, Markdown replies, no annotations."""

from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "failed_shift_loses_item": (["shift_item"], "A move to an unknown bag fails, but the item has left its own bag."),
    "shift_drops_note": (["shift_item"], "A moved item arrives without its note."),
    "unpack_by_substring": (["unpack_item"], "Unpacking removes every item whose name contains the given name."),
    "new_bag_empties": (["start_bag"], "Starting a bag under a name in use empties that bag instead of failing."),
    "weights_sorted_as_text": (["view_bag"], "Sorting by weight compares the digits as text, so 900 comes after 1200."),
    "amend_hits_all_bags": (["amend_item"], "Amending an item also changes the items of that name in other bags."),
    "hunt_stops_at_first_bag": (["hunt_item"], "The search returns the matches of only the first bag that has any."),
}
server = Server("packing", FAULTS, "Packing lists for a trip. They are held in memory and end with the session.")
bags: dict[str, Json] = {}
BAG = string("The bag's name.", minLength=1)
ITEM = string("The item's name, unique within its bag.", minLength=1)
FIELDS = {
    "count": integer("How many to take.", minimum=0),
    "grams": integer("The weight in grams.", minimum=0),
    "liquid": boolean("Whether it counts as a liquid at airport security."),
    "note": string("A reminder."),
}


def contents(bag: str) -> dict[str, Json]:
    if bag not in bags:
        raise Refusal(f"There is no bag called '{bag}'.")
    return bags[bag]["items"]


def packed(bag: str, item: str) -> Json:
    if item not in contents(bag):
        raise Refusal(f"'{item}' is not in '{bag}'.")
    return contents(bag)[item]


def require_room(bag: str, item: str) -> None:
    if item in contents(bag):
        raise Refusal(f"'{item}' is already in '{bag}'.")


def bullet(name: str, item: Json) -> str:
    line = f"- **{name}** (count: {item['count']}, grams: {item['grams']}, liquid: {'yes' if item['liquid'] else 'no'})"
    return line + (f"\n  Note: {item['note']}" if item["note"] else "")


@server.tool("Start an empty bag. Fails if the name is in use.", bag=BAG, carrier=string("Who carries it.", default=""))
def start_bag(bag: str, carrier: str) -> str:
    if bag in bags and not server.fault("new_bag_empties"):
        raise Refusal(f"There is already a bag called '{bag}'.")
    bags[bag] = {"carrier": carrier, "items": {}}
    return f"Started **{bag}**."


@server.tool("List all bags and how many different items each holds.")
def list_bags() -> str:
    return "\n".join(["# Bags", *(f"- **{name}** (items: {len(bag['items'])})" for name, bag in bags.items())])


@server.tool(
    "Show a bag and everything in it.",
    bag=BAG,
    sort=string("In packing order, or by grams with the lightest first.", enum=["packed", "grams"], default="packed"),
)
def view_bag(bag: str, sort: str) -> str:
    items = list(contents(bag).items())
    if sort == "grams":
        convert = str if server.fault("weights_sorted_as_text") else int
        items.sort(key=lambda pair: convert(pair[1]["grams"]))
    return "\n".join([f"# {bag}", f"Carrier: {bags[bag]['carrier']}", "", *(bullet(*pair) for pair in items)])


@server.tool("Put a new item in a bag. Fails if the bag already has it.", bag=BAG, item=ITEM, **FIELDS)
def stow_item(bag: str, item: str, **more: Any) -> str:
    require_room(bag, item)
    contents(bag)[item] = {"count": 1, "grams": 0, "liquid": False, "note": ""} | more
    return f"Stowed **{item}** in **{bag}**."


@server.tool("Change details of an item in one bag, keeping those not given.", bag=BAG, item=ITEM, **FIELDS)
def amend_item(bag: str, item: str, **changes: Any) -> str:
    packed(bag, item).update(changes)
    if server.fault("amend_hits_all_bags"):
        for other in bags:
            contents(other).get(item, {}).update(changes)
    return f"Amended:\n{bullet(item, packed(bag, item))}"


@server.tool(
    "Move an item with its details to another bag. Fails if that bag already has it.",
    bag=BAG,
    item=ITEM,
    to_bag=string("The name of the bag to move it to.", minLength=1),
)
def shift_item(bag: str, item: str, to_bag: str) -> str:
    details = packed(bag, item)
    if to_bag not in bags and server.fault("failed_shift_loses_item"):
        del contents(bag)[item]
    require_room(to_bag, item)
    del contents(bag)[item]
    contents(to_bag)[item] = details | ({"note": ""} if server.fault("shift_drops_note") else {})
    return f"Moved **{item}** to **{to_bag}**."


@server.tool("Remove the item with exactly this name from a bag.", bag=BAG, item=ITEM)
def unpack_item(bag: str, item: str) -> str:
    names = [name for name in contents(bag) if item in name] if server.fault("unpack_by_substring") else []
    for name in names or [item]:
        packed(bag, name)
        del contents(bag)[name]
    return f"Took **{item}** out of **{bag}**."


@server.tool("Search all bags for items whose name contains the text.", text=string("Any case.", minLength=1))
def hunt_item(text: str) -> str:
    lines = []
    for bag in bags:
        if hits := [bullet(name, item) for name, item in contents(bag).items() if text.casefold() in name.casefold()]:
            lines += [f"## {bag}", *hits]
            if server.fault("hunt_stops_at_first_bag"):
                break
    return "\n".join(lines) or "Nothing matches."


server.serve()
