"""What choosing the best of many pipelines is really worth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from idcore.evaluate.holdouts import Holdout
from idcore.outcomes.scores import mean_of_defined
from idcore.outcomes.target import Target

RESAMPLES = 400
# Luck enters a cross-validated score twice: through the patients tested, and through the same
# patients in training. Resampling held-out predictions sees only the first half.
LUCK_FACTOR = 2


@dataclass(frozen=True)
class Winner:
    pipeline: str
    score: float  # as screened, and so too high
    corrected: float


def corrected_best(
    rankings: Sequence[np.ndarray],
    holdouts: Sequence[Holdout],
    target: Target,
    metric: str,
    seed: int,
) -> float:
    """`rankings` has, for each holdout, held-out scores as pipelines × test samples × columns.

    Each bootstrap of the patients picks its own winner. What the resampling added to that
    winner's score is its luck, and is taken off.
    """
    patients = target.patient.max() + 1
    draws = np.random.default_rng(seed).multinomial(patients, [1 / patients] * patients, RESAMPLES)
    weights = np.vstack([np.ones(patients), draws])[:, target.patient]
    by_holdout = [
        target.take(holdout.test).resampled(metric, ranking, weights[:, holdout.test])
        for ranking, holdout in zip(rankings, holdouts, strict=False)
    ]
    scores = mean_of_defined(np.array(by_holdout))
    if np.isnan(scores[0]).any():
        return np.nan
    observed, resampled = scores[0], scores[1:][~np.isnan(scores[1:]).any(axis=1)]
    chosen = resampled.argmax(axis=1)
    luck = resampled.max(axis=1) - resampled.mean(axis=0)[chosen]
    corrected = np.mean(observed[chosen] - LUCK_FACTOR * luck)
    # Choosing by score is no worse than choosing blindly, and no better than it looked.
    return float(np.clip(corrected, observed.mean(), observed.max()))
