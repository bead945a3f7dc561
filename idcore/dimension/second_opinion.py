"""What other estimators, from scikit-dimension, make of a view."""

import numpy as np
import pandas as pd

from idcore.dimension.danco_statistics import distinct_rows
from idcore.progress import Progress, silent

MAX_SAMPLES = 1000
MIN_SAMPLES = 10
NEIGHBOURS = 20


def second_opinion(x: np.ndarray, seed: int = 0, progress: Progress = silent) -> pd.DataFrame:
    """A row an estimator: `estimator`, `id` (NaN where it has no answer) and a `note` on it.

    All use the Euclidean distance, which on omics data reads lower than Canberra.
    """
    progress(0, "Loading scikit-dimension")
    from skdim import id as skdim

    caps = ""
    if len(x) > MAX_SAMPLES:
        caps = f" From {MAX_SAMPLES:,} of the {len(x):,} samples, drawn at random."
        x = x[np.random.default_rng(seed).choice(len(x), MAX_SAMPLES, replace=False)]
    points = _distinct_rotated(x)
    k = min(NEIGHBOURS, len(points) // 2)
    estimators = {
        "Maximum likelihood": (
            lambda: skdim.MLE().fit(points, n_neighbors=k),
            f"From distances to {k} neighbours; reads low above about 10 dimensions.",
        ),
        "Method of moments": (
            lambda: skdim.MOM().fit(points, n_neighbors=k),
            f"From the mean distance to {k} neighbours; reads low above about 10 dimensions.",
        ),
        "Tight local estimate": (
            lambda: skdim.TLE().fit(points, n_neighbors=k),
            f"From all distances among {k} neighbours; steady with few samples.",
        ),
        "Correlation dimension": (
            lambda: skdim.CorrInt(k1=k // 2, k2=k).fit(points),
            "From how fast close pairs grow in number with distance; often the lowest.",
        ),
        "Participation ratio": (
            lambda: skdim.lPCA(ver="participation_ratio").fit(points),
            "How many principal components share the variance; blind to curvature.",
        ),
    }
    rows = []
    for done, (name, (fit, note)) in enumerate(estimators.items()):
        progress(done / len(estimators), name)
        if len(points) < MIN_SAMPLES:
            rows.append((name, np.nan, f"Needs at least {MIN_SAMPLES} different samples."))
            continue
        with np.errstate(all="ignore"):
            estimate = float(fit().dimension_)
        if 0 < estimate < 2 * x.shape[1]:
            rows.append((name, estimate, note + caps))
        else:
            rows.append((name, np.nan, "No answer: too many distances in this view are equal."))
    return pd.DataFrame(rows, columns=["estimator", "id", "note"])


def _distinct_rotated(x: np.ndarray) -> np.ndarray:
    """Each different sample once, on at most N axes, with every distance kept."""
    centred = x - x.mean(axis=0, dtype=np.float64)
    gram = centred @ centred.T
    rows = distinct_rows(gram.diagonal() + gram.diagonal()[:, None] - 2 * gram)
    if x.shape[1] > len(x):
        variances, axes = np.linalg.eigh(gram)
        centred = axes * np.sqrt(variances.clip(0))
    # scikit-dimension refuses a single column.
    return np.pad(centred[rows], ((0, 0), (0, 1)))
