"""Values that are listed with their sample and feature, as a matrix."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from idcore.errors import IdcoreError
from idcore.io.limits import check_shape
from idcore.io.matrix import Matrix
from idcore.io.sheet import Sheet


class Labels(NamedTuple):
    """A column of text, with each distinct cell held once."""

    codes: np.ndarray
    names: list[str]

    def at(self, row: int) -> str:
        return self.names[self.codes[row]]

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        return np.array([bool(test(name)) for name in self.names], bool)[self.codes]

    def only(self, rows: np.ndarray) -> "Labels":
        if rows.all():
            return self
        codes, used = pd.factorize(self.codes[rows])
        return Labels(codes, [self.names[code] for code in used])


def pivot(
    sheet: Sheet, samples: Labels, features: Labels, values: np.ndarray, symbols: Labels | None
) -> Matrix:
    """A value may be given again. A few samples or features may also come twice with others."""
    if not len(values):
        raise IdcoreError(f"{sheet.name} has a header but no rows of values. Export it again.")
    filled = ~np.isnan(values)
    matrix = _place(sheet, samples, features, values, filled)
    if (clash := filled & (matrix[samples.codes, features.codes] != values)).any():
        shares = [len(set(own.codes[clash])) / len(own.names) for own in (samples, features)]
        if min(shares) > 0.5:
            row = int(clash.argmax())
            raise IdcoreError(
                f"{sheet.name} has several different values of '{features.at(row)}' for "
                f"'{samples.at(row)}', and likewise for most others. Choose a column that tells "
                "the features apart, or keep one visit or replicate of each sample.",
                "id_column",
                sheet.header[:200],
            )
        cell = samples.codes.astype(np.int64) * len(features.names) + features.codes
        turn = pd.Series(cell).groupby(cell).cumcount().to_numpy()
        if shares[0] <= shares[1]:
            samples = _repeated(samples, turn, clash)
        else:
            features = _repeated(features, turn, clash)
        matrix = _place(sheet, samples, features, values, filled)
    beside = []
    if symbols is not None:
        codes = np.zeros(len(features.names), int)
        codes[features.codes] = symbols.codes
        beside = [symbols.names[code] for code in codes]
    listed = np.zeros(matrix.shape, bool)
    listed[samples.codes, features.codes] = True
    absent = listed.size - np.count_nonzero(listed)
    notes = [f"Pairs that have no row are missing: {absent:,}."] if absent else []
    return Matrix(sheet.name, matrix, samples.names, features.names, symbols=beside, notes=notes)


def _place(
    sheet: Sheet, samples: Labels, features: Labels, values: np.ndarray, filled: np.ndarray
) -> np.ndarray:
    check_shape(sheet.name, len(samples.names), len(features.names))
    matrix = np.full((len(samples.names), len(features.names)), np.nan, values.dtype)
    matrix[samples.codes[filled], features.codes[filled]] = values[filled]
    return matrix


def _repeated(labels: Labels, turn: np.ndarray, clash: np.ndarray) -> Labels:
    """Each label that clashes comes once for every turn, as it would in a wide table."""
    turn = turn * np.isin(labels.codes, labels.codes[clash])
    codes, used = pd.factorize(turn * len(labels.names) + labels.codes)
    return Labels(codes, [labels.names[code % len(labels.names)] for code in used])
