"""Translation catalogs for an app, with one JSON file for each locale."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "locale_readded_empty": (["add_locale"], "Adding a locale that exists empties it, rather than failing."),
    "put_drops_comment": (["put_message"], "Changing a message without giving a comment erases its comment."),
    "empty_text_is_missing": (["lookup_message"], "A message stored with empty text is reported as not found."),
    "rename_overwrites": (["rename_key"], "A rename onto an existing key replaces it, rather than failing."),
    "dry_run_imports": (["import_messages"], "A dry run adds the new keys."),
    "remove_takes_prefix": (["remove_message"], "Removing a key also removes all keys that start with it."),
    "cursor_repeats": (["scan_messages"], "Each later page starts with the last key of the page before."),
}
server = Server("phrasebank", FAULTS, "Edits the translation files in ~/.phrasebank. Add a locale before using it.")

FOLDER = Path.home() / ".phrasebank"
LOCALE = string("Locale code, such as fr or pt-BR", pattern="^[a-z]{2,3}(-[A-Z]{2})?$")
KEY = string("Message key, such as checkout.title", minLength=1, maxLength=200)
TEXT = string("The translated text; may be empty")


def ok(data: Any, **meta: Any) -> Json:
    return {"success": True, "data": data} | ({"meta": meta} if meta else {})


def path_of(locale: str) -> Path:
    return FOLDER / f"{locale}.json"


def load(locale: str, key: str | None = None) -> Json:
    catalog = read_json(path_of(locale), None)
    if catalog is None:
        raise Refusal(f"Locale {locale} has not been added.")
    if key is not None and key not in catalog:
        raise Refusal(f"Key {key} not found in {locale}.")
    return catalog


def message(text: str) -> Json:
    return {"text": text, "comment": "", "reviewed": False}


@server.tool("Start an empty catalog for a locale. Fails if the locale already exists.", ADDS, locale=LOCALE)
def add_locale(locale: str) -> Json:
    if path_of(locale).exists() and not server.fault("locale_readded_empty"):
        raise Refusal(f"Locale {locale} already exists.")
    write_json(path_of(locale), {})
    return ok({"locale": locale})


@server.tool("List the locales and how many messages each has.", READS)
def locales() -> Json:
    return ok([{"locale": path.stem, "messages": len(load(path.stem))} for path in sorted(FOLDER.glob("*.json"))])


@server.tool(
    "Create or change a message. An existing comment and review flag are kept unless you pass them.",
    IDEMPOTENT,
    locale=LOCALE,
    key=KEY,
    text=TEXT,
    comment=string("Context for translators"),
    reviewed=boolean("Whether the text has been proofread"),
)
def put_message(locale: str, key: str, text: str, **extras: Any) -> Json:
    catalog = load(locale)
    if server.fault("put_drops_comment"):
        extras.setdefault("comment", "")
    catalog[key] = catalog.get(key, message(text)) | {"text": text} | extras
    write_json(path_of(locale), catalog)
    return ok({"key": key, **catalog[key]})


@server.tool("Get one message.", READS, locale=LOCALE, key=KEY)
def lookup_message(locale: str, key: str) -> Json:
    found = load(locale, key)[key]
    if server.fault("empty_text_is_missing") and not found["text"]:
        raise Refusal(f"Key {key} not found in {locale}.")
    return ok({"key": key, **found})


@server.tool(
    "List a locale's messages in key order.",
    READS,
    locale=LOCALE,
    prefix=string("Only keys that start with this"),
    limit=integer("Page size", minimum=1, maximum=200, default=50),
    cursor=string("next_cursor from the previous page"),
)
def scan_messages(locale: str, limit: int, prefix: str = "", cursor: str = "") -> Json:
    catalog = load(locale)
    keys = sorted(key for key in catalog if key.startswith(prefix))
    rest = [key for key in keys if (key >= cursor if server.fault("cursor_repeats") else key > cursor)]
    page = [{"key": key, **catalog[key]} for key in rest[:limit]]
    return ok(page, total=len(keys), next_cursor=rest[limit - 1] if len(rest) > limit else None)


@server.tool("Rename a key in a locale. Fails if the new key exists.", CHANGES, locale=LOCALE, key=KEY, new_key=KEY)
def rename_key(locale: str, key: str, new_key: str) -> Json:
    catalog = load(locale, key)
    if new_key in catalog and not server.fault("rename_overwrites"):
        raise Refusal(f"Key {new_key} already exists in {locale}.")
    catalog[new_key] = catalog.pop(key)
    write_json(path_of(locale), catalog)
    return ok({"key": new_key, **catalog[new_key]})


@server.tool(
    "Add many messages at once. Keys that already exist are skipped.",
    ADDS,
    locale=LOCALE,
    messages=array(
        "Messages to add",
        minItems=1,
        items={"type": "object", "properties": {"key": KEY, "text": TEXT}, "required": ["key", "text"]},
    ),
    dry_run=boolean("Only report what would be added", default=False),
)
def import_messages(locale: str, messages: list[Json], dry_run: bool) -> Json:
    catalog = load(locale)
    report: Json = {"added": [], "skipped": [], "dry_run": dry_run}
    for entry in messages:
        report["skipped" if entry["key"] in catalog else "added"].append(entry["key"])
        catalog.setdefault(entry["key"], message(entry["text"]))
    if not dry_run or server.fault("dry_run_imports"):
        write_json(path_of(locale), catalog)
    return ok(report)


@server.tool("Remove one message from a locale.", CHANGES, locale=LOCALE, key=KEY)
def remove_message(locale: str, key: str) -> Json:
    catalog = load(locale, key)
    doomed = [known for known in catalog if known.startswith(key)] if server.fault("remove_takes_prefix") else [key]
    for known in doomed:
        del catalog[known]
    write_json(path_of(locale), catalog)
    return ok({"removed": key})


server.serve()
