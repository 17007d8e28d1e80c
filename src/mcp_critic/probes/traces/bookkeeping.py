"""What a server counts or notes by itself, and which therefore tells nothing of a call's work."""

from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.traces.commands import Command
from mcp_critic.probes.traces.facts import Place

OF_THE_PAST = lazy(
    r"\b(ever|creat|added|histor|audit|lifetime|all.?time|version|revision|rev\b|seq|serial|next|last|latest|previous|"
    r"peak|call|request|attempt|error|fail|usage|uptime|byte|size|log|event|change|edit|activit|operation)"
)


def is_of_the_past(place: Place, command: Command) -> bool:
    """Whether it is named as something that a server counts or notes by itself, and never takes back.

    To a command that works on events or requests, those words name its records.
    """
    nouns = {noun for own in (command, *command.needs) if own.adds for noun in own.operation.nouns}
    names = [name for name in place.names if not nouns.issuperset(stems(name))]
    # A `version` by itself is a counter all the same.
    names += [place.name] if place.name.lower() in nouns else []
    return any(OF_THE_PAST.search(" ".join(stems(name))) for name in names)
