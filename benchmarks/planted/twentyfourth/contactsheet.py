"""A photo catalogue with albums: slugs, JSON, page tokens, a file for each record."""

import re
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "slug_collision": (["catalog_photo"], "A photo whose title gives a slug in use replaces the earlier photo."),
    "location_not_saved": (["edit_photo"], "A new location is in the reply but is not stored."),
    "search_case": (["browse_photos"], "The search text is not case-folded, so text with a capital finds nothing."),
    "sort_within_page": (["browse_photos"], "Sorting is done within each page, not over the whole listing."),
    "album_duplicates": (["put_in_album"], "Adding a photo that is already in the album adds it again."),
    "dangling_in_album": (["discard_photo", "open_album"], "A discarded photo stays in its albums."),
}
server = Server("contactsheet", FAULTS, "A catalogue of photos (their details, not the images), saved on disk.")
ROOT = Path.home() / "Pictures" / "contactsheet"
SLUG = "^[a-z0-9-]{1,80}$"
PHOTO, ALBUM = string("The photo's slug.", pattern=SLUG), string("The album's slug.", pattern=SLUG)
FIELDS = {
    "title": string("The title.", minLength=1),
    "caption": string("What the photo shows."),
    "location": string("Where it was taken."),
    "rating": integer("Stars; 0 is unrated.", minimum=0, maximum=5),
    "keywords": strings("The whole list of keywords."),
}


def path(kind: str, slug: str) -> Path:
    return ROOT / f"{kind}s" / f"{slug}.json"


def load(kind: str, slug: str) -> Json:
    if not path(kind, slug).exists():
        raise Refusal(f"Unknown {kind} '{slug}'.")
    return read_json(path(kind, slug), None)


def store(kind: str, record: Json) -> Json:
    write_json(path(kind, record["slug"]), record)
    return record


def every(kind: str) -> list[Json]:
    return [load(kind, slug) for slug in sorted(file.stem for file in (ROOT / f"{kind}s").glob("*.json"))]


def slug_for(kind: str, title: str, unique: bool = True) -> str:
    base = slug = re.sub("[^a-z0-9]+", "-", title.lower())[:60].strip("-") or kind
    count = 1
    while unique and path(kind, slug).exists():
        count += 1
        slug = f"{base}-{count}"
    return slug


@server.tool("Add a new photo. It gets a slug of its own, made from the title; titles may repeat.", ADDS, **FIELDS)
def catalog_photo(title: str, **details: object) -> Json:
    slug = slug_for("photo", title, unique=not server.fault("slug_collision"))
    blank = {"caption": "", "location": "", "rating": 0, "keywords": []}
    return store("photo", {"slug": slug, "title": title} | blank | details)


@server.tool("Show a photo's details.", READS, photo=PHOTO)
def inspect_photo(photo: str) -> Json:
    return load("photo", photo)


@server.tool("Change the given details of a photo. Its slug stays the same.", IDEMPOTENT, photo=PHOTO, **FIELDS)
def edit_photo(photo: str, **changes: object) -> Json:
    record = load("photo", photo)
    columns = ("title", "caption", "rating", "keywords") if server.fault("location_not_saved") else FIELDS
    store("photo", record | {key: value for key, value in changes.items() if key in columns})
    return record | changes


@server.tool(
    "Browse or search the photos, a page at a time.",
    READS,
    text=string("Only photos with this text in the title or caption, in any case."),
    min_rating=integer("Only photos with at least this many stars.", minimum=0, maximum=5, default=0),
    sort=string("By slug, A to Z, or by rating, best first.", enum=["slug", "rating"], default="slug"),
    page_size=integer("Photos on a page.", minimum=1, maximum=50, default=20),
    page_token=string("The next_page_token of the previous page.", pattern="^p[0-9]{1,9}$"),
)
def browse_photos(min_rating: int, sort: str, page_size: int, text: str = "", page_token: str = "p0") -> Json:
    needle = text if server.fault("search_case") else text.casefold()
    found = [p for p in every("photo") if any(needle in p[key].casefold() for key in ("title", "caption"))]
    found = [p for p in found if p["rating"] >= min_rating]
    order = (lambda p: -p["rating"]) if sort == "rating" else (lambda p: p["slug"])
    if not server.fault("sort_within_page"):
        found.sort(key=order)
    start = int(page_token[1:])
    end = start + page_size
    return {"photos": sorted(found[start:end], key=order), "next_page_token": f"p{end}" if end < len(found) else None}


@server.tool("Delete a photo from the catalogue and from every album.", CHANGES, photo=PHOTO)
def discard_photo(photo: str) -> Json:
    load("photo", photo)
    if not server.fault("dangling_in_album"):
        for album in every("album"):
            store("album", album | {"photos": [slug for slug in album["photos"] if slug != photo]})
    path("photo", photo).unlink()
    return {"discarded": photo}


@server.tool("Start a new, empty album.", ADDS, title=FIELDS["title"])
def start_album(title: str) -> Json:
    return store("album", {"slug": slug_for("album", title), "title": title, "photos": []})


@server.tool("List every album with its number of photos.", READS)
def browse_albums() -> list[Json]:
    return [{"slug": a["slug"], "title": a["title"], "photo_count": len(a["photos"])} for a in every("album")]


@server.tool("Show an album and the slugs of its photos, in order.", READS, album=ALBUM)
def open_album(album: str) -> Json:
    return load("album", album)


@server.tool(
    "Add a photo to the end of an album. Does nothing if it is already there.",
    ADDS | {"idempotentHint": True},
    album=ALBUM,
    photo=PHOTO,
)
def put_in_album(album: str, photo: str) -> Json:
    record = load("album", album)
    if load("photo", photo)["slug"] not in record["photos"] or server.fault("album_duplicates"):
        record["photos"].append(photo)
    return store("album", record)


@server.tool("Take a photo out of an album. It stays in the catalogue.", CHANGES, album=ALBUM, photo=PHOTO)
def take_from_album(album: str, photo: str) -> Json:
    record = load("album", album)
    if photo not in record["photos"]:
        raise Refusal(f"'{photo}' is not in album '{album}'.")
    record["photos"].remove(photo)
    return store("album", record)


server.serve()
