"""Whether a step leaves the texts of the records that it doesn't name."""

from mcp_critic.model.values import strings_in
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked, has
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.records import Key, marker_of, tokens_in
from mcp_critic.probes.traces.commands import Command
from mcp_critic.probes.traces.observations import Reading, Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.walks.walk import Move, Step, Walk


def keep_their_texts(walk: Walk, step: Step) -> Fault | None:
    """Another of the kind must stay in sight. If all go, the call may have changed what the readers are about."""
    move = step.move
    if not (step.done.worked and step.shifts and _is_surely_aimed(walk.model.layout, move.command)):
        return None
    if move.borrowed or not _has_hit_its_target(step):
        return None
    bystanders = [own for own in _bystanders(walk, move) if not _may_be_named(walk.step_of(own), step)]
    for bystander in bystanders:
        stayers = (own for own in bystanders if own is not bystander and own.command is bystander.command)
        for shift in [*_reassignments(walk.step_of(bystander), step), *_like_the_targets(bystander, step)][:1]:
            message = f"It changed the `{shift.place.name}` of a record that the call didn't name."
            return Fault(rules.collateral_change, move.command.tool, message, shift.undone_by(step.done.result))
        if not (lost := _loss(step, bystander)):
            continue
        token, before, after = lost
        if token in step.after.tokens or any(_is_in_place(step, own) for own in stayers):
            results = [checked(before.result, has(token)), checked(step.done.result), checked(after.result, has(token))]
            if move.command.kind and any(own.move.then_restarts for own in walk.steps[-2:-1]):
                message = "After a restart, a new record takes the place of an earlier one."
                return Fault(rules.lost_on_restart, move.command.tool, message, results)
            what = "moved" if token in step.after.tokens else "removed or replaced"
            message = f"It {what} a record that the call didn't name."
            return Fault(rules.collateral_change, move.command.tool, message, results)
    return None


def _is_surely_aimed(layout: Layout, command: Command) -> bool:
    """Whether it only adds, or takes each id under a name that was seen to be for such records.

    With a wrong guess at a key, the small number of one record would name another.
    """
    operation = command.operation
    if hints.reaches_further(operation) or hints.merges(operation):
        return False
    if command.kind:
        return bool(hints.adds(operation) or command.kind.generated_keys) and not hints.may_upsert(operation)
    takers = [own.keys for own in layout.readers] + [own.references for own in layout.kinds]
    takers += [own.keys for own in layout.mutators if own.has_effect]
    known = {(slot.stem, wanted.kind, wanted.key) for keys in takers for slot, wanted in keys.items()}
    sources = command.sources.items()
    named = [
        (slot.stem, source.command and source.command.kind, source.key) in known or source.key.startswith("given ")
        for slot, source in sources
    ]
    has_an_id_left = any(
        slot.field.is_reference or slot.field.kind == "integer" for slot in command.fields if slot.is_required
    )
    return bool(named) and all(named) and not has_an_id_left


def _bystanders(walk: Walk, move: Move) -> list[Move]:
    """The records that are neither above nor below its targets, and that no link and no text ties to one of those."""
    earlier = [step.move for step in walk.steps[:-1] if step.done.worked]
    records = [own for own in earlier if own.command.kind]
    ties = [{*own.targets} for own in earlier if own.targets[1:] and not own.command.kind]
    ties += [{*_holders(own), *_holders(other)} for own in earlier for other in earlier if other.marker in own.borrowed]
    involved = set() if move.command.kind else {*move.targets}
    for _ in range(len(ties) + 1):
        involved |= {own for own in records if not involved.isdisjoint(own.lineage)}
        involved = involved.union(*(tie for tie in ties if tie & involved))
    return [own for own in records if involved.isdisjoint(own.lineage) and own not in move.lineage]


def _may_be_named(creation: Step, step: Step) -> bool:
    """By one of its texts or its parent's, or by a value that it has in a field of that name, such as its day."""
    given = {marker_of(token) for token in tokens_in(step.done.result.call.arguments)}
    own = {(slot.stem, str(value)) for slot, value in creation.done.own_values.items()}
    shares_a_value = any((slot.stem, str(value)) in own for slot, value in step.done.own_values.items())
    is_new = step.move.command.kind and step.move.command.kind.generated_keys
    holders = (own for own in creation.move.lineage if own not in step.move.lineage)
    return (
        any(own.marker in given for own in holders) or (shares_a_value and not is_new) or _has_the_keys(creation, step)
    )


def _has_the_keys(creation: Step, step: Step) -> bool:
    """As where a create has answered with the id of a record that was there."""
    sent = {str(value.value) for value in step.done.values.values() if isinstance(value, Key)}
    names = {source.key for source in step.move.command.sources.values()}
    own = {str(key.value) for done in creation.done.lineage for name, key in done.keys.items() if name in names}
    return bool(sent) and sent <= own


def _has_hit_its_target(step: Step) -> bool:
    """If not, the target's key may have been a place that is now another record's."""
    changed = {marker for shift in step.shifts for marker in _markers_at(shift)}
    changed |= {own for name, before in step.before.items() for own in before.markers ^ step.after[name].markers}
    return bool(step.move.command.kind) or any(own.marker in changed for own in step.move.targets)


def _holders(move: Move) -> list[Move]:
    """The records that keep its texts."""
    return [move] if move.command.kind else move.targets


def _reassignments(creation: Step, step: Step) -> list[Shift]:
    """The record's members that had a text which it was created with, and now have one that this call was given."""
    old, new = (
        [[text] for text in strings_in(own.done.result.call.arguments) if tokens_in(text)] for own in (creation, step)
    )
    its_own = (own for own in step.shifts if creation.move.marker in _markers_at(own))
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
    made = [(own.question, own.place.names, own.old, own.new) for own in words if targets & _markers_at(own)]
    its_own = (own for own in words if record.marker in _markers_at(own) and not targets & _markers_at(own))
    return [own for own in its_own if (own.question, own.place.names, own.old, own.new) in made]


def _markers_at(shift: Shift) -> set[str]:
    return {marker_of(token) for token in tokens_in(list(shift.place.about))}


def _loss(step: Step, record: Move) -> tuple[str, Reading, Reading] | None:
    """A word that has left a reply, and is now nowhere or under another parent. Not one that was pushed off a page."""
    for question, before in step.before.items():
        after = step.after[question]
        is_a_page = not before.query.subject or before.query.subject is not record.command
        if is_a_page and len(after.markers) >= len(before.markers):
            continue
        for token in sorted(own for own in before.tokens - after.tokens if marker_of(own) == record.marker):
            arrivals = (own for name, own in step.after.items() if token in own.tokens - step.before[name].tokens)
            has_moved = before.query.subject and any(own.query is before.query for own in arrivals)
            if token not in step.after.tokens or has_moved:
                return token, before, after
    return None


def _is_in_place(step: Step, record: Move) -> bool:
    return record.marker in step.after.markers and not _loss(step, record)
