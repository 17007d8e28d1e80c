"""Running a server on the Node.js or Python that it asks for. Those that the machine lacks come from conda-forge."""

import functools
import subprocess
import sys
from pathlib import Path

import pytest

import mcp_critic
from mcp_critic.analysis.install_failures import runtime_obstacle
from mcp_critic.deploy.install.runtime_kinds import NODE, PYTHON
from mcp_critic.targets.commands import launched_package
from tests.support.machine import require, write_files
from tests.support.packages import NODE_SERVER, PYTHON_SERVER, npm_files, python_source, wheel

OUR_PYTHON, NEXT_PYTHON = (f"3.{sys.version_info.minor + step}" for step in (0, 1))
ONLY_ON_NEXT_PYTHON = f"import sys\nassert sys.version_info[:2] == (3, {sys.version_info.minor + 1})\n{PYTHON_SERVER}"
ADDON = """
#include <node_api.h>
#include <uv.h>
NAPI_MODULE_INIT() { return uv_version() ? exports : NULL; }
"""


@functools.cache
def our_node():
    return int(subprocess.run([require("node"), "-p", "parseInt(process.versions.node)"], capture_output=True).stdout)


def next_node():
    return our_node() // 2 * 2 + 2


def only_on_next_node():
    return f"{NODE_SERVER}\nif (parseInt(process.versions.node) != {next_node()}) Array.fromTheFuture();"


def check(target, **options):
    return mcp_critic.evaluate(target, smart=False, evaluate=False, **options)


def config_of(report):
    (entry,) = report.launch.client_config["mcpServers"].values()
    return entry


@pytest.mark.parametrize(
    ("kind", "ranges", "ours", "best"),
    [
        (NODE, [">= 21"], "20.1.0", "22.12.0"),
        (NODE, ["^18 || ^24"], "20.1.0", "18.20.5"),
        (NODE, [">=22", ">=22.13"], "20.1.0", "24.3.0"),
        (NODE, ["23"], "20.1.0", "23.1.0"),
        (NODE, ["0.10.x"], "20.1.0", None),
        (NODE, ["any that works"], None, "22.12.0"),
        (PYTHON, [">=3.12"], "3.11.7", "3.12.10"),
        (PYTHON, [">=3.8,<3.11"], "3.11.7", "3.10.4"),
        (PYTHON, ["3.13|3.14"], "3.11.7", "3.13.1"),
        (PYTHON, ["3.12.9"], "3.11.7", "3.12.9"),
        (PYTHON, [">=4"], "3.11.7", None),
    ],
)
def test_the_nearest_suitable_line_is_chosen(kind, ranges, ours, best):
    nodes = ["0.10.48", "18.20.5", "21.7.0", "22.9.0", "22.12.0", "23.1.0", "24.3.0"]
    pythons = ["3.9.1", "3.10.4", "3.12.9", "3.12.10", "3.13.1", "3.14.0"]
    assert kind.best(nodes if kind is NODE else pythons, ranges, ours) == best


@pytest.mark.usefixtures("shared_cache")
def test_a_package_gets_the_node_it_asks_for_and_keeps_it(npm_registry, backend):
    npm_registry.publish(npm_files(engines={"node": f">={next_node()}"}, files={"index.js": only_on_next_node()}))
    report = mcp_critic.evaluate("notes-mcp@1.0.0", sandbox=backend)
    assert (report.recommendation, report.rerun.node) == ("use", str(next_node())), report.reason
    assert report.evidence.install.runtime.startswith(f"node {next_node()}.")
    assert config_of(report)["env"] == {"PATH": f"<PATH with Node.js {next_node()}>"}
    again = check("notes-mcp@1.0.0", sandbox=backend)
    assert (again.layers.protocol.verdict, again.evidence.install.cached) == ("pass", True)

    too_old = check("notes-mcp@1.0.0", node=str(our_node()), sandbox=backend)
    assert (too_old.layers.protocol.cause, too_old.findings) == ("needs_config", [])
    assert "Leave out --node" in too_old.reason


