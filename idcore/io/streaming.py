"""A few columns of a table with very many rows, without a Python object for each cell."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from idcore.io.files import damaged
from idcore.io.formats import Opened
from idcore.io.limits import MAX_LINE, check_size
from idcore.io.names import tidy
from idcore.io.sheet import Sheet
from idcore.io.stacked import Line
from idcore.progress import Progress

_BLOCK = 2**22  # characters
_LABEL = pa.dictionary(pa.int32(), pa.string())  # holds each distinct text once


def read_columns(
    opened: Opened, labels: Iterable[int], values: Sequence[int], progress: Progress
) -> dict[int, pa.ChunkedArray]:
    """Each as text. The rows are in the file's order, apart from those with too few cells."""
    sheet, columns = opened.sheet, sorted({*labels, *values})
    types = {column: pa.string() if column in values else _LABEL for column in columns}
    if opened.frame is not None:
        typed = (pa.array(opened.frame.iloc[:, column], from_pandas=True) for column in columns)
        parts = [[cells.cast(pa.string()).fill_null("") for cells in typed]]
    elif opened.text is None or sheet.separator == " " or not sheet.head:
        parts = [_split(sheet, sheet.lines(), columns)]
    else:
        with opened.text() as text:
            parts, size = [], 0
            for line, block in _blocks(text, sheet.first_line):
                check_size(sheet.name, size := size + len(block))
                progress(min(size / opened.size, 1), f"Reading {sheet.name}")
                parts += _parse(sheet, line, block, types)
    by_column = zip(columns, zip(*parts, strict=True), strict=True)
    return {c: pa.chunked_array([part.cast(types[c]) for part in own]) for c, own in by_column}


def labels_of(cells: pa.ChunkedArray) -> tuple[np.ndarray, list[str]]:
    """A number for each cell, and the label that each number stands for."""
    encoded = cells.dictionary_encode().combine_chunks()
    bare = tidy(label.strip().strip('"') for label in encoded.dictionary.to_pylist())
    codes, labels = pd.factorize(np.array(bare, object))
    rows = encoded.indices.to_numpy()
    return rows if len(labels) == len(bare) else codes.astype(np.int32)[rows], labels.tolist()


def _blocks(text: IO[str], line: int) -> Iterator[Line]:
    """Whole rows from `line` on, each block with the number of its first line."""
    for _ in islice(text, line - 1):
        pass
    while block := text.read(_BLOCK) + text.readline(MAX_LINE):
        if '"' in block and block.count('"') % 2:  # it may end inside a cell
            for more in islice(text, 100):
                block += more
                if more.count('"') % 2:
                    break
        yield line, block
        line += block.count("\n")


def _parse(
    sheet: Sheet, line: int, block: str, types: dict[int, pa.DataType]
) -> list[list[pa.Array]]:
    ragged: list[Line] = []

    def set_aside(row: csv.InvalidRow) -> str:
        ragged.append((line + row.number - 1, row.text))
        return "skip"

    names = [str(column) for column in range(len(sheet.header))]
    wanted = {names[column]: kind for column, kind in types.items()}
    data = block.encode()
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            csv.ParseOptions(
                delimiter=sheet.separator, newlines_in_values=True, invalid_row_handler=set_aside
            ),
            csv.ConvertOptions(column_types=wanted, include_columns=[*wanted]),
        )
    except pa.ArrowInvalid as error:
        raise damaged(sheet.name, error) from None
    return [[cells.combine_chunks() for cells in table.columns], _split(sheet, ragged, [*types])]


def _split(sheet: Sheet, lines: Iterable[Line], columns: Sequence[int]) -> list[pa.Array]:
    # A last cell that is empty may have lost its tab.
    needed = columns[-1] + (sheet.separator != "\t")
    rows = filter(None, (sheet.row(line, needed) for line in lines if line[1].strip()))
    kept = [[row[column] for column in columns] for row in rows]
    return [pa.array([row[at] for row in kept], pa.string()) for at in range(len(columns))]
