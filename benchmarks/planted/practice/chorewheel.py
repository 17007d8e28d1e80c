"""Chores in memory, with designs that only look like faults. Each is named in a comment."""

import itertools
import re
from collections import Counter
from typing import Any

from stdio import Json, Refusal, Server, integer, string

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("chorewheel", FAULTS, "Chores are held in memory.")
chores: dict[str, Json] = {}
tags: dict[str, Json] = {}
ids = itertools.count(1)
ID, TITLE, ROOM = string("The chore's id."), string("What to do.", minLength=1), string("Where.", enum=["hall", "yard"])


def find(chore_id: str) -> Json:
    if chore_id not in chores:
        raise Refusal(f"There is no chore {chore_id}.")
    return chores[chore_id]


def shown(chore: Json) -> Json:
    return chore | {"tags": [tags[name] for name in chore["tags"] if name in tags]}


@server.tool("Add a chore.", title=TITLE, room=ROOM, effort=integer("How hard it is."), rank=integer("Its rank."))
def add_chore(title: str, room: str = "hall", effort: int = 1, rank: int = 0) -> Json:
    id, slug = f"c{next(ids)}", re.sub(r"\W+", "-", title)
    # The effort is clamped to a range that the schema doesn't give. A rank of 0 is none, as update_chore explains.
    fields = {"effort": min(max(effort, 0), 5), "rank": rank or None, "tags": [], "claim": None}
    chores[id] = {"id": id, "slug": slug, "title": title, "room": room, **fields}
    return shown(chores[id])


@server.tool("Get a chore.", chore_id=ID)
def get_chore(chore_id: str) -> Json:
    return shown(find(chore_id))


@server.tool("List the chores.")
def list_chores() -> list[Json]:
    return [shown(chore) for chore in chores.values()]


@server.tool("Show the chore that a text refers to.", text=string("An id, or a part of a slug.", minLength=1))
def show_match(text: str) -> list[Json]:
    # The slug stays when the title changes.
    return [shown(chore) for chore in chores.values() if text == chore["id"] or text in chore["slug"]]


@server.tool("Get a summary.")
def get_summary() -> Json:
    # The total is of the chores, which each grouping counts once.
    def by(field: str) -> list[Json]:
        return [{field: value, "count": n} for value, n in Counter(own[field] for own in chores.values()).items()]

    return {"total": len(chores), "by_title": by("title"), "by_room": by("room")}


@server.tool("Change a chore. Rank 0 means unchanged.", chore_id=ID, title=TITLE, rank=integer("Its rank."))
def update_chore(chore_id: str, **changes: Any) -> Json:
    find(chore_id).update({name: value for name, value in changes.items() if value})
    return get_chore(chore_id)


@server.tool("Claim a chore.", chore_id=ID, person=string("Who does it."), terms=string("On what terms."))
def claim_chore(chore_id: str, person: str, terms: str = "") -> Json:
    # A new claim has its own terms, or none.
    find(chore_id)["claim"] = {"person": person, "terms": terms}
    return get_chore(chore_id)


@server.tool("Add a tag to a chore.", chore_id=ID, name=string("The tag's name.", minLength=1))
def add_tag(chore_id: str, name: str) -> Json:
    # Chores share a tag of one name.
    chore = find(chore_id)
    chore["tags"] = list(dict.fromkeys([*chore["tags"], name]))
    return tags.setdefault(name, {"tag_id": f"t{next(ids)}", "name": name})


@server.tool("Delete a tag.", tag_id=string("The tag's id."))
def delete_tag(tag_id: str) -> Json:
    for name in [name for name, tag in tags.items() if tag["tag_id"] == tag_id]:
        return {"deleted": tags.pop(name)["tag_id"]}
    raise Refusal(f"There is no tag {tag_id}.")


if __name__ == "__main__":
    server.serve()
