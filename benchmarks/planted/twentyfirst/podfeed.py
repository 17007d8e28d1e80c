"""A podcast's episodes, chapters and RSS feed behind a single tool with an action argument."""

import inspect
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "explicit_reset": (["podcast"], "An update that leaves out explicit sets it back to false."),
    "id_from_count": (["podcast"], "After a removal, a new episode takes the id of an existing one and replaces it."),
    "duration_as_text": (["podcast"], "Sorting by duration compares the numbers as text."),
    "raw_titles": (["podcast"], "The feed does not escape titles, so one with & or < makes it invalid XML."),
    "season_zero": (["podcast"], "The season filter is ignored for season 0."),
    "chapter_unsaved": (["podcast"], "A new chapter is not saved, so a restart before the next write loses it."),
}
server = Server("podfeed", FAULTS, "Keeps a podcast's episodes on disk and renders its RSS feed.")
FILE = Path.home() / ".config" / "podfeed" / "show.json"
DEFAULTS = {"notes": "", "season": 1, "duration_seconds": 0, "explicit": False, "published": False}
EDITABLE = {"title", *DEFAULTS}
show: Json = read_json(FILE, {"last_id": 0, "episodes": {}})


def get(episode_id: int) -> Json:
    if str(episode_id) not in show["episodes"]:
        raise Refusal(f"Episode {episode_id} does not exist.")
    return show["episodes"][str(episode_id)]


def add(title: str, **fields: Any) -> Json:
    show["last_id"] = (len(show["episodes"]) if server.fault("id_from_count") else show["last_id"]) + 1
    episode = {"episode_id": show["last_id"], "title": title} | DEFAULTS | fields | {"chapters": []}
    show["episodes"][str(show["last_id"])] = episode
    write_json(FILE, show)
    return episode


def update(episode_id: int, **fields: Any) -> Json:
    episode = get(episode_id)
    if server.fault("explicit_reset"):
        fields.setdefault("explicit", False)
    episode.update(fields)
    write_json(FILE, show)
    return episode


def remove(episode_id: int) -> Json:
    get(episode_id)
    del show["episodes"][str(episode_id)]
    write_json(FILE, show)
    return {"removed": episode_id}


def add_chapter(episode_id: int, title: str, start_seconds: int) -> Json:
    episode = get(episode_id)
    episode["chapters"].append({"title": title, "start_seconds": start_seconds})
    episode["chapters"].sort(key=lambda chapter: chapter["start_seconds"])
    if not server.fault("chapter_unsaved"):
        write_json(FILE, show)
    return episode


def browse(season: int | None = None, sort_by: str = "episode_id", page: int = 1, per_page: int = 10) -> Json:
    found = list(show["episodes"].values())
    if season if server.fault("season_zero") else season is not None:
        found = [episode for episode in found if episode["season"] == season]
    as_text = sort_by == "title" or (sort_by == "duration_seconds" and server.fault("duration_as_text"))
    found.sort(key=lambda episode: str(episode[sort_by]).casefold() if as_text else episode[sort_by])
    return {"episodes": found[(page - 1) * per_page : page * per_page], "page": page, "total": len(found)}


def xml_text(text: str) -> str:
    return escape("".join(char for char in text if char in "\t\n\r" or (char >= " " and char not in "\ufffe\uffff")))


def feed() -> str:
    lines = ['<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel>']
    lines.append("<title>My show</title><link>https://example.com/</link><description>A podcast</description>")
    for episode in show["episodes"].values():
        if episode["published"]:
            title = episode["title"] if server.fault("raw_titles") else xml_text(episode["title"])
            lines += [
                f'<item><guid isPermaLink="false">{episode["episode_id"]}</guid><title>{title}</title>',
                f"<description>{xml_text(episode['notes'])}</description>",
                f"<itunes:duration>{episode['duration_seconds']}</itunes:duration>",
                f"<itunes:explicit>{str(episode['explicit']).lower()}</itunes:explicit></item>",
            ]
    return "\n".join([*lines, "</channel></rss>"])


ACTIONS = {f.__name__: f for f in (add, get, update, remove, add_chapter)} | {"list": browse, "feed": feed}


@server.tool(
    "Manage podcast episodes. Arguments that an action does not use are ignored. Actions:\n"
    "- add: create an episode (title; optionally notes, season, duration_seconds, explicit, published)\n"
    "- get: show an episode (episode_id)\n"
    "- update: change only the fields given (episode_id; any field of add)\n"
    "- remove: delete an episode (episode_id)\n"
    "- add_chapter: add a chapter mark; chapters are kept in time order (episode_id, title, start_seconds)\n"
    "- list: page through episodes (optionally season, sort_by, page, per_page)\n"
    "- feed: render the published episodes as RSS XML",
    action=string("What to do", enum=list(ACTIONS)),
    episode_id=integer("Id of the episode", minimum=1),
    title=string("Title of the episode, or of the chapter for add_chapter", minLength=1),
    notes=string("Show notes"),
    season=integer("Season number, 0 for trailers and specials. With list, only this season", minimum=0),
    duration_seconds=integer("Running time", minimum=0),
    explicit=boolean("Whether it has explicit content"),
    published=boolean("Whether it is in the feed; a new episode is not by default"),
    start_seconds=integer("Where the chapter starts", minimum=0),
    sort_by=string("Ascending sort field; titles ignore case", enum=["episode_id", "title", "duration_seconds"]),
    page=integer("Page number, from 1", minimum=1),
    per_page=integer("Episodes per page, 10 by default", minimum=1, maximum=50),
)
def podcast(action: str, **arguments: Any) -> Json | str:
    parameters = inspect.signature(ACTIONS[action]).parameters
    named = {name: parameter for name, parameter in parameters.items() if name != "fields"}
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in arguments:
            raise Refusal(f"The action {action} needs {name}.")
    used = {*named, *(EDITABLE if "fields" in parameters else ())}
    return ACTIONS[action](**{name: value for name, value in arguments.items() if name in used})


if __name__ == "__main__":
    server.serve()
