"""cases.jsonl."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import msgspec

from evalkit.core.cases.fields import case_of, field_named, fields_of, free_id, with_ids
from evalkit.core.cases.tables import json_cases, read_cases, table_cases
from evalkit.core.files import StrPath, as_json, digest, stamp_of
from evalkit.core.store.drafts import Draft
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.trace import Trace
from evalkit.records.trial import Trial

if TYPE_CHECKING:
    from pandas import DataFrame


class _Parsed(msgspec.Struct, frozen=True):
    """The cases in a text. `stamp` is that of the file, if it is known to hold this text."""

    text: str = ""
    cases: list[Case] = []
    by_id: dict[str, Case] = {}
    stamp: tuple[int, ...] | None = None


class CaseFile(Draft, Sequence[Case]):
    """The workspace's test cases, by position or by id. Each change is saved at once.

    `ws.cases.add(query="Refund order A100", expected={"refunds": ["A100"]})` adds one.
    """

    filename = "cases.jsonl"
    _parsed = _Parsed()

    def basis(self) -> Any:
        plan = self.workspace.plan.read()
        return [plan.goal, [scenario.model_dump() for scenario in plan.scenarios]]

    def read(self) -> list[Case]:
        return list(self._current().cases)

    def save(self, cases: Iterable[Case], version: str | None = None) -> Self:
        """Replace all the cases. What could not be read back, such as a duplicate id, is refused."""
        text = cases_text(cases)
        self._parse(text)
        return self.write(text, version)

    def add(self, *sources: Case | Trial | Trace | dict[str, Any] | str, **fields: Any) -> Self:
        """Append cases, or make them of traces, trials, dicts or queries. `fields` apply to each, or make one alone.

        `ws.cases.add(trace, expected_behavior="Declines the refund")` turns a production failure into a case.
        """
        cases, version = self._checkout()
        taken = {case.test_id for case in cases}
        for source in sources or ([{}] if fields else []):
            row = _row_of(source)
            if isinstance(source, Trial | Trace):
                row = self.workspace.masker.data(row)
                row["test_id"] = free_id(row["test_id"], taken) if "test_id" in row else ""
            cases.append(_changed(row, fields))
            if cases[-1].test_id and cases[-1].test_id in taken:
                raise EvalkitError(f"{self.path} already has a case {cases[-1].test_id!r}. Choose another id.")
            taken.add(cases[-1].test_id)
        return self.save(cases, version)

    def update(self, test_id: str, /, **fields: Any) -> Self:
        """Change some fields of one case and keep the rest. `None` clears a field; other names go to `metadata`."""
        cases, version = self._checkout()
        index = self._position(cases, test_id)
        cases[index] = _changed(_row_of(cases[index]), fields)
        return self.save(cases, version)

    def remove(self, *test_ids: str) -> Self:
        """Delete the cases with these ids. To keep one but not run it, use `update(test_id, disabled=True)`."""
        cases, version = self._checkout()
        gone = set(test_ids)
        if unknown := gone - {case.test_id for case in cases}:
            raise self._unknown(min(unknown))
        return self.save((case for case in cases if case.test_id not in gone), version)

    def duplicate(self, test_id: str) -> Self:
        """Put a copy of a case right after it, under a new id."""
        cases, version = self._checkout()
        index = self._position(cases, test_id)
        copy = msgspec.structs.replace(cases[index], test_id=free_id(test_id, {case.test_id for case in cases}))
        return self.save([*cases[: index + 1], copy, *cases[index + 1 :]], version)

    def paste(self, text: str) -> Self:
        """Append JSON or rows copied from a spreadsheet. With no header, the columns are query and reference."""
        text, origin = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff")), "The pasted text"
        text = re.sub(r"\A\s*```\w*$|^```\s*\Z", "", text, flags=re.MULTILINE)
        if re.match(r'\s*(\{|\[\s*[{"])', text):
            return self._extend(json_cases(text, origin))
        return self._extend(table_cases(text, origin, columns=["query", "reference"]))

    def load(self, source: "StrPath | DataFrame") -> Self:
        """Append the cases that `ek.read_cases` finds in a file or a DataFrame. Loading it again adds nothing."""
        return self._extend(read_cases(source))

    def to_frame(self) -> "DataFrame":
        """A row for each case and a column for each field, which `load` and `ek.read_cases` read back."""
        import pandas as pd

        return pd.DataFrame(map(msgspec.structs.astuple, self.read()), columns=Case.__struct_fields__, dtype=object)

    def coverage(self) -> dict[str, dict[str, int]]:
        """The `total`, `should` and `should_not` enabled cases of each scenario, the plan's empty ones included."""
        cases = [case for case in self.read() if not case.disabled]
        totals = Counter(case.scenario for case in cases)
        sides = Counter((case.scenario, case.polarity) for case in cases)
        return {
            name: {"total": totals[name], "should": sides[name, "should"], "should_not": sides[name, "should_not"]}
            for name in [*(scenario.name for scenario in self.workspace.plan.scenarios), *totals]
        }

    def __len__(self) -> int:
        return len(self._current().cases)

    def __iter__(self) -> Iterator[Case]:
        return iter(self.read())

    def __contains__(self, wanted: object) -> bool:
        parsed = self._current()
        return wanted in (parsed.by_id if isinstance(wanted, str) else parsed.cases)

    def __getitem__(self, key: Any) -> Any:
        parsed = self._current()
        if isinstance(key, str) and key not in parsed.by_id:
            raise self._unknown(key)
        return parsed.by_id[key] if isinstance(key, str) else parsed.cases[key]

    def _current(self) -> _Parsed:
        parsed, stamp = self._parsed, stamp_of(self.path)
        return parsed if stamp and stamp == parsed.stamp else self._parse(self.text, stamp)

    def _parse(self, text: str, stamp: tuple[int, ...] | None = None) -> _Parsed:
        parsed = self._parsed
        if text != parsed.text:
            cases = json_cases(text, str(self.path))
            parsed = _Parsed(text, cases, {case.test_id: case for case in cases})
        parsed = self._parsed = msgspec.structs.replace(parsed, stamp=stamp)
        return parsed

    def _checkout(self) -> tuple[list[Case], str]:
        text = self.text
        return list(self._parse(text).cases), digest(text)

    def _extend(self, new: list[Case]) -> Self:
        saved = {case.test_id: case for case in self.read()}
        return self.add(*(case for case in new if saved.get(case.test_id) != case))

    def _position(self, cases: list[Case], test_id: str) -> int:
        for index, case in enumerate(cases):
            if case.test_id == test_id:
                return index
        raise self._unknown(test_id)

    def _unknown(self, test_id: str) -> EvalkitError:
        return EvalkitError(f"{self.path} has no case {test_id!r}. `ws.cases.to_frame()` lists the ids.")


