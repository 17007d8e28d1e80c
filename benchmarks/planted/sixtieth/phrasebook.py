"""An app's translatable strings in a JSON catalogue, with dotted keys and JSON replies."""

from pathlib import Path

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
    "translate_drops_others": (["translate"], "Setting one locale's translation drops those of the other locales."),
    "import_half_applied": (["import_messages"], "A refused import keeps the entries before the duplicate key."),
    "rekey_loses_context": (["rekey_message"], "Renaming a key loses the message's context and length limit."),
    "label_duplicates": (["label_message"], "The idempotent call adds the same label again each time."),
    "source_trimmed": (["register_message"], "Spaces at either end of the source text are stripped."),
    "delete_unsaved": (["retract_message"], "Retracting a message reports success but removes nothing."),
}
server = Server("phrasebook", FAULTS, "Manages the UI strings and translations in ~/.phrasebook/catalogue.json.")

FILE = Path.home() / ".phrasebook" / "catalogue.json"
KEY = string("Message key, such as cart.empty", minLength=1, maxLength=120)
LOCALE = string("Locale", enum=["de", "es", "fr", "ja", "pt-BR"])
SOURCE = string("English text, stored exactly as given", minLength=1)
ENTRY = {"type": "object", "properties": {"key": KEY, "source": SOURCE}, "required": ["key", "source"]}


def load(*needed: str) -> Json:
    catalogue = read_json(FILE, {})
    for key in needed:
        if key not in catalogue:
            raise Refusal(f"Message '{key}' does not exist.")
    return catalogue


def require_new(catalogue: Json, key: str) -> None:
    if key in catalogue:
        raise Refusal(f"Message '{key}' already exists.")


def message(source: str, context: str = "", max_length: int | None = None) -> Json:
    return {"source": source, "context": context, "max_length": max_length, "labels": [], "translations": {}}


def saved(catalogue: Json, key: str) -> Json:
    write_json(FILE, catalogue)
    return {"status": "success", "message": {"key": key} | catalogue[key]}


@server.tool(
    "Register a new message. The key must not be in use.",
    ADDS,
    key=KEY,
    source=SOURCE,
    context=string("A hint for translators"),
    max_length=integer("Suggested length limit for translations", minimum=1),
)
def register_message(key: str, source: str, context: str = "", max_length: int | None = None) -> Json:
    catalogue = load()
    require_new(catalogue, key)
    catalogue[key] = message(source.strip() if server.fault("source_trimmed") else source, context, max_length)
    return saved(catalogue, key)


@server.tool(
    "Register several messages at once. All or nothing: if any key is in use, none is imported.",
    ADDS,
    entries=array("The messages", items=ENTRY, minItems=1),
)
def import_messages(entries: list[Json]) -> Json:
    catalogue = load()
    for entry in entries:
        require_new(catalogue, entry["key"])
        catalogue[entry["key"]] = message(entry["source"])
        if server.fault("import_half_applied"):
            write_json(FILE, catalogue)
    write_json(FILE, catalogue)
    return {"status": "success", "imported": len(entries)}


@server.tool("Look up a message with all its translations.", READS, key=KEY)
def lookup_message(key: str) -> Json:
    return {"status": "success", "message": {"key": key} | load(key)[key]}


@server.tool(
    "List messages in key order.",
    READS,
    prefix=string("Only keys that start with this"),
    missing=string("Only messages with no translation in this locale", enum=LOCALE["enum"]),
    brief=boolean("Return only keys and source texts", default=False),
)
def list_messages(brief: bool, prefix: str = "", missing: str | None = None) -> Json:
    found = [
        {"key": key} | ({"source": entry["source"]} if brief else entry)
        for key, entry in sorted(load().items())
        if key.startswith(prefix) and missing not in entry["translations"]
    ]
    return {"status": "success", "count": len(found), "messages": found}


@server.tool("Set a message's translation in one locale.", IDEMPOTENT, key=KEY, locale=LOCALE, text=string("The text"))
def translate(key: str, locale: str, text: str) -> Json:
    catalogue = load(key)
    if server.fault("translate_drops_others"):
        catalogue[key]["translations"] = {locale: text}
    else:
        catalogue[key]["translations"][locale] = text
    return saved(catalogue, key)


@server.tool("Put a label on a message.", ADDS | {"idempotentHint": True}, key=KEY, label=string("Label", minLength=1))
def label_message(key: str, label: str) -> Json:
    catalogue = load(key)
    if label not in catalogue[key]["labels"] or server.fault("label_duplicates"):
        catalogue[key]["labels"].append(label)
    return saved(catalogue, key)


@server.tool("Give a message a new key. Fails if the new key is in use.", CHANGES, key=KEY, new_key=KEY)
def rekey_message(key: str, new_key: str) -> Json:
    catalogue = load(key)
    require_new(catalogue, new_key)
    entry = catalogue.pop(key)
    if server.fault("rekey_loses_context"):
        entry = message(entry["source"]) | {"labels": entry["labels"], "translations": entry["translations"]}
    catalogue[new_key] = entry
    return saved(catalogue, new_key)


@server.tool("Delete a message and its translations.", CHANGES, key=KEY)
def retract_message(key: str) -> Json:
    catalogue = load(key)
    remaining = {other: entry for other, entry in catalogue.items() if other != key}
    write_json(FILE, catalogue if server.fault("delete_unsaved") else remaining)
    return {"status": "success", "retracted": key}


@server.tool("Count the translated and missing messages of a locale.", READS, locale=LOCALE)
def coverage(locale: str) -> Json:
    catalogue = load()
    done = sum(locale in entry["translations"] for entry in catalogue.values())
    return {"status": "success", "locale": locale, "translated": done, "missing": len(catalogue) - done}


server.serve()
