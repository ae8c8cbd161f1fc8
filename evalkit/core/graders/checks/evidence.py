"""What the checks share: comparing values, quoting them, and pointing at spans."""

import json
import re
from collections.abc import Iterable
from math import isclose
from typing import Any

from evalkit.records.score import Score
from evalkit.records.trace import ToolCall
from evalkit.records.trial import Trial

NO_TOOL_RECORD = Score("unknown", reason="Tool calls were not recorded. ek.instrument(ws) shows what is missing.")
NUMBER = re.compile(r"(?<![\d.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")
QUOTE_LENGTH = 160


def decide(passed: bool, reason: str, calls: Iterable[ToolCall] = ()) -> Score:
    spans = [call.span for call in calls if call.span is not None]
    return Score("pass" if passed else "fail", float(passed), reason, spans)


def tool_calls(trial: Trial) -> list[ToolCall] | None:
    return trial.trace.tool_calls if trial.trace else None


def same(first: Any, second: Any, any_order: bool = False) -> bool:
    """Equality of values: key order, JSON text for an object, and 1 for 1.0 make no difference, but true is not 1."""
    if isinstance(first, str) != isinstance(second, str):
        first, second = parsed(first), parsed(second)
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key], any_order) for key in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        if any_order:
            first, second = sorted(first, key=_sort_key), sorted(second, key=_sort_key)
        return len(first) == len(second) and all(same(a, b, any_order) for a, b in zip(first, second, strict=True))
    if isinstance(first, bool) != isinstance(second, bool):
        return False
    if {type(first), type(second)} in ({float}, {int, float}):
        return isclose(first, second, rel_tol=1e-12)
    return bool(first == second)


def parsed(value: Any) -> Any:
    """The object or list that a text holds as JSON, or else the value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def value_of(number: str) -> float:
    return float(number.replace(",", ""))


def quote(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= QUOTE_LENGTH else text[:QUOTE_LENGTH] + "…"


def _sort_key(value: Any) -> str:
    return json.dumps(json.loads(json.dumps(value, default=str), parse_int=float), sort_keys=True)
