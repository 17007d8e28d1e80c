"""Whether a tool that works on one section of a Markdown text keeps to that section."""

from collections.abc import Iterator

from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import body_of, experiment, subjects
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, checked, has, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record
from mcp_critic.probes.state.references import plans
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change

_HEADINGS = frozenset({"heading", "header", "section"})
_SECTIONS = 3
_MOST_CHOICES = 4


def _section_writers(layout: Layout) -> Iterator[tuple[Form, Slot]]:
    for form in (form for form in layout.forms if layout.kinds and not hints.says_it_reads(form.operation)):
        named = (slot for slot in form.slots if slot.shape == "text" and _HEADINGS.intersection(slot.field.words))
        slots = (slot for slot in named if not slot.field.is_reference and field_hints.is_meant_for_it(slot.field))
        yield from [(form, slot) for slot in slots if slot.field.words[0] != "new"][:1]


def _is_of_a_section(choice: object) -> bool:
    return not _HEADINGS.isdisjoint(stems(str(choice)))


def _maker_of_sections(layout: Layout, kind: Kind, heading: Slot) -> tuple[Kind, Slot, Slot] | None:
    """The kind by which a record gets a new section, with its slots for the heading and for the text."""
    for child in (own for own in layout.kinds if own.parent is kind):
        name = with_stem(child.fields, heading.stem)
        if name and (text := next((own for own in child.fields if own.takes_lines and own is not name), None)):
            return child, name, text
    return None


async def _with_sections(model: Model, kind: Kind, heading: Slot) -> tuple[Record, list[tuple[str, str]]] | None:
    """A new record, and the heading and the line of each of its sections. They are in its text, or are added to it."""
    marker, body = model.caller.new_marker(), body_of(kind)
    sections = [(model.token(marker), model.token(marker)) for _ in range(_SECTIONS)]
    maker = None if body and body.takes_lines else _maker_of_sections(model.layout, kind, heading)
    markdown = "\n".join(f"## {title}\n\n{line}\n" for title, line in sections)
    whole = {body: markdown} if body and not maker else {}
    if not ((whole or maker) and (record := await model.create(kind, None, whole, marker))):
        return None
    record.is_intact = False
    if maker:
        child, name, text = maker
        made = [await model.create(child, record, {name: title, text: line}) for title, line in sections]
        record.writes += (own.creation for own in made if own)
    return record, sections


async def _write_in_the_middle(model: Model, subject: tuple[Form, Slot]) -> None:
    """In each of its ways, such as replace and append."""
    form, heading = subject
    text = next((slot for slot in reversed(form.slots) if slot.takes_lines and slot is not heading), None)
    # With no text, it may be there to split or to cut the record at that heading.
    if not (text or hints.deletes(form.operation)):
        return
    # What is created under a heading is a section, and has none.
    samples = [own for own in await model.samples() if not with_stem(own.kind.form.slots, heading.stem)]
    if not (plan := next((own for own in plans(form, samples) if own.keys.keys().isdisjoint({heading, text})), None)):
        return
    mutator = Mutator(form, plan.kind, plan.keys, plan.is_named)
    chooser = next((slot for slot in mutator.fields if slot.choices[1:]), None)
    # A heading that is optional may be for only some of its ways.
    choices = [own for own in chooser.choices if heading.is_required or _is_of_a_section(own)] if chooser else []
    ways: list[Values] = [{chooser: choice} for choice in choices[:_MOST_CHOICES]] if chooser else [{}]
    for way in ways:
        if not ((made := await _with_sections(model, plan.kind, heading)) and (aimed := model.aim(plan.keys, made[0]))):
            return
        record, sections = made
        new = model.token(record.marker)
        values = model.required_values(mutator, record) | aimed[0] | {**way, **({text: new} if text else {})}
        for title in (sections[1][0], f"## {sections[1][0]}"):
            change = await model.change(form, values | {heading: title}, aimed[1], ())
            if change.result.worked:
                await _compare(model, change, record, sections, new)
                break


async def _compare(model: Model, change: Change, record: Record, sections: list[tuple[str, str]], new: str) -> None:
    """If both of the others are gone, or its heading is there once more, it took that argument for something else."""
    (_, first), (title, _), (_, last) = sections
    tool = change.result.call.tool
    for before, after in [pair for pair in change.pairs(record) if {first, title, last} <= pair[0].tokens][:1]:
        lost, text = [line for line in (first, last) if line not in after.tokens], after.result.reply.text.casefold()
        if len(lost) == 1:
            results = [checked(before, has(lost[0])), checked(change.result), checked(after, has(lost[0]))]
            message = f"It removed the section {'before' if lost == [first] else 'after'} the one that it was given."
            await accuse(model, rules.collateral_change, tool, message, results, [record])
        elif not lost and new in after.tokens and after.times(title) == before.times(title) == 1:
            results = [checked(change.result), checked(after, Expectation(matches=f"(?is){new}.*{last}"))]
            if text.find(new) < text.find(last):
                await note_held(model, tool, [record.creation, *results])
            elif after.times(new) == 1 and f"# {title}" in text and '"' not in text[text.find(last) : text.find(new)]:
                message = "It put its text at the end, and not in the section that it was given."
                await accuse(model, rules.lost_write, tool, message, results, [record])


SECTIONS = Property(
    name="sections",
    holds_when="A tool that is given a heading of a Markdown text writes under that one, and the other sections stay.",
    applies_to=subjects(_section_writers),
    experiment=experiment(_write_in_the_middle),
    rule=rules.collateral_change,
    other_rules=(rules.lost_write,),
    surroundings=("isolated",),
    look_alikes=("a tool that adds a new section of that name", "a section that is a folder or a label"),
)
