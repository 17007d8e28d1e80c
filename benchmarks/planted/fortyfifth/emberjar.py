"""Long-term memory for an assistant: one JSON file, verbs of its own and replies in prose."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    number,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "zero_glow_defaulted": (["kindle"], "A glow of 0 is stored as the default, 0.5."),
    "number_from_count": (["kindle"], "After a removal, a new ember takes the number of a live one and replaces it."),
    "phrase_as_regex": (["sift"], "The phrase is read as a regular expression, so text with brackets is not found."),
    "reshape_drops_cues": (["reshape"], "Reshaping an ember without giving cues empties its cues."),
    "rehearsal_sweeps": (["sweep"], "A rehearsal removes the embers that it reports."),
    "stoke_not_saved": (["stoke"], "An added line is lost on restart, unless another write came after it."),
    "survey_keeps_old_topic": (["survey", "reshape"], "An ember moved to another topic is counted under both."),
}
server = Server("emberjar", FAULTS, "Keep facts as embers. They are saved to disk and last between conversations.")
FILE = Path.home() / ".emberjar" / "jar.json"
jar: Json = read_json(FILE, {"issued": 0, "embers": {}, "topics": {}})
embers: dict[str, Json] = jar["embers"]
EMBER = integer("The ember's number, as kindle gave it", minimum=1)
TEXT = string("The thing to remember", minLength=1)
TOPIC = string("What it is about, such as preferences", minLength=1, maxLength=60)
GLOW = number("How much it matters, from 0 to 1", minimum=0, maximum=1)
CUES = strings("Extra words to find it by")


def find(ember: int) -> Json:
    if str(ember) not in embers:
        raise Refusal(f"There is no ember #{ember} in the jar.")
    return embers[str(ember)]


def told(one: Json) -> str:
    cues = f"; cues: {', '.join(one['cues'])}" if one["cues"] else ""
    return f"Ember #{one['number']} (topic: {one['topic']}; glow: {one['glow']}{cues})\n{one['text']}"


def tally(topic: str, change: int) -> None:
    jar["topics"] = dict(Counter(jar["topics"]) + Counter({topic: change}))


def mentions(one: Json, phrase: str) -> bool:
    texts = [one["text"], *one["cues"]]
    if server.fault("phrase_as_regex"):
        return any(re.search(phrase, text, re.IGNORECASE) for text in texts)
    return any(phrase.casefold() in text.casefold() for text in texts)


@server.tool(
    "Remember something as a new ember.",
    ADDS,
    text=TEXT,
    topic=TOPIC | {"default": "general"},
    glow=GLOW | {"default": 0.5},
    cues=CUES,
)
def kindle(text: str, topic: str, glow: float, cues: list[str] | None = None) -> str:
    jar["issued"] += 1
    ember = len(embers) + 1 if server.fault("number_from_count") else jar["issued"]
    if server.fault("zero_glow_defaulted"):
        glow = glow or 0.5
    embers[str(ember)] = {"number": ember, "text": text, "topic": topic, "glow": glow, "cues": cues or []}
    tally(topic, 1)
    write_json(FILE, jar)
    return f"Kindled ember #{ember}."


@server.tool("Read one ember in full.", READS, ember=EMBER)
def behold(ember: int) -> str:
    return told(find(ember))


@server.tool(
    "Find embers, the brightest first. With no phrase and no topic, all of them match.",
    READS,
    phrase=string("Plain text to look for in the text or the cues, in any case"),
    topic=TOPIC,
    limit=integer("The most embers to show", minimum=1, default=20),
)
def sift(limit: int, phrase: str = "", topic: str = "") -> str:
    found = [one for one in embers.values() if topic in ("", one["topic"]) and mentions(one, phrase)]
    shown = sorted(found, key=lambda one: -one["glow"])[:limit]
    if not shown:
        return "No ember matches."
    return "\n\n".join([f"Showing {len(shown)} of {len(found)}.", *map(told, shown)])


@server.tool(
    "Correct an ember. What you leave out stays as it is.",
    IDEMPOTENT,
    ember=EMBER,
    text=TEXT,
    topic=TOPIC,
    glow=GLOW,
    cues=CUES,
)
def reshape(ember: int, **changes: Any) -> str:
    one = find(ember)
    if server.fault("reshape_drops_cues"):
        changes.setdefault("cues", [])
    if changes.get("topic", one["topic"]) != one["topic"]:
        tally(changes["topic"], 1)
        if not server.fault("survey_keeps_old_topic"):
            tally(one["topic"], -1)
    one.update(changes)
    write_json(FILE, jar)
    return f"Reshaped. {told(one)}"


@server.tool("Add a line to the end of an ember's text.", ADDS, ember=EMBER, line=string("What to add", minLength=1))
def stoke(ember: int, line: str) -> str:
    find(ember)["text"] += f"\n{line}"
    if not server.fault("stoke_not_saved"):
        write_json(FILE, jar)
    return f"Added a line to ember #{ember}."


@server.tool("Forget one ember for good.", CHANGES, ember=EMBER)
def douse(ember: int) -> str:
    tally(find(ember)["topic"], -1)
    del embers[str(ember)]
    write_json(FILE, jar)
    return f"Doused ember #{ember}."


@server.tool(
    "Forget every ember whose glow is less than a threshold.",
    IDEMPOTENT,
    below=GLOW | {"description": "The threshold, from 0 to 1"},
    rehearse=boolean("Only say which would go, and change nothing", default=False),
)
def sweep(below: float, rehearse: bool) -> str:
    dim = [one["number"] for one in embers.values() if one["glow"] < below]
    if not rehearse or server.fault("rehearsal_sweeps"):
        for ember in dim:
            douse(ember)
    named = ", ".join(f"#{ember}" for ember in dim) or "nothing"
    return f"Would sweep away {named}." if rehearse else f"Swept away {named}."


@server.tool("Count the embers, in all and by topic.", READS)
def survey() -> str:
    lines = [f"- {topic}: {count}" for topic, count in sorted(jar["topics"].items())]
    return "\n".join([f"Embers in the jar: {len(embers)}", *lines])


server.serve()
