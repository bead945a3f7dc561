"""A two-dimensional picture of the samples."""

import numpy as np

from idcore.reduce.rpca import RandomizedPCA


def map_2d(x: np.ndarray, seed: int = 0) -> np.ndarray:
    """N × 2 coordinates in which similar samples lie close. For display only."""
    points = RandomizedPCA(2, seed).fit_transform(x)
    return np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
