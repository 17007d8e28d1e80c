"""What a program that didn't start says that it wants."""

import re

from mcp_critic.analysis import signs
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.patterns import lazy

# Chinese, Japanese and Korean put no space around a name.
_VARIABLE = lazy(r"(?<![\w/=-])([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|DSN|TOKEN|APIKEY|PASSWORD)(?![\w/])", re.ASCII)
_NOT_A_VARIABLE = lazy(
    r"(ERR|EAI|YOUR|MODULE|INVALID|MISSING)_\w+|\w+_(ERROR|HERE|FOUND|FAILED|DENIED|INVALID|MISSING)"
)
_ERROR_CODE = lazy(r"""[Ee]rror ?\[\w+\]|\bcode["']?: ["']?\w+""")
# How pydantic, zod and envalid list the settings that are missing.
_MISSING_FIELD = lazy(r"^(\w+)\n\s+Field required|\"path\": \[\s*\"(\w+)\"\s*\]|^\s*([A-Z][A-Z0-9_]+): ", re.MULTILINE)
_WANTS = lazy(r"required|missing|must|need|not (set|provided|specified|found)|please|provide", re.IGNORECASE)
_FLAG = lazy(r"(?<![\w-])--[a-z][a-z0-9-]{1,40}", re.IGNORECASE | re.ASCII)
_OPTION_WITH_VALUE = lazy(r"(?<![\w-])(--[a-z][\w-]{1,40})[ =](<[^>\n]{1,60}>(?:=<[^>\n]{1,60}>)?|[A-Z][A-Z_]{2,30}\b)")
# What argparse, click, commander, yargs and cobra say of a word that they don't know.
_UNKNOWN_WORD = lazy(
    r"(unknown|unrecogni[sz]ed|unexpected( extra)?|no such|too many) (option|argument|command|flag)|invalid choice",
    re.IGNORECASE,
)
_DOT_FOLDER = lazy(rf"(?:(?<![\w./~)\]])|(?<={WORKSPACE}/))(\.[a-z][a-z0-9_-]{{3,30}})(?![\w(-]|\.\w)", re.ASCII)
_PREFIX = lazy(
    r"(?:(?:start|begin)(?:s|ing)? with|prefix(?:ed with)?:?|format:?|like) ['\"`]?"
    r"([A-Za-z0-9]{1,12}(?:[-_][a-z]{2,8})?[-_])"
    r"|(?:start|begin)(?:s|ing)? with ['\"`]([\w.-]{1,20})['\"`]"
    r"|\b([A-Za-z]{2,12}[-_](?:[a-z]{2,8}[-_])?)(?:\*|\.\.\.|xxx)"
)
_LENGTH = lazy(r"\b(\d{2,3}) (?:hex )?char")
_COMMANDS_HEADING = lazy(r"^\W{0,6}(?:available )?(?:sub)?commands\b\W*$", re.IGNORECASE | re.MULTILINE)
_COMMAND_ROW = lazy(r"^[ \t│]{1,8}(?:[\w.-]+ (?=[a-z]))?([a-z][\w:-]*)([^\n]*)", re.MULTILINE)
_COMMAND_CHOICES = lazy(r"[{<\[(]([a-z][\w-]*(?:[,|] ?[a-z][\w-]*)+)[}>\])]")
_SERVING_NAMES = ("stdio", "mcp", "mcp-server", "serve-mcp", "serve", "server", "start", "run")
_SERVES = lazy(r"\b(start|run|serve|launch)\w*\b.{0,40}\b(mcp|model context protocol|stdio)\b", re.IGNORECASE)
_STDIO_OPTION = lazy(r"(?<![\w-])--stdio\b|(--(?:transport|mode|protocol)[\w-]*)[^\n]{0,60}\bstdio\b")
_SELF_CONTAINED = lazy(r"(?<![\w-])--(demo|in-memory|mock)(?![\w=-])")
_LOCAL_URL = lazy(r"https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d+(/[\w/.-]*[\w/])")
_POSITIONALS = {
    "database url": r"(database|connection|db)[ _-]?(url|uri|string)|\bdsn\b",
    "db file": r"sqlite|(database|db)[ _-]?(file|path)",
    "folder": r"director(y|ies)|folder|\bdir\b|\bpath\b|vault|repo",
    "url": r"\burl\b|\buri\b|endpoint",
    "json file": r"\bfile\b|config",
    "api key": r"\bkey\b|token",
}


