"""The papers' model: a forest on the fused views, with any covariates beside them."""

import numpy as np

from idcore.model import MODELS
from idcore.model.features import Features
from idcore.model.settings import EvaluationSettings
from idcore.model.tuning import tune
from idcore.outcomes.target import Target


class PipelineModel:
    """Scores are samples × target columns."""

    def __init__(self, features: Features, target: Target, settings: EvaluationSettings, seed: int):
        build, x = MODELS[settings.model].build, _inputs(features)
        self.tuned_ = tune(build, x, target, settings.trees, seed) if settings.tune else None
        parameters = self.tuned_.parameters if self.tuned_ else {}
        self._columns = self.tuned_.columns if self.tuned_ else slice(None)
        self.forest_ = build(trees=settings.trees, seed=seed, **parameters)
        self.forest_.fit(x[:, self._columns], target)

    def score(self, features: Features) -> np.ndarray:
        return self.forest_.score(_inputs(features)[:, self._columns])

    def held_out(self, training: Features) -> np.ndarray:
        """The training samples' scores, each made without that patient's outcome."""
        # Out-of-bag votes would flatter a forest whose features were picked with every label.
        return self.tuned_.held_out if self.tuned_ else self.forest_.out_of_bag(_inputs(training))


def _inputs(features: Features) -> np.ndarray:
    if features.append_covariates and features.covariates is not None:
        return np.hstack([features.fused, features.covariates], dtype=np.float32)
    return features.fused
