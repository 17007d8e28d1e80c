"""The sandbox on machines that are set up in different ways."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mcp_critic
from mcp_critic.sandbox.reaper import Reaper
from mcp_critic.sandbox.toolchain import Toolchain
from tests.sandbox.test_contract import opened, run, sh
from tests.support import containers
from tests.support.evaluating import command, evaluate_variant, statuses
from tests.support.machine import ROOT, SERVERS, cli, eventually, processes_with, write_files
from tests.support.packages import NODE_SERVER, PYTHON_SERVER, npm_files


def script(path, body):
    write_files(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)


def first_on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def only_on_path(monkeypatch, folder, *names):
    folder.mkdir()
    for name in names:
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = write_files(tmp_path / "home", {".ssh/id_rsa": "private", "diary.txt": "private"})
    folder.chmod(0o700)
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.mark.skipif(os.geteuid() != 0, reason="the whole suite is already running as an ordinary user")
def test_the_contract_holds_for_an_ordinary_user(tmp_path):
    """In a mount namespace where that user can reach the checkout and its Python, wherever root keeps them."""
    needed = [
        ROOT / "src",
        ROOT / "tests",
        Path(sys.prefix),
        Path(sys.base_prefix),
        Toolchain().programs["node"].parents[1],
    ]
    closed = {parent for path in needed for parent in path.parents if not parent.stat().st_mode & 0o001}
    home = tmp_path / "home"
    home.mkdir()
    os.chown(home, 4242, 4242)
    view = [word for folder in sorted({*closed, Path("/tmp")}) for word in ("--perms", "1777", "--tmpfs", folder)]
    view += [word for path in needed for word in ("--perms", "0755", "--dir", path, "--ro-bind", path, path)]
    view += ["--ro-bind", ROOT / "pyproject.toml", ROOT / "pyproject.toml"]
    as_user = ["setpriv", "--reuid=4242", "--regid=4242", "--clear-groups", "env", "HOME=/tmp/home", "USER=someone"]
    gate = "tests/sandbox/network/test_gate.py::test_it_is_untested_without_its_api_and_key_and_passes_with_them"
    tests = [
        "tests/sandbox/test_contract.py",
        "tests/deploy/launch/test_local_commands.py",
        gate,
        "-k",
        "not podman and not docker",
    ]
    pytest_command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "--basetemp=/tmp/home-tests",
        *tests,
    ]
    outer = ["bwrap", "--dev-bind", "/", "/", *view, "--bind", home, "/tmp/home", "--chdir", ROOT, "--"]
    for _ in range(4):
        done = subprocess.run([*outer, *as_user, *pytest_command], capture_output=True, text=True)
        # Another test's container can take a mount away while this namespace is being made.
        if done.stdout or "Unable to apply mount flags" not in done.stderr:
            break
    assert done.returncode == 0, done.stdout + done.stderr
    assert " passed" in done.stdout


@pytest.mark.parametrize("through_a_shim", [False, True])
def test_node_under_the_home_folder(home, monkeypatch, npm_registry, through_a_shim):
    prefix = home / ".nvm/versions/node/v20"
    programs = Toolchain().programs
    (prefix / "bin").mkdir(parents=True)
    shutil.copy(programs["node"], prefix / "bin/node")
    shutil.copytree(programs["npm"].resolve().parents[1], prefix / "lib/node_modules/npm")
    (prefix / "bin/npm").symlink_to("../lib/node_modules/npm/bin/npm-cli.js")
    write_files(prefix, {"etc/npmrc": "//registry.invalid/:_authToken=private"})
    script(home / ".asdf/shims/node", f'exec {prefix}/bin/node "$@"')
    first_on_path(monkeypatch, home / ".asdf/shims" if through_a_shim else prefix / "bin")

    hidden = [str(home / "diary.txt"), str(home / ".ssh"), str(prefix / "etc")]
    look = f"console.error(JSON.stringify([process.execPath, {json.dumps(hidden)}.filter(fs.existsSync)]));"
    npm_registry.publish(npm_files(files={"index.js": NODE_SERVER + look}))
    report = mcp_critic.evaluate("notes-mcp", sandbox="bubblewrap")
    assert report.recommendation == "use"
    assert json.loads(report.evidence.starts[0].stderr) == [str(prefix / "bin/node"), []]


@pytest.mark.parametrize("place", ["in the project", "activated elsewhere"])
def test_a_virtual_environment_on_a_python_under_the_home_folder(home, monkeypatch, place):
    base = home / ".local/share/uv/python/cpython-3"
    stdlib = Path(os.__file__).parent
    (base / "bin").mkdir(parents=True)
    shutil.copy(Path(sys.executable).resolve(), base / "bin/python3")
    unneeded = shutil.ignore_patterns("site-packages", "test", "config-*", "__pycache__", "idlelib")
    shutil.copytree(stdlib, base / "lib" / stdlib.name, ignore=unneeded, ignore_dangling_symlinks=True)
    venv = Path(".venv").absolute() if place == "in the project" else home / "envs/notes"
    subprocess.run([base / "bin/python3", "-m", "venv", "--without-pip", venv], check=True)
    write_files(venv, {f"lib/{stdlib.name}/site-packages/dependency.py": PYTHON_SERVER})
    look = f"import os, sys; print(sys.base_prefix, os.path.exists('{home}/diary.txt'), file=sys.stderr)"
    write_files(Path.cwd(), {"server.py": f"{look}\nimport dependency; dependency.main()"})
    if place == "activated elsewhere":
        first_on_path(monkeypatch, venv / "bin")

    python = ".venv/bin/python" if place == "in the project" else "python"
    report = mcp_critic.evaluate([python, "server.py"], sandbox="bubblewrap")
    assert report.recommendation == "use", report.reason
    assert report.evidence.starts[0].stderr == f"{base} False\n"


def test_auto_passes_over_a_backend_that_is_installed_but_blocked(tmp_path, monkeypatch):
    for name, value in containers.podman_environment().items():
        monkeypatch.setenv(name, value)
    script(tmp_path / "bin/bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    first_on_path(monkeypatch, tmp_path / "bin")
    report = evaluate_variant()
    assert (report.sandbox.backend, report.recommendation) == ("podman", "use")
    assert "uid map: Permission denied" in " ".join(cli("doctor").stdout.split())


def test_a_mount_that_vanishes_during_a_start_is_no_failure(tmp_path, monkeypatch):
    complaint = "bwrap: Unable to apply mount flags: remount: No such file or directory"
    flag = tmp_path / "failed"
    every_other_time = f'if [ -e {flag} ]; then rm {flag}; else : > {flag}; echo "{complaint}" >&2; exit 1; fi'
    script(
        tmp_path / "bin/bwrap",
        f'if [ -z "$NESTED" ]; then {every_other_time}; fi\nNESTED=1 exec {shutil.which("bwrap")} "$@"',
    )
    first_on_path(monkeypatch, tmp_path / "bin")
    assert evaluate_variant(sandbox="bubblewrap").recommendation == "use"


def test_a_bubblewrap_without_overlays_gets_copies(tmp_path, monkeypatch, npm_registry):
    refuse = "grep -qas -e --overlay /proc/self/fd/$2 && { echo 'bwrap: Unknown option --overlay-src' >&2; exit 1; }"
    folder = tmp_path / "bin"
    script(folder / "bwrap", f'[ "$1" = --args ] && {refuse}\nexec {shutil.which("bwrap")} "$@"')
    first_on_path(monkeypatch, folder)
    npm_registry.publish(npm_files())
    report = mcp_critic.evaluate("notes-mcp", sandbox="bubblewrap", cleanup=False)
    assert report.recommendation == "use"
    assert len(list(Path(report.sandbox.kept_at).glob("job-*/copy-*/node_modules/notes-mcp/written-by-server"))) >= 1


@pytest.mark.parametrize("backend", ["podman"], indirect=True)
def test_an_engine_that_shows_no_cgroup_limits_gets_resource_limits(backend, monkeypatch):
    job = sh("cat /proc/self/limits")
    assert not re.search(r"Max processes +256 ", run(backend, job).stdout)
    monkeypatch.setattr("mcp_critic.sandbox.container._SHOW_CGROUP", ":")
    assert re.search(rf"Max data size +{2 << 30} .*Max processes +256 ", run(backend, job).stdout, re.DOTALL)


@pytest.mark.parametrize("backend", ["podman"], indirect=True)
@pytest.mark.parametrize("refused", ["exec", pytest.param("--sysctl", marks=pytest.mark.slow)])
def test_an_engine_that_allows_no_gate_still_tests_the_server_and_says_so(backend, refused, tmp_path, monkeypatch):
    refuse = f'for word; do [ "$word" = {refused} ] && echo not allowed >&2 && exit 125; done'
    script(tmp_path / "bin/podman", f'{refuse}\nexec {shutil.which("podman")} "$@"')
    first_on_path(monkeypatch, tmp_path / "bin")
    report = evaluate_variant("calls_an_api", sandbox=backend, env={"API_URL": "http://a.test", "WEATHER_API_KEY": "k"})
    assert (report.layers.protocol.verdict, report.conduct.unwatched) == ("pass", ["hosts"])
    assert "This sandbox has no gate" in report.layers.behavior.reason


@pytest.mark.parametrize("backend", ["podman"], indirect=True)
def test_an_engine_is_not_killed_halfway_through_a_start(backend, tmp_path, monkeypatch):
    began, went_on = tmp_path / "began", tmp_path / "went-on"
    slowly = f'case "$MCP_CRITIC_JOB" in *slowly*) : > {began}; sleep 0.3; : > {went_on};; esac'
    script(tmp_path / "bin/podman", f'{slowly}\nexec {shutil.which("podman")} "$@"')
    first_on_path(monkeypatch, tmp_path / "bin")

    async def cancel():
        async with opened(backend) as sandbox:
            starting = asyncio.create_task(sandbox.run(sh("sleep 600; : slowly")))
            await asyncio.to_thread(eventually, began.exists)
            starting.cancel()
            await asyncio.wait([starting])

    asyncio.run(cancel())
    assert went_on.exists()


def test_a_cleanup_that_fails_is_tried_again_but_not_for_ever(tmp_path):
    def runs(command):
        log = tmp_path / f"{command}.log"
        asyncio.run(Reaper(["sh", "-c", f"echo >> {log}; {command}"], retries=2).finish(clean_up=True))
        return len(log.read_text())

    assert (runs("true"), runs("false")) == (1, 3)


def test_no_sandbox_is_an_error_and_never_a_fallback_to_the_host(tmp_path, monkeypatch):
    only_on_path(monkeypatch, tmp_path / "bin", "sh")
    done = cli("test-command", "--", "sh", "-c", f": > {tmp_path}/ran")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "Install the bubblewrap package" in done.stderr
    assert not (tmp_path / "ran").exists()
    assert cli("doctor").returncode == 1


def test_no_node_is_an_error_with_the_fix(tmp_path, monkeypatch):
    only_on_path(monkeypatch, tmp_path / "bin", "bwrap")
    done = cli("test-package", "notes-mcp")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "Install Node.js" in done.stderr
    assert "npm packages MISSING" in " ".join(cli("doctor").stdout.split())


def test_doctor_says_what_works(github):
    done = cli("doctor")
    said = " ".join(done.stdout.split())
    assert done.returncode == 0
    for expected in (
        "bubblewrap OK",
        "npm packages OK",
        "Python packages OK",
        "PostgreSQL OK",
        "SQLite OK",
        "60 requests are left",
        "Set GITHUB_TOKEN",
    ):
        assert expected in said


def test_an_image_that_cannot_be_built_says_how_to_get_one(monkeypatch):
    for name, value in containers.podman_environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("MCP_CRITIC_BASE_IMAGE", "NOT A NAME")
    with pytest.raises(mcp_critic.UsageError, match=r"can't build the sandbox image .* MCP_CRITIC_BASE_IMAGE"):
        evaluate_variant(sandbox="podman")


def test_without_a_sandbox_only_reading_tools_are_called():
    report = evaluate_variant("reads_and_writes", sandbox="none")
    assert statuses(report)["add_note"] == "unsafe_to_call"
    assert {call.tool for case in report.evidence.cases for call in case.calls} == {"echo", "get_time", "list_notes"}
    assert statuses(evaluate_variant("reads_and_writes", sandbox="none", allow_writes=True))["add_note"] == "answered"


def test_without_a_sandbox_a_package_still_runs_from_a_throwaway_copy(npm_registry):
    npm_registry.publish(npm_files())
    for _ in range(2):
        report = mcp_critic.evaluate("notes-mcp", sandbox="none")
        state = report.evidence.cases[0].calls[0].exchange.result["structuredContent"]
        assert sorted(state["files"]) == ["index.js", "package.json"]


def test_without_a_sandbox_the_server_still_dies_with_us(tmp_path):
    marker = f"marker-{tmp_path}"
    argv = [sys.executable, "-m", "mcp_critic", "test-command", "--no-save-report", "--sandbox", "none", "--"]
    with subprocess.Popen([*argv, *command("never_answers"), marker], cwd=SERVERS) as critic:
        # Its own reaper, since other tests have theirs.
        reaper = "mcp-critic-reaper\x000\0kill\0-9\0-%d\0"
        assert eventually(lambda: any(processes_with(reaper % pid) for pid in processes_with(marker)))
        critic.kill()
    assert eventually(lambda: not processes_with(marker))
