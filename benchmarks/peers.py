"""The verdict's model beside glmnet and ranger, on the same five holdouts and one core.

python -m benchmarks.peers [COHORT ...]

It needs R with glmnet, ranger and data.table. idcore's time runs from the files to the verdict;
the peers get cleaned views, and only their fits are timed.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import idcore
from benchmarks.accuracy import COHORTS, real_cohort
from benchmarks.measure import print_table
from idcore.cohort.covariates import CovariateEncoder
from idcore.io.text import csv_bytes
from idcore.parallel import one_blas_thread
from idcore.study.cache import Cache

SCRIPT = Path(__file__).parents[1] / "tests" / "reference" / "peers.R"
SETTINGS = idcore.Settings(evaluation={"holdouts": 5})


def ours(name: str, folder: Path) -> tuple[idcore.Study, float]:
    start = time.process_time()
    with one_blas_thread():
        study = idcore.Study(real_cohort(name), SETTINGS, jobs=1, cache=Cache(folder))
        study.verdict()
    return study, time.process_time() - start


def theirs(study: idcore.Study, folder: Path) -> dict[str, tuple[float, float]]:
    cohort, samples = study.cohort, pd.Index(study.cohort.samples, name="sample")
    fold = np.zeros(len(samples), int)
    for number, trial in enumerate(study.quick_evaluation.trials, 1):
        fold[trial.holdout.test] = number
    known = CovariateEncoder().fit(cohort.covariates).transform(cohort.covariates).columns
    y = pd.DataFrame(known, samples).add_prefix("z")
    y = y.assign(e=cohort.outcome.label, t=cohort.outcome.time.clip(lower=0.5), fold=fold).dropna()
    (folder / "y.csv").write_bytes(csv_bytes(y))
    for view in cohort.views:
        x = cohort.cleaned(view).reindex(y.index, fill_value=0)
        (folder / f"x_{view}.csv").write_bytes(csv_bytes(x))
    lines = subprocess.check_output(["Rscript", SCRIPT, folder], text=True).splitlines()
    return {name: (float(c), float(seconds)) for name, c, seconds in map(str.split, lines)}


def row(name: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        study, seconds = ours(name, Path(scratch))
        peers = theirs(study, Path(scratch))
    c = study.quick_evaluation().scores.query("model == 'combined'")["c_index"].mean()
    cells = (f"{score:.3f} in {taken:.1f} s" for score, taken in [(c, seconds), *peers.values()])
    return [name, *cells, f"{peers['glmnet'][1] / seconds:.1f}×"]


def main(*cohorts: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours("uvm", Path(scratch))  # loads the libraries, which the peers' time leaves out too
    header = ["Harrell's C, CPU time", "idcore", "glmnet", "ranger", "Faster than glmnet"]
    print_table(header, map(row, cohorts or COHORTS))


if __name__ == "__main__":
    main(*sys.argv[1:])
