"""Envelope budgeting: a ledger in one JSON file, amounts in dollars, running balances and JSON replies."""

from decimal import Decimal
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, number, read_json, string, write_json

FAULTS = {
    "cents_truncated": (["fund", "spend", "shift_money"], "Some amounts, such as 19.99, are stored a cent short."),
    "failed_shift_debits": (["shift_money"], "A shift refused for an unknown target still takes from the source."),
    "spend_overdraws": (["spend"], "Spending more than an envelope holds is accepted."),
    "strike_keeps_balance": (
        ["strike_entry", "envelopes"],
        "Striking an entry leaves the envelope's balance as it was.",
    ),
    "ids_restart": (
        ["fund", "spend", "shift_money"],
        "Entry ids start from 1 again after a restart, so new entries replace old ones.",
    ),
    "total_is_page_size": (["statement"], "total counts the entries on the page instead of all that match."),
}
server = Server("coinpurse", FAULTS, "Budget with envelopes of money. The ledger is saved to a file.")
FILE = Path.home() / ".coinpurse" / "ledger.json"
ENVELOPE = string("The envelope's exact name", minLength=1, maxLength=100)
AMOUNT = number("Dollars, with at most two decimals", minimum=0.01, maximum=1_000_000)
MEMO = string("What it was for", maxLength=500, default="")
ledger = read_json(FILE, {"balances": {}, "entries": {}, "last_id": 0})
if server.fault("ids_restart"):
    ledger["last_id"] = 0


def cents_of(amount: float) -> int:
    exact = Decimal(str(amount)) * 100
    if exact != int(exact):
        raise Refusal("An amount can have at most two decimals.")
    return int(amount * 100) if server.fault("cents_truncated") else int(exact)


def balance_of(envelope: str) -> int:
    if envelope not in ledger["balances"]:
        raise Refusal(f"Unknown envelope: {envelope}")
    return ledger["balances"][envelope]


def check_covers(envelope: str, cents: int) -> None:
    if balance_of(envelope) < cents:
        raise Refusal(f"{envelope} holds only {balance_of(envelope) / 100:.2f}.")


def shown(entry: Json) -> Json:
    return {field: value for field, value in entry.items() if field != "cents"} | {"amount": entry["cents"] / 100}


def post(kind: str, envelope: str, cents: int, memo: str) -> Json:
    ledger["balances"][envelope] = balance_of(envelope) + cents
    ledger["last_id"] += 1
    entry = {"id": f"e{ledger['last_id']}", "kind": kind, "envelope": envelope, "memo": memo, "cents": cents}
    ledger["entries"][entry["id"]] = entry
    write_json(FILE, ledger)
    return {"entry": shown(entry), "balance": balance_of(envelope) / 100}


@server.tool("Open a new, empty envelope. Fails if the name is taken.", ADDS, name=ENVELOPE)
def open_envelope(name: str) -> Json:
    if name in ledger["balances"]:
        raise Refusal(f"There is already an envelope named {name}.")
    ledger["balances"][name] = 0
    write_json(FILE, ledger)
    return {"name": name, "balance": 0.0}


@server.tool("List all envelopes by name. A balance is the sum of the envelope's entries.", READS)
def envelopes() -> Json:
    rows = [{"name": name, "balance": cents / 100} for name, cents in sorted(ledger["balances"].items())]
    return {"envelopes": rows, "total_balance": sum(ledger["balances"].values()) / 100}


@server.tool("Put money into an envelope.", ADDS, envelope=ENVELOPE, amount=AMOUNT, memo=MEMO)
def fund(envelope: str, amount: float, memo: str) -> Json:
    return post("funding", envelope, cents_of(amount), memo)


@server.tool(
    "Record spending, as an entry with a negative amount. Fails if the envelope does not hold enough.",
    ADDS,
    envelope=ENVELOPE,
    amount=AMOUNT,
    memo=MEMO,
)
def spend(envelope: str, amount: float, memo: str) -> Json:
    cents = cents_of(amount)
    if not server.fault("spend_overdraws"):
        check_covers(envelope, cents)
    return post("spending", envelope, -cents, memo)


@server.tool(
    "Move money between two envelopes, with an entry in each. Fails if the source does not hold enough.",
    ADDS,
    source=ENVELOPE,
    target=ENVELOPE,
    amount=AMOUNT,
    memo=MEMO,
)
def shift_money(source: str, target: str, amount: float, memo: str) -> Json:
    cents = cents_of(amount)
    if source == target:
        raise Refusal("The source and the target must differ.")
    check_covers(source, cents)
    if not server.fault("failed_shift_debits"):
        balance_of(target)
    return {"source": post("shift", source, -cents, memo), "target": post("shift", target, cents, memo)}


@server.tool(
    "Delete a mistaken funding or spending entry and undo its effect on the balance. "
    "Fails for a shift, or if it would overdraw the envelope.",
    CHANGES,
    entry_id=string("The entry's id, such as e12", minLength=1),
)
def strike_entry(entry_id: str) -> Json:
    if not (entry := ledger["entries"].get(entry_id)):
        raise Refusal(f"Unknown entry: {entry_id}")
    if entry["kind"] == "shift":
        raise Refusal("A shift cannot be struck. Shift the money back instead.")
    check_covers(entry["envelope"], entry["cents"])
    del ledger["entries"][entry_id]
    if not server.fault("strike_keeps_balance"):
        ledger["balances"][entry["envelope"]] -= entry["cents"]
    write_json(FILE, ledger)
    return {"struck": entry_id, "balance": balance_of(entry["envelope"]) / 100}


@server.tool(
    "List the entries that match all the filters, newest first. total counts the matches on all pages.",
    READS,
    envelope=ENVELOPE,
    kind=string("Only this kind of entry", enum=["funding", "spending", "shift"]),
    limit=integer("Entries to return", minimum=1, maximum=200, default=50),
    offset=integer("Entries to skip", minimum=0, default=0),
)
def statement(limit: int, offset: int, **filters: str) -> Json:
    if "envelope" in filters:
        balance_of(filters["envelope"])
    found = [entry for entry in reversed(ledger["entries"].values()) if filters.items() <= entry.items()]
    page = [shown(entry) for entry in found[offset : offset + limit]]
    return {"entries": page, "total": len(page if server.fault("total_is_page_size") else found)}


server.serve()
