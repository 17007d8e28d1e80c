"""Running a report's cases again. The report may come from anyone."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mcp_critic.analysis.excuses import with_assessments
from mcp_critic.cases.format import BadCase, check_case
from mcp_critic.cases.outcomes import OF_PROPERTIES, is_violated
from mcp_critic.cases.recording import steps_of
from mcp_critic.model.calls import Case, Review
from mcp_critic.model.capture import REDACTED
from mcp_critic.model.cases import Scenario
from mcp_critic.model.errors import UsageError
from mcp_critic.model.options import Options
from mcp_critic.model.report import REPLAYABLE, Report, Rerun
from mcp_critic.model.target import (
    ContainerImage,
    GitHubRepository,
    HttpEndpoint,
    ListedServer,
    LocalCommand,
    LocalPackage,
    RegistryPackage,
    Target,
)
from mcp_critic.model.text import count, one_line, some
from mcp_critic.model.vocabulary import Obstacle
from mcp_critic.pipeline.run import Run
from mcp_critic.targets.commands import parse_command
from mcp_critic.targets.packages import parse_package, pypi_package
from mcp_critic.targets.urls import github_repository

if TYPE_CHECKING:
    from mcp_critic.probes.behavior.session import ToolSession
_RACE_TRIES = 3
_RETYPE = "Name the server with --target, or give its command after --."


def describe_rerun(run: Run, given: Target) -> Rerun:
    """What `recorded_target` makes the same target from."""
    target, redact = run.target, run.redactor.value
    runtimes = {ecosystem: choice.named for ecosystem, choice in run.runtimes.items()}
    rerun = Rerun(
        args=redact(list(run.options.args)),
        env=sorted(run.options.env),
        node=runtimes.get("npm"),
        python=runtimes.get("pypi"),
        constraints=list(run.options.constraints),
        as_of=run.options.as_of,
        openapi=run.options.openapi.path if run.options.openapi else None,
    )
    if target.kind in ("npm", "pypi") and not isinstance(given, LocalPackage):
        named = given if isinstance(given, RegistryPackage) else RegistryPackage(target.kind, target.name)
        exactly = "==" if target.kind == "pypi" else ""
        pinned = exactly + target.version if target.version else named.wanted
        extras = run.published.package.extras if run.published else named.extras
        spec = dataclasses.replace(named, name=target.name, wanted=pinned, extras=extras).spec
        program = named.program or _other_program(run)
        args = redact([*named.args, *run.options.args])
        return replace(rerun, spec=spec, program=program, alongside=list(named.alongside), args=args)
    match given:
        case LocalPackage():
            return replace(rerun, spec=str(given.path))
        case ListedServer():
            return replace(rerun, spec=given.spec)
        case GitHubRepository():
            return replace(rerun, spec="/".join([given.url, *(["tree", *given.tree] if given.tree else [])]))
        case ContainerImage():
            command = [given.engine or "docker", "run", *given.options(), given.reference, *given.args]
            return replace(rerun, command=redact(command))
        case LocalCommand():
            return replace(rerun, command=redact(list(given.argv)))
    return rerun


def _other_program(run: Run) -> str | None:
    """The package's program that served, unless it is the one that is tried first."""
    if not (run.published and run.plan and run.launch and run.launch.works):
        return None
    return run.plan.program if run.plan.program in list(run.published.layout.programs)[1:] else None


def recorded_target(report: Report, *, with_args: bool) -> tuple[Target, list[str]]:
    """The report's target, parsed as if a user had typed it. It can't bring more of the user's files into view."""
    rerun = report.rerun
    args = rerun.args if with_args else []
    started = parse_command(rerun.command, Path.cwd()) if rerun.command else None
    if report.target.kind == "http" or isinstance(started, HttpEndpoint):
        raise UsageError("A report can't choose an endpoint to contact. Type its URL again, with --target URL.")
    if any(REDACTED in word for word in (*rerun.command, *args)):
        raise UsageError(f"The server's arguments held a secret, which the report doesn't keep. {_RETYPE}")
    # Whatever its arguments name, an image is shown none of the user's files.
    if isinstance(started, ContainerImage):
        return started, args
    is_script = len(rerun.command) > 1 and rerun.command[1].endswith((".py", ".js", ".mjs", ".cjs", ".ts"))
    if outside := next(filter(_is_outside, (*rerun.command[2 if is_script else 1 :], *args)), None):
        raise UsageError(f"The report would show the server {one_line(outside, 80)}, outside this folder. {_RETYPE}")
    if started:
        return started, args
    if not rerun.spec:
        raise UsageError(f"The report doesn't say how its server was started. {_RETYPE}")
    target = github_repository(rerun.spec) or parse_package(rerun.spec)
    if isinstance(target, RegistryPackage):
        alongside = tuple(pypi_package(spec).spec.removeprefix("pypi:") for spec in rerun.alongside)
        target = dataclasses.replace(target, program=rerun.program, alongside=alongside)
    return target, args


