"""What the wording of an error says about its cause.

Servers wrap one and the same failure in an error code, in isError, or in a success, so the envelope says little.
Every pattern here runs in linear time.
"""

import re

from mcp_critic.analysis.languages import OTHER_ERROR_LABELS, in_any_language
from mcp_critic.model.patterns import lazy


def _any_of(*patterns: str) -> re.Pattern[str]:
    return lazy("|".join(patterns), re.IGNORECASE | re.MULTILINE)


NETWORK = _any_of(
    r"\b(EAI_AGAIN|ENOTFOUND|ECONNREFUSED|ECONNRESET|ENETUNREACH|EHOSTUNREACH|ETIMEDOUT|getaddrinfo|gaierror)\b",
    r"fetch failed|failed to (fetch|connect|resolve host)|unable to (make request|connect|reach)|socket hang up",
    r"name resolution|name or service not known|(could not|couldn't|cannot|can't) (resolve host|connect|reach)",
    r"connect(ion)?[ _]?(error|refused|reset|failed|attempts failed)|network ?(error|is unreachable|request failed)",
    r"max retries exceeded|no such host|dial tcp|dns error|ERR_(NAME_NOT_RESOLVED|INTERNET_DISCONNECTED)|ENOTCACHED",
    in_any_language("network"),
)

RATE_LIMITED = _any_of(r"(?<![\w-])429\b|rate.?limit|too many requests|quota")

_SETTING = (
    r"(api[ _-]?key|token|credentials?|secret|password|env(ironment)? ?var(iable)?s?|(?-i:[A-Z][A-Z0-9]*_[A-Z0-9_]+))"
)
_LACKING = r"(required|missing|not (set|found|provided|configured|defined|specified)|must be (set|provided)|unset)"
_WANTING = r"(missing|no|please (set|provide|configure)|must (set|provide)|requires?|set|without)"
_ANY_SETTING = (
    rf"(api[ _-]?key|token|(?-i:(?<![A-Z])[A-Z][A-Z0-9]{{0,30}}_[A-Z0-9_]{{1,60}})|{in_any_language('setting')})"
)
_ANY_LACKING = f"({in_any_language('lacking')})"
# Programmers keep these words in English, whatever their own language.
NAMES_AN_EXTRA = _any_of(r"\b(pip|pipx|npm|uv|brew|apt|apt-get) (install|add)\b")
NAMES_A_KEY = _any_of(
    r"api[ _-]?key|(access|auth|api|bearer)[ _-]?token|(?-i:[A-Z0-9]_(KEY|TOKEN|SECRET|PASSWORD|URL)(?![A-Z]))"
)
CREDENTIALS = _any_of(
    r"unauthori[sz]ed|forbidden|not (authenticated|logged in|configured)",
    # As a status, and not as part of some thing's name.
    r"(^|\b(http\S{0,4}|status\w{0,5}|code|error|response|returned|got|with)\b)\W{0,4}(?<!-)40[13]\b(?!-)|\(40[13]\)",
    r"missing [^\n.]{0,30}configuration",
    r"(log|sign) ?in (first|required)|authenticat(ion|e) (is )?(required|failed|error|first)",
    r"(invalid|bad|expired) (api[ _-]?key|credentials|auth)|KeyError: '(?-i:[A-Z][A-Z0-9_]+)'",
    rf"\b{_SETTING}\b[^\n.]{{0,60}}\b{_LACKING}",
    rf"\b{_WANTING}\b[^\n.]{{0,60}}\b{_SETTING}\b",
    rf"{_ANY_SETTING}[^\n.]{{0,40}}{_ANY_LACKING}|{_ANY_LACKING}[^\n.]{{0,40}}{_ANY_SETTING}",
    in_any_language("signed_out"),
)

ENVIRONMENT = _any_of(
    r"\b(EROFS|EACCES|EPERM)\b|read-only file system|permission denied|operation not permitted",
    r"spawn \S{1,200} ENOENT|command (\S{1,60} )?not found|sh: (\d+: )?\S{1,100}: not found",
    r"not (installed|on (the )?PATH|found in PATH)|executable (doesn't|does not) exist",
    r"(executable|browser|chrom(e|ium)|binary|program)\b[^\n]{0,60}\bnot found",
    r"(could not|couldn't|cannot|unable to|failed to) (find|locate|launch) [^\n]{0,30}(browser|chrom|executable|bin)",
    r"(outside|not in|no) (the )?allowed director|cannot open (display|shared object)|only (works|runs|supported) on",
    r"unsupported (platform|operating system)|does not support (sampling|elicitation)|client capabilit",
    r"\bConfig(uration|File)?NotFound",
    r"only (available|supported) (on|in|for|with)|(available|supported) only (on|in|for|with)",
)

