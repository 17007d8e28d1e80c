"""How one evaluation is run."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from mcp_critic.model.errors import UsageError

SandboxChoice: TypeAlias = Literal["auto", "bubblewrap", "podman", "docker", "none"]


@dataclass(frozen=True, kw_only=True)
class Options:
    smart: bool = True
    evaluate: bool = True
    timeout: float = 600
    call_timeout: float = 15
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    args: tuple[str, ...] = ()
    sandbox: SandboxChoice = "auto"
    offline: bool = False
    allow_writes: bool = False
    seed: int = 0
    fresh: bool = False
    cleanup: bool = True

    def __post_init__(self) -> None:
        for option, seconds in (("--timeout", self.timeout), ("--call-timeout", self.call_timeout)):
            if not 0 < seconds < math.inf:
                raise UsageError(f"{option} is {seconds:g}. Give a number of seconds above zero.")
        if self.sandbox not in get_args(SandboxChoice):
            raise UsageError(f"There is no sandbox {self.sandbox!r}. Choose from {', '.join(get_args(SandboxChoice))}.")
        for name in self.env:
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise UsageError("A variable's name may hold only letters, digits and _. Write --env NAME=VALUE.")
        if any("\0" in text for text in (*self.env.values(), *self.args)):
            raise UsageError("A variable or argument holds a NUL character, which no program can receive. Remove it.")
