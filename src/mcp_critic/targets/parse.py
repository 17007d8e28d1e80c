"""A target of any kind, for callers who don't say which kind they have."""

import os
from collections.abc import Sequence
from pathlib import Path

from mcp_critic.model.target import Target
from mcp_critic.targets.commands import parse_command
from mcp_critic.targets.packages import parse_package
from mcp_critic.targets.urls import looks_like_url, parse_url


def parse_target(target: str | os.PathLike[str] | Sequence[str]) -> Target:
    if isinstance(target, os.PathLike):
        return parse_package(str(Path(target).absolute()))
    if not isinstance(target, str):
        return parse_command([os.fspath(word) for word in target], Path.cwd())
    return parse_url(target) if looks_like_url(target) else parse_package(target)
