"""What must hold of every step of a random walk, whatever the tool is for and whatever state its records are in."""

from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.walks import agreement, bystanders, flags, no_effect, restart, scopes
from mcp_critic.probes.behavior.store import Store
from mcp_critic.probes.walks.exploring import Explorer

_SECONDS = 15
_INVARIANTS = (
    no_effect.of_a_failure,
    no_effect.of_a_dry_run,
    no_effect.of_a_read,
    no_effect.of_a_repeat,
    bystanders.stay_as_they_were,
    scopes.are_kept_apart,
    scopes.a_source_stays,
    agreement.of_list_and_getter,
    agreement.of_reply_and_getter,
    agreement.readers_go_on_working,
    flags.are_spared_as_promised,
    flags.count_only_their_own,
    restart.undoes_nothing,
)


async def _walk(store: Store, _: object) -> None:
    await store.tracer.afresh(lambda model, repertoire: Explorer(model, repertoire, _INVARIANTS).run(), _SECONDS)


WALKS = Property(
    name="walks",
    holds_when="At each step of a random sequence of calls: a failure, a dry run, a read and an idempotent repeat "
    "change nothing; a record that the call doesn't name stays as it was; a list, the getter and a write's reply "
    "agree; a flag spares a record or keeps it out of a total where that is said; and a restart undoes no change.",
    applies_to=lambda store: [store.state] if store.state else [],
    experiment=_walk,
    rule=rules.collateral_change,
    other_rules=(
        rules.argument_ignored,
        rules.read_only_writes,
        rules.lost_write,
        rules.wrong_listing,
        rules.wrong_total,
        rules.lost_on_restart,
    ),
    surroundings=("isolated",),
    look_alikes=(
        "a history that notes the failed call",
        "a call that changes which records the readers are about",
        "a lock or a selection that ends with its process",
    ),
)
