"""The user's choices of reduction and fusion, and the steps that they come to for a view."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import PositiveInt

from idcore.fuse import FUSIONS, Variant
from idcore.options import Options, one_of
from idcore.reduce import EXTRACTORS, SELECTORS
from idcore.reduce.sizes import baseline_size

if TYPE_CHECKING:
    from idcore.dimension.result import BlockAnalysis

NONE = "none"

SelectorName = Annotated[str, one_of([*SELECTORS, NONE])]
ExtractorName = Annotated[str, one_of([*EXTRACTORS, NONE])]
FusionMethod = Annotated[str, one_of(FUSIONS)]
SizeRule = Literal["blocks", "signal", "hd1", "hd2"]
ClinicalWay = Literal["append", "view", "none"]


class Reduction(Options):
    preset: Literal["gliozzo", "guarino"] = "gliozzo"  # Guarino's makes the other choices itself
    select: SelectorName = "rcur"
    extract: ExtractorName = "rpca"
    size: SizeRule = "blocks"
    features: PositiveInt | None = None  # the user's own sizes win over `size`
    dimension: PositiveInt | None = None

    @property
    def label(self) -> str:
        if self.preset == "guarino":
            return "Guarino workflow"
        steps = (SELECTORS.get(self.select), EXTRACTORS.get(self.extract))
        return " + ".join(step.label for step in steps if step) or "No reduction"


class FusionSettings(Options):
    method: FusionMethod = "snf"
    variant: Variant = "full"  # of unsupervised MKL
    views: tuple[str, ...] = ()  # empty: all
    clinical: ClinicalWay = "append"


@dataclass(frozen=True)
class Step:
    """One selector or extractor, and how many columns it leaves."""

    method: str
    size: int


def steps_for(reduction: Reduction, blocks: "BlockAnalysis") -> tuple[Step, ...]:
    keep, dimension = blocks.keep, blocks.dimension
    if reduction.size == "signal":
        dimension = max(1, blocks.components or 0)
    elif reduction.size != "blocks":
        dimension = baseline_size(reduction.size, blocks.samples, blocks.features)
        # A baseline sizes the last step; a selection before it still keeps the plateau.
        keep = dimension if reduction.extract == NONE else max(keep, dimension)
    steps = (
        Step(reduction.select, reduction.features or keep),
        Step(reduction.extract, reduction.dimension or dimension),
    )
    return tuple(step for step in steps if step.method != NONE)
