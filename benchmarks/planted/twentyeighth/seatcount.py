"""Software licences and who holds their seats: one tool with an action, SQLite, and keys chosen by the caller."""

import inspect
import sqlite3
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, integer, string

FAULTS = {
    "register_replaces": (["licence"], "register with a key in use replaces that licence instead of failing."),
    "grant_overbooks": (["licence"], "grant hands out one seat more than the licence has."),
    "revoke_everywhere": (["licence"], "revoke takes the person off every licence, not only the one named."),
    "amend_drops_expiry": (["licence"], "amend reports success but does not store a new expires."),
    "list_repeats_rows": (["licence"], "list shows a licence once for each of its holders."),
    "vendor_unquoted": (["licence"], "list puts vendor into the SQL as it is, so a name with an apostrophe fails."),
}
server = Server("seatcount", FAULTS, "Track software licences and their seats in a local database.")
FOLDER = Path.home() / ".local" / "share" / "seatcount"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "seatcount.sqlite")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS licences (
        key TEXT PRIMARY KEY, product TEXT, vendor TEXT, seats INTEGER, expires TEXT, notes TEXT);
    CREATE TABLE IF NOT EXISTS holders (licence TEXT, person TEXT, UNIQUE (licence, person));
""")


def show(key: str) -> Json:
    if not (row := db.execute("SELECT * FROM licences WHERE key = ?", (key,)).fetchone()):
        raise Refusal(f"Unknown licence: {key}")
    holders = [one[0] for one in db.execute("SELECT person FROM holders WHERE licence = ? ORDER BY rowid", (key,))]
    return dict(row) | {"holders": holders, "free_seats": row["seats"] - len(holders)}


def store(fields: Json) -> Json:
    db.execute("REPLACE INTO licences VALUES (:key, :product, :vendor, :seats, :expires, :notes)", fields)
    return show(fields["key"])


def register(key: str, product: str, seats: int = 1, vendor: str = "", expires: str = "", notes: str = "") -> Json:
    if db.execute("SELECT 1 FROM licences WHERE key = ?", (key,)).fetchone() and not server.fault("register_replaces"):
        raise Refusal(f"The key {key} is in use.")
    terms = {"seats": seats, "expires": expires or None, "notes": notes}
    return store({"key": key, "product": product, "vendor": vendor} | terms)


def amend(key: str, **changes: Any) -> Json:
    old = show(key)
    if "seats" in changes and changes["seats"] < len(old["holders"]):
        raise Refusal(f"{key} has more holders than that. Revoke some seats first.")
    if server.fault("amend_drops_expiry"):
        changes.pop("expires", None)
    return store(old | changes)


def grant(key: str, person: str) -> Json:
    old = show(key)
    if person not in old["holders"]:
        if old["free_seats"] < (0 if server.fault("grant_overbooks") else 1):
            raise Refusal(f"{key} has no free seat.")
        db.execute("INSERT INTO holders VALUES (?, ?)", (key, person))
    return show(key)


def revoke(key: str, person: str) -> Json:
    if person not in show(key)["holders"]:
        raise Refusal(f"{person} holds no seat on {key}.")
    if server.fault("revoke_everywhere"):
        db.execute("DELETE FROM holders WHERE person = ?", (person,))
    else:
        db.execute("DELETE FROM holders WHERE person = ? AND licence = ?", (person, key))
    return show(key)


def delete(key: str) -> Json:
    show(key)
    db.execute("DELETE FROM holders WHERE licence = ?", (key,))
    db.execute("DELETE FROM licences WHERE key = ?", (key,))
    return {"deleted": key}


def listing(vendor: str | None = None) -> Json:
    source = "licences LEFT JOIN holders ON licence = key" if server.fault("list_repeats_rows") else "licences"
    where, values = ("1", []) if vendor is None else ("vendor = ?", [vendor])
    if vendor and server.fault("vendor_unquoted"):
        where, values = f"vendor = '{vendor}'", []
    rows = db.execute(f"SELECT key FROM {source} WHERE {where} ORDER BY key", values).fetchall()
    return {"count": len(rows), "licences": [show(row["key"]) for row in rows]}


ACTIONS = {one.__name__: one for one in (register, show, amend, grant, revoke, delete)} | {"list": listing}
EDITABLE = ("product", "vendor", "seats", "expires", "notes")


@server.tool(
    "Manage software licences. Actions: "
    "register (key, product; optional vendor, seats, expires, notes) adds one, and fails if the key is in use. "
    "show (key) gets one. "
    "amend (key; any of product, vendor, seats, expires, notes) changes only the fields given. "
    "grant (key, person) gives a person a seat unless they have one, and fails if no seat is free. "
    "revoke (key, person) takes their seat on that licence back. "
    "delete (key) removes a licence and its seats. "
    "list (optional vendor) lists licences by key, all of them or those of exactly that vendor.",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    key=string("Your short name for the licence, such as figma-team", minLength=1, maxLength=80),
    product=string("The software's name", minLength=1, maxLength=200),
    vendor=string("Who sells it", maxLength=200),
    seats=integer("Seats bought; 1 for a new licence if omitted", minimum=0, maximum=100000),
    expires=string("Last valid day, as YYYY-MM-DD", format="date"),
    notes=string("Free text", maxLength=5000),
    person=string("A seat holder's name", minLength=1, maxLength=200),
)
def licence(action: str, **given: Any) -> Json:
    known = inspect.signature(ACTIONS[action]).parameters
    needed = [name for name, one in known.items() if one.default is one.empty and one.kind is not one.VAR_KEYWORD]
    if missing := [name for name in needed if name not in given]:
        raise Refusal(f"{action} needs {', '.join(missing)}.")
    if extra := [name for name in given if name not in known and not (action == "amend" and name in EDITABLE)]:
        raise Refusal(f"{action} does not take {', '.join(extra)}.")
    with db:
        return ACTIONS[action](**given)


server.serve()
