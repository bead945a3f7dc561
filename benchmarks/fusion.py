"""SNF against snfpy, and every fusion at two cohort sizes: `python -m benchmarks.fusion`."""

from functools import partial
from types import ModuleType

import numpy as np
from sklearn.utils import check_array

from benchmarks.measure import isolated, print_table, timed
from idcore.fuse import FUSIONS

VIEWS, FEATURES = 4, 40


def snfpy() -> ModuleType:
    """snfpy 0.2.2, with the keyword that scikit-learn has since renamed."""
    from snf import compute

    compute.check_array = lambda array, force_all_finite=True, **options: check_array(
        array, ensure_all_finite=force_all_finite, **options
    )
    return compute


def reduced_views(samples: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(samples, 10))
    return [
        factors @ rng.normal(size=(10, FEATURES)) + rng.normal(0, 2, (samples, FEATURES))
        for _ in range(VIEWS)
    ]


def our_seconds(name: str, samples: int, repeats: int = 1) -> float:
    fusion = FUSIONS[name].build()
    fusion.fit(reduced_views(50))  # loads kernels and starts workers
    return timed(partial(fusion.fit_transform, reduced_views(samples)), repeats)[0]


def snfpy_seconds(samples: int) -> float:
    peer, views = snfpy(), reduced_views(samples)

    def fuse() -> np.ndarray:
        affinities = peer.make_affinity(views, metric="euclidean", K=20, mu=0.5, normalize=False)
        return peer.snf(affinities, K=20, t=11)

    return timed(fuse, 3)[0]


def main() -> None:
    print(f"{VIEWS} views of {FEATURES} features. Ours include the features for the forest.\n")
    ours, theirs = our_seconds("snf", 1000, 3), snfpy_seconds(1000)
    print_table(
        ["SNF", "idcore", "snfpy", "Speed-up", "Target"],
        [["1,000 samples", f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×", "2×"]],
    )
    rows = []
    for name, method in FUSIONS.items():
        large, peak = isolated(our_seconds, name, 3350)
        small = our_seconds(name, 335)
        rows.append([method.label, f"{small:.2f} s", f"{large:.1f} s", f"{peak:.2f} GB"])
    print_table(["Fusion", "335 samples", "3,350 samples", "Peak memory at 3,350"], rows)


if __name__ == "__main__":
    main()
