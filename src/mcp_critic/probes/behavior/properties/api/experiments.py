"""What the experiments on the simulated API share: scripted calls, their cases, and confirming them."""

import contextlib
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from mcp_critic.cases.outcomes import is_violated
from mcp_critic.model.calls import Call, Case
from mcp_critic.model.cases import Expectation
from mcp_critic.model.errors import Blocked
from mcp_critic.model.values import Location, with_item
from mcp_critic.model.vocabulary import JsonObject, Surroundings
from mcp_critic.model.web import ApiReply, ApiRequest
from mcp_critic.probes.behavior.caller import ApiCall
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.behavior.session import ToolSession
from mcp_critic.probes.behavior.store import Store

SIMULATED: tuple[Surroundings, ...] = ("simulated",)
ELSEWHERE = "elsewhere.invalid"
_MOST_SECONDS = 45
_RETRYING_MS = 700


def api_calls(store: Store) -> list[ApiCall]:
    """For each operation that sends requests, a call that worked."""
    return [call for call in store.caller.api_calls.values() if call.name not in store.caller.retired]


def all_together(store: Store) -> list[list[ApiCall]]:
    """One experiment for all the tools, whose violations one fresh process can then confirm."""
    return [calls] if (calls := api_calls(store)) else []


def is_retrying(call: Call, usual: ApiCall) -> bool:
    """Whether it took so long to fail that it must have waited between retries."""
    return call.exchange.duration_ms > _RETRYING_MS + 3 * usual.result.call.exchange.duration_ms


def own_requests(requests: Iterable[ApiRequest]) -> list[ApiRequest]:
    return [request for request in requests if not request.signs_in]


def same_replies(call: ApiCall) -> list[ApiReply]:
    """A script that gives the replies which that call got, whatever is asked."""
    return [replace(request.reply, method=request.method) for request in own_requests(call.result.requests)]


def changed(arguments: JsonObject, location: Location, value: Any) -> JsonObject:
    """The arguments with that value at a place that they have, or as a new argument."""
    return with_item(arguments, location, value) if location[1:] else {**arguments, str(location[0]): value}


class Experiment:
    """Makes one property's calls, and keeps those that show something."""

    def __init__(self, store: Store, name: str, session: ToolSession | None = None) -> None:
        self.caller = store.caller
        self.session = session or store.caller.session
        self.crashes = 0
        self._name = name
        self._deadline = time.monotonic() + _MOST_SECONDS
        self._accused: list[Case] = []

    def each(self, calls: Iterable[ApiCall]) -> Iterable[ApiCall]:
        """`calls`, for as long as there is time, without the tools that are accused already."""
        for call in calls:
            if time.monotonic() > self._deadline:
                self.caller.case_log.leave_out(f"It is slow, so not every tool got the experiment {self._name}.")
                return
            if not self.session.has_time:
                self.caller.case_log.leave_out("Time ran short for the experiments on the API. Raise --timeout.")
                return
            if all(case.tool != call.name for case in self._accused):
                yield call

    async def call(
        self,
        like: ApiCall,
        api: Sequence[ApiReply],
        *expect: Expectation,
        arguments: JsonObject | None = None,
        when: str | None = None,
    ) -> Result:
        """Call as `like` did, or with other arguments. `when` says what the API does, as in "answers 401"."""
        arguments = like.candidate.arguments if arguments is None else arguments
        request = Request(like.operation, arguments, expect=expect, may_fail=True, brief=True, api=api)
        result = await self.session.call(request)
        is_new_leak = result.call.shown_key and like.name not in self.caller.showed_a_key
        if is_new_leak or result.assessment.fault == "crash":
            self.crashes += result.assessment.fault == "crash"
            self.caller.showed_a_key |= {like.name} if is_new_leak else set()
            bare = Result(replace(result.call, expect=[]), result.reply, result.unredacted, [])
            await self.keep(bare, name=when)
        return result

    async def keep(self, *results: Result, name: str | None = None, excuse: str | None = None) -> Case:
        tool = results[-1].call.tool
        return await self.caller.record("api", tool, results, name, excuse, property_name=self._name)

    async def accuse(self, *results: Result, name: str | None = None) -> None:
        """Keep calls whose last has an unmet expectation, to be confirmed."""
        if is_violated(case := await self.keep(*results, name=name)):
            self._accused.append(case)

    async def confirm(self) -> None:
        await self.caller.confirmer.confirm_together(self._accused)


@contextlib.asynccontextmanager
async def experiment(store: Store, name: str) -> AsyncIterator[Experiment]:
    """In the server's main process. What it accuses is confirmed at its end."""
    yield (running := Experiment(store, name))
    await running.confirm()


@contextlib.asynccontextmanager
async def experiment_aside(store: Store, name: str) -> AsyncIterator[Experiment | None]:
    """In a process of its own, which is not restarted. None if that doesn't start."""
    async with contextlib.AsyncExitStack() as stack:
        try:
            running = Experiment(store, name, await stack.enter_async_context(store.caller.session.fresh()))
        except Blocked:
            store.caller.case_log.leave_out("Some experiments on the API need a second process, which didn't start.")
            running = None
        yield running
    if running:
        await running.confirm()
