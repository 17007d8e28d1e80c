"""A changelog being drafted: held in memory, slugs and version numbers as ids, JSON and Markdown replies."""

import re
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "slug_collision": (["record_change"], "A change whose summary gives a slug that is in use replaces that change."),
    "breaking_sticks": (["amend_change"], "The breaking flag cannot be set back to false."),
    "dry_run_moves": (["cut_release"], "A dry run takes the changes out of Unreleased."),
    "cut_takes_released": (["cut_release"], "A new release also takes over the changes of earlier releases."),
    "versions_as_text": (["show_releases", "render_changelog"], "Versions sort as text, so 1.9.0 is above 1.10.0."),
    "render_writes": (["render_changelog"], "Rendering writes BREAKING: into the stored summary of breaking changes."),
}
server = Server("relscribe", FAULTS, "Draft a changelog. It is held in memory only: render it before you finish.")
changes: dict[str, Json] = {}
releases: dict[str, str] = {}
KINDS = ["added", "changed", "fixed", "removed", "security"]
SEMVER = r"(0|[1-9][0-9]{0,5})\.(0|[1-9][0-9]{0,5})\.(0|[1-9][0-9]{0,5})"
SLUG = string("The change's slug, as returned by record_change")
FIELDS = {
    "summary": string("One line for the reader of the changelog", minLength=1, maxLength=300),
    "kind": string("The section that it belongs in", enum=KINDS),
    "breaking": boolean("Whether it breaks compatibility"),
    "pull_request": integer("The pull request's number", minimum=1),
}


def find(slug: str) -> Json:
    if slug not in changes:
        raise Refusal(f"Unknown change '{slug}'.")
    return changes[slug]


def within(version: str) -> list[Json]:
    return [change for change in changes.values() if change["version"] == version]


def versions() -> list[str]:
    if server.fault("versions_as_text"):
        return sorted(releases, reverse=True)
    return sorted(releases, key=lambda version: [*map(int, version.split("."))], reverse=True)


@server.tool("Record a new change under Unreleased. It gets a unique slug made from its summary.", ADDS, **FIELDS)
def record_change(summary: str, kind: str, breaking: bool = False, pull_request: int | None = None) -> Json:
    slug = stem = "-".join(re.findall("[a-z0-9]+", summary.lower())[:4]) or "change"
    copy = 1
    while slug in changes and not server.fault("slug_collision"):
        copy += 1
        slug = f"{stem}-{copy}"
    given = {"summary": summary, "kind": kind, "breaking": breaking, "pull_request": pull_request}
    changes[slug] = {"slug": slug, "version": "unreleased", **given}
    return changes[slug]


@server.tool("Amend the given fields of a change. The others, and its slug, stay.", IDEMPOTENT, slug=SLUG, **FIELDS)
def amend_change(slug: str, **given: Any) -> Json:
    change = find(slug)
    if server.fault("breaking_sticks"):
        given["breaking"] = given.get("breaking") or change["breaking"]
    change.update(given)
    return change


@server.tool("Drop an unreleased change. Fails if it has been released.", CHANGES, slug=SLUG)
def drop_change(slug: str) -> Json:
    if (version := find(slug)["version"]) != "unreleased":
        raise Refusal(f"'{slug}' was released in {version}.")
    return {"dropped": changes.pop(slug)["slug"]}


@server.tool(
    "Show changes in the order they were recorded.",
    READS,
    version=string("Only those of this version, or 'unreleased'", pattern=f"^(unreleased|{SEMVER})$"),
    kind=string("Only those of this kind", enum=KINDS),
    breaking=boolean("Only breaking (true) or only compatible (false) ones"),
)
def show_changes(**filters: Any) -> list[Json]:
    return [change for change in changes.values() if all(change[key] == filters[key] for key in filters)]


@server.tool(
    "Move all unreleased changes into a new release. Fails if the version exists or nothing is unreleased.",
    CHANGES,
    version=string("The version, such as 1.4.0", pattern=f"^{SEMVER}$"),
    date=string("The release date", format="date"),
    dry_run=boolean("Show what would be released, and change nothing", default=False),
)
def cut_release(version: str, date: str, dry_run: bool) -> Json:
    if version in releases:
        raise Refusal(f"Version {version} already exists.")
    if not (pending := within("unreleased")):
        raise Refusal("There are no unreleased changes.")
    if not dry_run or server.fault("dry_run_moves"):
        for change in changes.values() if server.fault("cut_takes_released") else pending:
            change["version"] = version
    if not dry_run:
        releases[version] = date
    return {"version": version, "date": date, "dry_run": dry_run, "changes": [change["slug"] for change in pending]}


@server.tool("Show the releases, highest version first.", READS, limit=integer("At most this many", minimum=1))
def show_releases(limit: int | None = None) -> list[Json]:
    return [{"version": name, "date": releases[name], "change_count": len(within(name))} for name in versions()[:limit]]


@server.tool("Render the changelog as Markdown: Unreleased, then the releases, highest version first.", READS)
def render_changelog() -> str:
    lines = ["# Changelog"]
    for version in ["unreleased", *versions()]:
        lines += ["", f"## [{version}] - {releases[version]}" if version in releases else "## [Unreleased]"]
        for kind in KINDS:
            if section := [change for change in within(version) if change["kind"] == kind]:
                lines += ["", f"### {kind.title()}"]
            for stored in section:
                change = stored if server.fault("render_writes") else dict(stored)
                if change["breaking"]:
                    change["summary"] = f"BREAKING: {change['summary']}"
                link = f" (#{change['pull_request']})" if change["pull_request"] else ""
                lines.append(f"- {change['summary']}{link}")
    return "\n".join(lines)


if __name__ == "__main__":
    server.serve()
