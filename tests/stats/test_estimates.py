import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

import evalkit as ek
from evalkit import stats

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
counts = st.integers(1, 6).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
AGREEMENT = [stats.cohen_kappa, stats.fleiss_kappa, stats.gwet_ac1, stats.krippendorff_alpha]


def test_two_passes_in_four_trials():
    assert stats.pass_at_k(4, 2, 2) == pytest.approx(5 / 6)
    assert stats.pass_hat_k(4, 2, 2) == pytest.approx(1 / 6)
    assert stats.pass_at_k(4, 2, 5) is stats.pass_hat_k(4, 2, 5) is None


def test_impossible_counts_are_refused():
    with pytest.raises(ek.EvalkitError, match="5 passes in 4 trials"):
        stats.pass_at_k(4, 5, 2)


def test_uncertainty_is_over_cases():
    assert stats.standard_error([1.0] * 5 + [0.0] * 5) == pytest.approx(0.167, abs=0.001)


@pytest.mark.parametrize(("passed", "total"), [(0, 10), (10, 10), (3, 7), (1, 1), (199, 200)])
def test_one_trial_a_case_gives_the_exact_binomial_interval(passed, total):
    rate = stats.rate([1] * passed + [0] * (total - passed))
    assert (rate.low, rate.high) == pytest.approx(tuple(binomtest(passed, total).proportion_ci()))


@seeded
@given(st.lists(counts, min_size=1, max_size=30))
def test_an_interval_holds_its_value_stays_in_range_and_has_width(cases):
    rate = stats.rate([passed / scored for passed, scored in cases])
    assert 0 <= rate.low <= rate.value <= rate.high <= 1
    assert rate.high - rate.low > 0.05


@seeded
@given(st.lists(st.tuples(counts, counts), min_size=1, max_size=30))
def test_swapping_two_runs_mirrors_their_difference(pairs):
    before, after = (dict(enumerate(side)) for side in zip(*pairs, strict=True))
    forth, back = stats.paired_difference(before, after), stats.paired_difference(after, before)
    assert -1 <= forth.low <= forth.value <= forth.high <= 1
    assert forth.low < forth.high
    assert (forth.low, forth.high) == pytest.approx((-back.high, -back.low))


@seeded
@given(st.lists(st.tuples(st.booleans(), st.none() | st.booleans()), min_size=1, max_size=40))
def test_a_corrected_rate_is_never_wider_than_the_labels_alone(trials):
    judged, labels = zip(*trials, strict=True)
    corrected, alone = stats.corrected_rate(judged, labels), stats.rate([x for x in labels if x is not None])
    if alone.value is None:
        assert corrected.value is None
    else:
        assert 0 <= corrected.low <= corrected.value <= corrected.high <= 1
        assert corrected.high - corrected.low <= alone.high - alone.low + 1e-12


@seeded
@given(st.lists(st.lists(st.sampled_from(["a", "b", "c", None]), min_size=2, max_size=2), max_size=20))
def test_agreement_is_at_most_one_and_ignores_the_order_of_raters(ratings):
    for agreement in AGREEMENT:
        value = agreement(ratings)
        assert value is None or value <= 1 + 1e-9
        assert agreement([row[::-1] for row in ratings]) == pytest.approx(value)


@pytest.mark.parametrize("agreement", AGREEMENT)
@pytest.mark.parametrize("ratings", [[], [["pass", None]], [["pass", "pass"]] * 3])
def test_undefined_agreement_is_none(agreement, ratings):
    assert agreement(ratings) is None