def as_recorded(options: Options, report: Report) -> Options:
    """The options, with the report's runtimes, constraints and date where the user gave none."""
    rerun = report.rerun
    try:
        return dataclasses.replace(
            options,
            node=options.node or rerun.node,
            python=options.python or rerun.python,
            constraints=options.constraints or tuple(rerun.constraints),
            as_of=options.as_of or rerun.as_of,
        )
    except UsageError as error:
        raise UsageError(f"The report is damaged: {error}") from None


def _is_outside(word: str) -> bool:
    places = [os.path.realpath(path) for path in (word, word.partition("=")[2]) if path and os.path.exists(path)]
    return any(not Path(place).is_relative_to(Path.cwd().resolve()) for place in places)


def chosen_cases(report: Report, ids: Sequence[str]) -> list[Case]:
    """The cases to replay, with their steps written out. Without `ids`, those of the behavior findings."""
    evidence = with_assessments(report.evidence)
    cases = {case.id: case for case in evidence.cases if case.calls}
    found = [finding.case for finding in report.findings if finding.case and finding.rule.startswith(REPLAYABLE)]
    chosen = []
    for id in dict.fromkeys(ids or found):
        if id not in cases:
            seen = (
                f"Its findings have {some(found, 10)}." if found else f"It has {count(len(cases), 'case')}, from c1 on."
            )
            if report.left_out and report.left_out.cases:
                seen = f"{report.left_out.reason} Its `tools` list the cases that it has."
            raise UsageError(f"The report has no case '{one_line(id, 40)}'. {seen}")
        steps = steps_of(cases[id], evidence)
        try:
            check_case(Scenario(name=id, steps=steps))
        except BadCase as error:
            raise UsageError(
                f"Case {one_line(id, 40)} of the report is damaged: {error}. Run the evaluation again."
            ) from None
        chosen.append(replace(cases[id], steps=steps, opinions=[], confirmed=None, review=None, excuse=None))
    return chosen


def is_simulated(case: Case) -> bool:
    return case.decisive.surroundings == "simulated"


async def replay_cases(run: Run, session: "ToolSession") -> None:
    """Run each recorded case from a fresh server."""
    from mcp_critic.probes.arguments.addresses import harmless
    from mcp_critic.probes.behavior.case_log import as_played
    from mcp_critic.probes.behavior.player import unvetted
    from mcp_critic.probes.behavior.scenarios import scenario_runner

    cases = [case for case in run.replayed if is_simulated(case) == (session.server.api is not None)]
    # Where a call can reach something real, a report chooses no address for it.
    vet = unvetted if session.is_isolated else lambda tool, step, arguments: harmless(arguments)
    run.stage(f"Replaying {count(len(cases), 'case')}")
    async with scenario_runner(session) as fresh:
        for case in cases:
            for _ in range(_RACE_TRIES if case.kind == "parallel" and session.is_isolated else 1):
                played = await fresh.play(case.steps, vet)
                if isinstance(played, Obstacle) or played.unmet:
                    break
            if isinstance(played, Obstacle):
                run.evidence.unrun[case.id] = played
            else:
                again = as_played(case, case.steps, played)
                if case.passed_before:
                    again = replace(again, review=Review(repeated=list(range(len(again.unmet)))))
                is_property = case.kind in OF_PROPERTIES
                run.evidence.cases.append(
                    replace(again, confirmed=True if is_property and is_violated(again) else None)
                )
