"""The arguments of each of a tool's actions. Their shared schema has those of all, and requires none."""

from dataclasses import replace
from typing import Any

from mcp_critic.analysis import signs
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import strings_in
from mcp_critic.probes.state import field_hints, hints, paging
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.slots import Slot, named_in, with_stem

_MOST_REFUSALS = 5
_OFFERS_A_CHOICE = lazy(r"(?i)at least|one of|either|\bor\b|nothing to|\bno (fields?|changes?)|\boptional")


async def for_its_action(model: Model, form: Form) -> Form:
    """With what it can't do without as required, and without what is said to be for other actions."""
    if not form.operation.action:
        return form
    needed, foreign = await _needed(model, form, form.operation.action[1]), _foreign(form)
    foreign += await _turned_down(model, form, needed, [slot for slot in form.optional if slot not in foreign])
    slots = [
        replace(slot, is_required=True) if slot in needed else slot
        for slot in form.slots
        if slot in needed or slot not in foreign
    ]
    return replace(form, slots=slots, blank=form.arguments(needed))


async def _complaint(model: Model, form: Form, values: dict[Slot, Any]) -> str:
    """What it says of that call's arguments. Nothing if it took them, speaks of our values, or offers a choice."""
    result = await model.write(form, values)
    said = result.complaint[:500].replace(form.operation.name, "")
    is_about_a_value = any(len(text) > 3 and text in said for text in strings_in(list(values.values())))
    return "" if result.worked or is_about_a_value or _OFFERS_A_CHOICE.search(said) else said


async def _needed(model: Model, form: Form, action: str) -> dict[Slot, Any]:
    """It is called with nothing, and then with each argument that a refusal names, until one is about our values."""
    values: dict[Slot, Any] = {}
    for _ in range(_MOST_REFUSALS):
        said = await _complaint(model, form, values)
        # In "delete needs an id", an argument `delete` is not meant.
        named = [slot for slot in named_in(form.optional, said) if slot not in values and slot.name != action]
        if not named:
            break
        values |= {slot: slot.unknown if slot.field.is_reference else slot.plain for slot in named}
    return values


async def _turned_down(model: Model, form: Form, needed: dict[Slot, Any], slots: list[Slot]) -> list[Slot]:
    """Given them all, a strict server names those that the action doesn't take: at once, or one after another."""
    assert form.operation.action
    extra = {slot: slot.plain for slot in slots if slot not in needed and not field_hints.is_a_switch(slot.field)}
    # A delete in an empty server, and a call with an id that no record has, can't leave anything behind.
    is_harmless = hints.deletes(form.operation) or any(slot.field.is_reference for slot in needed)
    refused: list[Slot] = []
    while extra and is_harmless:
        said = await _complaint(model, form, extra | needed)
        named = named_in(extra, said) if form.operation.action[1] in said else []
        if len({slot.name for slot in named}) < (1 if signs.IS_NOT_TAKEN.search(said) else 2):
            break
        refused += named
        extra = {slot: value for slot, value in extra.items() if slot not in named}
    return refused


def _foreign(form: Form) -> list[Slot]:
    """Unless it reads, those that page a list are among them."""
    operation = form.operation
    foreign = [slot for slot in form.optional if field_hints.is_for_other_actions(slot.field)]
    foreign += [] if hints.may_read(operation) else filter(paging.is_for_paging, form.optional)
    if hints.adds(operation) or hints.deletes(operation) or hints.surely_reads(operation):
        foreign += [
            slot for slot in form.optional if slot.stem.startswith("new_") and with_stem(form.slots, slot.stem[4:])
        ]
    return foreign
