"""FAQ pages: a Markdown file per page, a heading per question, slugs, prose replies and no annotations."""

import re
from pathlib import Path

from stdio import Refusal, Server, integer, string

FAULTS = {
    "rename_overwrites": (["rename_page"], "Renaming onto a slug that is taken replaces that page."),
    "range_drops_last_line": (["read_page"], "The line at end_line is left out of a range."),
    "rewrite_drops_later": (["rewrite_answer", "read_page"], "Rewriting an answer loses the entries after it."),
    "remove_by_prefix": (["remove_entry"], "The first question that starts with the given text is removed."),
    "search_is_regex": (["search_faq"], "The query is read as a regular expression, so brackets miss or fail."),
    "answer_unescaped": (["add_entry", "read_page"], "Backslash-n and backslash-t in an answer become whitespace."),
    "subheadings_counted": (["list_pages"], "Subheadings inside answers are counted as questions."),
}
server = Server("faqsmith", FAULTS, "Keep FAQ pages as Markdown files in ~/faq.")
FOLDER = Path.home() / "faq"
SLUG = string("The page's slug, such as billing-help", pattern="^[a-z0-9][a-z0-9-]{0,59}$")
QUESTION = string("The whole question, on one line", minLength=1, maxLength=300, pattern="^[^\\r\\n]+$")
ANSWER = string("Markdown, kept as given. No line may start with '## '.", minLength=1)
Entries = dict[str, str]


def file_of(slug: str) -> Path:
    return FOLDER / f"{slug}.md"


def slugs() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.md"))


def text_of(slug: str) -> str:
    if not file_of(slug).exists():
        raise Refusal(f"There is no page '{slug}'.")
    return file_of(slug).read_bytes().decode()


def load(slug: str) -> tuple[str, Entries]:
    head, *sections = text_of(slug).removesuffix("\n").split("\n\n## ")
    parts = (section.partition("\n") for section in sections)
    return head.removeprefix("# "), {question: answer for question, _, answer in parts}


def save(slug: str, title: str, entries: Entries) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    sections = "".join(f"\n\n## {question}\n{answer}" for question, answer in entries.items())
    file_of(slug).write_bytes(f"# {title}{sections}\n".encode())


def check_answer(answer: str) -> None:
    if "\n## " in f"\n{answer}":
        raise Refusal("No line of an answer may start with '## '. Use '### ' for a subheading.")


def check_asked(slug: str, entries: Entries, question: str) -> None:
    if question not in entries:
        raise Refusal(f"Page '{slug}' has no such question: {question}")


@server.tool(
    "Start an empty FAQ page. Fails if the slug is taken.",
    slug=SLUG,
    title=string("The page's title, on one line", minLength=1, maxLength=200, pattern="^[^\\r\\n]+$"),
)
def create_page(slug: str, title: str) -> str:
    if file_of(slug).exists():
        raise Refusal(f"Page '{slug}' already exists.")
    save(slug, title, {})
    return f"Created page '{slug}'."


@server.tool("List all pages by slug, with their titles and how many questions each has.")
def list_pages() -> str:
    lines = []
    for slug in slugs():
        title, entries = load(slug)
        count = text_of(slug).count("\n##") if server.fault("subheadings_counted") else len(entries)
        lines.append(f"- {slug}: {title} ({count} question(s))")
    return "\n".join(lines) or "No pages yet."


@server.tool(
    "Read a page's Markdown, whole or a range of its lines.",
    slug=SLUG,
    start_line=integer("First line to return, counting from 1", minimum=1, default=1),
    end_line=integer("Last line to return, inclusive", minimum=1),
)
def read_page(slug: str, start_line: int, end_line: int | None = None) -> str:
    lines = text_of(slug).removesuffix("\n").split("\n")
    if start_line > len(lines):
        raise Refusal(f"Page '{slug}' has only {len(lines)} line(s).")
    if end_line is not None and end_line < start_line:
        raise Refusal("end_line must not come before start_line.")
    if end_line is not None and server.fault("range_drops_last_line"):
        end_line -= 1
    return "\n".join(lines[start_line - 1 : end_line])


@server.tool(
    "Add a question and its answer to the end of a page. Fails if the page already has that question.",
    slug=SLUG,
    question=QUESTION,
    answer=ANSWER,
)
def add_entry(slug: str, question: str, answer: str) -> str:
    title, entries = load(slug)
    if question in entries:
        raise Refusal(f"Page '{slug}' already has that question.")
    if server.fault("answer_unescaped"):
        answer = answer.replace("\\n", "\n").replace("\\t", "\t")
    check_answer(answer)
    save(slug, title, entries | {question: answer})
    return f"Added to '{slug}': {question}"


@server.tool("Replace the answer to one question.", slug=SLUG, question=QUESTION, answer=ANSWER)
def rewrite_answer(slug: str, question: str, answer: str) -> str:
    title, entries = load(slug)
    check_asked(slug, entries, question)
    check_answer(answer)
    rewritten = {}
    for asked, old in entries.items():
        rewritten[asked] = answer if asked == question else old
        if asked == question and server.fault("rewrite_drops_later"):
            break
    save(slug, title, rewritten)
    return f"Rewrote the answer in '{slug}' to: {question}"


@server.tool("Remove a question and its answer. The question must match exactly.", slug=SLUG, question=QUESTION)
def remove_entry(slug: str, question: str) -> str:
    title, entries = load(slug)
    if server.fault("remove_by_prefix"):
        question = next((asked for asked in entries if asked.startswith(question)), question)
    check_asked(slug, entries, question)
    del entries[question]
    save(slug, title, entries)
    return f"Removed 1 entry from '{slug}'."


@server.tool(
    "Find the entries, on any page, whose question or answer contains some text, ignoring case.",
    query=string("Plain text", minLength=1, maxLength=300),
)
def search_faq(query: str) -> str:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    hits = [
        f"- [{slug}] {question}"
        for slug in slugs()
        for question, answer in load(slug)[1].items()
        if pattern.search(question) or pattern.search(answer)
    ]
    return "\n".join([f"{len(hits)} match(es):", *hits]) if hits else "Nothing matches."


@server.tool("Give a page another slug. Fails if the new slug is taken.", slug=SLUG, new_slug=SLUG)
def rename_page(slug: str, new_slug: str) -> str:
    text_of(slug)
    if file_of(new_slug).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"Page '{new_slug}' already exists.")
    file_of(slug).replace(file_of(new_slug))
    return f"Renamed '{slug}' to '{new_slug}'."


@server.tool("Delete a page with all its entries.", slug=SLUG)
def delete_page(slug: str) -> str:
    text_of(slug)
    file_of(slug).unlink()
    return f"Deleted page '{slug}'."


server.serve()
