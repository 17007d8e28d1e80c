"""Talking to a container engine, and building the sandbox's image with it on first use."""

import asyncio
import contextlib
import hashlib
import math
from pathlib import Path

from mcp_critic.files import FolderLock
from mcp_critic.model.events import Listener, StageStarted
from mcp_critic.model.text import one_line
from mcp_critic.sandbox.base import Unusable
from mcp_critic.sandbox.scratch import Scratch


def dockerfile() -> Path:
    package = Path(__file__).parents[1]
    in_wheel = package / "docker/Dockerfile"
    return in_wheel if in_wheel.exists() else package.parents[1] / "docker/Dockerfile"


async def ask(engine: str, *args: str, timeout: float = 30) -> tuple[bool, str]:
    """Whether the engine's command succeeded, with its output or else its last complaint."""
    process = await asyncio.create_subprocess_exec(
        engine, *args, stdin=asyncio.subprocess.DEVNULL, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE
    )
    try:
        stdout, stderr = await asyncio.wait_for(process.communicate(), timeout)
    except TimeoutError:
        return False, f"no answer in {timeout:g} s"
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    if process.returncode == 0:
        return True, stdout.decode(errors="replace").strip()
    return False, one_line((stderr or stdout).decode(errors="replace").strip().rpartition("\n")[2]).rstrip(".")


def image_tag(base_image: str | None) -> str:
    digest = hashlib.sha256(dockerfile().read_bytes() + (base_image or "").encode()).hexdigest()
    return f"localhost/mcp-critic-sandbox:{digest[:12]}"


async def image_id(engine: str, base_image: str | None) -> str | None:
    found, output = await ask(engine, "image", "inspect", "--format", "{{.Id}}", image_tag(base_image))
    return output if found else None


async def build_image(engine: str, base_image: str | None, scratch: Scratch, listener: Listener) -> str:
    locks = scratch.root.parents[1] / "image-lock"
    locks.mkdir(exist_ok=True)
    with FolderLock(locks) as lock:
        await lock.acquire()
        if built_meanwhile := await image_id(engine, base_image):
            return built_meanwhile
        listener(StageStarted("Building the sandbox image, which happens once"))
        options = ["--network", "host", "--tag", image_tag(base_image), "--file", str(dockerfile())]
        if base_image:
            options += ["--build-arg", f"BASE={base_image}"]
        _, output = await ask(engine, "build", *options, str(scratch.folder("context")), timeout=math.inf)
        if built := await image_id(engine, base_image):
            return built
    raise Unusable(
        f"it can't build the sandbox image ({output})",
        "Check that it can pull images, or set MCP_CRITIC_BASE_IMAGE to an image that has Node.js.",
    )
