"""Asking OSV about a release before any of its code runs, and refusing one that it lists as malicious."""

import asyncio
from datetime import UTC, datetime

from mcp_critic.debug import log
from mcp_critic.model.addresses import is_loopback
from mcp_critic.model.errors import Blocked
from mcp_critic.model.evidence import Advisories, Install
from mcp_critic.model.names import canonical_name
from mcp_critic.model.text import some
from mcp_critic.model.vocabulary import Ecosystem, Obstacle
from mcp_critic.pipeline.run import Run


def own_package(run: Run, ecosystem: Ecosystem) -> str:
    """The server itself, as an installation lists it."""
    return f"{canonical_name(run.target.name) if ecosystem == 'pypi' else run.target.name}@{run.target.version}"


async def vet(run: Run, ecosystem: Ecosystem, packages: list[str]) -> None:
    """Put what OSV says of these packages into the evidence. Raises Blocked if any is malware."""
    if packages != run.vetted:
        asked = Install(
            ecosystem=ecosystem,
            succeeded=True,
            installed_at=datetime.now(UTC),
            steps=[],
            packages=packages,
            own_package=own_package(run, ecosystem),
        )
        run.advisories = asyncio.create_task(_ask(run, asked))
        await asyncio.wait([run.advisories])
        run.collect_advisories()
        run.vetted = packages
    found = run.evidence.advisories.found if run.evidence.advisories else []
    if malware := sorted({advisory.package for advisory in found if advisory.severity == "malware"}):
        log.debug("refused, as malware: %s", malware)
        raise Blocked("unsafe_to_call", f"It was not run, because OSV lists {some(malware)} as malware.")


async def _ask(run: Run, install: Install) -> Advisories:
    url = run.settings.osv_api_url
    if run.settings.offline and not is_loopback(url):
        return Advisories(obstacle=Obstacle("needs_network", "OSV is not contacted offline."))
    from mcp_critic.services.osv import advisories_for

    return await advisories_for(install, url)
