"""The entropy filter: keep the features whose histograms are flattest."""

import math

import numpy as np
from scipy.stats import entropy

from idcore.reduce.base import Selector


class EntropySelector(Selector):
    """Keeps the features of highest histogram entropy; of equals, the first. It needs no seed."""

    def _select(self, x: np.ndarray, count: int) -> np.ndarray:
        return np.argsort(-histogram_entropy(x), kind="stable")[:count]


def histogram_entropy(x: np.ndarray) -> np.ndarray:
    bins = math.ceil(math.log2(len(x))) + 1
    low, span = x.min(axis=0), np.ptp(x, axis=0)
    span[span == 0] = 1
    counts = np.zeros((x.shape[1], bins))
    features = np.arange(x.shape[1])
    for row in x:
        counts[features, np.minimum(((row - low) / span * bins).astype(int), bins - 1)] += 1
    return entropy(counts, axis=1)
