"""One pipeline, or the clinical baseline, on one holdout of a comparison."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.cohort.covariates import CovariateEncoder
from idcore.evaluate.evaluation import predict_holdout
from idcore.evaluate.holdouts import Holdout
from idcore.model.features import Features
from idcore.model.forest_model import PipelineModel
from idcore.model.pipeline import FusedSplit, Prefused
from idcore.model.predictors import score_columns
from idcore.model.settings import EvaluationSettings
from idcore.outcomes.scores import TimeScorer, event_scores
from idcore.outcomes.target import Target


@dataclass(frozen=True)
class Tested:
    ranking: np.ndarray
    metrics: dict[str, float]


def try_pipeline(
    source: FusedSplit | Prefused,
    holdout: Holdout,
    outcome: Outcome,
    settings: EvaluationSettings,
    seed: int,
) -> Tested:
    """The forest and nothing else: a ranking needs no calibration."""
    split = source.split(holdout) if isinstance(source, Prefused) else source
    cohort = Target.of(outcome, holdout.groups)
    model = PipelineModel(split.train, cohort.take(holdout.train), settings, seed)
    return _scored(model.score(split.test), holdout, cohort)


def try_clinical(
    covariates: pd.DataFrame,
    holdout: Holdout,
    outcome: Outcome,
    settings: EvaluationSettings,
    seed: int,
) -> Tested:
    columns = CovariateEncoder().fit(covariates.iloc[holdout.train]).transform(covariates).columns
    split = Prefused(Features(columns[:, :0], {}, columns, False)).split(holdout)
    predictions = predict_holdout(
        split.train, split.test, outcome, holdout, settings, seed, ["clinical"]
    )
    cohort = Target.of(outcome)
    return _scored(predictions[score_columns(cohort)].to_numpy(), holdout, cohort)


def _scored(ranking: np.ndarray, holdout: Holdout, cohort: Target) -> Tested:
    test, c_index = cohort.take(holdout.test), np.nan
    if cohort.time is not None:
        scorer = TimeScorer(cohort, np.nanmax(cohort.time))
        c_index = scorer.concordance(test, ranking[:, -1])["c_index"]
    return Tested(ranking, event_scores(test, ranking) | {"c_index": c_index})
