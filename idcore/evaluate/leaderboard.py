"""Statistics over many pipelines' scores.

`scores` has a row for each cohort, pipeline and holdout: those three columns, the pipeline's
`reduction` and `fusion`, and a column a score.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from idcore.evaluate.significance import corrected_t_test

CLINICAL = "Clinical regression"  # the baseline's row: it is ranked, but is no pipeline
METRICS = ("auc", "aucpr", "c_index")
LEVEL = 0.05
SPLIT = ["cohort", "holdout"]


def leaderboard(scores: pd.DataFrame) -> pd.DataFrame:
    """One cohort's pipelines by mean AUC, each tested against the best, with Holm's correction."""
    board = mean_scores(scores)
    auc = scores.pivot(index="holdout", columns="pipeline", values="auc")[board.index]
    intervals = [corrected_t_test(auc[name])[1:3] for name in auc]
    board[["auc_low", "auc_high"]] = np.clip(intervals, 0, 1)
    board["holdouts"] = auc.notna().sum()
    best = best_pipeline(board)
    others = auc.columns.drop(best)
    p = np.array([corrected_t_test(auc[best] - auc[name]).p for name in others])
    board["p_against_best"] = pd.Series(holm(p), others)
    board["ties_with_best"] = ~(board["p_against_best"] < LEVEL)
    return board


def pooled_leaderboard(scores: pd.DataFrame) -> pd.DataFrame:
    """Pipelines by their mean over cohorts. Those that some cohort lacks come last."""
    names = ["cohort", "pipeline", "reduction", "fusion"]
    means = scores.groupby(names, as_index=False)[list(METRICS)].mean()
    board = mean_scores(means).assign(cohorts=means["pipeline"].value_counts())
    return board.sort_values("cohorts", ascending=False, kind="stable")


def mean_scores(scores: pd.DataFrame) -> pd.DataFrame:
    summary = {"reduction": "first", "fusion": "first"} | dict.fromkeys(METRICS, "mean")
    board = scores.groupby("pipeline").agg(summary)
    return board.sort_values("auc", ascending=False, kind="stable")


def best_pipeline(board: pd.DataFrame) -> str:
    return next((name for name in board.index if name != CLINICAL), CLINICAL)


def holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p)  # undefined ones go last, and stay undefined
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def win_tie_loss(scores: pd.DataFrame, by: str = "pipeline", metric: str = "auc") -> pd.DataFrame:
    """The published summary: Wilcoxon's test between every two pipelines, reductions or fusions.

    It takes overlapping holdouts for independent, and so finds too many differences.
    """
    paired = {"pipeline": [], "reduction": ["fusion"], "fusion": ["reduction"]}[by]
    if paired:
        scores = scores[scores["pipeline"] != CLINICAL]
    wide = scores.pivot_table(index=SPLIT + paired, columns=by, values=metric)
    first, second = np.triu_indices(wide.shape[1], 1)
    # A pair that one side lacks counts as no difference, which the test leaves out.
    differences = np.nan_to_num(wide.to_numpy()[:, first] - wide.to_numpy()[:, second])
    with warnings.catch_warnings(action="ignore"):  # identical columns have no p, and tie
        test = wilcoxon(differences, alternative="greater", method="asymptotic")
    lead = np.zeros((wide.shape[1],) * 2)
    lead[first, second] = 1.0 * (test.pvalue < LEVEL / 2) - (test.pvalue > 1 - LEVEL / 2)
    lead -= lead.T
    wins, losses = (lead > 0).sum(axis=1), (lead < 0).sum(axis=1)
    table = {"wins": wins, "ties": len(lead) - 1 - wins - losses, "losses": losses}
    return pd.DataFrame(table, wide.columns).sort_values(
        ["wins", "losses"], ascending=[False, True]
    )


def top_three(scores: pd.DataFrame) -> pd.DataFrame:
    """Each method's share of the three best pipelines: of each cohort, and of each holdout."""
    scores = scores[scores["pipeline"] != CLINICAL]
    methods = ["reduction", "fusion"]
    means = scores.groupby(["cohort", "pipeline", *methods], as_index=False)["auc"].mean()
    shares = {}
    for name, table, within in (("cohorts", means, ["cohort"]), ("holdouts", scores, SPLIT)):
        best = table[table.groupby(within)["auc"].rank(method="min", ascending=False) <= 3]
        counts = {step: best[step].value_counts(normalize=True) for step in methods}
        shares[f"share_in_{name}"] = pd.concat(counts, names=["step", "method"])
    table = pd.DataFrame(shares).fillna(0).reset_index()
    return table.sort_values(["step", *shares], ascending=False, ignore_index=True)
