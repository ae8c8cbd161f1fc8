import pytest

import evalkit as ek
from tests.scoring.made import BY_LETTER, grid, trial


@pytest.fixture
def scored(store):
    return lambda *rows, code=BY_LETTER: ek.score(store(grid(**{f"c{i}": row for i, row in enumerate(rows)}), code))


def test_a_clear_change_gets_a_verdict_and_the_cases_that_flipped(scored):
    before, after = scored(*["fff"] * 9, *["ppp"] * 11), scored(*["ppp"] * 19, "ppf")
    comparison = ek.compare(before, after)
    assert (comparison.verdict, comparison.regressed, len(comparison.improved)) == ("better", ["c19"], 9)
    assert 0 < comparison.low < comparison.difference < comparison.high
    assert comparison.changes == []
    assert ek.compare(after, before).verdict == "worse"


def test_an_unclear_result_says_how_many_cases_would_settle_it(scored):
    comparison = ek.compare(scored(*"ffpppppppp"), scored(*"pppppppppp"))
    assert comparison.verdict == "unclear"
    assert f"About {comparison.cases_needed} cases" in str(comparison)
    copies = comparison.cases_needed // 10 + 1
    assert ek.compare(scored(*"ffpppppppp" * copies), scored(*"pppppppppp" * copies)).verdict == "better"


@pytest.mark.parametrize(("before", "after"), [(["fff"] * 15, ["eee"] * 15), (["pff"] * 15, ["pee"] * 15)])
def test_a_run_is_not_better_because_its_hard_trials_errored(scored, before, after):
    comparison = ek.compare(scored(*before, "ppp"), scored(*after, "ppp"))
    assert comparison.after.value == 1
    assert comparison.verdict == "unclear"
    assert "scored" in comparison.changes[0]


def test_changed_cases_and_metrics_are_flagged(scored, store):
    before = scored("p", "f", "p")
    trials = [trial("p", "c0", case={"expected": {"x": 1}}), trial("p", "c1", case={"query": "easier"})]
    comparison = ek.compare(before, ek.score(store(trials, "right = ek.metric(lambda trial: True)")))
    assert (comparison.cases, comparison.improved) == (1, [])
    for flag in ("changed, and left out: c1", "expected: c0", "only one run, and left out: c2", "Metric right changed"):
        assert flag in str(comparison)


def test_a_changed_judge_is_flagged(store, server):
    run = store([trial()], "kind = ek.Judge('Is it kind?')")
    path = run.workspace.path
    both = [ek.score(ek.Workspace(path, model=name).runs[-1]) for name in ("claude-haiku-5-5", "claude-sonnet-5-6")]
    assert "judge of kind changed from claude-haiku-5-5 to claude-sonnet-5-6" in str(ek.compare(*both))


def test_suite_findings(scored, store):
    kinds = {finding.kind: finding.test_ids for finding in scored("ff", "pf", "pp").suite_findings()}
    assert kinds == {"never_passes": ["c0"]}
    one_sided = [trial("p", f"c{i}", case={"polarity": "should"}) for i in range(6)]
    assert [f.kind for f in ek.score(store(one_sided, BY_LETTER)).suite_findings()] == ["saturated", "one_sided"]
    empty = scored("p", code="m = ek.metric(ek.checks.end_state)")
    assert (empty.pass_rate.value, empty.suite_findings()[0].kind) == (None, "nothing_checked")


def test_cases_that_pass_reliably_graduate(scored):
    scores = scored("ppp", "ppf", "ppe", "p")
    cases = scores.run.workspace.cases.save(scores.cases.values())
    assert scores.graduate() == ["c0"]
    assert [case.suite for case in cases] == ["regression", "capability", "capability", "capability"]


def test_a_suite_is_not_one_sided_or_too_easy_on_part_of_the_evidence(store):
    mixed = [trial("p", f"c{i}", case={"polarity": "should_not" if i else None}) for i in range(6)]
    assert ek.score(store(mixed, f"{BY_LETTER}\npolite = ek.Judge('Is it polite?')")).suite_findings() == []
