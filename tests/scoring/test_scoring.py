import asyncio
import csv
import importlib
import sys

import pytest

import evalkit as ek
from evalkit.records.trace import Span, ToolCall
from tests.scoring.made import BY_LETTER, grid, trial

COUNTING = """
import builtins
LIMIT = 2

def short(text):
    return len(text) <= LIMIT

@ek.metric
def first(trial):
    builtins.graded.append("first")
    return short(trial.text)

@ek.metric
def second(trial):
    builtins.graded.append("second")
    return trial.text == trial.case.expected.get("text", "ok")
"""


@pytest.fixture
def graded(monkeypatch):
    calls = []
    monkeypatch.setattr("builtins.graded", calls, raising=False)
    return calls


def edit(run, old, new):
    run.workspace.metrics.write(run.workspace.metrics.text.replace(old, new))


@pytest.mark.parametrize(
    ("returned", "status", "value"),
    [
        ("True", "pass", 1),
        ("0.49", "fail", 0.49),
        ("0.5", "pass", 0.5),
        ("__import__('numpy').bool_(False)", "fail", 0),
        ("ek.Score('fail', 0.9)", "fail", 0.9),
        ("ek.Score(value=0.7, reason='why')", "pass", 0.7),
        ("ek.Score('unknown', 1.0)", "unknown", None),
        ("__import__('asyncio').sleep(0, True)", "pass", 1),
        *[(bad, "error", None) for bad in ("None", "8.5", "float('nan')", "'yes'", "ek.Score('ok')", "1 / 0")],
        ("__import__('sys').exit(0)", "error", None),
    ],
)
def test_what_a_metric_may_return(store, returned, status, value):
    score = ek.score(store([trial()], f"m = ek.metric(lambda trial: {returned})"))["a", 0]["m"]
    assert (score.status, score.value) == (status, value)


def test_a_fault_in_a_metric_names_its_line_and_costs_only_that_trial(store):
    scores = ek.score(store(grid(a="pe", b="ee", c="f"), BY_LETTER))
    assert scores["a", 1]["right"].reason == "metrics.py, line 2: KeyError: 'e'"
    assert (scores.pass_rate.value, scores.pass_rate.scored, scores.pass_rate.total) == (0.5, 2, 5)
    assert "scored 2 of 5" in str(scores.pass_rate)
    assert [case.kind for case in scores.by_case()] == ["reliable", "no data", "broken"]


def test_a_crash_or_timeout_fails_and_a_provider_fault_is_unscored(store):
    trials = [trial("p", ending, ended_by=ending, error="Boom") for ending in ("crash", "timeout", "error")]
    scores = ek.score(store(trials, BY_LETTER))
    assert scores.verdicts == {("crash", 0): "fail", ("timeout", 0): "fail", ("error", 0): "error"}


def test_pass_at_k_leaves_out_cases_with_too_few_scored_trials(store):
    scores = ek.score(store(grid(a="ppff", b="pee"), BY_LETTER))
    assert (scores.pass_at(2).value, scores.pass_hat(2).value) == pytest.approx((5 / 6, 1 / 6))
    assert (scores.pass_at(2).scored, scores.pass_at(2).total) == (1, 2)
    assert scores.pass_hat(5).value is None
    assert [(case.kind, case.pass_at(2)) for case in scores.by_case()] == [("flaky", 5 / 6), ("reliable", None)]


def test_repeats_of_the_same_cases_do_not_narrow_the_interval_falsely(store):
    rate = ek.score(store(grid(**{f"c{i}": "pf"[i % 2] * 10 for i in range(10)}), BY_LETTER)).pass_rate
    assert (round(rate.low, 2), round(rate.high, 2)) == (0.19, 0.81)


