"""cases.jsonl as compact rows, with a form for the chosen one."""

from collections.abc import Callable
from typing import Any

import msgspec

from evalkit.core.store.case_file import CaseFile
from evalkit.core.store.runs import natural
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.trial import Trial
from evalkit.views.editor import Editor
from evalkit.views.markup import formatted, one_line, render
from evalkit.views.span_tree import SpanTree, TreeView, searchable
from evalkit.views.widget import PAGE

JSON_FIELDS = {"inputs": "{}", "turns": "[]", "expected": "{}", "metadata": "{}"}


class CaseGrid(Editor[CaseFile], TreeView):
    """Cases are addressed by id, so sorting and searching never move an edit to another case."""

    scripts = ("fields.js", "editor.js", "list.js", "tree.js", "cases_view.js")
    jobs = (*Editor.jobs, "run_now")

    def __init__(self, file: CaseFile) -> None:
        super().__init__(file)
        self._tried: dict[str, Trial] = {}

    def content(self) -> dict[str, Any]:
        cases, coverage = self.file.read(), self.file.coverage()
        return {
            "scenarios": [(name, counts["total"]) for name, counts in coverage.items()][:PAGE],
            "balance": [sum(counts[side] for counts in coverage.values()) for side in ("should", "should_not")],
            "rows": [_row(case) for case in cases[:20]],
            "total": len(cases),
            "form": self.form(cases[0].test_id) if cases else None,
        }

    def static(self) -> str:
        return render("editors", "cases", self.file, self.file.read(), brief=True)

    def rows(self, text: str, scenario: str | None, order: str | None, start: int, chosen: str | None) -> Any:
        """A page of the cases that match, and where among them `chosen` is."""
        cases = [case for case in self.file if scenario in (None, case.scenario)]
        if text:
            cases = [case for case in cases if text.casefold() in searchable(*_typed(case))]
        if order:
            field = order.removeprefix("-")
            cases.sort(key=lambda case: natural(getattr(case, field).casefold()), reverse=field != order)
        at = next((place for place, case in enumerate(cases) if case.test_id == chosen), -1)
        return {"rows": [_row(case) for case in cases[start : start + PAGE]], "total": len(cases), "at": at}

    def form(self, test_id: str) -> dict[str, Any]:
        """A case's fields as the text to edit. JSON is parsed here too, since a browser would round large numbers."""
        fields = msgspec.structs.asdict(self.file[test_id])
        texts = {name: "" if value in (None, {}, []) else formatted(value) for name, value in fields.items()}
        return texts | {"disabled": fields["disabled"]}

    def set(self, test_id: str, field: str, value: Any) -> None:
        reference = self.file[test_id].reference
        if field == "test_id" and not value:
            raise EvalkitError("A case needs an id.")
        if field in JSON_FIELDS:
            value = _json(value.strip() or JSON_FIELDS[field])
        elif field == "reference" and value and not isinstance(reference, str | None):
            value = _json(value)
        elif field in ("query", "user", "reference", "polarity"):
            value = value or None
        self.file.update(test_id, **{field: value})

    def add(self, query: str) -> str | None:
        return self._adding(lambda: self.file.add(query=query))

    def paste(self, text: str) -> str | None:
        return self._adding(lambda: self.file.paste(text))

    def duplicate(self, test_id: str) -> str | None:
        return self._adding(lambda: self.file.duplicate(test_id))

    def remove(self, test_id: str) -> None:
        self.file.remove(test_id)

    def run_now(self, test_id: str) -> dict[str, Any]:
        from evalkit.core.runner import try_cases

        case = msgspec.structs.replace(self.file[test_id], disabled=False)
        [self._tried[test_id]] = try_cases(self.workspace, [case])
        return self.open(test_id)

    def tree_of(self, key: str) -> SpanTree:
        return SpanTree(self._tried[key])

    def _adding(self, change: Callable[[], object]) -> str | None:
        """Make a change, and give the id of the first case that it added."""
        before = {case.test_id for case in self.file}
        change()
        return next((case.test_id for case in self.file if case.test_id not in before), None)


def _row(case: Case) -> dict[str, Any]:
    return {
        "id": case.test_id,
        "scenario": case.scenario,
        "prompt": one_line(case.prompt),
        "disabled": case.disabled,
        "polarity": case.polarity,
        "unchecked": not (case.expected or case.expected_behavior) and case.reference is None,
    }


def _typed(case: Case) -> list[Any]:
    """What a person wrote in a case, as against the defaults."""
    texts = [case.test_id, case.scenario, case.prompt, case.user, case.description, case.expected_behavior]
    return [*texts, case.expected, case.reference, case.metadata]


def _json(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        raise EvalkitError(f'{error}. Write JSON, such as {{"key": "value"}} or ["first", "second"].') from None
