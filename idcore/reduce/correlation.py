"""Spearman correlations between features, as products of their scaled ranks."""

import numpy as np
from scipy.stats import rankdata

TILE = 1024  # features whose correlations are held at once


def unit_ranks(x: np.ndarray) -> np.ndarray:
    """One row a feature, such that the product of two rows is their Spearman correlation."""
    ranks = (rankdata(x.T, axis=1) - (len(x) + 1) / 2).astype(np.float32)
    return ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)


def closest_features(x: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """For each feature, the one of `kept` with which it has the highest |Spearman|."""
    ranks = unit_ranks(x)
    kept_ranks = ranks[kept]
    closest = np.arange(len(ranks))
    dropped = np.setdiff1d(closest, kept)
    for start in range(0, len(dropped), TILE):
        tile = dropped[start : start + TILE]
        closest[tile] = kept[np.abs(ranks[tile] @ kept_ranks.T).argmax(axis=1)]
    return closest
