"""The Python API."""

import asyncio
from pathlib import Path

import pytest

import mcp_critic
from tests.support.evaluating import command


def test_it_returns_a_typed_report_and_writes_nothing_unasked():
    report = mcp_critic.evaluate(command())
    assert isinstance(report, mcp_critic.Report)
    versions = ["2025-06-18", "2025-03-26", "2024-11-05"]
    assert (report.recommendation, report.layers.protocol.protocol_versions) == ("use", versions)
    assert list(Path.cwd().iterdir()) == []
    with pytest.raises(AttributeError):
        report.recommendation = "avoid"


def test_a_saved_report_opens_whole_and_renders_the_same():
    report = mcp_critic.evaluate(command("crashes"), output_dir="reports")
    loaded = mcp_critic.from_json(next(Path("reports").glob("*.json")).read_bytes())
    assert loaded == report
    page = next(Path("reports").glob("*.html"))
    assert mcp_critic.to_html(loaded, str(page.with_suffix(".json"))) == page.read_text()
    with pytest.raises(mcp_critic.UsageError, match="schema_version"):
        mcp_critic.from_json(mcp_critic.to_json(report).replace(b'"schema_version": 1', b'"schema_version": 2'))


def test_it_works_from_inside_a_running_loop_and_side_by_side():
    async def notebook():
        both = await asyncio.gather(
            *(mcp_critic.evaluate_async(command(name)) for name in ("banner", "throws_at_start"))
        )
        return [mcp_critic.evaluate(command()), *both]

    assert [report.recommendation for report in asyncio.run(notebook())] == ["use", "caution", "avoid"]


def test_every_public_name_exists():
    assert all(getattr(mcp_critic, name) for name in mcp_critic.__all__)
