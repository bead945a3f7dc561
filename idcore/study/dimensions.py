"""The stages that estimate each view's intrinsic dimension."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from idcore.dimension.blocks import iter_blocks
from idcore.dimension.result import BlockAnalysis
from idcore.dimension.second_opinion import second_opinion
from idcore.progress import Progress, span
from idcore.study.provenance import digest
from idcore.study.stage import Stage

Dimensions = dict[str, BlockAnalysis]


class DimensionStage(Stage[Dimensions]):
    name = "dimensions"
    title = "Block analysis"

    def inputs(self) -> tuple[Any, ...]:
        return self.study.view_hashes, self.settings.blocks, self.settings.seed

    def compute(self, progress: Progress, show: Callable[[Dimensions], None]) -> Dimensions:
        found: Dimensions = {}
        cache, views = self.study.cache, self.cohort.views
        blocks, seed = self.settings.blocks, self.settings.seed
        for position, name in enumerate(views):
            key = digest("blocks", self.study.view_hashes[name], blocks, seed)
            if (cached := cache.get(key)) is not None:
                found[name] = cached
                continue
            view, jobs = self.cohort.cleaned(name), self.study.jobs
            x, samples = view.to_numpy(), view.index.tolist()
            for snapshot in iter_blocks(
                x, blocks, seed, noise_floor=True, jobs=jobs, names=samples
            ):
                found[name] = snapshot
                show(dict(found))
                progress((position + snapshot.fraction) / len(views), f"Blocks of {name}")
            cache.put(key, found[name])
        return found


class SecondOpinionStage(Stage[dict[str, pd.DataFrame]]):
    name = "second_opinions"
    title = "Second opinion"

    def inputs(self) -> tuple[Any, ...]:
        return self.study.view_hashes, self.settings.seed

    def compute(self, progress: Progress, show: Any) -> dict[str, pd.DataFrame]:
        views = list(self.cohort.views)
        return {
            name: second_opinion(
                self.cohort.cleaned(name).to_numpy(),
                self.settings.seed,
                span(progress, position / len(views), (position + 1) / len(views)),
            )
            for position, name in enumerate(views)
        }
