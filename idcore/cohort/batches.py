"""How far a batch drives each view, and whether it is tied to the outcome."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from idcore.cohort.cohort import BatchEffect, Outcome, View
from idcore.cohort.columns import as_text
from idcore.errors import IdcoreError


def batch_labels(column: pd.Series) -> pd.Series:
    return as_text(column).fillna("unknown")


def measure_batches(
    column: pd.Series, views: Mapping[str, View], outcome: Outcome | None
) -> BatchEffect:
    labels = batch_labels(column)
    if labels.nunique() > len(labels) / 2:
        raise IdcoreError(
            f"{column.name} has {labels.nunique()} different values among {len(labels)} samples, "
            "too many for batches. Choose a column such as the plate, site or platform.",
            "batch",
        )
    if outcome is not None and column.name == outcome.name:
        raise IdcoreError(f"{column.name} is the outcome, so it cannot be the batch.", "batch")
    rows = []
    for name, view in views.items():
        scores = view.quality.components.astype(float)
        batches = scores.groupby(labels[scores.index])
        explained = (batches.transform("mean").var() / scores.var()).fillna(0).clip(0, 1)
        between, within = batches.ngroups - 1, len(scores) - batches.ngroups
        for component, share in explained.items():
            # One-way analysis of variance: under chance the share follows a beta distribution.
            p = stats.beta.sf(share, between / 2, within / 2) if between and within else 1.0
            rows.append((name, component, view.quality.variance[component], share, p))
    components = pd.DataFrame(rows, columns=["view", "component", "variance", "explained", "p"])
    tie = None if outcome is None else _tie(labels, outcome)
    return BatchEffect(str(column.name), labels, components, tie)


def _tie(batches: pd.Series, outcome: Outcome) -> float:
    """The p of a test that the outcome is alike in every batch."""
    if batches.nunique() < 2:
        return 1.0
    if outcome.kind == "number":
        return float(stats.kruskal(*(own for _, own in outcome.label.groupby(batches))).pvalue)
    if outcome.time is None:
        return float(stats.chi2_contingency(pd.crosstab(batches, outcome.label)).pvalue)
    timed = outcome.time.notna()
    return _log_rank(batches[timed], outcome.label[timed], outcome.time[timed])


def _log_rank(batches: pd.Series, event: pd.Series, time: pd.Series) -> float:
    """scikit-survival's test fails where a batch has nobody at risk at any event."""
    at_risk = pd.crosstab(time, batches).to_numpy()[::-1].cumsum(axis=0)[::-1]
    events = pd.crosstab(time, batches, event, aggfunc="sum").fillna(0).to_numpy()
    everyone, deaths = at_risk.sum(axis=1), events.sum(axis=1)
    share = at_risk / everyone[:, None]
    weight = deaths * (everyone - deaths) / np.maximum(everyone - 1, 1)
    covariance = np.diag(weight @ share) - (share.T * weight) @ share
    excess = events.sum(axis=0) - deaths @ share
    solved, _, rank, _ = np.linalg.lstsq(covariance, excess, rcond=1e-10)
    return float(stats.chi2.sf(excess @ solved, rank)) if rank else 1.0
