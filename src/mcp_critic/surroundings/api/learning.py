"""Improving a made-up reply from what the server says of it."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from mcp_critic.analysis.output import telling_line
from mcp_critic.debug import log
from mcp_critic.model.names import words
from mcp_critic.model.text import one_line
from mcp_critic.model.values import Location, table
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.model.web import ApiRequest
from mcp_critic.surroundings.api.complaints import (
    Complaint,
    complaints_in,
    takes_text_for_an_object,
    unreadable_names,
    wanted_as_a_list,
)
from mcp_critic.surroundings.api.drafts import Envelope, Member, asks_for_many, envelopes_for
from mcp_critic.surroundings.api.endpoints import Drafts, Endpoint, Members, endpoint_of
from mcp_critic.surroundings.api.samples import WORD, Kind, is_plural, kind_by_name, sample, snake_case
from mcp_critic.surroundings.api.source import landmarks_of

_KINDS_IN_TURN: tuple[Kind, ...] = ("string", "number", "object", "array", "boolean", "null")
_OTHER_LISTS = ("records", "entries", "members", "list", "rows", "content", "elements", "objects")
_OWN_LISTS = (("items",), ("results",), ("values",))
_EXPRESSIONS_AT_ONCE = 4
_TRIES_FOR_ONE_NAME = 2
_MOST_MEMBERS = 400
_MOST_REQUESTS = 3


@dataclass
class _Trail:
    """What has been tried for one endpoint."""

    envelopes: list[Envelope]
    """Those that are left."""
    members: list[tuple[Location, Member]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    has_tried_flags: bool = False
    has_tried_lists: bool = False
    has_tried_unpacked: bool = False
    guessed: set[Location] = field(default_factory=set)
    """The members that came from the code, and that no validator asked for."""


class Search:
    """One search for replies that a call accepts. It changes the drafts, and puts them back if it fails."""

    def __init__(self, drafts: Drafts, tool: JsonObject) -> None:
        self._drafts = drafts
        self._tool = tool
        self._before = dict(drafts.current)
        self._trails: dict[Endpoint, _Trail] = {}
        self._said: list[str] = []

    def improve(self, requests: Sequence[ApiRequest], said: Sequence[str], logged: str = "") -> bool:
        """Change a draft for the next try. False if there is nothing left to try."""
        made_up = [request for request in requests if not (request.scripted or request.signs_in)]
        # The last reply is the likeliest to be at fault, unless several were asked for at once.
        latest = list({endpoint_of(request, self._tool): request for request in reversed(made_up)}.values())
        # What it logs can come late, and be about the try before.
        said = [*said, logged] if not (complaints_in(said) or unreadable_names(said)) else said
        complaints, is_repeated = complaints_in(said), list(said[:1]) == self._said
        self._said = list(said[:1])
        if log.isEnabledFor(logging.DEBUG):
            log.debug("it said of our reply: %s", one_line(telling_line(said[0]), 300))
        suspects = latest[:_MOST_REQUESTS]
        if "undefined" in said[0] and not unreadable_names(said) and any(map(self._add_unpacked, suspects[:1])):
            return True
        if complaints and sum(self._mend(request, complaints) for request in suspects[: None if is_repeated else 1]):
            return True
        if (names := unreadable_names(said)) and sum(self._follow_code(request, names, said) for request in suspects):
            return True
        if takes_text_for_an_object(said) and sum(map(self._make_objects, suspects)):
            return True
        if sum(self._follow_message(request, said[0]) for request in suspects[: None if is_repeated else 1]):
            return True
        return any(
            self._other_status(request, said[0])
            or self._set_flags(request)
            or self._add_lists(request, said[0])
            or self._next_envelope(request)
            for request in suspects
        )

    def give(self, request: ApiRequest, body: Any) -> None:
        """Answer the request with just that at the next try."""
        self._trail(request)
        draft = self._drafts.draft_for(request, self._tool)
        self._drafts.current[endpoint_of(request, self._tool)] = replace(draft, whole=body)

    def succeed(self, requests: Sequence[ApiRequest]) -> None:
        for request in requests:
            self._drafts.keep(request, self._tool)

    def give_up(self) -> None:
        for endpoint in self._trails:
            self._drafts.current.pop(endpoint, None)
            if endpoint in self._before:
                self._drafts.current[endpoint] = self._before[endpoint]

    def _trail(self, request: ApiRequest) -> _Trail:
        endpoint = endpoint_of(request, self._tool)
        if endpoint not in self._trails:
            first = self._drafts.draft_for(request, self._tool).envelope
            self._trails[endpoint] = _Trail([other for other in envelopes_for(request, self._tool) if other != first])
        return self._trails[endpoint]

    def _change(
        self, request: ApiRequest, members: Mapping[Location, Member], envelope: Envelope | None = None
    ) -> bool:
        draft, trail = self._drafts.draft_for(request, self._tool), self._trail(request)
        trail.members += members.items()
        kept = {place: member for place, member in draft.members.items() if not (envelope and place in trail.guessed)}
        changed = replace(draft, envelope=envelope or draft.envelope, members={**kept, **members}, whole=None)
        if changed == draft or len(changed.members) > _MOST_MEMBERS:
            return False
        log.debug(
            "reply to %s %s: %s",
            request.method,
            request.pattern,
            envelope or {place: member.kind for place, member in islice(members.items(), 8)},
        )
        self._drafts.current[endpoint_of(request, self._tool)] = changed
        return True

    def _mend(self, request: ApiRequest, complaints: list[Complaint]) -> bool:
        trail, members = self._trail(request), Members()
        for complaint in complaints:
            # The index of an item is no part of a record.
            place = complaint.place[1:] if complaint.place[:1] == (0,) else complaint.place
            place = self._through_lists(request, place)
            if not place:
                wanted: Envelope = "list" if complaint.wanted in (Member("array"), Member("records")) else "wrapped"
                return wanted in trail.envelopes and self._next_envelope(request, wanted)
            untried = (option for option in self._options(place, complaint) if (place, option) not in trail.members)
            # A type that a validator names is right, also if it has been tried and given up by mistake.
            if member := next(untried, complaint.wanted):
                members |= dict.fromkeys(self._places(request, place) if complaint.is_anywhere else [place], member)
        return self._change(request, members)

    def _through_lists(self, request: ApiRequest, place: Location) -> Location:
        """Go's decoder leaves the index out of a place within a list."""
        members, whole = self._drafts.draft_for(request, self._tool).members, tuple[str | int, ...]()
        for step in place:
            is_list = members.get(whole) == Member("records") or (whole not in members and whole in _OWN_LISTS)
            whole = (*whole, 0, step) if is_list and step != 0 else (*whole, step)
        return whole

    def _places(self, request: ApiRequest, place: Location) -> list[Location]:
        """Wherever a member of that name could be meant."""
        known = self._drafts.draft_for(request, self._tool).members.items()
        holders = [(), *(holder for holder, member in known if member.kind == "object" and holder[-1] != place[-1])]
        return [(*holder, name) for holder in holders[:5] for name in (place[-1], snake_case(str(place[-1])))]

    def _options(self, place: Location, complaint: Complaint) -> Iterator[Member]:
        if complaint.wanted:
            yield complaint.wanted
            return
        if known := self._drafts.known.get(place[-1]):
            yield known
        yield from map(Member, (kind_by_name(str(place[-1])), *_KINDS_IN_TURN))

    def _follow_code(self, request: ApiRequest, names: list[str], said: Sequence[str]) -> bool:
        trail, members = self._trail(request), Members()
        for name in names:
            if trail.names.count(name) >= _TRIES_FOR_ONE_NAME:
                continue
            trail.names.append(name)
            found = self._drafts.source.members_with(name, self._landmarks(request))
            new = (each for each in found if any(item not in trail.members for item in each.items()))
            for each in islice(new, _EXPRESSIONS_AT_ONCE):
                members = each | members
            guess = Member("object" if trail.names.count(name) > 1 else kind_by_name(name))
            if wanted_as_a_list(name, said):
                members = {(name,): Member("records")} | members
            members = members or dict.fromkeys(self._places(request, (name,)), guess)
        trail.guessed |= members.keys() - self._drafts.draft_for(request, self._tool).members.keys()
        return self._change(request, members)

    def _add_unpacked(self, request: ApiRequest) -> bool:
        """Once, for a tool that passes on a member which our reply lacks, and so can't say which."""
        trail, members = self._trail(request), Members()
        if trail.has_tried_unpacked:
            return False
        trail.has_tried_unpacked = True
        for each in islice(self._drafts.source.members_unpacked(self._landmarks(request)), _EXPRESSIONS_AT_ONCE):
            members = each | members
        # What a record has by itself is left as it is.
        usual = table(self._drafts.draft_for(request, self._tool).body(request, self._tool, {}, is_past_the_end=False))
        new = {place: member for place, member in members.items() if place[0] not in usual}
        trail.guessed |= new.keys()
        return bool(new) and self._change(request, new)

    def _make_objects(self, request: ApiRequest) -> bool:
        """Of the member that was guessed last, or else of those that are a word in some APIs and a thing in others."""
        trail = self._trail(request)
        guessed = [place for place, member in trail.members if place in trail.guessed and member.kind == "string"]
        for places in (
            [place for place in guessed if place[-1] == guessed[-1][-1]],
            [("status",), ("state",), ("type",)],
        ):
            if new := {place: Member("object") for place in places if (place, Member("object")) not in trail.members}:
                return self._change(request, new)
        return False

    def _follow_message(self, request: ApiRequest, message: str) -> bool:
        trail, members = self._trail(request), Members()
        for each in self._drafts.source.members_checked_before(message, self._landmarks(request)):
            members = each | members
        members = members or self._drafts.source.members_of_schema_at(request.pattern)
        trail.guessed |= {place for place, member in members.items() if place[0] == "data" and member.kind == "string"}
        # It dislikes the address that we gave the thing. An account's own often has a subdomain.
        if sample("url", host=request.host) in message:
            members["url",] = Member("fixed", f"https://{WORD}.{request.host}/")
        return self._change(
            request, {place: member for place, member in members.items() if (place, member) not in trail.members}
        )

    def _other_status(self, request: ApiRequest, message: str) -> bool:
        """A client that is generated from a specification takes only the status that is in there."""
        draft = self._drafts.draft_for(request, self._tool)
        statuses = (200, 201, 202, 204) if request.method == "POST" else (200, 204, 202)
        is_named = re.search(rf"(?i)status\D{{0,12}}{draft.status}\b", message[:300])
        if request.method == "GET" or not is_named or draft.status not in statuses[:-1]:
            return False
        self._trail(request)
        other = statuses[statuses.index(draft.status) + 1]
        self._drafts.current[endpoint_of(request, self._tool)] = replace(draft, status=other)
        return True

    def _set_flags(self, request: ApiRequest) -> bool:
        trail, members = self._trail(request), Members()
        if not trail.has_tried_flags:
            trail.has_tried_flags = True
            # Half of all APIs have texts for ids, and few clients say that this is what they miss.
            members["id",] = self._drafts.draft_for(request, self._tool).members.get(("id",), Member("string"))
            for each in islice(self._drafts.source.flags(self._landmarks(request)), _EXPRESSIONS_AT_ONCE):
                members = each | members
        return self._change(request, members)

    def _add_lists(self, request: ApiRequest, message: str) -> bool:
        """Under other usual names, and under each plural in the complaint and the path."""
        trail = self._trail(request)
        if trail.has_tried_lists or not asks_for_many(request) or request.graphql:
            return False
        trail.has_tried_lists = True
        named = [word for word in words(f"{request.pattern} {telling_line(message)[:200]}") if is_plural(word)]
        members: Members = {(name,): Member("records") for name in (*named[:4], *_OTHER_LISTS)}
        trail.guessed |= members.keys()
        return self._change(request, members)

    def _next_envelope(self, request: ApiRequest, wanted: Envelope | None = None) -> bool:
        trail = self._trail(request)
        if not trail.envelopes:
            return False
        trail.envelopes.remove(envelope := wanted or trail.envelopes[0])
        trail.names.clear()
        trail.members = [item for item in trail.members if item[0] not in trail.guessed]
        return self._change(request, {}, envelope)

    def _landmarks(self, request: ApiRequest) -> list[str]:
        return landmarks_of(str(self._tool.get("name", "")), request.pattern)
