"""A household money ledger: accounts and txn ids in an append-only JSON Lines journal, with prose replies."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "import_duplicates": (["import_bank_line"], "Importing the same bank reference again books it a second time."),
    "amend_resets_category": (["amend_transaction"], "An amendment without a category resets it to uncategorised."),
    "until_exclusive": (["list_transactions"], "Transactions dated on the until day are left out."),
    "balance_keeps_voided": (
        ["void_transaction", "list_accounts"],
        "A voided transaction still counts in the balance.",
    ),
    "replay_skips_amendments": (["amend_transaction"], "After a restart, amended transactions have their old values."),
    "report_mixes_years": (["monthly_report"], "The report includes the same month of every other year."),
}
server = Server("coinpurse", FAULTS, "Keep household accounts. Amounts are in cents. The ledger is kept on disk.")
JOURNAL = Path.home() / ".local" / "share" / "coinpurse" / "journal.jsonl"
ACCOUNT = string("The account's name", minLength=1, maxLength=100)
TXN = string("Transaction id, such as txn_1", minLength=1)
FIELDS = {
    "date": string("The day, as YYYY-MM-DD", format="date"),
    "cents": integer("Positive for money in, negative for money out", minimum=-(10**11), maximum=10**11),
    "memo": string("What it was for", maxLength=500),
    "category": string("Such as groceries", minLength=1, maxLength=100),
}
openings: dict[str, int] = {}
live: dict[str, Json] = {}
voided: dict[str, Json] = {}


def apply(kind: str, data: Json) -> None:
    if kind == "open":
        openings[data["account"]] = data["cents"]
    elif kind == "book":
        live[data["id"]] = data
    elif kind == "amend":
        live[data["id"]].update(data)
    else:
        voided[data["id"]] = live.pop(data["id"])


def record(kind: str, **data: Any) -> None:
    JOURNAL.parent.mkdir(parents=True, exist_ok=True)
    with JOURNAL.open("a") as journal:
        journal.write(json.dumps([kind, data]) + "\n")
    apply(kind, data)


def replay() -> None:
    for kind, data in map(json.loads, JOURNAL.read_bytes().splitlines() if JOURNAL.exists() else []):
        if kind != "amend" or not server.fault("replay_skips_amendments"):
            apply(kind, data)


def require(account: str) -> None:
    if account not in openings:
        raise Refusal(f"I don't know an account called {account}. Open it first.")


def find(transaction_id: str) -> Json:
    if transaction_id not in live:
        raise Refusal(f"{transaction_id} {'has been voided' if transaction_id in voided else 'was not found'}.")
    return live[transaction_id]


def describe(txn: Json) -> str:
    text = f"{txn['id']} | {txn['date']} | {txn['account']} | {txn['cents']} cents | {txn['category']} | {txn['memo']}"
    return text + (f" | ref {txn['reference']}" if txn["reference"] else "")


def book(
    account: str, date: str, cents: int, memo: str = "", category: str = "uncategorised", reference: str = ""
) -> str:
    require(account)
    id = f"txn_{len(live) + len(voided) + 1}"
    record("book", id=id, account=account, date=date, cents=cents, memo=memo, category=category, reference=reference)
    return f"Booked {describe(live[id])}"


@server.tool(
    "Open an account. Fails if the name is in use.",
    ADDS,
    account=ACCOUNT,
    opening_cents=integer("The balance to start from", minimum=-(10**11), maximum=10**11, default=0),
)
def open_account(account: str, opening_cents: int) -> str:
    if account in openings:
        raise Refusal(f"There is already an account called {account}.")
    record("open", account=account, cents=opening_cents)
    return f"Opened {account} with {opening_cents} cents."


@server.tool("List the accounts. Each balance is the opening amount plus the transactions not voided.", READS)
def list_accounts() -> str:
    balances = dict(openings)
    for txn in (live | voided if server.fault("balance_keeps_voided") else live).values():
        balances[txn["account"]] += txn["cents"]
    lines = [f"{name}: balance {cents} cents (opened with {openings[name]})" for name, cents in balances.items()]
    return "\n".join(lines) or "No accounts yet."


@server.tool("Book money in or out of an account.", ADDS, account=ACCOUNT, **FIELDS)
def add_transaction(account: str, date: str, cents: int, **more: str) -> str:
    return book(account, date, cents, **more)


@server.tool(
    "Book a line of a bank statement. Safe to repeat: a reference that the account has seen before is skipped.",
    ADDS | {"idempotentHint": True},
    account=ACCOUNT,
    reference=string("The bank's own reference for the line", minLength=1, maxLength=100),
    **FIELDS,
)
def import_bank_line(account: str, reference: str, date: str, cents: int, **more: str) -> str:
    field = "id" if server.fault("import_duplicates") else "reference"
    for txn in (live | voided).values():
        if txn["account"] == account and txn[field] == reference:
            return f"Skipped: that reference was already imported as {txn['id']}."
    return book(account, date, cents, reference=reference, **more)


@server.tool("Show one transaction.", READS, transaction_id=TXN)
def show_transaction(transaction_id: str) -> str:
    return describe(find(transaction_id))


@server.tool("Correct a transaction. Whatever is not given stays as it is.", IDEMPOTENT, transaction_id=TXN, **FIELDS)
def amend_transaction(transaction_id: str, **changes: Any) -> str:
    txn = find(transaction_id)
    if server.fault("amend_resets_category"):
        changes.setdefault("category", "uncategorised")
    record("amend", id=transaction_id, **changes)
    return f"Amended {describe(txn)}"


@server.tool("Void a transaction, taking it out of lists, balances and reports.", CHANGES, transaction_id=TXN)
def void_transaction(transaction_id: str) -> str:
    find(transaction_id)
    record("void", id=transaction_id)
    return f"Voided {transaction_id}."


@server.tool(
    "List the transactions that match all the filters, earliest date first.",
    READS,
    account=ACCOUNT,
    category=FIELDS["category"],
    since=string("The first day to include", format="date"),
    until=string("The last day to include", format="date"),
)
def list_transactions(since: str = "", until: str = "", **filters: str) -> str:
    if "account" in filters:
        require(filters["account"])
    found = [txn for txn in live.values() if txn["date"] >= since and filters.items() <= txn.items()]
    if until and server.fault("until_exclusive"):
        found = [txn for txn in found if txn["date"] < until]
    elif until:
        found = [txn for txn in found if txn["date"] <= until]
    found.sort(key=lambda txn: txn["date"])
    return "\n".join([f"Found {len(found)} transaction(s).", *map(describe, found)])


@server.tool(
    "Add up one calendar month's transactions by category, over all accounts.",
    READS,
    month=string("The month, as YYYY-MM", pattern="^[0-9]{4}-(0[1-9]|1[0-2])$"),
)
def monthly_report(month: str) -> str:
    part = slice(5 if server.fault("report_mixes_years") else 0, 7)
    sums: Counter[str] = Counter()
    for txn in live.values():
        if txn["date"][part] == month[part]:
            sums[txn["category"]] += txn["cents"]
    lines = [f"- {category}: {cents} cents" for category, cents in sorted(sums.items())]
    return "\n".join([f"Net for {month}: {sums.total()} cents", *lines])


replay()
server.serve()
