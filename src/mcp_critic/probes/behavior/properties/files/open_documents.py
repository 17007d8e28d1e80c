"""Frame, for a server that holds a document open: open a copy, make one edit, and save it to the same file."""

from dataclasses import dataclass, replace

from mcp_critic.cases.expressions import selected
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.probes.arguments.candidates import Candidate, Choice, Leaf, SeenValue
from mcp_critic.probes.behavior.properties.files import edits
from mcp_critic.probes.behavior.properties.files.observing import Observation, hits_of, observe, stays
from mcp_critic.probes.behavior.properties.files.targets import Pins, aimed, file_of, reads, targets_of, working_calls
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.shared_rules import COLLATERAL_CHANGE
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import Store
from mcp_critic.rules.rule import Rule

_LOSSY = "Opening a document and saving it again changed its content."
_MOST_EDITORS = 20


@dataclass(frozen=True)
class _Tools:
    """Working calls of the tools that open and save a document, and of those that may edit it in between."""

    opener: Candidate
    saver: Candidate
    editors: list[Candidate]


def _tools(store: Store) -> list[_Tools]:
    calls = list(working_calls(store))
    opener = next((call for call in calls if {"open", "load"} & {*stems(call.name)} and file_of(call)), None)
    saver = next((call for call in calls if call.operation.verb == "save" and targets_of(call)), None)
    if not (opener and saver) or any(leaf.choice.style in ("line", "body") for leaf in saver.leaves):
        return []
    key = _handle_in(saver)
    editors = [
        call
        for call in calls
        if call.markers and not (reads(call) or targets_of(call) or call.operation.resource & opener.operation.resource)
        and (key is None or any(leaf.field.name == key.field.name for leaf in call.leaves))
    ]  # fmt: skip
    return [_Tools(opener, saver, editors[:_MOST_EDITORS])]


def _handle_in(saver: Candidate) -> Leaf | None:
    """The argument that says which of the open documents is meant."""
    return next((leaf for leaf in saver.leaves if leaf.choice.seen and leaf.choice.seen.selector), None)


async def _edit_in_between(store: Store, tools: _Tools) -> None:
    """With no edit first, so that what every save does is blamed on no editor."""
    if not (opened := await _open_edit_and_save(store, tools, None)):
        return
    seen, file = opened
    before, after = seen.before[file], seen.after.get(file)
    if after and after.problem:
        await seen.accuse(edits.UNREADABLE, Expectation(file=file, part="*"))
        return
    if gone := [name for name in seen.lost(file) if before.parts[name].kind not in ("other", "spelling", "bytes")]:
        await seen.accuse(_LOSSY, stays(file, gone[0]))
        return
    await seen.note(stays(file))
    for editor in tools.editors:
        if store.caller.session.has_time and (opened := await _open_edit_and_save(store, tools, editor)):
            await edits.keeps_the_rest(opened[0], editor, opened[1])


async def _open_edit_and_save(store: Store, tools: _Tools, editor: Candidate | None) -> tuple[Observation, str] | None:
    source, key = file_of(tools.opener), _handle_in(tools.saver)
    assert source
    file = store.caller.new_copy(source.suffix)
    results: list[Result] = []

    async def then(like: Candidate, pins: Pins) -> Candidate | None:
        handle = _handle_from(results[0], key) if key else None
        return await _about(store, like, pins, key, handle) if handle or not key else None

    async def works(candidate: Candidate | None) -> bool:
        results.extend([await store.caller.send(candidate)] if candidate else [])
        return candidate is not None and results[-1].worked

    if await works(await aimed(store, tools.opener, source.at(file))):
        # The slide or the paragraph that an earlier call made is in another document.
        first = (
            {leaf.field.location: 0 for leaf in editor.of_origin("link") if leaf.field.head == "index"}
            if editor
            else {}
        )
        edit = await then(editor, first) if editor else None
        if not editor or await works(edit):
            seen = await observe(store, await then(tools.saver, targets_of(tools.saver)[0].at(file)), [file])
            if seen and seen.result.worked:
                return replace(seen, candidate=edit or seen.candidate, earlier=results), file
            results += [seen.result] if seen else []
    if results:
        await store.caller.record("setup", results[-1].call.tool, results)
    return None


def _handle_from(opened: Result, key: Leaf) -> SeenValue | None:
    """It stands in the opener's reply where the saver's stood in another."""
    earlier = key.choice.seen
    assert earlier
    values = [value for value in selected(earlier.selector or "", opened.unredacted) if isinstance(value, str | int)]
    return (
        replace(earlier, value=values[0], call=opened.call.number, made_in=None, about=frozenset()) if values else None
    )


async def _about(
    store: Store, like: Candidate, pins: Pins, key: Leaf | None, handle: SeenValue | None
) -> Candidate | None:
    """A call about the document that was just opened, linked to it so that it can be replayed."""
    if key is None or handle is None:
        return await aimed(store, like, pins)
    own = {leaf.field.location: handle.value for leaf in like.leaves if leaf.field.name == key.field.name}
    if candidate := await aimed(store, like, pins | own):
        link = Choice(handle.value, "the document that was opened", "link", seen=handle)
        candidate.leaves = [
            replace(leaf, choice=link) if leaf.field.location in own else leaf for leaf in candidate.leaves
        ]
    return candidate


OPEN_DOCUMENTS = Property(
    name="open_documents",
    holds_when="A document that is opened, edited and saved holds the edit, and what the edit didn't name stays.",
    applies_to=_tools,
    experiment=_edit_in_between,
    rule=Rule(COLLATERAL_CHANGE, hits_of("open_documents", _LOSSY, *edits.ERRORS, warnings=edits.WARNINGS)),
    other_rules=(Rule(edits.BROKEN_FILE, hits_of("open_documents", edits.UNREADABLE)),),
    look_alikes=("new metadata, cached results and reordered XML",),
    surroundings=("isolated",),
)
