"""The outcome as the arrays that models learn from.

Every model scores a sample in columns: one for the event (or one a class, each against the rest,
when there are more than two), then one for the hazard when there is a time.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome


@dataclass(frozen=True)
class Target:
    label: np.ndarray
    classes: int
    time: np.ndarray | None  # NaN where missing
    patient: np.ndarray  # codes from 0, equal for the samples of one patient

    @classmethod
    def of(cls, outcome: Outcome, groups: pd.Series | np.ndarray | None = None) -> Self:
        label = outcome.label.to_numpy()
        timed = outcome.time is not None and len(outcome.classes) == 2
        return cls(
            label,
            len(outcome.classes),
            np.asarray(outcome.time, dtype=float) if timed else None,
            np.arange(len(label)) if groups is None else pd.factorize(np.asarray(groups))[0],
        )

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            label=self.label[rows],
            time=None if self.time is None else self.time[rows],
            patient=pd.factorize(self.patient[rows])[0],
        )

    @property
    def indicators(self) -> np.ndarray:
        """What the event columns predict, as 0 or 1."""
        codes = np.arange(self.classes) if self.classes > 2 else np.array([1])
        return (self.label[:, None] == codes).astype(float)

    @property
    def columns(self) -> int:
        return self.classes if self.classes > 2 else 1 + (self.time is not None)

    def followed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows that have a time, their times, and whether each ended in the event."""
        assert self.time is not None
        rows = np.flatnonzero(~np.isnan(self.time))
        return rows, self.time[rows], self.label[rows] == 1
