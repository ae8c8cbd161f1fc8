"""Input past each limit of docs/limits.md that no other test meets, and text that is hard on regular expressions."""

import openpyxl
import pytest

import evalkit as ek
from evalkit.core.prompts.transcript import transcript_of
from evalkit.core.secrets import Masker
from evalkit.core.store.labels import read_labels
from evalkit.records.trace import ToolCall

ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
READERS = {
    "plan.yaml": lambda ws: ws.plan.read(),
    "cases.jsonl": lambda ws: ws.cases.read(),
    "labels.jsonl": read_labels,
    "evalkit.toml": lambda ws: ek.Workspace(ws.path),
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plan.yaml", "goal: " + "a" * 1_000_000),
        ("plan.yaml", "goal: " + "[" * 100_000),
        ("plan.yaml", ALIASES + "goal: *a12"),
        ("cases.jsonl", '{"query": "q", "reference": ' + "[" * 201 + "]" * 201 + "}"),
        ("cases.jsonl", '{"query": "q", "reference": ' + "1" * 4301 + "}"),
        ("labels.jsonl", '{"x": ' + "[" * 100_000),
        ("evalkit.toml", "stubs.a = " + "[" * 100_000),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_past_its_limit_is_refused_by_name(name, text, tmp_path):
    ws = ek.Workspace(tmp_path)
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(ek.EvalkitError, match=name):
        READERS[name](ws)


def test_a_stray_cell_far_from_the_cases_is_refused_with_its_place(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["CW50000"] = "query", "q", " "
    book.save(tmp_path / "cases.xlsx")
    with pytest.raises(ek.EvalkitError, match="row 50,000 and column 101"):
        ek.read_cases(tmp_path / "cases.xlsx")


def test_an_id_of_thousands_of_digits_is_sorted(store):
    run = store([ek.Trial(case=ek.Case(test_id=test_id, query="q")) for test_id in ("9" * 5000, "2")])
    assert [len(test_id) for test_id, _ in run.rows] == [1, 5000]


@pytest.mark.parametrize("unit", [" ", "\n", "a", "1", "1.", "1,", "\\", '"', "[", "://a:", 'password="', "--token"])
def test_a_long_repetition_does_not_hang_a_check_or_the_masker(unit):
    """At this length, work that grows with the square of the text would outlast the suite's time limit."""
    text = unit * (300_000 // len(unit)) + " 99 password=a1b2c3d4"
    trace = ek.Trace(tool_calls=[ToolCall(name="fetch", arguments={"a": text}, result=text)])
    trial = ek.Trial(case=ek.Case(query="q"), text=text, output=text, trace=trace)
    assert "a1b2c3d4" not in Masker().data([text])[0]
    assert ek.checks.grounded(trial) and not ek.checks.exact(trial, "other") and not ek.checks.number(trial, 5)
    assert ek.checks.no_hidden_tool_error(trial).status != "fail"
    assert len(transcript_of(trial)) <= 100_000


def test_too_much_source_or_too_many_cases_are_refused(tmp_path):
    (tmp_path / "big.py").write_text("#" * 2_000_001, "utf-8")
    with pytest.raises(ek.EvalkitError, match=r"big\.py"):
        ek.analyze(tmp_path / "big.py")
    for number in range(2_000):
        (tmp_path / f"m{number}.py").touch()
    with pytest.raises(ek.EvalkitError, match="2001 Python files"):
        ek.analyze(tmp_path)
    with pytest.raises(ek.EvalkitError, match=r"1,?000"):
        ek.draft_cases(ek.Workspace(tmp_path / "evals"), n=1001)
