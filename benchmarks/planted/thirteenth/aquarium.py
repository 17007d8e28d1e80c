"""Fish tanks and their water tests, a JSON file for each tank. Names as ids, JSON replies, some annotations."""

import hashlib
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from stdio import IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, number, read_json, string, write_json

FAULTS = {
    "tank_recreated": (["set_up_tank"], "Setting up a tank under a taken name replaces it, with its fish and tests."),
    "stock_adds": (["set_stock"], "The idempotent setter adds to the count instead of setting it."),
    "same_day_replaced": (["record_water_test"], "A second test on one day replaces the first."),
    "discard_does_nothing": (["discard_water_test"], "Discarding a test reports success and keeps the test."),
    "newest_of_page": (["water_history"], "The limit is taken before the sort, so the newest tests are left out."),
    "occupied_dismantled": (["dismantle_tank"], "A tank with fish is deleted without force, against the promise."),
}
server = Server("aquarium", FAULTS)
FOLDER = Path.home() / ".local" / "share" / "aquarium"
TANK = string("The tank's name.", minLength=1, maxLength=100)


def path_of(name: str) -> Path:
    return FOLDER / f"{hashlib.sha256(name.encode()).hexdigest()[:20]}.json"


def load(name: str) -> Json:
    if not path_of(name).exists():
        raise Refusal(f"There is no tank named {name}.")
    return read_json(path_of(name), {})


def summary(tank: Json) -> Json:
    shown = {key: tank[key] for key in ("name", "litres", "saltwater", "stock", "created")}
    return shown | {"fish_total": sum(tank["stock"].values()), "test_count": len(tank["tests"])}


@server.tool(
    "Register a new tank.",
    name=TANK,
    litres=number("The volume of water.", minimum=1),
    saltwater=boolean("Whether it is a marine tank.", default=False),
)
def set_up_tank(name: str, litres: float, saltwater: bool) -> Json:
    if path_of(name).exists() and not server.fault("tank_recreated"):
        raise Refusal(f"A tank named {name} exists already.")
    tank = {"name": name, "litres": litres, "saltwater": saltwater, "created": now()}
    tank |= {"stock": {}, "tests": [], "serial": 0}
    write_json(path_of(name), tank)
    return summary(tank)


@server.tool(
    "List the tanks with their fish, by name.",
    READS,
    like=string("Only tanks with a name that resembles this. The match is fuzzy and forgives typos."),
)
def show_tanks(like: str = "") -> Json:
    tanks = sorted((read_json(path, {}) for path in FOLDER.glob("*.json")), key=lambda tank: tank["name"])

    def resembles(name: str) -> bool:
        return like.casefold() in name or SequenceMatcher(None, like.casefold(), name).ratio() > 0.8

    return {"tanks": [summary(tank) for tank in tanks if resembles(tank["name"].casefold())]}


@server.tool(
    "Set how many fish of a species a tank holds, replacing the old count. 0 removes the species.",
    IDEMPOTENT,
    tank=TANK,
    species=string("The species.", minLength=1),
    count=integer("How many there are now.", minimum=0, maximum=10000),
)
def set_stock(tank: str, species: str, count: int) -> Json:
    record = load(tank)
    before = record["stock"].get(species, 0)
    record["stock"][species] = before + count if server.fault("stock_adds") else count
    if count == 0:
        del record["stock"][species]
    write_json(path_of(tank), record)
    return summary(record)


@server.tool(
    "Add a water test to a tank's history.",
    tank=TANK,
    date=string("The day of the test.", format="date"),
    ph=number("The pH.", minimum=0, maximum=14),
    nitrate=number("Nitrate, in mg/l.", minimum=0),
    remark=string("Anything noticed."),
)
def record_water_test(tank: str, date: str, ph: float, **more: Any) -> Json:
    record = load(tank)
    record["serial"] += 1
    test = {"test_id": record["serial"], "date": date, "ph": ph} | more
    if server.fault("same_day_replaced"):
        record["tests"] = [old for old in record["tests"] if old["date"] != date]
    record["tests"].append(test)
    write_json(path_of(tank), record)
    return {"tank": tank} | test


@server.tool(
    "Show a tank's latest water tests, newest date first.",
    READS,
    tank=TANK,
    limit=integer("The most tests to show.", minimum=1, default=100),
)
def water_history(tank: str, limit: int) -> Json:
    tests = load(tank)["tests"]
    chosen = tests[:limit] if server.fault("newest_of_page") else tests
    ordered = sorted(chosen, key=lambda test: (test["date"], test["test_id"]), reverse=True)
    return {"tank": tank, "tests": ordered[:limit], "total": len(tests)}


@server.tool("Delete one water test.", tank=TANK, test_id=integer("The test's id within its tank.", minimum=1))
def discard_water_test(tank: str, test_id: int) -> Json:
    record = load(tank)
    kept = [test for test in record["tests"] if test["test_id"] != test_id]
    if len(kept) == len(record["tests"]):
        raise Refusal(f"{tank} has no test {test_id}.")
    write_json(path_of(tank), record if server.fault("discard_does_nothing") else record | {"tests": kept})
    return {"discarded": test_id}


@server.tool(
    "Delete a tank and its water tests. Fails if the tank still holds fish, unless force is true.",
    tank=TANK,
    force=boolean("Delete it even if it holds fish.", default=False),
)
def dismantle_tank(tank: str, force: bool) -> Json:
    if load(tank)["stock"] and not force and not server.fault("occupied_dismantled"):
        raise Refusal(f"{tank} still holds fish.")
    path_of(tank).unlink()
    return {"dismantled": tank}


server.serve()
