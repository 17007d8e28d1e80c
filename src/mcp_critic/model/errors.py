"""The errors that mcp-critic raises on purpose. Each message is one line that names the cause and the fix."""

import traceback

from mcp_critic.model.text import one_line, sentence
from mcp_critic.model.vocabulary import Cause, Obstacle


class CriticError(Exception):
    """Base of all our errors."""


class UsageError(CriticError):
    """The input, an option or this machine's set-up has to change before anything can be evaluated."""


class Blocked(CriticError):
    """A step can't go on, through no fault of the server. The run still ends in a report."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.obstacle = Obstacle(cause, reason)


class SandboxError(Blocked):
    """The sandbox itself didn't come up, which says nothing about the command that it was to run."""

    def __init__(self, detail: str) -> None:
        super().__init__("evaluator_error", f"The sandbox failed: {detail.rstrip('.')}. Run `mcp-critic doctor`.")
        self.detail = detail


def own_fault(error: BaseException) -> str:
    """One line about an error that we didn't expect, with enough in it to find the place."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in reversed(frames) if "mcp_critic" in frame.filename), frames[-1])
    fix = "Check the disk and MCP_CRITIC_HOME." if isinstance(error, OSError) else "Please report this."
    what = sentence(one_line(f"{type(error).__name__}: {error}", 300))
    return f"mcp-critic itself failed at {frame.filename.rpartition('mcp_critic/')[2]}:{frame.lineno}. {what} {fix}"
