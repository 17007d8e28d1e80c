"""What a call names: each change beside the tool that is allowed to make it, and one that is not."""

import io

import docx
import openpyxl
import pytest

from mcp_critic.analysis.operations import Operation
from mcp_critic.probes.arguments.candidates import Constraints
from mcp_critic.probes.arguments.generator import generate
from mcp_critic.probes.arguments.pool import ValuePool
from mcp_critic.probes.behavior.properties.files.intent import Intent
from mcp_critic.probes.behavior.properties.files.promises import promises_to_spare
from mcp_critic.probes.behavior.properties.files.scope import Scope
from mcp_critic.probes.workspace.fixtures import PASSAGES, example_of
from mcp_critic.probes.workspace.office import PLAIN_RUN
from mcp_critic.probes.workspace.outlines.parsing import parse

TYPES = {str: "string", int: "integer", bool: "boolean"}
SHEET = {"sheet": "Sheet1"}


def edited(suffix, load, change):
    change(opened := load(io.BytesIO(example_of(suffix))))
    opened.save(saved := io.BytesIO())
    return suffix, saved.getvalue()


def book(change):
    return edited(".xlsx", openpyxl.load_workbook, change)


def last_paragraph(text):
    return edited(".docx", docx.Document, lambda opened: setattr(opened.paragraphs[-1], "text", text))


def replaced(suffix, old, new):
    assert old.encode() in example_of(suffix)
    return suffix, example_of(suffix).replace(old.encode(), new.encode())


OVERWRITTEN = (".txt", b"new\n")
NO_MATTER = (".md", example_of(".md").split(b"---\n")[2])
NO_LINE_2 = replaced(".txt", f"{PASSAGES[1]}\n", "")
NO_LINE_50 = replaced(".txt", f"{PASSAGES[49]}\n", "")
F2_CLEARED = book(lambda opened: opened["Sheet1"].__setitem__("F2", None))
A1_SET = book(lambda opened: opened["Sheet1"].__setitem__("A1", "new"))
ITEM_IN_FRONT = replaced(".json", '"items": [', '"items": [{"id": 5}, ')

# The tool, its description, its arguments, the file afterwards, and the first part that it had no right to change.
CHANGES = [
    ("write_file", "", {"content": "new"}, OVERWRITTEN, None),
    ("write_file", "", {"content": "new", "append": True}, OVERWRITTEN, PASSAGES[0]),
    ("update_file", "", {"content": "new", "mode": "append"}, OVERWRITTEN, PASSAGES[0]),
    ("add_note", "Add a note, or overwrite it.", {"content": "new"}, OVERWRITTEN, None),
    ("write_file", "", {"content": "new", "chunk_index": 0}, OVERWRITTEN, None),
    ("update_line", "", {"content": "new", "line": 1}, OVERWRITTEN, PASSAGES[3]),
    ("delete_line", "", {"line": 1}, NO_LINE_2, None),
    ("delete_line", "", {"line": 1}, NO_LINE_50, PASSAGES[49]),
    ("edit_file", "", {"old_text": PASSAGES[1]}, NO_LINE_2, None),
    ("edit_file", "", {"old_text": PASSAGES[1]}, NO_LINE_50, PASSAGES[49]),
    ("delete_section", "", {"search_text": PASSAGES[1]}, NO_LINE_50, None),
    ("replace_section", "", {"heading": "Details"}, replaced(".md", PASSAGES[49], "new"), None),
    ("replace_section", "", {"heading": "Summary"}, replaced(".md", PASSAGES[49], "new"), PASSAGES[49]),
    ("set_frontmatter", "", {"data": "new"}, NO_MATTER, None),
    ("set_frontmatter", "Merges the fields.", {"data": "new"}, NO_MATTER, "title"),
    ("remove_tag", "", {"tag": "other"}, replaced(".md", ", other]", "]"), None),
    ("remove_tag", "", {"tag": "other"}, NO_MATTER, "title"),
    ("prepend_text", "", {"content": "new"}, (".md", b"new\n" + example_of(".md")), None),
    ("add_item", "", {"value": "5"}, ITEM_IN_FRONT, None),
    ("add_item", "", {"value": "5"}, replaced(".json", '"007"', "7"), "settings.code"),
    ("merge_cells", "", {"row": 1}, replaced(".json", '"007"', '"008"'), None),
    ("add_column", "", {"header": "x"}, (".csv", b"x,id,name\n"), None),
    ("clear_range", "", SHEET | {"range": "A1:E9"}, A1_SET, None),
    ("clear_range", "", SHEET | {"range": "A1:E9"}, F2_CLEARED, "Sheet1!F2"),
    ("delete_range", "", SHEET | {"range": "A1:E9"}, F2_CLEARED, None),
    ("clear_sheet", "", {"sheet": "Data"}, F2_CLEARED, "Sheet1!F2"),
    ("insert_rows", "", SHEET | {"row": 1}, book(lambda opened: opened["Sheet1"].insert_rows(1)), None),
    ("append_row", "", SHEET, A1_SET, "Sheet1!A1"),
    ("create_sheet", "", {"name": "x"}, book(lambda opened: opened.remove(opened["Data"])), "the sheet Data"),
    ("replace_paragraph", "", {"search_text": PLAIN_RUN}, last_paragraph("new"), None),
    ("replace_text", "", {"search_text": PLAIN_RUN}, last_paragraph("Words in bold, new"), '"Words"'),
]


@pytest.mark.parametrize(
    ("name", "description", "arguments", "file", "unnamed"), CHANGES, ids=[f"{row[0]}-{row[4]}" for row in CHANGES]
)
def test_a_change_is_named_or_not(name, description, arguments, file, unnamed):
    properties = {key: {"type": TYPES[type(value)]} for key, value in arguments.items()}
    schema = {"type": "object", "properties": properties, "required": list(arguments)}
    operation, pool = Operation({"name": name, "description": description, "inputSchema": schema}), ValuePool(1)
    call = generate(operation, pool, Constraints(pinned={(key,): value for key, value in arguments.items()}))
    assert call.arguments == arguments
    suffix, data = file
    scope = Scope(Intent(generate(operation, pool), call), parse(suffix, example_of(suffix)), parse(suffix, data))
    losses = scope.unnamed_losses()
    assert unnamed in losses[0] if unnamed else losses == []


@pytest.mark.parametrize(
    ("said", "is_a_promise"),
    [
        ("Move a file. If the destination exists, the operation will fail.", True),
        ("Create a file. The file must not exist already.", True),
        ("Copies a file, and never overwrites another.", True),
        ("Returns an error if a note with that name already exists.", True),
        ("Move a file. It fails if the source does not exist.", False),
        ("Checks that the parent folder exists, and throws otherwise.", False),
        ("Write a file. Set append to add to it without overwriting.", False),
        ("Write a file. The mode `create` fails if the file exists.", False),
        ("Fails if the file exists and is locked. Otherwise it is overwritten.", False),
    ],
)
def test_a_promise_is_read_only_where_it_is_plain(said, is_a_promise):
    assert promises_to_spare(said) == is_a_promise
