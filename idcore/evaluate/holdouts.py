"""The fixed splits on which every model and pipeline is tested."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from idcore.cohort.cohort import Outcome
from idcore.errors import IdcoreError

FOLDS = 5


@dataclass(frozen=True)
class Holdout:
    train: np.ndarray  # positions in the cohort
    test: np.ndarray
    groups: np.ndarray | None = None  # the patient of every sample in the cohort


def make_holdouts(
    outcome: Outcome, groups: pd.Series | np.ndarray, count: int, seed: int
) -> list[Holdout]:
    """Stratified 80:20 splits of patients, in rounds of five that each test everyone once.

    Asking for more holdouts keeps the earlier ones.
    """
    patient = pd.factorize(np.asarray(groups))[0]
    label = patient_labels(outcome.label.to_numpy(), patient)
    counts = np.bincount(label, minlength=len(outcome.classes))
    if counts.min() < FOLDS:
        found = ", ".join(f"{n} {name}" for name, n in zip(outcome.classes, counts, strict=True))
        raise IdcoreError(
            f"There are too few events to test a prediction of {outcome.name}: the patients are "
            f"{found}, and each class needs at least {FOLDS}. Add patients, merge rare classes "
            "or choose another outcome."
        )
    folds = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=-(-count // FOLDS), random_state=seed)
    tested = (np.isin(patient, test) for _, test in islice(folds.split(label, label), count))
    holdouts = [Holdout(np.flatnonzero(~test), np.flatnonzero(test), patient) for test in tested]
    if outcome.time is not None and len(counts) == 2:
        timed = ((outcome.label == 1) & outcome.time.notna()).to_numpy()
        if timed.sum() < FOLDS or not all(timed[holdout.train].any() for holdout in holdouts):
            raise IdcoreError(
                f"Only {timed.sum()} of the {outcome.label.sum()} samples with the event have a "
                "follow-up time, which is too few. Fill in the times, or choose no time column.",
                option="time",
            )
    return holdouts


def patient_labels(label: np.ndarray, patient: np.ndarray) -> np.ndarray:
    """One label a patient: where a patient's samples disagree, the rarest of their classes."""
    rarest_first = np.lexsort((label, np.bincount(label)[label]))
    return label[rarest_first][np.unique(patient[rarest_first], return_index=True)[1]]
