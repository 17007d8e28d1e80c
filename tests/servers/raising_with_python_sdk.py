"""usage: raising_with_python_sdk.py plain|table. Its tools raise exceptions, whose text the SDK only logs."""

import logging
import sys

from mcp.server import MCPServer

if sys.argv[1] == "plain":
    logging.basicConfig()
app = MCPServer("paints", version="1.0")


class NoPaletteInTheWorkingFolderError(Exception):
    pass


@app.tool()
def get_shade(finish: str) -> str:
    """Get a shade of paint."""
    if finish not in ("eggshell", "satin"):
        raise ValueError("finish must be one of: eggshell, satin")
    return f"A {finish} blue"


@app.tool()
def get_palette() -> str:
    """Get the palette."""
    raise NoPaletteInTheWorkingFolderError("No palette.toml found. Set PALETTE_FILE to the place of the palette.")


app.run()
