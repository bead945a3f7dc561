"""Principal components: randomized on large views, and exact where that is quicker."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from idcore.reduce.base import Extractor, column_signs

# Up to this many samples, or features, one Gram matrix costs less than the power iterations.
EXACT_UP_TO = 1000


def is_exact(samples: int, features: int, size: int) -> bool:
    return min(samples, features) <= max(EXACT_UP_TO, 10 * size)


class RandomizedPCA(Extractor):
    """Projects on the directions of greatest variance (Halko, Martinsson and Tropp 2011).

    `components_` has one row a direction, and `mean_` is subtracted first.

    Parameters
    ----------
    n_components : int
        The dimensions to extract.
    random_state : int

    Examples
    --------
    >>> idcore.RandomizedPCA(3).fit_transform(cohort.cleaned("mrna")).shape
    (80, 3)
    """

    def _embed(self, x: np.ndarray, size: int) -> np.ndarray:
        self.mean_ = x.mean(axis=0, dtype=np.float64).astype(x.dtype)
        centred = x - self.mean_
        if is_exact(len(x), x.shape[1], size):
            variances, axes = _exact_axes(centred, size)
        else:
            _, lengths, axes = randomized_svd(centred, size, random_state=self.random_state)
            variances = lengths**2
        # Directions without variance are rounding error, and would place new samples at random.
        rank = max(1, int(np.sum(variances > 16 * np.finfo(x.dtype).eps * variances[0])))
        if rank < size:
            self.notes_.append(
                f"The samples vary in only {rank:,} of the {size:,} dimensions, "
                "so the rest were left out."
            )
        scores = centred @ axes[:rank].T
        signs = column_signs(scores)
        self.components_ = axes[:rank] * signs[:, None]
        return scores * signs

    def _place(self, x: np.ndarray) -> np.ndarray:
        return (x - self.mean_) @ self.components_.T


def _exact_axes(centred: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest sums of squares and their directions, from the smaller Gram matrix."""
    wide = centred.shape[1] > len(centred)
    values, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    values, axes = values[::-1][:size], vectors.T[::-1][:size].copy()
    if wide:
        axes = axes @ centred
        lengths = np.linalg.norm(axes, axis=1, keepdims=True)
        np.divide(axes, lengths, out=axes, where=lengths > 0)
    return values, axes
