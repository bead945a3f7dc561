import numpy as np
import pandas as pd
import pytest

from idcore.fuse.similarity import heatmap_order, view_agreement
from idcore.fuse.snf import SNF
from idcore.plots.fuse import MAX_CELLS, agreement_heatmap, similarity_heatmap


def test_the_order_keeps_each_group_together(views, groups):
    order = heatmap_order(SNF().fit(views).similarity_)
    assert sorted(order) == list(range(120))
    assert np.count_nonzero(np.diff(groups[order])) == 2


def test_agreement_runs_from_unrelated_to_identical(views):
    partial, rare = views[0] * 4, np.full((120, 2), np.nan)
    partial[:40], rare[:5] = np.nan, views[0][:5, :2]
    noise = np.random.default_rng(1).normal(size=(120, 10))
    agreement = view_agreement(
        {"a": views[0], "b": views[1], "partial": partial, "noise": noise, "rare": rare}
    )
    pd.testing.assert_frame_equal(agreement, agreement.T)
    assert agreement.loc["a", "partial"] == pytest.approx(1)
    assert 0.25 < agreement.loc["a", "b"] < 0.6
    assert abs(agreement.loc["a", "noise"]) < 0.05
    assert np.isnan(agreement.loc["a", "rare"])
    assert agreement_heatmap(agreement).data[0].text[0][0] == f"{agreement.loc['a', 'b']:.2f}"


def test_ties_are_no_agreement(clinical):
    agreement = view_agreement({"a": clinical.gower[:, :1], "b": clinical.gower[:, 1:]})
    assert abs(agreement.loc["a", "b"]) < 0.02


@pytest.mark.parametrize("size", [40, 2000])
def test_the_heatmap_is_small_and_ignores_the_diagonal(size):
    samples = [f"<b>{i}" for i in range(size)]
    halves = np.arange(size) >= size // 2
    values = 1e-3 * (halves[:, None] == halves) + np.eye(size)
    fig = similarity_heatmap(pd.DataFrame(values, samples, samples), pd.Series(halves, samples))
    shades = fig.data[0].z
    assert len(shades) == min(size, MAX_CELLS)
    assert (shades[0, 1] >= 254, shades[0, -1]) == (True, 0)
    assert fig.data[1].text[0] == "&lt;b&gt;0"
    assert [max(filter(None, outline.x)) for outline in fig.data[2:]] == [size // 2, size]
    assert len(fig.to_json()) < 500_000
