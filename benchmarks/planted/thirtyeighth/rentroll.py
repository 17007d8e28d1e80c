"""A small landlord's rent ledger: SQLite, numeric ids, amounts kept in cents and structured replies."""

import sqlite3
from decimal import Decimal
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "retry_pays_twice": (["record_payment"], "A payment repeated with the same reference is recorded again."),
    "void_still_counts": (["void_entry", "get_lease"], "Voided entries still count towards the balance."),
    "amend_by_tenant": (["amend_lease"], "An amendment is applied to every lease with the same tenant."),
    "pages_overlap": (["get_statement"], "The offset is the page number less one, not multiplied by the page size."),
    "cents_truncated": (
        ["open_lease", "amend_lease", "post_charge", "record_payment"],
        "Amounts such as 19.99 lose a cent.",
    ),
    "ends_in_arrears": (["end_lease"], "A lease whose balance is not zero is ended instead of refused."),
    "rent_sorted_as_text": (["list_leases"], "Sorting by rent compares text, so 1200 comes before 950."),
}
server = Server("rentroll", FAULTS, "Leases, charges and payments, kept in a local database.", structured=True)
FOLDER = Path.home() / ".local" / "share" / "rentroll"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "rentroll.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS leases (
    lease_id INTEGER PRIMARY KEY, unit TEXT, tenant TEXT, rent INTEGER, notes TEXT, status TEXT DEFAULT 'active');
CREATE TABLE IF NOT EXISTS entries (
    entry_id INTEGER PRIMARY KEY, lease_id INTEGER, kind TEXT, amount INTEGER, memo TEXT, reference TEXT,
    voided INTEGER DEFAULT 0);
