"""Invoices and payments for a freelancer, kept in SQLite."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, string

FAULTS = {
    "total_ignores_quantity": (["list_invoices"], "The totals in the list add up unit prices without the quantities."),
    "edit_resets_tax": (["edit_invoice"], "An edit that leaves out the tax rate sets it to 0."),
    "remove_line_everywhere": (["remove_line"], "Removing a line removes the line of that number from every invoice."),
    "overpayment_kept": (["record_payment"], "A payment refused as more than the balance is recorded anyway."),
    "count_ignores_filter": (["list_invoices"], "total_count counts all invoices, whatever the filters."),
    "issued_is_editable": (["add_line"], "A line can be added to an invoice that is no longer a draft."),
    "preview_issues": (["issue_invoice"], "A dry run issues the invoice."),
}
server = Server("solo-billing", FAULTS, "Amounts are in cents. Draft an invoice, issue it, then record its payments.")

FOLDER = Path.home() / ".solo-billing"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "billing.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS invoices (
        id INTEGER PRIMARY KEY AUTOINCREMENT, client TEXT, due_date TEXT, tax_percent INTEGER, memo TEXT,
        status TEXT DEFAULT 'draft', last_line INTEGER DEFAULT 0);
    CREATE TABLE IF NOT EXISTS lines (
        invoice INTEGER, line_no INTEGER, description TEXT, quantity INTEGER, unit_cents INTEGER);
    CREATE TABLE IF NOT EXISTS payments (invoice INTEGER, amount_cents INTEGER, reference TEXT);
""")

NUMBER = string("Invoice number, such as INV-0001")
LINE = {
    "description": string("What is billed", minLength=1),
    "quantity": integer("How many", minimum=1, maximum=100_000),
    "unit_cents": integer("Price of one, in cents", minimum=0, maximum=10**9),
}


def find(invoice_number: str, status: str | None = None) -> sqlite3.Row:
    row = db.execute("SELECT * FROM invoices WHERE printf('INV-%04d', id) = ?", [invoice_number]).fetchone()
    if row is None:
        raise Refusal(f"No invoice {invoice_number}.")
    if status and row["status"] != status:
        raise Refusal(f"{invoice_number} is {row['status']}, and must be {status} for this.")
    return row


def summary(row: sqlite3.Row, amount: str = "quantity * unit_cents") -> Json:
    net = db.execute(f"SELECT coalesce(sum({amount}), 0) FROM lines WHERE invoice = ?", [row["id"]]).fetchone()[0]
    fields = {key: row[key] for key in ("client", "due_date", "tax_percent", "memo", "status")}
    total = net + (net * row["tax_percent"] + 50) // 100
    return {"invoice_number": f"INV-{row['id']:04d}", **fields, "total_cents": total}


def detail(invoice_number: str) -> Json:
    row = find(invoice_number)
    head = summary(row)
    query = "SELECT line_no, description, quantity, unit_cents FROM lines WHERE invoice = ? ORDER BY line_no"
    lines = [dict(line) for line in db.execute(query, [row["id"]])]
    query = "SELECT amount_cents, reference FROM payments WHERE invoice = ? ORDER BY rowid"
    payments = [dict(payment) for payment in db.execute(query, [row["id"]])]
    balance = head["total_cents"] - sum(payment["amount_cents"] for payment in payments)
    return head | {"lines": lines, "payments": payments, "balance_cents": balance}


def append_line(invoice: int, description: str, quantity: int, unit_cents: int) -> None:
    db.execute("UPDATE invoices SET last_line = last_line + 1 WHERE id = ?", [invoice])
    query = "INSERT INTO lines SELECT id, last_line, ?, ?, ? FROM invoices WHERE id = ?"
    db.execute(query, [description, quantity, unit_cents, invoice])


@server.tool(
    "Start a draft invoice for a client.",
    ADDS,
    client=string("Client name", minLength=1),
    lines=array("Line items", items={"type": "object", "properties": LINE, "required": [*LINE]}, minItems=1),
    due_date=string("When payment is due", format="date"),
    tax_percent=integer("Tax rate", minimum=0, maximum=100, default=0),
    memo=string("Text printed under the lines", default=""),
)
def draft_invoice(client: str, lines: list[Json], tax_percent: int, memo: str, due_date: str | None = None) -> Json:
    query = "INSERT INTO invoices (client, due_date, tax_percent, memo) VALUES (?, ?, ?, ?)"
    invoice = db.execute(query, [client, due_date, tax_percent, memo]).lastrowid
    for line in lines:
        append_line(invoice, **line)
    return detail(f"INV-{invoice:04d}")


