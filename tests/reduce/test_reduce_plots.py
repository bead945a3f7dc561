from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from idcore.dimension.result import Estimate
from idcore.plots.reduce import id_figure, map_figure, sizes_figure

POINTS = pd.DataFrame({"x": np.arange(12.0), "y": 0.0}).add_prefix("p", axis=0)


def groups(column):
    colour_by = pd.Series(column).set_axis(POINTS.index)
    return {trace.name: list(trace.x) for trace in map_figure(POINTS, colour_by).data}


def test_numbers_are_matched_by_sample_and_gaps_are_shown():
    age = pd.Series(np.arange(12) + 40.0, POINTS.index, name="age").iloc[:0:-1]
    gaps, known = map_figure(POINTS, age).data
    assert (gaps.name, list(gaps.x)) == ("missing", [0])
    np.testing.assert_array_equal(known.marker.color, known.x + 40)


@pytest.mark.parametrize(
    ("column", "names"),
    [
        (["b", "a", None], ["missing", "a", "b"]),
        ([10, 2, np.nan], ["missing", "2", "10"]),
        (pd.array([1, 0, None], "Int64"), ["missing", "0", "1"]),
        ([20210101, 20210102, np.nan], ["missing", "20210101", "20210102"]),
        ([True, False, True], ["False", "True"]),
        ([np.nan] * 3, ["missing"]),
        (pd.Categorical(["low", "high", "low"], ["low", "high"]), ["low", "high"]),
    ],
)
def test_few_values_become_groups_in_order(column, names):
    found = groups(pd.Series(column).repeat(4))
    assert list(found) == names
    assert sorted(x for group in found.values() for x in group) == list(range(12))


def test_rare_groups_are_pooled_once_the_colours_run_out(monkeypatch):
    monkeypatch.setattr("idcore.plots.reduce.MOST_GROUPS", 8)
    assert len(groups(list("abcdefghijkl"))["4 others"]) == 4


def test_text_stays_text():
    column = pd.Series("<b>$x$", POINTS.index, name="<i>")
    assert "<b>" not in str(map_figure(POINTS, column).to_dict())


def test_sizes_and_ids_of_each_view():
    views = {
        name: SimpleNamespace(widths=widths, id_before=Estimate(40, 1), id_after=Estimate(after, 1))
        for name, widths, after in [("mrna", (9000, 3000, 47), 20), ("mirna", (400, 400, 30), 15)]
    }
    assert [trace.x for trace in sizes_figure(views).data] == [(400, 30), (9000, 3000, 47)]
    assert [trace.y for trace in id_figure(views).data] == [(40, 40), (15, 20)]
