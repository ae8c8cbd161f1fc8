"""From a row, with whatever column names people gave it, to a Case with an id of its own."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import Any

import msgspec
from pydantic_core import from_json

from evalkit.core.files import digest
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError

# Best first. Where a row has two names for one field, the better fills it and the other is kept in metadata.
OTHER_NAMES = {
    "test_id": "id case_id test_case_id task_id",
    "query": "input question prompt user_input user_query user_message user_prompt instruction request task message",
    "turns": "messages",
    "reference": "expected_output expected_answer expected_response expected_result reference_answer "
    "reference_output ground_truth ideal target answer",
    "expected_behavior": "expected_behaviour",
}
NAMES = {
    name.replace("_", ""): (field, rank)
    for field in Case.__struct_fields__
    for rank, name in enumerate([field, *OTHER_NAMES.get(field, "").split()])
}
TASK_FIELDS = {"query", "inputs", "turns", "user"}
TEXT_FIELDS = {"test_id", "scenario", "query", "user", "description", "expected_behavior"}
DICT_FIELDS = {"inputs", "expected", "metadata"}
FIELD_FOR_TEXT = {"expected": "reference", "inputs": "query"}
YES_OR_NO = dict.fromkeys(["true", "yes", "y", "1", "x"], True) | dict.fromkeys(["false", "no", "n", "0", ""], False)

Row = tuple[int, Any]


def cases_of(rows: Iterable[Row], origin: str, unit: str = "line") -> list[Case]:
    """The cases in numbered rows, each with an id. `origin` and `unit` say where a faulty row is."""
    cases, first_seen = [], dict[str, int]()
    for number, row in rows:
        try:
            case = case_of(row)
        except EvalkitError as error:
            raise EvalkitError(f"{origin}, {unit} {number}: {error}") from None
        if case.test_id in first_seen:
            duplicate = f"duplicate id {case.test_id!r}, first used on {unit} {first_seen[case.test_id]}"
            raise EvalkitError(f"{origin}, {unit} {number}: {duplicate}. Give each case its own id, or none.")
        if case.test_id:
            first_seen[case.test_id] = number
        cases.append(case)
    return with_ids(cases)


def case_of(row: Any) -> Case:
    """The case that a mapping of columns, or a bare query, describes."""
    if isinstance(row, str):
        return Case(query=row)
    if not isinstance(row, dict):
        raise EvalkitError('This is not a case. Write an object such as {"query": "Where is my order?"}.')
    try:
        return msgspec.convert(fields_of(row), Case)
    except msgspec.ValidationError as error:
        advice = "`suite` is capability or regression and `polarity` is should or should_not"
        advice = advice if "enum" in str(error) else "Correct the value, or rename the column to keep it as metadata"
        raise EvalkitError(f"{str(error).replace('$.', '')}. {advice}.") from None


def fields_of(row: Mapping[str, Any]) -> dict[str, Any]:
    """A row under Case's own field names, with every other column in `metadata`."""
    fields: dict[str, Any] = {}
    parts = []
    for column, field, key in _meanings(tuple(row)):
        value = row[column]
        if key is not None:
            parts.append((field, key, value if field == "metadata" else _structured(value)))
        elif value is not None and value == value:  # NaN is how pandas writes a missing value.
            field, read = _read(field, value)
            if field in fields:
                parts.append(("metadata", column, value))
            else:
                fields[field] = read
    for field, key, value in parts:
        whole = fields.get(field, {})
        if not isinstance(whole, dict) or whole.get(key, value) != value:
            raise EvalkitError(f"The columns `{field}` and `{key}` disagree. Rename one of them.")
        fields[field] = whole | {key: value}
    return fields


def field_named(column: str) -> str | None:
    """The field that a column fills, if it has one of the usual names."""
    [(_, field, key)] = _meanings((column,))
    return None if key == column else field


def with_ids(cases: list[Case], taken: Container[str] = ()) -> list[Case]:
    """Name each case that has no id after what it asks, so that adding or moving rows renames nothing."""
    own = {case.test_id for case in cases}
    named, copies = [], Counter[str]()
    for case in cases:
        if not case.test_id:
            stem = id_of(case)
            copies[stem] += 1
            case = msgspec.structs.replace(case, test_id=free_id(stem, taken, own, number=copies[stem]))
            own.add(case.test_id)
        named.append(case)
    return named


def id_of(case: Case) -> str:
    return f"case-{digest([case.query, case.inputs, case.turns, case.user])[:8]}"


def free_id(stem: str, *taken: Container[str], number: int = 1) -> str:
    """The first of `stem`, `stem-2`, `stem-3` and so on that is not taken."""
    names = (stem if each == 1 else f"{stem}-{each}" for each in count(number))
    return next(name for name in names if not any(name in ids for ids in taken))


def as_typed(value: Any) -> str:
    """A number as it was typed: spreadsheets and pandas turn 42 into 42.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


@lru_cache(maxsize=256)
def _meanings(columns: tuple[str, ...]) -> list[tuple[str, str, str | None]]:
    """For each column, best names first: its field and, if it is one entry of that field's dict, the key."""
    ranked: list[tuple[int, str, str, str | None]] = []
    for column in columns:
        head, dot, key = column.partition(".")
        field, rank = NAMES.get(re.sub(r"[\W_]", "", head.casefold()), ("", 0))
        if field and not key:
            ranked.append((rank, column, field, None))
        elif dot and field in DICT_FIELDS:
            ranked.append((rank, column, field, key))
        else:
            ranked.append((0, column, "metadata", column))
    return [meaning[1:] for meaning in sorted(ranked, key=lambda meaning: meaning[0])]


def _read(field: str, value: Any) -> tuple[str, Any]:
    """The value as its field holds it. Some values belong elsewhere: a text under `expected` is a reference."""
    if field in TEXT_FIELDS:
        if isinstance(value, str):
            return field, value.strip() if field in ("test_id", "scenario") else value
        if field == "query" and isinstance(value, dict | list):
            return _read("inputs" if isinstance(value, dict) else "turns", value)
        return field, as_typed(value) if isinstance(value, int | float) else value
    if field in DICT_FIELDS:
        value = _unpacked(field, value, "{")
        return field if isinstance(value, dict) else FIELD_FOR_TEXT.get(field, field), value
    if field == "turns":
        value = _unpacked(field, value, "[")
        turns = value.splitlines() if isinstance(value, str) else value
        return field, [_user_text(turn) for turn in turns] if isinstance(turns, list) else turns
    if field == "disabled":
        return field, YES_OR_NO.get(as_typed(value).strip().casefold(), value)
    if field in ("suite", "polarity") and isinstance(value, str):
        word = "_".join(value.casefold().replace("-", " ").split())
        return field, word or ("capability" if field == "suite" else None)
    return field, value


def _unpacked(field: str, value: Any, opening: str) -> Any:
    """A table's cell holds a dict or a list as JSON text."""
    if not (isinstance(value, str) and value.lstrip().startswith(opening)):
        return value
    try:
        return from_json(value)
    except ValueError as error:
        raise EvalkitError(f"`{field}` is not valid JSON ({error}). Correct it, using double quotes.") from None


def _structured(value: Any) -> Any:
    """One fact or input, which is a list or a dict if its cell holds one as JSON, and otherwise stays as written."""
    with suppress(ValueError):
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            return from_json(value)
    return value


def _user_text(turn: Any) -> Any:
    if not isinstance(turn, dict):
        return turn
    if turn.get("role", "user") not in ("user", "human"):
        raise EvalkitError(f"A case holds only the user's turns, since the agent writes its own. Remove {turn!r:.80}.")
    return turn.get("content", turn)
