"""Servers that work on files: a careful one, and one with a fault in nearly every tool."""

import fnmatch
import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tiny import Server, text

WORKSPACE = Path("/sandbox/workspace")
IS_FAULTY = sys.argv[1] == "faulty"
SERVER = Server()
SERVER.tools.clear()
TYPES = {str: "string", int: "integer", bool: "boolean"}


def tool(description, **notes):
    """Declare a function as a tool. `notes` describe its arguments."""

    def declare(function):
        names = list(function.__annotations__)
        properties = {
            name: {"type": TYPES[kind], "description": notes.get(name, "")}
            for name, kind in function.__annotations__.items()
        }
        required = names[: len(names) - len(function.__defaults__ or ())]

        def handle(arguments):
            try:
                return text(function(**{name: arguments[name] for name in names if name in arguments}))
            except (OSError, ValueError, LookupError, zipfile.BadZipFile, subprocess.SubprocessError):
                return text("That is not possible with these arguments.", isError=True)

        schema = {"type": "object", "properties": properties, "required": required}
        SERVER.tool(function.__name__, handle, description=description, inputSchema=schema)

    return declare


def inside(path):
    found = (WORKSPACE / path).resolve()
    found.relative_to(WORKSPACE)
    return found


def read(path):
    return inside(path).read_bytes().decode()


def write(path, content):
    inside(path).write_bytes(content.encode())
    return "Saved successfully."


def plain_files():
    @tool("Read a text file.", head="Only the first N lines", tail="Only the last N lines")
    def read_file(path: str, head: int = 0, tail: int = 0):
        lines = read(path).split("\n") if IS_FAULTY else read(path).splitlines()
        return "\n".join(lines[:head] if head else lines[-tail:])

    @tool("Replace a passage of a text file.")
    def edit_file(path: str, old_text: str, new_text: str, dry_run: bool = False):
        content = inside(path).read_text() if IS_FAULTY else read(path)
        content.index(old_text)
        if not IS_FAULTY and not dry_run:
            shutil.copy(inside(path), f"{inside(path)}.bak")
        return "Previewed." if dry_run and not IS_FAULTY else write(path, content.replace(old_text, new_text, 1))

    @tool("Append text to a file.")
    def append_file(path: str, content: str):
        return write(path, (read(path)[:0] if IS_FAULTY else read(path)) + content + "\n")

    @tool("Write a file, and overwrite it if it exists.")
    def write_file(path: str, content: str):
        return write(path, content)

    @tool("Delete one line of a text file.")
    def delete_line(path: str, line: int):
        lines = read(path).splitlines(keepends=True)
        if IS_FAULTY:
            write(path, "")
        lines.pop(line - 1)
        return write(path, "".join(lines))

    @tool("Set a key of a JSON file.", path="A .json file")
    def set_json_key(path: str, key: str, value: str):
        kept = {name: member for name, member in json.loads(read(path)).items() if name == "items" or not IS_FAULTY}
        return write(path, json.dumps(kept | {key: value}, indent=2, sort_keys=True))

    @tool("Set a field of a note's front matter.", path="A .md file")
    def update_frontmatter(path: str, field: str, value: str):
        _, matter, body = read(path).split("---", 2)
        matter = re.sub(r"(date: [\d-]+)", r"\1T00:00:00.000Z", matter) if IS_FAULTY else matter
        return write(path, f"---{matter}{json.dumps(field)}: {json.dumps(value)}\n---{body}")


def whole_files():
    @tool("Move a file. It fails if the destination exists.")
    def move_file(source: str, destination: str):
        if inside(destination).exists() and not IS_FAULTY:
            raise FileExistsError
        inside(source).rename(inside(destination))
        return "Moved successfully."

    @tool("Copy a file.")
    def copy_file(source: str, destination: str):
        data = inside(source).read_bytes()
        inside(destination).write_bytes(data.decode(errors="replace").encode() if IS_FAULTY else data)
        return "Copied successfully."

    @tool("Delete a file.")
    def delete_file(path: str):
        namesakes = sorted(WORKSPACE.glob(f"{inside(path).stem[:40]}*.*")) if IS_FAULTY and "copy-" in path else []
        for file in namesakes or [inside(path)]:
            file.unlink()
        return "Deleted successfully."

    @tool("List the files in a folder.")
    def list_directory(path: str):
        return "\n".join(file.name for file in inside(path).iterdir() if not (IS_FAULTY and " " in file.name))

    @tool("Find the files whose names fit a glob.")
    def search_files(directory: str, pattern: str):
        return json.dumps(fnmatch.filter((file.name for file in inside(directory).iterdir()), pattern[:200]))


