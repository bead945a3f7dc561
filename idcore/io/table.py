"""What a reader returns."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd


@dataclass(frozen=True)
class Table:
    """A file's values, a row a sample, with the account of how it was read."""

    values: pd.DataFrame  # IDs and names are text, and repeated ones are made distinct
    source: str = ""  # the file's name, for messages
    layout: str = "table"  # what it was read as, for people
    samples_in: Literal["rows", "columns"] = "rows"  # in the file
    symbols: dict[str, str] = field(default_factory=dict)  # feature -> gene symbol
    flagged: dict[str, str] = field(default_factory=dict)  # feature -> why cleaning drops it
    repeats: dict[str, str] = field(default_factory=dict)  # a repeated sample's name -> its ID
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    modalities: tuple[str, ...] = ()
    part: str | None = None  # the sheet or modality that was read


def describe(layout: str, file_format: str) -> str:
    """A table's `layout`, such as "MaxQuant (Excel)"."""
    return f"{layout} ({file_format})" if file_format else layout
