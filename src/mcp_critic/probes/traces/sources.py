"""Guesses at where the values of an operation's slots come from, likeliest first. Experiments then decide."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from mcp_critic.analysis.entries import document_of
from mcp_critic.model.values import scalars
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.records import Key, Reference
from mcp_critic.probes.state.references import key_options, points_at
from mcp_critic.probes.state.slots import Slot, stem_of
from mcp_critic.probes.traces.commands import Command, Source
from mcp_critic.probes.traces.facts import is_a_key
from mcp_critic.probes.traces.trace import Done

_MOST_A_SLOT = 3
_MOST_SLOTS = 5
_MOST_SEEDED = 4


@dataclass
class Guesser:
    """Knows one call of each command, and the values that the server came with."""

    samples: dict[Command, Done] = field(default_factory=dict)
    _seeded: dict[str, tuple[Any, ...]] = field(default_factory=dict)

    def learn_seeded(self, result: Result) -> None:
        """Of a list that an empty server shows: each member that differs from item to item."""
        columns: dict[str, list[Any]] = {}
        for location, value in scalars(document_of(result.reply)):
            names = [step for step in location if isinstance(step, str)]
            if names and len(names) < len(location) and type(value) in (str, int):
                columns.setdefault(names[-1], []).append(value)
        for name, values in columns.items():
            if len({*values}) == len(values) and (isinstance(values[0], str) or is_a_key(name)):
                stem = stem_of(name)
                for key in (stem, *(f"{noun}_{stem}" for noun in stem_of(result.call.tool).split("_"))):
                    self._seeded.setdefault(key, tuple(values[:_MOST_SEEDED]))

    def source_of(self, wanted: Reference) -> Source:
        return Source(next((own for own in self.samples if own.kind is wanted.kind), None), wanted.key)

    def ways(self, form: Form, known: Mapping[Slot, Source], after: Command | None) -> Iterator[dict[Slot, Source]]:
        """`known` have been seen to work. `after` is the command whose names are meant, if it has any that fit."""
        slots = [slot for slot in form.slots if slot.is_required or form.operation.action or slot in known]
        options = {slot: self._options(form, slot, known, after) for slot in slots}
        open_slots = [slot for slot in slots if options[slot] != [None]][:_MOST_SLOTS]
        ranks = itertools.product(*(range(len(options[slot])) for slot in open_slots))
        for rank in sorted(ranks, key=sum):
            chosen = ((slot, options[slot][nth]) for slot, nth in zip(open_slots, rank, strict=True))
            yield {slot: source for slot, source in chosen if source}

    def _options(
        self, form: Form, slot: Slot, known: Mapping[Slot, Source], after: Command | None
    ) -> list[Source | None]:
        """None stands for a new value."""
        if slot in known:
            return [known[slot]]
        if slot.shape in ("flag", "choice") or slot.field.words[0] == "new":
            return [None]
        found = [
            *(self._given_to(after, slot) if after else ()),
            *self._in_replies(form, slot),
            *self._of_records(form, slot),
            *([Source(None, seeded=self._seeded[slot.stem])] if slot.stem in self._seeded else ()),
        ]
        options: list[Source | None] = [*dict.fromkeys(found)][:_MOST_A_SLOT]
        if options and slot.field.is_reference:
            return options
        # What the server came with may be used up, so a value of its own must be known as that.
        if known and not after and options and slot.plain not in self._seeded.get(slot.stem, ()):
            return [None, *options]
        return [*options, None, *([] if options or known else self._of_any_record(form, slot))]

    def _of_any_record(self, form: Form, slot: Slot) -> list[Source]:
        """For a slot whose name tells nothing. It is tried only after a new value has been refused."""
        records = [sample.record for sample in self.samples.values() if sample.record]
        fitting = (wanted for _, wanted in key_options(form, slot, records) if wanted.key in wanted.kind.keys[:1])
        is_an_amount = slot.shape == "number" and not any(slot.stem in record.kind.used for record in records)
        return (
            []
            if slot.takes_lines or is_an_amount or not slot.is_required
            else [*map(self.source_of, fitting)][:_MOST_A_SLOT]
        )

    def _given_to(self, command: Command, slot: Slot) -> Iterator[Source]:
        """A name, a code or a date that it made up or took from the server. Not an amount, nor the text to store."""
        named = (own for own in self.samples[command].values if own.stem == slot.stem)
        is_a_name = slot.shape != "number" and (not slot.takes_lines or hints.deletes(slot.field.operation))
        if is_a_name and (own := next(named, None)):
            source = command.sources.get(own)
            yield source if source and source.command else Source(command, f"given {slot.stem}")

    def _in_replies(self, form: Form, slot: Slot) -> Iterator[Source]:
        """What a command that creates no record handed out, such as the number of an order."""
        for command, sample in self.samples.items() if is_a_key(slot.name) else ():
            sent = {str(value.value if isinstance(value, Key) else value) for value in sample.values.values()}
            sent |= {own.stem for own in sample.values}
            is_its_noun = command.operation.nouns & {*slot.field.words, *form.operation.nouns}
            for name, key in sample.keys.items() if command.kind is None else ():
                if key.is_unguessable and str(key.value) in sent:
                    continue
                is_a_word = name.startswith("word") and any(map(str.isdigit, str(key.value)))
                is_named_so = key.stem == slot.stem and not is_a_word
                is_bare = key.stem == "id" and is_its_noun and not (is_a_word and str(key.value) in sent)
                if key.call and not name.startswith("given ") and key.stem not in sent and (is_named_so or is_bare):
                    yield Source(command, name)

    def _of_records(self, form: Form, slot: Slot) -> Iterator[Source]:
        records = [sample.record for sample in self.samples.values() if sample.record]
        for _, wanted in sorted(key_options(form, slot, records), key=lambda option: -option[0]):
            key = next(record for record in records if record.kind is wanted.kind).keys[wanted.key]
            is_named_so = key.stem == slot.stem and not slot.takes_lines
            if not key.is_inherited and (is_named_so or slot.field.is_reference or points_at(slot, wanted.kind, form)):
                yield self.source_of(wanted)
