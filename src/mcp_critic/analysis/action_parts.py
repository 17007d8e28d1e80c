"""The parts of a description that goes through a tool's actions."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Parts(NamedTuple):
    """What is said of all the actions, and of each."""

    general: str
    by_action: dict[str, str]


def split_by_action(description: str, actions: Iterable[str]) -> Parts:
    """It may have a heading for each action, or brackets after each one's name. Otherwise it is all general."""
    names = "|".join(map(re.escape, actions))
    heading = rf"(?:^|(?<=[.;:\n]))[\s*`'\"-]*({names})\b[`'\"*]*"
    # Where each has a colon after it, a sentence that begins with an action's name is no heading.
    ending = r"(?=(?: ?\([^()]*\))?:)"
    if len(re.findall(heading + ending, description)) < 2:
        if len(in_brackets := dict(re.findall(rf"\b({names})['\"`]? \(([^)]*)\)", description))) > 1:
            return Parts(re.sub(rf"\b({names})['\"`]? \([^)]*\)", "", description), in_brackets)
        ending = "(?=[: ])"
    general, *parts = re.split(heading + ending, description)
    # A line of its own after the list is for all.
    if parts and (after := re.search(r"\n+(?=\w)", parts[-1])):
        general, parts[-1] = f"{general} {parts[-1][after.end() :]}", parts[-1][: after.start()]
    by_action: dict[str, str] = {}
    for name, part in zip(parts[::2], parts[1::2], strict=True):
        by_action[name] = f"{by_action[name]} {part}" if name in by_action else part
    return Parts(general, by_action)
