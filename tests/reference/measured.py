"""Views of known dimension as instruments give them: counted, bounded, heavy-tailed, uneven."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.special import expit

KINDS = ("counts", "bounded", "heavy noise", "heavy factors", "uneven samples", "modules")
KINDS += ("mixtures", "dropouts", "narrow", "fading switch")


def view(kind: str, samples: int, dimension: int, noise: float, seed: int) -> np.ndarray:
    """2,000 features (150 if narrow) driven by `dimension` hidden factors."""
    rng, features = np.random.default_rng(seed), 150 if kind == "narrow" else 2000
    factors = rng.normal(size=(samples, dimension))
    loadings = rng.normal(size=(dimension, features))
    errors = noise * rng.lognormal(0, 0.3, features) * rng.normal(size=(samples, features))
    if kind == "heavy factors":
        factors = rng.standard_t(3, factors.shape)
    elif kind == "mixtures":
        factors = rng.dirichlet(np.ones(dimension + 1), samples) - 1 / (dimension + 1)
        loadings = rng.normal(size=(dimension + 1, features))
    elif kind == "modules":  # a feature follows one factor, or half the time none
        loadings *= rng.integers(2 * dimension, size=features) == np.arange(dimension)[:, None]
    elif kind == "fading switch":
        factors *= np.geomspace(1, 0.3, dimension)
    elif kind == "heavy noise":
        errors = noise * rng.standard_t(2.5, errors.shape) / np.sqrt(2)
    elif kind == "uneven samples":
        errors *= rng.lognormal(0, 0.4, (samples, 1))
    signal = factors @ loadings
    signal /= signal.std()
    if kind == "counts":  # negative binomial, at uneven depths
        level = signal + rng.normal(3, 1.5, features) + rng.normal(0, 0.4, (samples, 1))
        return rng.poisson(np.exp(level) * rng.gamma(noise**-2, noise**2, signal.shape))
    if kind == "bounded":
        return expit(1.5 * (signal + errors) + rng.normal(0, 2, features))
    if kind == "dropouts":
        return np.maximum(signal + errors + rng.normal(0.5, 0.5, features), 0)
    if kind == "fading switch":
        signal = np.tanh(1.5 * signal + rng.normal(size=features)) / 0.75
    return signal + errors


def views(seed: int = 0) -> Iterator[tuple[str, int, float, np.ndarray]]:
    """160 views, each with its kind, true dimension and noise."""
    grid = product(KINDS, (100, 335), (2, 5, 10, 20), (0.2, 0.8))
    for number, (kind, samples, dimension, noise) in enumerate(grid):
        yield kind, dimension, noise, view(kind, samples, dimension, noise, 1000 * seed + number)
