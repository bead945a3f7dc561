import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import manifold
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph

from idcore import UMAP, ExactTSNE, LaplacianEigenmaps, RandomizedPCA
from idcore.reduce import EXTRACTORS, maps, rpca
from idcore.reduce.maps import map_2d
from idcore.reduce.tsne import gradient, joint_probabilities

each_extractor = pytest.mark.parametrize("name", EXTRACTORS)


def build(name, size):
    return EXTRACTORS[name].build(n_components=size, random_state=0)


def divergence(joint, points):
    """t-SNE's cost, KL(P‖Q), straight from its definition."""
    freedom = max(points.shape[1] - 1, 1)
    kernel = (1 + pdist(points, "sqeuclidean") / freedom) ** (-(freedom + 1) / 2)
    p = 2 * squareform(joint, checks=False).astype(float)
    return np.sum(p * np.log(p * kernel.sum() / kernel))


@each_extractor
@pytest.mark.parametrize(("samples", "size"), [(2, 1), (3, 2), (7, 6), (60, 59), (120, 90)])
def test_every_size_up_to_the_samples_is_finite(name, samples, size, rng):
    x = rng.normal(size=(samples + 5, 200)).astype(np.float32)
    extractor = build(name, size)
    points = extractor.fit_transform(x[:samples])
    assert points.shape == (samples, size)
    assert (points.std(axis=0) > 0).all()
    assert np.isfinite(extractor.transform(x[samples:])).all()


@each_extractor
def test_too_many_components_are_capped_and_reported(name, rng):
    extractor = build(name, 15)
    assert extractor.fit_transform(rng.normal(size=(12, 50))).shape == (12, 11)
    assert "allows only 11" in extractor.notes_[0]


@pytest.mark.parametrize(("name", "samples"), [("laplacian", 5), ("umap", 5), ("tsne", 15)])
def test_too_many_neighbours_are_capped_and_reported(name, samples, rng):
    (note,) = build(name, 2).fit(rng.normal(size=(samples, 50))).notes_
    assert "neighbours" in note
    assert note.endswith("to 4.")


@each_extractor
@pytest.mark.parametrize("values", [1, 2, 3, 1000])
def test_a_view_of_one_feature(name, values, rng):
    x = rng.integers(values, size=(40, 1)).astype(float)
    extractor = build(name, 5)
    assert extractor.fit_transform(x).shape == (40, 1)
    assert np.isfinite(extractor.transform(x + 0.5)).all()


@each_extractor
def test_training_samples_submitted_again_land_where_they_were(name, rng):
    x = rng.normal(size=(60, 300)).astype(np.float32)
    x[7] = x[3]
    extractor = build(name, 20)
    points = extractor.fit_transform(x)
    np.testing.assert_allclose(extractor.transform(x), points, atol=1e-4)
    np.testing.assert_allclose(extractor.transform(x.round(2)), points, atol=0.05 * points.std())


@each_extractor
def test_a_new_sample_is_placed_regardless_of_its_batch(name, rng):
    x = rng.integers(2, size=(90, 12)).astype(float)  # full of tied distances
    extractor = build(name, 4).fit(x[:60])
    alone = np.vstack([extractor.transform(row[None]) for row in x[60:]])
    np.testing.assert_allclose(extractor.transform(x[60:]), alone, atol=1e-8)


@each_extractor
def test_new_samples_land_in_their_own_cluster(name, clusters):
    x, labels = clusters
    extractor = build(name, 3)
    nearest = KNeighborsClassifier(1).fit(extractor.fit_transform(x[:90]), labels[:90])
    assert nearest.score(extractor.transform(x[90:]), labels[90:]) == 1


@each_extractor
def test_fits_repeat_and_signs_are_fixed(name, clusters):
    points = build(name, 4).fit_transform(clusters[0])
    np.testing.assert_array_equal(build(name, 4).fit_transform(clusters[0]), points)
    np.testing.assert_array_equal(points.max(axis=0), np.abs(points).max(axis=0))


@pytest.mark.parametrize("extractor", [LaplacianEigenmaps, UMAP])
def test_neighbours_are_raised_until_the_graph_is_whole(extractor, clusters):
    (note,) = extractor(3).fit(clusters[0]).notes_
    assert "so 40 were used" in note  # the first count that reaches outside a cluster of 40


