"""An in-memory scratchpad for packing freight consignments."""

import uuid
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    mapping,
    number,
    string,
    strings,
)

FAULTS = {
    "address_replaced": (["patch_consignment"], "Patching part of the address drops its other parts."),
    "label_twice": (["apply_labels"], "Applying a label again adds a second copy, though the call is idempotent."),
    "unpack_unknown_last": (["unpack_item"], "An unknown item id removes the consignment's last item."),
    "weight_stale": (["transfer_item"], "The source's total weight still counts an item that was moved out."),
    "sealed_accepts_transfer": (["transfer_item"], "An item can be moved into a sealed consignment."),
    "false_filter_ignored": (["query_consignments"], "Filtering by sealed=false also returns sealed consignments."),
}
server = Server("freight-pad", FAULTS, structured=True)

consignments: dict[str, Json] = {}

ID = string("Consignment id")
ITEM_ID = string("Item id")
ADDRESS = mapping(
    "Delivery address",
    properties={"street": string("Street"), "city": string("City"), "postcode": string("Postal code")},
    additionalProperties=False,
)
HEADER = {
    "consignee": string("Who receives the goods", minLength=1),
    "address": ADDRESS,
    "insured": boolean("Whether to insure the goods"),
    "instructions": string("Notes for the driver"),
}


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def find(consignment_id: str, unsealed: bool = False) -> Json:
    if consignment_id not in consignments:
        raise Refusal(f"not_found: consignment {consignment_id}")
    if unsealed and consignments[consignment_id]["sealed"]:
        raise Refusal(f"conflict: consignment {consignment_id} is sealed")
    return consignments[consignment_id]


def place_of(record: Json, item_id: str) -> int:
    return next((place for place, item in enumerate(record["items"]) if item["id"] == item_id), -1)


def weigh(record: Json) -> None:
    record["total_kg"] = round(sum(item["unit_kg"] * item["quantity"] for item in record["items"]), 6)


@server.tool("Open a new, empty consignment. Consignments are held in memory until the server stops.", ADDS, **HEADER)
def open_consignment(consignee: str, **header: Any) -> Json:
    record = {"id": new_id("con"), "consignee": consignee, "address": {}, "insured": False, "instructions": ""}
    record |= header | {"sealed": False, "labels": [], "items": [], "total_kg": 0}
    consignments[record["id"]] = record
    return {"consignment": record}


@server.tool("Retrieve a consignment with its items and total weight.", READS, consignment_id=ID)
def retrieve_consignment(consignment_id: str) -> Json:
    return {"consignment": find(consignment_id)}


@server.tool(
    "Patch a consignment's header. Omitted fields, and omitted parts of the address, keep their values.",
    IDEMPOTENT,
    consignment_id=ID,
    **HEADER,
)
def patch_consignment(consignment_id: str, **header: Any) -> Json:
    record = find(consignment_id)
    if "address" in header and not server.fault("address_replaced"):
        header["address"] = record["address"] | header["address"]
    record.update(header)
    return {"consignment": record}


@server.tool(
    "Add handling labels to a consignment.",
    {**ADDS, "idempotentHint": True},
    consignment_id=ID,
    labels=strings("Labels, such as fragile", minItems=1),
)
def apply_labels(consignment_id: str, labels: list[str]) -> Json:
    record = find(consignment_id)
    if server.fault("label_twice"):
        record["labels"] += dict.fromkeys(labels)
    else:
        record["labels"] = list(dict.fromkeys(record["labels"] + labels))
    return {"consignment": record}


@server.tool(
    "Pack an item into an unsealed consignment.",
    ADDS,
    consignment_id=ID,
    description=string("What the goods are", minLength=1),
    unit_kg=number("Weight of one unit", minimum=0, maximum=30000),
    quantity=integer("Number of units", minimum=1, maximum=100000, default=1),
)
def pack_item(consignment_id: str, description: str, unit_kg: float, quantity: int) -> Json:
    record = find(consignment_id, unsealed=True)
    item = {"id": new_id("itm"), "description": description, "unit_kg": unit_kg, "quantity": quantity}
    record["items"].append(item)
    weigh(record)
    return {"item": item}


@server.tool("Take an item out of an unsealed consignment.", CHANGES, consignment_id=ID, item_id=ITEM_ID)
def unpack_item(consignment_id: str, item_id: str) -> Json:
    record = find(consignment_id, unsealed=True)
    place = place_of(record, item_id)
    if not record["items"] if server.fault("unpack_unknown_last") else place < 0:
        raise Refusal(f"not_found: item {item_id}")
    del record["items"][place]
    weigh(record)
    return {"unpacked": item_id}


@server.tool(
    "Move an item to another consignment. Fails if either consignment is sealed.",
    CHANGES,
    item_id=ITEM_ID,
    from_consignment_id=ID,
    to_consignment_id=ID,
)
def transfer_item(item_id: str, from_consignment_id: str, to_consignment_id: str) -> Json:
    source = find(from_consignment_id, unsealed=True)
    target = find(to_consignment_id, unsealed=not server.fault("sealed_accepts_transfer"))
    place = place_of(source, item_id)
    if place < 0:
        raise Refusal(f"not_found: item {item_id}")
    if source is target:
        raise Refusal("conflict: the item is already in that consignment")
    target["items"].append(source["items"].pop(place))
    weigh(target)
    if not server.fault("weight_stale"):
        weigh(source)
    return {"consignment": target}


@server.tool("Seal a consignment, so that its items can no longer change.", IDEMPOTENT, consignment_id=ID)
def seal_consignment(consignment_id: str) -> Json:
    record = find(consignment_id)
    record["sealed"] = True
    return {"consignment": record}


@server.tool(
    "List consignments, oldest first.",
    READS,
    sealed=boolean("Only sealed (true) or only unsealed (false) consignments"),
    label=string("Only consignments with this label", minLength=1),
)
def query_consignments(sealed: bool | None = None, label: str | None = None) -> Json:
    found = [record for record in consignments.values() if label is None or label in record["labels"]]
    if sealed if server.fault("false_filter_ignored") else sealed is not None:
        found = [record for record in found if record["sealed"] == sealed]
    return {"count": len(found), "consignments": found}


server.serve()
