"""Do the omics add anything? The rule, and its answer in a sentence."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from idcore.evaluate.significance import corrected_t_test
from idcore.model import SCORE_LABELS

FEWEST_EVENTS = 20
USEFUL_GAIN = 0.03

Answer = Literal["yes", "no useful gain", "inconclusive", "too few events"]


@dataclass(frozen=True)
class Verdict:
    """The combined model against the clinical one, or without covariates, pipeline against 0.5."""

    answer: Answer
    model: str
    baseline: Literal["clinical", "chance"]
    metric: Literal["uno_c", "auc"]
    horizon: str  # in words; empty without a time
    events: int  # without a time, the patients of the smallest class
    score: float
    baseline_score: float
    gain: float
    low: float  # the corrected 95% interval of the gain; NaN from a single holdout
    high: float
    p: float

    @property
    def measure(self) -> str:
        return SCORE_LABELS[self.metric] + (f" at {self.horizon}" if self.horizon else "")

    @property
    def summary(self) -> str:
        if self.baseline == "clinical":
            claim, denial = "add to what the clinical variables predict", "add little or nothing"
            scores = f"is {self.score:.2f} with them and {self.baseline_score:.2f} without"
        else:
            claim, denial = "predict the outcome better than chance", "do about as well as chance"
            scores = f"is {self.score:.2f} where chance gives 0.50"
        opening = {
            "yes": f"Yes, your omics {claim}",
            "no useful gain": f"No useful gain. Your omics {denial} here",
            "inconclusive": f"Inconclusive. These patients cannot show whether your omics {claim}",
            "too few events": f"There are too few events ({self.events}, where {FEWEST_EVENTS} "
            f"are needed) to tell whether your omics {claim}",
        }[self.answer]
        if self.answer == "too few events" or np.isnan(self.gain):
            return f"{opening}."
        interval = f"95% interval {self.low:+.3f} to {self.high:+.3f}"
        if np.isnan(self.low):
            interval = "one holdout gives no interval"
        return f"{opening}: {self.measure} {scores}, a gain of {self.gain:+.3f} ({interval})."


def judge(scores: np.ndarray, clinical: np.ndarray | None, events: int, horizon: str) -> Verdict:
    """From one score a holdout: Uno's C where there is a horizon, else AUC."""
    baseline = np.full(len(scores), 0.5) if clinical is None else clinical
    test = corrected_t_test(scores - baseline)
    answer: Answer = "inconclusive"
    if events < FEWEST_EVENTS:
        answer = "too few events"
    elif test.low > 0:
        answer = "yes"
    elif test.high < USEFUL_GAIN:
        answer = "no useful gain"
    return Verdict(
        answer,
        "pipeline" if clinical is None else "combined",
        "chance" if clinical is None else "clinical",
        "uno_c" if horizon else "auc",
        horizon,
        events,
        corrected_t_test(scores).mean,
        corrected_t_test(baseline).mean,
        *test,
    )
