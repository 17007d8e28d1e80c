"""Plain lines on stderr."""

import sys

from mcp_critic.model.text import visible


def tell(message: str) -> None:
    print(visible(message).replace("\n", " "), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    tell(f"error: {message}")
