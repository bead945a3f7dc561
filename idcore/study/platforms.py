"""Decide whether a second cohort is on the training platform, and fit the model that suits it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Cohort
from idcore.cohort.selection import left_out_note, select_samples
from idcore.cohort.settings import CohortSettings
from idcore.errors import IdcoreError
from idcore.evaluate.evaluation import bounded_interval
from idcore.evaluate.trials import Trial
from idcore.genes.names import Names
from idcore.io.table import Table
from idcore.model.alignment import NewSamples, ScaledView, align, join_views, require_known
from idcore.model.estimator import MultiOmicsModel
from idcore.model.other_scale import AnotherPlatform
from idcore.model.samples import Measured
from idcore.progress import Progress, span
from idcore.study.evaluation import make_trials
from idcore.study.provenance import digest
from idcore.study.recipe import Recipe, model_inputs, model_of
from idcore.study.workers import Task
from idcore.transfer import refitting
from idcore.transfer.external import SCORE_COLUMNS
from idcore.transfer.loading import turned
from idcore.transfer.new_clinical import new_covariates
from idcore.transfer.placing import SEEN, Placed, likeness, place, seen_by_name
from idcore.transfer.resemblance import Resemblance
from idcore.transfer.settings import Platform, ValidationSettings
from idcore.transfer.verdicts import known_covariates

NEARLY_ALL = 0.8  # of a view's features, which the same platform has
FROZEN = "so the model is frozen: each patient is scored as a future one would be."
REFITTED = (
    "The model was refitted on the training cohort alone, cut to what both share, and each cohort "
    "was scaled by itself."
)


@dataclass(frozen=True)
class Transferred:
    platform: Platform
    sentence: str
    placed: Placed
    given: NewSamples  # before any scaling by cohort
    among: np.ndarray  # the placed samples that make up the second cohort
    notes: tuple[str, ...]
    holdouts: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=SCORE_COLUMNS))


@dataclass(frozen=True)
class Transfer:
    """No step here reads the second cohort's outcome."""

    recipe: Recipe
    views: Mapping[str, Table]
    clinical: Table
    settings: ValidationSettings
    progress: Progress

    @property
    def names(self) -> Names:
        return self.recipe.given.settings.genes.names | self.settings.names

    def __call__(self) -> Transferred:
        views = self.recipe.given.cohort.views
        require_known(self.views, list(views))
        tables = {name: turned(own, views[name], self.names) for name, own in self.views.items()}
        return replace(self, views=tables)._placed()

    def _placed(self) -> Transferred:
        given, chosen = self.recipe.given, self.settings.platform
        if chosen == "other":
            return self._refitted("Another platform, as you chose.")
        self.progress(0, "Matching the features")
        try:
            new = align(given.cohort, given.fused_views, self.views, self.clinical, self.names)
        except AnotherPlatform as error:
            if chosen == "same":
                message = f"{error.reason} The frozen model cannot score it. Let it be refitted."
                raise IdcoreError(message, "platform", ("auto", "other")) from error
            return self._refitted(f"Another platform. {error.brief}")
        alike = likeness(given.fused_cohort, new)
        if chosen == "same":
            return self._frozen(new, alike, f"The same platform, as you chose, {FROZEN}")
        if not (reason := self._difference(new, alike)):
            return self._frozen(new, alike, f"The same platform, by its values, {FROZEN}")
        if len(new.samples) < refitting.FEWEST_PATIENTS:
            doubt = f"Perhaps another platform: {reason} But there are too few patients to refit,"
            return self._frozen(new, alike, f"{doubt} {FROZEN}")
        return self._refitted(f"Another platform: {reason}")

    def _difference(self, new: NewSamples, alike: Mapping[str, Resemblance]) -> str:
        for name, own in alike.items():
            share = new.found[name] / self.recipe.given.cohort.views[name].features_kept
            if share < NEARLY_ALL:
                return f"it has {share:.0%} of the features of {name}."
            if own.drift:
                return f"in {name}, {own.drift}."
            if 2 * own.unlike.sum() > new.views[name].present.sum():
                return f"in {name}, most of its patients are unlike any training patient."
        return ""

    def _frozen(
        self, new: NewSamples, alike: Mapping[str, Resemblance], sentence: str
    ) -> Transferred:
        self.progress(0.3, "Fitting the model")
        cohort = self.recipe.given.fused_cohort
        model = self.recipe.model().fit(cohort)
        placed = place(model, cohort, new, alike, self.settings.covariates)
        among, notes = self._selected(new, placed.warnings[SEEN].to_numpy())
        return Transferred("same", sentence, placed, new, among, notes)

    def _refitted(self, reason: str) -> Transferred:
        given = self.recipe.given
        shared, lost = self._shared_views(reason)
        cut = refitting.cut_cohort(given.fused_cohort, shared)
        new = join_views(replace(cut, batch=None), list(shared), shared, self.clinical, lost)
        seen = seen_by_name(cut, new) | refitting.seen_by_values(cut, new)
        among, notes = self._selected(new, seen)
        for name, samples in new.views.items():
            title = " ".join([*notes, f"That leaves {name}, which" if notes else name])
            refitting.require_patients((among & samples.present).sum(), title)
        columns = self.settings.covariates
        known = known_covariates(new_covariates(cut, new.clinical, columns).values, new, among)
        cut = replace(cut, covariates=cut.covariates[known])

        steps = {name: self.recipe.steps(name) for name in shared}
        model = model_of(given, steps, given.settings.fusion)
        holdouts = self._holdouts(cut, model)
        self.progress(0.8, "Refitting the model")
        model.fit(cut)
        scaled = {
            name: refitting.as_if_trained(samples, among, model.reducers_[name].cleaner_)
            for name, samples in new.views.items()
        }
        columns = {name: column for name, column in columns.items() if name in known}
        placed = place(model, cut, replace(new, views=scaled), {}, columns)
        return Transferred("other", f"{reason} {REFITTED}", placed, new, among, notes, holdouts)

    def _shared_views(self, reason: str) -> tuple[dict[str, ScaledView], list[str]]:
        """Those that can be used, and why each of the others cannot."""
        given, shared, lost = self.recipe.given, {}, []
        for name, table in sorted(self.views.items()):
            if name not in given.fused_views:
                lost.append(f"{name} was ignored: the model does not use it.")
                continue
            try:
                view = given.cohort.views[name]
                shared[name] = refitting.shared_view(table, view, name, self.names)
            except IdcoreError as error:
                lost.append(f"{name} cannot be used. {error}")
        if not shared:
            raise IdcoreError(" ".join([reason, *lost]))
        return shared, lost

    def _selected(self, new: NewSamples, seen: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        selection = CohortSettings(exclude=self.settings.exclude, subset=self.settings.subset)
        _, reasons = select_samples(new.matched, new.table, new.found, selection)
        reasons = dict.fromkeys(new.samples[seen], "in the training cohort") | reasons
        left = pd.Series(reasons, dtype=str)
        notes = [left_out_note(own.index, str(why)) for why, own in left.groupby(left)]
        if len(reasons) == len(new.samples):
            raise IdcoreError(f"No sample is left to test the model on. {' '.join(notes)}")
        return ~new.samples.isin(list(reasons)), tuple(notes)

    def _holdouts(self, cut: Cohort, model: MultiOmicsModel) -> pd.DataFrame:
        """What the cut model scores in the training cohort."""
        given, samples = self.recipe.given, Measured.of(cut)
        shared = [view.values.columns for view in cut.views.values()], list(cut.covariates)
        inputs = digest(model_inputs(given, model), given.hashes.outcome, shared)
        tasks = {
            number: Task((inputs, trial.holdout), partial(tuple, (trial, model, samples)))
            for number, trial in enumerate(make_trials(cut, given.settings))
        }
        message, progress = "Testing the cut model in holdouts", span(self.progress, 0.1, 0.8)
        found = pd.concat(given.workers.each(_try_models, tasks, progress, message).values())
        rows = [
            (name, metric, *bounded_interval(metric, scores))
            for name, own in found.groupby(level=0, sort=False)
            for metric, scores in own.dropna(axis=1, how="all").items()
        ]
        return pd.DataFrame(rows, columns=SCORE_COLUMNS)


def _try_models(trial: Trial, model: MultiOmicsModel, samples: Measured) -> pd.DataFrame:
    fitted, test = trial.fit(model, samples)
    names = ["clinical", "omics", "combined"] if test.covariates.shape[1] else ["omics"]
    rankings = (fitted.with_model(name).outcome_model_.rank(test) for name in names)
    return pd.DataFrame(map(trial.scores, rankings), names)
