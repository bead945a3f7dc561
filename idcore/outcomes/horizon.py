"""The time up to which risks are stated and scored."""

import math

import numpy as np

from idcore.cohort.cohort import Outcome
from idcore.errors import IdcoreError
from idcore.outcomes.target import Target

STEPS = 20
_YEAR = {"days": 365.0, "weeks": 52.0, "months": 12.0, "years": 1.0}


def choose_horizon(outcome: Outcome, wanted: float | None) -> float | None:
    """The user's horizon, or a round time at which a fifth of the patients are still followed.

    Beyond that, the weights that make up for censoring rest on a handful of patients.
    """
    target = Target.of(outcome)
    if target.time is None:
        return None
    _, time, event = target.followed()
    if not event.any() or time.min() == time.max():
        raise IdcoreError(
            "The follow-up times cannot be used: they are all equal, or missing for every patient "
            "who had the event. Choose another time column, or none.",
            option="time",
        )
    first, last = time[event].min(), time.max()
    if wanted is None:
        latest = max(np.quantile(time, 0.8), np.median(time[event]))
        choices = (_round_down(latest, outcome.time_unit), latest)
        return float(next((t for t in choices if first < t < last), (first + last) / 2))
    if not first < wanted < last:
        raise IdcoreError(
            f"The horizon cannot be {wanted:g}. Choose a time after the first event ({first:g}) "
            f"and before the end of follow-up ({last:g} {outcome.time_unit}".rstrip()
            + ").",
            option="horizon",
        )
    return wanted


def time_grid(horizon: float) -> np.ndarray:
    """The times at which survival curves are reported and scored."""
    return horizon * (np.arange(1, STEPS + 1) / STEPS)


def describe_time(time: float, unit: str) -> str:
    if unit in _YEAR and (years := time / _YEAR[unit]) >= 1 and (2 * years).is_integer():
        return "1 year" if years == 1 else f"{years:g} years"
    return f"{time:g} {unit}" if unit else f"time {time:g}"


def _round_down(time: float, unit: str) -> float:
    if time <= 0:
        return time
    year = _YEAR.get(unit, math.inf)
    if time >= year:
        step = year if time >= 3 * year else year / 2
    else:
        step = 10 ** math.floor(math.log10(time)) / 2
    return round(step * math.floor(time / step), 12)
