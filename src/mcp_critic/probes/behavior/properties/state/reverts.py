"""Whether a tool that goes back to an earlier version of a record brings back the right one."""

from collections.abc import Iterator
from dataclasses import dataclass

from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import words
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, rewrite, subjects, views_of_its_past
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import field_hints, hints, paging
from mcp_critic.probes.state.claims import accuse, checked, has, is_accused, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, tokens_in
from mcp_critic.probes.state.references import plans
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Reader, View

_EDITS = 3
_REVERTING = frozenset({"revert", "rollback", "rewind", "undo", "restore"})
_A_VERSION = lazy(r"(?i)(?<![a-z_])(?:current_?)?(?:version|revision|rev|v)\W{0,4}(\d{1,6})(?![\d.]\d)")
_ONE_STEP = lazy(r"(?i)\b(last|latest|most recent|previous|one (version|step|revision))\b")
_TO_A_MARK = lazy(r"(?i)publish|saved|commit|snapshot|checkpoint|approved|backup|first|original|initial")
_KEEPS_THE_HISTORY = lazy(
    r"(?i)((?<!no )history is (kept|preserved)|no history is lost|all (\w+ )?versions are (kept|preserved)|"
    r"(?<!not )(?<!n't )(keep|preserv)\w* (the |all )?history)"
    r"(?! (up to|until|before))"
)
_AS_A_NEW_VERSION = lazy(r"(?i)(?<!not )\bas a new (version|revision)")
# As in git, to revert a revision may be to undo it.
_UNDOES_IT = lazy(r"(?i)\b(undo\w*|before|prior to|steps?|ago|index)\b")


@dataclass(frozen=True)
class _Version:
    """What a record's getter showed after one write."""

    write: Result
    view: View

    @property
    def tokens(self) -> set[str]:
        return tokens_in(self.write.call.arguments) & self.view.tokens

    @property
    def number(self) -> int | None:
        """As the getter tells it, or else the reply to the write."""
        told = ({*_A_VERSION.findall(result.reply.text)} for result in (self.view.result, self.write))
        return next((int(min(numbers)) for numbers in told if len(numbers) == 1), None)


def _reverters(layout: Layout) -> Iterator[tuple[Form, Slot | None]]:
    """Each with its slot for a version. Without one, it must say that it goes back one step."""
    for form in (form for form in layout.forms if layout.kinds and not hints.says_it_reads(form.operation)):
        named = {*words(repr(form).replace("roll_back", "rollback"))} & _REVERTING
        slot = next((own for own in paging.counting_slots(form) if field_hints.is_a_version(own.field)), None)
        said = form.operation.said
        if named and slot and not _UNDOES_IT.search(f"{said} {slot.field.prose}"):
            yield form, slot
        elif named - {"restore"} and not slot and _ONE_STEP.search(said) and not _TO_A_MARK.search(said):
            yield form, None


async def _history_of(model: Model, getter: Reader, record: Record) -> list[_Version]:
    """Nothing unless the getter shows only the text of the moment."""
    versions: list[_Version] = []
    write: Result | None = record.creation
    while write and (view := await model.view(getter, record)):
        versions.append(_Version(write, view))
        write = await rewrite(model, record) if len(versions) <= _EDITS else None
    is_whole = len(versions) > _EDITS and all(own.tokens for own in versions)
    return versions if is_whole and not any(own.tokens <= versions[-1].view.tokens for own in versions[:-1]) else []


def _number_by_count(versions: list[_Version]) -> int | None:
    """That of the second, where each write has added one."""
    first, *later = (own.number for own in versions)
    return later[0] if first is not None and later == [*range(first + 1, first + len(versions))] else None


def _number_in_its_history(past: list[View], record: Record, version: _Version) -> int | None:
    """That of the one entry which has its text."""
    changed = version.tokens - tokens_in([*record.values.values()])
    for view in past:
        entries = [own for own in view.entries if own.is_json and changed & tokens_in(own.text)]
        numbers = [int(own) for entry in entries for own in _A_VERSION.findall(entry.text)]
        if len(entries) == len(numbers) == 1:
            return numbers[0]
    return None


