"""Play-money wallets: uuids, calls served in parallel, a JSON file, structured content, no annotations."""

import threading
from contextlib import nullcontext
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

from stdio import Json, Refusal, Server, integer, now, number, read_json, string, write_json

FAULTS = {
    "concurrent_deposits_lost": (["deposit"], "Deposits take no lock, so those made at once overwrite each other."),
    "self_transfer_mints": (["transfer"], "A transfer to the same wallet is accepted and raises its balance."),
    "cents_truncated": (["deposit", "withdraw", "transfer"], "Cents are cut, not rounded, so 19.99 becomes 19.98."),
    "debit_before_lookup": (["transfer"], "A transfer refused for an unknown recipient has already taken the money."),
    "negative_withdrawal": (["withdraw"], "A negative amount is accepted and adds money."),
    "limit_keeps_oldest": (["get_statement"], "The limit is applied before the sort, so the oldest entries are shown."),
    "exact_balance_refused": (["withdraw", "transfer"], "Taking out exactly the balance is refused as too much."),
}
server = Server("wallets", FAULTS, "Wallets of play credits, saved on disk. No real money moves.", structured=True)
tool, fault = server.tool, server.fault
STORE = Path.home() / ".wallets" / "ledger.json"
WALLET = string("A wallet_id.", minLength=1)
AMOUNT = number("Credits: more than 0, with at most two decimals.", maximum=1_000_000)
MEMO = string("A note for the statement.", maxLength=140)
lock = threading.Lock()


def find(wallets: Json, id: str) -> Json:
    if id not in wallets:
        raise Refusal(f"Unknown wallet: {id}")
    return wallets[id]


def cents_of(amount: float, signed: bool = False) -> int:
    exact = Decimal(str(amount)) * 100
    if exact != int(exact) or not exact or (exact < 0 and not signed):
        raise Refusal("The amount must be more than 0, with at most two decimals.")
    return int(amount * 100) if fault("cents_truncated") else int(exact)


def posted(wallet: Json, cents: int, kind: str, memo: str) -> Json:
    left = wallet["cents"] + cents
    if left < 0 or (left == 0 and fault("exact_balance_refused")):
        raise Refusal(f"Insufficient funds: the balance is {wallet['cents'] / 100:.2f}.")
    entry = {"kind": kind, "amount": cents / 100, "balance_after": left / 100, "memo": memo, "at": now()}
    return wallet | {"cents": left, "entries": [*wallet["entries"], entry]}


def shown(wallet: Json) -> Json:
    return {"wallet_id": wallet["id"], "owner": wallet["owner"], "balance": wallet["cents"] / 100}


@tool("Open an empty wallet. An owner may have several.", owner=string("Whose it is.", minLength=1, maxLength=80))
def open_wallet(owner: str) -> Json:
    wallet = {"id": str(uuid4()), "owner": owner, "cents": 0, "entries": []}
    with lock:
        write_json(STORE, read_json(STORE, {}) | {wallet["id"]: wallet})
    return shown(wallet)


@tool("List all wallets with their balances.")
def list_wallets() -> Json:
    with lock:
        return {"wallets": [shown(wallet) for wallet in read_json(STORE, {}).values()]}


@tool("Add credits to a wallet.", wallet_id=WALLET, amount=AMOUNT, memo=MEMO)
def deposit(wallet_id: str, amount: float, memo: str = "") -> Json:
    with nullcontext() if fault("concurrent_deposits_lost") else lock:
        wallets = read_json(STORE, {})
        wallets[wallet_id] = posted(find(wallets, wallet_id), cents_of(amount), "deposit", memo)
        write_json(STORE, wallets)
    return shown(wallets[wallet_id])


@tool("Take credits out of a wallet, up to its whole balance.", wallet_id=WALLET, amount=AMOUNT, memo=MEMO)
def withdraw(wallet_id: str, amount: float, memo: str = "") -> Json:
    cents = cents_of(amount, signed=fault("negative_withdrawal"))
    with lock:
        wallets = read_json(STORE, {})
        wallets[wallet_id] = posted(find(wallets, wallet_id), -cents, "withdrawal", memo)
        write_json(STORE, wallets)
    return shown(wallets[wallet_id])


@tool(
    "Move credits between two different wallets. Either both sides happen or neither does.",
    from_wallet_id=WALLET,
    to_wallet_id=WALLET,
    amount=AMOUNT,
    memo=MEMO,
)
def transfer(from_wallet_id: str, to_wallet_id: str, amount: float, memo: str = "") -> Json:
    if from_wallet_id == to_wallet_id and not fault("self_transfer_mints"):
        raise Refusal("The two wallets must differ.")
    cents = cents_of(amount)
    with lock:
        wallets = read_json(STORE, {})
        payer = posted(find(wallets, from_wallet_id), -cents, "transfer_out", memo)
        if fault("debit_before_lookup"):
            write_json(STORE, wallets | {from_wallet_id: payer})
        payee = posted(find(wallets, to_wallet_id), cents, "transfer_in", memo)
        write_json(STORE, wallets | {from_wallet_id: payer} | {to_wallet_id: payee})
    return {"from": shown(payer), "to": shown(payee)}


@tool(
    "Show a wallet's balance and its most recent entries, newest first.",
    wallet_id=WALLET,
    limit=integer("How many entries at most.", minimum=1, maximum=500, default=25),
)
def get_statement(wallet_id: str, limit: int) -> Json:
    with lock:
        wallet = find(read_json(STORE, {}), wallet_id)
    entries = wallet["entries"][:limit] if fault("limit_keeps_oldest") else wallet["entries"][-limit:]
    return shown(wallet) | {"entries": entries[::-1], "entry_count": len(wallet["entries"])}


@tool("Delete a wallet and its statement. Its balance must be 0.", wallet_id=WALLET)
def close_wallet(wallet_id: str) -> Json:
    with lock:
        wallets = read_json(STORE, {})
        if find(wallets, wallet_id)["cents"]:
            raise Refusal("The wallet still holds credits.")
        del wallets[wallet_id]
        write_json(STORE, wallets)
    return {"closed": wallet_id}


server.serve(parallel=True)
