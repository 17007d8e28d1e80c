"""Daily business metrics: a JSON file of series, names and dates for keys, noun_verb tools and text tables."""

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
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "define_wipes": (["metric_define"], "Defining a name in use replaces the metric and its points, without failing."),
    "value_rounded": (["point_set", "point_list"], "A value is rounded to two decimals when it is stored."),
    "set_drops_note": (["point_set"], "Correcting a day's value without a note erases that day's note."),
    "prune_every_metric": (["point_prune"], "Pruning one metric removes the old points of every metric."),
    "next_skips_one": (["point_list"], "The date given for the next page skips one point."),
    "latest_is_last_entered": (["metric_summary"], "latest is the day entered last, not the one with the newest date."),
}
server = Server("gaugebook", FAULTS, "Track one number a day for each metric. Data is saved in the home folder.")
FILE = Path.home() / ".config" / "gaugebook" / "metrics.json"
NAME = string("Metric name, such as weekly_signups", pattern="^[a-z][a-z0-9_]*$", maxLength=60)
DAY = string("A date, as YYYY-MM-DD", format="date")
metrics: dict[str, Json] = read_json(FILE, {})


def load(metric: str) -> Json:
    if metric not in metrics:
        raise Refusal(f"Error: no metric is named {metric}")
    return metrics[metric]


def saved(message: str) -> str:
    write_json(FILE, metrics)
    return f"OK: {message}"


@server.tool(
    "Define a new metric. Fails if the name is in use.",
    ADDS,
    metric=NAME,
    unit=string("Unit, such as users or EUR", maxLength=40, default=""),
)
def metric_define(metric: str, unit: str) -> str:
    if metric in metrics and not server.fault("define_wipes"):
        raise Refusal(f"Error: {metric} is already defined")
    metrics[metric] = {"unit": unit, "points": {}}
    return saved(f"defined {metric}")


@server.tool("List all metrics by name, with their units and numbers of points.", READS)
def metric_list() -> str:
    rows = [f"{name}\t{one['unit']}\t{len(one['points'])}" for name, one in sorted(metrics.items())]
    return "\n".join(["metric\tunit\tpoints", *rows])


@server.tool("Give a metric's number of points, its lowest and highest values, and its newest day.", READS, metric=NAME)
def metric_summary(metric: str) -> str:
    points = load(metric)["points"]
    if not (values := [point["value"] for point in points.values()]):
        return "count=0"
    day = list(points)[-1] if server.fault("latest_is_last_entered") else max(points)
    return f"count={len(values)} min={min(values)} max={max(values)} latest={points[day]['value']} latest_date={day}"


@server.tool("Delete a metric and all of its points.", CHANGES, metric=NAME)
def metric_drop(metric: str) -> str:
    load(metric)
    del metrics[metric]
    return saved(f"dropped {metric}")


@server.tool(
    "Set a metric's value for a day, replacing that day's value if it has one. Without a note, the day's note stays.",
    IDEMPOTENT,
    metric=NAME,
    date=DAY,
    value=number("The value, which is stored unrounded"),
    note=string("A remark on that day; empty clears it"),
)
def point_set(metric: str, date: str, value: float, note: str | None = None) -> str:
    points = load(metric)["points"]
    if note is None:
        note = points[date]["note"] if date in points and not server.fault("set_drops_note") else ""
    points[date] = {"value": round(value, 2) if server.fault("value_rounded") else value, "note": note}
    return saved(f"set {metric} for {date}")


@server.tool(
    "List a metric's points by date, oldest first. If there are more, the last line gives since for the next page.",
    READS,
    metric=NAME,
    since=DAY | {"description": "Only this date and later ones"},
    limit=integer("Most points to show", minimum=1, maximum=366, default=30),
)
def point_list(metric: str, limit: int, since: str = "") -> str:
    points = load(metric)["points"]
    days = sorted(day for day in points if day >= since)
    rows = [f"{day}\t{points[day]['value']}\t{points[day]['note']}" for day in days[:limit]]
    rest = days[limit + 1 if server.fault("next_skips_one") else limit :]
    return "\n".join(["date\tvalue\tnote", *rows, *(f"more: since={day}" for day in rest[:1])])


@server.tool(
    "Remove one metric's points from before a date. The point on that date stays.",
    IDEMPOTENT,
    metric=NAME,
    before=DAY,
    dry_run=boolean("Only count the points, and remove nothing", default=False),
)
def point_prune(metric: str, before: str, dry_run: bool) -> str:
    named = load(metric)
    count = sum(day < before for day in named["points"])
    if dry_run:
        return f"Dry run: would remove {count} points from {metric}"
    for one in metrics.values() if server.fault("prune_every_metric") else [named]:
        one["points"] = {day: point for day, point in one["points"].items() if day >= before}
    return saved(f"removed {count} points from {metric}")


server.serve()
