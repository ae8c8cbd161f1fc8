import json
import shutil

import pytest

import evalkit as ek
from evalkit.records.trace import Span, ToolCall
from evalkit.workflows.gating import write_baseline
from tests.benchmarks.root_causes.__main__ import diagnoses
from tests.benchmarks.root_causes.planting import PLANTED
from tests.conftest import ROOT
from tests.loopback import Reply, text_of, tool_use

NEVER = "@ek.metric\ndef never(trial):\n    return False\n"


def causes_of(ws, **options):
    return ek.report(ek.score(ek.run_trials(ws, **options))).causes


def cited_line(cause, folder):
    return (folder / cause.file).read_text("utf-8").splitlines()[cause.line - 1]


def test_the_examples_three_bugs_are_three_causes_although_one_metric_catches_all(shop, support):
    shop.cases.add(*two_orders(shop))
    causes = {cause.function: cause for cause in causes_of(shop, repeats=6)}
    assert {function: cause.kind for function, cause in causes.items()} == {
        "refund": "hidden_error",
        "handle_refund": "skipped_call",
        "find_order_id": "wrong_argument",
    }
    assert "except ToolError" in cited_line(causes["refund"], support)
    assert "damaged" in cited_line(causes["handle_refund"], support)
    assert "random.choice" in cited_line(causes["find_order_id"], support)
    assert all("right_outcome" in cause.failures[0].reasons for cause in causes.values())
    assert "card expired" in causes["refund"].failures[0].step


def two_orders(ws):
    """Enough copies of the flaky case that some of them both pass and fail."""
    case = ws.cases["two-orders-02"]
    return [ek.Case(test_id=f"again-{n}", query=case.query, expected=case.expected) for n in range(6)]


def test_a_fixed_bug_is_gone_from_the_next_report_and_an_old_run_is_flagged(shop, support, edit):
    before = ek.score(ek.run_trials(shop))
    edit(support / "agent.py", 'if re.search(r"damaged|broken", text):', "if False:")
    kinds = {cause.kind for cause in causes_of(shop)}
    assert "hidden_error" in kinds and "skipped_call" not in kinds
    assert any("has changed since this run" in doubt for doubt in ek.report(before).doubts)


def test_most_planted_bugs_are_traced_to_their_function_and_all_are_with_a_baseline():
    results = [result for agent in ("car_hire", "insurance") for result in diagnoses(PLANTED / "tuning" / agent)]
    assert sum(alone[0] == bug.function for bug, alone, _ in results) >= 0.7 * len(results) > 10
    assert [bug.kind for bug, _, informed in results if informed[0] != bug.function] == []


EDITS = {
    "a changed line": ("tools.py", '["price"] > 500', '["price"] > 5000', "> 5000"),
    "a deleted line": (
        "tools.py",
        '    db.execute("insert into refunds values (?, ?)", [order_id, order["price"]])\n',
        "",
        "card expired",
    ),
    "data": ("shop.py", '"espresso machine", 640.00', '"espresso machine", 64.00', "espresso"),
}


@pytest.mark.parametrize("what", EDITS)
def test_the_edit_since_a_case_last_passed_is_cited_among_harmless_ones(shop, support, edit, what):
    file, old, new, cited = EDITS[what]
    before = ek.score(ek.run_trials(shop))
    edit(support / file, old, new)
    edit(support / "agent.py", "import re\n", "import re\nimport sys\n\n# A comment.\n")
    edit(support / "agent.py", '"is on its way"', '"is in the post"')
    broken = {test_id for test_id in ("escalate-01", "refund-01") if before.verdicts[test_id, 0] == "pass"}
    cause = next(cause for cause in causes_of(shop) if broken & set(cause.test_ids))
    assert cause.file == file and cited in cited_line(cause, support)
    assert cause.places[0].why == "This was edited since the case last passed."


def test_a_case_with_no_history_joins_one_that_an_edit_broke_in_just_the_same_way(shop, support, edit):
    ek.score(ek.run_trials(shop))
    edit(support / "tools.py", "> 30:", "> 10:")
    shop.cases.add(test_id="new", query="I want to return A108.", expected={"refunds": ["A108"], "tickets": []})
    (cause,) = [cause for cause in causes_of(shop) if "new" in cause.test_ids]
    assert "refund-03" in cause.test_ids and "> 10" in cited_line(cause, support)


