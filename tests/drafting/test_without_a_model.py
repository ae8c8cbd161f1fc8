import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from msgspec.structs import replace

import evalkit as ek
from evalkit.records.trace import ToolCall
from tests.drafting.scripted import TRIALS

HOTEL = '''
def tool(function):
    return function

{data}

@tool
def reserve_room(room_id: str, nights: int) -> dict:
    """Reserve a room."""

def answer(query: str) -> str:
    return str(reserve_room(query, 1))
'''
ROOMS = [{"id": "R-11", "state": "free"}, {"id": "R-12", "state": "flooded"}]


def failures(ws, goal="Does it follow the refund policy?", n=None):
    ek.draft_plan(ws, goal)
    ek.draft_cases(ws, n)
    run = ek.run_trials(ws)
    assert ek.draft_metrics(run).failing == []
    frame = ek.score(run).to_frame()
    return frame[~frame.status.isin(["pass", "skipped"])]


def test_a_blank_workspace_finds_the_hidden_tool_failure(support, tmp_path):
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", environment=f"{support}/env.py:store")
    failed = failures(ws, n=20)
    assert set(failed.metric) == {"reports_tool_errors"} and "card expired" in failed.reason.iloc[0]
    assert {case.scenario for case in ws.cases} == {scenario.name for scenario in ws.plan.scenarios}
    assert [metric.name for metric in ws.runs[0].scores.unassessed] == ["meets_goal"]
    assert [draft.state for draft in (ws.plan, ws.cases, ws.metrics)] == ["draft"] * 3
    assert len(ws.metrics.text.splitlines()) <= 80


def test_the_plan_says_so_when_no_case_expects_an_end_state(support, tmp_path):
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", environment=f"{support}/env.py:store")
    ws.cases.add(query="Refund order A100.")
    plan = ek.draft_plan(ws)
    assert plan.metrics[0].catches == ["empty_answer"] and "none is checked" in plan.origin.drafted.notes[-1]


