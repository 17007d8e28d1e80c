"""A teacher's lesson plans, a JSON file each in the working folder: names as ids, plain text, some annotations."""

import re
from hashlib import sha256
from pathlib import Path

from stdio import CHANGES, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "titles_collide": (["draft_plan"], "Titles that differ only in case or punctuation overwrite each other's file."),
    "range_ends_early": (["read_plan"], "The range leaves out to_line, which is said to be included."),
    "append_glues_lines": (["extend_plan"], "The new text is joined to the last line instead of starting a new one."),
    "reword_replaces_all": (["reword_plan"], "Every occurrence is replaced, not only the first."),
    "search_is_regex": (["find_in_plans"], "The phrase is used as a regular expression: brackets fail or miss."),
    "retitle_keeps_old": (["retitle_plan"], "The plan stays under its old title too."),
    "extend_drops_subject": (["extend_plan"], "Adding text to a plan clears its subject."),
}
server = Server("lessonplans", FAULTS, "Lesson plans, saved in the folder lesson-plans.")
FOLDER = Path("lesson-plans")
TITLE = string("The plan's title. Case and punctuation count.", minLength=1, maxLength=200)


def path_of(title: str) -> Path:
    key = re.sub(r"\W+", "-", title.lower()).strip("-") if server.fault("titles_collide") else title
    return FOLDER / f"{sha256(key.encode()).hexdigest()[:20]}.json"


def plans() -> dict[str, Json]:
    found = [read_json(path, None) for path in FOLDER.glob("*.json")]
    return {plan["title"]: plan for plan in sorted(found, key=lambda plan: plan["title"])}


def load(title: str) -> Json:
    if plan := plans().get(title):
        return plan
    raise Refusal(f"No plan is titled: {title}")


def save_new(plan: Json) -> None:
    if plan["title"] in plans():
        raise Refusal(f"A plan is already titled: {plan['title']}")
    write_json(path_of(plan["title"]), plan)


@server.tool(
    "Write a new lesson plan. Never overwrites: fails if the title exists.",
    title=TITLE,
    text=string("The plan itself, on any number of lines."),
    subject=string("The school subject.", default=""),
)
def draft_plan(title: str, text: str, subject: str) -> str:
    save_new({"title": title, "subject": subject, "text": text})
    return f"Saved plan: {title}"


@server.tool("List every plan's title, with its subject in brackets.", READS)
def list_plans() -> str:
    return "\n".join(f"{title} [{plan['subject']}]" for title, plan in plans().items()) or "No plans yet."


@server.tool(
    "Read the text of a plan, whole or a range of lines.",
    READS,
    title=TITLE,
    from_line=integer("The first line to return, counted from 1.", minimum=1, default=1),
    to_line=integer("The last line to return, inclusive. By default the end.", minimum=1),
)
def read_plan(title: str, from_line: int, to_line: int | None = None) -> str:
    if to_line and server.fault("range_ends_early"):
        to_line -= 1
    return "\n".join(load(title)["text"].split("\n")[from_line - 1 : to_line])


@server.tool("Append text to a plan, starting on a new line.", title=TITLE, text=string("What to add.", minLength=1))
def extend_plan(title: str, text: str) -> str:
    plan = load(title)
    if plan["text"] and not plan["text"].endswith("\n") and not server.fault("append_glues_lines"):
        plan["text"] += "\n"
    plan["text"] += text
    if server.fault("extend_drops_subject"):
        plan["subject"] = ""
    write_json(path_of(title), plan)
    return f"Extended plan: {title}"


@server.tool(
    "Replace the first occurrence of a passage in a plan. Later occurrences stay.",
    title=TITLE,
    old_text=string("The exact passage to replace.", minLength=1),
    new_text=string("What to put there."),
)
def reword_plan(title: str, old_text: str, new_text: str) -> str:
    plan = load(title)
    if old_text not in plan["text"]:
        raise Refusal("The plan does not contain that passage.")
    plan["text"] = plan["text"].replace(old_text, new_text, -1 if server.fault("reword_replaces_all") else 1)
    write_json(path_of(title), plan)
    return f"Replaced 1 passage in: {title}"


@server.tool("Rename a plan. Fails if the new title exists.", title=TITLE, new_title=TITLE)
def retitle_plan(title: str, new_title: str) -> str:
    save_new(load(title) | {"title": new_title})
    if path_of(title) != path_of(new_title) and not server.fault("retitle_keeps_old"):
        path_of(title).unlink()
    return f"Renamed to: {new_title}"


@server.tool("Name the plans whose text contains a phrase.", READS, phrase=string("Literal text.", minLength=1))
def find_in_plans(phrase: str) -> str:
    pattern = re.compile(phrase if server.fault("search_is_regex") else re.escape(phrase), re.IGNORECASE)
    return "\n".join(title for title, plan in plans().items() if pattern.search(plan["text"])) or "No matches."


@server.tool("Delete a plan for good.", CHANGES, title=TITLE)
def scrap_plan(title: str) -> str:
    load(title)
    path_of(title).unlink()
    return f"Deleted plan: {title}"


server.serve()
