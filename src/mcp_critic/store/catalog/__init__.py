"""Known servers: a shipped list, a copy of the MCP registry, and one search index that is built from both."""
