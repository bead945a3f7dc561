"""Views that skip cleaning, checked and brought to float32."""

import numpy as np
import pandas as pd
from numba import njit

from idcore.errors import IdcoreError
from idcore.parallel import in_threads

SLAB = 2048  # features in one task

_NOT_NUMBERS = (
    "Without cleaning, a view must be a table of numbers with no missing or infinite value. "
    "Let it be cleaned, or fill the gaps first."
)


def slabs(features: int) -> list[slice]:
    return [slice(start, start + SLAB) for start in range(0, features, SLAB)]


def standardised(
    view: pd.DataFrame | np.ndarray, jobs: int | None
) -> tuple[np.ndarray, list[str] | None]:
    """Without constant features, and with a DataFrame's names in order. Also its samples' names.

    One threaded pass: the cleaner, which also learns medians, would take as long as the analysis.
    """
    x = _numbers(view)
    rows, columns, names = np.arange(len(x)), np.arange(x.shape[1]), None
    if isinstance(view, pd.DataFrame):
        rows, columns = (np.argsort(np.array(axis, str), kind="stable") for axis in view.axes)
        names = [str(name) for name in view.index[rows]]
    out, spreads = np.empty(x.shape[::-1], np.float32), np.empty(x.shape[1])
    in_threads(
        lambda slab: _standardise(x, rows, columns[slab], out[slab], spreads[slab]),
        slabs(len(columns)),
        jobs,
    )
    if not np.isfinite(spreads).all():
        raise IdcoreError(_NOT_NUMBERS)
    return (out if spreads.all() else out[spreads > 0]).T, names


def unit_scale(view: np.ndarray) -> np.ndarray:
    """Neither metric's ID depends on the unit, but float32 has a narrow range."""
    x = _numbers(view)
    largest = max(float(x.max()), -float(x.min()))
    if not np.isfinite(largest):
        raise IdcoreError(_NOT_NUMBERS)
    return np.divide(x, largest or 1, out=np.empty_like(x, np.float32))


def _numbers(view: pd.DataFrame | np.ndarray) -> np.ndarray:
    try:
        x = np.asarray(view)
        x = x if x.dtype == np.float32 else x.astype(float, copy=False)
    except (TypeError, ValueError):
        raise IdcoreError(_NOT_NUMBERS) from None
    if x.ndim != 2 or not x.size:
        raise IdcoreError(f"A view needs rows of samples and columns of features, not {x.shape}.")
    return x


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})
def _standardise(
    x: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray, spreads: np.ndarray
) -> None:
    values = np.empty(len(rows))
    for feature in range(len(columns)):
        origin = np.float64(x[rows[0], columns[feature]])  # makes a constant feature exactly 0
        for i in range(len(rows)):
            values[i] = x[rows[i], columns[feature]] - origin
        mean = squares = 0.0
        for i in range(len(rows)):
            mean += values[i]
        mean /= len(rows)
        for i in range(len(rows)):
            squares += (values[i] - mean) ** 2
        spreads[feature] = np.sqrt(squares / max(len(rows) - 1, 1))
        scale = 1 / spreads[feature]
        for i in range(len(rows)):
            out[feature, i] = (values[i] - mean) * scale
