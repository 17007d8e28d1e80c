"""Daily rainfall from volunteers' gauges: SQLite, dotted tool names and keyset paging."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, array, integer, number, string

FAULTS = {
    "dry_day_stored_as_null": (["rain.submit", "rain.query"], "A reading of 0 mm comes back as null."),
    "until_exclusive": (["rain.query"], "Readings on the until day are left out."),
    "refused_batch_half_saved": (["rain.submit"], "A refused batch keeps the readings before the one at fault."),
    "latest_by_entry": (["rain.latest"], "It gives the readings entered last, not those of the latest days."),
    "cursor_skips_same_day": (["rain.query"], "The next page skips other gauges' readings for the cursor's day."),
    "mean_of_wet_days": (["rain.summary"], "The mean leaves out dry days."),
    "retired_readings_remain": (["gauge.retire"], "A retired gauge's readings are not deleted with it."),
}
server = Server("pluviary", FAULTS, "Register a gauge, then submit its daily readings. Data is kept in SQLite.")
Path.home().mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(Path.home() / ".pluviary.sqlite3")
db.row_factory = sqlite3.Row
if not server.fault("retired_readings_remain"):
    db.execute("PRAGMA foreign_keys = ON")
db.executescript("""
    CREATE TABLE IF NOT EXISTS gauges (gauge TEXT PRIMARY KEY, site TEXT, elevation_m INTEGER);
    CREATE TABLE IF NOT EXISTS rain (
        gauge TEXT REFERENCES gauges ON DELETE CASCADE, day TEXT, mm REAL, remark TEXT, PRIMARY KEY (gauge, day));
""")
GAUGE = string("The gauge's code, such as north-field", pattern="^[A-Za-z0-9_-]{1,40}$")
DAY = string("Day of the reading, YYYY-MM-DD", format="date")
READING = {
    "type": "object",
    "properties": {
        "day": DAY,
        "mm": number("Rain in millimetres; 0 for a dry day", minimum=0, maximum=2000),
        "remark": string("Observer's remark", maxLength=500),
    },
    "required": ["day", "mm"],
    "additionalProperties": False,
}


def dotted(function: Callable[..., Json]) -> Callable[..., Json]:
    function.__name__ = function.__name__.replace("_", ".", 1)
    return function


def rows(query: str, *values: object) -> list[Json]:
    return [dict(row) for row in db.execute(query, values)]


def require(gauge: str) -> None:
    if not rows("SELECT 1 FROM gauges WHERE gauge = ?", gauge):
        raise Refusal(f"unknown gauge: {gauge}")


@server.tool(
    "Register a gauge under a code that is not in use.",
    ADDS,
    gauge=GAUGE,
    site=string("Where it stands", minLength=1, maxLength=200),
    elevation_m=integer("Metres above sea level", minimum=-500, maximum=9000),
)
@dotted
def gauge_register(gauge: str, site: str, elevation_m: int | None = None) -> Json:
    if rows("SELECT 1 FROM gauges WHERE gauge = ?", gauge):
        raise Refusal(f"gauge already registered: {gauge}")
    with db:
        db.execute("INSERT INTO gauges VALUES (?, ?, ?)", [gauge, site, elevation_m])
    return {"gauge": gauge, "site": site, "elevation_m": elevation_m}


@server.tool("List all gauges by code.", READS)
@dotted
def gauge_list() -> Json:
    return {"gauges": rows("SELECT * FROM gauges ORDER BY gauge")}


@server.tool("Delete a gauge together with all its readings.", CHANGES, gauge=GAUGE)
@dotted
def gauge_retire(gauge: str) -> Json:
    require(gauge)
    with db:
        db.execute("DELETE FROM gauges WHERE gauge = ?", [gauge])
    return {"retired": gauge}


@server.tool(
    "Add readings for a gauge, one for each day, in any order. If a day already has one, nothing is saved.",
    ADDS,
    gauge=GAUGE,
    readings=array("The readings", items=READING, minItems=1),
)
@dotted
def rain_submit(gauge: str, readings: list[Json]) -> Json:
    require(gauge)
    with db:
        for reading in readings:
            if rows("SELECT 1 FROM rain WHERE gauge = ? AND day = ?", gauge, reading["day"]):
                raise Refusal(f"duplicate reading for {reading['day']}")
            mm = (reading["mm"] or None) if server.fault("dry_day_stored_as_null") else reading["mm"]
            db.execute("INSERT INTO rain VALUES (?, ?, ?, ?)", [gauge, reading["day"], mm, reading.get("remark", "")])
            if server.fault("refused_batch_half_saved"):
                db.commit()
    return {"gauge": gauge, "saved": len(readings)}


@server.tool("Delete one gauge's reading for one day.", CHANGES, gauge=GAUGE, day=DAY)
@dotted
def rain_retract(gauge: str, day: str) -> Json:
    with db:
        if not db.execute("DELETE FROM rain WHERE gauge = ? AND day = ?", [gauge, day]).rowcount:
            raise Refusal(f"no reading for {gauge} on {day}")
    return {"retracted": {"gauge": gauge, "day": day}}


@server.tool(
    "Page through the readings of one gauge or of all, ordered by day and then gauge.",
    READS,
    gauge=GAUGE,
    since=string("First day, inclusive", format="date"),
    until=string("Last day, inclusive", format="date"),
    limit=integer("Readings on a page", minimum=1, maximum=200, default=50),
    after=string("The next value of the page before", pattern="^[0-9]{4}-[0-9]{2}-[0-9]{2}/[A-Za-z0-9_-]{1,40}$"),
)
@dotted
def rain_query(limit: int, gauge: str = "", since: str = "", until: str = "9999-12-31", after: str = "/") -> Json:
    if gauge:
        require(gauge)
    if since > until:
        raise Refusal("since is later than until")
    day, code = after.split("/")
    end = "<" if server.fault("until_exclusive") else "<="
    later, mark = (
        ("day > ?", [day]) if server.fault("cursor_skips_same_day") else ("(day, gauge) > (?, ?)", [day, code])
    )
    query = f"SELECT * FROM rain WHERE ? IN ('', gauge) AND day >= ? AND day {end} ? AND {later} ORDER BY day, gauge"
    found = rows(query + " LIMIT ?", gauge, since, until, *mark, limit + 1)
    following = "{day}/{gauge}".format(**found[limit - 1]) if len(found) > limit else None
    return {"readings": found[:limit], "next": following}


@server.tool(
    "The end of a gauge's record: the readings of its latest days, in date order.",
    READS,
    gauge=GAUGE,
    count=integer("How many readings", minimum=1, maximum=200, default=7),
)
@dotted
def rain_latest(gauge: str, count: int) -> Json:
    require(gauge)
    order = "rowid" if server.fault("latest_by_entry") else "day"
    found = rows(f"SELECT * FROM rain WHERE gauge = ? ORDER BY {order} DESC LIMIT ?", gauge, count)
    return {"readings": sorted(found, key=lambda reading: reading["day"])}


@server.tool("A gauge's total, and its mean over all days read, dry ones too, to two decimals.", READS, gauge=GAUGE)
@dotted
def rain_summary(gauge: str) -> Json:
    require(gauge)
    amounts = [row["mm"] or 0 for row in rows("SELECT mm FROM rain WHERE gauge = ?", gauge)]
    counted = [mm for mm in amounts if mm] if server.fault("mean_of_wet_days") else amounts
    mean = round(sum(counted) / len(counted), 2) if counted else None
    return {"gauge": gauge, "days": len(amounts), "total_mm": round(sum(amounts), 2), "mean_mm": mean}


server.serve()
