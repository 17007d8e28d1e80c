"""A radio amateur's contacts, in a JSON file under the home folder, served in parallel, with numbers and plain text."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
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
    integer,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "unlocked_log": (["log_contact"], "Contacts logged at the same time overwrite each other."),
    "tail_is_head": (["tail_log"], "The oldest contacts are returned instead of the newest."),
    "confirm_toggles": (["confirm_qsl"], "Confirming a second time takes the confirmation back."),
    "comment_cut": (["log_contact"], "A comment is silently cut to 64 characters."),
    "correct_swaps_reports": (["correct_contact"], "A corrected sent report is stored as the received one, and back."),
    "counter_not_kept": (["log_contact"], "Numbers start again from 1 after a restart, replacing older contacts."),
}
server = Server("hamlog", FAULTS, "A station logbook, saved in ~/.hamlog/log.json.")
PATH = Path.home() / ".hamlog" / "log.json"
lock = threading.Lock()
issued: list[int] = []
QSO = integer("The contact's number in the log.", minimum=1)
MODE = string("The mode of transmission.", enum=["CW", "SSB", "FM", "FT8"])
FIELDS = {
    "callsign": string("The other station's callsign.", minLength=1),
    "mhz": number("The frequency in MHz.", minimum=0.1, maximum=250000),
    "mode": MODE,
    "rst_sent": string("The signal report that was sent, such as 599."),
    "rst_received": string("The signal report that was received."),
    "comment": string("Anything else worth keeping.", maxLength=2000),
}


def load() -> Json:
    return read_json(PATH, {"last": 0, "contacts": {}})


@contextmanager
def editing(locked: bool = True) -> Iterator[Json]:
    with lock if locked else nullcontext():
        log = load()
        yield log
        time.sleep(0.003)  # stands for a slow disk
        write_json(PATH, log)


def find(log: Json, qso: int) -> Json:
    if str(qso) not in log["contacts"]:
        raise Refusal(f"QSO #{qso} is not in the log.")
    return log["contacts"][str(qso)]


def line(contact: Json) -> str:
    layout = "#{qso} {callsign} {mhz} MHz {mode} | sent: {rst_sent} | received: {rst_received} | QSL: {qsl} | {comment}"
    return layout.format(**contact)


@server.tool("Add a contact to the end of the log.", ADDS, **FIELDS)
def log_contact(callsign: str, mhz: float, mode: str, **more: str) -> str:
    contact = {"callsign": callsign, "mhz": mhz, "mode": mode, "rst_sent": "", "rst_received": "", "comment": ""} | more
    if server.fault("comment_cut"):
        contact["comment"] = contact["comment"][:64]
    with editing(locked=not server.fault("unlocked_log")) as log:
        qso = log["last"] = (len(issued) if server.fault("counter_not_kept") else log["last"]) + 1
        issued.append(qso)
        log["contacts"][str(qso)] = contact | {"qso": qso, "qsl": "pending"}
    return f"Logged QSO #{qso} with {callsign}."


@server.tool("Show one contact.", READS, qso=QSO)
def show_contact(qso: int) -> str:
    return line(find(load(), qso))


@server.tool("Correct the given fields of a contact. The others stay.", IDEMPOTENT, qso=QSO, **FIELDS)
def correct_contact(qso: int, **values: Any) -> str:
    if server.fault("correct_swaps_reports"):
        columns = {"rst_sent": "rst_received", "rst_received": "rst_sent"}
        values = {columns.get(key, key): value for key, value in values.items()}
    with editing() as log:
        find(log, qso).update(values)
    return f"Corrected QSO #{qso}."


@server.tool("Mark a contact as confirmed by a QSL card. Safe to repeat.", IDEMPOTENT, qso=QSO)
def confirm_qsl(qso: int) -> str:
    with editing() as log:
        contact = find(log, qso)
        undo = server.fault("confirm_toggles") and contact["qsl"] == "confirmed"
        contact["qsl"] = "pending" if undo else "confirmed"
    return f"QSO #{qso} is confirmed."


@server.tool("Delete a contact. The others keep their numbers.", CHANGES, qso=QSO)
def expunge_contact(qso: int) -> str:
    with editing() as log:
        find(log, qso)
        del log["contacts"][str(qso)]
    return f"Deleted QSO #{qso}."


@server.tool("Print the whole log, or the contacts in one mode, oldest first.", READS, mode=MODE)
def print_log(mode: str = "") -> str:
    contacts = [contact for contact in load()["contacts"].values() if mode in ("", contact["mode"])]
    return "\n".join(map(line, contacts)) or "No contacts."


@server.tool(
    "Print the last contacts of the log, in the log's order.",
    READS,
    count=integer("How many contacts.", minimum=1, default=10),
)
def tail_log(count: int) -> str:
    contacts = list(load()["contacts"].values())
    return (
        "\n".join(map(line, contacts[:count] if server.fault("tail_is_head") else contacts[-count:])) or "No contacts."
    )


server.serve(parallel=True)
