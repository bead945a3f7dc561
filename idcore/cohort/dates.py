"""Dates as clinical sheets spell them, or as Excel's day numbers."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from dateutil import parser

from idcore.cohort.codes import without_codes
from idcore.cohort.columns import as_text
from idcore.cohort.settings import DateOrder
from idcore.errors import IdcoreError
from idcore.io.column_names import words

_EXCEL_ZERO = datetime(1899, 12, 30)
_EXCEL_DAYS = (18_000, 62_000)  # 1949 to 2069; nobody is followed for that many days
_NUMBER = re.compile(r"[-+]?\d*\.?\d+")
_EITHER_WAY = re.compile(r"(\d\d?)[-/., ]+(\d\d?)[-/., ]+(\d{4}|\d\d)\b")
# A weekday and a time of day say nothing that is needed, and hide the order of the rest.
_AROUND = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W*|[ t:]\d\d?:\d\d.*", re.IGNORECASE)
# Words, zeros, and the first and last days that programs know all stand for "no date".
_NO_DATE = re.compile(r"[^1-9]*|(.*\D)?(1899|1900|9999)(\D.*)?|19000101|99991231")


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind == "m":
        return False
    cells = date_cells(column).dropna().unique()[:50]
    return sum(_parse(cell, False) is not None for cell in cells) > 0.7 * len(cells)


def like_dates(numbers: pd.Series) -> bool:
    """Whether numbers are too large for durations, as R's day numbers and 25032021 are."""
    dated = re.search(r"\b(date|dt)\b", words(numbers.name))
    return bool(numbers.count() and numbers.min() > (7_000 if dated else 10**6))


def read_dates(table: pd.DataFrame, order: DateOrder) -> pd.DataFrame:
    """Each date as a number of days. All columns share one order of day and month."""
    cells = table.apply(date_cells)
    spellings = sorted({cell for cell in cells.to_numpy().ravel() if isinstance(cell, str)})
    day_first = order == "day_first" or (order == "auto" and _day_comes_first(spellings))
    days = {}
    for cell in spellings:
        if (date := _parse(cell, day_first)) is None:
            sample, column = cells.eq(cell).stack().idxmax()
            raise IdcoreError(
                f'In the clinical table, sample {sample} has "{cell}" in the column {column}, '
                "where a whole date belongs. Write it like 2021-03-25, or leave it blank."
            )
        days[cell] = date.toordinal()
    return cells.apply(lambda column: column.map(days)).astype(float)


def date_cells(column: pd.Series) -> pd.Series:
    """Text, with NaN where there is no date."""

    def bare(cell: str) -> str | float:
        cell = _AROUND.sub("", cell).replace("_", "-")
        return np.nan if _NO_DATE.fullmatch(cell) else cell

    return as_text(without_codes(column)).map(bare, "ignore").astype(object)


def _day_comes_first(spellings: Iterable[str]) -> bool:
    found = [match for cell in spellings if (match := _EITHER_WAY.match(cell))]
    day_first = next((match[0] for match in found if int(match[1]) > 12), None)
    month_first = next((match[0] for match in found if int(match[2]) > 12), None)
    doubtful = next((match[0] for match in found if int(match[1]) != int(match[2])), None)
    if day_first and month_first:
        raise IdcoreError(
            f"Some dates start with the day ({day_first}) and some with the month ({month_first}). "
            "Write them all like 2021-03-25."
        )
    if doubtful and not (day_first or month_first):
        raise IdcoreError(
            f"Does the date {doubtful} start with the day or the month? Say which.",
            "date_order",
            ("day_first", "month_first"),
        )
    return bool(day_first)


def _parse(cell: str, day_first: bool) -> datetime | None:
    """None unless the cell gives a day, a month and a year."""
    if _NUMBER.fullmatch(cell) and not re.fullmatch(r"(19|20)\d{6}", cell):
        number = float(cell)
        return _EXCEL_ZERO + timedelta(number) if _EXCEL_DAYS[0] < number < _EXCEL_DAYS[1] else None
    cell = re.sub("[年月년월] ?", "-", cell).rstrip("日일")
    if either_way := _EITHER_WAY.match(cell):
        cell = "/".join(either_way.groups())
    day_first &= bool(either_way)
    try:
        # The parser fills what a date lacks from its default, so two defaults show the lack.
        one, other = (
            parser.parse(cell, default=default, dayfirst=day_first, ignoretz=True)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    except (ValueError, OverflowError):
        return None
    return one if one == other else None
