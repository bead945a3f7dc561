"""Statistics over many pipelines' scores.

`scores` has a row for each cohort, pipeline and holdout: those three columns, the pipeline's
`reduction` and `fusion`, and a column a score.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from idcore.evaluate.evaluation import bounded_interval
from idcore.evaluate.evidence import LEVEL
from idcore.evaluate.significance import corrected_t_test
from idcore.outcomes.kinds import SCORE_LABELS

CLINICAL = "Clinical regression"  # the baseline's row: it is ranked, but is no pipeline
SPLIT = ["cohort", "holdout"]


def leaderboard(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """One cohort's pipelines by mean score, each tested against the best with Holm's correction."""
    board = mean_scores(scores, metric)
    wide = scores.pivot(index="holdout", columns="pipeline")
    for name in dict.fromkeys([metric, *{"auc"}.intersection(scores)]):
        intervals = [bounded_interval(name, wide[name][row])[1:] for row in board.index]
        board[[f"{name}_low", f"{name}_high"]] = intervals
    board["holdouts"] = scores["pipeline"].value_counts()
    best, ranked = best_pipeline(board), wide[metric]
    others = board.index.drop(best)
    p = np.array([corrected_t_test(ranked[best] - ranked[name]).p for name in others])
    board["p_against_best"] = pd.Series(holm(p), others)
    board["ties_with_best"] = ~(board["p_against_best"] < LEVEL)
    return board


def pooled_leaderboard(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Pipelines by their mean over cohorts. Those that some cohort lacks come last."""
    names = ["cohort", "pipeline", "reduction", "fusion"]
    means = scores.groupby(names, as_index=False)[metrics_of(scores)].mean()
    board = mean_scores(means, metric).assign(cohorts=means["pipeline"].value_counts())
    return board.sort_values("cohorts", ascending=False, kind="stable")


def mean_scores(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    metrics = dict.fromkeys([metric, *metrics_of(scores)], "mean")
    board = scores.groupby("pipeline").agg({"reduction": "first", "fusion": "first"} | metrics)
    return board.sort_values(metric, ascending=False, kind="stable")


def metrics_of(scores: pd.DataFrame) -> list[str]:
    return [name for name in SCORE_LABELS if name in scores]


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


def top_three(scores: pd.DataFrame, metric: str = "auc") -> pd.DataFrame:
    """Each method's share of the three best pipelines: of each cohort, and of each holdout."""
    scores = scores[scores["pipeline"] != CLINICAL]
    methods = ["reduction", "fusion"]
    means = scores.groupby(["cohort", "pipeline", *methods], as_index=False)[metric].mean()
    shares = {}
    for name, table, within in (("cohorts", means, ["cohort"]), ("holdouts", scores, SPLIT)):
        best = table[table.groupby(within)[metric].rank(method="min", ascending=False) <= 3]
        counts = {step: best[step].value_counts(normalize=True) for step in methods}
        shares[f"share_in_{name}"] = pd.concat(counts, names=["step", "method"])
    table = pd.DataFrame(shares).fillna(0).reset_index()
    return table.sort_values(["step", *shares], ascending=False, ignore_index=True)


def published_summaries(scores: pd.DataFrame, metric: str) -> dict[str, pd.DataFrame]:
    """The papers' two tables, by the ranking's score and, where it is AUC, by AUCPR too."""
    tables = {
        (by, name): win_tie_loss(scores, by, name)
        for by in ("pipeline", "reduction", "fusion")
        for name in ([metric, "aucpr"] if metric == "auc" else [metric])
    }
    return {
        "win_tie_loss": pd.concat(tables, names=["between", "score", "name"]),
        "top_three": top_three(scores, metric),
    }
