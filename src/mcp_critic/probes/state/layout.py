"""What has been learned of a server's records: their kinds, and what shows and changes them."""

from copy import deepcopy
from dataclasses import dataclass, field

from mcp_critic.probes.state import hints
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.records import (
    Kind,
    Reference,
)
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Reader


@dataclass(eq=False)
class Mutator:
    """An operation that takes a record's key, and changes or removes something."""

    form: Form
    kind: Kind
    keys: dict[Slot, Reference]
    """The first names its target."""
    is_sure: bool
    """Whether more than a small number, which a record of any kind may have, ties it to that kind."""
    removes: bool = False
    has_effect: bool = False
    writes_a_file: bool = False
    after: "Mutator | None" = None
    """What a record must have been through first."""
    works_with: list[Slot] = field(default_factory=list)
    """The fields with which it was seen to have an effect."""

    def __repr__(self) -> str:
        return f"{self.form} ({'removes' if self.removes else 'changes' if self.has_effect else 'takes'} {self.kind})"

    @property
    def fields(self) -> list[Slot]:
        return [slot for slot in self.form.slots if slot not in self.keys and not self.kind.is_scoped_by(slot)]

    @property
    def is_an_editor(self) -> bool:
        """By its verb, by a promise to keep the rest, or since several of the record's fields are optional in it."""
        operation = self.form.operation
        own = [slot for slot in self.form.optional if with_stem(self.kind.fields, slot.stem)]
        is_like_one = len(own) > 1 or hints.keeps_the_rest(operation)
        return hints.edits(operation) or (is_like_one and not (operation.action or self.removes))

    @property
    def text_edits(self) -> list[tuple[Slot, Slot]]:
        """Each slot that sets one of a record's single texts, with the slot by which that text was created."""
        texts = (own for own in self.kind.form.slots if own.shape == "text" and not own.is_in_a_list)
        return [(slot, own) for own in texts if (slot := with_stem(self.fields, own.stem)) and slot.shape == "text"]


@dataclass
class Layout:
    """What has been learned of a server's records."""

    forms: list[Form]
    kinds: list[Kind] = field(default_factory=list)
    readers: list[Reader] = field(default_factory=list)
    consumers: list[Reader] = field(default_factory=list)
    """Readers that show a record only once, and so are no witnesses."""
    mutators: list[Mutator] = field(default_factory=list)
    replacers: list[Kind] = field(default_factory=list)
    """Operations that say they add, but whose second record took the place of the first."""
    confirmations: set[str] = field(default_factory=set)
    """The wordings of the replies to calls that were seen to have an effect."""

    def copy(self) -> "Layout":
        """For a strand, whose experiments learn more of the forms. Operations and slots never change."""
        users: list[Kind | Reader | Mutator] = [
            *self.kinds,
            *self.replacers,
            *self.readers,
            *self.consumers,
            *self.mutators,
        ]
        forms = [*self.forms, *(user.form for user in users)]
        return deepcopy(self, {id(own): own for form in forms for own in (form.operation, *form.slots)})

    def keeps_the_past(self, form: Form) -> bool:
        """Whether it shows a history. An activity or a version that other tools create and delete is a record."""
        others = [own.operation for own in self.forms if own.operation.resource == form.operation.resource]
        is_of_records = any(map(hints.adds, others)) and any(map(hints.deletes, others))
        return hints.keeps_the_past(form.operation) and not is_of_records

    def reads_the_past(self, form: Form) -> bool:
        return self.keeps_the_past(form) and hints.says_it_reads(form.operation)

    def may_be_a_choice(self, slot: Slot) -> bool:
        """A text with a word for its default and no description may be one of a few, with that word for any other."""
        namesakes = [own for form in self.forms for own in form.slots if own.name == slot.name and not own.field.prose]
        has_a_word = any(isinstance(own.default, str) and own.default.isalpha() for own in namesakes)
        return slot.shape == "text" and has_a_word and not slot.field.prose

    def takes_an_id(self, kind: Kind) -> bool:
        """Whether some operation takes such a record by a key that the server made up."""
        taken = [*(own.keys for own in self.readers), *(own.keys for own in self.mutators if own.has_effect)]
        return any(own.kind is kind and own.key in kind.generated_keys for keys in taken for own in keys.values())
