"""Laplacian eigenmaps: the smoothest functions on the graph of nearest neighbours."""

import numpy as np
from scipy.sparse.linalg import eigsh

from idcore.reduce.neighbours import NeighbourExtractor, neighbour_graph

DENSE_UP_TO = 400  # samples; beyond, Lanczos iteration finds a few eigenvectors sooner


class LaplacianEigenmaps(NeighbourExtractor):
    """Belkin and Niyogi 2003. Each coordinate has a variance of about 1.

    Parameters
    ----------
    n_components : int
        The dimensions to extract.
    random_state : int

    Examples
    --------
    >>> idcore.LaplacianEigenmaps(3).fit_transform(cohort.cleaned("mrna")).shape
    (80, 3)
    """

    def _lay_out(self, squared: np.ndarray, size: int) -> np.ndarray:
        return eigenmap(self._connected_neighbours(squared), size, self.random_state)


def eigenmap(nearest: np.ndarray, size: int, seed: int | None) -> np.ndarray:
    """The solutions of Ly = λDy with the smallest λ, without the constant one."""
    graph = neighbour_graph(nearest)
    degrees = graph.sum(axis=1)
    scale = degrees**-0.5
    normalised = graph * scale[:, None] * scale
    if len(nearest) <= max(DENSE_UP_TO, 8 * size):
        _, vectors = np.linalg.eigh(normalised.toarray())
    else:
        start = np.random.default_rng(seed).standard_normal(len(nearest))
        _, vectors = eigsh(normalised.tocsr(), size + 1, which="LA", v0=start, tol=1e-8)
    return vectors[:, ::-1][:, 1 : size + 1] * (scale * degrees.sum() ** 0.5)[:, None]
