"""Scores of predicted survival. They follow scikit-survival's, computed over all pairs at once."""

import numpy as np

from idcore.outcomes.horizon import FollowUp, time_grid
from idcore.outcomes.scores import ordered, ratio


class TimeScorer:
    """Scores any of a cohort's samples, weighted by the whole cohort's censoring."""

    def __init__(self, cohort: FollowUp, horizon: float):
        self.horizon, self.times = horizon, time_grid(horizon)
        self._steps, step = np.unique(cohort.time, return_inverse=True)
        events, censored = np.bincount(step, cohort.event), np.bincount(step, ~cohort.event)
        # At a tie the event comes first, so that patient can no longer be censored.
        exposed = np.cumsum((events + censored)[::-1])[::-1] - events
        self._uncensored = np.r_[1, np.cumprod(1 - censored / np.maximum(exposed, 1))]

    def uno_pairs(self, followed: FollowUp) -> np.ndarray:
        """Events × samples: how much each pair counts in Uno's C."""
        start = followed.time[followed.event, None]
        return outlives(followed) * self._weight(start) ** 2 * (start < self.horizon)

    def concordance(self, followed: FollowUp, hazard: np.ndarray) -> dict[str, float]:
        right = ordered(hazard, followed.event)
        pairs = {"c_index": outlives(followed), "uno_c": self.uno_pairs(followed)}
        return {name: float(ratio((right * own).sum(), own.sum())) for name, own in pairs.items()}

    def auc_by_time(self, followed: FollowUp, hazard: np.ndarray) -> np.ndarray:
        """At each time, how well those who have had the event rank above those still free."""
        time, event = followed
        cases = (time[event, None] <= self.times) * self._weight(time[event])[:, None]
        controls = time[:, None] > self.times
        right = (cases * (ordered(hazard, event) @ controls)).sum(axis=0)
        return ratio(right, cases.sum(axis=0) * controls.sum(axis=0))

    def mean_auc(self, followed: FollowUp, by_time: np.ndarray) -> float:
        """The mean of `auc_by_time`, weighted by the share of events that falls in each step."""
        time, event = followed
        steps, events = np.unique(time[event], return_counts=True)
        survival = np.r_[1, np.cumprod(1 - events / (time >= steps[:, None]).sum(axis=1))]
        drop = -np.diff(survival[np.searchsorted(steps, self.times, side="right")], prepend=1)
        defined = ~np.isnan(by_time)
        return float(ratio(drop[defined] @ by_time[defined], drop[defined].sum()))

    def brier(self, followed: FollowUp, survival: np.ndarray) -> float:
        """The Brier score of survival curves at `times`, averaged over those times."""
        time, event = followed
        free = time[:, None] > self.times
        ended = ~free * (event * self._weight(time))[:, None]
        error = ended * survival**2 + free * self._weight(self.times) * (1 - survival) ** 2
        area = np.trapezoid(error.sum(axis=0), self.times)
        return float(ratio(area, len(time) * np.ptp(self.times)))

    def _weight(self, time: np.ndarray) -> np.ndarray:
        uncensored = self._uncensored[np.searchsorted(self._steps, time, side="right")]
        return 1 / np.where(uncensored > 0, uncensored, np.inf)


def outlives(followed: FollowUp) -> np.ndarray:
    """Events × samples: whether the sample is known to have lasted longer."""
    time, event = followed
    return (time > time[event, None]) | ((time == time[event, None]) & ~event)
