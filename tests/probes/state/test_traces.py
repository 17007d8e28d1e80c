"""Numbers, links and the rules that a description promises, in short sequences of calls."""

import pytest

from mcp_critic.analysis.operations import Operation
from mcp_critic.probes.arguments.pool import ValuePool
from mcp_critic.probes.state.forms import form_of
from mcp_critic.probes.traces import promises
from tests.probes.state.stores import assert_blames, evaluate, rules_of

FAULTS = [
    (
        "sixth.broker",
        "capacity_off_by_one purge_skips_alternate priority_reversed",
        {
            ("behavior.delete_ineffective", "queue_purge"),
            ("behavior.wrong_listing", "message_receive"),
            ("behavior.wrong_limit", "message_publish"),
        },
    ),
    (
        "sixth.directory",
        "rename_drops_members removed_from_all_groups batch_half_applied",
        {
            ("behavior.collateral_change", "RemoveMember"),
            ("behavior.collateral_change", "RenameGroup"),
            ("behavior.collateral_change", "AddMembers"),
        },
    ),
    (
        "sixth.league",
        "team_plays_itself correction_swaps_goals table_stale_after_void",
        {
            ("behavior.lost_write", "correct_score"),
            ("behavior.wrong_total", "void_match"),
            ("behavior.unenforced_rule", "report_match"),
        },
    ),
    (
        "sixth.storefront",
        "add_again_overwrites cancel_twice_restocks price_sorted_as_text",
        {
            ("behavior.lost_write", "addToCart"),
            ("behavior.wrong_total", "cancelOrder"),
            ("behavior.unenforced_rule", "cancelOrder"),
            ("behavior.wrong_listing", "searchProducts"),
        },
    ),
    (
        "sixth.polls",
        "closed_poll_takes_votes first_option_refused",
        {("behavior.lost_write", "ballot"), ("behavior.unenforced_rule", "ballot")},
    ),
    (
        "practice.streaks",
        "checkin_accumulates rename_loses_history",
        {("behavior.collateral_change", "rename_habit"), ("behavior.collateral_change", "record_checkin")},
    ),
]
HEALTHY = ["sixth.broker", "sixth.league", "sixth.storefront", "sixth.directory", "seventh.wallets", "seventh.ipam"]


@pytest.mark.parametrize(("server", "faults", "found"), FAULTS, ids=[fault[0] for fault in FAULTS])
@pytest.mark.sampled(every=3)
def test_each_fault_is_blamed_on_its_tool(server, faults, found):
    assert_blames(evaluate(server, faults), found)


@pytest.mark.parametrize("server", HEALTHY)
@pytest.mark.sampled(every=3)
def test_a_store_that_keeps_its_rules_gets_no_finding(server):
    report = evaluate(server)
    assert rules_of(report) == {}
    assert report.recommendation == "use"


@pytest.mark.parametrize(
    ("description", "is_forbidden"),
    [
        ("Cast a vote. Fails if the poll is closed.", True),
        ("Cast a vote. Only open polls can take one.", True),
        ("Cast a vote in an open poll.", True),
        ("Cast a vote, unless the poll is closed.", True),
        ("Cast a vote. Fails unless the poll is closed.", False),
        ("Cast a vote. Fails while a ballot is closed.", False),
        ("Cast a vote. A rejected poll is closed.", False),
        ("Cast a vote. You must never do so once the poll is closed.", False),
        ("Cast a vote. " + "Weigh the options with care. " * 10 + "A closed poll must be reported.", False),
        ("Cast a vote. A closed poll is skipped, which is not an error.", False),
    ],
)
def test_whether_a_description_rules_out_a_closed_record(description, is_forbidden):
    operation = Operation({"name": "vote", "description": description, "inputSchema": {"type": "object"}})
    assert promises.forbids(form_of(operation, ValuePool(0, [operation]), None), "open", "closed") is is_forbidden


@pytest.mark.parametrize(
    ("said", "number", "adds"),
    [
        ("Add tablets to a medicine's stock.", "stock", True),
        ("Increase the stock by that many.", "stock", True),
        ("Raise your bid to the given amount.", "current_bid", False),
        ("Add an entry to the weight log.", "current_weight", False),
    ],
)
def test_whether_an_amount_is_said_to_be_added_to_a_number(said, number, adds):
    schema = {"type": "object", "properties": {"tablets": {"type": "integer"}}}
    operation = Operation({"name": "note", "inputSchema": schema})
    (amount,) = form_of(operation, ValuePool(0, [operation]), None).slots
    assert promises.adds_to(said, number, amount) is adds


@pytest.mark.parametrize(
    ("refusal", "is_unconditional"),
    [("Refused while it has labels", True), ("Refused while it has a 'production' label", False)],
)
def test_whether_a_refusal_is_for_any_entry(refusal, is_unconditional):
    assert promises.is_unconditional(refusal) is is_unconditional
