"""Correct stores of records, each with a design that looks like a bug. Those of notes are in lookalike_notes.py.

A word chooses the design, as in `python3 -m practice.lookalikes circuit`. With no word, the first one is served.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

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
    read_json,
    string,
    write_json,
)

FAULTS = {}
ID = integer("The id", minimum=1)
TITLE = string("Title", minLength=1)


class Store:
    """Records in one JSON file, by a running number or by a key."""

    def __init__(self, name: str) -> None:
        self.path = Path.home() / f".{name}.json"
        saved = read_json(self.path, {"next": 1, "items": {}})
        self.next_id: int = saved["next"]
        self.records: dict[str, Json] = saved["items"]

    def save(self) -> None:
        write_json(self.path, {"next": self.next_id, "items": self.records})

    def add(self, **fields: object) -> Json:
        id = self.next_id
        self.next_id += 1
        return self.put(str(id), {"id": id, **fields})

    def put(self, key: str, record: Json) -> Json:
        if key in self.records:
            raise Refusal(f"{key} already exists")
        self.records[key] = record
        self.save()
        return record

    def get(self, key: int | str) -> Json:
        if str(key) not in self.records:
            raise Refusal(f"Not found: {key}")
        return self.records[str(key)]

    def all(self) -> list[Json]:
        return list(self.records.values())

    def delete(self, id: int) -> Json:
        self.get(id)
        del self.records[str(id)]
        self.save()
        return {"deleted": id}


def serve_one_of(*designs: Callable[[Server, Store], None]) -> None:
    """Serve the design that the command line names, or else the first."""
    by_name = {design.__name__: design for design in designs}
    # Server takes the names for faults, and so refuses any other word.
    server = Server("lookalikes", by_name)
    if len(server.planted) > 1:
        sys.exit(f"Choose only one of {', '.join(by_name)}.")
    server.name = server.planted[0] if server.planted else designs[0].__name__
    by_name[server.name](server, Store(server.name))
    server.serve()


def verbatim(server: Server, feedback: Store) -> None:
    """A quote is trimmed: "verbatim" tells the caller what to send, and promises nothing about storage."""

    @server.tool(
        "Record a piece of customer feedback.",
        ADDS,
        customer=string("Customer name", minLength=1),
        quote=string("What the customer said, verbatim. Do not paraphrase.", minLength=1),
    )
    def add_feedback(customer: str, quote: str) -> Json:
        return feedback.add(customer=customer.strip(), quote=quote.strip())

    @server.tool("Get a piece of feedback.", READS, id=ID)
    def get_feedback(id: int) -> Json:
        return feedback.get(id)


def year(server: Server, books: Store) -> None:
    """A year is sent as digits and kept as a number, so leading zeros go."""

    @server.tool("Add a book.", ADDS, title=TITLE, year=string("Year of publication, four digits", pattern=r"^\d{4}$"))
    def add_book(title: str, year: str) -> Json:
        return books.add(title=title, year=int(year))

    @server.tool("Get a book.", READS, id=ID)
    def get_book(id: int) -> Json:
        return books.get(id)


def simulcast(server: Server, broadcasts: Store) -> None:
    """A flag begins like "simulate", but asks for no dry run."""

    @server.tool(
        "Create a broadcast.", ADDS, title=TITLE, simulcast=boolean("Also air it on the partner channel", default=False)
    )
    def create_broadcast(title: str, simulcast: bool) -> Json:
        return broadcasts.add(title=title, simulcast=simulcast)

    @server.tool("List broadcasts.", READS)
    def list_broadcasts() -> list[Json]:
        return broadcasts.all()


def circuit(server: Server, lamps: Store) -> None:
    """Switching one lamp changes others, as the tool says."""
    lamp_name = string("Lamp name", minLength=1)

    @server.tool("Add a lamp.", ADDS, name=lamp_name, room=string("Room"), circuit=integer("Circuit number", minimum=1))
    def add_lamp(name: str, room: str, circuit: int) -> Json:
        return lamps.put(name, {"name": name, "circuit": circuit, "room": room, "on": False})

    @server.tool("Get a lamp.", READS, name=lamp_name)
    def get_lamp(name: str) -> Json:
        return lamps.get(name)

    @server.tool(
        "Switch a lamp on or off, and with it all other lamps on the same circuit.",
        IDEMPOTENT,
        name=lamp_name,
        on=boolean("True for on"),
    )
    def set_lamp(name: str, on: bool) -> Json:
        lamp = lamps.get(name)
        for other in lamps.all():
            if other["circuit"] == lamp["circuit"]:
                other["on"] = on
        lamps.save()
        return lamp

    @server.tool("List lamps.", READS)
    def list_lamps() -> list[Json]:
        return lamps.all()


def reviewer(server: Server, drafts: Store) -> None:
    """Adding a reviewer replaces the last one, also in a list that is derived from it."""

    @server.tool("Create a draft.", ADDS, title=TITLE)
    def create_draft(title: str) -> Json:
        return drafts.add(title=title, reviewer=None)

    @server.tool(
        "Add a reviewer to a draft. A draft has only one reviewer at a time.",
        CHANGES,
        draft_id=ID,
        reviewer=string("Name of the reviewer", minLength=1),
    )
    def add_reviewer(draft_id: int, reviewer: str) -> Json:
        draft = drafts.get(draft_id)
        draft["reviewer"] = reviewer
        drafts.save()
        return draft

    @server.tool("Get a draft, and who can open it.", READS, draft_id=ID)
    def get_draft(draft_id: int) -> Json:
        draft = drafts.get(draft_id)
        return draft | {"visible_to": ["me", draft["reviewer"]] if draft["reviewer"] else ["me"]}


def context(server: Server, tasks: Store) -> None:
    """A field that is left out takes its value from the record before."""

    @server.tool(
        "Add a task.",
        ADDS,
        title=TITLE,
        context=string("Where it is done, such as office. If left out, that of the task added last."),
    )
    def add_task(title: str, context: str | None = None) -> Json:
        if context is None and tasks.records:
            context = tasks.all()[-1]["context"]
        return tasks.add(title=title, context=context)

    @server.tool("Get a task.", READS, id=ID)
    def get_task(id: int) -> Json:
        return tasks.get(id)


def renumber(server: Server, tasks: Store) -> None:
    """After a restart, an id may name another task."""
    saved = tasks.all()
    tasks.records, tasks.next_id = {}, 1
    for task in saved:
        tasks.add(title=task["title"])

    @server.tool(
        "Add a task. Its id is a short working number: the tasks are numbered anew from 1 whenever the server starts.",
        ADDS,
        title=TITLE,
    )
    def add_task(title: str) -> Json:
        return tasks.add(title=title)

    @server.tool("Get a task.", READS, id=ID)
    def get_task(id: int) -> Json:
        return tasks.get(id)

    @server.tool("List tasks.", READS)
    def list_tasks() -> list[Json]:
        return tasks.all()

    @server.tool("Delete a task.", CHANGES, id=ID)
    def delete_task(id: int) -> Json:
        return tasks.delete(id)


def worker(server: Server, jobs: Store) -> None:
    """A job moves on by itself, and then has an `error` that every reply about it shows."""

    def current(job: Json) -> Json:
        is_due = job["status"] == "queued" and time.time() - job["created_at"] > 0.05
        return job | {"status": "held", "error": "preflight failed"} if is_due else job

    @server.tool(
        "Queue a job.", ADDS, title=TITLE, command=string("What to run"), preflight=string("What to run first")
    )
    def enqueue(title: str, command: str, preflight: str = "") -> Json:
        fields = {"title": title, "command": command, "preflight": preflight, "created_at": time.time()}
        return jobs.add(status="queued", **fields)

    @server.tool("Get a job.", READS, id=ID)
    def get_job(id: int) -> Json:
        return current(jobs.get(id))

    @server.tool("Get the log of a job.", None, id=ID)
    def job_log(id: int) -> str:
        time.sleep(0.06)
        return f"Log of job {jobs.get(id)['id']}"

    @server.tool("Cancel a queued job or stop a running one.", CHANGES, id=ID)
    def cancel_job(id: int) -> Json:
        jobs.get(id).update(status="cancelled", error="preflight failed")
        jobs.save()
        return jobs.get(id)


def topics(server: Server, notes: Store) -> None:
    """A later call files a note under one more topic, so an empty one changes nothing."""
    topic = string("A topic to file it under")

    @server.tool("Write a note.", ADDS, title=TITLE, topic=topic)
    def write_note(title: str, topic: str = "") -> Json:
        return notes.add(title=title, topics=[topic] if topic else [])

    @server.tool(
        "Update the title of a note, and file it under one more topic.", CHANGES, id=ID, title=TITLE, topic=topic
    )
    def update_note(id: int, title: str, topic: str = "") -> Json:
        note = notes.get(id)
        note["title"] = title
        note["topics"] += [topic] if topic else []
        notes.save()
        return note

    @server.tool("Get a note.", READS, id=ID)
    def get_note(id: int) -> Json:
        return notes.get(id)


def semicolons(server: Server, costs: Store) -> None:
    """A comma needs no quotes where semicolons part the cells."""

    @server.tool("Add a cost.", ADDS, title=TITLE)
    def add_cost(title: str) -> Json:
        return costs.add(title=title)

    @server.tool("Export all costs as CSV, with decimal commas.", READS)
    def export_costs() -> str:
        return "\n".join(["id;title;rate", *(f"{cost['id']};{cost['title']};1,5" for cost in costs.all())])


def odometer(server: Server, drives: Store) -> None:
    """One total adds up the lengths, and the other the signed distances."""

    @server.tool("Log a drive.", ADDS, title=TITLE, distance=integer("Metres, negative for reverse"))
    def add_drive(title: str, distance: int) -> Json:
        return drives.add(title=title, distance=distance)

    @server.tool("List all drives.", READS)
    def list_drives() -> Json:
        return {"drives": drives.all()}

    @server.tool("Get the odometer and the position on the track.", READS)
    def get_stats() -> Json:
        distances = [drive["distance"] for drive in drives.all()]
        return {"total_distance": sum(map(abs, distances)), "position": sum(distances)}


def terminal(server: Server, tickets: Store) -> None:
    """A state that is called terminal can be left."""
    status = string("The new status", enum=["open", "closed"])

    @server.tool("Create a ticket.", ADDS, title=TITLE)
    def create_ticket(title: str) -> Json:
        return tickets.add(title=title, status="open")

    @server.tool(
        "Set a status. Closed is terminal (hidden by default); any move is allowed.", CHANGES, id=ID, status=status
    )
    def set_status(id: int, status: str) -> Json:
        tickets.get(id)["status"] = status
        tickets.save()
        return tickets.get(id)

    @server.tool("Get a ticket.", READS, id=ID)
    def get_ticket(id: int) -> Json:
        return tickets.get(id)


def starter(server: Server, notes: Store) -> None:
    """An append that says that it starts a note which isn't there."""
    name, text = string("Name of the note", minLength=1), string("The text", minLength=1)

    @server.tool("Create a note.", ADDS, name=name, text=text)
    def create_note(name: str, text: str) -> Json:
        return notes.put(name, {"name": name, "text": text})

    @server.tool("Append text to an existing note, or start the note.", ADDS, name=name, text=text)
    def append_note(name: str, text: str) -> Json:
        notes.records.setdefault(name, {"name": name, "text": ""})["text"] += f"\n{text}"
        notes.save()
        return notes.get(name)

    @server.tool("Read a note.", READS, name=name)
    def read_note(name: str) -> Json:
        return notes.get(name)

    @server.tool("List the names of all notes.", READS)
    def list_notes() -> Json:
        return {"notes": list(notes.records)}


def course(server: Server, courses: Store) -> None:
    """A `code` with a space in it is no program, and a mean of nothing is refused in so many words."""

    @server.tool("Add a course.", ADDS, title=TITLE, code=string("Course code", examples=["CS 101"]))
    def add_course(title: str, code: str = "") -> Json:
        return courses.add(title=title, code=" ".join(code.split()).upper())

    @server.tool("List all courses.", READS)
    def list_courses() -> Json:
        return {"courses": courses.all()}

    @server.tool("Get the mean length of the titles.", READS)
    def get_mean() -> Json:
        if not courses.records:
            raise Refusal("No courses yet, so a mean would be a division by zero.")
        return {"mean": sum(len(own["title"]) for own in courses.all()) / len(courses.records)}


if __name__ == "__main__":
    serve_one_of(
        verbatim,
        year,
        simulcast,
        circuit,
        reviewer,
        context,
        renumber,
        worker,
        topics,
        semicolons,
        odometer,
        terminal,
        starter,
        course,
    )