async def _keeps_the_history(model: Model, past: list[View], versions: list[_Version], revert: Result) -> None:
    """The later versions are still in it, where that is promised. An earlier one may have left a short page."""
    later = versions[2].tokens - versions[1].tokens - versions[-1].tokens
    for before in (view for view in past if view.record and later & view.tokens):
        after = await model.view(before.reader, before.record)
        if before.record and after and after.tokens and not later & after.tokens:
            kept, message = has(max(later & before.tokens)), "It says that it keeps the history, but dropped a version."
            results = [
                *(checked(own.write) for own in versions),
                checked(before, kept),
                checked(revert),
                checked(after, kept),
            ]
            await accuse(model, rules.collateral_change, revert.call.tool, message, results, [before.record])


async def _counts_on(model: Model, record: Record, versions: list[_Version], revert: _Version) -> None:
    """What is said to come back as a new version has a higher number than the last, whatever a history shows."""
    last = versions[-1].number
    if last and revert.number and revert.number < last and _A_VERSION.search(revert.view.result.reply.text):
        later = Expectation(matches=rf"(?i)(version|revision|rev|v)\W{{0,4}}{last + 1}\b")
        results = [*(checked(own.write) for own in versions), checked(revert.write), checked(revert.view, later)]
        message = f"It says that it makes a new version, but after version {last} the record is at {revert.number}."
        await accuse(model, rules.collateral_change, revert.write.call.tool, message, results, [record])


async def _go_back(model: Model, subject: tuple[Form, Slot | None]) -> None:
    form, slot = subject
    samples = [own for own in await model.samples() if not hints.appends(own.kind.form.operation)]
    plan = next((own for own in plans(form, samples) if slot not in own.keys), None)
    getters = (own for own in model.layout.readers if plan and own.kind is plan.kind and plan.kind in own.shows)
    getter = next((own for own in getters if not own.searches), None)
    if not (plan and getter and (record := await model.create(plan.kind))):
        return
    record.is_intact = False
    if not ((versions := await _history_of(model, getter, record)) and (aimed := model.aim(plan.keys, record))):
        return
    wanted = versions[1] if slot else versions[-2]
    past = await views_of_its_past(model, record) if slot else []
    number = (_number_in_its_history(past, record, wanted) or _number_by_count(versions)) if slot else None
    if slot and number is None:
        return
    values = {own: model.new_value(form, own, record) for own in form.required} | aimed[0]
    result = await model.write(form, values | ({slot: number} if slot else {}), aimed[1])
    if not (result.worked and (now := await model.view(getter, record))):
        return
    shown = [own for own in versions[:-1] if own.tokens - versions[-1].view.tokens <= now.tokens]
    expectation = has(max(wanted.tokens - versions[-1].view.tokens))
    results = [
        *(checked(own.write) for own in versions),
        checked(result),
        checked(now, expectation, within=LAG_SECONDS),
    ]
    if shown == [wanted]:
        await model.count_as_reached(result)
        await note_held(model, form.operation.name, results)
        if _KEEPS_THE_HISTORY.search(form.operation.said):
            await _keeps_the_history(model, past, versions, result)
        if _AS_A_NEW_VERSION.search(form.operation.said) and _number_by_count(versions):
            await _counts_on(model, record, versions, _Version(result, now))
    elif len(shown) == 1 and not is_accused(model, rules.collateral_change, wanted.write.call.tool):
        asked = f"Given {number} as `{slot.name}`" if slot else "Asked to go back one version"
        message = f"{asked}, it brought back version {versions.index(shown[0]) + 1} of {len(versions)}."
        await accuse(model, rules.lost_write, form.operation.name, message, results, [record])


REVERTS = Property(
    name="reverts",
    holds_when="A tool that goes back to a version of a record brings back that very text, and an undo the one before. "
    "It keeps the history if it says so.",
    applies_to=subjects(_reverters),
    experiment=experiment(_go_back),
    rule=rules.lost_write,
    other_rules=(rules.collateral_change,),
    surroundings=("isolated",),
    look_alikes=("a revert that undoes the revision which it is given", "a number of steps to go back"),
)
