"""Laboratory samples in freezer boxes. One JSON file, parallel calls, structured content, random barcodes."""

import secrets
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
    now,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "accession_races": (["accession_sample"], "Samples accessioned at the same time overwrite each other."),
    "relocate_copies": (["relocate_sample"], "A relocated sample is also still listed in its old box."),
    "failed_relocate_unboxes": (["relocate_sample"], "A move to an unknown box fails but takes the sample out."),
    "hazard_dropped": (["accession_sample", "get_sample"], "biohazard=true is stored as false."),
    "last_page_lost": (["query_samples"], "The page count is rounded down and a last, partial page is empty."),
    "history_keeps_one": (["record_handling"], "Each handling entry replaces the earlier ones."),
    "destroy_unknown_pops_last": (["destroy_sample"], "Destroying an unknown barcode destroys the newest sample."),
}
server = Server("cryostore", FAULTS, "Tracks samples in freezer boxes. The inventory is saved.", structured=True)
FILE = Path.home() / "cryostore" / "inventory.json"
lock = threading.Lock()
BARCODE = string("The sample's barcode.", minLength=1)
BOX = string("The name of an existing box.", minLength=1)
MATERIAL = string("The material.", enum=["plasma", "serum", "dna", "tissue"])


def load(barcode: str | None = None) -> Json:
    data = read_json(FILE, {"boxes": {}, "samples": {}})
    if barcode is not None and barcode not in data["samples"]:
        raise Refusal(f"No sample has the barcode {barcode}.")
    return data


def box_of(data: Json, box: str) -> list[str]:
    if box not in data["boxes"]:
        raise Refusal(f"No box is named {box}. Add it with add_box.")
    return data["boxes"][box]


def view(data: Json, barcode: str) -> Json:
    sample = data["samples"][barcode]
    return {"barcode": barcode, **sample, "box": sample["box"] if barcode in data["boxes"][sample["box"]] else None}


def take_out(data: Json, barcode: str) -> None:
    data["boxes"] = {box: [code for code in codes if code != barcode] for box, codes in data["boxes"].items()}


@server.tool("Add an empty box. Does nothing if it exists.", IDEMPOTENT | ADDS, box=string("Its name.", minLength=1))
def add_box(box: str) -> Json:
    with lock:
        data = load()
        data["boxes"].setdefault(box, [])
        write_json(FILE, data)
    return {"box": box}


@server.tool("List the boxes and the barcodes in each.", READS)
def list_boxes() -> Json:
    return {"boxes": [{"box": box, "barcodes": codes} for box, codes in load()["boxes"].items()]}


@server.tool(
    "Register a new sample in a box and give it a barcode.",
    ADDS,
    title=string("What the tube says.", minLength=1),
    box=BOX,
    material=MATERIAL,
    volume_ul=number("The volume in microliters.", minimum=0, maximum=50000, default=500),
    biohazard=boolean("Whether it is infectious.", default=False),
)
def accession_sample(title: str, box: str, material: str, **more: Any) -> Json:
    if server.fault("hazard_dropped"):
        more["biohazard"] = False
    with threading.Lock() if server.fault("accession_races") else lock:
        data = load()
        barcode = f"CS{secrets.token_hex(5).upper()}"
        box_of(data, box).append(barcode)
        time.sleep(0.004)  # stands for the label printer
        data["samples"][barcode] = {"title": title, "box": box, "material": material, **more, "handling": []}
        write_json(FILE, data)
    return {"barcode": barcode}


@server.tool("Get a sample with its handling history.", READS, barcode=BARCODE)
def get_sample(barcode: str) -> Json:
    return view(load(barcode), barcode)


@server.tool(
    "Page through samples, oldest first.",
    READS,
    box=BOX,
    material=MATERIAL,
    page=integer("The page, from 1.", minimum=1, default=1),
    page_size=integer("Samples on a page.", minimum=1, maximum=100, default=20),
)
def query_samples(page: int, page_size: int, box: str | None = None, material: str | None = None) -> Json:
    data = load()
    found = [view(data, code) for code in data["samples"] if box is None or code in box_of(data, box)]
    found = [sample for sample in found if material in (None, sample["material"])]
    pages = max(1, (len(found) + (0 if server.fault("last_page_lost") else page_size - 1)) // page_size)
    samples = found[(page - 1) * page_size : page * page_size] if page <= pages else []
    return {"samples": samples, "page": page, "pages": pages}


@server.tool("Move a sample to another box.", IDEMPOTENT, barcode=BARCODE, box=BOX)
def relocate_sample(barcode: str, box: str) -> Json:
    with lock:
        data = load(barcode)
        if barcode not in data["boxes"].get(box, []):
            if not server.fault("relocate_copies"):
                take_out(data, barcode)
            if server.fault("failed_relocate_unboxes"):
                write_json(FILE, data)
            box_of(data, box).append(barcode)
        data["samples"][barcode]["box"] = box
        write_json(FILE, data)
    return view(data, barcode)


@server.tool(
    "Append to a sample's handling history.", ADDS, barcode=BARCODE, entry=string("What was done.", minLength=1)
)
def record_handling(barcode: str, entry: str) -> Json:
    with lock:
        data = load(barcode)
        history = data["samples"][barcode]["handling"]
        if server.fault("history_keeps_one"):
            history.clear()
        history.append({"at": now(), "entry": entry})
        write_json(FILE, data)
    return {"barcode": barcode, "recorded": True}


@server.tool("Delete a sample from the inventory and from its box.", CHANGES, barcode=BARCODE)
def destroy_sample(barcode: str) -> Json:
    with lock:
        codes = list(load()["samples"])
        target = codes[-1] if codes and barcode not in codes and server.fault("destroy_unknown_pops_last") else barcode
        data = load(target)
        take_out(data, target)
        del data["samples"][target]
        write_json(FILE, data)
    return {"barcode": barcode, "destroyed": True}


server.serve(parallel=True)
