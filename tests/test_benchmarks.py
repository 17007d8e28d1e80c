"""The benchmarks' tools for comparing two runs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.machine import ROOT

FINDING = {"rule": "behavior.hang", "severity": "error", "tool": "add", "message": "markabcdezq took 1,200.5 ms."}
REPORT = {
    "target": {"name": "notes", "version": "1.0.0"},
    "recommendation": "caution",
    "layers": {"behavior": {"verdict": "untested", "cause": "timeout"}},
    "tools": [{"name": "add", "status": "untested", "cause": "timeout"}],
    "findings": [FINDING],
}


def run(script, *words):
    return subprocess.run([sys.executable, ROOT / "benchmarks" / script, *words], capture_output=True, text=True)


def compare(*new_reports):
    for folder, reports in (("old", [REPORT, {"rows": []}]), ("new", new_reports)):
        Path(folder).mkdir()
        for number, report in enumerate(reports):
            Path(folder, f"{folder}-{number}.json").write_text(json.dumps(report))
    return run("compare.py", "old", "new")


def test_times_and_markers_are_no_difference():
    done = compare(REPORT | {"findings": [FINDING | {"message": "MARKvwxyzZQ took 3 ms."}]})
    assert (done.returncode, done.stdout) == (0, "Targets that differ: 0 of 1\n")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"recommendation": None}, "- recommendation: caution\n  + recommendation: none"),
        (
            {"layers": {"behavior": {"verdict": "untested", "cause": "no_tools"}}},
            "+ layer behavior: untested (no_tools)",
        ),
        ({"tools": [{"name": "add", "status": "verified", "cause": None}]}, "+ tool add: verified"),
        ({"findings": [FINDING | {"severity": "note"}]}, "+ finding behavior.hang add: note, MARKER took N ms."),
        ({"findings": [FINDING, FINDING]}, "+ finding behavior.hang add: error"),
        ({"target": {"name": "notes", "version": "2.0.0"}}, "notes 1.0.0\n  - the whole report"),
    ],
)
def test_each_difference_is_printed(change, said):
    done = compare(REPORT | change)
    assert (done.returncode, said in done.stdout) == (1, True), done.stdout


@pytest.mark.parametrize(
    ("reports", "said"), [([], "no JSON reports"), ([REPORT] * 2, "more than one"), ([{"findings": []}], "Can't read")]
)
def test_a_folder_that_cannot_be_compared_never_passes(reports, said):
    done = compare(*reports)
    assert (done.returncode, said in done.stderr) == (2, True)


def test_the_corpus_keeps_its_reports_only_in_an_empty_folder():
    Path("earlier.json").touch()
    done = run("corpus.py", "--keep", ".", "no-such-server")
    assert (done.returncode, "is not empty" in done.stderr) == (2, True)


def field_report(name, version, recommendation, reason="", verdict="pass", statuses=("answered",)):
    layers = {"protocol": {"verdict": "pass", "cause": None}, "behavior": {"verdict": verdict, "cause": None}}
    tools = [{"name": "add", "status": status, "cause": None} for status in statuses]
    report = {"recommendation": recommendation, "reason": reason, "layers": layers, "tools": tools, "findings": []}
    Path(f"{name}.json").write_text(json.dumps(report | {"target": {"name": name, "version": version}}))


@pytest.mark.parametrize(
    ("broken", "sound", "code"),
    [
        (("avoid", "It works with --with 'mcp<2'."), ("use",), 0),
        (("avoid", "It doesn't start."), ("use",), 1),
        (("caution", "It works with --with 'mcp<2'."), ("use",), 1),
        (("avoid", "It works with --with 'mcp<2'."), ("avoid",), 1),
        (("avoid", "It works with --with 'mcp<2'."), ("use", "", "pass", ["answered"] * 5 + ["untested"]), 1),
    ],
)
def test_the_field_is_measured_from_kept_reports(broken, sound, code):
    field_report("cli-mcp-server", "0.2.5", *broken)
    field_report("obsidian-mcp", "2.0.1", *sound)
    assert run("field.py", "--reports", ".", "cli-mcp-server", "obsidian-mcp").returncode == code


def test_a_report_on_another_version_is_not_counted():
    field_report("obsidian-mcp", "1.0.0", "use")
    done = run("field.py", "--reports", ".", "obsidian-mcp")
    assert (done.returncode, "no report on obsidian-mcp@2.0.1" in done.stderr) == (2, True)


def test_planted_servers_are_listed_whether_or_not_their_faults_are_annotated():
    done = run("planted.py", "practice", "no-such-server")
    assert done.returncode == 2
    assert "The set practice has no server or fault like no-such-server." in done.stderr
