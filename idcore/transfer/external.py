"""Score models on patients whom they have never seen, and give the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from idcore.cohort.cohort import Cohort, Outcome
from idcore.cohort.covariates import CovariateEncoder
from idcore.evaluate.null_model import NullModel
from idcore.evaluate.significance import CorrectedTest
from idcore.evaluate.verdict import Verdict, choose_answer, reservation
from idcore.model.effects import fit_effects
from idcore.outcomes.kinds import make_target
from idcore.outcomes.target import FOLDS, PredictionColumns, Target
from idcore.wording import listed, p_value

RESAMPLES = 1000
LARGEST_ERROR = 5  # of a log ratio; beyond it the interval spans eight powers of ten
SIGNATURE = "signature"  # among the models, it only ranks
SCORE_COLUMNS = ["model", "metric", "mean", "low", "high"]
EFFECT_COLUMNS = ["score", "class", "effect", "low", "high", "p"]


@dataclass(frozen=True)
class Tested:
    """New patients with a known outcome."""

    cohort: Cohort  # with their outcome, covariates and patients, and no view
    horizon: float | None  # the model's

    @property
    def outcome(self) -> Outcome:
        assert self.cohort.outcome is not None
        return self.cohort.outcome

    @property
    def target(self) -> Target:
        return make_target(self.outcome, self.cohort.groups, self.horizon)

    @property
    def ends_early(self) -> bool:
        return ends_early(self.outcome, self.horizon)

    @property
    def counted(self) -> Target:
        """Without the time or the classes that this cohort lacks."""
        if self.ends_early and self.outcome.time is not None:
            return make_target(self.outcome, self.cohort.groups, float(self.outcome.time.max()))
        present, label = np.unique(self.outcome.label, return_inverse=True)
        if self.outcome.kind != "classes" or not 2 <= len(present) < len(self.outcome.classes):
            return self.target
        classes = tuple(self.outcome.classes[code] for code in present)
        return make_target(Outcome(pd.Series(label), classes, is_event=False), self.cohort.groups)

    @property
    def scorable(self) -> bool:
        """Whether there are enough patients for scores, if not for a verdict."""
        if self.outcome.kind == "classes":
            return bool(np.sum(np.bincount(self.outcome.label) >= FOLDS) >= 2)
        return self.target.count >= FOLDS and self.outcome.label.size >= 2 * FOLDS


def ends_early(outcome: Outcome, horizon: float | None) -> bool:
    """Whether nobody was followed up to the model's horizon."""
    return outcome.time is not None and horizon is not None and outcome.time.max() < horizon


