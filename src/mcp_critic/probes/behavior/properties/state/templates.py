"""Whether a tool that fills in a stored template fills every placeholder, literally, and leaves the template alone."""

from collections.abc import Iterator
from dataclasses import dataclass

from mcp_critic.model.cases import Expectation, as_template
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import body_of, experiment, subjects
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, checked, has, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record
from mcp_critic.probes.state.references import Plan, plans
from mcp_critic.probes.state.slots import Slot

_PLACEHOLDERS = ("{{name}}", "${name}", "{name}")
# The replacement of a regular expression reads the first in JavaScript, and the second in Python.
_ESCAPES = r"$$5 C:\new"


@dataclass(frozen=True)
class _Template:
    """A record with one placeholder twice in its text, and the tool that may fill that in."""

    model: Model
    form: Form
    plan: Plan
    variable: Slot
    record: Record
    text: str
    placeholder: str

    async def render(self, value: str) -> Result | None:
        if not (aimed := self.model.aim(self.plan.keys, self.record)):
            return None
        values = {slot: self.model.new_value(self.form, slot, self.record) for slot in self.form.required}
        return await self.model.write(self.form, values | aimed[0] | {self.variable: value}, aimed[1])

    def filled(self, value: str, times: int) -> str:
        """Up to the word after the last placeholder that is filled."""
        return value.join(self.text.split(self.placeholder)[: times + 1]).strip()


def _renderers(layout: Layout) -> Iterator[tuple[Form, Slot]]:
    """Each operation that takes an object of any members and wasn't seen to store that."""
    writers = {own.form.operation for own in layout.kinds}
    writers |= {own.form.operation for own in layout.mutators if own.has_effect}
    for form in (form for form in layout.forms if layout.kinds and form.operation not in writers):
        variables = [slot for slot in form.slots if slot.is_made_up and slot.shape == "text"]
        if variables and not hints.deletes(form.operation):
            yield form, variables[0]


async def _templates(model: Model, form: Form, variable: Slot) -> list[_Template]:
    """One for each usual way to write a placeholder."""
    samples = [own for own in await model.samples() if body_of(own.kind)]
    plan = next((own for own in plans(form, samples) if variable not in own.keys), None)
    found = []
    for pattern in _PLACEHOLDERS:
        marker, placeholder = model.caller.new_marker(), pattern.replace("name", variable.name)
        text = f" {placeholder} ".join(model.token(marker) for _ in range(3))
        body = body_of(plan.kind) if plan else None
        if plan and body and body.takes(text) and (record := await model.create(plan.kind, None, {body: text}, marker)):
            record.is_intact = False
            found.append(_Template(model, form, plan, variable, record, text, placeholder))
    return found


async def _fill_in(model: Model, subject: tuple[Form, Slot]) -> None:
    form, tool = subject[0], subject[0].operation.name
    for template in await _templates(model, *subject):
        record, value = template.record, model.token(model.caller.new_marker())
        stored = [view for view in await model.snapshot(record) if view.result.reply.shows(template.text)]
        if not ((result := await template.render(value)) and result.reply.shows(template.filled(value, 1))):
            continue
        await model.count_as_reached(result)
        whole, kept = has(template.filled(value, 2)), has(as_template(template.text))
        now = await model.view(stored[0].reader, stored[0].record) if stored else None
        if result.reply.shows(f"{template.filled(value, 1)} {template.placeholder}"):
            message = f"Of two placeholders for the same name in `{template.variable.field.location[0]}`, it fills one."
            await accuse(model, rules.corrupted_text, tool, message, [checked(result, whole)], [record])
        elif now and not now.result.reply.shows(template.text) and hints.says_it_reads(form.operation):
            message = "It is there to read a template, but saved the filled-in text in its place."
            results = [checked(stored[0], kept), checked(result), checked(now, kept)]
            await accuse(model, rules.collateral_change, tool, message, results, [record])
        elif result.reply.shows(template.filled(value, 2)):
            await note_held(model, tool, [record.creation, checked(result, whole)])
            await _takes_a_value_literally(template)
        return


async def _takes_a_value_literally(template: _Template) -> None:
    model, marker = template.model, template.model.caller.new_marker()
    first, last = model.token(marker), model.token(marker)
    value = f"{first} {_ESCAPES} {last}"
    result = await template.render(value)
    mangled = (value.replace("$$", "$"), value.replace(r"\n", "\n"))
    if result and not result.reply.shows(value) and any(map(result.reply.shows, mangled)):
        results = [checked(result, Expectation(intact=as_template(value)))]
        message = "It reads a `$` or a backslash in a value as an escape, when it fills that in."
        await accuse(model, rules.corrupted_text, result.call.tool, message, results, [template.record])


TEMPLATES = Property(
    name="templates",
    holds_when="A tool that fills in a stored template fills a placeholder each time that it occurs, takes the value "
    "literally, and leaves the template as it was.",
    applies_to=subjects(_renderers),
    experiment=experiment(_fill_in),
    rule=rules.corrupted_text,
    other_rules=(rules.collateral_change,),
    surroundings=("isolated",),
    look_alikes=("a value that is escaped for HTML or JSON", "a tool that is there to fill in the record itself"),
)
