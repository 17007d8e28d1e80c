"""A small CRM of contacts and interactions: SQLite, camelCase names, structured replies and numbered pages."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "phone_as_number": (["createContact", "updateContact"], "A phone of digits alone loses its leading 0 or +."),
    "update_resets_stage": (["updateContact"], "An update that leaves out stage sets it back to lead."),
    "update_takes_email": (["updateContact"], "An update may give a contact the email of another."),
    "total_unfiltered": (["listContacts"], "total and hasMore count all contacts, whatever the filters."),
    "value_sorted_as_text": (["listContacts"], "Sorting by dealValue compares text, so 900 comes after 1000."),
    "log_not_committed": (["logInteraction"], "Interactions logged since the last other write are lost on restart."),
    "merge_loses_history": (["mergeContacts"], "The duplicate's interactions are deleted instead of moved."),
}
server = Server("rapport", FAULTS, "A personal CRM, stored in a local SQLite database.", structured=True)
FOLDER = Path.home() / ".local" / "share" / "rapport"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "crm.sqlite")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript(f"""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS contacts (
        contactId INTEGER PRIMARY KEY AUTOINCREMENT, fullName TEXT, email TEXT,
        phone {"STRING" if server.fault("phone_as_number") else "TEXT"},
        company TEXT, stage TEXT, dealValue INTEGER, createdAt TEXT
    );
    CREATE TABLE IF NOT EXISTS interactions (
        interactionId INTEGER PRIMARY KEY AUTOINCREMENT, contactId INTEGER REFERENCES contacts ON DELETE CASCADE,
        channel TEXT, summary TEXT, loggedAt TEXT
    );
