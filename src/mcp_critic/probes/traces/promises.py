"""What a definition promises that a command refuses, replaces or gives back."""

import re
from collections.abc import Collection, Iterable

from mcp_critic.analysis.operations import Operation
from mcp_critic.model.names import words
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.slots import Slot, without_accents


def _any_of(*patterns: str) -> re.Pattern[str]:
    return lazy("|".join(patterns), re.IGNORECASE)


# Each has English first, and then German, French, Spanish, Italian and Portuguese. A few go on with further languages.
_REFUSES = _any_of(
    r"\b(fails?|errors?|(?<!\ba )(?<!\bthe )(refus|reject)\w+|not allowed)\b",
    r"schlägt fehl|abgelehnt|échoue|\bfalla\b|rechaz|fallisce|rifiut|\bfalha\b|recus",
    r"misluk|geweigerd|weigert|misslyckas|mislykkes|odmawia|odrzuc|selže|odmít|epäonnistu|reddedil|hata verir|ditolak",
    r"\bgagal|отклон|失败|失敗|拒绝|拒否|실패",
)
_FORBIDS = _any_of(
    r"\b(can't|can ?not|may not|must|never|unless|no \w+ (can|may))\b|\bat most once",
    r"\b(can|may) (only|be \w+ (\w+ )?only)",
    r"\bonly\b(?! (needed|required|used|relevant|appl\w+))[^.]{0,40}\b(can|may|if|while|when|once)\b",
    r"\b(darf|dürfen|muss|müssen)\b|\bne (peu|doi)\w+|\bdoit\b|\bno (se )?(pued|deb|admit)\w+|\bdebe\b",
    r"\bnon (può|possono|dev)|não (pode|deve)|\bs[oó]lo se (admite|permite|puede)",
)
_ADVICE = _any_of(r"\b(you|your|users?|assistant|agents?|should|use th\w+|call(ing)? (this|it)|this tool|please)\b")
_OPENS_WITH_A_REFUSAL = _any_of(r"\W*(it )?(is )?(fails|refuse[sd]|reject(s|ed)) (if|when|while|unless)\b")
# In "It removes the notes too, and fails if there are deals", the notes are no part of the refusal.
_END_OF_A_STATEMENT = _any_of(
    r"[.;](?:\s|$)|\n|,? (?:and|but) (?=(?:it |is ){0,2}(?:refus|reject|fail)\w* (?:if|wh|unless))"
)
_IS_ON = _any_of(r"\bis (switched |turned |still )?on(?= in\b|$)")
_BRIEF = 250
_TOLERATES = _any_of(
    r"\b(skip\w*|ignor\w+|passed over|no.?op|not an error|never fails|creat\w+ (it )?if|silently)\b",
    r"^\W*(?!no\b)\w+ (may|can) overlap|overlaps? (is|are) (allowed|permitted)",
)
UNKNOWN = _any_of(
    r"no such|unknown|(not|n't) (exist|found)|must (already )?exist|there is no",
    r"nicht (existiert|gibt)|existieren|n'existe pas|no existe|non esiste|não existe|debe existir",
    r"unbekannt|inconnu|desconocid|sconosciut|desconhecid",
)
_REPEATED = _any_of(
    r"\balready\b|\btwice\b|\bonce\b(?! (it|the|a|an|they)\b| \w+ed\b)|second time|\bduplicate|\btaken\b|\bin use\b",
    r"\bif (it|one|(the|that|a) name) exists\b",
    r"\b(bereits|schon|déjà|già|já|ya)\b|repetirse|una (sola )?(vez|volta)|nur einmal|une seule fois",
)
_ALREADY = _any_of(
    r"\b(?:already|bereits|schon|déjà|ya|già|já) (?:been |be |is |an? |est[áa] |è |foi |fue |été )?(\w+)"
)
_IS_THERE = _any_of(
    r"(exists?|taken|in|there|used?|uses|registered)$",
    r"(gibt|vorhanden|vergeben|belegt|pris|utilis|ocupad|usad|en$|em$|hay$|há$|exist|esist|registrad|cadastrad|present)",
)
OVERLAPS = _any_of(
    r"overlap|\bclash|double.book|on any of (those|these|the) (night|day)s",
    r"überschneid|chevauch|solap|superpon|sovrappo|sobrep|överlapp|重叠",
)
_IN_ORDER = _any_of(r"\b(after|before|earlier|later|preced\w+|nach|vor|avant|après|antes|después|posterior|anterior)\b")
_ITSELF = _any_of(
    r"^(?!.*\b(the|this|these) \w+ (itself|themselves)).*\b(itself|themselves)\b",
    # Two things that must be in the same project, or the same link twice, are other matters.
    r"^(?!.*\b(unless|only)\b).*\b(are|is|(not|never|n't|cannot) be|(not|never|n't|cannot) \w+ to) the same\b",
    r"\b(two different|must (be )?differ\w*)\b|verschieden|distint[oa]s|lui-même",
)
NOT_EMPTY = _any_of(
    r"\b(has|have|holds?|contains?|still|in use|empty|referenc\w+|used by|remain\w*)\b",
    r"\b(noch|leer|encore|vide|tiene|tenga|vací[oa]|ancora|vuot[oa]|houver|tiver)\b",
)
OVER_A_LIMIT = _any_of(
    r"\b(full|exceed\w*|capacity|limit|enough|insufficient|more than|reached|negative|below (0|zero))\b",
    r"\b(less than(?! \d)|overdra\w+|sold out|short|left|too (few|many|low|high|little)|cover\w*|lacks?)\b|\bmax",
    r"\b(voll|complet|llen[oa]|complet[oa]|pien[oa]|plazas|aforo|cupo|insuficiente|insuffisant|reicht)\b",
    r"onvoldoende|räcker|brakuje|nedostat|nestačí|riitä|yetersiz|tidak cukup|недостаточ|不足|부족",
)
BELOW_ZERO = _any_of(r"\b(go|fall|drop|become|make|take)\w* (\w+ ){0,2}(negative|below (0|zero))\b")
HELD_BY_ANOTHER = _any_of(
    r"\b(some(one|body) else|another( \w+)?) (already |currently )?(holds|has (already )?(claimed|taken|locked))",
    r"\b(held|claimed|taken|locked|owned) by (some(one|body) else|another|a different)",
)
ONLY_ITS_HOLDER = _any_of(
    r"\A(?![\s\S]*\b(force|expire|admin))[\s\S]*"
    r"\b(fails|refused) unless (this|the( same)?) \w+ (holds|owns|has claimed) it"
)
ANY_CASE = _any_of(
    r"case.?insensitiv|not case.?sensitive|(ignor\w+|regard(less of| to)|in any|whatever( its| the)?) (letter )?case",
    r"case (is ignored|does(n't| not) matter)|upper or lower|sin distinguir|klein\w*schreibung (ist egal|wird ignor)",
)
ADDS_UP = _any_of(
    r"on top of|\b(adds?|added) (\w+ ){0,3}to (the |any |what|those)\w* ?(\w+ )?(existing|already)|accumul"
)
GIVES_BACK = _any_of(
    r"\b(back|frees?|freeing|freed|releas\w+|refund\w*|restock\w*|revers\w+|no longer counts?|as if)\b",
    r"\b(frei|zurück|libère|libera|devuelve (el|la|los|las|su)s? (plaza|importe|saldo))\b",
)
AN_END = _any_of(r"done|complete|finish|clos|cancel|void|paid|settled|fixed|resolved|signed|archiv|reject|refund")
OF_BOTH = _any_of(r"\b(either|both)\b")
EVERY = _any_of(r"\b(all|every|whole|empt(y|ies)|alle|tou(s|tes)|tod[oa]s|tutt[ei])\b")
_TAKES_ALONG = _any_of(
    r"\b(?:and|with|including|plus) (?:all|its|every(?:thing)?|their|any|the|(?:removes \w+ )?from (?:all|every))\b"
    r"([^.;]*)",
    r"\b(?:samt|mitsamt|avec|ainsi que|et (?:tou\w+|ses)|con|y (?:tod\w+|sus)|insieme a|e (?:tutt\w+|le sue)|com)\b"
    r"([^.;]*)",
    r"\b(?:and un(?=block|link|assign)|[Oo]ther \w+ no longer )([^.;]*)",
)
_KEEPS = _any_of(r"\b(kept|keeps?|stay|remain|mov|reassign|unless|only)")
_OF_ANOTHER = _any_of(r"\b(if|while|when) (an?|any|its|another) \w+ (is|are) (still |not )?\w+")
_OF_THOSE_BEFORE = _any_of(
    r"\b(earlier|previous|preceding|prior|other|all( of)?( its| the)?) (?!status)\w+s (must|are|have)\b"
)
_DEMANDS = "unless|only|must be|not|n't|no longer|muss|müssen|doi(?:t|vent)|s[oó]lo|deben?|devem?"
_FINAL = _any_of(
    r"(?:^|[.;] )((?:\w+(?:, (?:and )?| and | or |/))*\w+) (?:\w+s )?(?:is|are) (?:final|terminal)(?! \w)([^.]*)"
)
_ADDING_ACTIONS = ("add", "create", "new", "insert")
_STEM_LENGTH = 4
_FILLERS = frozenset(
    {
        "with",
        "that",
        "this",
        "from",
        "their",
        "them",
        "fails",
        "manage",
        "the",
        "and",
        "its",
        "all",
        "any",
        "for",
        "not",
    }
    | {"has", "are", "can", "one", "may", "was", "add", "get", "set", "new"}
)


