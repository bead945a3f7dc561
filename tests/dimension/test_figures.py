import pandas as pd
import pytest

from idcore.dimension.blocks import iter_blocks
from idcore.plots import dimension


@pytest.fixture(scope="module")
def snapshots(planted):
    return list(iter_blocks(planted(60, 3000), noise_floor=True))


def test_the_curve_grows_and_the_plateau_comes_last(snapshots):
    figures = [dimension.block_curve_figure(snapshot) for snapshot in snapshots]
    points = [len(fig.data[1].x) if fig.data else 0 for fig in figures]
    assert points == [len(snapshot.blocks) for snapshot in snapshots]
    marked = [any("plateau" in note.text for note in fig.layout.annotations) for fig in figures]
    assert not marked[0]
    assert marked[-1]


def test_the_noise_floor_does_not_squash_the_curve(snapshots):
    found = snapshots[-1]
    top = dimension.block_curve_figure(found).layout.yaxis.range[1]
    assert found.blocks["id"].max() < top < 2 * found.id < found.noise.id


def test_the_spectrum_marks_the_components_above_chance(snapshots):
    above, within, level = snapshots[-1].plot("Signal against noise").data
    assert list(above.x) == [1, 2, 3, 4, 5]
    assert min(above.y) > level.y[0] > max(within.y)


def test_the_curve_marks_the_signal_dimension_too(snapshots):
    notes = {note.text: note.y for note in snapshots[-1].plot().layout.annotations}
    assert notes["<b>signal dimension 5</b>"] == 5


def test_the_dimension_is_drawn_against_the_samples(snapshots):
    curve = snapshots[-1].plot("Would more samples show more?").data[0]
    assert (list(curve.x), curve.y[-1]) == ([15, 30, 45, 60], 5)


def test_opinions_without_an_answer_are_left_out(snapshots):
    opinions = pd.DataFrame({"estimator": ["One", "Other"], "id": [4.0, None]})
    bars = dimension.second_opinion_figure(opinions, snapshots[-1]).data[0]
    assert list(bars.x) == [snapshots[-1].signal_id, snapshots[-1].global_id, 4]


def test_the_chosen_k_is_marked():
    fig = dimension.danco_k_figure(pd.DataFrame({"k": [5, 6, 7], "id": [3.0, 4.0, 5.0]}), 6)
    assert fig.layout.shapes[0].x0 == 6
