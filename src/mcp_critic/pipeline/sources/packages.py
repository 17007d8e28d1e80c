"""Deploying a package: from a registry, an archive or a folder."""

import dataclasses
import functools
from collections.abc import Sequence

from msgspec.structs import replace

from mcp_critic.deploy.install.deployer import Deployer, Deployment
from mcp_critic.deploy.launch.command import Launch, with_arguments, with_the_server_first
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.installing import Restrictions, npm_constraint, python_constraint
from mcp_critic.model.target import LocalPackage, PackageInfo, RegistryPackage, TargetKind
from mcp_critic.model.text import one_line
from mcp_critic.model.vocabulary import Ecosystem
from mcp_critic.pipeline.run import Published, Run
from mcp_critic.pipeline.sources.advisories import own_package, vet
from mcp_critic.pipeline.sources.upkeep import follow_package
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.view import copy_source
from mcp_critic.targets.local import archive_info, checked_folder_info


async def deployer_for(run: Run, ecosystem: Ecosystem, sandbox: Sandbox) -> Deployer:
    """A deployer under the run's options, once the sandbox has the runtimes that those name."""
    for choice in run.runtimes.values():
        await choice.use_given()
    return Deployer(
        ecosystem,
        sandbox,
        run.settings.cache_dir,
        run.leases,
        runtime=run.runtimes[ecosystem],
        restrictions=Restrictions(run.options.constraints, run.options.as_of),
        vet=functools.partial(vet, run, ecosystem),
        fresh=run.options.fresh,
    )


async def deploy_registry_package(run: Run, sandbox: Sandbox, package: RegistryPackage) -> Launch:
    deployer = await deployer_for(run, package.ecosystem, sandbox)
    run.stage(f"Looking up {package.spec}")
    info = await deployer.describe(package)
    follow_package(run, info)
    return await install_published(run, sandbox, deployer, package, info)


async def install_published(
    run: Run, sandbox: Sandbox, deployer: Deployer, package: RegistryPackage, info: PackageInfo
) -> Launch:
    identify(run, info.ecosystem, info)
    if deployer.passed_over:
        note = f"The newest release, {deployer.passed_over}, needs another Python than {run.options.python}."
        run.target = replace(run.target, origin=" ".join(filter(None, (run.target.origin, note))))
    run.stage(f"Installing {info.name} {info.version}")
    spec = (
        f"{info.name}@{info.version}"
        if info.ecosystem == "npm"
        else f"{info.name}{package.extras_text}=={info.version}"
    )
    deployment = await deployer.install_published(package, info)
    run.published = Published(package, info, deployment.layout)
    return await launch(run, sandbox, deployment, spec=spec, package=package)


async def install_again(run: Run, sandbox: Sandbox, first: Launch) -> Launch:
    """Install the run's release as the run now asks for it."""
    assert run.published
    package, info = run.published.package, run.published.info
    launch = await install_published(run, sandbox, await deployer_for(run, info.ecosystem, sandbox), package, info)
    return dataclasses.replace(launch, documents=first.documents)


async def deploy_local_package(run: Run, sandbox: Sandbox, package: LocalPackage) -> Launch:
    is_folder = package.path.is_dir()
    source = sandbox.scratch.folder("source")
    info = checked_folder_info(package.path) if is_folder else archive_info(package.path, source)
    deployer = await deployer_for(run, info.ecosystem, sandbox)
    identify(run, "folder" if is_folder else "tarball", info)
    follow_package(run, info)
    run.stage(f"Installing {info.name} from {package.path}")
    if not is_folder:
        return await launch(run, sandbox, await deployer.install_archive(info, package.path), spec=str(package.path))
    run.record_view(copy_source(package.path, source, sandbox.scratch))
    return await launch(
        run, sandbox, await deployer.install_source(info, source, "", as_published=True), spec=str(package.path)
    )


def identify(run: Run, kind: TargetKind, info: PackageInfo) -> None:
    description = info.description and one_line(info.description, 500)
    run.target = replace(run.target, kind=kind, name=info.name, version=info.version, description=description)
    run.target = replace(run.target, provenance=info.provenance)
    run.deprecated = info.deprecated or run.deprecated


async def launch(
    run: Run,
    sandbox: Sandbox,
    deployment: Deployment,
    *,
    spec: str | None = None,
    package: RegistryPackage | None = None,
) -> Launch:
    """`spec` is what npx or uvx would be given. Without one, the command is for the built source's folder."""
    info, programs = deployment.info, deployment.layout.programs
    run.evidence.install = replace(deployment.install, own_package=own_package(run, info.ecosystem))
    await vet(run, info.ecosystem, deployment.install.packages)
    if info.ecosystem == "npm":
        _note_idle_constraints(run, deployment.install.packages)
    options = _npx_options(run) if info.ecosystem == "npm" else _uv_options(run, package)

    def typed(program: str) -> list[str]:
        if spec is None or deployment.layout.cwd != WORKSPACE:
            return ["uv", "run", *options, program] if info.ecosystem == "pypi" else programs[program]
        named_alike = package is not None and program == info.name.rpartition("/")[2]
        if info.ecosystem == "npm":
            is_implied = (named_alike or (package and len(programs) == 1)) and not run.options.constraints
            return (
                ["npx", "-y", *options, spec] if is_implied else ["npx", "-y", f"--package={spec}", *options, program]
            )
        inside = ["python", *programs[program][1:]] if programs[program][1:] else [program]
        return ["uvx", *options, *([spec] if named_alike and inside == [program] else ["--from", spec, *inside])]

    started = deployment.launch(typed, package.program if package else None)
    args = (*(package.args if package else ()), *run.options.args)
    return with_arguments(started if args else with_the_server_first(started), args, sandbox)


def _note_idle_constraints(run: Run, packages: Sequence[str]) -> None:
    installed = {package.rpartition("@")[0] for package in packages}
    for name, _ in map(npm_constraint, run.options.constraints):
        if name not in installed:
            run.stage(f"{name} is not among its dependencies, so that --with changes nothing")


def _npx_options(run: Run) -> list[str]:
    """What makes npx install as we did. It has no overrides, but shares a package that is installed beside."""
    installed = {package.rpartition("@")[0] for package in run.vetted or ()}
    held = map(npm_constraint, run.options.constraints)
    options = [f"--package={name}@{versions}" for name, versions in held if name in installed]
    cutoff = Restrictions(as_of=run.options.as_of).cutoff
    return [*options, f"--before={cutoff.isoformat()}"] if cutoff else options


def _uv_options(run: Run, package: RegistryPackage | None) -> list[str]:
    """What makes uvx install as we did."""
    python = run.runtimes["pypi"].named
    requirements = (*(package.alongside if package else ()), *map(python_constraint, run.options.constraints))
    options = [*(["--python", python] if python else []), *(f"--with={requirement}" for requirement in requirements)]
    return [*options, f"--exclude-newer={run.options.as_of}"] if run.options.as_of else options
