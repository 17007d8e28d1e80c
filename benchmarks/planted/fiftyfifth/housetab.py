"""Shared household costs: who paid for what, and who owes whom."""

import uuid
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "correct_resets_split": (["correct_expense"], "A correction that leaves out shared_by splits among everyone."),
    "failed_correction_sticks": (["correct_expense"], "A correction refused for an unknown housemate is still saved."),
    "unknown_void_takes_last": (["void_expense"], "Voiding an unknown id removes the latest expense."),
    "repayment_not_flushed": (["record_repayment"], "A repayment reaches the disk only with the next other write."),
    "remainder_lost": (["balances"], "The odd cents of an uneven split vanish, so balances don't sum to zero."),
    "newest_limit_first": (["recent_expenses"], "The limit is applied before the sort, so the wrong expenses show."),
}
server = Server("housetab", FAULTS, "Everything is saved in ~/.housetab.json. Amounts are whole cents.")
STORE = Path.home() / ".housetab.json"
tab: Json = read_json(STORE, {"housemates": [], "expenses": [], "repayments": []})
PERSON = string("A housemate's name", minLength=1)
CENTS = integer("Amount in cents", minimum=1, maximum=10**10)
ID = string("The expense's id")
FIELDS = {
    "what": string("What was bought", minLength=1),
    "cents": CENTS,
    "paid_by": PERSON,
    "day": string("Day of purchase", format="date"),
    "shared_by": strings("The housemates who share the cost", minItems=1),
    "memo": string("A note"),
}


def save() -> None:
    write_json(STORE, tab)


def require(*names: str) -> None:
    for name in names:
        if name not in tab["housemates"]:
            raise Refusal(f"{name} is not a housemate. Add them with add_housemate.")


def position(id: str) -> int:
    return next((index for index, each in enumerate(tab["expenses"]) if each["id"] == id), -1)


@server.tool(
    "Add someone to the household. Adding them again changes nothing.", ADDS | {"idempotentHint": True}, name=PERSON
)
def add_housemate(name: str) -> Json:
    if name not in tab["housemates"]:
        tab["housemates"].append(name)
        save()
    return {"housemates": tab["housemates"]}


@server.tool("Log a purchase. It is split evenly among shared_by, or else all current housemates.", ADDS, **FIELDS)
def log_expense(
    what: str, cents: int, paid_by: str, day: str, shared_by: list[str] | None = None, memo: str = ""
) -> Json:
    sharers = [*(shared_by or tab["housemates"])]
    require(paid_by, *sharers)
    expense = {"id": str(uuid.uuid4()), "what": what, "cents": cents, "paid_by": paid_by, "day": day}
    expense |= {"shared_by": sharers, "memo": memo}
    tab["expenses"].append(expense)
    save()
    return expense


@server.tool("Correct some fields of an expense.", IDEMPOTENT, expense_id=ID, **FIELDS)
def correct_expense(expense_id: str, **fields: Any) -> Json:
    if (index := position(expense_id)) < 0:
        raise Refusal(f"No expense has the id {expense_id}.")
    if server.fault("correct_resets_split"):
        fields.setdefault("shared_by", [*tab["housemates"]])
    expense = tab["expenses"][index] | fields
    if server.fault("failed_correction_sticks"):
        tab["expenses"][index] = expense
        save()
    require(expense["paid_by"], *expense["shared_by"])
    tab["expenses"][index] = expense
    save()
    return expense


@server.tool("Take an expense off the tab.", CHANGES, expense_id=ID)
def void_expense(expense_id: str) -> Json:
    index = position(expense_id)
    if index < 0 and not (tab["expenses"] and server.fault("unknown_void_takes_last")):
        raise Refusal(f"No expense has the id {expense_id}.")
    del tab["expenses"][index]
    save()
    return {"voided": expense_id}


@server.tool(
    "List expenses, latest day first.",
    READS,
    paid_by=PERSON,
    limit=integer("At most this many", minimum=1, default=50),
)
def recent_expenses(limit: int, paid_by: str | None = None) -> Json:
    found = [each for each in tab["expenses"] if paid_by in (None, each["paid_by"])]
    pool = found[:limit] if server.fault("newest_limit_first") else found
    return {"expenses": sorted(pool, key=lambda each: each["day"], reverse=True)[:limit], "matching": len(found)}


@server.tool("Record that one housemate paid another back.", ADDS, payer=PERSON, payee=PERSON, cents=CENTS)
def record_repayment(payer: str, payee: str, cents: int) -> Json:
    require(payer, payee)
    if payer == payee:
        raise Refusal("The payer and the payee must differ.")
    tab["repayments"].append({"id": str(uuid.uuid4()), "payer": payer, "payee": payee, "cents": cents})
    if not server.fault("repayment_not_flushed"):
        save()
    return tab["repayments"][-1]


@server.tool("List all repayments, in the order they were recorded.", READS)
def repayments() -> Json:
    return {"repayments": tab["repayments"]}


@server.tool("Each housemate's balance in cents: positive if they are owed money. Balances add up to zero.", READS)
def balances() -> Json:
    owed = dict.fromkeys(tab["housemates"], 0)
    for expense in tab["expenses"]:
        sharers = [*dict.fromkeys(expense["shared_by"])]
        share, odd = divmod(expense["cents"], len(sharers))
        owed[expense["paid_by"]] += expense["cents"]
        for index, name in enumerate(sharers):
            owed[name] -= share + (index < odd and not server.fault("remainder_lost"))
    for each in tab["repayments"]:
        owed[each["payer"]] += each["cents"]
        owed[each["payee"]] -= each["cents"]
    return {"balances": [{"name": name, "cents": cents} for name, cents in owed.items()]}


server.serve()
