"""Whether a step leaves alone the records that it doesn't name."""

from mcp_critic.model.values import strings_in
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import keys_in
from mcp_critic.probes.behavior.properties.walks.aims import bystanders_of
from mcp_critic.probes.state import field_hints
from mcp_critic.probes.state.claims import checked, has
from mcp_critic.probes.state.records import marker_of, tokens_in
from mcp_critic.probes.traces.observations import Reading, Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.walks.walk import Move, Step, Walk


def stay_as_they_were(walk: Walk, step: Step) -> Fault | None:
    bystanders = bystanders_of(walk, step) if step.done.worked and step.shifts else []
    for bystander in bystanders:
        for shift in [*_reassignments(walk.step_of(bystander), step), *_like_the_targets(bystander, step)][:1]:
            message = f"It changed the `{shift.place.name}` of a record that the call didn't name."
            return Fault(rules.collateral_change, step.move.command.tool, message, shift.undone_by(step.done.result))
        if fault := _is_lost(walk, step, bystander, bystanders):
            return fault
    return None


def _is_lost(walk: Walk, step: Step, record: Move, bystanders: list[Move]) -> Fault | None:
    """Another of its kind must stay in sight. If all go, the call may have changed what the readers are about."""
    if not (loss := _loss(step, record)):
        return None
    (token, before, after), command = loss, step.move.command
    has_moved = token in step.after.tokens
    others = (own for own in bystanders if own is not record and own.command is record.command)
    if not (has_moved or any(_is_in_place(step, own) for own in others)):
        return None
    results = [checked(before.result, has(token)), checked(step.done.result), checked(after.result, has(token))]
    if command.kind and walk.steps[-2].move.then_restarts:
        message = "After a restart, a new record takes the place of an earlier one."
        return Fault(rules.lost_on_restart, command.tool, message, results)
    message = f"It {'moved' if has_moved else 'removed or replaced'} a record that the call didn't name."
    return Fault(rules.collateral_change, command.tool, message, results)


def _reassignments(creation: Step, step: Step) -> list[Shift]:
    """The record's members that had a text which it was created with, and now have one that this call was given."""
    old, new = (
        [[text] for text in strings_in(own.done.result.call.arguments) if tokens_in(text)] for own in (creation, step)
    )
    its_own = (own for own in step.shifts if creation.move.marker in own.place.markers)
    # A reader of the next or the current record may now show another one in the same place.
    its_own = (own for own in its_own if "[?" in own.place.selector or own.after.query.subject is creation.move.command)
    return [
        shift
        for shift in its_own
        if creation.move.marker in shift.after.markers
        and shift.old in old
        and shift.new in new
        and shift.old not in new
    ]


def _like_the_targets(record: Move, step: Step) -> list[Shift]:
    """Its flags and states that have gone the same way as those of a target of its kind.

    If it has only taken the target's place, as the next in a queue does, they have gone another way.
    """
    targets = {own.marker for own in step.move.targets if own.command is record.command}
    words = [own for own in step.shifts if own.old and own.new and own.place.name and own.step is None]
    words = [
        own for own in words if isinstance(own.new[0], bool) or (str(own.new[0]).isalpha() and not tokens_in(own.new))
    ]
    made = [(own.question, own.place.names, own.old, own.new) for own in words if targets & own.place.markers]
    its_own = (own for own in words if record.marker in own.place.markers and not targets & own.place.markers)
    return [own for own in its_own if (own.question, own.place.names, own.old, own.new) in made]


def _loss(step: Step, record: Move) -> tuple[str, Reading, Reading] | None:
    """A word that has left a reply, and is now nowhere or under another parent. Not one that was pushed off a page."""
    for question, before in step.before.items():
        after = step.after[question]
        is_a_page = not before.query.subject or before.query.subject is not record.command
        # A getter that goes by a place shows another record once one before it has come or gone.
        is_by_place = any(field_hints.is_a_place(slot.field) for slot in before.query.sources)
        is_as_full = len(after.markers) >= len(before.markers) or len(after.tokens) >= len(before.tokens)
        # A reader fails by right once the call has removed the very thing that it was asked about.
        is_of_another = not after.result.worked and (is_a_page or keys_in(before.values) == keys_in(step.done.values))
        if is_by_place or is_of_another or (is_a_page and is_as_full):
            continue
        for token in sorted(own for own in before.tokens - after.tokens if marker_of(own) == record.marker):
            arrivals = (own for name, own in step.after.items() if token in own.tokens - step.before[name].tokens)
            has_moved = is_a_page and before.query.subject and any(own.query is before.query for own in arrivals)
            if token not in step.after.tokens or has_moved:
                return token, before, after
    return None


def _is_in_place(step: Step, record: Move) -> bool:
    return record.marker in step.after.markers and not _loss(step, record)
