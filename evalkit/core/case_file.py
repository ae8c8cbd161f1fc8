"""cases.jsonl."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import msgspec

from evalkit.core.drafts import Draft
from evalkit.records.case import Case


class CaseFile(Draft, Sequence[Case]):
    """The workspace's test cases, by position or by id. Each change is saved at once."""

    filename = "cases.jsonl"

    def basis(self) -> Any:
        plan = self.workspace.plan.read()
        return [plan.goal, [scenario.model_dump() for scenario in plan.scenarios]]

    def read(self) -> list[Case]:
        return [msgspec.json.decode(line, type=Case) for line in self.text.split("\n") if line.strip()]

    def save(self, cases: Iterable[Case], version: str | None = None) -> Self:
        return self.write(cases_text(cases), version)

    def __len__(self) -> int:
        return len(self.read())

    def __iter__(self) -> Iterator[Case]:
        return iter(self.read())

    def __getitem__(self, key: Any) -> Any:
        cases = self.read()
        return {case.test_id: case for case in cases}[key] if isinstance(key, str) else cases[key]


def cases_text(cases: Iterable[Case]) -> str:
    return "".join(msgspec.json.format(msgspec.json.encode(case), indent=0).decode() + "\n" for case in cases)
