"""Picking a few features, and weighing them."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

SCREENED = 1000  # the features with the largest |z|, among which the elastic net picks
TWIN = (
    0.95  # a feature this correlated with a stronger one, like a neighbouring window, adds nothing
)
LEAST_CPM = 1  # counts with a lower median are mostly noise, and other assays seldom measure them
L1_RATIO = 0.2
# Between features of variance 1. It is firm, as correlated features then share their weight.
RIDGE = 1.0
PENALTIES = np.geomspace(1, 1e-3, 120)  # as shares of the least one that keeps every feature out
STRIDE = 8


def order_of_entry(x: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """The first `count` columns of x to enter an elastic net's path, or as many as do.

    x is centred, with the strongest feature first, and y has a column for each response.
    """
    distinct = np.flatnonzero(~_has_stronger_twin(x))
    x, y = np.asfortranarray(x[:, distinct], float), y - y.mean(axis=0)
    y = y / (y.std() or 1)
    highest = np.linalg.norm(x.T @ y, axis=1).max(initial=0) / len(x) / L1_RATIO
    if highest < 1e-9:
        return distinct[:0]
    entered: dict[int, None] = {}
    response, start = (y if y.shape[1] > 1 else y[:, 0]), None
    # A few penalties at a time, since the far end of the path is slow and seldom needed.
    for penalties in (highest * PENALTIES).reshape(-1, STRIDE):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            options = {"l1_ratio": L1_RATIO, "coef_init": start, "precompute": False, "tol": 1e-3}
            path = enet_path(x, response, alphas=penalties, **options)[1]
        for sizes in np.linalg.norm(path.reshape(-1, *path.shape[-2:]), axis=0).T:
            entered |= dict.fromkeys(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)])
        if len(entered) >= min(count, len(distinct)):
            break
        start = path[..., -1]
    return distinct[list(entered)[:count]]


def ridge_weights(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Picked features are weighed afresh, as the path gives the last ones next to nothing."""
    x = x.astype(float)
    return np.linalg.solve(
        x.T @ x + RIDGE * len(x) * np.eye(x.shape[1]), x.T @ (y - y.mean(axis=0))
    )


def _has_stronger_twin(x: np.ndarray) -> np.ndarray:
    unit = x / np.maximum(np.linalg.norm(x, axis=0), 1e-12)
    return np.triu(np.abs(unit.T @ unit) > TWIN, 1).any(axis=0)
