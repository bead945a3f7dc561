"""How a pipeline's predictions are made and tested."""

from typing import Annotated, Literal

from pydantic import Field

from idcore.model import MODELS
from idcore.options import Options, one_of


class EvaluationSettings(Options):
    protocol: Literal["strict", "published"] = "strict"
    holdouts: int = Field(default=15, ge=1)
    trees: int = Field(default=500, ge=1)
    model: Annotated[str, one_of(MODELS)] = "forest"
    tune: bool = False
    # In the outcome's time unit. None picks a round time from the cohort's follow-up.
    horizon: float | None = Field(default=None, gt=0, allow_inf_nan=False)
