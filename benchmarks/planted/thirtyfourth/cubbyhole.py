"""An in-memory scratch store for agents: labelled text in named cubbies, homely verbs and short prose replies."""

from dataclasses import dataclass, field

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "sweep_by_prefix": (["sweep"], "Cubbies whose names start with the given name are emptied too."),
    "long_text_clipped": (["stow", "unstow"], "Text is silently cut to 255 characters when it is stowed."),
    "length_as_end": (["skim"], "length is taken as the end position, so a skim from an offset is too short."),
    "rewind_to_first": (["rewind"], "Rewinding goes back to the first version instead of the one before."),
    "limit_before_match": (["rummage"], "The limit is applied before the text is matched, so matches are missed."),
    "sticker_doubles": (["stick"], "Putting on the same sticker again lists it twice."),
}
server = Server("cubbyhole", FAULTS, "Scratch space, held in memory only: all is gone when the server stops.")
WORD = "^[A-Za-z0-9][A-Za-z0-9_.-]*$"
CUBBY = string("Name of a cubby, which is a group of parcels", pattern=WORD, maxLength=64)
LABEL = string("A parcel's label, unique in its cubby", pattern=WORD, maxLength=64)
STICKER = string("A short tag", pattern=WORD, maxLength=40)


@dataclass
class Parcel:
    text: str
    earlier: list[str] = field(default_factory=list)
    stickers: list[str] = field(default_factory=list)


parcels: dict[str, Parcel] = {}


def reach(cubby: str, label: str) -> Parcel:
    if f"{cubby}/{label}" not in parcels:
        raise Refusal(f"Nothing is labelled {label} in {cubby}.")
    return parcels[f"{cubby}/{label}"]


def line(key: str) -> str:
    stickers = "".join(f" #{sticker}" for sticker in parcels[key].stickers)
    return f"- {key} ({len(parcels[key].text)} characters){stickers}"


@server.tool(
    "Put text under a label. This replaces any text there, which rewind can bring back; stickers stay.",
    IDEMPOTENT,
    cubby=CUBBY,
    label=LABEL,
    text=string("The text to keep", maxLength=100000),
)
def stow(cubby: str, label: str, text: str) -> str:
    if server.fault("long_text_clipped"):
        text = text[:255]
    parcel = parcels.setdefault(f"{cubby}/{label}", Parcel(text))
    if parcel.text != text:
        parcel.earlier.append(parcel.text)
        parcel.text = text
    return f"Stowed {label} in {cubby}."


@server.tool("Read a parcel's whole text. The parcel stays where it is.", READS, cubby=CUBBY, label=LABEL)
def unstow(cubby: str, label: str) -> str:
    return reach(cubby, label).text


@server.tool(
    "Read part of a parcel's text: up to length characters, starting at offset.",
    READS,
    cubby=CUBBY,
    label=LABEL,
    offset=integer("Characters to skip", minimum=0, default=0),
    length=integer("Characters to read", minimum=1, default=200),
)
def skim(cubby: str, label: str, offset: int, length: int) -> str:
    end = length if server.fault("length_as_end") else offset + length
    return reach(cubby, label).text[offset:end]


@server.tool(
    "Undo the latest replacement of a parcel's text, going back one version. Fails if there is no earlier one.",
    CHANGES,
    cubby=CUBBY,
    label=LABEL,
)
def rewind(cubby: str, label: str) -> str:
    parcel = reach(cubby, label)
    if not parcel.earlier:
        raise Refusal(f"{label} has no earlier version.")
    parcel.text = parcel.earlier.pop(0 if server.fault("rewind_to_first") else -1)
    return f"Rewound {label}. {len(parcel.earlier)} earlier version(s) left."


@server.tool(
    "Put a sticker on a parcel, unless it has it already.",
    ADDS | {"idempotentHint": True},
    cubby=CUBBY,
    label=LABEL,
    sticker=STICKER,
)
def stick(cubby: str, label: str, sticker: str) -> str:
    parcel = reach(cubby, label)
    if sticker not in parcel.stickers or server.fault("sticker_doubles"):
        parcel.stickers.append(sticker)
    return f"{label} has the sticker {sticker}."


@server.tool("Take a sticker off a parcel. Fails if it is not on.", CHANGES, cubby=CUBBY, label=LABEL, sticker=STICKER)
def peel(cubby: str, label: str, sticker: str) -> str:
    parcel = reach(cubby, label)
    if sticker not in parcel.stickers:
        raise Refusal(f"{label} has no sticker {sticker}.")
    parcel.stickers.remove(sticker)
    return f"Peeled {sticker} off {label}."


@server.tool(
    "Move a parcel to another cubby, with its stickers and versions. Fails if its label is taken there.",
    CHANGES,
    cubby=CUBBY,
    label=LABEL,
    to_cubby=CUBBY,
)
def shunt(cubby: str, label: str, to_cubby: str) -> str:
    reach(cubby, label)
    if f"{to_cubby}/{label}" in parcels:
        raise Refusal(f"{to_cubby} already holds {label}.")
    parcels[f"{to_cubby}/{label}"] = parcels.pop(f"{cubby}/{label}")
    return f"Shunted {label} from {cubby} to {to_cubby}."


@server.tool("Throw one parcel away, with its earlier versions.", CHANGES, cubby=CUBBY, label=LABEL)
def toss(cubby: str, label: str) -> str:
    reach(cubby, label)
    del parcels[f"{cubby}/{label}"]
    return f"Tossed {label} out of {cubby}."


@server.tool("Throw away every parcel in one cubby. Other cubbies are left alone.", IDEMPOTENT, cubby=CUBBY)
def sweep(cubby: str) -> str:
    prefix = cubby if server.fault("sweep_by_prefix") else f"{cubby}/"
    doomed = [key for key in parcels if key.startswith(prefix)]
    for key in doomed:
        del parcels[key]
    return f"Swept {len(doomed)} parcel(s) out of {cubby}."


@server.tool("List the parcels as cubby/label, with their stickers: all of them, or one cubby's.", READS, cubby=CUBBY)
def survey(cubby: str = "") -> str:
    keys = [key for key in sorted(parcels) if not cubby or key.startswith(f"{cubby}/")]
    return "\n".join([f"{len(keys)} parcel(s).", *map(line, keys)])


@server.tool(
    "Find the parcels, in any cubby, whose text contains a phrase, in any case.",
    READS,
    phrase=string("Literal text to look for", minLength=1),
    limit=integer("The most matches to show", minimum=1, maximum=100, default=10),
)
def rummage(phrase: str, limit: int) -> str:
    keys = sorted(parcels)[:limit] if server.fault("limit_before_match") else sorted(parcels)
    found = [key for key in keys if phrase.casefold() in parcels[key].text.casefold()]
    return "\n".join([f"Showing {len(found[:limit])} of {len(found)} match(es).", *map(line, found[:limit])])


server.serve()
