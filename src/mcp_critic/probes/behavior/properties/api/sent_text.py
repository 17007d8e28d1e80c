"""Whether awkward text reaches the API as it was given."""

import html
from collections.abc import Iterator, Sequence

from mcp_critic.analysis.markers import between_markers
from mcp_critic.analysis.requests import body_of, parameters
from mcp_critic.model.cases import Expectation
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.values import strings_in
from mcp_critic.model.web import ApiRequest, ExpectedRequest
from mcp_critic.probes.arguments.candidates import Leaf
from mcp_critic.probes.arguments.choices import SEARCH_WORDS
from mcp_critic.probes.behavior.caller import ApiCall
from mcp_critic.probes.behavior.properties.api.experiments import (
    SIMULATED,
    Experiment,
    all_together,
    changed,
    experiment,
    same_replies,
)
from mcp_critic.probes.behavior.properties.property import Property, violation_hit, violations
from mcp_critic.probes.behavior.properties.text import corrupted_text
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import Store
from mcp_critic.rules.rule import Hit, Rule

# No markup gives these a meaning in the middle of a line, but a query string, a form or an old encoding does.
_AWKWARD = ("R&D", "50%25", "a+b", "C#", "größe", "漢字🙂")
_BREAKS_FORM = 'say "hi"'
_MOST_FIELDS = 4


def _takes_text(leaf: Leaf) -> bool:
    field = leaf.field
    is_plain = field.is_free_string and field.schema.keys().isdisjoint(("format", "pattern"))
    return _is_prose(leaf) or (is_plain and not (field.is_reference or field.is_path))


def _is_prose(leaf: Leaf) -> bool:
    field = leaf.field
    is_search = field.head in SEARCH_WORDS - {"pattern", "filter"} and not field.is_sql
    return field.is_free_string and not field.is_path and (leaf.choice.style in ("line", "body") or is_search)


def _texts_in(requests: Sequence[ApiRequest]) -> list[str]:
    return [text for sent in requests for text in strings_in([parameters(sent.query), body_of(sent)])]


async def _send_each(store: Store, calls: list[ApiCall]) -> None:
    async with experiment(store, "api_text") as running:
        for call in running.each(calls):
            for leaf in (await _with_prose(running, call))[:_MOST_FIELDS]:
                if await _arrives_changed(running, call, leaf):
                    break


async def _with_prose(running: Experiment, call: ApiCall) -> list[Leaf]:
    """Its fields for text, the optional ones too."""
    base = call.candidate
    whole = await running.caller.again(base, include=base.recipe.include | {*base.omitted})
    optional = [leaf for leaf in (whole.leaves if whole else ()) if leaf.field.location in base.omitted]
    leaves = filter(_takes_text, [*base.leaves, *(leaf for leaf in optional if not leaf.field.location[1:])])
    return sorted(leaves, key=lambda leaf: not _is_prose(leaf))


async def _arrives_changed(running: Experiment, call: ApiCall, leaf: Leaf) -> bool:
    word, replies = running.caller.new_marker(), same_replies(call)

    async def send(text: str, *expect: Expectation) -> Result:
        arguments = changed(call.candidate.arguments, leaf.field.location, text)
        return await running.call(call, replies, *expect, arguments=arguments)

    for middle in (" ".join(_AWKWARD), _BREAKS_FORM):
        text = between_markers(word, middle)
        carrying = [sent for sent in (await send(text)).requests if word in sent.query + sent.body]
        if not carrying:
            return False
        is_for_form = middle == _BREAKS_FORM
        wanted = _broken_form(carrying, call) if is_for_form else _lost_word(carrying, text, is_prose=_is_prose(leaf))
        if wanted:
            # The control: a plain word arrives well formed, and by itself unless it was the form that broke.
            plain = [sent for sent in (await send(word)).requests if word in sent.query + sent.body]
            if _broken_form(plain, call) or not (is_for_form or word in _texts_in(plain)):
                return False
            await running.accuse(await send(text, Expectation(request=wanted)), name=f"`{leaf.field.name[:40]}`")
            return True
    return False


def _broken_form(requests: list[ApiRequest], usual: ApiCall) -> ExpectedRequest | None:
    """What a request would have to be, if one is no longer well-formed JSON or GraphQL."""
    kinds = {sent.pattern: sent.graphql for sent in usual.result.requests}
    for sent in requests:
        if sent.body[:1] == "{" and isinstance(body_of(sent), str):
            return ExpectedRequest(method=sent.method, json={})
        if kinds.get(sent.pattern) and not sent.graphql:
            return ExpectedRequest(graphql=kinds[sent.pattern], contains="say")
    return None


def _lost_word(requests: list[ApiRequest], text: str, *, is_prose: bool) -> ExpectedRequest | None:
    # A name or a code may be tidied on purpose, but it never becomes a parameter of its own.
    if not (is_prose or any(name.startswith("D ") for sent in requests for name in parameters(sent.query))):
        return None
    # An API's own markup may want entities or backslashes.
    arrived = " ".join(_texts_in(requests))
    plain = f"{arrived} {html.unescape(arrived)} {arrived.replace(chr(92), '')}".casefold()
    return next((ExpectedRequest(contains=word) for word in text.split() if word.casefold() not in plain), None)


def _changed_on_its_way(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "api_text"):
        yield violation_hit(
            case, f"Text in {case.name} reaches its API changed, since it is not encoded as it should be."
        )


API_TEXT = Property(
    name="api_text",
    holds_when="Text with &, %, +, #, quotes and other scripts in it reaches the API whole.",
    applies_to=all_together,
    experiment=_send_each,
    rule=Rule(corrupted_text.info, _changed_on_its_way),
    look_alikes=(
        "entities or escapes that the API's markup wants",
        "a name that is tidied, or text that is built into a query or a document and escaped for that",
    ),
    surroundings=SIMULATED,
)
