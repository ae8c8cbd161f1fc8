"""Statistics for evaluations. Intervals are 95% and treat cases, not trials, as independent. Undefined is None.

>>> round(pass_at_k(n=4, c=2, k=2), 3), round(pass_hat_k(n=4, c=2, k=2), 3)
(0.833, 0.167)
"""

from evalkit.stats.agreement import cohen_kappa, fleiss_kappa, gwet_ac1, krippendorff_alpha
from evalkit.stats.correction import corrected_rate
from evalkit.stats.differences import Difference, paired_difference
from evalkit.stats.preferences import Preferences
from evalkit.stats.rates import Rate, pass_at_k, pass_hat_k, rate, standard_error

__all__ = [
    "Difference",
    "Preferences",
    "Rate",
    "cohen_kappa",
    "corrected_rate",
    "fleiss_kappa",
    "gwet_ac1",
    "krippendorff_alpha",
    "paired_difference",
    "pass_at_k",
    "pass_hat_k",
    "rate",
    "standard_error",
]
