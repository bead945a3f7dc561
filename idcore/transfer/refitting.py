"""For another platform: both cohorts cut to what they share, and each scaled by itself."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from idcore.cohort import kernels
from idcore.cohort.cleaning import Cleaner
from idcore.cohort.cohort import Cohort, View
from idcore.cohort.prepare import RawView, faults, zero_limit
from idcore.cohort.scale import SCALES
from idcore.cohort.settings import CleaningSettings
from idcore.errors import IdcoreError
from idcore.genes.names import Names
from idcore.io.ids import id_key
from idcore.io.mutations import with_genes
from idcore.io.names import few
from idcore.io.table import Table
from idcore.model.alignment import NewSamples, ScaledView, used_features
from idcore.model.samples import ViewSamples
from idcore.model.shared_features import FeatureNames, feature_positions

FEWEST_PATIENTS = 30  # for a cohort's own means and spreads
FEWEST_SHARED = 200  # features, or else most of the view's
MAPPED = 2000  # features
WIDE = 100  # with fewer features, different patients correlate by chance


def shared_view(table: Table, view: View, name: str, names: Names) -> ScaledView:
    """The training features that are usable in the table, on the scale that its values ask for."""
    table = with_genes(table, view.values.columns)
    matrix, cleaning = RawView.of(table, f"the view {name}"), CleaningSettings()
    blank = matrix.blank(cleaning)
    rows = np.flatnonzero(~blank)
    require_patients(len(rows), matrix.title)
    scaling = matrix.scaling(rows, cleaning)
    matrix.check(rows, scaling.scale, scaling.profile)
    level = np.concatenate([np.nansum(scaling.apply(x), axis=0) for x in matrix.pieces(rows)])
    features, used = view.values.columns, used_features(view)
    wanted, given = (
        FeatureNames(features, view.symbols),
        FeatureNames(matrix.features, table.symbols),
    )
    positions = feature_positions(wanted, given, names, level, probes=True)
    shared = np.flatnonzero(used & (positions >= 0))
    x = scaling.apply(matrix.take(rows, positions[shared]))
    limits = len(rows), cleaning.max_missing, zero_limit(scaling.scale, cleaning)
    usable = faults(kernels.census(kernels.frozen(x)), *limits) == 0
    if usable.sum() < FEWEST_SHARED and 2 * usable.sum() <= used.sum():
        raise IdcoreError(
            f"{matrix.title} has {usable.sum():,} usable features of the {used.sum():,} in {name}, "
            f"and a refit needs {min(FEWEST_SHARED, used.sum() // 2 + 1)}. The model's are named "
            f"like {few(features[used], 3)}; the file's like {few(matrix.features, 3)}. For probes "
            "or another species, give a table of names."
        )
    values = pd.DataFrame(x[:, usable], matrix.samples[rows], features[shared[usable]])
    note = f"{matrix.title} was {SCALES[scaling.scale]}, as {scaling.reason}."
    return ScaledView(table, values, matrix.samples[blank].tolist(), values.shape[1], (note,))


def require_patients(count: int, title: str) -> None:
    if count < FEWEST_PATIENTS:
        raise IdcoreError(
            f"{title} has {count} usable new samples, and scaling a cohort by its own means and "
            f"spreads needs at least {FEWEST_PATIENTS}."
        )


def cut_cohort(cohort: Cohort, shared: Mapping[str, ScaledView]) -> Cohort:
    """The training cohort with these views and features, and the samples that have any."""
    views = {
        name: replace(view := cohort.views[name], values=view.values[own.values.columns])
        for name, own in shared.items()
    }
    cut = replace(cohort, views=views)
    return cut.subset(cut.presence.any(axis=1).to_numpy())


def standardised(samples: ViewSamples, among: np.ndarray) -> np.ndarray:
    """The view's values, by the means and spreads of the samples that are marked."""
    own = Cleaner(max_missing=1, clip=samples.cleaner.clip)
    own.fit(samples.values[samples.rows[among & samples.present]])
    z = np.zeros(samples.values.shape, np.float32)
    z[:, own.support_] = own.transform(samples.values)
    return z


def as_if_trained(samples: ViewSamples, among: np.ndarray, trained: Cleaner) -> ViewSamples:
    """With values that the training cohort's cleaning turns into those standardised ones."""
    x = standardised(samples, among)
    x[:, trained.support_] = x[:, trained.support_] * trained.scale_ + trained.mean_
    return replace(samples, values=x, batch=None)


def seen_by_values(cohort: Cohort, new: NewSamples) -> np.ndarray:
    """Who is a training patient, measured or scaled again.

    They correlate with one far better than any two training patients do. Or they have one's ID,
    in a table where most such namesakes are each other's closest match.
    """
    seen, everyone = np.zeros(len(new.samples), bool), np.ones(len(new.samples), bool)
    for name, samples in new.views.items():
        training = ViewSamples.of(cohort, name)
        old = _unit_rows(standardised(training, training.present)[training.rows[training.present]])
        fresh = _unit_rows(standardised(samples, everyone)[samples.rows[samples.present]])
        correlation, groups = fresh @ old.T, cohort.groups.to_numpy()[training.present]
        same = np.zeros(len(fresh), bool)
        if old.shape[1] >= WIDE:
            closest = np.max(old @ old.T, where=groups[:, None] != groups, initial=0)
            same = correlation.max(axis=1) > max(0.9, (1 + closest) / 2)
        ids = np.array([id_key(sample) for sample in cohort.samples])[training.present]
        own = np.array([id_key(sample) for sample in new.samples[samples.present]])
        namesakes, confirmed = np.isin(own, ids), ids[correlation.argmax(axis=1)] == own
        seen[samples.present] |= same | namesakes & (2 * confirmed.sum() > namesakes.sum())
    return seen


def _unit_rows(x: np.ndarray) -> np.ndarray:
    x = x - x.mean(axis=1, keepdims=True)
    return x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-9)


def cohort_map(cohort: Cohort, new: NewSamples, among: np.ndarray, scaled: bool) -> pd.DataFrame:
    """Both cohorts on the two leading components of the widest view, as given and as scaled."""
    view = max(new.found, key=lambda name: new.found[name])
    training, samples = ViewSamples.of(cohort, view), new.views[view]
    rows = samples.rows[among & samples.present]
    old = training.values[training.rows[training.present]]
    stages = {"before": np.vstack([old, samples.values[rows]])}
    if scaled:
        own = standardised(training, training.present)[training.rows[training.present]]
        stages["after"] = np.vstack([own, standardised(samples, among)[rows]])
    ids = [*np.array(cohort.samples)[training.present], *new.samples[among & samples.present]]
    who = pd.DataFrame({"view": view, "sample": ids, "training": np.arange(len(ids)) < len(old)})
    tables = []
    for stage, x in stages.items():
        x = x[:, ~np.isnan(x[len(old) :]).all(axis=0)]
        x = Cleaner(max_missing=1).fit_transform(x[:, :: x.shape[1] // MAPPED + 1])
        left, strength, _ = randomized_svd(np.column_stack([x, 0 * x[:, 0]]), 2, random_state=0)
        tables.append(who.assign(stage=stage, x=(left * strength)[:, 0], y=(left * strength)[:, 1]))
    return pd.concat(tables, ignore_index=True)
