"""Iterative randomized CUR: keep the features that best span the others."""

import math

import numba
import numpy as np

from idcore.reduce.base import Selector
from idcore.reduce.groups import group_count, shared_out

OVERSAMPLING = 10
# A feature adds nothing once this little of its variance is left: float32 can tell no less.
EXHAUSTED = 1e-5


class RCUR(Selector):
    """In random groups of features, a Gaussian sketch and pivoted QR pick each group's share.

    Mahoney and Drineas 2009; Voronin and Martinsson 2017; iterated as in Gliozzo et al.

    Parameters
    ----------
    n_features : int
        How many to keep.
    random_state : int

    Examples
    --------
    >>> idcore.RCUR(10).fit_transform(cohort.cleaned("mrna")).shape
    (80, 10)
    """

    def _select(self, x: np.ndarray, count: int) -> np.ndarray:
        samples, width = x.shape
        if count == width:
            return np.arange(width)
        rng = np.random.default_rng(self.random_state)
        # Late pivots are arbitrary, so a share is at most half the rank that the samples allow.
        largest_share = max(1, (samples - 1) // 2)
        picked = np.zeros(width, bool)
        while missing := count - int(picked.sum()):
            unpicked = np.flatnonzero(~picked)
            groups = max(group_count(len(unpicked)), math.ceil(missing / largest_share))
            shares = shared_out(unpicked, missing, min(groups, missing), rng)
            # One pass over the view gathers all groups, side by side.
            gathered = x.take(np.concatenate([group for group, _ in shares]), axis=1)
            blocks = np.array_split(gathered, len(shares), axis=1)
            gaussian = rng.standard_normal((samples, shares[0][1] + OVERSAMPLING), x.dtype)
            gaussian -= gaussian.mean(axis=0)  # which centres the features in the sketch
            for (group, share), block in zip(shares, blocks, strict=True):
                # Shuffling gives each group a sketch of its own, for less than a new draw.
                sketch = gaussian[rng.permutation(samples)].T @ block
                share = min(share, max(1, len(group) // 2))
                picked[group[pivots(sketch.astype(np.float32, copy=False), share)]] = True
        return np.flatnonzero(picked)


@numba.njit(cache=True, nogil=True, fastmath=True)
def pivots(matrix: np.ndarray, count: int) -> np.ndarray:
    """The first `count` pivots of a column-pivoted QR; fewer if the rank runs out, but never none.

    Only the pivot columns are orthogonalised, and the others just have their lengths updated.
    """
    rows, columns = matrix.shape
    left = np.zeros(columns, np.float32)  # squared length outside the span of the pivots
    for i in range(rows):
        for j in range(columns):
            left[j] += matrix[i, j] ** 2
    longest = left.max()
    basis = np.zeros((count, rows), np.float32)
    chosen = np.empty(count, np.int64)
    along = np.empty(columns, np.float32)
    for step in range(count):
        chosen[step] = best = left.argmax()
        if left[best] <= EXHAUSTED * longest:
            return chosen[: max(step, 1)]
        direction = matrix[:, best].copy()
        # Where most of the column cancels, a second pass restores the orthogonality.
        for _ in range(1 if left[best] > 0.05 * longest else 2):
            direction -= (basis[: step + 1] @ direction) @ basis[: step + 1]
        direction /= np.sqrt(direction @ direction)
        basis[step] = direction
        np.dot(direction, matrix, along)
        for j in range(columns):
            left[j] -= along[j] ** 2
        left[best] = -1
    return chosen
