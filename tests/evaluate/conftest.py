from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import idcore
from idcore.cohort.cohort import Outcome
from idcore.model.samples import Features
from idcore.outcomes.kinds import make_target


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
        present = dict.fromkeys(reduced, np.ones(samples, bool))
        way = "append" if covariates else "none"
        features = Features(fused, reduced, present, clinical[:, : 2 * covariates], way)
        time = np.ceil(np.minimum(death, seen)) if timed else None
        return features, outcome_of(death <= seen, time)

    return build


@pytest.fixture(scope="session")
def target_of(outcome_of):
    return lambda label, time=None, groups=None, horizon=None: make_target(
        outcome_of(label, time), groups, horizon
    )


@pytest.fixture(scope="session")
def run():
    """Evaluates views as they are, side by side."""

    def evaluated(features, outcome, groups=None, forest=True, **options):
        samples = [f"s{i:04}" for i in range(len(outcome.label))]
        views = {name: pd.DataFrame(x, samples) for name, x in features.views.items()}
        time = None if outcome.time is None else outcome.time.set_axis(samples)
        cohort = replace(
            idcore.build_cohort(views),
            outcome=replace(outcome, label=outcome.label.set_axis(samples), time=time),
            covariates=pd.DataFrame(features.covariates, samples).add_prefix("covariate "),
            groups=pd.Series(range(len(samples)) if groups is None else groups, samples),
        )
        settings = idcore.Settings(
            blocks={"tries": 2},
            reduction={"select": "none", "extract": "none"},
            fusion={"method": "concat"},
            evaluation={"trees": 25, "holdouts": 5, **options},
        )
        study = idcore.Study(cohort, settings, jobs=1)
        return study.evaluation() if forest else study.quick_evaluation()

    return evaluated


@pytest.fixture(scope="session")
def evaluation(planted, run):
    return run(*planted(), holdouts=15)


@pytest.fixture(scope="session")
def three_classes(planted, outcome_of, run):
    features, _ = planted()
    label = np.digitize(features.views["a"][:, 0], [-1, 1])
    return run(features, outcome_of(label, classes=("x", "y", "z")))
