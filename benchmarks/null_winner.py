"""The best pipeline's score, as screened and as corrected, when the omics say nothing.

python -m benchmarks.null_winner [COHORTS]

Two views keep it affordable. There are no covariates, so chance is 0.5.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import idcore
from benchmarks.measure import print_table
from idcore.study.cache import Cache

PATIENTS = 100


def screen(seed: int) -> tuple[float, float, float]:
    simulation = idcore.simulate(PATIENTS, seed, signal=0, max_features=1500)
    views = {name: simulation.views[name] for name in ("mrna", "protein")}
    cohort = idcore.build_cohort(
        views, simulation.clinical, idcore.CohortSettings(event="os_event", time="os_days")
    )
    with tempfile.TemporaryDirectory() as folder:
        found = idcore.Study(cohort, cache=Cache(Path(folder))).comparison()
    return found.scores[found.metric].mean(), found.winner.score, found.winner.corrected


def main(cohorts: int = 10) -> None:
    scores = np.array([screen(seed) for seed in range(cohorts)])
    errors = scores.std(axis=0, ddof=1) / np.sqrt(cohorts)
    cells = [
        f"{mean:.3f} ± {error:.3f}" for mean, error in zip(scores.mean(0), errors, strict=True)
    ]
    header = ["Mean Uno's C ± standard error", "All pipelines", "The best", "The best, corrected"]
    print_table(header, [[f"{cohorts} cohorts of {PATIENTS} patients", *cells]])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
