"""Seed lots in a seed library: prefixed hex ids, a JSON file read on each call, parallel calls, no annotations."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, array, boolean, integer, read_json, string, write_json

FAULTS = {
    "unlocked_accession": (["accessionLot"], "Accessions take no lock, so parallel ones overwrite each other."),
    "half_transfer": (["transferPackets"], "A transfer to an unknown lot fails after the source has been debited."),
    "packets_sorted_as_text": (["browseLots"], "Sorting by packets compares them as text, so 10 comes before 9."),
    "stale_transfer": (["transferPackets"], "A transfer writes back cached lots, which undoes later relabelling."),
    "partial_cull": (["cullLots"], "A cull with an unknown id fails, but the lots named before it are gone."),
    "last_page_missing": (["browseLots"], "totalPages is rounded down, so it leaves out a partly filled last page."),
}
server = Server("seedbank", FAULTS, "A community seed library. Lots are saved on disk.")
FILE = Path("data") / "lots.json"
lock = threading.Lock()
cache: dict[str, Json] = {}
ID = string("A lot's id, such as lot_3fa85f64.")
LABEL = {
    "variety": string("Plant and variety.", minLength=1),
    "donor": string("Who gave the seed."),
    "organic": boolean("Whether it was grown organically."),
}


@contextmanager
def editing(locked: bool = True) -> Iterator[Json]:
    with lock if locked else nullcontext():
        lots = read_json(FILE, {})
        yield lots
        write_json(FILE, lots)


def find(lots: Json, key: str) -> Json:
    if key not in lots:
        raise Refusal(f"Lot {key} does not exist.")
    return lots[key]


@server.tool("Take a new seed lot into the library.", packets=integer("Packets in the lot.", minimum=0), **LABEL)
def accessionLot(variety: str, packets: int, donor: str = "", organic: bool = False) -> Json:
    key = f"lot_{os.urandom(4).hex()}"
    with editing(locked=not server.fault("unlocked_accession")) as lots:
        lots[key] = {"id": key, "variety": variety, "packets": packets, "donor": donor, "organic": organic}
        cache[key] = dict(lots[key])
    return {"data": lots[key]}


@server.tool("Get one lot.", id=ID)
def inspectLot(id: str) -> Json:
    return {"data": find(read_json(FILE, {}), id)}


@server.tool(
    "Page through the lots in ascending order.",
    sortBy=string("The field to sort by.", enum=["variety", "packets"], default="variety"),
    page=integer("Page number, from 1.", minimum=1, default=1),
    size=integer("Lots a page.", minimum=1, maximum=50, default=10),
)
def browseLots(page: int, size: int, **options: str) -> Json:
    field, as_text = options["sortBy"], server.fault("packets_sorted_as_text")
    lots = sorted(read_json(FILE, {}).values(), key=lambda lot: str(lot[field]) if as_text else lot[field])
    pages = max(1, (len(lots) if server.fault("last_page_missing") else len(lots) + size - 1) // size)
    return {"data": lots[(page - 1) * size : page * size], "meta": {"page": page, "totalPages": pages}}


@server.tool("Correct a lot's label. Only the given fields change.", id=ID, **LABEL)
def relabelLot(id: str, **changes: Any) -> Json:
    with editing() as lots:
        find(lots, id).update(changes)
    return {"data": lots[id]}


@server.tool(
    "Move packets from one lot to another. Fails if the source has too few.",
    source=string("Id of the lot to take from."),
    target=string("Id of the lot to add to."),
    packets=integer("Packets to move.", minimum=1),
)
def transferPackets(source: str, target: str, packets: int) -> Json:
    if source == target:
        raise Refusal("Source and target must differ.")
    with editing() as lots:
        if find(lots, source)["packets"] < packets:
            raise Refusal(f"Lot {source} has too few packets.")
        lots[source]["packets"] -= packets
        if server.fault("half_transfer"):
            write_json(FILE, lots)
        find(lots, target)["packets"] += packets
        if server.fault("stale_transfer"):
            for key in (source, target):
                lots[key] = cache.get(key, lots[key]) | {"packets": lots[key]["packets"]}
    return {"data": [lots[source], lots[target]]}


@server.tool(
    "Delete lots. If any id is unknown, it fails and deletes none.",
    ids=array("The lots to delete.", items=ID, minItems=1),
)
def cullLots(ids: list[str]) -> Json:
    with editing() as lots:
        for key in dict.fromkeys(ids):
            find(lots, key)
            del lots[key]
            if server.fault("partial_cull"):
                write_json(FILE, lots)
    return {"culled": len(set(ids))}


server.serve(parallel=True)