def test_a_gate_cites_the_edit_from_its_baseline_alone_and_an_old_failure_is_not_put_down_to_it(shop, support, edit):
    write_baseline(shop, repeats=1)
    shutil.rmtree(shop.path / "runs")
    assert "price" not in (shop.path / "baseline.json").read_text("utf-8")
    edit(support / "tools.py", '["price"] > 500', '["price"] > 5000')
    result = ek.gate(shop, min_pass_rate=1)
    edited = [cause for cause in result.causes if "was edited" in cause.places[0].why]
    assert [cited_line(cause, support).strip() for cause in edited] == ['if order["price"] > 5000:']
    assert {"refund", "handle_refund"} <= {cause.function for cause in result.causes}


def test_a_tool_that_only_reads_is_not_blamed_for_a_missing_or_unwanted_change(tmp_path, edit):
    library = shutil.copytree(ROOT / "notebooks/agents/library", tmp_path / "library")
    ws = ek.Workspace(tmp_path / "evals", f"{library}/agent.py:answer", environment=f"{library}/env.py:desk")
    ws.cases.load(ROOT / "notebooks/agents/library_cases.jsonl")
    ws.metrics.write("import evalkit as ek\nright = ek.metric(lambda trial: ek.checks.end_state(trial))\n")
    edit(library / "agent.py", ' or "extend" in text', "")
    found = {test_id: cause.function for cause in causes_of(ws) for test_id in cause.test_ids}
    assert found["extend"] == found["do-not"] == "wants_renewal"


def test_two_crashes_of_one_type_on_different_lines_are_two_causes(echo):
    ws = echo('if query < "q3":\n        return {}[query]\n    return {1: 2}[query]')
    assert [(c.line, c.count, c.confidence) for c in causes_of(ws)] == [(3, 3, "certain"), (4, 1, "certain")]


def test_a_timeout_names_the_loop(echo):
    (cause,) = causes_of(echo("while query:\n        query += ''", cases=1), timeout=0.5)
    assert (cause.kind, cause.line) == ("timeout", 2)


def test_a_model_driven_agent_is_blamed_in_its_prompt_or_in_the_code_that_misled_it(shop, support, server):
    def obedient(body):
        query, step = body["messages"][0]["content"], len(body["messages"]) // 2
        order = query.split()[-1]
        plan = (
            ["look_up_order", "issue_refund"]
            if "damaged" in query
            else ["look_up_order", "check_policy", "issue_refund"]
        )
        return [tool_use(plan[step], order_id=order)] if step < len(plan) else "I have refunded it."

    server.reply = obedient
    ws = ek.Workspace(shop.path, f"{support}/claude_agent.py:answer")
    wanted = {"Refund A100": ["A100"], "Refund A101": ["A101"], "Refund damaged A104": [], "Refund A102": []}
    ws.cases.save(ek.Case(query=query, expected={"refunds": refunds}) for query, refunds in wanted.items())
    causes = {cause.kind: cause for cause in causes_of(ws)}
    assert causes["hidden_error"].function == "run_tool"
    assert "arrived damaged" in cited_line(causes["skipped_call"], support)


def traced(test_id, **span):
    spans = [Span(ordinal=0, name="boss", kind="agent", agent="boss"), Span(ordinal=1, name="pay", kind="tool", **span)]
    calls = [ToolCall(name="pay", arguments={}, error="declined", span=1)]
    return ek.Trial(
        case=ek.Case(test_id=test_id, query="Pay"), text="Paid.", trace=ek.Trace(spans=spans, tool_calls=calls)
    )


def test_with_no_source_a_cause_still_has_its_step_and_sub_agent(store):
    (cause,) = ek.report(ek.score(store([traced("a", agent="cashier"), traced("b", agent="cashier")], NEVER))).causes
    assert (cause.count, cause.agents, cause.places, cause.confidence) == (2, ["cashier"], [], "possible")
    assert (cause.failures[0].span, "declined" in cause.failures[0].step) == (1, True)


def imported(test_id, index, passes, *tools):
    spans = [Span(ordinal=0, name="chat", kind="llm")]
    trace = ek.Trace(spans=spans, tool_calls=[ToolCall(name=tool, arguments={}) for tool in tools])
    return ek.Trial(case=ek.Case(test_id=test_id, query=test_id), index=index, text=str(passes), trace=trace)


def test_with_no_source_or_reason_only_what_sets_failing_trials_apart_is_a_cause(store):
    trials = [imported(f"book{n}", 0, False, "think", "book") for n in range(10)]
    trials += [imported(f"ask{n}", 0, True, *["think"] * (n % 4 > 0)) for n in range(20)]
    trials += [imported(f"odd{n}", index, n % 2 == index, *["think"] * index) for n in range(4) for index in (0, 1)]
    metric = "@ek.metric\ndef reward(trial):\n    return trial.text == 'True'\n"
    booking, rest = ek.report(ek.score(store(trials, metric))).causes
    assert (booking.title, booking.count) == ("Trials that call `book` tend to fail", 10)
    assert booking.contrast == "Seen in 10 of 14 failing and 0 of 24 passing trials."
    assert rest.kind == "wrong_answer"
    assert [failure.instead for failure in rest.failures[:2]] == [
        "odd0[0] does not call think",
        "odd1[1] also calls think",
    ]


