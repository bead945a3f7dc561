"""Spearman correlations between features, as products of their scaled ranks, tile by tile."""

import numba
import numpy as np

from idcore.parallel import in_threads, worker_count
from idcore.progress import Progress, silent

TILE = 1024  # features whose correlations are held at once
ROUNDING = 1e-6  # so that a correlation of exactly the threshold is not above it in float32


def unit_ranks(x: np.ndarray) -> np.ndarray:
    """One row a feature, such that the product of two rows is their Spearman correlation.

    Tied values share their mean rank. A constant feature is all zeros.
    """
    ranks = np.empty(x.T.shape, np.float32)
    for tile in _tiles(len(ranks)):
        values = np.ascontiguousarray(x[:, tile].T)
        _fill_ranks(values, values.argsort(axis=1), ranks[tile])
    return ranks


@numba.njit(cache=True, nogil=True)
def _fill_ranks(values: np.ndarray, order: np.ndarray, ranks: np.ndarray) -> None:
    samples = values.shape[1]
    for feature in range(len(values)):
        row, rising = values[feature], order[feature]
        start, squares = 0, 0.0
        for end in range(1, samples + 1):
            if end == samples or row[rising[end]] != row[rising[start]]:
                centred_rank = (start + end - samples) / 2
                for tied in range(start, end):
                    ranks[feature, rising[tied]] = centred_rank
                squares += (end - start) * centred_rank**2
                start = end
        if squares > 0:
            ranks[feature] *= np.float32(squares**-0.5)


def closest_features(x: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """For each feature, the one of `kept` with which it has the highest |Spearman|."""
    ranks = unit_ranks(x)
    kept_ranks = ranks[kept]
    closest = np.arange(len(ranks))
    dropped = np.setdiff1d(closest, kept)
    for tile in _tiles(len(dropped)):
        closest[dropped[tile]] = kept[np.abs(ranks[dropped[tile]] @ kept_ranks.T).argmax(axis=1)]
    return closest


def uncorrelated_features(
    x: np.ndarray, threshold: float = 0.8, jobs: int | None = None, progress: Progress = silent
) -> np.ndarray:
    """The positions left when every pair with |Spearman| above `threshold` loses one feature.

    It loses the one with the higher mean |Spearman| over all features. Each pair is computed
    once and remembered as one bit, until the means are known.
    """
    ranks = unit_ranks(x)
    tiles = _tiles(len(ranks))
    pairs = [(rows, columns) for i, rows in enumerate(tiles) for columns in tiles[i:]]

    def scan(pair: tuple[slice, slice]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        strength = ranks[pair[0]] @ ranks[pair[1]].T
        np.abs(strength, out=strength)
        high = np.packbits(strength > threshold + ROUNDING, axis=1)
        return strength.sum(axis=1), strength.sum(axis=0), high

    totals = np.zeros(len(ranks))
    linked = []
    at_once = worker_count(jobs) * max(1, 20_000 // len(x))  # under a second of work
    for start in range(0, len(pairs), at_once):
        progress(start / len(pairs), "Comparing every pair of features")
        batch = pairs[start : start + at_once]
        for (rows, columns), scanned in zip(batch, in_threads(scan, batch, jobs), strict=True):
            row_totals, column_totals, high = scanned
            totals[rows] += row_totals
            if rows != columns:
                totals[columns] += column_totals
            if high.any():
                linked.append((rows, columns, high))

    place = totals.argsort(kind="stable").argsort().astype(np.int32)
    dropped = np.zeros(len(ranks), bool)
    for rows, columns, bits in linked:
        high = np.unpackbits(bits, axis=1, count=len(place[columns])).view(bool)
        dropped[rows] |= (high & (place[rows, None] > place[columns])).any(axis=1)
        dropped[columns] |= (high & (place[rows, None] < place[columns])).any(axis=0)
    return np.flatnonzero(~dropped)


def _tiles(count: int) -> list[slice]:
    return [slice(start, start + TILE) for start in range(0, count, TILE)]
