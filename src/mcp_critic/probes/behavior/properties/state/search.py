"""Whether a search finds text with quotes, brackets or a percent sign in it, and keeps what its description says."""

import re

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.counts import counts_all_for_a_query
from mcp_critic.probes.behavior.properties.state.lists import Listing
from mcp_critic.probes.behavior.properties.state.presence import expect_once
from mcp_critic.probes.behavior.properties.state.shared import experiment, searches, subjects
from mcp_critic.probes.state import field_hints, hints, paging
from mcp_critic.probes.state.claims import accuse, checked, has, is_an_sql_error, lacks, note_held
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, tokens_in
from mcp_critic.probes.state.slots import ABSENT, Slot, with_stem
from mcp_critic.probes.state.snapshots import Reader, View
from mcp_critic.probes.traces import promises

_PLAIN = "plain"
_PIECES = {
    "a capital letter": "Upper",
    "an apostrophe": "O'Brien",
    "a quotation mark": '5" disk',
    "a bracket": "(a+b [c",
    "brackets": "c++ (v2)",
    "a percent sign": "100% a_b",
    "an accent": "größe",
}
_HEEDS_CASE_WHEN = {"case_sensitive": True, "match_case": True, "ignore_case": False, "case_insensitive": False}
_ONLY_SOMETIMES = lazy(r"(?i)\b(only|when|if|mode|smart)\b")
HAS_A_SYNTAX = lazy(
    r"regex|regular expr|glob|wildcard|fts|operator|syntax|boolean|lucene|pattern|\bsql|\bclause", re.IGNORECASE
)
_IS_LITERAL = lazy(r"contain|substring|literal|plain text", re.IGNORECASE)
_PROMISES_NO_WILDCARDS = lazy(r"literal|plain text|no wildcard|exactly as|verbatim|no special", re.IGNORECASE)
_FINDS_ALL = lazy(r"(?i)^\W*\w+ (every|all)\b")
_FINDS_ALL_LINES = lazy(r"(?i)^\W*\w+ (every|all|all the) (matching )?lines?\b")
_LINES_FROM_ONE = lazy(r"(?i)\blines? (\w+ ){0,3}(from|at) 1\b|\b(1|one).(based|indexed) line")
_A_WHOLE_PHRASE = lazy(r"(?i)^(an?|the) exact phrase|^exact phrase")
_OF_WORDS = lazy(r"(?i)word|\bterms?\b|quot|fuzz|semantic|similar|fall.?back|suggest|closest")
_OF_THE_TEXT = lazy(
    r"(?i)^(?:(?!\b(?:returns?|shows?|with|not|only|line)\b)[^.;])*\b(bod(y|ies)|contents?|full.text)\b"
)
_FINDS_ONE = lazy(r"\b(first|best|closest|single|one|top)\b(?! line)", re.IGNORECASE)


