"""Whether a thing that was deleted is gone."""

import re
from collections.abc import Iterator

from mcp_critic.analysis import signs
from mcp_critic.analysis.markers import ending_of, markers_in
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.cases import Expectation
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.arguments.candidates import Candidate
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property, reader_of, violation_hit, violations
from mcp_critic.probes.behavior.store import Pair, Reading, Store, Written, expecting, shows
from mcp_critic.probes.state import hints
from mcp_critic.rules.rule import Hit, rule

_KEEPS_THE_PAST = lazy(r"histor|audit|\blogs?\b|_log|deleted|trash|revision|version|event", re.IGNORECASE)


async def _delete_something_new(store: Store, like: Candidate) -> None:
    """Aim the tool at a new thing of each pair in turn, until it can be."""
    for pair in store.pairs:
        if pair.readings and _deletes_its_kind(like.operation, pair.writer) and await _checked(store, like, pair):
            return


def _deletes_its_kind(deleter: Operation, made: Candidate) -> bool:
    deletes, writer = deleter.resource, made.operation
    is_its_kind = not deletes or not writer.nouns or deletes == writer.resource
    # Removing a song from the favorites leaves it among the songs.
    holders = deleter.nouns - deletes - writer.nouns - {word for leaf in made.leaves for word in leaf.field.words}
    return not holders and (is_its_kind or deletes <= {leaf.field.head for leaf in made.leaves})


async def _checked(store: Store, like: Candidate, pair: Pair) -> bool:
    """Write, read, delete, and read again. False if we couldn't aim the tool at what this pair writes."""
    caller = store.caller
    if like.name in caller.retired or not (written := await store.write(pair.writer)):
        return False
    readers = [
        old for old in pair.readings if not _KEEPS_THE_PAST.search(f"{old.operation.name} {old.operation.description}")
    ]
    before = [reading for reader in readers if (reading := await _read_again(store, pair, reader, written))]
    await caller.refresh(like, written.focus)
    candidate = await caller.again(like, written.focus)
    doomed = _doomed(candidate, written) if candidate else []
    showing = [
        (reading, found[-1])
        for reading in before
        if (found := [word for word in reading.shown(written) if word in doomed])
    ]
    await store.record("setup", written)
    await store.record_aside(*before)
    if not (candidate and showing) or _is_aimed_at_a_copy(store, candidate, written):
        return False
    deleted = await caller.send(candidate)
    said = deleted.reply.text[:300]
    if not deleted.worked or signs.NO_SUCH_THING.search(said) or hints.DID_NOTHING.search(said):
        await caller.record("setup", like.name, [deleted])
        return False
    is_deferred = bool(hints.NOT_AT_ONCE.search(f"{like.operation.description} {said}"))
    control, marker = showing[0]
    if hints.empties(like.operation, pair.writer.operation):
        await caller.record("setup", like.name, [deleted], excuse="It deletes what the thing holds, and not the thing.")
        return True
    lacks = [Expectation(lacks=marker, ignore_case=True)]
    after = await caller.send(control.candidate, expect=lacks, may_fail=True, within=0 if is_deferred else LAG_SECONDS)
    if after.unmet and (is_deferred or after.reply.text != control.result.reply.text):
        why = "the tool says that it doesn't delete at once" if is_deferred else "differently, as if marked as deleted"
        await caller.record("setup", like.name, [deleted], excuse=f"The thing is still shown, but {why}.")
        await store.record_aside(Reading(control.candidate, after))
        return True
    results = [written.result, expecting(control.result, shows(marker)), deleted, after]
    await store.confirm(await caller.record("delete", like.name, results))
    return True


def _is_aimed_at_a_copy(store: Store, candidate: Candidate, written: Written) -> bool:
    """Whether it takes an id that a later call made up, which neither reads nor wrote the thing."""
    return any(
        seen.call > written.result.call.number
        and store.caller.session.operations[seen.tool].phase != Phase.READ
        and not written.result.reply.shows(str(seen.value))
        for seen in candidate.sources
    )


async def _read_again(store: Store, pair: Pair, reading: Reading, written: Written) -> Reading | None:
    expect = [shows(word) for word in written.words[pair.word_shown_by(reading) :][:1]]
    return await store.reread(reading, written.focus, expect=expect, within=pair.patience if pair.lags else 0)


def _doomed(candidate: Candidate, written: Written) -> list[str]:
    """The markers that should vanish. Naming a part of a thing, as its last argument, spares the rest."""
    made = written.candidate.markers
    aimed = [seen for seen in candidate.sources if not seen.about.isdisjoint(made)]
    given = candidate.of_origin("given")
    if not aimed or any(isinstance(leaf.choice.value, str) and "enum" not in leaf.field.schema for leaf in given):
        return []
    doomed = markers_in(aimed[-1].value) if aimed[1:] and markers_in(aimed[-1].value) else made
    return [*doomed, *map(ending_of, doomed)]


@rule(
    "behavior.delete_ineffective",
    "error",
    expected="A thing that was reported as deleted is gone, or is shown differently, within 3 s.",
    remedy="Remove it from the store before answering, and return an error if it wasn't there.",
)
def delete_ineffective(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "delete"):
        yield violation_hit(
            case, f"A delete reported success, but {reader_of(case)} shows the thing exactly as before."
        )


DELETION = Property(
    name="deletion",
    holds_when="A thing that a reader showed is gone after it has been deleted.",
    applies_to=lambda store: [call for call in store.caller.usable() if call.operation.verb in hints.DELETING],
    experiment=_delete_something_new,
    rule=delete_ineffective,
    look_alikes=(
        "a soft delete",
        "a history or a trash that still lists it",
        "removing a thing from one list of several",
    ),
)
