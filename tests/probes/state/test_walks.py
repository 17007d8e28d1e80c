"""Faults that show only in some state of a record, which a random walk comes upon."""

import pytest

from tests.probes.state.stores import evaluate, rules_of, severity_of

FAULTS = {
    "a refusal that has moved a stock": ("fiftyfourth.lager", "umlagern_halb", "collateral_change", "umlagern"),
    "a tool that never succeeded": (
        "fiftythird.adrlog",
        "supersede_before_check",
        "collateral_change",
        "supersede_decision",
    ),
    "a refused second item": ("fiftyfifth.agentpost", "claim_partial", "collateral_change", "claim_files"),
    "a link that is added twice": ("fiftythird.backlog", "blocker_twice", "collateral_change", "add_blocker"),
    "a dry run of a copy": ("fiftyfifth.switchyard", "promote_dry_run_writes", "argument_ignored", "promote"),
    "a suggestion that writes": (
        "fiftyfourth.nightstand",
        "suggestion_starts_book",
        "read_only_writes",
        "suggest_next",
    ),
    "a line of every invoice": ("fiftyfourth.billing", "remove_line_everywhere", "collateral_change", "remove_line"),
    "a move of all entries": ("fiftythird.horas", "transferencia_total", "collateral_change", "transferir_apontamento"),
    "earlier messages marked too": ("fiftyfifth.agentpost", "ack_earlier_too", "collateral_change", "acknowledge"),
    "every environment": ("fiftyfifth.switchyard", "percent_all_environments", "collateral_change", "rollout"),
    "another total in the list": ("fiftyfourth.billing", "total_ignores_quantity", "wrong_listing", "list_invoices"),
    "a rollback that isn't stored": ("fiftyfifth.promptshelf", "rollback_not_saved", "lost_write", "rollback_prompt"),
    "a list that misses a vote": ("practice.ticketbin", "stale_summary", "lost_write", "vote"),
    "a list that fails in one state": ("practice.ticketbin", "list_breaks", "wrong_listing", "list_tickets"),
    "a pinned record pruned": ("fiftythird.engram", "prune_takes_pinned", "collateral_change", "prune"),
    "a private trip claimed": ("fiftyfourth.mileage", "claim_counts_private", "wrong_total", "claim_summary"),
    "a bin that isn't saved": ("fiftythird.scratchpad", "bin_not_persisted", "lost_on_restart", "toss_pad"),
    "a setting that isn't saved": ("fiftyfourth.mileage", "rate_not_stored", "lost_on_restart", "set_rate"),
}
LOOK_ALIKES = {
    "a fact that is named by its text": "fiftyfirst.quipucord",
    "an entry that is named by its day": "fiftysecond.notchstick",
    "a line that is named by its place": "fortyseventh.mendery",
    "a create that answers with an old id": "fortyseventh.pledgeline",
    "two entries with the same memo": "fiftieth.tallowbook",
    "a reader of the next record": "quirks.taskpilot",
    "a list with a summary of its own": "practice.ticketbin",
    "a rollback of appended lines": "thirtysecond.keepsake",
    "a replacement of a whole page": "practice.headings",
    "a record with a status of 500": "seventeenth.mockroutes",
    "a reply about a record that is out of sight": "fiftysixth.quitanda",
}
_MOST_STEPS = 10


@pytest.mark.parametrize(("server", "fault", "rule", "tool"), FAULTS.values(), ids=FAULTS)
@pytest.mark.sampled(every=7)
def test_the_fault_is_an_error_on_its_tool_in_a_few_calls(server, fault, rule, tool):
    report = evaluate(server, fault)
    assert severity_of(report, rule, tool) == "error"
    finding = next(own for own in report.findings if own.rule.endswith(rule) and tool in own.tools)
    case = next(own for own in report.evidence.cases if own.id == finding.case)
    assert case.confirmed
    assert len(case.steps) <= _MOST_STEPS


@pytest.mark.parametrize("server", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
@pytest.mark.sampled(every=11)
def test_a_look_alike_gets_no_error(server):
    assert "error" not in rules_of(evaluate(server)).values()
