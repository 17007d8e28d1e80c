"""Jottings in memory, with designs that only look like faults. Each is named in a comment."""

from stdio import Json, Server, boolean, integer, string

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("jotpad", FAULTS, "Jottings are held in memory.")
jottings: list[Json] = []
OUTPUT = string("How to answer.", enum=["json", "text"])


def shown(found: list[Json], output: str) -> list[Json] | str:
    # The output is no field of a jotting, and so no filter.
    return found if output == "json" else "\n".join(f"- {jotting['title']}" for jotting in found) or "Nothing."


@server.tool("Add a jotting.", title=string("Its title."), output=OUTPUT)
def add_jotting(title: str, output: str = "json") -> list[Json] | str:
    jottings.append({"id": len(jottings) + 1, "title": title})
    return shown(jottings[-1:], output)


@server.tool("List the jottings.", output=OUTPUT, desc=boolean("Also show each one's description."))
def list_jottings(output: str = "json", desc: bool = False) -> list[Json] | str:
    # It is no direction.
    return shown([jotting | {"description": ""} for jotting in jottings] if desc else jottings, output)


@server.tool(
    "Show the oldest jotting, with a page of its attachments.",
    page=integer("Which page.", minimum=1),
    page_size=integer("How many attachments.", minimum=1),
)
def get_context(page: int = 1, page_size: int = 10) -> Json:
    # The jotting is on every page, since the pages are of something else.
    return {"results": jottings[:1], "attachments": [], "page": page, "page_size": page_size}


if __name__ == "__main__":
    server.serve()
