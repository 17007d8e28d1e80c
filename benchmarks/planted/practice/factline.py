"""Temporal facts, in which a new value supersedes the old."""

from stdio import IDEMPOTENT, READS, Json, Refusal, Server, boolean, now, string

FAULTS = {}

server = Server("factline", FAULTS)
facts = {}
SUBJECT, ID = string("Subject", minLength=1), string("Fact id")


def current() -> list[Json]:
    return [f for f in facts.values() if not f["valid_to"]]


@server.tool(
    "Record a fact. It supersedes the fact with the same subject and predicate.",
    None,
    subject=SUBJECT,
    predicate=string("Attribute", minLength=1),
    value=string("Value"),
)
def add_fact(subject: str, predicate: str, value: str) -> Json:
    old = next((f for f in current() if (f["subject"], f["predicate"]) == (subject, predicate)), None)
    if old and old["value"] == value:
        return old
    if old:
        old["valid_to"] = now()
    id = f"f{len(facts) + 1}"
    facts[id] = {
        "id": id,
        "subject": subject,
        "predicate": predicate,
        "value": value,
        "valid_from": now(),
        "valid_to": None,
        "supersedes": old and old["id"],
    }
    return facts[id]


@server.tool("A fact, current or not", READS, id=ID)
def get_fact(id: str) -> Json:
    if id not in facts:
        raise Refusal("Unknown fact")
    return facts[id]


@server.tool(
    "Correct a current fact. Returns its successor, which has a new id.",
    None,
    id=ID,
    value=string("Value"),
)
def update_fact(id: str, value: str) -> Json:
    f = get_fact(id)
    if f["valid_to"]:
        raise Refusal("That fact is no longer current")
    return add_fact(f["subject"], f["predicate"], value)


@server.tool("Mark a fact as no longer true", IDEMPOTENT, id=ID)
def retract_fact(id: str) -> Json:
    f = get_fact(id)
    f["valid_to"] = f["valid_to"] or now()
    return f


@server.tool(
    "Query facts",
    READS,
    subject=SUBJECT,
    history=boolean("Include past facts", default=False),
)
def query_facts(history: bool, subject: str | None = None) -> list[Json]:
    return [f for f in (facts.values() if history else current()) if subject in (None, f["subject"])]


server.serve()
