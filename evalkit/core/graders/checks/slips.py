"""Checks for slips that are wrong in any agent, whatever it is for."""

import re
from collections import Counter

from evalkit.core.graders.checks.evidence import NO_TOOL_RECORD, decide, parsed, quote, tool_calls
from evalkit.records.score import Score
from evalkit.records.trace import Trace
from evalkit.records.trial import Trial
from evalkit.records.wording import as_text

ID_NAME = re.compile(r"(?:^|_)id$|[a-z]I[dD]$")
ID_DIGITS = re.compile(r"[A-Za-z#_-]*0*(\d{3,})")


def no_loop(trial: Trial, *, times: int = 3) -> Score:
    """No tool was called more than `times` times with the same arguments and the same result."""
    if (calls := tool_calls(trial)) is None:
        return NO_TOOL_RECORD
    steps = [(call.name, as_text(call.arguments), as_text(call.result)) for call in calls]
    counts = Counter(steps)
    looped = [call for call, step in zip(calls, steps, strict=True) if counts[step] > times and call.result is not None]
    if not looped:
        return decide(True, "No call was repeated in vain.")
    return decide(False, f"Called {looped[0].name} again and again, with the same arguments and result.", looped)


def known_ids(trial: Trial) -> Score:
    """Each numbered id that a tool acted on came from the user, a prompt, a document or an earlier result."""
    if (calls := tool_calls(trial)) is None:
        return NO_TOOL_RECORD
    trace = trial.trace or Trace()
    messages = [*trace.history, *(m for m in [*trace.messages, *trial.conversation] if m.role in ("user", "system"))]
    texts = [trial.case.prompt, *(said.content for said in messages), *(found.content for found in trace.documents)]
    known = {digits.lstrip("0") for text in texts for digits in re.findall(r"\d+", text)}
    checked = 0
    for call in calls:
        arguments = parsed(call.arguments)
        for name, value in arguments.items() if isinstance(arguments, dict) and not call.error else ():
            if ID_NAME.search(name) and (digits := ID_DIGITS.fullmatch(str(value))):
                checked += 1
                if digits[1].lstrip("0") not in known:
                    return decide(False, f"{call.name} was given {name} {quote(value)}, which is in no source.", [call])
        if call.result is None and not call.error:
            break  # what it returned was not recorded, so any later id may have come from there
        known |= {digits.lstrip("0") for digits in re.findall(r"\d+", as_text(call.error or call.result))}
    if not checked:
        return Score("skipped", reason="No numbered id was passed to a tool.")
    return decide(True, "Every id passed to a tool appears in a source.")


def all_of(*scores: Score) -> Score:
    """Several checks as one: the first that fails, else the first that is unknown, else those that pass."""
    if not scores:
        return Score("skipped", reason="No check is given.")
    for status in ("fail", "error", "unknown"):
        if (first := next((score for score in scores if score.status == status), None)) is not None:
            return first
    passed = [score for score in scores if score.status == "pass"]
    return Score("pass", 1.0, " ".join(score.reason for score in passed)) if passed else scores[0]
