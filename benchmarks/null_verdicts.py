"""How often the verdict is "yes" when the omics are noise, and when a signal is planted.

python -m benchmarks.null_verdicts [--cohorts 100]

The views are narrow and get a fixed number of components, so that many cohorts are affordable.
"""

import argparse
from collections import Counter
from typing import get_args

import numpy as np

from benchmarks.measure import print_table
from idcore import demo
from idcore.cohort.build import build_cohort
from idcore.evaluate.evaluation import evaluate, predict_holdout
from idcore.evaluate.holdouts import make_holdouts
from idcore.evaluate.verdict import Answer, Verdict
from idcore.model.features import ViewSamples
from idcore.model.pipeline import Pipeline, ViewRecipe
from idcore.model.plan import Fusion, Step
from idcore.model.settings import EvaluationSettings
from idcore.parallel import one_blas_thread

# What is simulated: its patients, the strength of the omics signal, and whether it has covariates.
SCENARIOS = {
    "noise, 80 patients": (80, 0.0, True),
    "noise, 200 patients": (200, 0.0, True),
    "noise, 80 patients, no covariates": (80, 0.0, False),
    "planted signal, 200 patients": (200, 1.0, True),
}
FEATURES = 60
STEPS = (Step("rpca", 15),)
SETTINGS = EvaluationSettings(trees=50)


def verdict(patients: int, signal: float, covariates: bool, seed: int) -> Verdict:
    simulation = demo.simulate(patients, seed, signal=signal, max_features=FEATURES)
    choices = demo.SETTINGS if covariates else demo.SETTINGS.replace(covariates=())
    cohort = build_cohort(simulation.views, simulation.clinical, choices)
    recipes = {
        name: ViewRecipe(ViewSamples.of(cohort, name), view.cleaner(), STEPS, seed)
        for name, view in cohort.views.items()
    }
    pipeline = Pipeline(recipes, cohort.covariates, Fusion(), seed)
    holdouts = make_holdouts(cohort.outcome, cohort.groups, SETTINGS.holdouts, seed)
    names = ("clinical", "combined") if covariates else ("pipeline",)
    predictions = [
        predict_holdout(split.train, split.test, cohort.outcome, holdout, SETTINGS, seed, names)
        for holdout, split in zip(holdouts, map(pipeline.split, holdouts), strict=True)
    ]
    return evaluate(predictions, holdouts, cohort.outcome, SETTINGS).verdict


def row(scenario: str, cohorts: int) -> list[object]:
    verdicts = [verdict(*SCENARIOS[scenario], seed) for seed in range(cohorts)]
    answers = Counter(found.answer for found in verdicts)
    shares = (f"{answers[answer] / cohorts:.0%}" for answer in get_args(Answer))
    return [scenario, *shares, f"{np.nanmean([found.gain for found in verdicts]):+.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=100)
    cohorts = parser.parse_args().cohorts
    with one_blas_thread():
        rows = (row(scenario, cohorts) for scenario in SCENARIOS)
        print_table(["Omics", *get_args(Answer), "mean gain"], rows)


if __name__ == "__main__":
    main()
