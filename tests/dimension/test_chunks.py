"""The kernels against SciPy and a direct search, with no sampling error in between."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from idcore.dimension import chunks
from idcore.dimension.chunks import ChunkTable, pack
from idcore.dimension.steps import finish
from idcore.dimension.twonn import DRAWS, TwoNN
from tests.reference import plain

METRICS = ["canberra", "sqeuclidean"]


def packed(x, metric):
    """The packed view, and `x` with its features in the packed order."""
    view = finish(pack(x.astype(np.float32), metric == "canberra", np.random.default_rng(0), 1))
    return view, x[:, np.argsort(np.random.default_rng(0).permutation(x.shape[1]))]


def features_of(block, table):
    start, stop, count, *order = block
    runs = [(start, stop), *(table.edges[chunk : chunk + 2] for chunk in order[:count])]
    return np.concatenate([np.arange(*run) for run in runs])


def generators(sizes):
    return [np.random.default_rng(size) for size in sizes]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("shape", [(5, 1), (16, 7), (33, 300), (49, 1001), (64, 64)])
def test_distances_match_scipy(shape, metric):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape) * (rng.random(shape) > 0.3)
    view, ordered = packed(x, metric)
    close = {"rtol": 1e-5, "atol": 1e-6}
    np.testing.assert_allclose(finish(view.distances()), squareform(pdist(x, metric)), **close)
    sizes = sorted({1, shape[1] // 3 + 1, max(shape[1] - 1, 1), shape[1]})
    table = ChunkTable(view, sizes)
    blocks = table.draw_blocks(sizes, 3, generators(sizes))
    matrices = finish(table.distances(blocks))
    for size, block, found in zip(np.repeat(sizes, 3), blocks, matrices, strict=True):
        features = features_of(block, table)
        assert len(set(features)) == len(features) == size
        np.testing.assert_allclose(found, squareform(pdist(ordered[:, features], metric)), **close)


@pytest.mark.parametrize("metric", ["canberra", "euclidean"])
def test_each_block_id_is_the_plain_one_on_the_same_draws(planted, metric):
    view, x = packed(planted(150, 700), metric)
    distinct, sizes = np.arange(3, 150), [101]
    table = ChunkTable(view, [30])
    twonn = TwoNN(view, finish(view.distances()), distinct, np.random.default_rng(0))
    found = finish(twonn.blocks(table, sizes, 4, generators(sizes)))
    [rng] = generators(sizes)
    blocks, members = table.draw_blocks(sizes, 4, [rng]), twonn._draw(4, DRAWS, rng)
    for b, block in enumerate(blocks):
        ids = []
        for bits in members[:, b].T:
            rows = [i for i in range(150) if bits[i // 32] >> i % 32 & 1]
            assert len(rows) == round(0.9 * 147)
            assert set(rows) <= set(distinct)
            ids.append(plain.twonn(x[np.ix_(rows, features_of(block, table))], metric))
        assert found[b] == pytest.approx(np.mean(ids), rel=1e-4)


def test_tries_overlap_no_more_than_independent_ones():
    table = ChunkTable(packed(np.ones((5, 5000)), "canberra")[0], [500])
    blocks = table.draw_blocks([500], 200, generators([500]))
    chosen = np.zeros((200, 5000))
    for row, block in zip(chosen, blocks, strict=True):
        row[features_of(block, table)] = 1
    shared = (chosen @ chosen.T)[np.triu_indices(200, 1)]
    assert shared.mean() == pytest.approx(500**2 / 5000, rel=0.03)


def test_a_table_too_large_to_keep_gives_the_same(planted, monkeypatch):
    view, _ = packed(planted(40, 300), "canberra")
    kept = ChunkTable(view, [50])
    monkeypatch.setattr(chunks, "TABLE_BYTES", 0)
    fresh = ChunkTable(view, [50])
    blocks = kept.draw_blocks([50], 5, generators([50]))
    assert kept.fits
    assert not fresh.fits
    np.testing.assert_array_equal(finish(kept.distances(blocks)), finish(fresh.distances(blocks)))
