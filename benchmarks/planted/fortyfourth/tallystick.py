"""A personal ledger: accounts with running balances, entries that can be voided, a JSON file and JSON replies."""

import itertools
from collections import Counter
from pathlib import Path
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, boolean, number, read_json, string, write_json

FAULTS = {
    "cents_truncated": (["post_entry", "amend_entry", "transfer"], "Some amounts, such as 19.99, lose a cent."),
    "until_exclusive": (["get_statement"], "Entries dated on the until day are left out."),
    "amend_stale_balance": (["amend_entry", "list_accounts"], "Changing an amount leaves the balance as it was."),
    "void_twice": (["void_entry"], "Voiding an entry again takes its amount off the balance again."),
    "ids_start_over": (["post_entry", "transfer"], "After a restart ids start from 1, so new entries replace old."),
    "totals_count_voided": (["category_totals"], "Voided entries are counted in the totals."),
    "transfer_half_done": (["transfer"], "A transfer to an unknown account fails but still debits the source."),
}
server = Server("tallystick", FAULTS, "A ledger in one currency, saved on disk. Open an account first.", True)
FILE = Path.home() / ".tallystick" / "ledger.json"
BOOK = read_json(FILE, {"balances": {}, "entries": {}})
NUMBERS = itertools.count(1 if server.fault("ids_start_over") else len(BOOK["entries"]) + 1)
ACCOUNT = string("The account's name", minLength=1, maxLength=100)
ENTRY = string("An entry's id, such as e12", minLength=1)
AMOUNT = number("Positive for income, negative for spending; two decimals at most", minimum=-1e9, maximum=1e9)
DAY = string("The day of the entry", format="date")
MEMO = string("What it was for")
CATEGORY = string("A category, such as groceries", minLength=1, maxLength=100)


def cents_of(amount: float) -> int:
    if round(amount, 2) != amount:
        raise Refusal("An amount has two decimals at most.")
    return int(amount * 100) if server.fault("cents_truncated") else round(amount * 100)


def require(account: str) -> None:
    if account not in BOOK["balances"]:
        raise Refusal(f"Unknown account: {account}")


def find(entry_id: str) -> Json:
    if entry_id not in BOOK["entries"]:
        raise Refusal(f"Unknown entry: {entry_id}")
    return BOOK["entries"][entry_id]


def shown(entry: Json) -> Json:
    return {key: value for key, value in entry.items() if key != "cents"} | {"amount": entry["cents"] / 100}


def saved(entry: Json) -> Json:
    write_json(FILE, BOOK)
    return {"entry": shown(entry), "balance": BOOK["balances"][entry["account"]] / 100}


def post(account: str, cents: int, date: str, memo: str, category: str) -> Json:
    require(account)
    entry = {"id": f"e{next(NUMBERS)}", "account": account, "date": date, "memo": memo, "category": category}
    BOOK["entries"][entry["id"]] = entry | {"cents": cents, "voided": False}
    BOOK["balances"][account] += cents
    return saved(find(entry["id"]))


@server.tool("Open an account with a balance of zero. Fails if the name is taken.", ADDS, name=ACCOUNT)
def open_account(name: str) -> Json:
    if name in BOOK["balances"]:
        raise Refusal(f"Account already exists: {name}")
    BOOK["balances"][name] = 0
    write_json(FILE, BOOK)
    return {"name": name, "balance": 0}


@server.tool("List the accounts. A balance is the sum of the account's entries that are not voided.", READS)
def list_accounts() -> Json:
    return {"accounts": [{"name": name, "balance": cents / 100} for name, cents in BOOK["balances"].items()]}


@server.tool("Record income or spending.", ADDS, account=ACCOUNT, amount=AMOUNT, date=DAY, memo=MEMO, category=CATEGORY)
def post_entry(account: str, amount: float, date: str, memo: str = "", category: str = "uncategorised") -> Json:
    return post(account, cents_of(amount), date, memo, category)


@server.tool(
    "Move money between two accounts, by posting a separate entry in each under the category transfer.",
    ADDS,
    from_account=ACCOUNT,
    to_account=ACCOUNT,
    amount=number("How much to move; two decimals at most", minimum=0.01, maximum=1e9),
    date=DAY,
    memo=MEMO,
)
def transfer(from_account: str, to_account: str, amount: float, date: str, memo: str = "") -> Json:
    if from_account == to_account:
        raise Refusal("The two accounts must differ.")
    if not server.fault("transfer_half_done"):
        require(to_account)
    debit = post(from_account, -cents_of(amount), date, memo, "transfer")
    return {"from": debit, "to": post(to_account, cents_of(amount), date, memo, "transfer")}


@server.tool(
    "Correct the given fields of an entry that is not voided. The account's balance follows.",
    IDEMPOTENT,
    entry_id=ENTRY,
    amount=AMOUNT,
    date=DAY,
    memo=MEMO,
    category=CATEGORY,
)
def amend_entry(entry_id: str, amount: float | None = None, **changes: Any) -> Json:
    entry = find(entry_id)
    if entry["voided"]:
        raise Refusal(f"{entry_id} is voided and cannot be amended.")
    cents = entry["cents"] if amount is None else cents_of(amount)
    if not server.fault("amend_stale_balance"):
        BOOK["balances"][entry["account"]] += cents - entry["cents"]
    entry.update(changes, cents=cents)
    return saved(entry)


@server.tool("Void an entry: it stays on record but no longer counts. Safe to repeat.", IDEMPOTENT, entry_id=ENTRY)
def void_entry(entry_id: str) -> Json:
    entry = find(entry_id)
    if not entry["voided"] or server.fault("void_twice"):
        BOOK["balances"][entry["account"]] -= entry["cents"]
    entry["voided"] = True
    return saved(entry)


@server.tool(
    "List an account's entries, earliest date first.",
    READS,
    account=ACCOUNT,
    since=string("First day to include", format="date"),
    until=string("Last day to include", format="date"),
    include_voided=boolean("Also list voided entries", default=False),
)
def get_statement(account: str, include_voided: bool, since: str = "", until: str = "9999-12-31") -> Json:
    require(account)
    found = [one for one in BOOK["entries"].values() if one["account"] == account and since <= one["date"] <= until]
    if server.fault("until_exclusive"):
        found = [entry for entry in found if entry["date"] < until]
    entries = [shown(entry) for entry in found if include_voided or not entry["voided"]]
    return {"account": account, "entries": sorted(entries, key=lambda entry: entry["date"])}


@server.tool("Sum an account's entries by category, leaving out voided ones.", READS, account=ACCOUNT)
def category_totals(account: str) -> Json:
    require(account)
    totals: Counter[str] = Counter()
    for entry in BOOK["entries"].values():
        if entry["account"] == account and (not entry["voided"] or server.fault("totals_count_voided")):
            totals[entry["category"]] += entry["cents"]
    return {"totals": [{"category": name, "total": totals[name] / 100} for name in sorted(totals)]}


server.serve()
