"""How good a set of predictions is. A score that is undefined for these samples is NaN.

The time-based scores follow scikit-survival's definitions, computed over all pairs at once.
"""

from typing import NamedTuple

import numpy as np

from idcore.outcomes.horizon import time_grid
from idcore.outcomes.target import Target

TIED = 1e-8


def event_scores(target: Target, scores: np.ndarray) -> dict[str, float]:
    """AUC and AUCPR; for more than two classes, their means over each class against the rest."""
    found = [
        _areas(rates(happened, score))
        for happened, score in zip(target.indicators.T, scores.T, strict=False)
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


class TimeScorer:
    """Scores any of a cohort's samples, weighted by the whole cohort's censoring."""

    def __init__(self, cohort: Target, horizon: float):
        _, time, event = cohort.followed()
        self.horizon, self.times = horizon, time_grid(horizon)
        self._steps, step = np.unique(time, return_inverse=True)
        events, censored = np.bincount(step, event), np.bincount(step, ~event)
        # At a tie the event comes first, so that patient can no longer be censored.
        exposed = np.cumsum((events + censored)[::-1])[::-1] - events
        self._uncensored = np.r_[1, np.cumprod(1 - censored / np.maximum(exposed, 1))]

    def concordance(self, target: Target, hazard: np.ndarray) -> dict[str, float]:
        rows, time, event = target.followed()
        start = time[event, None]
        outlives = (time > start) | ((time == start) & ~event)
        right = (_ordered(hazard[rows], event) * outlives).sum(axis=1)
        pairs = outlives.sum(axis=1)
        weight = self._weight(time[event]) ** 2 * (time[event] < self.horizon)
        return {
            "c_index": float(_ratio(right.sum(), pairs.sum())),
            "uno_c": float(_ratio(weight @ right, weight @ pairs)),
        }

    def auc_by_time(self, target: Target, hazard: np.ndarray) -> np.ndarray:
        """At each time, how well those who have had the event rank above those still free."""
        rows, time, event = target.followed()
        cases = (time[event, None] <= self.times) * self._weight(time[event])[:, None]
        controls = time[:, None] > self.times
        right = (cases * (_ordered(hazard[rows], event) @ controls)).sum(axis=0)
        return _ratio(right, cases.sum(axis=0) * controls.sum(axis=0))

    def mean_auc(self, target: Target, by_time: np.ndarray) -> float:
        """The mean of `auc_by_time`, weighted by the share of events that falls in each step."""
        _, time, event = target.followed()
        steps, events = np.unique(time[event], return_counts=True)
        survival = np.r_[1, np.cumprod(1 - events / (time >= steps[:, None]).sum(axis=1))]
        drop = -np.diff(survival[np.searchsorted(steps, self.times, side="right")], prepend=1)
        defined = ~np.isnan(by_time)
        return float(_ratio(drop[defined] @ by_time[defined], drop[defined].sum()))

    def brier(self, target: Target, survival: np.ndarray) -> float:
        """The Brier score of survival curves at `times`, averaged over those times."""
        rows, time, event = target.followed()
        free = time[:, None] > self.times
        ended = ~free * (event * self._weight(time))[:, None]
        error = ended * survival[rows] ** 2 + free * self._weight(self.times) * (
            (1 - survival[rows]) ** 2
        )
        area = np.trapezoid(error.sum(axis=0), self.times)
        return float(_ratio(area, len(rows) * np.ptp(self.times)))

    def _weight(self, time: np.ndarray) -> np.ndarray:
        uncensored = self._uncensored[np.searchsorted(self._steps, time, side="right")]
        return 1 / np.where(uncensored > 0, uncensored, np.inf)


def _ordered(hazard: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Events by samples: 1 where the event has the higher hazard, and a half for a tie."""
    lead = hazard[event, None] - hazard
    return (lead > TIED) + 0.5 * (np.abs(lead) <= TIED)


def _ratio(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    return part / np.where(np.greater(whole, 0), whole, np.nan)
