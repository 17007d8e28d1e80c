"""A second chance for a Python package whose server lives behind one of its own extras."""

import contextlib
import dataclasses

from msgspec.structs import replace

from mcp_critic.analysis.extras import asks_for_what_it_has, serving_extra
from mcp_critic.analysis.output import telling_line
from mcp_critic.analysis.start_failures import start_output
from mcp_critic.debug import log
from mcp_critic.deploy.install.deployer import InstallFailed
from mcp_critic.deploy.launch.command import Launch
from mcp_critic.model.errors import Blocked, SandboxError, UsageError
from mcp_critic.model.events import ignore
from mcp_critic.pipeline.passes.runner import start_and_list
from mcp_critic.pipeline.run import Run
from mcp_critic.pipeline.sources.packages import install_again
from mcp_critic.sandbox.base import Sandbox


async def choose_extra(run: Run, sandbox: Sandbox, launch: Launch) -> bool:
    """Add the extra with which a package that didn't start gets further, if it has one. Say whether we did."""
    assert run.published
    package, layout = run.published.package, run.published.layout
    complaints = _complaints(run)
    extra = serving_extra(package.name, layout.extras, _installed(run), "\n".join(complaints), launch.documents.readme)
    if extra is None or not sandbox.isolates:
        return False
    run.stage(f"Trying again with its extra [{extra}]")
    package = dataclasses.replace(package, extras=tuple(sorted({*package.extras, extra})))
    published = dataclasses.replace(run.published, package=package)
    trial = dataclasses.replace(run, published=published, listener=ignore)
    trial.start_over()
    try:
        with_extra = await install_again(trial, sandbox, launch)
    except SandboxError:
        raise
    except (InstallFailed, Blocked, UsageError) as failure:
        log.debug("it can't be installed with that extra: %s", failure)
        return False
    with contextlib.suppress(Blocked):
        await start_and_list(trial, sandbox, with_extra)
    fails_alike = not trial.evidence.build().tools and complaints <= _complaints(trial)
    if fails_alike and not misses_what_is_there(trial):
        log.debug("it fails alike with that extra")
        return False
    note = f"It is installed with its extra [{extra}], without which it doesn't start."
    run.published = published
    run.target = replace(run.target, origin=" ".join(filter(None, (run.target.origin, note))))
    return True


def misses_what_is_there(run: Run) -> bool:
    """Whether a package that didn't start asks for a library that it has, as when a newer release of that broke it."""
    assert run.published
    package, said = run.published.package, "\n".join(_complaints(run))
    return asks_for_what_it_has(said, package.name, package.extras, _installed(run))


def _installed(run: Run) -> set[str]:
    assert run.published
    return {name.rpartition("@")[0] for name in run.published.layout.packages}


def _complaints(run: Run) -> set[str]:
    """Of each attempt, the telling line and the last, where advice on installing tends to be."""
    outputs = [start_output(start).strip() for start in run.evidence.starts if not start.ready]
    return {line for output in outputs for line in (telling_line(output), output.rpartition("\n")[2])}
