"""Named scratch pads where an agent keeps its working notes between sessions."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "jot_no_newline": (["jot"], "Appended text is glued to the end of the last line."),
    "swap_replaces_all": (["swap_text"], "Text that occurs several times is replaced everywhere, not refused."),
    "range_drops_last": (["view_pad"], "to_line is treated as exclusive, so the last line asked for is missing."),
    "bin_not_persisted": (["toss_pad"], "The bin is not written to disk, so it is empty after a restart."),
    "fish_out_overwrites": (["fish_out"], "Restoring a pad replaces a live pad of the same name."),
    "non_ascii_lost": (["start_pad"], "Characters outside ASCII in the text are stored as question marks."),
}
server = Server("scratchpad", FAULTS, "Pads and the bin are saved on disk, and survive restarts and context resets.")

FOLDER = Path.home() / ".agent-scratchpad"
pads: dict[str, Json] = read_json(FOLDER / "pads.json", {})
binned: dict[str, Json] = read_json(FOLDER / "bin.json", {})
PAD = string("Name of the pad", minLength=1, maxLength=100)


def pad_named(name: str) -> Json:
    if name not in pads:
        raise Refusal(f'No pad named "{name}".')
    return pads[name]


def flush() -> None:
    write_json(FOLDER / "pads.json", pads)


def lines_of(pad: Json) -> list[str]:
    return pad["text"].split("\n") if pad["text"] else []


@server.tool(
    "Start a new pad. Fails if one with that name exists.",
    ADDS,
    name=PAD,
    text=string("Initial text", default=""),
    purpose=string("What the pad is for", default=""),
)
def start_pad(name: str, text: str, purpose: str) -> str:
    if name in pads:
        raise Refusal(f'A pad named "{name}" already exists.')
    if server.fault("non_ascii_lost"):
        text = text.encode("ascii", "replace").decode()
    pads[name] = {"text": text, "purpose": purpose}
    flush()
    return f'Started pad "{name}".'


@server.tool("Append text to a pad, on a new line.", ADDS, name=PAD, text=string("Text to add", minLength=1))
def jot(name: str, text: str) -> str:
    pad = pad_named(name)
    needs_break = pad["text"] and not pad["text"].endswith("\n") and not server.fault("jot_no_newline")
    pad["text"] += f"\n{text}" if needs_break else text
    flush()
    return f'Added to "{name}", which now has {len(lines_of(pad))} line(s).'


@server.tool(
    "Read a pad, or a range of its lines.",
    READS,
    name=PAD,
    from_line=integer("First line, from 1", minimum=1, default=1),
    to_line=integer("Last line, inclusive", minimum=1),
)
def view_pad(name: str, from_line: int, to_line: int | None = None) -> str:
    lines = lines_of(pad_named(name))
    if to_line is not None and server.fault("range_drops_last"):
        to_line -= 1
    return "\n".join(lines[from_line - 1 : to_line]) or "(nothing here)"


@server.tool(
    "Replace a piece of text in a pad. Fails unless the old text occurs exactly once.",
    CHANGES,
    name=PAD,
    old=string("Exact text to replace", minLength=1),
    new=string("What to put in its place"),
)
def swap_text(name: str, old: str, new: str) -> str:
    pad = pad_named(name)
    count = pad["text"].count(old)
    if count == 0 or (count > 1 and not server.fault("swap_replaces_all")):
        raise Refusal(f"The text occurs {count} times, and must occur exactly once.")
    pad["text"] = pad["text"].replace(old, new)
    flush()
    return f'Edited "{name}".'


@server.tool("List the pads.", READS, in_bin=boolean("List the bin instead", default=False))
def overview(in_bin: bool) -> str:
    chosen = binned if in_bin else pads
    lines = [f"{len(chosen)} pad(s){' in the bin' if in_bin else ''}"]
    for name, pad in sorted(chosen.items()):
        lines.append(f"* {name} ({len(lines_of(pad))} lines)" + (f": {pad['purpose']}" if pad["purpose"] else ""))
    return "\n".join(lines)


@server.tool("Find lines that contain some text, across all pads.", READS, needle=string("Text to find", minLength=1))
def scan_pads(needle: str) -> str:
    hits = [
        f"{name}:{number}: {line}"
        for name, pad in sorted(pads.items())
        for number, line in enumerate(lines_of(pad), 1)
        if needle.casefold() in line.casefold()
    ]
    return "\n".join(hits) or "No matches."


@server.tool("Move a pad to the bin, replacing any binned pad of that name. fish_out gets it back.", CHANGES, name=PAD)
def toss_pad(name: str) -> str:
    binned[name] = pad_named(name)
    del pads[name]
    if not server.fault("bin_not_persisted"):
        write_json(FOLDER / "bin.json", binned)
    flush()
    return f'Moved "{name}" to the bin.'


@server.tool("Restore a pad from the bin. Fails if its name is in use again.", ADDS, name=PAD)
def fish_out(name: str) -> str:
    if name not in binned:
        raise Refusal(f'"{name}" is not in the bin.')
    if name in pads and not server.fault("fish_out_overwrites"):
        raise Refusal(f'A pad named "{name}" already exists.')
    pads[name] = binned.pop(name)
    flush()
    write_json(FOLDER / "bin.json", binned)
    return f'Restored "{name}".'


server.serve()
