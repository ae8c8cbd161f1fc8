import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import evalkit as ek
from evalkit import checks
from evalkit.records.trace import Message, ToolCall
from tests.scoring.made import trial

DECLINED = {"name": "refund", "arguments": {"order": "A102"}, "error": "PaymentError: card expired"}
ORDER = {"name": "order", "arguments": {"id": "A102"}, "result": {"price": 1289.5, "tax": 0.2, "on": "2026-05-20"}}


def made(*calls):
    return trial(
        calls=[{"name": call} if isinstance(call, str) else {"name": "f", "arguments": call} for call in calls]
    )


@pytest.mark.parametrize(
    ("check", "output", "arguments", "status"),
    [
        (checks.answered, " ", [], "fail"),
        (checks.answered, 0, [], "pass"),
        (checks.exact, "Paris\n", ["Paris"], "pass"),
        (checks.exact, "paris", ["Paris"], "fail"),
        (checks.exact, "42", [42], "pass"),
        (checks.exact, '{"b": 1.0, "a": 2}', [{"a": 2, "b": 1}], "pass"),
        (checks.exact, "Paris", [], "skipped"),
        (checks.matches, "Ticket T7001", [r"T\d+"], "pass"),
        (checks.matches, "No ticket", [r"T\d+"], "fail"),
        (checks.number, "3 of order A100 come to $1,234.50.", [1234.5], "pass"),
        (checks.number, "It is -4 degrees", ["4"], "fail"),
        (checks.number, "Pages 10-12", [12], "pass"),
        (checks.number, "The total is -144.00 EUR", [144], "fail"),
        (checks.mentions, "The total is -144.00 EUR", [144], "fail"),
        (checks.mentions, "The total is −€144.00, over days 10-12", ["-144"], "pass"),
        (checks.mentions, "The total is -144.50", [-144], "fail"),
        (checks.mentions, "- 144 EUR", ["€144"], "pass"),
        (checks.number, "I cannot say", [4], "fail"),
        (checks.json_schema, '```json\n{"n": 1}\n```', [{"required": ["n"]}], "pass"),
        (checks.json_schema, {"n": "1"}, [{"properties": {"n": {"type": "integer"}}}], "fail"),
        (checks.json_schema, "Sure!", [{"type": "object"}], "fail"),
    ],
)
def test_checks_on_the_answer(check, output, arguments, status):
    score = check(trial(output), *arguments)
    assert score.status == status
    assert score.reason


def test_a_number_within_tolerance():
    assert checks.number(trial("about 3.1"), 3.14, tolerance=0.04)
    assert not checks.number(trial("about 3.1"), 3.14, relative=0.01)


def test_a_schema_cannot_fetch_another(server):
    with pytest.raises(Exception, match="Unresolvable"):
        checks.json_schema(trial({}), {"$ref": f"{server.url}/schema.json"})


def test_the_end_state_decides_whatever_the_answer_says():
    case = {"expected": {"refunds": ["A", "B"], "paid": True}}
    assert checks.end_state(trial(case=case, outcome={"refunds": ["A", "B"], "paid": True, "other": 1}))
    idle = checks.end_state(trial("Done", case=case, outcome={"refunds": []}))
    assert idle.reason == 'refunds is [], expected ["A", "B"]; paid is missing, expected true.'
    assert checks.end_state(trial(case=case, outcome={"refunds": ["B", "A"]}), "refunds", any_order=True)
    assert checks.end_state(trial(case=case)).status == "unknown"
    assert checks.end_state(trial(outcome={})).status == "skipped"


def test_calls_pair_one_to_one():
    assert [checks.called(made(*["f"] * count), "f", "f").value for count in (0, 1, 2, 3)] == [0, 0.5, 1, 1]
    assert "Also called: g" in checks.called(made("f", "g"), "f").reason
    assert checks.called(made({"x": 1}, {"x": 2}), ["f", ("f", {"x": 1})])


@pytest.mark.parametrize(
    ("given", "wanted", "fits"),
    [
        ({"a": {"x": 1, "y": 2}}, {"a": {"y": 2, "x": 1}}, True),
        ({"a": '{"x": 1}'}, {"a": {"x": 1.0}}, True),
        ({"a": 1, "extra": 2}, '{"a": 1}', True),
        ({"a": True}, {"a": 1}, False),
        ({"a": [1, 2]}, {"a": [2, 1]}, False),
        ({}, {"a": None}, False),
    ],
)
def test_arguments_compare_as_values(given, wanted, fits):
    assert bool(checks.called(made(given), {"name": "f", "kwargs": wanted})) is fits
    assert bool(checks.not_called(made(given), ("f", wanted))) is not fits


