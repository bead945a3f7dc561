"""The score test of each feature, on the residuals of the evidence test's null model."""

import numpy as np
import pandas as pd

from idcore.evaluate.null_model import NullModel

# Of a standardised column's variance. With less left, the null model explains it but for rounding.
LEAST_VARIANCE = 1e-8


def score_z(null: NullModel, view: pd.DataFrame) -> np.ndarray:
    """Features × the target's main columns, for a cleaned view. Positive means more of the outcome.

    For a training part, give `NullModel(part)` and `part.cleaned(name)`.
    """
    return adjusted_z(null, *null.adjusted(view))


def adjusted_z(
    null: NullModel, rows: np.ndarray, x: np.ndarray, residuals: np.ndarray | None = None
) -> np.ndarray:
    """rᵀx / √Σ(rx)², from what `NullModel.adjusted` gives. The sum is over patients."""
    residuals = (null.residuals if residuals is None else residuals)[rows].astype(x.dtype)
    squares = np.square(x)
    patient = null.target.patient[rows]
    shared = np.bincount(patient)[patient] > 1
    variance = squares.T @ np.square(residuals * ~shared[:, None])
    if shared.any():
        members = (np.unique(patient[shared])[:, None] == patient[shared]).astype(x.dtype)
        for column, own in enumerate(residuals[shared].T):
            variance[:, column] += np.square((members * own) @ x[shared]).sum(axis=0)
    varies = (variance > 0) & (squares.sum(axis=0) > LEAST_VARIANCE * len(x))[:, None]
    return np.divide(x.T @ residuals, np.sqrt(variance), out=np.zeros(varies.shape), where=varies)
