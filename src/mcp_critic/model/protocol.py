"""Facts about MCP that both speaking it and judging it need."""

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
KNOWN_VERSIONS = (*HANDSHAKE_VERSIONS, STATELESS_VERSION)

# Each list method, with the capability that declares it and the member that holds its items.
LISTS = {
    "tools/list": ("tools", "tools"),
    "resources/list": ("resources", "resources"),
    "resources/templates/list": ("resources", "resourceTemplates"),
    "prompts/list": ("prompts", "prompts"),
}

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

META = "io.modelcontextprotocol/"
HTTP_TOKEN = r"[A-Za-z0-9!#$%&'*+.^_`|~-]+"
