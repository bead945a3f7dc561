"""A study's pipeline fitted on its whole cohort, for scoring new patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.cohort.columns import as_text
from idcore.dimension.result import counted
from idcore.errors import IdcoreError
from idcore.explain.subtypes import PATIENTS_A_GROUP, assign_subtypes
from idcore.io.ids import is_normal, parse_barcode, patient_key
from idcore.io.names import few
from idcore.io.table import Table
from idcore.model import SCORE_LABELS
from idcore.model.features import Features, ViewFuser
from idcore.model.predictors import SURVIVAL_COLUMNS, RiskModels
from idcore.outcomes.horizon import describe_time, time_grid
from idcore.outcomes.target import Target
from idcore.parallel import one_blas_thread
from idcore.progress import Progress, silent
from idcore.study.study import Study
from idcore.transfer.new_clinical import new_covariates, new_outcome
from idcore.transfer.new_samples import Newcomers, align, optional_column
from idcore.transfer.resemblance import Resemblance, resemblance
from idcore.transfer.validation import validate

SEEN = "was in the training cohort"


@dataclass(frozen=True)
class Predictions:
    patients: pd.DataFrame  # by sample: risk, group, subtype, survival_<time>..., warnings
    survival: pd.DataFrame  # by sample, a column a time; none without a follow-up time
    horizon: str  # in words: `risk` is the chance of the event by then
    model: str
    validation: pd.DataFrame  # model, metric, mean, low, high; empty without outcomes
    outcome: Outcome | None  # of the patients in the validation
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        sentence = f"Scored {counted(len(self.patients), 'patient')}"
        own = self.validation[self.validation["model"] == self.model].set_index("metric")
        if self.outcome is None or own.empty:
            return f"{sentence}."
        metric = "c_index" if "c_index" in own.index else "auc"
        mean, low, high = own.loc[metric, ["mean", "low", "high"]]
        return (
            f"{sentence}. On the {len(self.outcome.label):,} new ones with a known outcome, "
            f"{SCORE_LABELS[metric]} is {mean:.2f} (95% interval {low:.2f} to {high:.2f})."
        )


class Predictor:
    """A patient's result never depends on the others who are scored with them."""

    def __init__(self, study: Study, progress: Progress = silent):
        self.study, cohort, settings = study, study.cohort, study.settings
        self.models = None
        if cohort.outcome is not None:
            study.evaluation.holdouts()  # too few events to test a model are too few to fit one
        pipeline = study.fused.pipeline(progress)
        self.reducers, self.training, reduced = {}, {}, {}
        with one_blas_thread():
            for position, (name, recipe) in enumerate(pipeline.views.items()):
                progress(0.6 * position / len(pipeline.views), f"Fitting {name}")
                self.reducers[name] = recipe.reducer()
                reduced[name] = self.reducers[name].fit_transform(recipe.samples)
                self.training[name] = recipe.samples
            self.fuser = ViewFuser(settings.fusion, settings.seed)
            self.features = self.fuser.fit_transform(reduced, cohort.covariates)
            progress(0.7, "Fitting the model")
            if cohort.outcome is not None:
                self.models = RiskModels(settings.evaluation, settings.seed)
                self.models.fit(self.features, cohort.outcome, cohort.groups)
        enough = len(cohort.samples) >= 2 * PATIENTS_A_GROUP
        self.subtypes = study.subtypes(progress).labels if enough else None

    def predict(
        self,
        views: Mapping[str, Table | pd.DataFrame],
        clinical: Table | pd.DataFrame | None = None,
    ) -> Predictions:
        new = align(self.study.cohort, list(self.reducers), views, clinical)
        covariates, doubts, notes = new_covariates(self.study.cohort, new.clinical)
        with one_blas_thread():
            reduced = {name: self.reducers[name].transform(new.views[name]) for name in new.views}
            features = self.fuser.transform(reduced, covariates)
            likeness = {
                name: resemblance(self.reducers[name].cleaner, self.training[name], samples)
                for name, samples in new.views.items()
                if samples.present.any()
            }
        warnings = self._warnings(new, likeness).assign(**doubts)
        notes = [*new.notes, *notes]
        notes += [
            f"As a group, these patients differ from the training patients in {name}: {own.drift}. "
            "If the file is on another scale or platform, their risks are not to be trusted."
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
            subtype = assign_subtypes(features.fused, self.features.fused, self.subtypes)
            patients.insert(min(2, patients.shape[1]), "subtype", subtype)
        patients["warnings"] = ["; ".join(row.index[row]) for _, row in warnings.iterrows()]
        return replace(result, notes=(*notes, *result.notes))

    def _warnings(self, new: Newcomers, likeness: dict[str, Resemblance]) -> pd.DataFrame:
        """A column a warning, true for the patients that it applies to."""
        warnings, cohort = {}, self.study.cohort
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
        name = self.study.cohort.settings.patient
        column = optional_column(clinical, name) if name else None
        return pd.Series(np.nan, clinical.index, object) if column is None else as_text(column)

    def _risks(self, new: Newcomers, features: Features, unseen: pd.Series) -> Predictions:
        nothing = pd.DataFrame(index=new.samples)
        untested = pd.DataFrame(columns=["model", "metric", "mean", "low", "high"])
        models, trained = self.models, self.study.cohort.outcome
        if models is None or trained is None:
            note = "The project has no outcome, so there are subtypes but no risks."
            return Predictions(nothing.copy(), nothing, "", "", untested, None, (note,))
        every = models.predict(features)
        own = every[every["model"] == models.best_].set_axis(new.samples)
        if len(trained.classes) > 2:
            patients = own[["risk"]].assign(predicted=np.take(trained.classes, own["predicted"]))
            for code, label in enumerate(trained.classes):
                patients[f"probability_{label}"] = own[f"probability_{code}"]
        else:
            patients = own[["risk", "group"]].copy()
        survival, horizon = nothing, ""
        if models.horizon_:
            survival = own[SURVIVAL_COLUMNS].set_axis(time_grid(models.horizon_), axis=1)
            patients = patients.join(survival.rename(columns="survival_{:.4g}".format))
            horizon = describe_time(models.horizon_, trained.time_unit)
        result = Predictions(patients, survival, horizon, models.best_, untested, None, ())
        event = optional_column(new.clinical, trained.name)
        if event is None or not unseen.any():
            return result
        try:
            clinical = new.clinical[unseen.to_numpy()]
            outcome = new_outcome(self.study.cohort, trained, clinical, event.name)
        except IdcoreError as error:
            return replace(result, notes=(f"There is no validation. {error}",))
        tested = every[new.samples[every["row"]].isin(outcome.label.index)]
        named = self._patients(clinical)[outcome.label.index]
        target = Target.of(outcome, np.where(named.isna(), named.index.map(patient_key), named))
        validation = validate(tested, target, models.horizon_, self.study.settings.seed)
        return replace(result, validation=validation, outcome=outcome)
