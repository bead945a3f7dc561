"""Exact t-SNE in any number of dimensions, as two matrix products an iteration."""

import numba
import numpy as np

from idcore.reduce.neighbours import NeighbourExtractor
from idcore.reduce.rpca import RandomizedPCA

PERPLEXITY = 30
# (exaggeration, momentum, iterations): pull the clusters together, then let them settle.
STAGES = ((4.0, 0.5, 50), (1.0, 0.8, 450))
# In many dimensions the kernel is nearly Gaussian, and a longer step can make the descent explode.
LONGEST_STEP = 0.5
SETTLED = 1e-4  # stop once a step moves the samples by this share of their spread


class ExactTSNE(NeighbourExtractor):
    """Van der Maaten and Hinton 2008, started from the principal components.

    As in scikit-learn, the Student kernel has one degree of freedom fewer than the dimensions.

    Parameters
    ----------
    n_components : int
        The dimensions to extract.
    random_state : int

    Examples
    --------
    >>> idcore.ExactTSNE(3).fit_transform(cohort.cleaned("mrna")).shape
    (80, 3)
    """

    def _lay_out(self, squared: np.ndarray, size: int) -> np.ndarray:
        samples = len(squared)
        perplexity = min(PERPLEXITY, max(1, (samples - 1) // 3))
        if perplexity < PERPLEXITY:
            self.notes_.append(
                f"With only {samples} distinct samples, t-SNE's perplexity (its number of "
                f"neighbours) was cut from {PERPLEXITY} to {perplexity}."
            )
        joint = joint_probabilities(squared, perplexity)
        scores = RandomizedPCA(size, self.random_state).fit_transform(self.samples_)
        points = np.random.default_rng(self.random_state).normal(0, 1e-4, (samples, size))
        points[:, : scores.shape[1]] += 0.1 * scores / scores[:, 0].std()
        points = points.astype(np.float32)
        for stage in STAGES:
            _descend(points, joint, *stage)
        return points - points.mean(axis=0)


def joint_probabilities(squared: np.ndarray, perplexity: float) -> np.ndarray:
    """P: each sample's Gaussian neighbourhood at the given perplexity, made symmetric."""
    samples = len(squared)
    others = ~np.eye(samples, dtype=bool)
    gaps = squared[others].reshape(samples, -1)
    gaps -= gaps.min(axis=1, keepdims=True)
    gaps = (gaps / gaps.mean(axis=1, keepdims=True).clip(1e-300)).astype(np.float32)
    # Bisect all rows together, on the logarithm of the precision.
    log_precision = np.full((samples, 1), 12, np.float32)
    for halving in range(20):
        exponents = np.maximum(gaps * -np.exp(log_precision), -30)
        weights = np.exp(exponents)
        total = weights.sum(axis=1)
        entropy = np.log(total) - np.vecdot(weights, exponents) / total
        log_precision += np.where(entropy > np.log(perplexity), 10, -10)[:, None] / 2**halving
    conditional = np.zeros((samples, samples), np.float32)
    conditional[others] = (weights / total[:, None]).ravel()
    return (conditional + conditional.T) / (2 * samples)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _descend(
    points: np.ndarray, joint: np.ndarray, exaggeration: float, momentum: float, iterations: int
) -> None:
    """Gradient descent in place, with momentum and a gain for each coordinate."""
    samples, size = points.shape
    # A sample with many neighbours is pulled hardest, and would overshoot at a common rate.
    rates = 1 / (4 * exaggeration * joint.sum(axis=1))
    step, gains = np.zeros_like(points), np.ones_like(points)
    scratch = np.empty((2, samples, samples), np.float32)
    for iteration in range(iterations):
        slope = gradient(points, joint, exaggeration, scratch)
        limit = LONGEST_STEP * (1 - iteration / iterations) ** 2  # shrinks, to end any bouncing
        moved = spread = 0.0
        for i in range(samples):
            stride = 0.0
            for k in range(size):
                onward = slope[i, k] * step[i, k] < 0
                gains[i, k] = gains[i, k] + 0.2 if onward else max(gains[i, k] * 0.8, 0.01)
                step[i, k] = momentum * step[i, k] - rates[i] * gains[i, k] * slope[i, k]
                stride += step[i, k] ** 2
            moved += stride
            shortening = limit / max(limit, np.sqrt(stride))
            for k in range(size):
                step[i, k] *= shortening
                points[i, k] += step[i, k]
                spread += points[i, k] ** 2
        if iteration > 20 and moved < SETTLED**2 * spread:
            return


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def gradient(
    points: np.ndarray, joint: np.ndarray, exaggeration: float, scratch: np.ndarray
) -> np.ndarray:
    """The gradient of KL(P‖Q). `scratch` is two N × N float32 matrices."""
    samples, size = points.shape
    freedom = max(size - 1, 1)
    one, per_freedom = np.float32(1), np.float32(1 / freedom)
    least = np.float32(1e-24 ** (2 / (freedom + 1)))  # keeps the kernel clear of slow subnormals
    forces, kernels = scratch[0], scratch[1]
    np.dot(points, points.T, forces)
    lengths = np.diag(forces)
    power = np.empty(samples, np.float32)
    total = 0.0
    for i in range(samples):
        nearness, kernel = forces[i], kernels[i]
        for j in range(samples):
            squared = max(lengths[i] + lengths[j] - nearness[j] - nearness[j], np.float32(0))
            nearness[j] = one / (one + squared * per_freedom)
            power[j] = max(nearness[j], least)
        total += _half_power(power, freedom + 1, kernel, i)
    pull, push = np.float32(exaggeration), np.float32(1 / total)
    for i in range(samples):
        force, balance = forces[i], np.float32(0)
        for j in range(samples):
            force[j] *= push * kernels[i, j] - pull * joint[i, j]
            balance += force[j]
        force[i] = -balance
    return np.float32(2 * (freedom + 1) / freedom) * (forces @ points)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _half_power(base: np.ndarray, twice: int, out: np.ndarray, skip: int) -> float:
    """Write base^(twice/2) to `out`, with 0 at `skip`, and return the sum. Overwrites `base`.

    Repeated squaring runs on whole vectors, which `pow` does not.
    """
    if twice % 2:
        for j in range(len(base)):
            out[j] = np.sqrt(base[j])
    else:
        out[:] = 1
    exponent = twice // 2
    while exponent:
        if exponent % 2:
            for j in range(len(base)):
                out[j] *= base[j]
        exponent //= 2
        if exponent:
            for j in range(len(base)):
                base[j] *= base[j]
    out[skip] = 0
    total = np.float32(0)
    for j in range(len(out)):
        total += out[j]
    return float(total)
