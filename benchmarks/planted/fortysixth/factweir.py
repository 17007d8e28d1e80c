"""Long-term memory of claims about subjects: an append-only JSON Lines journal, replayed at start."""

import json
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, number, string, strings

FAULTS = {
    "replay_skips_revisions": (["revise_claim"], "After a restart, a revised claim has its first values again."),
    "zero_confidence_default": (["posit_claim"], "A confidence of 0 is stored as the default, 0.5."),
    "limit_before_filter": (["sift_claims"], "The page is cut before the filters apply, so later matches are missed."),
    "query_is_split": (["sift_claims"], "The query is split into words and any one of them matches."),
    "label_replaces": (["label_claim"], "Adding labels drops those that the claim already had."),
    "tally_counts_retracted": (["survey_subjects"], "Retracted claims are still counted for their subjects."),
}
server = Server("factweir", FAULTS, "Remembers claims about people, projects and things across sessions.")
JOURNAL = Path.home() / ".local" / "share" / "factweir" / "journal.jsonl"
claims: dict[int, Json] = {}
posited: dict[int, str] = {}
ID = integer("The claim's id", minimum=1)
SUBJECT = string("Who or what the claim is about", minLength=1, maxLength=120)
STATEMENT = string("The claim, as a sentence", minLength=1)
CONFIDENCE = number("From 0 (disbelieved) to 1 (certain)", minimum=0, maximum=1)
SOURCE = string("Where it was learned")


def apply(event: Json) -> None:
    if event["op"] == "posit":
        claims[event["id"]] = {"id": event["id"], **event["fields"]}
        posited[event["id"]] = event["fields"]["subject"]
    elif event["op"] == "retract":
        del claims[event["id"]]
    else:
        claims[event["id"]].update(event["fields"])


def record(op: str, claim_id: int, **fields: Any) -> None:
    event = {"op": op, "id": claim_id, "fields": fields}
    JOURNAL.parent.mkdir(parents=True, exist_ok=True)
    with JOURNAL.open("a") as journal:
        journal.write(json.dumps(event) + "\n")
    apply(event)


def replay() -> None:
    for event in map(json.loads, JOURNAL.read_text().splitlines() if JOURNAL.exists() else []):
        if event["op"] != "revise" or not server.fault("replay_skips_revisions"):
            apply(event)


def find(claim_id: int) -> Json:
    if claim_id not in claims:
        raise Refusal(f"Claim {claim_id} not found")
    return claims[claim_id]


@server.tool(
    "Remember a new claim.",
    ADDS,
    subject=SUBJECT,
    statement=STATEMENT,
    confidence=CONFIDENCE | {"default": 0.5},
    source=SOURCE,
    labels=strings("Labels; repeats count once", default=[]),
)
def posit_claim(subject: str, statement: str, confidence: float, labels: list[str], source: str = "") -> Json:
    if server.fault("zero_confidence_default"):
        confidence = confidence or 0.5
    claim_id = len(posited) + 1
    fields = {"subject": subject, "statement": statement, "confidence": confidence, "source": source}
    record("posit", claim_id, **fields, labels=list(dict.fromkeys(labels)), posited_at=now())
    return {"claim": claims[claim_id]}


@server.tool("Fetch one claim.", READS, claim_id=ID)
def cite_claim(claim_id: int) -> Json:
    return {"claim": find(claim_id)}


@server.tool(
    "Change the given fields of a claim.",
    IDEMPOTENT,
    claim_id=ID,
    statement=STATEMENT,
    confidence=CONFIDENCE,
    source=SOURCE,
)
def revise_claim(claim_id: int, **changes: Any) -> Json:
    claim = find(claim_id)
    record("revise", claim_id, **changes)
    return {"claim": claim}


@server.tool(
    "Add labels to those a claim has. Labels it already has are skipped.",
    ADDS | {"idempotentHint": True},
    claim_id=ID,
    labels=strings("Labels to add", minItems=1),
)
def label_claim(claim_id: int, labels: list[str]) -> Json:
    claim = find(claim_id)
    kept = [] if server.fault("label_replaces") else claim["labels"]
    record("label", claim_id, labels=list(dict.fromkeys(kept + labels)))
    return {"claim": claim}


@server.tool("Forget a claim. It is no longer returned or counted.", CHANGES, claim_id=ID)
def retract_claim(claim_id: int) -> Json:
    find(claim_id)
    record("retract", claim_id)
    return {"retracted": claim_id}


@server.tool(
    "List the claims that pass all filters given, oldest first. For the next page, pass the last id as after_id.",
    READS,
    query=string("An exact phrase that the statement contains, in any case", minLength=1),
    subject=string("Only this subject, exactly", minLength=1),
    label=string("Only claims with this label", minLength=1),
    after_id=integer("Only claims with a higher id", minimum=0, default=0),
    limit=integer("Most claims to return", minimum=1, maximum=200, default=20),
)
def sift_claims(after_id: int, limit: int, query: str = "", subject: str = "", label: str = "") -> Json:
    pool = [claim for claim in claims.values() if claim["id"] > after_id]
    if server.fault("limit_before_filter") and (query or subject or label):
        pool = pool[:limit]
    phrases = query.split() if query and server.fault("query_is_split") else [query]
    found = [
        claim
        for claim in pool
        if any(phrase.casefold() in claim["statement"].casefold() for phrase in phrases)
        and subject in ("", claim["subject"])
        and label in ("", *claim["labels"])
    ]
    return {"claims": found[:limit], "has_more": len(found) > limit}


@server.tool("List the subjects that have claims, with the number of claims about each.", READS)
def survey_subjects() -> Json:
    subjects = [posited[key] for key in (posited if server.fault("tally_counts_retracted") else claims)]
    return {"subjects": [{"subject": one, "claims": subjects.count(one)} for one in sorted(set(subjects))]}


replay()
server.serve()
