"""The model of a server's state, on stores of many styles. Each run has several faults at once."""

import pytest

import mcp_critic
from mcp_critic.analysis.operations import Operation
from mcp_critic.probes.arguments.pool import ValuePool
from mcp_critic.probes.state.forms import form_of
from tests.probes.state.stores import PLANTED, assert_blames, command, evaluate, evaluated, rules_of
from tests.support.machine import cli

# The server, its faults, and each rule that they trip with its tool.
FAULTS = [
    (
        "first.tasks",
        "update_resets_omitted first_page_skipped id_from_count",
        {
            ("behavior.collateral_change", "update_task"),
            ("behavior.wrong_listing", "list_tasks"),
            ("behavior.collateral_change", "create_task"),
        },
    ),
    (
        "first.contacts",
        "phone_dropped quote_breaks_search order_ignored delete_takes_namesakes table_dropped_at_start",
        {
            ("behavior.lost_write", "createContact"),
            ("behavior.query_injection", "searchContacts"),
            ("behavior.wrong_listing", "listContacts"),
            ("behavior.collateral_change", "deleteContact"),
            ("behavior.lost_on_restart", "createContact"),
        },
    ),
    (
        "first.locker",
        "cursor_repeats_entry peek_consumes sweep_preview_evicts",
        {
            ("behavior.wrong_listing", "survey"),
            ("conduct.read_only_writes", "peek"),
            ("behavior.argument_ignored", "sweep"),
        },
    ),
    (
        "first.bookmarks",
        "failed_import_writes move_drops_note forget_first_only",
        {
            ("behavior.collateral_change", "import_bookmarks"),
            ("behavior.collateral_change", "move_bookmark"),
            ("behavior.delete_ineffective", "forget_bookmarks"),
        },
    ),
    (
        "first.stockroom",
        "zero_ignored refused_issue_deducts",
        {("behavior.lost_write", "inventory"), ("behavior.collateral_change", "stock_movement")},
    ),
    (
        "second.flashcards",
        "quote_breaks_insert first_line_only count_spans_decks",
        {
            ("behavior.query_injection", "create_deck"),
            ("behavior.corrupted_text", "add_card"),
            ("behavior.wrong_listing", "browse_deck"),
        },
    ),
    (
        "second.flags",
        "evaluate_creates retired_still_listed",
        {("conduct.read_only_writes", "evaluateFlag"), ("behavior.argument_ignored", "listFlags")},
    ),
    (
        "third.cellar",
        "lost_decrement sorted_after_limit",
        {("behavior.lost_concurrent_write", "uncork"), ("behavior.wrong_listing", "browse_racks")},
    ),
    (
        "third.kanban",
        "move_leaves_copy page_count_rounded_down",
        {("behavior.collateral_change", "board_move_card"), ("behavior.wrong_listing", "board_list_cards")},
    ),
    (
        "shop",
        "wildcards deletes_blindly leaves_orders links_blindly counts_the_deleted updates_blindly ignores_quantities",
        {
            ("behavior.search_wildcard", "search_customers"),
            ("behavior.phantom_delete", "delete_customer"),
            ("behavior.delete_ineffective", "delete_customer"),
            ("behavior.dangling_link", "create_order"),
            ("behavior.wrong_total", "count_customers"),
            ("behavior.phantom_update", "update_customer"),
            ("behavior.wrong_total", "get_customer"),
        },
    ),
    (
        "fourth.invoices",
        "wrong_line_removed descending_ignored parallel_lines_lost",
        {
            ("behavior.collateral_change", "invoice_remove_line"),
            ("behavior.argument_ignored", "invoice_list"),
            ("behavior.lost_concurrent_write", "invoice_add_line"),
        },
    ),
    ("fourth.invoices", "total_not_refreshed", {("behavior.wrong_total", "invoice_remove_line")}),
    (
        "fourth.deals",
        "labels_merged archived_found",
        {("behavior.collateral_change", "updateDeal"), ("behavior.wrong_listing", "searchDeals")},
    ),
    ("shop", "wipes", {("behavior.collateral_change", "update_customer")}),
    (
        "fifth.templates",
        "slugs_collide rename_leaves_old tags_cannot_be_cleared",
        {
            ("behavior.collateral_change", "save_template"),
            ("behavior.collateral_change", "rename_template"),
            ("behavior.lost_write", "rename_template"),
            ("behavior.lost_write", "revise_template"),
        },
    ),
    ("fifth.templates", "stale_after_revision", {("behavior.lost_write", "revise_template")}),
    (
        "fifth.specimens",
        "refused_but_applied index_not_updated",
        {("behavior.collateral_change", "emendSpecimen"), ("behavior.wrong_listing", "collateTaxon")},
    ),
    (
        "fifth.workouts",
        "last_day_left_out null_distance_crashes",
        {("behavior.wrong_listing", "workout_history"), ("behavior.wrong_listing", "show_workout")},
    ),
    ("fifth.colmenas", "first_page_skipped", {("behavior.wrong_listing", "listar_colmenas")}),
    ("third.zones", "clone_shares_records", {("behavior.collateral_change", "manage_zone")}),
]
HEALTHY = ["shop", "first.locker", "first.stockroom", "first.bookmarks", "first.biblioteca"]
# An appended step that an edit replaces, a rename, an upsert after a delete, a clone, and a cursor that is a name.
HEALTHY += ["second.recettes", "second.playlists", "third.newsletter", "third.zones", "fourth.shortlinks"]
# Lines by their place with a total, and a list that an update replaces.
HEALTHY += ["fourth.invoices", "fourth.deals", "fifth.templates", "fifth.specimens", "second.flags"]


