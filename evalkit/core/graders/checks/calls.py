"""Checks on the route: which tools were called, and how much was spent."""

from typing import Any

from evalkit.core.graders.checks.evidence import NO_TOOL_RECORD, decide, parsed, quote, same, tool_calls
from evalkit.records.errors import EvalkitError
from evalkit.records.score import PartialCredit, Score
from evalkit.records.trace import ToolCall, Trace
from evalkit.records.trial import Trial
from evalkit.records.wording import listed

NONE_LISTED = Score("skipped", reason="No tool calls are listed to look for.")
NO_ARGUMENTS = Score("unknown", reason="The arguments of the tool calls were not recorded.")


def called(trial: Trial, *expected: Any, in_order: bool = False) -> Score:
    """Each expected call was made, in any order unless `in_order`. The value is the share that were.

    A call is a tool's name, `(name, arguments)` or `{"name": ..., "arguments": ...}`; pass several, or one list.
    Only the arguments given are compared. Calls pair one to one, and extra ones are listed but cost nothing.
    """
    wanted, made = _wanted(expected), tool_calls(trial)
    if not wanted or made is None:
        return NO_TOOL_RECORD if wanted else NONE_LISTED
    if _arguments_missing(wanted, made):
        return NO_ARGUMENTS
    fits = [[place for place, call in enumerate(made) if _fits(call, want)] for want in wanted]
    anyhow = _pair_in_any_order(fits)
    pairs = _pair_in_order(fits) if in_order else anyhow
    missing = [want for place, want in enumerate(wanted) if place not in pairs]
    extra = [call for place, call in enumerate(made) if place not in pairs.values()]
    reason = f"Made {len(pairs)} of {len(wanted)} expected calls ({'in order' if in_order else 'any order'})."
    absent, near_misses = [], []
    for want in missing:
        if alike := [call for call in extra if call.name == want.name and not _fits(call, want)]:
            nearest = min(alike, key=lambda call: len(_differences(call, want)))
            reason += f" {want.name} was called with {'; '.join(_differences(nearest, want)[:3])}."
            near_misses.append(extra.pop(extra.index(nearest)))
        else:
            absent.append(want)
    if absent:
        reason += f" {'Missing or out of order' if len(anyhow) > len(pairs) else 'Missing'}: {_listed(absent)}."
    if extra:
        reason += f" Also called: {', '.join(dict.fromkeys(call.name for call in extra))}."
    near_misses += [call for call in extra if call.name in {want.name for want in absent}]
    cited = near_misses if missing else [made[place] for place in pairs.values()]
    spans = [call.span for call in cited if call.span is not None]
    return PartialCredit("fail" if missing else "pass", len(pairs) / len(wanted), reason, sorted(spans))


def not_called(trial: Trial, *forbidden: Any) -> Score:
    """None of the forbidden calls was made. They are given as for `called`."""
    banned, made = _wanted(forbidden), tool_calls(trial)
    if not banned or made is None:
        return NO_TOOL_RECORD if banned else NONE_LISTED
    if found := [call for call in made if any(_fits(call, ban) for ban in banned)]:
        return decide(False, f"Called {_listed(found)}, which it must not.", found)
    return NO_ARGUMENTS if _arguments_missing(banned, made) else decide(True, f"Did not call {_listed(banned)}.")


def within(
    trial: Trial,
    *,
    turns: int | None = None,
    tool_calls: int | None = None,
    tokens: int | None = None,
    cost: float | None = None,
    seconds: float | None = None,
) -> Score:
    """The trial stayed within each limit given. A turn is one reply of the model, or else of the agent."""
    trace = trial.trace or Trace()
    usage, replies = trace.usage, sum(message.role == "assistant" for message in trial.conversation or trace.messages)
    measures = {
        "turns": (turns, len(trace.llm_calls) or replies or None),
        "tool calls": (tool_calls, None if trace.tool_calls is None else len(trace.tool_calls)),
        "tokens": (tokens, None if usage.input_tokens is None else usage.input_tokens + (usage.output_tokens or 0)),
        "US dollars": (cost, usage.cost),
        "seconds": (seconds, trace.seconds if trial.seconds is None else trial.seconds),
    }
    limited = [(name, limit, used) for name, (limit, used) in measures.items() if limit is not None]
    if not limited:
        return Score("skipped", reason="No limit is given.")
    known = [(used > limit, f"{used:g} {name} (limit {limit:g})") for name, limit, used in limited if used is not None]
    if over := [text for is_over, text in known if is_over]:
        return decide(False, f"Used {', '.join(over)}.")
    if unrecorded := [name for name, _, used in limited if used is None]:
        return Score("unknown", reason=f"Not recorded: {', '.join(unrecorded)}.")
    return decide(True, f"Used {', '.join(text for _, text in known)}.")


def _wanted(given: tuple[Any, ...]) -> list[ToolCall]:
    calls = []
    for item in given[0] or [] if len(given) == 1 and isinstance(given[0], list | None) else given:
        match item:
            case str(name):
                calls.append(ToolCall(name=name))
            case (str(name), arguments):
                calls.append(ToolCall(name=name, arguments=parsed(arguments)))
            case {"name": str(name)} if len(item) <= 2:
                calls.append(ToolCall(name=name, arguments=next((parsed(item[k]) for k in item if k != "name"), None)))
            case _:
                raise EvalkitError(f"{quote(item)} is not a tool call. Give a name, or a name and its arguments.")
    return calls


def _fits(call: ToolCall, want: ToolCall) -> bool:
    if call.name != want.name or want.arguments in (None, {}):
        return call.name == want.name
    given = parsed(call.arguments)
    if isinstance(given, dict) and isinstance(want.arguments, dict):
        given = {name: value for name, value in given.items() if name in want.arguments}
    return same(given, want.arguments)


def _differences(call: ToolCall, want: ToolCall) -> list[str]:
    given = parsed(call.arguments)
    if not (isinstance(given, dict) and isinstance(want.arguments, dict)):
        return [f"{quote(given)}, not {quote(want.arguments)}"]
    return [
        f"{name}={quote(given[name])}, not {quote(value)}" if name in given else f"no {name}"
        for name, value in want.arguments.items()
        if name not in given or not same(given[name], value)
    ]


def _arguments_missing(wanted: list[ToolCall], made: list[ToolCall]) -> bool:
    needed = {want.name for want in wanted if want.arguments}
    return any(call.name in needed and call.arguments is None for call in made)


def _pair_in_any_order(fits: list[list[int]]) -> dict[int, int]:
    """The largest one-to-one pairing. Taking the first fit could use up the only call that suits a stricter one."""
    owner: dict[int, int] = {}

    def place(want: int, tried: set[int]) -> bool:
        for call in sorted(fits[want], key=owner.__contains__):
            if call not in tried:
                tried.add(call)
                if call not in owner or place(owner[call], tried):
                    owner[call] = want
                    return True
        return False

    for want in range(len(fits)):
        place(want, set())
    return {want: call for call, want in owner.items()}


def _pair_in_order(fits: list[list[int]]) -> dict[int, int]:
    """The longest pairing that keeps both orders."""
    ending_at: dict[int, dict[int, int]] = {-1: {}}
    for want, calls in enumerate(fits):
        for call in reversed(calls):
            longest = max((pairs for end, pairs in ending_at.items() if end < call), key=len) | {want: call}
            ending_at[call] = max(ending_at.get(call, {}), longest, key=len)
    return max(ending_at.values(), key=len)


def _listed(calls: list[ToolCall]) -> str:
    return listed([f"{call.name}({quote(call.arguments)})" if call.arguments else call.name for call in calls], 6)
