"""The stages that explain a pipeline: its features, its views and its subtypes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.evaluate.evaluation import evaluate, fit_holdout, predict_holdout
from idcore.evaluate.holdouts import Holdout
from idcore.explain.ranking import Ranking, rank_features
from idcore.explain.subtypes import Subtypes, find_subtypes
from idcore.explain.worth import Worth, view_worth
from idcore.model.pipeline import Pipeline, Prefused, ReducedSplit
from idcore.model.settings import EvaluationSettings
from idcore.progress import Progress, span
from idcore.study.evaluation import EvaluationStage
from idcore.study.stage import Stage


class RankingStage(Stage[Ranking]):
    name = "ranking"
    title = "Feature ranking"

    def inputs(self) -> tuple[Any, ...]:
        return self.study.evaluation.key, self.study.symbols_hash

    def needs(self) -> list[Stage[Any]]:
        return self.study.evaluation.needs()

    def compute(self, progress: Progress, show: Any) -> Ranking:
        evaluation = self.study.evaluation
        source = evaluation.source(progress)
        tracing, ranking = span(progress, 0, 0.9), span(progress, 0.9, 1)
        traced = evaluation.each_holdout(_omics_scores, source, tracing, "Tracing the risk")
        scores, used = zip(*traced, strict=True)
        selected = {view: self.study.reduced()[view].selected for view in self.study.fused_views}
        return rank_features(self.cohort, np.stack(scores), selected, used.count(False), ranking)


class WorthStage(Stage[Worth]):
    name = "worth"
    title = "Worth of views"

    @property
    def strict(self) -> EvaluationStage:
        """A view's worth is what it does for a future patient, whatever the chosen protocol."""
        evaluation = self.settings.evaluation.replace(protocol="strict")
        return self.study.with_settings(self.settings.replace(evaluation=evaluation)).evaluation

    def inputs(self) -> tuple[Any, ...]:
        return (self.strict.key,)

    def needs(self) -> list[Stage[Any]]:
        return [*self.study.evaluation.needs(), self.study.evaluation]

    def compute(self, progress: Progress, show: Any) -> Worth:
        stage = self.strict
        evaluation = stage(span(progress, 0, 0.3))
        verdict, holdouts, views = evaluation.verdict, stage.holdouts(), self.study.fused_views

        def scores_of(scores: pd.DataFrame, model: str = verdict.model) -> np.ndarray:
            return scores.loc[scores["model"] == model, verdict.metric].to_numpy()

        if len(views) == 1:
            chance = np.full(len(holdouts), 0.5)
            baseline = scores_of(evaluation.scores, verdict.baseline)
            without = {views[0]: chance if verdict.baseline == "chance" else baseline}
        else:
            rounds = stage.each_holdout(
                _without_each, stage.source(), progress, "Leaving views out"
            )
            without = {}
            for view in views:
                predictions = [predicted[view] for predicted in rounds]
                rest = evaluate(predictions, holdouts, stage.outcome, evaluation.settings)
                without[view] = scores_of(rest.scores)
        return view_worth(scores_of(evaluation.scores), without, verdict.measure)


class SubtypeStage(Stage[Subtypes]):
    name = "subtypes"
    title = "Subtypes"

    def inputs(self) -> tuple[Any, ...]:
        study = self.study
        data = study.view_hashes, study.clinical_hash, study.symbols_hash
        return study.fused.key, data, self.settings.subtypes

    def needs(self) -> list[Stage[Any]]:
        return [*self.study.fused.needs(), self.study.fused]

    def compute(self, progress: Progress, show: Any) -> Subtypes:
        similarity, settings = self.study.fused(progress).similarity, self.settings
        found = find_subtypes(self.cohort, similarity, settings.subtypes, settings.seed, progress)
        covariates = ", ".join(self.cohort.covariates.columns)
        if settings.fusion.clinical != "view" or not covariates:
            return found
        caution = (
            f"The covariates ({covariates}) were fused as a view and helped to make the subtypes. "
            "Their tests are therefore circular, and they may explain any difference in survival."
        )
        return replace(found, notes=(*found.notes, caution))


def _omics_scores(
    holdout: Holdout,
    source: Pipeline | Prefused,
    outcome: Outcome,
    settings: EvaluationSettings,
    seed: int,
) -> tuple[np.ndarray, bool]:
    """Samples × classes, each made without that patient's outcome; and if the risk uses them."""
    split = source.split(holdout)
    model = "pipeline" if split.train.covariates is None else "combined"
    models = fit_holdout(split.train, outcome, holdout, settings, seed, [model])
    scores = np.concatenate([models.held_out_omics_score_, models.omics_score(split.test)])
    order = np.argsort(np.r_[holdout.train, holdout.test])
    return scores.reshape(len(scores), -1)[order], models.uses_omics_


def _without_each(
    holdout: Holdout, pipeline: Pipeline, outcome: Outcome, settings: EvaluationSettings, seed: int
) -> dict[str, pd.DataFrame]:
    reduced, predictions = pipeline.reduce(holdout), {}
    models = ["clinical", "combined"] if len(pipeline.covariates.columns) else ["pipeline"]
    for view in reduced.train:
        train, test = (
            {name: x for name, x in part.items() if name != view}
            for part in (reduced.train, reduced.test)
        )
        split = pipeline.fuse(ReducedSplit(train, test), holdout)
        predictions[view] = predict_holdout(
            split.train, split.test, outcome, holdout, settings, seed, models
        )
    return predictions
