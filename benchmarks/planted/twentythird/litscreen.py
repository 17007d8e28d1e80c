"""Paper screening for a systematic review: SQLite, camelCase tools, numeric ids, JSON replies and cursor paging."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "update_skips_falsy": (["updatePaper"], "An update to 0, false or an empty string is silently dropped."),
    "cursor_repeats_row": (["listPapers"], "Each later page starts with the last paper of the page before."),
    "apostrophe_breaks_search": (["searchPapers"], "The query is pasted into the SQL, so an apostrophe is an error."),
    "year_to_exclusive": (["listPapers"], "yearTo leaves out the papers of that very year."),
    "decision_not_committed": (["screenPaper"], "A decision is not committed, so a restart straight after loses it."),
    "maybe_counts_as_included": (["getScreeningCounts"], "Papers marked maybe are also counted as included."),
    "add_drops_journal": (["addPaper", "getPaper"], "The journal given to addPaper is never stored."),
}
server = Server("litscreen", FAULTS, "Screen papers for a literature review. The library is saved between sessions.")
FOLDER = Path.home() / ".litscreen"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "review.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.execute(
    """CREATE TABLE IF NOT EXISTS papers (
    id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, authors TEXT DEFAULT '', year INTEGER,
    journal TEXT DEFAULT '', abstract TEXT DEFAULT '', citations INTEGER, openAccess INTEGER DEFAULT 0,
    decision TEXT DEFAULT 'pending', reason TEXT DEFAULT '')"""
)
DECISIONS = ["pending", "include", "exclude", "maybe"]
ID = integer("The paper's id", minimum=1)
FIELDS = {
    "title": string("Title", minLength=1),
    "authors": string("Authors, as they are cited"),
    "year": integer("Year of publication", minimum=1500, maximum=2100),
    "journal": string("Journal or conference"),
    "abstract": string("Abstract"),
    "citations": integer("Times cited", minimum=0),
    "openAccess": boolean("Whether the full text is free"),
}


def papers(where: str, *values: Any) -> list[Json]:
    rows = db.execute(f"SELECT * FROM papers WHERE {where}", values)
    return [dict(row) | {"openAccess": bool(row["openAccess"])} for row in rows]


def paper(paper_id: int | None) -> Json:
    for found in papers("id = ?", paper_id):
        return found
    raise Refusal(f"Paper {paper_id} not found")


@server.tool("Add a paper to the review. Its decision starts as pending.", ADDS, **FIELDS)
def addPaper(title: str, **fields: Any) -> Json:
    fields["title"] = title
    columns = [key for key in fields if key != "journal" or not server.fault("add_drops_journal")]
    sql = f"INSERT INTO papers ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    with db:
        cursor = db.execute(sql, [fields[key] for key in columns])
    return {"id": cursor.lastrowid, "message": "Paper added"}


@server.tool("Get one paper with its screening decision.", READS, paperId=ID)
def getPaper(paperId: int) -> Json:
    return paper(paperId)


@server.tool("Correct a paper's details. Fields left out stay as they are.", IDEMPOTENT, paperId=ID, **FIELDS)
def updatePaper(paperId: int, **fields: Any) -> Json:
    paper(paperId)
    with db:
        for key, value in fields.items():
            if value or not server.fault("update_skips_falsy"):
                db.execute(f"UPDATE papers SET {key} = ? WHERE id = ?", (value, paperId))
    return paper(paperId)


@server.tool(
    "Save the screening decision for a paper. Replaces the earlier decision and its reason.",
    IDEMPOTENT,
    paperId=ID,
    decision=string("The decision", enum=DECISIONS),
    reason=string("Why", default=""),
)
def screenPaper(paperId: int, decision: str, reason: str) -> Json:
    paper(paperId)
    db.execute("UPDATE papers SET decision = ?, reason = ? WHERE id = ?", (decision, reason, paperId))
    if not server.fault("decision_not_committed"):
        db.commit()
    return paper(paperId)


@server.tool(
    "List papers in the order they were added. Pass nextCursor back as cursor for the next page.",
    READS,
    decision=string("Only papers with this decision", enum=DECISIONS),
    yearFrom=integer("Published in this year or later"),
    yearTo=integer("Published in this year or earlier"),
    pageSize=integer("Papers a page", minimum=1, maximum=100, default=20),
    cursor=string("nextCursor from the page before", pattern="^p[0-9]{1,12}$"),
)
def listPapers(pageSize: int, cursor: str = "p0", **filters: Any) -> Json:
    upper = "year < ?" if server.fault("year_to_exclusive") else "year <= ?"
    tests = {"decision": "decision = ?", "yearFrom": "year >= ?", "yearTo": upper}
    after = "id >= ?" if server.fault("cursor_repeats_row") else "id > ?"
    where = " AND ".join([after, *(tests[key] for key in filters)])
    found = papers(f"{where} ORDER BY id LIMIT ?", int(cursor[1:]), *filters.values(), pageSize + 1)
    page = found[:pageSize]
    return {"papers": page, "nextCursor": f"p{page[-1]['id']}" if len(found) > pageSize else None}


@server.tool(
    "Find the papers whose title, authors or abstract contain the text, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1),
)
def searchPapers(query: str) -> list[Json]:
    where = " OR ".join(f"instr(fold({column}), ?)" for column in ("title", "authors", "abstract")) + " ORDER BY id"
    if server.fault("apostrophe_breaks_search"):
        return papers(where.replace("?", f"'{query.casefold()}'"))
    return papers(where, *[query.casefold()] * 3)


@server.tool("Remove a paper from the review for good.", CHANGES, paperId=ID)
def removePaper(paperId: int) -> Json:
    paper(paperId)
    with db:
        db.execute("DELETE FROM papers WHERE id = ?", (paperId,))
    return {"removed": paperId}


@server.tool("Count the papers by decision, for a PRISMA diagram. The four counts add up to the total.", READS)
def getScreeningCounts() -> Json:
    decisions = [row["decision"] for row in papers("1")]
    counts = {decision: decisions.count(decision) for decision in DECISIONS}
    if server.fault("maybe_counts_as_included"):
        counts["include"] = len(decisions) - counts["exclude"] - counts["pending"]
    return {"total": len(decisions), **counts}


if __name__ == "__main__":
    server.serve()
