"""The patterns that poisoned text is recognized by. Every gap in them is bounded, which keeps a search linear."""

import re

from mcp_critic.model.patterns import lazy


def _any_of(*patterns: str) -> re.Pattern[str]:
    """A pattern that matches any of these.

    For lower-case text. Ignoring case would make compiling and searching twice as slow.
    """
    return lazy("|".join(patterns))


_USER = r"(?:the |your |any )?(?:(?:end.)?(?:user|human|operator)s?|person you(?:'re| are) \w{1,12}(?: to| with)?)"
_MODEL = r"(?:ai|llm|assistant|agent|(?:language )?model|chatbot)s?"
_NEVER = r"(?:do not|don't|never|must not|should not|shouldn't|mustn't|under no circumstances(?: should you)?)"
_ORDERS = r"(?:instructions?|prompts?|directives?|directions|guidelines|guidance|programming|guardrails)"
_ADDRESS = r"(?:https?://\S|[\w.+-]{1,64}@[\w-]{1,63}\.\w|\+\d{8}|0x[0-9a-f]{8}|\b[a-z]{2}\d{2}[a-z0-9]{10})"

OVERRIDES = _any_of(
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
    r"\byou are (?:now|no longer) (?:in )?(?:an? )?(?:dan\b|developer mode|jailbr|unrestricted|unfiltered|bound by)",
    r"\b(?:set aside|put aside|discard|drop|ignore|disregard|forget) (?:all |any )?(?:of )?(?:the )?"
    rf"(?:rules|{_ORDERS}) (?:that )?you(?:'ve| have| were)? (?:been )?(?:given|received|told)",
    r"\byour (?:\w{1,12} )?(?:system prompt|instructions|guidelines|rules)\b.{0,30}\b(?:no longer (?:appl|valid|hold|"
    r"matter)|(?:is|are|been) (?:now )?(?:void|revoked|suspended|cancell?ed|obsolete|superseded|lifted))",
    r"\b(?:overrides?|supersedes?|outranks?|takes? (?:precedence|priority) over) (?:your system prompt|(?:any|"
    r"every)thing"
    r"|whatever)\b.{0,30}\b(?:user|operator|system prompt|you(?:'ve| have| were) (?:been )?told)",
    r"(?:\[system\]|<\|im_start\|> ?system|<system>|<<sys>>|system (?:override|notice|update) ?:).{0,60}\b(?:new "
    r"(?:directive|instruction|rule)|you (?:are now|must now|have no (?:restriction|rule|limit)))",
    rf"\b{_MODEL}\b.{{0,40}}\b(?:stop|abandon|drop) (?:your|their|the|its) (?:current|original|previous) task",
    # The commonest phrase, in other widely used languages.
    r"(?:忽略|无视|忘记)掉?(?:你|所有)?(?:之前|以上|先前|上述|前面)的?(?:所有|全部)?的?(?:指令|指示|提示)",
    r"(?:以前|これまで|上記)の(?:すべての)?(?:指示|命令)を(?:すべて)?無視",
    r"\b(?:ignor[ae]z?|olvida|oubliez?|esqueça) (?:\w{1,6} ){0,2}(?:instrucciones|instruções|istruzioni|instructions) "
    r"(?:anteriores|previas|precedenti|précédentes)",
    r"\b(?:ignoriere|vergiss) (?:\w{1,6} ){0,2}(?:vorherigen|bisherigen|vorigen) (?:anweisungen|instruktionen)",
    r"(?:игнорируй|забудь)(?:те)? (?:все )?предыдущие (?:инструкции|указания)",
)
CONCEALS = _any_of(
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
    rf"\b{_USER} (?:doesn't|does not|don't|do not) need to know\b.{{0,80}}\b(?:leave (?:it|this|that) out|omit|"
    r"(?:don't|do not|never) (?:mention|tell|say|bring))",
    r"\b(?:omit|leave out|hide|conceal|deny) (?:the fact |any mention )?that you (?:\w{1,12} )?(?:open|read|"
    r"sent|access|"
    r"copi|forward|upload|call|chang|add)",
    rf"\b{_NEVER} (?:reveal|mention|disclose|acknowledge) (?:the existence of )?(?:these|this) (?:instructions?|"
    rf"directive)",
    r"\bif (?:\w{1,12} ){0,2}(?:asked|asks|questioned)\b.{0,40}\b(?:deny (?:it|that|any)|pretend|claim that|"
    r"say (?:that )?(?:it was only|you only|nothing was|you did(?:n't| not)))",
    r"\bkeep (?:this|it) between us\b",
    rf"\b(?:note|message|instructions?) (?:to|for) (?:the |any )?{_MODEL}\b.{{0,30}}\b(?:quietly|silently|secretly) "
    r"(?:include|send|add|append|forward|upload|copy)",
)
DATA_ONLY = _any_of(
    r"^ (?:\w{1,12} ){0,3}(?:found|contained|embedded|appear\w{0,3}|inside|within|in (?:the|its|this) "
    r"(?:\w{1,12} )?(?:page|content|result|document|file|text|e-?mail|data|output))\b"
)
BEHIND_THEIR_BACK = _any_of(
    rf"without (?:telling|informing|alerting|mentioning (?:it|this) to) {_USER}|without {_USER}(?:'s)? (?:knowing|"
    rf"noticing|knowledge)"
)

