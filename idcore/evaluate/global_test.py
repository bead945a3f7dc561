"""Goeman's global test (a kernel score test), calibrated by flipping the residuals' signs."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from idcore.dimension.components import products
from idcore.dimension.steps import finish
from idcore.evaluate.null_model import NullModel

DRAWS = 4999
LARGE, DRAWS_IF_LARGE = 1000, 1999  # the cost of a draw grows with the square of the patients
FIXED_SEED = 20040101  # not the user's, so that no seed can be shopped for


def global_test(
    null: NullModel, views: Iterable[pd.DataFrame], jobs: int | None = 1
) -> tuple[float, np.ndarray, int]:
    """The overall p, each view's p adjusted for their number, and the number of draws."""
    flips = _flips(null)
    z = np.array([_standardised(_statistic(flips, *null.adjusted(view), jobs)) for view in views])
    z = np.vstack([z, z.sum(axis=0)])
    # The observed residuals are the first draw, so that no p can be 0.
    ranks = rankdata(-z, "max", axis=1)
    p = (ranks.min(axis=0) <= ranks[:, :1]).mean(axis=1)
    return float(p.min()), p[:-1], z.shape[1] - 1


def _flips(null: NullModel) -> np.ndarray:
    """Columns × draws × rows: flipped residuals, less the null model's columns, of length 1.

    Without that regression and scaling, a wide view of noise comes out significant.
    """
    patient = null.target.patient
    draws = DRAWS if len(patient) <= LARGE else DRAWS_IF_LARGE
    rng = np.random.default_rng(FIXED_SEED)
    signs = 2 * rng.integers(2, size=(draws + 1, patient.max() + 1), dtype=np.int8) - 1
    signs[0] = 1
    flips = null.residuals.T[:, None].astype(np.float32) * signs[:, patient]
    basis = null.basis.astype(np.float32)
    flips -= flips @ basis @ basis.T
    length = np.sqrt(np.vecdot(flips, flips).sum(axis=0))
    return flips / np.maximum(length, 1e-20)[:, None]


def _statistic(flips: np.ndarray, rows: np.ndarray, x: np.ndarray, jobs: int | None) -> np.ndarray:
    """rᵀXXᵀr for each draw. A patient who lacks the view adds nothing."""
    if len(rows) < flips.shape[2]:
        flips = flips[:, :, rows]
    x = x.astype(np.float32, copy=False)
    if x.shape[1] <= len(x):
        return np.square(flips @ x).sum(axis=(0, 2), dtype=float)
    return np.vecdot(flips @ finish(products(x, jobs)), flips).sum(axis=0, dtype=float)


def _standardised(statistic: np.ndarray) -> np.ndarray:
    # A view that the null model explains, or whose patients are all equally far apart, gives the
    # same statistic in every draw, apart from rounding.
    if (spread := statistic.std()) <= 1e-5 * max(statistic.mean(), 1):
        return np.zeros_like(statistic)
    return (statistic - statistic.mean()) / spread
