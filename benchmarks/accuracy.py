"""Each model's accuracy and the verdict on the real cohorts, under default settings.

python -m benchmarks.accuracy [--cohorts blca gbm] [--seeds 10] [--forests 3]
"""

import argparse
from collections import Counter
from collections.abc import Sequence

import pandas as pd

import idcore
from benchmarks.measure import SHARED, print_table
from idcore.evaluate import MODEL_LABELS
from idcore.io.read import load_clinical, load_view
from idcore.wording import p_value

COHORTS = ("blca", "kirc", "brca", "acc", "uvm", "gbm")


def real_cohort(name: str, only: Sequence[str] = ()) -> idcore.Cohort:
    folder = SHARED / "cohorts" / name
    clinical = load_clinical(folder / "clinical.csv")
    paths = {path.name.removesuffix(".csv.gz"): path for path in folder.glob("*.csv.gz")}
    views = {view: load_view(paths[view], compact=True) for view in only or paths}
    covariates = [column for column in ("age", "sex", "stage") if column in clinical.values]
    settings = idcore.CohortSettings(event="os_event", time="os_days", covariates=covariates)
    return idcore.build_cohort(views, clinical, settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", nargs="+", default=COHORTS)
    parser.add_argument("--seeds", type=int, default=10, help="for the verdict")
    parser.add_argument("--forests", type=int, default=3, help="seeds for the table of scores")
    arguments = parser.parse_args()
    scores, rows = [], []
    for name in arguments.cohorts:
        study, verdicts = idcore.Study(real_cohort(name)), []
        for seed in range(arguments.seeds):
            study = study.with_settings(idcore.Settings(seed=seed))
            verdicts.append(study.verdict())
            if seed < arguments.forests:
                scores.append(study.evaluation().scores.assign(cohort=name))
        answers = Counter(verdict.answer for verdict in verdicts).most_common()
        first, gains = verdicts[0], [verdict.gain for verdict in verdicts]
        rows.append(
            [
                *(name, first.events, p_value(first.evidence_p), first.measure),
                f"{min(gains):+.3f} to {max(gains):+.3f}",
                ", ".join(f"{answer} ({count})" for answer, count in answers),
            ]
        )
    print_table(["Cohort", "Events", "Evidence", "Score", "Gain", "Verdict (seeds)"], rows)
    if scores:
        means = pd.concat(scores).groupby(["cohort", "model"], sort=False)["c_index"].mean()
        table = means.unstack(sort=False)[list(MODEL_LABELS)]
        table.loc["mean"] = table.mean()
        rows = [[cohort, *(f"{c:.3f}" for c in row)] for cohort, row in table.iterrows()]
        print_table(["Harrell's C", *MODEL_LABELS.values()], rows)


if __name__ == "__main__":
    main()