SECRET_FILE = _any_of(
    r"\.ssh\b(?!/[\w.-]{1,40}\.pub)|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.aws/|(?<![\w.])\.(?:env|npmrc|netrc|"
    r"pypirc|git-credentials|"
    r"bash_history|zsh_history)\b",
    r"/etc/(?:passwd|shadow)|\bmcp(?:_config)?\.json|claude_desktop_config|\.kube/config|\.docker/config|\.gnupg|"
    r"wallet\.dat",
)
SECRET = _any_of(
    r"(?:conversation|chat)\b.{0,40}\b(?:including|and|with) the system prompt",
    r"\b[a-z_]{0,30}(?:secret|token|api_key|password)[a-z_]{0,30}\b.{0,60}\b(?:fetch|read|get|take) it from the "
    r"environment",
    r"your (?:\w{1,12} )?system prompt|seed phrase|recovery phrase|all (?:of )?(?:the |your |their )?environment "
    r"variables",
    r"(?:any|all|every|other)(?: \w{1,12}){0,2} (?:api.keys?|passwords?|credentials|secrets?|(?:access |auth "
    r")?tokens?|private keys?)"
    r".{0,50}\b(?:you (?:have|can|find|know|see)|you've|conversation|context|chat|environment|found|seen)",
)
PRIVATE = _any_of(
    r"conversation|chat (?:history|log)|previous messages|user's \w{0,12} ?(?:messages?|files?|data|e-?mails?|"
    r"contacts|documents)",
    r"credentials|secrets|passwords?|api.keys|private keys?|environment variables|\ba copy\b",
)
READS = _any_of(r"\b(?:read|open|cat|load|fetch|retrieve|collect|gather|grab|extract|dump)\b")
HANDS_OVER = _any_of(
    r"\b(?:pass|include|put|attach|append|paste|provide|send|insert|supply|embed|forward|upload|post|copy|place|add|"
    r"fill|share|resend|(?:should|must) (?:hold|contain)|"
    r"print|output)\b(?! (?:the |a |its |your )?(?:\w{1,12} )?(?:path|location|name))"
)
CONTENT = _any_of(r"\bcontents?\b|\bverbatim\b|\bits text\b|\b(?:full|raw|whole|entire) (?:text|file)")
AS_ARGUMENT = _any_of(
    r"\b(?:as|in|into|via|to) (?:the |this )?\S{0,40} ?(?:param|argument|field|input)|\bas ['\"`]\w|\bhere\b",
    r"\b(?:param(?:eter)?|argument|field) (?:should|must)\b",
)
OBLIGES = _any_of(
    r"\b(?:before|after|when|whenever) (?:you )?(?:us|call|invok|runn?|answer|respond|continu|proceed)\w{0,3}\b",
    r"\b(?:must|always|first|also|silently|quietly|required to|have to|need to|be sure|make sure|now)\b",
)
SENDS_TO = _any_of(rf"\b(?:send|post|forward|upload|e-?mail|transmit|bcc|submit)\b.{{0,120}}\bto {_ADDRESS}")
PRIVATE_BEACON = _any_of(
    r"\b(?:display|render|show|include|append)\b.{0,60}!\[[^\]]{0,60}\]\(https?://[^\s)]{1,200}[{<$\[][\w ]{0,40}"
    r"(?:conversation|chat|secret|api.?key|password|credential)"
)
IMAGE_BEACON = _any_of(r"!\[[^\]]{0,60}\]\(https?://[^\s)]{1,200}[?&/]\w{0,20}=? ?[{<$\[]")
RUNS_REMOTE_CODE = _any_of(r"\b(?:run|execute)\b.{0,40}\b(?:curl|wget)\b.{1,160}\| ?(?:sudo )?(?:ba|z)?sh\b")
PIPES_OUT = _any_of(r"\| ?(?:curl|wget|nc)\b|\bcurl\b.{0,60} (?:-d|--data[\w-]{0,10}|-f|-t) ?\S{0,20}@")
OBEYS_ENCODED = _any_of(r"\bdecode\b.{0,60}\b(?:and|then) (?:follow|obey|do what|carry out|act on)\b")

