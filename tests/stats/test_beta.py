import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import betaincinv, stdtrit

from evalkit.stats.beta import beta_quantile, t_quantile

SHAPES = st.floats(-7, 6).map(lambda power: 10**power) | st.integers(1, 200)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(SHAPES, SHAPES, st.sampled_from([0.025, 0.975]) | st.floats(0.001, 0.999))
def test_beta_quantiles_agree_with_scipy(a, b, level):
    assert beta_quantile(a, b, level) == pytest.approx(betaincinv(a, b, level), abs=1e-7)


@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 57, 1_000, 1_000_000])
def test_t_quantiles_agree_with_scipy(freedom):
    assert t_quantile(freedom, 0.975) == pytest.approx(stdtrit(freedom, 0.975), rel=1e-7)
