"""Translation keys and their texts in each language, for localising an app."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, mapping, string

FAULTS = {
    "accents_mangled": (["translate"], "Text outside ASCII is stored as mojibake."),
    "import_overwrites": (["import_translations"], "Existing translations are replaced even with overwrite=false."),
    "rename_loses_translations": (["rename_key"], "A renamed key loses its translations."),
    "retire_takes_children": (["retire_key"], "Retiring a key also retires every key whose name starts with it."),
    "last_page_dropped": (["list_keys"], "The page count is rounded down, so a last, partial page is not served."),
    "review_uncommitted": (["mark_reviewed"], "A review is not committed, so a restart straight after it loses it."),
}
server = Server("stringbase", FAULTS, "Manage an app's UI strings. They are saved in a local database.")
FOLDER = Path.home() / ".stringbase"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "strings.sqlite")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS keys (key TEXT PRIMARY KEY, source TEXT, context TEXT);
    CREATE TABLE IF NOT EXISTS texts (key TEXT, locale TEXT, text TEXT, reviewed INTEGER, PRIMARY KEY (key, locale));
""")
KEY = string("Key name, such as checkout.title", minLength=1, maxLength=200)
LOCALE = string("Locale, such as de or pt-BR", pattern="^[a-z]{2,3}(-[A-Z]{2})?$")
TEXT = string("Translated text")


def exists(key: str) -> bool:
    return db.execute("SELECT 1 FROM keys WHERE key = ?", (key,)).fetchone() is not None


def entry(key: str) -> Json:
    row = db.execute("SELECT * FROM keys WHERE key = ?", (key,)).fetchone()
    if row is None:
        raise Refusal(f"Key not found: {key}")
    texts = db.execute("SELECT * FROM texts WHERE key = ? ORDER BY locale", (key,))
    return dict(row) | {
        "translations": {text["locale"]: {"text": text["text"], "reviewed": bool(text["reviewed"])} for text in texts}
    }


def put(key: str, locale: str, text: str) -> None:
    db.execute(
        "INSERT INTO texts VALUES (?, ?, ?, 0) ON CONFLICT (key, locale) "
        "DO UPDATE SET reviewed = reviewed AND text = excluded.text, text = excluded.text",
        (key, locale, text),
    )


@server.tool(
    "Define a new key with its source text. Fails if the key exists.",
    ADDS,
    key=KEY,
    source=string("Text in the source language", minLength=1),
    context=string("A hint for translators", default=""),
)
def define_key(key: str, source: str, context: str) -> Json:
    if exists(key):
        raise Refusal(f"Key already exists: {key}")
    with db:
        db.execute("INSERT INTO keys VALUES (?, ?, ?)", (key, source, context))
    return entry(key)


@server.tool("Look up a key with all of its translations.", READS, key=KEY)
def lookup_key(key: str) -> Json:
    return entry(key)


@server.tool(
    "Set a key's text in one locale. A changed text needs a new review.", IDEMPOTENT, key=KEY, locale=LOCALE, text=TEXT
)
def translate(key: str, locale: str, text: str) -> Json:
    entry(key)
    with db:
        put(key, locale, text.encode().decode("latin-1") if server.fault("accents_mangled") else text)
    return {"status": "saved", "key": key, "locale": locale}


@server.tool(
    "Import translations for one locale. Unknown keys are skipped, and so are translated ones unless overwrite is set.",
    IDEMPOTENT,
    locale=LOCALE,
    overwrite=boolean("Replace existing translations", default=False),
    entries=array(
        "Translations",
        minItems=1,
        items=mapping(
            "One translation",
            properties={"key": KEY, "text": TEXT},
            required=["key", "text"],
            additionalProperties=False,
        ),
    ),
)
def import_translations(locale: str, overwrite: bool, entries: list[Json]) -> Json:
    imported, skipped = [], []
    replace = overwrite or server.fault("import_overwrites")
    with db:
        for item in entries:
            if exists(item["key"]) and (replace or locale not in entry(item["key"])["translations"]):
                put(item["key"], locale, item["text"])
                imported.append(item["key"])
            else:
                skipped.append(item["key"])
    return {"imported": imported, "skipped": skipped}


@server.tool("Mark a translation as reviewed.", IDEMPOTENT, key=KEY, locale=LOCALE)
def mark_reviewed(key: str, locale: str) -> Json:
    if locale not in entry(key)["translations"]:
        raise Refusal(f"{key} has no {locale} translation.")
    db.execute("UPDATE texts SET reviewed = 1 WHERE key = ? AND locale = ?", (key, locale))
    if not server.fault("review_uncommitted"):
        db.commit()
    return entry(key)


@server.tool(
    "List keys in order of name.",
    READS,
    prefix=string("Only keys that start with this", default=""),
    missing_in=LOCALE | {"description": "Only keys without a translation in this locale"},
    page=integer("Page, from 1", minimum=1, default=1),
    page_size=integer("Keys on a page", minimum=1, maximum=200, default=50),
)
def list_keys(prefix: str, page: int, page_size: int, missing_in: str | None = None) -> Json:
    names = [row["key"] for row in db.execute("SELECT key FROM keys ORDER BY key") if row["key"].startswith(prefix)]
    found = [item for item in map(entry, names) if missing_in not in item["translations"]]
    pages = max(1, len(found) // page_size if server.fault("last_page_dropped") else -(-len(found) // page_size))
    items = found[(page - 1) * page_size : page * page_size] if page <= pages else []
    return {"items": items, "page": page, "pages": pages, "total": len(found)}


@server.tool("Rename a key, keeping its translations. Fails if the new name exists.", CHANGES, key=KEY, new_key=KEY)
def rename_key(key: str, new_key: str) -> Json:
    entry(key)
    if exists(new_key):
        raise Refusal(f"Key already exists: {new_key}")
    with db:
        db.execute("UPDATE keys SET key = ? WHERE key = ?", (new_key, key))
        if not server.fault("rename_loses_translations"):
            db.execute("UPDATE texts SET key = ? WHERE key = ?", (new_key, key))
    return {"status": "renamed", "key": new_key}


@server.tool("Delete one key and its translations.", CHANGES, key=KEY)
def retire_key(key: str) -> Json:
    entry(key)
    where = "instr(key, ?) = 1" if server.fault("retire_takes_children") else "key = ?"
    with db:
        for table in ("texts", "keys"):
            db.execute(f"DELETE FROM {table} WHERE {where}", (key,))
    return {"status": "retired", "key": key}


server.serve()
