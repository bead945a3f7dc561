"""Cut the uveal melanoma cohort to under 3 MB. The outcome is never looked at.

python scripts/cut_real_example.py ../shared/cohorts/uvm real_example
"""

import shutil
import sys
from pathlib import Path

import pandas as pd


def main(source: Path, target: Path) -> None:
    for view in ("cnv", "methylation", "mirna"):
        shutil.copyfile(source / f"{view}.csv.gz", target / f"{view}.csv.gz")
    mrna = pd.read_csv(source / "mrna.csv.gz", index_col=0)
    named, expressed = ~mrna.columns.str.startswith("?"), (mrna == 0).mean() <= 0.5
    mrna.loc[:, named & expressed].to_csv(
        target / "mrna.csv.gz",
        float_format=lambda value: f"{float(f'{value:.3g}'):.10g}",
        compression={"method": "gzip", "mtime": 0},  # no time stamp, so the bytes repeat
        lineterminator="\n",
    )
    clinical = pd.read_csv(source / "clinical.csv", dtype=str).drop(columns="mirna_platform")
    clinical.to_csv(target / "clinical.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
