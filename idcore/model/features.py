"""From a cohort's values to a model's features: clean, reduce, fill in lacking views, fuse.

All is learned in `fit_transform`, and `transform` places each new sample on its own.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from idcore.cohort.cleaning import Cleaner
from idcore.cohort.cohort import Cohort
from idcore.cohort.covariates import CovariateEncoder, Covariates
from idcore.errors import IdcoreError
from idcore.fuse import FUSIONS
from idcore.fuse.partial import ViewFiller
from idcore.model.plan import Fusion, Step
from idcore.reduce.base import build_step

UNUSED = "No feature varied in some training part, so the view was not used there."


@dataclass(frozen=True)
class Features:
    fused: np.ndarray  # a clinical view may be in it; appended covariates are not
    reduced: dict[str, np.ndarray]  # by view, with lacking views filled in
    covariates: np.ndarray | None
    append_covariates: bool  # whether the `pipeline` model gets them beside `fused`
    clinical_in_fused: bool = False

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            fused=self.fused[rows],
            reduced={name: view[rows] for name, view in self.reduced.items()},
            covariates=None if self.covariates is None else self.covariates[rows],
        )


@dataclass(frozen=True)
class ViewSamples:
    """One view of some samples, as plain arrays that workers can share without a copy."""

    values: np.ndarray
    rows: np.ndarray  # each sample's row in `values`, or -1 if it lacks the view
    batch: np.ndarray | None

    @classmethod
    def of(cls, cohort: Cohort, view: str) -> Self:
        values = cohort.views[view].values
        batch = None if cohort.batch is None else cohort.batch.to_numpy()
        return cls(values.to_numpy(), values.index.get_indexer(cohort.samples), batch)

    def take(self, samples: np.ndarray) -> Self:
        batch = None if self.batch is None else self.batch[samples]
        return replace(self, rows=self.rows[samples], batch=batch)

    @property
    def present(self) -> np.ndarray:
        return self.rows >= 0

    def measured(self) -> dict[str, Any]:
        """The cleaner's arguments for the samples that have the view."""
        batch = None if self.batch is None else self.batch[self.present]
        return {"X": self.values[self.rows[self.present]], "batch": batch}

    def spread(self, coordinates: np.ndarray) -> np.ndarray:
        """A row for every sample: NaN for those that lack the view."""
        spread = np.full((len(self.rows), coordinates.shape[1]), np.nan, np.float32)
        spread[self.present] = coordinates
        return spread


def learn_cleaning(cleaner: Cleaner, samples: ViewSamples) -> np.ndarray | None:
    """The cleaned values, or None if this training part leaves no feature of the view."""
    if samples.present.any():
        with suppress(IdcoreError):
            return cleaner.fit_transform(**samples.measured())
    return None


def unused_view(samples: ViewSamples) -> np.ndarray:
    """One constant column, which tells a fusion nothing."""
    return np.zeros((len(samples.rows), 1), np.float32)


class ViewReducer:
    """Cleans and reduces one view."""

    def __init__(self, cleaner: Cleaner, steps: Sequence[Step], seed: int):
        self.cleaner = clone(cleaner)
        self.transformers = [build_step(step.method, step.size, seed) for step in steps]
        self.notes_: tuple[str, ...] = ()

    def fit_transform(self, samples: ViewSamples) -> np.ndarray:
        if (x := learn_cleaning(self.cleaner, samples)) is None:
            self.width_, self.notes_ = 0, (UNUSED,)
            return unused_view(samples)
        for transformer in self.transformers:
            x = transformer.fit_transform(x)
        self.width_ = x.shape[1]
        self.notes_ = tuple(note for step in self.transformers for note in step.notes_)
        return samples.spread(x)

    def transform(self, samples: ViewSamples) -> np.ndarray:
        if not self.width_:
            return unused_view(samples)
        if not samples.present.any():
            return samples.spread(np.empty((0, self.width_)))
        x = self.cleaner.transform(**samples.measured())
        for transformer in self.transformers:
            x = transformer.transform(x)
        return samples.spread(x)


class ViewFuser:
    """Turns reduced views, with NaN rows where a sample lacks one, and covariates into Features."""

    def __init__(self, settings: Fusion, seed: int):
        self.settings = settings
        variant = {"variant": settings.variant} if settings.method == "umkl" else {}
        self.fusion = FUSIONS[settings.method].build(random_state=seed, **variant)
        self.filler = ViewFiller()
        self.encoder = CovariateEncoder()

    def fit_transform(
        self, reduced: Mapping[str, np.ndarray], covariates: pd.DataFrame
    ) -> Features:
        self.names_ = sorted(reduced)
        if len(covariates.columns):
            self.encoder.fit(covariates)
        return self._fuse(reduced, covariates, self.filler.fit_transform, self.fusion.fit_transform)

    def transform(self, reduced: Mapping[str, np.ndarray], covariates: pd.DataFrame) -> Features:
        return self._fuse(reduced, covariates, self.filler.transform, self.fusion.transform)

    def _fuse(
        self, reduced: Mapping[str, np.ndarray], covariates: pd.DataFrame, fill: Any, fuse: Any
    ) -> Features:
        views = fill([reduced[name] for name in self.names_])
        clinical: Covariates | None = None
        if len(covariates.columns):
            clinical = self.encoder.transform(covariates)
        return Features(
            fused=fuse(views, clinical=clinical if self.settings.clinical == "view" else None),
            reduced=dict(zip(self.names_, views, strict=True)),
            covariates=None if clinical is None else clinical.columns,
            append_covariates=clinical is not None and self.settings.clinical == "append",
            clinical_in_fused=clinical is not None and self.settings.clinical == "view",
        )
