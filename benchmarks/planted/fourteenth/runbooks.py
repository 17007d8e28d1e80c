"""On-call runbooks: slugs, one JSON file each under the home folder, Markdown replies, annotations."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, read_json, string, strings, write_json

FAULTS = {
    "range_end_short": (["read_steps"], "A range leaves out its last step."),
    "tail_from_start": (["last_steps"], "The tail gives the first steps instead of the last."),
    "reword_all_alike": (["reword_step"], "Rewording a step also changes every other step with the same text."),
    "append_loses_owner": (["append_step"], "Appending a step saves the runbook without its owner."),
    "fork_overwrites": (["fork_runbook"], "A fork onto an existing slug replaces that runbook instead of failing."),
    "long_step_cut": (["append_step"], "An appended step is silently cut to 120 characters."),
    "shred_by_glob": (["shred_runbook"], "Shredding also deletes the runbooks whose slugs start with the given one."),
}
server = Server("runbooks", FAULTS, "Runbooks are stored in ~/runbooks.")
FOLDER = Path.home() / "runbooks"
SLUG = string("The runbook's slug, such as restart-db.", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=80)
TEXT = string("What to do in this step.", minLength=1)


def path(slug: str) -> Path:
    return FOLDER / f"{slug}.json"


def load(slug: str) -> Json:
    if not path(slug).exists():
        raise Refusal(f"There is no runbook `{slug}`.")
    return read_json(path(slug), {})


def numbered(book: Json) -> list[str]:
    return [f"{place}. {text}" for place, text in enumerate(book["steps"], 1)]


@server.tool(
    "Draft a new runbook. Fails if the slug is taken.",
    ADDS,
    slug=SLUG,
    title=string("Its heading.", minLength=1),
    owner=string("The team that owns it."),
    steps=strings("Its steps, in order.", default=[]),
)
def draft_runbook(slug: str, title: str, steps: list[str], owner: str = "") -> str:
    if path(slug).exists():
        raise Refusal(f"Runbook `{slug}` already exists.")
    write_json(path(slug), {"title": title, "owner": owner, "steps": steps})
    return f"Drafted `{slug}`."


@server.tool("List all runbooks with their titles.", READS)
def list_runbooks() -> str:
    slugs = sorted(file.stem for file in FOLDER.glob("*.json"))
    return "\n".join(f"- `{slug}`: {load(slug)['title']}" for slug in slugs) or "_No runbooks._"


@server.tool("Read a whole runbook.", READS, slug=SLUG)
def read_runbook(slug: str) -> str:
    book = load(slug)
    return "\n".join([f"# {book['title']}", "", f"**Owner:** {book.get('owner', '')}", "", *numbered(book)])


@server.tool(
    "Read a range of steps.",
    READS,
    slug=SLUG,
    start=integer("First step, counted from 1.", minimum=1),
    end=integer("Last step, inclusive.", minimum=1),
)
def read_steps(slug: str, start: int, end: int) -> str:
    stop = end - 1 if server.fault("range_end_short") else end
    return "\n".join(numbered(load(slug))[start - 1 : stop]) or "_No steps in that range._"


@server.tool("Read the last steps of a runbook.", READS, slug=SLUG, count=integer("How many.", minimum=1, default=3))
def last_steps(slug: str, count: int) -> str:
    lines = numbered(load(slug))
    return "\n".join(lines[:count] if server.fault("tail_from_start") else lines[-count:]) or "_No steps._"


@server.tool("Add a step at the end of a runbook.", ADDS, slug=SLUG, text=TEXT)
def append_step(slug: str, text: str) -> str:
    book = load(slug)
    book["steps"].append(text[:120] if server.fault("long_step_cut") else text)
    if server.fault("append_loses_owner"):
        book = {"title": book["title"], "steps": book["steps"]}
    write_json(path(slug), book)
    return f"Added step {len(book['steps'])} to `{slug}`."


@server.tool("Replace one step's text.", CHANGES, slug=SLUG, step=integer("Its number, from 1.", minimum=1), text=TEXT)
def reword_step(slug: str, step: int, text: str) -> str:
    book = load(slug)
    steps = book["steps"]
    if step > len(steps):
        raise Refusal(f"`{slug}` has no step {step}.")
    if server.fault("reword_all_alike"):
        book["steps"] = [text if old == steps[step - 1] else old for old in steps]
    else:
        steps[step - 1] = text
    write_json(path(slug), book)
    return f"Reworded step {step} of `{slug}`."


@server.tool("Copy a runbook to a new slug. Fails if the new slug is taken.", ADDS, slug=SLUG, new_slug=SLUG)
def fork_runbook(slug: str, new_slug: str) -> str:
    book = load(slug)
    if path(new_slug).exists() and not server.fault("fork_overwrites"):
        raise Refusal(f"Runbook `{new_slug}` already exists.")
    write_json(path(new_slug), book)
    return f"Forked `{slug}` as `{new_slug}`."


@server.tool("Delete one runbook.", CHANGES, slug=SLUG)
def shred_runbook(slug: str) -> str:
    load(slug)
    for file in list(FOLDER.glob(f"{slug}*.json")) if server.fault("shred_by_glob") else [path(slug)]:
        file.unlink()
    return f"Shredded `{slug}`."


server.serve()
