"""Feature clustering with Genie: keep the most typical feature of each cluster."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from idcore.reduce.base import Selector
from idcore.reduce.correlation import unit_ranks
from idcore.reduce.groups import GROUP_SIZE, group_count, shared_out

ROUNDS = 3
GINI_THRESHOLD = 0.3
SMOOTHING = 10  # M, the neighbour that sets the mutual reachability distance


class GenieSelector(Selector):
    """Clusters random groups of features on 1 − |Spearman|, then their medoids, and so on.

    Gagolewski 2021; distributed as in Guarino et al. `stands_for_` gives each feature's medoid.
    """

    def stands_for(self, X: ArrayLike) -> np.ndarray:
        """For each feature, the index of its cluster's medoid."""
        check_is_fitted(self)
        return self.stands_for_

    def _select(self, x: np.ndarray, count: int) -> np.ndarray:
        self.stands_for_ = kept = np.arange(x.shape[1])
        if count == len(kept):
            return kept
        from genieclust import Genie

        if len(kept) <= SMOOTHING:
            self.notes_.append(
                f"With only {len(kept)} features, Genie smoothed over {len(kept) - 1} "
                f"neighbours instead of {SMOOTHING}."
            )
        rng = np.random.default_rng(self.random_state)
        ranks = unit_ranks(x)
        # Genie's threads would meet once for every feature, and crawl on a busy machine.
        with threadpool_limits(1, "openmp"):
            for target in _round_sizes(len(kept), count):
                medoid = np.arange(len(ranks))
                groups = min(group_count(len(kept)), target)
                for group, share in shared_out(kept, target, groups, rng):
                    if share < len(group):
                        distances = _distances(ranks[group])
                        # A new estimator each time: one recognises its last input by address.
                        labels = Genie(
                            share,
                            gini_threshold=GINI_THRESHOLD,
                            M=min(SMOOTHING, len(group) - 1),
                            metric="precomputed",
                        ).fit_predict(distances)
                        medoid[group] = group[_medoids(distances, labels)[labels]]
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


def _distances(ranks: np.ndarray) -> np.ndarray:
    distances = ranks @ ranks.T
    np.subtract(1, np.abs(distances, out=distances), out=distances)
    np.fill_diagonal(distances, 0)
    return np.maximum(distances, 0, out=distances)


def _medoids(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each label, its member with the least total distance to the other members."""
    spread = (distances * (labels[:, None] == labels)).sum(axis=1)
    order = np.lexsort((spread, labels))
    return order[np.unique(labels[order], return_index=True)[1]]
