"""What the invariants of a walk have in common."""

from mcp_critic.probes.behavior.properties.traces.shared import Effect
from mcp_critic.probes.traces.observations import Observation
from mcp_critic.probes.walks.walk import Step, Walk


def effect_at(walk: Walk, step: Step) -> Effect:
    """As the queries show it that keep no history, since a history may note any call."""
    keeps_the_past = walk.model.layout.keeps_the_past
    before = Observation({name: own for name, own in step.before.items() if not keeps_the_past(own.query.form)})
    return Effect(before, step.done, step.after)
