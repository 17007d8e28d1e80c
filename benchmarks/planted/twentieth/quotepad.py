"""Price quotes with line items for a tradesperson, held in memory for one session."""

import copy
import itertools
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, mapping, string

FAULTS = {
    "tax_before_discount": (
        ["quotes_retrieve", "quotes_create", "quotes_update", "quotes_add_lines", "quotes_list"],
        "Tax is charged on the subtotal before the discount.",
    ),
    "zero_tax_defaulted": (["quotes_create"], "A tax_percent of 0 is stored as the default, 20."),
    "add_lines_replaces": (["quotes_add_lines"], "Adding lines throws away the lines that the quote had."),
    "sent_line_removed": (["quotes_remove_line", "quotes_send"], "A line can be removed from a sent quote."),
    "sorted_after_limit": (["quotes_list"], "The page is cut before sorting, so the order holds only within a page."),
    "duplicate_loses_notes": (["quotes_duplicate"], "The copy of a quote has empty notes."),
}
server = Server("quotepad", FAULTS, "Quotes are held in memory until the server stops. All amounts are in cents.")
quotes: dict[str, Json] = {}
quote_numbers, line_numbers = itertools.count(1001), itertools.count(1)
QUOTE = string("The quote's id, such as qt_1001.")
HEADER = {
    "customer": string("Who the quote is for.", minLength=1),
    "notes": string("Terms or remarks printed on the quote."),
    "discount_percent": integer("The discount on the subtotal.", minimum=0, maximum=100),
    "tax_percent": integer("The tax, charged on the subtotal after the discount.", minimum=0, maximum=100),
}
LINE_FIELDS = {
    "description": string("The work or material.", minLength=1),
    "quantity": integer("How many units.", minimum=1, maximum=10000),
    "unit_amount": integer("The price of one unit, in cents.", minimum=0, maximum=100000000),
}
LINE = mapping("A line item.", properties=LINE_FIELDS, required=list(LINE_FIELDS), additionalProperties=False)


def find(quote_id: str, draft: bool = False) -> Json:
    if quote_id not in quotes:
        raise Refusal(f"No such quote: {quote_id}")
    if draft and quotes[quote_id]["status"] != "draft":
        raise Refusal(f"{quote_id} was sent and can no longer be changed. Duplicate it instead.")
    return quotes[quote_id]


def priced(quote: Json) -> Json:
    subtotal = sum(line["quantity"] * line["unit_amount"] for line in quote["lines"])
    discount = (subtotal * quote["discount_percent"] + 50) // 100
    taxable = subtotal if server.fault("tax_before_discount") else subtotal - discount
    tax = (taxable * quote["tax_percent"] + 50) // 100
    return quote | {"subtotal": subtotal, "discount": discount, "tax": tax, "total": subtotal - discount + tax}


def numbered(lines: list[Json]) -> list[Json]:
    return [line | {"id": f"li_{next(line_numbers)}"} for line in lines]


def new_draft(fields: Json) -> Json:
    key = f"qt_{next(quote_numbers)}"
    quotes[key] = fields | {"id": key, "object": "quote", "status": "draft", "lines": numbered(fields["lines"])}
    return priced(quotes[key])


@server.tool(
    "Create a draft quote. By default it has no discount and 20 percent tax.",
    ADDS,
    **HEADER,
    lines=array("The line items.", items=LINE, default=[]),
)
def quotes_create(customer: str, **given: Any) -> Json:
    if server.fault("zero_tax_defaulted"):
        given["tax_percent"] = given.get("tax_percent") or 20
    return new_draft({"customer": customer, "notes": "", "discount_percent": 0, "tax_percent": 20} | given)


@server.tool("Retrieve a quote with its lines and totals.", READS, quote_id=QUOTE)
def quotes_retrieve(quote_id: str) -> Json:
    return priced(find(quote_id))


@server.tool("Update a draft. Parameters that are not given stay unchanged.", IDEMPOTENT, quote_id=QUOTE, **HEADER)
def quotes_update(quote_id: str, **changes: Any) -> Json:
    find(quote_id, draft=True).update(changes)
    return quotes_retrieve(quote_id)


@server.tool(
    "Add lines after those that a draft already has.",
    ADDS,
    quote_id=QUOTE,
    lines=array("The new line items.", items=LINE, minItems=1),
)
def quotes_add_lines(quote_id: str, lines: list[Json]) -> Json:
    quote = find(quote_id, draft=True)
    quote["lines"] = ([] if server.fault("add_lines_replaces") else quote["lines"]) + numbered(lines)
    return priced(quote)


@server.tool("Remove one line from a draft.", CHANGES, quote_id=QUOTE, line_id=string("The line's id, such as li_3."))
def quotes_remove_line(quote_id: str, line_id: str) -> Json:
    quote = find(quote_id, draft=not server.fault("sent_line_removed"))
    if all(line["id"] != line_id for line in quote["lines"]):
        raise Refusal(f"No such line on {quote_id}: {line_id}")
    quote["lines"] = [line for line in quote["lines"] if line["id"] != line_id]
    return priced(quote)


@server.tool("Mark a quote as sent, after which it cannot be edited. No mail goes out.", IDEMPOTENT, quote_id=QUOTE)
def quotes_send(quote_id: str) -> Json:
    find(quote_id)["status"] = "sent"
    return quotes_retrieve(quote_id)


@server.tool("Copy a quote's customer, notes, rates and lines to a new draft.", ADDS, quote_id=QUOTE)
def quotes_duplicate(quote_id: str) -> Json:
    fields = copy.deepcopy(find(quote_id))
    if server.fault("duplicate_loses_notes"):
        fields["notes"] = ""
    return new_draft(fields)


@server.tool("Delete a quote, whether draft or sent.", CHANGES, quote_id=QUOTE)
def quotes_delete(quote_id: str) -> Json:
    del quotes[find(quote_id)["id"]]
    return {"id": quote_id, "object": "quote", "deleted": True}


@server.tool(
    "List quotes.",
    READS,
    status=string("Only quotes with this status.", enum=["draft", "sent"]),
    order=string("The order of the whole list.", enum=["oldest", "newest", "highest_total"], default="oldest"),
    limit=integer("The most quotes to return.", minimum=1, maximum=100, default=10),
    skip=integer("How many quotes to skip.", minimum=0, default=0),
)
def quotes_list(order: str, limit: int, skip: int, status: str | None = None) -> Json:
    def ordered(some: list[Json]) -> list[Json]:
        if order == "highest_total":
            return sorted(some, key=lambda quote: -quote["total"])
        return some[::-1] if order == "newest" else some

    found = [priced(quote) for quote in quotes.values() if status in (None, quote["status"])]
    window = slice(skip, skip + limit)
    page = ordered(found[window]) if server.fault("sorted_after_limit") else ordered(found)[window]
    return {"object": "list", "data": page, "has_more": skip + limit < len(found)}


if __name__ == "__main__":
    server.serve()
