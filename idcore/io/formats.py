"""Text, workbooks and Parquet, each opened as a Sheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

import charset_normalizer
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from idcore.errors import IdcoreError
from idcore.io.files import File, damaged
from idcore.io.limits import MAX_LINE, check_shape, check_size, check_text
from idcore.io.names import some
from idcore.io.numbers import is_number
from idcore.io.sheet import Sheet
from idcore.io.statistical import read_statistical, statistics_program
from idcore.progress import Progress

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FRONT_PAGE = re.compile(
    r"\W*(index|read ?me|(table of )?contents|legends?|descriptions?|notes?|cover|about|info"
    r"|(data )?dictionary|key)\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Opened:
    sheet: Sheet
    format: str = ""  # for people; empty for text
    sheets: tuple[str, ...] = ()
    part: str | None = None
    frame: pd.DataFrame | None = None  # the sheet's rows, where the file stores them typed


def is_hdf5(file: File) -> bool:
    with file.open(8) as stream:
        return stream.peek().startswith(b"\x89HDF")


@contextmanager
def open_sheet(file: File, choice: str | None, progress: Progress) -> Iterator[Opened]:
    with file.open() as stream:
        start = stream.peek()
        if start.startswith(_WORKBOOK):
            yield _open_workbook(file.name, stream, choice)
        elif start.startswith(b"PAR1"):
            frame = _read_parquet(file.name, stream)
            yield Opened(frame_sheet(file.name, frame), "Parquet", frame=frame)
        elif program := statistics_program(start):
            frame = read_statistical(file.name, stream, program)
            yield Opened(frame_sheet(file.name, frame), program)
        else:
            yield Opened(Sheet(file.name, _text_lines(file, stream, progress)))


def _text_lines(file: File, stream: io.BufferedReader, progress: Progress) -> Iterator[str]:
    start = stream.peek()
    if len(start) > 2**20:  # it may end inside a character
        end = start.rfind(b"\n")
        start = start[: end + end % 2] or start  # UTF-16 needs an even length
    # Tables are no prose: any encoding that fits will do, and cp1252 fits nearly everything.
    matches = charset_normalizer.from_bytes(start, cp_isolation=_ENCODINGS, threshold=100)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or len(re.findall(r"[\0-\x08]", str(match)[:1000])) > 5:
        raise IdcoreError(
            f"{file.name} is not a table that can be read. Save it as CSV or TSV (in UTF-8), "
            "Excel, Parquet, .h5ad or .h5mu."
        )
    text = io.TextIOWrapper(stream, match.encoding.replace("utf_8", "utf_8_sig"))
    del start, matches, match
    size = reported = 0
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE), "")):
        size += len(line)
        if size > reported + 2**20:
            reported = size
            check_size(file.name, size)
            check_text(file.name, number, len(line))
            progress(min(size / file.size, 1), f"Reading {file.name}")
        yield line.rstrip("\n")


def as_written(cell: Any) -> Any:
    """A typed file may store the ID 17 as the number 17.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _csv_lines(rows: Iterable[Iterable[Any]], separator: str) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator)
    for row in rows:
        writer.writerow(map(as_written, row))
        yield " ".join(buffer.getvalue().splitlines())
        buffer.seek(0)
        buffer.truncate()


def frame_sheet(name: str, frame: pd.DataFrame) -> Sheet:
    def rows() -> Iterator[Iterable[Any]]:
        yield frame.columns
        step = max(1, 10**6 // max(frame.shape[1], 1))
        for start in range(0, len(frame), step):
            yield from frame.iloc[start : start + step].to_numpy(object)

    return Sheet(name, _csv_lines(rows(), ","), ",")


def _read_parquet(name: str, stream: io.BufferedReader) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        source = parquet.ParquetFile(stream)
        about = source.metadata
        check_shape(name, about.num_rows, about.num_columns - 1)
        groups = map(about.row_group, range(about.num_row_groups))
        check_size(name, sum(group.total_byte_size for group in groups))
        frame = source.read().to_pandas()
    except pa.ArrowException as error:
        raise damaged(name, error) from None
    return frame.reset_index(names=[n or "" for n in frame.index.names], allow_duplicates=True)


def _open_workbook(name: str, stream: io.BufferedReader, choice: str | None) -> Opened:
    try:
        workbook = CalamineWorkbook.from_filelike(stream)
        sheets = tuple(workbook.sheet_names)
        if choice is not None and choice not in sheets:
            raise IdcoreError(
                f"{name} has no sheet '{choice}'. Choose one of {some(sheets)}.", "sheet", sheets
            )
        best: tuple[int, str, list[list[Any]]] = (-1, "", [])
        for title in sheets if choice is None else [choice]:
            found = workbook.get_sheet_by_name(title, load_merged_cells=False)
            rows = found.to_python(skip_empty_area=False, preserve_errors=True)
            best = max(best, (_promise(title, rows), title, rows), key=itemgetter(0))
            if best[0] == 3:
                break
    except CalamineError as error:
        raise damaged(name, error) from None
    _, title, rows = best
    # Tables often start a column or two in.
    margin = min((next(i for i, c in enumerate(r) if c != "") for r in rows if any(r)), default=0)
    # Commas between cells vouch for decimal points, which numbers typed as text may not have.
    typed = any(isinstance(c, str) and is_number(c) for row in rows[1:100] for c in row[1:100])
    separator = "\t" if typed else ","
    lines = _csv_lines((row[margin:] for row in rows), separator)
    return Opened(Sheet(f"{name} (sheet {title})", lines, separator), "Excel", sheets, title)


def _promise(title: str, rows: Sequence[Sequence[Any]]) -> int:
    """From 0 for an empty sheet to 3 for one that surely holds data."""
    filled = ([str(cell) for cell in row[:200] if cell != ""] for row in rows[:200])
    table = [row for row in filled if len(row) > 1]
    if len(table) < 2:
        return 0
    if _FRONT_PAGE.fullmatch(title):
        return 1
    numeric = sum(any(map(is_number, row[1:])) for row in table)
    return 3 if 2 * numeric >= len(table) > 2 or (len(table) > 20 and len(table[-1]) > 2) else 2
