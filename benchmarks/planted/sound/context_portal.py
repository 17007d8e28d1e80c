"""Project memory for coding agents: decisions, a glossary, open questions and the current focus."""

from pathlib import Path

from stdio import Json, Refusal, Server, integer, now, read_json, string, write_json

FAULTS = {}
server = Server("context-portal", FAULTS, "Call briefing at the start of a session.")
FILE = Path.home() / ".context_portal" / "context.json"
MOVES = {
    "accept": ("proposed", "accepted"),
    "reject": ("proposed", "rejected"),
    "supersede": ("accepted", "superseded"),
}


def load() -> Json:
    return read_json(FILE, {"decisions": {}, "questions": {}, "glossary": {}, "focus": []})


def need(**values: str) -> None:
    if missing := [name for name, value in values.items() if not value.strip()]:
        raise Refusal(f"Missing for this action: {', '.join(missing)}")


def pick(table: Json, key: str) -> Json:
    need(id=key)
    if key not in table:
        raise Refusal(f"Not found: {key}")
    return table[key]


def section(title: str, lines: list[str]) -> str:
    return "\n".join([f"## {title}", *([f"- {line}" for line in lines] or ["_Nothing here._"])])


def saved(data: Json, message: str) -> str:
    write_json(FILE, data)
    return f"✅ {message}"


@server.tool(
    "Keep the decision log. A proposed decision is accepted or rejected; an accepted one can be superseded by "
    "another accepted one. Decisions are never deleted.",
    action=string("Operation", enum=["propose", "show", "list", *MOVES]),
    id=string("Decision id, such as ADR-001"),
    title=string("One-line summary (propose)", maxLength=160),
    rationale=string("Why (propose)"),
    by=string("Id of the replacing decision (supersede)"),
    status=string("Filter (list)", enum=["proposed", "accepted", "rejected", "superseded"]),
)
def decisions(action: str, id: str = "", title: str = "", rationale: str = "", by: str = "", status: str = "") -> str:
    data = load()
    log = data["decisions"]
    if action == "list":
        rows = [(key, item) for key, item in log.items() if status in ("", item["status"])]
        return section("Decisions", [f"**{key}** [{item['status']}] {item['title']}" for key, item in rows])
    if action == "propose":
        need(title=title)
        id = f"ADR-{len(log) + 1:03}"
        log[id] = {"title": title, "rationale": rationale, "status": "proposed", "date": now()[:10]}
        return saved(data, f"Proposed **{id}**: {title}")
    item = pick(log, id)
    if action == "show":
        state = item["status"] + (f" by {item['by']}" if "by" in item else "")
        return f"# {id}: {item['title']}\n\n**Status:** {state}\n**Date:** {item['date']}\n\n{item['rationale']}"
    before, after = MOVES[action]
    if item["status"] != before:
        raise Refusal(f"{id} is {item['status']}; only {before} decisions can be {after}.")
    if action == "supersede":
        need(by=by)
        if by == id or pick(log, by)["status"] != "accepted":
            raise Refusal("The replacement must be another accepted decision.")
        item["by"] = by
    item["status"] = after
    return saved(data, f"**{id}** is now {after}.")


@server.tool(
    "Track questions. Only an open question can be answered; reopening one discards its answer.",
    action=string("Operation", enum=["ask", "answer", "reopen", "list"]),
    id=string("Question id, such as Q-1 (answer, reopen)"),
    text=string("The question (ask) or the answer (answer)"),
)
def questions(action: str, id: str = "", text: str = "") -> str:
    data = load()
    asked = data["questions"]
    if action == "list":
        lines = [f"**{key}** {item['text']} → {item['answer'] or '_open_'}" for key, item in asked.items()]
        return section("Questions", lines)
    if action != "reopen":
        need(text=text)
    if action == "ask":
        id = f"Q-{len(asked) + 1}"
        asked[id] = {"text": text, "answer": ""}
        return saved(data, f"Logged **{id}**: {text}")
    item = pick(asked, id)
    if bool(item["answer"]) == (action == "answer"):
        raise Refusal(f"{id} is already {'answered' if item['answer'] else 'open'}.")
    item["answer"] = text if action == "answer" else ""
    return saved(data, f"**{id}** is {'answered' if item['answer'] else 'open again'}.")


@server.tool(
    "Project glossary. Terms are case-insensitive, and defining a known term replaces its definition.",
    action=string("Operation", enum=["define", "lookup", "drop", "list"]),
    term=string("The term", maxLength=80),
    definition=string("Its meaning (define)"),
)
def glossary(action: str, term: str = "", definition: str = "") -> str:
    data, key = load(), term.casefold()
    terms = data["glossary"]
    if action == "list":
        return section("Glossary", [f"**{name}**: {meaning}" for _, (name, meaning) in sorted(terms.items())])
    need(term=term)
    if action == "define":
        need(definition=definition)
        terms[key] = [term, definition]
        return saved(data, f"Defined **{term}**.")
    if key not in terms:
        raise Refusal(f"'{term}' is not in the glossary.")
    if action == "lookup":
        return f"**{terms[key][0]}**: {terms[key][1]}"
    return saved(data, f"Dropped **{terms.pop(key)[0]}**.")


@server.tool(
    "What is being worked on now. The history keeps the last ten entries, newest first.",
    action=string("Operation", enum=["set", "get", "history"]),
    text=string("The new focus (set)"),
)
def focus(action: str, text: str = "") -> str:
    data = load()
    if action == "set":
        need(text=text)
        data["focus"] = [{"text": text, "at": now()}, *data["focus"]][:10]
        return saved(data, f"Focus: {text}")
    entries = data["focus"][:1] if action == "get" else data["focus"]
    return section("Focus", [f"{entry['text']} ({entry['at']})" for entry in entries])


@server.tool("Search decisions, questions and the glossary for a phrase.", query=string("The phrase", minLength=1))
def search_context(query: str) -> str:
    data = load()
    entries = [(key, item["title"], item["rationale"]) for key, item in data["decisions"].items()]
    entries += [(key, item["text"], item["answer"]) for key, item in data["questions"].items()]
    entries += [("glossary", name, meaning) for name, meaning in data["glossary"].values()]
    lines = [f"**{key}** {head}" for key, head, body in entries if query.casefold() in f"{head}\n{body}".casefold()]
    return section(f"Matches ({len(lines)})", lines)


@server.tool(
    "Summarize the current focus, the newest accepted decisions and the open questions.",
    max_decisions=integer("How many decisions to include", minimum=1, maximum=50, default=5),
)
def briefing(max_decisions: int) -> str:
    data = load()
    accepted = [f"**{key}** {item['title']}" for key, item in data["decisions"].items() if item["status"] == "accepted"]
    waiting = [f"**{key}** {item['text']}" for key, item in data["questions"].items() if not item["answer"]]
    parts = [focus("get"), section("Decisions", accepted[::-1][:max_decisions]), section("Open questions", waiting)]
    return "\n\n".join(parts)


server.serve()
