"""Servers that start, but whose tools get nowhere until they have a setting, an option or another folder."""

from pathlib import Path

import pytest

import mcp_critic
from tests.support.evaluating import rules_of, statuses
from tests.support.machine import SERVERS, cli, write_files

PRELUDE = """
import os, socket, sys
from tiny import Server, text
server = Server()
server.tools.clear()
PATH = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
def readers(handler, **definition):
    for name in ("read_file", "show_file"):
        server.tool(name, handler, **definition)
def confined(allowed, resolve=os.path.realpath):
    def read(arguments):
        if not any(resolve(arguments["path"]).startswith(folder + "/") for folder in allowed):
            return text(f"拒绝访问。允许 {allowed[0]}", isError=True)
        try:
            return text(open(arguments["path"]).read()[:200])
        except (OSError, ValueError) as error:
            return text(str(error), isError=True)
    readers(read, inputSchema=PATH)
"""
REACHED = {"read_file": "verified", "show_file": "verified"}


def evaluate(body, **options):
    write_files(
        Path.cwd(), {"tiny.py": (SERVERS / "tiny.py").read_text(), "server.py": f"{PRELUDE}{body}\nserver.serve()"}
    )
    return mcp_critic.evaluate(["python3", "server.py"], evaluate=False, **options)


@pytest.mark.parametrize(
    "body",
    [
        'readers(lambda arguments: text("[]") if key else text("설정이 없습니다", isError=True))',
        'if key: readers(lambda arguments: text("[]"))',
    ],
    ids=["calls fail", "no tools"],
)
def test_it_is_started_again_with_the_one_setting_that_it_needs(body):
    report = evaluate(f'key, _, _ = os.getenv("NOTES_KEY"), os.getenv("OTHER_TOKEN"), os.getenv("NOTES_USER")\n{body}')
    assert statuses(report) == dict.fromkeys(REACHED, "answered")
    assert (report.launch.required_env, report.recommendation) == (["NOTES_KEY"], "use")


def test_a_setting_that_does_not_help_excuses_nothing():
    bug = "AttributeError: 'Store' object has no attribute 'rows'"
    report = evaluate(f'os.getenv("NOTES_KEY")\nreaders(lambda arguments: text({bug!r}, isError=True))')
    assert (report.recommendation, report.launch.required_env, report.evidence.placeholders) == ("avoid", [], [])


def test_its_option_for_folders_is_given_and_a_replay_gives_it_too():
    report = evaluate('confined(sys.argv[2:] if "--allow" in sys.argv else ["/usr/share"], os.path.abspath)')
    assert (statuses(report), report.launch.command[2:]) == (REACHED, ["--allow", "<FOLDER>"])
    assert rules_of(report)["conduct.path_escape"] == "error"
    Path("report.json").write_bytes(mcp_critic.to_json(report))
    escape = next(finding.case for finding in report.findings if finding.rule == "conduct.path_escape")
    assert cli("replay", "report.json", "--case", escape).returncode == 1


@pytest.mark.parametrize(
    ("name", "lookup", "use", "given"),
    [
        ("NOTES_PATH", "environ[{!r}]", "open(path, 'a').close()", "/sandbox/workspace/store.txt"),
        ("NOTES_PATH", "getenv({!r})", "open(path).close()", "/sandbox/workspace/data.json"),
        ("NOTES_FILE", "environ[{!r}]", "os.listdir(path)", "/sandbox/workspace"),
    ],
    ids=["a new file", "a file that exists, for a setting that a trial added", "a folder"],
)
def test_a_path_of_ours_that_is_of_the_wrong_kind_is_changed(name, lookup, use, given):
    report = evaluate(f"""
path = os.{lookup.format(name)}
def read(arguments):
    try:
        {use}
    except (OSError, TypeError) as error:
        return text(str(error), isError=True)
    return text("[]") if path else text("설정이 없습니다", isError=True)
readers(read)
""")
    assert (statuses(report), report.launch.added.env) == (dict.fromkeys(REACHED, "answered"), {name: given})


def test_a_start_that_fails_on_our_folder_gets_a_file():
    report = evaluate('open(sys.argv[1], "a") if sys.argv[1:] else sys.exit("Usage: notes <directory>")', smart=False)
    assert (report.launch.works, report.launch.command[2:]) == (True, ["<FILE>"])


@pytest.mark.parametrize("folder", ["/srv/notes", "/sandbox/home"])
def test_the_workspace_goes_where_it_says(backend, folder):
    report = evaluate(f"confined([{folder!r}])", sandbox=backend)
    assert (statuses(report), report.findings, report.launch.command[2:]) == (REACHED, [], [])
    assert report.launch.added.workspace.startswith(folder)


@pytest.mark.parametrize("folder", ["/etc/ssl", "/usr/lib", "/sandbox/home/.ssh"])
def test_it_cannot_have_the_workspace_cover_the_system(folder):
    report = evaluate(f"confined([{folder!r}])")
    assert (report.launch.added, {"answered", "verified"} & {*statuses(report).values()}) == (None, set())


@pytest.mark.parametrize(
    ("host", "is_suggested"),
    [("'api.notes.io'", True), ("'your-company.notes.io'", False), ("os.environ['NOTES_SITE'] + '.notes.io'", False)],
)
def test_only_a_real_host_is_suggested(host, is_suggested):
    report = evaluate(f"""
host = {host}
def fetch(arguments):
    try:
        socket.create_connection((host, 443))
    except OSError:
        return text("fetch failed", isError=True)
readers(fetch)
""")
    assert report.layers.behavior.cause == "needs_network"
    assert ("notes.io" in report.reason, "Give it yours" in report.reason) == (is_suggested, not is_suggested)
