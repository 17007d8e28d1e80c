"""Whether each argument makes a difference, to the request or to the result."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from mcp_critic.analysis.fields import IDS, NAMES, Field
from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.prose import examples_in
from mcp_critic.analysis.requests import body_of, carries, may_write, parameters
from mcp_critic.analysis.verbs import Phase
from mcp_critic.cases.expectations import SAME_AS_BEFORE
from mcp_critic.model.calls import Case
from mcp_critic.model.cases import Expectation
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.names import stems
from mcp_critic.model.text import one_line
from mcp_critic.model.values import map_strings, scalars, strings, strings_in, table
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.model.web import ApiReply
from mcp_critic.probes.arguments.candidates import Candidate, Leaf
from mcp_critic.probes.arguments.shapes import fits
from mcp_critic.probes.behavior.caller import ApiCall
from mcp_critic.probes.behavior.properties.api.experiments import (
    SIMULATED,
    Experiment,
    all_together,
    changed,
    experiment,
    own_requests,
    same_replies,
)
from mcp_critic.probes.behavior.properties.property import Property, violation_hit, violations
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import Store
from mcp_critic.rules.rule import Hit, rule
from mcp_critic.surroundings.api.samples import DATE, NUMBER, WORD

# These say how to show a result or how to wait for it, which a made-up reply may give no occasion for.
_LOCAL = frozenset(
    {"format", "verbose", "verbosity", "detail", "field", "include", "exclude", "output", "raw", "pretty", "compact"}
    | {"timeout", "wait", "retry", "cache", "refresh", "confirm", "confirmation", "force", "reason", "sort", "order"}
    | {"direction", "truncate", "length", "depth", "context", "locale", "timezone", "unit", "mode", "view", "show"}
    | {"excluded", "ignore", "omit", "hide"}
    | {"skip", "full", "markdown", "response", "expand", "debug", "interval", "poll", "group", "summary", "rationale"}
)
_PAGING = frozenset({"limit", "per page", "page size", "max result", "count", "page", "offset", "top", "size"})
_SAYS_IT_MAY_DO_NOTHING = frozenset({"alias", "deprecated", "ignored", "unused", "reserved", "compatibility", "only"})
_MOST_FIELDS = 40
_MOST_VALUES = 4
_MOST_CONTEXTS = 16


async def _change_each(store: Store, calls: list[ApiCall]) -> None:
    async with experiment(store, "api_arguments") as running:
        # Each action of a tool has arguments that are only for the others.
        for call in running.each(call for call in calls if not call.operation.action):
            base = call.candidate
            if whole := await store.caller.again(base, include=base.recipe.include | {*base.omitted}):
                await _Comparison(running, call, whole).run()


class _Comparison:
    """Compares a tool's calls under one and the same script, so that only its arguments differ."""

    def __init__(self, running: Experiment, call: ApiCall, whole: Candidate) -> None:
        """`whole` has every optional argument."""
        self._running = running
        self._call = call
        self._base = call.candidate.arguments
        self._whole = whole
        # A writer that is offered several things may stop to ask which is meant.
        self._replies = [reply if self._writes else _with_records(reply) for reply in same_replies(call)]

    async def run(self) -> None:
        leaves = [leaf for leaf in self._whole.leaves if self._should_matter(leaf)][:_MOST_FIELDS]
        if not leaves:
            return
        usual = await self._send(self._base)
        for leaf in leaves if usual.worked and _endpoints(usual) == _endpoints(self._call.result) else ():
            same = [await self._send(arguments) for arguments in self._variants(leaf)[:1]]
            if same and _is_same(usual, same[0]) and await self._is_ignored(leaf, usual):
                step = replace(same[0], unmet=[SAME_AS_BEFORE])
                step = replace(step, call=msgspec.structs.replace(step.call, expect=[Expectation(differs=True)]))
                await self._running.accuse(usual, step, name=f"`{one_line(leaf.field.name, 40)}`")
                return

    def _should_matter(self, leaf: Leaf) -> bool:
        field = leaf.field
        is_near_the_top = len(field.location) == 1 or field.location[1:] == (0,) or field.location[0] in self._base
        if not is_near_the_top or "const" in field.schema or leaf.choice.origin == "user" or field.is_path:
            return False
        # The member of a free-form object is one whose name we made up.
        if field.parent_words and isinstance(field.location[-1], str) and field.name not in field.siblings:
            return False
        if _LOCAL.intersection(field.words) or _SAYS_IT_MAY_DO_NOTHING.intersection(stems(field.prose)):
            return False
        is_paging = " ".join(field.words) in _PAGING
        return self._writes or is_paging or field.kind == "string" or field.is_reference

    @property
    def _writes(self) -> bool:
        operation = self._call.operation
        return (
            operation.phase != Phase.READ
            and not operation.is_read_only
            and any(map(may_write, self._call.result.requests))
        )

    def _variants(self, leaf: Leaf, base: JsonObject | None = None) -> list[JsonObject]:
        """The arguments with each other value of that field."""
        base, place = base or self._base, leaf.field.location
        if place[0] not in base:
            base = {**base, str(place[0]): self._whole.arguments[str(place[0])]}
        values = _values_for(leaf, self._running.caller.new_marker())
        variants = (changed(base, place, value) for value in values)
        return [arguments for arguments in variants if arguments != self._base][:_MOST_VALUES]

    async def _is_ignored(self, leaf: Leaf, usual: Result) -> bool:
        for arguments in self._variants(leaf)[1:]:
            if not _is_same(usual, await self._send(arguments)):
                return False
        name = str(leaf.field.location[0])
        is_required = name in strings(self._call.operation.schema.get("required"))
        # To a filter of its own, only a list that it shows whole gives something to act on.
        shows_a_list = all(usual.reply.shows(f"{WORD}-{letter}") for letter in "abc")
        sent = scalars([[parameters(request.query), body_of(request)] for request in usual.requests])
        is_sent_fixed = any(place and stems(str(place[-1])) == leaf.field.words for place, _ in sent)
        # A tool may fetch whole pages, and cut them itself.
        is_sent_fixed &= " ".join(leaf.field.words) not in _PAGING
        # A tool that we take for a writer may only POST a query, and limit its own hits.
        sends_it = self._writes and " ".join(leaf.field.words) not in _PAGING - {"count", "size"}
        if not (sends_it or shows_a_list or is_sent_fixed or (is_required and leaf.field.is_reference)):
            await self._running.keep(usual, name=name, excuse="Our reply may have given it nothing to act on.")
            return False
        checks = (self._acts_on_a_match, self._matters_beside_others, self._is_an_alias, self._is_overridden)
        for is_innocent in checks:
            if await is_innocent(leaf):
                return False
        return True

    async def _acts_on_a_match(self, leaf: Leaf) -> bool:
        """A filter that leaves things out, or picks a member, shows only on a record that has its value."""
        arguments = self._variants(leaf)[0]
        for value in list(strings_in(arguments[str(leaf.field.location[0])]))[:1]:
            script = [_with_records(reply, value) for reply in same_replies(self._call)]
            results = [await self._running.call(self._call, script, arguments=sent) for sent in (self._base, arguments)]
            return results[0].worked and not _is_same(*results)
        return False

    async def _matters_beside_others(self, leaf: Leaf) -> bool:
        """With every optional argument, or another value of a switch. If that takes another way, we can't tell."""
        name, others = str(leaf.field.location[0]), [other for other in self._whole.leaves if other is not leaf]
        everything = {key: value for key, value in self._whole.arguments.items() if key != name or key in self._base}
        switched = [
            changed(self._base, other.field.location, value)
            for other in others
            if len(other.field.location) == 1 and (other.field.kind == "boolean" or "enum" in other.field.schema)
            for value in other.field.schema.get("enum", (True, False))
        ]
        # A text that we took from a description may have chosen one way of working, of several.
        switched += (
            changed(self._base, other.field.location, self._running.caller.new_marker())
            for other in self._call.candidate.leaves
            if other.field.is_free_string and other.choice.origin in ("given", "suggested")
            if not other.field.is_reference and other.field.location != leaf.field.location
        )
        for context in [everything | self._base, *switched[:_MOST_CONTEXTS]]:
            without = await self._send(context)
            variants = [arguments for arguments in self._variants(leaf, context) if arguments != context]
            is_as_usual = without.worked and _endpoints(without) == _endpoints(self._call.result)
            if not (is_as_usual and variants and _is_same(without, await self._send(variants[0]))):
                return True
        return len(switched) > _MOST_CONTEXTS

    async def _is_an_alias(self, leaf: Leaf) -> bool:
        """Whether it is named after another argument, or counts once another is left out."""
        own = set(leaf.field.words) - IDS - NAMES
        for given in self._call.candidate.leaves:
            if given.field.location == leaf.field.location:
                continue
            is_named_alike = own == set(given.field.words) - IDS - NAMES or {*leaf.field.words} < {*given.field.words}
            if (
                is_named_alike and (own or leaf.field.head == given.field.head)
            ) or f"`{given.field.name}`" in leaf.field.prose:
                return True
        name, arguments = leaf.field.location[0], self._variants(leaf)[0]
        for other in (key for key in self._base if key != name):
            result = await self._send({key: value for key, value in arguments.items() if key != other})
            values = list(strings_in(arguments[str(name)])) or [str(arguments[str(name)])]
            if any(carries(sent, value) for sent in result.requests for value in values if len(value) > 2):
                return True
        return False

    async def _is_overridden(self, leaf: Leaf) -> bool:
        """Whether an optional argument that we gave, such as a raw body, takes the place of several others."""
        everything = self._whole.arguments | self._base
        required = strings(self._call.operation.schema.get("required"))
        optional = [name for name in self._base if name not in (*required, leaf.field.location[0])]

        async def arriving(arguments: JsonObject) -> set[str]:
            requests = (await self._send(arguments)).requests
            return {
                name
                for name, value in arguments.items()
                if any(carries(sent, marker) for sent in requests for marker in markers_in(value))
            }

        with_all = await arriving(everything) if optional else set()
        for other in optional:
            if len(await arriving({key: value for key, value in everything.items() if key != other}) - with_all) > 1:
                return True
        return False

    async def _send(self, arguments: JsonObject) -> Result:
        return await self._running.call(self._call, self._replies, arguments=arguments)


