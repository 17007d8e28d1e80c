"""More valid calls of a tool that works: each optional argument, enum value and branch of a union."""

import time
from collections.abc import Iterator
from dataclasses import replace

from mcp_critic.analysis.fields import Field
from mcp_critic.analysis.operations import Operation, said_of
from mcp_critic.analysis.verbs import Phase, named_phase, turns_into_a_write
from mcp_critic.model.text import one_line
from mcp_critic.model.values import Location, table
from mcp_critic.probes.arguments.candidates import Candidate, Constraints
from mcp_critic.probes.arguments.learning import is_worth_sending
from mcp_critic.probes.behavior.caller import Caller, Focus
from mcp_critic.probes.behavior.reaching import Attempt, actions_of, persist
from mcp_critic.probes.state.field_hints import is_for_other_actions

_LEAST_SECONDS = 0.5
_MOST_VALUES = 12


async def vary(caller: Caller, base: Candidate, seconds: float) -> None:
    """Try each variation of a call that worked, for as long as the budget and `seconds` allow."""
    name, isolated, budget = base.name, caller.session.is_isolated, caller.session.terms.budget
    tool = caller.session.operations[name]
    actions = [action for action in actions_of(caller, tool) if action is not base.operation]
    pending, deadline = list(_variations(base, None, tool)), time.monotonic() + max(seconds, _LEAST_SECONDS)
    for _ in range(budget.variations):
        if not (actions or pending) or name in caller.retired or time.monotonic() > deadline:
            break
        if actions:
            await _try_action(caller, actions.pop(0), base)
            continue
        constraints = pending.pop(0)
        if not isolated and any(
            turns_into_a_write(str(location[-1]), value) for location, value in constraints.pinned.items()
        ):
            continue
        # An action with no verb that we know is the tool's own operation.
        operation = (
            tool if base.operation.action and base.operation.action[:1] in constraints.pinned else base.operation
        )
        focus = () if base.operation.is_read_only else await caller.supply(base)
        candidate = await caller.generate(operation, constraints, focus)
        best = _counted(
            caller, await persist(caller, candidate, focus, budget.attempts_per_variation), _named(constraints)
        )
        if best and best.result.worked and constraints.pinned:
            caller.choices.setdefault(operation, []).append(constraints)
        if best and best.result.worked and not constraints.pinned and constraints.branches == base.constraints.branches:
            pending += (
                _variations(best.candidate, base, tool)
                if len(constraints.include - base.constraints.include) == 1
                else ()
            )
            await _enrich(caller, best.candidate, base)
    if (actions or pending) and name not in caller.retired:
        caller.case_log.leave_out(f"Some optional arguments and enum values of {one_line(name, 60)} were not tried.")


async def _try_action(caller: Caller, action: Operation, base: Candidate) -> None:
    """Make a call of one action, with arguments that suit its own verb."""
    if not (action.action and (candidate := await caller.generate(action, Constraints()))):
        return
    # What this action needs may be optional in the schema, so the thing to aim it at comes from the one that worked.
    focus: Focus = ()
    if action.phase != Phase.CREATE and caller.session.is_isolated:
        focus = await caller.supply(candidate)
        if not focus and base.operation.phase == Phase.CREATE and (made := await caller.again(base)):
            focus = tuple(made.markers) if (result := await caller.run(made)) and result.worked else ()
    candidate = await caller.generate(action, Constraints(), focus)
    attempts = await persist(caller, candidate, focus, caller.session.terms.budget.attempts)
    _counted(caller, attempts, one_line("=".join(action.action), 80))


def _counted(caller: Caller, attempts: list[Attempt], name: str) -> Attempt | None:
    """The attempt that says most, which from now on counts towards the success rate."""
    best = max(attempts, key=lambda attempt: attempt.weight, default=None)
    if best and best.weight:
        caller.case_log.count_as_ordinary(best.case, caller.session.server.redactor.text(name) or None)
    return best


def _variations(candidate: Candidate, base: Candidate | None, tool: Operation) -> Iterator[Constraints]:
    """The variations of those parts of `candidate` that `base` lacks."""
    recipe = candidate.recipe
    covered = {*(leaf.field.location for leaf in base.leaves), *base.omitted} if base else set()
    for location in filter(is_worth_sending, candidate.omitted):
        if location not in covered and not _is_for_other_actions(candidate.operation, location):
            yield replace(recipe, include=recipe.include | {location})
    for leaf in candidate.leaves:
        field, is_new = (
            leaf.field,
            base is None or all(leaf.field.location != old.field.location for old in base.leaves),
        )
        for value in _values_of(field) if leaf.choice.origin != "user" else ():
            if isinstance(value, str) and (*field.location, value) in tool.actions:
                continue
            if is_new and value != leaf.choice.value and is_worth_sending((str(value),)) and not _ends_it(value):
                yield replace(recipe, pinned={field.location: value})
    for location, branches in candidate.unions.items():
        if base and location in base.unions:
            continue
        for branch in range(1, min(branches, _MOST_VALUES)):
            kept = {at: choice for at, choice in recipe.kept.items() if at[: len(location)] != location}
            yield replace(recipe, kept=kept, branches={**recipe.branches, location: branch})


def _is_for_other_actions(operation: Operation, location: Location) -> bool:
    schema = table(operation.schema, "properties", name := str(location[0]))
    return is_for_other_actions(Field(operation, location[:1], schema, "", said_of(name, schema, operation.tool), ()))


def _values_of(field: Field) -> list[object]:
    """The values to try: each that is listed, or the least that is allowed."""
    if isinstance(listed := field.schema.get("enum"), list):
        return listed[:_MOST_VALUES]
    if field.kind == "boolean" and "const" not in field.schema:
        return [True, False]
    is_plain_number = field.kind in ("integer", "number") and not field.is_reference and "pid" not in field.words
    return [0] if is_plain_number and field.schema.get("minimum") == 0 else []


def _named(constraints: Constraints) -> str:
    return ", ".join(f"{location[-1]}={one_line(str(value), 40)}" for location, value in constraints.pinned.items())


def _ends_it(value: object) -> bool:
    return named_phase(str(value)) == Phase.STOP


async def _enrich(caller: Caller, varied: Candidate, base: Candidate) -> None:
    """Add optional text to the tool's working call, so that the properties cover that too."""
    added = [leaf for leaf in varied.leaves if leaf.field.location not in base.recipe.kept]
    current = caller.working[base.operation]
    if added and all(leaf.choice.style in ("line", "body") for leaf in added):
        constraints = replace(current.constraints, include=current.constraints.include | varied.constraints.include)
        enriched = replace(current, constraints=constraints, leaves=[*current.leaves, *added])
        caller.working[base.operation] = caller.working[caller.session.operations[base.name]] = enriched