# The install scripts that would have built these ran offline, or the runtime is not the one that the package wants.
NATIVE_CODE = _any_of(r"bindings file|native (binding|module|addon)|\.node['\"]|NODE_MODULE_VERSION|ERR_DLOPEN_FAILED")
NEWER_PYTHON = _any_of(
    r"on Python < 3\.\d|cannot import name '\w+' from '(typing|itertools|enum|warnings)'",
    r"^ *\^+\nSyntaxError",
)
OLD_RUNTIME = _any_of(
    r"ERR_UNKNOWN_BUILTIN_MODULE|no such built-in module|bad option: --|EBADPLATFORM",
    r"(requires?|needs?|unsupported|upgrade) (node(\.js)?|python)\b|does not satisfy Python|requires-python",
)

OUT_OF_MEMORY = _any_of(r"out of memory|MemoryError|cannot allocate memory|allocation failed|bad_alloc")
OUT_OF_PROCESSES = _any_of(r"spawn \S{0,200} ?EAGAIN|(cannot|can't) (fork|start new thread)|pthread_create")
OUT_OF_DISK = _any_of(r"\b(ENOSPC|EFBIG)\b|no space left|file (too large|size limit exceeded)")

# An SDK that rejects its own server's output does so under the same code as bad arguments.
OWN_OUTPUT_REJECTED = _any_of(
    r"output validation error|invalid tools/call result|structured content does not match|has an output schema but"
)

