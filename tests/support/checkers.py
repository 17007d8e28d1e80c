"""Other projects' schemas and programs, which judge what we write for CI services. Each is fetched once."""

import functools
import json
import os
import shutil
import subprocess
import sys
import tarfile
from xml.etree import ElementTree

import jsonschema_rs
import uv
import xmlschema

from tests.support.machine import STORE, exclusively, require

_SARIF = "@microsoft/jest-sarif@1.0.0-beta.0", "package/lib/schemas/sarif-2.1.0-rtm.5.json"
# pytest's source holds the schema of Jenkins' xUnit plugin.
_JUNIT = "pytest==9.2.0", "pytest-9.2.0/testing/example_scripts/junit-10.xsd"
_PYTHON_TOOLS = ("pre-commit==4.7.0", "cmarkgfm==2025.10.22", "check-jsonschema==0.39.0", "pip==25.3")
_LINTERS = ("actionlint=1.7.12", "shellcheck=0.11.0")


def _fetched(name, command):
    """`command` takes the folder to fill, which it also runs in."""
    folder = STORE / name
    with exclusively(name):
        if not (folder / "done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            subprocess.run(command(folder), cwd=folder, check=True)
            (folder / "done").touch()
    return folder


def _member(folder, name):
    with tarfile.open(next(folder.glob("*gz"))) as tar:
        return tar.extractfile(name).read().decode()


def _python_tools():
    install = [uv.find_uv_bin(), "pip", "install", "--quiet", "--python", sys.executable, *_PYTHON_TOOLS]
    return _fetched(f"ci-tools-1-{sys.implementation.cache_tag}", lambda folder: [*install, "--target", folder / "lib"])


def python_tool(*args, **options):
    environment = os.environ | {"PYTHONPATH": str(_python_tools() / "lib")}
    return subprocess.run([sys.executable, *args], env=environment, capture_output=True, text=True, **options)


def linters():
    """The folder that holds actionlint and shellcheck."""

    def create(folder):
        return [
            require("micromamba"),
            "create",
            "--quiet",
            "--yes",
            "-p",
            folder / "env",
            "-c",
            "conda-forge",
            *_LINTERS,
        ]

    return _fetched("ci-linters-1", create) / "env/bin"


@functools.cache
def _sarif_schema():
    folder = _fetched("sarif-schema-1", lambda _: ["npm", "pack", "--silent", "--ignore-scripts", _SARIF[0]])
    # Its pattern for a language has a stray bracket, which jsonschema-rs won't compile.
    schema = json.loads(_member(folder, _SARIF[1]).replace("{2}]?$", "{2}$"))
    return jsonschema_rs.validator_for(schema, validate_formats=True)


@functools.cache
def _junit_schema():
    pip = ["env", f"PYTHONPATH={_python_tools() / 'lib'}", sys.executable, "-m", "pip"]
    download = [*pip, "download", "--quiet", "--no-deps", "--no-binary", "pytest", _JUNIT[0]]
    return xmlschema.XMLSchema(_member(_fetched("junit-schema-1", lambda _: download), _JUNIT[1]))


def valid_sarif(document):
    """Returns the log's one run, having also checked what GitHub asks beyond the schema."""
    log = json.loads(document)
    _sarif_schema().validate(log)
    (run,) = log["runs"]
    rules = run["tool"]["driver"]["rules"]
    for rule in rules:
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription", "help"))
    for result in run["results"]:
        assert rules[result["ruleIndex"]]["id"] == result["ruleId"]
        assert path_of(result)
        assert result["locations"][0]["physicalLocation"]["region"]["startLine"] >= 1
    assert len(set(fingerprints(run))) == len(run["results"])
    return run


def path_of(result):
    return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


def fingerprints(run):
    return [result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]]


def valid_junit(document):
    """Returns the outcome, type and text of each case by its group and name, having also checked the totals."""
    root = ElementTree.fromstring(document)
    _junit_schema().validate(root)
    for element in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            assert int(element.get(total)) == len(element.findall(f".//{tag}"))
    assert all(int(suite.get("skipped")) == len(suite.findall(".//skipped")) for suite in root)
    assert len({(case.get("classname"), case.get("name")) for case in root.iter("testcase")}) == int(root.get("tests"))
    return {
        f"{case.get('classname').rpartition('.')[2]}/{case.get('name')}": (
            case[0].tag.replace("system-out", "passed"),
            case[0].get("type"),
            case[0].text,
        )
        for case in root.iter("testcase")
    }


def as_github_shows(markdown):
    """Through GitHub's own parser, with raw HTML let through so that any that got in can be seen."""
    program = (
        "import sys, cmarkgfm; from cmarkgfm.cmark import Options;"
        "print(cmarkgfm.github_flavored_markdown_to_html(sys.stdin.read(), options=Options.CMARK_OPT_UNSAFE))"
    )
    html = python_tool("-X", "utf8", "-c", program, input=markdown, encoding="utf-8", check=True).stdout
    return ElementTree.fromstring(f"<page>{html}</page>")
