"""The features and pathways that set each subtype apart from the rest."""

import numpy as np
import pandas as pd
from scipy import stats

from idcore.cohort.cohort import Cohort
from idcore.explain.statistics import FDR, adjusted
from idcore.explain.view_sets import ViewSets
from idcore.genes.names import shown_names
from idcore.genes.settings import GeneSettings
from idcore.progress import Progress

MARKERS_KEPT = 100  # for each subtype in each view
MIN_GROUP = 3


def find_markers(
    cohort: Cohort, labels: pd.Series, genes: GeneSettings, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The strongest markers, and how many each subtype has in each view.

    A marker passes a t-test against all other patients, at an FDR taken over all views and
    subtypes. Its row ends with its mean in each subtype, in standard deviations.
    """
    names = sorted(labels.unique())
    tests = []
    for done, name in enumerate(cohort.views):
        progress(done / len(cohort.views), f"Looking for markers in {name}")
        view = _once_a_patient(cohort, cohort.cleaned(name))
        shown = shown_names(view.columns, cohort.views[name].symbols, genes.names)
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


def subtype_pathways(cohort: Cohort, labels: pd.Series, genes: GeneSettings) -> pd.DataFrame:
    """Each set's mean score in each subtype less that in the rest, in standard deviations.

    The subtypes were made from these same genes, so there is no p. A patient counts once.
    """
    parts = []
    for view in sorted(cohort.views):
        if (sets := ViewSets.of(cohort, view, genes)).table.empty:
            continue
        scores = _once_a_patient(cohort, sets.scores())
        for subtype in sorted(labels.unique()):
            inside = (labels[scores.index] == subtype).to_numpy()
            if min(inside.sum(), (~inside).sum()) >= MIN_GROUP:
                difference = scores[inside].mean() - scores[~inside].mean()
                parts.append(sets.table.assign(view=view, subtype=subtype, difference=difference))
    columns = ["subtype", "view", "collection", "set", "size", "difference"]
    table = pd.concat(parts)[columns] if parts else pd.DataFrame(columns=columns)
    return table.sort_values(["subtype", "difference"], ascending=[True, False], ignore_index=True)


def _once_a_patient(cohort: Cohort, values: pd.DataFrame) -> pd.DataFrame:
    """Each patient's first sample, standardised again."""
    repeated = cohort.groups[values.index].duplicated()
    if not repeated.any():
        return values
    first = values[~repeated]
    return (first - first.mean()) / first.std().where(lambda spread: spread > 1e-6, np.inf)


def _t_test(means: np.ndarray, inside: int, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Student's test of a group against the rest. On standardised features its means suffice."""
    outside = samples - inside
    if min(inside, outside) < MIN_GROUP:
        return np.full_like(means, np.nan), np.full_like(means, np.nan)
    explained = np.minimum(means**2 * inside * samples / (outside * (samples - 1)), 1 - 1e-7)
    t = np.sqrt((samples - 2) * explained / (1 - explained))
    return means * samples / outside, 2 * stats.t.sf(t, samples - 2)