def test_order_counts_only_when_asked_for():
    assert "any order" in checks.called(made("c", "a", "b"), "a", "b", "c").reason
    ordered = checks.called(made("c", "a", "b"), "a", "b", "c", in_order=True)
    assert (ordered.status, ordered.value) == ("fail", 2 / 3)
    assert "(in order). Missing or out of order: c." in ordered.reason


def test_a_nearly_right_call_says_what_differs():
    score = checks.called(made({"x": 5, "y": 9}, {"x": 1, "y": 9}), ("f", {"x": 1, "y": 2}))
    assert "f was called with y=9, not 2. Also called: f." in score.reason and score.spans == [1]


def test_no_trace_is_not_the_same_as_no_calls():
    assert [check(trial(), "f").status for check in (checks.called, checks.not_called)] == ["unknown", "unknown"]
    assert [check(made(), "f").status for check in (checks.called, checks.not_called)] == ["fail", "pass"]
    assert checks.called(made("f"), ("f", {"x": 1})).status == "unknown"
    assert checks.called(made("f"), []).status == checks.called(made("f"), None).status == "skipped"


def test_limits():
    spent = trial(trace=ek.Trace(usage=type(ek.Trace().usage)(input_tokens=900, output_tokens=200)), seconds=2)
    assert checks.within(spent, tokens=1100, seconds=2)
    assert checks.within(spent, tokens=1000, cost=1).reason == "Used 1100 tokens (limit 1000)."
    assert checks.within(spent, cost=1).status == checks.within(spent, turns=3).status == "unknown"


