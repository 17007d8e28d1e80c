"""A listing, a tree or a search shows what a folder holds."""

from mcp_critic.analysis.fields import FOLDER_WORDS
from mcp_critic.model.cases import WORKSPACE, Expectation
from mcp_critic.model.names import stems
from mcp_critic.probes.arguments.candidates import Candidate, Leaf
from mcp_critic.probes.behavior.properties.files.observing import hits_of
from mcp_critic.probes.behavior.properties.files.readers import query_of, record_reading
from mcp_critic.probes.behavior.properties.files.targets import Pins, aimed, may_read, targets_of, working_calls
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.shared_rules import WRONG_LISTING
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import Store, shows
from mcp_critic.probes.workspace.fixtures import REPOSITORY
from mcp_critic.probes.workspace.folders import DOCUMENT_STEM, NEEDLE, NESTED, STEMS
from mcp_critic.rules.rule import Rule

_LEFT_OUT = "Its listing of a folder leaves out a file, and shows others of the same type."
_MISSED = "Its search finds a word in one file, and misses it in another of the same type."
_PLACES = FOLDER_WORDS | {"path"}


def _folder_readers(store: Store) -> list[Candidate]:
    calls = list(working_calls(store))
    if not any(target.is_file or target.is_folder for call in calls for target in targets_of(call)):
        return []
    return [
        call
        for call in calls
        if may_read(call) and all(target.is_folder and target.name != REPOSITORY for target in targets_of(call))
        and (targets_of(call) or query_of(call) or _aim(call, "") or _lists_folders(call))
    ]  # fmt: skip


def _aim(like: Candidate, folder: str) -> list[Pins]:
    """The ways to name the folder. An optional argument that was never sent may want either form of a path."""
    if targets := targets_of(like):
        return [targets[0].at(folder)]
    omitted = [location for location in like.omitted if _PLACES.intersection(stems(str(location[-1]))[-1:])]
    return [{location: path} for location in omitted[:1] for path in (folder, f"{WORKSPACE}/{folder}")]


def _lists_folders(like: Candidate) -> bool:
    return not like.leaves and not FOLDER_WORDS.isdisjoint(like.operation.nouns)


async def _read_a_folder(store: Store, like: Candidate) -> None:
    folder = store.caller.new_folder("folder")
    if query := query_of(like):
        await _search(store, like, folder, query)
        return
    for pins in _aim(like, folder):
        if (result := await _send(store, like, pins)) and await _check_listing(store, like, result):
            return
    if _lists_folders(like) and (result := await _send(store, like, {})):
        # The other tools have worked in it.
        await record_reading(store, result, [Expectation(contains=WORKSPACE)])


async def _send(store: Store, like: Candidate, pins: Pins) -> Result | None:
    candidate = await aimed(store, like, pins)
    return await store.caller.send(candidate, may_fail=True) if candidate else None


def _may_be_limited(like: Candidate) -> bool:
    return any(type(leaf.choice.value) is int for leaf in like.leaves)


async def _check_listing(store: Store, like: Candidate, result: Result) -> bool:
    shown = [stem for stem in (*STEMS, DOCUMENT_STEM, NESTED) if result.reply.shows(stem)]
    # The first and the last have plain names, and are the smallest and the largest.
    lists = not {"list", "ls", "tree"}.isdisjoint(stems(like.name))
    is_whole = lists and {STEMS[0], STEMS[-1]} <= {*shown} and not _may_be_limited(like)
    wanted = dict.fromkeys([*shown, *(STEMS if is_whole else ())])
    return await record_reading(store, result, list(map(shows, wanted)), _LEFT_OUT)


async def _search(store: Store, like: Candidate, folder: str, query: Leaf) -> None:
    """For a word in some files, and then for part of a name, plain and as a glob. The third file is never a hit."""
    first, second, third = STEMS
    place = next(iter(_aim(like, folder)), {}) if targets_of(like) else {}
    no_other = Expectation(lacks=third)
    for text in (NEEDLE, first[:-2], f"**/{first[:-2]}*", f"*{first[:-2]}*"):
        # Without an argument that names it, the folder is made by an expectation that does.
        there = [] if place else [Expectation(file=folder, exists=True)]
        await store.caller.session.workspace(folder)
        if not (result := await _send(store, like, place | {query.field.location: text})):
            continue
        hits = [first, second] if text == NEEDLE else [first]
        # A ranked search of the whole workspace may show few of its hits, and other files too.
        is_exact = (
            bool(place) and result.reply.shows(first) and not (result.reply.shows(third) or _may_be_limited(like))
        )
        if await record_reading(store, result, [*there, *map(shows, hits), no_other], _MISSED if is_exact else None):
            return
        if is_exact:
            return


FOLDER_CONTENT = Property(
    name="folder_content",
    holds_when="A listing or a tree shows a folder's files, and a search shows those that match and no other.",
    applies_to=_folder_readers,
    experiment=_read_a_folder,
    rule=Rule(WRONG_LISTING, hits_of("folder_content", _LEFT_OUT, _MISSED)),
    look_alikes=("a listing of one type of file", "a limit that the call gave", "a ranked search"),
    surroundings=("isolated",),
)
