"""The whole evaluation of one target, or a replay of its cases. `loading` says why some imports come late."""

import asyncio
import contextlib
import dataclasses
import os
import shlex
import time
from collections.abc import Sequence

from msgspec.structs import replace

from mcp_critic.debug import redacting, report_fault, save_traceback, turn_on
from mcp_critic.deploy.install.deployer import InstallFailed
from mcp_critic.deploy.install.pruning import keep_within
from mcp_critic.deploy.launch.command import Launch, local_launch
from mcp_critic.model.calls import Case
from mcp_critic.model.capture import Redactor, secrets_among, secrets_in
from mcp_critic.model.errors import Blocked, SandboxError, UsageError
from mcp_critic.model.events import Finished, Listener
from mcp_critic.model.limits import SandboxLimits
from mcp_critic.model.options import Options
from mcp_critic.model.report import Added, Replayed, Report, SandboxInfo
from mcp_critic.model.target import (
    ContainerImage,
    Deployable,
    GitHubRepository,
    HttpEndpoint,
    ListedServer,
    LocalCommand,
    LocalPackage,
    RegistryPackage,
    Target,
    TargetInfo,
)
from mcp_critic.model.vocabulary import INTERRUPTED, Obstacle
from mcp_critic.pipeline import loading
from mcp_critic.pipeline.findings import find
from mcp_critic.pipeline.replaying import as_recorded, chosen_cases, recorded_target
from mcp_critic.pipeline.run import Run
from mcp_critic.pipeline.sources.runtimes import prepare_runtimes, with_given_runtimes
from mcp_critic.pipeline.tool_lines import with_tool_lines
from mcp_critic.probes.evidence import EvidenceBuilder
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.choose import choose_sandbox
from mcp_critic.sandbox.scratch import open_scratch
from mcp_critic.services.sign_in.places import all_sign_ins
from mcp_critic.services.threads import in_background
from mcp_critic.settings import Settings, chosen_model
from mcp_critic.targets.parse import parse_target
from mcp_critic.targets.proxies import filled_in
from mcp_critic.targets.urls import without_credentials

_LEAST_PRUNING_SECONDS = 1


async def evaluate_target(
    target: Target,
    options: Options,
    settings: Settings,
    listener: Listener,
    *,
    label: str | None = None,
    one_of_many: bool = False,
    replayed: Sequence[Case] = (),
    added: Added | None = None,
) -> Report:
    """Deploy, probe and judge one target.

    Raises UsageError for what the user must correct. Anything else that goes wrong is in the report.
    For `one_of_many`, so is a mistake in the target itself, which mustn't stop the others.
    """
    options = _options_for(target, options, one_of_many)
    key = settings.model and settings.model.key
    secrets = secrets_in(options.env, (*_words(target), *options.args), options.headers)
    secrets += secrets_among(options.values)
    redactor = Redactor([*options.secrets, *secrets, *secrets_in({"": key or ""})])
    is_wanted = True if options.agent and options.llm is None and settings.model else options.llm
    model = chosen_model(settings, is_wanted) if options.smart or options.agent else None
    settings = dataclasses.replace(settings, offline=settings.offline or options.offline, model=model)
    if settings.debug:
        turn_on()
    with contextlib.ExitStack() as leases, redacting(redactor):
        named = replace(_as_named(target, redactor), label=label)
        backend = SandboxInfo(backend="remote" if isinstance(target, HttpEndpoint) else options.sandbox)
        run = Run(
            options,
            settings,
            listener,
            redactor,
            named,
            backend,
            EvidenceBuilder(behavior_tested=options.smart),
            leases,
            replayed,
            target_words=_words(target),
            added=added,
        )
        try:
            await _collect(run, target, one_of_many)
            if pending := [task for task in (run.repository, run.advisories) if task]:
                await asyncio.wait(pending, timeout=max(0, run.deadline - asyncio.get_running_loop().time()))
        except asyncio.CancelledError:
            run.evidence.obstacle = INTERRUPTED
            listener(Finished(_judge(run, target)))
            raise
        report = with_tool_lines(_judge(run, target), target)
    listener(Finished(report))
    has_grown = bool(run.evidence.install and not run.evidence.install.cached)
    pruning = in_background(lambda: keep_within(settings.cache_dir, settings.cache_limit, has_grown=has_grown))
    # It can be broken off at any point.
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(pruning, max(_LEAST_PRUNING_SECONDS, run.deadline - time.monotonic()))
    return report


