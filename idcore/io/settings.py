"""The answers that a user can give about one file."""

from typing import Literal

from idcore.options import Options

Axis = Literal["rows", "columns"]


class ReadOptions(Options):
    """Whatever is left at None is worked out from the file."""

    samples_in: Axis | None = None
    sheet: str | None = None
    modality: str | None = None
    id_column: str | None = None
    table: str | None = None  # of a folder or archive: a file's name, or a view's
    decimal: Literal[".", ","] | None = None
