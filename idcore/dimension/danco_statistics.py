"""The three statistics that DANCo compares, all read from squared Euclidean distances."""

import numba
import numpy as np

# Samples are copies when their squared distance is below this share of the mean one.
COPY = 1e-6


@numba.njit(cache=True, nogil=True)
def distinct_rows(squared: np.ndarray) -> np.ndarray:
    """The samples that are not a copy of an earlier one."""
    size = len(squared)
    limit = COPY * squared[size // 2].mean()
    distinct = np.empty(size, np.bool_)
    for i in range(size):
        copies = 0
        for j in range(i):
            copies += squared[i, j] <= limit
        distinct[i] = copies == 0
    return np.flatnonzero(distinct)


def nearest(squared: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """For each of `rows`, its `count` nearest others among `rows`, nearest first."""
    among = squared if len(rows) == len(squared) else squared[np.ix_(rows, rows)]
    # Positive floats order like their bits, so one vectorised sort ranks distance, then sample.
    keys = among.astype(np.float32, copy=False).view(np.int32).astype(np.int64)
    keys <<= 32
    keys |= rows
    np.fill_diagonal(keys, np.iinfo(np.int64).max)
    keys.partition(count - 1)
    return np.sort(keys[:, :count]) & 0xFFFFFFFF


@numba.njit(cache=True, nogil=True, fastmath=True)
def statistics(
    squared: np.ndarray, rows: np.ndarray, neighbours: np.ndarray, ks: np.ndarray
) -> np.ndarray:
    """For each k (ascending): the dimension by distances, the mean angle, its concentration.

    `neighbours[p]` lists at least max(ks) + 1 neighbours of `rows[p]`, nearest first, none at
    distance 0. The angles lie between the first k of them and follow from the law of cosines.
    """
    result = np.zeros((len(ks), 3))
    log_ratios = np.empty((len(ks), len(rows)))
    reach = np.empty(ks[-1] + 1)
    for position, i in enumerate(rows):
        near = neighbours[position]
        for a in range(len(reach)):
            reach[a] = squared[i, near[a]]
        inverse = 1 / np.sqrt(2 * reach)
        cosines = sines = 0.0
        done = 0
        for slot, k in enumerate(ks):
            for a in range(done, k):
                opposite = squared[near[a]]
                for b in range(a):
                    cosine = (reach[a] + reach[b] - opposite[near[b]]) * inverse[a] * inverse[b]
                    cosine = min(1.0, max(-1.0, cosine))
                    cosines += cosine
                    sines += np.sqrt(1 - cosine * cosine)
            done = k
            result[slot, 1] += np.arctan2(sines, cosines)
            result[slot, 2] += _concentration(np.hypot(sines, cosines) / (k * (k - 1) / 2))
            log_ratios[slot, position] = max(0.5 * np.log(reach[k] / reach[0]), 1e-6)
    result /= len(rows)
    for slot, k in enumerate(ks):
        result[slot, 0] = _likeliest_dimension(log_ratios[slot], k)
    return result


@numba.njit(cache=True, nogil=True, fastmath=True)
def _concentration(resultant: float) -> float:
    """A von Mises distribution's concentration, by Best and Fisher's approximation."""
    r = min(resultant, 1 - 1e-6)
    if r < 0.53:
        return 2 * r + r**3 + 5 * r**5 / 6
    if r < 0.85:
        return -0.4 + 1.39 * r + 0.43 / (1 - r)
    return 1 / (r * (1 - r) * (3 - r))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _likeliest_dimension(log_ratios: np.ndarray, k: int) -> float:
    """Maximises the likelihood of r₁/rₖ₊₁. The score is convex, so Newton's steps converge."""
    dimension = np.log(1.8 * k) / log_ratios.mean()
    for _ in range(50):
        score = slope = 0.0
        for log_ratio in log_ratios:
            x = min(dimension * log_ratio, 50.0)
            tail = x / np.expm1(x)
            score += 1 - dimension * log_ratio + (k - 1) * tail
            slope += (k - 1) * tail * (1 - tail - x) - dimension * log_ratio
        dimension *= 1 - score / slope
        if abs(score / slope) < 1e-4:
            break
    return dimension
