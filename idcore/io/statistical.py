"""The data files of SPSS, Stata and SAS."""

import io
import re

import pandas as pd

from idcore.io.files import damaged
from idcore.io.limits import check_shape
from idcore.io.numbers import is_unanswered

# For each program: how its files start, and the name of its reader in pyreadstat.
_PROGRAMS = {
    "SPSS": (re.compile(rb"\$FL[23]"), "read_sav"),
    "Stata": (re.compile(rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\x00"), "read_dta"),
    "SAS": (re.compile(rb"\x00{12}\xc2\xea\x81\x60"), "read_sas7bdat"),
    "SAS transport": (re.compile(rb"HEADER RECORD\*{7}LIB"), "read_xport"),
}


def statistics_program(start: bytes) -> str | None:
    """The program that wrote a file which starts with these bytes."""
    return next((name for name, (mark, _) in _PROGRAMS.items() if mark.match(start)), None)


def read_statistical(name: str, stream: io.BufferedReader, program: str) -> pd.DataFrame:
    """Labelled codes become their labels, and the codes declared as missing become gaps."""
    import pyreadstat

    read, content = getattr(pyreadstat, _PROGRAMS[program][1]), stream.read()
    try:
        _, about = read(io.BytesIO(content), metadataonly=True)
        check_shape(name, about.number_rows or 0, about.number_columns - 1)
        frame, about = read(io.BytesIO(content))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise damaged(name, error) from None
    for column, labels in about.variable_value_labels.items():
        if column in frame:
            frame[column] = _labelled(frame[column], labels)
    return frame


def _labelled(cells: pd.Series, labels: dict[object, str]) -> pd.Series:
    """A measurement stays a number, though one value has a label such as "90 or older"."""
    values = cells.dropna().drop_duplicates()
    if values.isin(list(labels)).mean() < 0.5:
        labels = {code: label for code, label in labels.items() if is_unanswered(label)}
    return cells.map(lambda cell: labels.get(cell, cell))