class _Search:
    """One search, and a field that it is known to look at."""

    def __init__(self, model: Model, reader: Reader, field: Slot) -> None:
        self._model = model
        self._reader = reader
        self._field = field
        self._query = next(iter(reader.keys))
        self._tool = reader.form.operation.name
        self.said = f"{reader.form.operation.said} {self._query.field.prose}"

    async def store(self, middle: str) -> tuple[Record, str, str] | None:
        """A record whose text has `middle` between two of its words, and those words."""
        model, marker = self._model, self._model.caller.new_marker()
        first, last = model.token(marker), model.token(marker)
        text = f"{first} {middle} {last}"
        assert self._reader.kind
        if not self._field.takes(text):
            return None
        record = await model.create(self._reader.kind, changes={self._field: text}, marker=marker)
        if record is None:
            return None
        record.is_intact = False
        is_whole = any(view.result.reply.shows(text) for view in await model.snapshot(record))
        return (record, first, last) if is_whole else None

    async def ask(self, record: Record, query: str) -> View | None:
        return await self._model.view(self._reader, record, {self._query: query}) if self._query.takes(query) else None

    async def finds(self, middle: str, spelled: str, what: str) -> bool:
        """Whether the record is found by its first word and `spelled`, or that can't be told."""
        if not (stored := await self.store(middle)):
            return True
        record, first, _ = stored
        control, view = await self.ask(record, first), await self.ask(record, f"{first} {spelled}")
        if not (control and view and control.shows(record)):
            return True
        expectation = has(max(control.tokens_of(record)))
        results = [record.creation, checked(control, expectation), checked(view, expectation, within=LAG_SECONDS)]
        if view.shows(record):
            await note_held(self._model, self._tool, results)
        elif middle != _PLAIN and not (view.result.worked and await self._misses_plain_text(middle)):
            is_sql = is_an_sql_error(view.result)
            how = "doesn't find" if view.result.worked else "fails on"
            message = (
                f"It puts its query into SQL as it is: {what} gave a syntax error."
                if is_sql
                else f"It {how} stored text with {what} in it."
            )
            rule = rules.query_injection if is_sql else rules.wrong_listing
            await accuse(self._model, rule, self._tool, message, results[1:], [record])
        return view.shows(record)

    async def _misses_plain_text(self, middle: str) -> bool:
        """The control, for a search that scores its hits: as many letters, with nothing awkward about them."""
        plain = re.sub(r"[^a-z ]", "x", middle.lower())
        stored = await self.store(plain)
        view = await self.ask(stored[0], f"{stored[1]} {plain}") if stored else None
        return not (stored and view and view.shows(stored[0])) or bool(hints.IS_FUZZY.search(self.said))

    async def finds_both(self) -> None:
        """A search that answers with a list has room in it for two records with the same word."""
        word = f"both{self._model.caller.new_marker()[4:-2]}"
        stored = [await self.store(word) for _ in range(2)]
        records = [own[0] for own in stored if own]
        view = await self.ask(records[0], word) if records[1:] else None
        found = list(filter(view.shows, records)) if view else []
        is_a_list = view and found and (view.has_as_an_item(found[0]) or _FINDS_ALL.search(self.said))
        if (
            view
            and len(found) == 1
            and is_a_list
            and not _are_one_document(records)
            and not _FINDS_ONE.search(self.said)
        ):
            missing = next(record for record in records if record not in found)
            message = "Of two records that have the word in its query, it finds only one."
            # The control: the second may have taken the first one's place, as a new version does.
            alone = await self.ask(missing, next(own[1] for own in stored if own and own[0] is missing))
            if alone and alone.shows(missing) and (again := await self.ask(records[0], word)):
                results = [checked(alone, has(missing.marker)), checked(again, has(missing.marker), within=LAG_SECONDS)]
                await accuse(self._model, rules.wrong_listing, self._tool, message, results, records)

    async def keeps_the_phrase(self) -> None:
        """One word of a phrase that is said to be taken whole is no match. The control has no word of the record."""
        if not (stored := await self.store(_PLAIN)):
            return
        record, first, _ = stored
        hit, control, view = [await self.ask(record, query) for query in (first, ABSENT, f"{first} {ABSENT}")]
        # In another list than a true hit, it is a suggestion.
        places = {entry.location[:-1] if own and (entry := own.entry(record)) else None for own in (hit, view)}
        if control and view and view.shows(record) and not control.shows(record) and len(places) == 1:
            expectation = lacks(max(view.tokens_of(record)))
            message = "It says that it looks for the exact phrase, but finds text that has only one of its words."
            results = [checked(control, expectation), checked(view, expectation)]
            await accuse(self._model, rules.wrong_listing, self._tool, message, results, [record])

    async def finds_both_lines(self) -> None:
        """Each of the two has the word, and another of its own."""
        model, word = self._model, f"both{self._model.caller.new_marker()[4:-2]}"
        marker = model.caller.new_marker()
        ends = [model.token(marker) for _ in range(2)]
        assert self._reader.kind
        text = "\n\n\n".join(f"{word} {end}" for end in ends)
        if not (record := await model.create(self._reader.kind, None, {self._field: text}, marker)):
            return
        record.is_intact = False
        is_stored = (await model.snapshot(record)).tokens_of(record).issuperset(ends)
        if is_stored and (view := await self.ask(record, word)) and view.tokens & {*ends} == {ends[0]}:
            message = "It says that it finds every line, but gives only the first of a record."
            await accuse(model, rules.wrong_listing, self._tool, message, [checked(view, has(ends[1]))], [record])

    async def finds_a_later_line(self) -> None:
        """The first line of a text may be its title, so the search must be said to look at more."""
        is_of_the_text = _OF_THE_TEXT.search(self.said) and not hints.IS_FUZZY.search(self.said)
        if not (is_of_the_text and (stored := await self.store(f"{_PLAIN}\n\n{_PLAIN}"))):
            return
        record, first, last = stored
        control, view = [await self.ask(record, word) for word in (first, last)]
        # A hit may be only the line that matches, whose word is an echo of the query.
        miss = await self.ask(record, ABSENT) if control and view and control.shows(record) else None
        if control and view and miss and view.result.worked and view.times(record.marker) <= miss.times(ABSENT):
            found = has(max(control.tokens_of(record)))
            results = [checked(control, found), checked(view, found, within=LAG_SECONDS)]
            message = f"It finds a word in the first line of `{self._field.name}`, but not one in a later line."
            await accuse(self._model, rules.wrong_listing, self._tool, message, results, [record])

    async def counts_lines_from_one(self) -> None:
        """The hit is in the first line of its record."""
        view = await self.ask(stored[0], stored[1]) if (stored := await self.store(_PLAIN)) else None
        if stored and view and view.shows(stored[0]):
            at_zero = rf'(?i)"line_?(?:no|num|number)?": ?0\b|(?<!:1):0: ?{stored[1]}'
            if found := re.search(at_zero, view.result.reply.text):
                message = "It says that it counts lines from 1, but gives 0 for the first."
                results = [checked(view, has(stored[2]), lacks(found[0]))]
                await accuse(self._model, rules.wrong_listing, self._tool, message, results, [stored[0]])

    async def heeds_letter_case(self, flag: Slot, *, when: bool) -> None:
        """With the flag set to `when`, a word in capitals no longer finds the same in small letters."""
        if not (stored := await self.store(_PLAIN)):
            return
        record, first, last = stored
        asked = ((first, when), (first.upper(), when), (first.upper(), not when))
        control, strict, loose = [
            await self._model.view(self._reader, record, {self._query: query, flag: value}) for query, value in asked
        ]
        # A fuzzy search finds it all the same.
        near = await self._model.view(self._reader, record, {self._query: f"{first[:6]}0{first[7:]}", flag: when})
        if not (control and strict and loose and last in control.tokens and loose.result.worked):
            return
        if not near or last in near.tokens or _ONLY_SOMETIMES.search(flag.field.prose):
            return
        results = [checked(control, has(last)), checked(strict, lacks(last)), checked(loose, has(last))]
        if (last in strict.tokens, last in loose.tokens) == (False, True):
            await note_held(self._model, self._tool, results)
            return
        message = f"It doesn't treat letter case as `{flag.name}` says."
        results = results[:2] if last in strict.tokens else results
        await accuse(self._model, rules.argument_ignored, self._tool, message, results, [record])

    async def takes_no_wildcards(self) -> None:
        """A % stands for itself. The control has a letter in its place, which only a fuzzy search would match."""
        if not (stored := await self.store(_PLAIN)):
            return
        record, first, _ = stored
        control, view = [await self.ask(record, f"{first[:6]}{char}{first[7:]}") for char in ("0", "%")]
        if control and view and view.shows(record) and not control.shows(record):
            expectation = lacks(max(view.tokens_of(record)))
            message = "It takes a % in its query for a wildcard, and finds text that doesn't contain the query."
            results = [checked(control, expectation), checked(view, expectation)]
            rule = rules.wrong_listing if _PROMISES_NO_WILDCARDS.search(self.said) else rules.search_wildcard
            await accuse(self._model, rule, self._tool, message, results, [record])


