"""Ridge logistic and Cox regression: the clinical baseline, and what calibrates other scores."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from idcore.outcomes.target import Target

# On standardised inputs. It is scikit-learn's default, and keeps separable data finite.
LIGHT_RIDGE = 1.0
# A prior sd of 0.2 in log odds or log hazard: such a weight has to earn its place.
FIRM_RIDGE = 25.0

# From the linear predictor to the negative log-likelihood and its gradient.
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


class RiskSets:
    """Cox's partial likelihood and the baseline hazard, with Breslow's handling of ties."""

    def __init__(self, time: np.ndarray, event: np.ndarray):
        self.times, self._step = np.unique(time, return_inverse=True)
        self._event = event.astype(float)
        self._events = np.bincount(self._step, self._event)

    def cumulative_hazard(self, linear: np.ndarray) -> np.ndarray:
        return np.cumsum(self._events / self._at_risk(np.exp(linear)))

    def loss(self, linear: np.ndarray) -> tuple[float, np.ndarray]:
        """The gradient is minus the martingale residuals."""
        linear = np.maximum(linear - linear.max(), -600)
        hazard = np.exp(linear)
        at_risk = self._at_risk(hazard)
        expected = hazard * np.cumsum(self._events / at_risk)[self._step]
        return self._events @ np.log(at_risk) - self._event @ linear, expected - self._event

    def _at_risk(self, hazard: np.ndarray) -> np.ndarray:
        return np.cumsum(np.bincount(self._step, hazard)[::-1])[::-1]


def _logistic_loss(happened: np.ndarray) -> Loss:
    return lambda linear: (
        np.logaddexp(0, linear).sum() - happened @ linear,
        expit(linear) - happened,
    )


def _fit(loss: Loss, x: np.ndarray, ridge: np.ndarray, lowest: np.ndarray) -> np.ndarray:
    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(x @ weights)
        return value + ridge @ weights**2 / 2, gradient @ x + ridge * weights

    bounds = [(low, None) for low in lowest]
    return minimize(objective, np.zeros(x.shape[1]), jac=True, bounds=bounds, tol=1e-11).x


class Regression:
    """Logistic for each event column and Cox for the hazard column.

    Its inputs are the covariates and, with weights of at least 0, other models' scores (samples ×
    columns × inputs). The first is the main one, and any others are refinements of it. The
    training samples' scores must have been made without their own outcomes. Each is standardised
    by its standard deviation or by `least_spread`, whichever is larger.
    """

    def __init__(
        self,
        covariates: np.ndarray,
        scores: np.ndarray,
        target: Target,
        least_spread: np.ndarray | float,
    ):
        spread = np.maximum(scores.std(axis=0), least_spread)
        self._centre, self._spread = scores.mean(axis=0), np.where(spread > 1e-9, spread, np.inf)
        inputs = self._inputs(covariates, scores)
        free = self._free = 1 + covariates.shape[1]
        place = np.arange(free + scores.shape[2])
        ridge = np.where(place > free, FIRM_RIDGE, LIGHT_RIDGE)
        lowest = np.where(place < free, -np.inf, 0)
        weights = [
            _fit(_logistic_loss(happened), x, ridge * (place > 0), lowest)
            for happened, x in zip(target.indicators.T, inputs, strict=False)
        ]
        if target.time is not None:
            rows, time, event = target.followed()
            sets, x = RiskSets(time, event), inputs[-1, rows]
            weights.append(_fit(sets.loss, x, ridge, lowest))
            self._times = sets.times
            self._baseline = np.r_[0, sets.cumulative_hazard(x @ weights[-1])]
        self._weights = np.array(weights)

    def linear(self, covariates: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Log odds in the event columns and the log hazard ratio in the hazard column."""
        # Not a matrix product, whose rounding depends on the other rows and would break ties.
        return (self._inputs(covariates, scores) * self._weights[:, None]).sum(axis=2).T

    @property
    def uses_scores(self) -> np.ndarray:
        """For each column, whether any score got a weight."""
        return np.count_nonzero(self._weights[:, self._free :], axis=1) > 0

    def blend(self, scores: np.ndarray) -> np.ndarray:
        """The scores' part of `linear`; the main score itself where they all got no weight."""
        weights = self._weights[:, self._free :].copy()
        weights[~self.uses_scores, 0] = 1
        return ((scores - self._centre) / self._spread * weights).sum(axis=2)

    def survival(self, log_hazard: np.ndarray, times: np.ndarray) -> np.ndarray:
        baseline = self._baseline[np.searchsorted(self._times, times, side="right")]
        return np.exp(-np.outer(np.exp(np.minimum(log_hazard, 600)), baseline))

    def _inputs(self, covariates: np.ndarray, scores: np.ndarray) -> np.ndarray:
        standard = ((scores - self._centre) / self._spread).swapaxes(0, 1)
        return np.stack([np.column_stack([np.ones(len(x)), covariates, x]) for x in standard])
