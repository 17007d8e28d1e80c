"""Whether a tool that is annotated read-only changes a store in memory, which leaves no trace in files."""

from mcp_critic.cases.outcomes import is_violated
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.store import Pair, Store, expecting, shows
from mcp_critic.rules.behavior.conduct import read_only_writes

_MOST_READERS = 12


def _first_pair(store: Store) -> list[Pair]:
    """One witness is enough. A tool that may write after all is tried only in a sandbox."""
    return [pair for pair in store.pairs[:1] if pair.readings and not pair.lags and store.caller.session.is_isolated]


async def _read_between_readings(store: Store, pair: Pair) -> None:
    """What a witness showed before each read-only tool was called, it must show afterwards."""
    caller = store.caller
    witness = min(pair.readings, key=lambda reading: reading.is_keyed(pair.written))
    for like in [call for call in caller.usable() if call.operation.claims_read_only][:_MOST_READERS]:
        if not (written := await store.write(pair.writer)):
            return
        before = await store.reread(witness, written.focus)
        # The control for a witness that may itself use up what it shows.
        if before and not witness.operation.claims_read_only:
            before = await store.reread(witness, written.focus)
        shown = [shows(word) for word in before.shown(written)] if before else []
        await caller.refresh(like, written.focus)
        candidate = await caller.again(like, written.focus) if shown and like.name not in caller.retired else None
        if not (before and candidate):
            await store.record("setup", written)
            return
        read = await caller.send(candidate, may_fail=True)
        after = await caller.send(before.candidate, expect=shown)
        results = [written.result, expecting(before.result, *shown), read, after]
        if is_violated(case := await caller.record("read_only", like.name, results)):
            await store.confirm(case)
            # The witness itself may be what consumes things, which would then count against every other tool.
            return


READ_ONLY = Property(
    name="read_only",
    holds_when="What a reader shows is the same before and after a call of a tool that is annotated read-only.",
    applies_to=_first_pair,
    experiment=_read_between_readings,
    rule=read_only_writes,
    look_alikes=("a count of views, or a time of last access",),
)
