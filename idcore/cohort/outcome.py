"""Find the outcome in a clinical table, and read its label and time."""

import re
from itertools import islice
from typing import NamedTuple

import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.cohort.columns import as_numbers, as_text, cell_text, find_column, words
from idcore.cohort.events import (
    event_cells,
    event_values,
    is_code,
    is_event,
    plainly_event,
    same_event,
)
from idcore.cohort.settings import CohortSettings
from idcore.errors import IdcoreError
from idcore.io.names import few

MOST_CLASSES = 20

_OVERALL = r"(os|overall survival)"
_OTHER = (
    r"(dss|dfs|pfs|pfi|dfi|rfs|efs|dmfs|disease (free|specific)|event free|metastasis free"
    r"|relapse|recurrence|progression)"
)
_NOT_OTHER = rf"(?!.*\b({_OTHER}|new|adverse|stage)\b)"
_SURVIVING = r"(cens|censor\w*|cnsr|alive|survived|survival)"
_UNITS = r"(days|weeks|months|years)"
_UNIT = r"(day|week|month|year)s?"
# Likeliest first.
_EVENT_NAMES = (
    rf"{_OVERALL}( .*)?",
    rf"{_NOT_OTHER}(.* )?(vital|survival) ?(status|event)( .*)?",
    rf"{_NOT_OTHER}(.* )?(os|death|dead|died|deceased|event|fustat)( .*)?",
    rf"{_NOT_OTHER}(status( .*)?|outcome|(.* )?{_SURVIVING}( .*)?)",
    rf"(.* )?{_OTHER}( .*)?",
)
_OVERALL_TIME = rf"{_OVERALL}( in)? (time|{_UNIT})( .*)?|(t|time|{_UNIT}) {_OVERALL}|{_OVERALL}"
_SURVIVAL_TIME = rf"{_NOT_OTHER}(.* )?surv(ival)?( .*)?"
_ANY_TIME = rf"(fu ?)?time( to event)?( in)?( {_UNIT})?|{_UNITS}|duration"
_TO_DEATH = rf"(.* )?((time|{_UNITS}) (to )?death|death (time|{_UNITS}))( .*)?"
_FOLLOW_UP = r"(.* )?(follow ?up|last (contact|known alive))( .*)?"
_NO_TIME = re.compile(r"\b(age|date|year of|lost|status|score|risk|group|type|site|number)\b")


class OutcomeSuggestion(NamedTuple):
    event: str | None = None
    event_value: str | None = None  # None where several values are events, or only the user knows
    time: tuple[str, ...] = ()


def suggest_outcome(table: pd.DataFrame) -> OutcomeSuggestion:
    """The likely event column, its event value and the time, with overall survival first."""
    for pattern in _EVENT_NAMES:
        for event in _named(table, pattern):
            values = sorted(set(event_cells(table[event]).dropna()))
            events = event_values(values, event) or []
            if events or (len(values) == 2 and all(map(is_code, values))):
                value = events[0] if len(events) == 1 else None
                return OutcomeSuggestion(event, value, _suggest_time(table, event))
    return OutcomeSuggestion()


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
    columns = [find_column(table, column, "time") for column in settings.time]
    units = {_time_unit(table, column) for column in columns} - {""}
    if len(units) > 1:
        raise IdcoreError(f"{' and '.join(columns)} are in different units. Convert one.", "time")
    time = _read_time(table.loc[cells.index], columns, label)
    return Outcome(label, classes, time, name, "".join(units))


def is_measurement(cells: pd.Series) -> bool:
    """Whether filled cells are numbers, and too varied to be the codes of classes."""
    distinct = cells.nunique()
    varied = distinct > MOST_CLASSES or distinct > max(5, len(cells) / 4)
    return varied and pd.to_numeric(cells, errors="coerce").notna().mean() > 0.8


def _read_number(cells: pd.Series, settings: CohortSettings) -> Outcome:
    name = str(cells.name)
    times = (_OVERALL_TIME, _SURVIVAL_TIME, _TO_DEATH, _FOLLOW_UP, rf"{_OTHER} (time|{_UNIT}).*")
    if settings.kind == "auto" and any(re.fullmatch(time, words(name)) for time in times):
        raise IdcoreError(
            f"{name} looks like a follow-up time, and as a plain number it would treat the living "
            "like the dead. Choose the column that says who had the event, with this as its time.",
            "event",
        )
    if settings.event_value is not None:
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
    if settings.event_value is not None:
        wanted = cell_text(settings.event_value).casefold()
        chosen = [v for v in values if wanted in (v.casefold(), *re.split(" ?: ?", v.casefold()))]
        if usual == [] and not chosen and is_event(wanted):
            return []  # nobody has had the event
        if not chosen:
            raise IdcoreError(
                f'No sample has "{settings.event_value}" in {name}. '
                f"Say which of its values is the event: {few(values, MOST_CLASSES)}.",
                "event_value",
                values,
            )
        if usual and chosen[0] in usual and any(map(is_code, usual)):
            return usual  # a column that mixes 1 with Dead
        return [v for v in values if v in chosen or same_event(v, chosen[0])]
    if usual is not None:
        return usual
    names = _EVENT_NAMES[:3] if len(values) > 2 else _EVENT_NAMES
    survival = bool(settings.time) or any(re.fullmatch(p, words(name)) for p in names)
    survival &= settings.kind != "classes"
    meant = any(is_event(value) for value in values if not is_code(value))
    if len(values) > 2 and not survival:
        return None
    if len(values) == 2 and not (survival or meant or any(map(is_code, values))):
        return [min(reversed(values), key=lambda value: (cells == value).sum())]  # the rarer
    counts = ", ".join(f"{value} ({(cells == value).sum()} samples)" for value in values)
    raise IdcoreError(
        f"{name} holds {counts}. Say which of these values means that the event happened.",
        "event_value",
        values,
    )


