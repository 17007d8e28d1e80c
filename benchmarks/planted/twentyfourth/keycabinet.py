"""A building's key cabinet: tags chosen by the caller, Markdown tables, no paging, a JSON file."""

from pathlib import Path

from stdio import READS, Json, Refusal, Server, boolean, integer, now, read_json, string, strings, write_json

FAULTS = {
    "amend_clears_holder": (["amend_key"], "Amending a key that is signed out forgets who holds it."),
    "empty_notes_ignored": (["amend_key"], "Empty notes are ignored, so notes cannot be cleared."),
    "partial_sign_out": (["sign_out_keys"], "A refused sign-out still issues the keys listed before the bad one."),
    "out_false_ignored": (["show_cabinet"], "signed_out false is treated as no filter."),
    "hooks_sorted_as_text": (["show_cabinet"], "Hook numbers are sorted as text, so 10 comes before 2."),
    "history_oldest": (["key_history"], "The limit keeps the oldest movements, not the latest."),
}
server = Server("keycabinet", FAULTS)
FILE = Path.home() / ".local" / "share" / "keycabinet" / "cabinet.json"
TAG = string("The tag on the key, such as B2-STORE.", minLength=1, maxLength=60)
FIELDS = {
    "opens": string("The door or room that it opens.", minLength=1),
    "building": string("The building."),
    "hook": integer(
        "Its hook in the cabinet; keys may share one. A new key goes on 1 unless told.", minimum=1, maximum=500
    ),
    "notes": string("Remarks. An empty string clears them."),
}


def cabinet(*tags: str) -> Json:
    """Every key by its tag, provided that the given tags exist."""
    keys = read_json(FILE, {})
    for tag in tags:
        if tag not in keys:
            raise Refusal(f"No key is tagged {tag}.")
    return keys


def table(headings: list[str], rows: list[list[object]]) -> str:
    cells = [[str(cell).replace("|", "\\|").replace("\n", "<br>") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *cells))


def card(key: Json) -> str:
    facts = [f"- **{field.title()}:** {key[field]}" for field in FIELDS]
    place = f"signed out to {key['holder']}" if key["holder"] else "in the cabinet"
    return "\n".join([f"### Key {key['tag']}", *facts, f"- **Status:** {place}"])


@server.tool("Register a key in the saved cabinet. Fails if the tag is in use.", tag=TAG, **FIELDS)
def register_key(tag: str, opens: str, building: str = "", hook: int = 1, notes: str = "") -> str:
    if tag in (keys := cabinet()):
        raise Refusal(f"A key is already tagged {tag}.")
    fields = {"opens": opens, "building": building, "hook": hook, "notes": notes}
    keys[tag] = {"tag": tag, **fields, "holder": None, "history": []}
    write_json(FILE, keys)
    return f"Registered.\n\n{card(keys[tag])}"


@server.tool("Show one key and who holds it.", READS, tag=TAG)
def show_key(tag: str) -> str:
    return card(cabinet(tag)[tag])


@server.tool(
    "List the keys by hook number, lowest first.",
    READS,
    building=string("Only keys of exactly this building."),
    signed_out=boolean("true for only the keys that are out, false for only those in the cabinet."),
)
def show_cabinet(building: str | None = None, signed_out: bool | None = None) -> str:
    found = [key for key in cabinet().values() if building in (None, key["building"])]
    if signed_out if server.fault("out_false_ignored") else signed_out is not None:
        found = [key for key in found if bool(key["holder"]) == signed_out]
    found.sort(key=lambda key: str(key["hook"]) if server.fault("hooks_sorted_as_text") else key["hook"])
    rows = [[key["tag"], key["hook"], key["opens"], key["building"], key["holder"] or ""] for key in found]
    return f"**Keys: {len(rows)}**\n\n{table(['Tag', 'Hook', 'Opens', 'Building', 'Holder'], rows)}"


@server.tool("Correct a key's details. Only the fields given change.", tag=TAG, **FIELDS)
def amend_key(tag: str, **changes: object) -> str:
    keys = cabinet(tag)
    if server.fault("empty_notes_ignored") and not changes.get("notes"):
        changes.pop("notes", None)
    if server.fault("amend_clears_holder"):
        changes["holder"] = None
    keys[tag].update(changes)
    write_json(FILE, keys)
    return f"Amended.\n\n{card(keys[tag])}"


@server.tool(
    "Sign keys out to a person. If any key is unknown or already out, the call fails and none is issued.",
    tags=strings("The tags of the keys.", minItems=1),
    person=string("Who takes them.", minLength=1),
)
def sign_out_keys(tags: list[str], person: str) -> str:
    keys, tags = cabinet(), list(dict.fromkeys(tags))
    for tag in tags:
        if tag not in keys:
            raise Refusal(f"No key is tagged {tag}.")
        if keys[tag]["holder"]:
            raise Refusal(f"{tag} is already out to {keys[tag]['holder']}.")
        keys[tag]["holder"] = person
        keys[tag]["history"].append([now(), "out", person])
        if server.fault("partial_sign_out"):
            write_json(FILE, keys)
    write_json(FILE, keys)
    return f"Signed out to **{person}**: {', '.join(tags)}"


@server.tool("Sign a key back in. Fails if it is not out.", tag=TAG)
def sign_in_key(tag: str) -> str:
    keys = cabinet(tag)
    if not (person := keys[tag]["holder"]):
        raise Refusal(f"{tag} is already in the cabinet.")
    keys[tag]["holder"] = None
    keys[tag]["history"].append([now(), "in", person])
    write_json(FILE, keys)
    return f"**{tag}** is back on hook {keys[tag]['hook']}."


@server.tool(
    "Show a key's latest movements, newest first.",
    READS,
    tag=TAG,
    limit=integer("The most movements to show.", minimum=1, maximum=200, default=20),
)
def key_history(tag: str, limit: int) -> str:
    history = cabinet(tag)[tag]["history"]
    kept = history[:limit] if server.fault("history_oldest") else history[-limit:]
    return f"### Movements of {tag}\n\n{table(['When', 'Direction', 'Person'], kept[::-1])}"


@server.tool("Delete a key and its history. Fails while it is signed out.", tag=TAG)
def destroy_key(tag: str) -> str:
    keys = cabinet(tag)
    if keys[tag]["holder"]:
        raise Refusal(f"{tag} is out to {keys[tag]['holder']}. Sign it in first.")
    del keys[tag]
    write_json(FILE, keys)
    return f"Deleted key **{tag}**."


server.serve()
