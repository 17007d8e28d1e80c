"""An agent's scratch space: labelled texts in pockets, held in memory, with verbs from the trail."""

from copy import deepcopy

from stdio import Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "empty_text_missing": (["stow", "peek"], "An item stowed with empty text is reported as not there."),
    "length_as_end": (["peek"], "length is taken as the end position, so a read from an offset comes up short."),
    "twin_shares_items": (["twin_pocket", "tack_on"], "Adding to an item in a copied pocket changes the original too."),
    "repack_in_place_loses": (["repack"], "Moving an item to the pocket that it is already in deletes it."),
    "jettison_skips": (["jettison"], "Of two matching items next to each other, the second is left behind."),
    "cairn_spent": (["backtrack"], "After a backtrack, later changes alter the cairn, so it no longer restores."),
}
server = Server("rucksack", FAULTS, "Scratch space for this session. It is in memory only, and empty after a restart.")
LOOKS = {"readOnlyHint": True}
POCKET = string("The pocket's name", minLength=1, maxLength=80)
USUAL = POCKET | {"default": "main"}
LABEL = string("The item's label, unique within its pocket", minLength=1, maxLength=120)
CAIRN = string("The cairn's name", minLength=1, maxLength=80)
pockets: dict[str, list[Json]] = {}
cairns: dict[str, dict[str, list[Json]]] = {}


def lookup(pocket: str, label: str) -> Json | None:
    return next((item for item in pockets.get(pocket, []) if item["label"] == label), None)


def item_at(pocket: str, label: str) -> Json:
    if not (item := lookup(pocket, label)):
        raise Refusal(f"Nothing labelled {label} in pocket {pocket}")
    return item


def take_out(pocket: str, label: str) -> None:
    pockets[pocket] = [item for item in pockets[pocket] if item["label"] != label]


@server.tool(
    "Put a text in a pocket, which is made if need be. Fails if the label is in use there, unless overwrite is true.",
    label=LABEL,
    text=string("What to keep; may be empty"),
    pocket=USUAL,
    overwrite=boolean("Replace the text that has this label", default=False),
)
def stow(label: str, text: str, pocket: str, overwrite: bool) -> Json:
    if not (item := lookup(pocket, label)):
        pockets.setdefault(pocket, []).append({"label": label, "text": text})
    elif overwrite:
        item["text"] = text
    else:
        raise Refusal(f"Pocket {pocket} already holds {label}")
    return {"pocket": pocket, "label": label, "size": len(text)}


@server.tool(
    "Read an item's text, or a part of it. size is the length of the whole text.",
    LOOKS,
    label=LABEL,
    pocket=USUAL,
    offset=integer("Characters to skip", minimum=0, default=0),
    length=integer("The most characters to return", minimum=1),
)
def peek(label: str, pocket: str, offset: int, length: int = 0) -> Json:
    text = item_at(pocket, label)["text"]
    if not text and server.fault("empty_text_missing"):
        raise Refusal(f"Nothing labelled {label} in pocket {pocket}")
    end = length if server.fault("length_as_end") else offset + length
    return {"pocket": pocket, "label": label, "text": text[offset : end if length else None], "size": len(text)}


@server.tool(
    "Add to the end of an item's text, with nothing in between.",
    label=LABEL,
    text=string("What to add", minLength=1),
    pocket=USUAL,
)
def tack_on(label: str, text: str, pocket: str) -> Json:
    item = item_at(pocket, label)
    item["text"] += text
    return {"pocket": pocket, "label": label, "size": len(item["text"])}


@server.tool(
    "List the items in all the pockets, or in one, and the names of the cairns.",
    LOOKS,
    pocket=POCKET,
    containing=string("Only items with this in their label or text; case matters"),
)
def rummage(pocket: str = "", containing: str = "") -> Json:
    found = [
        {"pocket": name, "label": item["label"], "size": len(item["text"])}
        for name, items in pockets.items()
        for item in items
        if pocket in ("", name) and (containing in item["label"] or containing in item["text"])
    ]
    return {"items": found, "count": len(found), "cairns": sorted(cairns)}


@server.tool(
    "Move an item to a pocket, which is made if need be. Fails if another item has its label there.",
    label=LABEL,
    pocket=USUAL,
    to_pocket=POCKET,
)
def repack(label: str, pocket: str, to_pocket: str) -> Json:
    item = item_at(pocket, label)
    if to_pocket != pocket and lookup(to_pocket, label):
        raise Refusal(f"Pocket {to_pocket} already holds {label}")
    if to_pocket != pocket or server.fault("repack_in_place_loses"):
        pockets.setdefault(to_pocket, []).append(item)
        take_out(pocket, label)
    return {"pocket": to_pocket, "label": label}


@server.tool(
    "Make an independent copy of a pocket's items in another pocket. Fails if that one holds anything.",
    pocket=POCKET,
    to_pocket=POCKET,
)
def twin_pocket(pocket: str, to_pocket: str) -> Json:
    if not pockets.get(pocket):
        raise Refusal(f"Pocket {pocket} holds nothing")
    if pockets.get(to_pocket):
        raise Refusal(f"Pocket {to_pocket} is not empty")
    pockets[to_pocket] = list(pockets[pocket]) if server.fault("twin_shares_items") else deepcopy(pockets[pocket])
    return {"pocket": to_pocket, "copied": len(pockets[to_pocket])}


@server.tool("Throw one item away.", label=LABEL, pocket=USUAL)
def toss(label: str, pocket: str) -> Json:
    item_at(pocket, label)
    take_out(pocket, label)
    return {"pocket": pocket, "tossed": label}


@server.tool(
    "Throw away every item in a pocket, or every one whose label starts with a prefix.",
    pocket=POCKET,
    prefix=string("Only labels that start with this", default=""),
)
def jettison(pocket: str, prefix: str) -> Json:
    items, gone = pockets.get(pocket, []), []
    for item in items if server.fault("jettison_skips") else list(items):
        if item["label"].startswith(prefix):
            items.remove(item)
            gone.append(item["label"])
    return {"pocket": pocket, "tossed": gone}


@server.tool("Record all the pockets as they are now, under a name. Fails if the name is in use.", name=CAIRN)
def build_cairn(name: str) -> Json:
    if name in cairns:
        raise Refusal(f"There is already a cairn named {name}")
    cairns[name] = deepcopy(pockets)
    return {"cairn": name, "items": sum(map(len, pockets.values()))}


@server.tool("Put all the pockets back as they were at a cairn. The cairn stays, to be used again.", name=CAIRN)
def backtrack(name: str) -> Json:
    if name not in cairns:
        raise Refusal(f"There is no cairn named {name}")
    pockets.clear()
    pockets.update(cairns[name] if server.fault("cairn_spent") else deepcopy(cairns[name]))
    return {"cairn": name, "items": sum(map(len, pockets.values()))}


server.serve()
