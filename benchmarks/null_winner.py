"""The best pipeline's AUC, as screened and as corrected, when the omics say nothing of the outcome.

python -m benchmarks.null_winner [COHORTS]

Two views and small forests keep it affordable. There are no covariates, so chance is 0.5.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import idcore
from benchmarks.measure import print_table
from idcore.study.cache import Cache

PATIENTS = 100
SETTINGS = idcore.Settings(evaluation={"trees": 20})


def screen(seed: int) -> tuple[float, float, float]:
    simulation = idcore.simulate(PATIENTS, seed, signal=0, max_features=1500)
    views = {name: simulation.views[name] for name in ("mrna", "protein")}
    cohort = idcore.build_cohort(
        views, simulation.clinical, idcore.CohortSettings(event="os_event")
    )
    with tempfile.TemporaryDirectory() as folder:
        found = idcore.Study(cohort, SETTINGS, cache=Cache(Path(folder))).comparison()
    return found.scores["auc"].mean(), found.winner.auc, found.winner.corrected_auc


def main(cohorts: int = 20) -> None:
    aucs = np.array([screen(seed) for seed in range(cohorts)])
    errors = aucs.std(axis=0, ddof=1) / np.sqrt(cohorts)
    cells = [f"{mean:.3f} ± {error:.3f}" for mean, error in zip(aucs.mean(0), errors, strict=True)]
    header = ["Mean AUC ± standard error", "All pipelines", "The best", "The best, corrected"]
    print_table(header, [[f"{cohorts} cohorts of {PATIENTS} patients", *cells]])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
