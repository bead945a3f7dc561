"""The stages that explain a pipeline: its pathways, its features, its views and its subtypes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from idcore.errors import IdcoreError
from idcore.evaluate.trials import Trial, try_as_judged
from idcore.explain.closeup import Closeup, feature_closeup, set_closeup
from idcore.explain.pathways import Pathways, find_pathways
from idcore.explain.ranking import LEADS, Ranking, is_called, rank_features
from idcore.explain.subtypes import Subtypes, find_subtypes
from idcore.explain.worth import UNPROVEN, Worth, view_worth
from idcore.model.estimator import ModelInput, MultiOmicsModel
from idcore.model.samples import Reduced
from idcore.progress import Progress, span
from idcore.study.evaluation import QuickEvaluationStage, checked_target
from idcore.study.fusion import FusionStage
from idcore.study.reduction import ReductionStage
from idcore.study.stage import Stage
from idcore.study.workers import Failure, attempt


class PathwayStage(Stage[Pathways]):
    name = "pathways"
    title = "Pathways"

    def inputs(self) -> tuple[Any, ...]:
        data = self.hashes.views, self.hashes.covariates, self.hashes.outcome
        return data, self.given.names_key, self.given.sets_key

    def check(self) -> None:
        checked_target(self.cohort)

    def compute(self, progress: Progress, show: Any) -> Pathways:
        return find_pathways(self.cohort, self.settings.genes, progress)

    def look_at(self, name: str, view: str | None = None) -> Closeup:
        """A set's members, and its score against the outcome. Of several, the strongest."""
        return self.closeup(_first(self().find(name), "set", name, view).name)

    @cached_property
    def closeup(self) -> Callable[[Any], Closeup]:
        """Of a row of `Pathways.sets`. The last few are kept, as a page asks at every redraw."""
        cohort, genes, sets = self.cohort, self.settings.genes, self().sets
        return lru_cache(16)(lambda row: set_closeup(cohort, sets.loc[row], genes))


@dataclass(eq=False, repr=False)
class RankingStage(Stage[Ranking]):
    quick: QuickEvaluationStage
    fused: FusionStage
    reduced: ReductionStage

    name = "ranking"
    title = "Feature ranking"

    def inputs(self) -> tuple[Any, ...]:
        return self.quick.key, self.given.names_key

    def check(self) -> None:
        self.quick.check()

    def compute(self, progress: Progress, show: Any) -> Ranking:
        tested = self.quick.regressions(span(progress, 0, 0.5))
        ranking = rank_features(
            self.cohort,
            np.stack([own.omics_scores for own in tested]),
            self.given.fused_cohort.samples,
            {view: self.reduced()[view].selected for view in self.given.fused_views},
            self.settings.genes,
            span(progress, 0.5, 1),
        )
        leads = () if self.quick().verdict.answer == "yes" else (LEADS,)
        unweighted = sum(not own.uses_omics for own in tested)
        return replace(ranking, unweighted=unweighted, notes=(*leads, *ranking.notes))

    def look_at(self, name: str, view: str | None = None) -> Closeup:
        """A feature against the outcome: the first that `Ranking.find` gives."""
        found = self().find(name)
        if not (is_called(found, name) & (found["view"] == (view or found["view"]))).any():
            self._refuse_dropped(name, view)  # before a longer name can stand in for it
        return feature_closeup(self.cohort, _first(found, "feature", name, view))

    def _refuse_dropped(self, name: str, view: str | None) -> None:
        for title, own in self.cohort.views.items():
            if view in (None, title) and len(own.dropped):
                dropped = self.given.with_symbols(own.dropped.reset_index().assign(view=title))
                if len(reasons := dropped.loc[is_called(dropped, name), "reason"]):
                    raise IdcoreError(
                        f"{name.strip()} was not tested, as cleaning dropped it from {title}: "
                        f"{reasons.iloc[0]}."
                    )


def _first(found: pd.DataFrame, kind: str, name: str, view: str | None) -> pd.Series:
    found = found if view is None else found[found["view"] == view]
    if found.empty:
        where = f" in {view}" if view else ""
        raise IdcoreError(f"No {kind} called {name!r} was tested{where}. Check its spelling.")
    return found.iloc[0]


@dataclass(eq=False, repr=False)
class WorthStage(Stage[Worth]):
    """A view's worth is what it does for a future patient, whatever the chosen protocol."""

    quick: QuickEvaluationStage

    name = "worth"
    title = "Worth of views"

    def inputs(self) -> tuple[Any, ...]:
        return (self.strict.key,)

    @cached_property
    def strict(self) -> QuickEvaluationStage:
        settings = self.settings
        if settings.evaluation.protocol == "strict":
            return self.quick
        settings = settings.replace(evaluation=settings.evaluation.replace(protocol="strict"))
        return replace(self.quick, given=replace(self.given, settings=settings))

    def check(self) -> None:
        self.quick.check()

    def is_final(self, result: Worth) -> bool:
        return not result.failures

    def compute(self, progress: Progress, show: Any) -> Worth:
        evaluation, views = self.strict(span(progress, 0, 0.3)), self.given.fused_views
        rounds = [{views[0]: score} for score in evaluation.gains["baseline"]]
        if len(views) > 1:
            model, rest = self.strict.recipe.model(), span(progress, 0.3, 1)
            covariates, message = self.given.fused_cohort.covariates, "Leaving views out"
            rounds = self.strict.each_trial(_without_each, model, rest, message, covariates)
        failures = {
            view: own.reason
            for found in rounds
            for view, own in found.items()
            if isinstance(own, Failure)
        }
        without = {
            view: np.array([np.nan if view in failures else found[view] for found in rounds])
            for view in views
        }
        verdict = evaluation.verdict
        worth = view_worth(evaluation.gains["score"].to_numpy(), without, verdict.measure)
        return replace(
            worth, failures=failures, doubts=() if verdict.answer == "yes" else (UNPROVEN,)
        )


def _without_each(
    trial: Trial, model: MultiOmicsModel, samples: ModelInput, covariates: pd.DataFrame
) -> dict[str, float | Failure]:
    views = trial.features(model, samples)[0].unfilled()

    def without(view: str) -> float:
        rest = Reduced({name: x for name, x in views.items() if name != view}, covariates)
        return trial.scores(try_as_judged(trial, model, rest))[trial.target.metric]

    return {view: attempt(without, view) for view in views}


@dataclass(eq=False, repr=False)
class SubtypeStage(Stage[Subtypes]):
    fused: FusionStage

    name = "subtypes"
    title = "Subtypes"

    def inputs(self) -> tuple[Any, ...]:
        data = self.hashes.views, self.hashes.clinical, self.given.names_key, self.given.sets_key
        return self.fused.key, data, self.settings.subtypes

    def compute(self, progress: Progress, show: Any) -> Subtypes:
        cohort, fused, settings = self.given.fused_cohort, self.fused(), self.settings
        found = find_subtypes(
            cohort, fused.similarity, settings.subtypes, settings.seed, progress, settings.genes
        )
        if fused.settings.clinical != "view":
            return found
        caution = (
            f"The covariates ({', '.join(cohort.covariates)}) were fused as a view and helped to "
            "make the subtypes. Their tests are therefore circular, and they may explain any "
            "difference in survival."
        )
        return replace(found, notes=(*found.notes, caution))
