"""Faults that a store's design could hide, as random ids, YAML and actions can."""

import pytest

from tests.probes.state.stores import evaluate, rules_of

FAULTS = {
    "a reply in YAML": ("practice.missionlog", "edit_wipes_goal", "collateral_change", "mission_update"),
    "a link by a random id": ("twentieth.beadwork", "unblock_all", "collateral_change", "remove_blocker"),
    "a finished blocker": ("twentieth.beadwork", "closed_still_blocks", "wrong_listing", "ready_issues"),
    "lost indentation": ("twentieth.gistbox", "code_stripped", "corrupted_text", "snippet_save"),
    "a copy that shares its tags": ("twentieth.gistbox", "fork_shares_tags", "collateral_change", "snippet_fork"),
    "a refund after a default": ("twentieth.leavedesk", "cancel_no_refund", "wrong_total", "cancel_leave"),
    "a passage that is there twice": ("twentieth.memdir", "replace_ambiguous", "collateral_change", "memory"),
    "an id that is used as a place": ("twentieth.nudgeme", "forget_by_position", "collateral_change", "forget"),
    "a sweep of other lists": ("twentieth.nudgeme", "sweep_ignores_list", "collateral_change", "sweep"),
    "a step's id that is used again": ("twentieth.planwright", "step_id_reused", "collateral_change", "addStep"),
    "an archived record that is listed": ("twentieth.planwright", "archived_listed", "wrong_listing", "listPlans"),
    "a copy without a field": ("twentieth.quotepad", "duplicate_loses_notes", "lost_write", "quotes_duplicate"),
    "a filter of a search": ("twentyfirst.groundwork", "collection_ignored", "argument_ignored", "kb_query"),
    "an error with a code": ("twentyfirst.imagedepot", "delete_across_repos", "collateral_change", "tag_delete"),
    "a copy that is never saved": ("twentyfirst.imagedepot", "copy_uncommitted", "lost_on_restart", "tag_copy"),
    "a duration": ("twentyfirst.podfeed", "duration_as_text", "wrong_listing", "podcast"),
    "a shared default": ("twentyfirst.renewals", "shared_metadata", "collateral_change", "updateCustomer"),
    "an idempotency key": ("twentyfirst.renewals", "key_forgotten", "collateral_change", "createSubscription"),
    "a preview that spends": ("twentyfirst.renewals", "preview_spends", "read_only_writes", "previewInvoice"),
    "a refill that sets": ("twentysecond.pillbox", "refill_sets_stock", "lost_write", "medicine_refill"),
    "an action that needs a date": ("twentysecond.upkeep", "done_replaces_history", "collateral_change", "home_upkeep"),
    "activities, and no history": ("twentythird.critpath", "first_page_skipped", "wrong_listing", "activity_list"),
    "a refused cycle": ("twentythird.critpath", "refused_cycle_kept", "collateral_change", "dependency_set"),
    "a stale score": ("twentythird.riskradar", "score_stale", "wrong_total", "risk_register"),
    "a move that swaps": ("twentythird.roadbook", "move_swaps", "lost_write", "move_stop"),
    "numbers by spelling": ("twentyfourth.keycabinet", "hooks_sorted_as_text", "wrong_listing", "show_cabinet"),
    "priorities by spelling": ("twentyfourth.questlog", "priority_alphabetical", "wrong_listing", "quest"),
    "a tail that is one short": ("twentyfourth.plantroom", "tail_one_short", "wrong_listing", "tail_logbook"),
    "an empty first page": ("twentyfourth.videoteca", "first_page_skipped", "wrong_listing", "listar_peliculas"),
    "a guarded delete": ("twentyfourth.videoteca", "delete_does_nothing", "delete_ineffective", "retirar_pelicula"),
    "a key named number": ("twentyfifth.nitpicker", "approval_doubles", "collateral_change", "approve_review"),
    "a changelog as the store": ("twentyfifth.shipnotes", "search_is_regex", "wrong_listing", "search_changelog"),
    "a removing cancel": ("twentysixth.meetslot", "cancel_does_nothing", "delete_ineffective", "appointment_cancel"),
    "a diary that is read by date": ("twentysixth.platelog", "removes_same_food", "collateral_change", "remove_entry"),
    "a verb that is also a noun": ("twentysixth.relscribe", "breaking_sticks", "lost_write", "amend_change"),
    "actions and a range in prose": ("practice.prosedesk", "update_resets_weight", "collateral_change", "ticket"),
    "choices in prose": ("practice.prosedesk", "kind_not_stored", "lost_write", "ticket"),
    "a key by its form": ("twentyseventh.sevboard", "post_replaces_own", "collateral_change", "timeline_post"),
    "a threshold in a dry run": ("twentyseventh.engramite", "dry_run_prunes", "argument_ignored", "prune_memories"),
    "a search within a parent": ("twentyseventh.diagrammar", "find_case_sensitive", "wrong_listing", "findNodes"),
    "a choice that is refused": ("twentyseventh.tickerlots", "price_rounded", "lost_write", "record_trade"),
    "a version in a dry run": ("twentyfifth.shipnotes", "dry_run_releases", "argument_ignored", "cut_release"),
    "a fraction": ("twentyfifth.staffline", "update_resets_fte", "collateral_change", "staff"),
    "ids in a string result": (
        "twentyfifth.staffline",
        "failed_transfer_sticks --style=strings",
        "collateral_change",
        "staff",
    ),
    "actions with brackets and a sentence": ("twentyeighth.seatcount", "amend_drops_expiry", "lost_write", "licence"),
    "a filter in SQL": ("twentyeighth.seatcount", "vendor_unquoted", "query_injection", "licence"),
    "a repeat with the same answer": ("twentyeighth.hunchlog", "settle_again", "unenforced_rule", "settle"),
    "a tail that is one too long": ("twentyeighth.tangents", "last_one_extra", "wrong_listing", "retrace"),
    "a read that reverses": ("twentyeighth.tangents", "read_reverses", "wrong_listing", "retrace"),
    "a cut before the greatest length": ("twentyeighth.tangents", "aside_cut", "corrupted_text", "mutter"),
    "a stale day in Markdown": ("twentyeighth.undercover", "expiry_stale", "wrong_total", "correct_purchase"),
    "a bound on a computed day": ("twentyeighth.undercover", "cutoff_exclusive", "wrong_listing", "list_purchases"),
    "a getter whose example is a key": (
        "twentyeighth.wypozyczalnia",
        "code_reused",
        "collateral_change",
        "dodaj_sprzet",
    ),
    "a sort in Polish": ("twentyeighth.wypozyczalnia", "rate_sorted_as_text", "wrong_listing", "spis_sprzetu"),
    "an action's filters": ("twentyninth.reqtrace", "priority_filter_ignored", "argument_ignored", "requirement"),
    "a text that is said to be kept": ("twentyninth.parleylog", "utter_trims", "corrupted_text", "utter"),
    "a limit before the search": ("twentyninth.parleylog", "limit_before_match", "wrong_listing", "sift"),
    "an entry that is set by its day": ("twentyninth.gaugebook", "set_drops_note", "collateral_change", "point_set"),
    "a parent's plain id": ("twentyninth.steelman", "sources_shared", "collateral_change", "cite"),
    "a look-alike with a unique field": ("twentyninth.belongings", "move_takes_room", "collateral_change", "moveItem"),
    "twins whose times must differ": ("thirtieth.tvattstuga", "cancel_whole_flat", "collateral_change", "avboka"),
    "a copy that takes the entries along": (
        "thirtieth.mashbook",
        "clone_moves_readings",
        "collateral_change",
        "cloneBatch",
    ),
}


@pytest.mark.parametrize(("server", "fault", "rule", "tool"), FAULTS.values(), ids=FAULTS)
@pytest.mark.sampled(every=17)
def test_the_fault_is_an_error_on_its_tool(server, fault, rule, tool):
    found = {
        (id.partition(".")[2], name): severity for (id, name), severity in rules_of(evaluate(server, fault)).items()
    }
    assert found.get((rule, tool)) == "error"
