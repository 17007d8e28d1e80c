"""The parts of a description that goes through a tool's actions."""

import re
from functools import lru_cache
from typing import NamedTuple


class Parts(NamedTuple):
    """What is said of all the actions, and of each."""

    general: str
    by_action: dict[str, str]


@lru_cache(maxsize=32)
def split_by_action(description: str, actions: tuple[str, ...]) -> Parts:
    """It may have a heading for each action, or brackets after each one's name. Otherwise it is all general."""
    names = "|".join(map(re.escape, actions))
    # After a comma, a heading is in quotes and has a verb, as in "'view' shows it".
    start = r"(?:^|(?<=[.;:\n])|(?<=,)(?= [`'\"]\w+[`'\"] \w+s ))"
    heading = rf"{start}[\s*`'\"-]{{0,20}}((?:{names})(?: ?[,/] ?(?:{names}))*)\b[`'\"*]{{0,3}}"
    # Where each has a colon after it, a sentence that begins with an action's name is no heading.
    ending = r"(?=(?: ?\([^()]*\))?:)"
    if len(re.findall(heading + ending, description)) < 2:
        # As in "add (title) makes a note", each may have a sentence of its own, which only begins with brackets.
        has_sentences = len(re.findall(heading + r" \([^()]*\) (?!and |or )[a-z]", description)) > 1
        in_brackets = dict(re.findall(rf"\b({names})['\"`]? \(([^)]*)\)", description))
        if len(in_brackets) > 1 and not has_sentences:
            return Parts(re.sub(rf"\b({names})['\"`]? \([^)]*\)", "", description), in_brackets)
        ending = "(?=[: ])"
    general, *parts = re.split(heading + ending, description)
    # What comes after the last action's first sentence or line may well be for all.
    if parts and (after := re.search(r"\n(?! )|\. (?![^\n]*\n)", parts[-1])):
        general, parts[-1] = f"{general} {parts[-1][after.end() :]}", parts[-1][: after.start()]
    by_action: dict[str, str] = {}
    for shared, part in zip(parts[::2], parts[1::2], strict=True):
        for name in [shared] if shared in actions else re.split(" ?[,/] ?", shared):
            by_action[name] = f"{by_action[name]} {part}" if name in by_action else part
    return Parts(general, by_action)
