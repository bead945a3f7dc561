"""Reading a similarity: making one from features, ordering it, comparing the views'."""

import numpy as np

from idcore.fuse.spaces import Space


def gaussian_rate(distances: np.ndarray) -> float:
    """The σ of exp(−σd²): the median of 1/d² over pairs that differ."""
    apart = distances[distances > 0]
    return float(np.median(apart**-2)) if apart.size else 1.0


def feature_similarity(features: np.ndarray) -> np.ndarray:
    """A Gaussian similarity, for fusions that give features and no similarity of their own."""
    distances = Space(features).distances()
    return np.exp(-gaussian_rate(distances) * distances**2)
