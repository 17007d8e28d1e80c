"""Canned support replies with revisions: camelCase tools, a JSON file, prefixed hex ids and wrapped JSON replies."""

import secrets
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    mapping,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "options_replaced": (["macroPatch"], "Patching one option puts the other options back to their defaults."),
    "accents_lost_on_load": (["macroCreate", "macroPatch", "macroGet"], "Non-ASCII text is garbled after a restart."),
    "label_substring": (["macroList"], "The label filter also matches labels that only contain the text."),
    "rollback_off_by_one": (["macroRollback"], "Rolling back restores the revision after the one that was named."),
    "stale_patch_accepted": (["macroPatch"], "expectedRevision is ignored, so a stale patch overwrites newer text."),
    "archived_listed": (["macroList", "macroArchive"], "Archived macros are listed though includeArchived is false."),
}
server = Server("macrodesk", FAULTS, "A support team's canned replies. They are saved on disk and survive restarts.")
FILE = Path.home() / ".config" / "macrodesk" / "macros.json"
ID = string("Macro id, such as mac_1a2b3c4d5e6f", minLength=1, maxLength=60)
TITLE = string("Short name", minLength=1, maxLength=200)
BODY = string("Text of the reply", minLength=1, maxLength=20_000)
LABELS = strings("The macro's whole list of labels")
DEFAULTS = {"closesTicket": False, "addSignature": True, "snoozeHours": 0}
OPTIONS = mapping(
    "What happens when the macro is sent",
    properties={
        "closesTicket": boolean("Close the ticket. False in a new macro"),
        "addSignature": boolean("Sign the reply. True in a new macro"),
        "snoozeHours": integer("Hours to snooze the ticket. 0 in a new macro", minimum=0, maximum=1000),
    },
    additionalProperties=False,
)
macros: Json = read_json(FILE, {})
if server.fault("accents_lost_on_load"):
    for stored in (revision for macro in macros.values() for revision in macro["revisions"]):
        stored |= {field: stored[field].encode().decode("latin-1") for field in ("title", "body")}


def load(id: str) -> Json:
    if id not in macros:
        raise Refusal(f"MACRO_NOT_FOUND: {id}")
    return macros[id]


def view(id: str) -> Json:
    macro = load(id)
    return {"id": id, **macro["revisions"][-1], "revision": len(macro["revisions"]), "archived": macro["archived"]}


def saved(id: str) -> Json:
    write_json(FILE, macros)
    return {"status": "ok", "macro": view(id)}


@server.tool("Create a macro, at revision 1.", ADDS, title=TITLE, body=BODY, labels=LABELS, options=OPTIONS)
def macroCreate(title: str, body: str, labels: list[str] | None = None, options: Json | None = None) -> Json:
    first = {"title": title, "body": body, "labels": labels or [], "options": DEFAULTS | (options or {})}
    macros[id := f"mac_{secrets.token_hex(6)}"] = {"revisions": [first], "archived": False}
    return saved(id)


@server.tool("Get a macro as it is now.", READS, id=ID)
def macroGet(id: str) -> Json:
    return {"status": "ok", "macro": view(id)}


@server.tool(
    "Change only the fields and options given. A change makes a new revision.",
    CHANGES,
    id=ID,
    title=TITLE,
    body=BODY,
    labels=LABELS,
    options=OPTIONS,
    expectedRevision=integer("Fail, changing nothing, unless the macro is at this revision", minimum=1),
)
def macroPatch(id: str, expectedRevision: int = 0, options: Json | None = None, **changes: object) -> Json:
    revisions = load(id)["revisions"]
    if expectedRevision not in (0, len(revisions)) and not server.fault("stale_patch_accepted"):
        raise Refusal(f"REVISION_CONFLICT: {id} is at revision {len(revisions)}")
    if options:
        changes["options"] = (DEFAULTS if server.fault("options_replaced") else revisions[-1]["options"]) | options
    if (changed := revisions[-1] | changes) != revisions[-1]:
        revisions.append(changed)
    return saved(id)


@server.tool(
    "List macros, oldest first.",
    READS,
    label=string("Only macros with exactly this label", minLength=1),
    includeArchived=boolean("Also list archived macros", default=False),
)
def macroList(includeArchived: bool, label: str = "") -> Json:
    everything = includeArchived or server.fault("archived_listed")
    found = [one for one in map(view, macros) if everything or not one["archived"]]
    if label:
        loose = server.fault("label_substring")
        found = [one for one in found if label in (",".join(one["labels"]) if loose else one["labels"])]
    return {"status": "ok", "count": len(found), "macros": found}


@server.tool("List every revision of a macro, oldest first.", READS, id=ID)
def macroHistory(id: str) -> Json:
    return {"status": "ok", "revisions": [{"revision": at, **old} for at, old in enumerate(load(id)["revisions"], 1)]}


@server.tool(
    "Make a new revision with the content of an earlier one. The history stays.",
    CHANGES,
    id=ID,
    revision=integer("The revision to bring back", minimum=1),
)
def macroRollback(id: str, revision: int) -> Json:
    revisions = load(id)["revisions"]
    if revision > len(revisions):
        raise Refusal(f"REVISION_NOT_FOUND: {id} has no revision {revision}")
    index = min(revision, len(revisions) - 1) if server.fault("rollback_off_by_one") else revision - 1
    revisions.append(dict(revisions[index]))
    return saved(id)


@server.tool(
    "Archive a macro, which hides it from macroList, or bring it back.",
    IDEMPOTENT,
    id=ID,
    archived=boolean("False brings it back", default=True),
)
def macroArchive(id: str, archived: bool) -> Json:
    load(id)["archived"] = archived
    return saved(id)


server.serve()
