"""What the readers show of our records at one time, and the difference that a call makes to that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from mcp_critic.analysis.entries import CURRENCY, WORD_MEMBER, Entry, document_of, entries
from mcp_critic.model.cases import Expectation, as_template
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location, scalars
from mcp_critic.probes.arguments.memory import json_path
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.records import Kind, Record, Reference, is_a_moment, marker_of, tokens_in
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem

_SMALL = 40
_SHORTEST_WINDOW = 5
_AMOUNT = lazy(rf"{CURRENCY}(-?\d[\d.,]{{0,30}})(?: ?[^\d\s]{{1,4}})?")
_A_HISTORY = lazy(r"(?i)histor|audit|revisions|versions|previous|activity|events|changes")
_CURSOR = lazy(r"cursor|page.?token|continuation|^next.?(token|page|key|after)?$|^(start.?)?after$", re.IGNORECASE)


@dataclass(eq=False)
class Reader:
    """An operation that shows records: all of them, or those that belong to a key."""

    form: Form
    kind: Kind | None = None
    """That of the record whose keys it takes."""
    keys: dict[Slot, Reference] = field(default_factory=dict)
    extra: dict[Slot, Any] = field(default_factory=dict)
    """What makes it show as much as it can."""
    shows: set[Kind] = field(default_factory=set)
    searches: bool = False
    tells_ids: bool = False
    """Whether it labels them as such, in prose."""

    def __repr__(self) -> str:
        return repr(self.form)


@dataclass(eq=False)
class View:
    """One reply of a reader."""

    reader: Reader
    record: Record | None
    """The one that it was asked about."""
    result: Result

    @cached_property
    def tokens(self) -> set[str]:
        """An echo of the arguments doesn't count, nor does a cursor that names the next record."""
        if not self.result.worked:
            return set()
        reply = self.result.reply
        asked = [value for name, value in self.result.call.arguments.items() if not _is_a_cursor((name,))]
        members = list(scalars(document_of(reply))) if self.reader.form.optional else []
        if ahead := tokens_in([value for at, value in members if _is_a_cursor(at)]):
            ahead -= tokens_in([value for at, value in members if not _is_a_cursor(at)])
        return tokens_in(reply.spellings) - tokens_in(asked) - ahead

    @cached_property
    def entries(self) -> list[Entry]:
        return entries(self.result.reply) if self.result.worked else []

    @cached_property
    def _tokens_by_marker(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for token in self.tokens:
            found.setdefault(marker_of(token), []).append(token)
        return found

    @property
    def markers(self) -> set[str]:
        return {*self._tokens_by_marker}

    @property
    def may_have_a_past(self) -> bool:
        """Whether it may show old values as part of a record's history. In a calendar, events are the records."""
        nouns = {noun for kind in self.reader.shows if not kind.parent for noun in kind.nouns}
        return any(nouns.isdisjoint(stems(word)) for word in _A_HISTORY.findall(self.result.reply.text))

    def has_as_an_event(self, record: Record) -> bool:
        """Whether its entry is in a list of what has happened, and not one of such records."""
        steps = entry.location if (entry := self.entry(record)) else ()
        names = [step for step in steps if isinstance(step, str) and record.kind.nouns.isdisjoint(stems(step))]
        return any(map(_A_HISTORY.search, names))

    def tokens_of(self, record: Record) -> set[str]:
        return set(self._tokens_by_marker.get(record.marker, ()))

    def shows(self, record: Record) -> bool:
        return record.marker in self._tokens_by_marker

    def times(self, token: str) -> int:
        """How often its text has that word."""
        return self.result.reply.text.casefold().count(token)

    def entry(self, record: Record) -> Entry | None:
        """The one that shows most of the record. Others only mention it."""
        about = [entry for entry in self.entries if _is_about(entry, record)] if self.shows(record) else []
        return max(about, key=lambda entry: (entry.text.count(record.marker), len(entry.members)), default=None)

    def has_as_an_item(self, record: Record) -> bool:
        """Whether the record is in a list, of JSON or with bullets, which could hold others."""
        entry, lines = self.entry(record), self.result.reply.text.casefold().splitlines()
        has_a_bullet = any(record.marker in line and line.lstrip()[:2] in ("- ", "* ", "• ", "1.") for line in lines)
        return has_a_bullet or bool(entry and any(isinstance(step, int) for step in entry.location))

    def member(self, record: Record, stem: str) -> "Member | None":
        """The record's member of that name."""
        members = entry.members.items() if (entry := self.entry(record)) else ()
        named = [(at, value) for at, value in members if at[0] != WORD_MEMBER and stem_of(str(at[-1])) == stem]
        named = [(at, value) for at, value in named if entry and not entry.holds_for_another(at, record.marker)]
        if entry and not (named or entry.is_json):
            # In prose, a number may follow its name with no colon between.
            named = [
                ((stem,), value)
                for value in re.findall(rf"\b{re.escape(stem)} (\d[\d.]*\d|\d)(?![\w,/-]\d|\w)", entry.text)
            ]
        # Of several at one depth, as one for each environment, we can't tell which is meant.
        outermost = [(at, value) for at, value in named if len(at) == min(len(own) for own, _ in named)]
        return Member(self, record, *outermost[0]) if len(outermost) == 1 else None


def _is_a_cursor(at: Location) -> bool:
    return bool(at) and all(isinstance(step, str) for step in at) and bool(_CURSOR.search(str(at[-1])))


def _is_about(entry: Entry, record: Record) -> bool:
    """Not an object that only has it in a text with several records, such as a table."""
    if not entry.is_json or record.marker not in entry.text:
        return record.marker in entry.text
    own = {each.marker for each in record.lineage}
    return any(record.marker in found and own.issuperset(found) for found in entry.markers)


@dataclass(frozen=True)
class Member:
    """One value in a record's entry."""

    view: View
    record: Record
    location: Location
    value: Any

    @property
    def is_json(self) -> bool:
        entry = self.view.entry(self.record)
        return bool(entry and entry.is_json)

    @property
    def stem(self) -> str:
        return "" if self.location[0] == WORD_MEMBER else stem_of(str(self.location[-1]))

    @property
    def given(self) -> Slot | None:
        """The argument of ours that it shows. A flag or a small number could be anything, unless its name agrees."""
        for slot, value in self.record.values.items():
            is_distinct = isinstance(value, str) or (type(value) in (int, float) and value > _SMALL)
            # In an object from names to numbers, the member has no name but the record's.
            is_distinct |= slot.shape == "number" and self.location == ("value",) and self._is_under_its_name
            # In prose, yes and no may be in any language.
            is_it = self.equals(value) or (slot.shape == "flag" and not self.is_json)
            if is_it and (is_distinct or with_stem([slot], self.stem)):
                return slot
        return None

    @property
    def _is_under_its_name(self) -> bool:
        entry = self.view.entry(self.record)
        return bool(entry and entry.is_json and "" in entry.node)

    def equals(self, value: Any) -> bool:
        """Apart from how it is written."""
        ours, theirs = str(value).casefold(), str(self.value).casefold()
        if isinstance(value, bool):
            return theirs in (("true", "1", "yes") if value else ("false", "0", "no"))
        if isinstance(value, int | float) and (found := _AMOUNT.fullmatch(theirs)):
            spellings = (found[1].replace(",", ""), found[1].replace(".", "").replace(",", "."))
            return any(own.count(".") < 2 and float(own) == value for own in spellings[: 1 + ("," in found[1])])
        return ours == theirs or (is_a_moment(ours) and ours[:10] == theirs[:10])

    def has_lost_the_fraction_of(self, value: Any) -> bool:
        """Prose may show a number with fewer digits than it has, but then with no zeros in their place."""
        has_decimals = self.is_json or bool(re.search(r"\d[.,]00?(?!\d)", str(self.value)))
        return has_decimals and isinstance(value, float) and self.equals(int(value))

    def expecting(self, value: Any) -> Expectation:
        """That the member has `value`."""
        about = self.record.marker
        if self.is_json:
            return Expectation(about=about, path=json_path(self.location), equals=as_template(value))
        if (entry := self.view.entry(self.record)) and self.location[0] in dict(entry.cells):
            return Expectation(about=about, matches=rf"\|[ *`]*{re.escape(str(value))}[ *`]*\|", ignore_case=True)
        label = "" if self.location[0] == WORD_MEMBER else rf"{re.escape(str(self.location[0]))}\W+{CURRENCY}"
        # A 0 may be written as 0.0, and is not the start of 0.5.
        pattern = rf"(?<!\w){label}{re.escape(str(value))}(?!\w|(?<=\d)\.\d*[1-9])"
        return Expectation(about=about, matches=pattern, ignore_case=True)


@dataclass(frozen=True)
class Difference:
    """A member that is no longer as it was."""

    old: Member
    after: View
    new: Any

    @property
    def now(self) -> Member:
        return replace(self.old, view=self.after, value=self.new)

    @property
    def is_of_the_data(self) -> bool:
        """Not a count, a version or a time, which a server may keep up by itself."""
        values = (self.old.value, self.new)
        return bool(self.old.given) or not any(re.search(r"\d", str(value)) for value in values)


class Snapshot(list[View]):
    """The views at one time."""

    def tokens_of(self, record: Record) -> set[str]:
        return {token for view in self for token in view.tokens_of(record)}

    def showing(self, record: Record) -> list[View]:
        """Those that were asked about it come first, since no page of theirs can be full."""
        return sorted((view for view in self if view.shows(record)), key=lambda view: view.record is not record)

    def twin_of(self, view: View) -> View | None:
        return next((own for own in self if own.reader is view.reader and own.record is view.record), None)


@dataclass(frozen=True)
class Loss:
    """A word of a record that a view showed before a call, and that none shows after it."""

    record: Record
    token: str
    before: View
    after: View


def _has_scrolled_past(before: View, after: View, record: Record) -> bool:
    """Whether it was last in a list of the most recent things, which is as long as it was."""
    for entry in before.entries if not before.tokens_of(record) <= after.tokens else ():
        *path, index = entry.location or [""]
        if record.marker in entry.text and isinstance(index, int) and index >= _SHORTEST_WINDOW - 1:
            lengths = [sum(list(own.location[:-1]) == path for own in view.entries) for view in (before, after)]
            is_gone = not any(record.marker in own.text for own in after.entries if list(own.location[:-1]) == path)
            if lengths[0] == lengths[1] == index + 1 and is_gone:
                return True
    return False


@dataclass(frozen=True)
class Change:
    """One call, between two snapshots."""

    before: Snapshot
    values: dict[Slot, Any]
    result: Result
    after: Snapshot

    def pairs(self, record: Record) -> Iterator[tuple[View, View]]:
        """Each view that showed the record, with the same view afterwards."""
        for view in self.before.showing(record):
            if twin := self.after.twin_of(view):
                yield view, twin

    def losses(self, record: Record) -> list[Loss]:
        """A search is no witness, since its index may lag, unless there is no other."""
        pairs = [pair for pair in self.pairs(record) if not _has_scrolled_past(*pair, record)]
        pairs = [pair for pair in pairs if not pair[0].reader.searches] or pairs
        # It may have moved to where another view shows it.
        arrivals = [
            view
            for view in self.after.showing(record)
            if not (old := self.before.twin_of(view)) or not old.shows(record)
        ]
        pairs = [(before, after if after.shows(record) else next(iter(arrivals), after)) for before, after in pairs]
        kept = {token for _, after in pairs for token in (*after.tokens, *tokens_in(after.result.call.arguments))}
        kept |= {token for view in arrivals for token in view.tokens}
        lost = {token: Loss(record, token, *pair) for pair in reversed(pairs) for token in pair[0].tokens_of(record)}
        # Of a text's two words, one is enough.
        return [lost[token] for token in sorted(lost.keys() - kept) if not ({f"mark{token[3:]}"} & lost.keys() - kept)]

    def gains(self) -> set[str]:
        again = (view for view in self.after if self.before.twin_of(view))
        return {token for view in again for token in view.tokens} - {
            token for view in self.before for token in view.tokens
        }

    def removes(self, record: Record) -> bool:
        """Whether some view has stopped showing it."""
        return any(not after.shows(record) for _, after in self.pairs(record))

    def differences(self, record: Record) -> list[Difference]:
        """The members that have changed, other than texts, and times that the server keeps by itself."""
        found = []
        for before, after in self.pairs(record):
            old, new = before.entry(record), after.entry(record)
            if not (old and new) or old.node == new.node:
                continue
            for location, value in old.members.items():
                member = Member(before, record, location, value)
                is_its_own_time = is_a_moment(value) and not any(map(member.equals, record.values.values()))
                # In "NAME: 3 nights", the label goes with the name.
                is_relabelled = not old.is_json and tokens_in(location[0]) and location not in new.members
                if new.members.get(location) != value and not (is_its_own_time or is_relabelled or tokens_in(value)):
                    found.append(Difference(member, after, new.members.get(location)))
        return found

    def touches(self, record: Record) -> bool:
        """Whether anything about it is shown differently, times aside."""
        # A search also finds our word in another record that the call has made.
        plain = [Snapshot(view for view in views if not view.reader.searches) for views in (self.before, self.after)]
        own = replace(self, before=plain[0], after=plain[1]) if plain[0].showing(record) else self
        is_new = any(marker_of(token) == record.marker for token in own.gains())
        has_lost_some = self.removes(record) or self.losses(record)
        return bool(is_new or has_lost_some or own.differences(record) or own.added(record))

    def added(self, record: Record) -> set[tuple[Location, Any]]:
        """The members that its entries have gained or changed to, other than times."""
        return {
            (location, value)
            for before, after in self.pairs(record)
            if (old := before.entry(record)) and (new := after.entry(record))
            for location, value in new.members.items() - old.members.items()
            if not is_a_moment(value)
        }
