"""What a fitted model says of new patients."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.evaluate.evaluation import score_summary
from idcore.evaluate.scoring import omics_score_columns
from idcore.evaluate.verdict import Verdict
from idcore.model.outcome_model import RegressionModel
from idcore.model.samples import Features
from idcore.outcomes.horizon import YEAR, describe_time
from idcore.outcomes.survival import SURVIVAL_COLUMNS, Survival
from idcore.outcomes.target import FEWEST_EVENTS, FOLDS, Target
from idcore.result import Result
from idcore.wording import counted

USUAL_YEARS = {"1_year": 1, "3_years": 3, "5_years": 5}
SHORTER_YEARS = {"1_month": 1 / 12, "3_months": 1 / 4, "6_months": 1 / 2, "1_year": 1, "2_years": 2}


@dataclass(frozen=True, repr=False)
class Predictions(Result):
    patients: pd.DataFrame  # by sample: risk, group, subtype, warnings, survival_<time>...
    survival: pd.DataFrame  # by sample, a column a time; none without a follow-up time
    horizon: str  # in words: `risk` is the chance of the event by then
    model: str
    validation: pd.DataFrame  # model, metric, mean, low, high; empty without enough outcomes
    outcome: Outcome | None  # of the patients in the validation
    notes: tuple[str, ...]
    time_unit: str = ""
    verdict: Verdict | None = None
    doubt: str = ""  # why none of the predictions is to be relied on
    request: str = ""  # the app's hash of the files that were scored

    drawn_by = "idcore.plots.new_patients:panels"
    file_names = ("new_patients.csv",)

    @property
    def summary(self) -> str:
        sentences = [f"Scored {counted(len(self.patients), 'patient')}.", self.doubt]
        return " ".join(filter(None, [*sentences, self.verdict.summary if self.verdict else ""]))

    def legend(self) -> Iterator[str]:
        if self.horizon:
            yield (
                f"The risk is the chance of the event within {self.horizon}. Each survival column "
                "is the chance of being free of it at that time."
            )

    def overview(self) -> pd.DataFrame | None:
        return score_summary(self.validation) if len(self.validation) else None

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"new_patients": self.patients}

    def record(self) -> dict[str, Any]:
        return {"new_patients": {"samples": len(self.patients), "notes": self.cautions}}

    def methods(self) -> Iterator[str]:
        count = counted(len(self.patients), "new sample")
        yield f"The pipeline was fitted to the whole cohort and scored {count}, each on its own."


def doubt_of(target: Target) -> str:
    """Why a model that learned from these outcomes is not to be relied on, if so."""
    if target.count >= FEWEST_EVENTS:
        return ""
    return f"The model learned from {target.shortage}, so its predictions are not to be relied on."


def patient_table(fitted: RegressionModel, features: Features, samples: pd.Index) -> pd.DataFrame:
    """The columns that users want for each patient, with survival at round times."""
    target = fitted.target
    table = target.for_patients(pd.DataFrame(fitted.predict(features), samples))
    if isinstance(target, Survival):
        times = round_times(target)
        chances = target.survival(
            fitted.scored(features), fitted.training, np.array([*times.values()])
        )
        table = table[["risk", "group"]].join(pd.DataFrame(chances, samples, list(times)))
    return table.assign(**omics_score_columns(target, fitted.omics_score(features)))


def survival_table(fitted: RegressionModel, features: Features, samples: pd.Index) -> pd.DataFrame:
    if not isinstance(target := fitted.target, Survival):
        return pd.DataFrame(index=samples)
    curves = pd.DataFrame(fitted.predict(features), samples)[SURVIVAL_COLUMNS]
    return curves.set_axis(target.scorer.times, axis=1)


def round_times(target: Survival) -> dict[str, float]:
    """1, 3 and 5 years, as far as a few training patients were followed; or else shorter times."""
    last = np.sort(target.followed.time)[-FOLDS:][0]
    if year := YEAR.get(target.unit):
        for choices in (USUAL_YEARS, SHORTER_YEARS):
            reached = [(name, own * year) for name, own in choices.items() if own * year <= last]
            if len(reached) > 1:
                return {f"survival_{name}": time for name, time in reached[-3:]}
    times = (target.horizon / 2, target.horizon)
    return {f"survival_{describe_time(t, target.unit).replace(' ', '_')}": t for t in times}
