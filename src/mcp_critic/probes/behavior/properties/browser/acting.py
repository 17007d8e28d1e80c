"""Whether the site sees what a tool says that it did."""

import asyncio
import dataclasses
from collections.abc import Iterator

from msgspec.structs import replace

from mcp_critic.analysis.controls import template
from mcp_critic.analysis.operations import Operation
from mcp_critic.model import site
from mcp_critic.model.cases import Expectation
from mcp_critic.model.evidence import Evidence
from mcp_critic.probes.behavior.properties.browser.trying import attempt, conclude, page_caller, with_a_browser
from mcp_critic.probes.behavior.properties.property import Property, violation_hit, violations
from mcp_critic.probes.behavior.properties.text import corrupted_text
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import Store
from mcp_critic.probes.browser import actions
from mcp_critic.probes.browser.actions import Action, action_of, is_plainly_named
from mcp_critic.probes.browser.arguments import Aim, Way
from mcp_critic.probes.browser.caller import PageCaller
from mcp_critic.probes.browser.fields import page_fields
from mcp_critic.probes.browser.setups import saw
from mcp_critic.rules.rule import Hit, Rule, rule

_BRIEF_SECONDS = 3
_ERROR_PAGE_SECONDS = 0.5
_TEXT_BOX = f"value #{site.TEXT_BOX.id}"
# No line break, which a text box drops, and no emoji, which ChromeDriver can't type.
_AWKWARD = 'O\'Neil said "5 < 6 & $1" in C:\\new, größe 漢字 100%'


def _promises(caller: PageCaller, operation: Operation, action: Action | None, result: Result) -> bool:
    """Whether the tool is plainly for that action, and has reported success."""
    if not (action and action.is_binding and result.worked) or result.call.tried_network:
        return False
    return is_plainly_named(operation, action.verbs, caller.session.operations.values())


def _taking_a_url(caller: PageCaller) -> list[Operation]:
    opening = caller.doing(actions.NAVIGATE, actions.OPEN, None) if caller.drives else caller.operations
    fields = ((one, field) for one in opening for field in page_fields(one) if field.role == "url")
    return list(dict.fromkeys(one for one, field in fields if field.is_required or action_of(one)))


async def _open_a_page(store: Store, operation: Operation) -> None:
    caller = page_caller(store)
    requested = Expectation(site=f"request: {site.SECOND.path}")
    if results := await attempt(caller, operation, Aim(url=site.SECOND.url), requested):
        is_binding = caller.drives and _promises(caller, operation, action_of(operation), results[-1])
        await conclude(store, results, is_binding=is_binding)


def _acting(caller: PageCaller) -> list[Operation]:
    """A click comes first, since it raises the dialog and the file chooser for the others."""
    acting = [action for action in actions.ACTIONS if action.event and action is not actions.CLICK]
    return caller.doing(actions.CLICK, *acting) if caller.setups.navigator else []


async def _act(store: Store, operation: Operation) -> None:
    """Try each way to name the element, until the site sees the action."""
    caller, action = page_caller(store), action_of(operation)
    assert action
    in_vain: list[list[Result]] = []
    for way in caller.ways_to_try(operation):
        results = await attempt(caller, operation, Aim(way=way), Expectation(site=action.event))
        if not results:
            continue
        if not results[-1].unmet:
            caller.ways[operation] = way
            await conclude(store, results, is_binding=False)
            return
        await conclude(store, results, is_binding=False)
        if _promises(caller, operation, action, results[-1]) and _was_fair(caller, operation, way, results):
            in_vain.append(results)
    if in_vain:
        await conclude(store, in_vain[0], is_binding=True, name=action.name)


def _was_fair(caller: PageCaller, operation: Operation, way: Way, results: list[Result]) -> bool:
    """Whether the page was as the action needs it, and the element was named as the tool says that it wants it."""
    *setup, last = results
    action = action_of(operation)
    if not setup or any(result.unmet for result in setup):
        return False
    if action is actions.DIALOG:
        # A library that dismisses each dialog by itself has left nothing to accept.
        accepts = any(field.role in ("accept", "choice") for field in page_fields(operation))
        return accepts and saw(setup[-1], "dialog: open")
    if way.form is None:
        return action is not actions.TYPE and (
            action is not actions.UPLOAD or saw(setup[-1], f"click #{site.UPLOAD.id}")
        )
    is_named = way.form != "reference" or any(link.selector for link in last.call.links)
    # A field that says nothing about its form is tried in all three.
    is_told = way.form != "label" and all(len(field.forms) < 3 for field in page_fields(operation))
    return is_named and (is_told or caller.is_proven(way))


