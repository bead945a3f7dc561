import numpy as np
import pytest
from genieclust import Genie
from scipy.linalg import qr
from scipy.stats import entropy, spearmanr

from idcore import RCUR, EntropySelector, GenieSelector, IdcoreError
from idcore.reduce import SELECTORS
from idcore.reduce.rcur import pivots
from idcore.reduce.sizes import baseline_size

each_selector = pytest.mark.parametrize("name", SELECTORS)


def planted_groups(rng, groups, members, samples=80):
    """Features that follow their group's factor, up or down, in shuffled order."""
    labels = rng.permutation(np.arange(groups * members) % groups)
    signal = rng.normal(size=(samples, groups))[:, labels] * rng.choice([-1, 1], len(labels))
    return signal + 0.3 * rng.normal(size=signal.shape), labels


@each_selector
@pytest.mark.parametrize(
    ("samples", "features", "count"),
    [(2, 30, 7), (12, 3, 2), (12, 40, 39), (20, 1700, 1), (20, 2600, 2599), (30, 3100, 1400)],
)
def test_exactly_the_number_asked_for(name, samples, features, count, rng):
    x = rng.normal(size=(samples, features))
    selector = SELECTORS[name].build(n_features=count).fit(x)
    kept = selector.get_support(indices=True)
    assert len(kept) == count
    np.testing.assert_array_equal(selector.transform(x), x[:, kept])
    stands_for = selector.stands_for(x)
    assert set(stands_for) == set(kept)
    np.testing.assert_array_equal(stands_for[kept], kept)


@each_selector
@pytest.mark.parametrize("distinct", [0, 1, 5])
def test_copies_and_constants_still_fill_the_number(name, distinct, rng):
    columns = np.column_stack([np.ones(25), rng.normal(size=(25, distinct))])
    x = columns[:, np.arange(300) % (distinct + 1)]
    assert SELECTORS[name].build(n_features=120).fit_transform(x).shape == (25, 120)


@pytest.mark.parametrize(("cohort", "view"), [("acc", "mrna"), ("uvm", "cnv")])
def test_few_samples_and_repeated_features_of_real_views(real_view, cohort, view):
    x = real_view(cohort, view)
    for method in SELECTORS.values():
        assert method.build(n_features=3001).fit_transform(x).shape == (len(x), 3001)


@each_selector
@pytest.mark.parametrize(("features", "count"), [(1, 1), (1, 5), (30, 30), (30, 31)])
def test_everything_is_kept_when_that_many_are_asked_for(name, features, count, rng):
    x = rng.normal(size=(10, features))
    selector = SELECTORS[name].build(n_features=count)
    np.testing.assert_array_equal(selector.fit_transform(x), x)
    assert bool(selector.notes_) == (count > features)


@each_selector
@pytest.mark.parametrize("count", [0, -3, 2.5, None])
def test_an_impossible_number_is_refused(name, count, rng):
    with pytest.raises(IdcoreError, match="whole number"):
        SELECTORS[name].build(n_features=count).fit(rng.normal(size=(10, 5)))


@pytest.mark.parametrize("selector", [RCUR, GenieSelector])
def test_the_seed_decides_the_groups(selector, rng):
    x = rng.normal(size=(20, 2000))
    first, again, other = (selector(50, seed).fit(x).support_ for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_pivots_are_those_of_lapack(rng):
    matrix = rng.normal(size=(40, 300)).astype(np.float32)
    np.testing.assert_array_equal(pivots(matrix, 30), qr(matrix, pivoting=True)[2][:30])


def test_pivots_stop_at_the_rank(rng):
    matrix = (rng.normal(size=(40, 6)) @ rng.normal(size=(6, 300))).astype(np.float32)
    assert len(pivots(matrix, 30)) == 6


def test_rcur_finds_rare_features_among_many_copies(rng):
    labels = rng.permutation(np.concatenate([np.zeros(500, int), np.arange(1, 12)]))
    x = rng.normal(size=(60, 12))[:, labels] + 0.01 * rng.normal(size=(60, len(labels)))
    selector = RCUR(12).fit(x)
    assert sorted(labels[selector.support_]) == list(range(12))
    np.testing.assert_array_equal(labels[selector.stands_for(x)], labels)


@pytest.mark.parametrize(("groups", "members"), [(8, 25), (20, 250)])
def test_genie_finds_planted_groups(groups, members, rng):
    x, labels = planted_groups(rng, groups, members)
    selector = GenieSelector(groups).fit(x)
    assert sorted(labels[selector.support_]) == list(range(groups))
    np.testing.assert_array_equal(labels[selector.stands_for_], labels)


def test_genie_keeps_the_medoids_of_the_direct_way(rng):
    x, _ = planted_groups(rng, 6, 30)
    distances = 1 - np.abs(spearmanr(x).statistic)
    labels = Genie(6, M=10, metric="precomputed").fit_predict(distances)
    members = [np.flatnonzero(labels == label) for label in range(6)]
    medoids = [m[distances[np.ix_(m, m)].sum(axis=1).argmin()] for m in members]
    assert list(GenieSelector(6).fit(x).get_support(indices=True)) == sorted(medoids)


def test_entropy_agrees_with_numpy_histograms(rng):
    x = rng.normal(size=(100, 60)) ** rng.integers(1, 4, 60)
    scores = np.array([entropy(np.histogram(column, "sturges")[0]) for column in x.T])
    kept = EntropySelector(15).fit(x).support_
    assert scores[kept].min() >= scores[~kept].max()


def test_baseline_sizes():
    assert [baseline_size(rule, 308, 2571) for rule in ("hd1", "hd2")] == [307, 154]
    assert [baseline_size(rule, 308, 1) for rule in ("hd1", "hd2")] == [1, 1]
