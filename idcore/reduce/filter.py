"""The first step of the Guarino workflow, as a transformer that can place new samples."""

import numpy as np
from numpy.typing import ArrayLike

from idcore.reduce.base import Selector
from idcore.reduce.correlation import uncorrelated_features


class CorrelationFilter(Selector):
    """Drops one of each highly correlated pair of features, and scales the rest from 0 to 1.

    The correlations decide how many features are left, not `n_features`.
    """

    def transform(self, X: ArrayLike) -> np.ndarray:
        return (super().transform(X) - self.low_) / self.range_

    def _select(self, x: np.ndarray, count: int) -> np.ndarray:
        kept = np.sort(uncorrelated_features(x, jobs=1))
        self.notes_ = []
        self.low_, self.range_ = low_and_range(x[:, kept])
        return kept


def low_and_range(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What scales each feature from 0 to 1. A constant one becomes 0."""
    reach = np.ptp(x, axis=0)
    return x.min(axis=0), np.where(reach > 0, reach, 1)