def _judge(run: Run, target: Target) -> Report:
    from mcp_critic.pipeline.judge import judge

    return judge(run, target)


async def replay_report(
    recorded: Report,
    ids: Sequence[str],
    instead: str | os.PathLike[str] | Sequence[str] | None,
    options: Options,
    settings: Settings,
    listener: Listener,
) -> list[Replayed]:
    """Run a report's cases again. `instead` is a target to use in place of the report's own."""
    from mcp_critic.verdicts.replays import compare

    if options.sandbox == "none":
        raise UsageError(
            "A report may come from anyone, so it is only replayed in a sandbox. Leave out --sandbox none."
        )
    if not (cases := chosen_cases(recorded, ids)):
        return []
    target, args = (parse_target(instead), []) if instead else recorded_target(recorded, with_args=not options.args)
    options = dataclasses.replace(options, args=(*args, *options.args), smart=True, llm=False, evaluate=False)
    added = recorded.launch.added if recorded.launch else None
    rerun = await evaluate_target(
        target, options if instead else as_recorded(options, recorded), settings, listener, replayed=cases, added=added
    )
    return [compare(case, recorded, rerun, find) for case in cases]


def _options_for(target: Target, options: Options, one_of_many: bool) -> Options:
    """The options, with those of the target's command. Raises UsageError for one that can't apply to the target."""
    if isinstance(target, RegistryPackage):
        return dataclasses.replace(options, python=options.python or target.python, as_of=options.as_of or target.as_of)
    if not isinstance(target, LocalCommand | HttpEndpoint | ContainerImage):
        return options
    if isinstance(target, ContainerImage):
        if (options.node or options.python) and not one_of_many:
            raise UsageError("An image brings its own runtime, so --node and --python can't apply. Leave them out.")
        options = dataclasses.replace(options, env={**dict(target.env), **options.env})
    if isinstance(target, HttpEndpoint):
        given = {name.lower() for name in options.headers}
        own = {name: filled_in(value, options.env) for name, value in target.headers if name.lower() not in given}
        options = dataclasses.replace(options, headers={**own, **options.headers})
    if (options.constraints or options.as_of) and not one_of_many:
        raise UsageError("--with and --as-of choose what is installed, and nothing is here. Use test-package.")
    if isinstance(target, HttpEndpoint) and (options.node or options.python) and not one_of_many:
        raise UsageError("An endpoint is already running, so --node and --python can't apply. Leave them out.")
    return dataclasses.replace(options, constraints=(), as_of=None)


async def _collect(run: Run, target: Target, one_of_many: bool) -> None:
    """Gather the evidence, and turn whatever ends that early into an obstacle."""
    options, redactor = run.options, run.redactor
    try:
        async with asyncio.timeout(options.timeout):
            if isinstance(target, ListedServer):
                from mcp_critic.pipeline.sources.listed import resolve_listed

                target = await resolve_listed(run, target)
            if isinstance(target, HttpEndpoint):
                from mcp_critic.pipeline.passes.runner import probe_endpoint

                await probe_endpoint(run, target)
            else:
                await _deploy_and_probe(run, target)
    except UsageError as error:
        if not one_of_many:
            raise UsageError(redactor.text(str(error))) from None
        run.evidence.obstacle = Obstacle("needs_config", redactor.text(str(error)))
    except InstallFailed as failure:
        run.evidence.install = failure.record
    except SandboxError as error:
        run.evidence.obstacle = Obstacle("evaluator_error", f"{error} {save_traceback(error)}")
    except Blocked as blocked:
        run.evidence.obstacle = blocked.obstacle
    except TimeoutError:
        run.evidence.obstacle = Obstacle("timeout", f"The run's {options.timeout:g} s were up. Raise --timeout.")
    except Exception as error:
        run.evidence.obstacle = Obstacle("evaluator_error", report_fault(error))
    finally:
        from mcp_critic.probes.workspace.outlines.reader import stop_reader

        stop_reader()


