"""Whether a ranked search has the best match first, also when it is asked for only one."""

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import expecting_order
from mcp_critic.probes.behavior.properties.state.shared import body_of, experiment, searches, subjects
from mcp_critic.probes.state import paging
from mcp_critic.probes.state.claims import accuse, checked, has, note_held
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record
from mcp_critic.probes.state.snapshots import Reader, View

_BEST_FIRST = lazy(
    r"(?i)\b(best|closest|most (similar|relevant))( match(es)?| results?| ones?)? first|"
    r"\b(rank|sort|order)ed by (\w+ )?(relevance|similarity)(?! (and|or)\b|,| ?[*+])"
)
_WORDS = ("walnut", "harbor", "violin")
_OTHER_WORDS = ("pepper", "candle")


async def _store_three(model: Model, kind: Kind) -> list[Record]:
    """Alike in all else. The second has all the words of the query, and the others have one."""
    body, records = body_of(kind), list[Record]()
    for words in ((_WORDS[0], *_OTHER_WORDS), _WORDS, (_WORDS[0], *_OTHER_WORDS[::-1])):
        marker = model.caller.new_marker()
        text = " ".join([model.token(marker), *words])
        same = {slot: own for record in records[:1] for slot, own in record.values.items() if slot.shape != "text"}
        parent = records[0].parent if records else None
        if not (body and body.takes(text) and (made := await model.create(kind, parent, same | {body: text}, marker))):
            return []
        made.is_intact = False
        records.append(made)
    return records


def _order(view: View, records: list[Record]) -> list[Record]:
    text = view.result.reply.text.casefold()
    return sorted(filter(view.shows, records), key=lambda record: text.find(record.marker))


async def _rank(model: Model, reader: Reader) -> None:
    assert reader.kind
    query, operation = next(iter(reader.keys)), reader.form.operation
    asked = {query: " ".join(_WORDS)}
    if not (query.takes(asked[query]) and (records := await _store_three(model, reader.kind))):
        return
    best = records[1]
    if not ((whole := await model.view(reader, best, asked)) and len(order := _order(whole, records)) == len(records)):
        return
    if order[-1] is best and _BEST_FIRST.search(operation.said):
        message = "It says that the best match comes first, but the only record with all the words comes last."
        results = [checked(whole, expecting_order(whole, best, order[0]))]
        await accuse(model, rules.wrong_listing, operation.name, message, results, records)
    size = paging.size_slot(reader.form)
    if order[0] is not best or not (size and size.takes(1)):
        return
    page, found = await model.view(reader, best, {**asked, size: 1}), has(max(whole.tokens_of(best)))
    if page and page.shows(best):
        await note_held(model, operation.name, [checked(whole, found), checked(page, found)], "sorting")
    elif page and len(_order(page, records)) == 1:
        message = f"It cuts the matches to `{size.name}` before it ranks them, and so misses the best."
        results = [checked(whole, expecting_order(whole, best, order[1])), checked(page, found)]
        await accuse(model, rules.wrong_listing, operation.name, message, results, records)


RANKING = Property(
    name="ranking",
    holds_when="A search that is said to have the best match first doesn't have it last. Asked for one match, a "
    "ranked search gives the one that it has first among several.",
    applies_to=subjects(searches),
    experiment=experiment(_rank),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a rank that also goes by age or importance", "a search that needs all of its words"),
)
