"""Running the steps of a case, whoever wrote them."""

import asyncio
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import msgspec

from mcp_critic.analysis.schemas import compile_schema, violations
from mcp_critic.cases.expectations import SAME_AS_BEFORE, is_success, miscounted
from mcp_critic.cases.expressions import BadExpression, selected
from mcp_critic.cases.spellings import fitted
from mcp_critic.model.calls import Unmet
from mcp_critic.model.cases import BUILT_IN, Expectation, Step, filled, variables_in
from mcp_critic.model.values import strings_in
from mcp_critic.model.vocabulary import JsonObject, Obstacle
from mcp_critic.model.web import ApiReply
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.behavior.session import ToolSession

Vet: TypeAlias = Callable[[JsonObject, Step, JsonObject], JsonObject | None]
"""Given the tool, the step and its filled-in arguments, returns those to send, or None to stop."""

_MADE_UP = Obstacle("needs_network", "It got a reply that we made up. Script the reply with api, or let it through.")
_NO_RESTART = Obstacle("needs_config", "Only a server that mcp-critic starts in a sandbox can be restarted.")
_OUR_ANSWER = Obstacle("no_valid_input", "It asked the user or a model, and got an answer that we made up.")
_UNFIT = Obstacle("no_valid_input", "A saved value didn't fit the next tool's input schema.")


def unvetted(tool: JsonObject, step: Step, arguments: JsonObject) -> JsonObject:
    return arguments


@dataclass
class Played:
    """What came of running some steps."""

    results: dict[int, Result] = field(default_factory=dict)
    """By step, counted from 1."""
    unmet: list[Unmet] = field(default_factory=list)
    blocked: Obstacle | None = None


async def play(session: ToolSession, steps: Sequence[Step], vet: Vet = unvetted) -> Played:
    """Run the steps. It goes on past an unmet expectation, but not past a call that had to work and didn't."""
    player = _Player(session, vet)
    for group in _groups(steps):
        await asyncio.sleep(group[0][1].pause)
        if not await player.run(group):
            break
    return player.played


def _obstacle_to(step: Step, result: Result, *, succeeded: bool) -> Obstacle | None:
    """What outside the server kept a step from meeting its expectations."""
    obstacle = result.assessment.obstacle
    if any(check.request or check.no_request for check in step.expect) and result.unmet[0][0] != "a success":
        return obstacle if obstacle and obstacle.cause in ("needs_config", "needs_network") else None
    if not succeeded and obstacle and obstacle.cause != "no_valid_input":
        return obstacle
    return _MADE_UP if result.requests and not step.api else None


def _our_answer(results: Iterable[Result]) -> Obstacle | None:
    """A no of ours, or a made-up answer, may explain what that step and every later one show."""
    for result in results:
        if "declined" in result.call.answers and result.assessment.obstacle:
            return result.assessment.obstacle
        if "made_up" in result.call.answers:
            return _OUR_ANSWER
    return None


def _groups(steps: Sequence[Step]) -> Iterator[list[tuple[int, Step]]]:
    """The numbered steps, with those that are sent together in one list."""
    group: list[tuple[int, Step]] = []
    for number, step in enumerate(steps, 1):
        if group and not step.parallel:
            yield group
            group = []
        group.append((number, step))
    yield group


