"""Why an install failed, or left a server unable to run, when the cause lies outside the server."""

import re
import shlex

from mcp_critic.analysis import signs
from mcp_critic.analysis.obstacles import explain, limit_obstacle
from mcp_critic.analysis.output import telling_line
from mcp_critic.model.evidence import Install
from mcp_critic.model.patterns import lazy
from mcp_critic.model.text import one_line, sentence
from mcp_critic.model.vocabulary import Cause, Obstacle

BY_HAND = "Install it yourself, and use test-command."

_REGISTRY_REFUSED = lazy(r"\b(E401|E403|ENEEDAUTH)\b|401 Unauthorized|403 Forbidden")

_REGISTRY_DOWN = lazy(r"\b(E5\d\d|E429|EINTEGRITY|\w*CERT\w*|UNABLE_TO_VERIFY\w*)\b|invalid peer cert|server error \(5")

_NEEDS_CODE_TO_DOWNLOAD = lazy(
    r"EALLOWGIT|/bin/false|unknown git error|PYTHONHASHSEED|building from source is disabled|no usable wheels"
)

_OTHER_TOOLING = lazy(r"EUNSUPPORTEDPROTOCOL|\bcompiler\b|no wheels with a matching", re.IGNORECASE)

# A mirror may lag behind, or hold new versions back. That a package is absent altogether is another matter.
_VERSION_LACKING = lazy(
    r"No matching version found|No versions available|there (is no version|are no versions) of|"
    r"only (the following versions of )?(?P<first>[\w.-]++)[^,]{0,2000}?available"
    r"[^,]{0,2000}? depends? on (?P=first)[<>=~!]|"
    r"depends? on (?P<last>[\w.-]++)[<>=~!]\S* and only (the following versions of )?(?P=last)(?![\w.-])"
)
_HELD_BACK = lazy(r"with a date before|ENOVERSIONS|exclude-newer")
_UNRESOLVED = lazy(r"No solution found|\b(ETARGET|ENOVERSIONS|ERESOLVE|EOVERRIDE)\b")


def install_obstacle(install: Install) -> Obstacle | None:
    """What outside the package made its installation fail, if anything did."""
    step = install.steps[-1]
    if limit := limit_obstacle(step.limit_hit, step.output):
        return limit
    if install.unmet_runtime and not (step.online and signs.NETWORK.search(step.output)):
        return Obstacle("needs_config", install.unmet_runtime)
    explanations: list[tuple[re.Pattern[str], Cause, str, str]]
    if step.online:
        fix = "Check the network and your registry settings."
        explanations = [
            (_REGISTRY_REFUSED, "needs_config", "The registry refused us", "Check your registry credentials."),
            (signs.NETWORK, "unavailable", "The registry can't be reached", fix),
            (_REGISTRY_DOWN, "unavailable", "The registry can't be used", fix),
            (
                _NEEDS_CODE_TO_DOWNLOAD,
                "unavailable",
                "A dependency can't be fetched without running its code",
                BY_HAND,
            ),
        ]
    else:
        explanations = [
            (signs.NETWORK, "needs_network", "Its build needs the network", BY_HAND),
            (signs.ENVIRONMENT, "needs_config", "Its build needs something that the sandbox lacks", BY_HAND),
        ]
    explanations += [
        (
            signs.OLD_RUNTIME,
            "needs_config",
            "It is made for another runtime or platform",
            "Choose one with --node or --python.",
        ),
        (_OTHER_TOOLING, "needs_config", "It needs other build tools than ours", BY_HAND),
    ]
    if explained := explain(step.output, explanations):
        return explained
    if step.online and (unresolved := _unresolved(install, step.output)):
        return unresolved
    if step.purpose == "resolve":
        said = sentence(telling_line(step.output))
        return Obstacle("unavailable", f"The registry's answer can't be used: {said} Check your registry settings.")
    if install.foreign_tooling:
        return Obstacle("needs_config", f"It is built with {install.foreign_tooling}, and ours failed. {BY_HAND}")
    return None


def _unresolved(install: Install, output: str) -> Obstacle | None:
    """The obstacle for versions that the user's options, settings or registry kept from us."""
    lacking = _VERSION_LACKING.search(output)
    if install.restrictions and _UNRESOLVED.search(output):
        options, said = shlex.join(install.restrictions), _why_unresolved(output)
        if "missing an upload date" in output:
            said = "the registry gives no upload dates."
        return Obstacle("needs_config", f"It can't be installed with {options}: {said} Change that, or leave it out.")
    if lacking and _HELD_BACK.search(output):
        fix = "Try again later, or change npm's before or min-release-age, or uv's exclude-newer."
        return Obstacle(
            "unavailable", f"Your settings hold back a version that it needs: {_why_unresolved(output)} {fix}"
        )
    if lacking:
        fix = "A mirror may lag behind, so try again later or with another registry."
        return Obstacle("unavailable", f"The registry lacks a version that it needs: {_why_unresolved(output)} {fix}")
    return None


def _why_unresolved(output: str) -> str:
    cause = re.search(r"(?:notarget|cause:) (?:Because )?(.+?)(?:, we can conclude|\nnpm |\Z)", output, re.DOTALL)
    return sentence(one_line(cause[1] if cause else telling_line(output), 200))


def runtime_obstacle(output: str, install: Install | None) -> Obstacle | None:
    """The obstacle for output that points to a wrong runtime or to native code that wasn't built."""
    steps = install.steps if install else []
    newer_runtime = "Choose a runtime that it supports with --node or --python."
    asks_for_something = any(sign.search(output) for sign in (signs.CREDENTIALS, signs.USAGE, signs.NETWORK))
    if install and install.unmet_runtime and (signs.OLD_RUNTIME.search(output) or not asks_for_something):
        return Obstacle("needs_config", install.unmet_runtime)
    if signs.OLD_RUNTIME.search(output):
        return explain(output, [(signs.OLD_RUNTIME, "needs_config", "It needs another runtime", newer_runtime)])
    if lacking := signs.PARTIAL_PYTHON.search(output):
        fix = "Name another version with --python, or put a complete build on PATH."
        return Obstacle("needs_config", f"The sandbox's Python was built without {lacking[1] or lacking[2]}. {fix}")
    # `engines` is only a hint, since many packages run below it. It explains a failure that looks like newer syntax.
    too_new = re.search(
        r"^SyntaxError: (Unexpected|Invalid)|^(Type|Reference)Error|ERR_REQUIRE_ESM", output, re.MULTILINE
    )
    if install and too_new and any("EBADENGINE" in step.output for step in steps):
        said = sentence(telling_line(output))
        return Obstacle("needs_config", f"It asks for a newer runtime than {install.runtime}: {said} {newer_runtime}")
    unbuilt = any(step.purpose == "scripts" and step.exit_code and signs.NETWORK.search(step.output) for step in steps)
    if signs.NATIVE_CODE.search(output) or (unbuilt and not signs.CREDENTIALS.search(output)):
        said = sentence(telling_line(output) or "it printed nothing")
        return Obstacle(
            "needs_config", f"It lacks something that an install script fetches or builds: {said} {BY_HAND}"
        )
    return None
