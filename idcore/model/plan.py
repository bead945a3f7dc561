"""The user's choices of reduction and fusion, and the steps that they come to for a view."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import PositiveInt

from idcore.fuse import FUSIONS, Variant
from idcore.options import Options, one_of
from idcore.reduce import EXTRACTORS, SELECTORS

NONE = "none"

Selector = Annotated[str, one_of([*SELECTORS, NONE])]
Extractor = Annotated[str, one_of([*EXTRACTORS, NONE])]
FusionMethod = Annotated[str, one_of(FUSIONS)]
SizeRule = Literal["blocks", "hd1", "hd2"]
ClinicalWay = Literal["append", "view", "none"]


class Reduction(Options):
    preset: Literal["gliozzo", "guarino"] = "gliozzo"  # Guarino's makes the other choices itself
    select: Selector = "rcur"
    extract: Extractor = "rpca"
    size: SizeRule = "blocks"
    features: PositiveInt | None = None  # the user's own sizes win over `size`
    dimension: PositiveInt | None = None

    @property
    def label(self) -> str:
        if self.preset == "guarino":
            return "Guarino workflow"
        steps = (SELECTORS.get(self.select), EXTRACTORS.get(self.extract))
        return " + ".join(step.label for step in steps if step) or "No reduction"


class Fusion(Options):
    method: FusionMethod = "snf"
    variant: Variant = "full"  # of unsupervised MKL
    views: tuple[str, ...] = ()  # empty: all
    clinical: ClinicalWay = "append"


@dataclass(frozen=True)
class Step:
    """One selector or extractor, and how many columns it leaves."""

    method: str
    size: int
