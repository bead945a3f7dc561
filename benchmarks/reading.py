"""Reading against pandas, and the memory that a raw methylation table takes.

python -m benchmarks.reading [FEATURES]
"""

import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import SHARED, isolated, print_table, timed
from idcore.cohort.build import build_cohort
from idcore.io.read import load_view, read_view

SAMPLES = 335
PROGRAMS = {  # a header, and a row
    "HTSeq": ("", "ENSG{:011d}\t{}\n"),
    "GDC's STAR": (
        "gene_id\tgene_name\tgene_type\tunstranded\tstranded_first\ttpm_unstranded\n",
        "ENSG{0:011d}.5\tG{0}\tprotein_coding\t{1}\t{1}\t{1}.1234\n",
    ),
}


def write_methylation(path: Path, features: int, samples_in: str) -> None:
    """Beta values with four decimals, one in a hundred missing."""
    rng = np.random.default_rng(0)
    spellings = np.array([f"0.{value:04d}" for value in range(10_000)] + ["NA"] * 100, object)
    rows = [f"TCGA-AA-{number:04d}-01" for number in range(SAMPLES)]
    columns = [f"cg{number:08d}" for number in range(features)]
    if samples_in == "columns":
        rows, columns = columns, rows
    with path.open("w") as file:
        print("id", *columns, sep=",", file=file)
        for row in rows:
            print(row, ",".join(rng.choice(spellings, len(columns)).tolist()), sep=",", file=file)


def read_and_cut(path: Path) -> tuple[float, float]:
    """Seconds to read, and to read and cut, as a run does."""
    start = time.perf_counter()
    table = load_view(path, compact=True)
    read = time.perf_counter() - start
    build_cohort({"methylation": table})
    return read, time.perf_counter() - start


def pandas_seconds(path: Path, repeats: int = 1) -> float:
    return timed(partial(pd.read_csv, path, index_col=0), repeats)[0]


def real_file(name: str) -> list[str]:
    path = SHARED / "cohorts" / f"{name}.csv.gz"
    ours, view = timed(partial(read_view, path), 3)
    theirs = pandas_seconds(path, 3)
    shape = f"{view.shape[0]:,} × {view.shape[1]:,}"
    return [name, shape, f"{theirs:.2f} s", f"{ours:.2f} s", f"{theirs / ours:.1f}×"]


def methylation(features: int) -> Iterator[list[str]]:
    """pandas needs many minutes with samples in rows, so both are held to its better time."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "methylation.csv"
        for samples_in in ("columns", "rows"):
            write_methylation(path, features, samples_in)
            if samples_in == "columns":
                theirs, peak = isolated(pandas_seconds, path)
                yield ["pandas, samples in columns", f"{theirs:.1f} s", "", f"{peak:.2f} GB", "1"]
            (read, cut), peak = isolated(read_and_cut, path)
            times = [f"{read:.1f} s", f"{cut:.1f} s"]
            yield [
                f"idcore, samples in {samples_in}",
                *times,
                f"{peak:.2f} GB",
                f"{cut / theirs:.2f}",
            ]


def write_samples(folder: Path, samples: int, program: str) -> list[Path]:
    """Counts of 20,000 genes, one file a sample."""
    rng = np.random.default_rng(0)
    header, row = PROGRAMS[program]
    paths = [folder / f"P{sample:04d}.counts.tsv" for sample in range(samples)]
    texts = [
        header + "".join(map(row.format, range(20_000), rng.poisson(300, 20_000).tolist()))
        for _ in range(20)
    ]
    for sample, path in enumerate(paths):
        path.write_text(texts[sample % len(texts)])
    return paths


def many_files(program: str) -> list[str]:
    """pandas only parses the files, and joins nothing."""
    with tempfile.TemporaryDirectory() as folder:
        paths = write_samples(Path(folder), 1000, program)
        parse = partial(pd.read_table, header="infer" if PROGRAMS[program][0] else None)
        return against(
            f"1,000 files of {program}",
            lambda: [parse(path).shape for path in paths],
            lambda: read_view(folder),
        )


def long_table() -> list[str]:
    pairs = pd.MultiIndex.from_product(
        [[f"P{n:03d}" for n in range(300)], [f"ENSG{n:011d}" for n in range(10_000)]],
        names=["sample", "gene"],
    )
    values = np.random.default_rng(0).normal(size=len(pairs)).round(4)
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame({"value": values}, pairs).to_csv(path := Path(folder) / "long.csv")
        return against(
            "a long table of 3,000,000 rows",
            lambda: pd.read_csv(path).pivot(index="sample", columns="gene", values="value"),
            lambda: read_view(path),
            repeats=5,
        )


def against(
    name: str, theirs: Callable[[], object], ours: Callable[[], object], repeats: int = 1
) -> list[str]:
    """In processor time, since ours may use threads."""
    times = [
        min(timeit.repeat(work, timer=time.process_time, repeat=repeats, number=1))
        for work in (theirs, ours)
    ]
    return [name, *(f"{seconds:.2f} s" for seconds in times), f"{times[0] / times[1]:.1f}×"]


def main(features: int = 450_000) -> None:
    print_table(
        ["View", "Samples × features", "pandas", "read_view", "Speed-up"],
        map(real_file, ["gbm/mrna", "acc/mrna", "blca/cnv", "blca/mrna", "blca/protein"]),
    )
    print_table(
        ["Input", "pandas", "read_view", "Speed-up"], [*map(many_files, PROGRAMS), long_table()]
    )
    print(f"Methylation, {SAMPLES} × {features:,}. Targets: 2 GB, and 1.5 times pandas' time.\n")
    print_table(
        ["Reader", "Read", "Read and cut", "Peak memory", "Of pandas' time"], methylation(features)
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
