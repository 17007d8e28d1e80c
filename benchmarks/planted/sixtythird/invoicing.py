"""Invoices and payments for a freelancer, kept in SQLite."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, mapping, string

FAULTS = {
    "total_ignores_quantity": (["get_invoice", "list_invoices"], "The total adds up unit prices without quantities."),
    "zero_terms_default": (["draft_invoice"], "Payment terms of 0 days are stored as 30."),
    "amend_clears_memo": (["amend_invoice"], "An amendment that leaves out the memo empties it."),
    "remove_line_everywhere": (["remove_line"], "The line with that number is removed from every invoice."),
    "refused_payment_kept": (["record_payment"], "A payment refused as too large is recorded all the same."),
    "first_page_skipped": (["list_invoices"], "The offset is page * per_page, so the first page is never shown."),
    "discards_issued": (["discard_draft"], "An issued invoice is deleted instead of being refused."),
}
server = Server("solo-invoicing", FAULTS, "Draft an invoice, issue it, then record payments. Amounts are in cents.")

HOME = Path.home() / ".solo-invoicing"
HOME.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(HOME / "books.db")
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS invoices (
        id INTEGER PRIMARY KEY AUTOINCREMENT, client TEXT, terms_days INTEGER, memo TEXT,
        status TEXT DEFAULT 'draft', last_line INTEGER DEFAULT 0);
    CREATE TABLE IF NOT EXISTS lines (
        invoice_id INTEGER REFERENCES invoices ON DELETE CASCADE, line_no INTEGER,
        description TEXT, quantity INTEGER, unit_price_cents INTEGER);
    CREATE TABLE IF NOT EXISTS payments (
        invoice_id INTEGER REFERENCES invoices ON DELETE CASCADE, amount_cents INTEGER, reference TEXT);
""")

ID = integer("Invoice id", minimum=1)
CLIENT = string("Who is billed", minLength=1)
TERMS = integer("Days until payment is due; 0 means due on receipt", minimum=0, maximum=365)
MEMO = string("Printed at the foot of the invoice")
LINE = {
    "description": string("What was supplied", minLength=1),
    "quantity": integer("Units or hours", minimum=1, maximum=100_000, default=1),
    "unit_price_cents": integer("Price of one unit", minimum=0, maximum=10**9),
}


def rows(sql: str, *values: object) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def load(invoice_id: int, reporting: bool = False) -> Json:
    found = rows("SELECT id, client, terms_days, memo, status FROM invoices WHERE id = ?", invoice_id)
    if not found:
        raise Refusal(f"Invoice {invoice_id} not found.")
    lines = rows("SELECT line_no, description, quantity, unit_price_cents FROM lines WHERE invoice_id = ?", invoice_id)
    payments = rows("SELECT amount_cents, reference FROM payments WHERE invoice_id = ?", invoice_id)
    total = sum(line["quantity"] * line["unit_price_cents"] for line in lines)
    if reporting and server.fault("total_ignores_quantity"):
        total = sum(line["unit_price_cents"] for line in lines)
    balance = total - sum(payment["amount_cents"] for payment in payments)
    return found[0] | {"lines": lines, "payments": payments, "total_cents": total, "balance_cents": balance}


def draft(invoice_id: int) -> Json:
    invoice = load(invoice_id)
    if invoice["status"] != "draft":
        raise Refusal(f"Invoice {invoice_id} is {invoice['status']}; only drafts can be changed.")
    return invoice


def insert_line(invoice_id: int, description: str, quantity: int, unit_price_cents: int) -> None:
    db.execute("UPDATE invoices SET last_line = last_line + 1 WHERE id = ?", (invoice_id,))
    db.execute(
        "INSERT INTO lines SELECT id, last_line, ?, ?, ? FROM invoices WHERE id = ?",
        (description, quantity, unit_price_cents, invoice_id),
    )


@server.tool(
    "Start a draft invoice for a client.",
    ADDS,
    client=CLIENT,
    terms_days=TERMS | {"default": 30},
    memo=MEMO,
    lines=array("Line items", items=mapping("A line", properties=LINE, required=["description", "unit_price_cents"])),
)
def draft_invoice(client: str, terms_days: int, memo: str = "", lines: list[Json] | None = None) -> Json:
    if server.fault("zero_terms_default"):
        terms_days = terms_days or 30
    with db:
        added = db.execute("INSERT INTO invoices (client, terms_days, memo) VALUES (?,?,?)", (client, terms_days, memo))
        for line in lines or []:
            insert_line(added.lastrowid, **line)
    return load(added.lastrowid)


