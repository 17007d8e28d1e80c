"""What the browser's experiments share."""

from collections.abc import Callable, Iterable, Sequence

from mcp_critic.analysis.operations import Operation
from mcp_critic.model.cases import Expectation
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import Store
from mcp_critic.probes.browser.arguments import Aim
from mcp_critic.probes.browser.caller import PageCaller


def with_a_browser(subjects: Callable[[PageCaller], Iterable[Operation]]) -> Callable[[Store], Iterable[Operation]]:
    """A property's `applies_to`, which gives nothing in a pass that has no browser."""
    return lambda store: subjects(store.caller) if isinstance(store.caller, PageCaller) else ()


def page_caller(store: Store) -> PageCaller:
    assert isinstance(store.caller, PageCaller)
    return store.caller


async def attempt(caller: PageCaller, operation: Operation, aim: Aim, *expect: Expectation) -> list[Result]:
    """The calls that set the page up, and then the operation's own. Empty if that can't be made."""
    if operation.name in caller.retired or (candidate := await caller.aim(operation, aim)) is None:
        return []
    return [*candidate.setup, await caller.send(candidate, expect=expect, brief=False)]


async def conclude(store: Store, results: Sequence[Result], *, is_binding: bool, name: str | None = None) -> bool:
    """Record the attempt, and say whether it held. If not, it is confirmed only where the tool promised as much."""
    caller, last = store.caller, results[-1]
    is_set_up = not any(result.unmet for result in results[:-1])
    if last.unmet and not (is_binding and is_set_up):
        await caller.record("guess", last.call.tool, [last])
        return False
    case = await caller.record("property", last.call.tool, results if is_set_up else [last], name)
    await store.confirm(case)
    return not last.unmet
