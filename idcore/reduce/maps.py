"""A two-dimensional picture of the samples."""

import numpy as np

from idcore.parallel import one_blas_thread
from idcore.reduce.rpca import RandomizedPCA
from idcore.reduce.tsne import ExactTSNE

COMPONENTS = 50
LANDMARKS = 1000


def map_2d(x: np.ndarray, seed: int = 0) -> np.ndarray:
    """N × 2 coordinates in which similar samples lie close. For display only.

    It is t-SNE of the leading principal components. In a large cohort a random thousand are laid
    out, and the others are placed among them.
    """
    with one_blas_thread():
        points = RandomizedPCA(COMPONENTS, seed).fit_transform(x)
        if points.shape[1] > 2:
            landmarks = np.random.default_rng(seed).permutation(len(points))[:LANDMARKS]
            points = ExactTSNE(2, seed).fit(points[landmarks]).transform(points)
    return np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