def _endpoints(result: Result) -> set[tuple[str, str]]:
    return {(sent.method, sent.pattern) for sent in own_requests(result.requests)}


def _is_same(first: Result, second: Result) -> bool:
    return second.worked and second.is_like(first)


def _values_for(leaf: Leaf, marker: str) -> list[Any]:
    field, usual = leaf.field, leaf.choice.value
    if isinstance(listed := field.schema.get("enum"), list):
        return listed[::-1] if len(listed) > 1 else []
    if field.kind == "boolean":
        return [field.schema.get("default") is not True, field.schema.get("default") is True]
    if field.kind != "string":
        return [value for value in (2, 1, 7, 50) if fits(value, field.schema, field.kind)]
    if isinstance(usual, str) and usual[:4].isdecimal() and usual[4:5] == "-":
        return [year + usual[4:] for year in ("2099", "1999")]
    # A text with a few described values may pass over any other.
    described = examples_in(field.prose)
    others = described[::-1] if described[1:] else (marker, usual, "2099-01-02T03:04:05Z", "7")
    return [value for value in dict.fromkeys((marker, *others)) if _may_be(value, field)]


def _may_be(value: Any, field: Field) -> bool:
    return fits(value, field.schema, field.kind) and (value != field.schema.get("default"))


def _with_records(reply: ApiReply, text: str | None = None) -> ApiReply:
    """Three in each of the reply's own lists, so that a filter, a limit or a sort of the tool's has an effect.

    With `text`, that is in place of each name of the last, and is also the name of a member.
    """

    def tripled(value: Any) -> Any:
        if not (isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict)):
            return value
        *others, last = (_other_record(value[0], letter, number) for number, letter in enumerate("bca"))
        if text is not None:
            last = {**map_strings(last, lambda own: text if own.startswith(WORD) else own), text: text}
        return [*others, last]

    body = reply.json
    whole = {key: tripled(value) for key, value in body.items()} if table(body) else tripled(body)
    return msgspec.structs.replace(reply, json={**whole, text: text} if text and table(whole) else whole)


