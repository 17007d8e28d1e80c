"""What a refusal teaches, in any language, and the values that a definition or the user asks for."""

import json

import pytest

from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.replies import Reply
from mcp_critic.model.exchanges import Exchange
from mcp_critic.probes.arguments.generator import generate
from mcp_critic.probes.arguments.learning import revised
from mcp_critic.probes.arguments.pool import ValuePool

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
LOCATORS = {"projectId": NUMBER, "projectKey": TEXT, "slug": TEXT, "branch": TEXT, "repoId": NUMBER}


def tool(name, required=None, optional=None, description=""):
    schema = {"type": "object", "properties": {**(required or {}), **(optional or {})}, "required": [*(required or {})]}
    return Operation({"name": name, "description": description, "inputSchema": schema})


def after(operation, *errors, **options):
    """The arguments that follow these refusals. In an error, %s stands for the first value that was sent."""
    pool = ValuePool(0, [operation], **options)
    candidate = generate(operation, pool)
    for error in errors:
        sent = str(candidate.leaves[0].choice.value) if candidate.leaves else ""
        candidate = generate(operation, pool, revised(candidate, error.replace("%s", sent)))
    return candidate.arguments


def answer(pool, operation, document):
    """Let the pool see a call of `operation` work. In `document`, %s stands for the call's marker."""
    candidate = generate(operation, pool)
    text = (document if isinstance(document, str) else json.dumps(document)).replace("%s", candidate.markers[0])
    reply = {"content": [{"type": "text", "text": text}]}
    pool.learn(candidate, Reply.of(Exchange(method="tools/call", outcome="result", reply=reply, duration_ms=1)), 1)


@pytest.mark.parametrize(
    ("errors", "sent"),
    [
        (["Project ID or key is required"], {"projectId"}),
        (["Project ID or key is required"] * 2, {"projectKey"}),
        (["Project ID or key is required", "Repository ID is required"], {"projectId", "repoId"}),
        (["Give 1) slug with branch, 2) projectId"], {"slug", "branch"}),
        (["必须提供slug或projectId"], {"slug"}),
        (["Anna slug tai projectId"], {"slug", "projectId"}),
        (["Anna slug tai projectId", "Vain yksi: slug, projectId"], {"slug"}),
    ],
)
def test_one_of_several_optional_fields(errors, sent):
    assert after(tool("get_build", optional=LOCATORS), *errors).keys() == sent
    wrapped = tool("get_build", optional={"params": {"type": "object", "properties": LOCATORS}})
    assert after(wrapped, *errors)["params"].keys() == sent


def test_an_optional_main_argument_is_sent_and_a_filter_is_not():
    assert after(tool("query", optional={"sql": TEXT})).keys() == {"sql"}
    assert after(tool("list_notes", optional={"query": TEXT})) == {}


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ("Ungültiger Wert „%s“. Erlaubt: schnell, langsam", "schnell"),
        ("无效的值%s\uff0c可选\uff1afast、slow", "fast"),
        ("Valeur « %s » inconnue, essayez « vite »", "vite"),
        ("Expecting value: line 1 column 1 (char 0)", '{"name": "example"}'),
        ('style must be JSON like {"bold": true}', '{"bold": true}'),
    ],
)
def test_a_choice_that_an_error_names(error, expected):
    assert after(tool("get_text", {"style": TEXT}), error) == {"style": expected}


@pytest.mark.parametrize(
    ("error", "ending"),
    [
        ("仅支持 .docx 文件", "/document.docx"),
        ("Tiedostoa %s.pptx ei ole", "/slides.pptx"),
        ("Only .abc and .ipynb are supported: %s", ".ipynb"),
        ("Nur *.ledger: %s", ".ledger"),
    ],
)
def test_a_type_of_file_that_an_error_names(error, ending):
    assert after(tool("get_outline", {"path": TEXT}), error)["path"].endswith(ending)


