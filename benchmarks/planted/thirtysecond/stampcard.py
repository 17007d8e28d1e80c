"""A café's loyalty scheme: SQLite, member numbers and replies as Markdown cards and bullet lists."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "opt_out_lost": (["enroll_member"], "newsletter false is stored as true when a member enrolls."),
    "edit_by_name": (["edit_member"], "An edit also changes every other member with the same name."),
    "apostrophe_breaks": (["find_members"], "The query is pasted into the SQL, so an apostrophe gives an error."),
    "receipt_counted_twice": (["award_stamps"], "Sending the same receipt again awards its stamps again."),
    "page_skips_first": (["list_members"], "Pages are counted from 0 inside, so page 1 skips the first members."),
    "exact_balance_refused": (["redeem_reward"], "A member with exactly enough stamps is refused."),
}
server = Server("stampcard", FAULTS, "Loyalty cards for a small shop, stored in a local SQLite database.")
FOLDER = Path.home() / ".local" / "share" / "stampcard"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "loyalty.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript(
    """
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS members (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, phone TEXT, usual_order TEXT, newsletter INTEGER
    );
    CREATE TABLE IF NOT EXISTS activity (
        id INTEGER PRIMARY KEY, member INTEGER REFERENCES members ON DELETE CASCADE,
        kind TEXT, detail TEXT, stamps INTEGER
    );
    """
)
MEMBER = integer("Member number", minimum=1)
NAME = string("The customer's name. Two members may share one", minLength=1, maxLength=100)
PHONE = string("Phone number", maxLength=40)
USUAL = string("What they usually order", maxLength=300)
NEWSLETTER = boolean("Whether they get the newsletter")


def member(id: int) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM members WHERE id = ?", (id,)).fetchone()):
        raise Refusal(f"Member #{id} was not found.")
    return row


def balance(id: int) -> int:
    return db.execute("SELECT coalesce(sum(stamps), 0) FROM activity WHERE member = ?", (id,)).fetchone()[0]


def card(id: int) -> str:
    row = member(id)
    fields = {
        "Name": row["name"],
        "Phone": row["phone"],
        "Usual order": row["usual_order"],
        "Newsletter": "yes" if row["newsletter"] else "no",
        "Stamps": balance(id),
    }
    return "\n".join([f"## Member #{id}", *(f"**{label}:** {value}" for label, value in fields.items())])


def bullets(heading: str, rows: list[sqlite3.Row]) -> str:
    return "\n".join([heading, *(f"- #{row['id']} {row['name']} ({balance(row['id'])} stamps)" for row in rows)])


@server.tool(
    "Enroll a new member, with no stamps.",
    ADDS,
    name=NAME,
    phone=PHONE,
    usual_order=USUAL,
    newsletter=NEWSLETTER | {"default": True},
)
def enroll_member(name: str, newsletter: bool, phone: str = "", usual_order: str = "") -> str:
    values = (name, phone, usual_order, newsletter or server.fault("opt_out_lost"))
    return card(db.execute("INSERT INTO members VALUES (NULL, ?, ?, ?, ?)", values).lastrowid or 0)


@server.tool("Show a member's card, and their activity from oldest to newest.", READS, member_id=MEMBER)
def show_member(member_id: int) -> str:
    rows = db.execute("SELECT * FROM activity WHERE member = ? ORDER BY id", (member_id,)).fetchall()
    lines = [f"- {row['stamps']:+} {row['kind']}: {row['detail']}" for row in rows]
    return "\n".join([card(member_id), "### Activity", *(lines or ["None yet."])])


@server.tool(
    "Change one member's details. Only the fields given change.",
    IDEMPOTENT,
    member_id=MEMBER,
    name=NAME,
    phone=PHONE,
    usual_order=USUAL,
    newsletter=NEWSLETTER,
)
def edit_member(member_id: int, **changes: Any) -> str:
    row, column = member(member_id), "name" if server.fault("edit_by_name") else "id"
    if changes:
        settings = ", ".join(f"{key} = ?" for key in changes)
        db.execute(f"UPDATE members SET {settings} WHERE {column} = ?", [*changes.values(), row[column]])
    return card(member_id)


@server.tool("Remove a member, with their stamps and activity.", CHANGES, member_id=MEMBER)
def remove_member(member_id: int) -> str:
    member(member_id)
    db.execute("DELETE FROM members WHERE id = ?", (member_id,))
    return f"Removed member #{member_id}."


@server.tool(
    "List members in the order they enrolled.",
    READS,
    page=integer("Page number, from 1. Everyone is listed if page and per_page are both left out", minimum=1),
    per_page=integer("Members on a page, 10 if only page is given", minimum=1, maximum=100),
)
def list_members(page: int = 0, per_page: int = 0) -> str:
    rows = shown = db.execute("SELECT * FROM members ORDER BY id").fetchall()
    if page or per_page:
        size = per_page or 10
        start = size * (page if server.fault("page_skips_first") else max(page - 1, 0))
        shown = rows[start : start + size]
    return bullets(f"Showing {len(shown)} of {len(rows)} members", shown)


@server.tool(
    "Find the members whose name or phone contains some text, ignoring case.",
    READS,
    query=string("Part of a name or phone number", minLength=1, maxLength=100),
)
def find_members(query: str) -> str:
    term, values = (f"'{query}'", {}) if server.fault("apostrophe_breaks") else (":query", {"query": query})
    where = f"instr(fold(name), fold({term})) OR instr(fold(phone), fold({term}))"
    rows = db.execute(f"SELECT * FROM members WHERE {where} ORDER BY id", values).fetchall()
    return bullets(f"Found {len(rows)} member(s)", rows)


@server.tool(
    "Award stamps for a purchase. Safe to retry: a receipt already on this member's card is not counted again.",
    ADDS | {"idempotentHint": True},
    member_id=MEMBER,
    receipt=string("The till's receipt number", minLength=1, maxLength=60),
    stamps=integer("Stamps earned", minimum=1, maximum=100, default=1),
)
def award_stamps(member_id: int, receipt: str, stamps: int) -> str:
    member(member_id)
    earlier = "SELECT 1 FROM activity WHERE member = ? AND kind = 'receipt' AND detail = ?"
    if db.execute(earlier, (member_id, receipt)).fetchone() and not server.fault("receipt_counted_twice"):
        return f"Receipt {receipt} was already counted. Member #{member_id} has {balance(member_id)} stamps."
    db.execute("INSERT INTO activity VALUES (NULL, ?, 'receipt', ?, ?)", (member_id, receipt, stamps))
    return f"Awarded {stamps}. Member #{member_id} has {balance(member_id)} stamps."


@server.tool(
    "Trade stamps for a reward. Fails if the member has fewer stamps than it costs.",
    CHANGES,
    member_id=MEMBER,
    reward=string("What they get, such as Free flat white", minLength=1, maxLength=100),
    cost=integer("Stamps it costs", minimum=1, maximum=1000),
)
def redeem_reward(member_id: int, reward: str, cost: int) -> str:
    member(member_id)
    if balance(member_id) < cost + server.fault("exact_balance_refused"):
        raise Refusal(f"Not enough stamps: member #{member_id} has {balance(member_id)}, and this costs {cost}.")
    db.execute("INSERT INTO activity VALUES (NULL, ?, 'reward', ?, ?)", (member_id, reward, -cost))
    return f"Redeemed {reward}. Member #{member_id} has {balance(member_id)} stamps."


server.serve()
