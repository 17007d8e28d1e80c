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
    "a new text that must be indexed again": ("sound.acervo", ""),
    "an argument of another read-only action": ("sound.memory_bank", ""),
    "a correction that takes a memory's place": ("sound.recall", ""),
    "an action that ignores the parent": ("sound.laterbox", ""),
    "a sort whose choice is a label too": ("sound.merkzettel", ""),
    "a new version in a list of prompts": ("sound.promptbook", ""),
    "a comparison with a deleted record": ("sound.strata", ""),
    "mail from an agent who has left": ("sound.agent_mail", ""),
    "links and facts after a merge": ("sound.graph_memory", ""),
    "a switch to another session": ("sound.context_keeper", ""),
    "an action that rewrites a whole block": ("sound.core_memory", ""),
    "an undo of the latest entry": ("sound.playbook", ""),
    "rows that move up": ("sound.gridbook", ""),
    "a total that is a sum of zeros": ("sound.finanzas", ""),
    "a step that is no place": ("sound.experiments", ""),
    "a demand in German": ("sound.zeiterfassung", ""),
    "the most used tags": ("sound.diario", ""),
    "a slug that equals the old name": ("sound.gewohnheiten", ""),
    "a level with a maximum": ("sound.leitner", ""),
    "a demand on earlier steps": ("sound.plan_gate", ""),
    "a sweep of withdrawn jobs": ("sound.swarm_queue", ""),
    "figures for the whole project": ("sound.taskpilot", ""),
    "a decision that is superseded": ("sound.project_memory", ""),
    "an edit that refuses another's text": ("sound.user_memories", ""),
    "a refusal for some entries, in Spanish": ("seventieth.facturas", ""),
    "a removal in one environment": ("seventieth.flags", ""),
    "an excerpt of a replaced passage": ("seventieth.vault", ""),
    "a move with a verb in German": ("seventyfirst.zeiterfassung", ""),
    "a hash that keeps its other fields": ("seventysecond.keyspace", ""),
    "a reply that goes to another inbox": ("sound.threads", ""),
    "documents under a collection's former name": ("sound.doc_index", ""),
    "a rule for two of several actions": ("sound.feature_flags", ""),
    "an interval that grows faster": ("sound.flashcards", ""),
    "a length in a reply that is no key": ("sound.notes_vault", ""),
    "a text beside the key of a text": ("sound.traducciones", ""),
    "an answer beside its question": ("sound.context_portal", ""),
    "an action that empties the whole trash": ("sound.cuadernos", ""),
    "an editor whose texts a history keeps": ("sound.memory_history", ""),
    "a section that is rewritten": ("sound.decisions", ""),
    "a display name beside a unique id": ("sound.scheduler", ""),
    "the note of the newest version": ("sixtyeighth.promptshelf", ""),
    "a removal of two in one environment": ("sixtyninth.flags", ""),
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
@pytest.mark.sampled(every=53)
def test_a_sound_design_gets_no_finding(server, design):
    report = evaluate(server, design)
    assert rules_of(report) == {}
    assert any(tool.status == "verified" for tool in report.tools)


@pytest.mark.slow
def test_a_product_that_only_a_search_without_a_query_shows_is_put_in_the_cart():
    report = evaluate("sound.storefront")
    assert {tool.name: tool.status for tool in report.tools}["add_to_cart"] == "answered"
