"""The table of the kinds of outcome."""

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.outcomes.classes import Classes
from idcore.outcomes.number import Number
from idcore.outcomes.survival import Survival
from idcore.outcomes.target import Target

KINDS: dict[str, type[Target]] = {"survival": Survival, "classes": Classes, "number": Number}

SCORE_LABELS = {name: label for kind in KINDS.values() for name, label in kind.score_labels.items()}


def make_target(
    outcome: Outcome, groups: pd.Series | np.ndarray | None = None, horizon: float | None = None
) -> Target:
    """`groups` marks the samples of one patient. Without a `horizon`, one is chosen if needed."""
    patient = np.arange(len(outcome.label)) if groups is None else np.asarray(groups)
    return KINDS[outcome.kind].of(outcome, pd.factorize(patient)[0], horizon)
