"""The report as JSON, and its schema."""

from collections.abc import Sequence

import msgspec

from mcp_critic.model.errors import UsageError
from mcp_critic.model.report import Report
from mcp_critic.model.vocabulary import Record


def to_json(report: Record | Sequence[Record]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(report), indent=2) + b"\n"


def from_json(document: bytes | str) -> Report:
    try:
        return msgspec.json.decode(document, type=Report)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise UsageError(
            f"This is not a report that this mcp-critic can read: {error}. If it is newer, upgrade."
        ) from error


def report_schema() -> bytes:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Report)}
    return msgspec.json.format(msgspec.json.encode(schema), indent=2) + b"\n"