def test_the_argument_that_a_metric_names_is_the_symptom(store):
    call = ToolCall(name="book", arguments={"user": "u1", "seats": 3}, span=0)
    trace = ek.Trace(spans=[Span(ordinal=0, name="book", kind="tool")], tool_calls=[call])
    wanted = [{"name": "book", "arguments": {"user": "u1", "seats": 2}}, {"name": "tell", "arguments": {"user": "u1"}}]
    metric = f"@ek.metric\ndef calls(trial):\n    return ek.checks.called(trial, {wanted})\n"
    (cause,) = ek.report(ek.score(store([ek.Trial(case=ek.Case(query="Book"), trace=trace)], metric))).causes
    assert cause.title == "`book` is given the wrong `seats`"


def test_an_error_that_a_retry_made_good_is_no_symptom_and_a_call_made_too_seldom_is_one(store):
    def booking(test_id, *calls):
        spans = [Span(ordinal=n, name="book", kind="tool") for n in range(len(calls))]
        made = [ToolCall(name="book", span=n, **call) for n, call in enumerate(calls)]
        return ek.Trial(case=ek.Case(test_id=test_id, query="Book"), trace=ek.Trace(spans=spans, tool_calls=made))

    one, three = ({"arguments": {"seats": n}, "result": "ok"} for n in (1, 3))
    trials = [booking("retried", one, {"arguments": {"seats": 3}, "error": "busy"}, three), booking("once", one)]
    metric = (
        "calls = ek.metric(lambda trial: ek.checks.called(trial, ('book', {'seats': 1}), ('book', {'seats': 2})))\n"
    )
    titles = {cause.test_ids[0]: cause.title for cause in ek.report(ek.score(store(trials, metric))).causes}
    assert titles == {"retried": "`book` is given the wrong `seats`", "once": "`book` is skipped"}


@pytest.mark.parametrize("caller", ["agent.py:999", "gone.py:1", "../outside.py:1", ".env:1", "nonsense"])
def test_a_place_that_a_trace_makes_up_is_never_cited(echo, store, tmp_path, caller):
    ws = echo()
    (tmp_path / "outside.py").write_text("private = 1\n")
    (tmp_path / "echo/.env").write_text("private=1\n")
    trial = traced("a", attributes={"evalkit.callers": [caller], "evalkit.lines": caller})
    report = ek.report(ek.score(store([trial], NEVER, ws)))
    assert report.causes[0].places == [] and "private" not in report.json()


def test_a_models_citations_are_checked(shop, server):
    scores = ek.score(ek.run_trials(ek.Workspace(shop.path, model="claude-sonnet-5-6"), only=["escalate-02"]))
    claims = "It swallows the error at agent.py:59. See agent.py:900. See ghost.py:3. See span 77. See trial nope[0]."
    server.reply = lambda body: {"explanation": claims, "fix": "Open a ticket.", "file": "agent.py", "line": 900}
    report = ek.report(scores)
    (cause,) = report.causes
    assert (cause.explanation, cause.advice) == ("It swallows the error at agent.py:59.", "Open a ticket.")
    assert 900 not in [place.line for place in cause.places] and "swallows the error" in report.html()
    assert "card expired" in text_of(server.requests[0]) and "def refund" in json.dumps(server.requests[0])
    ek.report(scores)
    assert len(server.requests) == 1


def test_a_model_that_fails_costs_only_the_explanation(shop, server):
    server.reply = lambda body: Reply("", stop_reason="refusal")
    report = ek.report(ek.score(ek.run_trials(ek.Workspace(shop.path, model="claude-sonnet-5-6"), only="escalate-02")))
    assert report.causes[0].function == "refund"
    assert any("could not explain" in doubt for doubt in report.doubts)


def test_each_fault_of_the_suite_is_given_with_its_own_reason(store):
    case = ek.Case(test_id="a", query="Hi")
    run = store([ek.Trial(case=case), ek.Trial(case=case, index=1, ended_by="error", error="OSError: db")])
    run.workspace.metrics.write(
        "import evalkit as ek\none = ek.metric(lambda t: 1 / 0)\ntwo = ek.metric(lambda t: [][0])"
    )
    doubts = ek.report(ek.score(run)).doubts
    assert any("`two`" in doubt and "IndexError" in doubt for doubt in doubts)
    assert "The provider or the environment failed in 1 trial: OSError: db" in doubts


