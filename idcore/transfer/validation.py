"""Scores on patients whom the model has never seen, with bootstrap intervals."""

import numpy as np
import pandas as pd

from idcore.model.predictors import score_columns
from idcore.outcomes.scores import TimeScorer, event_scores
from idcore.outcomes.target import Target

RESAMPLES = 200


def validate(
    predictions: pd.DataFrame, target: Target, horizon: float | None, seed: int
) -> pd.DataFrame:
    """Model, metric, mean, low and high. `predictions` has each model's rows in target order."""
    rng = np.random.default_rng(seed)
    patients = pd.Series(np.arange(len(target.label))).groupby(target.patient).agg(list)
    draws = [
        np.concatenate(patients.iloc[rng.integers(len(patients), size=len(patients))].tolist())
        for _ in range(RESAMPLES)
    ]
    timed = horizon is not None and target.time is not None and np.isfinite(target.time).any()
    scorer = TimeScorer(target, horizon) if horizon and timed else None

    def scores(ranking: np.ndarray, rows: np.ndarray) -> dict[str, float]:
        part = target.take(rows)
        found = event_scores(part, ranking[rows])
        return found | scorer.concordance(part, ranking[rows, -1]) if scorer else found

    table = []
    for model, own in predictions.groupby("model", sort=False):
        ranking = own[score_columns(target)].to_numpy()
        resampled = pd.DataFrame([scores(ranking, rows) for rows in draws])
        for metric, score in scores(ranking, np.arange(len(own))).items():
            table.append((model, metric, score, *resampled[metric].quantile([0.025, 0.975])))
    return pd.DataFrame(table, columns=["model", "metric", "mean", "low", "high"]).dropna()
