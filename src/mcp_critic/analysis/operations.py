"""What a tool does, as far as its definition tells."""

from functools import cached_property
from itertools import takewhile

from mcp_critic.analysis import verbs
from mcp_critic.analysis.action_parts import Parts, split_by_action
from mcp_critic.analysis.fields import Field
from mcp_critic.analysis.prose import choices_in, headings_in, line_about
from mcp_critic.analysis.schemas import referenced
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.names import singular, words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location, table
from mcp_critic.model.vocabulary import JsonObject

_READ_CHARS = 4000
_PREPOSITIONS = frozenset({"to", "from", "by", "in", "into", "for", "with", "of", "on"})
_SAYS_IT_EDITS = lazy(r"(?i)(update|change|edit|set)s? (an?|the) ")
_FILLERS = frozenset({"all", "new", "a", "an", "the", "my", "one", "many", "tool", "by", "id"})
_DIAGNOSING = frozenset({"error", "errors", "log", "logs", "check", "health", "diagnose", "test", "validate", "lint"})
_MOST_ACTIONS = 40
_MILLISECONDS = lazy(r"(?i)\b(ms|millis\w*)\b")


class Operation:
    """A tool, or one action of a tool, with its verb, its resource and its fields. Each is worked out once."""

    def __init__(self, tool: JsonObject, action: tuple[str, str] | None = None) -> None:
        self.tool = tool
        self.action = action
        """The argument that selects it and that argument's value, such as ("action", "delete")."""
        self.name: str = tool["name"]
        self.description = description(tool)
        self.schema = table(tool, "inputSchema")
        self._fields: dict[Location, Field] = {}

    def __repr__(self) -> str:
        return f"{self.name}({'='.join(self.action)})" if self.action else self.name

    @cached_property
    def actions(self) -> dict[tuple[str, str], "Operation"]:
        """The operations that an argument such as `action` chooses between, where their values name a verb."""
        return {choice: action for choice, action in self.every_action.items() if verbs.named_verb(choice[1])}

    @cached_property
    def every_action(self) -> dict[tuple[str, str], "Operation"]:
        """As `actions`, whatever their values are."""
        # To a calculator, "add" is no write.
        return {} if self.action or self.is_read_only else self._choices_of_action()

    @cached_property
    def ways_to_read(self) -> list["Operation"]:
        """The actions of a tool that is annotated read-only, if one of them is named like a read."""
        actions = self._choices_of_action() if self.claims_read_only and not self.action else {}
        return [*actions.values()] if any(verbs.named_phase(value) == Phase.READ for _, value in actions) else []

    def _choices_of_action(self) -> dict[tuple[str, str], "Operation"]:
        for name, schema in table(self.schema, "properties").items():
            schema = table(schema)
            values = table(referenced(self.schema, schema["$ref"]) if "$ref" in schema else schema).get("enum")
            if values is None and words(name)[-1:] in (["action"], ["operation"], ["op"]):
                values = self._actions_in_prose(name, schema)
            if isinstance(values, list) and not verbs.ACTION_FIELDS.isdisjoint(words(name)[-1:]):
                named = [value for value in values[:_MOST_ACTIONS] if isinstance(value, str)]
                return {(name, value): Operation(self.tool, (name, value)) for value in named}
        return {}

    def _actions_in_prose(self, name: str, schema: JsonObject) -> list[str] | None:
        """Where no enum lists them. Two must be verbs that we know, so that a calculator's operations aren't."""
        headings = [word for word in headings_in(self.description) if word not in table(self.schema, "properties")]
        lists = (choices_in(said_of(name, schema, self.tool)), headings)
        return next((own for own in lists if len([*filter(verbs.named_verb, own)]) > 1), None)

    @cached_property
    def parts(self) -> dict[str, str]:
        """What its tool's description says of each action. Nothing for a tool itself."""
        return self._split.by_action

    @cached_property
    def said(self) -> str:
        """Its description. For one of a tool's actions, its own part and the one that is for all."""
        return " ".join(filter(None, [self._split.general, self.own_part]))

    @property
    def own_part(self) -> str:
        return self.parts.get(self.action[1], "") if self.action else ""

    @cached_property
    def siblings(self) -> tuple[str, ...]:
        """For an action, the names of all its tool's actions."""
        return tuple(action for _, action in Operation(self.tool)._choices_of_action()) if self.action else ()

    @property
    def _split(self) -> Parts:
        return split_by_action(self.description, self.siblings) if self.siblings else Parts(self.description, {})

    def performed_by(self, arguments: JsonObject) -> "Operation":
        """The action that `arguments` choose, or else the tool itself."""
        return next((action for (name, value), action in self.actions.items() if arguments.get(name) == value), self)

    @cached_property
    def _verb_phrase(self) -> str:
        if not self.action:
            phrase = verbs.verb_phrase(self.name, self.description)
            # To describe a thing may be to set its description.
            is_an_edit = hint(self.tool, "readOnlyHint") is False and _SAYS_IT_EDITS.match(self.description)
            return "update" if is_an_edit and verbs.named_phase(phrase) == Phase.READ else phrase
        # Beside `unread`, `read` is a state to set.
        is_a_state = self.action[1] in ("read", "unread") and {"read", "unread"} <= {*self.siblings}
        return f"mark {self.action[1]}" if is_a_state and not self.claims_read_only else self.action[1]

    @cached_property
    def verb(self) -> str | None:
        return verbs.named_verb(self._verb_phrase)

    @cached_property
    def phase(self) -> Phase:
        """By its verb. Without one it is taken to update, unless it is annotated read-only."""
        named = verbs.named_phase(self._verb_phrase)
        if self.claims_read_only and (named is None or self.action or verbs.may_be_a_noun(self.verb)):
            return Phase.READ
        return Phase.UPDATE if named is None else named

    @cached_property
    def nouns(self) -> frozenset[str]:
        """The rest of its name, in the singular."""
        return frozenset(map(singular, self._words_besides_verb)) - _FILLERS - _PREPOSITIONS

    @cached_property
    def resource(self) -> frozenset[str]:
        """The words for what it works on. In add_tasks_to_request, that is the task."""
        before_preposition = takewhile(lambda word: word not in _PREPOSITIONS, self._words_besides_verb)
        return frozenset(map(singular, before_preposition)) - _FILLERS - _PREPOSITIONS

    @cached_property
    def _words_besides_verb(self) -> list[str]:
        action = words(self.action[1]) if self.action else []
        return [
            word for word in (*action, *words(self.name)) if word != self.verb and not (action and word == "manage")
        ]

    @property
    def claims_read_only(self) -> bool:
        return hint(self.tool, "readOnlyHint") is True

    @property
    def claims_idempotence(self) -> bool:
        """On a tool that also creates records, one annotation for all its actions says nothing of each."""
        return hint(self.tool, "idempotentHint") is True and "create" not in map(verbs.named_verb, self.siblings)

    @cached_property
    def is_read_only(self) -> bool:
        """Annotated so and not named like a write; or, with no annotation, clearly named like a read."""
        if hint(self.tool, "readOnlyHint") is None and hint(self.tool, "destructiveHint") is not True:
            return verbs.is_clearly_a_read(self._verb_phrase, self.description)
        return self.claims_read_only and verbs.named_phase(self._verb_phrase) in (Phase.READ, None)

    @cached_property
    def is_meant_to_wait(self) -> bool:
        return verbs.is_named_for_waiting(self.name)

    def own_timeout(self, arguments: JsonObject) -> float:
        """For how many seconds a call may wait, by an argument for that or by its default. Otherwise 0."""
        seconds = [0.0]
        for name, schema in table(self.schema, "properties").items():
            value = arguments.get(name, table(schema).get("default"))
            if "timeout" in words(name) and isinstance(value, int | float):
                is_in_ms = _MILLISECONDS.search(" ".join([*words(name), description(table(schema))]))
                seconds.append(min(value, 10**9) / (1000 if is_in_ms else 1))
        return max(seconds)

    @cached_property
    def reports_on_errors(self) -> bool:
        """Whether an error is what it may be asked for."""
        return not _DIAGNOSING.isdisjoint(words(self.name))

    @property
    def needs_task_support(self) -> bool:
        return table(self.tool, "execution").get("taskSupport") == "required"

    def field(self, location: Location, schema: JsonObject, kind: str, prose: str, siblings: tuple[str, ...]) -> Field:
        """The field at `location`. It is read anew only if another branch of a union has changed it."""
        field = Field(self, location, schema, kind, prose, siblings)
        if self._fields.get(location) != field:
            self._fields[location] = field
        return self._fields[location]


class Operations(dict[str, Operation]):
    """A server's operations, by tool name. A name that it doesn't list gives one of which only that is known."""

    @classmethod
    def of(cls, tools: dict[str, JsonObject]) -> "Operations":
        return cls({name: Operation(tool) for name, tool in tools.items()})

    def __missing__(self, name: str) -> Operation:
        return Operation({"name": name})


def description(definition: JsonObject) -> str:
    """The description of a tool or a schema, and only as much as is worth searching."""
    text = definition.get("description")
    return text[:_READ_CHARS] if isinstance(text, str) else ""


def said_of(field: str, schema: JsonObject, tool: JsonObject) -> str:
    """The field's description, or else its line in a docstring."""
    return description(schema) or line_about(field, description(tool))


def hint(tool: JsonObject, name: str) -> object:
    """The value of one of a tool's annotations."""
    return table(tool, "annotations").get(name)
