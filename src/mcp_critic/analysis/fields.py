"""One scalar among a tool's arguments, and the role that its name and description give it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location
from mcp_critic.model.vocabulary import JsonObject

if TYPE_CHECKING:
    from mcp_critic.analysis.operations import Operation

IDS = frozenset({"id", "uuid", "guid", "uid", "handle"})
NAMES = frozenset({"name", "key", "slug", "title", "label", "identifier"})
FOLDER_WORDS = frozenset({"dir", "directory", "folder", "cwd", "root", "workspace", "workdir"})
FILE_WORDS = frozenset({"path", "file", "filename", "filepath"})
REPOSITORY_WORDS = frozenset({"repo", "repository", "git"})
OUTPUT_WORDS = frozenset({"output", "out", "destination", "dest", "dst", "new", "save"})
ENDS_OF_A_MOVE = frozenset({"source", "src", "from", "to", "target", "input"}) | OUTPUT_WORDS
CLASSES = frozenset({"type", "kind", "status", "state", "role", "category", "mode", "level", "priority", "severity"})
"""The last words of fields that usually have a few values to choose from."""
_A_FOLDERS_NAME = lazy(r"(?i)(the )?((\w+ )?folder name|name of the (\w+ )?folder)\W*")
_NOT_A_FILE = lazy(r"\b(json ?path|xpath|dot.notation|(api|url|endpoint|request) path|route)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Field:
    """One scalar in an operation's arguments."""

    operation: "Operation"
    location: Location
    schema: JsonObject
    kind: str
    """Its JSON type."""
    prose: str
    """What the descriptions say about it."""
    siblings: tuple[str, ...] = ()

    @cached_property
    def _names(self) -> list[str]:
        return [step for step in self.location if isinstance(step, str)]

    @property
    def name(self) -> str:
        return self._names[-1] if self._names else ""

    @cached_property
    def words(self) -> list[str]:
        """The words of its name, in the singular. There is always one."""
        named = [word for word in stems(self.name) if not word.isdecimal()] or [""]
        return [*named[:-1], "base64"] if self.name.lower().endswith("base64") else named

    @property
    def head(self) -> str:
        """The word that says what it is: in taskId, id."""
        return self.words[-1]

    @cached_property
    def parent_words(self) -> list[str]:
        return stems(self._names[-2]) if self._names[1:] else []

    @property
    def is_free_string(self) -> bool:
        """A string that no enum restricts."""
        return self.kind == "string" and "enum" not in self.schema

    @property
    def is_reference(self) -> bool:
        return self.head in IDS

    @cached_property
    def is_path(self) -> bool:
        """Whether it names a file or a folder."""
        head, about = self.head, {*self.operation.nouns, *stems(self.prose)[:12]}
        if _NOT_A_FILE.search(self.prose) or head in ("id", "type", "format", "pattern"):
            return False
        # A folder of notes or mail is a label.
        is_about_files = not self.operation.nouns.isdisjoint(FILE_WORDS | FOLDER_WORDS)
        if _A_FOLDERS_NAME.fullmatch(self.prose) and not is_about_files:
            return False
        if head in FILE_WORDS | FOLDER_WORDS or (head == "name" and not FILE_WORDS.isdisjoint(self.words)):
            return True
        may_be_one = head in ENDS_OF_A_MOVE | REPOSITORY_WORDS | {"image", "database", "db", "pdf", "project"}
        said_to_be = about & {"path", "directory", "folder"} or (head in ENDS_OF_A_MOVE and "file" in about)
        return may_be_one and bool(said_to_be)

    @cached_property
    def is_sql(self) -> bool:
        about = f"{self.prose} {self.operation.description} {self.operation.name}"
        return "sql" in self.words or (self.head in ("query", "statement") and "sql" in about.lower())
