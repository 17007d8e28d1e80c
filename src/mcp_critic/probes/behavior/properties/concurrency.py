"""Whether writes that are sent together all survive, when the same writes sent one by one do."""

import time
from collections.abc import Iterator

import msgspec

from mcp_critic.analysis.verbs import Phase
from mcp_critic.cases.outcomes import is_violated
from mcp_critic.model.calls import Case, CaseKind, Excuse
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.text import count
from mcp_critic.probes.behavior.properties.property import Property, reader_of, violation_hit, violations
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.behavior.store import Pair, Reading, Store, Written, shows
from mcp_critic.rules.rule import Hit, rule

_WRITES = 20
_MOST_READERS = 2
_CONFIRMING_TRIES = 2
_SECONDS = 10


def _pairs_that_add(store: Store) -> Iterator[Pair]:
    """Until one loses a write: a store's tools share its lock, or its lack of one."""
    case_log, deadline = store.caller.case_log, time.monotonic() + _SECONDS
    looked_at = 0
    for pair in store.pairs:
        if any(case.kind == "parallel" and case.confirmed for case in case_log.cases[looked_at:]):
            return
        looked_at = len(case_log.cases)
        if time.monotonic() > deadline:
            case_log.leave_out("Parallel writes were slow, so only some tools were checked for them.")
            return
        # Of several changes to one thing, only the last is meant to last.
        writer = pair.writer
        names_its_own = any(leaf.choice.style in ("name", "file") for leaf in writer.leaves)
        adds = writer.operation.phase == Phase.CREATE or names_its_own or not writer.sources
        if adds and not writer.of_origin("passage"):
            yield pair


async def _write_together_and_apart(store: Store, pair: Pair) -> None:
    """The writes sent one by one are the control."""
    for reading in sorted(pair.readings, key=lambda reading: reading.is_keyed(pair.written))[:_MOST_READERS]:
        burst = await _write_many(store, pair, reading, "parallel")
        if not (burst and is_violated(burst)):
            return
        control = await _write_many(store, pair, reading, "serial")
        if control and not control.unmet and all(call.exchange.answered for call in control.calls):
            await store.confirm(burst, _CONFIRMING_TRIES)
            return
        excuse = Excuse("Sent one by one, the same writes are not all shown either.")
        store.caller.case_log.update(msgspec.structs.replace(burst, excuse=excuse))


async def _write_many(store: Store, pair: Pair, reading: Reading, kind: CaseKind) -> Case | None:
    """The case of many writes and their readings. None if it can show nothing."""
    caller, like, is_parallel = store.caller, pair.writer, kind == "parallel"
    subject = await caller.supply(like)
    if like.name in caller.retired:
        return None
    candidates = [candidate for _ in range(_WRITES) if (candidate := await caller.again(like, subject))]
    requests = [
        Request(call.operation, call.arguments, call.links, may_fail=is_parallel, brief=True) for call in candidates
    ]
    session = caller.session
    results = await session.together(requests) if is_parallel else [await session.call(request) for request in requests]
    if not results:
        return None
    writes = [
        Written(candidate, caller.learn(candidate, result, timed=not is_parallel), (*candidate.markers, *subject))
        for candidate, result in zip(candidates, results, strict=True)
    ]
    kept = [write for write in writes if write.result.worked and len(write.candidate.markers) == len(like.markers)]
    is_alive = all(result.call.exchange.answered for result in results)
    checks = await _look_for(store, pair, reading, kept) if kept and is_alive else []
    # A race leaves at least one write. With none, and no sign of what they were added to, that is on another page.
    words = [*subject, *(word for write in kept for word in write.words)]
    is_in_sight = any(check.reply.shows(word) for check in checks for word in words)
    if subject and not (is_in_sight or reading.is_keyed(pair.written)):
        checks = []
    case = await caller.record(kind, like.name, [*results, *checks])
    return case if checks and (is_parallel or len(kept) == len(writes)) else None


async def _look_for(store: Store, pair: Pair, reading: Reading, writes: list[Written]) -> list[Result]:
    """Read the writes back: each by its key, or all in one list."""
    position = pair.word_shown_by(reading)
    groups = [[written] for written in writes] if reading.is_keyed(pair.written) else [writes]
    read: list[Reading] = []
    for group in groups:
        expect = [shows(written.words[position]) for written in group]
        has_waited = any(earlier.result.unmet for earlier in read)
        found = await store.reread(reading, group[0].focus, expect=expect, within=0 if has_waited else pair.patience)
        # A thing whose id we never learned can't be asked for.
        if found and (len(groups) == 1 or found.is_keyed(group[0])):
            read.append(found)
    # Writes that share one key changed one thing, and only the last of them is meant to last.
    if len(groups) > 1 and len({str(found.candidate.arguments) for found in read}) < 2:
        return []
    return [found.result for found in read]


@rule(
    "behavior.lost_concurrent_write",
    "error",
    expected="Writes that are sent together and each report success all survive, if they do when sent one by one.",
    remedy="Put a lock or a queue around reading, changing and saving the store.",
)
def lost_concurrent_write(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "parallel"):
        writes = [call for call in case.calls if call.may_fail and call.tool == case.tool and not call.expect]
        acknowledged = sum(call.assessment.worked for call in writes)
        checks = {number: len(call.expect) for number, call in enumerate(case.calls, 1)}
        failed_reads = {unmet.step for unmet in case.unmet if unmet.expected == "a success"}
        lost = len(case.unmet) + sum(checks.get(step, 1) - 1 for step in failed_reads)
        yield violation_hit(
            case,
            f"{count(acknowledged, 'parallel call')} reported success, but {reader_of(case)} shows "
            f"{max(0, acknowledged - lost)}. Sent one by one, all {len(writes)} were kept.",
        )


CONCURRENCY = Property(
    name="concurrency",
    holds_when=f"{_WRITES} writes that are sent together all survive, if they do when sent one by one.",
    applies_to=_pairs_that_add,
    experiment=_write_together_and_apart,
    rule=lost_concurrent_write,
    look_alikes=("a server that refuses while it is busy", "a list too short to show them all"),
)
