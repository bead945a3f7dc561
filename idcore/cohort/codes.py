"""Numbers that stand for "unknown" in a clinical column, such as -999."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from idcore.io.column_names import words
from idcore.io.names import few

_CODE = re.compile(r"-?(9+|9{2,}[78]|8{2,}|7{2,}|6{3,})|-[178]|-9+\.9+|9{2,}\.9+")
_RANKED = re.compile(r"stag|grade|ecog|\b[cp]?[tnm]\b")


def coded_gaps(column: pd.Series) -> pd.Series:
    """Which cells are infinite, or hold a usual code that lies far from the column's values."""
    if column.dtype.kind in "mMb":
        return pd.Series(False, column.index)
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    counts = numbers[np.isfinite(numbers)].value_counts()
    suspects = [value for value in counts.index if _CODE.fullmatch(f"{value:.10g}")]
    others = counts.index.difference(suspects).to_numpy()
    ranked = bool(_RANKED.search(words(column.name)))
    codes = [value for value in suspects if _is_code(value, counts[value], others, ranked)]
    return numbers.isin(codes) | np.isinf(numbers)


def without_codes(column: pd.Series) -> pd.Series:
    gaps = coded_gaps(column)
    return column.mask(gaps) if gaps.any() else column


def code_notes(column: pd.Series) -> Iterator[str]:
    if len(coded := column[coded_gaps(column)]):
        values = " and ".join(f"{value:.10g}" for value in sorted(set(map(float, coded))))
        yield (
            f"{column.name} has {values} for {len(coded):,} of the samples "
            f"({few(coded.index, 3)}), which is read as unknown and not as a value."
        )


def _is_code(value: float, count: int, others: np.ndarray, ranked: bool) -> bool:
    """An age of 99 and a time of 999 days are values, as long as others come near them."""
    if not len(others):
        return abs(value) >= 99
    low, high = others.min(), others.max()
    if value in (-1, -7, -8, -9):
        # These can be real: -1 may be a score's lowest level, or a time that is off by a day.
        return (low >= 10 and high <= 120) or (value < -1 and low >= 0 and count > 1)
    if value < 0:
        return value < 3 * min(low, 0)
    if value == 9:
        return high <= 4 and (ranked or len(others) <= 2)
    return value > 2 * high or (value > high and value > 900 and count >= 3)
