"""A team's directory of expertise: people, skills and mentoring, with a JSON file for each person."""

from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "disclaim_for_everyone": (["wk_skill_disclaim"], "The skill is removed from everyone who has it."),
    "offboard_by_prefix": (
        ["wk_person_offboard"],
        "An unknown handle removes the first person whose handle starts so.",
    ),
    "bio_length_is_end": (["wk_bio_read"], "length is used as the end position, so a later piece is cut short."),
    "levels_reset_on_load": (["wk_skill_claim"], "After a restart every skill is at level 1."),
    "mentor_pair_swapped": (["wk_mentor_pair"], "The mentee is recorded as the mentor's mentor."),
    "offboard_leaves_mentor": (["wk_person_offboard"], "Someone removed is still named as their mentees' mentor."),
}
server = Server("whoknows", FAULTS, "Find out who on the team knows what. Profiles persist between sessions.")
FOLDER = Path.home() / ".config" / "whoknows" / "people"
HANDLE = string("A person's exact handle, such as j.doe", pattern="^[a-z0-9][a-z0-9._-]{0,39}$")
SKILL = string("Skill name, matched exactly", minLength=1, maxLength=80)
LEVEL = integer("From 1, novice, to 5, authority", minimum=1, maximum=5)


def loaded(file: Path) -> Json:
    person = read_json(file, {})
    if server.fault("levels_reset_on_load"):
        person["skills"] = dict.fromkeys(person["skills"], 1)
    return person


people = {person["handle"]: person for person in map(loaded, FOLDER.glob("*.json"))}


def find(handle: str) -> Json:
    if handle not in people:
        raise Refusal(f"E_NO_PERSON: nobody has the handle {handle}")
    return people[handle]


def save(person: Json) -> Json:
    write_json(FOLDER / f"{person['handle']}.json", person)
    return {"result": person}


@server.tool(
    "Create a profile. The handle must be new.",
    ADDS,
    handle=HANDLE,
    name=string("Full name", minLength=1, maxLength=120),
    bio=string("Background, in free text", maxLength=20_000),
)
def wk_person_onboard(handle: str, name: str, bio: str = "") -> Json:
    if handle in people:
        raise Refusal(f"E_TAKEN: {handle} is in use")
    people[handle] = {"handle": handle, "name": name, "bio": bio, "skills": {}, "mentor": None}
    return save(people[handle])


@server.tool("Get a whole profile: name, bio, skill levels and mentor.", READS, handle=HANDLE)
def wk_person_profile(handle: str) -> Json:
    return {"result": find(handle)}


@server.tool("List everyone's handle and name, by handle.", READS)
def wk_person_roster() -> Json:
    return {"result": [{"handle": handle, "name": people[handle]["name"]} for handle in sorted(people)]}


@server.tool("Delete a profile. Anyone they mentored is left without a mentor.", CHANGES, handle=HANDLE)
def wk_person_offboard(handle: str) -> Json:
    if server.fault("offboard_by_prefix"):
        handle = next((known for known in sorted(people) if known.startswith(handle)), handle)
    find(handle)
    (FOLDER / f"{handle}.json").unlink()
    del people[handle]
    for person in people.values():
        if person["mentor"] == handle and not server.fault("offboard_leaves_mentor"):
            person["mentor"] = None
            save(person)
    return {"result": {"removed": handle}}


@server.tool(
    "Read a long bio piece by piece.",
    READS,
    handle=HANDLE,
    start=integer("Characters to skip", minimum=0, default=0),
    length=integer("Most characters to return", minimum=1, default=2000),
)
def wk_bio_read(handle: str, start: int, length: int) -> Json:
    bio = find(handle)["bio"]
    end = length if server.fault("bio_length_is_end") else start + length
    return {"result": {"text": bio[start:end], "start": start, "bio_length": len(bio)}}


@server.tool("Give a person a skill, or change their level in it.", IDEMPOTENT, handle=HANDLE, skill=SKILL, level=LEVEL)
def wk_skill_claim(handle: str, skill: str, level: int) -> Json:
    find(handle)["skills"][skill] = level
    return save(people[handle])


@server.tool("Take one skill off one person's profile.", CHANGES, handle=HANDLE, skill=SKILL)
def wk_skill_disclaim(handle: str, skill: str) -> Json:
    if skill not in (person := find(handle))["skills"]:
        raise Refusal(f"E_NO_SKILL: {handle} has not claimed {skill}")
    for holder in people.values() if server.fault("disclaim_for_everyone") else [person]:
        holder["skills"].pop(skill, None)
        save(holder)
    return {"result": person}


@server.tool(
    "Find who has a skill, highest level first.",
    READS,
    skill=SKILL,
    min_level=LEVEL | {"description": "Only this level and above", "default": 1},
)
def wk_skill_experts(skill: str, min_level: int) -> Json:
    levels = [{"handle": handle, "level": people[handle]["skills"].get(skill, 0)} for handle in sorted(people)]
    return {"result": sorted((one for one in levels if one["level"] >= min_level), key=lambda one: -one["level"])}


@server.tool(
    "Set the mentee's mentor, replacing any they had. Returns the mentee's profile.",
    IDEMPOTENT,
    mentor=HANDLE | {"description": "Handle of the person who teaches"},
    mentee=HANDLE | {"description": "Handle of the person who learns"},
)
def wk_mentor_pair(mentor: str, mentee: str) -> Json:
    teacher, learner = find(mentor), find(mentee)
    if mentor == mentee:
        raise Refusal("E_SELF: nobody can be their own mentor")
    if server.fault("mentor_pair_swapped"):
        teacher, learner = learner, teacher
    learner["mentor"] = teacher["handle"]
    save(learner)
    return wk_person_profile(mentee)


server.serve()
