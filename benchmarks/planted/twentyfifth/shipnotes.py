"""A Keep a Changelog file and its releases: stored as Markdown, with Markdown replies and no annotations."""

import datetime
import re
from pathlib import Path

from stdio import Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "dry_run_releases": (["cut_release"], "A dry run makes the release."),
    "date_ignored": (["cut_release"], "The release is dated today, whatever date is given."),
    "versions_as_text": (["list_releases"], "Versions are sorted as text, so 1.9.0 is listed above 1.10.0."),
    "remove_by_substring": (["remove_entry"], "Every unreleased entry that contains the text is removed."),
    "minor_keeps_patch": (["next_version"], "A minor bump does not reset the patch number."),
    "search_is_regex": (["search_changelog"], "The query is used as a regular expression, so brackets break it."),
    "category_restarts": (["add_entry"], "An entry replaces its category's earlier ones unless that came last."),
}
server = Server("shipnotes", FAULTS, "Maintains ~/project/CHANGELOG.md. Add entries, then cut a release from them.")
FILE = Path.home() / "project" / "CHANGELOG.md"
NEXT = "Unreleased"
SEMVER = r"(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})"
VERSION = string("Version, such as 1.4.0", pattern=f"^{SEMVER}$")
CATEGORY = string("Kind of change", enum=["Added", "Changed", "Deprecated", "Removed", "Fixed", "Security"])
TEXT = string("The entry, on one line", minLength=1)


def load() -> Json:
    log: Json = {NEXT: {"date": "", "yanked": False, "groups": {}}}
    section, entries = log[NEXT], []
    for line in FILE.read_bytes().decode().split("\n") if FILE.exists() else []:
        if match := re.fullmatch(r"## \[(.+?)\](?: - (\S+))?( \[YANKED\])?", line):
            section = log[match[1]] = {"date": match[2] or "", "yanked": bool(match[3]), "groups": {}}
        elif line.startswith("### "):
            entries = section["groups"].setdefault(line[4:], [])
        elif line.startswith("- "):
            entries.append(line[2:])
    return log


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def versions(log: Json) -> list[str]:
    return sorted(log.keys() - {NEXT}, key=numbers, reverse=True)


def heading(log: Json, version: str) -> str:
    section = log[version]
    return f"[{version}]" + (f" - {section['date']}" if section["date"] else "") + " [YANKED]" * section["yanked"]


def render(log: Json, version: str) -> str:
    groups = [(name, entries) for name, entries in log[version]["groups"].items() if entries]
    blocks = [f"### {name}\n" + "\n".join(f"- {entry}" for entry in entries) for name, entries in groups]
    return "\n\n".join([f"## {heading(log, version)}", *blocks])


def whole(log: Json) -> str:
    return "\n\n".join(["# Changelog", *(render(log, version) for version in [NEXT, *versions(log)])]) + "\n"


def save(log: Json) -> None:
    FILE.parent.mkdir(parents=True, exist_ok=True)
    FILE.write_bytes(whole(log).encode())


@server.tool("Add an entry to the Unreleased section. Fails if it is there already.", category=CATEGORY, text=TEXT)
def add_entry(category: str, text: str) -> str:
    if not text.strip() or "\n" in text or "\r" in text:
        raise Refusal("An entry must be one line of text.")
    log = load()
    groups = log[NEXT]["groups"]
    if any(text in entries for entries in groups.values()):
        raise Refusal("That entry already exists under Unreleased.")
    if category not in (list(groups)[-1:] if server.fault("category_restarts") else groups):
        groups[category] = []
    groups[category].append(text)
    save(log)
    return f"New entry under **{category}**: {text}"


@server.tool("Remove the one unreleased entry that has exactly this text.", text=TEXT)
def remove_entry(text: str) -> str:
    log = load()
    groups = log[NEXT]["groups"]
    loose = server.fault("remove_by_substring")
    kept = {name: [e for e in entries if not (text in e if loose else text == e)] for name, entries in groups.items()}
    if kept == groups:
        raise Refusal("Entry not found under Unreleased.")
    log[NEXT]["groups"] = kept
    save(log)
    return f"Removed: {text}"


@server.tool("Show the whole changelog, or the notes of one version.", version=string("A version, or 'Unreleased'"))
def show_changelog(version: str | None = None) -> str:
    log = load()
    if version is not None and version not in log:
        raise Refusal(f"Version {version} not found.")
    return whole(log) if version is None else render(log, version)


@server.tool(
    "Move all unreleased entries into a new release. Fails if the version exists or there is nothing to release.",
    version=VERSION,
    date=string("Release date (default: today)", format="date"),
    dry_run=boolean("Only preview the notes, and leave the changelog as it is", default=False),
)
def cut_release(version: str, dry_run: bool, date: str | None = None) -> str:
    log = load()
    if version in log:
        raise Refusal(f"Version {version} already exists.")
    if not log[NEXT]["groups"]:
        raise Refusal("Nothing to release: add an entry first.")
    if date is None or server.fault("date_ignored"):
        date = datetime.date.today().isoformat()
    log[version] = log[NEXT] | {"date": date}
    log[NEXT]["groups"] = {}
    if not dry_run or server.fault("dry_run_releases"):
        save(log)
    return ("Preview:" if dry_run else "Released:") + f"\n\n{render(log, version)}"


@server.tool("List releases, highest version first.", limit=integer("At most this many", minimum=1, default=20))
def list_releases(limit: int) -> str:
    log = load()
    ordered = sorted(versions(log), reverse=True) if server.fault("versions_as_text") else versions(log)
    return "\n".join(f"- {heading(log, version)}" for version in ordered[:limit]) or "No releases yet."


@server.tool("Mark a release as yanked. Its notes stay in the changelog.", version=VERSION)
def yank_release(version: str) -> str:
    log = load()
    if version not in log:
        raise Refusal(f"Version {version} not found.")
    log[version]["yanked"] = True
    save(log)
    return f"Version {version} is marked as yanked."


@server.tool(
    "Work out the semantic version that follows the highest release (or 0.0.0). Changes nothing.",
    bump=string("The part to raise", enum=["major", "minor", "patch"]),
)
def next_version(bump: str) -> str:
    major, minor, patch = numbers([*versions(load()), "0.0.0"][0])
    reset = patch if server.fault("minor_keeps_patch") else 0
    choices = {"major": (major + 1, 0, 0), "minor": (major, minor + 1, reset), "patch": (major, minor, patch + 1)}
    return "The next version is **{}.{}.{}**.".format(*choices[bump])


@server.tool("Find entries, released or not, that contain a text. Ignores case.", query=string("Text", minLength=1))
def search_changelog(query: str) -> str:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    rows = [(v, name, e) for v, section in load().items() for name, group in section["groups"].items() for e in group]
    return "\n".join(f"- [{v}] {name}: {e}" for v, name, e in rows if pattern.search(e)) or "No entries match."


if __name__ == "__main__":
    server.serve()