@pytest.mark.parametrize(
    ("shape", "exact_up_to"), [((50, 400), 1000), ((400, 50), 1000), ((150, 400), 0)]
)
def test_pca_agrees_with_a_full_svd(shape, exact_up_to, rng, monkeypatch):
    monkeypatch.setattr(rpca, "EXACT_UP_TO", exact_up_to)
    signal = rng.normal(size=(shape[0], 8)) * np.arange(8, 0, -1) @ rng.normal(size=(8, shape[1]))
    x = 5 + signal + rng.normal(size=shape)
    ours, theirs = RandomizedPCA(6).fit(x[:-5]), PCA(6, svd_solver="full").fit(x[:-5])
    np.testing.assert_allclose(np.abs(ours.transform(x)), np.abs(theirs.transform(x)), atol=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_pca_leaves_out_directions_without_variance(dtype, rng):
    x = rng.normal(size=(80, 4))[:, np.arange(2000) % 4].astype(dtype)
    pca = RandomizedPCA(20)
    assert pca.fit_transform(x).shape == (80, 4)
    assert "only 4 of the 20" in pca.notes_[0]


@pytest.mark.parametrize("samples", [100, 500])
def test_laplacian_eigenmaps_agree_with_scikit_learn(samples, rng):
    x = rng.normal(size=(samples, 6))
    graph = kneighbors_graph(x, 5)
    theirs = manifold.spectral_embedding((graph + graph.T) / 2, n_components=4, random_state=0)
    ours = LaplacianEigenmaps(4).fit_transform(x)
    np.testing.assert_allclose(np.abs(1 - cdist(ours.T, theirs.T, "cosine")).diagonal(), 1)
    np.testing.assert_allclose(ours.std(axis=0), 1, atol=0.25)


def test_tsne_has_the_cost_function_of_scikit_learn(rng):
    x = rng.normal(size=(100, 10))
    theirs = manifold.TSNE(2, method="exact", random_state=0).fit(x)
    joint = joint_probabilities(cdist(x, x, "sqeuclidean"), 30)
    assert divergence(joint, theirs.embedding_) == pytest.approx(theirs.kl_divergence_, rel=1e-3)


@pytest.mark.parametrize("size", [2, 10])
def test_tsne_fits_as_well_as_scikit_learn(size, clusters):
    x = clusters[0]
    theirs = manifold.TSNE(size, method="exact", random_state=0).fit(x)
    joint = joint_probabilities(cdist(x, x, "sqeuclidean"), 30)
    assert divergence(joint, ExactTSNE(size).fit_transform(x)) < 1.05 * theirs.kl_divergence_


def test_tsne_fits_better_in_more_dimensions_when_a_few_samples_are_hubs(rng):
    x = rng.normal(size=(200, 1000)) * rng.uniform(0.2, 1.5, (200, 1))
    joint = joint_probabilities(cdist(x, x, "sqeuclidean"), 30)
    costs = [divergence(joint, ExactTSNE(size).fit_transform(x)) for size in (2, 30, 199)]
    assert costs == sorted(costs, reverse=True)


@pytest.mark.parametrize("size", [1, 2, 3, 14, 25])
def test_the_tsne_gradient_is_the_slope_of_the_cost(size, rng):
    x, points = rng.normal(size=(30, 5)), rng.normal(size=(30, size))
    joint = joint_probabilities(cdist(x, x, "sqeuclidean"), 8)
    slope = gradient(points.astype(np.float32), joint, 1.0, np.empty((2, 30, 30), np.float32))
    nudge = 1e-5 * rng.normal(size=points.shape)
    change = divergence(joint, points + nudge) - divergence(joint, points - nudge)
    assert 2 * np.sum(slope * nudge) == pytest.approx(change, rel=1e-3)


def test_umap_keeps_neighbours_as_well_as_the_library_left_to_itself(rng):
    import umap

    x = rng.normal(size=(150, 4)) @ rng.normal(size=(4, 30))
    library = umap.UMAP(6, compatibility_layout=True, random_state=0, n_jobs=1)
    ours = manifold.trustworthiness(x, UMAP(2).fit_transform(x))
    assert ours > manifold.trustworthiness(x, library.fit_transform(x)) - 0.02


@pytest.mark.parametrize("landmarks", [1000, 50])
def test_the_map_separates_clusters(landmarks, clusters, monkeypatch):
    monkeypatch.setattr(maps, "LANDMARKS", landmarks)
    x, labels = clusters
    distances = squareform(pdist(map_2d(x)))
    together = labels[:, None] == labels
    assert distances[together].max() < distances[~together].min()


@pytest.mark.parametrize("shape", [(2, 5), (4, 5), (30, 1)])
def test_a_tiny_view_has_a_map(shape, rng):
    points = map_2d(rng.normal(size=shape))
    assert points.shape == (shape[0], 2)
    assert points[:, 0].std() > 0
