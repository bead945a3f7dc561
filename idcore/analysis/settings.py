"""Every choice of an analysis, in one frozen object."""

from typing import Annotated

from pydantic import Field

from idcore.dimension.settings import BlockSettings
from idcore.options import Options
from idcore.predict.plan import Fusion, Reduction
from idcore.predict.settings import EvaluationSettings


class Settings(Options):
    blocks: BlockSettings = BlockSettings()
    reduction: Reduction = Reduction()
    view_reductions: dict[str, Reduction] = Field(default_factory=dict)  # exceptions, by view
    fusion: Fusion = Fusion()
    evaluation: EvaluationSettings = EvaluationSettings()
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0

    def reduction_of(self, view: str) -> Reduction:
        return self.view_reductions.get(view, self.reduction)