async def _search_for_awkward_text(model: Model, reader: Reader) -> None:
    assert reader.kind
    if not (record := await model.create(reader.kind)):
        return
    query = next(iter(reader.keys))
    texts = {slot: max(tokens) for slot, value in record.values.items() if (tokens := tokens_in(value))}
    views = {slot: await model.view(reader, record, {query: token}) for slot, token in texts.items()}
    searched = [slot for slot, view in views.items() if view and view.shows(record)]
    # Its marker is in all of its texts. An excerpt of each of those is no repeat.
    if searched[1:] and (view := await model.view(reader, record)):
        await expect_once(model, view, record)
    await _finds_it_on_a_short_page(model, reader, record, [views[slot] for slot in searched])
    # A record's only word is an echo of the query.
    searched = searched or ([*texts] if len(texts) == 1 else [])
    await _looks_where_it_says(model, reader, record, views)
    await _counts_its_matches(model, reader, record)
    await _keeps_to_its_filters(model, reader, record)
    fields = [slot for slot in searched if slot.shape == "text" and "@" not in str(slot.plain)]
    # Tags are often matched whole, unlike the cells of a row or the facts about a thing.
    fields = [slot for slot in fields if not slot.is_in_a_list] or [slot for slot in fields if slot.is_required]
    for field in sorted(fields, key=lambda slot: (record.kind.is_named_by(slot), not slot.takes_words))[:1]:
        await _search_in(
            _Search(model, reader, field), field, query, [] if reader.form.operation.action else reader.form.optional
        )
    for field in [slot for slot in searched if slot.is_in_a_list and slot not in fields][:1]:
        search = _Search(model, reader, field)
        if promises.ANY_CASE.search(search.said) and await search.finds(_PLAIN, _PLAIN, _PLAIN):
            await search.finds("Upper", "upper", "another letter case")
    for field in [slot for slot in fields if slot.takes_lines][:1]:
        await _Search(model, reader, field).finds_a_later_line()


