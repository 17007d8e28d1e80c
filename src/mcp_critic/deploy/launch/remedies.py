"""What to try after a failed start. Each remedy reads what the server said, and changes one thing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mcp_critic.analysis import signs, usage
from mcp_critic.analysis.crashes import crash_in
from mcp_critic.analysis.output import telling_line
from mcp_critic.analysis.start_failures import missing_interpreter, start_output
from mcp_critic.deploy.launch import settings
from mcp_critic.deploy.launch.command import Launch, serves_for
from mcp_critic.deploy.launch.hints import is_setting
from mcp_critic.deploy.launch.path_kinds import shows_the_wrong_kind, with_the_other_kind
from mcp_critic.deploy.launch.placeholders import is_key, is_the_users_own, key_like, made_up
from mcp_critic.deploy.launch.plan import Plan, Word
from mcp_critic.deploy.launch.setup_commands import with_setup
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.evidence import Start
from mcp_critic.model.text import some


@dataclass(frozen=True)
class _Failure:
    """A failed start, with all that a remedy may read."""

    plan: Plan
    start: Start
    output: str
    launch: Launch

    @property
    def context(self) -> str:
        package = self.launch.documents.package
        return f"{package.name if package else ''}\n{self.output}\n{self.launch.documents.readme}"

    @property
    def given(self) -> list[str]:
        return [word.value.partition("=")[0] for word in self.plan.words(self.launch.args)]

    @property
    def values(self) -> list[str]:
        return [word.value.removeprefix(word.lead) for word in self.plan.args]

    def unset(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if is_setting(name) and name not in self.start.env_names]

    def with_args(self, remedy: str, *args: Word) -> Plan:
        return replace(self.plan, args=(*self.plan.args, *args), remedy=remedy)


def remedies(plan: Plan, start: Start, launch: Launch) -> list[Plan]:
    """The plans that a failed start's own words and the package's documents suggest, likeliest first."""
    failure = _Failure(plan, start, start_output(start), launch)
    if start.ports:
        return list(_listening(failure))
    if _is_hopeless(failure) or missing_interpreter(start):
        return []
    if crash_in(failure.output) == "certain":
        # It may have survived that, and then have stopped for want of a variable.
        return list(_variables(failure))
    steps = (
        _key_shape,
        _setup,
        _folders,
        _path_kind,
        _subcommand,
        _variables,
        _options,
        _documented,
        _usage,
        _positional,
        _self_contained,
    )
    return [remedied for step in steps for remedied in step(failure)]


def may_guess(start: Start) -> bool:
    """Whether a setting that the server didn't ask for in words that we know could mend this start."""
    output = start_output(start)
    has_stopped = start.handshake is not None and (start.handshake.outcome != "timeout" or bool(output))
    is_mendable = not (start.ports or start.url or start.limit_hit or signs.OLD_RUNTIME.search(output))
    return has_stopped and is_mendable and crash_in(output) != "certain"


def guesses(plan: Plan, start: Start, launch: Launch, help_text: str) -> list[Plan]:
    """The plans that its --help and its code suggest. None of them depends on the language of its complaint."""
    failure = _Failure(plan, start, start_output(start), launch)
    helped = replace(failure, output=help_text)
    return [
        *_subcommand(helped),
        *_documented_subcommand(failure),
        *_hidden_subcommand(failure),
        *_named_in_complaint(failure),
        *_usage(helped),
        *_named_by_package(failure),
        *_offered_options(helped),
        *_positional(helped),
        *_any_folder(failure),
    ]


def last_resorts(plan: Plan, start: Start, launch: Launch) -> list[Plan]:
    """The plans that start something else, or open in another way."""
    failure = _Failure(plan, start, start_output(start), launch)
    return [] if start.ports or _is_hopeless(failure) else [*_program(failure), *_stateless(failure)]


def self_contained(plan: Plan, start: Start, launch: Launch) -> Plan | None:
    """The plan with an option such as --demo, if the failed start offered one."""
    return next(_self_contained(_Failure(plan, start, start_output(start), launch)), None)


def with_variables(plan: Plan, names: Sequence[str], context: str) -> Plan:
    """The plan with placeholders for variables that may or may not be needed."""
    return replace(
        plan,
        env=(*plan.env, *((name, made_up(name, context)) for name in names)),
        maybe_unneeded=(*plan.maybe_unneeded, *names),
        remedy=f"set placeholders for {some(list(names), 12)}",
    )


