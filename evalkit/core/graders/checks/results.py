"""Checks on what the agent answered and what it left behind."""

import json
import re
from math import isclose
from typing import Any

from evalkit.core.graders.checks.evidence import NUMBER, decide, quote, same
from evalkit.records.score import Score
from evalkit.records.trial import Trial

NOTHING_EXPECTED = Score("skipped", reason="The case gives nothing to compare with.")
SIGNED_NUMBER = re.compile(rf"(?:(?<![\w.])([-−])[$€£]?|(?<![A-Za-z\d]))({NUMBER.pattern}(?:[eE][-+]?\d+)?)")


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
    wanted = _last_number(expected) if isinstance(expected, str) else float(expected)
    if wanted is None:
        return Score("skipped", reason=f"{quote(expected)} holds no number to compare with.")
    if (given := _last_number(trial.text)) is None:
        return decide(False, f"Expected {wanted:.12g}, but there is no number in {quote(trial.text)}.")
    close = isclose(given, wanted, abs_tol=tolerance * (1 + 1e-9), rel_tol=relative)
    return decide(close, f"Expected {wanted:.12g} and got {given:.12g}.")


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


def _last_number(text: str) -> float | None:
    numbers = SIGNED_NUMBER.findall(text)
    return float(("-" if numbers[-1][0] else "") + numbers[-1][1].replace(",", "")) if numbers else None
