import random
from resource import RLIMIT_FSIZE, getrlimit, setrlimit

import pytest

import evalkit as ek
from tests.scoring.made import BY_LETTER, grid, trial


def test_a_rubric_with_no_model_is_outside_the_pass_rule_until_labelled(store):
    run = store(grid(a="p", b="p"), f"{BY_LETTER}\npolite = ek.Judge('Is it polite?')")
    scores = ek.score(run)
    assert (scores.pass_rate.value, [m.name for m in scores.unassessed]) == (1, ["polite"])
    scores.label("a", 0, "polite", "fail", rater="one")
    assert scores.pass_rate.value == ek.score(run).pass_rate.value == 0.5


def test_labels_follow_a_trials_content_to_a_later_run(store):
    ek.score(store(grid(a="p", b="p"), BY_LETTER)).label("a", 0, "right", False, rater="one")
    later = ek.score(store(grid(a="fp", b="p")))
    assert list(later.labels("right")) == later.disagreements("right") == [("a", 1)]
    assert later.pass_rate.value == 0.75
    assert sorted(later.to_label("right")) == [("a", 0), ("b", 0)]


def test_raters_are_kept_apart_and_no_label_is_discarded(store):
    scores = ek.score(store([trial("p")], BY_LETTER))
    said = []
    for rater, status in [("one", "pass"), ("two", "fail"), ("one", "fail")]:
        scores.label("a", 0, "right", status, rater=rater)
        said.append(scores.labels("right")["a", 0].status)
    assert said == ["pass", "unknown", "fail"]
    assert len((scores.run.workspace.path / "labels.jsonl").read_text().splitlines()) == 3


def test_calibration_corrects_a_lenient_judge(store):
    rng = random.Random(1)
    truth = {f"c{i}": rng.random() < 0.5 for i in range(400)}
    judged = {test_id: "p" if good or rng.random() < 0.4 else "f" for test_id, good in truth.items()}
    scores = ek.score(store(grid(**judged), BY_LETTER))
    for test_id, index in scores.to_label("right")[:100]:
        scores.label(test_id, index, "right", truth[test_id], rater="one")
    result = ek.calibrate(scores)
    assert result.corrected.low < 0.5 < result.corrected.high < result.judged.low
    assert result.corrected.high - result.corrected.low < result.labels_alone.high - result.labels_alone.low
    assert result.good_rejected.value == 0
    assert result.failures_caught.low < 0.6 < result.failures_caught.high
    assert len(result.disagreements) == result.confusion["fail", "pass"] > 0
    assert 0.4 < result.kappa < 0.8


def test_labels_picked_for_their_score_stay_out_of_calibration(store):
    scores = ek.score(store(grid(a="p", b="f"), BY_LETTER))
    scores.label("a", 0, "right", "fail", rater="one")
    scores.label("b", 0, "right", "pass", rater="one", sampled=False)
    assert sum(ek.calibrate(scores, "right").confusion.values()) == 1


def test_mistakes_name_the_cure(store):
    scores = ek.score(store([trial("p")], BY_LETTER))
    with pytest.raises(ek.EvalkitError, match="Label some"):
        ek.calibrate(scores)
    with pytest.raises(ek.EvalkitError, match="Use one of: right"):
        scores.label("a", 0, "rihgt", "pass")
    (scores.run.workspace.path / "labels.jsonl").write_text("\n{broken")
    with pytest.raises(ek.EvalkitError, match=r"labels\.jsonl, line 2"):
        scores.labels("right")


def test_trials_with_a_verdict_are_offered_for_labelling_first(store):
    scores = ek.score(store(grid(a="s", b="s", c="p", d="s", e="f", f="s"), BY_LETTER))
    assert [scores[key]["right"].status in ("pass", "fail") for key in scores.to_label("right")[:3]] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", ""), ("utf-8", "\r\n"), ("utf-16", "\n"), ("utf-16-be", "\n")]
)
def test_a_label_can_follow_those_that_an_editor_saved(store, encoding, ending):
    scores = ek.score(store(grid(a="p", b="f"), BY_LETTER))
    scores.label("a", 0, "right", True, rater="one")
    path = scores.run.workspace.path / "labels.jsonl"
    path.write_bytes((path.read_text("utf-8").strip() + ending).encode(encoding))
    scores.label("b", 0, "right", False, rater="one")
    assert [label.status for label in scores.labels("right").values()] == ["pass", "fail"]


def test_a_label_that_does_not_fit_on_the_disk_leaves_the_others_readable(store):
    scores = ek.score(store(grid(a="p", b="f"), BY_LETTER))
    scores.label("a", 0, "right", True, rater="one")
    size, limits = (scores.run.workspace.path / "labels.jsonl").stat().st_size, getrlimit(RLIMIT_FSIZE)
    setrlimit(RLIMIT_FSIZE, (size + 20, limits[1]))
    try:
        with pytest.raises(ek.EvalkitError, match="Cannot write"):
            scores.label("b", 0, "right", False, rater="one")
    finally:
        setrlimit(RLIMIT_FSIZE, limits)
    assert list(scores.labels("right")) == [("a", 0)]


def test_a_user_with_no_login_name_can_label(store, monkeypatch):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.getuid", lambda: 1_000_650_000)  # as in a container that is given any free id
    scores = ek.score(store([trial("p")], BY_LETTER))
    scores.label("a", 0, "right", "pass")
    assert scores.labels("right")["a", 0].rater == "anonymous"


def test_the_report_doubts_a_metric_that_the_labels_contradict(store):
    scores = ek.score(store(grid(a="p", b="f"), BY_LETTER))
    scores.label("a", 0, "right", True, rater="one")
    assert "disagrees" not in str(ek.report(scores))
    scores.label("b", 0, "right", True, rater="one")
    doubt = "`right` disagrees with the label on 1 of 2 labelled trials, so it may be wrong. Read b[0]."
    assert doubt in ek.report(scores).doubts
