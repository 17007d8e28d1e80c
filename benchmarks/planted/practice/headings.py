"""Markdown pages, with three tools to which a section means three things."""

from stdio import Json, Refusal, Server, string

FAULTS = {"appends_at_the_end": (["append_to_section"], "The text goes to the end of the page.")}
server = Server("headings", FAULTS, "Everything is held in memory.")
pages: dict[str, Json] = {}
NAME, TEXT = string("The page's name."), string("Markdown.")


def page(name: str) -> Json:
    if name not in pages:
        raise Refusal(f"There is no page {name}.")
    return pages[name]


@server.tool("Create a page.", name=NAME, content=TEXT)
def create_page(name: str, content: str) -> str:
    if name in pages:
        raise Refusal(f"{name} exists.")
    pages[name] = {"name": name, "content": content, "section": ""}
    return "Created."


@server.tool("Read a page.", name=NAME)
def read_page(name: str) -> Json:
    return page(name)


@server.tool("Add text under a heading.", name=NAME, heading=string("Without the ##."), content=TEXT)
def append_to_section(name: str, heading: str, content: str) -> str:
    before, line, rest = page(name)["content"].partition(f"## {heading}\n")
    if not line:
        raise Refusal("There is no such heading.")
    own, mark, later = (rest, "", "") if server.fault("appends_at_the_end") else rest.partition("\n## ")
    page(name)["content"] = f"{before}{line}{own}\n{content}\n{mark}{later}"
    return "Added."


@server.tool("Add a new section at the end.", name=NAME, heading=string("Without the ##."), content=TEXT)
def add_section(name: str, heading: str, content: str) -> str:
    page(name)["content"] += f"\n## {heading}\n\n{content}\n"
    return "Added."


@server.tool("Replace a page, and file it.", name=NAME, section=string("Part of the site."), content=TEXT)
def replace_page(name: str, section: str, content: str) -> str:
    page(name).update(section=section, content=content)
    return "Replaced."


if __name__ == "__main__":
    server.serve()
