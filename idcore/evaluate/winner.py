"""What choosing the best of many pipelines is really worth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from idcore.evaluate.holdouts import Holdout
from idcore.outcomes.target import Target

RESAMPLES = 400
# Luck enters a cross-validated score twice: through the patients tested, and through the same
# patients in training. Resampling held-out predictions sees only the first half.
LUCK_FACTOR = 2


@dataclass(frozen=True)
class Winner:
    pipeline: str
    auc: float  # as screened, and so too high
    corrected_auc: float


def corrected_best_auc(
    scores: Sequence[np.ndarray], holdouts: Sequence[Holdout], target: Target, seed: int
) -> float:
    """`scores` has, for each holdout, held-out scores as pipelines × test samples × columns.

    Each bootstrap of the patients picks its own winner. What the resampling added to that
    winner's AUC is its luck, and is taken off.
    """
    patients = target.patient.max() + 1
    draws = np.random.default_rng(seed).multinomial(patients, [1 / patients] * patients, RESAMPLES)
    weights = np.vstack([np.ones(patients), draws])[:, target.patient]
    total, count = np.zeros((len(weights), len(scores[0]))), np.zeros((len(weights), 1))
    for held_out, holdout in zip(scores, holdouts, strict=False):
        for column, happened in enumerate(target.indicators[holdout.test].T.astype(bool)):
            positive, negative = (weights[:, holdout.test[side]] for side in (happened, ~happened))
            pairs = positive.sum(axis=1) * negative.sum(axis=1)
            count[:, 0] += pairs > 0
            for pipeline, score in enumerate(held_out[:, :, column]):
                beaten = _weight_below(score[happened], score[~happened], negative)
                total[:, pipeline] += (positive * beaten).sum(axis=1) / np.maximum(pairs, 1)
    defined = count[:, 0] > 0
    aucs = total[defined] / count[defined]
    observed, resampled = aucs[0], aucs[1:]
    chosen = resampled.argmax(axis=1)
    luck = resampled.max(axis=1) - resampled.mean(axis=0)[chosen]
    corrected = np.mean(observed[chosen] - LUCK_FACTOR * luck)
    # Choosing by score is no worse than choosing blindly, and no better than it looked.
    return float(np.clip(corrected, observed.mean(), observed.max()))


def _weight_below(scores: np.ndarray, others: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row of `weights` and each score, the weight of the others below it; ties half."""
    order = others.argsort()
    running = np.pad(weights[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    below = np.searchsorted(others[order], scores, "left")
    return (running[:, below] + running[:, np.searchsorted(others[order], scores, "right")]) / 2
