"""Values that descriptions and error messages name."""

import re

from mcp_critic.model.patterns import lazy

_QUOTED = lazy(
    r"""(?<![\w'])'([^'\n]{1,80})'(?!\w)|"([^"\n]{1,80})"|`([^`\n]{1,80})`|"""
    r"[\u201c\u201e\u2018\u00ab\u300c\u300e] ?([^\n\u201c\u201d\u2019\u00bb\u300d\u300f]{1,80}?) ?"
    r"[\u201c\u201d\u2019\u00bb\u300d\u300f]",
    re.ASCII,
)
_ITEM = r"[A-Za-z0-9][\w./+-]{0,40}"
_COMMA = r" ?[,|\u3001\uff0c] ?"
_BARE_LIST = lazy(rf"[:\uff1a(\uff08\[{{] ?({_ITEM}(?:{_COMMA}{_ITEM}){{1,30}})", re.ASCII)
_LEADS_TO_EXAMPLES = r"e\.g\.?|\beg\b\.?|for example|for instance|such as|examples?(?=:)|\blike\b(?= ['\"`\d])"
_LEADS_TO_CHOICES = (
    r"one of|either|\b(?:valid|allowed|supported|available|accepted|possible|known)(?: \w+){0,2}(?: are|(?=:))|"
    r"options(?: are|(?=:))|choose from|defaults?(?: to| is|(?=:))"
)
_LIST = lazy(rf"(?:{_LEADS_TO_EXAMPLES}|{_LEADS_TO_CHOICES})[:,]? {{0,3}}([^\n;)]{{1,200}})", re.IGNORECASE)
_SEPARATOR = lazy(r",? (?:or|and) |, ?| ?\| ?")
_RULES_OUT = lazy(r"(?i)\b(not|never|avoid|cannot|instead of|rather than|\w{2,5}n't)\b[^.,;:()\n]{0,25}$")
_IS_RULED_OUT = lazy(r"(?i) (is|are|does|do|will|wo)( not|n't) (work|allowed|supported|accepted|valid)")
_WORD = r"[\w-]{1,30}"
_ENUMERATION = lazy(
    rf"\b{_WORD}(?:(?:, {_WORD}){{0,12}},? or |(?:, {_WORD}){{1,12}}, |(?:[/|]{_WORD}){{1,12}}[/|]){_WORD}"
)
_LEAST_LENGTH = lazy(
    r"(?i)(?:at least|minimum|\bmin\b|>=?|\u2265|(?:longer|more) than|至少)"
    r"[^\d.\n]{0,15}(\d{1,3})\+? ?(char|word|个?字)"
)
_NUMBER = r"(-?\d{1,6}(?:\.\d{1,3})?)"
_RANGE = lazy(
    rf"(?<![\w.:-]){_NUMBER}(?: ?\([\w ]{{1,20}}\))?(?: ?[-\u2013~] ?|\.\.| to | and ){_NUMBER}(?![\w:-]|\.\d)"
)
_ONLY_EXAMPLES = lazy(rf"(?i){_LEADS_TO_EXAMPLES}|\betc\b|\.\.\.|separated|custom|free.?(form|text)")
_HEADING = lazy(
    r"""(?m)^[ \t]{0,20}(?:[-*\u2022] )?[*`'"]{0,2}([a-z][a-z_-]{1,30})[*`'"]{0,2}"""
    r"(?: ?\([^)\n]{0,200}\))?(?::| [-\u2013\u2014] )"
)
_NAMES = r"""((?:['"`]?\w{1,40}['"`]?(?:, | and |, and )?){1,8})"""
_MISSING = lazy(
    rf"(?i)(?:missing|required|must have(?: an?)?)(?: required)? (?:field|key|propert(?:y|ie))s?:? \[?{_NAMES}|"
    r"""(?:missing|must have(?: an?)?|KeyError:) ['"`](\w{1,40})['"`]|"""
    r"""['"`](?:\w{1,40}\.)?(\w{1,40})['"`] (?:\w+ )?is required|"""
    r"""requires (?:at least )?one of ['"`](\w{1,40})['"`]|: '(\w{1,40})'$"""
)
_CHARS_A_WORD = 8
_MOST = 6


