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
        self.low_, reach = x[:, kept].min(axis=0), np.ptp(x[:, kept], axis=0)
        self.range_ = np.where(reach > 0, reach, 1)
        return kept
