from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from idcore.errors import IdcoreError
from idcore.model.features import Features
from idcore.model.forest import BalancedForest
from idcore.model.forest_model import PipelineModel
from idcore.model.omics import RIDGE, OmicsModel
from idcore.model.predictors import SURVIVAL_COLUMNS, RiskModels
from idcore.model.settings import EvaluationSettings
from idcore.outcomes.horizon import time_grid
from idcore.outcomes.target import Target
from idcore.reduce.laplacian import LaplacianEigenmaps

QUICK = EvaluationSettings(trees=40)


def test_bootstraps_draw_a_rare_class_as_often_as_a_common_one(outcome_of):
    label = np.arange(200) < 20
    x = np.random.default_rng(0).normal(size=(200, 3))
    forest = BalancedForest(100, 0).fit(x, Target.of(outcome_of(label))).forest_
    assert label[forest.estimators_samples_].mean() == pytest.approx(0.5, abs=0.03)


def test_votes_are_scikit_learns(planted):
    features, outcome = planted(timed=False)
    x, target = features.fused, Target.of(outcome)
    ours = BalancedForest(40, 0, oob_score=True).fit(x, target)
    assert ours.score(x)[:, 0] == pytest.approx(ours.forest_.predict_proba(x)[:, 1])
    assert ours.out_of_bag(x)[:, 0] == pytest.approx(ours.forest_.oob_decision_function_[:, 1])


def test_the_clinical_model_is_logistic_regression_and_cox(planted):
    features, outcome = planted()
    x, label = features.covariates, outcome.label.to_numpy()
    models = RiskModels(QUICK, 0, ["clinical"]).fit(features, outcome)
    ours = models.predict(features)
    logistic = LogisticRegression(tol=1e-9).fit(x, label)
    cox = CoxPHSurvivalAnalysis(alpha=1).fit(x, Surv.from_arrays(label == 1, outcome.time))
    curves = [curve(time_grid(models.horizon_)) for curve in cox.predict_survival_function(x)]
    assert ours["score"].to_numpy() == pytest.approx(logistic.decision_function(x), abs=1e-3)
    assert ours["hazard"].to_numpy() == pytest.approx(cox.predict(x), abs=1e-3)
    assert ours[SURVIVAL_COLUMNS].to_numpy() == pytest.approx(np.array(curves), abs=1e-3)


@pytest.mark.parametrize("model", ["forest", "survival_forest"])
def test_a_prediction_is_the_same_alone_or_in_a_batch(planted, model):
    models = RiskModels(QUICK.replace(model=model), 0).fit(*planted())
    new, _ = planted(samples=20, seed=1)
    together = models.predict(new).query("row == 7").drop(columns="row").reset_index(drop=True)
    alone = models.predict(new.take(np.array([7]))).drop(columns="row")
    pd.testing.assert_frame_equal(alone, together, rtol=1e-9)


@pytest.mark.parametrize("timed", [True, False])
def test_risks_are_calibrated_for_a_rare_event(planted, outcome_of, timed):
    features, outcome = planted(samples=1200, signal=1)
    cut = outcome.time.quantile(0.15)
    label = (outcome.label == 1).to_numpy() & (outcome.time <= cut).to_numpy()
    rare = outcome_of(label, np.where(label, outcome.time, 2 * cut) if timed else None)
    train, test = np.arange(400), np.arange(400, 1200)
    settings = QUICK.replace(trees=80, horizon=1.5 * cut)
    models = RiskModels(settings, 0).fit(features.take(train), rare.take(train))
    predictions = models.predict(features.take(test))
    assert predictions.query("model == 'pipeline'")["score"].mean() > 0.25
    for _, part in predictions.groupby("model"):
        assert part["risk"].mean() == pytest.approx(label[train].mean(), abs=0.035)
        assert part["group"].value_counts(normalize=True).min() > 0.22


