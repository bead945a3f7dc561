"""What a reader returns."""

import json
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
import pandas as pd

_KEY = "idcore"
_CARRIED = ("symbols", "flagged", "repeats", "counts")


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
    counts: bool = False  # whether the layout says that the values count reads

    def to_frame(self) -> pd.DataFrame:
        """The values, with what a cohort needs to know of them in `attrs`.

        It is one JSON string, as pandas deep-copies `attrs` at every step and saves it as JSON.
        """
        frame = self.values.copy(deep=False)
        if known := {name: value for name in _CARRIED if (value := getattr(self, name))}:
            frame.attrs[_KEY] = json.dumps(known)
        return frame

    @classmethod
    def from_frame(cls, values: pd.DataFrame | np.ndarray) -> Self:
        """Undoes `to_frame`, though the frame may have lost samples or features since."""
        known = json.loads(getattr(values, "attrs", {}).get(_KEY, "{}"))
        frame = pd.DataFrame(values, copy=False)
        if flagged := known.get("flagged"):
            known["flagged"] = {name: why for name, why in flagged.items() if name in frame}
        return cls(frame, **known)


def describe(layout: str, file_format: str) -> str:
    """A table's `layout`, such as "MaxQuant (Excel)"."""
    return f"{layout} ({file_format})" if file_format else layout
