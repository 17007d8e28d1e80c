"""Whether a tool shows the page that is open, and waits for what it is told to."""

from collections.abc import Iterator

from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model import site
from mcp_critic.model.cases import Expectation
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.values import objects
from mcp_critic.probes.behavior.properties.browser.acting import action_ineffective
from mcp_critic.probes.behavior.properties.browser.trying import attempt, conclude, page_caller, with_a_browser
from mcp_critic.probes.behavior.properties.property import Property, violation_hit, violations
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import Store, expecting, shows
from mcp_critic.probes.browser import actions
from mcp_critic.probes.browser.actions import action_of, is_plainly_named, own_words
from mcp_critic.probes.browser.arguments import Aim
from mcp_critic.probes.browser.caller import PageCaller
from mcp_critic.probes.browser.fields import page_fields
from mcp_critic.probes.browser.setups import saw
from mcp_critic.rules.rule import Hit, rule

_OF_THE_WHOLE_PAGE = frozenset({"snapshot", "text", "content", "html"})
_ANY_OF_THE_FORM = (site.FORM.word, site.FORM.title, "paint", *(element.label for element in site.ELEMENTS))
_AT_ONCE_MS = 1000


def _readers(caller: PageCaller) -> list[Operation]:
    if caller.setups.navigator is None:
        return [one for one in caller.operations if not caller.drives and _takes(one, "url")]
    return [one for one in caller.doing(None) if one.phase == Phase.READ or not one.verb]


def _takes(operation: Operation, role: str) -> bool:
    return any(field.role == role and field.is_required for field in page_fields(operation))


def _facts(operation: Operation, page: site.Page) -> list[str]:
    """Many a tool ends each reply with the page's title and address, so those count only where they are asked for."""
    asked_for = {"title": page.title, "url": page.url, "tab": page.url, "list": page.url}
    return [*page.facts, *(fact for word, fact in asked_for.items() if word in own_words(operation))]


async def _read_two_pages(store: Store, reader: Operation) -> None:
    """What it shows of one page, it must show of the next."""
    caller = page_caller(store)
    if not (first := await attempt(caller, reader, Aim(site.FORM))):
        return
    facts, seen = [*_facts(reader, site.FORM), site.BUTTON.label], first[-1]
    asked = str(seen.call.arguments)
    shown = next((fact for fact in facts if seen.worked and seen.reply.shows(fact) and fact not in asked), None)
    if shown is None:
        await caller.record("guess", reader.name, [seen])
        if _should_show_it(caller, reader, seen):
            again = await attempt(caller, reader, Aim(site.FORM), shows(site.FORM.word))
            if again and again[-1].worked and not any(map(again[-1].reply.shows, _ANY_OF_THE_FORM)):
                await conclude(store, again, is_binding=True, name="nothing")
        return
    first[-1] = expecting(seen, shows(shown))
    await conclude(store, first, is_binding=False)
    if shown != site.FORM.word or (caller.drives and not _follows_the_navigator(caller, reader, seen)):
        return
    if second := await attempt(caller, reader, Aim(site.SECOND), shows(site.SECOND.word)):
        is_stale = second[-1].worked and second[-1].reply.shows(site.FORM.word)
        both = {result.call.number: result for result in (*first, *second)}
        await conclude(store, list(both.values()), is_binding=is_stale, name="stale")


def _should_show_it(caller: PageCaller, reader: Operation, result: Result) -> bool:
    """Whether it is plainly for the page's text, and hasn't put that into a file or another kind of block."""
    call, blocks = result.call, objects(result.call.exchange.result.get("content"))
    is_elsewhere = any(block.get("type") != "text" for block in blocks) or any(
        result.reply.shows(path.rpartition("/")[2]) for path in call.effects.files
    )
    is_for_it = not _OF_THE_WHOLE_PAGE.isdisjoint(own_words(reader)) and "page" in reader.description.lower()
    is_plain = is_plainly_named(reader, "", caller.session.operations.values()) and not call.arguments
    return caller.drives and result.worked and is_for_it and is_plain and not is_elsewhere


def _follows_the_navigator(caller: PageCaller, reader: Operation, result: Result) -> bool:
    """A tool that opens a new tab leaves the old page where a reader with that tab's id rightly finds it."""
    navigator = caller.setups.navigator
    is_plain = is_plainly_named(reader, "markdown source extract", caller.session.operations.values())
    has_its_own = _takes(reader, "url") or (is_plain and not result.call.arguments)
    return has_its_own and bool(navigator and action_of(navigator) is actions.NAVIGATE)


async def _wait_for_the_slow_page(store: Store, operation: Operation) -> None:
    caller = page_caller(store)
    for way in [way for way in caller.ways_to_try(operation) if way.form in ("css", "label")][:1]:
        has_come = f"shown #{site.LATE.id}"
        if results := await attempt(
            caller, operation, Aim(site.SLOW, element=site.LATE, way=way), Expectation(site=has_come)
        ):
            *setup, last = results
            # On a busy machine, it may have come before the call.
            is_early = last.call.exchange.duration_ms < _AT_ONCE_MS and not any(saw(step, has_come) for step in setup)
            is_plain = is_plainly_named(operation, "wait for until", caller.session.operations.values())
            await conclude(store, results, is_binding=last.worked and bool(setup) and is_early and is_plain)


@rule(
    "behavior.wrong_page",
    "error",
    expected="A tool that reads a page shows the page that is open, or whose address it was given.",
    remedy="Read the page anew at each call, or drop what was kept when the browser navigates.",
)
def wrong_page(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "page_text"):
        is_stale = case.name == "stale"
        message = (
            "Asked for a second page, it still shows the first." if is_stale else "It shows nothing of the open page."
        )
        yield violation_hit(case, message)


PAGE_TEXT = Property(
    name="page_text",
    holds_when="A snapshot has the open page's text, and after a navigation the new page's.",
    applies_to=with_a_browser(_readers),
    experiment=_read_two_pages,
    rule=wrong_page,
    look_alikes=("a snapshot of the controls alone", "a snapshot in a file", "a log that keeps earlier pages"),
)
WAITING = Property(
    name="waiting",
    holds_when="A wait for text or an element ends only once that is on the page.",
    applies_to=with_a_browser(lambda caller: caller.doing(actions.WAIT) if caller.setups.navigator else []),
    experiment=_wait_for_the_slow_page,
    rule=action_ineffective,
    look_alikes=("a wait for a length of time", "a page that was complete before the call"),
)
