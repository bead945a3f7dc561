"""From placed samples to the patients that a model is tested on, and its predictions for them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from idcore.cohort.patients import patient_groups
from idcore.cohort.selection import refuse_conflicts
from idcore.cohort.settings import CohortSettings
from idcore.errors import IdcoreError
from idcore.evaluate.verdict import Verdict
from idcore.model.alignment import NewSamples, optional_column
from idcore.model.outcome_model import OutcomeModel, RegressionModel
from idcore.outcomes.target import PredictionColumns
from idcore.transfer.external import Tested, bootstrap, evidence_p, judge
from idcore.transfer.new_outcome import new_outcome, time_columns
from idcore.transfer.placing import Placed
from idcore.transfer.settings import ValidationSettings


def known_covariates(values: pd.DataFrame, new: NewSamples, among: np.ndarray) -> list[str]:
    """Those that most patients have, of those who are in the clinical table."""
    listed = values[among & new.clinical.notna().any(axis=1).to_numpy()]
    return [name for name, column in listed.items() if column.notna().mean() >= 0.5]


@dataclass(frozen=True)
class ExternalTest:
    """The predictions are of every placed sample, and are made before any outcome is read."""

    predictions: dict[str, PredictionColumns]
    omics_score: np.ndarray
    tested: Tested
    rows: np.ndarray  # of the tested among the placed samples

    @classmethod
    def of(cls, placed: Placed, among: np.ndarray, settings: ValidationSettings) -> Self:
        if not among.any():
            raise IdcoreError("Each of these samples is a training patient's, or normal tissue.")
        known = known_covariates(placed.covariates.values, placed.new, among)
        models: dict[str, OutcomeModel] = {
            name: placed.model.with_model(name).outcome_model_
            for name in (["clinical", "omics", "combined"] if known else ["omics"])
        }
        predictions = {name: own.predict(placed.features) for name, own in models.items()}
        *_, judged = models.values()
        assert isinstance(judged, RegressionModel)
        omics_score = judged.omics_score(placed.features)

        new, cohort = placed.new, placed.cohort
        outcome = new_outcome(cohort, new.clinical[among], settings)
        rows = new.samples.get_indexer(outcome.label.index)
        matched, clinical = [new.matched[row] for row in rows], new.clinical.iloc[rows]
        columns = [outcome.name]
        if outcome.time is not None:
            columns += time_columns(cohort, new.clinical[among], outcome.name, settings.time)
        refuse_conflicts(matched, new.table, columns)
        named = settings.patient or cohort.settings.patient
        if not settings.patient and named and optional_column(clinical, named) is None:
            named = None
        covariates = placed.covariates.values.iloc[rows][known]
        chosen = CohortSettings(patient=named, event=outcome.name)
        groups, guesses = patient_groups(matched, clinical, chosen, outcome, covariates, {})
        second = replace(
            cohort,
            samples=tuple(clinical.index),
            views={},
            outcome=replace(outcome, notes=(*outcome.notes, *guesses)),
            covariates=covariates,
            groups=groups,
        )
        tested = Tested(second, getattr(judged.target, "horizon", None))
        return cls(predictions, omics_score, tested, rows)

    def results(self, seed: int) -> tuple[pd.DataFrame, Verdict, list[str]]:
        """The scores, the verdict and notes on them."""
        own = {
            model: {name: values[self.rows] for name, values in columns.items()}
            for model, columns in self.predictions.items()
        }
        tested, notes = self.tested, list(self.tested.outcome.notes)
        scores, resampled = bootstrap(tested, own, seed)
        p = evidence_p(tested, self.omics_score[self.rows]) if tested.scorable else np.nan
        verdict = judge(tested, scores, resampled, p)
        if tested.scorable:
            notes += tested.target.notes()
            if tested.ends_early:
                notes.append(
                    f"Follow-up here ends at {verdict.horizon}, before the time for which the "
                    "model states its risks. So their calibration cannot be checked."
                )
            if "clinical" in own and verdict.baseline == "chance":
                notes.append(
                    "The clinical model did worse than chance here, so the gain is measured from "
                    "chance."
                )
        return scores, verdict, notes
