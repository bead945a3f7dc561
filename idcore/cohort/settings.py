"""The choices that turn tables into a cohort."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from idcore.options import Options

Scale = Literal["counts", "abundance", "as_is"]
Kind = Literal["survival", "classes", "number"]
DateOrder = Literal["auto", "day_first", "month_first"]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda names: (names,) if isinstance(names, str) else names)
]


class CleaningSettings(Options):
    scale: Literal["auto", "counts", "abundance", "as_is"] = "auto"
    zeros: Literal["auto", "missing", "zero"] = "auto"  # what a 0 in the file means
    max_missing: float = Field(default=0.2, ge=0, le=1)  # share of samples
    max_zero: float = Field(default=0.5, ge=0, le=1)  # in counts and abundances only
    max_features: int = Field(default=30_000, ge=1)
    cut_by: Literal["variance", "entropy"] = "variance"
    clip: float | None = Field(default=5.0, gt=0)  # standard deviations


class CohortSettings(Options):
    event: str | None = None
    event_value: str | tuple[str, ...] | None = None
    kind: Literal["auto", "survival", "classes", "number"] = "auto"
    time: Names = Field(default=(), max_length=2)  # or time to death, then follow-up
    start: str | None = None  # where times are dates: the date at which follow-up starts
    date_order: DateOrder = "auto"
    covariates: Names = ()
    patient: str | None = None
    exclude: Names = ()
    subset: dict[str, Names] = Field(default={})  # column -> the values to keep
    batch: str | None = None
    centre_batches: bool = False
    complete_only: bool = False
    keep_normals: bool = False  # normal tissue, known by its barcode, as samples of its own
    cleaning: CleaningSettings = CleaningSettings()
    view_cleaning: dict[str, CleaningSettings] = Field(default={})
