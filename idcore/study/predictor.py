"""A study's pipeline fitted on its whole cohort, for scoring new patients."""

from collections.abc import Mapping
from typing import Any

from idcore.progress import Progress, silent
from idcore.result import Described
from idcore.study.study import Study
from idcore.transfer.predictions import Predictions


class Predictor(Described):
    """Fit a study's pipeline on its whole cohort, to score new patients.

    A patient's result never depends on the others who are scored with them. The study keeps the
    latest scores, for its report and its project file.

    Parameters
    ----------
    study : Study

    Examples
    --------
    >>> new = {name: view[:3] for name, view in views.items()}
    >>> idcore.Predictor(study).predict(new, clinical).summary
    'Scored 3 patients.'
    """

    def __init__(self, study: Study, progress: Progress = silent):
        self.study, self.cohort = study, study.given.fused_cohort
        self._fitted = study.new_patients.fit(progress)
        self.model, self.subtypes = self._fitted.model, self._fitted.subtypes

    @property
    def summary(self) -> str:
        return f"Fitted on {len(self.cohort.samples):,} samples of {', '.join(self.model.steps_)}."

    def predict(self, views: Mapping[str, Any], clinical: Any = None) -> Predictions:
        """Score new patients, whose views are as raw as the cohort's were."""
        return self.study.new_patients.score(self._fitted, views, clinical)