@server.tool("Get an invoice with its lines, payments and balance.", READS, invoice_number=NUMBER)
def get_invoice(invoice_number: str) -> Json:
    return detail(invoice_number)


@server.tool(
    "List invoices, newest first.",
    READS,
    status=string("Only this status", enum=["draft", "issued", "paid"]),
    client=string("Only this client (exact name)"),
    limit=integer("Page size", minimum=1, maximum=100, default=25),
    offset=integer("Invoices to skip", minimum=0, default=0),
)
def list_invoices(limit: int, offset: int, status: str | None = None, client: str | None = None) -> Json:
    query = "SELECT * FROM invoices WHERE status = coalesce(?, status) AND client = coalesce(?, client)"
    rows = db.execute(f"{query} ORDER BY id DESC", [status, client]).fetchall()
    count = len(rows)
    if server.fault("count_ignores_filter"):
        count = db.execute("SELECT count(*) FROM invoices").fetchone()[0]
    amount = "unit_cents" if server.fault("total_ignores_quantity") else "quantity * unit_cents"
    return {"invoices": [summary(row, amount) for row in rows[offset : offset + limit]], "total_count": count}


@server.tool(
    "Change the details of a draft. Pass only what should change.",
    IDEMPOTENT,
    invoice_number=NUMBER,
    client=string("Client name", minLength=1),
    due_date=string("When payment is due", format="date"),
    tax_percent=integer("Tax rate", minimum=0, maximum=100),
    memo=string("Text printed under the lines"),
)
def edit_invoice(invoice_number: str, **changes: str | int) -> Json:
    row = find(invoice_number, "draft")
    if server.fault("edit_resets_tax"):
        changes.setdefault("tax_percent", 0)
    for column, value in changes.items():
        db.execute(f"UPDATE invoices SET {column} = ? WHERE id = ?", [value, row["id"]])
    return detail(invoice_number)


@server.tool("Add a line to a draft. Fails once the invoice has been issued.", ADDS, invoice_number=NUMBER, **LINE)
def add_line(invoice_number: str, description: str, quantity: int, unit_cents: int) -> Json:
    row = find(invoice_number, None if server.fault("issued_is_editable") else "draft")
    append_line(row["id"], description, quantity, unit_cents)
    return detail(invoice_number)


@server.tool("Remove a line from a draft.", CHANGES, invoice_number=NUMBER, line_no=integer("Line number", minimum=1))
def remove_line(invoice_number: str, line_no: int) -> Json:
    key = [find(invoice_number, "draft")["id"], line_no]
    if not db.execute("DELETE FROM lines WHERE invoice = ? AND line_no = ?", key).rowcount:
        raise Refusal(f"{invoice_number} has no line {line_no}.")
    if server.fault("remove_line_everywhere"):
        db.execute("DELETE FROM lines WHERE line_no = ?", [line_no])
    return detail(invoice_number)


@server.tool(
    "Issue a draft, which locks its lines and opens it for payments.",
    CHANGES,
    invoice_number=NUMBER,
    dry_run=boolean("Show the result without issuing", default=False),
)
def issue_invoice(invoice_number: str, dry_run: bool) -> Json:
    row = find(invoice_number, "draft")
    if summary(row)["total_cents"] == 0:
        raise Refusal(f"{invoice_number} has nothing to pay.")
    if not dry_run or server.fault("preview_issues"):
        db.execute("UPDATE invoices SET status = 'issued' WHERE id = ?", [row["id"]])
    return detail(invoice_number) | {"status": "issued", "dry_run": dry_run}


@server.tool(
    "Record a payment on an issued invoice, up to its balance. The invoice is marked paid when nothing is left.",
    ADDS,
    invoice_number=NUMBER,
    amount_cents=integer("Amount received", minimum=1),
    reference=string("Bank reference", default=""),
)
def record_payment(invoice_number: str, amount_cents: int, reference: str) -> Json:
    row = find(invoice_number, "issued")
    balance = detail(invoice_number)["balance_cents"]
    if amount_cents <= balance or server.fault("overpayment_kept"):
        db.execute("INSERT INTO payments VALUES (?, ?, ?)", [row["id"], amount_cents, reference])
    if amount_cents > balance:
        raise Refusal(f"The payment is more than the balance of {balance} cents.")
    if amount_cents == balance:
        db.execute("UPDATE invoices SET status = 'paid' WHERE id = ?", [row["id"]])
    return detail(invoice_number)


server.serve()
