"""Every choice of an analysis, in one frozen object."""

from typing import Annotated, Literal

from pydantic import Field

from idcore.dimension.settings import BlockSettings
from idcore.fuse import FUSIONS
from idcore.model.plan import (
    NONE,
    ClinicalWay,
    Extractor,
    Fusion,
    FusionMethod,
    Reduction,
    Selector,
    SizeRule,
)
from idcore.model.settings import EvaluationSettings
from idcore.options import Options
from idcore.reduce import EXTRACTORS, SELECTORS

Some = Field(min_length=1)


class Contest(Options):
    """What a comparison tries: every combination of these."""

    select: Annotated[tuple[Selector, ...], Some] = (*SELECTORS, NONE)
    extract: Annotated[tuple[Extractor, ...], Some] = (*EXTRACTORS, NONE)
    fuse: Annotated[tuple[FusionMethod, ...], Some] = tuple(FUSIONS)
    sizes: Annotated[tuple[SizeRule, ...], Some] = ("blocks",)
    clinical: Annotated[tuple[ClinicalWay, ...], Some] = ("append",)
    view_subsets: bool = False
    protocol: Literal["published", "strict"] = "published"


class Settings(Options):
    blocks: BlockSettings = BlockSettings()
    reduction: Reduction = Reduction()
    view_reductions: dict[str, Reduction] = Field(default_factory=dict)  # exceptions, by view
    fusion: Fusion = Fusion()
    evaluation: EvaluationSettings = EvaluationSettings()
    contest: Contest = Contest()
    subtypes: Annotated[int, Field(ge=2)] | None = None  # None: the suggested number
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0

    def reduction_of(self, view: str) -> Reduction:
        return self.view_reductions.get(view, self.reduction)