@pytest.mark.usefixtures("shared_cache")
def test_a_native_module_is_built_for_the_node_that_a_folder_asks_for(npm_registry):
    require("g++")
    gyp = '{"targets": [{"target_name": "addon", "sources": ["addon.c"]}]}'
    files = {"binding.gyp": gyp, "addon.c": ADDON, "index.js": "require('./build/Release/addon.node')"}
    npm_registry.publish(npm_files("addon", bin=None, files=files))
    server = {"index.js": only_on_next_node() + "require('addon')"}
    write_files(
        Path("notes"), npm_files(engines={"node": f"^{next_node()}"}, dependencies={"addon": "1"}, files=server)
    )
    report = check("./notes")
    assert (report.layers.protocol.verdict, report.evidence.install.with_scripts) == ("pass", ["addon"]), report.reason


@pytest.mark.usefixtures("shared_cache")
def test_a_failed_start_is_retried_on_the_node_that_a_dependency_asks_for(npm_registry):
    npm_registry.publish(npm_files("helper", bin=None, engines={"node": f">={next_node()}"}))
    npm_registry.publish(npm_files(dependencies={"helper": "1"}, files={"index.js": only_on_next_node()}))
    report = check("notes-mcp")
    assert (report.layers.protocol.verdict, report.rerun.node) == ("pass", str(next_node())), report.reason


@pytest.mark.usefixtures("shared_cache")
def test_a_local_command_and_its_replay_get_the_runtime_that_the_user_names():
    write_files(Path.cwd(), {"server.js": only_on_next_node(), "server.py": ONLY_ON_NEXT_PYTHON})
    report = check(["node", "server.js"], node=str(next_node()))
    assert report.launch.runtime == f"Node.js {next_node()}"
    assert [case.outcome for case in mcp_critic.replay(report, cases=["c1"])] == ["passes"]
    assert check([sys.executable, "server.py"], python=NEXT_PYTHON).layers.protocol.verdict == "pass"
    assert check([sys.executable, "server.py"], python=OUR_PYTHON).layers.protocol.verdict == "fail"


def test_a_script_that_names_another_interpreter_is_not_run_on_it_silently():
    write_files(Path.cwd(), {"server": f"#!{sys.executable}\n{PYTHON_SERVER}"})
    Path("server").chmod(0o755)
    assert check(["./server"], python=OUR_PYTHON).layers.protocol.verdict == "pass"
    with pytest.raises(mcp_critic.UsageError, match="leave out --python"):
        check(["./server"], python=NEXT_PYTHON)


@pytest.mark.usefixtures("shared_cache")
def test_the_newest_release_is_tested_although_it_needs_another_python(python_index, backend):
    python_index.publish("notes-mcp", *wheel("notes-mcp"))
    newest = wheel("notes-mcp", "2.0.0", f"Requires-Python: >={NEXT_PYTHON}\n", {"notes_mcp.py": ONLY_ON_NEXT_PYTHON})
    python_index.publish("notes-mcp", *newest, python=f">={NEXT_PYTHON}")
    for is_cached in (False, True):
        report = check("pypi:notes-mcp", sandbox=backend)
        assert (report.layers.protocol.verdict, report.evidence.install.cached) == ("pass", is_cached), report.reason
        assert report.launch.command == ["uvx", "--python", NEXT_PYTHON, "notes-mcp==2.0.0"]

    older = check(["uvx", "--python", OUR_PYTHON, "notes-mcp"], sandbox=backend)
    assert (older.target.version, older.rerun.python) == ("1.0.0", OUR_PYTHON)
    assert "The newest release, 2.0.0, needs another Python" in older.target.origin


@pytest.mark.slow
@pytest.mark.usefixtures("shared_cache")
def test_a_python_that_only_a_dependency_or_a_project_file_asks_for(python_index):
    python_index.publish("helper", *wheel("helper", metadata=f"Requires-Python: >={NEXT_PYTHON}\n"))
    python_index.publish("notes-mcp", *wheel("notes-mcp", metadata="Requires-Dist: helper\n"))
    source = python_source("notes-mcp")
    write_files(
        Path("notes"), source | {"pyproject.toml": f'{source["pyproject.toml"]}requires-python = ">={NEXT_PYTHON}"'}
    )
    for target in ("pypi:notes-mcp", "./notes"):
        report = check(target)
        assert (report.layers.protocol.verdict, report.rerun.python) == ("pass", NEXT_PYTHON), report.reason