""")
LEASE = integer("Lease id", minimum=1)
TENANT = string("The tenant's name", minLength=1)
RENT = number("Monthly rent in dollars, rounded to the cent", minimum=0, maximum=1_000_000_000)
AMOUNT = number("Dollars, rounded to the cent", minimum=0.01, maximum=1_000_000_000)
NOTES = string("Notes on the lease")
MEMO = string("What the entry is for")


def cents(dollars: float) -> int:
    return int(dollars * 100) if server.fault("cents_truncated") else round(Decimal(str(dollars)) * 100)


def lease(lease_id: int) -> Json:
    if not (row := db.execute("SELECT * FROM leases WHERE lease_id = ?", [lease_id]).fetchone()):
        raise Refusal(f"Lease {lease_id} does not exist.")
    live = "" if server.fault("void_still_counts") else "AND NOT voided"
    sql = f"SELECT total(CASE kind WHEN 'charge' THEN amount ELSE -amount END) FROM entries WHERE lease_id = ? {live}"
    return dict(row) | {"rent": row["rent"] / 100, "balance": db.execute(sql, [lease_id]).fetchone()[0] / 100}


def active(lease_id: int) -> Json:
    if (found := lease(lease_id))["status"] != "active":
        raise Refusal(f"Lease {lease_id} has ended.")
    return found


def entry(entry_id: int) -> Json:
    if not (row := db.execute("SELECT * FROM entries WHERE entry_id = ?", [entry_id]).fetchone()):
        raise Refusal(f"Entry {entry_id} does not exist.")
    return dict(row) | {"amount": row["amount"] / 100, "voided": bool(row["voided"])}


def post(lease_id: int, kind: str, amount: float, memo: str, reference: str | None = None) -> Json:
    active(lease_id)
    sql = "INSERT INTO entries (lease_id, kind, amount, memo, reference) VALUES (?, ?, ?, ?, ?)"
    return entry(db.execute(sql, [lease_id, kind, cents(amount), memo, reference]).lastrowid)


@server.tool(
    "Open a lease. Fails if the unit already has an active one.",
    ADDS,
    unit=string("The flat or room, such as 2B", minLength=1),
    tenant=TENANT,
    rent=RENT,
    notes=NOTES,
)
def open_lease(unit: str, tenant: str, rent: float, notes: str = "") -> Json:
    if db.execute("SELECT 1 FROM leases WHERE unit = ? AND status = 'active'", [unit]).fetchone():
        raise Refusal(f"Unit {unit} is already let.")
    sql = "INSERT INTO leases (unit, tenant, rent, notes) VALUES (?, ?, ?, ?)"
    return lease(db.execute(sql, [unit, tenant, cents(rent), notes]).lastrowid)


@server.tool("Get a lease and its balance: charges less payments, leaving out voided entries.", READS, lease_id=LEASE)
def get_lease(lease_id: int) -> Json:
    return lease(lease_id)


@server.tool(
    "List leases, in ascending order of the sort field.",
    READS,
    status=string("Only this status", enum=["active", "ended"]),
    sort_by=string("The sort field", enum=["lease_id", "rent"], default="lease_id"),
)
def list_leases(sort_by: str, status: str | None = None) -> Json:
    order = "CAST(rent AS TEXT)" if sort_by == "rent" and server.fault("rent_sorted_as_text") else sort_by
    sql = f"SELECT lease_id FROM leases WHERE status = coalesce(?, status) ORDER BY {order}, lease_id"
    return {"leases": [lease(row[0]) for row in db.execute(sql, [status]).fetchall()]}


@server.tool(
    "Change the given fields of an active lease.", IDEMPOTENT, lease_id=LEASE, tenant=TENANT, rent=RENT, notes=NOTES
)
def amend_lease(lease_id: int, **changes: Any) -> Json:
    found = active(lease_id)
    if "rent" in changes:
        changes["rent"] = cents(changes["rent"])
    key = "tenant" if server.fault("amend_by_tenant") else "lease_id"
    if columns := ", ".join(f"{column} = ?" for column in changes):
        db.execute(f"UPDATE leases SET {columns} WHERE {key} = ?", [*changes.values(), found[key]])
    return lease(lease_id)


@server.tool("Charge rent or a fee to an active lease.", ADDS, lease_id=LEASE, amount=AMOUNT, memo=MEMO)
def post_charge(lease_id: int, amount: float, memo: str = "") -> Json:
    return post(lease_id, "charge", amount, memo)


@server.tool(
    "Record a payment on an active lease. Safe to retry: the same payment with the same reference is recorded once. "
    "Fails if a different payment on the lease has that reference, unless it was voided.",
    ADDS | {"idempotentHint": True},
    lease_id=LEASE,
    amount=AMOUNT,
    reference=string("Bank or cheque reference", minLength=1),
    memo=MEMO,
)
def record_payment(lease_id: int, amount: float, reference: str, memo: str = "") -> Json:
    sql = "SELECT * FROM entries WHERE lease_id = ? AND reference = ? AND NOT voided"
    earlier = db.execute(sql, [lease_id, reference]).fetchone()
    if not earlier or server.fault("retry_pays_twice"):
        return post(lease_id, "payment", amount, memo, reference)
    if (earlier["amount"], earlier["memo"]) != (cents(amount), memo):
        raise Refusal(f"Reference {reference} belongs to a different payment.")
    return entry(earlier["entry_id"])


@server.tool(
    "Void an entry of an active lease. It stays on the statement but no longer counts.",
    IDEMPOTENT,
    entry_id=integer("Entry id", minimum=1),
)
def void_entry(entry_id: int) -> Json:
    active(entry(entry_id)["lease_id"])
    db.execute("UPDATE entries SET voided = 1 WHERE entry_id = ?", [entry_id])
    return entry(entry_id)


@server.tool(
    "Page through a lease's charges and payments, oldest first.",
    READS,
    lease_id=LEASE,
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Entries on a page", minimum=1, maximum=100, default=20),
)
def get_statement(lease_id: int, page: int, per_page: int) -> Json:
    balance = lease(lease_id)["balance"]
    ids = [row[0] for row in db.execute("SELECT entry_id FROM entries WHERE lease_id = ? ORDER BY 1", [lease_id])]
    start = (page - 1) * (1 if server.fault("pages_overlap") else per_page)
    entries = [entry(one) for one in ids[start : start + per_page]]
    return {"entries": entries, "page": page, "total_entries": len(ids), "balance": balance}


@server.tool("End a lease and free its unit. Fails unless the balance is zero.", CHANGES, lease_id=LEASE)
def end_lease(lease_id: int) -> Json:
    if (balance := active(lease_id)["balance"]) and not server.fault("ends_in_arrears"):
        raise Refusal(f"Lease {lease_id} has a balance of {balance:.2f}.")
    db.execute("UPDATE leases SET status = 'ended' WHERE lease_id = ?", [lease_id])
    return lease(lease_id)


server.serve()
