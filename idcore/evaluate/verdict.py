"""Do the omics add anything? The rule, and its answer in a sentence."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from idcore.evaluate.evidence import LEVEL
from idcore.evaluate.significance import CorrectedTest, corrected_t_test
from idcore.outcomes.target import FEWEST_EVENTS, Target
from idcore.result import Described
from idcore.version import __version__
from idcore.wording import p_value

USEFUL_GAIN = 0.03

Answer = Literal["yes", "no useful gain", "inconclusive", "too few events"]


@dataclass(frozen=True, repr=False)
class Verdict(Described):
    """Whether the omics add anything: the evidence test and the held-out gain, in one answer.

    Attributes
    ----------
    answer : {"yes", "no useful gain", "inconclusive", "too few events"}
    evidence_p : float or None
        The evidence test's p. Verdicts saved before that test existed have none.
    gain, low, high : float
        The held-out gain of `model` over `baseline`, and its corrected 95% interval.
    release : str
        The idcore that gave this verdict.

    Examples
    --------
    >>> study.verdict().answer in ("yes", "no useful gain", "inconclusive", "too few events")
    True
    """

    answer: Answer
    sentence: str  # stored, so that a saved verdict keeps its words
    model: str
    baseline: Literal["clinical", "technical", "chance"]
    metric: str
    measure: str  # the metric with its horizon, in words
    horizon: str  # in words; empty without a time
    events: int  # before the horizon; without a time, the patients of the smallest class
    score: float
    baseline_score: float
    gain: float
    low: float  # NaN from a single holdout
    high: float
    p: float  # of the gain alone
    evidence_p: float | None
    release: str = __version__

    @property
    def summary(self) -> str:
        return self.sentence


def choose_answer(p: float, gain: CorrectedTest, events: int, determined: bool) -> Answer:
    """The rule. `determined` says that technical factors all but give the outcome away."""
    if events < FEWEST_EVENTS:
        return "too few events"
    if determined:
        return "inconclusive"
    if p < LEVEL and gain.mean > 0:
        return "yes"
    return "no useful gain" if p >= LEVEL and gain.high < USEFUL_GAIN else "inconclusive"


def judge(
    target: Target,
    gains: pd.DataFrame,
    p: float,
    baseline: str,
    has_covariates: bool,
    cause: str,
    elsewhere: bool,
) -> Verdict:
    """`gains` has each holdout's score, baseline and gain.

    `cause` names the technical factors if they all but determine the outcome. `elsewhere` says
    that some views were not fused, and none of the fused ones shows evidence.
    """
    gain = corrected_t_test(gains["gain"])
    score, baseline_score = gains.dropna()[["score", "baseline"]].mean()
    answer = choose_answer(p, gain, target.count, bool(cause))
    if elsewhere and answer == "yes":
        answer = "inconclusive"
    claim = "add to what the clinical variables predict"
    if not has_covariates:
        claim = "predict the outcome"
    against = f"with them and {baseline_score:.2f} without"
    if baseline == "chance":
        against = f"where chance gives {baseline_score:.2f}"
    interval = f"95% interval {gain.low:+.3f} to {gain.high:+.3f}"
    if np.isnan(gain.low):
        interval = "one holdout gives no interval"
    held_out = f"{target.measure} is {score:.2f} {against}, a gain of {gain.mean:+.3f} ({interval})"
    if np.isnan(gain.mean):
        held_out = f"no holdout had the patients to give {target.measure}"

    test = f"({p_value(p)})"
    if answer == "too few events":
        sentence = f"There are {target.shortage} to tell whether your omics {claim}."
    elif cause:
        sentence = (
            f"Inconclusive: the outcome is all but determined by {cause}, so these patients "
            f"cannot show whether your omics {claim}."
        )
    elif answer == "yes":
        sentence = f"Yes, your omics {claim} {test}: {held_out}{reservation(gain)}."
    elif answer == "no useful gain":
        sentence = (
            f"No useful gain: there is no evidence that your omics {claim} {test}, and {held_out}."
        )
    elif p < LEVEL and elsewhere:
        sentence = (
            f"Inconclusive: your omics carry information about the outcome {test}, but none of the "
            f"views that you fused shows it, and {held_out}."
        )
    elif p < LEVEL:
        sentence = (
            f"Inconclusive: your omics carry information about the outcome {test}, but this model "
            f"does not turn it into a better prediction, as {held_out}."
        )
    else:
        sentence = (
            f"Inconclusive: these patients cannot show whether your omics {claim} {test}, and "
            f"{held_out}."
        )
    return Verdict(
        answer,
        sentence,
        "combined" if has_covariates else "omics",
        baseline,  # type: ignore[arg-type]
        target.metric,
        target.measure,
        getattr(target, "horizon_in_words", ""),
        target.count,
        score,
        baseline_score,
        *gain,
        p,
    )


def reservation(gain: CorrectedTest) -> str:
    small, unproven = gain.mean < USEFUL_GAIN, not gain.low > 0
    if small and unproven:
        return ", which is small and whose size is unproven"
    return ", which is small" if small else ", whose size is unproven" if unproven else ""
