"""The choices about a second cohort. Whatever is left out is worked out from its files."""

from typing import Literal

from pydantic import Field

from idcore.cohort.settings import DateOrder
from idcore.io.settings import NameList
from idcore.options import Options

Platform = Literal["same", "other"]
NONE = "none"  # as a covariate's column, it leaves the covariate out


class ValidationSettings(Options):
    event: str | None = None
    event_value: NameList = ()
    time: NameList = Field(default=(), max_length=2)
    time_unit: Literal["days", "weeks", "months", "years"] | None = None
    start: str | None = None
    date_order: DateOrder = "auto"
    covariates: dict[str, str] = Field(default={})  # the model's covariate -> its column here
    classes: dict[str, str] = Field(default={})  # a value here -> the model's class
    platform: Literal["auto", "same", "other"] = "auto"
    names: dict[str, str] = Field(default={})  # of features, beside the study's own table
    patient: str | None = None
    exclude: NameList = ()
    subset: dict[str, NameList] = Field(default={})
