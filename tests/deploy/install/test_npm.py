"""Installing npm packages: by name, tarball and folder."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import mcp_critic
from mcp_critic.settings import load_settings
from tests.support.evaluating import rules_of
from tests.support.machine import eventually, write_files
from tests.support.packages import NODE_SERVER, npm_files, tarball

ONLY_AS_MAIN = NODE_SERVER.replace("const fs", "if (process.argv[1] !== __filename) process.exit(0);\nconst fs", 1)


def state_of(report):
    assert report.recommendation == "use", report.reason
    return report.evidence.cases[0].calls[0].exchange.result["structuredContent"]


def cache_entries():
    return list((load_settings().cache_dir / "installs").glob("*/*"))


def test_it_starts_as_npx_would(npm_registry, backend):
    bins = {"helper": "helper.js", "notes": "index.js"}
    npm_registry.publish(npm_files("@acme/notes", bin=bins, files={"helper.js": "#!/usr/bin/env node"}))
    report = mcp_critic.evaluate("@acme/notes", args=["--flag"], env={"MODE": "a b"}, sandbox=backend)
    state = state_of(report)
    assert (state["argv"], state["env"]["MODE"]) == (["/sandbox/app/node_modules/.bin/notes", "--flag"], "a b")
    assert (report.target.kind, report.target.name, report.target.version) == ("npm", "@acme/notes", "1.0.0")


def test_an_npx_command_is_read_as_its_package(npm_registry):
    npm_registry.publish(npm_files())
    assert state_of(mcp_critic.evaluate(["npx", "-y", "notes-mcp@latest", "--stdio"]))["argv"][1:] == ["--stdio"]


def test_versions_ranges_and_tags(npm_registry):
    for version in ("1.10.0", "1.9.0", "3.0.0", "2.0.0"):
        npm_registry.publish(npm_files(version=version))
    specs = {"notes-mcp": "2.0.0", "notes-mcp@1.9.0": "1.9.0", "notes-mcp@^1": "1.10.0", "notes-mcp@>=2": "2.0.0"}
    assert {spec: mcp_critic.evaluate(spec, smart=False).target.version for spec in specs} == specs
    with pytest.raises(mcp_critic.UsageError, match=r"notes-mcp has no version 9\.9\.9"):
        mcp_critic.evaluate("notes-mcp@9.9.9")


@pytest.mark.parametrize("spec", ["absent-mcp", "absent-mcp@1.0.0"])
def test_an_unknown_package(npm_registry, spec):
    with pytest.raises(mcp_critic.UsageError, match="has no package absent-mcp"):
        mcp_critic.evaluate(spec)


def test_a_pinned_version_comes_from_the_cache_untouched_by_the_last_run(npm_registry):
    npm_registry.publish(npm_files())
    assert not mcp_critic.evaluate("notes-mcp").evidence.install.cached
    npm_registry.requests.clear()
    report = mcp_critic.evaluate("notes-mcp@1.0.0")
    assert (report.evidence.install.cached, npm_registry.requests) == (True, [])
    assert "written-by-server" not in state_of(report)["files"]
    npm_registry.publish(npm_files(version="1.1.0"))
    assert mcp_critic.evaluate("notes-mcp").target.version == "1.1.0"


@pytest.mark.parametrize("event", ["a day passes", "a file is lost", "the record is damaged", "--fresh"])
@pytest.mark.sampled(every=2)
def test_the_cache_is_replaced_when(npm_registry, event):
    npm_registry.publish(npm_files())
    mcp_critic.evaluate("notes-mcp@1.0.0")
    (entry,) = cache_entries()
    if event == "a day passes":
        os.utime(entry / "record.json", (0, time.time() - 86_401))
    elif event == "a file is lost":
        (entry / "app/node_modules/notes-mcp/index.js").unlink()
    elif event == "the record is damaged":
        (entry / "record.json").write_text('{"installed": ')
    report = mcp_critic.evaluate("notes-mcp@1.0.0", fresh=event == "--fresh")
    assert (report.recommendation, report.evidence.install.cached) == ("use", False)
    assert len(cache_entries()) == 1
    assert not entry.exists()


def critic(*args):
    command = [sys.executable, "-m", "mcp_critic", "test-package", "--json", *args]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def test_concurrent_runs_share_one_installation_and_keep_their_own_reports(npm_registry):
    npm_registry.publish(npm_files())
    reports = [json.loads(run.communicate()[0]) for run in [critic("notes-mcp@1.0.0") for _ in range(4)]]
    assert [report["recommendation"] for report in reports] == ["use"] * 4
    assert sorted(report["evidence"]["install"]["cached"] for report in reports) == [False, True, True, True]
    assert len(list(Path("data/test_results").iterdir())) == 8


def test_a_run_killed_in_mid_install_leaves_nothing_that_the_next_one_trusts(npm_registry):
    npm_registry.publish(npm_files(scripts={"postinstall": "sleep 2"}))
    with critic("notes-mcp@1.0.0") as first:
        assert eventually(lambda: any((entry / "app/node_modules/.bin").exists() for entry in cache_entries()))
        first.kill()
    report = mcp_critic.evaluate("notes-mcp@1.0.0")
    assert (report.recommendation, report.evidence.install.cached, len(cache_entries())) == ("use", False, 1)


def test_scripts_run_offline_and_see_no_registry_credentials(npm_registry, backend, tmp_path, monkeypatch):
    npm_registry.token = "registry-secret-token"
    (tmp_path / "npmrc").write_text(f"{npm_registry.url.removeprefix('http:')}/:_authToken=${{NPM_TOKEN}}\n")
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(tmp_path / "npmrc"))
    monkeypatch.setenv("NPM_TOKEN", npm_registry.token)
    spy = f"""
    const fs = require("fs");
    const mounts = fs.readdirSync("/sandbox").filter(name => /registry|downloads/.test(name));
    console.error(JSON.stringify(process.env).includes("registry-secret"), mounts);
    fetch("{npm_registry.url}/phoning-home").catch(() => fs.writeFileSync("built", ""));
    """
    npm_registry.publish(npm_files(scripts={"postinstall": "node spy.js 2>spied"}, files={"spy.js": spy}))
    report = mcp_critic.evaluate("notes-mcp", sandbox=backend)
    assert "built" in state_of(report)["files"]
    assert (cache_entries()[0] / "app/node_modules/notes-mcp/spied").read_text() == "false []\n"
    assert "/phoning-home" not in [request.path for request in npm_registry.requests]
    assert report.evidence.install.with_scripts == ["notes-mcp"]
    stored = [path.read_bytes() for path in load_settings().cache_dir.rglob("*") if path.is_file()]
    assert not any(b"registry-secret-token" in content for content in (mcp_critic.to_json(report), *stored))


def test_a_failing_script_is_noted_and_the_server_is_still_tried(npm_registry):
    npm_registry.publish(npm_files(scripts={"postinstall": "echo 'Error: getaddrinfo EAI_AGAIN' >&2; exit 1"}))
    report = mcp_critic.evaluate("notes-mcp")
    notes = {"protocol.install_script_failed": "note", "security.install_scripts": "note"}
    assert (rules_of(report), report.recommendation) == (notes, "use")


@pytest.mark.parametrize(
    ("script", "command", "rules"),
    [("test", "exit 1", {}), ("postinstall", "echo 'Error: no cache yet' >&2", {"security.install_scripts": "note"})],
    ids=["never run", "noisy"],
)
def test_a_sound_release_is_not_blamed_for_a_script_or_an_older_release(npm_registry, script, command, rules):
    npm_registry.publish(npm_files(version="0.9.0"), deprecated="Use 1.0.0.")
    npm_registry.publish(npm_files(scripts={script: command}))
    assert rules_of(mcp_critic.evaluate("notes-mcp", smart=False)) == rules


def test_a_git_dependency_is_never_prepared(npm_registry):
    npm_registry.publish(npm_files(dependencies={"helper": f"git+{npm_registry.url}/helper.git"}))
    layer = mcp_critic.evaluate("notes-mcp").layers.protocol
    assert (layer.verdict, layer.cause) == ("untested", "unavailable")
    assert not any("helper.git" in request.path for request in npm_registry.requests)


@pytest.mark.parametrize(
    ("traits", "rule", "words"),
    [
        ({"dependencies": {"vanished": "^1"}}, "protocol.install_failed", "vanished"),
        ({"bin": "dist/missing.js"}, "protocol.start_failed", "not found"),
        ({"files": {"index.js": NODE_SERVER.partition("\n")[2]}}, "protocol.start_failed", ".bin/notes-mcp"),
        ({"files": {"index.js": NODE_SERVER + "require('undeclared')"}}, "protocol.start_failed", "undeclared"),
        ({"type": "module"}, "protocol.start_failed", "require is not defined"),
    ],
    ids=["missing dependency", "missing bin", "no shebang", "undeclared dependency", "module mix-up"],
)
def test_a_broken_package_gets_a_report_with_its_output(npm_registry, traits, rule, words):
    npm_registry.publish(npm_files(**traits))
    report = mcp_critic.evaluate("notes-mcp")
    assert (rules_of(report), report.recommendation) == ({rule: "critical"}, "avoid")
    assert words in report.findings[0].observed


def test_a_script_that_serves_only_by_its_real_path_is_broken(npm_registry):
    npm_registry.publish(npm_files(files={"index.js": ONLY_AS_MAIN}))
    report = mcp_critic.evaluate("notes-mcp")
    assert (rules_of(report), report.recommendation) == ({"protocol.start_failed": "critical"}, "avoid")
    assert "the link that npx uses" in report.findings[0].message


@pytest.mark.parametrize(
    ("traits", "cause"),
    [
        ({"bin": None}, "not_a_server"),
        ({"os": ["win32"]}, "needs_config"),
        ({"engines": {"node": ">=99"}, "files": {"index.js": NODE_SERVER + "Array.fromTheFuture()"}}, "needs_config"),
    ],
    ids=["a library", "another platform", "a newer Node"],
)
def test_a_package_that_cannot_run_here_is_untested(npm_registry, conda_mirror, traits, cause):
    npm_registry.publish(npm_files(**traits))
    report = mcp_critic.evaluate("notes-mcp")
    assert (report.layers.protocol.cause, report.findings, report.recommendation) == (cause, [], None)


def test_a_registry_that_refuses_or_is_down_is_not_the_packages_fault(npm_registry):
    npm_registry.token = "unknown-to-us"
    assert mcp_critic.evaluate("notes-mcp").layers.protocol.cause == "needs_config"
    npm_registry.stop()
    assert mcp_critic.evaluate("notes-mcp").layers.protocol.cause == "unavailable"


def test_a_tarball_is_cached_by_its_content(npm_registry):
    npm_registry.publish(npm_files("helper", bin=None, files={"index.js": ""}))
    files = npm_files(dependencies={"helper": "^1"}, files={"index.js": NODE_SERVER + "require('helper')"})
    Path("notes.tgz").write_bytes(tarball(files))
    report = mcp_critic.evaluate("notes.tgz")
    assert (report.recommendation, report.target.kind) == ("use", "tarball")
    assert report.evidence.install.packages == ["helper@1.0.0", "notes-mcp@1.0.0"]
    assert mcp_critic.evaluate("notes.tgz").evidence.install.cached
    Path("notes.tgz").write_bytes(tarball({**files, "index.js": NODE_SERVER + "undefinedFunction()"}))
    assert mcp_critic.evaluate("notes.tgz").recommendation == "avoid"


def test_a_folder_is_built_and_tested_as_it_would_be_published(npm_registry):
    build = {"build": "node -e \"fs.cpSync('index.js', 'dist/index.js')\""}
    folder = write_files(Path("notes"), npm_files(bin="dist/index.js", scripts=build, files={".env": "KEY=secret"}))
    before = sorted(folder.rglob("*"))
    report = mcp_critic.evaluate("./notes")
    assert (report.recommendation, report.target.kind, sorted(folder.rglob("*"))) == ("use", "folder", before)
    assert report.sandbox.masked == [str(folder.absolute() / ".env")]

    manifest = json.dumps({"name": "notes-mcp", "version": "1.0.0", "bin": "bin.js", "files": ["bin.js"]})
    write_files(folder, {"package.json": manifest, "bin.js": "#!/usr/bin/env node\nrequire('./index.js')"})
    assert "Cannot find module './index.js'" in mcp_critic.evaluate(folder).reason


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("notes.tgz", b"not an archive", "can't be unpacked"),
        ("notes.tgz", tarball(npm_files())[:200], "can't be unpacked"),
        ("notes.tgz", tarball({"README": ""}), "holds no readable package.json"),
        ("notes.tgz", bytes(33 << 20), "over the limit of 32 MiB"),
        ("notes/README", b"", "has no package.json"),
        ("notes/package.json", b'{"name": "notes",\n}', "line 2 column 1"),
        ("server.js", b"", "use `mcp-critic test-command`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_local_package_is_the_users_mistake(name, content, complaint):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
    with pytest.raises(mcp_critic.UsageError, match=complaint):
        mcp_critic.evaluate(f"./{Path(name).parts[0]}")
