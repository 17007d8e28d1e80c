"""Installed elsewhere, and set up by the README's commands."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import uv

from tests.support.evaluating import command
from tests.support.machine import MEMORY, ROOT, write_files


def sh(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def checkout(tmp_path):
    """A repository with the working tree's files, committed or not."""
    folder = tmp_path / "a checkout"
    for name in sh("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        sh("git", *identity, *step, cwd=folder)
    return folder


@pytest.mark.usefixtures("shared_cache")
@pytest.mark.parametrize(
    ("source", "backend"),
    [("wheel", "podman"), pytest.param("git", "bubblewrap", marks=pytest.mark.slow)],
    indirect=["backend"],
)
def test_installed_outside_the_checkout_it_evaluates_a_package(checkout, tmp_path, source, backend):
    installer, venv = uv.find_uv_bin(), tmp_path / "venv"
    requirement = f"git+{checkout.as_uri()}"
    if source == "wheel":
        sh(installer, "build", "--out-dir", tmp_path / "dist", checkout)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    sh(installer, "venv", "--python", Path(sys.executable).resolve(), venv)
    sh(installer, "pip", "install", "--python", venv, "--constraints", ROOT / "requirements.txt", requirement)
    shutil.rmtree(checkout)

    report = json.loads(sh(venv / "bin/mcp-critic", "test-package", MEMORY, "--json", "--sandbox", backend).stdout)
    assert (report["recommendation"], len(report["tools"])) == ("caution", 9)
    assert "<style>" in next(Path("data/test_results").glob("*.html")).read_text()
    installed = next(venv.glob("lib/*/site-packages"))
    assert (installed / "mcp_critic/data/report.schema.json").exists()
    assert not (installed / "src").exists()


@pytest.mark.slow
def test_scripts_run_sets_up_once_on_stderr_and_keeps_the_callers_folder(checkout):
    write_files(Path.cwd(), {"typer.py": "raise SystemExit('imported from the callers folder')"})
    first, second = (sh(checkout / "scripts/run", "test-command", "--json", "--", *command()) for _ in range(2))
    assert f"setup: installing the Python environment into {checkout}/.venv" in first.stderr
    assert "setup:" not in second.stderr
    assert [json.loads(done.stdout)["recommendation"] for done in (first, second)] == ["use", "use"]
    assert len(list(Path("data/test_results").iterdir())) == 4


@pytest.mark.parametrize(
    ("system", "said", "installed"),
    [
        ("Linux", "installing with apt-get: nodejs npm bubblewrap", "nodejs npm bubblewrap"),
        ("Darwin", "install Docker Desktop, or Podman", ""),
    ],
)
def test_the_setup_says_what_it_installs_or_points_to_a_container_engine(tmp_path, system, said, installed):
    """On a PATH that has neither Node nor a sandbox, with a package manager that only takes notes."""
    stand_ins = {"uname": f"echo {system}", "id": "echo 0", "apt-get": f'echo "$@" >> {tmp_path}/log; echo chatter'}
    programs = write_files(tmp_path / "bin", {name: f"#!/bin/sh\n{body}\n" for name, body in stand_ins.items()})
    for program in programs.iterdir():
        program.chmod(0o755)
    for name in ("dirname", "env", "prlimit", "setpriv"):
        (programs / name).symlink_to(shutil.which(name))
    (tmp_path / "log").touch()
    script = f"set -euo pipefail; source '{ROOT}/scripts/setup.sh'; ensure_sandbox"
    done = sh(shutil.which("bash"), "-c", script, env={"PATH": str(programs)})
    assert (done.stdout, said in done.stderr) == ("", True)
    assert (tmp_path / "log").read_text().rpartition("recommends ")[2].strip() == installed
