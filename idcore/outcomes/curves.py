"""Kaplan-Meier curves, median follow-up and the log-rank test."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import CensoredData, chi2, ecdf


def survival_curve(time: ArrayLike, event: ArrayLike) -> pd.DataFrame:
    """Kaplan-Meier from time 0, with a pointwise 95% interval. No time may be missing."""
    observed = CensoredData.right_censored(np.asarray(time, float), ~np.asarray(event, bool))
    estimate = ecdf(observed).sf
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        interval = estimate.confidence_interval(method="log-log")
    # At 0% and 100% there is no interval, and the band closes on the curve.
    survival = estimate.probabilities
    low, high = (
        np.where((survival > 0) & (survival < 1), end.probabilities, survival)
        for end in (interval.low, interval.high)
    )
    curve = np.vstack([[0, 1, 1, 1], np.column_stack([estimate.quantiles, survival, low, high])])
    return pd.DataFrame(curve, columns=["time", "survival", "low", "high"])


def median_time(time: ArrayLike, event: ArrayLike) -> float:
    """When the Kaplan-Meier curve first falls to a half; NaN if it never does."""
    curve = survival_curve(time, event)
    return float(curve.loc[curve["survival"] <= 0.5 + 1e-12, "time"].min())


def median_follow_up(time: ArrayLike, event: ArrayLike) -> float:
    """By the reverse Kaplan-Meier method (Schemper and Smith 1996)."""
    return median_time(time, ~np.asarray(event, bool))


def log_rank_p(time: ArrayLike, event: ArrayLike, groups: ArrayLike) -> float:
    """Only descriptive for groups made from the outcome, cross-validated ones included."""
    table = pd.DataFrame(
        {"time": np.asarray(time), "event": np.asarray(event, bool), "group": np.asarray(groups)}
    ).dropna()
    # Those who left before the first event are in no risk set, and a group of them is singular.
    table = table[table["time"] >= table.loc[table["event"], "time"].min()]
    if table["group"].nunique() < 2 or table["time"].nunique() < 2:
        return np.nan
    by_time = table.groupby(["time", "group"])["event"]
    events, leaving = (
        own.unstack(fill_value=0).to_numpy() for own in (by_time.sum(), by_time.size())
    )
    at_risk = leaving[::-1].cumsum(axis=0)[::-1]
    everyone, ended = at_risk.sum(axis=1), events.sum(axis=1)
    share = at_risk / everyone[:, None]
    excess = events.sum(axis=0) - ended @ share
    weight = ended * (everyone - ended) / np.maximum(everyone - 1, 1)
    covariance = np.diag(weight @ share) - (share.T * weight) @ share
    statistic = excess[1:] @ np.linalg.pinv(covariance[1:, 1:]) @ excess[1:]
    return float(chi2.sf(statistic, len(excess) - 1))
