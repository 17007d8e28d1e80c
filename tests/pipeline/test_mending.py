"""Releases that a newer dependency broke, and what --with, --as-of and the registry's settings let in."""

from datetime import UTC, datetime

import pytest

import mcp_critic
from mcp_critic.analysis.pins import Suspect
from tests.support.evaluating import rules_of
from tests.support.packages import NODE_SERVER, PYTHON_SERVER, npm_files, wheel

BEFORE, RELEASE, AFTER = (f"2025-0{month}-01T12:00:00Z" for month in (1, 2, 3))
NO_DATES = (None, None, None)


def publish_npm(registry, uses, dates=(BEFORE, RELEASE, AFTER), allowed=">=1"):
    """A server that needs `uses` of its two dependencies. Each of those loses `old` in version 2."""
    for name in ("bystander", "helper"):
        for version, code, at in (("1.4.0", "exports.old = () => 1", dates[0]), ("2.0.0", "", dates[2])):
            registry.publish(npm_files(name, bin=None, version=version, files={"index.js": code}), at=at)
    server = {"index.js": NODE_SERVER + uses}
    registry.publish(npm_files(dependencies={"bystander": ">=1", "helper": allowed}, files=server), at=dates[1])


def publish_python(index, server, dates=(BEFORE, RELEASE, AFTER)):
    for name in ("bystander", "helper"):
        for version, code, at in (("1.4.0", "def old(): pass", dates[0]), ("2.0.0", "", dates[2])):
            index.publish(name, *wheel(name, version, files={f"{name}.py": code}, script=False), at=at)
    metadata = "Requires-Dist: bystander\nRequires-Dist: helper>=1\n"
    index.publish("notes-mcp", *wheel("notes-mcp", metadata=metadata, files={"notes_mcp.py": server}), at=dates[1])


def check(target, **options):
    return mcp_critic.evaluate(target, smart=False, evaluate=False, **options)


def test_the_pin_is_named_and_the_tests_go_on_with_it(python_index):
    publish_python(python_index, f"from helper import old\n{PYTHON_SERVER}")
    report = mcp_critic.evaluate("pypi:notes-mcp")
    assert (report.recommendation, rules_of(report)) == ("avoid", {"protocol.start_failed": "critical"})
    assert "(helper 2.0.0) broke it, and --with 'helper<2' mends it" in report.reason
    assert "cannot import name 'old'" in report.reason
    assert (report.layers.protocol.verdict, report.layers.behavior.verdict) == ("fail", "pass")
    assert report.layers.behavior.reason.startswith("Only with the pin --with 'helper<2'")
    assert (report.rerun.constraints, report.launch.command[1]) == (["helper<2"], "--with=helper<2")
    saved = mcp_critic.from_json(mcp_critic.to_json(report))
    assert [case.outcome for case in mcp_critic.replay(saved, cases=["c1"])] == ["passes"]


@pytest.mark.parametrize("advice", ["helper", "'notes-mcp[server]'"])
def test_a_broken_import_that_it_takes_for_a_missing_library(python_index, advice):
    for version, code, at in (("1.4.0", "def old(): pass", BEFORE), ("2.0.0", "", AFTER)):
        python_index.publish("helper", *wheel("helper", version, files={"helper.py": code}, script=False), at=at)
    extra = '; extra == "server"' if "[" in advice else ""
    metadata = f"Provides-Extra: server\nRequires-Dist: helper>=1{extra}\n"
    asking = f'try:\n    from helper import old\nexcept ImportError:\n    exit("Run: pip install {advice}")\n'
    files = {"notes_mcp.py": asking + PYTHON_SERVER}
    python_index.publish("notes-mcp", *wheel("notes-mcp", metadata=metadata, files=files), at=RELEASE)
    report = check("pypi:notes-mcp")
    assert (report.recommendation, report.rerun.constraints) == ("avoid", ["helper<2"])


def test_an_entry_point_that_is_never_awaited_is_a_broken_release(python_index):
    python_index.publish("notes-mcp", *wheel("notes-mcp", files={"notes_mcp.py": "async def main(): pass"}), at=RELEASE)
    report = check("pypi:notes-mcp")
    assert (report.recommendation, rules_of(report)) == ("avoid", {"protocol.start_failed": "critical"})


def test_a_list_that_a_newer_dependency_broke_where_the_index_has_no_dates(python_index):
    lists_by_helper = PYTHON_SERVER.replace('"tools/list"', '("tools/list" if hasattr(helper, "old") else "")')
    dying = lists_by_helper.replace("-32601", "-32603")
    publish_python(python_index, f"import helper\n{dying}", NO_DATES)
    report = check("pypi:notes-mcp")
    assert (rules_of(report)["protocol.list_failed"], report.rerun.constraints) == ("critical", ["helper<2"])
    assert "the registry gives no upload dates" in check("pypi:notes-mcp", as_of="2025-02-01").reason