def wanted_variables(output: str) -> tuple[list[str], bool]:
    """The environment variables that the output asks for, and whether it leaves open which of them it needs."""
    every = output.splitlines()
    wanting = [index for index, line in enumerate(every) if _WANTS.search(line) or signs.CREDENTIALS.search(line)]
    lines = [every[index] for index in wanting]
    # The complaint itself, or the advice just below it, comes before any help text that follows.
    for opening in (every[index : index + length] for index in wanting[:1] for length in (1, 2)):
        if (
            "rror" in opening[0]
            and _variables("\n".join(opening))
            and not opening[0].rstrip().endswith(":")
            and "Field required" not in output
        ):
            lines = opening
            break
    if not lines:
        return [], False
    fields = [next(filter(None, groups)).upper() for groups in _MISSING_FIELD.findall(output)]
    fields = [name for name in fields if "_" in name or "Field required" in output]
    direct = _variables("\n".join(lines)) or _variables(" ".join(fields)) or fields
    names = direct or _variables(output)
    return names, len(names) > 1 and (
        not direct or any(re.search(r"\b(or|either|one of)\b", line, re.IGNORECASE) for line in lines)
    )


def _variables(text: str) -> list[str]:
    names = [
        name
        for name in dict.fromkeys(_VARIABLE.findall(_ERROR_CODE.sub("", text)))
        if not _NOT_A_VARIABLE.fullmatch(name)
    ]
    return [name for name in names if name.removesuffix("_FILE") == name or name.removesuffix("_FILE") not in names][
        :12
    ]


def named_variables(text: str) -> list[str]:
    """The variables that a text names, whatever it says of them."""
    return _variables(text)


def named_options(text: str) -> list[str]:
    """The options that a text names, whatever it says of them."""
    return [flag for flag in dict.fromkeys(_FLAG.findall(text)) if flag not in ("--help", "--version")]


def usage_options(output: str) -> dict[str, str]:
    """The options that a usage line doesn't put in brackets, each with the name of its value."""
    for line in output.splitlines():
        required = re.sub(r"\[[^\]]*\]", "", line[:1000]).strip()
        if not required.startswith("-") and (options := _OPTION_WITH_VALUE.findall(required)):
            return dict(options)
    return {}


def refuses_a_word(output: str) -> bool:
    """Whether its argument parser met a word that it doesn't know."""
    return bool(_UNKNOWN_WORD.search(output))


def wanted_folders(output: str) -> list[str]:
    """Folders such as .notes, by which a program may know a folder for one of its own."""
    return [name for name in dict.fromkeys(_DOT_FOLDER.findall(output)) if name not in (".json", ".yaml", ".toml")][:2]


def wanted_options(output: str) -> list[str]:
    """The command-line options that the output says are missing."""
    for line in output.splitlines():
        if _WANTS.search(line) and not line.startswith((" ", "\t", "usage")):
            flags = [flag for flag in _FLAG.findall(line) if flag not in ("--help", "--version")]
            if flags:
                return flags[:1] if re.search(r"\bor\b", line) else list(dict.fromkeys(flags))
    return []


def wanted_positionals(output: str) -> list[str]:
    """What a missing argument may be, likeliest first."""
    if not signs.USAGE.search(output):
        return []
    lines = [line for line in output.splitlines() if signs.USAGE.search(line)]
    said = re.sub(r"\[-[^\]\n]*\]|--[\w-]+", "", "\n".join(lines))
    return [kind for kind, pattern in _POSITIONALS.items() if re.search(pattern, said, re.IGNORECASE)][:2]


