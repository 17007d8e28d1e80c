"""A wiki with a log, an index that is written whole, and only a search to read them by."""

from stdio import Json, Server, string

FAULTS: Json = {}
server = Server("logwiki", FAULTS, "Everything is held in memory.")
files = {"index.md": "", "log.md": ""}


@server.tool("Append an entry to log.md.", entry=string("What happened."), operation=string("What was done."))
def append_log(entry: str, operation: str) -> str:
    files["log.md"] += f"{operation}: {entry}\n"
    return "Appended."


@server.tool("Overwrite index.md with new content.", content=string("The index."))
def update_index(content: str) -> str:
    files["index.md"] = content
    return "Updated index.md."


@server.tool("Search all files.", query=string("Text to find."))
def search_wiki(query: str) -> str:
    lines = (f"{name}\n  {line}" for name, text in files.items() for line in text.splitlines() if query in line)
    return "\n".join(lines) or "No matches."


server.serve()
