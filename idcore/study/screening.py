"""Features for many pipelines at once, with each step that they share computed once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from idcore.errors import IdcoreError
from idcore.evaluate.candidates import Candidate
from idcore.evaluate.holdouts import Holdout
from idcore.model.features import ViewFuser, ViewSamples, learn_cleaning, unused_view
from idcore.model.pipeline import FusedSplit, Pipeline, Prefused, ReducedSplit
from idcore.model.plan import Fusion, Step
from idcore.progress import Progress, span
from idcore.reduce import SELECTORS
from idcore.reduce.base import build_step
from idcore.study.provenance import digest
from idcore.study.reduction import steps_for
from idcore.study.stage import Stage

Node = tuple[str, tuple[Step, ...]]  # a view, cleaned and then taken through some steps
Parts = tuple[np.ndarray, np.ndarray]  # the samples that have the view; no columns if it is unused


@dataclass(frozen=True)
class Failure:
    reason: str


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    """One pipeline's failure is a result, so that the others go on."""
    if failure := next((given for given in arguments if isinstance(given, Failure)), None):
        return failure
    try:
        return function(*arguments)
    except MemoryError:
        raise  # it says nothing about the pipeline, and must not be remembered
    except IdcoreError as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


class Screen:
    """Learns from `part.train` and places `part.test`, which is empty if all samples train."""

    def __init__(self, stage: Stage[Any], part: Holdout):
        self.stage, self.study, self.part = stage, stage.study, part
        self.seed = stage.settings.seed
        self.samples = {view: ViewSamples.of(stage.cohort, view) for view in stage.cohort.views}
        self.nodes: dict[Node, Parts | Failure] = {}

    def nodes_of(self, candidate: Candidate) -> list[Node]:
        """A selection that keeps every feature is no step, so pipelines can turn out the same."""
        dimensions, nodes = self.study.dimensions(), []
        for view in candidate.fusion.views or dimensions:
            blocks = dimensions[view]
            steps = steps_for(candidate.reduction, blocks)
            kept = [s for s in steps if s.method not in SELECTORS or s.size < blocks.features]
            nodes.append((view, tuple(kept)))
        return nodes

    def key_of(self, candidate: Candidate) -> str:
        nodes = [self._inputs(node) for node in self.nodes_of(candidate)]
        return digest(nodes, candidate.fusion, self.study.covariates_hash)

    def fused(
        self, candidates: Mapping[str, Candidate], progress: Progress
    ) -> dict[str, FusedSplit | Prefused | Failure]:
        """Each candidate's features, under the name that it was given."""
        wanted = {node for candidate in candidates.values() for node in self.nodes_of(candidate)}
        self._reduce(wanted, span(progress, 0, 0.5))
        tasks = {}
        for name, candidate in candidates.items():
            arguments = self._reduced(candidate), self.stage.cohort.covariates, candidate.fusion
            tasks[name] = self.key_of(candidate), (_fuse, *arguments, self.part, self.seed)
        return dict(self.stage.in_workers(attempt, tasks, span(progress, 0.5, 1), "Fusing"))

    def _inputs(self, node: Node) -> tuple[Any, ...]:
        view, steps = node
        return self.study.view_hashes[view], steps, self.seed, self.part.train, self.part.test

    def _reduce(self, wanted: set[Node], progress: Progress) -> None:
        for depth, message in enumerate(("Cleaning", "Reducing", "Reducing further")):
            level = {(view, steps[:depth]) for view, steps in wanted if len(steps) >= depth}
            new = sorted(level - self.nodes.keys(), key=str)
            tasks = {node: (self._inputs(node), self._task(*node)) for node in new}
            stretch = span(progress, depth / 3, (depth + 1) / 3)
            self.nodes.update(self.stage.in_workers(attempt, tasks, stretch, message))

    def _task(self, view: str, steps: tuple[Step, ...]) -> tuple[Any, ...]:
        if steps:
            return _step, self.nodes[view, steps[:-1]], steps[-1], self.seed
        return _clean, self.stage.cohort.views[view].cleaner(), *self._parts(view)

    def _parts(self, view: str) -> tuple[ViewSamples, ViewSamples]:
        return self.samples[view].take(self.part.train), self.samples[view].take(self.part.test)

    def _reduced(self, candidate: Candidate) -> ReducedSplit | Failure:
        reduced = ReducedSplit({}, {})
        for view, steps in self.nodes_of(candidate):
            if isinstance(node := self.nodes[view, steps], Failure):
                return Failure(f"{view}: {node.reason}")
            train, test = self._parts(view)
            reduced.train[view], reduced.test[view] = (
                part.spread(x) if x.shape[1] else unused_view(part)
                for part, x in zip((train, test), node, strict=True)
            )
        return reduced


def _clean(cleaner: Any, train: ViewSamples, test: ViewSamples) -> Parts:
    if (x := learn_cleaning(cleaner, train)) is None:
        return np.empty((0, 0)), np.empty((0, 0))
    return x, cleaner.transform(**test.measured()) if test.present.any() else x[:0]


def _step(parts: Parts, step: Step, seed: int) -> Parts:
    if not parts[0].size:
        return parts
    transformer = build_step(step.method, step.size, seed)
    x = transformer.fit_transform(parts[0])
    return x, transformer.transform(parts[1]) if len(parts[1]) else x[:0]


def _fuse(
    reduced: ReducedSplit, covariates: pd.DataFrame, fusion: Fusion, part: Holdout, seed: int
) -> FusedSplit | Prefused:
    """The reduced views are left out of the features: the forest does not read them."""
    if len(part.test):
        split = Pipeline({}, covariates, fusion, seed).fuse(reduced, part)
        return FusedSplit(replace(split.train, reduced={}), replace(split.test, reduced={}))
    features = ViewFuser(fusion, seed).fit_transform(reduced.train, covariates)
    return Prefused(replace(features, reduced={}))
