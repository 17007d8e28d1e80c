"""A small sales CRM: companies, deals and the activity on them, in SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, string

FAULTS = {
    "update_resets_probability": (["update_deal"], "An update that leaves out the probability resets it to 10."),
    "zero_probability_replaced": (["open_deal"], "A probability of 0 is stored as the default, 10."),
    "search_apostrophe": (["find_companies"], "A search with an apostrophe in it fails with an SQL error."),
    "total_ignores_filter": (["list_deals"], "The total counts every deal, whatever the filters."),
    "discard_wrong_activities": (
        ["discard_deal"],
        "Discarding a deal also deletes the activities of the company's other deals.",
    ),
    "forecast_counts_lost": (["forecast"], "The forecast of open deals includes those that were lost."),
    "activity_not_committed": (["log_activity"], "An activity is lost at a restart unless another write follows it."),
}
server = Server("dealdesk-crm", FAULTS, "Add a company first, then open deals for it. Amounts are whole US dollars.")

STAGES = ["lead", "qualified", "proposal", "won", "lost"]
DEAL = integer("Deal ID", minimum=1)
HOME = Path.home() / ".dealdesk"
HOME.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(HOME / "crm.db")
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS companies (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, industry TEXT, website TEXT);
CREATE TABLE IF NOT EXISTS deals (
    id INTEGER PRIMARY KEY AUTOINCREMENT, company_id INTEGER, title TEXT, amount INTEGER,
    probability INTEGER, stage TEXT, close_date TEXT
);
CREATE TABLE IF NOT EXISTS activities (
    id INTEGER PRIMARY KEY AUTOINCREMENT, deal_id INTEGER, kind TEXT, summary TEXT, logged_at TEXT
);
""")


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def one(table: str, label: str, id: int | None) -> Json:
    if not (found := rows(f"SELECT * FROM {table} WHERE id = ?", id)):
        raise Refusal(f"{label} {id} not found")
    return found[0]


@server.tool(
    "Add a company to the CRM.",
    ADDS,
    name=string("Company name", minLength=1),
    industry=string("Industry"),
    website=string("Website"),
)
def add_company(name: str, industry: str | None = None, website: str | None = None) -> Json:
    with db:
        added = db.execute("INSERT INTO companies VALUES (NULL, ?, ?, ?)", (name, industry, website))
    return one("companies", "Company", added.lastrowid)


@server.tool(
    "Find companies whose name contains the query. Without a query, returns all of them.",
    READS,
    query=string("Part of a company name"),
)
def find_companies(query: str = "") -> Json:
    if server.fault("search_apostrophe"):
        return {"companies": rows(f"SELECT * FROM companies WHERE instr(lower(name), lower('{query}')) ORDER BY id")}
    return {"companies": rows("SELECT * FROM companies WHERE instr(lower(name), lower(?)) ORDER BY id", query)}


@server.tool(
    "Open a new deal for a company. It starts in the lead stage.",
    ADDS,
    company_id=integer("Company ID", minimum=1),
    title=string("What is being sold", minLength=1),
    amount=integer("Deal value", minimum=0, maximum=10**10),
    probability=integer("Chance of winning, in percent", minimum=0, maximum=100, default=10),
    close_date=string("Expected close date", format="date"),
)
def open_deal(company_id: int, title: str, amount: int, probability: int, close_date: str | None = None) -> Json:
    one("companies", "Company", company_id)
    if server.fault("zero_probability_replaced"):
        probability = probability or 10
    with db:
        values = (company_id, title, amount, probability, close_date)
        added = db.execute("INSERT INTO deals VALUES (NULL, ?, ?, ?, ?, 'lead', ?)", values)
    return one("deals", "Deal", added.lastrowid)


@server.tool("Get a deal with its activity history.", READS, deal_id=DEAL)
def get_deal(deal_id: int) -> Json:
    history = rows("SELECT id, kind, summary, logged_at FROM activities WHERE deal_id = ? ORDER BY id", deal_id)
    return one("deals", "Deal", deal_id) | {"activities": history}


@server.tool(
    "Update a deal. Only the fields you pass are changed.",
    IDEMPOTENT,
    deal_id=DEAL,
    title=string("New title", minLength=1),
    amount=integer("New value", minimum=0, maximum=10**10),
    probability=integer("Chance of winning, in percent", minimum=0, maximum=100),
    stage=string("Pipeline stage", enum=STAGES),
    close_date=string("Expected close date", format="date"),
)
def update_deal(deal_id: int, **changes: Any) -> Json:
    one("deals", "Deal", deal_id)
    if server.fault("update_resets_probability"):
        changes.setdefault("probability", 10)
    with db:
        for column, value in changes.items():
            db.execute(f"UPDATE deals SET {column} = ? WHERE id = ?", (value, deal_id))
    return one("deals", "Deal", deal_id)


@server.tool(
    "List deals, oldest first, with the total number that match.",
    READS,
    stage=string("Only deals in this stage", enum=STAGES),
    company_id=integer("Only this company's deals", minimum=1),
    limit=integer("Page size", minimum=1, maximum=100, default=25),
    offset=integer("Deals to skip", minimum=0, default=0),
)
def list_deals(limit: int, offset: int, **filters: Any) -> Json:
    where = " AND ".join(f"{column} = ?" for column in filters) or "1"
    page = rows(f"SELECT * FROM deals WHERE {where} ORDER BY id LIMIT ? OFFSET ?", *filters.values(), limit, offset)
    if server.fault("total_ignores_filter"):
        where, filters = "1", {}
    total = rows(f"SELECT count(*) AS n FROM deals WHERE {where}", *filters.values())[0]["n"]
    return {"deals": page, "total": total}


@server.tool(
    "Log a call, email or meeting on a deal.",
    ADDS,
    deal_id=DEAL,
    kind=string("Type of activity", enum=["call", "email", "meeting"]),
    summary=string("What happened", minLength=1),
)
def log_activity(deal_id: int, kind: str, summary: str) -> Json:
    one("deals", "Deal", deal_id)
    added = db.execute("INSERT INTO activities VALUES (NULL, ?, ?, ?, ?)", (deal_id, kind, summary, now()))
    if not server.fault("activity_not_committed"):
        db.commit()
    return one("activities", "Activity", added.lastrowid)


@server.tool("Permanently delete a deal and its activities.", CHANGES, deal_id=DEAL)
def discard_deal(deal_id: int) -> Json:
    deal = one("deals", "Deal", deal_id)
    column, value = ("company_id", deal["company_id"]) if server.fault("discard_wrong_activities") else ("id", deal_id)
    with db:
        db.execute(f"DELETE FROM activities WHERE deal_id IN (SELECT id FROM deals WHERE {column} = ?)", (value,))
        db.execute("DELETE FROM deals WHERE id = ?", (deal_id,))
    return {"deleted": deal_id}


@server.tool("Count and value of the open deals (neither won nor lost), plain and weighted by probability.", READS)
def forecast() -> Json:
    closed = ["won"] if server.fault("forecast_counts_lost") else ["won", "lost"]
    deals = [deal for deal in rows("SELECT * FROM deals") if deal["stage"] not in closed]
    return {
        "open_deals": len(deals),
        "total_amount": sum(deal["amount"] for deal in deals),
        "weighted_amount": sum(deal["amount"] * deal["probability"] for deal in deals) / 100,
    }


server.serve()
