"""The command line."""

import sys
from typing import Annotated

import typer

from mcp_critic.cli import configs, diff, doctor, evaluating, replay, rules
from mcp_critic.cli.exit_codes import ExitCode
from mcp_critic.cli.output import complain
from mcp_critic.model.errors import UsageError, own_fault
from mcp_critic.model.text import sentence
from mcp_critic.version import VERSION

app = typer.Typer(
    name="mcp-critic",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command("test-package")(evaluating.test_package)
app.command("test-url")(evaluating.test_url)
app.command("test-command")(evaluating.test_command)
app.command("test-http")(evaluating.test_http)
app.command("test-config")(configs.test_config)
app.command("diff")(diff.diff)
app.command("replay")(replay.replay)
app.command("doctor")(doctor.doctor)
app.command("rules")(rules.rules)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mcp-critic {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """May I depend on this MCP server? Install it in a sandbox, use it, and get three verdicts with evidence.

    Exit codes: 0 gate met, 1 gate failed, 2 bad usage or input, 3 not enough could be tested, 4 a fault of ours.
    """


def main() -> None:
    try:
        code = app(sys.argv[1:] or ["--help"], prog_name="mcp-critic", standalone_mode=False)
    except typer.TyperException as error:
        complain(_explain_usage(error))
        code = ExitCode.BAD_INPUT
    except UsageError as error:
        complain(str(error))
        code = ExitCode.BAD_INPUT
    except (KeyboardInterrupt, typer.Abort):
        code = ExitCode.INTERRUPTED
    except Exception as error:
        complain(own_fault(error))
        code = ExitCode.OUR_FAULT
    sys.exit(code or 0)


def _explain_usage(error: typer.TyperException) -> str:
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "mcp-critic"
    message = sentence(error.format_message())
    if message.startswith("No such option") and command.endswith("test-package"):
        message += " A package's name can't begin with '-'."
    if message.startswith("No such option") and command.endswith("test-command"):
        message += " Put -- before the server's command."
    return f"{message} See `{command} --help`."
