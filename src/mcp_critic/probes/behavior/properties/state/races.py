"""Whether records that are created at the same time are all kept."""

from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state.claims import accuse, checked, has
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind

_WRITES = 10


async def _create_together(model: Model, kind: Kind) -> None:
    """Where the check of concurrency could not tell. As many sent one by one are the control."""
    tool, cases = kind.form.operation.name, model.caller.case_log.cases
    judged = (case for case in cases if case.kind == "parallel" or case.rule == rules.lost_concurrent_write.info.id)
    if any(case.confirmed or (case.tool == tool and not case.unmet) for case in judged) or tool in model.caller.retired:
        return
    if not (lists := model.lists_of(kind)):
        return
    # An older parent may have been closed by now.
    if not (aimed := await model.references(kind, await model.new_parent(kind))):
        return
    (references, parents), markers = aimed, [model.caller.new_marker() for _ in range(_WRITES)]
    parent = next(iter(parents), None)
    earlier = await model.create(kind, parent)
    results = await model.write_together(
        kind.form, [references | model.values_for(kind, marker) for marker in markers], parents
    )
    kept = [marker for marker, result in zip(markers, results, strict=True) if result.worked]
    view = await model.view(lists[0], parent if lists[0].kind else None)
    # A list that skips its first page has lost the record before them too.
    if not view or all(map(view.result.reply.shows, kept)) or not (earlier and view.shows(earlier)):
        return
    control = [await model.create(kind, parent) for _ in markers]
    later = await model.view(lists[0], view.record)
    if later and all(record and later.shows(record) for record in control):
        message = f"Of {len(kept)} parallel calls that reported success, some are lost. One by one, all were kept."
        seen = checked(view, *map(has, kept), within=LAG_SECONDS)
        await accuse(model, rules.lost_concurrent_write, tool, message, [*results, seen], [earlier], name="concurrency")


RACES = Property(
    name="races",
    holds_when=f"{_WRITES} records that are created at once are all listed, if they are when created one by one.",
    applies_to=subjects(lambda layout: layout.kinds),
    experiment=experiment(_create_together),
    rule=rules.lost_concurrent_write,
    surroundings=("isolated",),
    look_alikes=("a server that refuses while it is busy", "a list too short to show them all"),
)