def line_about(name: str, docstring: str) -> str:
    """What a docstring says of the argument of that name."""
    line = rf"^\W{{0,12}}(?:param )?{re.escape(name[:100])}s?\W{{0,2}}(?: ?\([^)\n]{{0,60}}\))? ?[:-] ?(.+)"
    found = re.search(line, docstring, re.MULTILINE) or re.search(line, docstring, re.MULTILINE | re.IGNORECASE)
    return found[1] if found else ""


def examples_in(text: str) -> list[str]:
    """What is offered as an example or a choice comes before what is only quoted."""
    return list(dict.fromkeys([*offered_in(text), *proposed_in(text)]))[:_MOST]


def offered_in(text: str) -> list[str]:
    values: list[str] = []
    for listed in _LIST.findall(text):
        bare = (item.strip(" .[]{}") for item in _SEPARATOR.split(re.split(r"\. |[\]}] ", listed)[0]))
        values += quoted_in(listed) or [item for item in bare if item and item != "etc" and item.count(" ") < 2]
    return values[:_MOST]


def listed_in(text: str) -> list[str]:
    """The items of a list after a colon or a bracket, in any language."""
    return [item.rstrip(".") for listed in _BARE_LIST.findall(text) for item in re.split(_COMMA, listed)][:_MOST]


def quoted_in(text: str) -> list[str]:
    return ["".join(groups) for groups in _QUOTED.findall(text)]


def proposed_in(text: str) -> list[str]:
    """What is quoted, other than to rule it out as in "Not 'fixed it'"."""
    quotes = (
        found
        for found in _QUOTED.finditer(text)
        if not _RULES_OUT.search(text, max(0, found.start() - 40), found.start())
        if not _IS_RULED_OUT.match(text, found.end())
    )
    return ["".join(found.groups("")) for found in quotes]


def enumerated_in(text: str) -> list[str]:
    """The single words of a list with no word to introduce it, such as "low, medium or high"."""
    lists = _ENUMERATION.findall(" ".join(text.split()))
    words = (word for listed in lists for word in re.split(r",? or |, |[/|]", listed))
    return [word for word in dict.fromkeys(words) if word not in ("a", "an", "the", "and", "or")]


def assigned_in(text: str, name: str) -> list[str]:
    """As in "requires role=admin"."""
    return re.findall(rf"(?<![\w-]){re.escape(name)} ?==? ?([\w.-]{{0,60}}\w)", text)


def least_length_in(text: str) -> int:
    """The number of characters that a text asks for, or 0."""
    found = _LEAST_LENGTH.search(text)
    return (int(found[1]) + 1) * (_CHARS_A_WORD if found[2].lower() == "word" else 1) if found else 0


def range_in(text: str) -> tuple[float, float] | None:
    """The least and the greatest number of "1-5", "0.0 to 1.0" or "between 1 and 10"."""
    found = _RANGE.search(text)
    if not found or (" and " in found[0] and "between" not in text.lower()):
        return None
    least, greatest = (float(end) if "." in end else int(end) for end in found.groups())
    return (least, greatest) if least < greatest else None


def choices_in(text: str, default: object = None) -> list[str]:
    """The words that a text gives as all there is to choose from. Two bare words are no list without more of a sign."""
    if _ONLY_EXAMPLES.search(text):
        return []
    # Brackets may hold the list, or a note on each of its words.
    spellings = (re.sub(r" ?\([^()]*\)", "", text), text)
    quoted, bare = (
        proposed_in(text),
        next(filter(None, (enumerated_in(own.partition(". ")[0]) for own in spellings)), []),
    )
    listed = list(dict.fromkeys(quoted if quoted[1:] else bare))
    is_a_list = quoted[1:] or bare[2:] or (bare[1:] and (default in bare or re.search(r"(?i)one of|either", text)))
    return listed if is_a_list and all(re.fullmatch(_WORD, word) for word in listed) else []


def headings_in(text: str) -> list[str]:
    """The words that open the items of a list, as `create` does in "- create: Adds a note"."""
    return list(dict.fromkeys(_HEADING.findall(text)))


def missing_in(error: str) -> list[str]:
    """The names of the fields that an error says are missing. Python words a KeyError as only the quoted key."""
    names = (name for groups in _MISSING.findall(error) for name in re.findall(r"\w+", " ".join(groups)))
    return [name for name in dict.fromkeys(names) if name != "and"]