def test_a_time_out_is_not_reported_as_a_wrong_answer_of_the_same_function(tmp_path):
    code = "import asyncio\nasync def answer(query):\n    if query == 'hang': await asyncio.sleep(99)\n    return 1\n"
    (tmp_path / "agent.py").write_text(code)
    ws = ek.Workspace(tmp_path / "evals", f"{tmp_path}/agent.py:answer")
    ws.cases.save([ek.Case(turns=["a", "b"]), ek.Case(turns=["a", "hang"]), ek.Case(query="short")])
    ws.metrics.write("import evalkit as ek\nright = ek.metric(lambda trial: not trial.case.query)")
    causes = ek.report(ek.score(ek.run_trials(ws, timeout=2))).causes
    assert sorted((cause.kind == "timeout", cause.count) for cause in causes) == [(False, 1), (True, 1)]


@pytest.fixture
def regressed(echo, edit):
    """The scores of a run that fails, after one that passed."""
    ws = echo("query = tidy(query)\n    return query\n\ndef tidy(text):\n    return text", cases=2)
    ek.score(ek.run_trials(ws))
    edit(ws.source / "agent.py", "return query", "return query.replace('1', '')")
    return ek.score(ek.run_trials(ws))


def test_an_edit_made_after_the_run_is_not_blamed_for_it(regressed, edit):
    file = regressed.run.workspace.source / "agent.py"
    assert "was edited" in ek.report(regressed).causes[0].places[0].why
    edit(file, ".replace('1', '')", "")
    edit(file, "return text", "return str(text)")
    assert not any("was edited" in place.why for place in ek.report(regressed).causes[0].places)


def test_damage_to_another_run_or_the_baseline_costs_only_its_clue(regressed):
    folder = regressed.run.workspace.path
    for name in ("runs/0001/index.jsonl", "runs/0001/outline.txt", "runs/0001/run.json", "baseline.json"):
        (folder / name).write_bytes(b"{ab\xff")
        assert ek.report(regressed).causes[0].test_ids == ["c1"]


def test_a_run_whose_source_has_gone_is_still_reported(regressed):
    (regressed.run.workspace.source / "agent.py").unlink()
    report = ek.report(regressed)
    assert [(cause.test_ids, cause.places) for cause in report.causes] == [(["c1"], [])]
    assert any("has changed since this run" in doubt for doubt in report.doubts)


def test_the_agent_s_invalid_escapes_are_not_warned_of(echo, recwarn):
    assert causes_of(echo(r'return "\d"', cases=1))[0].function == "answer"
    assert [str(warning.message) for warning in recwarn if "escape" in str(warning.message)] == []


def test_an_outline_tells_nothing_of_a_key_file(echo):
    ws = echo("import keys\n    return query", cases=1)
    outlines = set()
    for pin in (1234, 567890):
        (ws.source / "keys.py").write_text(f"PIN = {pin}\n")
        outlines.add(ek.run_trials(ws).outline)
    assert len(outlines) == 1 and all(outlines)


def test_a_symptom_that_only_a_metric_names_is_counted_among_those_seen(store):
    def booking(test_id, seats, passes):
        call = ToolCall(name="book", arguments={"seats": seats}, span=0)
        trace = ek.Trace(spans=[Span(ordinal=0, name="book", kind="tool")], tool_calls=[call])
        case = ek.Case(test_id=test_id, query="Book 2 or 3", expected={"seats": seats if passes else 2})
        return ek.Trial(case=case, trace=trace)

    metric = "calls = ek.metric(lambda t: ek.checks.called(t, [{'name': 'book', 'arguments': t.case.expected}]))"
    trials = [booking("a", 3, False), booking("b", 9, False), booking("c", 2, True)]
    (cause,) = ek.report(ek.score(store(trials, metric))).causes
    assert (cause.count, cause.contrast) == (2, "Seen in 2 of 2 failing and 0 of 1 passing trials.")


def test_an_unwanted_call_from_code_that_was_not_recorded_is_still_placed(echo, store):
    ws = echo("return query\n\ndef unrecorded():\n    return pay(**locals())")
    attributes = {"evalkit.lines": "agent.py:2", "evalkit.callers": ["agent.py:5"]}
    spans = [Span(ordinal=0, name="pay", kind="tool", attributes=attributes)]
    trace = ek.Trace(spans=spans, tool_calls=[ToolCall(name="pay", arguments={}, span=0)])
    case = ek.Case(test_id="a", query="Hello")
    trials = [ek.Trial(case=case, trace=trace), ek.Trial(case=case, index=1, text="Hello", trace=ek.Trace())]
    (cause,) = ek.report(ek.score(store(trials, ws=ws))).causes
    assert cause.kind == "unwanted_call" and 5 in [place.line for place in cause.places]