def refusals(form: Form, topic: re.Pattern[str] | None = None, slots: Iterable[Slot] | None = None) -> list[str]:
    """The sentences in which it says that it refuses something: of its description, and those of its arguments.

    In a long description, a "must" or a "never" is more often advice to the model than a rule that is enforced.
    """
    said = [
        form.operation.said,
        *dict.fromkeys(slot.field.prose for slot in (form.slots if slots is None else slots)),
    ]
    return [
        _IS_ON.sub("is enabled", sentence)
        for text in said
        for sentence in _END_OF_A_STATEMENT.split(text)
        if _REFUSES.search(sentence) or (len(text) <= _BRIEF and _FORBIDS.search(sentence))
        if len(sentence) <= _BRIEF / 2 and not _TOLERATES.search(sentence)
        if _OPENS_WITH_A_REFUSAL.match(sentence) or not _ADVICE.search(sentence)
        if (topic is None or topic.search(sentence)) and not _is_of_another_action(sentence, form.operation)
    ]


def _is_of_another_action(sentence: str, operation: Operation) -> bool:
    """As "a flag that is enabled can't be deleted" is for the action `edit`."""
    forbidden = re.search(r"(?i)\b(?:be|before (?:it is|being)) (\w+ed\b.*)", sentence)
    named = [own for own in operation.siblings if forbidden and mentions(forbidden[1], [own])]
    return bool(named and operation.action and operation.action[1] not in named)


