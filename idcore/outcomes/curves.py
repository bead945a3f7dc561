"""Kaplan-Meier curves, the log-rank test and calibration."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import binomtest
from sksurv.compare import compare_survival
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

CALIBRATION_BINS = 5
PATIENTS_A_BIN = 20


def survival_curve(time: ArrayLike, event: ArrayLike) -> pd.DataFrame:
    """Kaplan-Meier from time 0, with a pointwise 95% interval. No time may be missing."""
    times, survival, (low, high) = kaplan_meier_estimator(
        np.asarray(event, dtype=bool), np.asarray(time, dtype=float), conf_type="log-log"
    )
    curve = np.vstack([[0, 1, 1, 1], np.column_stack([times, survival, low, high])])
    return pd.DataFrame(curve, columns=["time", "survival", "low", "high"])


def log_rank_p(time: ArrayLike, event: ArrayLike, groups: ArrayLike) -> float:
    """Only descriptive for groups made from the outcome, cross-validated ones included."""
    table = pd.DataFrame(
        {"time": np.asarray(time), "event": np.asarray(event, bool), "group": np.asarray(groups)}
    ).dropna()
    # Those who left before the first event are in no risk set, and a group of them is singular.
    table = table[table["time"] >= table.loc[table["event"], "time"].min()]
    if table["group"].nunique() < 2 or table["time"].nunique() < 2:
        return np.nan
    outcome = Surv.from_dataframe("event", "time", table)
    return float(compare_survival(outcome, table["group"].to_numpy())[1])


def calibration(patients: pd.DataFrame, horizon: float | None) -> pd.DataFrame:
    """Predicted against observed risk, with a 95% interval, in equal bins of predicted risk.

    `patients` has `risk`, `label` (1 where it came true) and, with a horizon, `time`.
    """
    patients = patients.dropna(subset="time") if horizon else patients
    bins = np.clip(len(patients) // PATIENTS_A_BIN, 2, CALIBRATION_BINS)
    rank = patients["risk"].rank(method="min") - 1
    rows = []
    for _, part in patients.groupby(rank * bins // max(len(patients), 1)):
        happened = part["label"] == 1
        if horizon:
            curve = survival_curve(part["time"], happened)
            last = curve[curve["time"] <= horizon].iloc[-1]
            observed = 1 - last[["survival", "high", "low"]]
            if part["time"].max() < horizon and last["survival"] > 0:
                continue  # nobody here was followed that long
        else:
            interval = binomtest(int(happened.sum()), len(part)).proportion_ci(method="wilson")
            observed = (happened.mean(), *interval)
        rows.append((len(part), part["risk"].mean(), *observed))
    return pd.DataFrame(rows, columns=["patients", "predicted", "observed", "low", "high"])
