import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score
from sksurv import metrics
from sksurv.util import Surv

from idcore.evaluate.significance import corrected_t_test
from idcore.evaluate.verdict import judge
from idcore.outcomes.curves import calibration, log_rank_p
from idcore.outcomes.scores import TimeScorer, event_scores
from idcore.outcomes.target import Target


@pytest.mark.parametrize("seed", range(5))
def test_time_scores_are_scikit_survivals_with_tied_times_and_risks(outcome_of, seed):
    rng = np.random.default_rng(seed)
    time, event = rng.integers(1, 60, 200).astype(float), rng.random(200) < 0.6
    time[:2], event[:2] = (1, 70), (True, False)
    cohort = Target.of(outcome_of(event, time))
    part, scorer = cohort.take(np.arange(70)), TimeScorer(cohort, 40)
    hazard = np.round(rng.normal(size=70) - time[:70] / 30, 1)
    survival = np.exp(-np.outer(np.exp(hazard), scorer.times / 20))
    both = Surv.from_arrays(event, time), Surv.from_arrays(event[:70], time[:70])

    assert scorer.concordance(part, hazard) == pytest.approx(
        {
            "c_index": metrics.concordance_index_censored(event[:70], time[:70], hazard)[0],
            "uno_c": metrics.concordance_index_ipcw(*both, hazard, tau=40)[0],
        }
    )
    by_time, mean = metrics.cumulative_dynamic_auc(*both, hazard, scorer.times)
    assert scorer.auc_by_time(part, hazard) == pytest.approx(by_time)
    assert scorer.mean_auc(part, by_time) == pytest.approx(mean)
    brier = metrics.integrated_brier_score(*both, survival, scorer.times)
    assert scorer.brier(part, survival) == pytest.approx(brier)


@pytest.mark.parametrize("seed", range(5))
def test_event_scores_are_scikit_learns_with_tied_risks(outcome_of, seed):
    rng = np.random.default_rng(seed)
    event = rng.random(50) < 0.3
    risk = np.round(rng.normal(event), seed % 2)
    assert event_scores(Target.of(outcome_of(event, None)), risk[:, None]) == pytest.approx(
        {"auc": roc_auc_score(event, risk), "aucpr": average_precision_score(event, risk)}
    )


def test_scores_without_a_comparable_pair_are_undefined(outcome_of):
    cohort = Target.of(outcome_of([0, 0, 1, 1, 0], [1, 2, 3, 1, 9]))
    part, scorer, hazard = cohort.take(np.arange(3)), TimeScorer(cohort, 5), np.arange(3.0)
    assert np.isnan(list(scorer.concordance(part, hazard).values())).all()
    assert np.isnan(scorer.mean_auc(part, scorer.auc_by_time(part, hazard)))
    assert np.isnan(event_scores(cohort.take(np.arange(2)), hazard[:2, None])["auc"])


def test_an_evaluations_scores_follow_from_its_predictions(evaluation):
    scores = evaluation.scores.set_index(["model", "holdout"])
    for key, part in evaluation.predictions.query("holdout < 2").groupby(["model", "holdout"]):
        label, found = part["label"], scores.loc[key]
        assert found["auc"] == pytest.approx(roc_auc_score(label, part["score"]))
        assert found["aucpr"] == pytest.approx(average_precision_score(label, part["score"]))
        harrell = metrics.concordance_index_censored(label == 1, part["time"], part["hazard"])
        assert found["c_index"] == pytest.approx(harrell[0])


def test_the_corrected_test_widens_the_ordinary_one():
    values = np.random.default_rng(0).normal(0.02, 0.03, 15)
    t = stats.ttest_1samp(values, 0).statistic / np.sqrt(1 + 15 / 4)
    test = corrected_t_test([*values, np.nan])
    assert test.p == pytest.approx(2 * stats.t.sf(abs(t), 14))
    assert (test.low, test.high) == pytest.approx(
        stats.t.interval(0.95, 14, values.mean(), values.mean() / t)
    )
    assert np.isnan(corrected_t_test([0.1]).low)
    assert corrected_t_test([0, 0, 0]).p == 1


@pytest.mark.parametrize(
    ("gain", "spread", "events", "answer"),
    [
        (0.05, 0.01, 20, "yes"),
        (0.05, 0.01, 19, "too few events"),
        (0.0, 0.01, 50, "no useful gain"),
        (0.02, 0.1, 50, "inconclusive"),
        (np.nan, 0.1, 50, "inconclusive"),
    ],
)
def test_the_verdict_rule(gain, spread, events, answer):
    clinical = np.linspace(0.6, 0.7, 15)
    verdict = judge(clinical + gain + spread * np.linspace(-1, 1, 15), clinical, events, "3 years")
    assert verdict.answer == answer
    assert answer in verdict.summary.lower()
    assert "nan" not in verdict.summary


def test_true_risks_lie_on_the_diagonal_despite_censoring():
    rng = np.random.default_rng(0)
    rate = rng.lognormal(size=4000)
    death, seen = rng.exponential(1 / rate), rng.uniform(0, 3, 4000)
    patients = pd.DataFrame(
        {"risk": 1 - np.exp(-rate), "label": death < seen, "time": np.minimum(death, seen)}
    )
    bins = calibration(patients, horizon=1)
    assert len(bins) == 5
    assert bins["observed"].to_numpy() == pytest.approx(bins["predicted"], abs=0.05)
    assert ((bins["low"] < bins["observed"]) & (bins["observed"] < bins["high"])).all()


def test_log_rank_is_scipys_and_undefined_for_one_group():
    rng = np.random.default_rng(0)
    time, event, group = rng.exponential(size=60), rng.random(60) < 0.7, np.arange(60) < 25
    samples = [stats.CensoredData.right_censored(time[g], ~event[g]) for g in (group, ~group)]
    assert log_rank_p(time, event, group) == pytest.approx(stats.logrank(*samples).pvalue)
    assert np.isnan(log_rank_p(time, event, np.zeros(60)))
    assert np.isnan(log_rank_p(time, np.zeros(60), group))