@server.tool("Get an invoice with its lines, payments, total and balance.", READS, invoice_id=ID)
def get_invoice(invoice_id: int) -> Json:
    return load(invoice_id, reporting=True)


@server.tool(
    "Change a draft's client, terms or memo.", IDEMPOTENT, invoice_id=ID, client=CLIENT, terms_days=TERMS, memo=MEMO
)
def amend_invoice(invoice_id: int, **changes: str | int) -> Json:
    invoice = draft(invoice_id) | changes
    if server.fault("amend_clears_memo"):
        invoice["memo"] = changes.get("memo", "")
    with db:
        sql = "UPDATE invoices SET client = :client, terms_days = :terms_days, memo = :memo WHERE id = :id"
        db.execute(sql, invoice)
    return load(invoice_id)


@server.tool("Add a line item to a draft.", ADDS, invoice_id=ID, **LINE)
def add_line(invoice_id: int, description: str, quantity: int, unit_price_cents: int) -> Json:
    draft(invoice_id)
    with db:
        insert_line(invoice_id, description, quantity, unit_price_cents)
    return load(invoice_id)


@server.tool("Remove a line item from a draft.", CHANGES, invoice_id=ID, line_no=integer("Line number", minimum=1))
def remove_line(invoice_id: int, line_no: int) -> Json:
    if all(line["line_no"] != line_no for line in draft(invoice_id)["lines"]):
        raise Refusal(f"Invoice {invoice_id} has no line {line_no}.")
    with db:
        if server.fault("remove_line_everywhere"):
            db.execute("DELETE FROM lines WHERE line_no = ?", (line_no,))
        else:
            db.execute("DELETE FROM lines WHERE invoice_id = ? AND line_no = ?", (invoice_id, line_no))
    return load(invoice_id)


@server.tool("Finalize a draft so that it can be paid. Nothing is emailed.", CHANGES, invoice_id=ID)
def issue_invoice(invoice_id: int) -> Json:
    status = "issued" if draft(invoice_id)["total_cents"] else "paid"
    with db:
        db.execute("UPDATE invoices SET status = ? WHERE id = ?", (status, invoice_id))
    return load(invoice_id)


@server.tool(
    "Record a payment against an issued invoice. Overpayments are rejected.",
    ADDS,
    invoice_id=ID,
    amount_cents=integer("Amount received", minimum=1),
    reference=string("Bank or cheque reference"),
)
def record_payment(invoice_id: int, amount_cents: int, reference: str = "") -> Json:
    invoice = load(invoice_id)
    if invoice["status"] != "issued":
        raise Refusal(f"Invoice {invoice_id} is not open for payment (status: {invoice['status']}).")
    with db:
        db.execute("INSERT INTO payments VALUES (?, ?, ?)", (invoice_id, amount_cents, reference))
        if server.fault("refused_payment_kept"):
            db.commit()
        if amount_cents > invoice["balance_cents"]:
            raise Refusal(f"The payment exceeds the balance of {invoice['balance_cents']} cents.")
        if amount_cents == invoice["balance_cents"]:
            db.execute("UPDATE invoices SET status = 'paid' WHERE id = ?", (invoice_id,))
    return load(invoice_id)


@server.tool(
    "List invoices, newest first.",
    READS,
    status=string("Only this status", enum=["draft", "issued", "paid"]),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Invoices per page", minimum=1, maximum=100, default=20),
)
def list_invoices(page: int, per_page: int, status: str | None = None) -> Json:
    found = rows("SELECT id FROM invoices WHERE status = coalesce(?, status) ORDER BY id DESC", status)
    start = (page if server.fault("first_page_skipped") else page - 1) * per_page
    invoices = [load(row["id"], reporting=True) for row in found[start : start + per_page]]
    keys = ("id", "client", "status", "total_cents", "balance_cents")
    return {"invoices": [{key: one[key] for key in keys} for one in invoices], "page": page, "total": len(found)}


@server.tool("Delete a draft. Fails if the invoice has been issued.", CHANGES, invoice_id=ID)
def discard_draft(invoice_id: int) -> Json:
    (load if server.fault("discards_issued") else draft)(invoice_id)
    with db:
        db.execute("DELETE FROM invoices WHERE id = ?", (invoice_id,))
    return {"discarded": invoice_id}


server.serve()