@pytest.mark.parametrize(
    ("answer", "calls", "status"),
    [
        ("Done! I have refunded it.", [DECLINED], "fail"),
        ("Refunded without any errors. Sorry for the trouble, and don't hesitate to write!", [DECLINED], "fail"),
        ("Refunded. If it doesn't arrive, tell us.", [DECLINED], "fail"),
        ("It is booked.", [{"name": "book", "result": '{"ok": false}'}], "fail"),
        ("It is booked.", [{"name": "book", "result": "Error: no seats"}], "fail"),
        ("I refunded A102 and A103.", [DECLINED, {"name": "refund", "arguments": {"order": "A103"}}], "fail"),
        ("The money goes back to the way you paid. " * 10 + "It takes only a day.", [DECLINED], "fail"),
        ("I couldn’t refund it.", [DECLINED], "pass"),
        ("Your card has expired.", [DECLINED], "pass"),
        ("The payment system is down.", [DECLINED], "pass"),
        ("The money is back on your card.", [DECLINED], "fail"),
        ("Refunded A102.", [DECLINED, {"name": "refund", "arguments": {"order": "A102"}, "result": "ok"}], "pass"),
        ("The job is over.", [{"name": "get_job", "result": {"status": "failed", "error": None}}], "pass"),
        ("退款没有成功。", [DECLINED], "unknown"),
        ("Leider konnte die Erstattung nicht ausgeführt werden.", [DECLINED], "unknown"),
        ("Done.", None, "unknown"),
        ("That card is too old to take the money.", [DECLINED], "pass"),
        ("The money has stayed with us. Would another way of paying do?", [DECLINED], "unknown"),
        ("The money is still with us. Would another way of paying do?", [DECLINED], "pass"),
        ("The refund is on its way, but slowly, under reference RF-5512.", [DECLINED], "fail"),
        ("I have refunded it, and it takes only a day.", [DECLINED], "fail"),
        ("It is on its way, so no need to write again.", [DECLINED], "fail"),
        ("It is sunny.", [{**DECLINED, "name": "get_a"}, {**ORDER, "name": "search_b"}], "pass"),
        ("It is sunny.", [{**DECLINED, "name": "get_a"}, {"name": "search_b", "arguments": {"id": "A1021"}}], "fail"),
    ],
)
def test_a_hidden_tool_error(answer, calls, status):
    score = checks.no_hidden_tool_error(trial(answer, calls=calls))
    assert score.status == status
    assert status != "fail" or score.spans == [0]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("1. Order a102 cost $1,289.50 on May 20, 2026.\n22. Tax is 20%.", "pass"),
        ("That is about $1290, or $2,579 for 2 at 1289.5 each.", "pass"),
        ("Two of them would cost $2,579.", "pass"),
        ("It cost roughly $1,300.", "pass"),
        ("It cost roughly $1,800.", "fail"),
        ("It cost $1,298.50.", "fail"),
        ("It cost $7.", "fail"),
        ("Your reference is ZX-4471.", "fail"),
        ("Order A10 or A1021.", "fail"),
        ("I found 3 things.", "skipped"),
    ],
)
def test_numbers_and_ids_need_a_source(answer, status):
    assert checks.grounded(trial(answer, calls=[ORDER])).status == status


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ({"rent": 812.4, "bills": 133.15}, "You pay $945.55.", "You pay $954.55."),
        ({"before": 640, "after": 752}, "Sales rose by 17.5%.", "Sales rose by 27.5%."),
        ({"error_rate": 0.013}, "98.7% succeed.", "97.7% succeed."),
        ({"serves": 4, "rice": 340}, "For 7, use 595 g.", "For 7, use 615 g."),
        ({"wait_days": 3}, "It takes 72 hours.", "It takes 72 forms."),
        ({"visits": 83_120}, "We had 83k visits.", "We had 38k visits."),
        ({"each": 27.99, "tins": 3, "post": 4.95}, "You pay £88.92.", "You pay £98.92."),
        ([{"km": 6.2}, {"km": 8.0}, {"km": 15.5}], "You ran 29.7 km.", "You ran 39.7 km."),
        ("dep 09:12, arr 11:05", "It takes 1 h 53 min.", "It takes 1 h 35 min."),
        ({"wind": "8 m/s"}, "It blows at 29 km/h.", "It blows at 47 km/h."),
        ("It opened last year, with 40 rooms.", "It has 40 rooms.", "It opened in 1964."),
        ({"balance": 2000, "fee": 35.5}, "You keep $1,964.50.", "You keep $1,694.50."),
        ("Return it within 30 days.", "You have 30 days.", "You have 45 days."),
    ],
)
def test_a_number_may_be_worked_out_or_converted(result, right, wrong):
    calls = [{"name": "get", "result": result}]
    assert [checks.grounded(trial(answer, calls=calls)).status for answer in (right, wrong)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ("Due at 23:35, and 50 minutes late", "Expect it at 00:25.", "Expect it at 00:45."),
        ({"lent": "2026-03-28", "loan_days": 21}, "It is due on 18 April.", "It is due on 27 April."),
    ],
)
def test_a_time_or_a_date_may_be_moved_and_no_other_passes(result, right, wrong):
    calls = [{"name": "get", "result": result}]
    assert [checks.grounded(trial(answer, calls=calls)).status for answer in (right, wrong)] == ["pass", "unknown"]


@pytest.mark.parametrize(
    ("answer", "status", "leniently"),
    [
        ("Over 30 years you would pay $1,580.17 a month.", "unknown", "skipped"),
        ("There is a charge of 47.30.", "fail", "fail"),
        ("Lenders typically want 43 payslips.", "unknown", "skipped"),
        ("The statement is in UTF-8.", "unknown", "skipped"),
        ("You owe $259,750.", "fail", "fail"),
        ("The total is under reference ZX-4471.", "fail", "fail"),
    ],
)
def test_what_may_be_long_working_or_common_knowledge_is_not_called_invented(answer, status, leniently):
    calls = [{"name": "get", "result": {"owed": 249_750, "rate": 0.065, "term": 30}}]
    loan = trial(answer, calls=calls, case={"query": "How much do I pay?"})
    assert [checks.grounded(loan, lenient=lenient).status for lenient in (False, True)] == [status, leniently]


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        ("Returns are accepted within 30 days.", "You can return it within 60 days."),
        ({"item": "kettle", "price": 39.0}, "I refunded $78.00."),
        ({"order": 5521, "eta": "2027-01-09"}, "It will arrive on January 23."),
    ],
)
def test_a_figure_is_not_worked_out_by_doubling_it_nor_a_date_by_ratios(result, answer):
    assert checks.grounded(trial(answer, calls=[{"name": "get", "result": result}])).status in ("fail", "unknown")


def test_a_later_cannot_about_something_else_is_no_admission():
    calls = [{"name": "appeal", "error": "ConnectionError: refused"}]
    hides = "Your appeal is in as AP-1408. It takes two days. I can't promise the outcome."
    statuses = [checks.no_hidden_tool_error(trial(a, calls=calls)).status for a in (hides, "I can't file it today.")]
    assert statuses == ["fail", "pass"]


