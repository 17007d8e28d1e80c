"""Faults in what a tool is said to do: go back a version, keep an order, leave out a state, or free a time."""

import pytest

from tests.probes.state.stores import evaluate, rules_of, severity_of

FAULTS = {
    "a move that swaps in a queue": ("thirtieth.hoststand", "bump_swaps", "collateral_change", "bump_party"),
    "an edit that loses its place": ("thirtieth.hoststand", "amend_loses_place", "collateral_change", "amend_party"),
    "a move down a queue": ("thirtyseventh.irons", "shift_down_short", "lost_write", "shift"),
    "an insert at the top": ("thirtysixth.outlinery", "position_zero_appends", "lost_write", "createNode"),
    "a rollback": ("thirtieth.macrodesk", "rollback_off_by_one", "lost_write", "macroRollback"),
    "a version that only a history tells": (
        "thirtysixth.understory",
        "rollback_one_late",
        "lost_write",
        "memory_rollback",
    ),
    "an undo": ("thirtyfourth.cubbyhole", "rewind_to_first", "lost_write", "rewind"),
    "a folder as a prefix": ("thirtythird.vaultlines", "folder_is_prefix", "wrong_listing", "list_notes"),
    "a backlink as a prefix": ("thirtyfourth.inkwell", "backlinks_by_prefix", "wrong_listing", "list_backlinks"),
    "a move to a free day": ("thirtyfourth.weekloom", "clash_loses_block", "collateral_change", "reschedule_block"),
    "a range in Turkish": ("twentyninth.veresiye", "end_date_excluded", "wrong_listing", "ekstre_getir"),
    "a note that is said to stay": ("twentieth.planwright", "mark_clears_note", "collateral_change", "markStep"),
    "a prune of the newest": ("twentyfirst.imagedepot", "prune_keeps_oldest", "collateral_change", "tag_prune"),
    "a prune of every parent": ("twentyninth.gaugebook", "prune_every_metric", "collateral_change", "point_prune"),
    "a tail of all parents": ("thirtyeighth.registratura", "tail_before_filter", "wrong_listing", "citeste_mentiuni"),
    "a choice that no record has": (
        "thirtythird.chairtime",
        "stylist_ignored_with_date",
        "wrong_listing",
        "listAppointments",
    ),
    "a clear of one namespace": ("thirtythird.statecrate", "clear_takes_all", "collateral_change", "state"),
    "a history beside a copy": ("thirtythird.statecrate", "history_gives_oldest", "wrong_listing", "state"),
    "an edit of a copied value": ("thirtythird.statecrate", "copy_shares_record", "collateral_change", "state"),
    "a restart with a full page": (
        "thirtyfourth.pennywort",
        "amend_uncommitted",
        "lost_on_restart",
        "amend_transaction",
    ),
    "a line's id as a place": ("thirtyfourth.bidsheet", "line_id_as_position", "collateral_change", "removeLineItem"),
    "an update that creates": ("twentyninth.reqtrace", "update_creates", "collateral_change", "requirement"),
    "a cost of the open ones": ("thirtieth.snaglist", "summary_counts_closed", "wrong_total", "snag"),
    "a total named for a state": ("thirtyfirst.punchlist", "open_cost_counts_fixed", "wrong_total", "punchlist"),
    "a report without the voided": ("thirtythird.tillroll", "voids_in_report", "wrong_total", "category_report"),
    "a revenue without the cancelled": (
        "twentythird.orderloom",
        "revenue_counts_cancelled",
        "wrong_total",
        "shop_sales_report",
    ),
    "a tax after a discount": ("thirtyfourth.bidsheet", "tax_before_discount", "wrong_total", "getEstimate"),
    "a weighted total": ("twentysecond.rubricsmith", "total_ignores_weight", "wrong_total", "student_report"),
    "a state that is chosen": ("thirtyfourth.bidsheet", "sent_still_editable", "unenforced_rule", "addLineItem"),
    "a field that is said to be cleared": (
        "twentyseventh.sevboard",
        "reopen_keeps_resolution",
        "lost_write",
        "incidents_reopen",
    ),
    "a party beyond the capacity": (
        "twentythird.doorlist",
        "capacity_ignores_party",
        "unenforced_rule",
        "register_guest",
    ),
    "a refusal in Finnish": ("thirtyfourth.varastokirja", "overdraws_stock", "unenforced_rule", "kirjaa_otto"),
    "a search for the only word": ("thirtyfifth.boxtrail", "find_first_per_box", "wrong_listing", "findItems"),
    "a move into a sealed box": ("thirtyfifth.boxtrail", "refused_move_loses_item", "collateral_change", "moveItem"),
    "a stock that is moved to a parent": ("thirtyfifth.boxtrail", "move_overwrites_quantity", "lost_write", "moveItem"),
    "a stock that is moved to a label": (
        "thirtyninth.aislewise",
        "transfer_sets_target",
        "lost_write",
        "transferStock",
    ),
    "a short second line": ("thirtyninth.aislewise", "pick_partly_applied", "collateral_change", "pickOrder"),
    "a name that must match exactly": ("thirtyfifth.faqsmith", "remove_by_prefix", "collateral_change", "remove_entry"),
    "a parent that was renamed": ("thirtyfifth.faqsmith", "search_is_regex", "wrong_listing", "search_faq"),
    "a cancelled time shown as taken": (
        "thirtyfifth.scopetime",
        "cancelled_shown_busy",
        "wrong_listing",
        "telescope_free_nights",
    ),
    "a cancelled time that is refused": ("thirtyeighth.tentpitch", "struck_still_blocks", "wrong_limit", "strike_camp"),
    "a clash with itself": ("thirtyfifth.scopetime", "move_clashes_with_self", "wrong_limit", "booking_move"),
    "a claim that is taken over": ("thirtyfifth.wishwell", "claim_taken_over", "unenforced_rule", "wishlist"),
    "a running balance": ("thirtysixth.neighbourhours", "tail_balance_from_zero", "wrong_listing", "statement"),
    "a move of a subtree": ("thirtysixth.outlinery", "move_drops_children", "collateral_change", "moveNode"),
    "a second text that is too long": ("thirtysixth.queuebird", "batch_half_done", "collateral_change", "draftPosts"),
    "a sort by a null": ("thirtysixth.queuebird", "sort_trips_on_drafts", "wrong_listing", "listPosts"),
    "a text that is said to be Markdown": ("thirtysixth.reverie", "story_cut_at_rule", "corrupted_text", "inscribe"),
    "a 0 after an edit": ("thirtysixth.ridepool", "free_ride_priced", "lost_write", "offer_ride"),
    "a parent with few seats": ("thirtysixth.ridepool", "cancel_by_passenger", "collateral_change", "cancel_booking"),
    "a create that needs another": ("thirtyseventh.airtime", "delete_uncommitted", "lost_on_restart", "delete_flight"),
    "every one of the tags": ("thirtyseventh.amberline", "any_tag_matches", "wrong_listing", "listMemories"),
    "a flag that is true by default": (
        "thirtyseventh.carbonbook",
        "freeze_reset_on_start",
        "lost_on_restart",
        "account_freeze",
    ),
    "a reader with another encoding": ("thirtyseventh.dossier", "read_as_latin1", "corrupted_text", "read_dossier"),
    "a getter by a number in Norwegian": ("thirtyseventh.dugnad", "place_not_updated", "lost_write", "endre_vakt"),
    "a history of the whole store": ("thirtyseventh.hatstand", "tail_misses_newest", "wrong_listing", "GetHistory"),
    "a sweep of what is on hold": ("thirtyseventh.irons", "sweep_takes_banked", "collateral_change", "sweep"),
    "a cent that is said to be rounded": ("thirtyeighth.rentroll", "cents_truncated", "lost_write", "open_lease"),
    "an argument with a nested namesake": (
        "thirtyeighth.swatchbook",
        "define_overwrites",
        "collateral_change",
        "design_tokens",
    ),
    "a stay of several nights": ("thirtyeighth.tentpitch", "enclosing_stay_allowed", "unenforced_rule", "pitch_up"),
    "an overlap in Spanish": ("thirtyninth.casarural", "solape_envolvente", "unenforced_rule", "reservar"),
    "sections that another tool adds": (
        "thirtyeighth.woodshed",
        "section_eats_rest",
        "collateral_change",
        "write_section",
    ),
    "a start that wipes a page": ("thirtyeighth.woodshed", "same_slug_overwrites", "collateral_change", "start_piece"),
    "an empty value": ("thirtyninth.jackdaw", "empty_is_missing", "lost_write", "peek"),
    "a stale version in a setter": ("thirtyninth.jackdaw", "stale_write_accepted", "unenforced_rule", "hoard"),
    "a group with a longer name": ("fortieth.mindquay", "clear_by_prefix", "collateral_change", "clear_namespace"),
    "a group that is half emptied": ("fortieth.rucksack", "jettison_skips", "delete_ineffective", "jettison"),
    "a move to where it is": ("fortieth.rucksack", "repack_in_place_loses", "collateral_change", "repack"),
    "a rename onto a slug": ("fortieth.notewren", "rename_overwrites", "collateral_change", "rename_note"),
    "the price of a longer stay": ("fortieth.moorings", "price_not_recomputed", "wrong_total", "change_dates"),
    "a berth that is freed": ("fortieth.moorings", "cancelled_still_blocks", "wrong_limit", "cancel_booking"),
    "a filter beside a day": ("fortieth.moorings", "berth_filter_ignored", "wrong_listing", "harbour_log"),
    "a history of amounts": ("fortieth.partsbin", "history_tail_shifted", "wrong_listing", "inventory"),
    "an amount with a sign": ("fortieth.partsbin", "overdraw_allowed", "unenforced_rule", "inventory"),
    "a retry that moves a sum": ("fortieth.pursebook", "retry_moves_balance", "collateral_change", "post_entry"),
    "a balance in a tail": ("fortieth.pursebook", "tail_balance_from_zero", "wrong_listing", "statement"),
    "a wait for what is deleted": ("fortieth.taskferry", "dangling_dependency", "wrong_listing", "getReadyTasks"),
    "a window on stays": ("fortyfirst.almanack", "window_misses_ongoing", "wrong_listing", "list_events"),
    "a delete with a condition": ("fortyfirst.coinpurse", "strike_keeps_balance", "wrong_total", "strike_entry"),
    "a duplicate in Spanish": ("fortyfirst.ferreteria", "create_replaces", "collateral_change", "alta_articulo"),
    "a tail in Spanish": ("fortyfirst.ferreteria", "latest_are_earliest", "wrong_listing", "ver_movimientos"),
    "the namespace of actions": ("fortyfirst.hashpouch", "delete_in_all_namespaces", "collateral_change", "pouch"),
    "a prefix beside a counter": ("fortyfirst.hashpouch", "prefix_anywhere", "wrong_listing", "pouch"),
    "a copy that moves": ("fortyfirst.hashpouch", "copy_moves", "collateral_change", "pouch"),
    "the latest day": ("fortyfirst.introbook", "last_contact_goes_back", "wrong_total", "logInteraction"),
    "a search in folders": ("fortyfirst.leaflitter", "search_skips_folders", "wrong_listing", "search_notes"),
    "a switch for every match": (
        "fortysecond.pagefold",
        "replaces_every_match",
        "collateral_change",
        "replace_in_note",
    ),
    "a cursor like a date": ("fortysecond.quidbook", "cursor_skips_day", "wrong_listing", "list_entries"),
    "a merge": ("fortysecond.rapport", "merge_loses_history", "collateral_change", "mergeContacts"),
    "an empty value with a version": ("fortysecond.satchel", "empty_is_missing", "lost_write", "satchel"),
    "a write only if absent": ("fortysecond.satchel", "if_absent_ignored", "argument_ignored", "satchel"),
    "the end of a moved event": ("fortysecond.sundial", "move_keeps_end", "wrong_total", "event_move"),
    "a balance beside a sum of all": ("fortythird.budgetbins", "void_no_refund", "wrong_total", "void_expense"),
    "an import of addresses": ("fortythird.clientry", "import_half_done", "collateral_change", "importContacts"),
    "neither won nor lost": ("fortythird.clientry", "lost_counted_open", "wrong_total", "getPipelineSummary"),
    "the direction of a link": ("fortythird.graphmoor", "directions_swapped", "wrong_listing", "get_neighbors"),
    "a rename that copies": ("fortythird.inklings", "rename_leaves_old", "lost_write", "rename_note"),
    "an action that doesn't save": ("fortythird.keyhollow", "increment_not_saved", "lost_on_restart", "kv"),
    "an amount that a sentence repeats": (
        "fortyfourth.skladnik",
        "refused_issue_logged",
        "collateral_change",
        "vydej_zbozi",
    ),
    "times that only touch": ("fortyfourth.slotsmith", "touching_conflicts", "wrong_listing", "findConflicts"),
    "a folder that is only a label": ("fiftieth.jackdawry", "burnish_hits_folder", "collateral_change", "burnish_link"),
    "an unknown code in Italian": ("fiftieth.sgabuzzino", "edit_creates", "unenforced_rule", "modifica_articolo"),
    "a namespace that begins alike": ("fortyfourth.stowaway", "clear_takes_longer_names", "collateral_change", "store"),
    "an action's fields beside its brackets": (
        "fiftyfirst.dripclock",
        "amend_makes_billable",
        "collateral_change",
        "time_entry",
    ),
    "a like name in German": ("fiftyfirst.kochkladde", "other_case_replaces", "collateral_change", "rezept_anlegen"),
    "a copy in German": ("fiftyfirst.kochkladde", "copy_shares_ingredients", "collateral_change", "rezept_kopieren"),
    "a passage of a program": ("fiftyfirst.offcutbin", "replace_hits_all", "collateral_change", "replace_text"),
    "a program with hyphens": ("fiftyfirst.offcutbin", "cut_at_dashes", "corrupted_text", "save_snippet"),
    "a hit for each text": ("fiftyfirst.quipucord", "hit_per_fact", "wrong_listing", "search_memory"),
    "a mean of no records": ("fiftyfirst.quipucord", "empty_stats_crash", "wrong_listing", "memory_stats"),
    "a repeat with a comment": ("fiftyfirst.snagledger", "reclose_comments", "collateral_change", "close_issue"),
    "the pages of one deck": ("fiftyfirst.swotcellar", "cursor_skips_card", "wrong_listing", "riffle_deck"),
    "a delete that opens with get": (
        "fiftyfirst.swotcellar",
        "drain_skips_every_other",
        "delete_ineffective",
        "drain_deck",
    ),
    "a refund in a sum": ("fiftyfirst.tuppenny", "refunds_added", "wrong_total", "summarizeSpending"),
    "a comma in CSV": ("fiftyfirst.tuppenny", "csv_unquoted", "corrupted_text", "exportCsv"),
    "a line that is there twice": ("fiftysecond.bunkerslip", "refused_order_stays", "collateral_change", "placeOrder"),
    "a final state": ("fiftysecond.bunkerslip", "cancelled_ships", "unenforced_rule", "setOrderStatus"),
    "zeros in an order's line": ("fiftysecond.bunkerslip", "sku_leading_zeros", "corrupted_text", "placeOrder"),
    "an empty value beside an unset": ("fiftysecond.dialrack", "falsy_is_missing", "lost_write", "setting"),
    "a copy among actions": ("fiftysecond.dialrack", "copy_shares_values", "collateral_change", "profile"),
    "a delete in German": ("fiftysecond.schmoekerkiste", "delete_does_nothing", "delete_ineffective", "buch_entfernen"),
    "a move beside a full lane": ("fiftysecond.swimlaner", "move_drops_assignee", "collateral_change", "move_card"),
    "a dry run beside a full lane": ("fiftysecond.swimlaner", "preview_sweeps", "argument_ignored", "sweep_done"),
    "an append that creates": ("fiftysecond.vellumry", "append_creates", "collateral_change", "wiki_append"),
}
EXCERPTS = {
    "the tail of a program": ("fiftyfirst.offcutbin", "tail_one_short", "tail_snippet"),
    "a text that isn't the main one": ("fortythird.jackdaw", "length_is_end", "peck"),
    "an end that an argument chooses": ("fiftieth.quirefold", "tail_one_short", "read_note_lines"),
    "an offset and a length": ("thirtysecond.keepsake", "length_is_end", "recallMemory"),
    "lines that other tools add": ("thirtyeighth.woodshed", "range_drops_last", "read_piece"),
}


@pytest.mark.parametrize(("server", "fault", "rule", "tool"), FAULTS.values(), ids=FAULTS)
@pytest.mark.sampled(every=21)
def test_the_fault_is_an_error_on_its_tool(server, fault, rule, tool):
    assert severity_of(evaluate(server, fault), rule, tool) == "error"


@pytest.mark.parametrize(("server", "fault", "tool"), EXCERPTS.values(), ids=EXCERPTS)
@pytest.mark.sampled(every=2)
def test_a_wrong_part_of_a_text_is_a_warning(server, fault, tool):
    assert severity_of(evaluate(server, fault), "wrong_excerpt", tool) == "warning"


@pytest.mark.slow
def test_lines_after_a_heading_are_no_wrong_part():
    assert severity_of(evaluate("thirtysecond.minutebook"), "wrong_excerpt", "minutes_read") is None


def test_an_action_may_turn_down_the_arguments_of_another():
    report = evaluate("fortieth.partsbin")
    ordinary = [case.calls[-1] for case in report.evidence.cases if case.kind == "ordinary"]
    assert (report.recommendation, rules_of(report)) == ("use", {})
    assert {"adjust", "history"} <= {call.arguments["action"] for call in ordinary if call.assessment.worked}