@pytest.mark.slow
@pytest.mark.usefixtures("shared_cache")
@pytest.mark.parametrize("failing", ["from typing import Newfangled", "exec('def (:')"], ids=["import", "syntax"])
def test_a_failed_start_is_retried_on_the_python_that_it_points_to(python_index, failing):
    old = f"sys.version_info[:2] == (3, {sys.version_info.minor})"
    source = f"import sys\nif {old}:\n    {failing}\n{PYTHON_SERVER}"
    python_index.publish("notes-mcp", *wheel("notes-mcp", files={"notes_mcp.py": source}))
    report = check("pypi:notes-mcp")
    assert (report.layers.protocol.verdict, report.rerun.python) == ("pass", NEXT_PYTHON), report.reason


def test_a_runtime_that_cannot_be_had_is_no_fault_of_the_server(npm_registry, conda_mirror):
    npm_registry.publish(npm_files("modest-mcp", engines={"node": ">=99"}))
    npm_registry.publish(
        npm_files(engines={"node": ">=99"}, files={"index.js": "#!/usr/bin/env node\nprocess.exit(9)"})
    )
    assert check("modest-mcp").layers.protocol.verdict == "pass"
    for report in (check("notes-mcp"), check("modest-mcp", node="99")):
        assert (report.layers.protocol.cause, report.findings) == ("needs_config", [])
        assert "conda-forge has no such version" in report.reason


@pytest.mark.parametrize(("engines", "recommendation"), [(">=99", None), (">=1", "avoid")])
def test_calls_that_crash_on_a_runtime_which_it_rules_out(npm_registry, conda_mirror, engines, recommendation):
    crash = "process.stdin.prependListener('data', data => String(data).includes('tools/call') && process.exit(9))"
    npm_registry.publish(npm_files(engines={"node": engines}, files={"index.js": NODE_SERVER + crash}))
    assert mcp_critic.evaluate("notes-mcp").recommendation == recommendation


@pytest.mark.parametrize(
    ("words", "python"),
    [
        (["--python", "3.12"], "3.12"),
        (["-p", "cpython@3.13.1"], "3.13.1"),
        (["--python=/usr/bin/python3.12"], "3.12"),
        (["--python", ">=3.12,<3.14"], ">=3.12,<3.14"),
        (["--python", "pypy"], None),
    ],
)
def test_the_python_of_a_uvx_command(words, python):
    assert launched_package(["uvx", *words, "notes-mcp"]).python == python


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"node": "newest"}, "--node is 'newest'. Give a version"),
        ({"python": "2.7"}, "--python is '2.7'. Give a version"),
        ({"as_of": "yesterday"}, "Give a date"),
        ({"as_of": "2026-02-30"}, "Give a date"),
        *(
            ({"constraints": [constraint]}, "Give a name and versions")
            for constraint in ("", "--index=x", "a @ file:///b", "a@npm:b", "./a", "a@1.tgz", "a@b/c", "a<")
        ),
        ({"constraints": ["a<2"]}, "nothing is here"),
    ],
)
def test_bad_options(options, complaint):
    with pytest.raises(mcp_critic.UsageError, match=complaint):
        mcp_critic.evaluate([sys.executable, "-V"], **options)


@pytest.mark.slow
@pytest.mark.skipif(PYTHON.is_whole(Path(sys.executable)), reason="the Python at hand has all its parts")
@pytest.mark.usefixtures("shared_cache")
def test_a_start_that_fails_for_a_part_of_python_is_retried_on_a_complete_build(python_index):
    source = f"import bz2, ctypes, lzma, sqlite3, ssl\nsqlite3.connect('').enable_load_extension\n{PYTHON_SERVER}"
    python_index.publish("notes-mcp", *wheel("notes-mcp", files={"notes_mcp.py": source}))
    report = check("pypi:notes-mcp")
    assert (report.layers.protocol.verdict, report.rerun.python.count(".")) == ("pass", 2), report.reason


def test_a_python_that_lacks_parts_is_told_from_a_whole_one_and_excuses_a_failure(tmp_path):
    assert not PYTHON.is_whole(Path("/bin/false"))
    assert not PYTHON.is_whole(tmp_path / "missing")
    assert PYTHON.is_whole(Path("/bin/true"))
    failure = "AttributeError: 'sqlite3.Connection' object has no attribute \n'enable_load_extension'"
    assert "built without enable_load_extension" in runtime_obstacle(failure, None).reason
    assert runtime_obstacle("AttributeError: 'Server' object has no attribute 'run'", None) is None
