"""Whether a tool that replaces a passage in a record's text replaces as many of its occurrences as it says."""

import re
from collections.abc import Iterator

from mcp_critic.analysis.fidelity import damage
from mcp_critic.analysis.markers import between_markers
from mcp_critic.model.cases import Expectation, as_template
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties import text
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.no_effect import FAILED, expect_no_change, not_a_dry_run
from mcp_critic.probes.behavior.properties.state.shared import body_of, experiment, subjects
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, checked, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.references import plans
from mcp_critic.probes.state.slots import Slot

_FIRST = lazy(r"(?i)\b(only )?the first (occurrence|match|one)")
_NOT_JUST_THE_FIRST = lazy(r"(?i)\b(not|instead of|rather than|otherwise) (only |just )?the first")
_EVERY = lazy(r"(?i)\b(every|all|each) (the )?(occurrence|match|instance)")
_UNIQUE = lazy(r"(?i)(must|unless)[^.;]{0,30}(exactly once|\bunique)|(fails?|error)[^.;]{0,40}more than once")
_ESCAPES = r"C:\temp\new $& 5"
_OLD, _NEW = "oldpassage", "newpassage"


def _replacers(layout: Layout) -> Iterator[tuple[Form, Slot, Slot]]:
    """Each with its slots for the passage to find, and for what is to take its place."""
    for form in (form for form in layout.forms if layout.kinds and not hints.says_it_reads(form.operation)):
        slots = form.slots if form.operation.action else form.required
        texts = [slot for slot in slots if slot.shape == "text" and slot.takes(_OLD)]
        sought = [slot for slot in texts if field_hints.is_a_passage(slot.field)]
        if sought and len(texts) > 1 and len(slots) > 2 and (texts[-1] is not sought[0] or texts[-2].takes_lines):
            yield form, sought[0], [slot for slot in texts if slot is not sought[0]][-1]


async def _preview(model: Model, mutator: Mutator, old: Slot, new: Slot) -> None:
    """A dry run shows nothing unless the passage is there, in the record or in what belongs to it."""
    flag = next((slot for slot in mutator.fields if field_hints.is_dry_run(slot.field)), None)
    if not (flag and (record := await model.create(mutator.kind)) and (aimed := model.aim(mutator.keys, record))):
        return
    watched = [*await model.belongings(record), *record.lineage]
    texts = ((slot, value) for own in watched for slot, value in own.values.items() if not own.kind.is_named_by(slot))
    if words := next((found for slot, value in texts if slot.takes_words and (found := tokens_in(value))), None):
        change = await model.change(
            mutator.form, aimed[0] | {old: max(words), new: _NEW, flag: True}, aimed[1], watched
        )
        await expect_no_change(model, change, watched, rules.argument_ignored, not_a_dry_run(flag))


async def _replace_what_is_not_there(model: Model, mutator: Mutator, old: Slot, new: Slot) -> None:
    """A file that is opened for writing before the passage is looked for is left empty."""
    if (record := await model.create(mutator.kind)) and (aimed := model.aim(mutator.keys, record)):
        change = await model.change(mutator.form, aimed[0] | {old: _OLD, new: _NEW}, aimed[1], ())
        record.is_intact = False
        if change.result.is_an_error:
            await expect_no_change(model, change, [record], rules.collateral_change, FAILED)