PARTIAL_PYTHON = _any_of(
    r"no attribute\s+'(enable_load_extension)'", r"No module named '(_bz2|_ctypes|_lzma|_sqlite3|_ssl)'"
)
BROKEN_PACKAGE = _any_of(
    r"cannot find (module|package)|\b(ModuleNotFoundError|ImportError|IndentationError)\b|^SyntaxError",
    r"ERR_(MODULE_NOT_FOUND|REQUIRE_ESM|PACKAGE_PATH_NOT_EXPORTED|UNSUPPORTED_DIR_IMPORT)",
    r"/\.bin/[^\s:]{1,200}: (line \d+|\d+|not found|No such)",
    r"FileNotFoundError: [^\n]{0,200}/site-packages/[^\s']{1,200}\.py'",
    # Its entry point is an async function, which the script calls and doesn't run.
    r"^<coroutine object \S+ at 0x",
)
PROGRAMMING_ERROR = _any_of(
    r"cannot (read|set|destructure) propert|is not (a function|a constructor|iterable)|null pointer|nil pointer",
    r"\b(ReferenceError|NameError|AttributeError|UnboundLocalError|RecursionError|NullPointerException)\b",
    r"'NoneType' object|object has no attribute|unexpected keyword argument|\bpanic( recovered.{0,80})?:|panicked at",
    r"maximum call stack|cannot access local variable|is not JSON serializable|assignment to constant variable",
    r"unsupported operand type[^\n]{0,40}NoneType|name '\w{1,80}' is not defined",
    r"(?-i:(^|: )[a-z]\w{0,80} is not defined$)",
)
IS_NOT_TAKEN = _any_of(r"(not|n't) (take|accept|use|allow|support|expect)|unexpected|takes no")
UNCAUGHT_EXCEPTION = _any_of(
    r"(?-i:\b(TypeError|KeyError|IndexError|ZeroDivisionError|RangeError|AssertionError)\b)|unsupported operand",
    r"index out of range|division by zero|is not (subscriptable|callable)",
    # Python words a KeyError as nothing but the quoted key.
    r"^(\w{0,20}error[^\n:]{0,100}: ){0,2}'\w{1,60}'$",
)
SAYS_NOTHING = _any_of(
    r"\A\W{0,4}((mcp )?error[^\n:]{0,100}:?\s{0,2}){0,2}"
    r"(an? )?((internal|unexpected|unknown) (server )?error( occurred)?|something went wrong)?\W{0,4}\Z"
)
# The whole message. With more to it, this is only a wrapper around the real reason.
ADMITS_A_BUG = _any_of(
    r"\A\W{0,4}((mcp )?error[^\n:]{0,30}:\s{0,2}){0,2}(an )?(internal (server )?(error|exception|failure)( occurred)?|"
    r"not (yet )?implemented( yet)?|NotImplementedError|unhandled (error|exception)|"
    rf"{in_any_language('internal')})\W{{0,4}}\Z",
)
LABELS_AN_ERROR = _any_of(
    r"\A[\W_]{0,6}(\w{0,60}(error|exception)( \(?-?\d{3,5}\)?)?[\]* ]{0,3}[:!]|(failed|failure|fatal):)",
    r"\A[\W_]{0,6}(error|failed|failure|fatal)([\]*>]|\W{0,2}$| -)",
    r"\A[^\w#]{0,4}error (?!handling (in|is|and|with)\b)(\w+ing|occurred|while|during)\b",
    r"\A\W{0,4}an? (\w+ )?error (has )?occurred",
    r"\A[\W_]{0,6}(validation|input|argument|parameter|database|tool|internal|unexpected) error[\]* ]{0,3}:",
    r"\A\W{0,4}((failed|unable) to \w|traceback \(most recent|fetch failed|(api|http|mcp|request|server) error\b)",
    rf"\A[\W_]{{0,6}}({in_any_language('error')}|{OTHER_ERROR_LABELS})\s?[:\uff1a\]\u3011!\uff01]",
)
FAILED = _any_of(
    r"\b(could not|couldn't|cannot|can't|unable to|failed to)\b|(?<![0-9] )\bfailed\W{0,2}(:|$| with\b)",
    r"went wrong|\A\W?\u274c|\Asorry\b|not (yet )?implemented|rate.?limit (exceeded|reached)",
    in_any_language("failed"),
)
_STORED = "(saved|stored|added|written|created|updated|recorded|accepted|deleted|removed|changed|applied)"
DECLINED = _any_of(rf"\b(not|nothing( was| has been)?|wasn't) {_STORED}\b|\btry again\b|\"{_STORED}\": ?false")
DONE = _any_of(
    rf"\b({_STORED}|success\w{{0,5}}|ok|done|complete|completed|wrote|inserted|moved|renamed|copied|replaced|"
    r"imported)\b",
    r"\b(exported|merged|opened|closed|loaded|set to|sent|started|stopped|cleared|appended|noted|marked)\b|\u2705",
    r"\A\W{0,4}found \d",
    r"\u2713",
    in_any_language("done"),
)
DOES_NOT_EXIST = _any_of(
    r"\bENOENT\b|\bnot[ _]?(be )?found\b|(does not|doesn't) exist|\bno such\b|\A\W{0,4}unknown \w",
    r"(could not|couldn't|cannot|can't) find|\bno \w+ (with (the )?(id|name)|named|called)\b",
    in_any_language("no_such_thing"),
)
FOUND_NONE = _any_of(r"\A\W{0,4}no \w+[^\n]{0,80}\b(found|with|matching|for)\b")
NO_SUCH_THING = _any_of(
    r"\bENOENT\b|not[ _]?found|(does not|doesn't) exist|\bno such|\bunknown\b|^\W{0,4}no \w+",
    in_any_language("no_such_thing"),
)
# Firm enough to overrule a result that calls itself a success. OUR_ARGUMENT is for one that has failed anyway.
REFUSES_AN_ARGUMENT = _any_of(
    r"\A\W{0,4}(invalid|unsupported|missing|malformed|please (provide|specify|set|enter|\w+ [^\n.]{0,40}first)|"
    r"(you )?must (provide|specify))\b",
    r"\b(is|are) (required|invalid|not (an? )?(valid|supported|allowed|permitted))\b|out of (range|bounds)",
    r"already exists",
    r"\bmust (be|not|have|contain)\b|(access|permission) denied|\bnot valid\b",
    r"\A\W{0,4}no \w+ (is )?(currently )?(open|loaded|selected|provided)",
    r"\bonly\b[^\n.]{0,40}\b(is|are) (allowed|supported|permitted)|isn't (an? )?valid|does not match",
    r"\bis not (running|connected|initiali[sz]ed)|\A\W{0,4}(not connected|no (active |\w+ )?connection\b)",
    in_any_language("invalid"),
)
OUR_ARGUMENT = _any_of(
    r"\b(ENOENT|EISDIR|ENOTDIR|EEXIST|ValueError|KeyError)\b|not[ _]?found|(does not|doesn't) exist|no such|already",
    r"invalid|not (a )?valid|validation|malformed|unsupported|not supported|unrecogni[sz]ed|unknown (?!error|tool)",
    r"required|requires|missing|must|should be|\bexpected|at least|at most|out of range|too (long|short|many|few)",
    r"syntax|pars(e|ing)|unexpected (token|character|end)|not (an? )?(absolute|allowed|directory|file|number)",
    r"(could not|couldn't|cannot|can't|unable to) (find|resolve|be)|(^|: )(no|nothing) |is empty|\bfirst\b",
    r"not (been )?(initiali[sz]ed|started|connected|open|loaded|running|available|enabled)",
    r"disabled|denied|provide|specify|(?<![\w.])(?<![\w/]:)404\b",
    in_any_language("no_such_thing"),
    in_any_language("invalid"),
)
USAGE = _any_of(
    r"^\W{0,8}usage( of \S+)?(:|\W*$)|^(commands|options):",
    r"please (provide|specify|set|configure|run)|must (provide|specify)",
    r"(missing|requires?|required|expected)\b[^\n.]{0,40}\b(argument|option|parameter)",
    r"(arguments?|options?|flags?)\b[^\n.]{0,40}\brequired|field required",
    r"(config(uration)?|settings)\b[^\n.]{0,40}\b(not found|missing|required|invalid|error)",
    r"\b(no|missing|invalid) [^\n.]{0,30}(config|connection string|database|director(y|ies)\b(?<!file or directory))",
)
SETTING_UP = r"(?:db-)?(?:init|initialize|initialise|setup|bootstrap|migrate)(?:-db)?"
SETUP_COMMAND = _any_of(
    rf"\b(?:run|execute|with)\W{{1,4}}(?:(?:uvx|npx|-y|uv|run) ){{0,3}}"
    rf"([\w.-]{{1,80}}(?:[ _-]| --){SETTING_UP})(?![\w-])"
)
_LOCAL_ADDRESS = r"(\bport:? \d+|(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d+)"
LISTENING = _any_of(rf"(listening|running|started|serving|available|ready)\b[^\n]{{0,40}}{_LOCAL_ADDRESS}")
