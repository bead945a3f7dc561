import numpy as np
import pandas as pd
import pytest

from idcore.cohort.cohort import Outcome
from idcore.evaluate.evaluation import evaluate, predict_holdout
from idcore.evaluate.holdouts import make_holdouts
from idcore.model.features import Features
from idcore.model.settings import EvaluationSettings


@pytest.fixture(scope="session")
def outcome_of():
    def build(label, time=None, classes=("alive", "dead")):
        index = [f"s{i:04}" for i in range(len(label))]
        time = None if time is None else pd.Series(time, index, dtype=float)
        label = pd.Series(label, index, dtype=int)
        return Outcome(label=label, classes=classes, time=time, name="death", time_unit="days")

    return build


@pytest.fixture(scope="session")
def planted(outcome_of):
    """Features and an outcome whose log hazard is one omics factor plus the first covariate."""

    def build(samples=150, signal=1.5, seed=0, covariates=True, timed=True):
        rng = np.random.default_rng(seed)
        factor, clinical = rng.normal(size=samples), rng.normal(size=(samples, 2))
        reduced = {name: rng.normal(size=(samples, 8)) for name in "ab"}
        reduced["a"][:, 0] = 2 * factor
        death = rng.exponential(1500 * np.exp(-signal * factor - 0.7 * clinical[:, 0]))
        seen = rng.uniform(200, 3000, samples)
        fused = np.hstack(list(reduced.values()))
        features = Features(fused, reduced, clinical if covariates else None, covariates)
        time = np.ceil(np.minimum(death, seen)) if timed else None
        return features, outcome_of(death <= seen, time)

    return build


@pytest.fixture(scope="session")
def run():
    def evaluated(features, outcome, groups=None, names=None, **options):
        settings = EvaluationSettings(**{"trees": 25, "holdouts": 5, **options})
        groups = np.arange(len(outcome.label)) if groups is None else groups
        holdouts = make_holdouts(outcome, groups, settings.holdouts, 0)
        predictions = [
            predict_holdout(
                features.take(h.train), features.take(h.test), outcome, h, settings, 0, names
            )
            for h in holdouts
        ]
        return evaluate(predictions, holdouts, outcome, settings)

    return evaluated


@pytest.fixture(scope="session")
def evaluation(planted, run):
    return run(*planted(), holdouts=15)


@pytest.fixture(scope="session")
def three_classes(planted, outcome_of, run):
    features, _ = planted()
    label = np.digitize(features.reduced["a"][:, 0], [-1, 1])
    return run(features, outcome_of(label, classes=("x", "y", "z")))