@pytest.mark.parametrize("covariates", [True, False])
def test_the_omics_score_follows_the_planted_factor_and_ignores_covariates(planted, covariates):
    features, outcome = planted(covariates=covariates)
    models = RiskModels(QUICK, 0).fit(features, outcome)
    new, _ = planted(seed=1, covariates=covariates)
    score = models.omics_score(new)
    assert np.corrcoef(score, new.reduced["a"][:, 0])[0, 1] > 0.7
    assert np.corrcoef(models.held_out_omics_score_, features.reduced["a"][:, 0])[0, 1] > 0.7
    if covariates:
        assert models.omics_score(replace(new, covariates=-new.covariates)) == pytest.approx(score)


@pytest.mark.parametrize("covariates", [True, False])
def test_a_patients_second_sample_does_not_vouch_for_the_first(planted, outcome_of, covariates):
    features, _ = planted(covariates=covariates)
    label, twice = np.random.default_rng(1).integers(2, size=150), np.arange(300) // 2

    def held_out_auc(groups):
        models = RiskModels(QUICK, 0).fit(features.take(twice), outcome_of(label[twice]), groups)
        return roc_auc_score(label[twice], models.held_out_omics_score_)

    assert held_out_auc(twice) < min(0.6, held_out_auc(None) - 0.02)


def test_tuning_drops_noise_and_keeps_the_signal(planted):
    features, outcome = planted(signal=3, covariates=False)
    noise = np.random.default_rng(1).normal(size=(150, 150))
    features = replace(features, fused=np.hstack([features.fused, noise]))
    settings = EvaluationSettings(trees=20, tune=True)
    columns = PipelineModel(features, Target.of(outcome), settings, 0).tuned_.columns
    assert 0 in columns
    assert len(columns) < 166


def test_a_survival_forest_needs_a_time(planted):
    with pytest.raises(IdcoreError, match="needs a follow-up time"):
        RiskModels(QUICK.replace(model="survival_forest"), 0).fit(*planted(timed=False))


def test_constant_features_give_finite_risks(planted):
    features, outcome = planted()
    flat = np.zeros((150, 1))
    features = replace(features, fused=flat, reduced={"a": flat}, covariates=flat)
    predictions = RiskModels(QUICK.replace(trees=1), 0).fit(features, outcome).predict(features)
    assert predictions["risk"].between(0, 1).all()


@pytest.mark.parametrize("width", [8, 60])
def test_held_out_omics_scores_are_those_of_refitting_without_the_patient(outcome_of, width):
    rng = np.random.default_rng(0)
    x, label, patient = rng.normal(size=(40, width)), np.arange(40) % 2, rng.integers(30, size=40)
    features = Features(x, {}, None, False)
    ours = OmicsModel(features, Target.of(outcome_of(label), patient))
    ridge = Ridge(RIDGE * x.var(axis=0).sum())
    refitted, mean = (
        cross_val_predict(model, x, label, groups=patient, cv=LeaveOneGroupOut())
        for model in (ridge, DummyRegressor())
    )
    assert ours.held_out_[:, 0, 0] == pytest.approx(refitted - mean)
    assert ours.score(features)[:, 0, 0] == pytest.approx(ridge.fit(x, label).predict(x) - 0.5)


def test_noise_in_as_many_dimensions_as_patients_does_not_spoil_the_combined_model(outcome_of):
    losses = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        age, noise = rng.normal(size=(280, 1)), rng.normal(size=(280, 200))
        label = 1.5 * age[:, 0] + rng.logistic(size=280) > 0
        x = LaplacianEigenmaps(79).fit(noise[:80]).transform(noise)
        features = Features(x, {"noise": x}, age, True)
        models = RiskModels(QUICK, 0, ["combined"])
        models.fit(features.take(np.arange(80)), outcome_of(label[:80]))
        score = models.predict(features)["score"][80:]
        losses.append(roc_auc_score(label[80:], age[80:]) - roc_auc_score(label[80:], score))
    assert np.mean(losses) < 0.02


def test_a_fusion_that_holds_the_covariates_is_not_credited_to_the_omics(planted):
    features, outcome = planted(signal=0)
    features = replace(features, fused=features.covariates, clinical_in_fused=True)
    score = RiskModels(QUICK, 0, ["combined"]).fit(features, outcome).omics_score(features)
    assert abs(np.corrcoef(score, features.covariates[:, 0])[0, 1]) < 0.4
