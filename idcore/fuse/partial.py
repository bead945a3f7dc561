"""Partial views: coordinates for samples that lack a view, between reduction and fusion."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from idcore.errors import IdcoreError
from idcore.fuse.base import as_matrices
from idcore.fuse.spaces import Space, among_nearest


def has_view(view: np.ndarray) -> np.ndarray:
    return ~np.isnan(view).all(axis=1)


class ViewFiller(TransformerMixin, BaseEstimator):
    """Fills each all-NaN row with the mean of the nearest training samples that have the view.

    Two samples are compared in the views that both have. A sample that shares no view with any
    possible donor gets the view's training mean.

    Parameters
    ----------
    n_neighbors : int
        The donors for each missing row.

    Examples
    --------
    >>> mrna, protein = cohort.cleaned("mrna"), cohort.cleaned("protein")
    >>> filled = idcore.ViewFiller().fit_transform([mrna, protein[5:].reindex(mrna.index)])
    >>> filled[1].shape == protein.shape
    True
    """

    def __init__(self, n_neighbors: int = 5):
        self.n_neighbors = n_neighbors

    def fit(self, views: Sequence[np.ndarray], y: object = None) -> Self:
        arrays = as_matrices(views)
        self.present_ = np.array([has_view(view) for view in arrays])
        if not (seen := self.present_.any(axis=1)).all():
            raise IdcoreError(
                f"No training sample has view {seen.argmin() + 1}. Leave that view out, or add "
                "samples that have it."
            )
        self.spaces_ = [Space(view[rows]) for view, rows in zip(arrays, self.present_, strict=True)]
        self.notes_: list[str] = []
        if partial := int((~self.present_).any(axis=0).sum()):
            self.notes_.append(
                f"For {partial} of {self.present_.shape[1]} samples, a missing view was filled in "
                f"from up to {self.n_neighbors} samples that are most alike in the other views."
            )
        return self

    def transform(self, views: Sequence[np.ndarray]) -> list[np.ndarray]:
        check_is_fitted(self)
        arrays = as_matrices(views)
        widths = [space.training.shape[1] for space in self.spaces_]
        if [view.shape[1] for view in arrays] != widths:
            raise IdcoreError(
                f"Training had views of {widths} features. Give the same views in the same order, "
                "with a row of NaN where a sample lacks one."
            )
        present = np.array([has_view(view) for view in arrays])
        partial = np.flatnonzero(~present.all(axis=0))
        if not partial.size:
            return arrays
        distances = self._shared_distances([view[partial] for view in arrays])
        filled = [view.copy() for view in arrays]
        for view, has, space, donors in zip(
            filled, present, self.spaces_, self.present_, strict=True
        ):
            lacking = ~has[partial]
            count = min(self.n_neighbors, len(space.training))
            chosen = among_nearest(distances[np.ix_(lacking, donors)], count)
            chosen[~chosen.any(axis=1)] = True
            if lacking.any():
                view[~has] = chosen / chosen.sum(axis=1, keepdims=True) @ space.training
        return filled

    def _shared_distances(self, views: list[np.ndarray]) -> np.ndarray:
        """Mean squared distance to each training sample over shared views; infinite if none."""
        total, shared = np.zeros((2, len(views[0]), self.present_.shape[1]))
        for view, space, training_has in zip(views, self.spaces_, self.present_, strict=True):
            has = has_view(view)
            both = np.ix_(has, training_has)
            total[both] += space.distances(view[has]) ** 2
            shared[both] += 1
        return np.divide(total, shared, out=np.full_like(total, np.inf), where=shared > 0)