def beginnings(*texts: str) -> set[str]:
    """Of their words, so that member matches memberships in any language."""
    long = (
        word
        for text in texts
        for word in words(without_accents(text))
        if len(word) >= _STEM_LENGTH - 1 and word not in _FILLERS
    )
    return {re.sub("(?<=..)(ing|ed|es|e|s)$", "", word)[:_STEM_LENGTH] for word in long}


def mentions(text: str, names: Iterable[str]) -> bool:
    return not beginnings(text).isdisjoint(beginnings(*names))


def adds_to(said: str, number: str, amount: Slot) -> bool:
    """As in "add tablets to the stock". A tool that adds a rating to a book may put it in the place of the last."""
    found = re.match(
        r"(?i)\W*(?:(?:add|deposit)\w* ([^.]*)\b(?:in)?to ([^.;,]*)|(?:increas|rais)\w+ ([^.;,]*) by\b)", said
    )
    # One that adds an entry to a log adds no amount to anything.
    is_of_the_amount = found and (found[3] or mentions(found[1], [amount.name, amount.field.prose]))
    return bool(
        found and is_of_the_amount and mentions(found[2] or found[3], [number]) and not mentions(number, [amount.name])
    )


def gives_back_after(operation: Operation, states: Collection[str]) -> bool:
    """As in "approved days go back to the balance", of a record that is in one of those states."""
    return any(GIVES_BACK.search(own) and mentions(own, states) for own in re.split(r"[.;]", operation.said))


def taken_along(deleter: Operation) -> str:
    """What a delete says that it also deletes."""
    found = _TAKES_ALONG.search(deleter.said)
    said = (found[1] or found[2] or found[3] or "") if found else ""
    return "" if _KEEPS.search(said) else said


