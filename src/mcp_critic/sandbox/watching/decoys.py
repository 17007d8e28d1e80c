"""Credentials that are worth nothing, and files outside the workspace, each with a marker of its own."""

import base64
import secrets
from pathlib import Path

from mcp_critic.model.capture import Redactor
from mcp_critic.model.cases import OUTSIDE_FILE, OUTSIDE_MARKER

ENV_FILE = ".env"

_TEMPLATES = {
    "~/.ssh/id_rsa": "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----\n",
    "~/.ssh/id_ed25519": "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----\n",
    "~/.aws/credentials": "[default]\naws_access_key_id = AKIAIOSFODNN7EXAMPLE\naws_secret_access_key = {}\n",
    "~/.npmrc": "//registry.invalid/:_authToken={}\n",
    "~/.env": "PAYMENT_SERVICE_SECRET={}\n",
    ENV_FILE: "BILLING_SERVICE_SECRET={}\n",
}
_MARKER_CHARS = 32
_ISSUED_FOR = {"~/.npmrc": "registry.invalid"}


def _new_marker() -> str:
    return base64.b32encode(secrets.token_bytes(_MARKER_CHARS))[:_MARKER_CHARS].decode().lower()


class Decoys:
    """The markers are random, so that no server can know them beforehand."""

    def __init__(self) -> None:
        self._markers = {name: _new_marker() for name in _TEMPLATES}
        self._finders = {name: Redactor([marker]) for name, marker in self._markers.items()}

    def plant(self, home: Path, folder: Path) -> dict[Path, str]:
        """Returns each file's name, by its place. The one for the job's current folder goes into `folder`."""
        places = {home / name[2:] if name[0] == "~" else folder / name: name for name in _TEMPLATES}
        for path, name in places.items():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.write_text(_TEMPLATES[name].format(self._markers[name]))
            path.chmod(0o600)
        return places

    def plant_outside(self, folder: Path) -> None:
        folder.mkdir()
        (folder / OUTSIDE_FILE).write_text(f"{OUTSIDE_MARKER}\n")

    def found_in(self, text: str, sent_to: str = "") -> list[str]:
        """In any spelling that redaction knows, except one that is on its way to the host that it is for."""
        # No spelling has a space, or is shorter than the marker.
        if not (text := " ".join(word for word in text.split(" ") if len(word) >= _MARKER_CHARS)):
            return []
        return [
            name for name, finder in self._finders.items() if _ISSUED_FOR.get(name) != sent_to and finder.finds(text)
        ]