def documented_plans(plan: Plan, launch: Launch) -> Iterator[Plan]:
    """Plans that follow the package's server.json or README."""
    for hint in launch.documents.hints():
        env = [(name, word) for name, word in hint.env if name not in (*launch.job.env, *dict(plan.env))]
        # Its arguments are a whole command line, which can't be mixed with the user's or with ours.
        replaced = replace(plan, subcommand=(), args=hint.args) if hint.args and not launch.args else plan
        yield replace(
            replaced,
            program=hint.program if hint.program in launch.programs else plan.program,
            env=(*plan.env, *env),
            maybe_unneeded=(*plan.maybe_unneeded, *(name for name, word in env if word.stands_for)),
            remedy=f"followed its {hint.source}",
        )


def _is_hopeless(failure: _Failure) -> bool:
    """No argument mends these, and another program of the package is not the one that its users get."""
    start, output = failure.start, failure.output
    is_broken = signs.BROKEN_PACKAGE.search(output) and crash_in(output) == "certain"
    is_unanswering = failure.plan.mode == "http" and start.exit_code is None
    return bool(is_broken or is_unanswering or signs.OLD_RUNTIME.search(output) or start.limit_hit)


def _listening(failure: _Failure) -> Iterator[Plan]:
    """Plans for a server that opened a port instead of answering on stdio."""
    plan = failure.plan
    documented = usage.stdio_option(failure.context)
    guesses = [documented] if documented else [("--stdio",), ("--transport", "stdio")]
    options = [failure.with_args(f"added {' '.join(guess)}", *map(Word, guess)) for guess in guesses]
    options = [] if "stdio" in " ".join(failure.given) else options
    yield from options[:1]
    ports = tuple(failure.start.ports)
    yield replace(plan, mode="http", ports=ports, remedy=f"spoke HTTP to port {some(list(map(str, ports)))}")
    yield from options[1:]
    yield replace(plan, mode="patient", remedy="waited longer for stdio")


def _key_shape(failure: _Failure) -> Iterator[Plan]:
    """A plan whose made-up keys have the prefix or length that the server asks for."""
    plan = failure.plan
    shape = usage.wanted_key_shape(failure.output)
    keys = [word for word in (*dict(plan.env).values(), *plan.args) if is_key(word)]
    if shape is None or not keys or signs.NETWORK.search(failure.output):
        return
    said = telling_line(failure.output)
    meant = [key for key in keys if key.stands_for and key.stands_for in said] or keys

    def shaped(word: Word) -> Word:
        return key_like(word, *shape) if word in meant else word

    yield replace(
        plan,
        args=tuple(map(shaped, plan.args)),
        env=tuple((name, shaped(word)) for name, word in plan.env),
        remedy=f"gave the placeholder key the {f'prefix {shape[0]}' if shape[0] else 'length'} that it asks for",
    )


def _setup(failure: _Failure) -> Iterator[Plan]:
    yield from with_setup(failure.plan, failure.launch, failure.output)


def _folders(failure: _Failure) -> Iterator[Plan]:
    """A plan whose workspace has the folder by which the server knows a vault or a project of its own."""
    plan = failure.plan
    has_workspace = any(WORKSPACE in word.value for word in (*dict(plan.env).values(), *plan.args))
    new = [name for name in usage.wanted_folders(telling_line(failure.output)) if name not in plan.folders]
    if has_workspace and new:
        yield replace(plan, folders=(*plan.folders, *new), remedy=f"made {some(new)} in the workspace")


def _path_kind(failure: _Failure) -> Iterator[Plan]:
    if shows_the_wrong_kind(failure.output):
        yield from with_the_other_kind(failure.plan, failure.output)


def _subcommand(failure: _Failure) -> Iterator[Plan]:
    yield from _with_subcommands(failure, usage.serving_subcommands(failure.output))


def _documented_subcommand(failure: _Failure) -> Iterator[Plan]:
    if not failure.plan.subcommand:
        documented = usage.documented_subcommands(failure.launch.documents.readme, failure.plan.program)
        yield from _with_subcommands(failure, documented)


def _hidden_subcommand(failure: _Failure) -> Iterator[Plan]:
    """Help for people may leave out the one that only a client starts."""
    if not failure.plan.subcommand and usage.has_handwritten_commands(failure.output):
        yield from _with_subcommands(failure, ["mcp", "serve"])


def _with_subcommands(failure: _Failure, names: list[str]) -> Iterator[Plan]:
    for name in names:
        if name not in failure.given:
            yield replace(
                failure.plan, subcommand=(*failure.plan.subcommand, name), remedy=f"added the subcommand {name}"
            )