@pytest.mark.parametrize(
    ("uses", "dates", "pins"),
    [
        ("require('helper').old()", (BEFORE, RELEASE, AFTER), ["helper@<2"]),
        ("require('helper').old()", NO_DATES, ["helper@<2"]),
        pytest.param(
            "require('helper').old(); require('bystander').old()",
            (BEFORE, RELEASE, AFTER),
            ["bystander@<2", "helper@<2"],
            marks=pytest.mark.slow,
        ),
    ],
    ids=["one", "no dates", "two"],
)
def test_the_smallest_pin_of_an_npm_package(npm_registry, uses, dates, pins):
    publish_npm(npm_registry, uses, dates)
    report = check("notes-mcp")
    assert (report.recommendation, sorted(report.rerun.constraints)) == ("avoid", pins)
    assert f"--with '{pins[0]}'" in report.reason
    assert f"--package={pins[0]}" in report.launch.command


@pytest.mark.parametrize(
    ("uses", "dates", "allowed"),
    [("require('helper').never()", (BEFORE, RELEASE, AFTER), ">=1"), ("require('helper').old()", NO_DATES, "^2")],
    ids=["it never worked", "it rules out the version that it needs"],
)
def test_a_release_that_is_broken_by_itself_gets_no_pin(npm_registry, uses, dates, allowed):
    publish_npm(npm_registry, uses, dates, allowed)
    report = check("notes-mcp")
    assert (report.recommendation, report.evidence.breakage, report.rerun.constraints) == ("avoid", None, [])
    assert "--with" not in report.reason


@pytest.mark.parametrize(
    ("today", "then", "bounds"),
    [
        ("4.1.0", "2.3.1", ["<3", "<=2.3.1"]),
        ("1.30.0", "1.25.2", ["<1.26", "<=1.25.2"]),
        ("2.4.1", None, ["<2", "<2.4", "<2.4.1"]),
        ("0.7.0", None, ["<0.7"]),
    ],
)
def test_the_loosest_bound_is_tried_first(today, then, bounds):
    assert [pin.versions for pin in Suspect("helper", today, then).pins] == bounds


@pytest.mark.parametrize("ecosystem", ["npm", "pypi"])
def test_with_and_as_of_each_have_their_own_installation(npm_registry, python_index, ecosystem):
    publish_npm(npm_registry, "")
    publish_python(python_index, PYTHON_SERVER)
    spec = "notes-mcp@1.0.0" if ecosystem == "npm" else "pypi:notes-mcp==1.0.0"
    for options, versions in (
        ({"constraints": ["helper<2"]}, ["bystander@2.0.0", "helper@1.4.0"]),
        ({"as_of": "2025-02-01"}, ["bystander@1.4.0", "helper@1.4.0"]),
    ):
        report = check(spec, **options)
        assert report.evidence.install.packages[:2] == versions
        assert (report.rerun.constraints, report.rerun.as_of) == (options.get("constraints", []), options.get("as_of"))
    for options in ({"constraints": ["helper>9"]}, {"as_of": "2024-01-01"}):
        impossible = check(spec, **options)
        assert (impossible.layers.protocol.cause, impossible.findings) == ("needs_config", []), impossible.reason
        assert "It can't be installed with --" in impossible.reason


def test_a_version_that_the_registry_lacks_is_untested_and_a_conflict_is_not(npm_registry, python_index):
    publish_npm(npm_registry, "", allowed="^3")
    publish_python(python_index, PYTHON_SERVER)
    python_index.publish("old", *wheel("old", metadata="Requires-Dist: helper<2\n"))
    requirements = {"exact": ["helper==3"], "ranged": ["helper>=3"], "torn": ["helper>=2", "old"]}
    for name, wanted in requirements.items():
        python_index.publish(name, *wheel(name, metadata="".join(f"Requires-Dist: {each}\n" for each in wanted)))
    for spec in ("notes-mcp", "pypi:exact", "pypi:ranged"):
        report = check(spec)
        assert (report.layers.protocol.cause, report.findings) == ("unavailable", []), report.reason
        assert "The registry lacks a version" in report.reason
    assert rules_of(check("pypi:torn")) == {"protocol.install_failed": "critical"}


@pytest.mark.parametrize(("setting", "value"), [("before", "2025-02-15"), ("min_release_age", "7")])
def test_what_npm_holds_back_is_passed_over_or_untested(npm_registry, monkeypatch, setting, value):
    npm_registry.publish(npm_files(), at=RELEASE)
    npm_registry.publish(npm_files(version="1.1.0"), at=datetime.now(UTC).isoformat())
    monkeypatch.setenv(f"npm_config_{setting}", value)
    report = check("notes-mcp")
    assert (report.target.version, report.layers.protocol.verdict) == ("1.0.0", "pass")
    held = check("notes-mcp@1.1.0")
    assert (held.layers.protocol.cause, held.findings) == ("unavailable", [])
    assert "Your settings hold back" in held.reason
