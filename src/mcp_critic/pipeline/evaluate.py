"""The whole evaluation of one target."""

import asyncio
import contextlib
import dataclasses
import shlex

from mcp_critic.deploy.deployer import InstallFailed
from mcp_critic.deploy.launch import Launch, local_launch
from mcp_critic.deploy.server import Server
from mcp_critic.model.capture import Redactor, secrets_in
from mcp_critic.model.errors import Blocked, UsageError, own_fault
from mcp_critic.model.events import Finished, Listener, ToolCalled
from mcp_critic.model.evidence import Case, Evidence
from mcp_critic.model.limits import SandboxLimits
from mcp_critic.model.options import Options
from mcp_critic.model.report import Report, SandboxInfo
from mcp_critic.model.target import GitHubRepository, LocalCommand, LocalPackage, RegistryPackage, Target, TargetInfo
from mcp_critic.model.text import count
from mcp_critic.model.vocabulary import INTERRUPTED, Obstacle
from mcp_critic.pipeline.judge import judge
from mcp_critic.pipeline.packages import deploy_local_package, deploy_registry_package
from mcp_critic.pipeline.repositories import deploy_repository
from mcp_critic.pipeline.run import Run
from mcp_critic.probes.calls import ToolProbe
from mcp_critic.probes.protocol import as_evidence, read_definitions
from mcp_critic.probes.workspace import furnish
from mcp_critic.rules.registry import find
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.choose import choose_sandbox
from mcp_critic.sandbox.scratch import open_scratch
from mcp_critic.settings import Settings


async def evaluate_target(target: Target, options: Options, settings: Settings, listener: Listener) -> Report:
    """Raises UsageError for what the user must correct. Anything else that goes wrong is in the report."""
    settings = dataclasses.replace(settings, offline=settings.offline or options.offline)
    given = (
        target.argv if isinstance(target, LocalCommand) else target.args if isinstance(target, RegistryPackage) else ()
    )
    redactor = Redactor(secrets_in(options.env, (*given, *options.args)))
    with contextlib.ExitStack() as leases:
        evidence = Evidence(behavior_tested=options.smart)
        run = Run(
            options,
            settings,
            listener,
            _as_named(target, redactor),
            SandboxInfo(backend=options.sandbox),
            evidence,
            leases,
        )
        try:
            await _collect(run, target, redactor)
            if run.repository:
                await asyncio.wait([run.repository], timeout=max(0, run.deadline - asyncio.get_running_loop().time()))
        except asyncio.CancelledError:
            run.record(obstacle=INTERRUPTED)
            listener(Finished(judge(run)))
            raise
    report = judge(run)
    listener(Finished(report))
    return report


async def _collect(run: Run, target: Target, redactor: Redactor) -> None:
    options = run.options
    try:
        async with (
            asyncio.timeout(options.timeout),
            open_scratch(run.settings.cache_dir, keep=not options.cleanup) as scratch,
        ):
            sandbox = await choose_sandbox(options.sandbox, scratch, run.settings.base_image, run.listener)
            run.sandbox_info = SandboxInfo(
                backend=sandbox.name,
                limits=SandboxLimits() if sandbox.isolates else None,
                kept_at=str(scratch.root) if scratch.keep else None,
            )
            launch = await _deploy(run, sandbox, target)
            run.record_view(launch.view)
            await _probe(run, sandbox, launch, redactor)
    except UsageError:
        raise
    except InstallFailed as failure:
        run.record(install=failure.record)
    except Blocked as blocked:
        run.record(obstacle=blocked.obstacle)
    except TimeoutError:
        run.record(obstacle=Obstacle("timeout", f"The run's {options.timeout:g} s were up. Raise --timeout."))
    except Exception as error:
        run.record(obstacle=Obstacle("evaluator_error", redactor.text(own_fault(error))))


async def _deploy(run: Run, sandbox: Sandbox, target: Target) -> Launch:
    match target:
        case RegistryPackage():
            return await deploy_registry_package(run, sandbox, target)
        case LocalPackage():
            return await deploy_local_package(run, sandbox, target)
        case GitHubRepository():
            return await deploy_repository(run, sandbox, target)
        case LocalCommand():
            return local_launch(target, run.options.args, sandbox)


async def _probe(run: Run, sandbox: Sandbox, launch: Launch, redactor: Redactor) -> None:
    options = run.options
    job = dataclasses.replace(launch.job, env=options.env, furnish=furnish, lifetime=options.timeout + 30)
    run.stage(f"Starting the server in {sandbox.name}" if sandbox.isolates else "Starting the server with no sandbox")
    async with Server(
        sandbox,
        job,
        redactor,
        call_timeout=options.call_timeout,
        deadline=run.deadline,
        record=run.evidence.starts.append,
    ) as server:
        first = await server.start()
        if not first.ready:
            return
        definitions = await read_definitions(server, first)
        run.record(definitions=as_evidence(definitions, server))
        if any(finding.severity == "critical" for finding in find(run.evidence, "protocol.")):
            return

        tools = definitions.tools
        run.stage(f"Calling {count(len(tools), 'tool')}" if options.smart else "Making a first call")
        probe = ToolProbe(server, seed=options.seed, allow_writes=options.allow_writes)
        async for name, outcome in probe.each_tool(tools) if options.smart else probe.first_call(tools):
            if isinstance(outcome, Case):
                run.evidence.cases.append(outcome)
                done = len(run.evidence.cases) + len(run.evidence.uncalled)
                run.listener(ToolCalled(outcome.calls[-1], done, len(tools) if options.smart else done))
            else:
                run.evidence.uncalled[name] = outcome


def _as_named(target: Target, redactor: Redactor) -> TargetInfo:
    """What is known before anything has been looked up."""
    match target:
        case RegistryPackage():
            return TargetInfo(kind=target.ecosystem, name=target.name)
        case LocalPackage():
            return TargetInfo(kind="folder" if target.path.is_dir() else "tarball", name=target.path.name)
        case GitHubRepository():
            return TargetInfo(kind="github", name=target.slug, repository=target.url)
        case LocalCommand():
            return TargetInfo(kind="command", name=shlex.join(map(redactor.text, target.argv)))
