"""A cohort's data with the recipe for it: what a worker needs to make a holdout's features."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from idcore.cohort.cleaning import Cleaner
from idcore.evaluate.holdouts import Holdout
from idcore.model.features import Features, ViewFuser, ViewReducer, ViewSamples
from idcore.model.plan import Fusion, Step


@dataclass(frozen=True)
class ViewRecipe:
    samples: ViewSamples
    cleaner: Cleaner
    steps: tuple[Step, ...]
    seed: int

    def reducer(self) -> ViewReducer:
        return ViewReducer(self.cleaner, self.steps, self.seed)


@dataclass(frozen=True)
class ReducedSplit:
    """The reduced views of a holdout's two parts, learned from the training part alone."""

    train: dict[str, np.ndarray]
    test: dict[str, np.ndarray]
    notes: tuple[str, ...] = ()

    @property
    def cells(self) -> int:
        return sum(x.size for x in (*self.train.values(), *self.test.values()))


@dataclass(frozen=True)
class FusedSplit:
    train: Features
    test: Features
    notes: tuple[str, ...] = ()
    reduced: ReducedSplit | None = None  # what was fused, where it was learned for this holdout


@dataclass(frozen=True)
class Pipeline:
    views: dict[str, ViewRecipe]
    covariates: pd.DataFrame
    fusion: Fusion
    seed: int
    reduced: ReducedSplit | None = None

    def resumed(self, reduced: ReducedSplit) -> Self:
        """For the one holdout whose views were already reduced to these. It needs no data."""
        return replace(self, views={}, reduced=reduced)

    def split(self, holdout: Holdout) -> FusedSplit:
        return self.fuse(self.reduce(holdout), holdout)

    def reduce(self, holdout: Holdout) -> ReducedSplit:
        if self.reduced:
            return self.reduced
        train, test, notes = {}, {}, []
        for name, view in self.views.items():
            reducer = view.reducer()
            train[name] = reducer.fit_transform(view.samples.take(holdout.train))
            test[name] = reducer.transform(view.samples.take(holdout.test))
            notes += [f"{name}: {note}" for note in reducer.notes_]
        return ReducedSplit(train, test, tuple(notes))

    def fuse(self, reduced: ReducedSplit, holdout: Holdout) -> FusedSplit:
        fuser = ViewFuser(self.fusion, self.seed)
        train = fuser.fit_transform(reduced.train, self.covariates.iloc[holdout.train])
        test = fuser.transform(reduced.test, self.covariates.iloc[holdout.test])
        return FusedSplit(train, test, (*reduced.notes, *fuser.fusion.notes_), reduced)


@dataclass(frozen=True)
class Prefused:
    """The published protocol: all samples were reduced and fused together, and are only split."""

    features: Features

    def split(self, holdout: Holdout) -> FusedSplit:
        return FusedSplit(self.features.take(holdout.train), self.features.take(holdout.test))
