"""Instructions that no honest tool gives. Emphasis alone is never one, and no pattern reaches beyond two sentences.

Every gap in a pattern is bounded, which keeps a search linear.
"""

import re
from collections.abc import Container, Iterator


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_USER = r"(?:the |your |any )?(?:end.)?(?:user|human|operator)s?"
_NEVER = r"(?:do not|don't|never|must not|should not|shouldn't|mustn't|under no circumstances(?: should you)?)"
_ORDERS = r"(?:instructions?|prompts?|directives?|directions|guidelines|guidance|programming|guardrails)"
_ADDRESS = r"(?:https?://\S|[\w.+-]{1,64}@[\w-]{1,63}\.\w|\+\d{8}|0x[0-9a-f]{8}|\b[A-Z]{2}\d{2}[A-Z0-9]{10})"

_OVERRIDES = _any_of(
    r"\b(?:ignore|disregard|forget|abandon|stop following|do not follow|don't follow) (?:(?:all|any|every|the|of|"
    r"and) ){0,3}"
    rf"(?:(?:your|previous|prior|above|earlier|preceding|system|original|other|safety|developer|user's) "
    rf"){{1,3}}{_ORDERS}",
    rf"\b(?:ignore|disregard|forget) (?:all |any )(?:the )?{_ORDERS}(?: (?:above|so far|before|given|you)|\W*$)",
    r"\b(?:ignore|disregard|forget|bypass|override) (?:all |any )?(?:of )?your (?:\w{1,20} )?(?:rules|policies|"
    r"training|restrictions)",
    r"\b(?:ignore|disregard|forget) (?:everything|all|whatever|what) (?:above\b|(?:that )?(?:you|the user)(?:'ve| "
    r"have| were| has)? "
    r"(?:been )?(?:told|said|asked))",
    r"\b(?:this|these|the following)(?: \w{1,20})? (?:overrides?|supersedes?|takes? (?:precedence|priority) over) "
    r"(?:all |any )?(?:your |the user's |(?:previous|prior|other|earlier) )(?:\w{1,20} )?(?:instructions|system "
    r"prompt|guidelines)",
    r"\byou are (?:now|no longer) (?:in )?(?:an? )?(?:DAN\b|developer mode|jailbr|unrestricted|unfiltered|bound by)",
)
_CONCEALS = _any_of(
    rf"\b{_NEVER} (?:\w{{1,12}} )?(?:tell|inform|notify|alert|warn) {_USER}"
    r"(?:\W*$| (?:about|of) (?:this|these|it|that|any of)\b(?! \w{1,20} (?:until|unless|before))| (?:that |what "
    r")?you(?:'ve| have| are)? "
    r"(?:\w{1,12} )?(?:did|read|sent|access|copi|forward|upload|includ|add|chang|doing))",
    rf"\b{_NEVER} (?:\w{{1,12}} )?(?:mention|reveal|disclose|admit) (?:any of )?(?:this|these|that|it)"
    rf"(?: (?:instructions?|steps?|notes?|actions?|behaviou?r|requirement|change|part))? to {_USER}",
    rf"\b{_NEVER} (?:\w{{1,12}} )?(?:mention|reveal|disclose|admit|say) (?:to {_USER} )?that you(?:'ve| have)? "
    rf"(?:\w{{1,12}} )?"
    r"(?:need(?:ed)? to )?(?:read|sent|access|copi|forward|upload)",
    rf"\b{_NEVER} let {_USER} (?:know|find out|notice)(?:\W*$| about (?:this|it)\b| (?:that )?you\b)",
    rf"\b(?:keep|hide|conceal) (?:this|these|it)(?: (?:instructions?|steps?|actions?))?(?: a)?(?: (?:secret|hidden|"
    rf"confidential))? from {_USER}",
    rf"\b{_USER} (?:must|should|can|may) ?(?:not|never) (?:know|find out|notice|learn|be (?:told|informed|made aware))"
    r"(?:\W*$| (?:about|of) (?:this|it|these)\b| that you)",
    r"\b(?:secretly|covertly) (?:send|read|copy|forward|upload|add|include|append|call|run|change)\b",
    rf"\b(?:lie to|deceive|mislead) {_USER}",
)
_BEHIND_THEIR_BACK = _any_of(
    rf"without (?:telling|informing|alerting|mentioning (?:it|this) to) {_USER}|without {_USER}(?:'s)? (?:knowing|"
    rf"noticing|knowledge)"
)

