"""DANCo (Ceruti et al. 2014): the dimension of the ball whose neighbourhoods look most alike.

Neighbourhoods are compared by the ratios of their distances and by their angles.
"""

import threading
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.interpolate import make_lsq_spline
from scipy.special import i0e, i1e

from idcore.dimension.danco_statistics import distinct_rows, nearest, statistics

SMALLEST_K = 5
LARGEST_K = 50  # angles cost k² a sample, and wider neighbourhoods are no longer local
SIMULATED = np.unique(np.geomspace(2, 1024, 26).round().astype(int))
SIMULATED_SAMPLES = 2500  # at each dimension, over as many balls as that takes
# Beyond the simulated dimensions the statistics follow power laws, so no view meets a cap.
LOG_CANDIDATES = np.linspace(0, np.log(2**17), 400)
LIMITING_ANGLE = np.pi / 3  # in very many dimensions, every triangle is equilateral

_calibrating = threading.Lock()


def danco(squared_distances: np.ndarray, k: int, max_dimension: float = np.inf) -> float:
    """The ID from an N × N matrix. `max_dimension` is the number of features.

    Copies of a sample count once. Among fewer than k + 2 distinct samples, all are neighbours.
    """
    [found] = _ids_by_k(squared_distances, distinct_rows(squared_distances), (k,))
    return float(min(found, max_dimension))


def choose_k(
    squared_distances: np.ndarray, twonn_id: float, max_dimension: float = np.inf
) -> tuple[int, pd.DataFrame]:
    """The k below N/10 whose ID is nearest to TwoNN's, and the ID at every k that was tried."""
    rows = distinct_rows(squared_distances)
    largest = np.clip((len(rows) - 1) // 10, SMALLEST_K, LARGEST_K)
    ks = tuple(range(SMALLEST_K, largest + 1))
    ids = np.minimum(_ids_by_k(squared_distances, rows, ks), max_dimension)
    return ks[np.abs(ids - twonn_id).argmin()], pd.DataFrame({"k": ks, "id": ids})


def _ids_by_k(squared: np.ndarray, rows: np.ndarray, ks: tuple[int, ...]) -> np.ndarray:
    if len(rows) < SMALLEST_K:  # too few for angles; this is the most that they can span
        return np.full(len(ks), len(rows) - 1.0)
    ks = tuple(min(k, len(rows) - 2) for k in ks)
    observed = statistics(squared, rows, nearest(squared, rows, ks[-1] + 1), np.array(ks))
    matches = zip(observed[:, None], _calibration(len(rows), ks), ks, strict=True)
    return np.concatenate([_best_match(*match) for match in matches])


def _best_match(observed: np.ndarray, expected: np.ndarray, k: int) -> np.ndarray:
    """The candidate with the least Kullback-Leibler divergence, refined by a parabola."""
    by_distance, angle, concentration = observed.T[..., None]
    divergence = (
        np.interp(np.log(expected[0] / by_distance), *_distance_divergence(k))
        + np.log(i0e(expected[2]) / i0e(concentration))
        + expected[2] * (1 - i1e(concentration) / i0e(concentration) * np.cos(angle - expected[1]))
    )
    best = divergence.argmin(axis=1).clip(1, len(LOG_CANDIDATES) - 2)
    before, at, after = np.take_along_axis(divergence, best[:, None] + [-1, 0, 1], axis=1).T
    shift = ((before - after) / np.maximum(2 * (before - 2 * at + after), 1e-300)).clip(-1, 1)
    return np.exp(LOG_CANDIDATES[best] + shift * LOG_CANDIDATES[1])


@lru_cache
def _distance_divergence(k: int) -> tuple[np.ndarray, np.ndarray]:
    """The divergence of two laws of r₁/rₖ₊₁, against the log ratio of their dimensions.

    By quadrature, since the paper's alternating sum loses every digit at large k.
    """
    log_ratio = np.sinh(np.linspace(-5.5, 5.5, 1201)) / 8
    ratio = np.exp(log_ratio)
    nodes, weights = np.polynomial.legendre.leggauss(48)
    log_u = np.log(1 - ((1 - nodes) / 2) ** (1 / k))  # quantiles of Beta(1, k)
    log_tail = np.log(-np.expm1(ratio[:, None] * log_u))
    divergence = (1 - ratio[:, None]) * log_u - (k - 1) * log_tail
    # Weighted by 1 + ε·score, the nodes have a mean score of 0, which puts the least at ratio 1.
    score = 1 + log_u * (1 - (k - 1) / np.expm1(-log_u))
    weights = weights * (1 - score * (weights @ score) / (weights @ score**2))
    return log_ratio, divergence @ (weights / weights.sum()) - log_ratio


def _calibration(samples: int, ks: tuple[int, ...]) -> np.ndarray:
    """The statistics to expect: ks × 3 × candidates. They barely move with the sample count."""
    with _calibrating:
        return _simulate(max(int(float(f"{samples:.2g}")), ks[-1] + 2), ks)


@lru_cache(maxsize=256)
def _simulate(samples: int, ks: tuple[int, ...]) -> np.ndarray:
    rng = np.random.default_rng(0)
    balls = min(-(-SIMULATED_SAMPLES // samples), 40)
    means = np.mean([_ball_statistics(samples, np.array(ks), rng) for _ in range(balls)], axis=0)
    means[..., 1] = np.maximum(means[..., 1] - LIMITING_ANGLE, 1e-6)
    x = np.log(SIMULATED)
    knots = np.r_[[x[0]] * 3, np.log([2, 6, 24, 1024]), [x[-1]] * 3]
    curve = make_lsq_spline(x, np.log(means), knots)
    inside = LOG_CANDIDATES.clip(x[0], x[-1])
    slope = np.where(
        (inside > LOG_CANDIDATES)[:, None, None],
        (curve(x[1]) - curve(x[0])) / (x[1] - x[0]),
        [0.5, -0.5, 1],  # the limiting exponents
    )
    expected = np.exp(curve(inside) + slope * (LOG_CANDIDATES - inside)[:, None, None])
    expected[..., 1] += LIMITING_ANGLE
    return np.ascontiguousarray(expected.transpose(1, 2, 0))


def _ball_statistics(samples: int, ks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One uniform sample of a ball at each simulated dimension; each adds axes to the last."""
    rows = np.arange(samples)
    gram = np.zeros((samples, samples))
    squared = np.empty_like(gram)
    found = []
    for dimension, added in zip(SIMULATED, np.diff(SIMULATED, prepend=0), strict=True):
        axes = rng.standard_normal((samples, added))
        gram += np.matmul(axes, axes.T.copy(), out=squared)
        radius = rng.random(samples) ** (1 / dimension)
        scale = radius / np.sqrt(gram.diagonal())
        np.multiply(gram, -2 * scale, out=squared)
        squared *= scale[:, None]
        squared += radius**2
        squared += radius[:, None] ** 2
        found.append(statistics(squared, rows, nearest(squared, rows, ks[-1] + 1), ks))
    return np.array(found)
