"""Scores on patients whom the model has never seen, with bootstrap intervals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from idcore.outcomes.target import Target

RESAMPLES = 200


def validate(rankings: Mapping[str, np.ndarray], target: Target, seed: int) -> pd.DataFrame:
    """Model, metric, mean, low and high, from each model's ranking of the target's samples."""
    rng = np.random.default_rng(seed)
    patients = pd.Series(np.arange(len(target.label))).groupby(target.patient).agg(list)
    draws = [
        np.concatenate(patients.iloc[rng.integers(len(patients), size=len(patients))].tolist())
        for _ in range(RESAMPLES)
    ]
    table = []
    for model, ranking in rankings.items():
        ranking = ranking[:, : len(target.columns)]  # without times, only the event is scored
        resampled = pd.DataFrame(
            [target.take(rows).ranking_scores(ranking[rows]) for rows in draws]
        )
        for metric, score in target.ranking_scores(ranking).items():
            table.append((model, metric, score, *resampled[metric].quantile([0.025, 0.975])))
    return pd.DataFrame(table, columns=["model", "metric", "mean", "low", "high"]).dropna()
