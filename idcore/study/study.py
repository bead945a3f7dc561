"""A cohort with its settings, and every result that follows from them."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Self

from idcore.cohort.cohort import Cohort
from idcore.errors import IdcoreError
from idcore.study.cache import Cache
from idcore.study.comparison import ComparisonStage
from idcore.study.dimensions import DimensionStage, SecondOpinionStage
from idcore.study.evaluation import EvaluationStage
from idcore.study.explanation import RankingStage, SubtypeStage, WorthStage
from idcore.study.fusion import FusionStage
from idcore.study.guarino import GuarinoStage
from idcore.study.origins import Origins
from idcore.study.provenance import digest, versions
from idcore.study.reduction import ReductionStage
from idcore.study.settings import Settings
from idcore.study.stage import Stage

DEFAULTS = Settings()


class Study:
    """Each stage is an attribute: `study.evaluation()` runs it, and whatever it builds on."""

    def __init__(
        self,
        cohort: Cohort,
        settings: Settings = DEFAULTS,
        *,
        jobs: int | None = None,
        cluster: str | None = None,
        cache: Cache | None = None,
        origins: Origins | None = None,
    ):
        self.cohort = cohort
        self.origins = origins
        self.jobs = jobs
        self.cluster = cluster
        self.cache = cache or Cache()
        self.versions = versions()  # an opened project keeps those that made its results
        self.results: dict[str, Any] = {}  # by stage key
        # The data is hashed once, here, so that looking a result up is free.
        self.view_hashes = {
            name: digest(cohort.samples, view.values, view.scale, view.cleaning, cohort.batch)
            for name, view in cohort.views.items()
        }
        # As one text, which hashes far faster than its items.
        self.symbols_hash = digest(repr([view.symbols for view in cohort.views.values()]))
        self.covariates_hash = digest(cohort.covariates)
        self.outcome_hash = digest(cohort.outcome, cohort.groups)
        self.clinical_hash = digest(cohort.clinical, cohort.settings, cohort.outcome)
        self._configure(settings)

    def with_settings(self, settings: Settings) -> Self:
        """The same cohort under other settings, keeping every result that they leave valid."""
        study = copy(self)
        study._configure(settings)
        return study

    @property
    def stages(self) -> Mapping[str, Stage[Any]]:
        return {stage.name: stage for stage in vars(self).values() if isinstance(stage, Stage)}

    def _configure(self, settings: Settings) -> None:
        views = self.cohort.views
        for name in (*settings.view_reductions, *settings.fusion.views):
            if name not in views:
                raise IdcoreError(f"There is no view {name!r}. The views are: {', '.join(views)}.")
        self.settings = settings
        self.fused_views = sorted(set(settings.fusion.views or views))
        self.dimensions = DimensionStage(self)
        self.second_opinions = SecondOpinionStage(self)
        self.guarino = GuarinoStage(self)
        self.reduced = ReductionStage(self)
        self.fused = FusionStage(self)
        self.evaluation = EvaluationStage(self)
        self.ranking = RankingStage(self)
        self.worth = WorthStage(self)
        self.subtypes = SubtypeStage(self)
        self.comparison = ComparisonStage(self)
