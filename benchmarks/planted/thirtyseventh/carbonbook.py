"""A registry of carbon credits: SQLite, accounts with slugs, holdings by vintage and a journal of movements."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "debit_before_check": (
        ["credits_transfer", "account_show"],
        "A transfer refused because of its recipient still takes the credits from the sender.",
    ),
    "replay_credits_again": (["credits_issue", "account_show"], "A repeated reference adds to the holding again."),
    "retire_counts_all_vintages": (
        ["credits_retire", "account_show"],
        "A retirement is checked against all vintages together, so one holding can go below zero.",
    ),
    "incoming_not_listed": (["account_statement"], "Transfers into the account are missing from its statement."),
    "vintage_ignored": (["account_statement"], "The vintage filter has no effect."),
    "freeze_reset_on_start": (["account_freeze", "account_show"], "Frozen accounts are unfrozen by a restart."),
    "summary_counts_transfers": (["registry_summary"], "Transferred credits are counted as issued a second time."),
}
server = Server("carbonbook", FAULTS, "Issue, transfer and retire credits of one tonne each. The books are on disk.")
db = sqlite3.connect(Path.home() / ".carbonbook.sqlite3")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS accounts (account TEXT PRIMARY KEY, holder TEXT NOT NULL, frozen INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS holdings (
        account TEXT NOT NULL, vintage INTEGER NOT NULL, tonnes INTEGER NOT NULL, PRIMARY KEY (account, vintage)
    );
    CREATE TABLE IF NOT EXISTS journal (
        entry INTEGER PRIMARY KEY, kind TEXT NOT NULL, sender TEXT, recipient TEXT, vintage INTEGER NOT NULL,
        tonnes INTEGER NOT NULL, memo TEXT NOT NULL, reference TEXT UNIQUE, at TEXT NOT NULL
    );
""")
if server.fault("freeze_reset_on_start"):
    db.executescript("UPDATE accounts SET frozen = 0;")
SLUG = {"pattern": "^[a-z0-9][a-z0-9-]*$", "maxLength": 60}
ACCOUNT = string("The account's slug, such as peat-trust", **SLUG)
VINTAGE = integer("The year in which the credits were earned", minimum=1990, maximum=2100)
TONNES = integer("Number of credits", minimum=1, maximum=10**9)
MEMO = string("A note for the journal", default="")


def lookup(account: str) -> Json:
    if not (row := db.execute("SELECT * FROM accounts WHERE account = ?", [account]).fetchone()):
        raise Refusal(f"ACCOUNT_NOT_FOUND: {account}")
    query = "SELECT vintage, tonnes FROM holdings WHERE account = ? AND tonnes != 0 ORDER BY vintage"
    holdings = [dict(holding) for holding in db.execute(query, [account])]
    balance = sum(holding["tonnes"] for holding in holdings)
    return dict(row) | {"frozen": bool(row["frozen"]), "holdings": holdings, "balance": balance}


def usable(account: str) -> Json:
    if (found := lookup(account))["frozen"]:
        raise Refusal(f"ACCOUNT_FROZEN: {account}")
    return found


def require_credits(account: str, vintage: int, tonnes: int, pooled: bool = False) -> None:
    held = sum(one["tonnes"] for one in usable(account)["holdings"] if pooled or one["vintage"] == vintage)
    if held < tonnes:
        raise Refusal(f"INSUFFICIENT_CREDITS: {account} has {held} available")


def adjust(account: str, vintage: int, tonnes: int) -> None:
    db.execute("INSERT OR IGNORE INTO holdings VALUES (?, ?, 0)", [account, vintage])
    db.execute("UPDATE holdings SET tonnes = tonnes + ? WHERE account = ? AND vintage = ?", [tonnes, account, vintage])


def post(**entry: Any) -> Json:
    entry["at"] = now()
    with db:
        for side, sign in (("sender", -1), ("recipient", 1)):
            if side in entry:
                adjust(entry[side], entry["vintage"], sign * entry["tonnes"])
        marks = ", ".join(f":{column}" for column in entry)
        cursor = db.execute(f"INSERT INTO journal ({', '.join(entry)}) VALUES ({marks})", entry)
    return dict(db.execute("SELECT * FROM journal WHERE entry = ?", [cursor.lastrowid]).fetchone())


@server.tool(
    "Open an empty account. Fails if the slug is taken.",
    ADDS,
    account=ACCOUNT,
    holder=string("Who owns it", minLength=1, maxLength=200),
)
def account_open(account: str, holder: str) -> Json:
    with db:
        if not db.execute("INSERT OR IGNORE INTO accounts VALUES (?, ?, 0)", [account, holder]).rowcount:
            raise Refusal(f"ACCOUNT_EXISTS: {account}")
    return lookup(account)


