"""The block sizes, the curve over them, and where it levels off."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit

WINDOW = 11  # block means that the published test looks at
FOLLOWING = 9  # blocks between the plateau and the reading of the ID
CURVES = 2000
LATEST = 0.8  # a steady plateau beyond this share of the features counts as none


class Plateau(NamedTuple):
    position: int  # among the sizes
    interval: tuple[int, int] | None


def block_sizes(samples: int, features: int, global_id: float) -> list[int]:
    first = min(max(round(3 * global_id), 1), features)
    last = int(min(features, 75 * max(global_id, samples), 100 * first))
    narrow = round((last - first) / first) < 20
    step = max(round(global_id / 2), (last - first) // 20, 1) if narrow else first
    return [*range(first, min(last + 1, features), step), features]


def curve_table(sizes: Sequence[int], ids: np.ndarray) -> pd.DataFrame:
    """From ids[size, try]. The total variance is that within sizes plus that between them."""
    means, variances = ids.mean(axis=1), ids.var(axis=1, ddof=1)
    count = np.arange(1, len(ids) + 1)
    cumulative = means.cumsum() / count
    squares = np.maximum((means**2).cumsum() - count * cumulative**2, 0)
    total = variances.cumsum() / count + squares / np.maximum(count - 1, 1)
    return pd.DataFrame(
        {
            "size": np.array(sizes[: len(ids)], np.int64),
            "id": means,
            "sd": np.sqrt(variances),
            "cumulative_mean": cumulative,
            "total_sd": np.sqrt(total),
        }
    )


@njit(cache=True, nogil=True)
def first_flat(curves: np.ndarray) -> np.ndarray:
    """Where each column of block means first passes the published test; its length if never."""
    found = np.full(curves.shape[1], len(curves))
    for curve in range(curves.shape[1]):
        for end in range(WINDOW, len(curves) + 1):
            window = curves[end - WINDOW : end, curve]
            mean, squares, rise = window.mean(), 0.0, 0.0
            for i in range(WINDOW):
                squares += (window[i] - mean) ** 2
            for i in range(3, WINDOW):
                rise += (window[i] - window[i - 3]) / 3
            if squares / (WINDOW - 1) < 0.25**2 or rise < 0.05:
                found[curve] = end - 1
                break
    return found


def published_plateau(ids: np.ndarray) -> Plateau | None:
    position = int(first_flat(ids.mean(axis=1, keepdims=True))[0])
    return Plateau(position, None) if position < len(ids) else None


def steady_plateau(
    sizes: Sequence[int], ids: np.ndarray, tries: int, noise: np.ndarray
) -> Plateau | None:
    """The median of the published plateau over curves simulated from a smooth fit to the means.

    Curves scatter as means of `tries` would, however many tries `ids` has for the fit. `noise` is
    standard normal, a row for each size and a column for each curve.
    """
    ids = ids[: len(sizes) - 1]  # the block of all features has no sampling error
    if len(ids) < WINDOW:
        return None
    relative, seen = np.array(sizes[:-1]) / sizes[0], slice(len(ids))
    errors = np.maximum(ids.std(axis=1, ddof=1) / np.sqrt(tries), 1e-6)
    log_size = np.log(relative)
    smooth = np.polynomial.Polynomial.fit(log_size[seen], np.log(errors), 2)
    errors = np.exp(smooth(np.minimum(log_size, log_size[len(ids) - 1])))
    terms = relative[:, None] ** np.array([0, -1, -0.5])
    weighted = terms[seen] / errors[seen, None]
    means = terms @ np.linalg.lstsq(weighted, ids.mean(axis=1) / errors[seen])[0]
    found = first_flat(means[:, None] + errors[:, None] * noise[: len(means)])
    low, median, high = map(int, np.quantile(found, [0.1, 0.5, 0.9], method="lower"))
    if sizes[median] > LATEST * sizes[-1]:
        return None
    return Plateau(median, (sizes[low], sizes[high]))
