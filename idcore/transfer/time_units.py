"""Put a second cohort's follow-up into the training cohort's unit, and doubt a unit that is off."""

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.cohort.times import ReadTimes
from idcore.errors import IdcoreError
from idcore.outcomes.horizon import YEAR

USUAL_UNITS = ("days", "months", "years")  # at least twelve times apart
# How many times longer or shorter than the training cohort's a follow-up can plausibly be.
PLAUSIBLE, SURELY = 6, 3


def in_training_unit(
    follow_up: ReadTimes, trained: Outcome, source: str, chosen: str | None
) -> tuple[pd.Series, str]:
    """The times, and a sentence on their unit. `chosen` is the user's word, and is believed."""
    assert trained.time is not None
    time, unit, theirs = follow_up.time, chosen or follow_up.unit, trained.time_unit
    new, old = time.quantile(0.9), trained.time.quantile(0.9)

    def off(own: str, training: str) -> float:
        ratio = max(new, 1e-9) * _factor(own, training) / old
        return float(np.maximum(ratio, 1 / ratio))

    reason, limit = "", PLAUSIBLE
    if theirs and not unit:
        unit, limit = min(USUAL_UNITS, key=lambda own: off(own, theirs)), SURELY
        reason = ", by the size of its numbers. Choose its unit if that is wrong"
    elif unit and not theirs:
        theirs = min((unit, *USUAL_UNITS), key=lambda own: off(unit, own))
        reason = f", and the training times as {theirs}, by the size of their numbers"
    spans = (
        f"Nine in ten times in {source} are within {_worded(new, unit * (limit == PLAUSIBLE))}, "
        f"and in training within {_worded(old, trained.time_unit)}."
    )
    if (doubt := off(unit, theirs) > limit) and not chosen:
        raise IdcoreError(f"{spans} Say which unit they are in.", "time_unit", list(YEAR))
    if not unit:
        return time, f"{source} names no unit, and is taken to have that of the training times."
    converted = f" and converted to {theirs}" * (unit != theirs)
    sentence = f"{source} was read as {unit}{converted}{reason}.{f' {spans}' * doubt}"
    return time * _factor(unit, theirs), sentence


def _factor(unit: str, training: str) -> float:
    return YEAR[training] / YEAR[unit] if unit and training else 1.0


def _worded(time: float, unit: str) -> str:
    return f"{time:,.4g} {unit}".rstrip()
