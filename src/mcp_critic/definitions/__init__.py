"""Reading tool definitions from JSON and Python, and compiling them for a provider."""
