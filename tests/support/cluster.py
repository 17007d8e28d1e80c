"""A real Dask scheduler and its workers, on loopback."""

import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.machine import eventually

# Even without a dashboard, each process opens an HTTP port.
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@dataclass
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list
    folders: list
    """Each worker's current folder, which holds its MCP_CRITIC_HOME too."""

    def worker_above(self, pid):
        while pid > 1:
            pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
            if found := [worker for worker in self.workers if worker.pid == pid]:
                return found[0]
        return None


@contextlib.contextmanager
def cluster(folder, workers=2):
    with contextlib.ExitStack() as processes:

        def start(name, *words):
            (folder / name).mkdir(parents=True)
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *_LOOPBACK],
                cwd=folder / name,
                env={**os.environ, "MCP_CRITIC_HOME": str(folder / name / "home"), "DASK_TEMPORARY_DIRECTORY": "."},
                stdout=processes.enter_context((folder / f"{name}.log").open("w")),
                stderr=subprocess.STDOUT,
            )
            # A worker that is asked to stop together with its scheduler can stay for minutes.
            processes.callback(process.wait)
            processes.callback(process.kill)
            return process

        def address():
            with contextlib.suppress(OSError, ValueError):
                return json.loads((folder / "scheduler.json").read_text())["address"]

        scheduler = start("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(folder / "scheduler.json"))
        assert eventually(address, 120), (folder / "scheduler.log").read_text()
        names = [f"worker-{number}" for number in range(workers)]
        started = [start(name, "worker", address(), "--nthreads", "1", "--no-nanny") for name in names]
        for name in names:
            assert eventually(lambda name=name: "Registered to" in (folder / f"{name}.log").read_text(), 120)
        yield Cluster(address(), scheduler, started, [folder / name for name in names])
