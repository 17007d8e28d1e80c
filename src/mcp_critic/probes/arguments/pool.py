"""What values are taken from, for as long as one pass lasts."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import PurePosixPath
from typing import Any

from mcp_critic.analysis import signs
from mcp_critic.analysis.markers import Markers
from mcp_critic.analysis.operations import Operation, description
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.verbs import Phase, turns_into_a_write
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.databases import Address
from mcp_critic.model.values import Location, table
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.arguments import ownership, paths
from mcp_critic.probes.arguments.candidates import Candidate, Choice, Constraints
from mcp_critic.probes.arguments.file_types import main_type
from mcp_critic.probes.arguments.given import GivenValues
from mcp_critic.probes.arguments.members import members
from mcp_critic.probes.arguments.memory import Memory
from mcp_critic.probes.arguments.shapes import type_of
from mcp_critic.probes.workspace.copies import copies_in, copy_name
from mcp_critic.probes.workspace.fixtures import PASSAGES, fixture_of


class ValuePool:
    """The markers, the files, the user's values and the values of earlier calls."""

    def __init__(
        self,
        seed: int,
        operations: Sequence[Operation] = (),
        *,
        only_ours: bool = False,
        values: Mapping[str, str] | None = None,
    ) -> None:
        self.only_ours = only_ours
        """Whether a write may touch only what we made, because the rest is somebody's data."""
        # What an earlier run with the same seed has left in a real store is not ours either.
        self.seed = secrets.randbits(64) if only_ours else seed
        self.markers = Markers(self.seed)
        self.memory = Memory(operations)
        self.passages = cycle(PASSAGES)
        self.main_type = main_type(operations)
        self.structures = _structures(operations)
        """By its name, each argument that is an object or a list."""
        self.working_paths: dict[tuple[str, str], str] = {}
        """A path that has worked, by the field's name and description."""
        self.accepted: dict[str, Any] = {}
        """By the field's name, a word that worked where our first choice had been refused."""
        self.takes_relative_paths = False
        """Whether a relative path has worked where an absolute one was refused."""
        self._names = Markers(self.seed + 1_000_003)
        self.own_table = self._names.new()
        """The table that our SQL creates and writes to, where the data is real."""
        self.database: Address | None = None
        """That of the seeded database which the server has."""
        self._values = GivenValues(values)
        self._given: dict[Operation, dict[Location, Any]] = {}
        self._copies: dict[str, dict[str, str]] = {}

    def guards(self, operation: Operation) -> bool:
        """Whether the operation could change somebody's data."""
        return self.only_ours and not operation.is_read_only

    def learn(self, candidate: Candidate, reply: Reply, call: int) -> None:
        """Keep what is of use in a call that worked."""
        self.memory.learn(candidate, reply, call)
        for leaf in (leaf for leaf in candidate.leaves if leaf.field.is_free_string):
            field, value = leaf.field, str(leaf.choice.value)
            if field.is_path:
                is_a_relative_file = bool(PurePosixPath(value).suffix) and not value.startswith("/")
                self.takes_relative_paths |= is_a_relative_file and candidate.was_refused_an_absolute_path(
                    field.location
                )
            elif leaf.choice.origin in ("given", "suggested") and candidate.was_refused(field.location):
                self.accepted.setdefault(field.name, value)
        for leaf in candidate.of_origin("given"):
            field = leaf.field
            if field.kind == "string" and field.is_path and not paths.takes_away(field, self.main_type):
                self.working_paths.setdefault((field.name, field.prose), leaf.choice.value)

    def learn_from_a_refusal(self, candidate: Candidate, reply: Reply) -> None:
        """An error about a missing thing has got past the words that the error before it suggested."""
        if signs.NO_SUCH_THING.search(said := reply.text[:300]):
            for leaf in candidate.of_origin("suggested"):
                if leaf.field.is_free_string and not (leaf.field.is_reference or leaf.choice.value in said):
                    self.accepted.setdefault(leaf.field.name, leaf.choice.value)

    def lessons_for(self, like: Candidate) -> set[str]:
        """The names of its fields for which another call has shown what works."""
        fields = (leaf.field for leaf in like.leaves)
        known = {*self.accepted, *self.memory.codes}
        return {own.name for own in fields if own.name in known or (own.is_path and self.takes_relative_paths)}

    def given_for(self, operation: Operation) -> dict[Location, Any]:
        """The user's values that this operation is sent."""
        if operation not in self._given:
            self._given[operation] = {
                location: value
                for location, (value, is_for_this_tool) in self._values.of(operation).items()
                if self._may_send(operation, location, value, is_for_this_tool=is_for_this_tool)
            }
        return self._given[operation]

    def _may_send(self, operation: Operation, location: Location, value: Any, *, is_for_this_tool: bool) -> bool:
        """A table that was named so that it could be read must not be dropped."""
        if not self.guards(operation):
            return not (self.only_ours and turns_into_a_write(str(location[-1]), value))
        schema = dict(members(operation.schema))[location]
        kind = type_of(schema) if type_of(schema) not in ("array", "object") else "string"
        field = operation.field(location, schema, kind, description(schema), ())
        return is_for_this_tool or ownership.takes_a_shared_value(field)

    def file_for(self, operation: Operation, suffix: str) -> str:
        """The name of a file of that type. A tool that may change it has a copy of its own."""
        # A database is shared, since a server keeps it open and its tools work on each other's tables.
        shares = operation.is_read_only or (not self.only_ours and (operation.phase == Phase.READ or suffix == ".db"))
        if shares and (fixture := fixture_of(suffix)):
            return fixture
        copies = self._copies.setdefault(operation.name, {})
        if suffix not in copies:
            copies[suffix] = self.new_copy(suffix)
        return copies[suffix]

    def like_path(self, operation: Operation, path: str) -> str:
        """A path of the same form and type as another tool's, for this one."""
        folder, slash, name = path.rpartition("/")
        suffix = name[name.index(".") :] if "." in name[1:] else ""
        is_ours = bool(copies_in(path)) or (name == fixture_of(suffix) and folder in ("", WORKSPACE))
        return folder + slash + self.file_for(operation, suffix) if is_ours else path

    def new_copy(self, suffix: str) -> str:
        return copy_name(self._names.tag(), suffix)

    def with_new_copies(self, like: Candidate) -> Constraints:
        """The recipe of `like`, on files that no call has changed yet."""
        kept = dict(like.recipe.kept)
        for location, choice in kept.items():
            for name in copies_in(choice.value) if isinstance(choice.value, str) else ():
                path = choice.value.replace(name, self.new_copy(name[name.index(".") :]))
                kept[location] = Choice(path, "a new copy of a fixture")
        return replace(like.recipe, kept=kept)


def _structures(operations: Sequence[Operation]) -> dict[str, JsonObject]:
    arguments = (item for operation in operations for item in table(operation.schema, "properties").items())
    kinds = {name: type_of(table(schema)) for name, schema in arguments if name != "name"}
    return {name: {"type": kind} for name, kind in kinds.items() if kind in ("object", "array")}
