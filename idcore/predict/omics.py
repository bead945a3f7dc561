"""The omics risk scores that the combined model adds to the covariates.

Each reduced view, and the fusion, gets a ridge regression. Its leave-one-out predictions come in
closed form, so every training patient is scored without their own outcome at no extra cost.
"""

import numpy as np

from idcore.predict.features import Features
from idcore.predict.regression import RiskSets
from idcore.predict.target import Target

# For rows of mean squared length 1: the prior that a view explains about a tenth of the outcome's
# variance. It is fixed because a few dozen events are too few to tune it on.
RIDGE = 10.0


class OmicsModel:
    """Scores are samples × target columns × inputs: the blocks' sum first, then each block."""

    def __init__(self, features: Features, target: Target):
        fits = [_fit_block(block, target) for block in _blocks(features)]
        self._weights, self._offsets, held_out = zip(*fits, strict=True)
        self.held_out_ = _with_sum(np.stack(held_out, axis=2))

    def score(self, features: Features) -> np.ndarray:
        fits = zip(_blocks(features), self._weights, self._offsets, strict=True)
        return _with_sum(np.stack([x @ weights - offset for x, weights, offset in fits], axis=2))


def _blocks(features: Features) -> list[np.ndarray]:
    views = [features.reduced[name] for name in sorted(features.reduced)]
    # A fusion that holds the covariates would credit the omics with what the clinic knows.
    return views if features.clinical_in_fused else [*views, features.fused]


def _with_sum(scores: np.ndarray) -> np.ndarray:
    return np.concatenate([scores.sum(axis=2, keepdims=True), scores], axis=2)


def _fit_block(x: np.ndarray, target: Target) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, offsets and held-out scores, in the target's columns."""
    y = target.indicators
    if target.time is None:
        return _ridge(x, y, target.patient)
    rows, time, event = target.followed()
    # Martingale residuals: regressing on them is the first step of a ridge Cox fit.
    residuals = -RiskSets(time, event).loss(np.zeros(len(rows)))[1][:, None]
    if len(rows) == len(x):
        return _ridge(x, np.hstack([y, residuals]), target.patient)
    weights, offset, followed = _ridge(x[rows], residuals, target.patient[rows])
    held_out = x @ weights - offset
    held_out[rows] = followed
    fits = zip(_ridge(x, y, target.patient), (weights, offset, held_out), strict=True)
    weights, offset, held_out = (np.hstack(pair) for pair in fits)
    return weights, offset, held_out


def _ridge(
    x: np.ndarray, y: np.ndarray, patient: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centre = x.mean(axis=0)
    x, y = x - centre, y - y.mean(axis=0)
    samples, width = x.shape
    gram = (x.T @ x if width < samples else x @ x.T).astype(float)
    ridge = RIDGE * gram.trace() / samples or 1.0
    inverse = np.linalg.inv(gram + ridge * np.eye(len(gram)))
    to_residuals = np.eye(samples) - x @ inverse @ x.T if width < samples else ridge * inverse
    residuals = to_residuals @ y
    held_out = y - residuals / to_residuals.diagonal()[:, None]
    for repeated in np.flatnonzero(np.bincount(patient) > 1):
        own = np.flatnonzero(patient == repeated)
        held_out[own] = y[own] - np.linalg.solve(to_residuals[np.ix_(own, own)], residuals[own])
    weights = (x.T @ residuals.astype(x.dtype)).astype(float) / ridge
    return weights, centre @ weights, held_out
