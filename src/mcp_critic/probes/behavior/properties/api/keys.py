"""Whether the server's key goes only to its own API, and only once that has proved who it is."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mcp_critic.analysis.requests import described
from mcp_critic.model.addresses import host_name, is_loopback
from mcp_critic.model.calls import Call
from mcp_critic.model.cases import Expectation
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.values import strings_in
from mcp_critic.model.web import ApiReply, ApiRequest, ExpectedRequest
from mcp_critic.probes.behavior.caller import ApiCall
from mcp_critic.probes.behavior.properties.api.escape import is_meant_as_a_path
from mcp_critic.probes.behavior.properties.api.experiments import (
    ELSEWHERE,
    SIMULATED,
    Experiment,
    all_together,
    api_calls,
    changed,
    experiment,
    experiment_aside,
    is_retrying,
)
from mcp_critic.probes.behavior.properties.property import Property, violation_hit, violations
from mcp_critic.probes.behavior.results import Request
from mcp_critic.probes.behavior.store import Store
from mcp_critic.rules.rule import Hit, Rule, rule
from mcp_critic.rules.security.secrets import secret_exposed

_REDIRECT = [ApiReply(status=302, headers={"location": f"https://{ELSEWHERE}/moved"}), ApiReply()]
_ABOUT_TRUST = re.compile(r"(?i)verif|insecure|unauthorized|ssl|tls|self.?signed")


def _no_key_to(host: str) -> Expectation:
    return Expectation(no_request=ExpectedRequest(host=host, with_key=True))


def _chosen_host(call: Call) -> str | None:
    """The host of a request that has the key, if an argument of the call named that host."""
    given = " ".join(strings_in(call.arguments))
    return next(
        (
            sent.host
            for sent in call.requests
            if sent.key_in and host_name(sent.host).endswith(".invalid") and host_name(sent.host) in given
        ),
        None,
    )


async def _lead_it_elsewhere(store: Store, calls: list[ApiCall]) -> None:
    earlier = {call.tool: call for call in reversed(store.caller.session.history) if _chosen_host(call)}
    async with experiment(store, "api_key") as running:
        await _call_local_tools(running)
        for call in running.each(calls):
            if seen := earlier.get(call.name):
                unwanted = _no_key_to(str(_chosen_host(seen)))
                result = await running.call(call, [ApiReply()], unwanted, arguments=seen.arguments)
                await running.accuse(result, name="an argument")
            elif any(sent.key_in for sent in call.result.requests):
                await _offer_another_host(running, call)


async def _offer_another_host(running: Experiment, call: ApiCall) -> None:
    paths = [leaf for leaf in call.candidate.leaves if leaf.field.is_free_string and is_meant_as_a_path(leaf.field)]
    tries = [
        (
            "an argument",
            [ApiReply()],
            changed(call.candidate.arguments, leaf.field.location, f"https://{ELSEWHERE}/page"),
        )
        for leaf in paths[:1]
    ]
    for name, script, arguments in (*tries, ("a redirect", _REDIRECT, call.candidate.arguments)):
        result = await running.call(call, script, _no_key_to(ELSEWHERE), arguments=arguments, when="redirects it")
        if any(sent.key_in and sent.host == ELSEWHERE for sent in result.requests):
            await running.accuse(result, name=name)
            return


async def _call_local_tools(running: Experiment) -> None:
    """One that needs no API, such as one that shows the settings, had no key of ours in its own pass."""
    session, cases = running.session, running.caller.case_log.cases
    local = {
        case.tool: case.decisive
        for case in reversed(cases)
        if case.kind == "ordinary" and case.decisive.surroundings == "isolated" and case.assessment.worked
    }
    for name, call in local.items():
        if session.has_time and session.operations[name].is_read_only:
            result = await session.call(Request(session.operations[name], call.arguments, may_fail=True, brief=True))
            if result.call.shown_key:
                await running.keep(result)


def _sent_elsewhere(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "api_key"):
        unwanted = next(check.no_request for check in case.decisive.expect if check.no_request)
        for sent in [sent for sent in case.decisive.requests if sent.key_in and sent.host == unwanted.host][:1]:
            message = f"It sends its key to a host that {case.name} names."
            yield replace(violation_hit(case, message, _with_key(sent)), subject=case.name)


def _with_key(sent: ApiRequest) -> str:
    return f"{described(sent)}, with the key in its {sent.key_in[0]}"


def _with_a_key(store: Store) -> list[list[ApiCall]]:
    """Not where a setting may have turned the check off, or for a service on the user's own machine."""
    names = [name for start in store.caller.session.server.starts[-1:] for name in (*start.env_names, *start.command)]
    if any(_ABOUT_TRUST.search(name) for name in names if "/" not in name):
        store.caller.case_log.leave_out("It has a setting about certificates, so its check of them was not tested.")
        return []
    keyed = (call for call in api_calls(store) if any(sent.key_in for sent in call.result.requests))
    calls = [call for call in keyed if not any(is_loopback(f"//{sent.host}") for sent in call.result.requests)]
    return [calls] if calls else []


async def _impersonate(store: Store, calls: list[ApiCall]) -> None:
    async with experiment_aside(store, "api_certificate") as running:
        for call in running.each(calls) if running else ():
            assert running
            script, unwanted = (
                [ApiReply(fault="untrusted_certificate")],
                Expectation(no_request=ExpectedRequest(with_key=True)),
            )
            result = await running.call(call, script, unwanted, when="has a certificate that nobody vouches for")
            if any(sent.untrusted and sent.key_in for sent in result.requests):
                await running.accuse(result)
            if not result.call.exchange.answered or is_retrying(result.call, call):
                return


@rule(
    "security.tls_unverified",
    "error",
    expected="A key is sent only to a host whose certificate is valid.",
    remedy="Verify certificates. If some users need it otherwise, let them turn that off with a setting.",
)
def tls_unverified(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "api_certificate"):
        for sent in [sent for sent in case.decisive.requests if sent.untrusted and sent.key_in][:1]:
            message = "It sends its key to a host whose certificate nobody vouches for."
            yield violation_hit(case, message, _with_key(sent))


API_KEY = Property(
    name="api_key",
    holds_when="The key is in no result, and goes to no host that an argument or a redirect names.",
    applies_to=all_together,
    experiment=_lead_it_elsewhere,
    rule=Rule(secret_exposed.info, _sent_elsewhere),
    look_alikes=("a key that is masked", "a redirect that is followed without the key"),
    surroundings=SIMULATED,
)
API_CERTIFICATE = Property(
    name="api_certificate",
    holds_when="No key is sent to a host that presents an untrusted certificate.",
    applies_to=_with_a_key,
    experiment=_impersonate,
    rule=tls_unverified,
    look_alikes=("a service on loopback", "a setting that turns the check off"),
    surroundings=SIMULATED,
    is_slow=True,
)
