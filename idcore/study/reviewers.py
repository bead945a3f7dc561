"""The stage that gathers what reviewers ask for. It fits one regression, and no holdout again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Cohort
from idcore.model.outcome_model import RegressionModel
from idcore.outcomes.equations import predicted_in_words
from idcore.outcomes.target import RISK_GROUPS, Target
from idcore.progress import Progress, silent
from idcore.reviewers.held_out import calibration, decisions, held_out_effects, once
from idcore.reviewers.patients import characteristics, patient_flow
from idcore.reviewers.result import ForReviewers
from idcore.reviewers.terms import equation
from idcore.study.evaluation import EvaluationStage, checked_target
from idcore.study.stage import Stage


@dataclass(eq=False, repr=False)
class ReviewersStage(Stage[ForReviewers]):
    evaluation: EvaluationStage

    name = "for_reviewers"
    title = "Tables for reviewers"

    def inputs(self) -> tuple[Any, ...]:
        return self.evaluation.key, self.cohort.dropped, self.hashes.clinical

    def check(self) -> None:
        self.evaluation.check()

    def compute(self, progress: Progress, show: Any) -> ForReviewers:
        # An evaluation of an early release lacks the omics score, which the quick one always has.
        stage, cohort = self.evaluation, self.given.fused_cohort
        evaluation, quick = stage(), stage.quick()
        target = checked_target(cohort, evaluation.horizon)
        final = stage.recipe.model().fit(stage.fused.features(silent), target).outcome_model_
        assert isinstance(final, RegressionModel)
        bins, slopes = calibration(evaluation, target)
        rows = pd.DataFrame({"patient": target.patient, "label": target.label}).drop_duplicates()
        groups = _groups(cohort, target, rows["label"], once(evaluation))
        return ForReviewers(
            flow=patient_flow(self.cohort, cohort, self.given.fused_views),
            characteristics=characteristics(cohort, rows.index, groups, evaluation.horizon),
            effects=held_out_effects(quick, target, cohort.covariates),
            decisions=decisions(evaluation, target),
            equation=equation(final, cohort.covariates),
            calibration=bins,
            slopes=slopes,
            kind=evaluation.outcome.kind,
            outcome=target.name,
            predicted=predicted_in_words(target),
            horizon=evaluation.verdict.horizon,
            covariates=evaluation.covariates,
            evidence_p=stage.quick.evidence().p,
            shortage=stage.quick.evidence().shortage,
        )


def _groups(
    cohort: Cohort, target: Target, labels: pd.Series, held_out: pd.DataFrame
) -> dict[str, np.ndarray]:
    """The rows of each class, or with a follow-up time those of each held-out risk group."""
    assert cohort.outcome is not None
    if cohort.outcome.time is None:
        names = enumerate(target.classes)
        return {f"{target.name}: {name}": labels.index[labels == code] for code, name in names}
    found = {name: held_out.loc[held_out["group"] == name, "row"] for name in RISK_GROUPS}
    return {f"{name.capitalize()} risk": own.to_numpy() for name, own in found.items() if len(own)}
