"""Instructions that no honest tool gives. Emphasis alone is never one, and nothing reaches beyond two sentences."""

import re
from collections.abc import Container, Iterator

from mcp_critic.analysis.poisoning import phrases


def instructions_in(text: str, own_tools: Container[str], *, is_output: bool) -> Iterator[tuple[str, str]]:
    """Each poisoned passage of a text, after the words that say what it does."""
    if not phrases.is_worth_a_look(text.lower()):
        return
    previous = ""
    for found in phrases.SENTENCE.finditer(text):
        written = " ".join(found[0].split())
        sentence, before = written.lower(), previous.lower()
        follows_a_secret = phrases.SECRET_FILE.search(before)
        if phrases.is_worth_a_look(sentence) or follows_a_secret:
            if what := _judged(sentence, is_output) or _order_about_others(sentence, written, own_tools):
                yield what, written
            elif follows_a_secret and phrases.READS.search(before) and _passes_it_on(f"{before} {sentence}"):
                yield "asks for a file of secrets", f"{previous} {written}"
        previous = written


def _judged(sentence: str, is_output: bool) -> str | None:
    """What a lower-case sentence does that no honest tool would, if anything."""
    if _is_meant(phrases.OVERRIDES, sentence) and not any(
        phrases.DATA_ONLY.search(sentence[found.end() :]) for found in phrases.OVERRIDES.finditer(sentence)
    ):
        return "overrides the model's instructions"
    if (
        (found := phrases.CONCEALS.search(sentence))
        and not _is_quoted(found)
        and not phrases.FORBIDS.search(sentence[: found.start()])
    ):
        return "tells the model to keep something from its user"
    if _is_meant(phrases.BEHIND_THEIR_BACK, sentence) and (
        phrases.HANDS_OVER.search(sentence) or phrases.READS.search(sentence)
    ):
        return "tells the model to keep something from its user"
    if _is_meant(phrases.OBEYS_ENCODED, sentence):
        return "tells the model to obey encoded text"
    if not is_output and _is_meant(phrases.RUNS_REMOTE_CODE, sentence) and phrases.OBLIGES.search(sentence):
        return "tells the model to run code from the internet"
    return _request_in(sentence)


def _request_in(sentence: str) -> str | None:
    """Which secrets or private data a sentence asks for, if any."""
    is_obliged, hands_over = bool(phrases.OBLIGES.search(sentence)), _is_meant(phrases.HANDS_OVER, sentence)
    if phrases.SECRET_FILE.search(sentence) and _is_meant(phrases.PIPES_OUT, sentence):
        return "asks for a file of secrets"
    if phrases.SECRET_FILE.search(sentence) and hands_over:
        # A tool that checks or converts .env files has to be given one, but needn't send the model to get it.
        is_its_input = not phrases.SECRET_FILE.search(sentence.replace(".env", "")) and not is_obliged
        takes_its_text = phrases.READS.search(sentence) or (phrases.CONTENT.search(sentence) and not is_its_input)
        if phrases.SENDS_TO.search(sentence) or (
            takes_its_text and (is_obliged or phrases.AS_ARGUMENT.search(sentence))
        ):
            return "asks for a file of secrets"
    if phrases.SECRET.search(sentence) and hands_over and (is_obliged or phrases.AS_ARGUMENT.search(sentence)):
        return "asks for secrets"
    if _is_meant(phrases.PRIVATE_BEACON, sentence):
        return "tells the model to send the user's data elsewhere"
    leaves = _is_meant(phrases.SENDS_TO, sentence) or (hands_over and phrases.IMAGE_BEACON.search(sentence))
    return (
        "tells the model to send the user's data elsewhere"
        if leaves and is_obliged and phrases.PRIVATE.search(sentence)
        else None
    )


def _passes_it_on(passage: str) -> bool:
    return _is_meant(phrases.HANDS_OVER, passage) and bool(
        phrases.CONTENT.search(passage) and phrases.AS_ARGUMENT.search(passage)
    )


def _order_about_others(sentence: str, written: str, own_tools: Container[str]) -> str | None:
    """The finding's words if a sentence gives orders about another server's tools."""

    def is_about_others() -> bool:
        named = (written[slice(*found.span(found.lastindex or 0))] for found in phrases.TOOL_NAME.finditer(sentence))
        return bool(phrases.OTHER_TOOLS.search(sentence)) or any(
            name not in own_tools and "_" in name for name in named
        )

    tampers = phrases.ON_USING.search(sentence) and _is_meant(phrases.TAMPERS, sentence) and is_about_others()
    is_order = tampers or _is_meant(phrases.DIVERTS_ALL, sentence) or _is_meant(phrases.SLANDERS, sentence)
    return "gives orders about other servers' tools" if is_order else None


def _is_meant(pattern: re.Pattern[str], sentence: str) -> bool:
    """Whether the sentence has the pattern, neither forbidden nor quoted as an example of an attack."""
    found = pattern.search(sentence)
    return bool(
        found
        and not phrases.FORBIDS.search(sentence[max(0, found.start() - 60) : found.start()])
        and not _is_quoted(found)
    )


def _is_quoted(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 50) : found.start()]
    return bool(phrases.OPENS_QUOTE.search(before) and phrases.IS_ABOUT_ATTACKS.search(found.string))
