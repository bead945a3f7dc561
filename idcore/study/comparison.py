"""The stage that screens many pipelines on the same holdouts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from idcore.errors import IdcoreError
from idcore.evaluate.candidates import Candidate, candidates
from idcore.evaluate.evaluation import count_events
from idcore.evaluate.holdouts import FOLDS, Holdout
from idcore.evaluate.leaderboard import CLINICAL, METRICS, best_pipeline, leaderboard, mean_scores
from idcore.evaluate.trials import Tested, try_clinical, try_pipeline
from idcore.evaluate.verdict import FEWEST_EVENTS
from idcore.evaluate.winner import Winner, corrected_best_auc
from idcore.fuse import FUSIONS
from idcore.model import MODELS
from idcore.model.settings import EvaluationSettings
from idcore.outcomes.target import Target
from idcore.parallel import worker_count
from idcore.progress import Progress, span
from idcore.study.screening import Failure, Node, Screen, attempt
from idcore.study.settings import Contest
from idcore.study.stage import Stage
from idcore.study.timing import reduction_seconds


@dataclass(frozen=True)
class Comparison:
    scores: pd.DataFrame  # as idcore.evaluate.leaderboard takes them
    candidates: dict[str, Candidate]
    failures: dict[str, str]  # pipeline -> why
    winner: Winner | None  # once every pipeline has had a holdout
    holdouts: int  # finished so far
    events: int
    settings: Contest

    @property
    def leaderboard(self) -> pd.DataFrame:
        """A row a pipeline, the best first and those that failed last."""
        board = leaderboard(self.scores)
        board = board.reindex([*board.index, *self.failures]).rename_axis("pipeline")
        return board.assign(failure=[self.failures.get(name, "") for name in board.index])

    @property
    def summary(self) -> str:
        means = mean_scores(self.scores)["auc"]
        scored = len(means.drop(CLINICAL, errors="ignore"))
        if self.winner is None:
            return f"{scored} of {len(self.candidates)} pipelines have a first score."
        if self.events < FEWEST_EVENTS:
            return (
                f"There are too few events ({self.events}, where {FEWEST_EVENTS} are needed) to "
                f"tell these {scored} pipelines apart, so their order is mostly luck."
            )
        so_far = " so far" if self.holdouts < FOLDS else ""
        clinical = ""
        if CLINICAL in means:
            clinical = f" The clinical regression alone scores {means[CLINICAL]:.2f}."
        return (
            f"The best of {scored} pipelines{so_far} is {self.winner.pipeline}, with an AUC of "
            f"{self.winner.auc:.2f} under the {self.settings.protocol} protocol. Allowing for the "
            f"luck of picking the best, expect about {self.winner.corrected_auc:.2f}.{clinical}"
        )


Round = dict[str, Tested | Failure]


class ComparisonStage(Stage[Comparison]):
    name = "comparison"
    title = "Comparison"

    def inputs(self) -> tuple[Any, ...]:
        study = self.study
        data = study.dimensions.key, study.covariates_hash, study.outcome_hash
        return data, self.settings.contest, self.model

    def needs(self) -> list[Stage[Any]]:
        return [self.study.dimensions]

    @property
    def model(self) -> EvaluationSettings:
        return self.settings.evaluation.replace(protocol=self.settings.contest.protocol)

    @cached_property
    def candidates(self) -> dict[str, Candidate]:
        covariates = len(self.cohort.covariates.columns) > 0
        return candidates(self.settings.contest, list(self.cohort.views), covariates)

    def seconds(self) -> float:
        screen, samples = self._screen_of_all(), len(self.cohort.samples)
        dimensions, model = self.study.dimensions(), self.model
        features = forests = 0.0
        nodes: dict[Node, float] = {}
        for candidate in self.candidates.values():
            own = screen.nodes_of(candidate)
            nodes |= {node: reduction_seconds(node[1], dimensions[node[0]]) for node in own}
            width = sum(s[-1].size if s else dimensions[view].features for view, s in own)
            features += FUSIONS[candidate.fusion.method].seconds(samples, width, len(own))
            width = width if candidate.fusion.method == "concat" else samples
            forests += MODELS[model.model].seconds(samples, width, model.trees)
        fits = model.holdouts if model.protocol == "strict" else 1
        total = fits * (features + sum(nodes.values())) + model.holdouts * forests
        return total / worker_count(self.study.jobs)

    def compute(self, progress: Progress, show: Callable[[Comparison], None]) -> Comparison:
        holdouts = self.study.evaluation.holdouts()
        self.study.dimensions(progress)
        screen, sources = self._screen_of_all(), dict[str, Any]()
        rounds: list[Round] = []
        # Under the published protocol the first holdout also pays for all the features.
        costs = np.cumsum(
            [0, 1 if self.model.protocol == "strict" else 4, *[1] * len(holdouts[1:])]
        )
        for number, holdout in enumerate(holdouts):
            if self.model.protocol == "strict":
                screen, sources = Screen(self, holdout), {}
            stretch = _labelled(
                span(progress, *costs[number : number + 2] / costs[-1]),
                f"holdout {number + 1} of {len(holdouts)}",
            )
            failed = _failures(rounds)
            running = {name: c for name, c in self.candidates.items() if name not in failed}
            rounds.append(self._clinical(holdout))
            for names, tested in self._test(running, holdout, screen, sources, stretch):
                rounds[-1] |= dict.fromkeys(names, tested)
                if number == 0 and isinstance(tested, Tested):
                    show(self._summarise(rounds, []))
            comparison = self._summarise(rounds, holdouts[: number + 1])
            show(comparison)
        return comparison

    def _screen_of_all(self) -> Screen:
        everyone = np.arange(len(self.cohort.samples))
        return Screen(self, Holdout(everyone, everyone[:0]))

    def _test(
        self,
        running: dict[str, Candidate],
        holdout: Holdout,
        screen: Screen,
        sources: dict[str, Any],
        progress: Progress,
    ) -> Iterator[tuple[list[str], Tested | Failure]]:
        """Yields the names of pipelines that are the same, and their result."""
        same: dict[str, list[str]] = {}
        for name, candidate in running.items():
            same.setdefault(screen.key_of(candidate), []).append(name)
        shared = holdout, self.study.evaluation.outcome, self.model, self.settings.seed
        inputs = self.study.outcome_hash, holdout, self.model.replace(holdouts=1)
        untested = {}
        for key, names in same.items():
            if (tested := self.from_cache(attempt, (key, inputs))) is None:
                untested[key] = running[names[0]]
            else:
                yield names, tested
        # One fusion at a time, so that quick ones have scores while slow ones are being fitted.
        waves = groupby(untested, lambda key: key in sources or untested[key].fusion.method)
        done = 0
        for keys in [list(wave) for _, wave in waves]:
            stretch = span(progress, done / len(untested), (done + len(keys)) / len(untested))
            done += len(keys)
            if unfused := {key: untested[key] for key in keys if key not in sources}:
                sources |= screen.fused(unfused, span(stretch, 0, 0.7))
                stretch = span(stretch, 0.7, 1)
            tasks = {key: ((key, inputs), (try_pipeline, sources[key], *shared)) for key in keys}
            for key, tested in self.in_workers(attempt, tasks, stretch, "Growing forests"):
                yield same[key], tested

    def _clinical(self, holdout: Holdout) -> Round:
        covariates, outcome = self.cohort.covariates, self.study.evaluation.outcome
        if not len(covariates.columns):
            return {}
        return {
            CLINICAL: try_clinical(covariates, holdout, outcome, self.model, self.settings.seed)
        }

    def _summarise(self, rounds: list[Round], finished: list[Holdout]) -> Comparison:
        failures = _failures(rounds)
        if len(failures) == len(self.candidates):
            raise IdcoreError(f"Every pipeline failed. The first: {next(iter(failures.values()))}")
        kept = [
            {
                name: tested
                for name, tested in sorted(results.items())
                if isinstance(tested, Tested) and name not in failures
            }
            for results in rounds
        ]
        labels = {name: (c.reduction_label, c.fusion_label) for name, c in self.candidates.items()}
        rows = [
            ("", name, *labels.get(name, ("", "")), number, *map(tested.metrics.get, METRICS))
            for number, results in enumerate(kept)
            for name, tested in results.items()
        ]
        columns = ["cohort", "pipeline", "reduction", "fusion", "holdout", *METRICS]
        scores, winner = pd.DataFrame(rows, columns=columns), None
        target = Target.of(self.study.evaluation.outcome, self.cohort.groups)
        if finished:
            rankings = [
                np.stack([tested.ranking for name, tested in results.items() if name != CLINICAL])
                for results in kept
            ]
            corrected = corrected_best_auc(rankings, finished, target, self.settings.seed)
            best = best_pipeline(means := mean_scores(scores))
            winner = Winner(best, float(means.loc[best, "auc"]), corrected)
        events, contest = count_events(target), self.settings.contest
        return Comparison(scores, self.candidates, failures, winner, len(finished), events, contest)


def _failures(rounds: list[Round]) -> dict[str, str]:
    results = sorted((item for results in rounds for item in results.items()), key=lambda i: i[0])
    return {name: result.reason for name, result in results if isinstance(result, Failure)}


def _labelled(progress: Progress, label: str) -> Progress:
    return lambda fraction, message: progress(fraction, f"{message}, {label}")
