"""Selection, extraction and the correlation filter against the direct way of doing each.

python -m benchmarks.reduction [--features 30000]

At full size the direct Genie and filter hold a 7 GB correlation matrix.
"""

import argparse
from collections.abc import Callable

import numpy as np
from genieclust import Genie
from scipy.linalg import qr
from scipy.stats import rankdata, zscore
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, SpectralEmbedding

import idcore
from benchmarks.measure import SHARED, isolated, print_table, timed
from idcore.reduce.correlation import uncorrelated_features
from tests.reference import plain

KEPT_SHARE = 0.15  # 4,500 of 30,000: the plateau of the benchmark view
DIMENSIONS = 60


def kept(x: np.ndarray) -> int:
    return round(KEPT_SHARE * x.shape[1])


def absolute_spearman(x: np.ndarray) -> np.ndarray:
    # Not np.corrcoef: OpenBLAS's symmetric product crashes at 30,000 features.
    ranks = zscore(rankdata(x, axis=0).astype(float))
    strength = (ranks.T / len(x)) @ ranks
    return np.abs(strength, out=strength)


def direct_genie(x: np.ndarray) -> list[int]:
    distances = absolute_spearman(x)
    np.subtract(1, distances, out=distances)
    labels = Genie(kept(x), M=10, metric="precomputed").fit_predict(distances)
    clusters = (np.flatnonzero(labels == label) for label in range(kept(x)))
    return [c[distances[np.ix_(c, c)].sum(axis=1).argmin()] for c in clusters]


def direct_filter(x: np.ndarray) -> np.ndarray:
    strength = absolute_spearman(x)
    np.fill_diagonal(strength, 0)
    left = np.ones(len(strength), bool)
    for feature in np.argsort(-strength.mean(axis=1)):
        left[feature] = not (left & (strength[feature] > 0.8)).any()
    return np.flatnonzero(left)


def direct_rcur(x: np.ndarray) -> np.ndarray:
    """The same groups and sketches, with LAPACK's pivoted QR."""
    rng = np.random.default_rng(0)
    picked = []
    for group in np.array_split(rng.permutation(x.shape[1]), max(1, x.shape[1] // 1000)):
        share = round(KEPT_SHARE * len(group))
        sketch = rng.standard_normal((share + 10, len(x)), np.float32) @ x[:, group]
        picked.append(group[qr(sketch, mode="r", pivoting=True)[1][:share]])
    return np.concatenate(picked)


Work = Callable[[np.ndarray], object]

# For each step: what the direct way is, ours, and the direct way.
STEPS: dict[str, tuple[str, Work, Work]] = {
    "Genie selection": (
        "full matrix, genieclust",
        lambda x: idcore.GenieSelector(kept(x)).fit(x),
        direct_genie,
    ),
    "Correlation filter": ("full matrix, greedy pass", uncorrelated_features, direct_filter),
    "RCUR": ("SciPy's pivoted QR", lambda x: idcore.RCUR(kept(x)).fit(x), direct_rcur),
    "PCA": (
        "scikit-learn, randomized",
        lambda x: idcore.RandomizedPCA(DIMENSIONS).fit_transform(x),
        lambda x: PCA(DIMENSIONS, svd_solver="randomized", random_state=0).fit_transform(x),
    ),
    "Laplacian eigenmaps": (
        "scikit-learn",
        lambda x: idcore.LaplacianEigenmaps(DIMENSIONS).fit_transform(x),
        lambda x: SpectralEmbedding(DIMENSIONS, n_neighbors=6, random_state=0).fit_transform(x),
    ),
    "t-SNE": (
        "scikit-learn, exact",
        lambda x: idcore.ExactTSNE(DIMENSIONS).fit_transform(x),
        lambda x: TSNE(DIMENSIONS, method="exact", random_state=0).fit_transform(x),
    ),
}


def seconds(step: str, ours: bool, features: int) -> float:
    """Both sides get float32, a small run to load their code, and the best of three if quick."""
    work = STEPS[step][1 if ours else 2]
    x = np.ascontiguousarray(plain.benchmark_view(d=features), np.float32)
    work(x[:, :200].copy())
    first, _ = timed(lambda: work(x))
    return first if first > 5 else min(first, timed(lambda: work(x), 2)[0])


def compare(step: str, features: int) -> list[str]:
    ours, our_peak = isolated(seconds, step, True, features)
    direct, peak = isolated(seconds, step, False, features)
    figures = f"{ours:.2f} s|{our_peak:.2f} GB|{direct:.2f} s|{peak:.2f} GB|{direct / ours:.1f}×"
    return [step, STEPS[step][0], *figures.split("|")]


def guarino_on_gbm() -> tuple[float, str]:
    view = idcore.read_view(SHARED / "cohorts" / "gbm" / "mrna.csv.gz")
    idcore.UMAP().fit(np.eye(10))  # leaves compiling out
    taken, result = timed(lambda: idcore.guarino_workflow(view))
    return taken, result.summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", type=int, default=30_000)
    features = parser.parse_args().features
    print_table(
        [f"335 × {features:,}", "The direct way", "idcore", "Peak", "Direct", "Peak", "Speed-up"],
        (compare(step, features) for step in STEPS),
    )
    (taken, summary), peak = isolated(guarino_on_gbm)
    print(f"Guarino workflow: {taken:.0f} s, {peak:.2f} GB. gbm mRNA {summary}.")


if __name__ == "__main__":
    main()
