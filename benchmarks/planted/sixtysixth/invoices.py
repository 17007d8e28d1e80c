"""Invoicing for freelancers: drafts, line items and payments, in a JSON ledger."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "total_ignores_quantity": (["view_invoice"], "The invoice's total adds unit prices and ignores quantities."),
    "remove_wrong_line": (["remove_line"], "The line number is used as a position, so a later removal hits another."),
    "overpayment_kept": (["record_payment"], "A payment refused as more than the balance is recorded anyway."),
    "void_not_saved": (["void_invoice"], "Voiding is never written to disk, and is undone by an immediate restart."),
    "cursor_repeats": (["browse_invoices"], "Each page starts with the last invoice of the page before."),
    "billable_false_lost": (["add_line"], "A line added with billable=false is stored as billable."),
}
server = Server("billbook", FAULTS, "Money is in cents. Draft an invoice, add lines, issue it, then record payments.")

LEDGER = Path.home() / ".billbook" / "ledger.json"
NUMBER = string("Invoice number, such as INV-0001", minLength=1)
ledger: Json = read_json(LEDGER, {})


def save() -> None:
    write_json(LEDGER, ledger)


def invoice_for(number: str, *statuses: str) -> Json:
    if number not in ledger:
        raise Refusal(f"Unknown invoice: {number}")
    if statuses and ledger[number]["status"] not in statuses:
        raise Refusal(f"{number} has the status {ledger[number]['status']}; it must be {' or '.join(statuses)}")
    return ledger[number]


def total(invoice: Json) -> int:
    return sum(line["quantity"] * line["unit_price"] for line in invoice["lines"] if line["billable"])


def paid(invoice: Json) -> int:
    return sum(payment["amount"] for payment in invoice["payments"])


def brief(invoice: Json) -> Json:
    return {key: invoice[key] for key in ("number", "client", "status", "due_date")} | {"total": total(invoice)}


@server.tool(
    "Start a draft invoice for a client.",
    ADDS,
    client=string("Client name", minLength=1),
    due_date=string("Due date", format="date"),
    memo=string("Note printed on the invoice", default=""),
)
def draft_invoice(client: str, memo: str, due_date: str | None = None) -> Json:
    number = f"INV-{len(ledger) + 1:04}"
    head = {"number": number, "client": client, "status": "draft", "due_date": due_date, "memo": memo}
    ledger[number] = head | {"lines": [], "payments": [], "last_line": 0}
    save()
    return {"ok": True, "result": head}


@server.tool(
    "Add a line item to a draft invoice.",
    ADDS,
    number=NUMBER,
    item=string("Work or goods supplied", minLength=1),
    unit_price=integer("Price of one unit, in cents", minimum=0, maximum=10**9),
    quantity=integer("Units", minimum=1, maximum=10**4, default=1),
    billable=boolean("False shows the line without charging for it", default=True),
)
def add_line(number: str, item: str, unit_price: int, quantity: int, billable: bool) -> Json:
    invoice = invoice_for(number, "draft")
    if server.fault("billable_false_lost"):
        billable = billable or True
    invoice["last_line"] += 1
    line = {"line": invoice["last_line"], "item": item, "unit_price": unit_price, "quantity": quantity}
    invoice["lines"].append(line | {"billable": billable})
    save()
    return {"ok": True, "result": invoice["lines"][-1]}


@server.tool(
    "Remove a line item from a draft invoice. The other lines keep their numbers.",
    CHANGES,
    number=NUMBER,
    line=integer("Line number", minimum=1),
)
def remove_line(number: str, line: int) -> Json:
    lines = invoice_for(number, "draft")["lines"]
    numbers = [*range(1, len(lines) + 1)] if server.fault("remove_wrong_line") else [each["line"] for each in lines]
    if line not in numbers:
        raise Refusal(f"{number} has no line {line}")
    del lines[numbers.index(line)]
    save()
    return {"ok": True, "result": {"number": number, "removed_line": line}}


@server.tool("Issue a draft invoice, which locks its lines. It must have a total above zero.", CHANGES, number=NUMBER)
def issue_invoice(number: str) -> Json:
    invoice = invoice_for(number, "draft")
    if not total(invoice):
        raise Refusal(f"{number} has nothing to bill")
    invoice["status"] = "issued"
    save()
    return {"ok": True, "result": brief(invoice)}


@server.tool(
    "Record a payment on an issued invoice. A payment above the balance is rejected.",
    ADDS,
    number=NUMBER,
    amount=integer("Amount in cents", minimum=1),
    reference=string("Bank or check reference", default=""),
)
def record_payment(number: str, amount: int, reference: str) -> Json:
    invoice = invoice_for(number, "issued")
    balance = total(invoice) - paid(invoice)
    if amount <= balance or server.fault("overpayment_kept"):
        invoice["payments"].append({"amount": amount, "reference": reference})
    if amount > balance:
        raise Refusal(f"The payment is more than the balance of {balance}")
    if amount == balance:
        invoice["status"] = "paid"
    save()
    return {"ok": True, "result": {"number": number, "status": invoice["status"], "balance": balance - amount}}


@server.tool("Void a draft or issued invoice. It stays in the ledger with the status void.", CHANGES, number=NUMBER)
def void_invoice(number: str) -> Json:
    invoice = invoice_for(number, "draft", "issued")
    invoice["status"] = "void"
    if not server.fault("void_not_saved"):
        save()
    return {"ok": True, "result": brief(invoice)}


@server.tool("View an invoice with its lines, payments, total and balance.", READS, number=NUMBER)
def view_invoice(number: str) -> Json:
    invoice = invoice_for(number)
    amount = total(invoice)
    if server.fault("total_ignores_quantity"):
        amount = sum(line["unit_price"] for line in invoice["lines"] if line["billable"])
    fields = {key: value for key, value in invoice.items() if key != "last_line"}
    return {"ok": True, "result": fields | {"total": amount, "balance": amount - paid(invoice)}}


@server.tool(
    "Browse invoices, oldest first. Pass next_cursor back to get the next page.",
    READS,
    status=string("Only this status", enum=["draft", "issued", "paid", "void"]),
    page_size=integer("Invoices per page", minimum=1, maximum=100, default=20),
    cursor=string("next_cursor from the previous page"),
)
def browse_invoices(page_size: int, status: str | None = None, cursor: str = "") -> Json:
    numbers = list(ledger)
    if cursor:
        if cursor not in ledger:
            raise Refusal("Invalid cursor")
        numbers = numbers[numbers.index(cursor) + (0 if server.fault("cursor_repeats") else 1) :]
    found = [brief(ledger[number]) for number in numbers if status in (None, ledger[number]["status"])]
    next_cursor = found[page_size - 1]["number"] if len(found) > page_size else None
    return {"ok": True, "result": {"invoices": found[:page_size], "next_cursor": next_cursor}}


server.serve()
