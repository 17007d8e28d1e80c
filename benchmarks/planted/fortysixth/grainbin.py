"""Grain in a farm's bins, with a ticket for each movement: one JSON file, noun_verb names."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, now, read_json, string, write_json

FAULTS = {
    "failed_auger_debits": (["grain_auger"], "When the target has no room, the call fails but the source is debited."),
    "auger_to_self_gains": (["grain_auger"], "Moving grain from a bin to itself is accepted and adds to its level."),
    "reference_not_checked": (["grain_tip"], "A delivery repeated with the same reference is booked again."),
    "haul_goes_negative": (["grain_haul"], "A load is checked against capacity, not level, so a bin can go below 0."),
    "last_one_short": (["ticket_history"], "last returns one ticket fewer than asked for, unless it is 1."),
    "sort_as_text": (["bin_list"], "Sorting by capacity_kg compares the numbers as text."),
    "numbers_restart": (["grain_tip", "grain_haul", "grain_auger"], "After a restart, new tickets overwrite old ones."),
}
server = Server("grainbin", FAULTS, "Grain inventory in whole kilograms. Bins and tickets are saved to disk.")
FILE = Path.home() / ".grainbin.json"
farm: Json = read_json(FILE, {"bins": {}, "tickets": {}, "issued": 0})
if server.fault("numbers_restart"):
    farm["issued"] = 0
BIN = string("The bin's name", minLength=1, maxLength=60)
KG = integer("Weight in kilograms", minimum=1, maximum=10_000_000)
CROP = string("What the bin holds", enum=["wheat", "barley", "oats", "canola"])
MEMO = string("A note for the ticket")


def find(name: str) -> Json:
    if name not in farm["bins"]:
        raise Refusal(f"Error: no bin named '{name}'")
    return farm["bins"][name]


def need_room(store: Json, kg: int) -> None:
    if kg > (room := store["capacity_kg"] - store["level_kg"]):
        raise Refusal(f"Error: '{store['name']}' has room for only {room} kg")


def need_grain(store: Json, kg: int, measure: str = "level_kg") -> None:
    if kg > store[measure]:
        raise Refusal(f"Error: '{store['name']}' holds only {store['level_kg']} kg")


def issue(source: str | None, target: str | None, kg: int, memo: str, reference: str | None = None) -> Json:
    farm["issued"] += 1
    key = f"T-{farm['issued']}"
    movement = {"from_bin": source, "to_bin": target, "kg": kg, "memo": memo, "reference": reference}
    farm["tickets"][key] = {"ticket": key, "at": now(), **movement}
    write_json(FILE, farm)
    return farm["tickets"][key]


@server.tool("Register an empty bin. Fails if the name is in use.", ADDS, name=BIN, crop=CROP, capacity_kg=KG)
def bin_register(name: str, crop: str, capacity_kg: int) -> Json:
    if name in farm["bins"]:
        raise Refusal(f"Error: bin '{name}' already exists")
    farm["bins"][name] = {"name": name, "crop": crop, "capacity_kg": capacity_kg, "level_kg": 0}
    write_json(FILE, farm)
    return farm["bins"][name]


@server.tool("Show a bin and how much is in it.", READS, name=BIN)
def bin_sound(name: str) -> Json:
    return find(name)


@server.tool(
    "List bins in ascending order.",
    READS,
    crop=CROP,
    sort_by=string("Field to sort by", enum=["name", "capacity_kg", "level_kg"], default="name"),
)
def bin_list(sort_by: str, crop: str = "") -> list[Json]:
    as_text = sort_by == "capacity_kg" and server.fault("sort_as_text")
    found = [store for store in farm["bins"].values() if crop in ("", store["crop"])]
    return sorted(found, key=lambda store: str(store[sort_by]) if as_text else store[sort_by])


@server.tool(
    "Book a delivery into a bin that has room. Safe to retry: the same delivery and reference returns the first "
    "ticket. Fails if the reference belongs to a different delivery.",
    ADDS | {"idempotentHint": True},
    bin=BIN,
    kg=KG,
    reference=string("Weighbridge slip number, unique to this delivery", minLength=1, maxLength=60),
    memo=MEMO,
)
def grain_tip(bin: str, kg: int, reference: str, memo: str = "") -> Json:
    store = find(bin)
    earlier = next((one for one in farm["tickets"].values() if one["reference"] == reference), None)
    if earlier and not server.fault("reference_not_checked"):
        if (earlier["to_bin"], earlier["kg"], earlier["memo"]) != (bin, kg, memo):
            raise Refusal(f"Error: that reference belongs to a different delivery, {earlier['ticket']}")
        return earlier
    need_room(store, kg)
    store["level_kg"] += kg
    return issue(None, bin, kg, memo, reference)


@server.tool("Book a load out of a bin. Fails if the bin holds less than that.", CHANGES, bin=BIN, kg=KG, memo=MEMO)
def grain_haul(bin: str, kg: int, memo: str = "") -> Json:
    store = find(bin)
    need_grain(store, kg, "capacity_kg" if server.fault("haul_goes_negative") else "level_kg")
    store["level_kg"] -= kg
    return issue(bin, None, kg, memo)


@server.tool(
    "Move grain to another bin of the same crop. The source must hold enough and the target must have room.",
    CHANGES,
    from_bin=BIN,
    to_bin=BIN,
    kg=KG,
    memo=MEMO,
)
def grain_auger(from_bin: str, to_bin: str, kg: int, memo: str = "") -> Json:
    source, target = find(from_bin), find(to_bin)
    if source is target and not server.fault("auger_to_self_gains"):
        raise Refusal("Error: from_bin and to_bin are the same")
    if source["crop"] != target["crop"]:
        raise Refusal(f"Error: cannot mix {source['crop']} into {target['crop']}")
    need_grain(source, kg)
    left, filled = source["level_kg"] - kg, target["level_kg"] + kg
    if server.fault("failed_auger_debits"):
        source["level_kg"] = left
    need_room(target, kg)
    source["level_kg"], target["level_kg"] = left, filled
    return issue(from_bin, to_bin, kg, memo)


@server.tool(
    "List tickets, oldest first.",
    READS,
    bin=string("Only movements into or out of this bin", minLength=1),
    last=integer("Only this many of the newest", minimum=1),
)
def ticket_history(bin: str = "", last: int = 0) -> list[Json]:
    if bin:
        find(bin)
    found = [one for one in farm["tickets"].values() if bin in ("", one["from_bin"], one["to_bin"])]
    if last and server.fault("last_one_short"):
        last = max(last - 1, 1)
    return found[-last:]


server.serve()
