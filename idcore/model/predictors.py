"""The pipeline, clinical and combined models, fitted together and calibrated alike."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from idcore.cohort.cohort import Outcome
from idcore.model import RISK_GROUPS
from idcore.model.features import Features
from idcore.model.forest_model import PipelineModel
from idcore.model.omics import OmicsModel
from idcore.model.regression import Regression
from idcore.model.settings import EvaluationSettings
from idcore.outcomes.horizon import STEPS, choose_horizon, time_grid
from idcore.outcomes.target import Target

SURVIVAL_COLUMNS = [f"survival_{step}" for step in range(1, STEPS + 1)]


def score_columns(target: Target) -> list[str]:
    if target.classes > 2:
        return [f"score_{code}" for code in range(target.classes)]
    return ["score", "hazard"][: target.columns]


class RiskModels:
    """`names` picks among "pipeline", "clinical" and "combined"; the last two need covariates.

    After `fit`, `best_` names the model that users should be given: the combined one, if any.
    """

    def __init__(self, settings: EvaluationSettings, seed: int, names: Sequence[str] | None = None):
        self.settings = settings
        self.seed = seed
        self.names = names

    def fit(
        self, features: Features, outcome: Outcome, groups: pd.Series | np.ndarray | None = None
    ) -> Self:
        """`groups` marks samples of one patient, which must not vouch for each other."""
        horizon = choose_horizon(outcome, self.settings.horizon)
        return self.fit_target(features, Target.of(outcome, groups), horizon)

    def fit_target(self, features: Features, target: Target, horizon: float | None) -> Self:
        clinical = features.covariates is not None and features.covariates.shape[1] > 0
        possible = ("pipeline", "clinical", "combined") if clinical else ("pipeline",)
        self.names_ = tuple(name for name in self.names or possible if name in possible)
        self.best_ = "combined" if "combined" in self.names_ else self.names_[0]
        self.horizon_, self._target = horizon, target
        self._held_out = {"clinical": self._scores("clinical", features)}
        if "pipeline" in self.names_:
            self._forest = PipelineModel(features, target, self.settings, self.seed)
            self._held_out["pipeline"] = self._forest.held_out(features)[:, :, None]
        if "combined" in self.names_:
            self._omics = OmicsModel(features, target)
            self._held_out["combined"] = self._omics.held_out_
        self._regressions, self._cut_offs = {}, {}
        for name in self.names_:
            covariates, scores = _covariates(name, features), self._held_out[name]
            least_spread = self._omics.least_spread_ if name == "combined" else 0
            self._regressions[name] = Regression(covariates, scores, target, least_spread)
            ranking = self._rank(name, covariates, scores)[0]
            self._cut_offs[name] = np.quantile(ranking[:, -1], [1 / 3, 2 / 3])
        return self

    def predict(self, features: Features) -> pd.DataFrame:
        """One row a model and sample.

        `score` ranks samples by the event and `hazard` by how soon it comes. `risk` is the
        calibrated probability of the event, by the horizon where there is a time, and `group` its
        third among the training samples. `survival_k` is at the k-th time of `time_grid`.
        More than two classes give `score_k` and `probability_k` for each class code instead,
        with the likeliest class as `predicted` and its probability as `risk`.
        """
        frames = [self._predict(name, features) for name in self.names_]
        return pd.concat(frames, ignore_index=True)

    def omics_score(self, features: Features) -> np.ndarray:
        """What the best model makes of the omics alone; higher is riskier.

        One value a sample, or one column a class when there are more than two.
        """
        return self._blend(self._scores(self.best_, features))

    @property
    def held_out_omics_score_(self) -> np.ndarray:
        """`omics_score` of the training samples, each from fits that left that patient out."""
        return self._blend(self._held_out[self.best_])

    @property
    def uses_omics_(self) -> bool:
        """Whether `omics_score` has any part in the best model's `risk`."""
        used = self._regressions[self.best_].uses_scores
        return bool(used.any() if self._target.classes > 2 else used[-1])

    def _blend(self, scores: np.ndarray) -> np.ndarray:
        blend = self._regressions[self.best_].blend(scores)
        return blend if self._target.classes > 2 else blend[:, -1]

    def _scores(self, name: str, features: Features) -> np.ndarray:
        """What a model's regression gets beside any covariates."""
        if name == "pipeline":
            return self._forest.score(features)[:, :, None]
        if name == "combined":
            return self._omics.score(features)
        return np.empty((len(features.fused), self._target.columns, 0))

    def _rank(
        self, name: str, covariates: np.ndarray, scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The ranking scores and the calibrated linear predictors."""
        linear = self._regressions[name].linear(covariates, scores)
        if name == "pipeline":
            # The forest is ranked by its votes, as published, even if calibration flattens them.
            return scores[:, :, 0], linear
        if name == "combined" and self.horizon_ is not None:
            # The hazard has seen when each event came, which steadies a ranking by the event.
            return np.column_stack([linear.mean(axis=1), linear[:, 1]]), linear
        return linear, linear

    def _predict(self, name: str, features: Features) -> pd.DataFrame:
        ranking, linear = self._rank(
            name, _covariates(name, features), self._scores(name, features)
        )
        table: dict[str, object] = {"model": name, "row": np.arange(len(ranking))}
        table |= zip(score_columns(self._target), ranking.T, strict=True)
        if self._target.classes > 2:
            chances = expit(linear) / expit(linear).sum(axis=1, keepdims=True)
            table |= {f"probability_{code}": chance for code, chance in enumerate(chances.T)}
            table |= {"predicted": chances.argmax(axis=1), "risk": chances.max(axis=1)}
            return pd.DataFrame(table)
        table["risk"] = expit(linear[:, 0])
        table["group"] = np.take(RISK_GROUPS, np.searchsorted(self._cut_offs[name], ranking[:, -1]))
        if self.horizon_ is not None:
            curves = self._regressions[name].survival(linear[:, -1], time_grid(self.horizon_))
            table["risk"] = 1 - curves[:, -1]
            table |= zip(SURVIVAL_COLUMNS, curves.T, strict=True)
        return pd.DataFrame(table)


def _covariates(name: str, features: Features) -> np.ndarray:
    if name == "pipeline" or features.covariates is None:
        return np.empty((len(features.fused), 0))
    return features.covariates
