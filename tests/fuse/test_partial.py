import numpy as np
import pytest

from idcore.errors import IdcoreError
from idcore.fuse.partial import ViewFiller


def without(view, rows):
    view = view.copy()
    view[rows] = np.nan
    return view


@pytest.fixture
def partial(views):
    """Samples 0 to 19 have only view 0, which samples 20 to 39 lack."""
    return [without(views[0], slice(20, 40)), *(without(view, slice(20)) for view in views[1:])]


def test_filled_samples_land_in_their_group_and_others_stay(views, groups, partial):
    filler = ViewFiller()
    filled = filler.fit_transform(partial)
    centres = np.array([views[1][groups == group].mean(axis=0) for group in range(3)])
    nearest = np.linalg.norm(filled[1][:20, None] - centres, axis=2).argmin(axis=1)
    assert (nearest == groups[:20]).mean() >= 0.9
    np.testing.assert_array_equal(filled[1][20:], views[1][20:])
    assert np.isnan(partial[1][:20]).all()
    assert "40 of 120" in filler.notes_[0]


def test_a_sample_is_filled_alike_in_training_and_alone(partial):
    filler = ViewFiller()
    filled = filler.fit_transform(partial)
    for row in (0, 25, 80):
        alone = filler.transform([view[[row]] for view in partial])
        for view, expected in zip(alone, filled, strict=True):
            np.testing.assert_allclose(view[0], expected[row], rtol=1e-6)


def test_no_view_outweighs_another_by_its_scale(partial):
    rescaled = [partial[0], partial[1] * 1024, partial[2]]
    first, second = (ViewFiller().fit_transform(views)[0] for views in (partial, rescaled))
    np.testing.assert_array_equal(first, second)


def test_a_view_may_be_absent_from_all_new_samples(views):
    filler = ViewFiller(n_neighbors=1).fit(views)
    filled = filler.transform([views[0][:5], views[1][:5], np.full((5, 8), np.nan)])
    np.testing.assert_allclose(filled[2], views[2][:5])
    assert not filler.notes_


def test_with_no_shared_view_the_mean_is_used(views):
    apart = [without(views[0], slice(60)), without(views[1], slice(60, None))]
    filled = ViewFiller().fit_transform(apart)
    np.testing.assert_allclose(filled[0][0], views[0][60:].mean(axis=0), atol=1e-6)


def test_a_view_that_nobody_has_is_refused(views):
    with pytest.raises(IdcoreError, match="No training sample has view 2"):
        ViewFiller().fit([views[0], without(views[1], slice(None))])
