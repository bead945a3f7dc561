"""The papers' forest against scikit-learn's, with the same trees: `python -m benchmarks.forest`."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.measure import print_table, timed
from idcore.cohort.cohort import Outcome
from idcore.model.forest import RandomForest
from idcore.outcomes.kinds import make_target

TREES = 500


def row(samples: int) -> list[str]:
    """As many features as samples, as SNF gives, and a third with the event."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(samples, 8)) @ rng.normal(size=(8, samples))
    x += rng.normal(size=x.shape)
    risk = x[:, 0] / 6 + rng.normal(size=samples)
    event = (risk > np.quantile(risk, 2 / 3)).astype(int)
    target = make_target(Outcome(pd.Series(event), ("no", "yes")))
    library = RandomForestClassifier(
        TREES, class_weight="balanced", max_samples=2 * int(event.sum()), random_state=0
    )
    ours, votes = timed(lambda: RandomForest(TREES, 0).fit(x, target).score(x), 3)
    theirs, shares = timed(lambda: library.fit(x, event).predict_proba(x), 3)
    difference = np.abs(votes[:, 0] - shares[:, 1]).max()
    return [samples, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×", f"{difference:g}"]


if __name__ == "__main__":
    header = ["Training samples", "idcore", "scikit-learn", "Speed-up", "Largest difference"]
    print_table(header, map(row, (80, 250, 800)))