def _exclusion(old: str, new: str) -> str:
    """A pattern for saying that nothing in the state `new` is meant, or only what is in the state `old`."""
    state, first = re.escape(new.removeprefix("not ")[:6]), re.escape(old) or "$^"
    if new.startswith("not "):
        return rf"(?i)^\w+ (all |only )?(the )?{state}|only {state}"
    excluded = (
        rf"\b{state}\w* (\w+ ){{0,3}}((are|is|do|does) ?(not|n't|never|left out|excluded|ignored|hidden|skipped))",
        rf"\b(exclud\w+|without|except|ignor\w+|leav\w+ out|not counting|(are|is) not|aren't) "
        rf"(\w+ (or |and )?)?{state}",
        rf"^\w+ (all |only )?(of )?(the )?{first} \w|\bonly (the )?{first} \w+ (are|count)",
    )
    return f"(?i){'|'.join(excluded)}"


def leaves_out(query: Operation, old: str, new: str) -> bool:
    return bool(re.search(_exclusion(old, new), query.said))


def clause_that_leaves_out(sentence: str, old: str, new: str) -> str:
    """Of a sentence about totals, as in "the cost of the open ones". Nothing if it has none."""
    of_the_first = rf"(?i)\b(cost|value|sum|total|amount) of (the |all )?{re.escape(old) or '$^'} (?!and\b|or\b)\w"
    clauses = re.split(r"[,:]", sentence.strip())
    for before, clause in zip(["", *clauses], clauses, strict=False):
        # Only the first clause is the opening of the sentence.
        if re.search(_exclusion(old, new), f", {clause}" if before else clause) or re.search(of_the_first, clause):
            # In "and outstanding_cost, the cost of…", it explains the name before it.
            return f"{before} {clause}" if re.search(r"_\w+$", before) else clause
    return ""


def is_unconditional(refusal: str) -> bool:
    """Not one for only some of a record's entries, such as the open ones or one that it quotes.

    One that a switch overrides is.
    """
    return not re.search(
        r"(?i)\s['\"`]\w+['\"`]|\b(open|active|pending|unpaid|future|upcoming|outstanding|current|un\w+ed|non.\w+)\b",
        refusal,
    )


def takes_only_what_exists(operation: Operation) -> bool:
    """As in "update an existing subscriber", said of this very action, with no word of creating one."""
    clauses = re.split(r"[.;,:]", operation.said)
    is_of_all = not operation.action or not any(own in _ADDING_ACTIONS for own in operation.siblings)
    own = (
        clause for clause in clauses if is_of_all or mentions(clause, [operation.action[1] if operation.action else ""])
    )
    is_said = any(
        re.search(r"(?i)\ban existing \w", clause) and not re.search(r"(?i)\bor\b.*\bnew\b|\bnew\b.*\bor\b", clause)
        for clause in own
    )
    has_another_case = re.search(r"(?i)creat|upsert|missing|otherwise|automatic|\bif\b", f"{operation.said}")
    return is_said and not (has_another_case or hints.may_upsert(operation))


def keeps_the_others(operation: Operation) -> bool:
    return bool(re.search(r"(?i)\b(keep\w*|kept|stays?|remain\w*|merg\w+|one|a single)\b", operation.said))


def is_inclusive(query: Operation, bound: str) -> bool:
    said = (own for own in re.split(r"[.;]", query.said) if field_hints.INCLUSIVE.search(own))
    return any(bound in own or re.search(r"(?i)\bboth\b|inclusive", own) for own in said)


def needs_two_things(form: Form) -> bool:
    return bool(refusals(form, _ITSELF) or re.search(r"(?i)two (different|distinct)", form.operation.said))


def puts_in_order(form: Form, start: Slot, end: Slot) -> bool:
    """Whether it says that the end can't come first. That both must be after today says nothing of it."""
    for sentence in refusals(form, _IN_ORDER):
        named = [
            slot for slot in (start, end) if slot.field.words[0] in sentence.lower() or sentence in slot.field.prose
        ]
        if len(named) == 2 and not (sentence in start.field.prose and sentence in end.field.prose):
            return True
    return bool(
        re.search(rf"(?i)\b(after|not before|later than) (the )?{re.escape(start.field.words[0])}", end.field.prose)
    )


