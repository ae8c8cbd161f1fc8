"""cases.jsonl."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import msgspec

from evalkit.core.cases.fields import case_of, field_named, fields_of, free_id, with_ids
from evalkit.core.cases.tables import json_cases, read_cases, table_cases
from evalkit.core.files import Stamp, StrPath, append_lines, as_json, locked, stamp_of, write_file
from evalkit.core.progress import say
from evalkit.core.secrets import MASK
from evalkit.core.store.drafts import Draft
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.trace import Trace
from evalkit.records.trial import Trial

if TYPE_CHECKING:
    from pandas import DataFrame

JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')


class _Parsed(msgspec.Struct, frozen=True):
    """The cases in a text. `stamp` is that of the file, if it is known to hold this text."""

    text: str = ""
    cases: list[Case] = []
    by_id: dict[str, Case] = {}
    stamp: Stamp | None = None


class CaseFile(Draft, Sequence[Case]):
    """The workspace's test cases, by position or by id. Each change is saved at once.

    `ws.cases.add(query="Refund order A100", expected={"refunds": ["A100"]})` adds one.
    """

    filename = "cases.jsonl"
    _parsed = _Parsed()
    _after_add: tuple[Stamp | None, set[str]] = None, set()  # the file as `add` left it, and the ids in it

    def basis(self) -> Any:
        plan = self.workspace.plan.read()
        return [plan.goal, [scenario.model_dump() for scenario in plan.scenarios]]

    def read(self) -> list[Case]:
        return list(self._current().cases)

    def write(self, text: str, version: str | None = None) -> Self:
        """Save new text, with any real key masked."""
        return super().write(self._without_keys(text), version)

    def save(self, cases: Iterable[Case], version: str | None = None) -> Self:
        """Replace all the cases. What could not be read back, such as a duplicate id, is refused."""
        text = cases_text(cases)
        self._parse(text)
        return self.write(text, version)

    def add(self, *sources: Case | Trial | Trace | dict[str, Any] | str, **fields: Any) -> Self:
        """Append cases, or make them of traces, trials, dicts or queries. `fields` apply to each, or make one alone.

        `ws.cases.add(trace, expected_behavior="Declines the refund")` turns a production failure into a case.
        """
        with locked(self._lock_path):
            stamp, ids = self._after_add
            if len(sources) <= 1 and stamp and stamp == stamp_of(self.path):  # a loop of calls rereads nothing
                new = self._new_cases(sources, fields, ids)
                append_lines(self.path, cases_text(new).encode())
            else:
                saved = self.read()
                ids = {case.test_id for case in saved}
                new = self._new_cases(sources, fields, ids)
                write_file(self.path, cases_text(saved + new))
            ids.update(case.test_id for case in new)
            self._after_add = stamp_of(self.path), ids
        return self

    def update(self, test_id: str, /, **fields: Any) -> Self:
        """Change some fields of one case and keep the rest. `None` clears a field; other names go to `metadata`."""
        return self._replace({test_id}, lambda case: [_changed(_row_of(case), fields)])

    def remove(self, *test_ids: str) -> Self:
        """Delete the cases with these ids. To keep one but not run it, use `update(test_id, disabled=True)`."""
        return self._replace(set(test_ids), lambda case: [])

    def duplicate(self, test_id: str) -> Self:
        """Put a copy of a case right after it, under a new id."""
        new_id = free_id(test_id, self._current().by_id)
        return self._replace({test_id}, lambda case: [case, msgspec.structs.replace(case, test_id=new_id)])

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
        if stamp and stamp == parsed.stamp:
            return parsed
        trusted = stamp if stamp and stamp.is_settled else None
        return self._parse(self.text, trusted)

    def _parse(self, text: str, stamp: Stamp | None = None) -> _Parsed:
        parsed = self._parsed
        if text != parsed.text:
            cases = json_cases(text, str(self.path))
            parsed = _Parsed(text, cases, {case.test_id: case for case in cases})
        parsed = self._parsed = msgspec.structs.replace(parsed, stamp=stamp)
        return parsed

    def _replace(self, test_ids: set[str], by: Callable[[Case], list[Case]]) -> Self:
        version, parsed = self.version, self._current()
        if unknown := test_ids - parsed.by_id.keys():
            raise self._unknown(min(unknown))
        groups = (by(case) if case.test_id in test_ids else [case] for case in parsed.cases)
        return self.save(chain.from_iterable(groups), version)

    def _extend(self, new: list[Case]) -> Self:
        saved = self._current().by_id
        return self.add(*(case for case in self._as_saved(new) if saved.get(case.test_id) != case))

    def _new_cases(self, sources: Sequence[Any], fields: dict[str, Any], saved_ids: set[str]) -> list[Case]:
        cases, new_ids = [], set[str]()
        for source in sources or ([{}] if fields else []):
            row = _row_of(source)
            if isinstance(source, Trial | Trace):
                row = self.workspace.masker.data(row)
                row["test_id"] = free_id(row["test_id"], saved_ids, new_ids) if "test_id" in row else ""
            case = _changed(row, fields)
            if case.test_id and (case.test_id in saved_ids or case.test_id in new_ids):
                raise EvalkitError(f"{self.path} already has a case {case.test_id!r}. Choose another id.")
            cases.append(case)
            new_ids.add(case.test_id)
        return self._as_saved(cases, saved_ids)

    def _as_saved(self, cases: list[Case], taken: Container[str] = ()) -> list[Case]:
        """The cases as the file would give them back. What it could not is refused."""
        return json_cases(self._without_keys(cases_text(cases, taken)), f"What was to be added to {self.path}")

    def _without_keys(self, text: str) -> str:
        """A made-up key may be a case's very input, so only real ones are masked. One put there by hand stays."""
        for key in self.workspace.masker.known_in(text):
            if key not in self.text and (masked := _masked_in_strings(text, key)) != text:
                say(f"A real key from your environment is saved in {self.filename} as {MASK}. Use a made-up one.")
                text = masked
        return text

    def _unknown(self, test_id: str) -> EvalkitError:
        return EvalkitError(f"{self.path} has no case {test_id!r}. `ws.cases.to_frame()` lists the ids.")


def cases_text(cases: Iterable[Case], taken: Container[str] = ()) -> str:
    as_json(cases := list(cases))  # before their ids are made from them
    lines = (msgspec.json.format(as_json(case), indent=0) + b"\n" for case in with_ids(cases, taken))
    return b"".join(lines).decode()


def _masked_in_strings(text: str, key: str) -> str:
    return JSON_STRING.sub(lambda string: string[0].replace(key, MASK), text)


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
