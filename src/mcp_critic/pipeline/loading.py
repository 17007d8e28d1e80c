"""Importing the rest of the program while a sandbox or a server starts, which takes about as long.

Whatever needs one of these modules imports it for itself, so these lists only decide when that cost is paid.
"""

import asyncio
import contextlib
import importlib
import sys
from collections.abc import Iterator

_FOR_STARTING = [
    "mcp_critic.deploy.launch.sandboxed",
    "mcp_critic.pipeline.sources.packages",
    "mcp_critic.pipeline.passes.schedule",
    "mcp_critic.pipeline.passes.runner",
]
# Those that others build on come first. That keeps each step short, and so the time of the handshake true.
_FOR_ANY_RUN = [
    "jsonschema_rs",
    "mcp_critic.analysis.assessment",
    "mcp_critic.cases.expectations",
    "mcp_critic.probes.workspace.watch",
    "mcp_critic.probes.behavior.session",
    "mcp_critic.probes.arguments.generator",
    "mcp_critic.probes.behavior.caller",
    "mcp_critic.probes.behavior.engine",
    "mcp_critic.rules.registry",
    "mcp_critic.probes.protocol.revisions",
    "mcp_critic.advice.audit.auditing",
    "mcp_critic.advice.section",
    "mcp_critic.pipeline.mending",
    "mcp_critic.pipeline.judge",
]
_FOR_BEHAVIOR = [
    "mcp_critic.probes.state.model",
    "mcp_critic.probes.behavior.store",
    "mcp_critic.probes.behavior.properties",
    "mcp_critic.pipeline.passes.model_cases",
]
_FOR_THE_RESULT: dict[str, None] = {}
_PAUSE_SECONDS = 0.001


def expect_to_import(*modules: str) -> None:
    """Name more modules, which the caller will need for showing or saving the result."""
    _FOR_THE_RESULT.update(dict.fromkeys(modules))


def while_the_sandbox_is_tried() -> contextlib.AbstractContextManager[None]:
    return _importing(_FOR_STARTING)


def while_it_starts(has_begun: asyncio.Event, *, for_behavior: bool) -> contextlib.AbstractContextManager[None]:
    """From the moment that the server's command runs."""
    return _importing([*_FOR_ANY_RUN, *(_FOR_BEHAVIOR if for_behavior else ()), *_FOR_THE_RESULT], has_begun)


@contextlib.contextmanager
def _importing(modules: list[str], after: asyncio.Event | None = None) -> Iterator[None]:
    """While the context lasts, import one module after another.

    Not in a thread, which would hold up each system call of the event loop for the interpreter's lock.
    """

    async def load() -> None:
        if after:
            await after.wait()
        for name in modules:
            if name not in sys.modules:
                await asyncio.sleep(_PAUSE_SECONDS)
                # Whatever needs a module that is broken will meet the same error, and report it.
                with contextlib.suppress(Exception):
                    importlib.import_module(name)

    loading = asyncio.create_task(load())
    try:
        yield
    finally:
        loading.cancel()
