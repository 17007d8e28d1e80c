"""Bringing the browser to the state that a call needs, with the server's own tools. Experiments show which to use."""

import dataclasses
from typing import TYPE_CHECKING

from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.verbs import Phase
from mcp_critic.debug import log
from mcp_critic.model import site
from mcp_critic.model.cases import Expectation
from mcp_critic.model.site import Page
from mcp_critic.probes.arguments.candidates import Choice, Constraints
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.browser import actions
from mcp_critic.probes.browser.actions import action_of, own_words
from mcp_critic.probes.browser.arguments import Aim, ways_of
from mcp_critic.probes.browser.fields import page_fields
from mcp_critic.probes.browser.references import reference_to

if TYPE_CHECKING:
    from mcp_critic.probes.browser.caller import PageCaller, PageCandidate

_SNAPSHOT_WORDS = ("snapshot", "accessibility", "state", "element", "tree", "observe", "interactive", "content", "page")
_MOST_TRIED = 4
_MOST_RESTARTS = 8


def saw(result: Result, event: str) -> bool:
    """Whether that happened to the site during the call."""
    return site.is_among(event, result.call.effects.site)


def _takes_a_reference(operation: Operation) -> bool:
    return any("reference" in field.forms for field in page_fields(operation))


class Setups:
    """Opens pages, takes snapshots, and raises dialogs."""

    def __init__(self, caller: "PageCaller") -> None:
        self._caller = caller
        self.navigator: Operation | None = None
        self.snapshot: Result | None = None
        """The reply with the open page's references."""
        self._starter: Operation | None = None
        self._started: list[Result] = []
        """The call that started the browser, for a server that wants one."""
        self.handles: dict[str, Choice] = {}
        """By field name, the ids of the session and the tab in which the page was opened."""
        self._snapshotter: Operation | None = None
        self._state: tuple[str, Page, bool] | None = None
        self._steps: list[Result] = []
        """The calls that led to the state."""
        self._pending: PageCandidate | None = None
        """A call that ends the dialog or the file chooser which we have opened."""
        self._restarts = 0

    async def discover(self) -> None:
        """Find the tool that opens a page, the one that has to come before it, and the one that gives references."""
        caller = self._caller
        on_a_page = [one for one in caller.operations if action_of(one) not in (None, actions.OPEN, actions.START)]
        was_driving = caller.drives
        caller.drives |= any(all(field.role != "url" for field in page_fields(one)) for one in on_a_page)
        for starter in (None, *caller.doing(actions.START, actions.OPEN)[:_MOST_TRIED]) if caller.drives else ():
            self._starter = starter
            await self._start()
            for navigator in caller.doing(actions.NAVIGATE, actions.OPEN)[:2]:
                if opened := await self._visit(navigator, site.FORM):
                    self.navigator = navigator
                    await self._find_the_snapshot(opened)
                    log.debug("%s opens pages, after %s, and %s shows them", navigator, starter, self._snapshotter)
                    return
        self._starter, self._started, caller.drives = None, [], was_driving

    async def prepare(self, operation: Operation, page: Page | None = None) -> list[Result]:
        """Set the browser up for the operation, unless it still is. Returns the calls that did."""
        action = action_of(operation)
        setup = action.setup if action else "form"
        if setup == "chooser" and ways_of(operation, action)[0].form:
            setup = "form"
        if self.navigator is None or action is actions.START:
            return []
        with_references = setup in ("dialog", "chooser") or _takes_a_reference(operation)
        state = (setup, page or site.FORM, with_references)
        if state == self._state and await self._is_undisturbed():
            return self._steps
        await self._end_what_is_pending()
        if setup == "none" and not (self._starter or self.handles):
            return []
        earlier = await self._open(site.SECOND) if setup == "history" else []
        if not (opened := await self._open(state[1], with_references=with_references)):
            return []
        steps = [*self._started, *earlier, *opened]
        if setup in ("dialog", "chooser"):
            steps += await self._click(site.ASK if setup == "dialog" else site.UPLOAD)
            self._pending = await self._caller.on_this_page(operation, Aim())
        self._state, self._steps = state, steps
        return steps

    async def _is_undisturbed(self) -> bool:
        """Whether every call since was refused, or only read and can't have handed out new references."""
        session = self._caller.session
        if not self._steps or (last := self._steps[-1].call).process != await session.process():
            return False
        return not any(
            call.effects.site
            or (call.assessment.worked and (self.snapshot or not session.operations[call.tool].is_read_only))
            for call in session.history
            if call.number > last.number
        )

    async def _end_what_is_pending(self) -> None:
        pending, self._pending, self._state = self._pending, None, None
        if pending and await self._is_undisturbed():
            await self._run(pending)

    async def _open(self, page: Page, *, with_references: bool = False) -> list[Result]:
        """Open the page, and take its snapshot. A browser that earlier calls have closed or wedged is started anew."""
        session, navigator, self.snapshot = self._caller.session, self.navigator, None
        if navigator is None:
            return []
        opened = await self._visit(navigator, page)
        if not opened:
            await self._start()
            opened = await self._visit(navigator, page)
        if not opened and self._restarts < _MOST_RESTARTS:
            log.debug("it no longer opens a page, so it is restarted")
            self._restarts += 1
            await session.server.stop()
            await self._start()
            opened = await self._visit(navigator, page)
        if not opened:
            self._caller.case_log.leave_out("It stopped opening pages, so some tools were called without one.")
            self.navigator = None
            return []
        if not with_references or self._snapshotter is None or self._snapshotter is navigator:
            self.snapshot = opened if with_references and self._snapshotter else None
            return [opened]
        self.snapshot = await self._run(await self._caller.on_this_page(self._snapshotter, Aim(), [opened]))
        return [opened, *filter(None, [self.snapshot])]

    async def _start(self) -> None:
        self.handles = {}
        started = await self._run(await self._caller.on_this_page(self._starter, Aim())) if self._starter else None
        self._started = [started] if started and started.worked else []

    async def _visit(self, navigator: Operation, page: Page) -> Result | None:
        """A refusal may be of the tab's id, so others are tried."""
        constraints, event = Constraints(), f"open: {page.path}"
        for _ in range(_MOST_TRIED):
            candidate = await self._caller.on_this_page(navigator, Aim(page), self._started, constraints)
            if candidate is None or (result := await self._run(candidate, event)) is None:
                break
            ids = [leaf for leaf in candidate.leaves if leaf.field.is_reference or leaf.choice.seen]
            if saw(result, event):
                self.handles = {leaf.field.name: leaf.choice for leaf in ids}
                return result
            self.handles = {}
            if not ids or result.worked or not result.call.exchange.answered:
                break
            refused = {(leaf.field.location, leaf.choice.key) for leaf in ids}
            constraints = Constraints(refused=constraints.refused | refused)
        return None

    async def _click(self, element: site.Element) -> list[Result]:
        caller = self._caller
        for clicker in [one for one in caller.doing(actions.CLICK) if one in caller.ways][:1]:
            candidate = await caller.on_this_page(clicker, Aim(element=element))
            result = await self._run(candidate, "dialog" if element == site.ASK else f"click #{element.id}")
            return [result] if result else []
        return []

    async def _find_the_snapshot(self, opened: Result) -> None:
        caller = self._caller
        if not any(map(_takes_a_reference, caller.operations)):
            return
        if reference_to(site.BUTTON, opened.reply):
            self._snapshotter = self.navigator
            return
        readers = [one for one in caller.doing(None) if one.phase not in (Phase.DELETE, Phase.STOP)]
        likeliest = dict.fromkeys(one for word in _SNAPSHOT_WORDS for one in readers if word in own_words(one))
        for reader in sorted(likeliest, key=lambda one: len(own_words(one) - {*_SNAPSHOT_WORDS}))[: 2 * _MOST_TRIED]:
            result = await self._run(await caller.on_this_page(reader, Aim(), [opened]))
            if result and reference_to(site.BUTTON, result.reply):
                self._snapshotter = reader
                return

    async def _run(self, candidate: "PageCandidate | None", event: str | None = None) -> Result | None:
        """Make the call as a setup case, and give the site a moment to see `event`."""
        if candidate is None:
            return None
        caller, expect = self._caller, [Expectation(site=event)] if event else []
        request = Request(candidate.operation, candidate.arguments, candidate.links, expect, brief=True)
        result = caller.learn(candidate, await caller.session.call(request))
        await caller.record("setup", candidate.name, [dataclasses.replace(result, unmet=[])])
        return result