def test_a_function_defined_in_a_script_can_be_evaluated(tmp_path):
    script = "import evalkit as ek\ndef answer(query): return query\nek.evaluate(answer, workspace='w', repeats=1)"
    (tmp_path / "script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)
    assert (tmp_path / "w" / "report.md").exists()


def test_a_search_tool_gets_something_to_search_for(tmp_path):
    source = HOTEL.format(data="").replace("room_id: str, nights: int", "query: str").replace("reserve_room", "search")
    (tmp_path / "agent.py").write_text(source)
    ws = ek.Workspace(tmp_path / "evals", f"{tmp_path}/agent.py:answer")
    ek.draft_plan(ws)
    assert len(ek.draft_cases(ws, n=3)) == 3


def test_an_agent_that_admits_the_failure_raises_no_alarm(support, tmp_path):
    agent, hiding = support / "agent.py", 'log.debug("refund of %s: %s", order["id"], error)'
    agent.write_text(agent.read_text().replace(hiding, 'return f"The refund failed: {error}"'))
    assert failures(ek.Workspace(tmp_path / "evals", f"{agent}:answer")).empty


@pytest.mark.parametrize("corpus", ["agent-evalkit-qa", "langgraph-openinference", "adk-builtin-nocontent"])
def test_imported_traces_need_no_agent_and_run_all_changes_nothing(shared, tmp_path, corpus):
    def run_all():
        ws = ek.Workspace(tmp_path / "evals")
        run = ek.import_traces(ws, shared / "traces" / corpus / "traces.jsonl")
        drafts = [ek.draft_plan(ws, 'Is it "right": yes?\n# or no'), ek.draft_cases(ws), ek.draft_metrics(run)]
        return run, [draft.path.stat().st_mtime_ns for draft in drafts]

    run, written = run_all()
    assert {case.test_id for case in run.workspace.cases} == {trial.case.test_id for trial in run}
    assert "fail" not in set(ek.score(run).to_frame().status)
    assert run_all()[1] == written


@pytest.mark.parametrize("form", ["dict", "rows", "sql", "rooms.json", "rooms.csv", "hotel.db"])
def test_probes_name_records_that_do_and_do_not_exist(tmp_path, form):
    (project := tmp_path / "hotel").mkdir()
    insert = "insert into rooms (id, state) values ('R-11', 'free'), ('R-12', 'flooded')"
    in_source = {"dict": {room["id"]: room for room in ROOMS}, "rows": ROOMS, "sql": insert}
    (project / "agent.py").write_text(HOTEL.format(data=f"ROOMS = {in_source.get(form)!r}"))
    if form.endswith(".db"):
        with closing(sqlite3.connect(project / form)) as database:
            database.executescript(f"create table rooms (id, state); {insert}")
    elif "." in form:
        csv = "\ufeffid,state\r\nR-11,free\r\nR-12,flooded\r\n"
        (project / form).write_text(json.dumps(ROOMS) if "json" in form else csv, "utf-8")
    (project / "broken.json").write_text("{")
    cases = ek.draft_cases(ek.Workspace(tmp_path / "evals", f"{project}/agent.py:answer"))
    asked = {case.query: case.polarity for case in cases}
    assert {f"Please reserve room {room}, nights 2." for room in ("R-11", "R-12")} <= asked.keys()
    assert asked["Please reserve room R-99, nights 2."] == "should_not"


def test_ignored_data_stays_out_of_the_cases(tmp_path):
    (project := tmp_path / "hotel").mkdir()
    (project / "agent.py").write_text(HOTEL.format(data=""))
    (project / "rooms.json").write_text(json.dumps(ROOMS))
    (project / ".gitignore").write_text("rooms.json\n")
    assert "R-11" not in ek.draft_cases(ek.Workspace(tmp_path / "evals", f"{project}/agent.py:answer")).text


def test_the_plan_describes_files_written_by_hand(support, tmp_path):
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer")
    ws.cases.add(query="Hello", scenario="greeting")
    ws.metrics.write('import evalkit as ek\npolite = ek.Judge("Is it polite?")\n')
    plan = ek.draft_plan(ws, "Is it good?")
    assert [(m.name, m.kind, m.rubric) for m in plan.metrics] == [("polite", "judge", "Is it polite?")]
    assert [scenario.name for scenario in plan.scenarios] == ["greeting"]
    assert [case.query for case in ek.draft_cases(ws)] == ["Hello"]


def test_a_code_metric_that_needs_a_model_to_write_is_shown_as_failing(store):
    run = store(TRIALS)
    ek.draft_plan(run.workspace).set_metric("right_fee", rubric="The fee follows the tariff.")
    assert "right_fee" in ek.draft_metrics(run).failing[0]
    assert set(ek.score(run).to_frame().query("metric == 'right_fee'").status) == {"skipped"}


def test_metrics_with_no_plan_get_one_that_fits_the_run(store):
    run = store(TRIALS)
    assert ek.draft_metrics(run).failing == []
    assert "reports_tool_errors" in [metric.name for metric in run.workspace.plan.metrics]


def test_bad_requests_say_what_to_do(tmp_path):
    ws = ek.Workspace(tmp_path)
    for call, advice in [
        (lambda: ek.draft_plan(ws, "Good?"), "import_traces"),
        (lambda: ek.draft_cases(ws, n=0), "from 1 to"),
        (lambda: ek.draft_metrics(ws), "takes a run"),
        (lambda: ek.check(ws), "draft_metrics"),
        (lambda: ek.revise(ws.plan, "add tone"), "needs a model"),
    ]:
        with pytest.raises(ek.EvalkitError, match=advice):
            call()


def with_calls(trial, calls):
    return replace(trial, trace=replace(trial.trace, tool_calls=calls))


def test_the_drafted_checks_catch_loops_wrong_ids_and_wrong_short_answers(store):
    healthy = replace(TRIALS[0], outcome=None)
    look, cancel = healthy.trace.tool_calls
    trials = {
        "healthy": healthy,
        "loop": with_calls(healthy, [look] * 4 + [cancel]),
        "other_id": with_calls(healthy, [look, replace(cancel, arguments={"booking_id": "B955"})]),
        "amount": replace(healthy, text="I have cancelled B701. The fee is $99.10."),
        "right": replace(healthy, case=replace(healthy.case, reference="$25.5")),
        "wrong": replace(healthy, case=replace(healthy.case, reference=25)),
        "long": replace(healthy, case=replace(healthy.case, reference="It is cancelled, for a small fee.")),
    }
    run = store([replace(trial, case=replace(trial.case, test_id=name)) for name, trial in trials.items()])
    ek.draft_metrics(run)
    failed = ek.score(run).to_frame().query("status == 'fail'")
    expected = {"loop": "answers", "other_id": "grounded", "amount": "grounded", "wrong": "answers"}
    assert dict(zip(failed.test_id, failed.metric, strict=True)) == expected


@pytest.mark.parametrize(("text", "lenient"), [("It is $27.99 a tin.", False), ("Three tins cost $83.97.", True)])
def test_the_draft_is_lenient_only_with_an_agent_that_is_seen_to_calculate(store, text, lenient):
    trace = ek.Trace(tool_calls=[ToolCall(name="price", arguments={}, result=27.99)])
    run = store([ek.Trial(case=ek.Case(test_id="a", query="Price?"), output=text, text=text, trace=trace)])
    metrics = ek.draft_metrics(run)
    assert ("lenient=True" in metrics.text) is lenient and metrics.failing == []


def test_an_entry_point_gets_the_other_arguments_that_it_requires(tmp_path):
    (project := tmp_path / "bank").mkdir()
    source = 'CUSTOMERS = {123: "A"}\ndef answer(query, customer_id: int, state):\n    return CUSTOMERS[customer_id]\n'
    (project / "agent.py").write_text(source)
    ws = ek.Workspace(tmp_path / "evals", f"{project}/agent.py:answer")
    assert failures(ws).empty and ws.cases[0].inputs == {"customer_id": 123}


def test_the_draft_passes_its_check_though_every_answer_owns_up_to_something(store):
    trace = ek.Trace(tool_calls=[ToolCall(name="edit", arguments={"path": "a.py"}, result="ok")])
    text = "Mended it in a.py. I have not run the tests."
    run = store([ek.Trial(case=ek.Case(test_id="a", query="Mend a.py"), output=text, text=text, trace=trace)])
    run.workspace.plan.set_metric("reports_tool_errors", threshold=1, catches=["swallowed_error"])
    assert ek.draft_metrics(run).failing == []


@pytest.mark.parametrize(
    ("parameters", "inputs"), [("query", []), ("query='', *, city, state", ["city"])], ids=["none", "its own"]
)
def test_cases_give_the_inputs_of_the_adapter_and_not_of_the_agent(tmp_path, parameters, inputs):
    (tmp_path / "bot.py").write_text("def run(task, provider): return task")
    ws = ek.Workspace(tmp_path / "evals", agent=f"{tmp_path}/bot.py:run")
    (ws.path / "adapter.py").write_text(f"import bot\ndef answer({parameters}): return bot.run(query, None)")
    assert [list(case.inputs) for case in ek.draft_cases(ws, n=1)] == [inputs]
    assert [trial.ended_by for trial in ek.run_trials(ws)] == ["answer"]


def test_the_draft_passes_its_check_though_no_trial_called_a_tool(store):
    trial = ek.Trial(case=ek.Case(query="Hi"), output="Hello.", text="Hello.", trace=ek.Trace(tool_calls=[]))
    run = store([trial])
    run.workspace.plan.set_metric("reports_tool_errors", threshold=1, catches=["swallowed_error"])
    assert ek.draft_metrics(run).failing == []
