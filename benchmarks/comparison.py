"""The default comparison of blca, against its fits alone: `python -m benchmarks.comparison`."""

import tempfile
import time
from pathlib import Path

import idcore
from benchmarks.cohorts import views_in
from benchmarks.measure import SHARED, isolated, print_table
from idcore import demo
from idcore.parallel import in_processes, worker_count
from idcore.study import workers
from idcore.study.cache import Cache

FOLDER = SHARED / "cohorts" / "blca"


def compare() -> list[str]:
    """Every task of a comparison is one fit, so the workers' busy time is the fits' time."""
    fitting, most = [], []

    def clocked(function, *arguments):  # nested, so that workers get it by value
        begun = time.perf_counter()
        result = function(*arguments)
        return time.perf_counter() - begun, result

    def in_clocked_processes(function, tasks, *options):
        tasks = [(function, *task) for task in tasks]
        for position, (taken, result) in in_processes(clocked, tasks, *options):
            fitting.append(taken)
            yield position, result

    def note(partial) -> None:
        if partial.scores["pipeline"].nunique() > len(partial.candidates) / 2 + 1:
            most.append(time.perf_counter() - start)

    workers.in_processes = in_clocked_processes
    start = time.perf_counter()
    views = {name: idcore.read_view(path) for name, path in views_in(FOLDER).items()}
    cohort = idcore.build_cohort(
        views, idcore.read_clinical(FOLDER / "clinical.csv"), demo.SETTINGS
    )
    with tempfile.TemporaryDirectory() as folder:
        found = idcore.Study(cohort, cache=Cache(Path(folder))).comparison(show=note)
    whole, fits = time.perf_counter() - start, sum(fitting) / worker_count(None)
    print(found.summary, f"Failures: {found.failures}\n")
    return [f"{most[0]:.0f} s", f"{whole:.0f} s", f"{fits:.0f} s", f"{whole / fits:.2f}"]


def main() -> None:
    row, peak = isolated(compare)
    header = ["Most pipelines scored", "Finished", "The fits alone", "Ratio", "Peak memory"]
    print_table(header, [[*row, f"{peak:.1f} GB"]])


if __name__ == "__main__":
    main()
