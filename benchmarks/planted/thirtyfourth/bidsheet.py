"""Estimates for tradespeople: EST numbers, nested line items, camelCase tools and totals in cents."""

from copy import deepcopy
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
    "copy_shares_lines": (
        ["duplicateEstimate", "addLineItem", "removeLineItem"],
        "A duplicate shares its list of lines with the original, so changing one changes both.",
    ),
    "line_id_as_position": (["removeLineItem"], "lineId is used as a position, so after a removal another line goes."),
    "always_taxable": (["addLineItem"], "taxable false is stored as true."),
    "tax_before_discount": (
        ["getEstimate", "addLineItem", "updateEstimate"],
        "Tax is worked out on the amount before the discount.",
    ),
    "sent_still_editable": (["addLineItem"], "A line can be added to an estimate that is no longer a draft."),
    "status_hides_customer": (["listEstimates"], "The customer filter is ignored when a status is given too."),
    "numbering_restarts": (["createEstimate"], "After a restart numbers begin again, and new estimates replace old."),
}
server = Server("bidsheet", FAULTS, "Write and track customer estimates. They are saved to disk. Money is in cents.")
FILE = Path.home() / ".config" / "bidsheet" / "estimates.json"
NUMBER = string("Estimate number, such as EST-1001", pattern="^EST-[0-9]{4,9}$")
CUSTOMER = string("Customer name", minLength=1, maxLength=120)
JOB = string("What the job is", minLength=1, maxLength=200)
TERMS = string("Terms shown to the customer", maxLength=2000)
DISCOUNT = integer("Percent off every line", minimum=0, maximum=100)
TAX = integer("Percent of tax on taxable lines, charged after the discount", minimum=0, maximum=100)
NEXT = {"draft": ["sent"], "sent": ["draft", "accepted", "declined"], "accepted": [], "declined": []}
book: Json = read_json(FILE, {"counter": 1000, "estimates": {}})
if server.fault("numbering_restarts"):
    book["counter"] = 1000


def find(number: str) -> Json:
    if number not in book["estimates"]:
        raise Refusal(f"Estimate {number} was not found.")
    return book["estimates"][number]


def draft(number: str) -> Json:
    if (estimate := find(number))["status"] != "draft":
        raise Refusal(f"Estimate {number} is {estimate['status']}; only drafts can be changed.")
    return estimate


def percent(cents: int, rate: int) -> int:
    return (cents * rate + 50) // 100


def view(estimate: Json) -> Json:
    subtotal = sum(line["quantity"] * line["unitCents"] for line in estimate["lines"])
    base = sum(line["quantity"] * line["unitCents"] for line in estimate["lines"] if line["taxable"])
    if not server.fault("tax_before_discount"):
        base -= percent(base, estimate["discountPercent"])
    discount, tax = percent(subtotal, estimate["discountPercent"]), percent(base, estimate["taxPercent"])
    totals = {"subtotal": subtotal, "discount": discount, "tax": tax, "total": subtotal - discount + tax}
    return {key: value for key, value in estimate.items() if key != "lastLine"} | {"totalsCents": totals}


def save(estimate: Json) -> Json:
    write_json(FILE, book)
    return view(estimate)


def file_new(fields: Json) -> Json:
    book["counter"] += 1
    number = f"EST-{book['counter']}"
    book["estimates"][number] = fields | {"number": number, "status": "draft"}
    return save(book["estimates"][number])


@server.tool(
    "Start a draft estimate with no lines, under a new number.",
    ADDS,
    customer=CUSTOMER,
    job=JOB,
    terms=TERMS | {"default": ""},
    discountPercent=DISCOUNT | {"default": 0},
    taxPercent=TAX | {"default": 0},
)
def createEstimate(customer: str, job: str, **rest: Any) -> Json:
    return file_new({"customer": customer, "job": job, **rest, "lines": [], "lastLine": 0})


@server.tool("Get an estimate with its lines and totals. Tax is charged after the discount.", READS, number=NUMBER)
def getEstimate(number: str) -> Json:
    return view(find(number))


@server.tool(
    "Change only the given fields of a draft. Fails if the estimate is not a draft.",
    IDEMPOTENT,
    number=NUMBER,
    customer=CUSTOMER,
    job=JOB,
    terms=TERMS,
    discountPercent=DISCOUNT,
    taxPercent=TAX,
)
def updateEstimate(number: str, **changes: Any) -> Json:
    draft(number).update(changes)
    return save(find(number))


@server.tool(
    "Add a line to the end of a draft. Fails if the estimate is not a draft.",
    ADDS,
    number=NUMBER,
    description=string("The work or material", minLength=1, maxLength=300),
    quantity=integer("How many", minimum=1, maximum=10000, default=1),
    unitCents=integer("Price of one, in cents", minimum=0, maximum=10**8),
    taxable=boolean("Whether tax is charged on it", default=True),
)
def addLineItem(number: str, description: str, quantity: int, unitCents: int, taxable: bool) -> Json:
    estimate = find(number) if server.fault("sent_still_editable") else draft(number)
    estimate["lastLine"] += 1
    line = {"lineId": estimate["lastLine"], "description": description, "quantity": quantity, "unitCents": unitCents}
    estimate["lines"].append(line | {"taxable": taxable or server.fault("always_taxable")})
    return save(estimate)


@server.tool(
    "Remove one line from a draft. The other lines keep their ids.",
    CHANGES,
    number=NUMBER,
    lineId=integer("The line's lineId", minimum=1),
)
def removeLineItem(number: str, lineId: int) -> Json:
    estimate = draft(number)
    ids = [line["lineId"] for line in estimate["lines"]]
    if server.fault("line_id_as_position"):
        ids = list(range(1, len(ids) + 1))
    if lineId not in ids:
        raise Refusal(f"Estimate {number} has no line {lineId}.")
    del estimate["lines"][ids.index(lineId)]
    return save(estimate)


@server.tool("Copy an estimate into a new, independent draft.", ADDS, number=NUMBER, customer=CUSTOMER)
def duplicateEstimate(number: str, customer: str = "") -> Json:
    copy = dict(find(number)) if server.fault("copy_shares_lines") else deepcopy(find(number))
    return file_new(copy | {"customer": customer or copy["customer"]})


@server.tool(
    "Record an estimate's status: a draft can become sent, and a sent one accepted, declined or a draft again.",
    CHANGES,
    number=NUMBER,
    status=string("The new status", enum=list(NEXT)),
)
def markEstimate(number: str, status: str) -> Json:
    estimate = find(number)
    if status not in NEXT[estimate["status"]]:
        raise Refusal(f"Estimate {number} cannot go from {estimate['status']} to {status}.")
    estimate["status"] = status
    return save(estimate)


@server.tool("Delete a draft. Fails if the estimate is not a draft.", CHANGES, number=NUMBER)
def deleteEstimate(number: str) -> Json:
    draft(number)
    save(book["estimates"].pop(number))
    return {"deleted": number}


@server.tool(
    "List the estimates that match all the filters given, oldest first.",
    READS,
    customer=string("Only this exact customer", minLength=1),
    status=string("Only this status", enum=list(NEXT)),
)
def listEstimates(**filters: str) -> Json:
    if "status" in filters and server.fault("status_hides_customer"):
        filters = {"status": filters["status"]}
    found = [one for one in book["estimates"].values() if filters.items() <= one.items()]
    rows = [{key: one[key] for key in ("number", "customer", "job", "status")} for one in found]
    return {"count": len(rows), "estimates": rows}


server.serve()
