"""A call that names a note which doesn't exist leaves the note with the nearest name alone."""

import re
from collections.abc import Iterator

import msgspec

from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.cases import Expectation
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.text import one_line
from mcp_critic.probes.arguments.candidates import Candidate, Leaf
from mcp_critic.probes.behavior.properties.files.no_effect import matches_loosely
from mcp_critic.probes.behavior.properties.files.targets import file_of, working_calls
from mcp_critic.probes.behavior.properties.property import Property, violation_hit, violations
from mcp_critic.probes.behavior.properties.shared_rules import COLLATERAL_CHANGE
from mcp_critic.probes.behavior.store import Pair, Reading, Store, expecting, shows
from mcp_critic.rules.rule import Hit, Rule


def _name_in(call: Candidate) -> Leaf | None:
    """The argument that holds a name which we gave to something."""
    return next((leaf for leaf in call.of_origin("link") if markers_in(leaf.choice.value)), None)


def _getter(pair: Pair) -> Reading | None:
    """One that shows the content of the note that it is asked for."""
    getters = (reading for reading in pair.readings if reading.operation.verb in ("read", "get", "view", "show"))
    return next((reading for reading in getters if reading.is_keyed(pair.written)), None)


def _subjects(store: Store) -> Iterator[tuple[Candidate, Pair]]:
    """Tools that change what another tool stores as a file of the given name. Records have a check of their own."""
    checked = {case.tool for case in store.caller.case_log.cases if case.property_name == "unknown_ids"}
    pairs = [
        pair
        for pair in store.pairs
        if _getter(pair) and {*markers_in(pair.written.result.call.effects.created)} & {*pair.writer.markers}
    ]
    for call in working_calls(store):
        edits = call.operation.phase == Phase.UPDATE or call.operation.verb in ("append", "prepend")
        changes = call.operation.phase == Phase.DELETE or (edits and call.markers)
        name = _name_in(call)
        if changes and name and not (call.name in checked or file_of(call) or matches_loosely(name.field)):
            alike = (pair for pair in pairs if pair.writer.operation.resource & call.operation.nouns or not pairs[1:])
            if pair := next(alike, None):
                yield call, pair


async def _miss_narrowly(store: Store, subject: tuple[Candidate, Pair]) -> None:
    like, pair = subject
    caller, getter, name = store.caller, _getter(pair), _name_in(like)
    assert getter
    assert name
    if like.name in caller.retired or not (written := await store.write(pair.writer)):
        return
    before = await store.reread(getter, written.focus, within=pair.patience if pair.lags else 0)
    exact = await caller.again(like, written.focus)
    # Where its own call goes to another note, the name that the getter took will do.
    names = (_name_in(call) for call in (exact, before and before.candidate) if call)
    named = next((own for own in names if own and {*markers_in(own.choice.value)} & {*written.focus}), None)
    if not (before and before.shown(written) and named):
        await store.record("setup", written, *([before.result] if before else []))
        return
    near = re.sub(r"\w(\.\w{1,5})?$", r"\1", named.choice.value)
    if not (candidate := await caller.again(like, written.focus, pinned={name.field.location: near})):
        return
    result = await caller.send(candidate, may_fail=True)
    expect = [shows(before.shown(written)[-1]), *(Expectation(lacks=marker) for marker in candidate.markers)]
    expect = [msgspec.structs.replace(check, also_on_error=True) for check in expect]
    after = await caller.send(before.candidate, expect=expect, may_fail=True)
    # What holds here shows nothing of the tool's effect, so it must not verify the tool.
    results = [written.result, expecting(before.result), result, after]
    await store.confirm(await caller.record("property" if after.unmet else "setup", like.name, results))


def _changed_the_nearest(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "note_names"):
        *_, before, call, after = case.calls
        story = (
            f"Before, `{one_line(before.tool, 60)}` showed the note `{one_line(str(before.arguments), 120)}`. "
            f"The call was `{one_line(str(call.arguments), 240)}`. After, `{one_line(after.tool, 60)}` shows "
            f"{case.unmet[0].observed}"
        )
        yield violation_hit(case, "Given the name of a note that doesn't exist, it changed the nearest one.", story)


NOTE_NAMES = Property(
    name="note_names",
    holds_when="An edit, a move or a delete that names a note without the last letter of its name leaves it alone.",
    applies_to=_subjects,
    experiment=_miss_narrowly,
    rule=Rule(COLLATERAL_CHANGE, _changed_the_nearest),
    look_alikes=("a tool that says that it matches names loosely", "an edit that creates the missing note"),
    surroundings=("isolated",),
)
