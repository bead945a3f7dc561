"""Samples that are copies of each other, which would make every neighbour ratio meaningless."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

NEIGHBOURS = 10
# A near copy is at least five times as close as the next neighbour.
WIDEST_GAP = 0.2
# The share of views without copies in which chance alone makes a pair look like one.
FALSE_ALARMS = 0.01


def originals(distances: np.ndarray) -> np.ndarray:
    """For each sample, the first sample that it is (nearly) identical to; most often itself."""
    first = (distances == 0).argmax(axis=1)
    unique = np.flatnonzero(first == np.arange(len(first)))
    if len(unique) <= NEIGHBOURS // 2:
        return first
    among = distances if len(unique) == len(first) else distances[np.ix_(unique, unique)]
    pairs = np.nonzero(among <= _reach(among)[:, None])
    links = coo_array((np.ones(len(pairs[0])), pairs), shape=among.shape)
    groups = connected_components(links, directed=False)[1]
    leaders = unique[np.unique(groups, return_index=True)[1]]
    merged = np.arange(len(first))
    merged[unique] = leaders[groups]
    return merged[first]


def _reach(distances: np.ndarray) -> np.ndarray:
    """How far each sample's near copies lie: up to a gap too wide for the view's dimension.

    In d dimensions, a neighbour is under t times as far as the next with a chance of at most t^d.
    A rough d comes from the farther neighbours, which copies do not disturb.
    """
    far = min(NEIGHBOURS, len(distances) - 1)
    half = far // 2
    nearest = np.sort(np.partition(distances, far, axis=1)[:, : far + 1], axis=1)
    inverse_id = np.median(np.log(nearest[:, far] / nearest[:, half])) / np.log(far / half)
    gap = min(WIDEST_GAP, (FALSE_ALARMS / len(distances)) ** inverse_id)
    close = nearest[:, :half]
    return np.where(close < gap * nearest[:, 1 : half + 1], close, 0).max(axis=1)
