"""mcp-critic as an MCP server."""
