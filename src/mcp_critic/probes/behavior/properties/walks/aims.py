"""Which records a step surely doesn't name."""

from mcp_critic.probes.state import hints
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.records import Key, markers_of
from mcp_critic.probes.traces.commands import Command
from mcp_critic.probes.walks.walk import Move, Step, Walk


def bystanders_of(walk: Walk, step: Step) -> list[Move]:
    """None if it is in doubt what the step was aimed at."""
    move = step.move
    if move.borrowed or not (_is_surely_aimed(walk.model.layout, move.command) and _has_hit_its_target(step)):
        return []
    return [own for own in _unrelated(walk, move) if not _may_be_named(walk.step_of(own), step)]


def _is_surely_aimed(layout: Layout, command: Command) -> bool:
    """Whether it only adds, or takes each id under a name that was seen to be for such records.

    With a wrong guess at a key, the small number of one record would name another.
    """
    operation = command.operation
    if hints.reaches_further(operation) or hints.merges(operation) or hints.says_it_replaces(operation):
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


def _unrelated(walk: Walk, move: Move) -> list[Move]:
    """The records that are neither above nor below its targets, and that no link and no text ties to one of those."""
    earlier = [step.move for step in walk.steps[:-1] if step.done.worked]
    records = [own for own in earlier if own.command.kind]
    ties = [{*own.targets} for own in earlier if own.targets[1:] and not own.command.kind]
    ties += [{own, own.repeats} for own in earlier if own.repeats and own.command.kind]
    ties += [{*_holders(own), *_holders(other)} for own in earlier for other in earlier if other.marker in own.borrowed]
    involved = set() if move.command.kind else {*move.targets}
    for _ in range(len(ties) + 1):
        involved |= {own for own in records if not involved.isdisjoint(own.lineage)}
        involved = involved.union(*(tie for tie in ties if tie & involved))
    return [own for own in records if involved.isdisjoint(own.lineage) and own not in move.lineage]


def _may_be_named(creation: Step, step: Step) -> bool:
    """By one of its texts or its parent's, or by a value that it has in a field of that name, such as its day."""
    given = markers_of(step.done.result.call.arguments)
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
    changed = {marker for shift in step.shifts for marker in shift.place.markers}
    changed |= {own for name, before in step.before.items() for own in before.markers ^ step.after[name].markers}
    return bool(step.move.command.kind) or any(own.marker in changed for own in step.move.targets)


def _holders(move: Move) -> list[Move]:
    """The records that keep its texts."""
    return [move] if move.command.kind else move.targets
