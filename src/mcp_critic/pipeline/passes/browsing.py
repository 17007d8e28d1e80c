"""The passes that give a server a browser. From then on, every pass has it."""

import contextlib
import dataclasses

from msgspec.structs import replace

from mcp_critic.analysis import browsing
from mcp_critic.analysis.operations import Operations
from mcp_critic.analysis.progress import is_stuck, ordinary_cases
from mcp_critic.analysis.replies import Reply
from mcp_critic.debug import log
from mcp_critic.model import site
from mcp_critic.model.calls import Case
from mcp_critic.model.errors import Blocked
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.passes import FREE_CALLS, Pass
from mcp_critic.pipeline.passes import network
from mcp_critic.pipeline.run import Run


async def comes_first(run: Run, terms: Pass) -> bool:
    """Whether the first pass is to make no calls, since the tools are plainly a browser's and we have one."""
    return terms.name == "offline" and _may_have_one(run) and _is_plainly_needed(run) and await _gets_one(run)


async def takes_over(run: Run, terms: Pass) -> bool:
    """Whether the first pass is to end after its first calls, since one asked for a browser and we have one."""
    if terms.name != "offline" or not _may_have_one(run) or _is_plainly_needed(run):
        return False
    evidence = run.evidence.build()
    return bool(_stopped_cases(evidence)) and not network.is_dangerous(evidence) and await _gets_one(run)


async def _gets_one(run: Run) -> bool:
    with contextlib.suppress(Blocked):
        await _provide(run)
    return run.browser is not None


async def with_a_browser(run: Run) -> Pass | None:
    """Begins anew, for a server whose tools drive a browser, or that said that it lacks one."""
    evidence = run.evidence.build()
    if not _may_have_one(run) or network.is_dangerous(evidence):
        return None
    stopped = _stopped_cases(evidence)
    if not (run.browser or stopped or _could_not_start(evidence) or _is_plainly_needed(run)):
        return None
    try:
        await _provide(run)
    except Blocked as blocked:
        if not evidence.opened:
            raise
        from mcp_critic.probes.behavior.case_log import CaseLog

        failed = [case for case in ordinary_cases(evidence) if not case.assessment.worked]
        for case in failed if _is_plainly_needed(run) else stopped:
            run.evidence.uncalled[case.tool] = blocked.obstacle
            CaseLog(run.evidence).supersede(case, blocked.obstacle.reason)
        return None
    return _anew(run, "browser", is_running=False)


async def with_a_running_browser(run: Run) -> Pass | None:
    """The same, for a server that starts no browser itself, but attaches to one."""
    evidence = run.evidence.build()
    if run.browser is None or run.browser.is_running or network.is_dangerous(evidence):
        return None
    has_opened_a_page = any(call.effects.site for case in evidence.cases for call in case.calls)
    is_in_vain = not has_opened_a_page and (not evidence.opened or is_stuck(evidence) or _stopped_cases(evidence))
    return _anew(run, "running browser", is_running=True) if is_in_vain and _looked_for_devtools(evidence) else None


async def for_a_replay(run: Run) -> Pass | None:
    """The pass for recorded cases that were run with a browser."""
    calls = [call for case in run.replayed for call in case.calls]
    if not _may_have_one(run) or not (run.options.service == "browser" or any(call.browser for call in calls)):
        return None
    await _provide(run)
    return _anew(run, "replay", is_running=any(call.browser == "running" for call in calls))


def kept_in(terms: Pass, run: Run) -> Pass:
    """The pass, as it is for a server that has been given a browser. One with nothing around it gets the site."""
    if run.browser is None:
        return terms
    if terms.surroundings != "isolated":
        # No page of ours is opened there, so an element would be waited for in vain.
        tools = Operations.of(run.evidence.build().tools)
        needs_a_page = {name for name, tool in tools.items() if browsing.needs_an_open_page(tool)}
        kept = terms.tools and tuple(name for name in terms.tools if name not in needs_a_page)
        return dataclasses.replace(terms, tools=kept)
    supply: site.BrowserSupply = "running" if run.browser.is_running else "installed"
    return dataclasses.replace(terms, surroundings="service", browser=supply)


def _may_have_one(run: Run) -> bool:
    options = run.options
    return options.services and options.service in (None, "browser") and bool(run.sandbox and run.sandbox.isolates)


def _is_plainly_needed(run: Run) -> bool:
    tools = Operations.of(run.evidence.build().tools)
    return run.options.service == "browser" or browsing.drives_a_browser(tools.values())


async def _provide(run: Run) -> None:
    from mcp_critic.surroundings.browser.chromium import LIMITS, find_browser

    assert run.sandbox
    if run.browser:
        return
    run.browser = await find_browser(run.sandbox)
    run.sandbox_info = replace(run.sandbox_info, limits=LIMITS)
    log.debug("the browser is %s, at %s", run.browser.version, run.browser.program)


def _anew(run: Run, name: str, *, is_running: bool) -> Pass:
    assert run.browser
    run.browser = dataclasses.replace(run.browser, is_running=is_running)
    run.start_over()
    where = f", running on port {site.DEVTOOLS_PORT}," if is_running else ""
    terms = Pass(name=name, surroundings="isolated", may_write=True, budget=FREE_CALLS, env=run.options.env)
    return dataclasses.replace(terms, announcement=f"Giving it {run.browser.version}{where} and a site to visit")


def _stopped_cases(evidence: Evidence) -> list[Case]:
    cases = ordinary_cases(evidence)
    return [case for case in cases if browsing.lacked_a_browser(case.decisive, Reply.of(case.decisive.exchange).text)]


def _could_not_start(evidence: Evidence) -> bool:
    said = (start.stderr for start in evidence.starts)
    return not evidence.opened and (any(map(browsing.says_it_lacks_a_browser, said)) or _looked_for_devtools(evidence))


def _looked_for_devtools(evidence: Evidence) -> bool:
    calls = [case.decisive for case in evidence.cases]
    return any(browsing.looks_for_devtools(start.effects.hosts, start.stderr) for start in evidence.starts) or any(
        browsing.looks_for_devtools(call.effects.hosts, call.assessment.reason) for call in calls
    )
