"""Short experiments that find what a server needs in order for its tools to work."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from mcp_critic.analysis.progress import Progress, ordinary_cases, stuck_tools
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.start_failures import failed_listings, start_output
from mcp_critic.debug import log
from mcp_critic.deploy.launch import alternatives
from mcp_critic.deploy.launch.command import Launch
from mcp_critic.deploy.launch.path_kinds import shows_the_wrong_kind, with_the_other_kind
from mcp_critic.deploy.launch.plan import Plan
from mcp_critic.deploy.launch.sandboxed import SandboxedServer
from mcp_critic.deploy.launch.setup_commands import with_setup
from mcp_critic.deploy.launch.trimming import fewest
from mcp_critic.model.errors import Blocked, SandboxError
from mcp_critic.model.evidence import Evidence, Start
from mcp_critic.model.passes import Pass
from mcp_critic.model.values import strings_in
from mcp_critic.pipeline.passes.exercising import open_session
from mcp_critic.pipeline.run import Run
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.case_log import CaseLog
from mcp_critic.probes.behavior.engine import Engine
from mcp_critic.probes.evidence import EvidenceBuilder
from mcp_critic.probes.protocol.definitions import as_evidence, read_definitions

_SAMPLED_TOOLS = 8
_TRIAL_SECONDS = 40
_SEARCH_SECONDS = 120
_READ_CHARS = 2000


class Trials:
    """Starts an isolated server in other ways, and each time calls a few of the tools that got nowhere.

    Only the number of those that get further counts, so the language of their replies doesn't matter.
    """

    def __init__(self, run: Run, terms: Pass, new_server: Callable[[list[Start]], SandboxedServer]) -> None:
        self._run = run
        self._terms = terms
        self._new_server = new_server
        self._evidence = run.evidence.build()
        self._sample = _spread(stuck_tools(self._evidence))
        self._results: dict[Plan, Progress] = {}
        self._said: dict[Plan, str] = {}
        self._deadline = time.monotonic() + min(_SEARCH_SECONDS, (run.deadline - time.monotonic()) / 3)

    async def better_plan(self, plan: Plan) -> Plan | None:
        """A plan with which its tools get further than with `plan`, and which adds no variable that isn't needed."""
        launch, said = self._new_server([]).launch, _all_that_it_said(self._evidence)
        stages: list[Callable[[Plan, Launch, str], list[Plan]]] = [
            with_setup,
            lambda plan, _, said: with_the_other_kind(plan, said),
            alternatives.with_settings,
            alternatives.with_folder_options,
        ]
        if any(plan.workspace in text for text in self._stuck_arguments()):
            stages.append(alternatives.with_workspace_moved)
        best = plan = plan.keeping(plan.maybe_unneeded)
        is_sound = Progress.of(self._evidence).is_sound
        reached = Progress(listed=len(self._evidence.tools), is_sound=is_sound)
        for stage in stages:
            for candidate in self._with_corrections(stage(best, launch, said)):
                if self._is_enough(reached):
                    break
                if candidate != plan and (progress := await self._try(candidate)) > reached:
                    best, reached = candidate, progress
        # The control: a tool may work in a trial only because the process is fresh.
        if best == plan or (self._evidence.tools and await self._try(plan, "as before") >= reached):
            return None

        async def does_as_well(names: list[str]) -> bool:
            return (await self._try(best.keeping(names))).loses_nothing_of(reached)

        return best.keeping(await fewest(best.maybe_unneeded, does_as_well))

    def _with_corrections(self, plans: list[Plan]) -> Iterator[Plan]:
        """Each plan, and after its trial those that mend a path which that showed to be of the wrong kind."""
        for plan in plans:
            yield plan
            if shows_the_wrong_kind(said := self._said.get(plan, "")):
                yield from with_the_other_kind(plan, said)

    def _is_enough(self, reached: Progress) -> bool:
        if not self._run.options.smart:
            return reached.listed > 0
        return 2 * reached.got_on > len(self._sample)

    def _stuck_arguments(self) -> list[str]:
        stuck = set(stuck_tools(self._evidence))
        calls = (call for case in self._evidence.cases for call in case.calls if call.tool in stuck)
        return [text for call in calls for text in strings_in(call.arguments)]

    async def _try(self, plan: Plan, change: str | None = None) -> Progress:
        seconds = min(_TRIAL_SECONDS, self._deadline - time.monotonic())
        if plan not in self._results and seconds > 0:
            self._run.stage(f"Trying a few tools: {change or plan.remedy}")
            evidence = EvidenceBuilder(behavior_tested=True)
            with contextlib.suppress(TimeoutError, Blocked, SandboxError):
                async with asyncio.timeout(seconds), self._new_server(evidence.starts) as server:
                    server.plan, server.keeps_a_spare = plan, False
                    await self._call_sample(server, evidence)
            seen = evidence.build()
            self._results[plan] = Progress.of(seen)
            self._said[plan] = "\n".join([_all_that_it_said(seen), *map(start_output, seen.starts)])
            log.debug("trial with %s: %s", plan.remedy, self._results[plan])
        return self._results.get(plan, Progress())

    async def _call_sample(self, server: SandboxedServer, evidence: EvidenceBuilder) -> None:
        instance = await server.start()
        if not instance.ready:
            return
        definitions = await read_definitions(server, instance)
        evidence.definitions = as_evidence(definitions, server)
        self._sample = self._sample or _spread(list(definitions.tools))
        if self._run.options.smart:
            session = replace(open_session(self._run, self._terms, server, definitions), listener=lambda event: None)
            sampled = [operation for operation in session.operations.values() if operation.name in self._sample]
            await Engine(
                Caller(session, CaseLog(evidence), self._run.options.seed), evidence, sampled
            ).reach_each_tool()
        # So that it is stopped at once.
        instance.broken = True


def _spread(names: list[str]) -> list[str]:
    """A few from all over the list, since tools of one kind are listed together."""
    return names[:: len(names) // _SAMPLED_TOOLS + 1] if len(names) > _SAMPLED_TOOLS else names


def _all_that_it_said(evidence: Evidence) -> str:
    """Its failures first, and then the other places where it may name a setting or a folder."""
    cases = ordinary_cases(evidence)
    failures = [case.decisive for case in cases if not case.assessment.worked]
    without_arguments = [case.decisive for case in cases if not case.decisive.arguments]
    texts = [
        *(f"{call.assessment.reason}\n{Reply.of(call.exchange).text}" for call in (*failures, *without_arguments)),
        *(str(listing.last_exchange and listing.last_exchange.error) for listing in failed_listings(evidence)),
        start_output(evidence.opened) if evidence.opened else "",
        (evidence.definitions and evidence.definitions.instructions) or "",
        *(str(tool.get("description", "")) for tool in evidence.tools.values()),
    ]
    return "\n".join(dict.fromkeys(text[:_READ_CHARS] for text in texts))
