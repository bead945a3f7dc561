"""A cohort: its views, its outcome, and the record of how they were made."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from idcore.cohort.cleaning import Cleaner
from idcore.cohort.settings import CleaningSettings, CohortSettings, Scale


@dataclass(frozen=True)
class Quality:
    """A look at one cleaned view. It is shown to the user, and no model learns from it."""

    distribution: pd.DataFrame  # two histograms: stage ("before", "after"), value, share
    samples: pd.DataFrame  # by sample: distance (1 is typical), missing (a share), outlier
    components: pd.DataFrame  # by sample: the leading principal components
    variance: pd.Series  # by component: its share of the view's variance
    duplicates: pd.DataFrame  # first, second, identical


@dataclass(frozen=True)
class View:
    # float32, for the samples that have the view. Scaled and cut, but gaps are still NaN and
    # unusable features still there, so that a training part can learn its own cleaning.
    values: pd.DataFrame
    scale: Scale
    scale_reason: str
    cleaning: CleaningSettings
    symbols: dict[str, str]
    source: str
    layout: str
    notes: tuple[str, ...]  # from reading the file
    features_read: int
    flagged: tuple[str, ...]  # dropped before scaling, so no part of a sample's total count
    dropped: pd.Series  # by feature: why whole-cohort cleaning leaves it out
    gaps_filled: int
    quality: Quality

    @property
    def features_kept(self) -> int:
        return self.features_read - len(self.dropped)

    def cleaner(self) -> Cleaner:
        return Cleaner.for_view(self.scale, self.cleaning)


@dataclass(frozen=True)
class Outcome:
    label: pd.Series  # codes into `classes`; of two, 1 is the event
    classes: tuple[str, ...]
    time: pd.Series | None = None  # NaN where missing
    name: str = "outcome"
    time_unit: str = ""  # "days", "weeks", "months", "years", or empty if unknown

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.label, minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    def take(self, positions: np.ndarray) -> Self:
        time = None if self.time is None else self.time.iloc[positions]
        return replace(self, label=self.label.iloc[positions], time=time)


@dataclass(frozen=True)
class BatchEffect:
    column: str
    labels: pd.Series  # by sample
    # A row for each view's leading components, before any centring: view, component,
    # variance (its share of the view), explained (the batches' share of it), p.
    components: pd.DataFrame
    outcome_p: float | None  # for a tie between batch and outcome


@dataclass(frozen=True)
class Cohort:
    samples: tuple[str, ...]
    views: dict[str, View]
    clinical: pd.DataFrame
    outcome: Outcome | None
    covariates: pd.DataFrame  # numbers and stages as floats, categories as text, gaps as NaN
    groups: pd.Series  # equal for samples that must stay on one side of a holdout
    batch: pd.Series | None  # set only when batches are to be centred
    settings: CohortSettings
    matches: pd.DataFrame  # IDs that differ from their sample's name: sample, file, id, how
    dropped: pd.DataFrame  # sample, view (empty if it left the whole cohort), reason
    batch_effect: BatchEffect | None

    @property
    def presence(self) -> pd.DataFrame:
        """Whether each sample has each view."""
        samples = pd.Index(self.samples, name="sample")
        has = {name: samples.isin(view.values.index) for name, view in self.views.items()}
        return pd.DataFrame(has, samples)

    @property
    def summary(self) -> str:
        views = f"{len(self.views)} views" if len(self.views) > 1 else "one view"
        text = f"The cohort has {len(self.samples):,} samples and {views}"
        if self.outcome is None:
            return f"{text}, with no outcome."
        if len(self.outcome.classes) > 2:
            return f"{text}, in {len(self.outcome.classes)} classes of {self.outcome.name}."
        event = f"{self.outcome.name} is {self.outcome.classes[1]}"
        return f"{text}; {self.outcome.label.sum():,} had the event ({event})."

    def cleaned(self, view: str) -> pd.DataFrame:
        """One view, cleaned on the whole cohort."""
        values = self.views[view].values
        batch = None if self.batch is None else self.batch[values.index].to_numpy()
        return self.views[view].cleaner().clean(values, batch)