def wanted_key_shape(output: str) -> tuple[str, int | None] | None:
    """The prefix and the length that a key must have, where the message gives either."""
    prefix, length = _PREFIX.search(output), _LENGTH.search(output)
    if not (prefix or length):
        return None
    return next(filter(None, prefix.groups())) if prefix else "", int(length[1]) if length else None


def subcommands(output: str) -> dict[str, str]:
    """The subcommands that a help text lists, each with the rest of its line."""
    heading = _COMMANDS_HEADING.search(output)
    section = output[heading.end() :].lstrip("\n").partition("\n\n")[0] if heading else ""
    rows = dict(_COMMAND_ROW.findall(section))
    rows |= {
        row.split()[0]: row
        for row in section.replace("│", " ").splitlines()
        if row.strip() and row.split()[0] in _SERVING_NAMES
    }
    # argparse wraps a long usage line, and gives its choices a line of their own.
    usage = "\n".join(line for line in output.splitlines() if re.search(r"(?i)usage|command|choose from|^ +\{", line))
    choices = (
        name
        for group in _COMMAND_CHOICES.findall(re.sub(r"--[\w-]+[ =]\S+", "", usage))
        for name in re.split(r"[,|] ?", group)
    )
    return dict.fromkeys(choices, "") | rows


def serving_subcommands(output: str) -> list[str]:
    """The subcommands that are likeliest to start the server."""
    listed = subcommands(output)
    described = [
        name for name, rest in listed.items() if _SERVES.search(rest) and not re.search("install|config|init", name)
    ]
    # A usage line such as "usage: notes serve [--port N]" names one without listing it.
    in_usage = re.findall(
        rf"^\W*(?:usage:? +)?[\w./@-]+ ({'|'.join(_SERVING_NAMES)})\b(?= [\[<-]|$)",
        output,
        re.IGNORECASE | re.MULTILINE,
    )
    # Under a heading in any language, a table of commands has indented rows.
    rows = dict(_COMMAND_ROW.findall(output))
    in_rows = [name for name in _SERVING_NAMES if name in listed or rows.get(name, "").startswith(("  ", " [", "\t"))]
    return list(dict.fromkeys([*described, *in_rows, *in_usage]))[:2]


def has_handwritten_commands(output: str) -> bool:
    """Whether it speaks of commands, but has no list of them in a parser's format, and none that serves."""
    return "<command>" in output.lower() and not (subcommands(output) or serving_subcommands(output))


def documented_subcommands(readme: str, program: str) -> list[str]:
    """The serving subcommands that a README shows after the program's name."""
    name = rf"(?<![\w-]){re.escape(program)}(?:@[\w.]+)?"
    shown = re.findall(rf"{name}(?: |\",\s*(?:\"args\": ?\[\s*)?\")([a-z-]+)(?=[\"`\n]| -)", readme) if program else []
    return [name for name in _SERVING_NAMES if name in shown][:2]


def stdio_option(text: str) -> tuple[str, ...]:
    """The arguments that select stdio, if the text mentions any."""
    match = _STDIO_OPTION.search(text)
    return () if match is None else (match[1], "stdio") if match[1] else ("--stdio",)


def self_contained_option(output: str) -> str | None:
    """An option such as --demo, with which the server needs no outside service."""
    match = _SELF_CONTAINED.search(output)
    return match[0] if match else None


def announced_ports(output: str) -> list[int]:
    ports = (int(re.split(r"\D+", match[0])[-1][:6]) for match in signs.LISTENING.finditer(output))
    return sorted({port for port in ports if 0 < port < 1 << 16})


def announced_paths(output: str) -> list[str]:
    return sorted(dict.fromkeys(_LOCAL_URL.findall(output)), key=lambda path: "mcp" not in path)[:3]
