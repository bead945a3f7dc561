"""The stage that tests the model in second cohorts, and keeps each result."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from idcore.cohort.build import clinical_file
from idcore.errors import IdcoreError
from idcore.io.table import annotations_of, as_table, as_views
from idcore.model.outcome_model import RegressionModel
from idcore.outcomes.survival import SURVIVAL_COLUMNS
from idcore.parallel import one_blas_thread
from idcore.progress import Progress, silent
from idcore.study.evaluation import checked_target
from idcore.study.kept import KeptStage, revised
from idcore.study.platforms import Transfer, Transferred
from idcore.study.provenance import digest
from idcore.study.signature import SignatureStage
from idcore.transfer.external import SIGNATURE, adjusted_effects
from idcore.transfer.new_outcome import required_column, time_columns
from idcore.transfer.predictions import doubt_of, patient_table
from idcore.transfer.refitting import cohort_map
from idcore.transfer.settings import ValidationSettings
from idcore.transfer.signature import signature_scores
from idcore.transfer.validation import LIKE_MIX, Validation, Validations
from idcore.transfer.verdicts import ExternalTest
from idcore.wording import listed

MATCHING = ["What", "In training", "In this cohort"]
BEFORE_SIGNATURE = "This was done before the signature was found. Validate again to score it here."


@dataclass(eq=False, repr=False)
class ValidationStage(KeptStage[Validations]):
    signature: SignatureStage  # scored too, if it has been found

    name = "validations"
    title = "Validation"

    def inputs(self) -> tuple[Any, ...]:
        return *super().inputs(), self.settings.evaluation.holdouts

    def check(self) -> None:
        checked_target(self.given.fused_cohort, self.settings.evaluation.horizon)

    def peek(self) -> Validations | None:
        """A signature can change while the model stays, and then only its rows are stale."""
        kept, key = self.slot.result, self.signature_key
        if kept is None or all(own.signature == key for own in kept.cohorts.values()):
            return kept

        def current(own: Validation) -> Validation:
            if own.signature == key:
                return own
            if own.signature:
                return own.without_signature()
            return replace(own, signature_note=own.signature_note or BEFORE_SIGNATURE)

        return revised(kept, cohorts={name: current(own) for name, own in kept.cohorts.items()})

    @property
    def signature_key(self) -> str:
        found = self.signature.peek()
        return digest(found.formula.features["feature"], found.formula.weights) if found else ""

    def _signature(self, moved: Transferred, test: ExternalTest) -> tuple[np.ndarray | None, str]:
        """Its scores, or why it has none. It joins the test's models."""
        if (found := self.signature.peek()) is None:
            return None, ""
        by_cohort = moved.among if moved.platform == "other" else None
        try:
            scores = signature_scores(found.formula, moved.placed.cohort, moved.given, by_cohort)
        except IdcoreError as error:
            return None, str(error)
        columns = test.tested.target.columns
        ranking = scores if found.formula.classes else found.formula.predictions(scores)[columns]
        every = np.broadcast_to(ranking, (len(scores), len(columns)))
        test.predictions[SIGNATURE] = dict(zip(columns, every.T, strict=True))
        return scores.to_numpy(), ""

    @property
    def cohorts(self) -> dict[str, Validation]:
        return kept.cohorts if (kept := self.peek()) else {}

    def add(
        self,
        views: Mapping[str, Any],
        clinical: Any,
        settings: ValidationSettings,
        name: str | None = None,
        progress: Progress = silent,
        *,
        suggested_name: str = "second cohort",
        request: str = "",
    ) -> Validation:
        """It replaces the result of this `name` or, without one, of these views and endpoint."""
        self.check()
        if (clinical := annotations_of(views) if clinical is None else clinical) is None:
            raise IdcoreError(
                "A validation needs the second cohort's clinical table, with its outcome. Add it, "
                "or score the patients as new patients.",
                "clinical",
            )
        tables = as_views(views)
        required_column(self.cohort, clinical_file(clinical)[0], settings.event)  # before any work
        for stage in self.recipe.stages:
            stage(progress)
        with one_blas_thread():
            transferred = Transfer(self.recipe, tables, as_table(clinical), settings, progress)()
            progress(0.9, "Scoring the second cohort")
            values = [tables[view].values for view in sorted(tables)]
            data = digest(values, settings.subset, self._endpoint(transferred, settings))
            name = name or self._name_for(data, suggested_name)
            found = replace(self._test(transferred, settings, name, data), request=request)
        progress(1, "Done")
        self._keep(self._without(name) | {name: found})
        return found

    def remove(self, name: str) -> None:
        self._keep(self._without(name))

    def rename(self, old: str, new: str) -> None:
        if old in self._as_made:
            self._keep(self._without(old) | {new: replace(self._as_made[old], name=new)})

    @property
    def _as_made(self) -> dict[str, Validation]:
        """Without what `peek` says of today's signature, which can change again."""
        return self.slot.result.cohorts if self.slot.result else {}

    def _without(self, name: str) -> dict[str, Validation]:
        return {other: own for other, own in self._as_made.items() if other != name}

    def _keep(self, cohorts: dict[str, Validation]) -> None:
        self.keep(Validations(cohorts) if cohorts else None)

    def _endpoint(self, moved: Transferred, settings: ValidationSettings) -> list[str]:
        """The outcome's columns, whether they were chosen or suggested."""
        assert self.cohort.outcome is not None
        clinical = moved.placed.new.clinical[moved.among]
        event = required_column(self.cohort, clinical, settings.event)
        if self.cohort.outcome.time is None:
            return [event]
        return [event, *time_columns(self.cohort, clinical, event, settings.time)]

    def _name_for(self, data: str, suggested: str) -> str:
        same = [name for name, own in self.cohorts.items() if own.data == data]
        numbered = (f"{suggested} ({number})" if number > 1 else suggested for number in count(1))
        return same[0] if same else next(name for name in numbered if name not in self.cohorts)

    def _test(
        self, moved: Transferred, settings: ValidationSettings, name: str, data: str
    ) -> Validation:
        placed, refitted = moved.placed, moved.platform == "other"
        test = ExternalTest.of(placed, moved.among, settings)
        signature, unscored = self._signature(moved, test)
        omics = {"omics": test.omics_score} | ({} if signature is None else {SIGNATURE: signature})
        scores, verdict, notes = test.results(self.settings.seed)
        tested, samples = test.tested, placed.new.samples
        last = placed.model.with_model(verdict.model).outcome_model_
        assert isinstance(last, RegressionModel)
        observed = {"sample": samples[test.rows], **tested.target.observed()}
        predictions = [
            pd.DataFrame(own).iloc[test.rows].assign(model=model, **observed)
            for model, own in test.predictions.items()
            if model != SIGNATURE
        ]
        notes = [doubt_of(last.target), *notes, *moved.notes, *placed.notes, LIKE_MIX * refitted]
        if lost := [own for own in self.cohort.covariates if own not in tested.cohort.covariates]:
            notes.insert(1, f"Without {listed(lost)} here, the verdict cannot allow for that.")
        return Validation(
            name=name,
            verdict=verdict,
            platform=moved.platform,
            platform_sentence=moved.sentence,
            scores=scores,
            effects=adjusted_effects(tested, {name: own[test.rows] for name, own in omics.items()}),
            patients=patient_table(last, placed.features, samples)[moved.among],
            predictions=pd.concat(predictions, ignore_index=True).drop(
                columns=SURVIVAL_COLUMNS, errors="ignore"
            ),
            outcome=tested.outcome,
            horizon=tested.horizon,
            covariates=tuple(tested.cohort.covariates),
            matching=pd.DataFrame(self._matching(moved, test), columns=MATCHING),
            holdouts=moved.holdouts,
            map=cohort_map(placed.cohort, moved.given, moved.among, refitted),
            notes=tuple(filter(None, notes)),
            data=data,
            signature=self.signature_key,
            signature_note=unscored,
        )

    def _matching(self, moved: Transferred, test: ExternalTest) -> Iterator[tuple[str, str, str]]:
        assert self.cohort.outcome is not None
        found, refitted = moved.given.found, moved.platform == "other"
        for name in self.given.fused_views:
            kept, here = self.cohort.views[name].features_kept, "lost" if refitted else "filled in"
            if name in found:
                here = f"{found[name]:,} of them ({found[name] / kept:.0%})"
            yield f"View {name}", f"{kept:,} features", here
        for name in self.cohort.covariates:
            known = name in test.tested.cohort.covariates
            yield "Covariate", name, (known and moved.placed.covariates.columns[name]) or "lost"
        yield "Outcome", self.cohort.outcome.name, test.tested.outcome.name
        counts = len(moved.placed.cohort.samples), len(test.rows), moved.among.sum()
        yield "Samples", f"{counts[0]:,}", f"{counts[1]:,} of {counts[2]:,} tested"
