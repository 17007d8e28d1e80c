"""From calls that were made to a scenario that makes them again, with whatever ids the server hands out then."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from mcp_critic.analysis.databases import changed_the_seeded_data
from mcp_critic.analysis.operations import Operations
from mcp_critic.analysis.requests import body_of, parameters
from mcp_critic.model.calls import Call, Case, Link
from mcp_critic.model.capture import REDACTED
from mcp_critic.model.cases import Expectation, Step, as_template
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.keys import PLACEHOLDER
from mcp_critic.model.limits import MOST_STEPS
from mcp_critic.model.values import map_strings, scalars, table, with_item
from mcp_critic.model.vocabulary import JsonObject, Surroundings
from mcp_critic.model.web import ApiReply, ApiRequest, ExpectedRequest


def with_sources(calls: Iterable[Call], history: Sequence[Call]) -> list[Call]:
    """`calls` and those that their arguments came from, in order."""
    return _with_sources(calls, {call.number: call for call in history})


def _with_sources(calls: Iterable[Call], by_number: Mapping[int, Call]) -> list[Call]:
    needed, pending = {}, list(calls)
    while pending:
        call = pending.pop()
        if call.number not in needed:
            needed[call.number] = call
            pending += (by_number[link.call] for link in call.links if link.call in by_number)
    return [needed[number] for number in sorted(needed)]


def as_steps(calls: Sequence[Call], ids: Mapping[str, Link] | None = None) -> list[Step]:
    """The calls as steps, in which each linked value is a variable. So is each of `ids` in an expectation."""
    saves: dict[int, dict[str, str]] = {}
    names: dict[tuple[int, str], str] = {}
    steps: list[Step] = []

    def variable(link: Link) -> str:
        assert link.selector
        name = names.setdefault((link.call, link.selector), f"value{len(names) + 1}")
        saves[link.call][name] = link.selector
        return f"${{{name}}}"

    def with_variables(text: str) -> str:
        for made_up, link in (ids or {}).items():
            for spelling in (made_up, re.escape(made_up)):
                text = text.replace(spelling, variable(link)) if link.call in saves and spelling in text else text
        return text

    for call in calls:
        arguments, expect = call.arguments, call.expect
        for link in call.links:
            if link.selector and link.call in saves:
                arguments = with_item(arguments, link.argument, variable(link))
        if ids and expect:
            expect = msgspec.convert(map_strings(msgspec.to_builtins(expect), with_variables), list[Expectation])
        steps.append(
            Step(
                tool=call.tool,
                arguments=arguments,
                expect=expect,
                save=saves.setdefault(call.number, {}),
                parallel=call.parallel and bool(steps),
                within=call.within,
                may_fail=call.may_fail,
                api=call.api,
                cut_connections=call.cut_connections,
                restart=call.restart,
                mode=call.mode,
            )
        )
    return steps


def with_replies(step: Step, call: Call) -> Step:
    """The step, which scripts the very replies that the simulated API gave to `call`, if those were kept."""
    answered = [request for request in call.requests if not request.signs_in]
    if step.api or not any(request.reply.json is not msgspec.UNSET for request in answered):
        return step
    replies = (replace(request.reply, method=request.method, path=as_pattern(request.path)) for request in answered)
    templates = {msgspec.json.encode(reply): as_template(msgspec.to_builtins(reply)) for reply in replies}
    return replace(step, api=msgspec.convert(list(templates.values()), list[ApiReply]))


def expected_like(request: ApiRequest, arguments: JsonObject) -> ExpectedRequest:
    """Its method and path, and those parts of its query and body that came from the arguments."""
    given = {str(value).lower() for _, value in scalars(arguments)}

    def from_arguments(members: Any) -> JsonObject:
        inner = {name: from_arguments(value) for name, value in table(members).items()}
        return {
            name: inner[name] or value
            for name, value in table(members).items()
            if inner[name]
            or ((values := [str(item).lower() for _, item in scalars(value)]) and given.issuperset(values))
        }

    return ExpectedRequest(
        method=request.method,
        path=as_pattern(request.path),
        query=as_template(from_arguments(parameters(request.query))),
        json=as_template(from_arguments(body_of(request))) or msgspec.UNSET,
    )


def as_pattern(path: str) -> str:
    """A path that also fits with another key or setting in it."""
    return "/".join("*" if PLACEHOLDER in segment or REDACTED in segment else segment for segment in path.split("/"))


def steps_of(case: Case, evidence: Evidence) -> list[Step]:
    """The steps that run a case again. One without its own ran in the state that earlier writes had left."""
    if case.steps:
        return case.steps
    operations = Operations.of(evidence.tools)
    first = case.calls[0]
    earlier = [
        call
        for other in evidence.cases
        for call in other.calls
        if call.process == first.process and call.number < first.number
    ]
    writes = [call for call in earlier if not operations[call.tool].is_read_only and call.assessment.worked]
    writes = [call for call in writes if not changed_the_seeded_data(call)]
    return as_steps(leading_to(case.calls, writes, earlier))


def in_its_state(call: Call, history: Sequence[Call], operations: Operations) -> list[Call]:
    """`call`, after the writes that its process had had."""
    earlier = (other for other in history if other.process == call.process and other.number < call.number)
    writes = [other for other in earlier if other.assessment.worked and not operations[other.tool].is_read_only]
    return leading_to([call], writes, history)


class WorkingCalls:
    """The first call of each tool that worked in a run, to see whether it still does."""

    def __init__(self, evidence: Evidence, operations: Operations) -> None:
        self.firsts: dict[tuple[str, Surroundings], Case] = {}
        for case in evidence.cases:
            if case.kind == "ordinary" and case.calls and case.assessment.worked:
                self.firsts.setdefault((case.tool, case.decisive.surroundings), case)
        self._by_number = {call.number: call for call in calls_in(evidence)}
        self._writes: dict[int, list[Call]] = defaultdict(list)
        for call in self._by_number.values():
            if call.assessment.worked and not operations[call.tool].is_read_only:
                self._writes[call.process].append(call)

    def steps(self, case: Case) -> list[Step]:
        """After the writes that its process had had, or if those are many, only after the sources of its arguments."""
        if case.steps:
            return case.steps
        call = case.decisive
        writes = [write for write in self._writes[call.process][:MOST_STEPS] if write.number < call.number]
        calls = _with_sources([*writes, call], self._by_number)
        if len(calls) > MOST_STEPS:
            calls = _with_sources([call], self._by_number)
        *before, last = as_steps([other if other.number == call.number else _as_setup(other) for other in calls])
        return [*before, replace(last, may_fail=False)]


def calls_in(evidence: Evidence) -> list[Call]:
    """Each call that the evidence has, in order."""
    by_number = {call.number: call for case in evidence.cases for call in case.calls}
    return [by_number[number] for number in sorted(by_number)]


def leading_to(calls: Sequence[Call], before: Iterable[Call], history: Sequence[Call]) -> list[Call]:
    """`calls` after those `before` them and the sources of both, of which nothing is demanded."""
    own = {call.number for call in calls}
    return [call if call.number in own else _as_setup(call) for call in with_sources([*before, *calls], history)]


def _as_setup(call: Call) -> Call:
    return replace(call, expect=[], within=0, parallel=False, may_fail=call.may_fail or not call.assessment.worked)