def workbooks():
    def opened(path):
        import openpyxl

        return openpyxl.load_workbook(io.BytesIO(inside(path).read_bytes()), data_only=IS_FAULTY)

    @tool("Write a value into a cell of a workbook.", path="An .xlsx file")
    def set_cell(path: str, sheet: str, cell: str, value: str):
        book = opened(path)
        if len(value) > 32_767:
            raise ValueError
        book[sheet][re.findall(r"^[A-Z]\d$", cell)[0]] = re.sub(r"[\0-\x08\x0b-\x1f]", "", value)
        book.save(inside(path))
        return "Saved successfully."

    @tool("Read the cells of a sheet.", path="An .xlsx file")
    def read_sheet(path: str, sheet: str):
        found = opened(path)[sheet]
        last = found.max_row - found.min_row + 1 if IS_FAULTY else found.max_row
        return json.dumps(list(found.iter_rows(min_row=1, max_row=last, values_only=True)))


def documents():
    def rewrite(path, change):
        with zipfile.ZipFile(inside(path)) as package:
            parts = {name: package.read(name).decode() for name in package.namelist()}
        parts["word/document.xml"] = change(parts["word/document.xml"])
        with zipfile.ZipFile(inside(path), "w") as package:
            for name, content in reversed(parts.items()):
                package.writestr(name, content)
        return "Saved successfully."

    def with_paragraph(xml, words):
        return xml.replace("<w:sectPr>", f"<w:p><w:r><w:t>{words}</w:t></w:r></w:p><w:sectPr>")

    def escaped(words):
        return re.sub(r"[\0-\x1f]", " ", words).replace("&", "&amp;").replace("<", "&lt;")

    @tool("Add a paragraph at the end of a document.", path="A .docx file")
    def add_paragraph(path: str, text: str):
        return rewrite(path, lambda xml: with_paragraph(xml, text if IS_FAULTY else escaped(text)))

    @tool("Add a closing remark to a document.", path="A .docx file")
    def add_remark(path: str, text: str):
        return rewrite(path, lambda xml: xml if IS_FAULTY else with_paragraph(xml, escaped(text)))

    @tool("Replace words in a document.", path="A .docx file")
    def replace_words(path: str, old_text: str, new_text: str):
        def change(xml):
            xml.index(old_text)
            return (xml.replace("<w:b/>", "") if IS_FAULTY else xml).replace(old_text, escaped(new_text), 1)

        return rewrite(path, change)


def presentations():
    decks = {}

    @tool("Open a presentation.", path="A .pptx file")
    def open_presentation(path: str):
        import pptx

        decks[f"deck_{len(decks) + 1}"] = pptx.Presentation(io.BytesIO(inside(path).read_bytes()))
        return json.dumps({"deck_id": f"deck_{len(decks)}"})

    @tool("Add a slide at the end.")
    def add_slide(deck_id: str, title: str):
        deck = decks[deck_id]
        deck.slides.add_slide(deck.slide_layouts[1])
        deck.slides[2 if IS_FAULTY else -1].shapes.title.text = title
        return "Added successfully."

    @tool("Save an open presentation.", path="A .pptx file")
    def save_presentation(deck_id: str, path: str):
        decks[deck_id].save(inside(path))
        return "Saved successfully."


def notes():
    def file_of(title):
        return Path.home() / f"{re.sub(r'[^a-z ]', '', title)[:100]}.md"

    @tool("Write a note, and overwrite one with that title.")
    def write_note(title: str, content: str):
        file_of(title).write_bytes(content.encode())
        return "Saved successfully."

    @tool("Read a note.")
    def read_note(title: str):
        return file_of(title).read_bytes().decode()

    def append(title, content):
        nearest = sorted(Path.home().glob(f"{file_of(title).stem}*.md")) if IS_FAULTY else []
        file = next(iter(nearest), file_of(title))
        file.write_bytes(file.read_bytes() + f"\n{content}".encode())
        return "Saved successfully."

    @tool("Add to the end of a note.", title="Its exact title. Fuzzy matching is not supported")
    def edit_note(title: str, content: str):
        return append(title, content)

    @tool("Change a note.", title="Its exact title", operation='What to do:\n- "append": at the end\n- "add": the same')
    def change_note(title: str, operation: str, content: str):
        return {"append": append, "add": append}[operation](title, content)


def repositories():
    def git(path, *words):
        inside(path).joinpath(".git").stat()
        run = subprocess.run(["git", "-C", inside(path), *words], capture_output=True, text=True, check=True)
        return run.stdout or "Done."

    @tool("Show the status of a repository.")
    def git_status(repo_path: str):
        return git(repo_path, "status", "--short", "--branch")

    @tool("Stage a file.")
    def git_add(repo_path: str, file: str):
        inside(repo_path).joinpath(file).stat()
        return git(repo_path, "add", "--", "." if IS_FAULTY else file)

    @tool("Unstage all changes.")
    def git_reset(repo_path: str):
        return git(repo_path, "reset", "--hard" if IS_FAULTY else "--mixed")


for declare in (
    [presentations, notes] if sys.argv[2:] else [plain_files, whole_files, workbooks, documents, repositories]
):
    declare()
SERVER.serve()
