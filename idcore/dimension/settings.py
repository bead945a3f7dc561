"""The choices of block analysis."""

from typing import Annotated, Literal

from pydantic import Field

from idcore.dimension import ESTIMATORS
from idcore.options import Options, one_of


class BlockSettings(Options):
    """How block analysis is done.

    Parameters
    ----------
    estimator : {"twonn", "danco"}
    metric : {"canberra", "euclidean"}
        TwoNN's distance.
    rule : {"steady", "published"}
        How the plateau is found.
    tries : int
        Random blocks of each size.

    Examples
    --------
    >>> idcore.BlockSettings(metric="euclidean")
    BlockSettings(metric='euclidean')
    """

    estimator: Annotated[str, one_of(ESTIMATORS)] = "twonn"
    metric: Literal["canberra", "euclidean"] = "canberra"  # TwoNN's; DANCo is always Euclidean
    rule: Literal["steady", "published"] = "steady"
    tries: Annotated[int, Field(ge=2, le=200)] = 31  # random blocks of each size
