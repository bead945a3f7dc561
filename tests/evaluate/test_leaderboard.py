from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wilcoxon
from sklearn.metrics import roc_auc_score

from idcore.cohort.cohort import Outcome
from idcore.evaluate.holdouts import make_holdouts
from idcore.evaluate.leaderboard import (
    CLINICAL,
    holm,
    leaderboard,
    pooled_leaderboard,
    top_three,
    win_tie_loss,
)
from idcore.evaluate.winner import corrected_best
from idcore.outcomes.kinds import make_target

LEVELS = {"a → x": 0.80, "a → y": 0.795, "b → x": 0.70, "b → y": 0.55, CLINICAL: 0.85}


def scores_of(levels, cohort="", seed=0):
    rng = np.random.default_rng(seed)
    rows = [
        (cohort, name, name[0], name[-1], holdout, *rng.normal(level, 0.02, 3))
        for name, level in levels.items()
        for holdout in range(15)
    ]
    names = ["cohort", "pipeline", "reduction", "fusion", "holdout", "auc", "aucpr", "c_index"]
    return pd.DataFrame(rows, columns=names)


def test_holm_matches_a_worked_example():
    adjusted = holm(np.array([0.01, 0.04, 0.03, 0.005]))
    np.testing.assert_allclose(adjusted, [0.03, 0.06, 0.06, 0.02])


def test_only_close_pipelines_tie_with_the_best():
    board = leaderboard(scores_of(LEVELS), "auc").drop(CLINICAL)
    assert set(board.index[board["ties_with_best"]]) == {"a → x", "a → y"}


def test_wins_match_scipy_pair_by_pair():
    scores = scores_of(LEVELS | {"c → x": 0.71, "c → y": 0.78})
    auc = scores.pivot(index="holdout", columns="pipeline", values="auc")
    wins = dict.fromkeys(auc, 0)
    for first, second in combinations(auc, 2):
        if wilcoxon(auc[first], auc[second], method="asymptotic").pvalue < 0.05:
            wins[first if (auc[first] - auc[second]).median() > 0 else second] += 1
    assert win_tie_loss(scores)["wins"].to_dict() == wins
    assert win_tie_loss(scores, "reduction").loc["a"].tolist() == [2, 0, 0]


def test_pooling_averages_cohorts_and_counts_their_top_three():
    pooled = pd.concat([scores_of(LEVELS, "one"), scores_of(LEVELS | {"b → y": 0.95}, "two", 1)])
    assert pooled_leaderboard(pooled, "auc").loc["b → y", "auc"] == pytest.approx(0.75, abs=0.01)
    shares = top_three(pooled).set_index("method")["share_in_cohorts"]
    assert shares["a"] == pytest.approx(4 / 6)


def screen(seed, signal, patients=120, pipelines=40):
    """Linear scorers on random subsets of features: the best AUC, its correction, its true AUC."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(patients + 1000, 100))
    y = (rng.logistic(size=len(x)) < signal * x[:, :6].sum(axis=1)).astype(int)
    masks = rng.random((pipelines, 100)) < 0.25
    target = make_target(Outcome(pd.Series(y[:patients]), ("0", "1")))
    holdouts = make_holdouts(target, 15, seed)

    def score(train, test):
        return (masks * ((y[train] - y[train].mean()) @ x[train])) @ x[test].T

    scores = [score(holdout.train, holdout.test) for holdout in holdouts]
    aucs = np.mean(
        [
            (s[:, y[h.test] == 1, None] > s[:, None, y[h.test] == 0]).mean(axis=(1, 2))
            for s, h in zip(scores, holdouts, strict=True)
        ],
        axis=0,
    )
    future = score(holdouts[0].train, slice(patients, None))[aucs.argmax()]
    corrected = corrected_best([s[..., None] for s in scores], holdouts, target, "auc", 0)
    return aucs.max(), corrected, roc_auc_score(y[patients:], future)


def test_on_noise_the_corrected_winner_is_near_chance():
    best, corrected, _ = np.mean([screen(seed, 0) for seed in range(16)], axis=0)
    assert best > 0.58
    assert abs(corrected - 0.5) < 0.03


def test_with_a_signal_the_corrected_winner_keeps_it_and_does_not_flatter():
    best, corrected, truth = np.mean([screen(seed, 0.6) for seed in range(16)], axis=0)
    assert 0.6 < corrected < truth < best
