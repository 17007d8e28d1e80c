"""Links in folders, which one call creates together. Some fields count only beside another."""

import itertools
from typing import Any

from stdio import Json, Refusal, Server, string

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("linkdesk", FAULTS, "Everything is held in memory.")
folders: dict[str, Json] = {}
links: dict[str, Json] = {}
ids = itertools.count(1000)


def pick(table: dict[str, Json], id: str) -> Json:
    if id not in table:
        raise Refusal(f"There is no {id}.")
    return table[id]


@server.tool(
    "Save a link in a new folder.",
    content=string("What to save."),
    description=string("What it is about."),
    folder_description=string("About the folder, only needed if that doesn't already exist."),
    reader=string("Who is to read it.", default="bot"),
    profile=string("The profile that the bot reads it with."),
)
def save_link(content: str, reader: str, folder_description: str = "", profile: str = "", **more: Any) -> Json:
    folder, link = f"folder-{next(ids)}", f"link-{next(ids)}"
    folders[folder] = {"folder_id": folder, "description": folder_description}
    links[link] = {"link_id": link, "folder_id": folder, "content": content, "description": "", **more}
    links[link] |= {"reader": reader, "profile": profile if reader == "bot" else None}
    return {"folder_id": folder, "link_id": link}


@server.tool("List the folders.")
def list_folders() -> list[Json]:
    return list(folders.values())


@server.tool("List the links in a folder.", folder_id=string("The folder."))
def list_links(folder_id: str) -> list[Json]:
    pick(folders, folder_id)
    return [link for link in links.values() if link["folder_id"] == folder_id]


@server.tool("Edit a folder.", folder_id=string("The folder."), description=string("Its new description."))
def edit_folder(folder_id: str, description: str) -> Json:
    pick(folders, folder_id)["description"] = description
    return folders[folder_id]


@server.tool(
    "Edit a link.",
    link_id=string("The link."),
    new_content=string("The new content."),
    new_description=string("The new description, if new_content is given."),
)
def edit_link(link_id: str, new_content: str = "", new_description: str = "") -> Json:
    link = pick(links, link_id)
    if new_content:
        link |= {"content": new_content, "description": new_description or link["description"]}
    return link


if __name__ == "__main__":
    server.serve()
