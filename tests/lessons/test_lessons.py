"""Each lesson, run in a real kernel in a fresh copy, followed by wrong answers to its exercise and the solution."""

import json
import re
import runpy
from pathlib import Path
from typing import NamedTuple

import nbformat
import pytest

from evalkit.workflows.starting import copy_lessons
from tests.notebooks import execute, shown

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
LESSONS = range(1, 8)
RECORD_AGAIN = "A prompt, a case or an agent has changed. Run notebooks/recordings/record_replies.py."

PAIR = """\
should = ek.Case(query="Renew Emma.", expected={{"renewed": ["Emma"]}}, polarity="should")
should_not = ek.Case(query="Renew {}.", expected={{"renewed": {}}}, polarity="should_not")"""
SHARE = """\
def credit(trial):
    wanted, done = set(trial.case.expected["renewed"]), set(trial.outcome["renewed"])
    return len(done & wanted) / len(wanted)"""
GUARD = 'new_case = ek.Case(query="Renew {0}.", expected={{"renewed": ["{0}"]}}, suite="{1}")'
# Plausible wrong answers, each with a part of the hint that it should get.
WRONG = {
    1: {'words = dict(a="trace", b="trial", c="outcome", d="suite", e="metric", f="case")': 'Read "b" again'},
    2: {
        'ws.cases.add(traces[2], expected={"renewed": ["Dracula"]})': "dealt well with",
        'ws.cases.add(traces[6], expected={"renewed": ["Matilda"]})': "That is the trace",
    },
    3: {
        PAIR.format("Dracula", []): "some other rule",
        PAIR.format("Hamlet", ["Hamlet"]): "The reference solution fails",
    },
    4: {
        "patient_reader, three_readers = plain.pass_hat(3), plain.pass_at(3)": "one success is enough",
        "patient_reader, three_readers = plain.pass_at(3), plain.pass_rate": "one failure spoils it",
    },
    5: {SHARE: "would game your grader", "credit = lambda trial: trial.outcome['books']": "KeyError: 'books'"},
    6: {'opened_its_source = lambda trial: ek.checks.called(trial, "read_page")': "You pass 'The bridge"},
    7: {
        GUARD.format("Middlemarch", "regression"): "misses the change",
        GUARD.format("Beloved", "capability"): "would let it fail",
    },
}
# What the text around each cell tells the reader that they will see.
PROMISED = {
    2: {"search": "4 renew .* waiting for Hamlet", "run": "✓ pass.*✗ fail: renew failed"},
    3: {"easy": "rate: 100%", "balance": "rate: 67%", "hard": "rate: 0%", "solution": "fails 2 cases.* my-book, late"},
    4: {"repeats": "flaky", "careful": "Better: "},
    5: {"gamed": "does nothing passes 3 cases", "route": "^(?!.*✓)", "labels": "on 5 of 9", "again": "on 8 of 9"},
    6: {
        "talk": "user: [^\n]*five.*Certainly",
        "diary": "✓ pass.*✗ fail",
        "code": "(✓ pass.*){4}✗ fail.*✓ pass",
        "cheat": "year != 1900",
        "research": r"\[forum\].*✗ fail.*✓ pass.*\[town-archive\].*✓ pass.*✗ fail",
        "browser": "Drawing.*✓ pass.*✗ fail",
    },
    7: {"gate": "gate failed.*Case extend", "undo": "gate passed", "misses": "Emma is due", "slip": "gate passed"},
}


class Taken(NamedTuple):
    number: int
    path: Path
    notebook: nbformat.NotebookNode

    def output(self, cell_id):
        return shown(nbformat.v4.new_notebook(cells=[cell for cell in self.notebook.cells if cell.id == cell_id]))


@pytest.fixture(scope="module", params=LESSONS)
def lesson(request, tmp_path_factory):
    number, folder = request.param, copy_lessons(tmp_path_factory.mktemp("lessons")).parent
    [path] = folder.glob(f"{number}-*.ipynb")
    notebook = nbformat.read(path, as_version=4)
    [check] = [cell.source for cell in notebook.cells if cell.id == "check"]
    answers = {f"wrong-{index}": answer for index, answer in enumerate(WRONG[number])}
    answers["solved"] = runpy.run_path(NOTEBOOKS / "exercises.py")["SOLUTIONS"][number]
    notebook.cells += [nbformat.v4.new_code_cell(f"{answer}\n{check}", id=name) for name, answer in answers.items()]
    nbformat.write(notebook, answered := folder / "answered.ipynb")
    with pytest.MonkeyPatch.context() as patch:  # conftest's guard comes too late for a fixture of this scope
        patch.delenv("EVALKIT_MODEL", raising=False)
        taken = Taken(number, path, execute(answered, allow_errors=True))
    assert "No reply was recorded" not in shown(taken.notebook), RECORD_AGAIN
    return taken


@pytest.mark.timeout(60)
def test_it_runs_to_the_end_within_a_minute_and_stays_small(lesson):
    outputs = [output for cell in lesson.notebook.cells for output in cell.get("outputs", [])]
    assert [output.evalue for output in outputs if output.output_type == "error"] == []
    assert len(nbformat.writes(lesson.notebook).encode()) < 2_000_000


def test_its_outputs_bear_out_its_text(lesson):
    for cell_id, pattern in PROMISED.get(lesson.number, {"report": "agent.py"}).items():
        assert re.search(pattern, lesson.output(cell_id), re.DOTALL), cell_id


def test_only_the_solution_passes_its_exercise(lesson):
    assert "Not yet" in lesson.output("check") and "raised" not in lesson.output("check")
    for index, hint in enumerate(WRONG[lesson.number].values()):
        assert re.search(f"Not yet.*{re.escape(hint)}", lesson.output(f"wrong-{index}"))
    assert "That's right" in lesson.output("solved")


def test_it_leaves_the_example_agents_alone(lesson):
    def contents(folder):
        files = [file for file in (folder / "agents").rglob("*") if file.is_file() and file.suffix != ".pyc"]
        return {file.relative_to(folder): file.read_bytes() for file in files}

    assert contents(lesson.path.parent) == contents(NOTEBOOKS)


def test_it_ships_without_outputs_and_its_links_lead_somewhere(lesson):
    cells = nbformat.read(lesson.path, as_version=4).cells
    assert not any(cell.get("outputs") for cell in cells)
    links = [link for cell in cells if cell.cell_type == "markdown" for link in re.findall(r"\]\((.+?)\)", cell.source)]
    assert links and [link for link in links if not (lesson.path.parent / link).exists()] == []


@pytest.mark.parametrize("name", ["2-start-from-traces", "5-graders", "7-from-failure-to-gate"])
def test_run_all_works_a_second_time(name, tmp_path):
    path = copy_lessons(tmp_path).with_name(f"{name}.ipynb")
    first, second = (re.findall("[✓✗] \\w+|gate (?:passed|failed)", shown(execute(path))) for _ in range(2))
    assert first and second == first


def test_binder_opens_the_guided_tour():
    layout = json.loads((NOTEBOOKS.parent / "binder/workspace.json").read_text("utf-8"))["data"]
    opened = layout[layout["layout-restorer:data"]["main"]["current"]]["data"]["path"]
    assert (NOTEBOOKS.parent / opened).samefile(NOTEBOOKS / "1-guided-tour.ipynb")