class _Player:
    """Runs steps, and keeps the variables that they save."""

    def __init__(self, session: ToolSession, vet: Vet) -> None:
        self._vet = vet
        self._session = session
        self._variables: dict[str, Any] = dict(BUILT_IN)
        self._sent: dict[bool, list[str]] = {True: [], False: []}
        """The strings of the calls that may fail, by whether they worked."""
        self._has_cut = False
        self.played = Played()

    async def run(self, group: list[tuple[int, Step]]) -> bool:
        ready = [(number, step) for number, step in group if self._variables.keys() >= {*variables_in(step)}]
        requests = [request for _, step in ready if (request := self._request(step))]
        if len(requests) < len(ready):
            self.played.blocked = _UNFIT
            return False
        if any(request.restart for request in requests) and not self._session.can_reopen:
            self.played.blocked = _NO_RESTART
            return False
        results = [await self._session.call(requests[0])] if len(ready) == 1 else await self._session.together(requests)
        going_on = [self._take(number, step, result) for (number, step), result in zip(ready, results, strict=True)]
        return all(going_on)

    def _request(self, step: Step) -> Request | None:
        expect = [self._expectation(check) for check in step.expect if not self._was_refused(check.contains)]
        may_fail = step.may_fail or (bool(step.expect) and not expect)
        operation = self._session.operations[step.tool]
        arguments = self._vet(operation.tool, step, self._arguments(operation.tool, step))
        if arguments is None:
            return None
        api = msgspec.convert(filled(msgspec.to_builtins(step.api), self._variables), list[ApiReply])
        request = Request(operation, arguments, (), expect, step.within, may_fail, api=api, keeps_replies=True)
        return replace(request, cut_connections=step.cut_connections, restart=step.restart)

    def _arguments(self, tool: JsonObject, step: Step) -> JsonObject:
        """A saved id is a number or its digits, whichever the tool takes."""
        step = msgspec.structs.replace(step, arguments=fitted(step.arguments, step.as_typed, tool.get("inputSchema")))
        as_saved: JsonObject = filled(step.arguments, self._variables)
        validator = compile_schema(tool.get("inputSchema")) if any(variables_in(step)) else None
        if validator is None or not violations(validator, as_saved):
            return as_saved
        saved = self._variables.items()
        numbers = {
            name: int(value)
            for name, value in saved
            if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}", value)
        }
        digits = {name: str(value) for name, value in saved if type(value) is int}
        others = (filled(step.arguments, self._variables | retyped) for retyped in (numbers, digits))
        return next((value for value in others if not violations(validator, value)), as_saved)

    def _expectation(self, template: Expectation) -> Expectation:
        members = msgspec.to_builtins(template)
        for name, value in members.items():
            # Only these can be any JSON. In the others, a number that was saved stands for its digits.
            is_typed = name in ("equals", "contains", "lacks") or not isinstance(value, str)
            members[name] = filled(value, self._variables) if is_typed else filled(f" {value}", self._variables)[1:]
        return msgspec.convert(members, Expectation)

    def _was_refused(self, wanted: Any) -> bool:
        """What only a refused call had sent can't be expected back."""
        sent = {
            worked: isinstance(wanted, str) and any(wanted in value for value in self._sent[worked])
            for worked in self._sent
        }
        return sent[False] and not sent[True]

    def _take(self, number: int, step: Step, result: Result) -> bool:
        """Note a step's result, and say whether to go on."""
        played, call = self.played, result.call
        played.results[number] = result
        succeeded = is_success(call)
        if step.may_fail:
            self._sent[result.worked] += strings_in(step.arguments)
        # Once we have cut its connections, an error about the network is what is being tested.
        self._has_cut |= step.cut_connections
        is_about_failures = self._has_cut or (
            step.may_fail and any(check.also_on_error or check.table for check in step.expect)
        )
        if result.unmet and (blocking := _obstacle_to(step, result, succeeded=succeeded or is_about_failures)):
            played.blocked = blocking
            return False
        unmet = [*result.unmet, *(self._save(step, result) if succeeded else ())]
        if succeeded and (counted := [check for check in step.expect if check.times is not None]):
            replies = [earlier.reply for earlier in played.results.values()]
            unmet += filter(None, (miscounted(self._expectation(check), replies) for check in counted))
        before = played.results.get(number - 1)
        if before and any(check.differs for check in step.expect) and result.is_like(before):
            unmet.append(SAME_AS_BEFORE)
        if unmet and (blocking := _our_answer(played.results.values())):
            played.blocked = blocking
            return False
        played.unmet += (Unmet(step=number, tool=call.tool, expected=wanted, observed=seen) for wanted, seen in unmet)
        had_to_work = not (step.may_fail or step.expect)
        return call.exchange.answered and (succeeded or not had_to_work)

    def _save(self, step: Step, result: Result) -> Iterator[tuple[str, str]]:
        for name, selector in step.save.items():
            try:
                self._variables[name] = selected(selector, result.unredacted)[0]
            except (IndexError, BadExpression):
                if result.worked or not step.may_fail:
                    yield (
                        self._session.server.redactor.text(f"a value for ${{{name}}} at {selector}"),
                        result.reply.excerpt,
                    )
