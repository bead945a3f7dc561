"""New patients' files, put into the form that the training cohort has."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from idcore.cohort.batches import batch_labels
from idcore.cohort.build import clinical_file
from idcore.cohort.cohort import Cohort, View
from idcore.cohort.columns import find_column
from idcore.cohort.matching import Sample, SampleList, match_samples
from idcore.cohort.prepare import RawView
from idcore.cohort.profile import Profile
from idcore.cohort.scale import rescaled, totals
from idcore.cohort.selection import clinical_rows
from idcore.errors import IdcoreError
from idcore.genes.names import Names
from idcore.io.ids import patient_key
from idcore.io.joining import for_samples
from idcore.io.mutations import with_genes
from idcore.io.names import few
from idcore.io.table import Table, as_table
from idcore.model.other_scale import AnotherPlatform, unlike_raw_values, unlike_scaled_values
from idcore.model.samples import ViewSamples
from idcore.model.shared_features import FeatureNames, feature_positions

LEAST_OVERLAP = 0.5  # of the features that the model uses


class ScaledView(NamedTuple):
    """A new table with a training view's columns."""

    table: Table
    values: pd.DataFrame  # of its usable samples
    blank: list[str]  # the others
    found: int  # how many it has of the features that the model uses
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class NewSamples:
    samples: pd.Index
    views: dict[str, ViewSamples]  # every view of the model, with the training view's columns
    clinical: pd.DataFrame  # a row a sample
    notes: tuple[str, ...]
    matched: list[Sample]
    table: pd.DataFrame  # the clinical table, with its own rows
    found: dict[str, int]  # as in `ScaledView`, for each view that was given

    @property
    def names(self) -> dict[str, str]:
        """Each ID in the tables -> its sample."""
        return {given: sample.name for sample in self.matched for given in sample.ids}


def align(
    cohort: Cohort,
    wanted: list[str],
    views: Mapping[str, Table | pd.DataFrame],
    clinical: Table | pd.DataFrame | None,
    names: Names = None,
) -> NewSamples:
    """`wanted` names the views that the model uses, and `names` are the user's for features."""
    require_known(views, list(cohort.views))
    notes = [
        f"{name} was ignored: the model does not use it." for name in views if name not in wanted
    ]
    scaled = {
        name: _like_training(as_table(views[name]), cohort.views[name], name, names)
        for name in sorted(set(views) & set(wanted))
    }
    return join_views(cohort, wanted, scaled, clinical, notes)


def join_views(
    cohort: Cohort,
    wanted: list[str],
    scaled: Mapping[str, ScaledView],
    clinical: Table | pd.DataFrame | None,
    notes: list[str],
) -> NewSamples:
    """Match the samples of the views and of the clinical table."""
    files, blank, notes = {}, list[str](), list(notes)
    for name, own in scaled.items():
        if len(own.values):
            ids = own.values.index.tolist()
            files[name] = SampleList(own.table.source or name, ids, own.table.repeats)
        if own.blank:
            notes.append(f"Mostly blank in {name}, and so without it: {few(own.blank)}.")
        notes += own.notes
        blank += own.blank
    if not files and blank:
        raise IdcoreError(
            f"Every sample in {few(scaled)} lacks more than half of the values that the model "
            "uses. Give a fuller table."
        )
    if not files:
        raise IdcoreError(f"Give at least one of the views that the model uses: {few(wanted)}.")
    if clinical is not None:
        clinical = for_samples(as_table(clinical), [own.table for own in scaled.values()])
    table, file = clinical_file(clinical)
    matched = match_samples(files, file)
    scored = {patient_key(name) for sample in matched for name in sample.ids}
    if unscored := sorted({name for name in blank if patient_key(name) not in scored}):
        notes.append(f"Not scored, for lack of any usable view: {few(unscored)}.")
    rows = clinical_rows(matched, table)
    batch = None
    if cohort.batch is not None:
        column = optional_column(rows, cohort.settings.batch or "")
        batch = None if column is None else batch_labels(column).to_numpy()
        if batch is None or not np.isin(batch, cohort.batch).all():
            notes.append("Patients whose batch is unknown or new were not centred.")
    aligned = {}
    for name in wanted:
        values = scaled[name].values if name in scaled else cohort.views[name].values.iloc[:0]
        own_ids = [s.entries[name].id if name in s.entries else None for s in matched]
        positions, cleaner = values.index.get_indexer(own_ids), cohort.views[name].cleaner()
        aligned[name] = ViewSamples(values.to_numpy(), positions, batch, cleaner)
    found = {name: scaled[name].found for name in files}
    samples = rows.index.rename("sample")
    return NewSamples(samples, aligned, rows, tuple(notes), matched, table, found)


