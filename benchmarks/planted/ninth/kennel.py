"""A boarding kennel in SQLite behind one tool with an action argument. Markdown tables, ids such as stay_7."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "page_skips_first": (["kennel"], "Page 1 starts after the first page's worth of stays."),
    "quote_breaks_search": (["kennel"], "The search text is pasted into SQL, so an apostrophe breaks it."),
    "amend_blanks_diet": (["kennel"], "Amending a stay without a diet erases the diet."),
    "owner_cut": (["kennel"], "The owner's name is silently cut to 16 characters."),
    "checkout_not_committed": (["kennel"], "A checkout is undone by a restart unless another write follows it."),
    "order_ignored": (["kennel"], "The list is ascending even when desc is asked for."),
}
server = Server("kennel", FAULTS, "The register of a boarding kennel, saved in a local database.")
folder = Path.home() / ".local" / "share" / "kennel"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "register.sqlite3")
db.execute("""CREATE TABLE IF NOT EXISTS stays (n INTEGER PRIMARY KEY AUTOINCREMENT, pet TEXT, owner TEXT,
    species TEXT DEFAULT 'dog', nights INTEGER DEFAULT 1, diet TEXT DEFAULT '', vaccinated INTEGER DEFAULT 0)""")
COLUMNS = ("pet", "owner", "species", "nights", "diet", "vaccinated")
RATE = 30


def cell(value: Any) -> str:
    return str(value).replace("|", "\\|").replace("\n", "<br>")


def table(rows: list[Any]) -> str:
    lines = [["stay_id", *COLUMNS, "fee"], ["---"] * 8]
    lines += [[f"stay_{row[0]}", *row[1:6], str(bool(row[6])).lower(), row[4] * RATE] for row in rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def stay(given: Json) -> Any:
    if "stay_id" not in given:
        raise Refusal("This action needs stay_id.")
    if row := db.execute("SELECT * FROM stays WHERE 'stay_' || n = ?", (given["stay_id"],)).fetchone():
        return row
    raise Refusal(f"No such stay: {given['stay_id']}")


def fields_of(given: Json) -> Json:
    fields = {key: given[key] for key in COLUMNS if key in given}
    if "owner" in fields and server.fault("owner_cut"):
        fields["owner"] = fields["owner"][:16]
    return fields


def check_in(given: Json) -> str:
    fields = fields_of(given)
    if not {"pet", "owner"} <= {*fields}:
        raise Refusal("check_in needs pet and owner.")
    with db:
        sql = f"INSERT INTO stays ({', '.join(fields)}) VALUES ({', '.join('?' * len(fields))})"
        n = db.execute(sql, list(fields.values())).lastrowid
    return f"Checked in as stay_{n}."


def show(given: Json) -> str:
    return table([stay(given)])


def amend(given: Json) -> str:
    n, fields = stay(given)[0], fields_of(given)
    if not fields:
        raise Refusal("Give at least one field to change.")
    if server.fault("amend_blanks_diet"):
        fields.setdefault("diet", "")
    with db:
        db.execute(f"UPDATE stays SET {', '.join(f'{key} = ?' for key in fields)} WHERE n = ?", (*fields.values(), n))
    return f"Amended stay_{n}."


def check_out(given: Json) -> str:
    n = stay(given)[0]
    db.execute("DELETE FROM stays WHERE n = ?", (n,))
    if not server.fault("checkout_not_committed"):
        db.commit()
    return f"Checked out stay_{n}."


def listing(given: Json) -> str:
    order = "asc" if server.fault("order_ignored") else given["order"]
    rows = db.execute(f"SELECT * FROM stays ORDER BY n {order}").fetchall()
    start = (given["page"] - (0 if server.fault("page_skips_first") else 1)) * given["per_page"]
    return f"{len(rows)} stays in all, page {given['page']}.\n\n{table(rows[start : start + given['per_page']])}"


def search(given: Json) -> str:
    if "query" not in given:
        raise Refusal("search needs query.")
    text = f"'{given['query']}'" if server.fault("quote_breaks_search") else ":query"
    where = " OR ".join(f"instr(lower({column}), lower({text}))" for column in ("pet", "owner", "diet"))
    return table(db.execute(f"SELECT * FROM stays WHERE {where}", {"query": given["query"]}).fetchall())


ACTIONS = {
    "check_in": check_in,
    "show": show,
    "amend": amend,
    "check_out": check_out,
    "list": listing,
    "search": search,
}


@server.tool(
    "Work with the kennel's register. check_in: add a stay (needs pet and owner). show: one stay. amend: change the "
    "given fields of a stay. check_out: delete a stay. list: page through all stays. search: find stays by pet, owner "
    "or diet. The fee follows from the nights.",
    action=string("What to do.", enum=list(ACTIONS)),
    stay_id=string("The stay, for show, amend and check_out.", minLength=1),
    pet=string("The animal's name, for check_in and amend.", minLength=1),
    owner=string("The owner's full name, for check_in and amend.", minLength=1),
    species=string("For check_in and amend.", enum=["dog", "cat", "rabbit"]),
    nights=integer("Nights booked, 0 for day care. For check_in and amend.", minimum=0, maximum=365),
    diet=string("Feeding instructions, for check_in and amend."),
    vaccinated=boolean("Whether a certificate was shown, for check_in and amend."),
    query=string("The text to find, for search.", minLength=1),
    page=integer("For list. The first page is 1.", minimum=1, default=1),
    per_page=integer("For list.", minimum=1, maximum=100, default=20),
    order=string("For list: by time of check-in.", enum=["asc", "desc"], default="asc"),
)
def kennel(action: str, **given: Any) -> str:
    return ACTIONS[action](given)


server.serve()
