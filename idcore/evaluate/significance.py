"""The corrected resampled t-test (Nadeau and Bengio 2003), for scores of overlapping holdouts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from idcore.outcomes.target import FOLDS

TEST_RATIO = 1 / (FOLDS - 1)  # test samples over training samples


class CorrectedTest(NamedTuple):
    mean: float
    low: float  # the 95% interval
    high: float
    p: float  # two-sided, against a mean of 0


def corrected_t_test(values: ArrayLike) -> CorrectedTest:
    """`values` has a score or a paired difference for each holdout; NaN ones are left out.

    Under two values, only the mean is known.
    """
    known = np.asarray(values, dtype=float)
    known = known[~np.isnan(known)]
    count = len(known)
    mean = float(known.mean()) if count else np.nan
    if count < 2:
        return CorrectedTest(mean, np.nan, np.nan, np.nan)
    error = float(np.sqrt(known.var(ddof=1) * (1 / count + TEST_RATIO)))
    reach = float(stdtrit(count - 1, 0.975)) * error
    p = 2 * stdtr(count - 1, -abs(mean) / error) if error else mean == 0
    return CorrectedTest(mean, mean - reach, mean + reach, float(p))