def _read_time(table: pd.DataFrame, columns: list[str], label: pd.Series) -> pd.Series:
    columns = sorted(columns, key=lambda column: bool(re.fullmatch(_FOLLOW_UP, words(column))))
    if label.name in columns:
        raise IdcoreError(f"{label.name} cannot be both the event and the time.", "time")
    to_event, follow_up = (as_numbers(table[column]) for column in (columns[0], columns[-1]))
    # Some tables fill in 0 or -1 as the time to an event that has not happened.
    censored = follow_up.fillna(to_event.where(to_event > 0))
    time = to_event.fillna(follow_up).where(label == 1, censored)
    named = " or ".join(columns)
    if len(negative := time[time < 0].sort_index()):
        raise IdcoreError(
            f"The survival time ({named}) is negative for "
            f"{few(f'{sample} ({value:g})' for sample, value in negative.items())}. "
            "Correct it, leave it blank, or exclude the sample."
        )
    for code, who in enumerate(("without", "with")):
        own, others = time[label == code], time[label != code]
        # Otherwise one kind of patient would be all but absent from every survival model.
        if len(own) > 2 and own.notna().mean() <= 0.25 * others.notna().mean():
            raise IdcoreError(
                f"Of {len(own):,} samples {who} an event, {own.count():,} have a time in {named}. "
                "Give two time columns: the time to the event, then the time to last follow-up.",
                "time",
            )
    return time.rename("time")


def _time_unit(table: pd.DataFrame, column: str) -> str:
    """From the column's name, or from a column such as Xena's `OS.unit`."""
    if table[column].dtype.kind == "m":
        return "days"
    beside = _named(table, re.escape(words(column).removesuffix(" time")) + " units?")
    for text in (column, *(cell for name in beside for cell in as_text(table[name]).dropna())):
        if unit := re.search(rf"\b{_UNIT}\b", words(text)):
            return f"{unit[1]}s"
    return ""


def _named(table: pd.DataFrame, pattern: str) -> list[str]:
    """The columns whose names fit, the shortest first."""
    names = [name for name in table.columns.unique() if re.fullmatch(pattern, words(name))]
    return sorted((n for n in names if table[n].ndim == 1), key=lambda n: (len(str(n)), str(n)))


def _suggest_time(table: pd.DataFrame, event: str) -> tuple[str, ...]:
    """One column if it covers most patients, else the time to the event beside the follow-up."""
    patients = event_cells(table[event]).notna().to_numpy()

    def times(name: str) -> pd.Series:
        return pd.to_numeric(as_text(table[name][patients]).dropna(), errors="coerce")

    def usable(name: str) -> bool:
        if name == event or _NO_TIME.search(words(name)):
            return False
        numbers = times(name)
        calendar = numbers.between(1900, 2100).all()
        return numbers.notna().mean() > 0.8 and not calendar and not set(numbers) <= {0, 1, 2}

    def first(*patterns: str) -> tuple[str, ...]:
        names = (name for pattern in patterns for name in _named(table, pattern))
        return tuple(islice(filter(usable, names), 1))

    if endpoint := re.search(rf"\b{_OTHER}\b", words(event)):
        one = to_event = first(rf"(.* )?{endpoint[0]}( .*)?", _ANY_TIME)
    else:
        one, to_event = first(_OVERALL_TIME, _SURVIVAL_TIME, _ANY_TIME), first(_TO_DEATH)
    follow_up = first(_FOLLOW_UP)
    if one and (not follow_up or len(times(one[0])) > 0.9 * patients.sum()):
        return one
    if endpoint and not one:
        return ()  # the follow-up goes on after a relapse
    if not one and to_event and not follow_up:
        return to_event if len(times(to_event[0])) > 0.9 * patients.sum() else ()
    return tuple(dict.fromkeys((one or to_event) + follow_up))
