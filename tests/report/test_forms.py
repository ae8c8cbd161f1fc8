import csv
import json
import re
from xml.etree import ElementTree

import mistune
import pytest

import evalkit as ek

SAME = "@ek.metric\ndef same(t):\n    return ek.Score('pass' if t.text == t.case.query else 'fail', reason=t.text)\n"
NASTY = (
    "=1+1 </script><script>window.hit=1</script><img src=http://127.0.0.1:9/a onerror=window.hit=1> "
    "![i](http://127.0.0.1:9/b) | `x` \x1b[31m\x00 日本語\n# head"
)


def trials(passes, repeats=1, scenario=""):
    """Case n passes `passes[n]` of its trials."""
    cases = [ek.Case(test_id=f"c{n}", query="yes", scenario=scenario) for n in range(len(passes))]
    return [
        ek.Trial(case=case, index=index, text="yes" if index < passed else "no", seconds=1 + index)
        for case, passed in zip(cases, passes, strict=True)
        for index in range(repeats)
    ]


@pytest.fixture
def nasty(store):
    case = ek.Case(test_id="<b>id</b>", query=NASTY, scenario='<a href="http://127.0.0.1:9">s</a>')
    return ek.score(store([ek.Trial(case=case, text=NASTY[:-1]), *trials([2, 1], 2)], SAME))


def test_every_form_has_the_four_parts_and_the_scores_own_numbers(store, tmp_path):
    scores = ek.score(store(trials([3, 3, 1, 0], 3, "one"), SAME))
    report = ek.report(scores)
    assert str(scores.pass_rate) in report.headline
    for text in (report.path.read_text("utf-8"), report.path.with_suffix(".md").read_text("utf-8"), report.html(True)):
        assert all(part in text for part in ("Summary", "Metrics", "Root causes", "Recommendations", "58%", "pass^k"))
    data = json.loads(report.save(tmp_path / "new/r.JSON").read_text("utf-8"))
    assert data["pass_rate"]["value"] == pytest.approx(7 / 12)
    assert data["reliability"][2]["pass_hat"]["value"] == 0.5
    assert [case["kind"] for case in data["cases"]] == ["broken", "flaky", "reliable", "reliable"]
    assert (data["recommendations"][0]["mends"], data["recommendations"][0]["pass_rate"]) == (5, 1)
    assert data["effort"]["seconds"]["total"] == 24
    assert len(report.figure().data) == 5


def test_bad_input_says_what_to_do(store):
    run = store(trials([1]), SAME)
    with pytest.raises(ek.EvalkitError, match=r"ek\.score"):
        ek.report(run)
    with pytest.raises(ek.EvalkitError, match=r"\.html"):
        ek.report(ek.score(run)).save("report.pdf")


def test_no_failures_and_no_trials(store):
    report = ek.report(ek.score(store(trials([1] * 5), SAME)))
    assert report.causes == [] and "No trial failed" in report.html()
    assert "no data" in ek.report(ek.score(store([], SAME))).headline


def test_a_broken_metric_is_the_suites_fault_and_nothing_is_called_a_pass(store):
    report = ek.report(ek.score(store(trials([1, 0]), "@ek.metric\ndef oops(t):\n    return t.outcome['x']\n")))
    assert report.causes == [] and report.pass_rate.value is None
    assert "metrics.py, line 4" in report.suite_faults[0].message
    assert "2 of 2 trials could not be scored." in report.doubts
    assert "nothing was scored" in report.html() and "No trial failed" not in report.html()


def test_doubts_name_unchecked_judges_and_what_was_not_assessed(store, server, tmp_path):
    run = store(trials([1, 1]), SAME + "polite = ek.Judge('Is it polite?')\n")
    run.describe(notes=["Trials shared a process."])
    doubts = " ".join(ek.report(ek.score(run)).doubts)
    assert all(words in doubts for words in ("Not assessed", "polite", "only 2 cases", "shared a process"))
    judged = ek.Workspace(run.workspace.path, model="claude-sonnet-5-6").runs[-1]
    assert "check the judge of `polite`" in " ".join(ek.report(ek.score(judged)).doubts)


def test_with_a_baseline_it_leads_with_what_changed(store):
    before, after = (ek.score(store(trials(passes), SAME)) for passes in ([1] * 20, [0] * 10 + [1] * 10))
    report = ek.report(after, baseline=before)
    assert report.headline.startswith("Against run-1. Worse: -50 points")
    for text in (report.html(), report.markdown()):
        assert text.index("What changed") < text.index("Summary") and "c9" in text


def test_imported_traces_get_a_report_with_no_plan_agent_or_source(shared, tmp_path):
    ws = ek.Workspace(tmp_path / "evals")
    run = ek.import_traces(ws, shared / "traces/agent-evalkit-qa/traces.jsonl")
    ws.metrics.write("import evalkit as ek\n@ek.metric\ndef short(t):\n    return len(t.text) < 10\n")
    report = ek.report(ek.score(run))
    assert sum(cause.count for cause in report.causes) == len(run) and "tokens" in report.effort


def test_markup_stays_text_in_markdown_json_and_csv(nasty, tmp_path):
    report = ek.report(nasty)
    page = mistune.create_markdown(escape=False, plugins=["table", "url"])(report.markdown())
    assert not re.search(r"<(script|img|a|b)\b", page) and page.count("<h1") == 1 and "日本語" in page
    assert "<script>" in json.loads(report.json())["causes"][0]["failures"][0]["answer"]
    assert not re.search("[\x00\x1b]", report.markdown() + report.html(inline=True))
    rows = list(csv.reader(nasty.to_csv(tmp_path / "s.csv").read_text("utf-8-sig").splitlines()))
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_markup_stays_text_in_the_gates_files(echo):
    result = ek.gate(echo(f"raise ValueError({NASTY!r})", cases=1), repeats=1)
    assert ElementTree.fromstring(result.junit()).find(".//script") is None
    assert not re.search(r"<(script|img|a)\b", mistune.create_markdown(escape=False)(result.markdown()))


def test_the_saved_page_draws_its_charts_offline_and_runs_nothing_of_the_agents(nasty, page):
    report = ek.report(nasty)
    page.goto(report.path.as_uri())
    page.wait_for_selector("#ek-report-chart .point")
    page.locator(".ek-report-grid a").first.click()
    assert "<script>window.hit=1</script>" in page.locator(":target").inner_text()
    assert page.evaluate("window.hit") is None
    assert page.locator("img, .modebar-btn, #ek-report-chart a").count() == 0
    assert (page.requested, page.errors) == ([report.path.as_uri()], [])
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_the_inline_form_is_light_and_has_no_script(store):
    report = ek.report(ek.score(store(trials([0, 1, 2, 3] * 125, 3), SAME)))
    bundle = report._repr_mimebundle_()
    html = (bundle[0] if isinstance(bundle, tuple) else bundle)["text/html"]
    assert len(html) < 100_000 and "<script" not in html and "50%" in html
