"""Counts that come as one file a sample."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from idcore.errors import IdcoreError
from idcore.io.files import STORE_PREFIX, File
from idcore.io.formats import open_sheet
from idcore.io.layouts import COUNTS, TABLE
from idcore.io.limits import check_samples, check_shape
from idcore.io.matrix import Matrix
from idcore.io.names import distinct, repeats_note, some, word
from idcore.progress import Progress, silent

_ENDINGS = re.compile(
    r"([._-]?ReadsPerGene|[._-](gz|txt|tsv|csv|tab|out|sf|results|genes?|raw|counts?|htseq|star"
    r"|featurecounts|rsem|quant|abundance|rna_seq|augmented|mirnas|mirbase\d+|quantification))+$",
    re.IGNORECASE,
)


def sample_name(file: File) -> str:
    """The file's name without the endings that programs add. GEO's start with the accession."""
    accession = re.match(r"GSM\d+", file.name)
    return accession[0] if accession else _ENDINGS.sub("", file.name) or file.name


def merge_samples(
    source: str,
    files: Sequence[File],
    sheets: Sequence[File],
    read: Callable[[File], Matrix],
    progress: Progress,
) -> Matrix:
    """Join the files by feature, a column each."""
    listed = {k: v for file in sheets for k, v in _listing(file).items()}
    check_samples(source, len(files))
    first = None
    features = pd.Index([], dtype=object)
    columns, headers, partial = [], [], []
    for done, file in enumerate(files):
        progress(done / len(files), f"Reading {file.name}")
        matrix = read(file)
        if len(matrix.columns) > 1:
            raise IdcoreError(
                f"{file.name} holds {len(matrix.columns):,} columns of values, so it is not one "
                "sample's counts and cannot be merged with the other files. Give each table "
                "on its own."
            )
        first = first or matrix
        if done and matrix.rows == first.rows:
            positions = np.arange(len(first.rows))
        else:
            own = pd.Index(distinct(matrix.rows)[0], dtype=object)
            if done and not own.isin(features).any():
                raise IdcoreError(
                    f"{file.name} shares no feature with {first.source}: it has {some(own, 3)}. "
                    "Merge only files that were counted against the same annotation."
                )
            features = features.append(own.difference(features, sort=False))
            positions = features.get_indexer(own)
        column = np.full(len(features), np.nan, matrix.values.dtype)
        column[positions] = matrix.values[:, 0]
        columns.append(column)
        headers.append(matrix.columns[0] if matrix.layout is TABLE else "")
        partial.append(len(positions))
        check_shape(source, len(features), len(files))
    assert first is not None
    values = np.full((len(files), len(features)), np.nan, first.values.dtype)
    for row, column in zip(values, columns, strict=True):
        row[: len(column)] = column
    notes = [f"{len(files):,} files were merged, one a sample.", *first.notes]
    notes += repeats_note("feature names", distinct(first.rows)[1])
    if short := [file.name for file, n in zip(files, partial, strict=True) if n < len(features)]:
        notes.append(f"Features that a file lacks are missing for its sample: {some(short)}.")
    padding = [""] * (len(features) - len(first.rows))
    return replace(
        first,
        source=source,
        values=values.T,
        rows=features.tolist(),
        columns=[
            listed.get(f.name, n) for f, n in zip(files, sample_names(files, headers), strict=True)
        ],
        layout=COUNTS if first.layout is TABLE else first.layout,
        symbols=first.symbols and first.symbols + padding,
        flags=first.flags and first.flags + padding,
        notes=notes,
    )


def sample_names(files: Sequence[File], headers: Sequence[str] = ()) -> list[str]:
    """The first of these that tells the files apart: headers, file names, folder names."""
    by_file = [sample_name(file) for file in files]
    folders = [file.path.parent.name for file in files]
    by_folder = ["" if name.startswith(STORE_PREFIX) else name for name in folders]
    for names in (list(headers), by_file, by_folder):
        if all(names) and len(set(names)) == len(files):
            return names
    if len(set(by_file)) == 1:
        raise IdcoreError(
            f"{len(files):,} files are all called {files[0].name}, so nothing says whose they "
            "are. Pack their folders, named after the samples, into one zip file and give that."
        )
    return by_file


def _listing(file: File) -> dict[str, str]:
    """GDC names its files at random, and says whose they are in a sample sheet."""
    with open_sheet(file, None, silent) as opened:
        sheet = opened.sheet
        words = [word(name) for name in sheet.header]
        if not {"filename", "sampleid"} <= set(words):
            raise IdcoreError(f"{file.name} needs the columns 'File Name' and 'Sample ID'.")
        rows = filter(None, (sheet.row(line, len(words)) for line in sheet.lines()))
        name, sample = words.index("filename"), words.index("sampleid")
        return {row[name].strip(): row[sample].split(",")[0].strip() for row in rows}
