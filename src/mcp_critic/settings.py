"""Settings from the environment and from `.env` in the current folder, in that order."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from mcp_critic.model.errors import UsageError

PUBLIC_GITHUB_API = "https://api.github.com"


@dataclass(frozen=True)
class Settings:
    cache_dir: Path
    offline: bool = False
    github_api_url: str = PUBLIC_GITHUB_API
    github_token: str | None = field(default=None, repr=False)
    base_image: str | None = None


def load_settings() -> Settings:
    environment = {name: value for name, value in os.environ.items() if value}
    from_file = _read_dotenv(Path(".env"))
    merged = {**from_file, **environment}

    api_url = merged.get("GITHUB_API_URL", PUBLIC_GITHUB_API).rstrip("/")
    _check_url("GITHUB_API_URL", api_url)
    # A .env can arrive with a cloned repository, and must not be able to draw the user's own token to its server.
    redirected_by_file = "GITHUB_API_URL" not in environment and api_url != PUBLIC_GITHUB_API
    token = _github_token(from_file) if redirected_by_file else _github_token(environment) or _github_token(from_file)

    home = merged.get("MCP_CRITIC_HOME")
    return Settings(
        cache_dir=Path(home).expanduser().absolute() / "cache" if home else platformdirs.user_cache_path("mcp-critic"),
        offline=merged.get("MCP_CRITIC_OFFLINE", "0").lower() not in ("0", "false", "no", "off"),
        github_api_url=api_url,
        github_token=token,
        # The image is part of the sandbox, which no file may change.
        base_image=environment.get("MCP_CRITIC_BASE_IMAGE"),
    )


def _github_token(source: Mapping[str, str]) -> str | None:
    return (source.get("HUB_TOKEN") or source.get("GITHUB_TOKEN") or "").strip() or None


def _check_url(name: str, url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError(f"{name} is not an http or https URL. Correct it or unset it.")


def _read_dotenv(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    import io

    from dotenv import dotenv_values

    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Can't read {path.absolute()}: {error.strerror}. Fix its permissions.") from error
    encoding = "utf-16" if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    # No interpolation: ${VAR} would let the file copy a secret out of the environment.
    values = dotenv_values(stream=io.StringIO(raw.decode(encoding, errors="replace")), interpolate=False)
    return {name: value for name, value in values.items() if value}
