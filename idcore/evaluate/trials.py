"""What a worker does with one holdout. Each function clones the estimator that it is given."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from idcore.evaluate.holdouts import Holdout
from idcore.model import FORESTS
from idcore.model.estimator import ModelInput, MultiOmicsModel
from idcore.model.outcome_model import RegressionModel
from idcore.model.samples import Features
from idcore.outcomes.target import PredictionColumns, Target

KEPT_CELLS = 12_000_000  # larger features are cheaper to make again than to cache


@dataclass(frozen=True)
class Trial:
    """One holdout of a cohort."""

    holdout: Holdout
    target: Target  # the whole cohort's
    technical: np.ndarray  # its technical factors, side by side

    def features(self, model: MultiOmicsModel, samples: ModelInput) -> tuple[Features, list[str]]:
        """Every sample's features, learned from the training part unless they are ready."""
        if isinstance(samples, Features):
            return samples, []
        fitted = clone(model).fit(samples.take(self.holdout.train))
        if not len(self.holdout.test):
            return fitted.training_, list(fitted.notes_)
        test = fitted.features_of(samples.take(self.holdout.test))
        return fitted.training_.joined(test, self.holdout.order), list(fitted.notes_)

    def fit(self, model: MultiOmicsModel, samples: ModelInput) -> tuple[MultiOmicsModel, Features]:
        """The model fitted to the training part, and the test part's features."""
        features, train = self.features(model, samples)[0], self.holdout.train
        fitted = clone(model).fit(features.take(train), self.target.take(train))
        return fitted, features.take(self.holdout.test)

    def scores(self, ranking: np.ndarray) -> dict[str, float]:
        return self.target.take(self.holdout.test).ranking_scores(ranking)


@dataclass(frozen=True)
class Regressions:
    """What the clinical, omics and combined models make of one holdout."""

    predictions: dict[str, PredictionColumns]
    score: float  # the two arms of the gain, which both know the technical factors
    baseline: float
    technical_scores: dict[str, float]  # of the technical factors alone
    omics_scores: np.ndarray  # of every sample, each made without that patient's outcome
    uses_omics: bool
    notes: list[str]
    features: Features | None  # so that the forest and the worth of views need not make them


def try_regressions(trial: Trial, model: MultiOmicsModel, samples: ModelInput) -> Regressions:
    features, notes = trial.features(model, samples)
    fitted, test = trial.fit(model, features)
    last_step, holdout, metric = fitted.outcome_model_, trial.holdout, trial.target.metric
    assert isinstance(last_step, RegressionModel)
    arms = {"combined": fitted, "clinical": fitted.with_model("clinical")}
    models = {"omics": fitted}
    if test.covariates.shape[1]:
        models = {
            "clinical": arms["clinical"],
            "omics": fitted.with_model("omics"),
            "combined": fitted,
        }
    technical, known = {}, test
    if trial.technical.size:
        arms = {name: fitted.with_model(name, trial.technical[holdout.train]) for name in arms}
        known = test.beside(trial.technical[holdout.test])
        alone = clone(model).set_params(model="clinical")
        technical = trial.scores(
            try_ranking(trial, alone, features.with_covariates(trial.technical))
        )
    score, baseline = (
        trial.scores(arm.outcome_model_.rank(known))[metric] for arm in arms.values()
    )
    kept = None
    if features is not samples and features.cells <= KEPT_CELLS:
        kept = replace(features, fused=features.fused.astype(np.float32))  # as trees read it
    omics_scores = np.concatenate([last_step.omics_score(), last_step.omics_score(test)])
    return Regressions(
        predictions={name: own.outcome_model_.predict(test) for name, own in models.items()},
        score=score,
        baseline=baseline,
        technical_scores=technical,
        omics_scores=omics_scores[holdout.order],
        uses_omics=last_step.uses_omics,
        notes=notes,
        features=kept,
    )


def try_predictions(trial: Trial, model: MultiOmicsModel, samples: ModelInput) -> PredictionColumns:
    fitted, test = trial.fit(model, samples)
    return fitted.outcome_model_.predict(test)


def try_ranking(trial: Trial, model: MultiOmicsModel, samples: ModelInput) -> np.ndarray:
    fitted, test = trial.fit(model, samples)
    return fitted.outcome_model_.rank(test)


def try_as_judged(trial: Trial, model: MultiOmicsModel, samples: ModelInput) -> np.ndarray:
    """The test part's ranking as the verdict sees it, or by a forest as the papers do."""
    if model.model in FORESTS or not trial.technical.size:
        return try_ranking(trial, model, samples)
    return try_ranking(trial, model, trial.features(model, samples)[0].beside(trial.technical))