""")
ID = integer("A contact's id", minimum=1)
FIELDS = {
    "fullName": string("The person's name", minLength=1, maxLength=200),
    "email": string("Email address, unique among contacts in any case; may be empty", maxLength=200),
    "phone": string("Phone number, kept as written", maxLength=100),
    "company": string("Where they work", maxLength=200),
    "stage": string("Pipeline stage", enum=["lead", "qualified", "customer", "lost"]),
    "dealValue": integer("Expected value, in whole dollars", minimum=0),
}
BLANK = {"email": "", "phone": "", "company": "", "stage": "lead", "dealValue": 0}


def find(key: int) -> Json:
    if not (row := db.execute("SELECT * FROM contacts WHERE contactId = ?", [key]).fetchone()):
        raise Refusal(f"Contact {key} not found")
    return dict(row)


def check_email(email: str, owner: int = 0) -> None:
    query = "SELECT contactId FROM contacts WHERE fold(email) = fold(?) AND contactId != ?"
    if email and (row := db.execute(query, [email, owner]).fetchone()):
        raise Refusal(f"Contact {row[0]} already has the email {email}")


def store(contact: Json) -> None:
    columns = ", ".join(f"{field} = :{field}" for field in FIELDS)
    db.execute(f"UPDATE contacts SET {columns} WHERE contactId = :contactId", contact)


@server.tool("Create a contact, as a lead unless stage is given. Fails if the email is in use.", ADDS, **FIELDS)
def createContact(fullName: str, **given: Any) -> Json:
    contact = BLANK | given | {"fullName": fullName}
    check_email(contact["email"])
    values = [*(contact[field] for field in FIELDS), now()]
    with db:
        key = db.execute("INSERT INTO contacts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid
    return {"contact": find(key or 0)}


@server.tool("Get one contact.", READS, contactId=ID)
def getContact(contactId: int) -> Json:
    return {"contact": find(contactId)}


@server.tool(
    "Change the fields given and keep the rest. Fails if another contact has the email.",
    IDEMPOTENT,
    contactId=ID,
    **FIELDS,
)
def updateContact(contactId: int, **changes: Any) -> Json:
    contact = find(contactId)
    if not server.fault("update_takes_email"):
        check_email(changes.get("email", ""), contactId)
    if server.fault("update_resets_stage"):
        changes.setdefault("stage", "lead")
    with db:
        store(contact | changes)
    return {"contact": find(contactId)}


@server.tool("Delete a contact and their interactions.", CHANGES, contactId=ID)
def deleteContact(contactId: int) -> Json:
    find(contactId)
    with db:
        db.execute("DELETE FROM contacts WHERE contactId = ?", [contactId])
    return {"deleted": True, "contactId": contactId}


@server.tool(
    "List a page of contacts. total is the number that match the filters.",
    READS,
    stage=FIELDS["stage"],
    search=string("Text in the name, email or company, in any case", default=""),
    sortBy=string("Names sort without regard to case", enum=["createdAt", "fullName", "dealValue"]),
    descending=boolean("Reverse the order", default=False),
    page=integer("Page number, from 1", minimum=1, maximum=1_000_000, default=1),
    pageSize=integer("Contacts on a page", minimum=1, maximum=100, default=20),
)
def listContacts(page: int, pageSize: int, descending: bool, sortBy: str = "createdAt", **filters: str) -> Json:
    matches = " OR ".join(f"instr(fold({field}), fold(:search))" for field in ("fullName", "email", "company"))
    where = f"WHERE ({matches})" + (" AND stage = :stage" if "stage" in filters else "")
    value = "CAST(dealValue AS TEXT)" if server.fault("value_sorted_as_text") else "dealValue"
    column = {"createdAt": "contactId", "fullName": "fold(fullName)", "dealValue": value}[sortBy]
    order = f"ORDER BY {column} {'DESC' if descending else 'ASC'}, contactId"
    window = {"size": pageSize, "skip": (page - 1) * pageSize}
    rows = db.execute(f"SELECT * FROM contacts {where} {order} LIMIT :size OFFSET :skip", filters | window).fetchall()
    counted = "" if server.fault("total_unfiltered") else where
    total = db.execute(f"SELECT count(*) FROM contacts {counted}", filters).fetchone()[0]
    return {"contacts": [dict(row) for row in rows], "page": page, "total": total, "hasMore": page * pageSize < total}


@server.tool(
    "Record a call, email or meeting with a contact.",
    ADDS,
    contactId=ID,
    channel=string("How you were in touch", enum=["call", "email", "meeting"]),
    summary=string("What was said", minLength=1),
)
def logInteraction(contactId: int, channel: str, summary: str) -> Json:
    find(contactId)
    entry = {"contactId": contactId, "channel": channel, "summary": summary, "loggedAt": now()}
    key = db.execute("INSERT INTO interactions VALUES (NULL, ?, ?, ?, ?)", list(entry.values())).lastrowid
    if not server.fault("log_not_committed"):
        db.commit()
    return {"interaction": {"interactionId": key} | entry}


@server.tool("List all interactions with a contact, newest first.", READS, contactId=ID)
def listInteractions(contactId: int) -> Json:
    find(contactId)
    rows = db.execute("SELECT * FROM interactions WHERE contactId = ? ORDER BY interactionId DESC", [contactId])
    return {"interactions": [dict(row) for row in rows]}


@server.tool(
    "Merge a duplicate into a contact: it fills the contact's empty email, phone and company, "
    "its interactions move to the contact, and it is deleted.",
    CHANGES,
    contactId=ID | {"description": "The contact to keep"},
    duplicateId=ID | {"description": "The contact to merge in and delete"},
)
def mergeContacts(contactId: int, duplicateId: int) -> Json:
    kept, duplicate = find(contactId), find(duplicateId)
    if contactId == duplicateId:
        raise Refusal("A contact cannot be merged with itself")
    with db:
        if not server.fault("merge_loses_history"):
            db.execute("UPDATE interactions SET contactId = ? WHERE contactId = ?", [contactId, duplicateId])
        db.execute("DELETE FROM contacts WHERE contactId = ?", [duplicateId])
        store(kept | {field: kept[field] or duplicate[field] for field in ("email", "phone", "company")})
    return {"contact": find(contactId)}


server.serve()
