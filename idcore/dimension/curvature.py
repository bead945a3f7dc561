"""Components that only trace the bends of a curved view, and so are not dimensions of it."""

import numpy as np
from scipy import linalg

# A component is a bend if the stronger ones predict this share of its variance.
PREDICTED = 0.5
PREDICTED_AMONG_BENDS = 0.2
DOUBT = 0.2  # either side of that share
RIDGE = 0.03
FEWEST_SAMPLES = 20  # fewer can predict a component by chance
# Neighbourhoods are flat if their next axis has under this share of the variance of the last.
THIN, NEARLY_THIN = 0.25, 0.33
MOST_LOCAL = 12  # in more dimensions, no neighbourhood is small
FOLDS_SEEN = 8  # and in more than this, few are
CENTRES = 100  # neighbourhoods looked at


def margins(scores: np.ndarray) -> np.ndarray:
    """For each component, the share that the stronger ones predict, less what makes it a bend."""
    count = scores.shape[1]
    found, kept, fitted = np.full(count, -1.0), [0], 0
    for component in range(1, count if len(scores) >= FEWEST_SAMPLES else 1):
        # Where most components are bends, a weak one that is partly predicted is one too.
        bar = PREDICTED if 2 * len(kept) > component else PREDICTED_AMONG_BENDS
        # One more predictor among many changes little, so one fit settles several plain cases.
        stale = len(kept) - fitted
        if stale > fitted // 4 or (stale and found[component] > bar - DOUBT):
            found[component:] = _left_out_fit(scores[:, kept], scores[:, component:])
            fitted = len(kept)
        found[component] -= bar
        if found[component] <= 0:
            kept.append(component)
    return found


def _left_out_fit(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """R² of a Gaussian kernel ridge regression, with each sample predicted from the others."""
    known = (known / np.sqrt(np.square(known).sum(axis=1).mean())).astype(np.float32)
    kernel = known @ known.T
    half = kernel.diagonal() / 2
    kernel -= half
    kernel -= half[:, None]
    np.exp(kernel.clip(-20, out=kernel), out=kernel)
    kernel[np.diag_indices_from(kernel)] += RIDGE
    upper = linalg.cholesky(kernel.T, overwrite_a=True, check_finite=False)
    root = linalg.lapack.strtri(upper, overwrite_c=True)[0]
    errors = root @ (root.T @ wanted.astype(np.float32))
    errors /= np.einsum("ij,ij->i", root, root)[:, None]
    return 1 - np.square(errors).sum(axis=0) / np.square(wanted).sum(axis=0)


def local_dimensions(scores: np.ndarray) -> tuple[int, int]:
    """The axes that a typical neighbourhood spans: at least, and most likely.

    A roll or a ring folds back on itself. None of its components predicts another, yet it is thin.
    """
    samples, count = scores.shape
    neighbours = 2 * count + 4
    if not 1 < count <= MOST_LOCAL or samples < max(3 * neighbours, CENTRES // 2):
        return count, count
    points = scores / scores.std(axis=0)
    centres = points[:: -(-samples // CENTRES)]
    distances = np.square(points).sum(axis=1) - 2 * centres @ points.T
    near = points[np.argpartition(distances, neighbours, axis=1)[:, :neighbours]]
    near -= near.mean(axis=1, keepdims=True)
    variances = np.linalg.eigvalsh(near.transpose(0, 2, 1) @ near)[:, ::-1].clip(1e-9)
    drops = np.median(variances[:, 1:] / variances[:, :-1], axis=0)
    least, likely = (int(np.append(drops < bar, True).argmax()) + 1 for bar in (NEARLY_THIN, THIN))
    return least, likely
