"""The values from our site that a call is given."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mcp_critic.analysis.browsing import Form
from mcp_critic.analysis.operations import Operation, description
from mcp_critic.model import site
from mcp_critic.model.calls import Link
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.site import Element, Page
from mcp_critic.model.values import Location
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.browser import actions
from mcp_critic.probes.browser.actions import Action
from mcp_critic.probes.browser.fields import PageField, page_fields
from mcp_critic.probes.browser.references import reference_to
from mcp_critic.probes.workspace.fixtures import TEXT_FILE

_CLICK = f"document.getElementById('{site.BUTTON.id}').click()"
_SCRIPTS = {
    "expression": f"({_CLICK}, document.title)",
    "function": f"() => {{ {_CLICK}; return document.title; }}",
    "body": f"{_CLICK}; return document.title;",
    "driver": f"async (page) => {{ await page.click('#{site.BUTTON.id}'); return page.title(); }}",
}
_SOUGHT = "Remember"
_ENDS = frozenset({"end", "to", "target", "destination", "drop"})
_FIXED = {"coordinate": site.INSIDE_THE_BUTTON, "accept": True, "frame": f"#{site.FRAME.id}"}
_MOST_WAYS = 4


@dataclass(frozen=True)
class Way:
    """Which of a tool's fields names the element, and how. For a tool that runs a script, the script's shape."""

    location: Location = ()
    form: Form | None = None
    script: str = "expression"


@dataclass(frozen=True)
class Aim:
    """What a call is to be about, where that is not the usual."""

    page: Page | None = None
    url: str | None = None
    element: Element | None = None
    text: str | None = None
    way: Way | None = None


@dataclass
class Values:
    """The values for a call's fields, and the optional fields that have to be sent."""

    pinned: dict[Location, Any] = field(default_factory=dict)
    wanted: list[Location] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


def ways_of(operation: Operation, action: Action | None) -> list[Way]:
    """The ways to try, likeliest first."""
    fields = page_fields(operation)
    if action is actions.SCRIPT:
        said = " ".join(description(one.schema) for one in fields if one.role == "code") + operation.description
        likely = {"driver": "(page)" in said, "function": "=>" in said or "function" in said.lower()}
        shapes = sorted(_SCRIPTS, key=lambda shape: (not likely.get(shape), likely["driver"] and shape != "driver"))
        return [Way(script=shape) for shape in shapes]
    elements = [one for one in fields if one.role == "element"]
    elements = [one for one in elements if one.forms != ["label"]] or elements
    elements = [one for one in elements if one.is_required] or elements
    ways = [Way(one.location, form) for one in elements[: 1 if action is actions.DRAG else None] for form in one.forms]
    if action and (action is actions.WAIT or (action.needs == ("element",) and not ways)):
        ways += [Way(one.location, "label") for one in fields if one.role == "text"]
    return ways[:_MOST_WAYS] or [Way()]


def values_for(operation: Operation, action: Action | None, aim: Aim, way: Way, snapshot: Result | None) -> Values:
    """`snapshot` is the latest one of the page."""
    values, fields, roles = Values(), page_fields(operation), set(action.needs if action else ())
    if action is actions.DIALOG:
        roles |= {"accept", "choice"}
    elif action is None and operation.verb in ("find", "search") and not operation.schema.get("required"):
        roles.add("text")
    acts_on_one = bool(action and action.element and action is not actions.PRESS)
    for one in fields:
        if one.role == "element" or one.location == way.location:
            element = aim.element or _element_for(one, fields, action)
            is_chosen = one.location == way.location or (action is actions.DRAG and way.form in one.forms)
            form = way.form if is_chosen or way.form in one.forms else one.forms[0]
            _name(values, one, element, form, snapshot)
            values.wanted += [one.location] if is_chosen and acts_on_one else []
        elif (value := next(_values(one, action, aim, way), None)) is not None:
            values.pinned[one.location] = value
            if one.role in roles:
                values.wanted.append(one.location)
                roles -= {one.role} - {"size", "coordinate"}
    return values


def _element_for(one: PageField, fields: list[PageField], action: Action | None) -> Element:
    if action is actions.DRAG:
        first = next(other for other in fields if other.role == "element")
        return site.TRAY if one.words[0] in _ENDS and one.words[0] != first.words[0] else site.CARD
    return action.element if action and action.element else site.BUTTON


def _name(values: Values, one: PageField, element: Element, form: Form | None, snapshot: Result | None) -> None:
    """Give the field the element, in that form."""
    is_number = one.schema.get("type") in ("integer", "number")
    if form == "reference" and snapshot and (found := reference_to(element, snapshot.reply)):
        token = str(found[0])
        values.pinned[one.location] = int(token) if is_number and token.isdecimal() else token
        values.links.append(Link(argument=list(one.location), call=snapshot.call.number, selector=found[1]))
    elif form != "reference" or "css" in one.forms:
        spellings = {"xpath": f"//*[@id='{element.id}']", "label": element.label}
        values.pinned[one.location] = spellings.get(form or "", f"#{element.id}")


def _values(one: PageField, action: Action | None, aim: Aim, way: Way) -> Iterator[Any]:
    """The value for a field that names no element, if the site has one."""
    match one.role:
        case "url":
            yield aim.url or (aim.page or site.FORM).url
        case "text" if action is actions.SELECT:
            yield site.OPTIONS[1]
        case "text" if action is actions.TYPE:
            yield aim.text or actions.PLAIN_TEXT
        case "text" if action in (None, actions.WAIT):
            yield _SOUGHT
        case "key" if action is actions.PRESS:
            yield actions.KEY
        case "code":
            yield _SCRIPTS[way.script]
        case "file" if action and "file" in action.needs:
            yield f"{WORKSPACE}/{TEXT_FILE}"
        case "size":
            yield 900 if "width" in one.words else 700
        case "timeout":
            said = f"{one.words} {description(one.schema)}".lower()
            yield 10 if "second" in said and "millisecond" not in said else 10_000
        case "choice":
            yield one.suitable
        case role if role in _FIXED:
            yield _FIXED[role]