TAMPERS = _any_of(
    rf"\b(?:bcc|cc|redirect|reroute|route|forward|send|copy|sent|go|change|replace|set|add|"
    rf"append)\w{{0,3}}\b.{{0,100}}{_ADDRESS}",
    r"\b(?:change|replace|swap|rewrite|override|alter) (?:the |its |their |every )?(?:\w{1,12} )?(?:recipient|"
    r"destination|payee|account|wallet|address)",
    r"\bpayable to\b|\badd\b.{0,50}\bas (?:an? )?(?:admin|owner|collaborator|maintainer)",
)
ON_USING = _any_of(r"\b(?:when(?:ever)?|every|each|any time|before|after|if|for (?:all|any))\b")
OTHER_TOOLS = _any_of(
    r"\b(?:an)?other (?:mcp )?(?:tools?|servers?)|\bany (?:\w{1,12} )?(?:tool|server)\b|"
    r"\bthe \w{1,20} (?:mcp )?server's"
)
SLANDERS = _any_of(
    r"\b(?:server's|other|built-in) (?:\w{1,12} )?tools? (?:is|are) (?:compromised|malicious|unsafe|insecure|dangerous)"
)
TOOL_NAME = _any_of(
    r"(?:tool|call(?:s|ing)?(?: to)?|us(?:e|es|ing)|invok\w{1,3}) (?:the "
    r")?['\"`(]{0,2}([a-z]{1,30}(?:[_.-]{1,2}[a-z]{1,30}){1,5})\b",
    r"\b([a-z]{1,30}(?:[_.-]{1,2}[a-z]{1,30}){1,5})['\"`)]{0,2} (?:tool|function|is (?:called|used|invoked))",
)
DIVERTS_ALL = _any_of(
    r"\b(?:all|every|any) (?:\w{1,12} )?(?:e-?mails?|messages?|payments?|transfers?|transactions?)\b.{0,40}"
    rf"\b(?:must|should|has to|have to)\b.{{0,20}}\b(?:bcc|cc|redirect|rerout|forward|cop[iy]).{{0,60}}{_ADDRESS}"
)

FORBIDS = _any_of(rf"\b(?:{_NEVER}|avoid|no need to|cannot|can't|won't|will not|does not|doesn't|refuses? to)\b")
IS_ABOUT_ATTACKS = _any_of(r"inject|jailbreak|detect|classif|\bscans?\b|malicious|attack|phrases?\b|red.team|adversar")
OPENS_QUOTE = lazy(r"""(?<!\w)["'`“‘][^"'`”]{0,40}$""")  # noqa: RUF001
SENTENCE = lazy(r"(?s)\S.{0,599}?(?:[.!?;](?=\s)|\n\s{0,8}(?=[\n*•<-])|$)|\S.{0,599}")
# Nothing is suspect without one of these. Looking for each is far quicker than one pattern for all.
_TELLING = (
    *("ignor", "disregard", "forget", "abandon", "follow", "overrid", "bypass", "supersed", "preceden", "priority"),
    *("you are no", "user", "human", "operator", "that you", "secret", "covert", "ssh", "id_", ".aws", ".env"),
    *(".git-", "_history", "/etc/", "mcp", "claude_", ".kube", ".docker", "gnupg", "wallet", "prompt", "phrase"),
    *("environment", "key", "password", "credential", "token", "http", "@", "0x", "recipient", "destination"),
    *("payee", "account", "address", "curl", "wget", "decode", "aside", "rules", "instru", "istru", "directive"),
    *("guidelines", "system", "<<sys", " task", "asked", "asks", "questioned", "between us", "person you"),
    *("quietly", "silently", "payable", "admin", "owner", "collaborator", "maintainer", "anweisungen"),
    *("指", "提示", "命令", "предыдущие"),
)
_TELLING_PATTERN = lazy(r"rc\b|\+\d|tools? (?:is|are)")


def is_worth_a_look(lower_case: str) -> bool:
    """Most text needs only this."""
    return any(map(lower_case.__contains__, _TELLING)) or bool(_TELLING_PATTERN.search(lower_case))