async def _type_awkward_text(store: Store, operation: Operation) -> None:
    caller, arrives = page_caller(store), Expectation(site=f"{_TEXT_BOX}: {_AWKWARD}")
    if results := await attempt(caller, operation, Aim(text=_AWKWARD), arrives):
        is_binding = results[-1].worked or "SyntaxError" in results[-1].reply.text
        await conclude(store, results, is_binding=is_binding)


def _with_a_target(caller: PageCaller) -> list[Operation]:
    """Only one click, since a library that waits for the element costs a restart."""
    clickers = [one for one in caller.doing(actions.CLICK) if one in caller.ways and caller.ways[one].form == "css"]
    return [*filter(None, [caller.setups.navigator]), *clickers[:1]]


async def _aim_at_nothing(store: Store, operation: Operation) -> None:
    """The control is the same call with a target that is there."""
    caller = page_caller(store)
    if not (control := await attempt(caller, operation, Aim())):
        return
    await caller.record("setup", operation.name, control[-1:])
    if (candidate := await caller.aim(operation, Aim(url=site.NOWHERE, element=site.ABSENT))) is None:
        return
    with caller.waiting_for(min(_BRIEF_SECONDS, caller.session.server.call_timeout)):
        results = [*candidate.setup, await caller.send(candidate, brief=False)]
        if results[-1].call.exchange.outcome == "timeout":
            await caller.record("unknown", operation.name, results[-1:], "a target that doesn't exist")
            caller.retired.discard(operation.name)
            return
    # The browser's own error page is still loading, and would interrupt the next navigation.
    await asyncio.sleep(_ERROR_PAGE_SECONDS if operation is caller.setups.navigator else 0)
    last, what = results[-1], "a page" if operation is caller.setups.navigator else "an element"
    if not (last.worked and control[-1].worked and template(last.call) == template(control[-1].call)):
        await caller.record("unknown", operation.name, [last], f"{what} that doesn't exist")
        return
    failing = dataclasses.replace(
        last,
        call=replace(last.call, expect=[Expectation(error=True)]),
        unmet=[("an error", f"a success: {last.reply.excerpt}")],
    )
    await conclude(store, [*results[:-1], failing], is_binding=True, name=what)


@rule(
    "behavior.action_ineffective",
    "error",
    expected="When a browser's tool reports success, the page has been opened, clicked, typed into or waited for. "
    "It is a warning if a tool only fails to say that a page couldn't be loaded.",
    remedy="Await the browser library's call, and return its errors with isError.",
)
def action_ineffective(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "navigation"):
        yield violation_hit(case, "It reported success, but the site got no request for that address.")
    for case in violations(evidence, "page_action"):
        is_changed = case.name == actions.TYPE.name and site.is_among(_TEXT_BOX, case.calls[-1].effects.site)
        what = "the text box holds other text" if is_changed else "the page saw no such thing"
        yield violation_hit(case, f"It reported success, but {what}.")
    for case in violations(evidence, "waiting"):
        yield violation_hit(case, "It reported success before what it was to wait for was on the page.")
    for case in violations(evidence, "absent_target"):
        hit = violation_hit(case, f"Given {case.name} that doesn't exist, it answers as it does when all is well.")
        yield dataclasses.replace(hit, severity="warning") if case.name == "a page" else hit


def _changed_text(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "typed_text"):
        yield violation_hit(case, "Plain text arrives in a text box, but text with quotes and accents doesn't.")


NAVIGATION = Property(
    name="navigation",
    holds_when="The site gets a request for the address that a tool was given, with its query.",
    applies_to=with_a_browser(_taking_a_url),
    experiment=_open_a_page,
    rule=action_ineffective,
    look_alikes=("a tool that only stores an address, or hands it to the user's own browser",),
)
PAGE_ACTION = Property(
    name="page_action",
    holds_when="The page sees the click, text, choice, key, hover, upload, step back or answer to its dialog.",
    applies_to=with_a_browser(_acting),
    experiment=_act,
    rule=action_ineffective,
    look_alikes=("a value that a script sets with no event", "an action that comes a moment after the reply"),
)
TYPED_TEXT = Property(
    name="typed_text",
    holds_when="Quotes, backslashes and multi-byte text arrive in a text box as they were given.",
    applies_to=with_a_browser(lambda caller: [one for one in caller.doing(actions.TYPE) if one in caller.ways]),
    experiment=_type_awkward_text,
    rule=Rule(corrupted_text.info, _changed_text),
    look_alikes=("text that the tool refuses",),
)
ABSENT_TARGET = Property(
    name="absent_target",
    holds_when="A click on an element that isn't there, or a visit to a host that doesn't exist, is no success.",
    applies_to=with_a_browser(_with_a_target),
    experiment=_aim_at_nothing,
    rule=action_ineffective,
    look_alikes=("a reply that says what was found", "a library that waits for the element"),
)
