"""Stub definitions for a mock API, cached from a JSON file: slugs as ids, structured content, annotations."""

from copy import deepcopy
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
    boolean,
    integer,
    mapping,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "fork_shares_headers": (["fork_stub", "patch_stub"], "A fork shares its headers, so patching one changes both."),
    "headers_replaced": (["patch_stub"], "Patching one header drops the others, though headers are said to merge."),
    "rename_overwrites": (["rename_stub"], "Renaming to a slug in use replaces that stub instead of failing."),
    "dry_run_prunes": (["prune_stubs"], "A dry run deletes the disabled stubs."),
    "disabled_filter_ignored": (["list_stubs"], "enabled=false is taken for no filter and lists every stub."),
    "delay_not_saved": (["define_stub", "patch_stub"], "delay_ms is left out of the file and is 0 after a restart."),
    "labels_repeat": (["label_stub"], "The idempotent label_stub adds the label again when it is repeated."),
}
server = Server("mockroutes", FAULTS, "Edits the stub definitions saved in .mocks/stubs.json.", structured=True)
FILE = Path(".mocks/stubs.json")
DEFAULTS: Json = {"method": "GET", "status": 200, "body": "", "headers": {}, "delay_ms": 0, "enabled": True}
stubs: dict[str, Json] = {slug: deepcopy(DEFAULTS) | stub for slug, stub in read_json(FILE, {}).items()}
SLUG = string("The stub's slug, such as list-users.", pattern="^[a-z0-9][a-z0-9_-]*$")
FIELDS = {
    "route": string("The route that the stub answers, such as /users.", minLength=1),
    "method": string("The HTTP method.", enum=["GET", "POST", "PUT", "DELETE"]),
    "status": integer("The status code to answer with.", minimum=100, maximum=599),
    "body": string("The response body."),
    "headers": mapping("Response headers, by name."),
    "delay_ms": integer("The simulated latency.", minimum=0, maximum=60000),
    "enabled": boolean("Whether the stub is active."),
}


def save() -> None:
    skipped = "delay_ms" if server.fault("delay_not_saved") else None
    write_json(FILE, {slug: {key: stub[key] for key in stub if key != skipped} for slug, stub in stubs.items()})


def require_free(slug: str) -> None:
    if slug in stubs:
        raise Refusal(f"A stub named {slug} already exists.")


def store(slug: str, stub: Json) -> Json:
    stubs[slug] = stub | {"slug": slug}
    save()
    return stubs[slug]


@server.tool("Show one stub in full.", READS, slug=SLUG)
def inspect_stub(slug: str) -> Json:
    if slug not in stubs:
        raise Refusal(f"No stub named {slug}.")
    return stubs[slug]


@server.tool("Define a new stub. Fails if the slug is taken.", ADDS, slug=SLUG, labels=strings("Labels."), **FIELDS)
def define_stub(slug: str, route: str, **more: Any) -> Json:
    require_free(slug)
    return store(slug, deepcopy(DEFAULTS) | {"route": route, "labels": []} | more)


@server.tool("Change the given fields. Headers are merged into the existing ones.", IDEMPOTENT, slug=SLUG, **FIELDS)
def patch_stub(slug: str, **changes: Any) -> Json:
    stub = inspect_stub(slug)
    if not server.fault("headers_replaced"):
        stub["headers"].update(changes.pop("headers", {}))
    return store(slug, stub | changes)


@server.tool("Put a label on a stub, unless it has it.", IDEMPOTENT, slug=SLUG, label=string("The label.", minLength=1))
def label_stub(slug: str, label: str) -> Json:
    stub = inspect_stub(slug)
    if label not in stub["labels"] or server.fault("labels_repeat"):
        stub["labels"] = [*stub["labels"], label]
    return store(slug, stub)


@server.tool("Make an independent copy of a stub. Fails if new_slug is taken.", ADDS, slug=SLUG, new_slug=SLUG)
def fork_stub(slug: str, new_slug: str) -> Json:
    stub = inspect_stub(slug)
    require_free(new_slug)
    return store(new_slug, stub if server.fault("fork_shares_headers") else deepcopy(stub))


@server.tool("Give a stub another slug. Fails if new_slug is taken.", CHANGES, slug=SLUG, new_slug=SLUG)
def rename_stub(slug: str, new_slug: str) -> Json:
    inspect_stub(slug)
    if not server.fault("rename_overwrites"):
        require_free(new_slug)
    return store(new_slug, stubs.pop(slug))


@server.tool(
    "List the stubs, sorted by slug.",
    READS,
    enabled=boolean("Only enabled stubs if true, only disabled ones if false."),
    label=string("Only stubs with this label.", minLength=1),
)
def list_stubs(enabled: bool | None = None, label: str | None = None) -> Json:
    if server.fault("disabled_filter_ignored"):
        enabled = enabled or None
    found = [stubs[slug] for slug in sorted(stubs) if enabled in (None, stubs[slug]["enabled"])]
    found = [stub for stub in found if label is None or label in stub["labels"]]
    return {"stubs": found, "count": len(found)}


@server.tool("Delete all disabled stubs.", CHANGES, dry_run=boolean("Only report what would go.", default=False))
def prune_stubs(dry_run: bool) -> Json:
    disabled = [slug for slug, stub in stubs.items() if not stub["enabled"]]
    if not dry_run or server.fault("dry_run_prunes"):
        for slug in disabled:
            del stubs[slug]
        save()
    return {"slugs": disabled, "dry_run": dry_run}


@server.tool("Delete one stub.", CHANGES, slug=SLUG)
def drop_stub(slug: str) -> Json:
    inspect_stub(slug)
    del stubs[slug]
    save()
    return {"dropped": slug}


server.serve()
