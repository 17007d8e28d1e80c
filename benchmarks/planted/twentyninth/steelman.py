"""Argument maps for thinking a decision through: in memory, dotted outline ids and Markdown replies."""

import re
from collections import Counter
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "sources_shared": (["cite", "examine"], "A source cited for one thesis shows on every other thesis too."),
    "concede_takes_siblings": (["concede"], "Conceding an argument also removes the others under the same claim."),
    "cite_twice": (["cite"], "Citing the same source again lists it twice, though the call is idempotent."),
    "depth_ignored": (["unfold"], "depth is ignored and the whole tree is shown."),
    "search_is_regex": (["scour"], "The text is read as a regular expression, so text with brackets is not found."),
    "weigh_counts_nested": (["weigh"], "Arguments at every depth are added up, not only the direct ones."),
}
server = Server("steelman", FAULTS, "Map the arguments for and against a thesis. Held in memory only, until exit.")
ID = string("A claim's outline number, such as 1 or 1.2", pattern="^[0-9]+(\\.[0-9]+)*$")
TEXT = string("The claim, in a sentence", minLength=1, maxLength=1000)
SIDE = string("Whether it supports or opposes the claim above it", enum=["pro", "con"])
WEIGHT = integer("How much it matters, from 0 to 10", minimum=0, maximum=10)
claims: dict[str, Json] = {}
issued: Counter[str] = Counter()
no_sources: list[str] = []


def load(id: str) -> Json:
    if id not in claims:
        raise Refusal(f"There is no claim {id}.")
    return claims[id]


def below(id: str) -> list[str]:
    found = [other for other in claims if other.startswith(f"{id}.")]
    return sorted(found, key=lambda other: [int(part) for part in other.split(".")])


def line(id: str) -> str:
    claim = claims[id]
    label = f"{claim['side']}, weight {claim['weight']}" if "side" in claim else "thesis"
    return f"- **{id}** ({label}) {claim['text']}"


@server.tool("State a new thesis, the top of a map.", ADDS, text=TEXT)
def posit(text: str) -> str:
    issued[""] += 1
    id = str(issued[""])
    claims[id] = {"text": text, "sources": no_sources if server.fault("sources_shared") else []}
    return f"Posited thesis **{id}**."


@server.tool(
    "Add an argument under a thesis or under another argument.",
    ADDS,
    parent=ID,
    side=SIDE,
    text=TEXT,
    weight=WEIGHT | {"default": 5},
)
def adduce(parent: str, side: str, text: str, weight: int) -> str:
    load(parent)
    issued[parent] += 1
    id = f"{parent}.{issued[parent]}"
    claims[id] = {"text": text, "side": side, "weight": weight, "sources": []}
    return f"Adduced argument **{id}**."


@server.tool(
    "Change only the fields given. A thesis has no side or weight.",
    IDEMPOTENT,
    id=ID,
    text=TEXT,
    side=SIDE,
    weight=WEIGHT,
)
def hone(id: str, **changes: Any) -> str:
    claim = load(id)
    if changes.keys() - claim.keys():
        raise Refusal(f"Claim {id} is a thesis, so it has no side or weight.")
    claim.update(changes)
    return line(id)


@server.tool(
    "Attach a source to one claim, unless it is already there.",
    ADDS | {"idempotentHint": True},
    id=ID,
    source=string("A book, paper or other reference", minLength=1),
)
def cite(id: str, source: str) -> str:
    sources = load(id)["sources"]
    if source not in sources or server.fault("cite_twice"):
        sources.append(source)
    return f"Claim **{id}** cites {source}"


@server.tool("Show one claim and its sources.", READS, id=ID)
def examine(id: str) -> str:
    sources = load(id)["sources"]
    return "\n".join([line(id), "", f"### Sources ({len(sources)})", *(f"- {source}" for source in sources)])


@server.tool("List every thesis, oldest first.", READS)
def theses() -> str:
    return "\n".join(line(id) for id in claims if "." not in id) or "_No theses yet._"


@server.tool(
    "Show a claim and the arguments under it, as an outline.",
    READS,
    id=ID,
    depth=integer("Show only this many levels under the claim", minimum=0),
)
def unfold(id: str, depth: int | None = None) -> str:
    load(id)
    levels = {other: other.count(".") - id.count(".") for other in [id, *below(id)]}
    if depth is not None and not server.fault("depth_ignored"):
        levels = {other: level for other, level in levels.items() if level <= depth}
    return "\n".join("  " * level + line(other) for other, level in levels.items())


@server.tool("Find the claims that contain some text, in any case.", READS, text=string("Literal text", minLength=1))
def scour(text: str) -> str:
    pattern = text if server.fault("search_is_regex") else re.escape(text)
    found = [id for id, claim in claims.items() if re.search(pattern, claim["text"], re.IGNORECASE)]
    return "\n".join(map(line, found)) or "_No claims match._"


@server.tool("Add up the weights of the arguments directly under a claim. Deeper ones do not count.", READS, id=ID)
def weigh(id: str) -> str:
    load(id)
    totals: Counter[str] = Counter()
    for other in below(id):
        if other.rpartition(".")[0] == id or server.fault("weigh_counts_nested"):
            totals[claims[other]["side"]] += claims[other]["weight"]
    return f"**Pro:** {totals['pro']}\n**Con:** {totals['con']}\n**Net:** {totals['pro'] - totals['con']}"


@server.tool("Remove a claim and the arguments under it. Other claims keep their numbers.", CHANGES, id=ID)
def concede(id: str) -> str:
    load(id)
    top = id.rsplit(".", 1)[0] if server.fault("concede_takes_siblings") else id
    for other in {id, *below(top)}:
        del claims[other]
    return f"Conceded **{id}**."


server.serve()
