"""A memory with overviews: a brief, a dashboard, statistics, a story, and a task that is the current one."""

from stdio import Json, Server, integer, string

FAULTS: Json = {}
server = Server("briefing", FAULTS, "Everything is held in memory.")
facts: list[Json] = []
SUBJECT = string("", default="user")
LIMIT = integer("", default=10)


@server.tool("Add a fact.", project=string(""), subject=string(""), value=string(""), evidence=integer("", default=1))
def add_fact(project: str, subject: str, value: str, evidence: int) -> Json:
    facts.append({"id": len(facts) + 1, "project": project, "subject": subject, "value": value})
    facts[-1]["evidence"] = max(1, evidence)
    return facts[-1]


@server.tool("List the facts.")
def list_facts() -> Json:
    return {"facts": facts}


@server.tool("Mark the current fact as settled, with a summary.", result=string("", default=""))
def settle_fact(result: str) -> Json:
    for fact in facts[-1:]:
        fact["value"] = f"Settled. {result}"
    return {"settled": bool(facts)}


@server.tool("An index of all projects, and the facts of one.", project=string(""))
def get_brief(project: str = "") -> str:
    index = [f"- {name}" for name in dict.fromkeys(fact["project"] for fact in facts)]
    return "\n".join([*index, *(fact["value"] for fact in facts if fact["project"] == project)])


@server.tool("Show a dashboard with recent facts.", subject=SUBJECT, limit=LIMIT)
def show_dashboard(subject: str, limit: int) -> Json:
    about_it = sum(fact["subject"] == subject for fact in facts)
    return {"subject": subject, "about_it": about_it, "recent": facts[::-1][: max(0, limit)]}


@server.tool("Get statistics.")
def get_statistics() -> Json:
    return {"subjects": [{"subject": fact["subject"]} for fact in facts], "extractions": {"total": 0}}


@server.tool("Show how the facts came about.", limit=integer("The most transitions to tell", default=200))
def show_story(limit: int) -> Json:
    return {"transitions": [][:limit], "open": [{"value": fact["value"]} for fact in facts]}


@server.tool(
    "Search the facts.",
    query=string("Text to find"),
    project=string("Your project name, which only marks what is your own"),
    limit=LIMIT,
)
def search_facts(query: str, limit: int, project: str = "") -> Json:
    pages = [{"page": fact["project"]} for fact in facts if query in fact["project"]]
    hits = [fact | {"is_yours": fact["project"] == project} for fact in facts if query in str(fact)]
    return {"hits": [*pages, *hits][: max(0, limit)]}


server.serve()
