"""New patients' files, put into the form that the training cohort has."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from idcore.cohort.batches import batch_labels
from idcore.cohort.build import clinical_file
from idcore.cohort.cohort import Cohort, View
from idcore.cohort.columns import find_column
from idcore.cohort.matching import File, match_samples
from idcore.cohort.prepare import Matrix
from idcore.cohort.scale import rescaled, totals
from idcore.cohort.selection import clinical_rows
from idcore.errors import IdcoreError
from idcore.genes.ids import without_version
from idcore.io.ids import patient_key
from idcore.io.joining import for_samples
from idcore.io.mutations import with_genes
from idcore.io.names import few
from idcore.io.table import Table, as_table
from idcore.model.samples import ViewSamples

LEAST_OVERLAP = 0.5  # of the features that the model uses


@dataclass(frozen=True)
class NewSamples:
    samples: pd.Index
    views: dict[str, ViewSamples]  # every view of the model, with the training view's columns
    clinical: pd.DataFrame
    notes: tuple[str, ...]
    names: dict[str, str]  # each ID in the tables -> its sample


def align(
    cohort: Cohort,
    wanted: list[str],
    views: Mapping[str, Table | pd.DataFrame],
    clinical: Table | pd.DataFrame | None,
) -> NewSamples:
    """`wanted` names the views that the model uses."""
    require_known(views, list(cohort.views))
    notes = [
        f"{name} was ignored: the model does not use it." for name in views if name not in wanted
    ]
    scaled, files, blank = {}, {}, list[str]()
    for name in sorted(set(views) & set(wanted)):
        table = with_genes(as_table(views[name]), cohort.views[name].values.columns)
        scaled[name], thin, found = _like_training(table, cohort.views[name], name)
        if len(scaled[name]):
            files[name] = File(table.source or name, scaled[name].index.tolist(), table.repeats)
        if len(thin):
            notes.append(f"Mostly blank in {name}, and so without it: {few(thin)}.")
        notes += found
        blank += thin
    if not files and blank:
        raise IdcoreError(
            f"Every sample in {few(scaled)} lacks more than half of the values that the model "
            "uses. Give a fuller table."
        )
    if not files:
        raise IdcoreError(f"Give at least one of the views that the model uses: {few(wanted)}.")
    if clinical is not None:
        clinical = for_samples(as_table(clinical), map(as_table, views.values()))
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
        values = scaled.get(name, cohort.views[name].values.iloc[:0])
        ids = [sample.entries[name].id if name in sample.entries else None for sample in matched]
        positions, cleaner = values.index.get_indexer(ids), cohort.views[name].cleaner()
        aligned[name] = ViewSamples(values.to_numpy(), positions, batch, cleaner)
    names = {given: sample.name for sample in matched for given in sample.ids}
    return NewSamples(rows.index.rename("sample"), aligned, rows, tuple(notes), names)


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


def feature_positions(wanted: pd.Index, given: pd.Index) -> np.ndarray:
    """Where each wanted feature is, or -1: by its name, or else by a spelling that is unique."""
    positions = given.get_indexer(wanted)
    if (lost := positions < 0).any():
        spare = np.setdiff1d(np.arange(len(given)), positions)
        spellings = pd.Series(spare, [_spelling(name) for name in given[spare]], dtype=int)
        unique = spellings[~spellings.index.duplicated(keep=False)]
        positions[lost] = unique.reindex([_spelling(name) for name in wanted[lost]], fill_value=-1)
    return positions


def _spelling(feature: str) -> str:
    """Equal across Ensembl versions, letter case, and R's way of rewriting names."""
    return re.sub(r"\W", ".", re.sub(r"^X(?=\d)", "", without_version(feature))).casefold()


def _like_training(
    table: Table, view: View, name: str
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The usable samples with the training columns and transform, the other samples, and notes."""
    matrix = Matrix.of(table, f"the view {name}")
    features, rows = view.values.columns, np.arange(len(matrix.x))
    positions, used = (
        feature_positions(features, matrix.features),
        ~features.isin(view.dropped.index),
    )
    overlap = (positions[used] >= 0).mean()
    if overlap < LEAST_OVERLAP:
        raise IdcoreError(
            f"{matrix.title} has only {overlap:.0%} of the {used.sum():,} features that the model "
            f"uses from {name}, and at least half are needed. The model's are named like "
            f"{few(features[used], 3)}; the file's like {few(matrix.features, 3)}."
        )
    matrix.check(rows, view.scale)
    total = np.zeros(len(rows))
    if view.scale == "counts":
        # Over the features that training counted, so that extra ones shift nothing.
        counted = features.union(view.dropped.index).difference(view.flagged)
        found = feature_positions(counted, matrix.features)
        total = totals(matrix.take(rows, found[found >= 0]))
        # Absent features keep their usual share of the reads, or all the rest would look raised.
        per_million = np.exp2(view.values.to_numpy()[:, positions < 0]) - 1
        total /= 1 - np.median(totals(per_million)) / 1e6
    x = np.full((len(rows), len(features)), np.nan, np.float32)
    x[:, positions >= 0] = rescaled(
        matrix.take(rows, positions[positions >= 0]), view.scale, total, view.zeros_missing
    )

    notes = []
    if absent := int((positions[used] < 0).sum()):
        notes.append(
            f"{matrix.title} lacks {absent:,} of the {used.sum():,} features that the model uses "
            f"from {name}. They were given the training medians."
        )
    blank = matrix.blank(view.cleaning.replace(scale=view.scale))
    thin = blank | (np.isnan(x[:, used]).mean(axis=1) > 1 - LEAST_OVERLAP)
    usable = pd.DataFrame(x[~thin], matrix.samples[~thin], features)
    return usable, matrix.samples[thin].tolist(), notes
