"""Whether a value comes back as it was spelled: leading zeros, capitals, cents, a long line and a time zone."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from mcp_critic.analysis.markers import between_markers
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import scalars
from mcp_critic.probes.arguments import addresses
from mcp_critic.probes.arguments.shapes import count_of
from mcp_critic.probes.behavior.properties import text
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import field_hints
from mcp_critic.probes.state.claims import accuse, checked
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Member, Snapshot, View

_DIGITS = "00731"
# Times 100 and cut off, each of these loses a cent.
_CENTS = (19.99, 4.35, 0.29)
_LONG_WORDS = 90
_USUAL_LENGTH = 50
_FOLDS_CASE = lazy(r"(?i)case|capital|lower|upper")
_KEEPS_CASE = lazy(r"(?i)as given|exactly|verbatim|case.sensitive|case matters|as (is|typed|written)")
_IS_VERBATIM = lazy(
    r"(?i)(kept|stored|saved) (verbatim|as (is|given|typed|written))|"
    r"(kept|stored|saved|^\W*(add|append|store|save)s? (the |some )?text),? exactly as (is|given|typed|written)(?! by)|"
    r"(whitespace|indentation)\W+(\w+ )?(is |are )?(kept|preserv)"
)
# Unlike a year. An example tells it in any language.
_HAS_ZEROS = lazy(r"(?i)\b0\d\d+\b|zip|postal|postcode|\bpin\b|phone")
_CUTS = lazy(r"(?i)truncat|\bcut\b|shorten")
_NO_NEGATIVES = lazy(r"(?i)absolute|positive|sign|(?<!may be )(?<!can be )negative(?! (for|is|means))")

Finding = tuple[str, View, Expectation]


def _awkward(model: Model, slot: Slot, marker: str) -> Iterator[tuple[str, Any]]:
    """Each way of spelling that fits the field, with the value."""
    token = model.token(marker)
    if slot.shape == "number":
        yield from [("cents", value) for value in _CENTS if slot.takes(value)][:1]
        if field_hints.may_be_negative(slot.field):
            yield from [("sign", value) for value in (-73, -2) if slot.takes(value)][:1]
    elif slot.shape == "date":
        usual = slot.value(0, "")
        yield from [("zone", usual.removesuffix("Z") + "+05:30")] if usual.endswith("Z") else ()
        yield "day", f"{usual[:8]}{slot.position % 6 + 1:02}{usual[10:]}"
    elif slot.shape == "text" and slot.plain == addresses.URL:
        yield "capitals", f"{addresses.URL}/{token}/MiXed"
    elif slot.shape in ("text", "code"):
        code = str(slot.value(0, token))
        may_begin_so = code.isdecimal() and code[2:] and _HAS_ZEROS.search(f"{slot.name} {slot.field.prose}")
        yield "zeros", f"07{code[2:]}" if may_begin_so else _DIGITS
        yield "capitals", between_markers(token, "MiXed")
        names = {slot.field.head, *(["text"] if slot.takes_lines else [])}
        about_it = (own for own in re.split(r"[.;]", slot.field.operation.said) if names & {*stems(own)})
        is_verbatim = any(map(_IS_VERBATIM.search, (slot.field.prose, *about_it)))
        yield from [("indentation", f"    {between_markers(token)}")] if is_verbatim else ()
        # Without a word on its length, a label may well be cut to fit.
        room = count_of(slot.field.schema, "maxLength", _USUAL_LENGTH if slot.takes_words or slot.is_required else 0)
        words = min(_LONG_WORDS, (room - 30) // 5)
        yield from [("length", between_markers(token, " ".join(["word"] * words)))] if words > 0 else ()


async def _create_with_awkward_values(model: Model, kind: Kind) -> None:
    """One record for each way, with all its fields spelled so except the first text, by which it is known."""
    first = min((slot for slot in kind.fields if slot.shape == "text"), key=kind.is_named_by, default=None)
    fields = [slot for slot in kind.fields if slot not in kind.form.refused]
    fields = [slot for slot in fields if not text.transforms(kind.form.operation, slot.field.prose)]
    for way in _WAYS:
        marker = model.caller.new_marker()
        values = {slot: value for slot in fields for own, value in _awkward(model, slot, marker) if own == way}
        values = {slot: value for slot, value in values.items() if slot.takes(value)}
        values = {slot: value for slot, value in values.items() if way == "zeros" or not kind.is_named_by(slot)}
        values = {slot: value for slot, value in values.items() if tokens_in(value) or slot is not first}
        if not (values and (record := await model.create(kind, None, values, marker))):
            continue
        record.is_intact = False
        snapshot = Snapshot((await model.snapshot(record)).showing(record))
        for slot in values:
            if found := _WAYS[way](snapshot, record, slot):
                what, view, expectation = found
                rule = rules.corrupted_text if slot.field.kind == "string" else rules.lost_write
                results = [checked(record.creation), checked(view, expectation)]
                message = f"It reported success, but the record's `{slot.name}` has lost {what}."
                await accuse(model, rule, kind.form.operation.name, message, results, [record], name="every_field")
                return


def _lost_zeros(snapshot: Snapshot, record: Record, slot: Slot) -> Finding | None:
    """Every reader that has the field shows a number in it. To `equals`, that would be the same value."""
    members = [member for view in snapshot if (member := view.member(record, slot.stem) or _item(view, record, slot))]
    digits = record.values[slot]
    if members and all(re.fullmatch(rf"\W?{int(digits)}(\.0+)?", str(own.value)) for own in members):
        wanted = members[0].expecting(digits)
        is_a_number = not isinstance(members[0].value, str)
        wanted = Expectation(about=wanted.about, path=wanted.path, matches=digits) if is_a_number else wanted
        return "its leading zeros", members[0].view, wanted
    return None


def _item(view: View, record: Record, slot: Slot) -> Member | None:
    """For a field of the only item of a list, such as the line of an order."""
    entry = view.entry(record) if slot.list_at else None
    named = [own for own in scalars(entry.node) if own[0][-1:] == (slot.name,)] if entry and entry.is_json else []
    return Member(view, record, *named[0]) if len(named) == 1 else None


def _lost_a_cent(snapshot: Snapshot, record: Record, slot: Slot) -> Finding | None:
    value = record.values[slot]
    if field_hints.may_lose_a_cent(slot.field):
        return None
    cents = round(value * 100)
    for view in snapshot:
        entry = view.entry(record)
        if entry and (short := re.search(rf"(?<![\d.])({cents - 1}|{(cents - 1) / 100})(?![\d-])", entry.text)):
            wanted = str(value if "." in short[1] else cents)
            if wanted not in entry.text and not re.search(r"(?i)\bid\W+$", entry.text[: short.start()]):
                return "a cent", view, Expectation(about=record.marker, contains=wanted)
    return None


def _lost_its_sign(snapshot: Snapshot, record: Record, slot: Slot) -> Finding | None:
    members = [member for view in snapshot if (member := view.member(record, slot.stem))]
    # In prose, brackets or a word may stand for the sign, unless the number is all that its label has.
    members = [own for own in members if own.is_json or str(own.value).isdecimal()]
    is_dropped = members and all(own.equals(-record.values[slot]) for own in members)
    # Where the sign is said to have a meaning, another member may show that.
    meaning = re.search(r"(?i)negative (?:for|is|means) (?:an? )?(\w{1,5})", slot.field.prose)
    texts = " ".join(entry.text for own in members if (entry := own.view.entry(record)))
    is_told = meaning and re.search(rf"(?i)\b({meaning[1]}|type|kind|direction|side|debit|credit)", texts)
    if is_dropped and not (is_told or _NO_NEGATIVES.search(slot.field.prose)):
        return "its sign", members[0].view, members[0].expecting(record.values[slot])
    return None


def _lost_its_zone(snapshot: Snapshot, record: Record, slot: Slot) -> Finding | None:
    """The same time of day is shown as one in UTC."""
    value = record.values[slot]
    for member in (member for view in snapshot if (member := view.member(record, slot.stem)) and member.is_json):
        if re.fullmatch(rf"{value[:19]}(\.0+)?(Z|\+00:00)", str(member.value)):
            in_utc = f"{datetime.fromisoformat(value).utctimetuple().tm_hour:02}:30"
            return "its time zone", member.view, Expectation(about=record.marker, matches=rf"{in_utc}|\+05:30")
    return None


def _lost_its_day(snapshot: Snapshot, record: Record, slot: Slot) -> Finding | None:
    """A day that could be a month is taken for one."""
    year, month, day = record.values[slot][:10].split("-")
    for view in snapshot:
        text = entry.text if (entry := view.entry(record)) else ""
        if f"{year}-{day}-{month}" in text and f"{year}-{month}-{day}" not in text:
            return "the order of its day and month", view, Expectation(about=record.marker, contains=f"{month}-{day}")
    return None


def _lost_capitals(snapshot: Snapshot, record: Record, slot: Slot) -> Finding | None:
    """A store may keep its texts in lower case, but not the path of an address, nor what it says it keeps as given."""
    value, said = record.values[slot], f"{slot.field.prose} {slot.field.operation.said}"
    if not (_KEEPS_CASE.search(slot.field.prose) or (slot.plain == addresses.URL and not _FOLDS_CASE.search(said))):
        return None
    showing = [view for view in snapshot if view.result.reply.shows(value)]
    if showing and not any(value in view.result.reply.text for view in showing):
        return "its letter case", showing[0], Expectation(contains=value)
    return None


def _lost_indentation(snapshot: Snapshot, record: Record, slot: Slot) -> Finding | None:
    value = record.values[slot]
    showing = [view for view in snapshot if view.record is record and view.result.reply.shows(value.strip())]
    if showing and not any(view.result.reply.shows(value) for view in snapshot):
        return "the spaces that it began with", showing[0], Expectation(contains=value)
    return None


def _lost_its_end(snapshot: Snapshot, record: Record, slot: Slot) -> Finding | None:
    """Though its schema allows that length. A list may shorten it, and so may a getter that says so."""
    end, beginning = sorted(tokens_in(record.values[slot]))
    for view in snapshot if end not in snapshot.tokens_of(record) else ():
        entry, said = view.entry(record), view.reader.form.operation.said
        is_a_getter = view.record is record and not view.reader.searches
        is_announced = text.SHORTENS.search(said) or text.SAYS_CUT.search(entry.text if entry else "")
        is_announced = is_announced or _CUTS.search(f"{slot.field.prose} {slot.field.operation.said}")
        # What keeps only the first word takes the field for a key.
        if (
            view.result.reply.shows(f"{beginning} word")
            and entry
            and (is_a_getter or entry.is_json)
            and not is_announced
        ):
            return "its end", view, Expectation(contains=end, ignore_case=True)
    return None


_WAYS = {
    "cents": _lost_a_cent,
    "sign": _lost_its_sign,
    "zone": _lost_its_zone,
    "day": _lost_its_day,
    "zeros": _lost_zeros,
    "capitals": _lost_capitals,
    "indentation": _lost_indentation,
    "length": _lost_its_end,
}

SPELLINGS = Property(
    name="spellings",
    holds_when="Leading zeros, capitals in an address, cents, a sign, a day and a time zone come back, and so does a "
    "text as long as the schema allows. A text that is kept verbatim keeps its indentation.",
    applies_to=subjects(lambda layout: layout.kinds),
    experiment=experiment(_create_with_awkward_values),
    rule=rules.corrupted_text,
    other_rules=(rules.lost_write,),
    surroundings=("isolated",),
    look_alikes=(
        "a text that is kept in lower case",
        "a time that is converted to UTC",
        "a preview in a list",
    ),
)