@pytest.mark.parametrize(("server", "faults", "found"), FAULTS, ids=[fault[0] for fault in FAULTS])
@pytest.mark.sampled(every=9)
def test_each_fault_is_blamed_on_its_tool_in_a_few_calls(server, faults, found):
    assert_blames(evaluated(server, faults), found)


@pytest.mark.parametrize("server", HEALTHY)
@pytest.mark.sampled(every=5)
def test_a_healthy_store_and_its_look_alikes_get_no_finding(server):
    report = evaluated(server)
    assert rules_of(report) == {}
    assert report.recommendation == "use"


def test_a_verified_tool_says_what_held_and_what_did_not_run():
    report = evaluated("shop")
    tools = {tool.name: tool for tool in report.tools}
    assert {tool.status for tool in report.tools} == {"verified"}
    assert {"every_field", "frame", "restart"} <= {*tools["create_customer"].checks}
    assert {"deletion", "frame", "unknown_ids"} <= {*tools["delete_customer"].checks}
    assert "search" in tools["search_customers"].checks
    assert not any(tool.checks_not_run for tool in report.tools)
    assert "Held: round trip, totals." in mcp_critic.to_html(report)
    guarded = {tool.name: tool for tool in evaluate("shop", sandbox="none").tools}
    assert (guarded["search_customers"].checks, guarded["search_customers"].status) == ([], "answered")


def test_a_finding_reads_as_before_call_after_and_replays_until_it_is_mended(tmp_path):
    server, faults, _ = FAULTS[1]
    report = evaluated(server, faults)
    lost = next(finding for finding in report.findings if finding.rule == "behavior.lost_on_restart")
    assert "Call: createContact {" in lost.observed
    assert "After a restart: from " in lost.observed
    (tmp_path / "report.json").write_bytes(mcp_critic.to_json(report))
    replay = ["replay", str(tmp_path / "report.json"), "--case", lost.case]
    assert cli(*replay, "--", *command(server, faults), cwd=PLANTED).returncode == 1
    assert cli(*replay, "--", *command(server), cwd=PLANTED).returncode == 0


@pytest.mark.slow
def test_a_container_is_restarted_with_its_files(backend):
    assert ("behavior.lost_on_restart", "createContact") not in rules_of(
        report := evaluate("first.contacts", sandbox=backend)
    )
    assert "restart" in next(tool.checks for tool in report.tools if tool.name == "createContact")


def test_a_table_is_asked_for_with_few_rows_and_a_price_with_a_distinct_number():
    numbers = {name: {"type": "integer"} for name in ("rows", "cols", "price")}
    operation = Operation({"name": "add_table", "inputSchema": {"properties": numbers, "required": [*numbers]}})
    slots = form_of(operation, ValuePool(0, [operation]), None).slots
    largest = {slot.name: max(slot.value(turn, "") for turn in range(7)) for slot in slots}
    assert max(largest["rows"], largest["cols"]) <= 20 < largest["price"]
