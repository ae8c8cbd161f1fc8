"""Clues from a traceback, and from the tool call at which a symptom shows."""

import ast
from collections.abc import Iterator
from itertools import takewhile

from evalkit.core.diagnosis.clues.scene import Clue, Scene
from evalkit.core.diagnosis.contrast import Fact
from evalkit.core.diagnosis.evidence import Steps, arguments
from evalkit.core.diagnosis.source import Line, first
from evalkit.core.diagnosis.symptoms import CHOICES
from evalkit.core.diagnosis.values import stems, telling, values
from evalkit.core.graders.checks.tool_errors import failure_of
from evalkit.records.trace import ToolCall


def in_traceback(scene: Scene) -> Iterator[Clue]:
    source, trial = scene.source, scene.steps.trial
    frames = source.frames(trial.error or "")
    if trial.ended_by == "timeout":
        yield Clue("loop", first([*map(source.loop, frames), *frames]))
    elif frames:
        on_purpose = isinstance(source.statement(frames[0]), ast.Raise)
        yield Clue("raised", frames[0], 0.5 if on_purpose else 1)
        yield Clue("handler", first(map(source.handler, frames[1:])), 1 if on_purpose else 0.5)
        yield Clue("caller", first(frames[1:]))


def behind_call(scene: Scene) -> Iterator[Clue]:
    (symptom, call), steps, source = scene.sign, scene.steps, scene.source
    if call is None:
        return
    callers, tool = steps.callers(call), source.tool(call.name)
    before = list(takewhile(lambda event: source.owner(event.line) != tool, scene.trail.events))
    if before and symptom.kind in ("wrong_argument", "unwanted_call"):
        earlier = {source.owner(event.line) for event in before}
        yield from (Clue("later", owner) for owner in scene.trail.functions if owner not in earlier)
    raised = first(source.frames(str(steps.attribute(call, "exception.stacktrace") or "")))
    if raised and not isinstance(source.statement(raised), ast.Raise):
        yield Clue("raised", raised, 2 if symptom.kind == "hidden_error" else 1)
    elif symptom.kind == "tool_error" and not steps.uses_model:
        yield Clue("provokes", first(callers))
    if symptom.kind == "hidden_error" and not _model_saw_failure(steps, call):
        yield Clue("hides", first([*map(source.handler, callers), *callers]))
    elif steps.uses_model:
        return
    elif symptom.kind in ("repeated_call", "late_call"):
        yield Clue("repeats", first(callers))
    elif symptom.kind == "wrong_argument":
        given = values(arguments(call).get(symptom.name))
        makers = (event.line for event in before if event.is_result and given and given <= event.values)
        yield Clue("argument", first([*makers, *callers]))


def in_prompt(scene: Scene) -> Iterator[Clue]:
    """A model answers for its choices and its own words, but less so for what it may have been told wrongly."""
    (symptom, call), steps, mismatch = scene.sign, scene.steps, scene.mismatch
    if not steps.uses_model:
        return
    line, told = _prompt_line(scene), values(steps.said("tool") or [call.result for call in steps.calls])
    yield Clue("prompt", line)
    if call and symptom.kind == "wrong_argument":
        yield Clue("model_chose", line, not values(arguments(call).get(symptom.name)) <= told - steps.asked)
    elif call and symptom.kind == "hidden_error":
        yield Clue("model_chose", line, _model_saw_failure(steps, call))
    else:
        yield Clue("model_chose", line, symptom.kind in CHOICES)
    tools = filter(None, map(scene.source.tool, steps.route))
    yield Clue("model_ventured", line, any(not scene.contrast.passing[Fact("called", tool)] for tool in tools))
    passed_in = values([call.arguments for call in steps.calls]) - steps.asked
    yield Clue("model_made_up", line, bool(passed_in & (mismatch.unwanted | mismatch.missaid)))
    last_words = "".join(steps.said("assistant")[-1:]).strip()
    if steps.trial.ended_by == "answer" and last_words in ("", steps.trial.text.strip()):
        yield Clue("model_knew", line, not steps.calls or (bool(mismatch.lost) and telling(mismatch.lost) <= told))


def _prompt_line(scene: Scene) -> Line | None:
    """Of the prompts that the model was given, the line that has most in common with the failure."""
    (_, call), steps, source = scene.sign, scene.steps, scene.source
    system, prompts = " ".join(steps.said("system", call.agent if call else None)), source.profile.prompts
    used = [prompt for prompt in prompts if prompt.text.strip()[:40] in system] or prompts
    lines = [Line(p.file, number) for p in used for number in range(p.line, (p.end_line or p.line) + 1)]
    usual = stems([peer.trail.steps.trial.case.prompt for peer in scene.peers if not scene.twins])
    unusual = stems([steps.trial.case.prompt, steps.reasons]) - usual
    return max(lines, key=lambda line: len(unusual & stems(source.text(line))), default=None)


def _model_saw_failure(steps: Steps, call: ToolCall) -> bool:
    """Whether a tool's failure was passed on to a model. With no messages recorded, assume that it was."""
    told, words = steps.said("tool"), values(failure_of(call))
    return steps.uses_model and (not told or any(len(words & values(text)) > len(words) / 2 for text in told))