@server.tool("Show an account, with its holdings by vintage and its balance.", READS, account=ACCOUNT)
def account_show(account: str) -> Json:
    return lookup(account)


@server.tool("List all accounts, by slug.", READS)
def account_list() -> list[Json]:
    return [lookup(row["account"]) for row in db.execute("SELECT account FROM accounts ORDER BY account").fetchall()]


@server.tool(
    "Freeze or unfreeze an account. No credits move in or out of it until it is unfrozen.",
    IDEMPOTENT,
    account=ACCOUNT,
    frozen=boolean("false unfreezes it", default=True),
)
def account_freeze(account: str, frozen: bool) -> Json:
    with db:
        db.execute("UPDATE accounts SET frozen = ? WHERE account = ?", [frozen, account])
    return lookup(account)


@server.tool(
    "List every movement into or out of an account, oldest first.",
    READS,
    account=ACCOUNT,
    vintage=VINTAGE | {"description": "Only movements of this vintage"},
)
def account_statement(account: str, vintage: int = 0) -> list[Json]:
    lookup(account)
    incoming = "recipient = :account" + (" AND sender IS NULL" if server.fault("incoming_not_listed") else "")
    narrowed = "vintage = :vintage" if vintage and not server.fault("vintage_ignored") else "1"
    query = f"SELECT * FROM journal WHERE (sender = :account OR {incoming}) AND {narrowed} ORDER BY entry"
    return [dict(row) for row in db.execute(query, {"account": account, "vintage": vintage})]


@server.tool(
    "Issue new credits. Safe to retry: the same call again returns the first entry and issues nothing. "
    "Fails if the reference was used with other details.",
    ADDS | {"idempotentHint": True},
    account=ACCOUNT,
    vintage=VINTAGE,
    tonnes=TONNES,
    reference=string("A unique reference for this issuance", minLength=1, maxLength=100),
    memo=MEMO,
)
def credits_issue(account: str, vintage: int, tonnes: int, reference: str, memo: str) -> Json:
    details = {"recipient": account, "vintage": vintage, "tonnes": tonnes, "memo": memo}
    if not (first := db.execute("SELECT * FROM journal WHERE reference = ?", [reference]).fetchone()):
        usable(account)
        return post(kind="issue", reference=reference, **details)
    if any(first[field] != value for field, value in details.items()):
        raise Refusal(f"REFERENCE_IN_USE: {reference}")
    if server.fault("replay_credits_again"):
        with db:
            adjust(account, vintage, tonnes)
    return dict(first)


@server.tool(
    "Move credits of one vintage to another account, all or nothing.",
    CHANGES,
    sender=string("The account that gives", **SLUG),
    recipient=string("The account that receives", **SLUG),
    vintage=VINTAGE,
    tonnes=TONNES,
    memo=MEMO,
)
def credits_transfer(sender: str, recipient: str, vintage: int, tonnes: int, memo: str) -> Json:
    if sender == recipient:
        raise Refusal("SAME_ACCOUNT: sender and recipient must differ")
    require_credits(sender, vintage, tonnes)
    try:
        usable(recipient)
    except Refusal:
        if server.fault("debit_before_check"):
            with db:
                adjust(sender, vintage, -tonnes)
        raise
    return post(kind="transfer", sender=sender, recipient=recipient, vintage=vintage, tonnes=tonnes, memo=memo)


@server.tool(
    "Retire credits for good. Fails if the account holds too few of that vintage.",
    CHANGES,
    account=ACCOUNT,
    vintage=VINTAGE,
    tonnes=TONNES,
    memo=MEMO,
)
def credits_retire(account: str, vintage: int, tonnes: int, memo: str) -> Json:
    require_credits(account, vintage, tonnes, pooled=server.fault("retire_counts_all_vintages"))
    return post(kind="retire", sender=account, vintage=vintage, tonnes=tonnes, memo=memo)


@server.tool("Total the credits ever issued, those retired, and those still in accounts.", READS)
def registry_summary() -> Json:
    sums = dict(map(tuple, db.execute("SELECT kind, SUM(tonnes) FROM journal GROUP BY kind")))
    issued = sums.get("issue", 0) + (sums.get("transfer", 0) if server.fault("summary_counts_transfers") else 0)
    return {"issued": issued, "retired": sums.get("retire", 0), "outstanding": issued - sums.get("retire", 0)}


server.serve()
