"""A sales CRM with contacts, deals and activities: SQLite, camelCase names and structured replies."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, now, number, string

FAULTS = {
    "phone_as_number": (
        ["createContact", "importContacts", "getContact"],
        "The phone column is numeric, so a phone of digits loses its leading zeros or plus sign.",
    ),
    "import_half_done": (["importContacts"], "A refused import keeps the contacts that came before the duplicate."),
    "page_skips_one": (["listContacts"], "Each page after the first starts one contact late."),
    "stage_moves_siblings": (["setDealStage"], "The stage is set on every deal of the same contact."),
    "amounts_sorted_as_text": (["listDeals"], "Amounts are sorted as text, so 900 ranks above 12000."),
    "recent_are_oldest": (["getRecentActivities"], "limit keeps the oldest activities instead of the newest."),
    "lost_counted_open": (["getPipelineSummary"], "Lost deals are included in the open count and amount."),
}
server = Server("clientry", FAULTS, "A CRM for a small sales team, kept in a local SQLite database.", structured=True)
FOLDER = Path.home() / ".clientry"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "crm.sqlite")
db.row_factory = sqlite3.Row
db.executescript(
    f"""
    CREATE TABLE IF NOT EXISTS contact (
        id INTEGER PRIMARY KEY, fullName TEXT, email TEXT UNIQUE COLLATE NOCASE, company TEXT,
        phone {"NUMERIC" if server.fault("phone_as_number") else "TEXT"}
    );
    CREATE TABLE IF NOT EXISTS deal (id INTEGER PRIMARY KEY, contactId INTEGER, title TEXT, amount NUMERIC, stage TEXT);
    CREATE TABLE IF NOT EXISTS activity (id INTEGER PRIMARY KEY, contactId INTEGER, summary TEXT, loggedAt TEXT);
    """
)
CONTACT_ID = integer("The contact's id", minimum=1)
STAGE = string("Stage in the pipeline", enum=["lead", "proposal", "won", "lost"])
FIELDS = {
    "fullName": string("First and last name", minLength=1, maxLength=200),
    "email": string("Email address, unique among contacts", pattern=r"^[^@\s]+@[^@\s]+$", maxLength=254),
    "company": string("Where they work", maxLength=200, default=""),
    "phone": string("Phone number, kept as written", maxLength=40, default=""),
}
CONTACT = {"type": "object", "properties": FIELDS, "required": ["fullName", "email"], "additionalProperties": False}


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def one(table: str, row_id: int | None) -> Json:
    if not (found := rows(f"SELECT * FROM {table} WHERE id = ?", row_id)):
        raise Refusal(f"No {table} has the id {row_id}.")
    return found[0]


def insert(table: str, **values: Any) -> Json:
    sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return one(table, db.execute(sql, list(values.values())).lastrowid)


def add_contact(contact: Json) -> Json:
    if rows("SELECT id FROM contact WHERE email = ?", contact["email"]):
        raise Refusal(f"A contact with the email {contact['email']} already exists.")
    return insert("contact", **contact)


@server.tool("Create a contact. Fails if another contact has the email.", ADDS, **FIELDS)
def createContact(fullName: str, email: str, company: str, phone: str) -> Json:
    with db:
        return {"contact": add_contact({"fullName": fullName, "email": email, "company": company, "phone": phone})}


@server.tool(
    "Create several contacts, all or none: if any email is taken, nothing is imported.",
    ADDS,
    contacts=array("The contacts to create", items=CONTACT, minItems=1),
)
def importContacts(contacts: list[Json]) -> Json:
    imported = []
    with db:
        for contact in contacts:
            imported.append(add_contact(contact))
            if server.fault("import_half_done"):
                db.commit()
    return {"contacts": imported, "importedCount": len(imported)}


@server.tool("Get a contact and their deals.", READS, contactId=CONTACT_ID)
def getContact(contactId: int) -> Json:
    deals = rows("SELECT * FROM deal WHERE contactId = ? ORDER BY id", contactId)
    return {"contact": one("contact", contactId), "deals": deals}


@server.tool(
    "List contacts a page at a time, oldest first.",
    READS,
    page=integer("Page number, from 1", minimum=1, maximum=1000000, default=1),
    pageSize=integer("Contacts on a page", minimum=1, maximum=100, default=25),
)
def listContacts(page: int, pageSize: int) -> Json:
    skip = (page - 1) * pageSize + (1 if page > 1 and server.fault("page_skips_one") else 0)
    contacts = rows("SELECT * FROM contact ORDER BY id LIMIT ? OFFSET ?", pageSize, skip)
    return {"contacts": contacts, "page": page, "totalCount": rows("SELECT count(*) AS n FROM contact")[0]["n"]}


@server.tool(
    "Open a deal with a contact.",
    ADDS,
    contactId=CONTACT_ID,
    title=string("What is being sold", minLength=1, maxLength=200),
    amount=number("Value in dollars", minimum=0, maximum=10**12),
    stage=STAGE | {"default": "lead"},
)
def createDeal(contactId: int, title: str, amount: float, stage: str) -> Json:
    one("contact", contactId)
    with db:
        return {"deal": insert("deal", contactId=contactId, title=title, amount=amount, stage=stage)}


@server.tool("Move a deal to a stage.", IDEMPOTENT, dealId=integer("The deal's id", minimum=1), stage=STAGE)
def setDealStage(dealId: int, stage: str) -> Json:
    column = "contactId" if server.fault("stage_moves_siblings") else "id"
    with db:
        db.execute(f"UPDATE deal SET stage = ? WHERE {column} = ?", [stage, one("deal", dealId)[column]])
    return {"deal": one("deal", dealId)}


@server.tool(
    "List all deals, or those in one stage.",
    READS,
    stage=STAGE,
    sortBy=string("created is oldest first, amount is largest first", enum=["created", "amount"], default="created"),
)
def listDeals(sortBy: str, stage: str = "") -> Json:
    amount = "CAST(amount AS TEXT)" if server.fault("amounts_sorted_as_text") else "amount"
    order = f"{amount} DESC, id" if sortBy == "amount" else "id"
    return {"deals": rows(f"SELECT * FROM deal WHERE ? IN ('', stage) ORDER BY {order}", stage)}


@server.tool("Log a call, email or meeting.", ADDS, contactId=CONTACT_ID, summary=string("What happened", minLength=1))
def logActivity(contactId: int, summary: str) -> Json:
    one("contact", contactId)
    with db:
        return {"activity": insert("activity", contactId=contactId, summary=summary, loggedAt=now())}


@server.tool(
    "Get a contact's most recent activities, newest first.",
    READS,
    contactId=CONTACT_ID,
    limit=integer("How many to return", minimum=1, maximum=500, default=10),
)
def getRecentActivities(contactId: int, limit: int) -> Json:
    one("contact", contactId)
    order = "ASC" if server.fault("recent_are_oldest") else "DESC"
    found = rows(f"SELECT * FROM activity WHERE contactId = ? ORDER BY id {order} LIMIT ?", contactId, limit)
    return {"activities": sorted(found, key=lambda activity: -activity["id"])}


@server.tool("Count and total, to the cent, the open deals (neither won nor lost) and the won deals.", READS)
def getPipelineSummary() -> Json:
    still_open = "stage != 'won'" if server.fault("lost_counted_open") else "stage NOT IN ('won', 'lost')"
    sql = "SELECT count(*) AS dealCount, round(total(amount), 2) AS totalAmount FROM deal WHERE "
    return {"open": rows(sql + still_open)[0], "won": rows(sql + "stage = 'won'")[0]}


server.serve()
