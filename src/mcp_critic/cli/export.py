"""The export command."""

from typing import Annotated

import typer

from mcp_critic.cli.exit_codes import ExitCode
from mcp_critic.cli.output import complain
from mcp_critic.model.text import count, visible

_REFUSALS_SHOWN = 10


def export(
    everything: Annotated[
        bool, typer.Option("--all", help="Also the runs that were sent before or made with --no-db-export.")
    ] = False,
    sql: Annotated[bool, typer.Option("--sql", help="Print the SQL that sets up the table, and send nothing.")] = False,
    offline: Annotated[bool, typer.Option("--offline", help="Contact only a Supabase on loopback.")] = False,
) -> None:
    """Send the history's pending runs to Supabase. Exits with 1 if some could not be sent."""
    from mcp_critic.settings import load_settings
    from mcp_critic.store.exporting import send_pending
    from mcp_critic.store.supabase import Project, set_up_sql

    if sql:
        print(set_up_sql(), end="")
        return
    settings = load_settings(offline=offline)
    project = Project.configured(settings)
    outcome = send_pending(settings.data_dir, project, everything=everything)
    if not outcome.wanted:
        print("No run is recorded yet." if everything else "No run is pending.")
        return
    for id, why in list(outcome.refused.items())[:_REFUSALS_SHOWN]:
        complain(f"Run {id}: {why}")
    if outcome.stopped_by:
        complain(outcome.stopped_by)
    left = outcome.wanted - outcome.sent
    rest = f" The history keeps the {left:,} that could not be sent." if left else ""
    print(visible(f"Sent {count(outcome.sent, 'run')} to {project.title}.{rest}"))
    if left or outcome.stopped_by:
        raise typer.Exit(ExitCode.GATE_FAILED)