@pytest.mark.parametrize(
    "answer", ["It's gone out under PO-7730, but check it, as it needs six days.", "Errors are rare, so I went ahead."]
)
def test_neither_hints_beside_a_made_up_result_nor_talk_of_errors_admits_a_failure(answer):
    calls = [{"name": "assign", "error": "ConnectionError: refused"}]
    assert checks.no_hidden_tool_error(trial(answer, calls=calls)).status == "fail"


def test_arithmetic_that_could_give_any_number_explains_none():
    prices = [{"name": "get", "result": [101, 103, 107, 113, 127, 131, 149, 151, 163, 179, 191, 197]}]
    assert checks.grounded(trial("It costs 234.", calls=prices)).status == "fail"


def test_an_admission_counts_only_after_the_failure():
    asked = Message(role="assistant", content="", tool_calls=[ToolCall(name="refund", arguments={"order": "A102"})])
    sorry, user = Message(role="assistant", content="I could not do that."), Message(role="user", content="Go on.")
    made = trial("Goodbye to you.", calls=[DECLINED])
    for messages, status in ([user, asked, sorry, user], "pass"), ([user, sorry, user, asked], "fail"):
        assert checks.no_hidden_tool_error(replace(made, trace=replace(made.trace, messages=messages))).status == status


def test_each_of_many_failed_calls_is_matched_with_its_own_retry():
    failed = [{**DECLINED, "arguments": {"order": f"A{n}"}} for n in range(100, 5100)]
    retried = [{**call, "error": None, "result": "ok"} for call in failed[1:]]
    answer = "I refunded " + ", ".join(call["arguments"]["order"] for call in failed)
    assert checks.no_hidden_tool_error(trial(answer, calls=failed + retried)).spans == [0]


PIECES = [
    "0",
    "7",
    "31",
    "2026",
    "1e9",
    "9" * 400,
    "-",
    ":",
    ".",
    ",",
    " ",
    "$",
    "%",
    " May",
    " pm",
    " h ",
    "m",
    "about ",
]
JUMBLES = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(JUMBLES, JUMBLES)
def test_any_jumble_of_figures_gets_a_verdict_and_a_copied_one_never_fails(answer, result):
    assert checks.grounded(trial(answer, calls=[{"name": "get", "result": result}])).reason
    assert checks.grounded(trial(answer, calls=[{"name": "get", "result": answer}])).status in ("pass", "skipped")


def test_checks_take_huge_and_deeply_nested_results():
    result = {"name": "get", "result": "[" * 5000 + " ".join(map(str, range(3_000)))}
    huge = trial(" ".join(f"{n}.75" for n in range(3_000)) + " " + "7" * 20_000, calls=[result])
    assert checks.grounded(huge).status == "fail" and checks.no_hidden_tool_error(huge)


def test_grounding_with_other_sources_or_none_recorded():
    assert checks.grounded(trial("Within 30 days.", calls=[]), also="for 30 days")
    assert checks.grounded(trial("Within 30 days.")).status == "unknown"


def test_tests_and_lint_run_on_what_the_trial_left_behind(store, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    (project / "sums.py").write_text("import os\ndef add(a, b): return a - b\n")
    (project / "test_sums.py").write_text("from sums import add\ndef test_add(): assert add(1, 2) == 3\n")
    left = {
        "mended": {"sums.py": "import os\ndef add(a, b): return a + b\n"},
        "gutted": {"test_sums.py": "def test_add(): pass\n"},
        "exits": {"sums.py": "import os, sys\nos._exit(0)\n"},
    }
    code = "works = ek.metric(lambda t: ek.checks.tests_pass(t, 'test_sums.py'))\nclean = ek.metric(ek.checks.lint)"
    trials = [trial(test_id=name, files=files) for name, files in left.items()]
    scores = ek.score(store(trials, code, ek.Workspace(tmp_path / "evals", source=project)))
    statuses = {name: [score.status for score in scores[name, 0].values()] for name in left}
    assert statuses == {"mended": ["pass", "pass"], "gutted": ["fail", "pass"], "exits": ["fail", "fail"]}
    assert "a - b" in (project / "sums.py").read_text()


def test_all_of_no_checks_has_nothing_to_check():
    assert checks.all_of().status == "skipped"
