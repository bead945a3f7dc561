"""Read one view or one clinical table."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from idcore.errors import IdcoreError
from idcore.io.settings import ReadOptions
from idcore.io.table import Table
from idcore.progress import Progress, silent

DEFAULTS = ReadOptions()


def load_view(
    paths: Path | Sequence[Path],
    options: ReadOptions = DEFAULTS,
    *,
    known_ids: Collection[str] = (),
    compact: bool = False,
    progress: Progress = silent,
) -> Table:
    (path,) = [paths] if isinstance(paths, Path) else paths
    frame = load_clinical(path, options).values
    values = pd.DataFrame(
        frame.to_numpy("float32" if compact else "float64"), frame.index, frame.columns
    )
    return Table(values, path.name, samples_in=options.samples_in or "rows")


def load_clinical(
    path: Path, options: ReadOptions = DEFAULTS, *, known_ids: Collection[str] = ()
) -> Table:
    separator = "," if ".csv" in path.suffixes else "\t"
    try:
        frame = pd.read_csv(path, sep=separator, index_col=0, converters={0: str}, low_memory=False)
    except (OSError, ValueError) as error:
        raise IdcoreError(f"{path.name} cannot be read: {error}") from None
    return Table(frame.T if options.samples_in == "columns" else frame, path.name)


def read_view(path: str | Path, **options: Any) -> pd.DataFrame:
    return load_view(Path(path), ReadOptions(**options)).values


def read_clinical(path: str | Path, **options: Any) -> pd.DataFrame:
    return load_clinical(Path(path), ReadOptions(**options)).values