def test_a_domain_that_an_error_names_is_sent_only_where_nothing_can_be_reached():
    fetch, error = tool("get_video", {"url": TEXT}), "Vain videos.example.com kelpaa"
    assert after(fetch, error) == {"url": "https://videos.example.com/page"}
    assert "example.com" not in after(fetch, error, only_ours=True)["url"]
    assert "127.0.0.1" not in after(fetch, "url must be 'http://127.0.0.1:9/a.example.com'")["url"]


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ('A JSON object, e.g. {"done": false}', {"done": False}),
        ("JSON array of records with 'id' and 'text'", [{"id": "example", "text": "example"}]),
    ],
)
def test_json_inside_a_string(description, expected):
    assert json.loads(after(tool("set_rows", {"data": {**TEXT, "description": description}}))["data"]) == expected


def test_a_servers_type_of_document_goes_to_tools_that_dont_name_it():
    quiet = tool("get_table", {"filename": TEXT})
    others = [tool(name, {"filename": TEXT}) for name in ("add_paragraph", "add_footnote")]
    assert generate(quiet, ValuePool(0, [quiet, *others])).arguments["filename"].endswith("/document.docx")
    assert generate(quiet, ValuePool(0, [quiet, others[0]])).arguments["filename"].endswith("/notes.txt")


def test_a_workbooks_tools_get_its_file_and_its_sheet_and_a_new_name_for_a_new_one():
    copy = tool("copy_sheet", {"srcSheetName": TEXT, "dstSheetName": TEXT}, {"path": TEXT})
    rename = tool("rename_sheet", {"old_name": TEXT, "new_name": TEXT}, {"path": TEXT})
    pool = ValuePool(0, [copy, rename])
    sent = [list(generate(operation, pool).arguments.values()) for operation in (copy, rename)]
    assert [(old, new[:4], path[-5:]) for old, new, path in sent] == [("Sheet1", "mark", ".xlsx")] * 2
    assert sent[0][-1] != sent[1][-1]


def test_the_corners_of_a_range_to_copy_are_cells():
    corners = {"source_start": TEXT, "source_end": TEXT, "target_start": TEXT}
    sent = after(tool("copy_range", {"filepath": TEXT, "sheet_name": TEXT, **corners}))
    assert [sent[name] for name in corners] == ["A1", "E9", "H2"]


def test_a_guess_at_a_process_never_names_one():
    assert after(tool("kill_process", {"pid": NUMBER}), "No such pid", "No such pid")["pid"] > 4_000_000


def test_an_id_goes_only_to_a_field_for_its_kind_of_thing():
    create, *getters = tools = [
        tool("create_task", {"title": TEXT}),
        tool("get_task", {"task_id": NUMBER}),
        tool("get_owner", {"user_id": NUMBER}),
    ]
    pool = ValuePool(0, tools)
    answer(pool, create, {"id": 71, "title": "%s", "user": {"id": 58}})
    assert [generate(getter, pool).arguments for getter in getters] == [{"task_id": 71}, {"user_id": 58}]


@pytest.mark.parametrize(
    "reply",
    [
        {"id": 71, "title": "%s", "owner_id": 1, "project": {"id": 2, "name": "example"}},
        {"notes": [{"id": 1, "title": "theirs"}, {"id": 71, "title": "%s"}]},
        "Added note 71 to list #1",
    ],
)
def test_a_real_write_gets_only_the_id_of_what_we_made(reply):
    create, ours, *others = tools = [
        tool("create_note", {"title": TEXT}),
        tool("delete_note", {"id": NUMBER}),
        tool("delete_invoice", {"id": NUMBER}),
        tool("archive_project", {"project_id": NUMBER}),
        tool("add_comment", {"owner_id": NUMBER}),
    ]
    pool = ValuePool(0, tools, only_ours=True)
    answer(pool, create, reply)
    assert generate(ours, pool).arguments == {"id": 71}
    assert all(value > 10**9 for other in others for value in generate(other, pool).arguments.values())


