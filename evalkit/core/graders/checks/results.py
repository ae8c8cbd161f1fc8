"""Checks on what the agent answered and what it left behind."""

import json
import re
from math import isclose
from typing import Any

from evalkit.core.graders.checks.evidence import NUMBER, decide, quote, same, value_of
from evalkit.records.score import Score
from evalkit.records.trial import Trial

NOTHING_EXPECTED = Score("skipped", reason="The case gives nothing to compare with.")
SHORT_WORDS = 3
SIGNED_NUMBER = re.compile(rf"(?:(?<![\w.])([-−–])[$€£]?|(?<![A-Za-z\d]))({NUMBER.pattern}(?:[eE][-+]?\d+)?)")


def answered(trial: Trial) -> Score:
    """The agent gave an answer that is not empty."""
    if trial.output is None and not trial.case.prompt:
        return Score("unknown", reason="The trace records no content.")
    empty = not trial.text.strip() or trial.output in ([], {})
    return decide(not empty, "The answer is empty." if empty else "The agent answered.")


def exact(trial: Trial, expected: Any = ..., *, ignore_case: bool = False) -> Score:
    """The output equals `expected`, by default the case's reference. Outer white space does not count."""
    expected = trial.case.reference if expected is ... else expected
    if expected is None:
        return NOTHING_EXPECTED
    if isinstance(expected, str):
        answer, wanted = trial.text.strip(), expected.strip()
        equal = answer.casefold() == wanted.casefold() if ignore_case else answer == wanted
    else:
        equal = trial.text.strip() == json.dumps(expected)
    equal = equal or same(trial.output, expected)
    return decide(equal, f"Expected {quote(expected)} and got {quote(trial.text)}.")


def mentions(trial: Trial, expected: Any = ...) -> Score:
    """The answer contains `expected`, a number or a few words, by default the case's reference.

    A longer reference is skipped: it can be worded in many ways, which only a judge can allow for.
    """
    value = trial.case.reference if expected is ... else expected
    wanted = str(value).strip(" .") if isinstance(value, str | int | float) and not isinstance(value, bool) else ""
    if not 0 < len(wanted.split()) <= SHORT_WORDS:
        return Score("skipped", reason="The case gives no short answer to look for.")
    if SIGNED_NUMBER.fullmatch(wanted.lstrip("$€£")):
        found = _numbers_in(wanted)[0] in _numbers_in(trial.text)
    else:
        pattern = r"\s+".join(map(re.escape, wanted.split()))
        found = bool(re.search(rf"(?<![A-Za-z\d]){pattern}(?![A-Za-z\d])", trial.text, re.IGNORECASE))
    return decide(found, f"{quote(wanted)} is {'in' if found else 'not in'} the answer: {quote(trial.text)}")


def matches(trial: Trial, pattern: str | None, *, ignore_case: bool = False) -> Score:
    """The regular expression `pattern` occurs in the answer."""
    if not pattern:
        return NOTHING_EXPECTED
    if found := re.search(pattern, trial.text, re.IGNORECASE if ignore_case else 0):
        return decide(True, f"Found {quote(found[0])}.")
    return decide(False, f"/{pattern}/ does not occur in {quote(trial.text)}.")


def number(trial: Trial, expected: Any = ..., *, tolerance: float = 0, relative: float = 1e-9) -> Score:
    """The last number in the answer is within `tolerance`, or a `relative` share, of `expected` or the reference."""
    expected = trial.case.reference if expected is ... else expected
    if expected is None:
        return NOTHING_EXPECTED
    wanted = _numbers_in(expected) if isinstance(expected, str) else [float(expected)]
    if not wanted:
        return Score("skipped", reason=f"{quote(expected)} holds no number to compare with.")
    if not (given := _numbers_in(trial.text)):
        return decide(False, f"Expected {wanted[-1]:.12g}, but there is no number in {quote(trial.text)}.")
    close = isclose(given[-1], wanted[-1], abs_tol=tolerance * (1 + 1e-9), rel_tol=relative)
    return decide(close, f"Expected {wanted[-1]:.12g} and got {given[-1]:.12g}.")


def json_schema(trial: Trial, schema: dict[str, Any] | None) -> Score:
    """The output is JSON, bare or in a code fence, that fits `schema`."""
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry

    if not schema:
        return NOTHING_EXPECTED
    data = trial.output
    if isinstance(data, str):
        fenced = re.search(r"```(?:json)?(.*?)```", data, re.DOTALL)
        try:
            data = json.loads(fenced[1] if fenced and not data.lstrip().startswith(("{", "[")) else data)
        except ValueError as error:
            return decide(False, f"The answer is not JSON: {error}.")
    validator = validator_for(schema)
    validator.check_schema(schema)
    # An empty registry, or a $ref would be fetched from the network.
    if fault := best_match(validator(schema, registry=Registry()).iter_errors(data)):
        return decide(False, f"At {fault.json_path}: {fault.message:.200}.")
    return decide(True, "The output fits the schema.")


def end_state(trial: Trial, *keys: str, any_order: bool = False) -> Score:
    """The outcome holds each fact in `case.expected`, or only those named. `any_order` ignores order in lists."""
    # By convention expected["tools"] lists tool calls, for `called` and DeepEval.
    expected = {
        key: value for key, value in trial.case.expected.items() if key in keys or (not keys and key != "tools")
    }
    if not expected:
        return NOTHING_EXPECTED
    if not isinstance(trial.outcome, dict):
        return Score(
            "unknown", reason="No end state was recorded. Give the workspace an environment that yields a dict."
        )
    wrong = [
        f"{key} is {quote(trial.outcome[key]) if key in trial.outcome else 'missing'}, expected {quote(value)}"
        for key, value in expected.items()
        if key not in trial.outcome or not same(trial.outcome[key], value, any_order)
    ]
    if wrong:
        return Score("fail", 1 - len(wrong) / len(expected), "; ".join(wrong) + ".")
    return decide(True, f"The end state is as expected: {quote(expected)}.")


def _numbers_in(text: str) -> list[float]:
    return [value_of(digits) * (-1 if minus else 1) for minus, digits in SIGNED_NUMBER.findall(text)]
