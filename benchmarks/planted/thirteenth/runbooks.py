"""On-call runbooks, one Markdown file each, addressed by slug. Prose replies, no annotations."""

import re
from pathlib import Path

from stdio import Refusal, Server, integer, string

FAULTS = {
    "slug_collision": (["create_runbook"], "A title that differs only in case replaces the runbook with that slug."),
    "step_eats_notes": (["add_step"], "Adding a step drops the Notes section that follows the steps."),
    "edit_all_matches": (["edit_step"], "Editing a step also rewrites the other steps that have the same text."),
    "backslash_template": (["set_notes"], "Notes are used as a regex template, so backslash escapes in them change."),
    "rename_overwrites": (["rename_runbook"], "A rename onto a taken slug replaces it, though it promises to fail."),
    "search_is_regex": (["search_runbooks"], "The query is run as a regex, so text with brackets is not found."),
    "delete_by_prefix": (["delete_runbook"], "Deleting also removes the runbooks whose slug starts with that slug."),
}
server = Server("runbooks", FAULTS, "Runbooks are kept on disk as Markdown files.")
FOLDER = Path.home() / "runbooks"
SLUG = string("The runbook's slug, as shown by list_runbooks.", pattern=r"^[\w-]+$", maxLength=60)
LINE = {"minLength": 1, "maxLength": 300, "pattern": r"^[^\r\n]+$"}
NOTES = "\n## Notes\n"


def path_of(slug: str) -> Path:
    path = FOLDER / f"{slug}.md"
    if not path.exists():
        raise Refusal(f"There is no runbook '{slug}'.")
    return path


def load(slug: str) -> tuple[str, list[str], str]:
    head, _, notes = path_of(slug).read_bytes().decode().partition(NOTES)
    lines = head.split("\n")
    return lines[0][2:], [line.split(". ", 1)[1] for line in lines[3:] if line], notes


def save(slug: str, title: str, steps: list[str], notes: str) -> None:
    numbered = "".join(f"{place}. {step}\n" for place, step in enumerate(steps, 1))
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{slug}.md").write_bytes(f"# {title}\n\n## Steps\n{numbered}{NOTES}{notes}".encode())


def slugs() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.md"))


@server.tool(
    "Create a runbook. Its slug is made from the title. Fails if that slug is taken.",
    title=string("What the runbook is for.", **LINE),
    notes=string("Background, in Markdown."),
)
def create_runbook(title: str, notes: str = "") -> str:
    slug = re.sub(r"\W+", "-", title.lower()).strip("-")[:60] or "untitled"
    if slug in slugs() and (load(slug)[0] == title or not server.fault("slug_collision")):
        raise Refusal(f"The runbook '{slug}' already exists.")
    save(slug, title, [], notes)
    return f"Created runbook '{slug}'."


@server.tool("Read a runbook as Markdown.", slug=SLUG)
def read_runbook(slug: str) -> str:
    return path_of(slug).read_bytes().decode()


@server.tool("List the slug and title of every runbook.")
def list_runbooks() -> str:
    return "\n".join(f"- {slug}: {load(slug)[0]}" for slug in slugs()) or "No runbooks yet."


@server.tool("Add a step after the runbook's last step.", slug=SLUG, text=string("The step, on one line.", **LINE))
def add_step(slug: str, text: str) -> str:
    title, steps, notes = load(slug)
    save(slug, title, [*steps, text], "" if server.fault("step_eats_notes") else notes)
    return f"Added step {len(steps) + 1} to '{slug}'."


@server.tool(
    "Change the text of one step.",
    slug=SLUG,
    step=integer("The step's number, from 1.", minimum=1),
    text=string("The new text, on one line.", **LINE),
)
def edit_step(slug: str, step: int, text: str) -> str:
    title, steps, notes = load(slug)
    if step > len(steps):
        raise Refusal(f"'{slug}' has {len(steps)} steps.")
    if server.fault("edit_all_matches"):
        steps = [text if old == steps[step - 1] else old for old in steps]
    steps[step - 1] = text
    save(slug, title, steps, notes)
    return f"Changed step {step} of '{slug}'."


@server.tool("Replace the whole Notes section of a runbook.", slug=SLUG, notes=string("The new notes, in Markdown."))
def set_notes(slug: str, notes: str) -> str:
    title, steps, old = load(slug)
    if server.fault("backslash_template"):
        notes = re.sub(r"(?s)\A.*", notes, old, count=1)
    save(slug, title, steps, notes)
    return f"Replaced the notes of '{slug}'."


@server.tool(
    "Give a runbook another slug. Fails if the new slug is taken.",
    slug=SLUG,
    new_slug=SLUG | {"description": "The slug to move it to."},
)
def rename_runbook(slug: str, new_slug: str) -> str:
    path = path_of(slug)
    if new_slug in slugs() and not server.fault("rename_overwrites"):
        raise Refusal(f"The runbook '{new_slug}' already exists.")
    path.replace(FOLDER / f"{new_slug}.md")
    return f"Renamed '{slug}' to '{new_slug}'."


@server.tool("Find the runbooks that contain a text, ignoring case.", query=string("Plain text.", minLength=1))
def search_runbooks(query: str) -> str:
    pattern = query if server.fault("search_is_regex") else re.escape(query)
    found = [slug for slug in slugs() if re.search(pattern, read_runbook(slug), re.IGNORECASE)]
    return "\n".join(f"- {slug}: {load(slug)[0]}" for slug in found) or "Nothing matches."


@server.tool("Delete one runbook.", slug=SLUG)
def delete_runbook(slug: str) -> str:
    path_of(slug).unlink()
    if server.fault("delete_by_prefix"):
        for path in FOLDER.glob(f"{slug}*.md"):
            path.unlink()
    return f"Deleted '{slug}'."


server.serve()