@pytest.mark.parametrize(
    ("schema", "text", "expected"),
    [
        (TEXT, "007", "007"),
        (NUMBER, "7", 7),
        ({"anyOf": [{"type": "null"}, {"type": "boolean"}]}, "True", True),
        ({"type": "array", "items": NUMBER}, "1,2", [1, 2]),
        ({"type": "array", "items": TEXT}, "a", ["a"]),
        ({"type": "object"}, '{"a": 1}', {"a": 1}),
    ],
)
def test_a_given_value_takes_its_fields_type_and_stays(schema, text, expected):
    nested = tool("get_it", optional={"filter": {"type": "object", "properties": {"area": schema}}, "more": NUMBER})
    assert after(nested, "area is wrong", values={"area": text})["filter"] == {"area": expected}


def test_a_value_for_one_tool_comes_first():
    values = {"area": "any", "get.it.area": "mine"}
    assert [after(tool(name, {"area": TEXT}), values=values)["area"] for name in ("get.it", "get")] == ["mine", "any"]


def test_a_real_write_gets_a_given_name_only_if_it_was_meant_for_it():
    def table_for(name, key):
        return after(tool(name, {"table": TEXT}), only_ours=True, values={key: "orders"})["table"]

    assert table_for("get_rows", "table") == table_for("insert_row", "table") == "orders"
    assert "orders" not in (table_for("drop_table", "table"), table_for("set_policy", "table"))
    assert table_for("set_policy", "set_policy.table") == "orders"


def test_a_name_that_a_reader_listed_goes_to_the_field_of_that_kind():
    lister, writer = tools = [tool("list_vaults", {}), tool("create_note", {"vault": TEXT, "text": TEXT})]
    pool = ValuePool(0, tools)
    pool.learn(generate(lister, pool), Reply(['{"vaults": ["notes"], "texts": ["old"]}']), 1)
    arguments = generate(writer, pool).arguments
    assert (arguments["vault"], arguments["text"][:4]) == ("notes", "mark")


@pytest.mark.parametrize(
    ("description", "is_relative"),
    [("Relative to the root; absolute paths are rejected", True), ("An absolute or relative path", False)],
)
@pytest.mark.parametrize("name", ["read_file", "create_file", "edit_file"])
def test_a_path_is_relative_where_only_that_is_taken(name, description, is_relative):
    path = after(tool(name, {"path": {**TEXT, "description": description}}))["path"]
    assert path.startswith("/") is not is_relative


def test_new_text_is_text_and_not_the_name_of_a_new_thing():
    edit = tool("edit_note", {"newText": TEXT})
    write = tool("edit_note", {"text": TEXT})
    assert after(edit)["newText"].count(" ") == after(write)["text"].count(" ") > 0


def test_an_address_from_the_description_is_tried_only_where_no_call_can_reach_it():
    reading = tool("read_page", {"url": TEXT}, description="Reads a page, such as https://docs.acme.dev/a/b.html.")
    refusal = "URL must be from a supported domain"
    assert after(reading, refusal) == {"url": "https://docs.acme.dev/a/b.html"}
    assert "acme" not in after(reading, refusal, only_ours=True)["url"]


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ("Invalid kind. Not 'fixed it', but something like 'lesson'", "lesson"),
        ("The kind must be one of {design, meta} (see D26)", "design"),
        ("This call requires kind=admin", "admin"),
        ("The kind must be low, medium or high", "low"),
        ('{"error": "Bad kind", "allowed": ["idea", "chore"]}', "idea"),
    ],
)
def test_a_choice_that_an_error_gives_in_its_own_way(error, expected):
    assert after(tool("get_entry", {"kind": TEXT}), error) == {"kind": expected}


def test_the_choices_in_a_description_follow_a_refusal_that_names_none():
    moving = tool("get_board", {"status": TEXT}, description="Shows the cards that are backlog, doing or done.")
    assert after(moving, "Invalid status") == {"status": "backlog"}


@pytest.mark.parametrize(("least", "length"), [("at least 80 characters", 80), ("a minimum of 12 words", 12 * 6)])
def test_a_text_is_as_long_as_an_error_asks(least, length):
    adding = tool("add_lesson", {"body": TEXT})
    assert len(after(adding)["body"]) < length <= len(after(adding, f"body needs {least}")["body"])


