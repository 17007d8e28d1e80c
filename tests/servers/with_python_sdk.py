"""usage: with_python_sdk.py TRANSPORT. A server as the official Python SDK's users write one."""

import sys

from mcp.server import MCPServer
from mcp.server.mcpserver import Context

app = MCPServer("notes", version="1.0")


@app.tool()
async def get_sum(a: int, b: int, context: Context) -> int:
    """Add two integers."""
    await context.report_progress(1, 2)
    return a + b


@app.resource("note://first")
def first_note() -> str:
    return "A note"


@app.prompt()
def summarize(topic: str) -> str:
    return f"Summarize {topic}"


app.run(sys.argv[1])
