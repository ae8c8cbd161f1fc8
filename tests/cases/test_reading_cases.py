import csv
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalkit as ek

ROWS = [
    {"ID": "007", "Question": "Refund A100, 请 🙂", "Expected Output": "N/A", "Priority": "42"},
    {"ID": "t2", "Question": 'Say "no"\nplease', "Expected Output": "None"},
]
CASES = [
    ek.Case(test_id="007", query="Refund A100, 请 🙂", reference="N/A", metadata={"Priority": "42"}),
    ek.Case(test_id="t2", query='Say "no"\nplease', reference="None"),
]
FRAME = pd.DataFrame(ROWS)
TEXTS = {
    "lines.jsonl": "".join(json.dumps(row, ensure_ascii=False) + "\n\n" for row in ROWS),
    "list.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "tags": ["a"], "cases": ROWS}, indent=2),
    "commas.csv": FRAME.to_csv(index=False),
    "titled.csv": "Refund tests;;\n\n" + FRAME.to_csv(index=False, sep=";") + ";;;\n",
    "tabs.tsv": FRAME.to_csv(index=False, sep="\t"),
    "spaced.csv": 'ID, Question, Expected Output, Priority\n007, "Refund A100, 请 🙂", N/A, 42\n'
    't2, "Say ""no""\nplease", None\n',
}


@pytest.fixture
def read(tmp_path):
    def read(name, text, **saving):
        (tmp_path / name).write_text(text, **{"encoding": "utf-8"} | saving)
        return ek.read_cases(tmp_path / name)

    return read


@pytest.mark.parametrize("saving", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
@pytest.mark.parametrize("name", TEXTS)
def test_every_text_format_gives_the_same_cases(read, name, saving):
    assert read(name, TEXTS[name], **saving) == CASES


def test_excel_and_dataframes_give_the_same_cases(tmp_path):
    with pd.ExcelWriter(tmp_path / "cases.xlsx") as book:
        pd.DataFrame({"About": ["Our refund tests"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME.assign(Priority=[42, None]).to_excel(book, sheet_name="Cases", index=False, startrow=2)
    assert ek.read_cases(tmp_path / "cases.xlsx") == CASES
    assert ek.read_cases(FRAME) == ek.read_cases(FRAME.set_index("ID")) == CASES


def test_a_dataframes_numbers_become_ids_as_typed():
    cases = ek.read_cases(pd.DataFrame({"id": [1, None], "prompt": ["a", "b"], "level": [3, 4]}))
    assert (cases[0].test_id, cases[0].metadata) == ("1", {"level": 3})


def test_cells_can_hold_structure(read):
    header = "inputs.city,turns,expected,expected.note,suite,polarity,disabled\n"
    [case] = read("c.csv", header + 'Oslo,"[""a"", ""b""]","{""n"": 1}",x,Regression,Should not,TRUE')
    assert (case.inputs, case.turns, case.expected) == ({"city": "Oslo"}, ["a", "b"], {"n": 1, "note": "x"})
    assert (case.suite, case.polarity, case.disabled) == ("regression", "should_not", True)


def test_values_go_to_the_field_that_fits_and_none_is_lost(read):
    row = {"input": {"city": "Oslo"}, "prompt": "Plan", "task": "travel", "expected": "A plan", "answer": "Other"}
    [case] = read("c.json", json.dumps(row))
    assert (case.inputs, case.query, case.reference) == ({"city": "Oslo"}, "Plan", "A plan")
    assert case.metadata == {"task": "travel", "answer": "Other"}


def test_missing_ids_survive_new_rows_and_a_new_order(read):
    before = {case.query: case.test_id for case in read("a.csv", "query\na\nb\n")}
    after = read("b.csv", "query\nnew\nb\na\nnew\n")
    assert before == {case.query: case.test_id for case in after[1:3]}
    assert len({case.test_id for case in after}) == 4


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "c.jsonl",
            '{"id": 1, "input": "a"}\n\n{"id": "1", "input": "b"}',
            "c.jsonl, line 3: duplicate id '1'.*line 1",
        ),
        ("c.json", '[\n{"id": "a",\n"input": "a"},\n{"id": "a", "input": "a"}]', "c.json, line 4: duplicate.*line 2"),
        ("c.csv", 'id,input\na,"x\ny"\na,z', "c.csv, line 4: duplicate.*line 2"),
        ("c.jsonl", '{"input": "a"}\n{"input": }', "line 2: not valid JSON"),
        ("c.jsonl", '{"input": "a"}\n{"expected_output": "b"}', "line 2: .*asks nothing"),
        ("c.jsonl", '{"input": "a", "suite": "smoke"}', "line 1: .*capability or regression"),
        ("c.json", "[" * 100_000, "line 1: not valid JSON"),
        ("c.csv", "input\nhello, world", "line 2: 2 cells under 1 columns"),
        ("c.csv", 'id,input\na,"open\nb,c', "line 2: .*Close the quotes"),
        ("c.csv", "input,note,note\na,b,c", "two columns are named 'note'"),
        ("c.csv", "name,age\nx,3", "no column holds the task"),
        ("c.csv", "text,role\nhi,admin\nbye,user\nok,admin", "line 1 .*no column holds the task"),
        ("c.xlsx", "not a workbook", "Cannot read"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named_with_file_and_line(read, name, text, message):
    with pytest.raises(ek.EvalkitError, match=message):
        read(name, text)


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r"), min_size=1), min_size=1, max_size=5))
def test_any_text_reads_back_exactly_from_csv(tmp_path_factory, queries):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "query"), *enumerate(queries)])
    assert [case.query for case in ek.read_cases(path)] == queries


def test_a_cell_merged_down_several_rows_belongs_to_each(tmp_path):
    frame = pd.DataFrame({"scenario": ["refund", "refund"], "id": ["a", "b"], "query": ["x", "y"]})
    frame.set_index(["scenario", "id"]).to_excel(tmp_path / "c.xlsx", merge_cells=True)
    assert [case.scenario for case in ek.read_cases(tmp_path / "c.xlsx")] == ["refund", "refund"]


def test_a_column_of_one_fact_can_hold_a_list(read):
    [case] = read("c.csv", 'query,expected.refunds,expected.note,expected.id,tags\nHi,"[""A1""]",[sic],007,[]')
    assert (case.expected, case.metadata) == ({"refunds": ["A1"], "note": "[sic]", "id": "007"}, {"tags": "[]"})


def test_a_case_just_within_the_limits_is_saved_and_read_back(tmp_path):
    deep, large = json.loads("[" * 199 + "]" * 199), int("9" * 4300)
    cases = ek.Workspace(tmp_path).cases.add(query="deep", reference=deep).add(query="large", reference=large)
    assert [case.reference for case in ek.read_cases(cases.path)] == [deep, large]