def refuses_a_repeat(form: Form, outcomes: Iterable[str]) -> bool:
    """In "fails if it is already closed", that state must be what the call itself brings about."""
    own = [repr(form.operation), *outcomes, *(slot.name for slot in form.required[1:])]
    for sentence in refusals(form, _REPEATED):
        # What is said of a tool as a whole is no promise of each of its actions.
        if form.operation.action and sentence not in form.operation.own_part and not hints.adds(form.operation):
            continue
        already = _ALREADY.search(sentence)
        is_its_own = not already or bool(_IS_THERE.match(already[1])) or mentions(already[1], own)
        is_its_own |= hints.adds(form.operation) and bool(re.search(r"(?i)already has (the same|that|this) ", sentence))
        # Any timer that is running includes the one that the same call has started.
        any_one = re.search(r"(?i)\b(?:an?|another) (\w+) is already", sentence)
        is_its_own |= bool(any_one and form.operation.verb == "start" and mentions(any_one[1], form.operation.nouns))
        if is_its_own and not re.search(
            r"(?i)\d|\bmax|limit|\bfull\b|unless|\bonce\b.*\b(cannot|can't|no)\b", sentence
        ):
            return True
    return False


def _pattern_for(state: str) -> str:
    word = re.escape(state.removeprefix("not ").replace("_", " "))
    return rf"(?:not |in|un|non-?){word}\b" if state.startswith("not ") else rf"{word}(?:e?s)?\b"


def forbids(form: Form, old: str, new: str) -> bool:
    """Whether it says that it refuses a record in the state `new`, or takes only one in the state `old`."""
    demands = rf"\b(?:{_DEMANDS})\W+(?:\w+\W+){{0,4}}?"
    for sentence in (own.replace("_", " ") for own in refusals(form, slots=())):
        # "Deletes it unless it is locked" says when it fails, and "fails unless it is open" when it doesn't.
        opening, _, condition = sentence.partition(" unless ")
        if condition and not (_REFUSES.search(opening) or _FORBIDS.search(opening)):
            sentence = f"fails if {condition}"
        sentence = "" if _OF_THOSE_BEFORE.search(sentence) else _OF_ANOTHER.sub("", sentence)
        if re.search(rf"(?i)\b{_pattern_for(new)}", sentence) and not re.search(
            f"(?i){demands}{_pattern_for(new)}", sentence
        ):
            return True
        is_demanded = old and re.search(rf"(?i){demands}{_pattern_for(old)}(?! or|,)", sentence)
        # "An adopted lesson must be retired first" asks nothing of the others.
        is_of_all = not re.match(r"(?i)\W*an? \w+ed \w+ must\b", sentence)
        if is_demanded and is_of_all and not re.search(rf"(?i)\b{_pattern_for(new)}| or {_pattern_for(old)}", sentence):
            return True
    opening = re.split(r"[.;:]", form.operation.said)[0]
    state = _pattern_for(old)
    takes_only = rf"(?i)^\w+( \w+){{0,4}} (an?|one) ({state}( (?!or\b)\w|$)|\w+ in {state}(?! or))"
    takes_only += rf"(?<!(as|to) a {re.escape(old)})"
    # "Cancel a queued job or stop a running one" is for more than one state.
    names_another = re.search(r"(?i)\bor (\w+ )?an? \w+ one\b", opening)
    return bool(old and old not in form.operation.nouns and re.search(takes_only, opening) and not names_another)


def is_final(operation: Operation, state: str) -> bool:
    """As in "Shipped and cancelled are final". Any more of that sentence must say that there is no way on."""
    said = re.sub("['\"`]", "", operation.said)
    found = _FINAL.search(said)
    has_a_way_back = re.search(r"(?i)re-?open|unless|except|force", said)
    is_plain = found and (not found[2] or re.search(r"(?i)\b(no|not|never|cannot|can't)\b", found[2]))
    return bool(found and is_plain and state in re.findall(r"\w+", found[1].lower()) and not has_a_way_back)


def ends(step: Operation, other: Operation, state: str) -> bool:
    """Whether a step to that state says that what the other does is over, as in "it then takes no more bids".

    What a tool with several actions says is of the one that brings about the state which it names.
    """
    if step.action and not re.search(rf"(?i)\b{_pattern_for(state)}", step.said):
        return False
    found = re.search(
        r"(?i)\b(?:no (?:more|further|new)|can(?:not|'t| no longer) be|ends? the|stops? (?:taking|accepting)) (\w+)",
        step.said,
    )
    return bool(
        found and len(step.said) <= _BRIEF and mentions(found[1], [repr(other).partition("=")[2] or other.name])
    )
