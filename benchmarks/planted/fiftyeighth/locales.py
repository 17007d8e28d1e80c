"""An application's translation strings, in a JSON catalogue."""

import re
from pathlib import Path

from stdio import CHANGES, READS, Json, Refusal, Server, array, boolean, read_json, string, write_json

FAULTS = {
    "set_drops_locales": (["translation"], "Setting a key's text in one locale drops its text in the others."),
    "blank_is_missing": (["translation"], "Reading a key leaves out the locales whose text is the empty string."),
    "rename_clobbers": (["rename_key"], "A rename onto a key that exists replaces it instead of failing."),
    "search_is_regex": (["search_strings"], "The text is used as a regular expression: brackets fail or miss."),
    "import_overwrites": (["import_strings"], "Existing translations are replaced even when overwrite is false."),
    "remove_keeps_texts": (["locale"], "Removing a locale leaves its translations on the keys."),
}
server = Server("stringbook", FAULTS, "Edits the catalogue in ~/.stringbook. The source locale, en, always exists.")
STORE = Path.home() / ".stringbook" / "catalogue.json"
KEY = string("Translation key, such as cart.title", minLength=1, maxLength=200)
LOCALE = string("Locale code, such as en or pt-BR", pattern="^[a-z]{2,3}(-[A-Z]{2})?$")


def load(code: str | None = None) -> Json:
    book = read_json(STORE, {"locales": ["en"], "keys": {}})
    if code is not None and code not in book["locales"]:
        raise Refusal(f"Unknown locale {code}. Available: {', '.join(book['locales'])}")
    return book


def texts_of(book: Json, key: str) -> Json:
    if key not in book["keys"]:
        raise Refusal(f"Unknown key {key}")
    return book["keys"][key]


@server.tool(
    "List, add or remove locales. Removing a locale deletes its translations.",
    CHANGES,
    action=string("What to do", enum=["list", "add", "remove"]),
    code=LOCALE,
)
def locale(action: str, code: str | None = None) -> Json:
    if action == "list":
        return {"locales": load()["locales"]}
    if code is None:
        raise Refusal(f"code is required for {action}")
    book = load(code if action == "remove" else None)
    if action == "add":
        if code in book["locales"]:
            raise Refusal(f"Locale {code} already exists")
        book["locales"].append(code)
    else:
        if code == "en":
            raise Refusal("The source locale cannot be removed")
        book["locales"].remove(code)
        if not server.fault("remove_keeps_texts"):
            for texts in book["keys"].values():
                texts.pop(code, None)
    write_json(STORE, book)
    return {"locales": book["locales"]}


@server.tool(
    "Work with keys. list: all keys. get: a key's text in every locale. set: write its text in one locale, "
    "creating the key if needed. delete: remove the key from all locales.",
    CHANGES,
    action=string("What to do", enum=["list", "get", "set", "delete"]),
    key=KEY,
    locale=LOCALE | {"default": "en"},
    text=string("The text, for set. May be empty"),
)
def translation(action: str, locale: str, key: str | None = None, text: str | None = None) -> Json:
    book = load(locale if action == "set" else None)
    if action == "list":
        return {"keys": sorted(book["keys"]), "count": len(book["keys"])}
    if key is None:
        raise Refusal(f"key is required for {action}")
    if action == "get":
        texts = texts_of(book, key)
        if server.fault("blank_is_missing"):
            texts = {code: value for code, value in texts.items() if value}
        return {"key": key, "translations": texts}
    if action == "delete":
        texts_of(book, key)
        del book["keys"][key]
        write_json(STORE, book)
        return {"deleted": key}
    if text is None:
        raise Refusal("text is required for set")
    kept = {} if server.fault("set_drops_locales") else book["keys"].get(key, {})
    book["keys"][key] = kept | {locale: text}
    write_json(STORE, book)
    return {"key": key, "locale": locale, "text": text}


@server.tool("Rename a key in all locales. Fails if the new key is in use.", CHANGES, key=KEY, new_key=KEY)
def rename_key(key: str, new_key: str) -> Json:
    book = load()
    texts_of(book, key)
    if new_key in book["keys"] and not server.fault("rename_clobbers"):
        raise Refusal(f"Key {new_key} is in use")
    book["keys"][new_key] = book["keys"].pop(key)
    write_json(STORE, book)
    return {"renamed": key, "to": new_key}


@server.tool(
    "Find translations whose key or text contains the given text, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1),
    locale=LOCALE,
)
def search_strings(query: str, locale: str | None = None) -> Json:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    matches = [
        {"key": key, "locale": code, "text": text}
        for key, texts in sorted(load(locale)["keys"].items())
        for code, text in texts.items()
        if locale in (None, code) and (pattern.search(key) or pattern.search(text))
    ]
    return {"matches": matches, "count": len(matches)}


ENTRY = {"type": "object", "properties": {"key": KEY, "text": string("The text")}, "required": ["key", "text"]}


@server.tool(
    "Import strings into a locale. Existing translations are skipped unless overwrite is set.",
    CHANGES,
    locale=LOCALE,
    entries=array("Strings to import", items=ENTRY, minItems=1),
    overwrite=boolean("Replace existing translations", default=False),
    dry_run=boolean("Report without writing", default=False),
)
def import_strings(locale: str, entries: list[Json], overwrite: bool, dry_run: bool) -> Json:
    book = load(locale)
    written, skipped = [], []
    for entry in entries:
        texts = book["keys"].setdefault(entry["key"], {})
        if locale in texts and not overwrite and not server.fault("import_overwrites"):
            skipped.append(entry["key"])
        else:
            texts[locale] = entry["text"]
            written.append(entry["key"])
    if not dry_run:
        write_json(STORE, book)
    return {"written": written, "skipped": skipped, "dry_run": dry_run}


@server.tool("Show how many keys a locale has translated, and which are missing.", READS, locale=LOCALE)
def coverage(locale: str) -> Json:
    keys = load(locale)["keys"]
    missing = sorted(key for key, texts in keys.items() if locale not in texts)
    return {"locale": locale, "total": len(keys), "translated": len(keys) - len(missing), "missing": missing}


server.serve()
