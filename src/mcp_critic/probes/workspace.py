"""The files that a server finds in the folder that we offer it."""

from pathlib import Path

TEXT_FILE = "notes.txt"
FOLDER = "documents"

FILES = {
    TEXT_FILE: "An example note.\nIt has a second line.\n",
    "data.json": '{"items": [{"id": 1, "name": "example"}]}\n',
    "data.db": "",
    "table.csv": "id,name\n1,example\n",
    f"{FOLDER}/readme.md": "# Example\n\nA short document.\n",
}


def furnish(workspace: Path) -> None:
    for name, text in FILES.items():
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).write_text(text)
