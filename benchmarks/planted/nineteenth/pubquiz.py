"""Pub quiz questions in memory: short random ids, camelCase names, nested settings, JSON, no annotations."""

import copy
import re
import secrets
from typing import Any

from stdio import Json, Refusal, Server, integer, mapping, string, strings

FAULTS = {
    "shallow_clone": (
        ["cloneQuestion", "addHint"],
        "A clone shares its hints with the original, so both get new ones.",
    ),
    "scoring_replaced": (["editQuestion"], "Changing one scoring setting resets the other one to its default."),
    "empty_round_skipped": (["editQuestion"], "Setting the round to an empty string leaves the old round."),
    "points_as_text": (["browseQuestions"], "Sorting by points compares them as text, so 10 comes before 2."),
    "search_is_regex": (["browseQuestions"], "The search text is used as a regular expression, so brackets fail."),
    "discard_unknown_pops": (["discardQuestion"], "Discarding an unknown id removes the newest question."),
}
server = Server("pubquiz", FAULTS, "A scratch pad for tonight's quiz. It is held in memory and ends with the session.")
questions: list[Json] = []
USUAL = {"points": 1, "seconds": 30}
ID = string("The id of the question.", minLength=1)
FIELDS = {
    "prompt": string("What the host asks.", minLength=1),
    "answer": string("The right answer.", minLength=1),
    "roundName": string("The round that it belongs to. An empty string means no round."),
    "scoring": mapping(
        "How it is scored. A new question gives 1 point and allows 30 seconds unless set here.",
        properties={"points": integer("Points to win.", minimum=0), "seconds": integer("Time to answer.", minimum=0)},
        additionalProperties=False,
    ),
}


def find(id: str) -> Json:
    for question in questions:
        if question["id"] == id:
            return question
    raise Refusal(f"Question {id} was not found.")


def keep(question: Json) -> Json:
    questions.append(question | {"id": f"q_{secrets.token_hex(5)}"})
    return {"success": True, "data": questions[-1]}


def pose_question(prompt: str, answer: str, **more: Any) -> Json:
    question = {"prompt": prompt, "answer": answer, "roundName": "", "hints": []} | more
    return keep(question | {"scoring": USUAL | more.get("scoring", {})})


def get_question(id: str) -> Json:
    return {"success": True, "data": find(id)}


def edit_question(id: str, **changes: Any) -> Json:
    question = find(id)
    if "scoring" in changes:
        changes["scoring"] = (USUAL if server.fault("scoring_replaced") else question["scoring"]) | changes["scoring"]
    if server.fault("empty_round_skipped"):
        changes["roundName"] = changes.get("roundName") or question["roundName"]
    question.update(changes)
    return get_question(id)


def clone_question(id: str) -> Json:
    return keep(copy.copy(find(id)) if server.fault("shallow_clone") else copy.deepcopy(find(id)))


def add_hint(id: str, hint: str) -> Json:
    find(id)["hints"].append(hint)
    return get_question(id)


def browse_questions(search: str = "", sort: str = "created") -> Json:
    pattern = search if server.fault("search_is_regex") else re.escape(search)
    found = [question for question in questions if re.search(pattern, question["prompt"], re.IGNORECASE)]
    if sort == "points":
        rank = str if server.fault("points_as_text") else int
        found.sort(key=lambda question: rank(question["scoring"]["points"]))
    return {"success": True, "data": found, "count": len(found)}


def discard_question(id: str) -> Json:
    if server.fault("discard_unknown_pops") and questions:
        del questions[next((at for at, question in enumerate(questions) if question["id"] == id), -1)]
    else:
        questions.remove(find(id))
    return {"success": True}


def offer(function: Any, description: str, /, **fields: Json) -> None:
    verb, noun = function.__name__.split("_")
    function.__name__ = verb + noun.title()
    server.tool(description, **fields)(function)


offer(pose_question, "Write a new question.", **FIELDS, hints=strings("Hints, in the order to give them."))
offer(get_question, "Get one question.", id=ID)
offer(edit_question, "Edit a question. Whatever is left out stays, inside scoring too.", id=ID, **FIELDS)
offer(clone_question, "Make an independent copy of a question, with a new id.", id=ID)
offer(add_hint, "Add a hint after a question's other hints.", id=ID, hint=string("The hint.", minLength=1))
offer(
    browse_questions,
    "List the questions.",
    search=string("Only those whose prompt contains this plain text, in any case."),
    sort=string("Oldest first, or fewest points first.", enum=["created", "points"], default="created"),
)
offer(discard_question, "Delete a question.", id=ID)
server.serve()