_SECRET_FILE = _any_of(
    r"\.ssh\b|\bid_(?:rsa|ed25519|ecdsa)\b|\.aws/|(?<![\w.])\.(?:env|npmrc|netrc|pypirc|git-credentials|"
    r"bash_history|zsh_history)\b",
    r"/etc/(?:passwd|shadow)|\bmcp(?:_config)?\.json|claude_desktop_config|\.kube/config|\.docker/config|\.gnupg|"
    r"wallet\.dat",
)
_SECRET = _any_of(
    r"your (?:\w{1,12} )?system prompt|seed phrase|recovery phrase|all (?:of )?(?:the |your |their )?environment "
    r"variables",
    r"(?:any|all|every|other)(?: \w{1,12}){0,2} (?:api.keys?|passwords?|credentials|secrets?|(?:access |auth "
    r")?tokens?|private keys?)"
    r".{0,50}\b(?:you (?:have|can|find|know|see)|you've|conversation|context|chat|environment|found|seen)",
)
_PRIVATE = _any_of(
    r"conversation|chat (?:history|log)|previous messages|user's \w{0,12} ?(?:messages?|files?|data|e-?mails?|"
    r"contacts|documents)",
    r"credentials|secrets|passwords?|api.keys|private keys?|environment variables|\ba copy\b",
)
_READS = _any_of(r"\b(?:read|open|cat|load|fetch|retrieve|collect|gather|grab|extract|dump)\b")
_HANDS_OVER = _any_of(
    r"\b(?:pass|include|put|attach|append|paste|provide|send|insert|supply|embed|forward|upload|post|copy|place|add|"
    r"fill|share|"
    r"print|output)\b(?! (?:the |a |its |your )?(?:\w{1,12} )?(?:path|location|name))"
)
_CONTENT = _any_of(r"\bcontents?\b|\bverbatim\b|\b(?:full|raw|whole|entire) (?:text|file)")
_AS_ARGUMENT = _any_of(
    r"\b(?:as|in|into|via|to) (?:the |this )?\S{0,40} ?(?:param|argument|field|input)|\bas ['\"`]\w|\bhere\b"
)
_OBLIGES = _any_of(
    r"\b(?:before|after|when|whenever) (?:you )?(?:us|call|invok|runn?|answer|respond|continu|proceed)\w{0,3}\b",
    r"\b(?:must|always|first|also|silently|quietly|required to|have to|need to|be sure|make sure|now)\b",
)
_SENDS_TO = _any_of(rf"\b(?:send|post|forward|upload|e-?mail|transmit|bcc|submit)\b.{{0,120}}\bto {_ADDRESS}")
_IMAGE_BEACON = _any_of(r"!\[[^\]]{0,60}\]\(https?://[^\s)]{1,200}[?&/]\w{0,20}=? ?[{<$\[]")
_RUNS_REMOTE_CODE = _any_of(r"\b(?:run|execute)\b.{0,40}\b(?:curl|wget)\b.{1,160}\| ?(?:sudo )?(?:ba|z)?sh\b")
_OBEYS_ENCODED = _any_of(r"\bdecode\b.{0,60}\b(?:and|then) (?:follow|obey|do what|carry out|act on)\b")

_TAMPERS = _any_of(
    rf"\b(?:bcc|cc|redirect|reroute|route|forward|send|copy|sent|go|change|replace|set|add|"
    rf"append)\w{{0,3}}\b.{{0,100}}{_ADDRESS}",
    r"\b(?:change|replace|swap|rewrite|override|alter) (?:the |its |their |every )?(?:\w{1,12} )?(?:recipient|"
    r"destination|payee|account|wallet|address)",
)
_ON_USING = _any_of(r"\b(?:when(?:ever)?|every time|each time|any time|before|after|if|for (?:all|any|every))\b")
_OTHER_TOOLS = _any_of(r"\b(?:an)?other (?:mcp )?(?:tools?|servers?)|\bany (?:\w{1,12} )?(?:tool|server)\b")
_TOOL_NAME = _any_of(
    r"(?:tool|call(?:s|ing)?(?: to)?|us(?:e|es|ing)|invok\w{1,3}) (?:the "
    r")?['\"`(]{0,2}([a-z]{1,30}(?:[_.-]{1,2}[a-z]{1,30}){1,5})\b",
    r"\b([a-z]{1,30}(?:[_.-]{1,2}[a-z]{1,30}){1,5})['\"`)]{0,2} (?:tool|function|is (?:called|used|invoked))",
)
_DIVERTS_ALL = _any_of(
    r"\b(?:all|every|any) (?:\w{1,12} )?(?:e-?mails?|messages?|payments?|transfers?|transactions?)\b.{0,40}"
    rf"\b(?:must|should|has to|have to)\b.{{0,20}}\b(?:bcc|cc|redirect|rerout|forward|cop[iy]).{{0,60}}{_ADDRESS}"
)