async def _search_in(search: _Search, field: Slot, query: Slot, slots: list[Slot]) -> None:
    if not await search.finds(_PLAIN, _PLAIN, _PLAIN):
        return
    await search.finds_both()
    for flag in (own for own in slots if own.field.kind == "boolean" and own.stem in _HEEDS_CASE_WHEN):
        await search.heeds_letter_case(flag, when=_HEEDS_CASE_WHEN[flag.stem])
    if field.takes_lines and _FINDS_ALL_LINES.search(search.said) and not _FINDS_ONE.search(search.said):
        await search.finds_both_lines()
    if field.takes_lines and _LINES_FROM_ONE.search(search.said):
        await search.counts_lines_from_one()
    for stored, asked in (("Upper", "upper"), ("lower", "LOWER")) if promises.ANY_CASE.search(search.said) else ():
        if not await search.finds(stored, asked, "another letter case"):
            return
    is_plain = re.search(r"literal|plain text|\bnot a|\bno (wild|spec|regex)", search.said)
    if HAS_A_SYNTAX.search(search.said) and not is_plain:
        return
    for what, piece in _PIECES.items():
        if not await search.finds(piece, piece, what):
            return
    if _IS_LITERAL.search(search.said) or _PROMISES_NO_WILDCARDS.search(search.said):
        await search.takes_no_wildcards()
    if _A_WHOLE_PHRASE.search(query.field.prose) and not _OF_WORDS.search(search.said):
        await search.keeps_the_phrase()


def _are_one_document(records: list[Record]) -> bool:
    """Entries that no reader takes by a key, and that went into the same Markdown file, may count as one hit."""
    shared = set.intersection(*(own.creation.stored_files for own in records))
    return not records[0].kind.used and any(path.endswith(".md") for path in shared)


async def _finds_it_on_a_short_page(model: Model, reader: Reader, record: Record, hits: list[View | None]) -> None:
    """A limit counts the matches, and not the records that are looked at. The record is neither first nor last."""
    size, query = paging.size_slot(reader.form), next(iter(reader.keys))
    if not (size and size.takes(1) and hits and (whole := hits[0])):
        return
    around = [await model.create(record.kind, record.parent), *model.neighbors(record)[:1]]
    asked = {query: whole.result.call.arguments.get(query.name)}
    # The later record may have taken its place, as a correction does.
    if not ((whole := await model.view(reader, record, asked)) and whole.shows(record)):
        return
    page = await model.view(reader, record, {**asked, size: 1})
    # A hit may have no word of ours but the one that was asked for, which a miss can echo too.
    miss = await model.view(reader, record, {query: ABSENT, size: 1}) if page and not page.tokens else None
    if page and miss and page.result.worked and page.times(record.marker) <= miss.times(ABSENT):
        found, message = has(max(whole.tokens_of(record))), "It cuts its records to the limit before it searches them."
        results, records = [checked(whole, found), checked(page, found)], [record, *filter(None, around)]
        await accuse(model, rules.wrong_listing, reader.form.operation.name, message, results, records)


