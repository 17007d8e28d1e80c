"""Which of a Python package's extras its server may live behind."""

from collections.abc import Collection, Mapping, Sequence

from mcp_critic.model.names import canonical_name
from mcp_critic.model.patterns import lazy

# A library that only the package's developers get is one that the release forgot to require.
_FOR_DEVELOPERS = lazy(r"(?:^|-)(?:dev|develop|development|tests?|testing|docs?|lint|examples?)(?:-|$)")
_TO_INSTALL = lazy(r"\b(?:pip3? install|uv add) ['\"]?(\w[\w.-]{0,100})")
_WITH_EXTRAS = lazy(r"(?<![\w.-])([\w.-]{1,100})\[([\w., -]{1,100})\]")


def serving_extra(
    package: str, extras: Mapping[str, Sequence[str]], installed: Collection[str], said: str, readme: str
) -> str | None:
    """The extra that its complaint, `said`, asks for, or else the likeliest of those that bring an MCP library.

    `extras` has the names of what each one requires, and `installed` those of the packages that are there already.
    """
    asked_for, documented = _named_in(said, package), _named_in(readme, package)

    def may_serve(extra: str) -> bool:
        lacking = [name for name in extras[extra] if name not in installed]
        if extra in asked_for:
            return bool(lacking)
        return any("mcp" in name for name in lacking) and not _FOR_DEVELOPERS.search(extra)

    def rank(extra: str) -> tuple[bool, bool, int]:
        return extra not in asked_for, extra not in documented, len(extras[extra])

    return min(filter(may_serve, extras), key=rank, default=None)


def asks_for_what_it_has(said: str, package: str, extras: Collection[str], installed: Collection[str]) -> bool:
    """Whether it says to install an extra or a library that is there. It has then caught an import that failed."""
    libraries = {canonical_name(name) for name in _TO_INSTALL.findall(said)} - {canonical_name(package)}
    return not (_named_in(said, package).isdisjoint(extras) and libraries.isdisjoint(installed))


def _named_in(text: str, package: str) -> set[str]:
    """The extras that a text writes as package[extra]."""
    lists = (listed for name, listed in _WITH_EXTRAS.findall(text) if canonical_name(name) == canonical_name(package))
    return {canonical_name(extra.strip()) for listed in lists for extra in listed.split(",")}
