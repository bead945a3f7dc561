"""A study's pipeline fitted on its whole cohort, for scoring new patients."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from idcore.cohort.cohort import Outcome
from idcore.cohort.columns import as_text
from idcore.errors import IdcoreError
from idcore.evaluate.evaluation import score_summary
from idcore.evaluate.scoring import omics_score_columns
from idcore.explain.subtypes import PATIENTS_A_GROUP, assign_subtypes
from idcore.io.ids import is_normal, parse_barcode, patient_key
from idcore.io.names import few
from idcore.io.table import annotations_of, as_views
from idcore.model.alignment import NewSamples, align, optional_column
from idcore.model.outcome_model import RegressionModel
from idcore.model.samples import Features, Measured, ViewSamples
from idcore.outcomes.horizon import time_grid
from idcore.outcomes.kinds import SCORE_LABELS, make_target
from idcore.outcomes.survival import SURVIVAL_COLUMNS, Survival
from idcore.parallel import one_blas_thread
from idcore.progress import Progress, silent
from idcore.result import Described, Result
from idcore.study.recipe import as_forest
from idcore.study.study import Study
from idcore.transfer.new_clinical import new_covariates, new_outcome
from idcore.transfer.resemblance import Resemblance, resemblance
from idcore.transfer.validation import validate
from idcore.wording import counted

SEEN = "was in the training cohort"


@dataclass(frozen=True, repr=False)
class Predictions(Result):
    patients: pd.DataFrame  # by sample: risk, group, subtype, survival_<time>..., warnings
    survival: pd.DataFrame  # by sample, a column a time; none without a follow-up time
    horizon: str  # in words: `risk` is the chance of the event by then
    model: str
    validation: pd.DataFrame  # model, metric, mean, low, high; empty without outcomes
    outcome: Outcome | None  # of the patients in the validation
    notes: tuple[str, ...]
    time_unit: str = ""

    drawn_by = "idcore.plots.new_patients:panels"

    @property
    def summary(self) -> str:
        sentence = f"Scored {counted(len(self.patients), 'patient')}"
        own = self.validation[self.validation["model"] == self.model].set_index("metric")
        if self.outcome is None or own.empty:
            return f"{sentence}."
        metric = "c_index" if "c_index" in own.index else own.index[0]
        mean, low, high = own.loc[metric, ["mean", "low", "high"]]
        return (
            f"{sentence}. On the {len(self.outcome.label):,} new ones with a known outcome, "
            f"{SCORE_LABELS[metric]} is {mean:.2f} (95% interval {low:.2f} to {high:.2f})."
        )

    def legend(self) -> Iterator[str]:
        if self.horizon:
            yield (
                f"The risk is the chance of the event within {self.horizon}. Each survival column "
                "is the chance of being free of it at that time."
            )

    def overview(self) -> pd.DataFrame | None:
        return score_summary(self.validation) if len(self.validation) else None


class Predictor(Described):
    """Fit a study's pipeline on its whole cohort, to score new patients.

    A patient's result never depends on the others who are scored with them.

    Parameters
    ----------
    study : Study

    Examples
    --------
    >>> new = {name: view[:3] for name, view in views.items()}
    >>> idcore.Predictor(study).predict(new, clinical).summary
    'Scored 3 patients.'
    """

    def __init__(self, study: Study, progress: Progress = silent):
        self.study, self.cohort = study, study.given.fused_cohort
        if self.cohort.outcome is not None:
            study.quick_evaluation.check()  # too few events to test a model are too few to fit one
        for stage in study.recipe.stages:
            stage(progress)
        progress(0, "Fitting the model")
        self.model = study.recipe.model().fit(self.cohort)
        enough = len(self.cohort.samples) >= 2 * PATIENTS_A_GROUP
        self.subtypes = study.subtypes(progress).labels if enough else None

    @property
    def summary(self) -> str:
        return f"Fitted on {len(self.cohort.samples):,} samples of {', '.join(self.model.steps_)}."

    def predict(self, views: Mapping[str, Any], clinical: Any = None) -> Predictions:
        """Score new patients, whose views are as raw as the cohort's were."""
        model, clinical = self.model, annotations_of(views) if clinical is None else clinical
        new = align(self.study.cohort, list(model.steps_), as_views(views), clinical)
        covariates, doubts, notes = new_covariates(self.cohort, new.clinical)
        features = model.features_of(Measured(new.views, covariates))
        with one_blas_thread():
            likeness = {
                name: resemblance(
                    model.reducers_[name].cleaner_, ViewSamples.of(self.cohort, name), samples
                )
                for name, samples in new.views.items()
                if samples.present.any()
            }
        warnings = self._warnings(new, likeness).assign(**doubts)
        notes = [*new.notes, *notes]
        notes += [
            f"As a group, these patients differ from the training patients in {name}: {own.drift}. "
            "If the file is on another scale or platform, their predictions are not to be trusted."
            for name, own in likeness.items()
            if own.drift
        ]
        for warning, applies in warnings.items():
            if applies.any():
                count = counted(int(applies.sum()), "patient")
                notes.append(f"For {count} ({few(new.samples[applies], 3)}), a warning: {warning}.")
        result = self._risks(new, features, ~warnings[SEEN] & ~new.samples.map(is_normal).values)
        patients = result.patients
        if self.subtypes is not None:
            subtype = assign_subtypes(features.fused, model.training_.fused, self.subtypes)
            patients.insert(min(2, patients.shape[1]), "subtype", subtype)
        patients["warnings"] = ["; ".join(row.index[row]) for _, row in warnings.iterrows()]
        return replace(result, notes=(*notes, *result.notes))

    def _warnings(self, new: NewSamples, likeness: dict[str, Resemblance]) -> pd.DataFrame:
        """A column a warning, true for the patients that it applies to."""
        warnings, cohort = {}, self.cohort
        worst = np.full((len(new.samples), len(cohort.samples)), np.nan, np.float32)
        for name, samples in new.views.items():
            warnings[f"lacks {name}, which was filled in from similar patients"] = ~samples.present
            if name in likeness:
                worst = np.fmax(worst, likeness[name].difference)
                warning = f"unlike the training patients in {name} (another scale or platform?)"
                warnings[warning] = likeness[name].unlike
        barcodes = {patient_key(s) for s in cohort.samples if parse_barcode(s)}
        warnings[SEEN] = (
            (worst < 1).any(axis=1)
            | new.samples.map(patient_key).isin(barcodes)
            | self._patients(new.clinical).isin(self._patients(cohort.clinical).dropna()).to_numpy()
        )
        warnings["is normal tissue, by its barcode"] = new.samples.map(is_normal).to_numpy(bool)
        return pd.DataFrame(warnings, new.samples)

    def _patients(self, clinical: pd.DataFrame) -> pd.Series:
        """By the cohort's patient column; NaN without one."""
        name = self.cohort.settings.patient
        column = optional_column(clinical, name) if name else None
        return pd.Series(np.nan, clinical.index, object) if column is None else as_text(column)

    def _risks(self, new: NewSamples, features: Features, unseen: pd.Series) -> Predictions:
        nothing = pd.DataFrame(index=new.samples)
        untested = pd.DataFrame(columns=["model", "metric", "mean", "low", "high"])
        if (trained := self.cohort.outcome) is None:
            note = "The project has no outcome, so there are subtypes but no predictions."
            return Predictions(nothing.copy(), nothing, "", "", untested, None, (note,))
        fitted = self.model.outcome_model_
        assert isinstance(fitted, RegressionModel)
        target, own = fitted.target, pd.DataFrame(fitted.predict(features), new.samples)
        patients = target.for_patients(own).assign(
            **omics_score_columns(target, fitted.omics_score(features))
        )
        survival, horizon = nothing, ""
        if isinstance(target, Survival):
            survival = own[SURVIVAL_COLUMNS].set_axis(time_grid(target.horizon), axis=1)
            horizon = target.horizon_in_words
        names = ["clinical", "omics", "combined"] if features.covariates.shape[1] else ["omics"]
        result = Predictions(
            patients, survival, horizon, names[-1], untested, None, (), trained.time_unit
        )
        event = optional_column(new.clinical, trained.name)
        if event is None or not unseen.any():
            return result
        try:
            clinical = new.clinical[unseen.to_numpy()]
            outcome = new_outcome(self.cohort, trained, clinical, event.name)
        except IdcoreError as error:
            return replace(result, notes=(f"There is no validation. {error}",))
        tested = features.take(new.samples.get_indexer(outcome.label.index))
        models = {name: self.model.with_model(name) for name in names}
        models["pipeline"] = as_forest(self.study.given, clone(self.model))
        models["pipeline"].fit(self.model.training_, target)
        rankings = {name: model.outcome_model_.rank(tested) for name, model in models.items()}
        named = self._patients(clinical)[outcome.label.index]
        groups = np.where(named.isna(), named.index.map(patient_key), named)
        observed = make_target(outcome, groups, getattr(target, "horizon", None))
        validation = validate(rankings, observed, self.study.settings.seed)
        return replace(result, validation=validation, outcome=outcome)
