"""A model of gbm in two microarray cohorts: `python -m benchmarks.validation`."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.cohorts import file_flags
from benchmarks.measure import SHARED, print_table, with_peak

OUTCOMES = {"subtype": ["--event=subtype"], "survival": ["--event=os_event", "--time=os_days"]}


def command(cache: Path, *arguments: object) -> tuple[float, float]:
    """Its CPU seconds and peak GB, on one core and with an empty cache."""
    line = [sys.executable, "-m", "idcore", *map(str, arguments), "--jobs=1"]
    environment = os.environ | {"IDCORE_CACHE": str(cache)}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    _, peak = with_peak(
        partial(subprocess.run, line, env=environment, check=True, capture_output=True)
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak


def rows(folder: Path, outcome: str):
    out, flags = folder / outcome, [*OUTCOMES[outcome], "--covariates=age,sex"]
    run, _ = command(
        folder / "run", "run", *file_flags(SHARED / "cohorts" / "gbm"), *flags, "--out", out
    )
    for name in ("freije", "joo"):
        files = file_flags(SHARED / "external" / name)
        seconds, peak = command(
            folder / name, "validate", out / "project.idcore", *files, "--out", out
        )
        found = json.loads((out / "validation.json").read_text())
        verdict, patients = found["verdict"], pd.read_csv(out / "validation_predictions.csv")
        called = patients[patients["cohort"] == name].get("predicted")
        yield (
            outcome,
            f"{name} ({found['samples']})",
            verdict["measure"],
            *(f"{own[verdict['metric']]:.2f}" for own in found["models"].values()),
            "" if called is None else f"{called.value_counts(normalize=True).max():.0%}",
            verdict["answer"],
            f"{seconds:.0f} s of {run:.0f} s",
            f"{peak:.1f}",
        )


if __name__ == "__main__":
    header = ["Outcome", "Cohort", "Score", "Clinical", "Omics", "Both", "Largest class", "Verdict"]
    with tempfile.TemporaryDirectory() as folder:
        found = (row for name in sys.argv[1:] or OUTCOMES for row in rows(Path(folder), name))
        print_table([*header, "CPU, of the run's", "GB"], found)
