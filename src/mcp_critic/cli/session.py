"""One evaluation, as a person at a terminal or a CI job meets it."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import Coroutine
from typing import Any

from rich.console import Console

from mcp_critic.cli.exit_codes import ExitCode, exit_code
from mcp_critic.cli.output import tell
from mcp_critic.cli.progress import Progress
from mcp_critic.cli.shared_options import SharedOptions
from mcp_critic.model.target import Target
from mcp_critic.model.vocabulary import INTERRUPTED
from mcp_critic.pipeline.evaluate import evaluate_target
from mcp_critic.pipeline.save import check_output_dir, save_report
from mcp_critic.reports.json import to_json
from mcp_critic.reports.terminal import to_terminal
from mcp_critic.settings import load_settings


def evaluate_and_show(target: Target, shared: SharedOptions) -> ExitCode:
    options, settings = shared.for_evaluation(), load_settings()
    if shared.save_report:
        check_output_dir(shared.output_dir)
    with Progress(verbose=shared.verbose) as progress:
        asyncio.run(_until_signalled(evaluate_target(target, options, settings, progress.show)))
    report = progress.report
    if report is None:
        return ExitCode.INTERRUPTED

    # Saved first, in case stdout is a closed pipe; shown even if saving fails.
    try:
        saved = save_report(report, shared.output_dir) if shared.save_report else ()
    finally:
        if shared.json:
            sys.stdout.buffer.write(to_json(report))
            sys.stdout.flush()
        else:
            console = Console(width=None if sys.stdout.isatty() else 120)
            console.print(to_terminal(report, console))
    for path in saved:
        tell(f"Report: {path}")
    if report.sandbox.kept_at:
        tell(f"Workspace kept: {report.sandbox.kept_at}")
    return ExitCode.INTERRUPTED if report.evidence.obstacle == INTERRUPTED else exit_code(report, shared.fail_on)


async def _until_signalled(evaluation: Coroutine[Any, Any, object]) -> None:
    """A signal cancels the evaluation, which then stops its sandbox and reports what it has."""
    task = asyncio.create_task(evaluation)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with contextlib.suppress(asyncio.CancelledError):
        await task