async def _replace_with_escapes(model: Model, mutator: Mutator, body: Slot, old: Slot, new: Slot) -> None:
    """A function for regular expressions reads these in the new text as references and control characters."""
    operation, marker = mutator.form.operation, model.caller.new_marker()
    if text.transforms(operation, new.field.prose):
        return
    before = f"{model.token(marker)} {_OLD} {_ESCAPES}"
    record = await model.create(mutator.kind, None, {body: before}, marker)
    if not (record and (aimed := model.aim(mutator.keys, record))):
        return
    record.is_intact, token = False, model.token(marker)
    value = between_markers(token, _ESCAPES)
    change = await model.change(mutator.form, aimed[0] | {old: _OLD, new: value}, aimed[1], ())
    for earlier, after in change.pairs(record):
        is_faithful = earlier.record is record and not earlier.reader.searches and earlier.result.reply.shows(before)
        if is_faithful and token in after.tokens and damage(value, after.result.reply):
            results = [checked(change.result), checked(after, Expectation(intact=as_template(value)))]
            message = f"It read a backslash or a dollar sign in `{new.name}` as an escape."
            await accuse(model, rules.corrupted_text, operation.name, message, results, [record], name="text")
            return


async def _replace_one_of_two(model: Model, subject: tuple[Form, Slot, Slot]) -> None:
    form, old, new = subject
    # It refuses a passage that isn't there, and so is none of the mutators that have been learned.
    samples = [own for own in await model.samples() if not hints.appends(own.kind.form.operation)]
    plan = next((own for own in plans(form, samples) if own.keys.keys().isdisjoint({old, new})), None)
    if not plan:
        return
    mutator = Mutator(form, plan.kind, plan.keys, plan.is_named)
    await _preview(model, mutator, old, new)
    await _replace_what_is_not_there(model, mutator, old, new)
    operation, marker = mutator.form.operation, model.caller.new_marker()
    said = operation.said
    body = next((slot for slot in [body_of(mutator.kind)] if slot and slot.takes_words), None)
    switch = next((slot for slot in mutator.fields if slot.field.kind == "boolean" and "all" in slot.field.words), None)
    without_the_switch = switch.field.prose if switch and not switch.default else ""
    takes_first, takes_all = _FIRST.search(said) or _NOT_JUST_THE_FIRST.search(without_the_switch), _EVERY.search(said)
    about_it = (own for own in re.split(r"[.;]", said) if old.name in own or re.search("(?i)occur|appear|match", own))
    takes_only_one = not takes_all and any(map(_UNIQUE.search, [old.field.prose, *about_it]))
    if body:
        await _replace_with_escapes(model, mutator, body, old, new)
    if not body or not (takes_first or takes_only_one or (takes_all and not switch)):
        return
    twice = f"{model.token(marker)} {_OLD} and {_OLD} {model.token(marker)}"
    record = await model.create(mutator.kind, None, {body: twice}, marker)
    if not (record and (aimed := model.aim(mutator.keys, record))):
        return
    record.is_intact = False
    change = await model.change(mutator.form, aimed[0] | {old: _OLD, new: _NEW}, aimed[1], ())
    wanted = 1 if takes_first else 2
    for before, after in change.pairs(record):
        if before.record is record and before.times(_OLD) == 2 and after.times(_NEW):
            if takes_only_one and not takes_first:
                message = "It says that the passage must be there only once, but replaced one that is there twice."
                results = [checked(change.result, Expectation(error=True))]
                await accuse(model, rules.collateral_change, operation.name, message, results, [record], name="promise")
                return
            results = [checked(change.result), checked(after, Expectation(contains=_NEW, times=wanted))]
            if after.times(_NEW) == wanted:
                await note_held(model, operation.name, [record.creation, *results])
            else:
                message = f"It says that it replaces {'the first occurrence' if takes_first else 'all'}, but doesn't."
                await accuse(model, rules.collateral_change, operation.name, message, results, [record], name="promise")
            return


PASSAGES = Property(
    name="passages",
    holds_when="A tool that says it replaces the first occurrence of a text, or every one, does just that. "
    "One that says the text must be unique refuses it otherwise. It takes the new text literally, "
    "and its preview replaces none.",
    applies_to=subjects(_replacers),
    experiment=experiment(_replace_one_of_two),
    rule=rules.collateral_change,
    other_rules=(rules.argument_ignored, rules.corrupted_text),
    surroundings=("isolated",),
    look_alikes=("a tool that refuses a passage which is there twice",),
)
