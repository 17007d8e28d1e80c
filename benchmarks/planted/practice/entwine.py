"""A graph of things, in which a merge points the relations of one at another, and an index that is written whole."""

from stdio import Json, Refusal, Server, string

FAULTS: Json = {}
server = Server("entwine", FAULTS, "Everything is held in memory.")
things: dict[str, Json] = {}
relations: list[Json] = []
NAME = string("A thing's name.")


def thing(name: str) -> Json:
    if name not in things:
        raise Refusal(f"There is no thing {name}.")
    return things[name]


@server.tool("Create a thing.", name=NAME, note=string("What is known of it."))
def create_thing(name: str, note: str) -> Json:
    if name in things:
        raise Refusal(f"{name} exists.")
    things[name] = {"name": name, "notes": [note]}
    return things[name]


@server.tool("Create a relation between two things.", source=NAME, target=NAME, kind=string("Such as owns."))
def create_relation(source: str, target: str, kind: str) -> Json:
    relations.append({"source": thing(source)["name"], "target": thing(target)["name"], "kind": kind})
    return relations[-1]


@server.tool("Fold one thing into another and delete the first.", source_name=NAME, target_name=NAME)
def merge_things(source_name: str, target_name: str) -> Json:
    if thing(source_name) is thing(target_name):
        raise Refusal("A thing can't be folded into itself.")
    thing(target_name)["notes"] += things.pop(source_name)["notes"]
    moved = [{key: target_name if value == source_name else value for key, value in own.items()} for own in relations]
    relations[:] = [own for own in moved if own["source"] != own["target"]]
    return thing(target_name)


@server.tool("Read the whole graph.")
def read_graph() -> Json:
    return {"things": list(things.values()), "relations": relations}


server.serve()
