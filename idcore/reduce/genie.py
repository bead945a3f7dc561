"""Feature clustering with Genie: keep the most typical feature of each cluster."""

import numba
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from idcore.reduce.base import Selector
from idcore.reduce.correlation import unit_ranks
from idcore.reduce.groups import GROUP_SIZE, group_count, shared_out

ROUNDS = 3
GINI_THRESHOLD = 0.3
SMOOTHING = 10  # M, the neighbour that sets the mutual reachability distance


class GenieSelector(Selector):
    """Clusters random groups of features on 1 − |Spearman|, then their medoids, and so on.

    Gagolewski 2021; distributed as in Guarino et al. `stands_for_` gives each feature's medoid.

    Parameters
    ----------
    n_features : int
        How many to keep.
    random_state : int

    Examples
    --------
    >>> idcore.GenieSelector(10).fit_transform(cohort.cleaned("mrna")).shape
    (80, 10)
    """

    def stands_for(self, X: ArrayLike) -> np.ndarray:
        """For each feature, the index of its cluster's medoid."""
        check_is_fitted(self)
        return self.stands_for_

    def _select(self, x: np.ndarray, count: int) -> np.ndarray:
        self.stands_for_ = kept = np.arange(x.shape[1])
        if count == len(kept):
            return kept
        if len(kept) <= SMOOTHING:
            self.notes_.append(
                f"With only {len(kept)} features, Genie smoothed over {len(kept) - 1} "
                f"neighbours instead of {SMOOTHING}."
            )
        rng = np.random.default_rng(self.random_state)
        ranks = unit_ranks(x)
        for target in _round_sizes(len(kept), count):
            weights = np.bincount(self.stands_for_)
            medoid = np.arange(len(ranks))
            for group, share in shared_out(kept, target, min(group_count(len(kept)), target), rng):
                if share < len(group):
                    medoid[group] = group[_cluster(ranks[group], weights[group], share)]
            self.stands_for_ = medoid[self.stands_for_]
            kept = np.unique(self.stands_for_)
        return kept


def _round_sizes(features: int, count: int) -> list[int]:
    """Shrink by the same factor each round, so that features of different groups get to meet.

    No early round goes below one group, in which all that are left can be compared at once.
    """
    sizes = []
    for rounds_left in range(ROUNDS, 1, -1):
        if group_count(features) > 1:
            features = max(GROUP_SIZE, round(features * (count / features) ** (1 / rounds_left)))
            sizes.append(features)
    return [*sizes, count]


def _cluster(ranks: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Each feature's medoid, among `count` clusters. A feature counts `weights` times.

    Unweighted, a tight cluster that an earlier round cut to a few medoids would pass for noise.
    """
    from genieclust.core import genie_from_mst

    distances = ranks @ ranks.T
    np.subtract(1, np.abs(distances, out=distances), out=distances)
    lengths, edges = _spanning_tree(distances, _core_distances(distances, weights))
    rising = lengths.argsort(kind="stable")
    # Genie takes no weights, so each feature's followers join it first, by edges of length 0.
    leaders = np.repeat(np.arange(len(ranks)), weights - 1)
    followers = len(ranks) + np.arange(len(leaders))
    labels = genie_from_mst(
        np.concatenate([np.zeros(len(leaders)), lengths[rising] + 1]),
        np.vstack([np.column_stack([leaders, followers]), edges[rising]]),
        n_clusters=count,
        gini_threshold=GINI_THRESHOLD,
    )["labels"][: len(ranks)]
    spread = (distances * (labels[:, None] == labels)) @ weights.astype(np.float32)
    order = np.lexsort((spread, labels))
    return order[np.unique(labels[order], return_index=True)[1]][labels]


@numba.njit(cache=True, nogil=True)
def _core_distances(distances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How far each feature must reach for `SMOOTHING` others. Sets the diagonal to 0."""
    cores = np.empty(len(weights))
    nearest = np.empty(min(SMOOTHING + 1, weights.sum()), np.float32)  # rising, itself first
    for i in range(len(weights)):
        distances[i, i] = 0
        nearest[:] = np.inf
        for j, distance in enumerate(distances[i]):
            copies = weights[j]
            while copies and distance < nearest[-1]:
                place = len(nearest) - 1
                while place and nearest[place - 1] > distance:
                    nearest[place] = nearest[place - 1]
                    place -= 1
                nearest[place] = distance
                copies -= 1
        cores[i] = nearest[-1]
    return cores


@numba.njit(cache=True, nogil=True)
def _spanning_tree(distances: np.ndarray, cores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Prim's algorithm on mutual reachability, whose many ties go to the nearer feature."""
    size = len(cores)
    lengths, edges = np.empty(size - 1), np.empty((size - 1, 2), np.int64)
    best, source = np.full(size, np.inf), np.zeros(size, np.int64)
    outside = np.ones(size, np.bool_)
    newest = 0
    for edge in range(size - 1):
        outside[newest], best[newest] = False, np.inf
        for j, distance in enumerate(distances[newest]):
            reach = max(distance, cores[newest], cores[j]) + 1e-9 * distance
            if outside[j] and reach < best[j]:
                best[j], source[j] = reach, newest
        newest = int(best.argmin())
        lengths[edge] = best[newest]
        edges[edge] = source[newest], newest
    return lengths, edges
