"""A view's signal dimension, and what is said about it."""

from dataclasses import dataclass

import pandas as pd

from idcore.dimension.wording import alike
from idcore.wording import counted

WELL_UNDER = 0.2  # of the components are bends before a view is called curved


@dataclass(frozen=True)
class Signal:
    """The independent patterns that the samples show above noise, and where they come from."""

    id: int
    interval: tuple[int, int]
    components: int  # principal components above the noise
    groups: int  # of samples, with empty space between them
    bends: int  # components that only trace the curvature of the others
    spectrum: pd.DataFrame  # component, share: of the variance
    scores: pd.DataFrame  # on those above the noise, by row of the view; copies are left out
    level: float  # the share that a component must exceed
    by_samples: pd.DataFrame  # samples, id, low, high: the mean and range over subsamples

    @property
    def at_half(self) -> float:
        """What half of the samples show; NaN if they are too few."""
        ids = self.by_samples.set_index("samples")["id"]
        return float(ids.get(round(ids.index[-1] / 2), float("nan")))

    @property
    def levelled(self) -> bool | None:
        """Whether half of the samples show nearly as much; None if they are too few to tell."""
        if pd.isna(self.at_half):
            return None
        return self.at_half >= self.id or alike(self.at_half, self.id)

    @property
    def curved(self) -> bool:
        return self.bends >= WELL_UNDER * self.components > 0

    @property
    def summary(self) -> str:
        """The finding, to follow the view's name."""
        if not self.id:
            return "shows no structure: no pattern stands above its noise"
        low, high = self.interval
        interval = f" ({low:,} to {high:,})" if low < high else ""
        patterns = "one pattern" if self.id == 1 else "independent patterns"
        return (
            f"has about {counted(self.id, 'dimension')}{interval}: {patterns} that its samples "
            "show above noise"
        )

    @property
    def origin(self) -> str:
        """From the components to the dimension."""
        verb = "stands" if self.components == 1 else "stand"
        said = f"{counted(self.components, 'principal component')} {verb} above the noise."
        if self.groups > 1:
            said += (
                f" The samples fall into {self.groups} separate groups, such as subtypes or "
                "batches, and the steps between groups are not counted as dimensions."
            )
        if self.curved:
            said += " The view is curved: some components only trace the bends of the others."
        elif self.bends:
            follow = "follows" if self.bends == 1 else "follow"
            said += f" Of the components, {self.bends:,} {follow} from the others."
        return said

    @property
    def growth(self) -> str:
        """Whether more samples would show more."""
        if self.levelled is None:
            return "There are too few samples to tell whether more would show more."
        if not self.id:
            return "More samples might show patterns that are too weak for these."
        half = f"{round(self.at_half, 1):g}"
        if self.at_half > self.id and not alike(self.at_half, self.id):
            return (
                f"The dimension is not rising: half of the samples show {half}, as fewer samples "
                "can hide groups and bends."
            )
        if self.levelled:
            return f"The dimension has levelled off: half of the samples already show {half}."
        return (
            f"The dimension is still rising: half of the samples show {half}, so more samples "
            "would probably show more."
        )
