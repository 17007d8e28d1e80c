"""A translation team's terms, in SQLite in the working folder, with slugs, JSON text and hints on the readers only."""

import re
import sqlite3
from typing import Any

from stdio import READS, Json, Refusal, Server, array, boolean, mapping, string

FAULTS = {
    "slug_clash_replaces": (["coin_term", "import_terms"], "A new term replaces an older one with the same slug."),
    "render_all_languages": (["render_term"], "Changing one translation overwrites those in the other languages."),
    "like_wildcards": (["lookup_terms"], "A % or _ in the query acts as a wildcard."),
    "import_not_atomic": (["import_terms"], "A refused import keeps the terms that came before the bad one."),
    "revise_cascades": (["revise_term"], "A revision replaces the row, which deletes the term's translations."),
    "translations_reset": (["render_term"], "The table of translations is made anew at every start."),
    "filters_joined_by_or": (["lookup_terms"], "With a query and a subject, terms that match only one are listed."),
}
server = Server("termbase", FAULTS, "Terms and their translations are stored in termbase.sqlite.")
db = sqlite3.connect("termbase.sqlite")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
if server.fault("translations_reset"):
    db.execute("DROP TABLE IF EXISTS translations")
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS terms (slug TEXT PRIMARY KEY, term TEXT, definition TEXT, subject TEXT, approved INT);
    CREATE TABLE IF NOT EXISTS translations (
        slug TEXT REFERENCES terms ON DELETE CASCADE, language TEXT, text TEXT, PRIMARY KEY (slug, language));
""")
SLUG = string("The term's slug, as coin_term returned it.")
TERM = string("The English term.", minLength=1)
DETAILS = {
    "definition": string("What the term means."),
    "subject": string("Its subject field, such as finance."),
    "approved": boolean("Whether the client has approved it."),
}
REPLACE = "INSERT OR REPLACE INTO terms VALUES (:slug, :term, :definition, :subject, :approved)"
UPDATE = "UPDATE terms SET definition = :definition, subject = :subject, approved = :approved WHERE slug = :slug"


def insert(entry: Json) -> str:
    if db.execute("SELECT 1 FROM terms WHERE term = ?", (entry["term"],)).fetchone():
        raise Refusal(f"The term {entry['term']} exists already.")
    slug = stem = re.sub(r"[^a-z0-9]+", "-", entry["term"].lower()).strip("-") or "term"
    taken = set() if server.fault("slug_clash_replaces") else {row[0] for row in db.execute("SELECT slug FROM terms")}
    suffix = 1
    while slug in taken:
        suffix += 1
        slug = f"{stem}-{suffix}"
    db.execute(REPLACE, {"slug": slug, "definition": "", "subject": "", "approved": False} | entry)
    return slug


@server.tool("Get a term with its translations.", READS, slug=SLUG)
def get_term(slug: str) -> Json:
    row = db.execute("SELECT * FROM terms WHERE slug = ?", (slug,)).fetchone()
    if not row:
        raise Refusal(f"Unknown term: {slug}")
    translations = db.execute("SELECT language, text FROM translations WHERE slug = ? ORDER BY language", (slug,))
    return dict(row) | {"approved": bool(row["approved"]), "translations": dict(map(tuple, translations))}


@server.tool("Add a new term under a slug of its own. Fails if exactly this term exists.", term=TERM, **DETAILS)
def coin_term(term: str, **details: Any) -> Json:
    with db:
        return get_term(insert({"term": term} | details))


@server.tool(
    "Add several terms, all or none: if one of them exists already, nothing is added.",
    terms=array(
        "The terms.", minItems=1, items=mapping("A term.", properties={"term": TERM} | DETAILS, required=["term"])
    ),
)
def import_terms(terms: list[Json]) -> Json:
    slugs = []
    with db:
        for entry in terms:
            slugs.append(insert(entry))
            if server.fault("import_not_atomic"):
                db.commit()
    return {"imported": slugs}


@server.tool("Change the given details of a term and leave the rest.", slug=SLUG, **DETAILS)
def revise_term(slug: str, **details: Any) -> Json:
    with db:
        db.execute(REPLACE if server.fault("revise_cascades") else UPDATE, get_term(slug) | details)
    return {"revised": slug}


@server.tool(
    "Set a term's translation in one language, replacing the one it had in that language.",
    slug=SLUG,
    language=string("The target language.", enum=["de", "fr", "ja", "pl", "pt"]),
    text=string("The translation.", minLength=1),
)
def render_term(slug: str, language: str, text: str) -> Json:
    known = get_term(slug)["translations"]
    with db:
        if language in known and server.fault("render_all_languages"):
            db.execute("UPDATE translations SET text = ? WHERE slug = ?", (text, slug))
        db.execute("INSERT OR REPLACE INTO translations VALUES (?, ?, ?)", (slug, language, text))
    return {"slug": slug, "language": language, "text": text}


@server.tool("Delete a term and its translations.", slug=SLUG)
def strike_term(slug: str) -> Json:
    with db:
        db.execute("DELETE FROM terms WHERE slug = ?", (get_term(slug)["slug"],))
    return {"deleted": slug}


@server.tool(
    "List the terms that match every filter given, by slug. With no filter, list them all.",
    READS,
    query=string("Literal text that the English term contains, in any case.", minLength=1),
    subject=string("The exact subject field."),
)
def lookup_terms(**filters: str) -> Json:
    like = server.fault("like_wildcards")
    tests = {
        "query": "fold(term) LIKE '%' || fold(:query) || '%'" if like else "instr(fold(term), fold(:query))",
        "subject": "subject = :subject",
    }
    where = (" OR " if server.fault("filters_joined_by_or") else " AND ").join(tests[key] for key in filters) or "1"
    rows = db.execute(f"SELECT slug, term, subject FROM terms WHERE {where} ORDER BY slug", filters).fetchall()
    return {"count": len(rows), "terms": [dict(row) for row in rows]}


server.serve()
