"""A second chance for a published release that doesn't start: an extra, another runtime, or older dependencies.

Every remedy is proved by installing with it and starting the server, offline.
"""

import asyncio
import contextlib
import dataclasses
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from msgspec.structs import replace

from mcp_critic.analysis import signs
from mcp_critic.analysis.attempts import failed_start
from mcp_critic.analysis.install_failures import runtime_obstacle
from mcp_critic.analysis.pins import Pin, Suspect, failure_output, suspects
from mcp_critic.analysis.start_failures import failed_listings
from mcp_critic.debug import log
from mcp_critic.deploy.install.deployer import InstallFailed
from mcp_critic.deploy.install.runtime_kinds import in_npm_range
from mcp_critic.deploy.launch.command import Launch
from mcp_critic.deploy.launch.plan import Plan
from mcp_critic.model.errors import Blocked, SandboxError, UsageError
from mcp_critic.model.events import ignore
from mcp_critic.model.evidence import Breakage, Evidence
from mcp_critic.model.installing import Restrictions
from mcp_critic.pipeline.extras import choose_extra, misses_what_is_there
from mcp_critic.pipeline.findings import find
from mcp_critic.pipeline.passes.network import is_dangerous
from mcp_critic.pipeline.passes.runner import probe_launched, start_and_list
from mcp_critic.pipeline.passes.web_needs import called_the_web_to_start
from mcp_critic.pipeline.run import Published, Run
from mcp_critic.pipeline.sources.packages import deployer_for, install_again
from mcp_critic.sandbox.base import Sandbox

_MOST_TRIALS = 12
_MOST_SINGLE_SUSPECTS = 3
_SHARE_OF_TIME_LEFT = 0.6
_FATAL_RULES = ("protocol.start_failed", "protocol.list_failed")


async def mend(run: Run, sandbox: Sandbox, launch: Launch) -> None:
    """If the release failed to start and can be made to, test it that way."""
    if run.published is None or run.replayed:
        return
    if await _choose_whole_python(run):
        launch = await _test_anew(run, sandbox, launch)
    if not _did_not_start(run.evidence.build()):
        return
    if await choose_extra(run, sandbox, launch) or await _choose_newer_runtime(run, run.published):
        launch = await _test_anew(run, sandbox, launch)
    today = run.evidence.build()
    may_be_broken = _is_broken(today) or (_did_not_start(today) and misses_what_is_there(run))
    # With a date of the user's own, nothing is newer than they asked for.
    if not may_be_broken or today.install is None or run.options.as_of:
        return
    search = _PinSearch(run, run.published, sandbox, launch, today)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout((run.deadline - time.monotonic()) * _SHARE_OF_TIME_LEFT):
            await search.run()
    if best := search.best:
        pin = shlex.join(best.restrictions.as_options())
        newer = [f"{pin.name}@{pin.newer}" for pin in best.pins]
        run.breakage = Breakage(
            pin=pin, newer=newer, install=today.install, starts=today.starts, definitions=today.definitions
        )
        run.options, run.evidence = best.run.options, best.run.evidence
        run.start_over()
        run.stage(f"It starts with {pin}, so the tests go on with that")
        await probe_launched(run, sandbox, best.launch)


async def _test_anew(run: Run, sandbox: Sandbox, launch: Launch) -> Launch:
    run.start_over()
    launch = await install_again(run, sandbox, launch)
    await probe_launched(run, sandbox, launch)
    return launch


async def _choose_whole_python(run: Run) -> bool:
    """Switch to another build, if the start or a tool failed for a part that ours was built without."""
    evidence = run.evidence.build()
    if evidence.install is None or evidence.install.ecosystem != "pypi" or is_dangerous(evidence):
        return False
    said = [case.assessment.reason for case in evidence.cases if case.kind == "ordinary"]
    said += [failure_output(evidence)] if _did_not_start(evidence) else []
    if not (any(map(signs.PARTIAL_PYTHON.search, said)) and await run.runtimes["pypi"].make_whole()):
        return False
    run.stage(f"Trying again with Python {run.runtimes['pypi'].line}, which is a complete build")
    return True


def _did_not_start(evidence: Evidence) -> bool:
    # The evidence against a dangerous server is not to be traded for that of another start.
    return bool(failed_start(evidence) or failed_listings(evidence)) and not is_dangerous(evidence)


def _is_broken(evidence: Evidence) -> bool:
    return any(finding.severity == "critical" for rule in _FATAL_RULES for finding in find(evidence, rule))


async def _choose_newer_runtime(run: Run, published: Published) -> bool:
    """Switch to the Node.js that a dependency asks for, or to the runtime that the failure points to, if we can."""
    evidence = run.evidence.build()
    install, output = evidence.install, failure_output(evidence)
    if install is None or (runtime := run.runtimes[install.ecosystem]).given or runtime.unmet:
        return False
    points_to_it = _is_broken(evidence) or runtime_obstacle(output, install) or signs.NEWER_PYTHON.search(output)
    if not (points_to_it and (version := await runtime.version())):
        return False
    line, wishes = runtime.kind.line(version), list[str]()
    if install.ecosystem == "npm":
        # Only a wish for a newer one: an old dependency's upper bound rarely means anything.
        wishes = [wanted for wanted in published.layout.engines if not in_npm_range(version, wanted) and ">" in wanted]
        wishes = wishes or ([f">{line}"] if signs.OLD_RUNTIME.search(output) else [])
    elif signs.NEWER_PYTHON.search(output):
        wishes = [f">={line},!={line}.*"]
    switched = [await runtime.meet(wanted) for wanted in wishes]
    run.evidence.install = replace(install, unmet_runtime=runtime.unmet)
    if any(switched):
        run.stage(f"Trying again with {runtime.kind.title} {runtime.line}")
    return any(switched)


