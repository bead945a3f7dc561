import numpy as np
import pytest
from scipy.stats import spearmanr

from idcore.reduce import correlation
from idcore.reduce.correlation import uncorrelated_features, unit_ranks


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(correlation, "TILE", 37)


def test_products_of_ranks_are_spearman_correlations(rng):
    x = rng.normal(size=(50, 100)).round(1)  # with ties
    ranks = unit_ranks(x)
    np.testing.assert_allclose(ranks @ ranks.T, spearmanr(x).statistic, atol=1e-6)


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_filter_agrees_with_a_greedy_pass_over_the_full_matrix(jobs, rng):
    x = rng.normal(size=(60, 4)) @ rng.normal(size=(4, 200)) + rng.normal(size=(60, 200))
    strength = np.abs(spearmanr(x).statistic)
    np.fill_diagonal(strength, 0)
    kept = np.ones(200, bool)
    for feature in np.argsort(-strength.mean(axis=1)):
        kept[feature] = strength[feature, kept].max() <= 0.8
    assert 20 < kept.sum() < 180
    np.testing.assert_array_equal(uncorrelated_features(x, jobs=jobs), np.flatnonzero(kept))


def test_one_of_each_set_of_copies_is_left(rng):
    source = np.arange(150) % 10
    x = rng.normal(size=(60, 10))[:, source] * rng.choice([-1, 1], 150)
    assert sorted(source[uncorrelated_features(x)]) == list(range(10))


def test_a_correlation_of_exactly_the_threshold_stays():
    x = np.array([[1, 2, 3, 4, 5], [2, 1, 3, 5, 4], [7, 7, 7, 7, 7]], float).T
    assert list(uncorrelated_features(x)) == [0, 1, 2]