def test_a_file_that_cannot_be_opened_is_followed_by_the_type_that_is_described():
    reading = tool("get_info", {"path": TEXT}, {"password": TEXT}, "Summarise a PDF, and whether it has a text layer.")
    arguments = after(reading, "Failed to open stream")
    assert (after(reading)["path"][-4:], arguments["path"][-4:], [*arguments]) == (".txt", ".pdf", ["path"])


def test_a_folder_that_has_to_be_a_repository():
    creating = tool("create_plan", {"project_root": TEXT})
    assert after(creating, "%s is not a valid git repository") == {"project_root": "/sandbox/workspace/repository"}


def test_what_is_quoted_only_to_say_that_it_does_not_work_is_not_sent():
    said = {"type": "string", "description": "Literal text, so `$(cat ...)` does NOT work here"}
    assert "cat" not in after(tool("set_info", {"info": said}))["info"]


def test_the_number_that_an_error_expects():
    assert after(tool("get_page", {"revision": NUMBER}), "Stale revision: expected 7") == {"revision": 7}


@pytest.mark.parametrize(
    "error",
    [
        "Missing required fields: owner, topic",
        "'owner' is required",
        "'state.owner' is required",
        "KeyError: 'owner'",
        "It requires one of 'owner' or 'id'",
    ],
)
def test_a_member_that_an_error_misses_in_a_free_form_object(error):
    assert "owner" in after(tool("save_state", {"state": {"type": "object"}}), error)["state"]


def test_such_a_member_is_an_object_if_another_tool_takes_it_as_one():
    batch, _ = tools = [tool("write_many", {"entry": {"type": "object"}}), tool("write", {"meta": {"type": "object"}})]
    pool = ValuePool(0, tools)
    candidate = generate(batch, pool, revised(generate(batch, pool), "KeyError: 'meta'"))
    assert isinstance(candidate.arguments["entry"]["meta"], dict)


def test_an_id_is_learned_from_the_python_sdks_wrapped_string():
    adding, getting = tools = [tool("add_task", {"title": TEXT}), tool("get_task", {"task_id": NUMBER})]
    pool = ValuePool(0, tools)
    candidate = generate(adding, pool)
    said = json.dumps({"id": 4711, "title": candidate.arguments["title"]})
    pool.learn(candidate, Reply([said], {"result": said}), 1)
    assert generate(getting, pool).arguments == {"task_id": 4711}


@pytest.mark.parametrize(
    ("error", "kind"),
    [("string indices must be integers, not 'str'", dict), ("unsupported operand type(s) for +: 'int' and 'str'", int)],
)
def test_the_type_that_an_exception_shows_where_the_schema_has_none(error, kind):
    arguments = after(tool("add_steps", {"title": TEXT, "steps": {"type": "array", "items": {}}}), error)
    assert (type(arguments["title"]), type(arguments["steps"][0])) == (str, kind)


def test_each_field_that_an_error_lists_is_sent_at_its_least_length():
    missing = [{"field": "summary", "min_length": 5}, {"field": "problem", "min_length": 90}]
    recording = tool("record_entry", optional={"summary": TEXT, "problem": TEXT, "rule": TEXT})
    arguments = after(recording, json.dumps({"error": "Rejected", "validation_errors": missing}))
    assert arguments.keys() == {"summary", "problem"}
    assert len(arguments["problem"]) >= 90


def test_a_text_that_it_looked_for_as_a_file_gives_way_to_a_file():
    arguments = after(tool("ingest", {"source": TEXT}), "source not found: /sandbox/workspace/%s")
    assert arguments == {"source": "/sandbox/workspace/notes.txt"}


def test_the_target_of_a_sync_is_not_inside_its_source():
    arguments = after(tool("sync_directories", {"source_dir": TEXT, "target_dir": TEXT}))
    assert arguments["source_dir"] == "/sandbox/workspace/documents"
    assert not arguments["target_dir"].startswith(arguments["source_dir"])


def test_an_argument_that_an_envelope_repeats_is_not_what_it_refuses():
    operation = tool("set_state", {"task_ref": TEXT}, {"objective": TEXT, "focus": TEXT})
    error = json.dumps({"ok": False, "scope": {"task_ref": "%s"}, "error": "objective is required for a new task."})
    assert after(operation, error).keys() == {"task_ref", "objective"}
