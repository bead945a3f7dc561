"""The cells of a workbook or a frame, written as the text that a Sheet reads."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd


def as_written(cell: Any) -> Any:
    """A typed file may store the ID 17 as the number 17.0, and an empty cell as NaN."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell if cell == cell else ""
    return "" if cell is None or cell is pd.NA else cell


def csv_lines(rows: Iterable[Iterable[Any]], separator: str) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator)
    for row in rows:
        writer.writerow(map(as_written, row))
        yield " ".join(buffer.getvalue().splitlines())
        buffer.seek(0)
        buffer.truncate()
