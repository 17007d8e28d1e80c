"""A laboratory freezer's samples: a JSON file, barcodes as ids, nested fields, calls served in parallel."""

import threading
import time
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
    mapping,
    number,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "events_race": (["lab_log_event"], "Events logged on one sample at the same time overwrite each other."),
    "nested_replaced": (["lab_update_sample"], "Updating one part of the location resets the other parts."),
    "barcode_case_folded": (["lab_discard_samples"], "Discarding also removes barcodes that differ only in case."),
    "discard_skips_neighbor": (["lab_discard_samples"], "Of two neighbouring samples only the first is discarded."),
    "refused_duplicate_writes": (["lab_accession_sample"], "A refused duplicate still changes the stored material."),
    "minimum_exclusive": (["lab_query_samples"], "A sample with exactly the minimum volume is left out."),
}
server = Server("freezer", FAULTS, "The inventory of a laboratory freezer, kept on disk.")
FILE = Path.home() / "freezer" / "samples.json"
samples: list[Json] = read_json(FILE, [])
lock = threading.RLock()
NOWHERE = {"rack": "", "box": "", "slot": 0}
BARCODE = string("The sample's barcode. Case matters.", minLength=1)
FIELDS = {
    "material": string("What the tube holds.", minLength=1),
    "volume_ul": number("The volume in microlitres.", minimum=0),
    "hazardous": boolean("Whether the sample is a biohazard."),
    "location": mapping(
        "Where the tube is.",
        properties={"rack": string("The rack."), "box": string("The box."), "slot": integer("The slot.", minimum=0)},
    ),
}


@server.tool("Get a sample with its events.", READS, barcode=BARCODE)
def lab_get_sample(barcode: str) -> Json:
    with lock:
        return dict(find(barcode))


def find(barcode: str) -> Json:
    for sample in samples:
        if sample["barcode"] == barcode:
            return sample
    raise Refusal(f"No sample has the barcode {barcode}.")


@server.tool("Register a new sample. Fails if the barcode is in use.", ADDS, barcode=BARCODE, **FIELDS)
def lab_accession_sample(barcode: str, material: str, **more: Any) -> Json:
    with lock:
        if any(sample["barcode"] == barcode for sample in samples):
            if server.fault("refused_duplicate_writes"):
                find(barcode)["material"] = material
            raise Refusal(f"The barcode {barcode} is in use.")
        sample = {"barcode": barcode, "material": material, "volume_ul": 0, "hazardous": False} | more
        samples.append(sample | {"location": NOWHERE | more.get("location", {}), "events": []})
        write_json(FILE, samples)
        return lab_get_sample(barcode)


@server.tool(
    "Update a sample. Whatever is omitted stays as it is, inside location too.", IDEMPOTENT, barcode=BARCODE, **FIELDS
)
def lab_update_sample(barcode: str, **changes: Any) -> Json:
    with lock:
        sample = find(barcode)
        if "location" in changes:
            base = NOWHERE if server.fault("nested_replaced") else sample["location"]
            changes["location"] = base | changes["location"]
        sample.update(changes)
        write_json(FILE, samples)
        return dict(sample)


@server.tool(
    "Append an event, such as a thaw, to a sample's history.",
    ADDS,
    barcode=BARCODE,
    event=string("What happened.", minLength=1),
)
def lab_log_event(barcode: str, event: str) -> Json:
    earlier = lab_get_sample(barcode)["events"]
    time.sleep(0.005)  # an audit hook
    with lock:
        sample = find(barcode)
        sample["events"] = [*(earlier if server.fault("events_race") else sample["events"]), event]
        write_json(FILE, samples)
    return {"barcode": barcode, "logged": True}


@server.tool(
    "Delete samples. Fails, deleting none, if a barcode is unknown.",
    CHANGES,
    barcodes=strings("The barcodes. Case matters.", minItems=1),
)
def lab_discard_samples(barcodes: list[str]) -> Json:
    fold = str.upper if server.fault("barcode_case_folded") else str
    wanted = {fold(barcode) for barcode in barcodes}
    with lock:
        if unknown := wanted - {fold(sample["barcode"]) for sample in samples}:
            raise Refusal(f"Unknown barcodes: {', '.join(sorted(unknown))}.")
        for sample in samples if server.fault("discard_skips_neighbor") else list(samples):
            if fold(sample["barcode"]) in wanted:
                samples.remove(sample)
        write_json(FILE, samples)
    return {"discarded": barcodes}


@server.tool(
    "List the samples that match all the given filters.",
    READS,
    rack=string("Only samples in this rack."),
    hazardous=boolean("Only samples with this hazard flag."),
    min_volume_ul=number("Only samples with at least this volume.", minimum=0),
)
def lab_query_samples(rack: str | None = None, hazardous: bool | None = None, min_volume_ul: float = -1) -> Json:
    with lock:
        found = [dict(sample) for sample in samples if sample["volume_ul"] >= min_volume_ul]
    if server.fault("minimum_exclusive"):
        found = [sample for sample in found if sample["volume_ul"] > min_volume_ul]
    found = [one for one in found if rack in (None, one["location"]["rack"]) and hazardous in (None, one["hazardous"])]
    return {"count": len(found), "samples": found}


server.serve(parallel=True)
