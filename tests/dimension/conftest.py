import numpy as np
import pytest


@pytest.fixture(scope="session")
def planted():
    """Makes a standardised view of `factors` hidden causes plus noise."""

    def make(samples, features, factors=5, noise=0.3, seed=0):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(samples, factors)) @ rng.normal(size=(factors, features))
        x += noise * rng.normal(size=x.shape)
        return (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)

    return make
