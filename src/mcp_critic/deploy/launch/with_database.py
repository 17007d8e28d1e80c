"""A server each of whose processes has a seeded database."""

import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace

from mcp_critic.deploy.launch.addressing import addressed
from mcp_critic.deploy.launch.command import Launch
from mcp_critic.deploy.launch.modes import in_mode, read_only_modes
from mcp_critic.deploy.launch.sandboxed import SandboxedServer
from mcp_critic.deploy.launch.server import Contact, Instance
from mcp_critic.model.databases import SLIPS
from mcp_critic.model.errors import Blocked
from mcp_critic.model.text import one_line
from mcp_critic.sandbox.base import Sandbox
from mcp_critic.sandbox.job import Job
from mcp_critic.surroundings.databases.database import Databases


class ServerWithDatabase(SandboxedServer):
    """Whatever address its plan or its user gives it, it gets that of our database in its place."""

    def __init__(
        self, sandbox: Sandbox, launch: Launch, contact: Contact, headers: Mapping[str, str], databases: Databases
    ) -> None:
        super().__init__(sandbox, launch, contact, headers)
        self.address = databases.address
        self.has_connected = False
        """Whether any of its processes that have ended had connected."""
        self.keeps_a_spare = False
        self._databases = databases
        self.usual_mode = ""
        """The switch that each process gets unless it is given another."""

    def read_only_modes(self) -> dict[str, bool]:
        return {} if self.usual_mode else read_only_modes(self.launch.documents)

    @property
    def open_placeholders(self) -> list[str]:
        """Those of the plan that the database's address doesn't fill."""
        assert self.address
        args, env = list(self.plan.args), dict(self.plan.env)
        words, values = addressed([word.value for word in args], {name: env[name].value for name in env}, self.address)
        filled = zip((*args, *env.values()), (*words, *values.values()), strict=True)
        return [
            word.stands_for for word, value in filled if word.stands_for and value == word.value != self.address.path
        ]

    @property
    def runs_side_by_side(self) -> bool:
        return self.isolated and not self._databases.is_shared

    def fresh_in(self, mode: str) -> contextlib.AbstractAsyncContextManager[Instance]:
        if in_mode(mode) is None and mode not in SLIPS:
            raise Blocked("no_valid_input", f"The mode '{one_line(mode, 60)}' is neither --option nor NAME=value.")
        return self._aside(self._connect(mode))

    def _job(self, mode: str = "") -> Job:
        job, address = super()._job(), self._databases.address
        words, env = addressed(job.argv, job.env, address.with_slip(mode) if mode in SLIPS else address)
        switch, setting = in_mode(mode or self.usual_mode) or ([], {})
        return replace(job, argv=[*words, *switch], env=env | setting)

    @contextlib.asynccontextmanager
    async def _connect(self, mode: str = "") -> AsyncIterator[Instance]:
        if self._databases.is_shared:
            await self.stop()
        async with self._databases.lease() as database:
            try:
                async with self._spawn(database.given_to(self._job(mode)), mode or self.usual_mode) as instance:
                    instance.database = database
                    if instance.process:
                        database.used_by(instance.process)
                    yield instance
            finally:
                self.has_connected |= database.was_reached
