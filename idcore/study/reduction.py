"""The stage that reduces each view of the whole cohort, and the sizes that it reduces to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from idcore.dimension.blocks import global_id
from idcore.dimension.result import BlockAnalysis, Estimate
from idcore.dimension.settings import BlockSettings
from idcore.model.features import ViewSamples
from idcore.model.pipeline import ViewRecipe
from idcore.model.plan import NONE, Reduction, Step
from idcore.progress import Progress, silent
from idcore.reduce import EXTRACTORS, STEPS
from idcore.reduce.maps import map_2d
from idcore.reduce.sizes import baseline_size
from idcore.study.stage import Stage
from idcore.study.timing import is_quick, reduction_seconds


@dataclass(frozen=True)
class ReducedView:
    values: pd.DataFrame  # the samples that have the view
    steps: tuple[Step, ...]
    widths: tuple[int, ...]  # columns after cleaning, then after each step
    selected: tuple[str, ...]  # the features that reach the last step, or come out of it
    id_before: Estimate
    id_after: Estimate
    map: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        if len(set(self.widths)) == 1:
            return f"keeps all {self.widths[0]:,} of its features"
        path = " → ".join(f"{width:,}" for width in dict.fromkeys(self.widths))
        return (
            f"shrinks {path}, and its intrinsic dimension goes from "
            f"{self.id_before.id:.0f} to {self.id_after.id:.0f}"
        )


def steps_for(reduction: Reduction, blocks: BlockAnalysis) -> tuple[Step, ...]:
    keep, dimension = blocks.keep, blocks.dimension
    if reduction.size != "blocks":
        dimension = baseline_size(reduction.size, blocks.samples, blocks.features)
        # A baseline sizes the last step; a selection before it still keeps the plateau.
        keep = dimension if reduction.extract == NONE else max(keep, dimension)
    steps = (
        Step(reduction.select, reduction.features or keep),
        Step(reduction.extract, reduction.dimension or dimension),
    )
    return tuple(step for step in steps if step.method != NONE)


class ReductionStage(Stage[dict[str, ReducedView]]):
    name = "reduced"
    title = "Reduction"

    def inputs(self) -> tuple[Any, ...]:
        return tuple((view, self.inputs_of(view)) for view in self.cohort.views)

    def inputs_of(self, view: str) -> tuple[Any, ...]:
        settings = self.settings
        reduction = settings.reduction_of(view)
        return self.study.view_hashes[view], settings.blocks, reduction, settings.seed

    def needs(self) -> list[Stage[Any]]:
        guarino = self.study.guarino
        return [self.study.dimensions, guarino] if guarino.views else [self.study.dimensions]

    def seconds(self) -> float:
        return sum(map(self.seconds_of, self.cohort.views))

    def seconds_of(self, view: str) -> float:
        return reduction_seconds(self.steps(view), self.study.dimensions()[view])

    def steps(self, view: str, progress: Progress = silent) -> tuple[Step, ...]:
        reduction = self.settings.reduction_of(view)
        if reduction.preset == "guarino":
            found = self.study.guarino(progress)[view]
            sizes = map(int, found.steps["features"].iloc[1:])
            return tuple(map(Step, ("filter", "genie", found.chosen), sizes))
        return steps_for(reduction, self.study.dimensions(progress)[view])

    def recipe(self, view: str, progress: Progress = silent) -> ViewRecipe:
        samples, cleaner = ViewSamples.of(self.cohort, view), self.cohort.views[view].cleaner()
        return ViewRecipe(samples, cleaner, self.steps(view, progress), self.settings.seed)

    def compute(self, progress: Progress, show: Any) -> dict[str, ReducedView]:
        tasks = {}
        for name, blocks in self.study.dimensions(progress).items():
            values = self.cohort.views[name].values
            before = Estimate(blocks.global_id, blocks.global_sd)
            arguments = (
                self.recipe(name, progress),
                values.index,
                values.columns,
                before,
                blocks.settings,
            )
            tasks[name] = self.inputs_of(name), arguments
        slow = any(STEPS[step.method].slow_start for name in tasks for step in self.steps(name))
        quick = not slow and is_quick(self.seconds(), len(self.cohort.samples), len(tasks))
        reduced = dict(self.in_workers(_reduce, tasks, progress, "Reducing the views", quick))
        return {name: reduced[name] for name in tasks}


def _reduce(
    recipe: ViewRecipe,
    samples: pd.Index,
    features: pd.Index,
    before: Estimate,
    blocks: BlockSettings,
) -> ReducedView:
    reducer = recipe.reducer()
    x: np.ndarray = reducer.fit_transform(recipe.samples)[recipe.samples.present]
    selected = columns = features[reducer.cleaner.support_]
    widths = [len(selected)]
    for step, transformer in zip(recipe.steps, reducer.transformers, strict=True):
        if step.method not in EXTRACTORS:
            selected = columns = selected[transformer.get_support()]
        else:
            columns = [f"{step.method}_{i + 1}" for i in range(x.shape[1])]
        widths.append(len(columns))
    samples = samples.rename("sample")
    return ReducedView(
        values=pd.DataFrame(x, samples, columns),
        steps=recipe.steps,
        widths=tuple(widths),
        selected=tuple(selected),
        id_before=before,
        id_after=global_id(x, blocks, recipe.seed, jobs=1),
        map=pd.DataFrame(map_2d(x, recipe.seed), samples, ["x", "y"]),
        notes=reducer.notes_,
    )
