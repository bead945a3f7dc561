"""From each holdout's features to its predictions, and from all of those to the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.evaluate.holdouts import FOLDS, Holdout, patient_labels
from idcore.evaluate.significance import corrected_t_test
from idcore.evaluate.verdict import Verdict, judge
from idcore.model import SCORE_LABELS
from idcore.model.features import Features
from idcore.model.predictors import SURVIVAL_COLUMNS, RiskModels, score_columns
from idcore.model.settings import EvaluationSettings
from idcore.outcomes.horizon import choose_horizon, describe_time
from idcore.outcomes.scores import TimeScorer, event_scores
from idcore.outcomes.target import Target


@dataclass(frozen=True)
class Evaluation:
    scores: pd.DataFrame  # model, holdout and a column a score
    # The columns of RiskModels.predict less the curves, with holdout, sample, patient, label
    # and any time. `row` is the position in the cohort.
    predictions: pd.DataFrame
    auc_by_time: pd.DataFrame  # model, holdout, time, auc; empty without a time
    verdict: Verdict
    outcome: Outcome
    horizon: float | None
    settings: EvaluationSettings
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        return self.verdict.summary

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(self.scores["model"].unique())

    @property
    def metrics(self) -> tuple[str, ...]:
        """The scores that at least one holdout has."""
        return tuple(name for name in SCORE_LABELS if self.scores[name].notna().any())

    @property
    def intervals(self) -> pd.DataFrame:
        """Each model's mean scores with their corrected 95% intervals."""
        rows = [
            (model, metric, *np.clip(corrected_t_test(scores[metric])[:3], 0, 1))
            for model, scores in self.scores.groupby("model", sort=False)
            for metric in self.metrics
        ]
        return pd.DataFrame(rows, columns=["model", "metric", "mean", "low", "high"])

    @property
    def gains(self) -> pd.DataFrame:
        """Each holdout's gain in the verdict's score, of the verdict's model over its baseline."""
        wide = self.scores.pivot(index="holdout", columns="model", values=self.verdict.metric)
        gain = wide[self.verdict.model] - wide.get(self.verdict.baseline, 0.5)
        return gain.rename("gain").reset_index()

    def patients(self, model: str | None = None) -> pd.DataFrame:
        """Each patient once, with their first held-out prediction (by the verdict's model)."""
        chosen = self.predictions["model"] == (model or self.verdict.model)
        return self.predictions[chosen].drop_duplicates("patient").sort_values("row")


def fit_holdout(
    train: Features,
    outcome: Outcome,
    holdout: Holdout,
    settings: EvaluationSettings,
    seed: int,
    names: Sequence[str] | None,
) -> RiskModels:
    """`outcome` is the whole cohort's, so that every holdout has the same horizon."""
    target = Target.of(outcome, holdout.groups).take(holdout.train)
    horizon = choose_horizon(outcome, settings.horizon)
    return RiskModels(settings, seed, names).fit_target(train, target, horizon)


def predict_holdout(
    train: Features,
    test: Features,
    outcome: Outcome,
    holdout: Holdout,
    settings: EvaluationSettings,
    seed: int,
    names: Sequence[str] | None = None,
) -> pd.DataFrame:
    """`outcome` is the whole cohort's, and `row` in the result is a position in the cohort."""
    predictions = fit_holdout(train, outcome, holdout, settings, seed, names).predict(test)
    return predictions.assign(row=holdout.test[predictions["row"]])


def evaluate(
    predictions: Sequence[pd.DataFrame],
    holdouts: Sequence[Holdout],
    outcome: Outcome,
    settings: EvaluationSettings,
) -> Evaluation:
    """Scores the holdouts that have predictions so far."""
    target = Target.of(outcome, holdouts[0].groups)
    horizon = choose_horizon(outcome, settings.horizon)
    table = pd.concat(
        [frame.assign(holdout=number) for number, frame in enumerate(predictions)],
        ignore_index=True,
    )
    scores, auc_by_time = _score(table, target, horizon)
    rows = table["row"].to_numpy()
    table = table.drop(columns=SURVIVAL_COLUMNS, errors="ignore").assign(
        sample=outcome.label.index[rows], patient=target.patient[rows], label=target.label[rows]
    )
    if target.time is not None:
        table["time"] = target.time[rows]
    return Evaluation(
        scores,
        table,
        auc_by_time,
        _verdict(scores, target, describe_time(horizon, outcome.time_unit) if horizon else ""),
        outcome,
        horizon,
        settings,
        tuple(_notes(scores, target, settings)),
    )


def _score(
    table: pd.DataFrame, cohort: Target, horizon: float | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    scorer = TimeScorer(cohort, horizon) if horizon else None
    rows, by_time = [], []
    for (model, holdout), part in table.groupby(["model", "holdout"], sort=False):
        target = cohort.take(part["row"].to_numpy())
        ranking = part[score_columns(cohort)].to_numpy()
        found = dict.fromkeys(SCORE_LABELS, np.nan) | event_scores(target, ranking)
        if scorer:
            aucs = scorer.auc_by_time(target, ranking[:, -1])
            found |= scorer.concordance(target, ranking[:, -1])
            found["td_auc"] = scorer.mean_auc(target, aucs)
            found["brier"] = scorer.brier(target, part[SURVIVAL_COLUMNS].to_numpy())
            by_time += [(model, holdout, *point) for point in zip(scorer.times, aucs, strict=True)]
        rows.append({"model": model, "holdout": holdout, **found})
    return pd.DataFrame(rows), pd.DataFrame(by_time, columns=["model", "holdout", "time", "auc"])


def count_events(target: Target) -> int:
    """The patients with a timed event or, without a time, those of the smallest class."""
    if target.time is None:
        return int(np.bincount(patient_labels(target.label, target.patient)).min())
    rows, _, event = target.followed()
    return len(np.unique(target.patient[rows[event]]))


def _verdict(scores: pd.DataFrame, target: Target, horizon: str) -> Verdict:
    events = count_events(target)
    wide = scores.pivot(index="holdout", columns="model", values="uno_c" if horizon else "auc")
    if "combined" in wide:
        return judge(wide["combined"].to_numpy(), wide["clinical"].to_numpy(), events, horizon)
    return judge(wide["pipeline"].to_numpy(), None, events, horizon)


def _notes(scores: pd.DataFrame, target: Target, settings: EvaluationSettings) -> Iterator[str]:
    count = scores["holdout"].nunique()
    if settings.protocol == "published":
        yield (
            "Under the published protocol all patients were reduced and fused together before "
            "splitting, which cannot be done for a future patient."
        )
    if count < FOLDS:
        yield f"With {count} of a round's {FOLDS} holdouts, some patients were never tested."
    if target.time is None:
        return
    if missing := int(np.isnan(target.time).sum()):
        yield (
            f"The follow-up time is missing for {missing} of {len(target.time)} samples. They "
            "count in AUC and AUCPR, and are left out of time-based fits and scores."
        )
    for metric in ("c_index", "uno_c", "td_auc"):
        if undefined := scores.loc[scores[metric].isna(), "holdout"].nunique():
            yield (
                f"{SCORE_LABELS[metric]} is undefined in {undefined} of {count} holdouts, which "
                "have no comparable pair of patients, and is averaged over the others."
            )
