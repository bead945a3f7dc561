import numpy as np
import pytest
from scipy.integrate import quad
from scipy.spatial.distance import pdist, squareform

from idcore.dimension.danco import _distance_divergence, choose_k, danco


def squared(x):
    return squareform(pdist(x, "sqeuclidean"))


def manifold(shape, dimension, samples=500, seed=0):
    """Noise-free, and rotated into 100 features."""
    rng = np.random.default_rng(seed)
    points = rng.random((samples, dimension))
    if shape == "gaussian":
        points = rng.normal(size=points.shape)
    elif shape == "curved":
        points = np.hstack([np.sin(2 * points), np.cos(2 * points)])
    return points @ np.linalg.qr(rng.normal(size=(100, points.shape[1])))[0].T


@pytest.mark.parametrize("dimension", [5, 10, 30])
@pytest.mark.parametrize("shape", ["cube", "gaussian", "curved"])
def test_near_the_truth_and_scikit_dimension(shape, dimension):
    from skdim.id import DANCo

    x = manifold(shape, dimension)
    ours = danco(squared(x), 10)
    assert ours == pytest.approx(dimension, rel=0.15)
    # Its mean angle wraps round past 90°, which makes it noisy where such angles are common.
    tolerance = 0.05 if dimension == 30 else 0.15
    assert ours == pytest.approx(DANCo(ver="DANCoFit", D=100).fit(x).dimension_, rel=tolerance)


@pytest.mark.parametrize("k", [5, 45])
def test_other_neighbourhood_sizes(k):
    assert danco(squared(manifold("cube", 30)), k) == pytest.approx(30, rel=0.15)


def test_no_cap_but_the_number_of_features():
    views = np.random.default_rng(0).normal(size=(5, 100, 3000))
    views /= np.linalg.norm(views, axis=2, keepdims=True)
    assert np.mean([danco(squared(x), 10) for x in views]) == pytest.approx(3000, rel=0.15)
    assert danco(squared(np.eye(30)), 10, max_dimension=30) == 30


def test_estimates_are_continuous():
    x = manifold("gaussian", 20, 100)
    noise = np.random.default_rng(1).normal(size=x.shape)
    ids = [danco(squared(x + level * noise), 10) for level in np.linspace(0.05, 0.052, 5)]
    assert 0 < np.abs(np.diff(ids)).min() <= np.abs(np.diff(ids)).max() < 0.2


def test_copies_count_once():
    x = manifold("cube", 10, 100)
    assert danco(squared(np.vstack([x, x[:30]])), 10) == pytest.approx(danco(squared(x), 10))


@pytest.mark.parametrize("features", [1, 2, 3, 6])
def test_tied_values_give_a_number(features):
    x = np.random.default_rng(0).integers(0, 2, (60, features))
    assert 0 < danco(squared(x), 10, features) <= features


def test_k_is_the_one_nearest_to_twonn():
    distances = squared(manifold("gaussian", 12, 200))
    target = danco(distances, 9)
    k, curve = choose_k(distances, target)
    assert k == 9
    assert list(curve.k) == list(range(5, 20))


@pytest.mark.parametrize("k", [5, 50])
@pytest.mark.parametrize("ratio", [0.5, 0.9, 2.0])
def test_distance_divergence_matches_its_integral(k, ratio):
    def log_density(r, d):
        return np.log(k * d) + (d - 1) * np.log(r) + (k - 1) * np.log1p(-(r**d))

    def integrand(r):
        return np.exp(log_density(r, 4)) * (log_density(r, 4) - log_density(r, 4 * ratio))

    log_ratios, table = _distance_divergence(k)
    ours = np.interp(np.log(ratio), log_ratios, table) - np.interp(0, log_ratios, table)
    assert ours == pytest.approx(quad(integrand, 0, 1)[0], rel=0.02)
