"""Envelope budgeting with jars of money: one JSON file, names as keys and short prose replies."""

from datetime import date as Date
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, number, read_json, string, write_json

FAULTS = {
    "failed_transfer_debits": (["transfer"], "A transfer to an unknown jar fails, but the money leaves the source."),
    "cents_truncated": (["deposit", "spend", "transfer"], "Cents are truncated, so 19.99 is recorded as 19.98."),
    "rename_overwrites": (["rename_jar"], "Renaming to a name in use replaces that jar instead of failing."),
    "until_exclusive": (["show_history"], "Entries dated on the until day are left out."),
    "void_half_transfer": (["void_entry"], "Voiding a transfer removes only the side in the named jar."),
    "recreate_empties": (["create_jar"], "Creating a jar that exists replaces it with an empty one."),
    "overdraft_allowed": (["spend"], "A jar with any money in it can be spent below zero."),
}
server = Server("cashjars", FAULTS, "Split your money into named jars. Saved in ~/.cashjars/budget.json.")
FILE = Path.home() / ".cashjars" / "budget.json"
book: Json = read_json(FILE, {"next": 1, "jars": {}})
JAR = string("The jar's exact name, such as Groceries", minLength=1, maxLength=80)
AMOUNT = number("Dollars, with at most two decimals", minimum=0.01, maximum=1_000_000)
MEMO = string("What it was for", maxLength=500)
DAY = string("YYYY-MM-DD. Today if left out", format="date")


def save() -> None:
    write_json(FILE, book)


def find(name: str) -> Json:
    if name not in book["jars"]:
        raise Refusal(f'There is no jar called "{name}".')
    return book["jars"][name]


def cents(amount: float) -> int:
    if round(amount, 2) != amount:
        raise Refusal("An amount can have at most two decimals.")
    return int(amount * 100) if server.fault("cents_truncated") else round(amount * 100)


def money(value: int) -> str:
    return f"{'-' if value < 0 else ''}${abs(value) // 100}.{abs(value) % 100:02}"


def balance(name: str) -> int:
    return sum(entry["cents"] for entry in find(name)["entries"])


def require(name: str, value: int) -> None:
    if balance(name) < value:
        raise Refusal(f'"{name}" holds only {money(balance(name))}.')


def take_number() -> int:
    book["next"] += 1
    return book["next"] - 1


def record(name: str, id: int, kind: str, value: int, memo: str, day: str) -> None:
    entry = {"id": id, "kind": kind, "cents": value, "memo": memo, "date": day or Date.today().isoformat()}
    find(name)["entries"].append(entry)


@server.tool("Start a new, empty jar.", ADDS, name=JAR, purpose=string("What the jar is for", maxLength=500))
def create_jar(name: str, purpose: str = "") -> str:
    if name in book["jars"] and not server.fault("recreate_empties"):
        raise Refusal(f'There is already a jar called "{name}".')
    book["jars"][name] = {"purpose": purpose, "entries": []}
    save()
    return f'Created jar "{name}".'


@server.tool("List every jar with its balance and purpose.", READS)
def list_jars() -> str:
    lines = [
        f"- {name}: {money(balance(name))}" + (f" ({jar['purpose']})" if jar["purpose"] else "")
        for name, jar in sorted(book["jars"].items())
    ]
    return "\n".join([f"{len(lines)} jar(s), holding {money(sum(map(balance, book['jars'])))} in all.", *lines])


@server.tool("Put money into a jar.", ADDS, jar=JAR, amount=AMOUNT, memo=MEMO, date=DAY)
def deposit(jar: str, amount: float, memo: str = "", date: str = "") -> str:
    find(jar)
    value, id = cents(amount), take_number()
    record(jar, id, "deposit", value, memo, date)
    save()
    return f'Entry #{id}: put {money(value)} into "{jar}". Balance: {money(balance(jar))}.'


@server.tool("Spend from a jar. Fails if it holds less than that.", ADDS, jar=JAR, amount=AMOUNT, memo=MEMO, date=DAY)
def spend(jar: str, amount: float, memo: str = "", date: str = "") -> str:
    value = cents(amount)
    require(jar, 1 if server.fault("overdraft_allowed") else value)
    record(jar, id := take_number(), "spend", -value, memo, date)
    save()
    return f'Entry #{id}: spent {money(value)} from "{jar}". Balance: {money(balance(jar))}.'


@server.tool(
    "Move money between two jars. Fails if the first holds too little.",
    CHANGES,
    from_jar=JAR,
    to_jar=JAR,
    amount=AMOUNT,
    memo=MEMO,
)
def transfer(from_jar: str, to_jar: str, amount: float, memo: str = "") -> str:
    if from_jar == to_jar:
        raise Refusal("Choose two different jars.")
    require(from_jar, value := cents(amount))
    if not server.fault("failed_transfer_debits"):
        find(to_jar)
    record(from_jar, id := take_number(), "transfer", -value, memo, "")
    record(to_jar, id, "transfer", value, memo, "")
    save()
    return f'Entry #{id}: moved {money(value)} from "{from_jar}" to "{to_jar}".'


@server.tool(
    "Remove an entry made by mistake. A transfer is removed from both jars. Fails if a jar would go below zero.",
    CHANGES,
    jar=JAR,
    entry_id=integer("The entry's number, from show_history", minimum=1),
)
def void_entry(jar: str, entry_id: int) -> str:
    if all(entry["id"] != entry_id for entry in find(jar)["entries"]):
        raise Refusal(f'"{jar}" has no entry #{entry_id}.')
    names = [jar] if server.fault("void_half_transfer") else list(book["jars"])
    sides = [(name, entry) for name in names for entry in find(name)["entries"] if entry["id"] == entry_id]
    for name, entry in sides:
        require(name, entry["cents"])
    for name, entry in sides:
        find(name)["entries"].remove(entry)
    save()
    return f'Voided entry #{entry_id}. Balance of "{jar}": {money(balance(jar))}.'


@server.tool("Rename a jar, keeping its history. Fails if the new name is taken.", CHANGES, name=JAR, new_name=JAR)
def rename_jar(name: str, new_name: str) -> str:
    find(name)
    if new_name in book["jars"] and not server.fault("rename_overwrites"):
        raise Refusal(f'There is already a jar called "{new_name}".')
    book["jars"][new_name] = book["jars"].pop(name)
    save()
    return f'Renamed "{name}" to "{new_name}".'


@server.tool(
    "Show a jar's entries, earliest date first.",
    READS,
    jar=JAR,
    since=string("Only entries on or after this day", format="date"),
    until=string("Only entries on or before this day", format="date"),
)
def show_history(jar: str, since: str = "", until: str = "") -> str:
    entries = [entry for entry in find(jar)["entries"] if since <= entry["date"] <= (until or "9999-12-31")]
    if server.fault("until_exclusive"):
        entries = [entry for entry in entries if entry["date"] != until]
    lines = [
        f"#{entry['id']} {entry['date']} {entry['kind']} {money(entry['cents'])}"
        + (f" - {entry['memo']}" if entry["memo"] else "")
        for entry in sorted(entries, key=lambda entry: entry["date"])
    ]
    return "\n".join([f'Entries in "{jar}": {len(lines)}', *lines])


server.serve()