@pytest.mark.parametrize(
    ("rule", "required", "values", "verdict"),
    [
        ("all", "ab", (1, 0), "fail"),
        ("all", "a", (1, 0), "pass"),
        ("all", "ab", (0, "error"), "fail"),
        ("all", "ab", (1, "unknown"), "unknown"),
        ("all", "ab", (1, "skipped"), "pass"),
        ("all", "ab", ("skipped", "skipped"), "skipped"),
        ("weighted", "ab", (0, 1), "pass"),
        ("weighted", "ab", (1, 0.2), "fail"),
        ("weighted", "ab", ("error", 1), "pass"),
        ("weighted", "ab", ("error", 0), "fail"),
        ("weighted", "ab", (1, "error"), "error"),
        ("weighted", "ab", (1, "skipped"), "pass"),
        ("mixed", "a", (0, 1), "fail"),
        ("mixed", "a", (1, 0.55), "fail"),
        ("mixed", "a", (1, 0.6), "pass"),
    ],
)
def test_how_metrics_combine(store, rule, required, values, verdict):
    returns = [f"ek.Score({value!r})" if isinstance(value, str) else value for value in values]
    run = store([trial()], "a = ek.metric(lambda t: {})\nb = ek.metric(lambda t: {})".format(*returns))
    metrics = [{"name": name, "weight": weight, "required": name in required} for name, weight in (("a", 1), ("b", 3))]
    run.workspace.plan.update(metrics=metrics, passing={"rule": rule, "threshold": 0.6})
    assert ek.score(run).verdicts["a", 0] == verdict


def test_partial_credit_passes_only_where_the_plan_sets_a_threshold(store):
    run = store([trial(calls=[{"name": "x"}])], "m = ek.metric(lambda t: ek.checks.called(t, 'x', 'y'))")
    assert ek.score(run).pass_rate.value == 0
    run.workspace.plan.set_metric("m", threshold=0.5)
    assert ek.score(run).pass_rate.value == 1


@pytest.mark.parametrize(
    ("old", "new", "again"),
    [
        ("LIMIT = 2", "LIMIT = 1", ["first"]),
        ("<= LIMIT", "< LIMIT", ["first"]),
        ('"ok"', '"no"', ["second"]),
        ("LIMIT = 2", "# a comment\nLIMIT = 2", []),
    ],
)
def test_an_edit_scores_only_the_metrics_it_touches(store, graded, old, new, again):
    run = store([trial()], COUNTING)
    assert ek.score(run).pass_rate.value == 1
    graded.clear()
    edit(run, old, new)
    assert ek.score(ek.Workspace(run.workspace.path).runs[-1]).pass_rate.value == (0 if again else 1)
    assert graded == again


@pytest.mark.parametrize(
    ("file", "text", "code"),
    [
        ("helper.py", "WORD = '{}'", "import helper\nm = ek.metric(lambda t: t.text == helper.WORD)"),
        ("word.txt", "{}", "m = ek.metric(lambda t: t.text == open(__file__[:-10] + 'word.txt').read())"),
    ],
)
def test_a_change_to_a_file_that_a_metric_uses_is_noticed(store, file, text, code):
    run, rates = store([trial()], code), []
    for word in ("ok", "nope"):
        (run.workspace.path / file).write_text(text.format(word))
        rates.append(ek.score(run).pass_rate.value)
    assert rates == [1, 0]


def test_correcting_what_a_case_expects_needs_no_new_run(store, graded):
    run = store([trial()], COUNTING)
    run.workspace.cases.add(run["a", 0].case)
    assert ek.score(run).pass_rate.value == 1
    run.workspace.cases.update("a", expected={"text": "other"})
    assert ek.score(run).pass_rate.value == 0
    run.workspace.cases.update("a", query="Something that this trial was never asked")
    assert ek.score(run).pass_rate.value == 1


def test_repeats_that_open_differently_are_each_graded_by_their_own_case(store):
    trials = [trial(word, index=index, case={"query": word}) for index, word in enumerate(["hi", "hello"])]
    assert ek.score(store(trials, "m = ek.metric(lambda t: t.text == t.case.query)")).pass_rate.value == 1


def test_one_metric_cannot_change_what_the_next_sees(store):
    code = "a = ek.metric(lambda t: t.output.pop() == 1)\nb = ek.metric(lambda t: t.output == [1])"
    assert ek.score(store([trial([1])], code)).pass_rate.value == 1


def test_scoring_inside_a_running_event_loop(store):
    run = store([trial()], "import asyncio\nm = ek.metric(lambda t: asyncio.run(asyncio.sleep(0, True)))")

    async def cell():
        return ek.score(run)

    assert asyncio.run(cell()).pass_rate.value == 1


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def broken(:", "metrics.py, line 2: SyntaxError"),
        ("\nimport no_such_package", "metrics.py, line 3: ModuleNotFoundError"),
        ("def forgot_the_decorator(trial): ...", "Put @ek.metric above"),
        (None, "Draft it with ek.draft_metrics"),
    ],
)
def test_bad_metric_code_stops_early(store, code, message):
    with pytest.raises(ek.EvalkitError, match=message):
        ek.score(store([trial()], code))


