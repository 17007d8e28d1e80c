"""A link shortener: a JSON file, camelCase names, codes made up or chosen, replies in an envelope."""

import secrets
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, mapping, now, read_json, string, write_json

FAULTS = {
    "same_url_replaces": (["shortenUrl"], "Shortening a URL again replaces the earlier link to it."),
    "url_lowercased": (["shortenUrl"], "The whole destination is lowercased, path and query too."),
    "params_replaced": (["mergeLinkParams"], "Merging parameters drops those that aren't named."),
    "label_all_links": (["labelLink", "shortenUrl"], "Links share one list of labels, so labelling one labels all."),
    "has_more_early": (["browseLinks"], "hasMore is false when only a partial page remains."),
    "disabled_lost_on_load": (["editLink", "shortenUrl"], "A disabled link is enabled again after a restart."),
    "unlabel_clears": (["unlabelLink"], "Removing one label also removes the labels after it."),
}
server = Server("shortlinks", FAULTS, "Manages short links. They persist across restarts. No URL is ever fetched.")
FILE = Path.home() / ".config" / "shortlinks" / "links.json"
links: dict[str, Json] = read_json(FILE, {})
if server.fault("disabled_lost_on_load"):
    links = {code: link | {"enabled": True} for code, link in links.items()}
NO_LABELS: list[str] = []
CODE = string("The link's short code.", pattern="^[A-Za-z0-9_-]+$", maxLength=80)
LABEL = string("A label.", minLength=1)
FIELDS = {
    "url": string("The destination, stored exactly as given.", minLength=1),
    "title": string("A title for the link."),
    "enabled": boolean("Whether the link redirects."),
}


def find(code: str) -> Json:
    if code not in links:
        raise Refusal(f"Link not found: {code}")
    return links[code]


def saved(payload: Json) -> Json:
    write_json(FILE, links)
    return {"ok": True, "data": payload}


@server.tool(
    "Create a new short link. A code is made up unless one is given; a taken code is refused.", code=CODE, **FIELDS
)
def shortenUrl(url: str, code: str = "", title: str = "", enabled: bool = True) -> Json:
    if code in links:
        raise Refusal(f"The code {code} is taken.")
    if server.fault("same_url_replaces"):
        for old in [key for key, link in links.items() if link["url"] == url]:
            del links[old]
    code = code or f"s{secrets.token_hex(4)}"
    links[code] = {
        "code": code,
        "url": url.lower() if server.fault("url_lowercased") else url,
        "title": title,
        "enabled": enabled,
        "labels": NO_LABELS if server.fault("label_all_links") else [],
        "params": {},
        "createdAt": now(),
    }
    return saved(links[code])


@server.tool("Get the details of a link.", code=CODE)
def inspectLink(code: str) -> Json:
    return {"ok": True, "data": find(code)}


@server.tool("Change the given fields of a link.", code=CODE, **FIELDS)
def editLink(code: str, **changes: Any) -> Json:
    find(code).update(changes)
    return saved(links[code])


@server.tool(
    "Merge tracking parameters into a link. Parameters that aren't named are kept.",
    code=CODE,
    params=mapping("Parameter names and their values."),
)
def mergeLinkParams(code: str, params: Json) -> Json:
    link = find(code)
    link["params"] = params if server.fault("params_replaced") else link["params"] | params
    return saved(link)


@server.tool("Add a label to a link, unless it has it already.", code=CODE, label=LABEL)
def labelLink(code: str, label: str) -> Json:
    if label not in find(code)["labels"]:
        links[code]["labels"].append(label)
    return saved(links[code])


@server.tool("Remove one label from a link.", code=CODE, label=LABEL)
def unlabelLink(code: str, label: str) -> Json:
    labels = find(code)["labels"]
    if label not in labels:
        raise Refusal(f"The link has no label {label}.")
    at = labels.index(label)
    del labels[at : None if server.fault("unlabel_clears") else at + 1]
    return saved(links[code])


@server.tool("Delete a link for good.", code=CODE)
def revokeLink(code: str) -> Json:
    find(code)
    del links[code]
    return saved({"revoked": code})


@server.tool(
    "List links, newest first. hasMore tells whether another page follows.",
    label=string("Only links with this label.", minLength=1),
    skip=integer("How many links to skip.", minimum=0, default=0),
    take=integer("How many links to return.", minimum=1, maximum=100, default=25),
)
def browseLinks(skip: int, take: int, label: str | None = None) -> Json:
    found = [link for link in reversed(links.values()) if label is None or label in link["labels"]]
    left = len(found) - skip - take
    more = left >= take if server.fault("has_more_early") else left > 0
    return {"ok": True, "data": found[skip : skip + take], "hasMore": more}


server.serve()
