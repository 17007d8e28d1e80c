"""A hiring pipeline for one session, held in memory and shown as Markdown."""

import re
from itertools import count
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string, strings

FAULTS = {
    "feedback_replaces": (["leave_feedback"], "New feedback replaces the candidate's earlier feedback."),
    "source_dropped": (["add_applicant"], "The source is accepted but never stored."),
    "experience_as_text": (["pipeline"], "Years of experience are sorted as text, so 9 ranks above 12."),
    "filters_or": (["pipeline"], "With both a role and a stage, candidates who match either are shown."),
    "bulk_half_done": (["move_to_stage"], "A move with an unknown id fails, but the ids before it have moved."),
    "slug_collision": (["open_role"], "Opening a role whose title gives the same slug replaces the earlier role."),
}
server = Server("shortlist", FAULTS, "A scratch hiring pipeline. Nothing is saved: data lasts for this session only.")
STAGES = ["applied", "screening", "interview", "offer", "hired", "rejected"]
ROLE, CANDIDATE = string("Role id", minLength=1), string("Candidate id, such as C-101", minLength=1)
STAGE = string("Pipeline stage", enum=STAGES)
DETAILS = {
    "name": string("Full name", minLength=1),
    "email": string("Email address"),
    "years_experience": integer("Years of experience", minimum=0, maximum=70),
    "source": string("Where the candidate came from, such as a referral"),
}
roles: dict[str, Json] = {}
candidates: dict[str, Json] = {}
numbers = count(101)


def pick(table: dict[str, Json], id: str) -> Json:
    if id not in table:
        raise Refusal(f"No {'role' if table is roles else 'candidate'} with id `{id}`.")
    return table[id]


def card(person: Json) -> str:
    fields = ["id", "role", "stage", "email", "years_experience", "source"]
    lines = [f"## {person['name']}", ""]
    lines += [f"- **{field.replace('_', ' ').capitalize()}:** {person[field]}" for field in fields if field in person]
    if person["feedback"]:
        lines += ["", "### Feedback", *(f"- {score}/5: {comment}" for score, comment in person["feedback"])]
    return "\n".join(lines)


@server.tool(
    "Open a new role to hire for, and get its id.",
    ADDS,
    title=string("Job title", minLength=1),
    team=string("Team that is hiring", minLength=1),
)
def open_role(title: str, team: str) -> str:
    id = stem = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-") or "role"
    suffixes = count(2)
    while id in roles and not server.fault("slug_collision"):
        id = f"{stem}-{next(suffixes)}"
    roles[id] = {"title": title, "team": team}
    return f"Opened **{title}** in {team}. Role id: `{id}`"


@server.tool("List the roles, with the number of candidates for each.", READS)
def list_roles() -> str:
    lines = [f"# Roles ({len(roles)})"]
    for id, role in roles.items():
        applied = sum(person["role"] == id for person in candidates.values())
        lines.append(f"- `{id}` **{role['title']}**, team: {role['team']}, candidates: {applied}")
    return "\n".join(lines)


@server.tool("Add a candidate for a role, at the applied stage.", ADDS, role_id=ROLE, **DETAILS)
def add_applicant(role_id: str, name: str, **details: Any) -> str:
    pick(roles, role_id)
    if server.fault("source_dropped"):
        details.pop("source", None)
    id = f"C-{next(numbers)}"
    candidates[id] = {"id": id, "name": name, "role": role_id, "stage": "applied", "feedback": [], **details}
    return f"Added **{name}**. Candidate id: `{id}`"


@server.tool("Show a candidate's profile and all feedback.", READS, candidate_id=CANDIDATE)
def candidate_profile(candidate_id: str) -> str:
    return card(pick(candidates, candidate_id))


@server.tool("Correct a candidate's details. Omitted fields stay.", IDEMPOTENT, candidate_id=CANDIDATE, **DETAILS)
def revise_profile(candidate_id: str, **details: Any) -> str:
    pick(candidates, candidate_id).update(details)
    return card(candidates[candidate_id])


@server.tool(
    "Move one or more candidates to a stage.",
    IDEMPOTENT,
    candidate_ids=strings("Candidate ids", minItems=1),
    stage=STAGE,
)
def move_to_stage(candidate_ids: list[str], stage: str) -> str:
    people = (pick(candidates, id) for id in candidate_ids)
    for person in people if server.fault("bulk_half_done") else list(people):
        person["stage"] = stage
    return f"Moved {len(set(candidate_ids))} candidate(s) to **{stage}**."


@server.tool(
    "Add interview feedback to a candidate's profile.",
    ADDS,
    candidate_id=CANDIDATE,
    score=integer("Score from 1 to 5", minimum=1, maximum=5),
    comment=string("What you observed", minLength=1),
)
def leave_feedback(candidate_id: str, score: int, comment: str) -> str:
    person = pick(candidates, candidate_id)
    if server.fault("feedback_replaces"):
        person["feedback"] = []
    person["feedback"].append((score, comment))
    return f"Feedback recorded for **{person['name']}**."


@server.tool(
    "List candidates. When several filters are given, all must match.",
    READS,
    role_id=ROLE,
    stage=STAGE,
    sort=string("added: oldest first. experience: most years first", enum=["added", "experience"], default="added"),
)
def pipeline(sort: str, role_id: str | None = None, stage: str | None = None) -> str:
    if role_id:
        pick(roles, role_id)
    wanted = {field: value for field, value in (("role", role_id), ("stage", stage)) if value}
    combine = any if wanted and server.fault("filters_or") else all
    people = [p for p in candidates.values() if combine(p[field] == value for field, value in wanted.items())]
    if sort == "experience":
        kind = str if server.fault("experience_as_text") else int
        people.sort(key=lambda person: kind(person.get("years_experience", -1)), reverse=True)
    lines = [f"# Candidates ({len(people)})"]
    for p in people:
        years = p.get("years_experience", "unknown")
        lines.append(f"- `{p['id']}` **{p['name']}**, role: {p['role']}, stage: {p['stage']}, years: {years}")
    return "\n".join(lines)


@server.tool("Erase a candidate and their feedback.", CHANGES, candidate_id=CANDIDATE)
def forget_candidate(candidate_id: str) -> str:
    pick(candidates, candidate_id)
    del candidates[candidate_id]
    return f"Erased `{candidate_id}`."


server.serve()