def test_exports_keep_formulas_as_text_and_mask_keys(store, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "made-up-secret-0123")
    code = "import os\nm = ek.metric(lambda t: ek.Score('fail', reason='=1+1 é ' + os.environ['SHOP_API_KEY']))"
    scores = ek.score(store([trial()], code))
    [row] = csv.DictReader(scores.to_csv(tmp_path / "scores.csv").read_text("utf-8-sig").splitlines())
    assert row["reason"].startswith("'=1+1 é ")
    assert "secret" not in row["reason"]
    assert list(scores.to_frame().columns[:6]) == ["test_id", "trial", "metric", "status", "value", "reason"]


def scored_by(store, body, top=""):
    run = store([trial(calls=[{"name": "find"}])])
    run.workspace.metrics.write(f"import evalkit as ek, os, pathlib\n{top}\n@ek.metric\ndef m(trial):\n    {body}")
    return run, lambda: ek.score(run)["a", 0]["m"]


@pytest.mark.parametrize(
    ("file", "body"),
    [
        ("gold/a.txt", "text = (pathlib.Path(__file__).parent / 'gold' / 'a.txt').read_text()"),
        ("gold/a.txt", "text = open(os.path.join(os.path.dirname(__file__), f'gold/{trial.case.test_id}.txt')).read()"),
        ("rules.py", "from rules import text"),
        ("policy/rules.py", "import policy.rules; text = policy.rules.text"),
    ],
)
def test_what_a_metric_reads_or_imports_only_when_called_is_never_stale(store, file, body):
    run, graded = scored_by(store, f"{body}; return 'yes' in text")
    (run.workspace.path / file).parent.mkdir(exist_ok=True)
    for word, status in (("yes", "pass"), ("no", "fail")):
        (run.workspace.path / file).write_text(f"text = {word!r}")
        assert graded().status == status


def test_a_variable_that_a_metric_reads_is_never_stale(store, monkeypatch):
    _, graded = scored_by(store, "return 'STRICT' not in os.environ")
    assert graded().status == "pass"
    monkeypatch.setenv("STRICT", "1")
    assert graded().status == "fail"


def test_a_helper_that_the_kernel_imported_too_is_read_afresh_and_the_kernel_keeps_its_own(store, monkeypatch):
    run, graded = scored_by(store, "return limits.OK", top="from shop.rules import limits")
    (file := run.workspace.path / "shop/rules/limits.py").parent.mkdir(parents=True)
    file.write_text("OK = True")
    monkeypatch.syspath_prepend(run.workspace.path)
    held = importlib.import_module("shop.rules.limits")
    assert graded().status == "pass"
    file.write_text("OK = False")
    assert graded().status == "fail"
    assert held in [sys.modules.pop(name) for name in ("shop.rules.limits", "shop.rules", "shop")]


def test_a_metric_s_own_log_does_not_make_it_run_again(store, tmp_path):
    _, graded = scored_by(store, "with open(LOG, 'a') as log: return log.write('.')", f"LOG = '{tmp_path}/calls'")
    assert graded() == graded()
    assert (tmp_path / "calls").read_text() == "."


def test_a_score_may_cite_a_span_or_a_tool_call_itself(store):
    spans = [Span(ordinal=place, name="step", kind="tool") for place in range(2)]
    run = store([trial(trace=ek.Trace(spans=spans, tool_calls=[ToolCall(name="find", span=1)]))])
    cites = "[t.trace.spans[0], t.trace.tool_calls[0]]"
    run.workspace.metrics.write(f"import evalkit as ek\nm = ek.metric(lambda t: ek.Score('fail', spans={cites}))")
    assert ek.score(run)["a", 0]["m"].spans == [0, 1]


def test_old_scores_do_not_stand_in_for_deleted_metrics(store):
    run, graded = scored_by(store, "return True")
    graded()
    run.workspace.metrics.path.unlink()
    with pytest.raises(ek.EvalkitError, match="There is no"):
        graded()


def test_unrelated_files_and_edits_do_not_make_a_metric_run_again(store, graded, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    run, score = scored_by(store, "builtins.graded.append(__file__); return '' in '.'", top="import builtins")
    score()
    (tmp_path / "elsewhere/notes.txt").write_text("new")
    run.workspace.metrics.write(run.workspace.metrics.text + "\nother = ek.metric(bool)")
    assert (score().status, len(graded)) == ("pass", 1)
