"""The block sizes, the curve over them, and where it levels off."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

WINDOW = 11  # block means that the published test looks at
FOLLOWING = 9  # blocks between the plateau and the reading of the ID
CURVES = 2000
LATEST = 0.8  # a steady plateau beyond this share of the features counts as none
# The steady rule fits this many times the blocks up to the plateau, so as not to extrapolate.
OVERSHOOT = 1.5


class Plateau(NamedTuple):
    position: int  # among the sizes
    interval: tuple[int, int] | None
    blocks_needed: int  # before it can be trusted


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


def first_flat(curves: np.ndarray) -> np.ndarray:
    """Where each column of block means first passes the published test; its length if never."""

    def window_sums(values: np.ndarray, width: int) -> np.ndarray:
        running = np.vstack([np.zeros_like(values[:1]), values.cumsum(axis=0)])
        return running[width:] - running[:-width]

    if len(curves) < WINDOW:
        return np.full(curves.shape[1], len(curves))
    squares = window_sums(curves**2, WINDOW) - window_sums(curves, WINDOW) ** 2 / WINDOW
    rise = window_sums(curves[3:] - curves[:-3], WINDOW - 3) / 3
    flat = (squares / (WINDOW - 1) < 0.25**2) | (rise < 0.05)
    return np.where(flat.any(axis=0), flat.argmax(axis=0) + WINDOW - 1, len(curves))


def published_plateau(ids: np.ndarray) -> Plateau | None:
    position = int(first_flat(ids.mean(axis=1)[:, None])[0])
    return Plateau(position, None, position + 1 + FOLLOWING) if position < len(ids) else None


def steady_plateau(sizes: Sequence[int], ids: np.ndarray, noise: np.ndarray) -> Plateau | None:
    """The median of the published plateau over curves simulated from a smooth fit to the means.

    `noise` is standard normal, a row for each size and a column for each curve.
    """
    ids = ids[: len(sizes) - 1]  # the block of all features has no sampling error
    if len(ids) < WINDOW:
        return None
    relative, seen = np.array(sizes[:-1]) / sizes[0], slice(len(ids))
    errors = np.maximum(ids.std(axis=1, ddof=1) / np.sqrt(ids.shape[1]), 1e-6)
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
    needed = max(median + 1 + FOLLOWING, round(OVERSHOOT * (median + 1)))
    return Plateau(median, (sizes[low], sizes[high]), needed)
