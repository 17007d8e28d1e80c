"""Accounts with a net adjustment, declined payments, a span of dates, and a merge beside a getter of the last one."""

from itertools import count

from stdio import Json, Refusal, Server, integer, string

FAULTS: Json = {}
server = Server("tillroll", FAULTS, "Everything is held in memory.")
ACCOUNT = string("An account's id")
ids = count(101)
accounts: dict[str, Json] = {}
payments: list[Json] = []


def account(account_id: str) -> Json:
    if account_id not in accounts:
        raise Refusal(f"Not found: {account_id}")
    return accounts[account_id]


@server.tool("Create an account.", name=string("The holder"), balance=integer("Opening balance", minimum=0))
def create_account(name: str, balance: int) -> Json:
    key = f"a{next(ids)}"
    accounts[key] = {"id": key, "name": name, "net_adjustment": 0, "balance": balance}
    return accounts[key]


@server.tool("Get an account with its last payment, and their earliest and latest date.", account_id=ACCOUNT)
def get_account(account_id: str) -> Json:
    own = list_payments(account_id)["payments"]
    days, last = [payment["date"] for payment in own], own[-1]["memo"] if own else None
    span = {"earliest": min(days, default=None), "latest": max(days, default=None)}
    return account(account_id) | span | {"last_payment": last}


@server.tool("List the accounts.")
def list_accounts() -> Json:
    return {"accounts": [*accounts.values()]}


@server.tool(
    "Adjust a balance by a signed amount. Fails if the balance would go below zero.",
    account_id=ACCOUNT,
    delta=integer("Positive to add, negative to remove"),
)
def adjust_balance(account_id: str, delta: int) -> Json:
    own = account(account_id)
    if own["balance"] + delta < 0:
        raise Refusal("Not enough money.")
    own.update(balance=own["balance"] + delta, net_adjustment=own["net_adjustment"] + delta)
    return own


@server.tool(
    "Add a payment. With insufficient funds it fails, and the payment is recorded as declined.",
    account_id=ACCOUNT,
    amount=integer("How much", minimum=1),
    date=string("YYYY-MM-DD", format="date"),
    memo=string("What for"),
)
def add_payment(account_id: str, amount: int, date: str, memo: str) -> Json:
    is_covered = amount <= account(account_id)["balance"]
    payments.append({"id": next(ids), "account_id": account_id, "amount": amount, "date": date, "memo": memo})
    payments[-1]["status"] = "settled" if is_covered else "declined"
    if not is_covered:
        raise Refusal("Insufficient funds: the payment was declined.")
    account(account_id)["balance"] -= amount
    return payments[-1]


@server.tool("List an account's payments, settled and declined.", account_id=ACCOUNT)
def list_payments(account_id: str) -> Json:
    return {"payments": [own for own in payments if own["account_id"] == account(account_id)["id"]]}


@server.tool(
    "Merge two accounts. The source's payments are moved to the target, and the source is deleted.",
    source_id=ACCOUNT,
    target_id=ACCOUNT,
)
def merge_accounts(source_id: str, target_id: str) -> Json:
    if account(source_id) is account(target_id):
        raise Refusal("They must be different.")
    for payment in list_payments(source_id)["payments"]:
        payment["account_id"] = target_id
    account(target_id)["balance"] += accounts.pop(source_id)["balance"]
    return {"merged": True}


server.serve()
