"""Wines in a cellar: numbered records in a JSON file under the home folder, JSON replies, annotations."""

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
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "falsy_skipped": (["update_wine"], "An update skips 0, false and empty values, and reports success."),
    "id_from_count": (["add_wine"], "The new id is the count plus one, so an add after a removal replaces a wine."),
    "page_overlap": (["list_wines"], "next_offset points at the last wine of the page, which is then listed twice."),
    "removal_unsaved": (["remove_wine"], "A removal is not written to the file, so a restart brings the wine back."),
    "uncork_then_refuse": (["uncork"], "Uncorking too many bottles is refused, but the count has already gone down."),
    "grapes_reset": (["update_wine"], "An update that omits grapes empties them."),
    "total_unfiltered": (["list_wines"], "The total counts all wines, whatever the colour filter."),
}
server = Server("cellar", FAULTS, "Keeps a wine cellar's contents between sessions.")
FILE = Path.home() / ".cellar" / "wines.json"
data: Json = read_json(FILE, {"last": 0, "wines": {}})
wines: dict[str, Json] = data["wines"]
ID = integer("The wine's id.", minimum=1)
FIELDS = {
    "label": string("Producer and cuvée.", minLength=1),
    "colour": string("Colour of the wine.", enum=["red", "white", "rose"]),
    "vintage": integer("Harvest year.", minimum=1900, maximum=2100),
    "bottles": integer("Bottles in stock.", minimum=0),
    "grapes": strings("Grape varieties."),
    "ready": boolean("Whether it is ready to drink."),
    "tasting_note": string("How it tastes."),
}


def find(wine_id: int) -> Json:
    if str(wine_id) not in wines:
        raise Refusal(f"No wine has id {wine_id}.")
    return wines[str(wine_id)]


@server.tool("Add a wine to the cellar.", ADDS, **FIELDS)
def add_wine(label: str, colour: str, **more: Any) -> Json:
    data["last"] = (len(wines) if server.fault("id_from_count") else data["last"]) + 1
    blank = {"vintage": None, "bottles": 1, "grapes": [], "ready": False, "tasting_note": ""}
    wine = wines[str(data["last"])] = {"id": data["last"], "label": label, "colour": colour} | blank | more
    write_json(FILE, data)
    return wine


@server.tool("Get one wine.", READS, wine_id=ID)
def get_wine(wine_id: int) -> Json:
    return find(wine_id)


@server.tool(
    "List wines by id. The total counts all that match; next_offset is null on the last page.",
    READS,
    colour=FIELDS["colour"],
    limit=integer("Wines a page.", minimum=1, maximum=100, default=20),
    offset=integer("Wines to skip.", minimum=0, default=0),
)
def list_wines(limit: int, offset: int, colour: str | None = None) -> Json:
    found = [wine for wine in wines.values() if colour in (None, wine["colour"])]
    end = offset + limit
    following = end - 1 if server.fault("page_overlap") else end
    total = len(wines if server.fault("total_unfiltered") else found)
    return {"wines": found[offset:end], "total": total, "next_offset": following if end < len(found) else None}


@server.tool("Change the given fields of a wine. The others stay.", IDEMPOTENT, wine_id=ID, **FIELDS)
def update_wine(wine_id: int, **changes: Any) -> Json:
    wine = find(wine_id)
    if server.fault("falsy_skipped"):
        changes = {key: value for key, value in changes.items() if value}
    if server.fault("grapes_reset"):
        changes.setdefault("grapes", [])
    wine.update(changes)
    write_json(FILE, data)
    return wine


@server.tool(
    "Take bottles out of stock. Fails if there are not that many.",
    CHANGES,
    wine_id=ID,
    count=integer("Bottles opened.", minimum=1, default=1),
)
def uncork(wine_id: int, count: int) -> Json:
    wine = find(wine_id)
    left = wine["bottles"] - count
    if left >= 0 or server.fault("uncork_then_refuse"):
        wine["bottles"] = left
    if left < 0:
        raise Refusal("There are not that many bottles.")
    write_json(FILE, data)
    return {"id": wine_id, "bottles": left}


@server.tool("Remove a wine for good.", CHANGES, wine_id=ID)
def remove_wine(wine_id: int) -> Json:
    find(wine_id)
    del wines[str(wine_id)]
    if not server.fault("removal_unsaved"):
        write_json(FILE, data)
    return {"removed": wine_id}


server.serve()
