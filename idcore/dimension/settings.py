"""The choices of block analysis."""

from typing import Annotated, Literal

from pydantic import Field

from idcore.dimension import ESTIMATORS
from idcore.options import Options, one_of


class BlockSettings(Options):
    estimator: Annotated[str, one_of(ESTIMATORS)] = "twonn"
    metric: Literal["canberra", "euclidean"] = "canberra"  # TwoNN's; DANCo is always Euclidean
    rule: Literal["steady", "published"] = "steady"
    tries: Annotated[int, Field(ge=2, le=200)] = 31  # random blocks of each size