def _other_record(record: JsonObject, letter: str, number: int) -> JsonObject:
    swaps = {
        f"{WORD}-b": f"{WORD}-{letter}",
        DATE: DATE.replace("-15", f"-1{number + 5}"),
        str(NUMBER): str(NUMBER + number),
    }
    other: JsonObject = map_strings(record, lambda text: swaps.get(text, text))
    return other | ({"id": NUMBER + number} if other.get("id") == NUMBER else {})


@rule(
    "behavior.argument_ignored",
    "error",
    expected="Changing an argument changes what the tool sends or what it returns. This is a warning for the id of "
    "a scope that many tools take, beside the id of the thing itself.",
    remedy="Pass the argument on, or take it out of the schema.",
)
def argument_ignored(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "api_arguments"):
        sent = one_line(msgspec.json.encode(case.decisive.arguments).decode(), 200)
        message = f"Its argument {case.name} changes neither the request to its API nor the result."
        hit = violation_hit(case, message, f"With {sent}, both were as in the call before.")
        yield replace(hit, severity="warning") if _is_a_scope(str(case.name).strip("`"), case, evidence) else hit


def _is_a_scope(name: str, case: Case, evidence: Evidence) -> bool:
    """Whether it is the id of a project or the like, which many tools take and the thing's own id makes needless."""
    taking = sum(name in table(tool, "inputSchema", "properties") for tool in evidence.tools.values())
    ids = [given for given in case.decisive.arguments if not IDS.isdisjoint(stems(given))]
    return name in ids and len(ids) > 1 and taking >= max(3, len(evidence.tools) / 5)


API_ARGUMENTS = Property(
    name="api_arguments",
    holds_when="Changing one argument changes the request or the result.",
    applies_to=all_together,
    experiment=_change_each,
    rule=argument_ignored,
    look_alikes=(
        "an alias of another argument",
        "one that counts only beside another, or only without one",
        "filtering or formatting of its own that our reply gave nothing to act on",
    ),
    surroundings=SIMULATED,
)
