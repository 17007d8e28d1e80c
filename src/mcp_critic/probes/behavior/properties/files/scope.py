"""Which parts of a file a call names. Wherever its arguments can be read in two ways, both count as named."""

import re
from datetime import UTC, datetime
from functools import cached_property

from mcp_critic.model.names import stems
from mcp_critic.model.outlines import Outline, Part, PartKind, lost
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.files.intent import Intent, box_of

_METADATA = frozenset({"frontmatter", "matter", "metadata", "property", "tag"})
_REARRANGING = frozenset(
    {"row", "column", "col", "sheet", "sort", "move", "cut", "shift", "split", "fill", "import", "transform"}
    | {"insert", "delete", "remove"}
)
_OF_THE_PAGE = lazy(r"header|footer|watermark|page", re.IGNORECASE)
_MERGES = lazy(r"merg|preserv|keep|other (keys|fields|properties)", re.IGNORECASE)
_PLACES = ("", "table", "slide", "header", "footer")


class Scope:
    """What one call may change in one file."""

    def __init__(self, intent: Intent, before: Outline, after: Outline) -> None:
        self.intent = intent
        self._before = before
        self._after = after

    @cached_property
    def is_narrow(self) -> bool:
        """Whether it says where in the file it works. If not, all of the file is its to change."""
        intent = self.intent
        if self._sheets:
            return bool(self._named_sheets or intent.boxes or intent.adds)
        if "column" in intent.words:
            return False
        if intent.adds or intent.seeks_a_passage:
            return True
        has_survivors = not {*self._texts_after}.isdisjoint(part.value for part in self._before.parts.values())
        is_counted = intent.positions and (intent.counts_units or has_survivors)
        return not intent.passages and bool(is_counted or self._headings or self._keys or self._is_of_metadata)

    def unnamed_losses(self) -> list[str]:
        """The parts that are gone or different, and that the call didn't name."""
        losses = lost(self._before, self._after) if self.is_narrow else []
        return [name for name in losses if not self._names(name, self._before.parts[name])]

    def _names(self, name: str, part: Part) -> bool:
        if part.kind in ("other", "bytes"):
            return True
        if self._sheets:
            return self._names_in_workbook(part)
        if part.kind in ("front matter", "spelling"):
            return self._is_a_timestamp(name) or self._names_in_front_matter(part)
        if part.kind == "key":
            return self._names_key(part)
        return part.kind != "line endings" and self._names_text(part)

    def _names_key(self, part: Part) -> bool:
        if self._keys.intersection(part.about.split(".")) or not (self._keys or self.intent.adds):
            return True
        # An insertion or a removal renumbers the items of a list, and may fill what was empty.
        is_in_a_list = re.search(r"\.\d", part.about) is not None
        return (is_in_a_list and self._has_only_moved(part)) or (
            self.intent.adds and part.value in ("{}", "[]", "null")
        )

    def _names_text(self, part: Part) -> bool:
        intent, after = self.intent, self._texts_after
        if part.kind == "format" and not any(part.about == text or part.about in text.split() for text in after):
            # It went with its text, which is judged by itself.
            return True
        if part.kind == "text" and intent.adds and any(part.value in text for text in after):
            return True
        if part.holder in ("header", "footer"):
            return bool(_OF_THE_PAGE.search(f"{intent.operation.name} {intent.operation.description}"))
        if part.holder == "table" and intent.words & {"table", "cell", "row"}:
            return not intent.adds or bool(intent.numbers)
        own = part.about if part.kind == "format" else part.value
        if any(own in text.split() or text in own for text in intent.texts if len(text) > 3):
            return not (intent.adds and part.kind == "text")
        if part.holder in self._headings and not intent.adds:
            return True
        # A slide's placeholder is filled whether the tool says add or set.
        return part.position in intent.positions and (
            not intent.adds or part.holder == "slide" or part.kind == "format"
        )

    def _is_a_timestamp(self, name: str) -> bool:
        return name in self._after.parts and datetime.now(UTC).date().isoformat() in self._after.parts[name].value

    def _names_in_front_matter(self, part: Part) -> bool:
        """To a tool that counts lines, or that puts text on top, front matter is just more lines."""
        intent = self.intent
        if intent.positions or "---" in self._texts_after:
            return True
        if part.about and {*intent.members, *intent.texts, *intent.words} & {part.about, *stems(part.about)}:
            return True
        if not self._is_of_metadata or intent.adds or "merge" in intent.omitted:
            return False
        # "Set the front matter" can mean all of it, unless the call names one field.
        is_of_all = bool(intent.words & {"frontmatter", "matter", "metadata"}) and not intent.members & {"key", "field"}
        sets = intent.removes or intent.operation.verb in ("set", "write", "put", "replace")
        is_whole = is_of_all and sets and not _MERGES.search(intent.operation.description)
        is_gone = not any(other.about == part.about for other in self._parts(self._after, "front matter"))
        return is_gone and (is_whole or intent.replaces_all)

    def _names_in_workbook(self, part: Part) -> bool:
        intent = self.intent
        own = self._named_sheets or self._sheets[: 2 if intent.numbers else 1]
        if part.holder not in own:
            follows = part.kind == "formula" and any(sheet in part.value for sheet in own)
            return follows or (not self._named_sheets and part.value in intent.texts)
        if part.kind == "sheet":
            return not (intent.adds or intent.boxes)
        if intent.boxes:
            cell = box_of(part.about)
            if not cell or intent.replaces_all or intent.words & _REARRANGING:
                return True
            return any(box[0] <= cell[0] <= box[2] and box[1] <= cell[1] <= box[3] for box in intent.boxes)
        # Numbers may say where a value goes, and so may a default.
        is_placed = (intent.numbers and intent.candidate.markers) or intent.omitted & {"cell", "range", "at", "start"}
        return not intent.adds or bool(is_placed) or part.kind != "cell" or self._has_only_moved(part)

    def _has_only_moved(self, part: Part) -> bool:
        before, after = (
            sum((other.holder, other.value) == (part.holder, part.value) for other in self._parts(outline, part.kind))
            for outline in (self._before, self._after)
        )
        return after >= before

    @staticmethod
    def _parts(outline: Outline, kind: PartKind) -> list[Part]:
        return [part for part in outline.parts.values() if part.kind == kind]

    @cached_property
    def _texts_after(self) -> list[str]:
        return [part.value for part in self._parts(self._after, "text")]

    @cached_property
    def _sheets(self) -> list[str]:
        return [part.value for part in self._parts(self._before, "sheet")]

    @cached_property
    def _named_sheets(self) -> list[str]:
        """By their own names, or by a table's."""
        said = {text.partition("!")[0].strip("='") for text in self.intent.texts}
        return [
            sheet
            for sheet in self._sheets
            if sheet in said or any(f"the table {name} of {sheet}" in self._before.parts for name in said)
        ]

    @cached_property
    def _headings(self) -> set[str]:
        holders = {part.holder for part in self._before.parts.values()} - {*_PLACES}
        return holders & {text.strip("# ") for text in self.intent.texts}

    @cached_property
    def _keys(self) -> set[str]:
        """For a data file: the names in its arguments, where it has an argument for a key, or data to merge."""
        intent = self.intent
        is_keyed = any({"key", "pointer", "jsonpath"} & {*stems(name)} for name in intent.members)
        is_at_the_root = not {"$", "", "/", "."}.isdisjoint(intent.texts)
        merges_data = intent.texts and intent.words & {"merge", "patch"}
        if not (self._parts(self._before, "key") and (is_keyed or merges_data)) or is_at_the_root:
            return set()
        return {*intent.members, *(word for text in intent.texts for word in re.findall(r"\w+", text))}

    @property
    def _is_of_metadata(self) -> bool:
        return bool(self._parts(self._before, "front matter") and _METADATA & self.intent.operation.nouns)
