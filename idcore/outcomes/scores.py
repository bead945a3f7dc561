"""How well scores put samples in order. A score that is undefined for these samples is NaN."""

from typing import NamedTuple

import numpy as np

TIED = 1e-8


def class_scores(members: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """AUC and AUCPR, averaged over the columns of `members`, which mark each class by 1."""
    found = [
        _areas(rates(happened, score))
        for happened, score in zip(members.T, scores.T, strict=True)
        if 0 < happened.sum() < len(happened)
    ]
    auc, aucpr = np.mean(found, axis=0) if found else (np.nan, np.nan)
    return {"auc": auc, "aucpr": aucpr}


class Rates(NamedTuple):
    """At each threshold, from one that flags nobody down to one that flags everybody."""

    false_positive: np.ndarray
    recall: np.ndarray
    precision: np.ndarray


def rates(happened: np.ndarray, score: np.ndarray) -> Rates:
    """scikit-learn's ROC and precision-recall curves, without the checks that slow a bootstrap."""
    level = 1 + np.unique(-score, return_inverse=True)[1]
    caught, flagged = np.bincount(level, happened).cumsum(), np.bincount(level).cumsum()
    wrong = flagged - caught
    return Rates(wrong / wrong[-1], caught / caught[-1], caught / np.maximum(flagged, 1))


def _areas(curve: Rates) -> tuple[float, float]:
    auc = float(np.trapezoid(curve.recall, curve.false_positive))
    return auc, np.diff(curve.recall) @ curve.precision[1:]


def resampled_concordance(
    cases: np.ndarray, pairs: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The share of pairs that each model (a row of `scores`) orders rightly, by weighting.

    `pairs` is cases × samples, and says how much it counts that the case scores higher.
    """
    first = weights[:, cases]
    right = [np.vecdot(first @ (pairs * ordered(own, cases)), weights) for own in scores]
    return ratio(np.column_stack(right), np.vecdot(first @ pairs, weights)[:, None])


def resampled_auc(members: np.ndarray, rankings: np.ndarray, weights: np.ndarray) -> np.ndarray:
    aucs = [
        resampled_concordance(own, np.outer(own[own], ~own) * 1.0, rankings[:, :, column], weights)
        for column, own in enumerate(members.T.astype(bool))
    ]
    return mean_of_defined(np.array(aucs))


def mean_of_defined(scores: np.ndarray) -> np.ndarray:
    """Over the first axis. It is NaN, with no warning, where none is defined."""
    return ratio(np.nansum(scores, axis=0), (~np.isnan(scores)).sum(axis=0))


def ordered(score: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """Cases × samples: 1 where the case has the higher score, and a half for a tie."""
    lead = score[cases, None] - score
    return (lead > TIED) + 0.5 * (np.abs(lead) <= TIED)


def ratio(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    return part / np.where(np.greater(whole, 0), whole, np.nan)