def cases_text(cases: Iterable[Case]) -> str:
    as_json(cases := list(cases))  # before their ids are made from them
    lines = (msgspec.json.format(as_json(case), indent=0) + b"\n" for case in with_ids(cases))
    return b"".join(lines).decode()


def _changed(row: dict[str, Any], changes: dict[str, Any]) -> Case:
    given = fields_of(msgspec.json.decode(as_json(changes)))
    replaced = {field_named(name) for name in changes if "." not in name}
    fields = {field: value for field, value in row.items() if field not in replaced}
    for field, value in given.items():
        merge = isinstance(value, dict) and isinstance(fields.get(field), dict)
        fields[field] = fields[field] | value if merge else value
    return case_of(fields)


def _row_of(source: Any) -> dict[str, Any]:
    """The fields of the case that asks again what `source` asked."""
    if isinstance(source, Trace):
        if not source.input:
            raise EvalkitError("This trace did not record its input. Add the case with `ws.cases.add(query=...)`.")
        earlier = [message.content for message in source.history if message.role == "user" and message.content]
        task: dict[str, Any] = {"turns": [*earlier, source.input]} if earlier else {"query": source.input}
        return task | {"description": " ".join(["From trace", *source.trace_ids[:1]])}
    if isinstance(source, Trial):
        said = [message.content for message in source.conversation if message.role == "user"]
        if source.case.user and said:  # A simulated user would say something else next time.
            return _row_of(source.case) | {"turns": said, "query": None, "user": None}
        return _row_of(source.case)
    if isinstance(source, dict):
        return fields_of(source)
    fields: dict[str, Any] = msgspec.to_builtins(source if isinstance(source, Case) else case_of(source))
    return fields