@dataclass(frozen=True)
class _Trial:
    """An installation under some restrictions, in a run of its own."""

    restrictions: Restrictions
    pins: Sequence[Pin]
    run: Run
    launch: Launch

    @property
    def packages(self) -> list[str]:
        return self.run.evidence.install.packages if self.run.evidence.install else []


class _PinSearch:
    """Looks for the smallest pin. `best` is the best that has been proved so far, whenever the search is stopped."""

    def __init__(self, run: Run, published: Published, sandbox: Sandbox, launch: Launch, today: Evidence) -> None:
        assert today.install
        self.best: _Trial | None = None
        self._run = run
        self._published = published
        self._sandbox = sandbox
        self._launch = launch
        self._today = [package for package in today.install.packages if package != today.install.own_package]
        self._output = failure_output(today)
        self._was_broken = _is_broken(today)
        self._failed = [today.install.packages]
        self._trials_left = _MOST_TRIALS
        self._plan: Plan | None = None
        """The way that it has been seen to start, which spares later trials the search."""

    async def run(self) -> None:
        if not self._today:
            return
        at_release = await self._install_as_released()
        if at_release and not await self._starts(at_release):
            log.debug("it fails as of its release date too, so no newer dependency is to blame")
            return
        then = at_release.packages if at_release else None
        found = suspects(self._today, then, self._published.layout.declared, self._output)
        for suspect in found[: _MOST_SINGLE_SUSPECTS if at_release else None]:
            for pin in suspect.pins:
                if await self._mends([pin]):
                    return
        if at_release:
            await self._combine(found)

    async def _install_as_released(self) -> _Trial | None:
        """None if the registry gives no date, or lacks what there was then."""
        info = self._published.info
        deployer = await deployer_for(self._run, info.ecosystem, self._sandbox)
        if (released := await deployer.released_at(info)) is None:
            return None
        # What is published together with it may have come a little later.
        for as_of in (_timestamp(released + timedelta(seconds=1)), (released + timedelta(days=1)).date().isoformat()):
            if trial := await self._install(Restrictions(as_of=as_of), []):
                return trial
        return None

    async def _combine(self, found: Sequence[Suspect]) -> None:
        """Where no one pin will do: hold the likeliest together, then let go of each that isn't needed."""
        for pins in ([suspect.pins[0] for suspect in found[:4]], [suspect.pins[-1] for suspect in found]):
            if pins and await self._mends(pins):
                break
        else:
            return
        size = len(pins) // 2
        while size and self._trials_left:
            for start in reversed(range(0, len(pins), size)):
                if (rest := pins[:start] + pins[start + size :]) and await self._mends(rest):
                    pins = rest
            size //= 2

    async def _mends(self, pins: Sequence[Pin]) -> bool:
        ecosystem = self._published.info.ecosystem
        trial = await self._install(Restrictions(tuple(pin.constraint(ecosystem) for pin in pins)), pins)
        return trial is not None and self._is_as_declared(trial) and await self._starts(trial)

    def _is_as_declared(self, trial: _Trial) -> bool:
        """A release that works only with a version which it rules out is broken by itself. uv would refuse that."""
        declared = self._published.layout.declared if self._published.info.ecosystem == "npm" else {}
        pinned = {pin.name for pin in trial.pins if pin.name in declared}
        installed = (package.rpartition("@") for package in trial.packages)
        return all(in_npm_range(version, declared[name]) for name, _, version in installed if name in pinned)

    async def _install(self, restrictions: Restrictions, pins: Sequence[Pin]) -> _Trial | None:
        if not self._trials_left:
            return None
        self._trials_left -= 1
        run = self._run
        run.stage(f"Trying again with {shlex.join(restrictions.as_options())}")
        try:
            constraints = (*run.options.constraints, *restrictions.constraints)
            options = dataclasses.replace(run.options, constraints=constraints, as_of=restrictions.as_of)
            own = dataclasses.replace(run, options=options, listener=ignore)
            own.start_over()
            return _Trial(restrictions, pins, own, await install_again(own, self._sandbox, self._launch))
        except SandboxError:
            raise
        except (InstallFailed, Blocked, UsageError) as failure:
            log.debug("it can't be installed that way: %s", failure)
            return None

    async def _starts(self, trial: _Trial) -> bool:
        if trial.packages in self._failed:
            return False
        with contextlib.suppress(Blocked):
            await start_and_list(trial.run, self._sandbox, trial.launch, self._plan)
        evidence = trial.run.evidence.build()
        # One that calls its API before the handshake has got past what broke it.
        is_further = evidence.definitions is not None or (self._was_broken and called_the_web_to_start(evidence))
        if not is_further or _is_broken(evidence):
            self._failed.append(trial.packages)
            return False
        self.best = trial
        self._plan = self._plan or (trial.run.plan if evidence.definitions else None)
        return True


def _timestamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
