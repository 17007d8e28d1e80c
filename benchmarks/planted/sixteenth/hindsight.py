"""An agent's long-term memories in a JSON file under the home folder: uuids, JSON replies, no annotations."""

from pathlib import Path
from typing import Any
from uuid import uuid4

from stdio import Json, Refusal, Server, boolean, integer, now, number, read_json, string, strings, write_json

FAULTS = {
    "zero_confidence": (["retain"], "A confidence of 0 is stored as the default, 0.8."),
    "dedupe_across_banks": (["retain"], "A text that another bank holds counts as a duplicate and is not stored."),
    "amend_unpins": (["amend"], "Amending a memory without naming pinned unpins it."),
    "limit_before_bank": (["recall"], "The limit is applied before the bank filter, so matches go missing."),
    "any_topic": (["recall"], "A filter on several topics returns memories that have only one of them."),
    "prune_takes_pinned": (["prune"], "Pruning removes pinned memories too."),
    "last_forget_unsaved": (["forget"], "An emptied bank is not saved, so its last memory is back after a restart."),
}
server = Server("hindsight", FAULTS, "Long-term memory that lasts across sessions. Memories are kept in named banks.")
FILE = Path.home() / ".hindsight" / "memories.json"
memories: dict[str, Json] = read_json(FILE, {})
ID = string("The memory's id")
BANK = string("The bank's name", minLength=1)
FIELDS = {
    "text": string("What to remember", minLength=1),
    "topics": strings("Topics of the memory"),
    "confidence": number("How sure it is, 0.8 for a new memory unless given", minimum=0, maximum=1),
    "pinned": boolean("A pinned memory is never pruned"),
}


def find(memory_id: str) -> Json:
    if memory_id not in memories:
        raise Refusal(f"No memory with id {memory_id}.")
    return memories[memory_id]


@server.tool(
    "Store a memory. If the same bank already holds exactly this text, that memory is returned unchanged.",
    bank=BANK | {"default": "general"},
    **FIELDS,
)
def retain(text: str, bank: str, **given: Any) -> Json:
    for old in memories.values():
        if old["text"] == text and (old["bank"] == bank or server.fault("dedupe_across_banks")):
            return {"status": "duplicate", "memory": old}
    memory = {"id": str(uuid4()), "bank": bank, "text": text, "topics": [], "confidence": 0.8, "pinned": False} | given
    if server.fault("zero_confidence"):
        memory["confidence"] = memory["confidence"] or 0.8
    memories[memory["id"]] = memory | {"retained_at": now()}
    write_json(FILE, memories)
    return {"status": "stored", "memory": memories[memory["id"]]}


@server.tool(
    "Find memories, newest first. Without filters, all banks are listed.",
    query=string("Text that the memory contains, in any case", default=""),
    bank=BANK,
    topics=strings("Only memories that have all of these topics", default=[]),
    limit=integer("The most memories to return", minimum=1, maximum=500, default=25),
)
def recall(query: str, topics: list[str], limit: int, bank: str | None = None) -> Json:
    found = [memory for memory in reversed(memories.values()) if query.casefold() in memory["text"].casefold()]
    if topics:
        combine = any if server.fault("any_topic") else all
        found = [memory for memory in found if combine(topic in memory["topics"] for topic in topics)]
    if server.fault("limit_before_bank"):
        found = found[:limit]
    return {"memories": [memory for memory in found if bank in (None, memory["bank"])][:limit]}


@server.tool("Show one memory.", memory_id=ID)
def inspect_memory(memory_id: str) -> Json:
    return find(memory_id)


@server.tool("Correct a memory. Fields that are left out keep their values.", memory_id=ID, **FIELDS)
def amend(memory_id: str, **given: Any) -> Json:
    memory = find(memory_id)
    if server.fault("amend_unpins"):
        given.setdefault("pinned", False)
    memory.update(given)
    write_json(FILE, memories)
    return {"status": "amended", "memory_id": memory_id}


@server.tool("Remove one memory for good, pinned or not.", memory_id=ID)
def forget(memory_id: str) -> Json:
    bank = find(memory_id)["bank"]
    del memories[memory_id]
    if any(memory["bank"] == bank for memory in memories.values()) or not server.fault("last_forget_unsaved"):
        write_json(FILE, memories)
    return {"status": "forgotten", "memory_id": memory_id}


@server.tool(
    "Remove a bank's memories whose confidence is below a threshold. Pinned memories are always kept.",
    bank=BANK,
    below=number("The threshold", minimum=0, maximum=1),
    dry_run=boolean("Only report what would be removed", default=False),
)
def prune(bank: str, below: float, dry_run: bool) -> Json:
    weak = [memory for memory in memories.values() if memory["bank"] == bank and memory["confidence"] < below]
    doomed = [memory["id"] for memory in weak if not memory["pinned"] or server.fault("prune_takes_pinned")]
    if not dry_run:
        for memory_id in doomed:
            del memories[memory_id]
        write_json(FILE, memories)
    return {"dry_run": dry_run, "memory_ids": doomed}


server.serve()
