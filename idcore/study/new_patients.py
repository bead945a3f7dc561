"""The stage that scores new patients, each on their own, and keeps the latest scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from sklearn.base import clone

from idcore.errors import IdcoreError
from idcore.explain.subtypes import PATIENTS_A_GROUP, assign_subtypes
from idcore.io.table import annotations_of, as_views
from idcore.model.alignment import align
from idcore.model.estimator import MultiOmicsModel
from idcore.model.outcome_model import RegressionModel
from idcore.parallel import one_blas_thread
from idcore.progress import Cancelled, Progress
from idcore.study.evaluation import checked_target
from idcore.study.explanation import SubtypeStage
from idcore.study.kept import KeptStage, revised
from idcore.study.provenance import digest
from idcore.study.recipe import as_forest
from idcore.transfer.external import SCORE_COLUMNS
from idcore.transfer.placing import Placed, likeness, place
from idcore.transfer.predictions import Predictions, doubt_of, patient_table, survival_table
from idcore.transfer.settings import ValidationSettings
from idcore.transfer.verdicts import ExternalTest
from idcore.wording import listed

NO_SUBTYPES, FOREST = "There are no subtypes.", "pipeline"


@dataclass(frozen=True)
class Fitted:
    model: MultiOmicsModel
    subtypes: pd.Series | None
    notes: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class KeptPredictions(Predictions):
    """With hashes of the settings that bear on a part of it only."""

    subtypes_key: str = ""
    forest_key: str = ""


@dataclass(eq=False, repr=False)
class NewPatientsStage(KeptStage[KeptPredictions]):
    subtypes: SubtypeStage

    name = "new_patients"
    title = "New patients"

    @property
    def _keys(self) -> dict[str, Any]:
        own = self.settings.evaluation
        forest = digest(own.model, own.trees, own.tune)
        return {"subtypes_key": digest(self.settings.subtypes), "forest_key": forest}

    def peek(self) -> KeptPredictions | None:
        """The subtypes and the forest can change while the model stays, and then only they go."""
        if (kept := self.slot.result) is None:
            return None
        keys, stale = self._keys, []
        if kept.subtypes_key != keys["subtypes_key"]:
            stale += ["their subtypes"] * ("subtype" in kept.patients)
            patients = kept.patients.drop(columns="subtype", errors="ignore")
            notes = tuple(note for note in kept.notes if not note.startswith(NO_SUBTYPES))
            kept = revised(kept, patients=patients, notes=notes, request="")
        if kept.forest_key != keys["forest_key"] and FOREST in set(kept.validation["model"]):
            stale.append("the forest's scores")
            scores = kept.validation[kept.validation["model"] != FOREST]
            kept = revised(kept, validation=scores, request="")
        if not stale:
            return kept
        note = f"Score these patients again for {listed(stale)} under the present settings."
        return revised(kept, notes=(*kept.notes, note))

    def check(self) -> None:
        if self.cohort.outcome is not None:  # too few events to test a model are too few to fit one
            checked_target(self.given.fused_cohort, self.settings.evaluation.horizon)

    def fit(self, progress: Progress) -> Fitted:
        self.check()
        for stage in self.recipe.stages:
            stage(progress)
        progress(0, "Fitting the model")
        cohort = self.given.fused_cohort
        model = self.recipe.model().fit(cohort)
        if len(cohort.samples) < 2 * PATIENTS_A_GROUP:
            return Fitted(model, None, ())
        try:
            return Fitted(model, self.subtypes(progress).labels, ())
        except Cancelled:
            raise
        except Exception as error:  # the risks do not need the subtypes
            return Fitted(model, None, (f"{NO_SUBTYPES} {error}",))

    def score(
        self, fitted: Fitted, views: Mapping[str, Any], clinical: Any, request: str = ""
    ) -> Predictions:
        model, cohort = fitted.model, self.given.fused_cohort
        clinical = annotations_of(views) if clinical is None else clinical
        names = self.settings.genes.names
        new = align(self.cohort, list(model.steps_), as_views(views), clinical, names)
        placed = place(model, cohort, new, likeness(cohort, new), {})
        with one_blas_thread():
            result, warnings = self._predictions(placed), placed.warnings
        patients = result.patients
        if result.doubt:
            warnings = warnings.assign(**{"the model learned from too few events": True})
        warned = ["; ".join(row.index[row]) for _, row in warnings.iterrows()]
        patients.insert(position := min(2, patients.shape[1]), "warnings", warned)
        if fitted.subtypes is not None:
            subtype = assign_subtypes(placed.features.fused, model.training_.fused, fitted.subtypes)
            patients.insert(position, "subtype", subtype)
        notes = (*placed.notes, *fitted.notes, *result.notes)
        result = replace(result, notes=notes, request=request)
        self.keep(KeptPredictions(**vars(result) | self._keys))
        return result

    def _predictions(self, placed: Placed) -> Predictions:
        samples, untested = placed.new.samples, pd.DataFrame(columns=SCORE_COLUMNS)
        if (trained := self.cohort.outcome) is None:
            nothing = pd.DataFrame(index=samples)
            note = "The project has no outcome, so there are no predictions of one."
            return Predictions(nothing.copy(), nothing, "", "", untested, None, (note,))
        last = placed.model.outcome_model_
        assert isinstance(last, RegressionModel)
        result = Predictions(
            patient_table(last, placed.features, samples),
            survival_table(last, placed.features, samples),
            getattr(last.target, "horizon_in_words", ""),
            "combined" if placed.features.covariates.shape[1] else "omics",
            untested,
            None,
            (),
            trained.time_unit,
            doubt=doubt_of(last.target),
        )
        if placed.new.clinical.columns.empty:
            return replace(result, notes=("There is no validation without a clinical table.",))
        try:
            test = ExternalTest.of(placed, placed.unseen, ValidationSettings())
        except IdcoreError as error:
            where = " You can do so in Validate (idcore validate)." if error.option else ""
            return replace(result, notes=(f"There is no validation. {error}{where}",))
        if test.tested.scorable:
            forest = as_forest(self.given, clone(placed.model))
            forest.fit(placed.model.training_, last.target)
            test.predictions[FOREST] = forest.outcome_model_.predict(placed.features)
        scores, verdict, notes = test.results(self.settings.seed)
        outcome = test.tested.outcome
        return replace(result, validation=scores, verdict=verdict, outcome=outcome, notes=(*notes,))
