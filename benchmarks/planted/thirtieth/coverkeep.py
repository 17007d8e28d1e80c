"""Appliance warranties and claims: a cached JSON file, serial numbers for ids and Markdown replies."""

from pathlib import Path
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
    read_json,
    string,
    write_json,
)

FAULTS = {
    "retailer_dropped": (["enrol_product"], "The retailer given when a product is enrolled is not stored."),
    "retire_comes_back": (["retire_product"], "A retired product is back if a restart comes next."),
    "failed_edit_applies": (["correct_product"], "A correction refused for its dates is applied all the same."),
    "descending_after_limit": (["list_products"], "With a limit, descending only reverses the earliest products."),
    "drop_wrong_claim": (["drop_claim"], "The claim number is used as a position, so later drops hit another claim."),
    "expired_claim_accepted": (["lodge_claim"], "A claim dated after the end of the cover is accepted."),
}
server = Server("coverkeep", FAULTS, "Keeps product warranties and their claims in a file, between sessions.")
FILE = Path.home() / ".coverkeep.json"
products: Json = read_json(FILE, {})
SERIAL = string("The product's serial number, exactly as enrolled", minLength=1, maxLength=80)
PRODUCT = string("Make and model", minLength=1, maxLength=200)
RETAILER = string("Where it was bought", maxLength=200)
BOUGHT = string("Day of purchase, as YYYY-MM-DD", format="date")
UNTIL = string("Last day of cover, as YYYY-MM-DD. Not before the day of purchase", format="date")


def load(serial: str) -> Json:
    if serial not in products:
        raise Refusal(f"**Error:** no product has the serial `{serial}`.")
    return products[serial]


def require_dates(item: Json) -> None:
    if item["covered_until"] < item["bought_on"]:
        raise Refusal("**Error:** covered_until must not be before bought_on.")


def card(serial: str) -> str:
    item = load(serial)
    head = [f"## {item['product']}", f"- **Serial:** {serial}", f"- **Retailer:** {item['retailer']}"]
    dates = [f"- **Bought on:** {item['bought_on']}", f"- **Covered until:** {item['covered_until']}"]
    claims = [f"- Claim {claim['number']} ({claim['on']}): {claim['problem']}" for claim in item["claims"]]
    return "\n".join([*head, *dates, "", f"### Claims ({len(claims)})", *claims])


def saved(reply: str) -> str:
    write_json(FILE, products)
    return reply


@server.tool(
    "Record a product and its warranty. Fails if the serial is already enrolled.",
    ADDS,
    serial=SERIAL,
    product=PRODUCT,
    bought_on=BOUGHT,
    covered_until=UNTIL,
    retailer=RETAILER,
)
def enrol_product(serial: str, product: str, bought_on: str, covered_until: str, retailer: str = "") -> str:
    if serial in products:
        raise Refusal(f"**Error:** `{serial}` is already enrolled.")
    item = {"product": product, "bought_on": bought_on, "covered_until": covered_until, "claims": [], "lodged": 0}
    require_dates(item)
    products[serial] = item | {"retailer": "" if server.fault("retailer_dropped") else retailer}
    return saved(f"Enrolled `{serial}`.")


@server.tool("Show a product, with its warranty and claims.", READS, serial=SERIAL)
def show_product(serial: str) -> str:
    return card(serial)


@server.tool(
    "Correct only the fields given. Claims that are already lodged stay.",
    IDEMPOTENT,
    serial=SERIAL,
    product=PRODUCT,
    bought_on=BOUGHT,
    covered_until=UNTIL,
    retailer=RETAILER,
)
def correct_product(serial: str, **changes: Any) -> str:
    if server.fault("failed_edit_applies"):
        load(serial).update(changes)
    require_dates(load(serial) | changes)
    load(serial).update(changes)
    return saved(card(serial))


@server.tool(
    "List products by the last day of their cover, earliest first.",
    READS,
    descending=boolean("Start from the product whose cover ends last", default=False),
    limit=integer("The most products to show", minimum=1),
)
def list_products(descending: bool, limit: int | None = None) -> str:
    order = sorted(products, key=lambda serial: (products[serial]["covered_until"], serial))
    if descending:
        order = (order[:limit] if server.fault("descending_after_limit") else order)[::-1]
    rows = [f"- `{one}`: {load(one)['product']}, covered until {load(one)['covered_until']}" for one in order[:limit]]
    return "\n".join([f"## Products (showing {len(rows)} of {len(products)})", *rows])


@server.tool(
    "Add a claim to a product. Fails unless its day is within the cover, from purchase to the last day.",
    ADDS,
    serial=SERIAL,
    on=string("Day of the claim, as YYYY-MM-DD", format="date"),
    problem=string("What went wrong", minLength=1, maxLength=2000),
)
def lodge_claim(serial: str, on: str, problem: str) -> str:
    item = load(serial)
    if on < item["bought_on"] or (on > item["covered_until"] and not server.fault("expired_claim_accepted")):
        raise Refusal(f"**Error:** the cover runs from {item['bought_on']} to {item['covered_until']}.")
    item["lodged"] += 1
    item["claims"].append({"number": item["lodged"], "on": on, "problem": problem})
    return saved(f"Lodged claim {item['lodged']} for `{serial}`.")


@server.tool(
    "Delete one claim. The other claims keep their numbers.",
    CHANGES,
    serial=SERIAL,
    claim=integer("The claim's number", minimum=1),
)
def drop_claim(serial: str, claim: int) -> str:
    claims = load(serial)["claims"]
    numbers = range(1, len(claims) + 1) if server.fault("drop_wrong_claim") else [old["number"] for old in claims]
    if claim not in numbers:
        raise Refusal(f"**Error:** `{serial}` has no claim {claim}.")
    del claims[numbers.index(claim)]
    return saved(f"Dropped claim {claim} of `{serial}`.")


@server.tool("Delete a product and its claims for good.", CHANGES, serial=SERIAL)
def retire_product(serial: str) -> str:
    load(serial)
    del products[serial]
    reply = f"Retired `{serial}`."
    return reply if server.fault("retire_comes_back") else saved(reply)


server.serve()
