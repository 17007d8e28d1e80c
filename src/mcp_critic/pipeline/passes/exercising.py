"""Calling a server's tools: the engine's cases, the user's, and a model's.

The probes are imported where they are used, since this module is needed before the server starts.
"""

import asyncio
import contextlib
import dataclasses
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import TYPE_CHECKING

import msgspec

from mcp_critic.analysis.operations import Operation, Operations
from mcp_critic.deploy.launch.server import Server
from mcp_critic.model.addresses import is_loopback
from mcp_critic.model.cases import Scenario
from mcp_critic.model.evidence import Definitions, ModelUse
from mcp_critic.model.passes import Pass
from mcp_critic.model.text import count
from mcp_critic.model.values import map_strings
from mcp_critic.pipeline.findings import find
from mcp_critic.pipeline.passes import browsing
from mcp_critic.pipeline.passes.hiding import hiding_secrets
from mcp_critic.pipeline.run import Run
from mcp_critic.probes.protocol.texts import list_again

if TYPE_CHECKING:
    from mcp_critic.probes.behavior.engine import Engine
    from mcp_critic.probes.behavior.replying import ReplyFinder
    from mcp_critic.probes.behavior.session import ToolSession
    from mcp_critic.probes.llm.adviser import Adviser
_CACHE_SECONDS = 30 * 24 * 3600


def open_session(
    run: Run, terms: Pass, server: Server, definitions: Definitions, adviser: "Adviser | None" = None
) -> "ToolSession":
    from mcp_critic.probes.behavior.session import ToolSession

    reserve = min(2 * min(run.options.call_timeout, 15) + 5, run.options.timeout / 5)
    operations = Operations.of(definitions.tools)
    return ToolSession(server, operations, run.listener, terms, reserve, reply_finder=_reply_finder(server, adviser))


def _reply_finder(server: Server, adviser: "Adviser | None") -> "ReplyFinder | None":
    if not server.api:
        return None
    from mcp_critic.probes.behavior.replying import ReplyFinder
    from mcp_critic.probes.llm.proposer import Proposer

    return ReplyFinder(server.api, Proposer(adviser, server.seconds_left / 3) if adviser else None)


