"""Real PostgreSQL behind @supabase/lite, Supabase's own small implementation of its REST API.

Run as a script, this only installs the package.
"""

import contextlib
import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.machine import STORE, eventually, exclusively, require, unavailable, write_files

SECRET_KEY = "sb_secret_only_for_these_tests"
PUBLISHABLE_KEY = "sb_publishable_only_for_these_tests"

_PACKAGES = ("@supabase/lite@0.11.0", "postgres@3.4.11")
_INSTALLED = STORE / "supabase-lite-0.11.0"
_CONFIG = """
[api]
port = {api_port}
[db]
driver = "postgres"
url = "{database}"
[auth]
enabled = true
jwt_secret = "only-for-these-tests-and-32-characters"
publishable_key = "{publishable}"
secret_key = "{secret}"
"""


def install():
    with exclusively("supabase-lite"):
        if not (_INSTALLED / "complete").exists():
            write_files(_INSTALLED, {"package.json": "{}"})
            command = [require("npm"), "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", *_PACKAGES]
            subprocess.run(command, cwd=_INSTALLED, check=True)
            (_INSTALLED / "complete").touch()
    return _INSTALLED


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _program(name):
    """Debian and SUSE keep PostgreSQL's programs off the PATH."""
    places = [*Path("/usr/lib").glob("postgresql/*/bin"), *Path("/usr/lib").glob("postgresql*/bin")]
    path = os.pathsep.join([*map(str, sorted(places, reverse=True)), os.environ["PATH"]])
    return shutil.which(name, path=path) or unavailable("PostgreSQL is not installed")


@dataclass
class Supabase:
    url: str
    database: str

    def sql(self, statements):
        command = [_program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", self.database]
        done = subprocess.run(command, input=statements, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def rows(self):
        return json.loads(self.sql("select coalesce(json_agg(r order by started_at), '[]') from mcp_critic_runs r"))


@contextlib.contextmanager
def _serving(command, port, log, **options):
    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as process:
        try:
            assert eventually(lambda: process.poll() is not None or is_up(), 120), log.read_text()
            assert process.poll() is None, log.read_text()
            yield
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


@contextlib.contextmanager
def _postgresql(folder):
    data, port, as_user = folder / "data", free_port(), {}
    data.mkdir()
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        folder.chmod(0o755)
        os.chown(data, nobody.pw_uid, nobody.pw_gid)
    initialize = [_program("initdb"), "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
    subprocess.run(initialize, cwd=data, check=True, stdout=subprocess.DEVNULL, **as_user)
    start = [_program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
    database = f"postgres://postgres@127.0.0.1:{port}/postgres"
    with _serving(start, port, folder / "postgres.log", cwd=data, **as_user):
        assert eventually(lambda: subprocess.run([_program("pg_isready"), "-q", "-d", database]).returncode == 0)
        yield database


@contextlib.contextmanager
def project(set_up_sql):
    """A project in which `set_up_sql` has been run."""
    installed = install()
    lite, environment = installed / "node_modules/.bin/lite", os.environ | {"DO_NOT_TRACK": "1", "LITE_TELEMETRY": "0"}
    with tempfile.TemporaryDirectory() as name, _postgresql(folder := Path(name)) as database:
        port = free_port()
        config = _CONFIG.format(api_port=port, database=database, publishable=PUBLISHABLE_KEY, secret=SECRET_KEY)
        write_files(folder, {"supabase/config.toml": config, "supabase/migrations/20260101000000_a.sql": set_up_sql})
        (folder / "node_modules").symlink_to(installed / "node_modules")
        done = subprocess.run([lite, "migration", "up"], cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        # Without --no-admin, a request that has no key may do anything.
        with _serving([lite, "start", "--no-admin"], port, folder / "lite.log", cwd=folder, env=environment):
            yield Supabase(f"http://127.0.0.1:{port}", database)


if __name__ == "__main__":
    install()
