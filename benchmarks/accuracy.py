"""How well each model predicts survival on the real cohorts, under default settings.

python -m benchmarks.accuracy [--cohorts blca gbm] [--seeds 3]
"""

import argparse

import pandas as pd

import idcore
from benchmarks.measure import SHARED, print_table
from idcore.cohort.build import build_cohort
from idcore.cohort.cohort import Cohort
from idcore.cohort.settings import CohortSettings
from idcore.io.read import load_clinical, load_view
from idcore.model import SCORE_LABELS
from idcore.study.settings import Settings

COHORTS = ("blca", "kirc", "brca", "acc", "uvm", "gbm")
BASELINES = ("clinical", "pipeline")


def real_cohort(name: str) -> Cohort:
    folder = SHARED / "cohorts" / name
    clinical = load_clinical(folder / "clinical.csv")
    views = {
        path.name.removesuffix(".csv.gz"): load_view(path, compact=True)
        for path in folder.glob("*.csv.gz")
    }
    covariates = tuple(column for column in ("age", "sex", "stage") if column in clinical.values)
    settings = CohortSettings(event="os_event", time=("os_days",), covariates=covariates)
    return build_cohort(views, clinical, settings)


def print_scores(means: pd.DataFrame, metric: str) -> None:
    table = means[metric].unstack(sort=False)
    table.loc["mean"] = table.mean()
    print_table(
        [SCORE_LABELS[metric], *BASELINES, "combined", *(f"over {name}" for name in BASELINES)],
        (
            [
                cohort,
                *(f"{row[model]:.3f}" for model in (*BASELINES, "combined")),
                *(f"{row['combined'] - row[model]:+.3f}" for model in BASELINES),
            ]
            for cohort, row in table.iterrows()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", nargs="+", default=COHORTS)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    scores, verdicts = [], []
    for name in arguments.cohorts:
        cohort = real_cohort(name)
        runs = [
            idcore.Study(cohort, Settings(seed=seed)).evaluation()
            for seed in range(arguments.seeds)
        ]
        scores += [run.scores.assign(cohort=name) for run in runs]
        answers = (f"{run.verdict.answer} ({run.verdict.gain:+.3f})" for run in runs)
        verdicts.append([name, runs[0].verdict.events, runs[0].verdict.measure, *answers])
    means = pd.concat(scores).groupby(["cohort", "model"], sort=False).mean()
    print_scores(means, "auc")
    print_scores(means, "c_index")
    seeds = (f"seed {seed}" for seed in range(arguments.seeds))
    print_table(["Verdict", "events", "by", *seeds], verdicts)


if __name__ == "__main__":
    main()
