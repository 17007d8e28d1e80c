"""Prepaid print credit on a campus: SQLite, accounts by username, amounts in cents and a ledger with cursors."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "failed_gift_debits": (["credit_gift"], "A gift to an unknown account is refused after the sender has paid."),
    "receipt_credited_twice": (["credit_top_up"], "Repeating a top-up with the same receipt credits it again."),
    "closes_with_credit": (["account_close"], "An account that still has credit is closed instead of refused."),
    "cursor_skips_entry": (["ledger_read"], "next_after names the first entry not shown, so each page loses one."),
    "duplex_rounds_down": (["job_charge"], "The last sheet of a duplex job with an odd page count isn't charged."),
    "negative_gift": (["credit_gift"], "A negative amount is accepted, and takes credit from the recipient."),
    "freeze_whole_faculty": (["account_freeze"], "Every account in the same faculty is frozen or thawed too."),
}
server = Server("printpurse", FAULTS, "Prepaid printing accounts, stored in SQLite. Amounts are in cents.", True)
FILE = Path.home() / ".local" / "share" / "printpurse.sqlite3"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE)
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS accounts (username TEXT PRIMARY KEY, faculty TEXT, frozen INTEGER);
    CREATE TABLE IF NOT EXISTS ledger (
        entry INTEGER PRIMARY KEY AUTOINCREMENT, username TEXT, kind TEXT, cents INTEGER, reference TEXT
    );
""")
USER = string("The account's username", minLength=1, maxLength=64)
CENTS_A_SHEET = 5


def load(username: str) -> Json:
    if not (row := db.execute("SELECT * FROM accounts WHERE username = ?", [username]).fetchone()):
        raise Refusal(f"UNKNOWN_ACCOUNT: {username}")
    balance = db.execute("SELECT coalesce(sum(cents), 0) FROM ledger WHERE username = ?", [username]).fetchone()[0]
    return dict(row) | {"frozen": bool(row["frozen"]), "balance_cents": balance}


def post(username: str, kind: str, cents: int, reference: str) -> None:
    db.execute("INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?)", [username, kind, cents, reference])


def spend(username: str, kind: str, cents: int, reference: str) -> None:
    account = load(username)
    if account["frozen"]:
        raise Refusal(f"ACCOUNT_FROZEN: {username}")
    if account["balance_cents"] < cents:
        raise Refusal(f"INSUFFICIENT_CREDIT: {username} has {account['balance_cents']} cents")
    post(username, kind, -cents, reference)


@server.tool(
    "Open an account with no credit. Fails if the username is taken.",
    ADDS,
    username=USER,
    faculty=string("The holder's faculty", minLength=1, maxLength=100),
)
def account_open(username: str, faculty: str) -> Json:
    with db:
        if not db.execute("INSERT OR IGNORE INTO accounts VALUES (?, ?, 0)", [username, faculty]).rowcount:
            raise Refusal(f"USERNAME_TAKEN: {username}")
    return load(username)


@server.tool("One account, with its balance.", READS, username=USER)
def account_lookup(username: str) -> Json:
    return load(username)


@server.tool("All accounts, by username.", READS)
def account_list() -> Json:
    return {"accounts": [load(row[0]) for row in db.execute("SELECT username FROM accounts ORDER BY 1").fetchall()]}


@server.tool(
    "Freeze or thaw one account. A frozen account can receive credit but not spend it.",
    IDEMPOTENT,
    username=USER,
    frozen=boolean("true to freeze, false to thaw"),
)
def account_freeze(username: str, frozen: bool) -> Json:
    column = "faculty" if server.fault("freeze_whole_faculty") else "username"
    with db:
        db.execute(f"UPDATE accounts SET frozen = ? WHERE {column} = ?", [frozen, load(username)[column]])
    return load(username)


@server.tool("Delete an account and its ledger. Fails unless the balance is zero.", CHANGES, username=USER)
def account_close(username: str) -> Json:
    if load(username)["balance_cents"] and not server.fault("closes_with_credit"):
        raise Refusal(f"CREDIT_REMAINS: {username}")
    with db:
        db.execute("DELETE FROM ledger WHERE username = ?", [username])
        db.execute("DELETE FROM accounts WHERE username = ?", [username])
    return {"closed": username}


@server.tool(
    "Add credit. Safe to retry: a receipt is credited to an account once, and can't be reused for another amount.",
    ADDS | {"idempotentHint": True},
    username=USER,
    cents=integer("Amount paid", minimum=1, maximum=100000),
    receipt=string("The payment's receipt number", minLength=1, maxLength=100),
)
def credit_top_up(username: str, cents: int, receipt: str) -> Json:
    load(username)
    query = "SELECT cents FROM ledger WHERE username = ? AND kind = 'top_up' AND reference = ?"
    earlier = db.execute(query, [username, receipt]).fetchone()
    if earlier and earlier["cents"] != cents:
        raise Refusal(f"RECEIPT_USED: {receipt} was for {earlier['cents']} cents")
    if not earlier or server.fault("receipt_credited_twice"):
        with db:
            post(username, "top_up", cents, receipt)
    return load(username)


@server.tool(
    "Move credit from one account to another.",
    CHANGES,
    sender=USER,
    recipient=USER,
    cents=integer("Amount to move; must be more than zero"),
)
def credit_gift(sender: str, recipient: str, cents: int) -> Json:
    if cents == 0 or (cents < 0 and not server.fault("negative_gift")):
        raise Refusal("BAD_AMOUNT: cents must be more than zero")
    if sender == recipient:
        raise Refusal("SAME_ACCOUNT: sender and recipient must differ")
    with db:
        spend(sender, "gift_sent", cents, recipient)
        if server.fault("failed_gift_debits"):
            db.commit()
        load(recipient)
        post(recipient, "gift_received", cents, sender)
    return {"sender": load(sender), "recipient": load(recipient)}


@server.tool(
    "Charge for a print job, at 5 cents for each sheet used. Fails if the credit is too low.",
    CHANGES,
    username=USER,
    document=string("Name of the document", minLength=1, maxLength=200),
    pages=integer("Pages in the document", minimum=1, maximum=5000),
    duplex=boolean("Two pages to a sheet instead of one", default=False),
)
def job_charge(username: str, document: str, pages: int, duplex: bool) -> Json:
    sheets = pages
    if duplex:
        sheets = pages // 2 if server.fault("duplex_rounds_down") else (pages + 1) // 2
    with db:
        spend(username, "print", sheets * CENTS_A_SHEET, document)
    return {"charged_cents": sheets * CENTS_A_SHEET, "balance_cents": load(username)["balance_cents"]}


@server.tool(
    "An account's ledger, oldest first. next_after is null on the last page.",
    READS,
    username=USER,
    limit=integer("Entries on a page", minimum=1, maximum=100, default=20),
    after=integer("next_after from the page before", minimum=0, default=0),
)
def ledger_read(username: str, limit: int, after: int) -> Json:
    load(username)
    query = "SELECT entry, kind, cents, reference FROM ledger WHERE username = ? AND entry > ? ORDER BY entry LIMIT ?"
    rows = [dict(row) for row in db.execute(query, [username, after, limit + 1])]
    edge = limit if server.fault("cursor_skips_entry") else limit - 1
    return {"entries": rows[:limit], "next_after": rows[edge]["entry"] if len(rows) > limit else None}


server.serve()