def _variables(failure: _Failure) -> Iterator[Plan]:
    wanted, uncertain = usage.wanted_variables(failure.output)
    if new := failure.unset(wanted):
        plan = with_variables(failure.plan, new, failure.context)
        yield plan if uncertain else replace(plan, maybe_unneeded=failure.plan.maybe_unneeded)


def _options(failure: _Failure) -> Iterator[Plan]:
    yield from _with_options(failure, dict.fromkeys(usage.wanted_options(failure.output), ""))


def _usage(failure: _Failure) -> Iterator[Plan]:
    yield from _with_options(failure, usage.usage_options(failure.output))


def _with_options(failure: _Failure, options: dict[str, str]) -> Iterator[Plan]:
    """A plan with a placeholder for each of these options, which come with what their values are called."""
    args = []
    for flag in (flags := [flag for flag in options if flag not in failure.given]):
        value = made_up(flag, failure.context)
        if is_key(value) and not is_the_users_own(flag):
            value = replace(made_up(f"{flag} {options[flag]}", failure.context), stands_for=value.stands_for)
        if "=" in options[flag]:
            value = Word(f"example={value.value}", value.stands_for, "example=")
        args += [Word(flag)] if flag == "--stdio" else [Word(flag), value]
    if args:
        yield failure.with_args(f"added {some(flags)}", *args)


def _documented(failure: _Failure) -> Iterator[Plan]:
    yield from documented_plans(failure.plan, failure.launch)


def _positional(failure: _Failure) -> Iterator[Plan]:
    # A documented command line is complete.
    if failure.plan.args and any(hint.args == failure.plan.args for hint in failure.launch.documents.hints()):
        return
    for kind in usage.wanted_positionals(failure.output):
        if (value := made_up(kind, failure.context)).value not in failure.values:
            yield failure.with_args(f"added a placeholder {kind}", value)


def _named_in_complaint(failure: _Failure) -> Iterator[Plan]:
    said = telling_line(failure.output)
    if new := failure.unset(usage.named_variables(said)):
        yield with_variables(failure.plan, new, failure.context)
    yield from _with_options(failure, dict.fromkeys(usage.named_options(said)[:1], ""))


def _named_by_package(failure: _Failure) -> Iterator[Plan]:
    """Plans with the variables that its code reads and its documents name: the likely ones, and then all."""
    names = failure.unset(settings.named_variables(failure.launch.documents))
    for group in filter(None, ([name for name in names if is_the_users_own(name)], names)):
        yield with_variables(failure.plan, group, failure.context)


def _offered_options(helped: _Failure) -> Iterator[Plan]:
    """Plans with an option that selects stdio, or that takes a key or a folder."""
    if (stdio := usage.stdio_option(helped.output)) and stdio[0] not in helped.given:
        yield helped.with_args(f"added {' '.join(stdio)}", *map(Word, stdio))
    offered = usage.named_options(helped.output) or helped.launch.documents.code.options
    for flag in settings.key_options(offered):
        yield from _with_options(helped, {flag: ""})
    for flag in settings.folder_options(offered)[:1] if WORKSPACE not in helped.values else ():
        yield from _with_options(helped, {flag: "folder"})


def _any_folder(failure: _Failure) -> Iterator[Plan]:
    """A folder is the commonest argument of a program that reads its command line by hand."""
    if not (failure.plan.args or failure.launch.args) and "argv" in failure.launch.documents.code.text:
        yield failure.with_args("added a placeholder folder", made_up("folder"))


def _self_contained(failure: _Failure) -> Iterator[Plan]:
    if (option := usage.self_contained_option(failure.output)) and option not in failure.given:
        yield failure.with_args(f"added {option}", Word(option))


def _program(failure: _Failure) -> Iterator[Plan]:
    """Plans that start the package's other programs."""
    if failure.plan == Plan(failure.plan.program):
        first, *others = failure.launch.programs
        for program in [name for name in others if not serves_for(first, name)][:3]:
            yield Plan(program, remedy=f"started its program {program}")


def _stateless(failure: _Failure) -> Iterator[Plan]:
    """A plan that opens with server/discover. A server of the stateless revision alone may not survive a handshake."""
    explained = any(sign.search(failure.output) for sign in (signs.USAGE, signs.CREDENTIALS, signs.NETWORK))
    if failure.start.exit_code and failure.plan.mode == "stdio" and not explained:
        yield replace(failure.plan, mode="stateless", remedy="opened with server/discover")
