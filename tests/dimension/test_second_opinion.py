import numpy as np
import pytest

from idcore.dimension import second_opinion as module
from idcore.dimension.second_opinion import second_opinion


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    return rng.normal(size=(200, 4)) @ rng.normal(size=(4, 1000))


def test_every_estimator_finds_a_planted_dimension_despite_copies(wide):
    opinions = second_opinion(np.vstack([wide, wide[:5]]))
    assert len(opinions) == 5
    assert opinions.id.between(3, 5).all()


def test_rotation_loses_nothing(wide):
    from skdim.id import MLE

    assert second_opinion(wide).id[0] == pytest.approx(MLE().fit(wide).dimension_)


def test_a_subsample_is_reported(wide, monkeypatch):
    monkeypatch.setattr(module, "MAX_SAMPLES", 50)
    assert second_opinion(wide).note.str.contains("50 of the 200").all()


def test_too_few_samples_are_explained(wide):
    opinions = second_opinion(wide[:6])
    assert opinions.id.isna().all()
    assert opinions.note.str.contains("at least 10").all()


def test_one_feature(wide):
    assert second_opinion(wide[:, :1]).id.between(0.7, 1.4).all()


def test_equal_distances_have_no_answer():
    assert "equal" in second_opinion(np.eye(30)).note[0]
