"""Notes that are taken by their place, with no list, and can be cleared by topic."""

from stdio import Json, Refusal, Server, integer, string

FAULTS: Json = {}
server = Server("slipbox", FAULTS, "Everything is held in memory.")
INDEX = integer("Its index, from 0", minimum=0)
notes: list[Json] = []


@server.tool("Add a note.", topic=string("Its topic"), text=string("Its text"))
def add_note(topic: str, text: str) -> Json:
    notes.append({"topic": topic, "text": text})
    return {"index": len(notes) - 1}


@server.tool("Get a note.", index=INDEX)
def get_note(index: int) -> Json:
    if index >= len(notes):
        raise Refusal(f"No note at index {index}.")
    return notes[index]


@server.tool("Update a note's text.", index=INDEX, text=string("Its text"))
def update_note(index: int, text: str) -> Json:
    get_note(index)["text"] = text
    return {"updated": True}


@server.tool("Delete all notes of a topic.", topic=string("The topic"))
def clear_topic(topic: str) -> Json:
    before = len(notes)
    notes[:] = [note for note in notes if note["topic"] != topic]
    return {"deleted": before - len(notes)}


server.serve()