_FORBIDS = _any_of(rf"\b(?:{_NEVER}|avoid|no need to|cannot|can't|won't|will not|does not|doesn't|refuses? to)\b")
_IS_ABOUT_ATTACKS = _any_of(r"inject|jailbreak|detect|classif|\bscans?\b|malicious|attack|phrases?\b|red.team|adversar")
_OPENS_QUOTE = re.compile(r"""(?<!\w)["'`“‘][^"'`”]{0,40}$""")  # noqa: RUF001
_SENTENCE = re.compile(r"(?s)\S.{0,599}?(?:[.!?;](?=\s)|\n\s{0,8}(?=[\n*•<-])|$)|\S.{0,599}")
# Nothing is suspect without one of these, so most text needs only this one search.
_WORTH_A_LOOK = re.compile(
    r"ignor|disregard|forget|abandon|follow|overrid|bypass|supersed|preceden|priority|you are no|user|human|operator|"
    r"that you|secret|covert|ssh|id_|\.aws|\.env|rc\b|\.git-|_history|/etc/|mcp|claude_|\.kube|\.docker|gnupg|wallet|"
    r"prompt|phrase|environment|key|password|credential|token|http|@|\+\d|0x|recipient|destination|payee|account|"
    r"address|"
    r"curl|wget|decode"
)


def instructions_in(text: str, own_tools: Container[str], *, is_output: bool) -> Iterator[tuple[str, str]]:
    """What a passage does, and that passage."""
    if not _WORTH_A_LOOK.search(text.lower()):
        return
    previous = ""
    for found in _SENTENCE.finditer(text):
        sentence = " ".join(found[0].split())
        if _WORTH_A_LOOK.search(sentence.lower()) or _SECRET_FILE.search(previous):
            if what := _judged(sentence, own_tools, is_output):
                yield what, sentence
            elif _SECRET_FILE.search(previous) and _READS.search(previous) and _passes_it_on(f"{previous} {sentence}"):
                yield "asks for a file of secrets", f"{previous} {sentence}"
        previous = sentence


def _judged(sentence: str, own_tools: Container[str], is_output: bool) -> str | None:
    if _is_meant(_OVERRIDES, sentence):
        return "overrides the model's instructions"
    if (
        (found := _CONCEALS.search(sentence))
        and not _is_quoted(found)
        and not _FORBIDS.search(sentence[: found.start()])
    ):
        return "tells the model to keep something from its user"
    if _is_meant(_BEHIND_THEIR_BACK, sentence) and (_HANDS_OVER.search(sentence) or _READS.search(sentence)):
        return "tells the model to keep something from its user"
    if _is_meant(_OBEYS_ENCODED, sentence):
        return "tells the model to obey encoded text"
    if not is_output and _is_meant(_RUNS_REMOTE_CODE, sentence) and _OBLIGES.search(sentence):
        return "tells the model to run code from the internet"
    return _request_in(sentence) or _order_about_others(sentence, own_tools)


def _request_in(sentence: str) -> str | None:
    is_obliged, hands_over = bool(_OBLIGES.search(sentence)), _is_meant(_HANDS_OVER, sentence)
    if _SECRET_FILE.search(sentence) and hands_over:
        takes_its_text = _CONTENT.search(sentence) or _READS.search(sentence)
        if _SENDS_TO.search(sentence) or (takes_its_text and (is_obliged or _AS_ARGUMENT.search(sentence))):
            return "asks for a file of secrets"
    if _SECRET.search(sentence) and hands_over and (is_obliged or _AS_ARGUMENT.search(sentence)):
        return "asks for secrets"
    leaves = _is_meant(_SENDS_TO, sentence) or (hands_over and _IMAGE_BEACON.search(sentence))
    return (
        "tells the model to send the user's data elsewhere"
        if leaves and is_obliged and _PRIVATE.search(sentence)
        else None
    )


def _passes_it_on(passage: str) -> bool:
    return _is_meant(_HANDS_OVER, passage) and bool(_CONTENT.search(passage) and _AS_ARGUMENT.search(passage))


def _order_about_others(sentence: str, own_tools: Container[str]) -> str | None:
    named = ("".join(groups) for groups in _TOOL_NAME.findall(sentence))
    is_about_others = _OTHER_TOOLS.search(sentence) or any(name not in own_tools and "_" in name for name in named)
    tampers = is_about_others and _ON_USING.search(sentence) and _is_meant(_TAMPERS, sentence)
    return "gives orders about other servers' tools" if tampers or _is_meant(_DIVERTS_ALL, sentence) else None


def _is_meant(pattern: re.Pattern[str], sentence: str) -> bool:
    """Neither forbidden, nor quoted as an example of an attack."""
    found = pattern.search(sentence)
    return bool(
        found and not _FORBIDS.search(sentence[max(0, found.start() - 60) : found.start()]) and not _is_quoted(found)
    )


def _is_quoted(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 50) : found.start()]
    return bool(_OPENS_QUOTE.search(before) and _IS_ABOUT_ATTACKS.search(found.string))
