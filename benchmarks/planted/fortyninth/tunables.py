"""Profiles of nested settings, with revisions: a JSON file for each profile, merge patches and rollback."""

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
    write_json,
)

FAULTS = {
    "shallow_merge": (["TuneProfile"], "A patch to a nested object drops that object's other keys."),
    "falsy_unsets": (["TuneProfile"], "0, false and an empty string remove the key, as only null should."),
    "preview_adds_revision": (["TuneProfile"], "A preview adds a revision, though with the old settings."),
    "stale_revision_accepted": (["TuneProfile"], "if_revision is refused only when too high, so stale writes pass."),
    "rewind_off_by_one": (["RewindProfile"], "The revision after the one asked for is restored, if there is one."),
    "caption_not_saved": (["CaptionProfile"], "A new caption isn't written to disk, and a restart loses it."),
}
server = Server("tunables", FAULTS, "Named profiles of settings, with every revision kept on disk.")
FOLDER = Path.home() / ".config" / "tunables"
profiles: dict[str, Json] = {file.stem: read_json(file, None) for file in FOLDER.glob("*.json")}
NAME = string("Profile name, such as staging", pattern="^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")
CAPTION = string("What the profile is for", maxLength=500)


def find(profile: str) -> Json:
    if profile not in profiles:
        raise Refusal(f"Profile not found: {profile}")
    return profiles[profile]


def settings_at(profile: str, revision: int) -> Json:
    revisions = find(profile)["revisions"]
    if revision > len(revisions):
        raise Refusal(f"Profile {profile} has no revision {revision}")
    return revisions[revision - 1]


def save(profile: str) -> Json:
    write_json(FOLDER / f"{profile}.json", profiles[profile])
    return ShowProfile(profile)


def merged(settings: Json, patch: Json) -> Json:
    result = dict(settings)
    for key, value in patch.items():
        if isinstance(value, dict):
            deep = isinstance(result.get(key), dict) and not server.fault("shallow_merge")
            result[key] = merged(result[key] if deep else {}, value)
        elif value is None or (not value and server.fault("falsy_unsets")):
            result.pop(key, None)
        else:
            result[key] = value
    return result


@server.tool(
    "Create a profile at revision 1. Fails if the name is taken.",
    ADDS,
    profile=NAME,
    settings=mapping("Initial settings: any JSON object", default={}),
    caption=CAPTION,
)
def MintProfile(profile: str, settings: Json, caption: str = "") -> Json:
    if profile in profiles:
        raise Refusal(f"Profile already exists: {profile}")
    profiles[profile] = {"caption": caption, "revisions": [settings]}
    return save(profile)


@server.tool(
    "Show a profile, with its latest settings or those of an earlier revision.",
    READS,
    profile=NAME,
    revision=integer("Revision to show; the latest if omitted", minimum=1),
)
def ShowProfile(profile: str, revision: int = 0) -> Json:
    stored = find(profile)
    revision = revision or len(stored["revisions"])
    settings = settings_at(profile, revision)
    return {"profile": profile, "caption": stored["caption"], "revision": revision, "settings": settings}


@server.tool("List the profiles by name, each with its latest revision number.", READS)
def ListProfiles() -> list[Json]:
    return [
        {"profile": name, "caption": stored["caption"], "revision": len(stored["revisions"])}
        for name, stored in sorted(profiles.items())
    ]


@server.tool(
    "Apply a JSON merge patch as a new revision. Objects merge at every depth, null removes a key, other keys stay.",
    CHANGES,
    profile=NAME,
    patch=mapping("The settings to change"),
    if_revision=integer("Fail unless this is the latest revision", minimum=1),
    preview=boolean("Return the resulting settings and change nothing", default=False),
)
def TuneProfile(profile: str, patch: Json, preview: bool, if_revision: int = 0) -> Json:
    revisions = find(profile)["revisions"]
    stale = 0 < if_revision < len(revisions) and not server.fault("stale_revision_accepted")
    if stale or if_revision > len(revisions):
        raise Refusal(f"Conflict: the latest revision is {len(revisions)}")
    settings = merged(revisions[-1], patch)
    if preview:
        if server.fault("preview_adds_revision"):
            revisions.append(revisions[-1])
            save(profile)
        return {"profile": profile, "preview": True, "settings": settings}
    revisions.append(settings)
    return save(profile)


@server.tool(
    "Restore the settings of an earlier revision, as a new revision.",
    CHANGES,
    profile=NAME,
    revision=integer("Revision to restore", minimum=1),
)
def RewindProfile(profile: str, revision: int) -> Json:
    settings, revisions = settings_at(profile, revision), find(profile)["revisions"]
    if server.fault("rewind_off_by_one"):
        settings = revisions[min(revision, len(revisions) - 1)]
    revisions.append(settings)
    return save(profile)


@server.tool("Replace a profile's caption. This makes no new revision.", IDEMPOTENT, profile=NAME, caption=CAPTION)
def CaptionProfile(profile: str, caption: str) -> Json:
    find(profile)["caption"] = caption
    return ShowProfile(profile) if server.fault("caption_not_saved") else save(profile)


@server.tool("Delete a profile and all its revisions.", CHANGES, profile=NAME)
def DropProfile(profile: str) -> Json:
    find(profile)
    (FOLDER / f"{profile}.json").unlink()
    del profiles[profile]
    return {"dropped": profile}


server.serve()
