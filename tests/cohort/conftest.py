import numpy as np
import pandas as pd
import pytest

from idcore.cohort.build import build_cohort
from idcore.cohort.settings import CohortSettings


@pytest.fixture
def noise():
    """Makes a view of standard normal values for the given IDs, or for that many."""
    rng = np.random.default_rng(0)

    def make(ids=40, features=30):
        ids = [f"s{n:02}" for n in range(ids)] if isinstance(ids, int) else ids
        names = [f"f{n:03}" for n in range(features)]
        return pd.DataFrame(rng.normal(size=(len(ids), features)).astype(np.float32), ids, names)

    return make


@pytest.fixture
def clinical():
    """Forty patients, s00 to s39, of whom the odd ones died."""
    rng = np.random.default_rng(1)
    columns = {
        "os_event": np.arange(40) % 2,
        "os_days": rng.integers(10, 3000, 40).astype(float),
        "age": rng.integers(30, 90, 40),
        "sex": rng.choice(["F", "M"], 40),
    }
    return pd.DataFrame(columns, [f"s{n:02}" for n in range(40)])


@pytest.fixture
def build():
    def make(views, clinical=None, **settings):
        views = views if isinstance(views, dict) else {"a": views}
        return build_cohort(views, clinical, CohortSettings(**settings))

    return make