def optional_column(table: pd.DataFrame, name: str) -> pd.Series | None:
    try:
        return table[find_column(table, name, "clinical")]
    except IdcoreError:
        return None


def require_known(views: Mapping[str, object], known: list[str]) -> None:
    if unknown := sorted(set(views) - set(known)):
        raise IdcoreError(
            f"The project has no view {few(unknown)}. Its views are {few(known, 20)}."
        )


def used_features(view: View) -> np.ndarray:
    """Which of the view's columns its cleaning keeps."""
    return ~view.values.columns.isin(view.dropped.index)


def _like_training(table: Table, view: View, name: str, names: Names) -> ScaledView:
    table = with_genes(table, view.values.columns)
    matrix = RawView.of(table, f"the view {name}")
    features, rows, used = view.values.columns, np.arange(len(matrix.x)), used_features(view)
    # With the features that training dropped, which still count in a sample's total.
    counted = features.append(view.dropped.index.difference([*features, *view.flagged]))
    wanted = FeatureNames(counted if view.scale == "counts" else features, view.symbols)
    level = np.concatenate([np.nansum(x, axis=0) for x in matrix.pieces(rows)])
    found = feature_positions(wanted, FeatureNames(matrix.features, table.symbols), names, level)
    positions = found[: len(features)]
    shared = used & (positions >= 0)
    if (overlap := shared.sum() / used.sum()) < LEAST_OVERLAP:
        raise AnotherPlatform(
            f"Only {overlap:.0%} of the model's {used.sum():,} {name} features are in "
            f"{matrix.title}.",
            "At least half are needed. The model's are named like "
            f"{few(features[used], 3)}; the file's like {few(matrix.features, 3)}.",
        )
    profile = Profile.of(matrix.pieces(rows))
    matrix.check(rows, "as_is", profile)
    _refuse_scale(matrix, unlike_raw_values(view, profile))
    total = np.zeros(len(rows))
    if view.scale == "counts":
        total = totals(matrix.take(rows, found[found >= 0]))
        # Absent features keep their usual share of the reads, or all the rest would look raised.
        per_million = np.exp2(view.values.to_numpy()[:, positions < 0]) - 1
        total /= 1 - np.median(totals(per_million)) / 1e6
    x = np.full((len(rows), len(features)), np.nan, np.float32)
    x[:, positions >= 0] = rescaled(
        matrix.take(rows, positions[positions >= 0]), view.scale, total, view.zeros_missing
    )

    notes = []
    if absent := int(used.sum() - shared.sum()):
        notes.append(
            f"{matrix.title} lacks {absent:,} of the {used.sum():,} features that the model uses "
            f"from {name}. They were given the training medians."
        )
    blank = matrix.blank(view.cleaning.replace(scale=view.scale))
    thin = blank | (np.isnan(x[:, used]).mean(axis=1) > 1 - LEAST_OVERLAP)
    old = view.values.to_numpy()[:, shared]
    _refuse_scale(matrix, unlike_scaled_values(old, x[~thin][:, shared]))
    usable = pd.DataFrame(x[~thin], matrix.samples[~thin], features)
    return ScaledView(table, usable, matrix.samples[thin].tolist(), int(shared.sum()), tuple(notes))


def _refuse_scale(matrix: RawView, why: str) -> None:
    if why:
        raise AnotherPlatform(f"The values of {matrix.title} are on another scale: {why}.")
