"""Seeded simulations. Cases are all alike, spread out, or each always passing or always failing."""

from statistics import fmean, median

import numpy as np
import pytest

from evalkit import stats

RATES = [0.05, 0.2, 0.5, 0.8, 0.95]
SPREADS = {
    "alike": lambda rng, rate, size: np.full(size, rate),
    "spread": lambda rng, rate, size: rng.beta(2 * rate, 2 * (1 - rate), size),
    "all or nothing": lambda rng, rate, size: (rng.random(size) < rate).astype(float),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def counts(passes, trials):
    return {str(case): (passed, trials) for case, passed in enumerate(passes.tolist())}


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize(("cases", "trials"), [(10, 1), (10, 5), (20, 1), (20, 3), (60, 3)])
def test_a_pass_rate_interval_covers_the_truth(rng, spread, cases, trials):
    for truth in RATES:
        runs = rng.binomial(trials, SPREADS[spread](rng, truth, (1000, cases))) / trials
        rates = [stats.rate(run) for run in runs.tolist()]
        assert fmean(rate.low <= truth <= rate.high for rate in rates) >= 0.93
        assert cases != 20 or median(rate.high - rate.low for rate in rates) <= 0.47


@pytest.mark.parametrize("cases", [10, 30])
@pytest.mark.parametrize("chance", [stats.pass_at_k, stats.pass_hat_k])
def test_pass_at_k_intervals_cover_the_truth(rng, cases, chance):
    for rate in RATES:
        truth = rate**3 if chance is stats.pass_hat_k else 1 - (1 - rate) ** 3
        rates = [stats.rate([chance(5, c, 3) for c in run]) for run in rng.binomial(5, rate, (500, cases)).tolist()]
        assert fmean(rate.low <= truth <= rate.high for rate in rates) >= 0.93


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize(("cases", "trials"), [(10, 1), (20, 3), (50, 1), (50, 3)])
def test_equal_agents_are_seldom_called_different(rng, spread, cases, trials):
    chances = SPREADS[spread](rng, 0.6, (1500, cases))
    pairs = zip(rng.binomial(trials, chances), rng.binomial(trials, chances), strict=True)
    verdicts = [stats.paired_difference(counts(a, trials), counts(b, trials)).verdict for a, b in pairs]
    assert fmean(verdict != "unclear" for verdict in verdicts) <= 0.05


@pytest.mark.parametrize("spread", SPREADS)
def test_a_rise_from_60_to_80_percent_is_found_on_50_cases_of_3_trials(rng, spread):
    chances = SPREADS[spread](rng, 0.6, (1000, 50))
    mended = np.where(rng.random(chances.shape) < 0.5, 1, chances) if spread == "all or nothing" else (1 + chances) / 2
    pairs = zip(rng.binomial(3, chances), rng.binomial(3, mended), strict=True)
    differences = [stats.paired_difference(counts(a, 3), counts(b, 3)) for a, b in pairs]
    assert fmean(difference.verdict == "better" for difference in differences) >= 0.85
    assert fmean(difference.low <= 0.2 <= difference.high for difference in differences) >= 0.93


@pytest.mark.parametrize(("keeps_good", "catches_bad"), [(0.95, 0.9), (0.5, 0.5), (0.99, 0.6), (0.85, 0.98)])
@pytest.mark.parametrize(("labelled", "total"), [(10, 50), (40, 150)])
def test_a_corrected_rate_covers_the_truth_and_gains_from_a_good_judge(rng, keeps_good, catches_bad, labelled, total):
    for truth in RATES:
        good = rng.random((400, total)) < truth
        judged = rng.random(good.shape) < np.where(good, keeps_good, 1 - catches_bad)
        runs = list(zip(judged.tolist(), good[:, :labelled].tolist(), strict=True))
        rates = [stats.corrected_rate(verdicts, labels + [None] * (total - labelled)) for verdicts, labels in runs]
        assert fmean(rate.low <= truth <= rate.high for rate in rates) >= 0.93
        if truth == 0.5 and keeps_good + catches_bad > 1.8:
            alone = [stats.rate(labels) for _, labels in runs]
            assert fmean(r.high - r.low for r in rates) < 0.9 * fmean(r.high - r.low for r in alone)
