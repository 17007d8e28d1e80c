"""Our own MCP client. The SDK's repairs or hides the very faults that we look for."""
