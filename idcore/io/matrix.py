"""A view's numbers and labels as they lie in the file, before it is known which are samples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np
import pandas as pd

from idcore.errors import IdcoreError
from idcore.io.columns import Columns, choose_columns, is_text
from idcore.io.formats import Opened
from idcore.io.layouts import GEO, TABLE, Layout, recognise
from idcore.io.limits import check_shape
from idcore.io.names import SYMBOL_HEADER, is_summary, tidy, word
from idcore.io.numbers import BadCell, NumberReader, is_missing, is_word
from idcore.io.settings import ReadOptions
from idcore.io.sheet import Sheet, as_written

_PIECE = 2**22  # characters parsed at a time
_SIMPLE_CELL = re.compile(r'"[^"]*"|[^"]*')


@dataclass
class Matrix:
    source: str
    values: np.ndarray
    rows: list[str]
    columns: list[str]
    layout: Layout = TABLE
    format: str = ""
    corner: str = ""  # the header above the row labels
    symbols: list[str] = field(default_factory=list)  # one a feature, or none
    flags: list[str] = field(default_factory=list)  # likewise
    notes: list[str] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    modalities: tuple[str, ...] = ()
    part: str | None = None
    patients: dict[str, str] = field(default_factory=dict)  # sample -> patient


def read_matrix(
    source: str, opened: Opened, options: ReadOptions, dtype: type[np.floating]
) -> Matrix:
    sheet = opened.sheet
    layout = recognise(sheet)
    columns = choose_columns(sheet, layout, options.id_column)
    values, labels = _typed_values(opened, columns, dtype) or _parsed_values(
        sheet, columns, options.decimal, dtype
    )
    if not len(values):
        advice = "Get the counts from the series' supplementary files" if layout is GEO else None
        raise IdcoreError(
            f"{sheet.name} has a header but no rows of values. {advice or 'Export it again'}."
        )
    _refuse_long(sheet, columns, labels)
    check_shape(sheet.name, *values.shape)
    for column in columns.guessed:
        _check_annotation(sheet, column, labels[column], labels[columns.ids])
    if layout.zero_is_missing:
        values[values == 0] = np.nan
        sheet.notes.append("Zeros mean not measured, and were read as missing.")
    marks = [
        [reason if cell.lower() in ("+", "true", "1") else "" for cell in labels[column]]
        for column, reason in columns.flags.items()
    ]
    return Matrix(
        source,
        values,
        _row_names(sheet, columns, labels),
        columns.names,
        layout,
        opened.format,
        sheet.header[columns.ids],
        symbols=labels[columns.symbols] if columns.symbols not in (None, columns.ids) else [],
        flags=["; ".join(filter(None, reasons)) for reasons in zip(*marks, strict=True)],
        notes=sheet.account(),
        sheets=opened.sheets,
        part=opened.part,
    )


Labels = dict[int | None, list[str]]  # the text columns, by position


def _typed_values(
    opened: Opened, columns: Columns, dtype: type[np.floating]
) -> tuple[np.ndarray, Labels] | None:
    """The numbers of a file that stores them as such, unless a row needs a closer look."""
    if opened.frame is None or opened.sheet.first_line < 2:
        return None
    frame = opened.frame.iloc[opened.sheet.first_line - 2 :]  # its first row is line 2
    numbers = frame.iloc[:, list(columns.values)]
    if not all(map(pd.api.types.is_numeric_dtype, set(numbers.dtypes))):
        return None
    values = numbers.to_numpy(dtype, copy=True, na_value=np.nan)
    labels: Labels = {
        column: tidy(
            "" if pd.isna(cell) else str(as_written(cell)) for cell in frame.iloc[:, column]
        )
        for column in (columns.ids, *columns.annotations)
    }
    usable = not np.isinf(values).any() and not any(map(is_summary, labels[columns.ids]))
    return (values, labels) if usable else None


def _parsed_values(
    sheet: Sheet, columns: Columns, decimal: str | None, dtype: type[np.floating]
) -> tuple[np.ndarray, Labels]:
    reader = NumberReader(sheet.separator, decimal)
    width = len(columns.values)
    kept = [columns.ids, *columns.annotations]
    labels: list[list[str]] = []
    numbers = bytearray()  # grows in place, so the values are never held twice

    def by_column() -> Labels:
        return {column: tidy(map(itemgetter(i), labels)) for i, column in enumerate(kept)}

    for piece in _pieces(_rows(sheet, columns)):
        try:
            numbers += reader.read("".join(text for _, _, text in piece), dtype).data
        except BadCell as bad:
            row, column = divmod(bad.position, width)
            line, cells, _ = piece[row]
            raise IdcoreError(
                f"{sheet.name}, line {line}, row '{cells[columns.ids].strip()}', column "
                f"'{columns.names[column]}': {bad.problem}",
                *(("decimal", (".", ",")) if bad.ambiguous else ()),
            ) from None
        labels += ([cells[column] for column in kept] for _, cells, _ in piece)
        try:
            check_shape(sheet.name, len(labels), width)
        except IdcoreError:
            _refuse_long(sheet, columns, by_column())  # the likelier cause of so many rows
            raise
    return np.frombuffer(numbers, dtype).reshape(-1, width), by_column()


Row = tuple[int, list[str], str]  # line number, the cells with the labels, values one a line


def _rows(sheet: Sheet, columns: Columns) -> Iterator[Row]:
    """Where the values fill the end of each line, they are never split into Python strings."""
    separator, start, width = sheet.separator, columns.values[0], len(columns.values)
    at_end = start > 0 and start + width == len(sheet.header)
    needed = max(columns.ids, columns.values[-1]) + 1
    for line in sheet.lines():
        number, text = line
        cells = text.split(separator, start) if at_end else []
        rest = cells.pop() if len(cells) > start else '"'
        quoted = '"' in text
        if (
            '"' not in rest
            and rest.count(separator) == width - 1
            and len(rest) >= width
            and (not quoted or all(map(_SIMPLE_CELL.fullmatch, cells)))
        ):
            values = rest.replace(separator, "\n")
            cells = [cell.strip('"') for cell in cells] if quoted else cells
        elif row := sheet.row(line, needed):
            cells, values = row, "\n".join([row[column] for column in columns.values])
        else:
            continue
        label = cells[columns.ids].strip()
        blank = not label and all(map(is_missing, values.split("\n"))) and not any(cells[:start])
        if not blank and not sheet.leaves_out(label):
            yield number, cells, values + "\n"


def _pieces(rows: Iterator[Row]) -> Iterator[list[Row]]:
    piece: list[Row] = []
    size = 0
    for row in rows:
        piece.append(row)
        size += len(row[2]) + 20 * len(row[1])
        if size > _PIECE:
            yield piece
            piece, size = [], 0
    if piece:
        yield piece


def _refuse_long(sheet: Sheet, columns: Columns, labels: Labels) -> None:
    """A long table has a row for most pairs of a sample and a feature, and few other numbers."""
    ids = labels[columns.ids]
    fewest = 2 if len(columns.values) == 1 else 5  # a narrow panel may be measured at a few visits
    for column in columns.annotations if len(columns.values) <= 3 else ():
        counts = len(set(ids)), len(set(labels[column]))
        if min(counts) >= fewest and 1.5 * max(counts) <= len(ids):
            pairs = len(set(zip(ids, labels[column], strict=True)))
            if pairs > max(0.9 * len(ids), 0.3 * counts[0] * counts[1]):
                raise IdcoreError(
                    f"{sheet.name} is a long table, with a row for each pair of "
                    f"'{sheet.header[columns.ids]}' and '{sheet.header[column]}'. Pivot it to a "
                    "row for each sample and a column for each feature, with Excel's PivotTable, "
                    "pivot_wider in R or pivot in pandas."
                )


def _check_annotation(sheet: Sheet, column: int, cells: list[str], ids: list[str]) -> None:
    """A column that began like an annotation must not turn out to hold values."""
    if all(map(is_missing, set(cells))) or is_text(cells):
        return
    if not sheet.header[column]:
        raise IdcoreError(f"Column {column + 1} of {sheet.name} has no name. Give it one.")
    row = next((position for position, cell in enumerate(cells) if is_word(cell)), 0)
    raise IdcoreError(
        f"{sheet.name}, row '{ids[row]}', column '{sheet.header[column]}': "
        + BadCell(cells[row], 0).problem
    )


def _row_names(sheet: Sheet, columns: Columns, labels: Labels) -> list[str]:
    """A gene without a symbol goes by the ID beside it."""
    names = labels[columns.ids]
    spare = [column for column in columns.annotations if column > columns.ids]
    if spare and SYMBOL_HEADER.fullmatch(word(sheet.header[columns.ids])):
        pairs = zip(names, labels[spare[0]], strict=True)
        return [other if is_missing(name) and other else name for name, other in pairs]
    return names
