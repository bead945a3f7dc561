import numpy as np
import pandas as pd
import pytest

from idcore import IdcoreError, guarino_workflow
from idcore.plots.reduce import guarino_figure
from idcore.progress import Cancelled
from idcore.reduce.guarino_stages import block_sizes, enough_features


@pytest.fixture(scope="module")
def view():
    """300 features that depend on 8 factors, and a copy of each of the first 50."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 8)) @ rng.normal(size=(8, 300)) + 0.05 * rng.normal(size=(120, 300))
    genes = pd.DataFrame(x).add_prefix("p", axis=0).add_prefix("g")
    return genes.join(genes.iloc[:, :50].add_suffix("_copy"))


@pytest.fixture(scope="module")
def result(view):
    return guarino_workflow(view, jobs=1)


def test_the_planted_dimension_guides_every_step(view, result):
    assert result.target.id == pytest.approx(8, rel=0.2)
    features = list(result.steps["features"])
    assert features == sorted(features, reverse=True)
    assert features[0] == 350
    assert features[1] <= 300
    assert features[2] == len(result.selected) == enough_features(result.blocks)
    assert result.reduced.shape == (120, round(2 * result.target.id))
    assert sorted(result.reduced.index) == sorted(view.index)
    assert len({name.removesuffix("_copy") for name in result.selected}) == features[2]


def test_the_candidate_nearest_the_target_is_chosen(result):
    ids = result.candidates.set_index("method")["id"]
    assert list(ids.index) == list(result.maps) == ["umap", "tsne", "rpca", "rcur"]
    assert result.chosen == (ids - result.target.id).abs().idxmin()
    assert ids[result.chosen] == pytest.approx(8, rel=0.2)
    assert result.steps["step"].iloc[-1] in result.summary


def test_order_and_workers_change_nothing(view, result):
    fractions = []
    again = guarino_workflow(view.iloc[::-1, ::-1], 0, 2, lambda done, _: fractions.append(done))
    pd.testing.assert_frame_equal(again.reduced, result.reduced, check_exact=True)
    pd.testing.assert_frame_equal(again.candidates, result.candidates, check_exact=True)
    assert fractions == sorted(fractions)


def test_it_can_be_cancelled(view):
    def cancel(fraction, message):
        raise Cancelled

    with pytest.raises(Cancelled):
        guarino_workflow(view, progress=cancel)


@pytest.mark.parametrize("shape", [(30, 1), (12, 200)])
def test_tiny_views_are_capped_and_reported(shape, rng):
    result = guarino_workflow(rng.normal(size=shape))
    assert np.isfinite(result.candidates["id"]).all()
    assert any("dimensions were asked for" in note for note in result.notes)


def test_gaps_are_refused_without_cleaning(view):
    with pytest.raises(IdcoreError, match="without gaps"):
        guarino_workflow(view.mask(view > 5), clean=False)


def test_block_sizes_run_from_twice_the_id_to_all_features():
    assert block_sizes(10.2, 70) == [20, 40, 60, 70]
    assert block_sizes(10.2, 5) == [5]
    sizes = block_sizes(10, 30_000)
    assert (sizes[0], sizes[-1], len(set(sizes))) == (20, 30_000, 100)


def test_enough_features_is_the_first_block_within_one_total_sd():
    blocks = {"size": [10, 20, 30], "id": [5, 9, 10], "cumulative_mean": [5, 7, 8], "total_sd": 2}
    assert enough_features(pd.DataFrame(blocks)) == 20


def test_the_chart_shows_every_step_and_candidate(result):
    features, ids, rejected = guarino_figure(result).data
    assert list(features.y) == list(result.steps["features"])
    assert list(ids.y) == list(result.steps["id"])
    assert {ids.x[-1], *rejected.x} == set(result.candidates["label"])