async def _deploy_and_probe(run: Run, target: Deployable) -> None:
    async with open_scratch(run.settings.cache_dir, keep=not run.options.cleanup) as scratch:
        scratch.private_paths = frozenset({*run.options.private_paths, os.path.realpath(all_sign_ins())})
        if isinstance(target, ContainerImage):
            from mcp_critic.pipeline.sources.images import deploy_image

            sandbox, launch = await deploy_image(run, scratch, target)
            _note_sandbox(run, sandbox)
        else:
            with loading.while_the_sandbox_is_tried():
                sandbox = await choose_sandbox(run.options.sandbox, scratch, run.settings.base_image, run.listener)
            _note_sandbox(run, sandbox)
            prepare_runtimes(run, sandbox)
            launch = await _deploy(run, sandbox, target)
        run.record_view(launch.view)
        run.evidence.hidden += launch.hidden
        await _probe(run, sandbox, launch)


async def _probe(run: Run, sandbox: Sandbox, launch: Launch) -> None:
    from mcp_critic.pipeline.passes.runner import probe_launched

    await probe_launched(run, sandbox, launch)

    from mcp_critic.pipeline.mending import mend

    await mend(run, sandbox, launch)


def _note_sandbox(run: Run, sandbox: Sandbox) -> None:
    run.sandbox_info = replace(
        run.sandbox_info,
        backend=sandbox.name,
        limits=SandboxLimits() if sandbox.isolates else None,
        kept_at=str(sandbox.scratch.root) if sandbox.scratch.keep else None,
    )


async def _deploy(
    run: Run, sandbox: Sandbox, target: RegistryPackage | LocalPackage | GitHubRepository | LocalCommand
) -> Launch:
    from mcp_critic.pipeline.sources.packages import deploy_local_package, deploy_registry_package

    match target:
        case RegistryPackage():
            return await deploy_registry_package(run, sandbox, target)
        case LocalPackage(kind="bundle"):
            from mcp_critic.pipeline.sources.bundles import deploy_bundle

            return await deploy_bundle(run, sandbox, target.path)
        case LocalPackage():
            return await deploy_local_package(run, sandbox, target)
        case GitHubRepository():
            from mcp_critic.pipeline.sources.repositories import deploy_repository

            return await deploy_repository(run, sandbox, target)
        case LocalCommand():
            return await with_given_runtimes(run, sandbox, local_launch(target, run.options.args, sandbox))


def _words(target: Target) -> Sequence[str]:
    """Where in a target a secret can be."""
    match target:
        case LocalCommand():
            return target.argv
        case RegistryPackage() | ContainerImage():
            return target.args
        case _:
            return [target.url] if isinstance(target, HttpEndpoint) else ()


def _as_named(target: Target, redactor: Redactor) -> TargetInfo:
    """What is known before anything has been looked up."""
    match target:
        case RegistryPackage():
            return TargetInfo(kind=target.ecosystem, name=target.name)
        case LocalPackage():
            return TargetInfo(kind=target.kind, name=target.path.name)
        case ContainerImage():
            return TargetInfo(kind="image", name=target.name, version=target.tag)
        case ListedServer():
            return TargetInfo(kind="registry", name=target.name)
        case GitHubRepository():
            return TargetInfo(kind="github", name=target.slug, repository=target.url)
        case LocalCommand():
            return TargetInfo(kind="command", name=shlex.join(map(redactor.text, target.argv)))
        case HttpEndpoint():
            return TargetInfo(kind="http", name=redactor.text(without_credentials(target.url)))
