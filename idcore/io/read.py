"""Read one view or one clinical table."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from idcore.errors import IdcoreError
from idcore.io.annotated import open_observations, read_annotated
from idcore.io.clinical import read_table
from idcore.io.files import File, open_files
from idcore.io.formats import is_hdf5, open_sheet
from idcore.io.limits import check_samples
from idcore.io.matrix import Matrix, read_matrix
from idcore.io.merge import merge_samples, sample_name
from idcore.io.names import dates_among, distinct, repeats_note, some
from idcore.io.numbers import is_missing
from idcore.io.orientation import samples_axis
from idcore.io.settings import ReadOptions
from idcore.io.table import Table, describe
from idcore.progress import Progress, silent

DEFAULTS = ReadOptions()

PathLike = str | os.PathLike[str]

_SYMBOL_AND_ID = re.compile(r"^(([A-Za-z][^|\n]*)\|\d+)$", re.MULTILINE)  # as in TP53|7157


def read_view(path: PathLike | Sequence[PathLike], **options: Any) -> pd.DataFrame:
    """A view as samples × features, with the file's own values and every feature.

    Several paths, or an archive, are merged as one file a sample. The options are
    `samples_in`, `sheet`, `modality`, `id_column` and `decimal`.
    """
    paths = [path] if isinstance(path, str | os.PathLike) else path
    return load_view([Path(each) for each in paths], ReadOptions(**options)).to_frame()


def read_clinical(path: PathLike, **options: Any) -> pd.DataFrame:
    """A clinical table indexed by sample. The options are those of `read_view`."""
    return load_clinical(Path(path), ReadOptions(**options)).to_frame()


def load_view(
    paths: Path | Sequence[Path],
    options: ReadOptions = DEFAULTS,
    *,
    compact: bool = False,
    progress: Progress = silent,
) -> Table:
    """A view with the account of its reading. `compact` gives float32."""
    return orient(load_matrix(paths, options, compact, progress), options, ())


def load_clinical(
    path: Path, options: ReadOptions = DEFAULTS, *, known_ids: Collection[str] = ()
) -> Table:
    with open_files([path]) as files:
        named = [file for file in files if "clinical" in file.name.lower()]
        if len(files) > 1 and len(named) != 1:
            raise IdcoreError(
                f"{path.name} holds several files: {some(file.name for file in files)}. "
                "Unpack it and give the clinical table on its own."
            )
        (file,) = named or files
        if is_hdf5(file):
            opened = open_observations(file, options.modality)
            return read_table(path.name, opened, options.replace(samples_in="rows"), known_ids)
        with open_sheet(file, options.sheet, silent) as opened:
            return read_table(path.name, opened, options, known_ids)


def load_matrix(
    paths: Path | Sequence[Path], options: ReadOptions, compact: bool, progress: Progress
) -> Matrix:
    paths = [paths] if isinstance(paths, Path) else paths
    dtype = np.float32 if compact else np.float64

    def read(file: File, progress: Progress = silent) -> Matrix:
        if is_hdf5(file):
            return read_annotated(file, options.modality, dtype)
        with open_sheet(file, options.sheet, progress) as opened:
            return read_matrix(file.name, opened, options, dtype)

    with open_files(paths) as files:
        source = paths[0].name + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
        if len(files) > 1:
            return merge_samples(source, files, read, progress)
        matrix = read(files[0], progress)
        if matrix.layout.one_sample and len(matrix.columns) == 1:
            matrix = replace(matrix, columns=[sample_name(files[0])])
        return replace(matrix, source=source)


def orient(matrix: Matrix, options: ReadOptions, known_ids: Collection[str]) -> Table:
    """Turn the matrix so that its rows are samples, and give everything a name of its own."""
    axis = options.samples_in or samples_axis(matrix, known_ids)
    if axis is None:
        raise IdcoreError(
            f"Are the samples of {matrix.source} its {len(matrix.rows):,} rows "
            f"({some(matrix.rows[:3])}) or its {len(matrix.columns):,} columns "
            f"({some(matrix.columns[:3])})? Say which.",
            "samples_in",
            ("rows", "columns"),
        )
    values, samples, features = matrix.values, matrix.rows, matrix.columns
    if axis == "columns":
        values, samples, features = values.T, features, samples
    check_samples(matrix.source, len(samples))
    if "" in samples:
        raise IdcoreError(
            f"Sample {samples.index('') + 1} in the {axis} of {matrix.source} has no ID. "
            "Give it one, or remove it."
        )
    samples, repeats = distinct(samples)
    notes = matrix.notes + repeats_note("sample IDs", repeats)
    if dates := dates_among(features):
        notes.append(
            "Some feature names look like dates, which Excel makes of genes such as SEPT2 and "
            f"MARCH1. They were kept as they are: {some(dates)}."
        )
    features, renamed = distinct([name or "unnamed" for name in features])
    symbols = dict(_SYMBOL_AND_ID.findall("\n".join(name for name in features if "|" in name)))
    # What lies beside the features says nothing once the user has flipped the table.
    beside = axis == (matrix.layout.samples_in or "columns")
    if beside:
        pairs = zip(features, matrix.symbols, strict=False)
        symbols |= {name: symbol for name, symbol in pairs if not is_missing(symbol)}
    return Table(
        pd.DataFrame(values, pd.Index(samples, name="sample"), features, copy=False),
        matrix.source,
        describe(matrix.layout.name, matrix.format),
        axis,
        symbols,
        {name: why for name, why in zip(features, matrix.flags, strict=False) if why and beside},
        repeats,
        tuple(notes + repeats_note("feature names", renamed)),
        matrix.sheets,
        matrix.modalities,
        matrix.part,
        matrix.layout.counts,
    )
