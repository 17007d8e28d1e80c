"""A shop's gift cards in SQLite, served in parallel: structured content, card codes, annotations."""

import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, number, string

FAULTS = {
    "cents_truncated": (
        ["card_issue", "card_top_up", "card_redeem", "card_transfer"],
        "Amounts are cut rather than rounded to cents, so 19.99 becomes 19.98.",
    ),
    "retry_charges_again": (["card_redeem"], "A repeated call with the same idempotency key charges the card again."),
    "failed_transfer_debits": (["card_transfer"], "A transfer to an unknown or frozen card fails but takes the money."),
    "parallel_top_ups_lost": (["card_top_up"], "Top-ups made at the same time overwrite each other's balance."),
    "statement_keeps_oldest": (["card_statement"], "With a limit, the oldest transactions come instead of the latest."),
    "false_filter_ignored": (
        ["card_list"],
        "The filter frozen=false is taken for no filter, so frozen cards are listed.",
    ),
}
server = Server("giftcards", FAULTS, "Gift cards for one shop. Amounts are in euros.", structured=True)

FILE = Path.home() / ".giftcards" / "cards.sqlite3"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE, check_same_thread=False)
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS cards (code TEXT PRIMARY KEY, holder TEXT, cents INTEGER, frozen INTEGER);
    CREATE TABLE IF NOT EXISTS ledger (id INTEGER PRIMARY KEY, code TEXT, kind TEXT, cents INTEGER, key TEXT, at TEXT);
""")
lock = threading.Lock()

CODE = string("The card's code, such as GC-1A2B-3C4D-5E6F.", minLength=1)
AMOUNT = number("Euros, with at most two decimals.", minimum=0.01, maximum=10000)


@contextmanager
def transaction() -> Iterator[None]:
    with lock, db:
        yield


def to_cents(amount: float) -> int:
    exact = Decimal(str(amount)) * 100
    if exact != int(exact):
        raise Refusal("The amount must have at most two decimals.")
    return int(amount * 100) if server.fault("cents_truncated") else int(exact)


def find(code: str, usable: bool = False) -> sqlite3.Row:
    card = db.execute("SELECT * FROM cards WHERE code = ?", (code,)).fetchone()
    if card is None:
        raise Refusal(f"There is no card {code}.")
    if usable and card["frozen"]:
        raise Refusal(f"Card {code} is frozen. Unfreeze it with card_set_frozen.")
    return card


def view(card: sqlite3.Row) -> Json:
    return {
        "code": card["code"],
        "holder": card["holder"],
        "balance": card["cents"] / 100,
        "frozen": bool(card["frozen"]),
    }


def post(card: sqlite3.Row, kind: str, cents: int, key: str | None = None) -> Json:
    if card["cents"] + cents < 0:
        raise Refusal(f"Insufficient balance: card {card['code']} holds {card['cents'] / 100:.2f}.")
    db.execute("UPDATE cards SET cents = ? WHERE code = ?", (card["cents"] + cents, card["code"]))
    db.execute("INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?, ?)", (card["code"], kind, cents, key, now()))
    return view(find(card["code"]))


@server.tool(
    "Issue a gift card with an opening balance.",
    ADDS,
    holder=string("Who the card is for.", minLength=1, maxLength=200),
    amount=AMOUNT,
)
def card_issue(holder: str, amount: float) -> Json:
    code = "GC-" + secrets.token_bytes(6).hex("-", 2).upper()
    with transaction():
        db.execute("INSERT INTO cards VALUES (?, ?, 0, 0)", (code, holder))
        return post(find(code), "issue", to_cents(amount))


@server.tool("Look up a card and its balance.", READS, code=CODE)
def card_lookup(code: str) -> Json:
    with transaction():
        return view(find(code))


@server.tool(
    "List cards, oldest first.", READS, frozen=boolean("Only frozen cards if true, only usable ones if false.")
)
def card_list(frozen: bool | None = None) -> Json:
    if server.fault("false_filter_ignored"):
        frozen = frozen or None
    with transaction():
        found = db.execute("SELECT * FROM cards WHERE frozen = COALESCE(?, frozen) ORDER BY rowid", (frozen,))
        return {"cards": [view(card) for card in found]}


@server.tool("Add money to a card.", ADDS, code=CODE, amount=AMOUNT)
def card_top_up(code: str, amount: float) -> Json:
    cents = to_cents(amount)
    with transaction():
        card = find(code, usable=True)
    time.sleep(0.005)  # the payment is confirmed
    with transaction():
        return post(card if server.fault("parallel_top_ups_lost") else find(code, usable=True), "top_up", cents)


@server.tool(
    "Pay with a card. The balance cannot go below zero.",
    CHANGES,
    code=CODE,
    amount=AMOUNT,
    idempotency_key=string("A retry with the same key and card is not charged again.", minLength=1, maxLength=100),
)
def card_redeem(code: str, amount: float, idempotency_key: str | None = None) -> Json:
    cents = to_cents(amount)
    with transaction():
        earlier = db.execute("SELECT cents FROM ledger WHERE code = ? AND key = ?", (code, idempotency_key)).fetchone()
        if earlier is None or server.fault("retry_charges_again"):
            return post(find(code, usable=True), "redeem", -cents, idempotency_key)
        if earlier["cents"] != -cents:
            raise Refusal("This idempotency key was already used for another amount.")
        return view(find(code))


@server.tool("Move money from one card to another.", CHANGES, from_code=CODE, to_code=CODE, amount=AMOUNT)
def card_transfer(from_code: str, to_code: str, amount: float) -> Json:
    if from_code == to_code:
        raise Refusal("from_code and to_code must be different cards.")
    cents = to_cents(amount)
    with transaction():
        source = post(find(from_code, usable=True), "transfer_out", -cents)
        if server.fault("failed_transfer_debits"):
            db.commit()
        return {"from": source, "to": post(find(to_code, usable=True), "transfer_in", cents)}


@server.tool(
    "Freeze or unfreeze a card. No money goes onto or off a frozen card.",
    IDEMPOTENT,
    code=CODE,
    frozen=boolean("True to freeze, false to unfreeze."),
)
def card_set_frozen(code: str, frozen: bool) -> Json:
    with transaction():
        db.execute("UPDATE cards SET frozen = ? WHERE code = ?", (frozen, code))
        return view(find(code))


@server.tool(
    "Get a card's latest transactions, newest first.",
    READS,
    code=CODE,
    limit=integer("How many transactions at most.", minimum=1, maximum=500, default=20),
)
def card_statement(code: str, limit: int) -> Json:
    with transaction():
        find(code)
        rows = db.execute("SELECT * FROM ledger WHERE code = ? ORDER BY id DESC", (code,)).fetchall()
    shown = rows[-limit:] if server.fault("statement_keeps_oldest") else rows[:limit]
    entries = [{"id": row["id"], "kind": row["kind"], "amount": row["cents"] / 100, "at": row["at"]} for row in shown]
    return {"code": code, "transactions": entries, "total": len(rows)}


server.serve(parallel=True)
