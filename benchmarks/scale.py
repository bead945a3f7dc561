"""The default run at up to ten times the papers' patients: `python -m benchmarks.scale`."""

import math
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.cohorts import OUTCOME, file_flags, write_cohort
from benchmarks.commands import command
from benchmarks.measure import print_table, with_peak


def runs(sizes: Sequence[int]) -> Iterator[list[str]]:
    earlier = None
    for patients in sizes:
        with tempfile.TemporaryDirectory() as name:
            write_cohort(folder := Path(name), patients, {"methylation": 30_000})
            run = "run", *file_flags(folder), *OUTCOME, "--out", folder
            timing, peak = with_peak(partial(command, folder, *run))
        taken = timing.seconds
        power = f"{math.log(taken / earlier[1], patients / earlier[0]):.2f}" if earlier else ""
        earlier = patients, taken
        yield [
            f"{patients:,}",
            f"{timing.until('Verdict'):.0f} s",
            f"{taken:.0f} s",
            power,
            f"{peak:.1f} GB",
        ]


def main(*sizes: int) -> None:
    header = [
        "Patients × 30,000",
        "To the verdict",
        "`idcore run`",
        "Grows as N to the power",
        "Peak memory",
    ]
    print_table(header, runs(sizes or (335, 1000, 3350)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
