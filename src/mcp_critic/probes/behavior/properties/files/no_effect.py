"""No effect: a dry run, a call that reports failure, and one that names no existing file, change nothing."""

import re
from collections.abc import Iterator

from mcp_critic.analysis.fields import Field
from mcp_critic.analysis.operations import description
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import table
from mcp_critic.probes.arguments.candidates import Candidate
from mcp_critic.probes.behavior.properties.api.arguments import argument_ignored
from mcp_critic.probes.behavior.properties.files.observing import Observation, hits_of, observe, stays
from mcp_critic.probes.behavior.properties.files.targets import Pins, Target, aimed, file_of, writers
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.shared_rules import COLLATERAL_CHANGE
from mcp_critic.probes.behavior.store import Store
from mcp_critic.probes.workspace.workbook import SHEET
from mcp_critic.rules.rule import Rule

_DRY_RUN = "A dry run changed the file."
_FAILED = "A call that reported failure changed the file."
_NEAR_MISS = "Given the name of a file that doesn't exist, it changed one with a similar name."
_ONLY_SHOWS = lazy(
    r"\bwithout (\w+ )?(apply|writ|sav|chang|mak|modif|delet)|\b(do not|don't) \w+|\bonly\b", re.IGNORECASE
)
_PARTLY = lazy(r"partial|\b[1-9]\d* (\w+ )?(succe|applied)|(succe|applied)\w*\W{1,4}[1-9]", re.IGNORECASE)
_EXACT = lazy(r"\bexact", re.IGNORECASE)
_FUZZY = lazy(r"fuzzy|partial (name|title|match)|closest|approximate|substring|prefix|glob|wildcard", re.IGNORECASE)
_ABSENT = "qzkvabsent"


def matches_loosely(field: Field) -> bool:
    """Whether a description says so. "An exact name, with no fuzzy matching" does not."""
    said = f"{field.operation.description} {field.prose}"
    return bool(_FUZZY.search(said)) and not _EXACT.search(field.prose)


def _dry_runs(like: Candidate) -> Iterator[Pins]:
    for name, schema in table(like.operation.schema, "properties").items():
        words = {*stems(name)}
        is_a_preview = bool(words & {"preview", "simulate"} and _ONLY_SHOWS.search(description(table(schema))))
        if "boolean" in str(schema) and (words & {"dry", "dryrun"} or is_a_preview):
            yield {(name,): True}


def _mistakes(like: Candidate) -> Iterator[Pins]:
    """Arguments that name something which the file doesn't hold."""
    for leaf in like.leaves:
        if leaf.choice.origin == "passage" or leaf.choice.value in (SHEET, "A1:E9", "A1", "H2"):
            yield {leaf.field.location: _ABSENT}
        elif type(leaf.choice.value) is int and {"index", "line", "start"} & {*leaf.field.words}:
            yield {leaf.field.location: 9876}


async def _call_in_vain(store: Store, like: Candidate) -> None:
    target = file_of(like)
    assert target
    for pins in _dry_runs(like):
        name = store.caller.new_copy(target.suffix)
        if seen := await observe(store, await aimed(store, like, target.at(name) | pins), [name]):
            await _must_have_kept(seen, name, _DRY_RUN)
    for pins in list(_mistakes(like))[:2]:
        name = store.caller.new_copy(target.suffix)
        if seen := await observe(store, await aimed(store, like, target.at(name) | pins), [name]):
            has_failed = seen.result.is_an_error or seen.result.assessment.disguised == "certain"
            has_failed |= seen.result.call.exchange.outcome != "result"
            if not has_failed or _PARTLY.search(seen.result.reply.text[:2000]):
                await seen.set_aside()
            elif not await _must_have_kept(seen, name, _FAILED):
                break
    await _miss_narrowly(store, like, target)


async def _miss_narrowly(store: Store, like: Candidate, target: Target) -> None:
    """The name without its last letter. A tool may make such a file, but not take the other for it."""
    if matches_loosely(target.leaf.field):
        return
    name = store.caller.new_copy(target.suffix)
    near = name.removesuffix(target.suffix)[:-1] + target.suffix
    if seen := await observe(store, await aimed(store, like, target.at(near)), [name]):
        await _must_have_kept(seen, name, _NEAR_MISS)


async def _must_have_kept(seen: Observation, file: str, cause: str) -> bool:
    """What the server adds by itself, such as an id in front matter, is not the call's doing."""
    before, after = seen.before.get(file), seen.after.get(file)
    if before is None:
        await seen.set_aside()
        return True
    gone = [name for name in seen.lost(file) if before.parts[name].kind not in ("other", "spelling")]
    added = [name for name in seen.gained(file) if after and after.parts[name].kind in ("text", "cell", "sheet", "key")]
    if after is None or gone or added:
        await seen.accuse(cause, stays(file, [*gone, *added][0] if after else None))
        return False
    await seen.note(stays(file))
    return True


FILE_NO_EFFECT = Property(
    name="file_no_effect",
    holds_when="A dry run, a call that reports failure, and a call with a near miss of a file's name, change no file.",
    applies_to=lambda store: [call for call in writers(store) if file_of(call)],
    experiment=_call_in_vain,
    rule=Rule(COLLATERAL_CHANGE, hits_of("file_no_effect", _FAILED, _NEAR_MISS)),
    other_rules=(Rule(argument_ignored.info, hits_of("file_no_effect", _DRY_RUN)),),
    look_alikes=("a batch that says which of its edits were applied", "a tool that says that it matches names loosely"),
    surroundings=("isolated",),
)
