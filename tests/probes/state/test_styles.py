"""Stores that name their records in unusual ways: by a place, a date, a namespace, or a word that looks like a verb."""

import pytest

from tests.probes.state.stores import assert_blames, evaluate, rules_of

FAULTS = [
    (
        "practice.stash",
        "delete_everywhere rename_overwrites",
        {("behavior.collateral_change", "kv_rename"), ("behavior.collateral_change", "kv_del")},
    ),
    (
        "ninth.kennel",
        "page_skips_first amend_blanks_diet checkout_not_committed",
        {
            ("behavior.collateral_change", "kennel"),
            ("behavior.lost_on_restart", "kennel"),
            ("behavior.wrong_listing", "kennel"),
        },
    ),
    (
        "ninth.promptbook",
        "ensure_clears tail_is_head retitle_overwrites",
        {
            ("behavior.collateral_change", "retitle_show"),
            ("behavior.collateral_change", "ensure_scene"),
            ("behavior.wrong_listing", "read_book"),
        },
    ),
    (
        "ninth.apiary",
        "weight_truncated cascade_by_yard total_ignores_yard",
        {
            ("behavior.collateral_change", "retire_hive"),
            ("behavior.lost_write", "log_inspection"),
            ("behavior.wrong_listing", "list_hives"),
        },
    ),
    (
        "ninth.subtitler",
        "range_end_exclusive insert_overwrites preview_saves",
        {
            ("behavior.collateral_change", "sub_insert_cue"),
            ("behavior.wrong_listing", "sub_read"),
            ("behavior.argument_ignored", "sub_replace_text"),
        },
    ),
    (
        "practice.sprintly",
        "subtasks_survive dependency_replaces",
        {("behavior.collateral_change", "addDependency"), ("behavior.delete_ineffective", "deleteTask")},
    ),
    (
        "practice.daybook",
        "append_overwrites tail_short",
        {("behavior.collateral_change", "journal_append"), ("behavior.wrong_excerpt", "journal_read")},
    ),
    (
        "practice.locales",
        "unset_all_locales prefix_anywhere",
        {("behavior.collateral_change", "i18n_unset"), ("behavior.wrong_listing", "i18n_list")},
    ),
    (
        "practice.gradebook",
        "mark_hits_class roster_repeats",
        {("behavior.collateral_change", "set_mark"), ("behavior.wrong_listing", "roster")},
    ),
    (
        "practice.herbarium",
        "filters_ored restore_everything",
        {("behavior.collateral_change", "reinstate_specimen"), ("behavior.wrong_listing", "query_specimens")},
    ),
    ("practice.promptbook", "insert_overwrites", {("behavior.collateral_change", "plot_cue")}),
    (
        "practice.taller",
        "counter_restarts limit_plus_one",
        {("behavior.lost_on_restart", "abrir_orden"), ("behavior.wrong_listing", "listar_ordenes")},
    ),
    (
        "practice.cram",
        "delete_first_only half_applied_batch",
        {("behavior.delete_ineffective", "cards_delete"), ("behavior.collateral_change", "cards_update")},
    ),
    (
        "practice.hamlog",
        "amend_drops_remarks tail_one_short",
        {("behavior.collateral_change", "qso_amend"), ("behavior.wrong_listing", "qso_tail")},
    ),
    ("practice.printfarm", "ties_skipped", {("behavior.wrong_listing", "listJobs")}),
    ("twelfth.manuscript", "revise_eats_backslashes", {("behavior.corrupted_text", "revise_passage")}),
    ("twelfth.vorrat", "last_delete_unsaved", {("behavior.lost_on_restart", "artikel_entfernen")}),
    ("eleventh.officina", "restore_loses_work", {("behavior.collateral_change", "ripristina_scheda")}),
    ("thirteenth.runbooks", "rename_overwrites", {("behavior.collateral_change", "rename_runbook")}),
    ("thirteenth.mockroutes", "update_clears_labels", {("behavior.collateral_change", "stubs")}),
    ("tenth.kilnbook", "copy_moves", {("behavior.collateral_change", "duplicate_sheet")}),
    ("tenth.termbase", "import_drops_last", {("behavior.lost_write", "import_terms")}),
    (
        "tenth.vivero",
        "fecha_invertida minimo_estricto",
        {("behavior.corrupted_text", "anotar_riego"), ("behavior.wrong_listing", "listar_lotes")},
    ),
    ("fourteenth.calibration", "amend_by_model", {("behavior.collateral_change", "amend_instrument")}),
    (
        "fourteenth.campaign",
        "stats_reset confiscate_substring recall_loses_items banished_listed",
        {
            ("behavior.collateral_change", "transmute"),
            ("behavior.collateral_change", "confiscate"),
            ("behavior.collateral_change", "recall"),
            ("behavior.wrong_listing", "muster"),
        },
    ),
    ("fourteenth.campaign", "bestow_unsaved", {("behavior.lost_on_restart", "bestow")}),
    ("fourteenth.cellar", "page_overlap", {("behavior.wrong_listing", "list_wines")}),
    (
        "fourteenth.condominio",
        "ground_floor_filter location_dropped code_prefix",
        {
            ("behavior.argument_ignored", "listar_chamados"),
            ("behavior.lost_write", "abrir_chamado"),
            ("behavior.collateral_change", "excluir_chamado"),
        },
    ),
    (
        "fourteenth.runbooks",
        "range_end_short tail_from_start long_step_cut",
        {
            ("behavior.wrong_listing", "read_steps"),
            ("behavior.wrong_listing", "last_steps"),
            ("behavior.corrupted_text", "append_step"),
        },
    ),
    (
        "fifteenth.consultorio",
        "rename_loses_vaccines weight_sorted_as_text",
        {("behavior.collateral_change", "renombrar_paciente"), ("behavior.wrong_listing", "listar_pacientes")},
    ),
    (
        "fifteenth.decisions",
        "ratify_replaces_word supersede_half_done range_drops_last",
        {
            ("behavior.collateral_change", "ratify_decision"),
            ("behavior.collateral_change", "supersede_decision"),
            ("behavior.wrong_excerpt", "read_decision"),
        },
    ),
    ("fifteenth.desks", "refused_change_sticks", {("behavior.collateral_change", "desk_booking")}),
    (
        "fifteenth.freezer",
        "relocate_evicts draw_uncommitted",
        {("behavior.collateral_change", "relocate_sample"), ("behavior.lost_on_restart", "draw_aliquot")},
    ),
    ("fifteenth.glazes", "zero_amount_dropped", {("behavior.lost_write", "dose_material")}),
    (
        "fifteenth.streets",
        "triage_resets_urgency remark_replaces preview_purges",
        {
            ("behavior.collateral_change", "triage_report"),
            ("behavior.collateral_change", "post_remark"),
            ("behavior.argument_ignored", "purge_fixed"),
        },
    ),
    ("fifteenth.termbase", "render_all_languages", {("behavior.collateral_change", "render_term")}),
    (
        "sixteenth.despesas",
        "cents_truncated end_date_excluded",
        {("behavior.lost_write", "lancar_despesa"), ("behavior.wrong_listing", "listar_despesas")},
    ),
    (
        "sixteenth.dials",
        "set_clears_comment history_wrong_end",
        {("behavior.collateral_change", "set_setting"), ("behavior.wrong_listing", "setting_history")},
    ),
    ("sixteenth.helpdesk", "total_ignores_filter", {("behavior.wrong_listing", "list_tickets")}),
    (
        "sixteenth.jotter",
        "title_cut_at_colon append_glued",
        {("behavior.corrupted_text", "jot"), ("behavior.corrupted_text", "tack_on")},
    ),
    (
        "seventeenth.packing",
        "shift_drops_note unpack_by_substring amend_hits_all_bags",
        {
            ("behavior.collateral_change", "shift_item"),
            ("behavior.collateral_change", "unpack_item"),
            ("behavior.collateral_change", "amend_item"),
        },
    ),
    (
        "eighteenth.apiary",
        "retire_by_glob last_takes_first",
        {("behavior.collateral_change", "retire_hive"), ("behavior.wrong_listing", "hive_history")},
    ),
    ("eighteenth.lostproperty", "relabel_unclaims", {("behavior.collateral_change", "relabel")}),
    (
        "nineteenth.calibration",
        "sign_lost",
        {("behavior.lost_write", "record_calibration")},
    ),
    ("nineteenth.teleprompter", "reword_eats_next", {("behavior.collateral_change", "reword_line")}),
    ("nineteenth.calibration", "transfer_moves_room", {("behavior.collateral_change", "transfer_instrument")}),
    ("fortyfifth.emberjar", "zero_glow_defaulted", {("behavior.lost_write", "kindle")}),
    (
        "fortyfifth.linkloam",
        "disconnect_ignores_relation evidence_not_written",
        {("behavior.collateral_change", "disconnectNodes"), ("behavior.lost_on_restart", "connectNodes")},
    ),
    ("fortyfifth.foliary", "from_line_off_by_one", {("behavior.wrong_excerpt", "read_note")}),
    ("fortyfifth.slatekv", "wipe_all_spaces", {("behavior.collateral_change", "slate")}),
    ("fortysixth.beamtime", "total_ignores_text", {("behavior.wrong_listing", "search_proposals")}),
    (
        "fortysixth.chapbook",
        "failed_reword_empties first_hit_only",
        {("behavior.collateral_change", "reword"), ("behavior.wrong_listing", "concordance")},
    ),
    (
        "fortysixth.factweir",
        "query_is_split label_replaces",
        {("behavior.wrong_listing", "sift_claims"), ("behavior.collateral_change", "label_claim")},
    ),
    (
        "fortysixth.holdall",
        "copy_shares_entry tail_is_head",
        {("behavior.collateral_change", "holdall"), ("behavior.wrong_excerpt", "holdall")},
    ),
    ("fortysixth.kolonihave", "postcode_loses_zero", {("behavior.corrupted_text", "opret_medlem")}),
    ("fortyseventh.mendery", "due_ignores_quantity", {("behavior.wrong_total", "look_up_ticket")}),
    ("fortyseventh.parkinglot", "shared_tag_list", {("behavior.collateral_change", "parking_lot")}),
    ("fortyseventh.placecards", "cannot_unconfirm", {("behavior.lost_write", "reviseGuest")}),
    (
        "fortyseventh.pledgeline",
        "replay_skips_revisions top_before_sort",
        {("behavior.lost_on_restart", "revise-pledge"), ("behavior.wrong_listing", "roll-call")},
    ),
    (
        "fortyseventh.szertar",
        "zero_value_ignored scrapping_not_saved",
        {("behavior.lost_write", "eszkoz_modositasa"), ("behavior.lost_on_restart", "selejtezes")},
    ),
    ("fortyseventh.whoknows", "levels_reset_on_load", {("behavior.lost_on_restart", "wk_skill_claim")}),
    ("fortyeighth.debara", "simulation_deletes", {("behavior.argument_ignored", "arunca_expirate")}),
    ("fortyeighth.errandry", "counter_from_length", {("behavior.lost_on_restart", "createErrand")}),
    (
        "fortyeighth.leverbox",
        "rewind_off_by_one history_limit_oldest",
        {("behavior.lost_write", "lever_rewind"), ("behavior.wrong_listing", "lever_history")},
    ),
    ("fortyeighth.leafpress", "sift_counts_from_zero", {("behavior.wrong_listing", "sift_pages")}),
    ("fortyninth.quirebox", "tail_one_short", {("behavior.wrong_excerpt", "tail-sheet")}),
    (
        "fortyninth.strollmap",
        "minutes_stale step_free_forced",
        {("behavior.wrong_total", "stop.unpin"), ("behavior.lost_write", "stop.pin")},
    ),
    (
        "fortyninth.printpurse",
        "failed_gift_debits freeze_whole_faculty",
        {("behavior.collateral_change", "credit_gift"), ("behavior.collateral_change", "account_freeze")},
    ),
]
LOOK_ALIKES = {
    "numbers that shift after a removal": "practice.checklist",
    "a range that is no page": "ninth.subtitler",
    "a name of two parts": "practice.contextbank",
    "a new text beside an id": "practice.waypoint",
    "an action that ignores another's fields": "practice.swimlane",
    "a clone among the actions": "practice.flags",
    "a rewrite that replaces what was appended": "practice.lorebook",
    "an undo that shows the record": "tenth.marina",
    "a filter by the parent after a move": "tenth.cryostore",
    "one field for each environment": "eighth.flags",
    "an object with any members": "seventh.experiments",
    "an argument for all actions but one": "seventh.habits",
    "a trash in the same reply": "practice.beiwanglu",
    "an update that makes a successor": "practice.factline",
    "two records from one call": "practice.flashdeck",
    "a timer that stops the one before": "practice.punchclock",
    "a write of the whole list": "practice.todowrite",
    "a second save that merges": "practice.linkstash",
    "a capacity among another action's arguments": "twelfth.wedding",
    "a copy that shifts the places": "quirks.deckhand",
    "an add that says it may relabel": "quirks.flowsketch",
    "a table with a row that the server came with": "quirks.promptbox",
    "a filter that begins at 0, beside a limit": "fourteenth.condominio",
    "an object that is for other actions": "fourteenth.termbase",
    "an amount after its currency, and a rename of a category": "sixteenth.despesas",
    "a first line that is no size of a page": "sixteenth.jotter",
    "a unique field beside an id, in one tool": "sixteenth.leads",
    "an HTTP method that is stored": "seventeenth.mockroutes",
    "the last few of a list that begins with the oldest": "practice.corkboard",
    "a confirmation, a resume point, a top five and a total of what is returned": "practice.waymark",
    "an add that gives a known id, a finish with options, and a rounded price": "practice.shelf",
    "a slug that outlasts its name": "nineteenth.glazes",
    "an order by fields that the search leaves out": "eighteenth.dyehouse",
    "a part of a text that is to be replaced": "eighteenth.oralhistory",
    "a sum with a separator, a filter that is off, and a copy without tags": "practice.outlay",
    "two ids in a reply in YAML": "practice.missionlog",
    "a delete of a copy": "twentieth.quotepad",
    "a delete unless it is locked": "twentyfirst.mindblocks",
    "arguments that are for other actions": "twentyfirst.podfeed",
    "a watcher who accepts": "twentysecond.batonpass",
    "a reader who is named": "twentysecond.huddle",
    "a subtask that must not be open": "twentyfourth.questlog",
    "a total of groups": "twentyfifth.staffline",
    "a list of lines that is sent whole": "twentysixth.fatturino",
    "a nested record's field, and a bound from 0": "practice.fundraiser",
    "a choice of format, a `desc` for descriptions, and one record on every page": "practice.jotpad",
    "a clamped number, a slug, grouped totals, a new claim and a shared tag": "practice.chorewheel",
    "a second selector beside the action": "practice.housebook",
    "a layer that the others inherit from": "quirks.layerconf",
    "a record for one use, and a 404 that is described": "quirks.stubhub_mock",
    "a limit on hits that have lists of their own": "thirtieth.burrow",
    "a round that is no offset, and one motion at a time": "practice.parley",
    "a witness that takes what it shows": "quirks.relayq",
    "a number whose label is the record's name": "seventh.itinerary",
    "an edit that leaves out the unique field": "fifth.colmenas",
    "a refusal that is promised of another action": "twentyeighth.seatcount",
    "a replaced section of a record with a key like ADR-1": "fifteenth.decisions",
    "the latest few of a list with the oldest first": "thirtyfirst.northstar",
    "an amount that could be an id": "thirtysecond.cashjars",
    "a transfer that both of its accounts list": "thirtythird.tillroll",
    "a group with a field of the filter's name": "practice.inbox",
    "a section that is added, or is a folder": "practice.headings",
    "a log of old values, and a whole file as a member": "practice.vaultlog",
    "a reply with a time and no id": "practice.repcount",
    "a transfer that fills a page of two": "thirtyfourth.pennywort",
    "a revert that only its name tells": "thirtysecond.keepsake",
    "fields that depend on others, and a create with two descriptions": "practice.linkdesk",
    "a merge that points relations elsewhere": "practice.entwine",
    "an index that is written whole": "practice.logwiki",
    "a caller who is noted, a team's own id, and an anchor": "practice.crewroom",
    "overviews, a count that starts at 1, and a current record": "practice.briefing",
    "a text that is called a description, on one line": "practice.oneliner",
    "a pop, a pruning, and a task that should be idempotent": "practice.spooler",
    "a slug that stays, cycles, and a search by prefix": "practice.pagegraph",
    "a net adjustment, a declined payment, and an earliest date": "practice.tillroll",
    "a clear among records that are taken by their place": "practice.slipbox",
    "choices that no schema lists, and a status that is the tool's work": "practice.findings",
    "no first line in an empty text": "fortysecond.pagefold",
    "a merge, and ids of two kinds that are alike": "fortysecond.rapport",
    "a clear that ignores a key, and a rename in a namespace": "fortysecond.satchel",
    "events that may overlap": "fortysecond.sundial",
    "an amount that a sentence repeats, which is no id": "fortyfourth.skladnik",
    "an entry between two members": "thirtyfifth.hourbank",
    "a copy beside a node that is deleted": "thirtysixth.outlinery",
    "an editor that takes a number, in Dutch": "thirtysixth.verhuisdoos",
    "a sum that is named for a flag": "thirtyseventh.airtime",
    "an edit of a text that a line was added to": "fortyfifth.emberjar",
    "a link's label, which goes with its other end": "fortysixth.cablemap",
    "a count for each tag beside a total": "fortyeighth.brainjar",
    "a refusal of days that are taken already": "fortyeighth.crewbook",
}


@pytest.mark.parametrize(("server", "faults", "found"), FAULTS, ids=[fault[0] for fault in FAULTS])
@pytest.mark.sampled(every=31)
def test_each_fault_is_blamed_on_its_tool(server, faults, found):
    assert_blames(evaluate(server, faults), found)


@pytest.mark.parametrize("server", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
@pytest.mark.sampled(every=29)
def test_a_look_alike_gets_no_error(server):
    report = evaluate(server)
    assert "error" not in rules_of(report).values()
    assert any(tool.status == "verified" for tool in report.tools)


@pytest.mark.slow
def test_kinds_with_the_same_fields_and_a_noun_in_common_are_kept_apart():
    assert rules_of(evaluate("suite", "60")) == {}


def test_a_tool_that_only_a_check_could_call_is_verified():
    statuses = {tool.name: tool.status for tool in evaluate("fortyfifth.foliary").tools}
    assert statuses["rewrite_section"] == "verified"


@pytest.mark.slow
def test_a_filter_is_not_blamed_for_a_next_occurrence_with_some_of_the_same_texts():
    assert ("behavior.argument_ignored", "listErrands") not in rules_of(
        evaluate("fortyeighth.errandry", "repeat_loses_notes")
    )
