"""The losses of logistic and Cox regression."""

import numpy as np
from scipy.special import expit

from idcore.outcomes.target import Loss


def logistic_loss(happened: np.ndarray) -> Loss:
    return lambda linear: (
        np.logaddexp(0, linear).sum() - happened @ linear,
        expit(linear) - happened,
    )


class RiskSets:
    """Cox's partial likelihood and the baseline hazard, with Breslow's handling of ties."""

    def __init__(self, time: np.ndarray, event: np.ndarray):
        self._times, self._step = np.unique(time, return_inverse=True)
        self._event = event.astype(float)
        self._events = np.bincount(self._step, self._event)

    def baseline(self, linear: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The cumulative hazard at these times, for a linear predictor of 0."""
        hazard = np.r_[0, np.cumsum(self._events / self._at_risk(np.exp(linear)))]
        return hazard[np.searchsorted(self._times, times, side="right")]

    def loss(self, linear: np.ndarray) -> tuple[float, np.ndarray]:
        """The gradient is minus the martingale residuals."""
        linear = np.maximum(linear - linear.max(), -600)
        hazard = np.exp(linear)
        at_risk = self._at_risk(hazard)
        expected = hazard * np.cumsum(self._events / at_risk)[self._step]
        return self._events @ np.log(at_risk) - self._event @ linear, expected - self._event

    def _at_risk(self, hazard: np.ndarray) -> np.ndarray:
        return np.cumsum(np.bincount(self._step, hazard)[::-1])[::-1]
