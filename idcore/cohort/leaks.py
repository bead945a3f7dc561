"""Refuse covariates that give the outcome away."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import stats

from idcore.cohort.cohort import Outcome
from idcore.cohort.columns import words
from idcore.cohort.covariates import USUAL
from idcore.errors import IdcoreError

HIGHEST_AUC = 0.9
FEWEST_IN_CLASS = 5  # below it an AUC says nothing, and no model is evaluated either

_AFTER_BASELINE = re.compile(
    r"\b(os|dss|dfs|pfs|pfi|dfi|rfs|efs|dmfs|ttp|fu|futime|fustat|cnsr|cens|censor\w*|vital\w*"
    r"|death|dead|died|deceased|alive|surv|surviv\w*|event|outcome|follow ?up|relaps\w*|recur\w*"
    r"|progress\w*|last (contact|known|visit|seen)|new tumou?r|(disease|tumou?r) free"
    r"|(tumou?r|cancer|neoplasm|disease) status|overall response|form completion"
    r"|(os|dss|dfs|pfs|rfs)(time|status|event|days|months))\b"
    r"|^(status|time|time (days|months|years))$|daysto(death|last)"
    r"|\bdays to (?!birth|(initial pathologic )?diagnosis|collection|index)"
)
_KNOWN_AT_BASELINE = re.compile(r"\b(score|signature|family|history|prior)\b")


def refuse_leaks(covariates: pd.DataFrame, outcome: Outcome, own: Collection[str]) -> None:
    """`own` names the outcome's own columns."""
    for name, column in covariates.items():
        if why := _leak(column, outcome, own):
            raise IdcoreError(
                f"{name} cannot be a covariate: {why}, so it would give the outcome away. "
                "Leave it out, and keep to what is known at diagnosis.",
                "covariates",
            )


def _leak(column: pd.Series, outcome: Outcome, own: Collection[str]) -> str | None:
    name = words(column.name)
    if column.name in own:
        return "it is part of the outcome"
    if _AFTER_BASELINE.search(name) and not _KNOWN_AT_BASELINE.search(name):
        return "its name shows that it is an endpoint or was recorded during follow-up"

    # In a small cohort an honest variable can pass the limit by chance. Age, sex and stage are
    # known beforehand, so it takes far stronger evidence to refuse them.
    usual = any(re.fullmatch(pattern, name) for patterns in USUAL for pattern in patterns)
    chance = 1e-5 if usual else 0.05
    label, known = outcome.label.to_numpy(), column.notna().to_numpy()
    for what, values, labels in (
        ("whether it is blank", column.isna(), label),
        ("its value", column[known], label[known]),
    ):
        auc, p = _separation(values, labels)
        if auc > HIGHEST_AUC and p < chance:
            return f"{what} alone predicts {outcome.name} with an AUC of {auc:.2f}"
    if outcome.time is not None and column.dtype.kind == "f":
        both = pd.DataFrame({"value": column, "time": outcome.time}).dropna()
        if len(both) >= 15 and abs(both.corr("spearman").iloc[0, 1]) > 0.95:
            return "it follows the survival time almost exactly"
    return None


def _separation(values: pd.Series, label: np.ndarray) -> tuple[float, float]:
    """The AUC of one variable, as the mean of each class against the rest, and its p."""
    codes, counts = np.unique(label, return_counts=True)
    classes = codes[counts >= FEWEST_IN_CLASS]
    if len(classes) < 2 or values.nunique() < 2:
        return 0.5, 1.0
    if values.dtype.kind != "f" or values.nunique() <= len(codes):
        table = pd.crosstab(values.to_numpy(), label)
        rates = table.div(table.sum(axis=1), axis=0).reindex(values.to_numpy())
        scores = {code: rates[code].to_numpy() for code in classes}
        p = stats.chi2_contingency(table, correction=False).pvalue
    else:
        scores = dict.fromkeys(classes, values.to_numpy())
        p = stats.kruskal(*(values.to_numpy()[label == code] for code in codes)).pvalue
    aucs = []
    for code, score in scores.items():
        inside = label == code
        rank = stats.rankdata(score)[inside].mean()
        aucs.append(0.5 + abs(rank - (len(label) + 1) / 2) / (~inside).sum())
    return float(np.mean(aucs)), float(p)
