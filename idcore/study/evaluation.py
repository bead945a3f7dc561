"""The stage that scores the pipeline and its baselines over the holdouts."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.errors import IdcoreError
from idcore.evaluate.evaluation import Evaluation, evaluate, predict_holdout
from idcore.evaluate.holdouts import Holdout, make_holdouts
from idcore.model import MODELS
from idcore.model.features import UNUSED
from idcore.model.pipeline import Pipeline, Prefused, ReducedSplit
from idcore.model.settings import EvaluationSettings
from idcore.parallel import worker_count
from idcore.progress import Progress, silent
from idcore.study.stage import Result, Stage

KEPT_CELLS = 2_000_000  # wider reduced views are cheaper to make again than to cache


class HoldoutResult(NamedTuple):
    predictions: pd.DataFrame
    notes: tuple[str, ...]
    reduced: ReducedSplit | None  # so that explaining need not reduce the views again


class EvaluationStage(Stage[Evaluation]):
    name = "evaluation"
    title = "Evaluation"

    def inputs(self) -> tuple[Any, ...]:
        return self.study.fused.key, self.study.outcome_hash, self.settings.evaluation

    def needs(self) -> list[Stage[Any]]:
        return [*self.study.fused.needs(), self.study.fused]

    def seconds(self) -> float:
        study, settings = self.study, self.settings.evaluation
        width = study.fused().values.shape[1]
        each = MODELS[settings.model].seconds(len(self.cohort.samples), width, settings.trees)
        if settings.protocol == "strict":
            each += study.fused.seconds() + sum(map(study.reduced.seconds_of, study.fused_views))
        return each * ceil(settings.holdouts / worker_count(study.jobs))

    @property
    def outcome(self) -> Outcome:
        if self.cohort.outcome is None:
            raise IdcoreError(
                "There is no outcome to predict. Add a clinical table and choose its event column.",
                option="event",
            )
        return self.cohort.outcome

    def holdouts(self) -> list[Holdout]:
        """Refuses at once an outcome that cannot be evaluated."""
        count, seed = self.settings.evaluation.holdouts, self.settings.seed
        return make_holdouts(self.outcome, self.cohort.groups, count, seed)

    def source(self, progress: Progress = silent) -> Pipeline | Prefused:
        """What gives each holdout its features under the chosen protocol."""
        if self.settings.evaluation.protocol == "strict":
            return self.study.fused.pipeline(progress)
        return Prefused(self.study.fused.features(progress))

    def each_holdout(
        self,
        function: Callable[..., Result],
        source: Pipeline | Prefused,
        progress: Progress,
        message: str,
    ) -> list[Result]:
        """`function(holdout, source, outcome, settings, seed)` for each holdout, in workers."""
        settings = self.settings.evaluation
        shared = self.outcome, settings, self.settings.seed
        # A holdout's result does not depend on how many others there are.
        inputs = self.study.fused.key, self.study.outcome_hash, settings.replace(holdouts=1)

        def source_of(holdout: Holdout) -> Pipeline | Prefused:
            tested = self.from_cache(_predict, (inputs, holdout))
            if isinstance(source, Pipeline) and tested and tested.reduced:
                return source.resumed(tested.reduced)
            return source

        tasks = {
            number: ((inputs, holdout), (holdout, source_of(holdout), *shared))
            for number, holdout in enumerate(self.holdouts())
        }
        done = dict(self.in_workers(function, tasks, progress, message))
        return [done[number] for number in tasks]

    def compute(self, progress: Progress, show: Any) -> Evaluation:
        holdouts, source = self.holdouts(), self.source(progress)
        tested = self.each_holdout(_predict, source, progress, "Testing on held-out patients")
        predictions, notes, _ = zip(*tested, strict=True)
        evaluation = evaluate(predictions, holdouts, self.outcome, self.settings.evaluation)
        # The first holdout's caps stand for all: the others differ by a sample or two.
        unused = (note for own in notes for note in own if note.endswith(UNUSED))
        caps = tuple(f"In training: {note}" for note in dict.fromkeys([*notes[0], *unused]))
        return replace(evaluation, notes=(*evaluation.notes, *caps))


def _predict(
    holdout: Holdout,
    source: Pipeline | Prefused,
    outcome: Outcome,
    settings: EvaluationSettings,
    seed: int,
) -> HoldoutResult:
    split = source.split(holdout)
    predictions = predict_holdout(split.train, split.test, outcome, holdout, settings, seed)
    narrow = split.reduced and split.reduced.cells <= KEPT_CELLS
    return HoldoutResult(predictions, split.notes, split.reduced if narrow else None)