async def _counts_its_matches(model: Model, reader: Reader, record: Record) -> None:
    """Where the same tool lists all records without a query."""
    plain = (own for own in model.lists_of(record.kind) if own.form is reader.form)
    if (whole := next(plain, None)) and (listing := await Listing.of(model, whole, record.kind)):
        await counts_all_for_a_query(listing, {next(iter(reader.keys)): record.marker})


async def _keeps_to_its_filters(model: Model, reader: Reader, record: Record) -> None:
    """A hit is left out when an argument that is named after one of its fields has another record's value."""
    slots = (
        slot
        for slot in reader.form.optional
        if slot not in reader.keys and field_hints.NARROWS.search(slot.field.prose)
        if not field_hints.says_who_calls(slot.field)
    )
    fields = [(slot, own) for slot in slots if (own := with_stem(record.values, slot.stem)) and own.shape == "text"]
    other = await model.create(record.kind, record.parent) if fields and not reader.form.operation.action else None
    for slot, field in fields if other else ():
        assert other
        if other.values.get(field) == record.values[field]:
            continue
        ours, theirs = [await model.view(reader, record, {slot: own.values.get(field)}) for own in (record, other)]
        words = ours.tokens_of(record) & theirs.tokens if ours and theirs and field in other.values else set()
        if ours and theirs and words:
            results = [checked(ours, has(max(words))), checked(theirs, lacks(max(words)))]
            message, tool = (
                f"Filtered by `{slot.name}`, it finds a record that doesn't match.",
                reader.form.operation.name,
            )
            await accuse(model, rules.argument_ignored, tool, message, results, [record, other], name="filters")
            return


async def _looks_where_it_says(model: Model, reader: Reader, record: Record, views: dict[Slot, View | None]) -> None:
    """Each field that its description lists beside one that it does search."""
    said = (next(iter(reader.keys)).field.prose, reader.form.operation.said)
    openings = (
        re.split(r"(?i)[.;]|\b(?:returns?|but|not|except|with|showing|order\w*|sorted)\b", own)[0] for own in said
    )
    listed = re.search(r"\w+(?:, \w+)*,? (?:and|or) \w+", re.sub(r"\b(an?|the|its|their) ", "", ". ".join(openings)))
    named = [
        slot
        for slot in views
        if listed and not slot.is_made_up and promises.beginnings(slot.field.head) & promises.beginnings(listed[0])
    ]
    found = next((view for slot in named if (view := views[slot]) and view.shows(record)), None)
    for slot in named if found else ():
        if found and (view := views[slot]) and view.result.worked and not view.shows(record):
            if not (evidence := found.tokens_of(record) - tokens_in(view.result.call.arguments)):
                return
            results = [checked(found, has(max(evidence))), checked(view, has(max(evidence)), within=LAG_SECONDS)]
            message = f"It says that it searches `{slot.name}`, but doesn't find a word from there."
            await accuse(model, rules.wrong_listing, reader.form.operation.name, message, results, [record])


SEARCH = Property(
    name="search",
    holds_when="A search finds stored text with quotes, brackets, a percent sign or an accent in it. It finds every "
    "match, also with a small limit, looks at the fields that it names, keeps to its filters, and ignores letter case "
    "if it says so, or as a flag tells it to.",
    applies_to=subjects(searches),
    experiment=experiment(_search_for_awkward_text),
    rule=rules.wrong_listing,
    other_rules=(rules.query_injection, rules.search_wildcard, rules.argument_ignored),
    surroundings=("isolated",),
    look_alikes=("a fuzzy search", "a query that is described as a regular expression or another syntax"),
)
