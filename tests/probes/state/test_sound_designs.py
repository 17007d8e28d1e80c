"""Correct stores with a design that looks like a bug."""

import pytest

from tests.probes.state.stores import evaluate, rules_of

RECORDS, NOTES, STATES = "practice.lookalikes", "practice.lookalike_notes", "practice.lookalike_states"
RULES = "practice.lookalike_rules"
DESIGNS = {
    "a verbatim quote that is trimmed": (RECORDS, "verbatim"),
    "a year in digits that is kept as a number": (RECORDS, "year"),
    "a flag that is named like a dry run": (RECORDS, "simulcast"),
    "a switch for all lamps on a circuit": (RECORDS, "circuit"),
    "an add that replaces the only reviewer": (RECORDS, "reviewer"),
    "a default that comes from the record before": (RECORDS, "context"),
    "ids that are given anew at each start": (RECORDS, "renumber"),
    "a job that moves on by itself": (RECORDS, "worker"),
    "an empty text that adds nothing": (RECORDS, "topics"),
    "a CSV with semicolons": (RECORDS, "semicolons"),
    "a sum of lengths beside a signed sum": (RECORDS, "odometer"),
    "a terminal state that can be left": (RECORDS, "terminal"),
    "an append that starts a missing note": (RECORDS, "starter"),
    "a course's code, and a refused mean": (RECORDS, "course"),
    "a link that is never stored twice, and may be a loop": ("fiftieth.skeinwork", ""),
    "a split that moves an amount to a new record": ("fiftyfirst.dripclock", ""),
    "a comparison of two parents": ("fiftysecond.dialrack", ""),
    "a line that keeps its number": ("fiftyfourth.billing", ""),
    "one description for freezing and unfreezing": ("fiftyfourth.giftcards", ""),
    "a refusal that names the tool to call first": ("fiftyfifth.housetab", ""),
    "a scene that keeps the state of its time": ("fiftyfifth.lamplight", ""),
    "a version that takes the place of the last": ("fiftyfifth.promptshelf", ""),
    "a new name that is for another action": ("fiftyfifth.switchyard", ""),
    "a state that is refused, in Spanish": ("fiftyseventh.tallerbici", ""),
    "a group that stays when its last member leaves": ("sixtieth.switchboard", ""),
    "a delete that takes one thing along and is refused for another": ("sixtyfirst.dealdesk", ""),
    "a reservation of some units": (RULES, "reserved"),
    "a payment in parts": (RULES, "instalments"),
    "a refusal that speaks of another name": (RULES, "cascade"),
    "a search of first lines, in a text that is trimmed": (RULES, "titles"),
    "a sign that is kept as a type": (RULES, "expenses"),
    "a tool with a name in Chinese": (RULES, "chinese"),
    "a claim by anybody, also one who doesn't watch": ("twentysecond.batonpass", ""),
    "two links that differ only in a choice": ("fortysixth.beamtime", ""),
    "a reason that only one stage takes": ("sixtyfourth.crm", ""),
    "a state that is refused only in production": ("sixtyfifth.flags", ""),
    "a refusal that is for another action": ("sixtysixth.flags", ""),
    "a direction that may be both": ("sixtyseventh.graph", ""),
    "a limit for one of several sections": (NOTES, "briefing"),
    "a list of records with their latest status": (STATES, "latest"),
    "a step that finishes those before it": (STATES, "steps"),
    "a mark for all up to one": (STATES, "cursor"),
    "a job that a restart puts back": (STATES, "requeue"),
    "a version that waits for a review": (STATES, "review"),
    "a payment that is kept as declined": (STATES, "declined"),
    "an environment that the others inherit from": (STATES, "layers"),
    "a getter that tells which environment it shows": (STATES, "echo"),
    "a count of hits beside a count of all notes": (NOTES, "search_of"),
    "a total that counts matching lines": (NOTES, "search_hits"),
    "a hit with a line and a column": (NOTES, "grep_col"),
    "suggestions when no phrase matches": (NOTES, "phrase"),
    "changes that wait for a confirmation": (NOTES, "confirmed"),
    "the tail of a file that ends in a newline": (NOTES, "tail_nl"),
    "a text that is truncated from the end": (NOTES, "cut_end"),
    "a range of lines that ends at its start by default": (NOTES, "start_one"),
    "an excerpt that starts after the named line": (NOTES, "start_after"),
}


@pytest.mark.parametrize(("server", "design"), DESIGNS.values(), ids=DESIGNS)
@pytest.mark.sampled(every=23)
def test_a_sound_design_gets_no_finding(server, design):
    report = evaluate(server, design)
    assert rules_of(report) == {}
    assert any(tool.status == "verified" for tool in report.tools)
