"""The features that set each subtype apart from the rest."""

import numpy as np
import pandas as pd
from scipy import stats

from idcore.cohort.cohort import Cohort
from idcore.progress import Progress

FDR = 0.05
MARKERS_KEPT = 100  # for each subtype in each view
MIN_GROUP = 3


def find_markers(
    cohort: Cohort, labels: pd.Series, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The strongest markers, and how many each subtype has in each view.

    A marker passes a t-test against all other samples, at an FDR taken over all views and
    subtypes. Its row ends with its mean in each subtype, in standard deviations.
    """
    names = sorted(labels.unique())
    tests = []
    for done, name in enumerate(cohort.views):
        progress(done / len(cohort.views), f"Looking for markers in {name}")
        view, symbols = cohort.cleaned(name), cohort.views[name].symbols
        shown = [symbols.get(feature, feature) for feature in view.columns]
        table = pd.DataFrame({"view": name, "feature": view.columns, "symbol": shown})
        members = labels[view.index].to_numpy() == np.array(names)[:, None]
        sizes = members.sum(axis=1)
        sums = (members.astype(np.float32) @ view.to_numpy()).astype(float)
        means = pd.DataFrame(sums.T / np.where(sizes, sizes, np.nan), columns=names)
        for subtype, size in zip(names, sizes, strict=True):
            difference, p = _t_test(means[subtype].to_numpy(), size, len(view))
            tests.append(table.assign(subtype=subtype, difference=difference, p=p, **means))
    table = pd.concat(tests, ignore_index=True)
    table.insert(table.columns.get_loc("p") + 1, "fdr", adjusted(table["p"]))
    counts = (table["fdr"] < FDR).groupby([table["view"], table["subtype"]]).sum().unstack()
    # In a large cohort many p-values underflow to 0, and the difference then decides.
    found = table[table["fdr"] < FDR].sort_values(
        "difference", key=np.abs, ascending=False, kind="stable"
    )
    found = found.sort_values(["subtype", "p"], kind="stable")
    strongest = found.groupby(["subtype", "view"]).head(MARKERS_KEPT).reset_index(drop=True)
    return strongest, counts.rename_axis(columns=None)


def adjusted(p: pd.Series) -> pd.Series:
    """Benjamini and Hochberg's FDR, over the tests that could be made."""
    made = p.dropna().astype(float)
    return pd.Series(stats.false_discovery_control(made), made.index, float).reindex(p.index)


def _t_test(means: np.ndarray, inside: int, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Student's test of a group against the rest. On standardised features its means suffice."""
    outside = samples - inside
    if min(inside, outside) < MIN_GROUP:
        return np.full_like(means, np.nan), np.full_like(means, np.nan)
    explained = np.minimum(means**2 * inside * samples / (outside * (samples - 1)), 1 - 1e-7)
    t = np.sqrt((samples - 2) * explained / (1 - explained))
    return means * samples / outside, 2 * stats.t.sf(t, samples - 2)
