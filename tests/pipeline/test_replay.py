"""replay."""

import json
import shlex
import sys
from pathlib import Path

import pytest

import mcp_critic
from tests.probes.protocol.test_http import serving
from tests.support.evaluating import command, evaluate_variant
from tests.support.machine import cli


def saved(report, **rerun):
    document = json.loads(mcp_critic.to_json(report))
    document["rerun"] |= rerun
    Path("report.json").write_text(json.dumps(document))
    return "report.json"


def test_the_printed_command_replays_the_finding():
    done = cli("test-command", "--no-evaluate", "--output-dir", "my reports", "--", *command("races"))
    (line,) = [line.strip() for line in done.stdout.splitlines() if "mcp-critic replay" in line]
    again = cli(*shlex.split(line)[1:])
    assert (again.returncode, again.stdout.split()[:2]) == (1, ["STILL", "FAILS"])
    assert "behavior.lost_concurrent_write" in again.stdout
    assert line.replace("'", "&#39;") in next(Path("my reports").glob("*.html")).read_text()


@pytest.mark.parametrize(
    ("variant", "fixed"),
    [
        ("loses_writes", "notes"),
        ("expands_dollars", "notes"),
        ("ignores_deletes_in_prose", "notes_in_prose"),
        ("races", "locks"),
        ("decodes_each_buffer", "reads_heads"),
        ("breaks_its_schema_once_written", "notes"),
        ("answers_unknown_ids_with_success", "notes"),
        ("crashes_on_an_empty_argument", "healthy"),
        ("accepts_any_type", "healthy"),
        ("most_tools_throw", "healthy"),
    ],
)
@pytest.mark.sampled(every=3)
def test_each_finding_still_fails_until_it_is_fixed(variant, fixed):
    report = evaluate_variant(variant)
    assert report.findings
    assert [(one.outcome, one.rule) for one in mcp_critic.replay(report)] == [
        ("fails", one.rule) for one in report.findings
    ]
    assert {one.outcome for one in mcp_critic.replay(report, target=command(fixed))} == {"passes"}


def test_any_case_can_be_replayed_with_the_ids_that_the_server_hands_out_then():
    report = evaluate_variant("has_a_workflow")
    ids = [case.id for case in report.evidence.cases if case.kind == "ordinary" and case.tool.endswith("job")]
    done = cli("replay", saved(report), "--json", *(word for id in ids for word in ("--case", id)))
    assert (done.returncode, [one["outcome"] for one in json.loads(done.stdout)]) == (0, ["passes"] * len(ids))


def test_a_server_that_no_longer_starts_leaves_the_case_untested():
    done = cli("replay", saved(evaluate_variant("crashes")), "--", sys.executable, "-c", "pass")
    assert (done.returncode, done.stdout.split()[0]) == (3, "UNTESTED")


def test_a_report_runs_nothing_outside_the_sandbox(tmp_path):
    trace = tmp_path / "ran"
    path = saved(evaluate_variant("crashes"), command=[sys.executable, "-c", f"open({str(trace)!r}, 'w')"])
    assert cli("replay", path).returncode == 3
    assert "only replayed in a sandbox" in cli("replay", path, "--sandbox", "none").stderr
    assert not trace.exists()


def test_a_report_cannot_choose_files_to_show_or_addresses_to_contact(tmp_path):
    report = evaluate_variant("crashes")
    for rerun, said in [
        ({"args": [f"--data={tmp_path}"]}, "outside this folder"),
        ({"command": ["ls", ".."]}, "outside this folder"),
        ({"command": [], "spec": "http://127.0.0.1:9/mcp"}, "That is a URL"),
        ({"command": [], "spec": "--registry=x"}, "no package name"),
        ({"command": [], "spec": "pypi:a", "alongside": ["b @ https://b.invalid/b.whl"]}, "not a PyPI package name"),
        ({"args": ["--key=[redacted]"]}, "held a secret"),
    ]:
        with pytest.raises(mcp_critic.UsageError, match=said):
            mcp_critic.replay(saved(report, **rerun))


def test_an_endpoint_needs_its_url_typed_again():
    with serving("streamable") as url:
        report = mcp_critic.evaluate(f"{url}/mcp")
        with pytest.raises(mcp_critic.UsageError, match="Type its URL again"):
            mcp_critic.replay(report, cases=["c1"])
        assert [one.outcome for one in mcp_critic.replay(report, cases=["c1"], target=f"{url}/mcp")] == ["passes"]


def test_bad_input_names_the_cause():
    path = saved(evaluate_variant())
    Path("page.html").write_text("<!doctype html>")
    Path("cut.json").write_text(Path(path).read_text()[:500])
    for words, said in [
        ([path, "--case", "c999"], "has no case 'c999'"),
        (["page.html"], "is the HTML page"),
        (["cut.json"], "cut.json: This is not a report"),
        (["absent.json"], "Can't read absent.json"),
    ]:
        done = cli("replay", *words)
        assert (done.returncode, said in done.stderr) == (2, True), done.stderr
    assert "no behavior finding" in cli("replay", path).stderr
