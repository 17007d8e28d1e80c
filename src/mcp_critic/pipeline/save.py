"""The files of a run: its reports, and the cases that it reads and saves."""

import dataclasses
import os
import re
import tempfile
from itertools import takewhile
from pathlib import Path

from mcp_critic.files import read_input, sweep_partial_files, write_atomic
from mcp_critic.model.errors import UsageError
from mcp_critic.model.options import Options
from mcp_critic.model.report import Report
from mcp_critic.model.target import Target
from mcp_critic.pipeline.templates import keep_compiled_templates
from mcp_critic.reports.html import to_html
from mcp_critic.reports.json import from_json, to_json
from mcp_critic.rules.acceptance import check_ignores
from mcp_critic.settings import ignored_in_pyproject
from mcp_critic.targets.packages import ARCHIVE_SUFFIXES
from mcp_critic.targets.parse import parse_target


def check_output_dir(folder: Path) -> None:
    """Before the run, so that its result is not lost after it. Leaves nothing behind if the run never starts."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    try:
        with tempfile.TemporaryFile(dir=existing):
            pass
    except OSError as error:
        raise _unwritable(folder, error) from error
    sweep_partial_files(folder)


def check_file(path: Path, option: str) -> None:
    """Before the run, like the folder."""
    folder = next((one for one in path.absolute().parents if os.path.lexists(one)), path)
    if os.path.isdir(path) or not (folder.is_dir() and os.access(path if _is_device(path) else folder, os.W_OK)):
        raise UsageError(f"Can't write the file {path}. Give {option} a file's name in a writable folder.")


def save_file(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if _is_device(path):
            path.write_bytes(data)
        else:
            write_atomic(path, data)
    except OSError as error:
        raise UsageError(f"Can't write {path}: {error.strerror}. Choose another place.") from error


def _is_device(path: Path) -> bool:
    """Such as /dev/null, which must be written to and not replaced."""
    return os.path.exists(path) and (not os.path.isfile(path) or path.parent == Path("/dev"))


def _unwritable(folder: Path, error: OSError) -> UsageError:
    return UsageError(
        f"Can't write reports to {folder}: {error.strerror}. Choose another --output-dir, or pass --no-save-report."
    )


def load_report(path: Path) -> Report:
    text = read_input(path, "a JSON report")
    if text.lstrip()[:1] in ("<", "["):
        kind = "is the HTML page" if text.lstrip()[0] == "<" else "holds a list"
        raise UsageError(f"{path} {kind}. Give the .json file that was saved for one server.")
    try:
        return from_json(text)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def save_report(report: Report, folder: Path) -> tuple[Path, Path]:
    """Returns the JSON file and the HTML file. No earlier report is ever overwritten."""
    target = report.target
    # A command's arguments may hold a secret that we didn't recognize, and file names travel further than files.
    name = "-".join(Path(word).name for word in takewhile(lambda word: word[0] != "-", target.name.split()[:2]))
    label = "-".join(
        filter(None, (target.label or (name if target.kind == "command" else target.name), target.version))
    )
    stem = f"{re.sub(r'[^A-Za-z0-9._]+', '-', label)[-100:].strip('-.')}-{report.started_at:%Y%m%dT%H%M%S}"
    keep_compiled_templates()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        document, copies = to_json(report), 1
        while not write_atomic(
            json_path := folder / f"{stem}{f'-{copies}' * (copies > 1)}.json", document, overwrite=False
        ):
            copies += 1
        write_atomic(json_path.with_suffix(".html"), to_html(report, str(json_path)).encode())
    except OSError as error:
        raise _unwritable(folder, error) from error
    return json_path, json_path.with_suffix(".html")


def with_case_files(
    options: Options,
    tests: str | os.PathLike[str] | None,
    save_tests: str | os.PathLike[str] | None,
    tasks: str | os.PathLike[str] | None = None,
) -> Options:
    if tasks is not None:
        from mcp_critic.pipeline.task_files import read_tasks

        options = dataclasses.replace(options, agent=True, tasks=read_tasks(Path(tasks)))
    if tests is None and save_tests is None:
        return options
    from mcp_critic.pipeline.case_files import read_cases

    if save_tests is not None:
        check_file(Path(save_tests), "--save-tests")
    cases = () if tests is None else read_cases(Path(tests))
    return dataclasses.replace(options, tests=cases, keep_suite=save_tests is not None)


def with_gate_files(options: Options, baseline: Report | str | os.PathLike[str] | None) -> Options:
    from_file = ignored_in_pyproject()
    check_ignores(options.ignore, "--ignore")
    check_ignores(from_file, "In pyproject.toml, ignore")
    earlier = baseline if baseline is None or isinstance(baseline, Report) else load_report(Path(baseline))
    return dataclasses.replace(options, ignore=(*options.ignore, *from_file), baseline=earlier)


def report_or_target(given: str) -> Report | Target:
    """A package's name may end in .json too, but then it needs a version or npm: before it."""
    is_file = os.path.isfile(given) and not given.endswith(ARCHIVE_SUFFIXES) and "/" in given
    is_report = is_file or (given.endswith((".json", ".html")) and not given.startswith(("npm:", "http")))
    return load_report(Path(given)) if is_report else parse_target(given)


def save_suite(report: Report, path: Path) -> int:
    """Returns how many cases it has. A run that has none, or was cut short, leaves an earlier file as it is."""
    from mcp_critic.pipeline.case_files import write_cases

    suite = report.evidence.suite if report.evidence.calls_finished else []
    if suite:
        write_cases(path, suite)
    return len(suite)
