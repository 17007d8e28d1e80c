"""Python packages whose server lives behind an extra, or in a module that no script starts."""

import pytest

import mcp_critic
from mcp_critic.reports.wording import launch_heading
from tests.support.packages import PYTHON_SERVER, wheel

SERVER = "from mcp.server import main\nif __name__ == '__main__':\n    main()\n"
CLIENT = "import mcp\nif __name__ == '__main__':\n    print('connected')\n"
OTHER_PROGRAM = "def main():\n    raise SystemExit('Usage: notes [command]\\n\\nCommands:\\n  add  Add\\n  show  Show')"


@pytest.fixture
def publish(python_index):
    python_index.publish("mcp", *wheel("mcp", files={"mcp/__init__.py": "", "mcp/server.py": PYTHON_SERVER}))
    python_index.publish("helper", *wheel("helper"))

    def publish(files, extras=None, metadata="", script=True):
        declared = "".join(
            f'Provides-Extra: {extra}\nRequires-Dist: {name}; extra == "{extra}"\n'
            for extra, name in (extras or {}).items()
        )
        python_index.publish("notes", *wheel("notes", metadata=declared + metadata, files=files, script=script))

    return publish


def check(target="pypi:notes"):
    return mcp_critic.evaluate(target, smart=False, evaluate=False)


def test_a_module_behind_an_extra_is_tested_named_and_replayed(publish):
    publish({"notes.py": OTHER_PROGRAM, "tools/serving.py": SERVER}, {"dev": "mcp", "fast": "helper", "agent": "mcp"})
    report = mcp_critic.evaluate("pypi:notes")
    assert (report.recommendation, report.evidence.install.packages) == ("use", ["mcp@1.0.0", "notes@1.0.0"])
    assert "with its extra [agent]" in report.target.origin
    assert report.launch.command == ["uvx", "--from", "notes[agent]==1.0.0", "python", "-m", "tools.serving"]
    assert (report.rerun.spec, report.rerun.program) == ("pypi:notes[agent]==1.0.0", "tools.serving")
    assert [case.outcome for case in mcp_critic.replay(report, cases=["c1"])] == ["passes"]
    typed = check(report.launch.command)
    assert (typed.layers.protocol.verdict, typed.target.origin) == ("pass", None)


def test_the_extra_that_it_asks_for_is_added(publish):
    asking = (
        "try:\n    from helper import main\nexcept ImportError:\n    raise SystemExit('Run: pip install notes[web]')"
    )
    publish({"notes.py": asking}, {"agent": "mcp", "web": "helper"})
    assert check().launch.command == ["uvx", "notes[web]==1.0.0"]


@pytest.mark.parametrize(
    ("program", "extras"),
    [(SERVER, {"dev": "mcp"}), (SERVER, {"agent": "absent-mcp"}), ("import forgotten", {"agent": "mcp"})],
    ids=["only for developers", "not to be had", "of no help"],
)
def test_an_extra_does_not_excuse_a_broken_release(publish, program, extras):
    publish({"notes.py": program}, extras)
    report = check()
    assert (report.recommendation, report.target.origin, report.rerun.spec) == ("avoid", None, "pypi:notes==1.0.0")


@pytest.mark.parametrize(
    ("module", "readme", "cause"),
    [(PYTHON_SERVER, '"args": ["-m", "tools.run"]', None), (CLIENT, "", "not_a_server")],
    ids=["by its README", "a client"],
)
def test_a_package_without_scripts_is_started_by_a_module_that_serves(publish, module, readme, cause):
    publish({"tools/run.py": module}, metadata=f"Requires-Dist: mcp\n\n{readme}", script=False)
    report = check()
    assert (report.layers.protocol.cause, report.layers.protocol.verdict) == (cause, "untested" if cause else "pass")


WANTS_A_SETUP = """
import pathlib, sys
def main():
    store = pathlib.Path.home() / "notes.db"
    if sys.argv[1:] in (["init"], ["--init"]):
        return store.touch()
    if not store.exists():
        raise SystemExit("There is no store. Run `{command}` first.")
    from mcp.server import main
    main()
"""


@pytest.mark.parametrize("word", ["init", pytest.param("--init", marks=pytest.mark.slow)])
def test_the_setup_command_that_it_asks_for_is_run_named_and_replayed(publish, word):
    publish({"notes.py": WANTS_A_SETUP.format(command=f"notes {word}")}, metadata="Requires-Dist: mcp\n")
    report = mcp_critic.evaluate("pypi:notes")
    assert (report.recommendation, report.launch.setup) == ("use", ["notes", word])
    assert f"once `notes {word}` has been run" in launch_heading(report.launch)
    assert [case.outcome for case in mcp_critic.replay(report, cases=["c1"])] == ["passes"]


def test_no_other_programs_setup_command_is_run(publish):
    publish({"notes.py": WANTS_A_SETUP.format(command="git init")}, metadata="Requires-Dist: mcp\n")
    report = check()
    assert report.layers.protocol.verdict == "untested"
    assert not any("init" in (start.remedy or "") for start in report.evidence.starts)


def test_a_serving_module_that_crashes_is_broken_where_the_program_is_no_server(publish):
    crashing = SERVER.replace("import main", "import main, renamed")
    publish({"notes.py": OTHER_PROGRAM, "tools/serving.py": crashing}, metadata="Requires-Dist: mcp\n")
    report = check()
    assert (report.recommendation, report.layers.protocol.verdict) == ("avoid", "fail")


def test_the_program_that_adds_mcp_to_the_name_is_started_unless_there_are_arguments(publish):
    asking = "def main():\n    raise SystemExit('Set NOTES_DIR to the folder of your notes')"
    scripts = "[console_scripts]\nnotes = notes:main\nnotes-mcp = mcp.server:main\n"
    publish({"notes.py": asking, "notes-1.0.0.dist-info/entry_points.txt": scripts}, metadata="Requires-Dist: mcp\n")
    report = check()
    assert (report.launch.command[-1], report.evidence.starts[0].ready) == ("notes-mcp", True)
    assert check(["uvx", "notes", "serve"]).evidence.starts[0].command == ["/sandbox/app/venv/bin/notes", "serve"]