class Exerciser:
    """Has a pass's tools tested by the engine, the user's cases and a model's."""

    def __init__(self, run: Run, adviser: "Adviser | None") -> None:
        self._run = run
        self._adviser = adviser
        self.session: ToolSession | None = None
        """That of the pass whose calls count."""

    async def exercise(self, server: Server, definitions: Definitions, terms: Pass) -> bool:
        """Test every tool, or with --no-smart make one call. False if the first calls leave the rest to a browser."""
        run = self._run
        session = self.session = open_session(run, terms, server, definitions, self._adviser)
        engine = self._engine(session, session.operations.values(), run.options.seed)
        if not run.options.smart:
            run.stage("Making a first call")
            await engine.first_call()
            await self._burst(engine)
            return True
        await self._reach(engine)
        if await browsing.takes_over(run, terms):
            return False
        await self._test(engine, run.options.tests)
        run.evidence.relisting = await list_again(server, definitions)
        await self._burst(engine)
        await engine.stop_it()
        await self._gather_suite(session)
        return True

    async def _gather_suite(self, session: "ToolSession") -> None:
        run = self._run
        if run.options.keep_suite:
            from mcp_critic.probes.behavior.suite import gather_suite

            run.stage("Checking the cases to save")
            await gather_suite(session, run.evidence, find(run.evidence.build()))

    async def exercise_again(self, server: Server, terms: Pass) -> None:
        """Test the pass's tools, and the user's cases that lacked the network. Their earlier calls no longer count."""
        run, names = self._run, terms.tools or ()
        assert self.session
        session = dataclasses.replace(
            self.session, server=server, terms=terms, reply_finder=_reply_finder(server, self._adviser)
        )
        engine = self._engine(session, (session.operations[name] for name in names), run.options.seed + 1)
        case_log, blocked = engine.caller.case_log, set()
        for case in run.evidence.build().cases:
            if case.kind == "ordinary" and case.tool in names and (obstacle := case.assessment.obstacle):
                run.evidence.uncalled.setdefault(case.tool, obstacle)
                case_log.supersede(case, f"{obstacle.reason} It was left to the {terms.name} pass.")
            elif case.kind == "user" and case.blocked and case.blocked.cause == "needs_network" and not server.api:
                blocked.add(case.name)
                case_log.supersede(case, f"{case.blocked.reason} It was left to the {terms.name} pass.")
        # Only the real API can answer a case that doesn't say what the simulated one should.
        scripted = (test for test in run.options.tests if any(step.needs_the_simulated_api for step in test.steps))
        again = [test for test in run.options.tests if session.redacted(test).name in blocked]
        await self._reach(engine)
        await self._test(engine, list(scripted) if server.api else again)
        if server.api:
            await self._gather_suite(session)

    def _engine(self, session: "ToolSession", operations: Iterable[Operation], seed: int) -> "Engine":
        from mcp_critic.probes.arguments.given import GivenValues
        from mcp_critic.probes.behavior.caller import Caller
        from mcp_critic.probes.behavior.case_log import CaseLog
        from mcp_critic.probes.behavior.engine import Engine

        evidence, values = self._run.evidence, self._run.options.values
        case_log = CaseLog(evidence)
        if session.terms.hides_secrets:
            values = map_strings(dict(values), hiding_secrets(self._run))
        for unused in GivenValues(values).unused(list(session.operations.values())):
            case_log.leave_out(unused)
        if session.terms.may_write and not session.is_isolated and evidence.real_writes_from is None:
            evidence.real_writes_from = len(evidence.cases)
        if session.terms.browser:
            from mcp_critic.probes.browser.caller import PageCaller
            from mcp_critic.probes.browser.engine import BrowserEngine

            return BrowserEngine(PageCaller(session, case_log, seed, values), evidence, operations)
        if session.server.address and session.terms.surroundings == "service":
            from mcp_critic.probes.database.caller import DatabaseCaller
            from mcp_critic.probes.database.engine import DatabaseEngine

            return DatabaseEngine(DatabaseCaller(session, case_log, seed, values), evidence, operations)
        return Engine(Caller(session, case_log, seed, values), evidence, operations)

    async def _burst(self, engine: "Engine") -> None:
        run = self._run
        if run.options.burst:
            from mcp_critic.probes.behavior.burst import measure_burst

            run.stage("Sending a burst of calls")
            attempts = engine.first_calls.best.values()
            run.evidence.burst = await measure_burst(engine.caller.session, attempts, outside=run.options.burst_outside)

    async def _reach(self, engine: "Engine") -> None:
        self._run.stage(f"Calling {count(len(engine.operations), 'tool')}")
        engine.caller.session.consent.takes_new_questions = True
        await engine.reach_each_tool()

    async def _test(self, engine: "Engine", tests: Sequence[Scenario]) -> None:
        """Everything after the first calls."""
        from mcp_critic.pipeline.passes.model_cases import ModelCases
        from mcp_critic.pipeline.passes.written_cases import WrittenCases, within_half_the_time
        from mcp_critic.probes.llm.author import Author

        run, adviser, session = self._run, self._adviser, engine.caller.session
        if session.terms.hides_secrets:
            tests = msgspec.convert(map_strings(msgspec.to_builtins(list(tests)), hiding_secrets(run)), list[Scenario])
        written = WrittenCases(run, engine.caller, adviser)
        # What a model expects of the real API, a made-up reply can't show.
        writer = None if session.server.api else adviser
        author = Author(writer, session, engine.operations, engine.first_calls.best) if writer else None
        # The model writes while the other cases run.
        writing = asyncio.ensure_future(author.write() if author else asyncio.sleep(0))
        try:
            await written.play("user", tests)
            run.stage("Checking what the tools do")
            session.consent.takes_new_questions = False
            await engine.look_deeper()
            if adviser and author:
                run.stage(f"Waiting for {adviser.model.settings.name} to write tests")
                await within_half_the_time(writing, session.server, adviser)
            if not session.server.api:
                tools = [operation.name for operation in engine.operations]
                await ModelCases(run, engine.caller, adviser, tools).play(author.cases if author else ())
        finally:
            writing.cancel()


@contextlib.asynccontextmanager
async def exercising(run: Run) -> AsyncIterator[Exerciser]:
    """An exerciser, with the model if there is one. One budget of tokens serves all of a run's passes."""
    options, settings = run.options, run.settings.model
    if settings and run.settings.offline and not is_loopback(settings.url):
        problem = "The model was not asked, since only loopback is contacted offline."
        run.evidence.model = ModelUse(model=settings.name, budget=options.llm_budget, problems=[problem])
        settings = None
    adviser = None
    if settings:
        from mcp_critic.probes.llm.adviser import Adviser
        from mcp_critic.services.model import Model
        from mcp_critic.services.response_cache import ResponseCache

        model = Model(settings, options.llm_budget, options.llm_timeout, run.redactor)
        adviser = Adviser(model, ResponseCache(run.settings.cache_dir / "model", _CACHE_SECONDS), run.redactor)
    try:
        yield Exerciser(run, adviser)
        if options.agent:
            from mcp_critic.pipeline.passes.selecting import measure_selection

            await measure_selection(run, adviser)
    finally:
        if adviser:
            run.evidence.model = adviser.use if run.evidence.cases or run.evidence.selection else None
            await adviser.model.close()
