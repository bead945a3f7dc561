"""Find the outcome in a clinical table, and read its label and time."""

import re
from typing import NamedTuple

import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.cohort.columns import as_numbers, cell_text, find_column
from idcore.cohort.dates import holds_dates
from idcore.cohort.endpoints import EVENT_NAMES, TIME_NAMES, named
from idcore.cohort.events import (
    event_cells,
    event_values,
    is_code,
    is_event,
    plainly_event,
    same_event,
)
from idcore.cohort.settings import CohortSettings
from idcore.cohort.times import read_follow_up, suggest_time
from idcore.errors import IdcoreError
from idcore.io.column_names import words
from idcore.io.names import few
from idcore.wording import counted

MOST_CLASSES = 20
_STATUS = r"((vital|os|survival) )?(status|event)"


class OutcomeSuggestion(NamedTuple):
    event: str | None = None
    event_value: str | None = None  # None where several values are events, or only the user knows
    time: tuple[str, ...] = ()


def suggest_outcome(table: pd.DataFrame, event: str | None = None) -> OutcomeSuggestion:
    """The likely outcome of a clinical table, with overall survival first.

    Parameters
    ----------
    table : pandas.DataFrame
        The clinical table.
    event : str, optional
        The outcome's column, if that is known. Classes and numbers get no time.

    Returns
    -------
    OutcomeSuggestion
        The `event` column, its `event_value` and the `time`, as `CohortSettings` takes them.

    Examples
    --------
    >>> idcore.suggest_outcome(idcore.simulate(40, max_features=20).clinical)
    OutcomeSuggestion(event='os_event', event_value='1', time=('os_days',))
    """
    likely = [name for pattern in EVENT_NAMES for name in named(table, pattern)]
    likely.sort(key=lambda name: holds_dates(table[name]))  # a status says more than a date
    for name in likely if event is None else [find_column(table, event, "event")]:
        values = sorted(set(event_cells(table[name]).dropna()))
        events = event_values(values, name) or []
        coded = len(values) == 2 and all(map(is_code, values))
        if (name in likely and (events or coded)) or (events and plainly_event(events, name)):
            value = events[0] if len(events) == 1 else None
            return OutcomeSuggestion(name, value, suggest_time(table, name))
        # Beside a time, a status that is coded in another way is worth a question.
        status = 2 <= len(values) <= 6 and re.fullmatch(_STATUS, words(name))
        if status and (time := suggest_time(table, name)):
            return OutcomeSuggestion(name, None, time)
    return OutcomeSuggestion(event)


def read_outcome(table: pd.DataFrame, settings: CohortSettings) -> Outcome:
    """The outcome of the rows that have one."""
    name = find_column(table, settings.event or "", "event")
    cells = event_cells(table[name]).dropna()
    values = sorted(set(cells))
    if not values:
        raise IdcoreError(f"{name} is blank for every sample. Choose another column.", "event")
    if settings.kind == "survival" and not settings.time:
        raise IdcoreError(f"Survival needs a follow-up time beside {name}. Choose it.", "time")
    if settings.kind in ("classes", "number") and settings.time:
        raise IdcoreError("Only survival has a follow-up time. Leave the time out.", "time")
    if settings.kind == "number" or (
        settings.kind == "auto" and not settings.time and is_measurement(cells)
    ):
        return _read_number(cells, settings)
    events = _choose_events(cells, values, settings)
    if events is None:
        return Outcome(cells.map(values.index).astype(int), tuple(values), name=name)
    label = cells.isin(events).astype(int)
    others = [value for value in values if value not in events]
    classes = few(others, 3) or "no event", few(events, 3) or "event"
    if not settings.time:
        return Outcome(label, classes, name=name, is_event=plainly_event(events, name))
    time, unit, notes = read_follow_up(table.loc[cells.index], label, settings)
    return Outcome(label, classes, time, name, unit, notes=notes)


def is_measurement(cells: pd.Series) -> bool:
    """Whether filled cells are numbers, and too varied to be the codes of classes."""
    distinct = cells.nunique()
    varied = distinct > MOST_CLASSES or distinct > max(5, len(cells) / 4)
    return varied and pd.to_numeric(cells, errors="coerce").notna().mean() > 0.8


def _read_number(cells: pd.Series, settings: CohortSettings) -> Outcome:
    name = str(cells.name)
    if settings.kind == "auto" and any(re.fullmatch(time, words(name)) for time in TIME_NAMES):
        raise IdcoreError(
            f"{name} looks like a follow-up time, and as a plain number it would treat the living "
            "like the dead. Choose the column that says who had the event, with this as its time.",
            "event",
        )
    if settings.event_value:
        raise IdcoreError(
            f"{name} is read as a number, so none of its values is the event. Leave that out.",
            "event_value",
        )
    numbers = as_numbers(cells)
    if numbers.nunique() < 2:
        raise IdcoreError(f"{name} is the same for every sample. Choose another column.", "event")
    return Outcome(numbers, (), name=name)


def _choose_events(cells: pd.Series, values: list[str], settings: CohortSettings) -> list | None:
    """None stands for a label of several classes."""
    name = str(cells.name)
    usual = event_values(values, name)
    if len(values) > MOST_CLASSES:
        raise IdcoreError(
            f"{name} has {len(values)} different values ({few(values)}), too many for an event or "
            "a label. Choose the column that says who had the event, such as Alive or Dead.",
            "event",
        )
    if settings.event_value:
        wanted = _wanted_values(settings.event_value, values)
        chosen = {value for one in wanted for value in _events_like(one, values, usual, name)}
        return sorted(chosen)
    if usual is not None:
        return usual
    names = EVENT_NAMES[:3] if len(values) > 2 else EVENT_NAMES
    survival = bool(settings.time) or any(re.fullmatch(p, words(name)) for p in names)
    survival &= settings.kind != "classes"
    meant = any(is_event(value) for value in values if not is_code(value))
    if len(values) > 2 and not survival:
        return None
    if len(values) == 2 and not (survival or meant or any(map(is_code, values))):
        return [min(reversed(values), key=lambda value: (cells == value).sum())]  # the rarer
    counts = ", ".join(f"{value} ({counted((cells == value).sum(), 'sample')})" for value in values)
    raise IdcoreError(
        f"{name} holds {counts}. Say which of these values means that the event happened.",
        "event_value",
        values,
    )


def _wanted_values(event_value: str | tuple[str, ...], values: list[str]) -> tuple[str, ...]:
    """Several values may be given as one text with commas, unless that is itself a value."""
    if not isinstance(event_value, str):
        return event_value
    if cell_text(event_value).casefold() in map(str.casefold, values):
        return (event_value,)
    return tuple(part.replace("\\,", ",") for part in re.split(r"(?<!\\),", event_value))


def _events_like(wanted: str, values: list[str], usual: list[str] | None, name: str) -> list[str]:
    key = cell_text(wanted).casefold()
    chosen = [v for v in values if key in (v.casefold(), *re.split(" ?: ?", v.casefold()))]
    if usual == [] and not chosen and is_event(key):
        return []  # nobody has had the event
    if not chosen:
        raise IdcoreError(
            f'No sample has "{wanted}" in {name}. '
            f"Say which of its values is the event: {few(values, MOST_CLASSES)}.",
            "event_value",
            values,
        )
    if usual and chosen[0] in usual and any(map(is_code, usual)):
        return usual  # a column that mixes 1 with Dead
    return [v for v in values if v in chosen or same_event(v, chosen[0])]
