"""Envelope budgeting: money sits in named bins, kept in one JSON file, with replies in prose."""

from decimal import Decimal
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, number, read_json, string, write_json

FAULTS = {
    "cent_shaved": (
        ["record_expense", "fund_bin", "open_bin", "move_money"],
        "Dollars are truncated to cents, so an amount such as 19.99 becomes 19.98.",
    ),
    "number_reused": (["record_expense", "void_expense"], "After a void, a new expense can replace an existing one."),
    "failed_move_debits": (["move_money"], "A move to an unknown bin fails, but the money has left the first bin."),
    "void_no_refund": (["void_expense"], "A voided expense is removed, but its amount does not go back to the bin."),
    "last_day_left_out": (["list_expenses"], "Expenses on to_date are left out, though the range is inclusive."),
    "memo_not_saved": (["record_expense", "list_expenses"], "Memos are left out of the file, and lost on a restart."),
}
server = Server("budgetbins", FAULTS, "Budget by putting dollars in bins and spending from them. Saved to disk.")
FILE = Path.home() / ".budgetbins.json"
book: Json = read_json(FILE, {"bins": {}, "expenses": {}, "last_number": 0})
BIN = string("The bin's exact name, such as Groceries", minLength=1, maxLength=80)
AMOUNT = number("Dollars, with at most two decimals", minimum=0.01, maximum=10**9)


def save() -> None:
    expenses = book["expenses"]
    if server.fault("memo_not_saved"):
        expenses = {key: {k: v for k, v in expense.items() if k != "memo"} for key, expense in expenses.items()}
    write_json(FILE, book | {"expenses": expenses})


def cents_of(amount: float) -> int:
    exact = Decimal(str(amount)) * 100
    if exact != int(exact):
        raise Refusal("An amount can have at most two decimals.")
    return int(amount * 100) if server.fault("cent_shaved") else int(exact)


def dollars(cents: int) -> str:
    return f"{'-' if cents < 0 else ''}${abs(cents) // 100}.{abs(cents) % 100:02}"


def balance(name: str) -> int:
    if name not in book["bins"]:
        raise Refusal(f'There is no bin called "{name}". Open it first.')
    return book["bins"][name]


def standing(name: str) -> str:
    return f'"{name}" holds {dollars(balance(name))}.'


def line(expense: Json) -> str:
    memo = f" Memo: {expense['memo']}" if expense.get("memo") else ""
    paid = f'{dollars(expense["cents"])} to {expense["payee"]} from "{expense["bin"]}"'
    return f"#{expense['number']} on {expense['date']}: {paid}.{memo}"


@server.tool(
    "Open a new bin. Fails if the name is taken.",
    ADDS,
    bin_name=BIN,
    opening_amount=AMOUNT | {"minimum": 0, "default": 0},
)
def open_bin(bin_name: str, opening_amount: float) -> str:
    if bin_name in book["bins"]:
        raise Refusal(f'A bin called "{bin_name}" is already open.')
    book["bins"][bin_name] = cents_of(opening_amount)
    save()
    return f"Opened. {standing(bin_name)}"


@server.tool("Put new money in a bin.", ADDS, bin_name=BIN, amount=AMOUNT)
def fund_bin(bin_name: str, amount: float) -> str:
    book["bins"][bin_name] = balance(bin_name) + cents_of(amount)
    save()
    return f"Funded. {standing(bin_name)}"


@server.tool(
    "Move money between two bins. Fails if the first holds too little.",
    CHANGES,
    from_bin=BIN,
    to_bin=BIN,
    amount=AMOUNT,
)
def move_money(from_bin: str, to_bin: str, amount: float) -> str:
    cents = cents_of(amount)
    if from_bin == to_bin:
        raise Refusal("Choose two different bins.")
    if balance(from_bin) < cents:
        raise Refusal(f"Not enough money: {standing(from_bin)}")
    if not server.fault("failed_move_debits"):
        balance(to_bin)
    book["bins"][from_bin] -= cents
    book["bins"][to_bin] = balance(to_bin) + cents
    save()
    return f"Moved {dollars(cents)}. {standing(from_bin)} {standing(to_bin)}"


@server.tool(
    "Record an expense and take it from a bin, which may go below zero.",
    ADDS,
    bin_name=BIN,
    amount=AMOUNT,
    payee=string("Who was paid", minLength=1, maxLength=120),
    date=string("The day it was paid", format="date"),
    memo=string("A note about it", maxLength=500),
)
def record_expense(bin_name: str, amount: float, payee: str, date: str, memo: str = "") -> str:
    cents = cents_of(amount)
    book["bins"][bin_name] = balance(bin_name) - cents
    book["last_number"] = (len(book["expenses"]) if server.fault("number_reused") else book["last_number"]) + 1
    expense = {"number": book["last_number"], "bin": bin_name, "cents": cents, "payee": payee, "date": date}
    book["expenses"][str(expense["number"])] = expense = expense | {"memo": memo}
    save()
    return f"Recorded expense {line(expense)}\n{standing(bin_name)}"


@server.tool(
    "Remove an expense and put its amount back in its bin.",
    CHANGES,
    expense_number=integer("The number after the # sign", minimum=1),
)
def void_expense(expense_number: int) -> str:
    if not (expense := book["expenses"].pop(str(expense_number), None)):
        raise Refusal(f"There is no expense #{expense_number}.")
    if not server.fault("void_no_refund"):
        book["bins"][expense["bin"]] += expense["cents"]
    save()
    return f"Voided expense #{expense_number}. {standing(expense['bin'])}"


@server.tool(
    "List expenses by date, earliest first, with their total.",
    READS,
    bin_name=BIN,
    from_date=string("The first day to include", format="date"),
    to_date=string("The last day to include", format="date"),
)
def list_expenses(bin_name: str = "", from_date: str = "0001-01-01", to_date: str = "9999-12-31") -> str:
    if bin_name:
        balance(bin_name)
    if from_date > to_date:
        raise Refusal("from_date must not be after to_date.")
    found = [one for one in book["expenses"].values() if bin_name in ("", one["bin"])]
    found = sorted((one for one in found if from_date <= one["date"] <= to_date), key=lambda one: one["date"])
    if server.fault("last_day_left_out"):
        found = [one for one in found if one["date"] < to_date]
    total = dollars(sum(one["cents"] for one in found))
    return "\n".join([f"{len(found)} expense(s), {total} in all.", *map(line, found)])


@server.tool("Show every bin with its balance.", READS)
def show_bins() -> str:
    total = dollars(sum(book["bins"].values()))
    return "\n".join([f"{len(book['bins'])} bin(s), {total} in all.", *map(standing, book["bins"])])


server.serve()
