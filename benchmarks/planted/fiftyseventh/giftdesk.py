"""Gift cards for a shop or cafe, with a ledger in SQLite."""

import secrets
import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "message_cut": (["issue_card"], "The gift message is silently cut to 40 characters, though 200 are allowed."),
    "reload_repeats": (["reload_card"], "A reload that is repeated with the same receipt is credited again."),
    "frozen_spends": (["redeem"], "A frozen card can still be redeemed."),
    "transfer_half_done": (["transfer_balance"], "A transfer to an unknown card fails but debits the source."),
    "skips_first_page": (["list_cards"], "The offset is page * size, so the first page is never shown."),
    "balance_sorted_as_text": (["list_cards"], "Sorting by balance compares text, so 900 ranks above 2500."),
    "statement_clears": (["card_statement"], "The read-only statement drops the card's entries from later ones."),
}
server = Server("giftdesk", FAULTS, "Amounts are whole cents.", structured=True)
db = sqlite3.connect(Path.home() / ".giftdesk.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript(
    """CREATE TABLE IF NOT EXISTS cards (code TEXT PRIMARY KEY, holder TEXT, message TEXT, frozen INTEGER);
    CREATE TABLE IF NOT EXISTS ledger (code TEXT, kind TEXT, cents INTEGER, receipt TEXT, at TEXT,
    printed INTEGER DEFAULT 0);"""
)
CODE = string("Card code, such as GC-1A2B3C4D")
CENTS = integer("Amount in cents", minimum=1, maximum=1_000_000)


def card(code: str) -> Json:
    row = db.execute("SELECT * FROM cards WHERE code = ?", (code,)).fetchone()
    if row is None:
        raise Refusal(f"Card {code} was not found.")
    balance = db.execute("SELECT sum(cents) FROM ledger WHERE code = ?", (code,)).fetchone()[0]
    return dict(row) | {"frozen": bool(row["frozen"]), "balance_cents": balance}


def post(code: str, kind: str, cents: int, receipt: str = "") -> None:
    db.execute("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, 0)", (code, kind, cents, receipt, now()))


def check_funds(code: str, cents: int, allow_frozen: bool = False) -> None:
    found = card(code)
    if found["frozen"] and not allow_frozen:
        raise Refusal(f"Card {code} is frozen.")
    if found["balance_cents"] < cents:
        raise Refusal(f"Card {code} has only {found['balance_cents']} cents.")


@server.tool(
    "Sell a new gift card with an opening balance.",
    ADDS,
    holder=string("Who it is for", minLength=1),
    cents=CENTS,
    message=string("Gift message", maxLength=200, default=""),
)
def issue_card(holder: str, cents: int, message: str) -> Json:
    code = f"GC-{secrets.token_hex(4).upper()}"
    if server.fault("message_cut"):
        message = message[:40]
    db.execute("INSERT INTO cards VALUES (?, ?, ?, 0)", (code, holder, message))
    post(code, "issue", cents)
    return card(code)


@server.tool(
    "Add money to a card. Safe to retry: a receipt number is credited to a card only once.",
    ADDS | {"idempotentHint": True},
    code=CODE,
    cents=CENTS,
    receipt=string("Till receipt number", minLength=1),
)
def reload_card(code: str, cents: int, receipt: str) -> Json:
    card(code)
    seen = db.execute("SELECT cents FROM ledger WHERE code = ? AND receipt = ?", (code, receipt)).fetchone()
    if seen is None or server.fault("reload_repeats"):
        post(code, "reload", cents, receipt)
    elif seen["cents"] != cents:
        raise Refusal(f"Receipt {receipt} was already used for another amount.")
    return card(code)


@server.tool("Pay with a card. Fails if it is frozen or the balance is too low.", CHANGES, code=CODE, cents=CENTS)
def redeem(code: str, cents: int) -> Json:
    check_funds(code, cents, allow_frozen=server.fault("frozen_spends"))
    post(code, "redeem", -cents)
    return card(code)


@server.tool("Move money from one card to another.", CHANGES, from_code=CODE, to_code=CODE, cents=CENTS)
def transfer_balance(from_code: str, to_code: str, cents: int) -> Json:
    if from_code == to_code:
        raise Refusal("Choose two different cards.")
    check_funds(from_code, cents)
    if not server.fault("transfer_half_done"):
        card(to_code)
    post(from_code, "transfer_out", -cents)
    post(card(to_code)["code"], "transfer_in", cents)
    return {"from": card(from_code), "to": card(to_code)}


@server.tool(
    "Freeze a lost card so that it can't be spent, or unfreeze it.",
    IDEMPOTENT,
    code=CODE,
    frozen=boolean("False to unfreeze", default=True),
)
def set_frozen(code: str, frozen: bool) -> Json:
    db.execute("UPDATE cards SET frozen = ? WHERE code = ?", (frozen, code))
    return card(code)


@server.tool("A card's details and its full history, oldest first.", READS, code=CODE)
def card_statement(code: str) -> Json:
    found = card(code)
    query = "SELECT kind, cents, receipt, at FROM ledger WHERE code = ? AND NOT printed ORDER BY rowid"
    entries = [dict(row) for row in db.execute(query, (code,))]
    if server.fault("statement_clears"):
        db.execute("UPDATE ledger SET printed = 1 WHERE code = ?", (code,))
    return found | {"entries": entries}


@server.tool(
    "List the cards, with the total that the shop still owes on all of them.",
    READS,
    sort=string("Oldest first, or highest balance first", enum=["issued", "balance"], default="issued"),
    page=integer("Page number, from 1", minimum=1, default=1),
    page_size=integer("Cards per page", minimum=1, maximum=200, default=50),
)
def list_cards(sort: str, page: int, page_size: int) -> Json:
    cards = [card(row["code"]) for row in db.execute("SELECT code FROM cards ORDER BY rowid").fetchall()]
    if sort == "balance":
        kind = str if server.fault("balance_sorted_as_text") else int
        cards.sort(key=lambda found: kind(found["balance_cents"]), reverse=True)
    start = (page if server.fault("skips_first_page") else page - 1) * page_size
    owed = sum(found["balance_cents"] for found in cards)
    return {"cards": cards[start : start + page_size], "page": page, "total": len(cards), "outstanding_cents": owed}


server.serve()
