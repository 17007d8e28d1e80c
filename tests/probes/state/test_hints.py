"""The promises that are read from a definition, and the sentences that only resemble them."""

import pytest

from mcp_critic.analysis.operations import Operation
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.traces import promises


@pytest.mark.parametrize(
    ("name", "said", "is_dry_run"),
    [
        ("dry_run", "", True),
        ("check", "Only report what would change", True),
        ("confirm", "A dry run unless this is true", False),
        ("apply", "If false, only report what would change", False),
    ],
)
def test_whether_a_flag_that_is_true_makes_a_dry_run(name, said, is_dry_run):
    field = Operation({"name": "clear_notes"}).field((name,), {"type": "boolean"}, "boolean", said, ())
    assert field_hints.is_dry_run(field) is is_dry_run


def labels(said):
    schema = {"type": "string"}
    return Operation({"name": "update_note"}).field(("labels", 0), schema, "string", said, ())


@pytest.mark.parametrize(
    ("said", "is_replaced"),
    [
        ("Replaces the labels", True),
        ("Labels that are added to the existing ones", False),
        ("Labels for the merge request", None),
        ("Emergency contacts", None),
        ("Replaces the labels, unless append is set", None),
    ],
)
def test_whether_a_list_is_replaced(said, is_replaced):
    assert field_hints.replaces_the_items(labels(said)) is is_replaced


@pytest.mark.parametrize(
    ("said", "has_one"),
    [("Ignored if empty", True), ("Replaces them when non-empty", True), ("An empty list removes them all", False)],
)
def test_whether_an_empty_value_has_a_meaning_of_its_own(said, has_one):
    assert field_hints.gives_a_meaning_to(labels(said), "") is has_one


@pytest.mark.parametrize(
    ("said", "is_hidden"),
    [("Hides it from lists and searches.", True), ("Hides the note from list_notes (use search to find it).", False)],
)
def test_whether_a_search_should_lose_a_record(said, is_hidden):
    hider = Operation({"name": "shelve_note", "description": said})
    assert hints.hides_from_a_search(hider, Operation({"name": "search_notes"})) is is_hidden


@pytest.mark.parametrize(
    ("said", "is_for_some"),
    [("bug: how to reproduce it", True), ("Only for bugs", True), ("How the bug or the chore came up", False)],
)
def test_whether_a_field_is_for_only_some_types_of_record(said, is_for_some):
    assert field_hints.is_for_some_choices(labels(said), ["bug", "chore"]) is is_for_some


@pytest.mark.parametrize(
    ("said", "refuses"),
    [
        ("Saves a memory. It never replaces one with the same title.", True),
        ("Not an upsert: fails if the title exists.", True),
        ("Upserts a memory by its title. Links are merged: it never replaces them.", False),
    ],
)
def test_whether_a_create_refuses_a_name_that_is_taken(said, refuses):
    assert hints.refuses_a_duplicate(Operation({"name": "remember", "description": said})) is refuses


def form(said):
    return Form(Operation({"name": "act", "description": said}), {}, [])


@pytest.mark.parametrize(
    ("said", "is_forbidden"), [("Cancel a queued job.", True), ("Cancel a queued job or stop a running one.", False)]
)
def test_whether_it_takes_a_record_in_only_one_state(said, is_forbidden):
    assert promises.forbids(form(said), "queued", "held") is is_forbidden


@pytest.mark.parametrize(
    ("said", "must_differ"),
    [
        ("Fails if source and target are the same.", True),
        ("Money cannot go to the same account.", True),
        ("A task cannot depend on itself.", True),
        ("The same edge is never stored twice.", False),
        ("Both must belong to the same project.", False),
        ("Fails unless the currencies are the same.", False),
        ("The note itself is never changed.", False),
    ],
)
def test_whether_the_two_ends_must_differ(said, must_differ):
    assert promises.needs_two_things(form(said)) is must_differ


@pytest.mark.parametrize(
    ("said", "is_promised"),
    [("Close it. Idempotent.", True), ("Close it. Idempotent, except that a comment is added each time.", False)],
)
def test_idempotence_with_an_exception_is_no_promise(said, is_promised):
    assert hints.is_idempotent(Operation({"name": "close_issue", "description": said})) == is_promised


def test_a_batch_may_say_that_it_keeps_the_items_before_a_failure():
    assert hints.GOES_ON.search("Fails at the first name that exists; those before it stay.")
    assert not hints.GOES_ON.search("Fails at the first name that exists.")


@pytest.mark.parametrize(
    ("said", "refusals"),
    [
        ("It also removes the notes, and is refused while there are deals.", ["is refused while there are deals"]),
        ("Fails if it has notes and deals.", ["Fails if it has notes and deals"]),
    ],
)
def test_a_refusal_ends_where_another_statement_begins(said, refusals):
    assert promises.refusals(form(said)) == refusals


@pytest.mark.parametrize(("said", "is_refused"), [("Fails if it exists.", True), ("Fails unless it exists.", False)])
def test_whether_a_second_call_is_said_to_be_refused(said, is_refused):
    assert promises.refuses_a_repeat(form(said), ()) is is_refused
