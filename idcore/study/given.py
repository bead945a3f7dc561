"""What every stage is given: the data, its hashes, the settings and the workers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from idcore.cohort.cohort import Cohort
from idcore.errors import IdcoreError
from idcore.study.provenance import digest
from idcore.study.settings import Settings
from idcore.study.workers import Workers


@dataclass(frozen=True)
class Hashes:
    """The data is hashed once, so that looking a result up is free."""

    views: dict[str, str]
    symbols: str
    covariates: str
    outcome: str  # with the patients and the technical factors that it is tested beside
    clinical: str

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        batch = cohort.batch_effect and (cohort.batch_effect.column, cohort.batch_effect.labels)
        return cls(
            views={
                name: digest(cohort.samples, view.values, view.scale, view.cleaning, cohort.batch)
                for name, view in cohort.views.items()
            },
            # As one text, which hashes far faster than its items.
            symbols=digest(repr([view.symbols for view in cohort.views.values()])),
            covariates=digest(cohort.covariates),
            outcome=digest(cohort.outcome, cohort.groups, cohort.presence, batch),
            clinical=digest(cohort.clinical, cohort.settings, cohort.outcome),
        )


@dataclass(frozen=True)
class Given:
    cohort: Cohort
    hashes: Hashes
    settings: Settings
    workers: Workers
    project: str = ""  # the hash of the project file whose results the study started from

    def __post_init__(self) -> None:
        views = self.cohort.views
        for name in (*self.settings.view_reductions, *self.settings.fusion.views):
            if name not in views:
                raise IdcoreError(f"There is no view {name!r}. The views are: {', '.join(views)}.")

    @property
    def fused_views(self) -> list[str]:
        return sorted(set(self.settings.fusion.views or self.cohort.views))

    @cached_property
    def fused_cohort(self) -> Cohort:
        """The samples that have at least one of the fused views."""
        return self.cohort.subset(self.cohort.presence[self.fused_views].any(axis=1).to_numpy())

    @cached_property
    def patients_key(self) -> str:
        """Equal for the same patients and outcome, whatever else is chosen."""
        return digest(self.cohort.samples, self.cohort.outcome and self.cohort.outcome.label)
