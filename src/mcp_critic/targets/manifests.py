"""Reading package.json, pyproject.toml and wheel metadata, none of which need be what it should."""

import json
import re
import tomllib
from collections.abc import Iterable
from typing import Any

from mcp_critic.model.names import canonical_name
from mcp_critic.model.target import PackageInfo, Provenance
from mcp_critic.model.text import one_line
from mcp_critic.model.values import parse_json, string, table
from mcp_critic.model.vocabulary import Ecosystem, JsonObject
from mcp_critic.targets.urls import github_repository

MANIFESTS: dict[Ecosystem, str] = {"npm": "package.json", "pypi": "pyproject.toml"}


def parse_toml(text: str | None) -> JsonObject:
    """The parsed document, or an empty one if it is missing or invalid."""
    try:
        return tomllib.loads(text or "")
    except (ValueError, RecursionError):
        return {}


def syntax_error(ecosystem: Ecosystem, text: str) -> str | None:
    try:
        (json.loads if ecosystem == "npm" else tomllib.loads)(text)
    except (ValueError, RecursionError) as error:
        return str(error)
    return None


def same_name(ecosystem: Ecosystem, name: str, other: str) -> bool:
    return name == other if ecosystem == "npm" else canonical_name(name) == canonical_name(other)


def manifest_info(ecosystem: Ecosystem, text: str | None) -> PackageInfo | None:
    return npm_info(parse_json(text)) if ecosystem == "npm" else pyproject_info(parse_toml(text))


def npm_info(manifest: JsonObject) -> PackageInfo | None:
    name = string(manifest.get("name"))
    if name is None:
        return None
    repository, bugs = manifest.get("repository"), manifest.get("bugs")
    declared = string(repository) or string(table(repository).get("url"))
    links = (manifest.get("homepage"), string(bugs) or table(bugs).get("url"))
    return PackageInfo(
        ecosystem="npm",
        name=name,
        version=string(manifest.get("version")),
        description=string(manifest.get("description")),
        repository=declared or _first_repository(links),
        repository_folder=string(table(repository).get("directory")) or "",
        deprecated=string(manifest.get("deprecated")),
        runtimes=string(table(manifest, "engines").get("node")),
        provenance=declared_provenance(manifest.get("license") or manifest.get("licenses"), manifest.get("author")),
    )


def declared_provenance(license: object, author: object) -> Provenance:
    """From a manifest's values: each a text, an object, or a list of those."""
    terms = (string(entry) or _member(entry, "type", "text", "file") for entry in _listed(license))
    # Some hold the license's whole text, whose first line is its title.
    titles = [text.strip().partition("\n")[0] for text in terms if text and text.strip() not in ("", "UNKNOWN")]
    return Provenance(
        license=one_line(", ".join(titles), 80) or None, author=one_line(", ".join(people(author)), 80) or None
    )


def people(value: object) -> list[str]:
    """The names in `Name <address> (URL)`, in an object with a name, or in a list of those. No address is kept."""
    texts = (string(entry) or _member(entry, "name") or "" for entry in _listed(value))
    names = (re.sub(r"<[^>]*>|\(https?:[^)]*\)|\S+@\S+", "", text[:300]).strip(' ,"') for text in texts)
    return [one_line(name, 80).replace(" ,", ",") for name in names if name and name != "UNKNOWN"]


def _listed(value: object) -> list[Any]:
    return value[:20] if isinstance(value, list) else [value]


def _member(entry: object, *names: str) -> str | None:
    return next(filter(None, (string(table(entry).get(name)) for name in names)), None)


def npm_bins(manifest: JsonObject) -> dict[str, str]:
    """The programs that a package.json declares: each one's path, by name."""
    declared = manifest.get("bin")
    bins = {str(manifest.get("name")): declared} if isinstance(declared, str) else table(declared)
    return {name.rpartition("/")[2]: path for name, path in bins.items() if string(path)}


def pyproject_info(pyproject: JsonObject) -> PackageInfo | None:
    project = table(pyproject, "project") or table(pyproject, "tool", "poetry")
    name = string(project.get("name"))
    if name is None:
        return None
    links = {"repository": project.get("repository"), **table(project, "urls")}
    return PackageInfo(
        ecosystem="pypi",
        name=name,
        version=string(project.get("version")),
        description=string(project.get("description")),
        repository=_labelled_repository(links),
        runtimes=string(project.get("requires-python")),
        provenance=declared_provenance(
            project.get("license") or _classified_licenses(project.get("classifiers")), project.get("authors")
        ),
    )


def wheel_info(metadata: str | None) -> PackageInfo | None:
    from email.parser import HeaderParser

    headers = HeaderParser().parsestr(metadata or "")
    if not headers["Name"]:
        return None
    links = {
        label: url.strip()
        for label, _, url in (str(line).partition(",") for line in headers.get_all("Project-URL", []))
    }
    return PackageInfo(
        ecosystem="pypi",
        name=str(headers["Name"]),
        version=string(headers["Version"]),
        description=string(headers["Summary"]),
        repository=_labelled_repository({**links, "Home-page": headers["Home-page"]}),
        runtimes=string(headers["Requires-Python"]),
        provenance=declared_provenance(
            headers["License-Expression"] or _classified_licenses(headers.get_all("Classifier")) or headers["License"],
            headers["Author"] or headers["Author-email"],
        ),
    )


def _classified_licenses(classifiers: object) -> list[str]:
    listed = map(str, classifiers) if isinstance(classifiers, list) else ()
    return [text.rpartition(" :: ")[2] for text in listed if text.startswith("License :: ")]


def _labelled_repository(links: JsonObject) -> str | None:
    """The GitHub repository among labelled links.

    The labels are free-form, so they only set the order in which the links are looked at.
    """
    likely_first = sorted(links, key=lambda label: not re.search("repo|source|code", label, re.IGNORECASE))
    return _first_repository(links[label] for label in likely_first)


def _first_repository(links: Iterable[Any]) -> str | None:
    found = ((link, github_repository(link)) for link in links if isinstance(link, str))
    return next((link for link, repository in found if repository and repository.owner != "sponsors"), None)
