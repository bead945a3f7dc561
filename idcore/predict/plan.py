"""The user's choices of reduction and fusion, and the steps that they come to for a view."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import PositiveInt

from idcore.fuse import FUSIONS
from idcore.options import Options, one_of
from idcore.reduce import EXTRACTORS, SELECTORS

NONE = "none"


class Reduction(Options):
    select: Annotated[str, one_of([*SELECTORS, NONE])] = "rcur"
    extract: Annotated[str, one_of([*EXTRACTORS, NONE])] = "rpca"
    size: Literal["blocks", "hd1", "hd2"] = "blocks"
    features: PositiveInt | None = None  # the user's own sizes win over `size`
    dimension: PositiveInt | None = None

    @property
    def label(self) -> str:
        steps = (SELECTORS.get(self.select), EXTRACTORS.get(self.extract))
        return " + ".join(step.label for step in steps if step) or "no reduction"


class Fusion(Options):
    method: Annotated[str, one_of(FUSIONS)] = "snf"
    variant: Literal["full", "sparse", "statis"] = "full"  # of unsupervised MKL
    views: tuple[str, ...] = ()  # empty: all
    clinical: Literal["append", "view", "none"] = "append"


@dataclass(frozen=True)
class Step:
    """One selector or extractor, and how many columns it leaves."""

    method: str
    size: int
