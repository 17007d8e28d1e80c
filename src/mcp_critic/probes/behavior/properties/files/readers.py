"""A reader's reply shows what a library reads in the same file."""

import re
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from mcp_critic.analysis.replies import Reply
from mcp_critic.cases.expectations import shortfalls
from mcp_critic.model.cases import Expectation
from mcp_critic.model.outlines import Outline
from mcp_critic.model.values import scalars
from mcp_critic.probes.arguments.candidates import Candidate, Leaf
from mcp_critic.probes.arguments.choices import SEARCH_WORDS
from mcp_critic.probes.behavior.properties.files.observing import hits_of, observe
from mcp_critic.probes.behavior.properties.files.targets import Target, aimed, file_of, may_read, working_calls
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.shared_rules import WRONG_LISTING
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import Store, expecting, shows
from mcp_critic.probes.workspace.fixtures import PASSAGES
from mcp_critic.probes.workspace.formats import PDF_TEXT
from mcp_critic.probes.workspace.workbook import OFFSET_SHEET, SHEET
from mcp_critic.rules.rule import Rule

_CUT_OFF = "It reads only part of a table that doesn't start in the first cell."
_SOUGHT = {".xlsx": "Carpath", ".pdf": PDF_TEXT[3:10]}
_SHOWN_KINDS = ("text", "cell", "formula", "sheet", "key", "front matter")


async def record_reading(store: Store, result: Result, expect: Sequence[Expectation], cause: str | None = None) -> bool:
    """Whether the reply meets `expect`. If it doesn't, that is a violation only where there is a `cause`."""
    unmet = shortfalls(result.call, list(expect), result.reply, lambda _: {}) if result.worked else []
    holds = bool(expect) and result.worked and not unmet
    if not (holds or (unmet and cause)):
        await store.caller.record("setup", result.call.tool, [result])
        return False
    checked = replace(expecting(result, *expect), unmet=unmet)
    checked = replace(checked, call=msgspec.structs.replace(checked.call, may_fail=not holds))
    await store.confirm(await store.caller.record("property", result.call.tool, [checked], None if holds else cause))
    return holds


def has_number(number: int) -> Expectation:
    return Expectation(matches=rf"(?<![\w.:-]){number}(?![\d.:-]\d|\d)")


async def _read_a_copy(store: Store, like: Candidate) -> None:
    target = file_of(like)
    assert target
    # A tool for headings or front matter finds none in plain text.
    for suffix in (target.suffix, *([".md"] if target.suffix == ".txt" else [])):
        if await _shows_its_text(store, like, target, suffix):
            return
    name = store.caller.new_copy(target.suffix)
    if target.suffix != ".txt" and (candidate := await aimed(store, like, target.at(name))):
        result = await store.caller.send(candidate, expect=[Expectation(same_as=name)], may_fail=True)
        holds = result.worked and not result.unmet
        await store.caller.record("property" if holds else "setup", like.name, [result if holds else expecting(result)])


async def _shows_its_text(store: Store, like: Candidate, target: Target, suffix: str) -> bool:
    name = store.caller.new_copy(suffix)
    # The start of a text, whose rest a hit must show.
    sought = {query.field.location: _SOUGHT.get(suffix, PASSAGES[1][:8])} if (query := query_of(like)) else {}
    if not (seen := await observe(store, await aimed(store, like, target.at(name) | sought), [name])):
        return False
    outline, reply = seen.before.get(name, Outline()), seen.result.reply
    # An echo of the call, or of the tool's own words, shows nothing.
    known = f"{seen.candidate.arguments} {like.operation.tool}".casefold()
    facts = [fact for fact in _facts(outline, target) if fact.casefold() not in known and reply.shows(fact)]
    expect = [shows(fact) for fact in dict.fromkeys([*facts[:1], *facts[-1:]])]
    if not expect and outline.size > 999:
        expect = [has_number(outline.size)]
    holds = await record_reading(store, seen.result, expect)
    if holds and _shows_the_sheet(outline, SHEET, reply):
        await _read_the_offset_table(store, like, target, outline)
    return holds


def query_of(like: Candidate) -> Leaf | None:
    return next((leaf for leaf in like.leaves if leaf.field.head in SEARCH_WORDS and leaf.field.is_free_string), None)


def _facts(outline: Outline, target: Target) -> list[str]:
    """Texts that a tool could not have made up."""
    if target.suffix == ".pdf":
        return [PDF_TEXT]
    values = (part.value.strip("'") for part in outline.parts.values() if part.kind in _SHOWN_KINDS)
    common = {"example", "other", "false", "first", "name", "total", "data", "date", "null", "sheet1", "summary"}
    return [value for value in values if len(value) > 3 and value.casefold() not in common and re.search(r"\D", value)]


def _texts_of(outline: Outline, sheet: str) -> list[str]:
    cells = (part.value for part in outline.parts.values() if part.kind == "cell" and part.holder == sheet)
    return [value for value in cells if not value.isdecimal()]


def _shows_the_sheet(outline: Outline, sheet: str, reply: Reply) -> bool:
    texts = _texts_of(outline, sheet)
    return bool(texts) and all(map(reply.shows, texts))


async def _read_the_offset_table(store: Store, like: Candidate, target: Target, outline: Outline) -> None:
    """The control is the same call on a larger table at A1, which came back whole."""
    sheets = [leaf.field.location for leaf in like.leaves if leaf.choice.value == SHEET]
    is_bounded = any(re.fullmatch(r"[A-Z]\d+(:[A-Z]\d+)?|\d+", str(value)) for _, value in scalars(like.arguments))
    if not sheets or is_bounded:
        return
    pins = target.at(store.caller.new_copy(target.suffix)) | {sheets[0]: OFFSET_SHEET}
    if candidate := await aimed(store, like, pins):
        result = await store.caller.send(candidate, may_fail=True)
        await record_reading(store, result, [shows(text) for text in _texts_of(outline, OFFSET_SHEET)], _CUT_OFF)


FILE_CONTENT = Property(
    name="file_content",
    holds_when="A reader shows the text, the cells, the size or the bytes that a library reads in the same file.",
    applies_to=lambda store: [call for call in working_calls(store) if may_read(call) and file_of(call)],
    experiment=_read_a_copy,
    rule=Rule(WRONG_LISTING, hits_of("file_content", _CUT_OFF)),
    look_alikes=("a preview of the first rows", "a reader of a range that the call gave"),
    surroundings=("isolated",),
)
