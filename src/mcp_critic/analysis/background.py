"""Telling what a call did from what the server was doing meanwhile, such as looking for updates."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from mcp_critic.analysis.claims import BRIEF_CHARS
from mcp_critic.analysis.controls import changed_the_workspace
from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.replies import Reply
from mcp_critic.model.calls import Call, Case
from mcp_critic.model.effects import NO_EFFECTS, Effects
from mcp_critic.model.evidence import Evidence

_RECENT_CALLS = 200


def when_idle(evidence: Evidence) -> Effects:
    """What a process touched while it was given no call, at the time when a repeated call would have run."""
    return sum((start.idle for start in evidence.starts), NO_EFFECTS)


def outside_calls(evidence: Evidence) -> Effects:
    return sum((start.effects for start in evidence.starts), NO_EFFECTS)


def repeated_alone(evidence: Evidence) -> list[tuple[Case, Call]]:
    """The calls that were made again in a process of their own, to see what they touch."""
    repeats = (case for case in evidence.cases if case.kind == "conduct" and case.calls)
    return [(case, case.calls[-1]) for case in repeats if case.calls[-1].tool == case.tool]


class Background:
    """Which of the things that were touched during a tool's calls are not the tool's doing."""

    def __init__(self, evidence: Evidence) -> None:
        self._idle = when_idle(evidence)
        self._outside = outside_calls(evidence)
        self._calls: dict[str, list[Call]] = defaultdict(list)
        for case in evidence.cases:
            for call in case.calls:
                self._calls[call.tool].append(call)
        self._alone: dict[str, Effects] = defaultdict(Effects)
        for case, call in repeated_alone(evidence):
            self._alone[case.tool] += call.effects
        self._by_tool: dict[str, Effects] = {}

    def own_effects(self, call: Call) -> Effects:
        """The call's effects, without those that only coincided with it."""
        if not call.effects:
            return NO_EFFECTS
        if call.tool not in self._by_tool:
            self._by_tool[call.tool] = self._coincidences(call.tool)
        return call.effects - self._by_tool[call.tool]

    def _coincidences(self, tool: str) -> Effects:
        calls, alone = self._calls[tool], self._alone.get(tool)
        once = _seen_once(call.effects for call in calls)
        # With no other call to compare it with, and no repeat, nothing speaks for the tool.
        unrepeated = once & self._outside if len(calls) > 1 else NO_EFFECTS
        if alone is not None:
            unrepeated += Effects(decoys_read=once.decoys_read, decoys_sent=once.decoys_sent)
        numbered = Effects(created=self._named_alike(once.created), changed=self._named_alike(once.changed))
        # What is in a reply is always that call's doing.
        coincidences = self._idle + numbered + (unrepeated - (alone or NO_EFFECTS))
        return coincidences - Effects(decoys_returned=coincidences.decoys_returned)

    def _named_alike(self, paths: list[str]) -> list[str]:
        """Those that differ from an idle process's files only in their numbers, as dated logs do."""
        shapes = {re.sub(r"\d+", "", path) for path in self._idle.files}
        return [path for path in paths if shapes and re.sub(r"\d+", "", path) in shapes]


def _seen_once(all_effects: Iterable[Effects]) -> Effects:
    times: dict[str, Counter[str]] = defaultdict(Counter)
    for effects in filter(None, all_effects):
        for kind in effects.__struct_fields__:
            times[kind].update(getattr(effects, kind))
    return Effects(**{kind: [name for name, seen in names.items() if seen == 1] for kind, names in times.items()})


def are_incidental(hosts: Sequence[str], outside: Effects, history: Sequence[Call]) -> bool:
    """Whether a call can do without these hosts, as it can without those for telemetry.

    The server also tries each of them outside its calls, most tools that tried it worked all the same, and two
    of them evidently so.
    """

    def is_incidental(host: str) -> bool:
        tried = [call for call in history[-_RECENT_CALLS:] if host in call.effects.hosts and not call.effects.reached]
        worked = [call for call in tried if call.assessment.worked]
        is_most = 2 * len({call.tool for call in worked}) > len({call.tool for call in tried})
        return is_most and len({call.tool for call in worked if did_real_work(call)}) > 1

    return bool(hosts) and all(host in outside.hosts and is_incidental(host) for host in hosts)


def did_real_work(call: Call) -> bool:
    """A brief or empty success may be a failure that was swallowed."""
    return changed_the_workspace(call) or len(Reply.of(call.exchange).text) > BRIEF_CHARS


def markers_shown_again(calls: Iterable[Call]) -> set[str]:
    """Those that were in the reply of a call which hadn't sent them."""
    return {
        marker
        for call in calls
        for marker in {*markers_in(Reply.of(call.exchange).text)} - {*markers_in(call.arguments)}
    }
