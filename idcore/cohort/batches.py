"""How far a batch drives each view, and whether it is tied to the outcome."""

from collections.abc import Mapping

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
    tie = None
    if outcome is not None:
        tie = float(stats.chi2_contingency(pd.crosstab(labels, outcome.label)).pvalue)
    return BatchEffect(str(column.name), labels, components, tie)
