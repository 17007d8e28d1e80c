"""One way to start a server: what we add to what the user gave."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.text import some


@dataclass(frozen=True)
class Word:
    """An argument, or a variable's value."""

    value: str
    stands_for: str | None = None
    """Set if we made the value up: what the user has to put in its place."""
    lead: str = ""
    """The part of `value` that is not made up, as in --key=."""

    @property
    def shown(self) -> str:
        return f"{self.lead}<{self.stands_for}>" if self.stands_for else self.value


@dataclass(frozen=True)
class Plan:
    """One attempt's program, added arguments and variables, and way of connecting."""

    program: str
    subcommand: tuple[str, ...] = ()
    args: tuple[Word, ...] = ()
    env: tuple[tuple[str, Word], ...] = ()
    folders: tuple[str, ...] = ()
    """Empty folders to make in the workspace."""
    setup: tuple[str, ...] = ()
    """One of the package's programs, with its arguments, to run before the server on the same files."""
    workspace: str = WORKSPACE
    """Where the server is shown the workspace."""
    mode: Literal["stdio", "patient", "stateless", "http"] = "stdio"
    """Patient waits for stdio although it listens on a port. Stateless opens with server/discover."""
    ports: tuple[int, ...] = field(default=(), compare=False)
    remedy: str | None = field(default=None, compare=False)
    maybe_unneeded: tuple[str, ...] = field(default=(), compare=False)
    """The variables that nothing has shown to be required."""

    def words(self, given: Sequence[str]) -> list[Word]:
        """All the arguments, with the user's between the subcommand and ours."""
        return [*map(Word, (*self.subcommand, *given)), *self.args]

    def keeping(self, names: Sequence[str]) -> "Plan":
        """The plan with only these of the variables that may be unneeded."""
        dropped = [name for name in self.maybe_unneeded if name not in names]
        env = tuple(pair for pair in self.env if pair[0] not in dropped)
        return replace(self, env=env, maybe_unneeded=(), remedy=f"left out {some(dropped)}" if dropped else self.remedy)

    def changes_from(self, earlier: "Plan") -> str:
        """In words, what this plan adds to an earlier one."""
        variables = [name for name, word in self.env if (name, word) not in earlier.env]
        words = [word.shown for word in self.words(()) if word not in earlier.words(())]
        changes = [f"set {', '.join(variables)}"] if variables else []
        changes += [f"added {' '.join(words)}"] if words else []
        changes += [f"ran `{' '.join(self.setup)}` first"] if self.setup != earlier.setup else []
        changes += [f"put the workspace at {self.workspace}"] if self.workspace != earlier.workspace else []
        return " and ".join(changes) or f"started its program {self.program}"

    @property
    def placeholders(self) -> list[str]:
        return [word.stands_for for word in (*dict(self.env).values(), *self.args) if word.stands_for]
