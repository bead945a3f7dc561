"""The omics risk score that the combined model adds to the covariates."""

import numpy as np

from idcore.predict.features import Features
from idcore.predict.regression import RiskSets
from idcore.predict.target import Target


class OmicsModel:
    def __init__(self, features: Features, target: Target):
        x = np.hstack(list(features.reduced.values()), dtype=float)
        self._centre = x.mean(axis=0)
        x = x - self._centre
        y = target.indicators - target.indicators.mean(axis=0)
        if target.time is not None:
            rows, time, event = target.followed()
            y = np.column_stack([y, np.zeros(len(y))])
            y[rows, -1] = -RiskSets(time, event).loss(np.zeros(len(rows)))[1]
        gram = x @ x.T
        inverse = np.linalg.inv(gram + (3 * gram.diagonal().mean() + 1e-9) * np.eye(len(x)))
        dual = inverse @ y
        self._weights = x.T @ dual
        self.held_out_ = y - dual / inverse.diagonal()[:, None]

    def score(self, features: Features) -> np.ndarray:
        x = np.hstack(list(features.reduced.values()), dtype=float)
        return (x - self._centre) @ self._weights
