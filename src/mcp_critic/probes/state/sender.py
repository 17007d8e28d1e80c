"""The calls that the model makes in one process: their time, their links to earlier calls, and what ends them."""

import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from mcp_critic.analysis.databases import is_locked_out
from mcp_critic.model.calls import Case, Excuse, Link
from mcp_critic.model.values import scalars, strings_in
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.behavior.session import ToolSession
from mcp_critic.probes.behavior.setup_calls import setup_asked_for
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.records import Key, Record, keys_in_reply, tokens_in
from mcp_critic.probes.state.slots import ABSENT, Slot

_LARGE = 40
_MAY_BE_BUSY = Excuse("It was given large numbers that we made up, and may still have been at work.", "no_valid_input")

Values = Mapping[Slot, Any]
"""A `Key` among them stands for its value, and says where that came from."""


class Interrupted(Exception):
    """The process broke, or the time for the model is up."""


class Sender:
    """Turns values for slots into calls that can be replayed."""

    def __init__(self, caller: Caller, session: ToolSession, seconds: float) -> None:
        self.caller = caller
        self.session = session
        self.made_up_ids: dict[str, Link] = {}
        """The ids that will be others in the next process, each with where it came from."""
        self.setup: Result | None = None
        """The call without which the server refused its first record. Every later call depends on it."""
        self._refusal_before_setup = ""
        self._tried_as_setup: set[str] = set()
        self._is_as_new = True
        self._deadline = time.monotonic() + seconds
        self._restarts = False
        self._reached: set[str] = set()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def is_out_of_time(self) -> bool:
        return self.seconds_left < 0 or not self.session.has_time

    async def send(self, form: Form, values: Values, about: Iterable[Record] = ()) -> Result:
        """Make a call. `about` are the records that must exist for it."""
        request = self._request(form, values, about)
        result = await self._call(request)
        if self.setup and not result.worked and result.reply.text == self._refusal_before_setup:
            # It has forgotten that call, as after a restart, so what it shows now says nothing about its records.
            raise Interrupted
        # For an id that it doesn't know, a server may well send us to the tool that creates such a record.
        if not any(slot.field.is_reference for slot in form.required):
            result = await self._after_setup(request, result)
        self._is_as_new &= not result.worked or form.operation.is_read_only
        return result

    async def _call(self, request: Request) -> Result:
        return await self._if_unbroken(await self.session.call(request))

    async def _after_setup(self, request: Request, refusal: Result) -> Result:
        """If it is refused for want of another call, make that and ask again, as long as that can harm no record."""
        if self.setup or refusal.worked:
            return refusal
        # A refusal that quotes one of our values is about that value, and a setup would change what is being watched.
        ours = [text for text in strings_in(request.arguments) if text == ABSENT or tokens_in(text)]
        is_about_a_value = any(map(refusal.reply.shows, ours)) and not self._is_as_new
        asked = None if is_about_a_value else setup_asked_for(self.caller, refusal)
        is_harmless = asked and (self._is_as_new or (hints.adds(asked.operation) and hints.adds(request.operation)))
        if not (asked and is_harmless) or asked.name in self._tried_as_setup:
            return refusal
        self._tried_as_setup.add(asked.name)
        setup = await self._call(Request(asked.operation, asked.arguments, brief=True))
        await self.caller.record("setup", asked.name, [setup])
        result = await self._call(replace(request, links=[*request.links, Link(argument=[], call=setup.call.number)]))
        if result.worked or result.reply.text != refusal.reply.text:
            self.setup, self._refusal_before_setup = setup, refusal.reply.text
        return result

    def _request(self, form: Form, values: Values, about: Iterable[Record]) -> Request:
        if self.is_out_of_time:
            self.caller.case_log.leave_out("Time ran short for some checks of the records that the server keeps.")
            raise Interrupted
        plain = {slot: _spelled_for(slot, value) for slot, value in values.items()}
        links = [
            Link(argument=list(slot.field.location), call=key.call, selector=key.selector)
            for slot, key in values.items()
            if isinstance(key, Key) and key.call
        ]
        links += (Link(argument=[], call=record.creation.call.number) for record in about)
        links += [Link(argument=[], call=self.setup.call.number)] if self.setup else []
        request = Request(form.operation, form.arguments(plain), links, brief=True, restart=self._restarts)
        self._restarts = False
        return request

    async def _if_unbroken(self, result: Result) -> Result:
        if not result.call.exchange.answered or result.call.problems:
            numbers = (value for _, value in scalars(result.call.arguments) if type(value) in (int, float))
            if result.assessment.fault == "hang" and max(numbers, default=0) > _LARGE:
                case = Case(id="", kind="setup", tool=result.call.tool, calls=[result.call], excuse=_MAY_BE_BUSY)
                self.caller.case_log.add(case)
            else:
                await self.caller.record("setup", result.call.tool, [result])
            self.caller.retired.add(result.call.tool)
            raise Interrupted
        if is_locked_out(result.call):
            raise Interrupted
        return result

    def _note_ids(self, result: Result) -> None:
        for _, key in keys_in_reply(result) if result.worked else ():
            if key.is_unguessable and re.search(r"\d", str(key.value)) and not tokens_in(key.value):
                link = Link(argument=[], call=result.call.number, selector=key.selector)
                self.made_up_ids.setdefault(str(key.value), link)

    async def count_as_reached(self, result: Result) -> None:
        """For a tool that had refused all other arguments of ours."""
        name = result.call.tool
        if result.worked and name not in self._reached and self.session.operations[name] not in self.caller.working:
            self._reached.add(name)
            await self.caller.record("ordinary", name, [result])


def _spelled_for(slot: Slot, value: Any) -> Any:
    """A key is a number or its digits, whichever the slot takes."""
    if not isinstance(value, Key):
        return value
    is_number = slot.field.kind in ("integer", "number") and str(value.value).isdecimal()
    return int(value.value) if is_number else str(value.value)
