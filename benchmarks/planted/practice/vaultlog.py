"""A vault whose readers show more than one record's fields: whole files, and events with what they replaced."""

from stdio import Json, Refusal, Server, integer, string, strings

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("vaultlog", FAULTS, "Everything is held in memory.")
projects: dict[str, Json] = {}
events: list[Json] = []
diary: list[str] = []
virtual_links: list[str] = []
NAME = string("The project's name.")


def project(name: str) -> Json:
    if name not in projects:
        raise Refusal(f"There is no project {name}.")
    return projects[name]


@server.tool("Create a project.", name=NAME, title=string("Its title."), summary=string("Its aim."), scope=string(""))
def create_project(name: str, title: str, summary: str, scope: str = "global") -> str:
    if scope != "global":
        raise Refusal("The scope must be 'global'.")
    if name in projects:
        raise Refusal(f"{name} exists.")
    projects[name] = {"name": name, "content": f"# {title}\n\n{summary}\n", "tags": []}
    events.append({"made": projects[name].copy(), "follows": events[-1]["made"] if events else None})
    return "Created."


@server.tool("Get a project.", name=NAME)
def get_project(name: str) -> Json:
    return project(name)


@server.tool("Add to a section of the diary.", section=string("Its heading."), content=string("What to add."))
def update_diary(section: str, content: str) -> Json:
    diary.append(f"{section}: {content}")
    return {"updated": True, "line": content}


@server.tool("Search the vault.", query=string("A text."), scopes=strings("Limit it to these scopes."))
def search_vault(query: str, scopes: list[str] | None = None) -> list[str]:
    texts = [*(f"{name}: {own['content']}" for name, own in projects.items()), *diary]
    return [text for text in texts if query in text and "global" in (scopes or ["global"])]


@server.tool("The most recent events.", n=integer("How many.", minimum=1, default=20))
def tail_events(n: int) -> list[Json]:
    return events[-n:]


@server.tool("Add a link.", type=string("Its type."))
def add_link(type: str) -> str:
    return "Added."


@server.tool("Add a virtual link.", type=string("Its type."))
def add_virtual_link(type: str) -> str:
    virtual_links.append(type)
    return "Added."


@server.tool("List all the virtual links.")
def list_virtual_links() -> list[str]:
    return virtual_links


if __name__ == "__main__":
    server.serve()