def bootstrap(
    tested: Tested, predictions: Mapping[str, PredictionColumns], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each model's scores, and the verdict's score in each resample of the patients.

    Every model meets the same resamples. The scores that rank patients get intervals.
    """
    target = tested.target
    if not tested.scorable:
        return pd.DataFrame(columns=SCORE_COLUMNS), pd.DataFrame(columns=list(predictions))
    patients, models = target.patient.max() + 1, list(predictions)
    drawn = np.random.default_rng(seed).multinomial(patients, [1 / patients] * patients, RESAMPLES)
    weights = drawn[:, target.patient].astype(float)
    rankings = np.array([[own[name] for name in target.columns] for own in predictions.values()])
    resampled = {
        metric: pd.DataFrame(target.resampled(metric, rankings.mT, weights), columns=models)
        for metric in {target.metric, target.usual_metric, target.forest_metric}
    }
    rows = []
    for (model, own), ranking in zip(predictions.items(), rankings, strict=True):
        found = target.ranking_scores(ranking.T) if model == SIGNATURE else target.scores(own)
        if tested.ends_early:
            found.pop("brier", None)
        for metric, score in found.items():
            ends = resampled[metric][model] if metric in resampled else pd.Series([np.nan])
            rows.append((model, metric, score, *ends.quantile([0.025, 0.975])))
    scores = pd.DataFrame(rows, columns=SCORE_COLUMNS).dropna(subset="mean")
    return scores.reset_index(drop=True), resampled[target.metric]


def evidence_p(tested: Tested, scores: np.ndarray) -> float:
    """The one-sided score test of an omics score, beyond the covariates.

    Of several classes, each one's score is set against that class, and the tests are summed.
    """
    null = NullModel(tested.cohort, technical={})
    rows, x = null.adjusted(pd.DataFrame(scores, null.samples))
    terms = np.bincount(null.target.patient[rows], (x * null.residuals[rows]).sum(axis=1))
    spread = np.linalg.norm(terms)
    return float(ndtr(-terms.sum() / spread)) if spread > 1e-9 else 1.0


def adjusted_effects(tested: Tested, scores: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Each score's effect for one of its standard deviations here, adjusted for the covariates."""
    target, covariates = tested.target, tested.cohort.covariates
    known = CovariateEncoder().fit(covariates).transform(covariates).columns
    rows = []
    for name, own in scores.items() if tested.scorable else ():
        for position, (contrast, x) in enumerate(zip(target.contrasts, own.T, strict=True)):
            if contrast and (target.label == position).sum() < FOLDS:
                continue
            inputs = pd.DataFrame(known).assign(score=x / (x.std(ddof=1) or 1))
            found = fit_effects(target, inputs).loc[["score"]].iloc[position]
            bounded = not target.classes or found["se"] < LARGEST_ERROR
            rows.append((name, contrast, *(found[EFFECT_COLUMNS[2:]] if bounded else [np.nan] * 4)))
    return pd.DataFrame(rows, columns=EFFECT_COLUMNS)


def judge(tested: Tested, scores: pd.DataFrame, resampled: pd.DataFrame, p: float) -> Verdict:
    """By the rule of the holdouts' verdict. `p` is one-sided, and so counts double in it."""
    target, covariates = tested.counted, list(tested.cohort.covariates)
    model = "combined" if covariates else "omics"
    means = scores[scores["metric"] == target.metric].set_index("model")["mean"]
    score, clinical = (float(means.get(name, np.nan)) for name in (model, "clinical"))
    by_chance = not clinical >= target.chance
    baseline = target.chance if by_chance else clinical
    gains = (resampled[model] - (baseline if by_chance else resampled["clinical"])).dropna()
    gain = CorrectedTest(score - baseline, np.nan, np.nan, np.nan)
    if len(gains):
        two_sided = min(1, 2 * min((gains <= 0).mean(), (gains >= 0).mean()) + 1 / len(gains))
        low, high = gains.quantile([0.025, 0.975])
        gain = CorrectedTest(gain.mean, low, high, two_sided)
    verdict = Verdict(
        choose_answer(2 * p, gain, target.count, False),
        "",
        model,
        "chance" if by_chance else "clinical",
        target.metric,
        target.measure,
        getattr(target, "horizon_in_words", ""),
        target.count,
        score,
        baseline,
        *gain,
        p,
    )
    return replace(verdict, sentence=_sentence(verdict, gain, target, covariates))


def _sentence(verdict: Verdict, gain: CorrectedTest, target: Target, covariates: list[str]) -> str:
    count, p = target.patient.max() + 1, verdict.evidence_p or 0.0
    patients = f"these {count:,} new patients" if count > 1 else "this new patient"
    claim = f"add to {listed(covariates)}" if covariates else "predict the outcome"
    against = f"with them and {verdict.baseline_score:.2f} without"
    if verdict.baseline == "chance":
        against = f"where chance gives {verdict.baseline_score:.2f}"
    found = (
        f"{verdict.measure} is {verdict.score:.2f} {against}, a gain of {gain.mean:+.3f} "
        f"(95% interval {gain.low:+.3f} to {gain.high:+.3f})"
    )
    test = f"(one-sided {p_value(p)})"
    if verdict.answer == "too few events":
        sentence = (
            f"Among {patients} there are {target.shortage} to tell whether your omics {claim}."
        )
        # One rare class among several still leaves a score that rests on many patients.
        several = len(target.classes) > 2 and not np.isnan(gain.mean)
        return f"{sentence} Over all classes, {found}." if several else sentence
    if verdict.answer == "yes":
        return f"Yes, in {patients} your omics {claim} {test}: {found}{reservation(gain)}."
    if verdict.answer == "no useful gain":
        return (
            f"No useful gain: in {patients} there is no evidence that your omics {claim} {test}, "
            f"and {found}."
        )
    if p < 0.025:
        return (
            f"Inconclusive: in {patients} your omics carry information about the outcome {test}, "
            f"but the model does not predict better for it, as {found}."
        )
    return f"Inconclusive: {patients} cannot show whether your omics {claim} {test}, and {found}."
