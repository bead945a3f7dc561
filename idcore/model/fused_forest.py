"""The papers' model: a forest on the fused views, with any covariates beside them."""

import numpy as np

from idcore.model import FORESTS
from idcore.model.samples import Features
from idcore.model.tuning import tune
from idcore.outcomes.target import Target


class FusedForest:
    """Scores are samples × target columns."""

    def __init__(
        self, training: Features, target: Target, kind: str, trees: int, tuned: bool, seed: int
    ):
        build, self._training = FORESTS[kind].build, _inputs(training)
        self.tuned_ = tune(build, self._training, target, trees, seed) if tuned else None
        parameters = self.tuned_.parameters if self.tuned_ else {}
        self._columns = self.tuned_.columns if self.tuned_ else slice(None)
        self.forest_ = build(trees=trees, seed=seed, **parameters)
        self.forest_.fit(self._training[:, self._columns], target)

    def score(self, features: Features) -> np.ndarray:
        return self.forest_.score(_inputs(features)[:, self._columns])

    def held_out(self) -> np.ndarray:
        """The training samples' scores, each made without that patient's outcome."""
        # Out-of-bag votes would flatter a forest whose features were picked with every label.
        return self.tuned_.held_out if self.tuned_ else self.forest_.out_of_bag(self._training)


def _inputs(features: Features) -> np.ndarray:
    if features.clinical_as == "append":
        return np.hstack([features.fused, features.covariates], dtype=np.float32)
    return features.fused
