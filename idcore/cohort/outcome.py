"""Find the outcome in a clinical table and understand its coding."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Outcome
from idcore.cohort.columns import as_numbers, as_text, cell_text, few, find_column, words
from idcore.cohort.settings import CohortSettings
from idcore.errors import IdcoreError

MOST_CLASSES = 20

_EVENT = re.compile(
    r"1|true|yes|y|dead|deceased|death|died|expired|event|uncensored|dod|(dead|died) (of|with) .*"
    r"|(relaps|recurr|progress)(e|ed|ence|ion)( progress(ed|ion))?"
)
_NO_EVENT = re.compile(
    r"0|false|no|n|alive|living|live|censor(ed)?|surviv(ed|or)|ned|awd|lost to follow ?up"
    r"|alive (with|without|no) .*|no (event|relapse|recurrence|progression)|\w+ ?free"
)
_BARE = {"0", "1", "true", "false", "yes", "no", "y", "n"}
_OPPOSITE_NAME = re.compile(r"(?!.*(dead|death|event)).*\b(cens\w*|cnsr|alive|living|survived)\b")

_OVERALL = r"(os|overall survival|overall)"
_OTHER = r"(dss|dfs|pfs|pfi|dfi|rfs|efs|dmfs|(disease|progression|relapse|recurrence) free\b.*?)"
_UNIT = r"(day|week|month|year)s?"
# Likeliest first.
_EVENT_NAMES = (
    rf"{_OVERALL}( (status|event|ind|indicator|cens\w*))?( .*)?",
    r"(.* )?(vital|survival) ?(status|event)( .*)?",
    r"(.* )?(death|dead|died|deceased|event|fustat)( .*)?",
    r"status( .*)?|outcome|(.* )?(cens\w*|cnsr|alive|survived|survival)( .*)?",
    rf"{_OTHER}( .*)?|(.* )?(relapse|recurrence|progression)( .*)?",
)
_TIME_NAMES = (
    rf"{_OVERALL}( in)? (time|{_UNIT})( .*)?|(time|{_UNIT}) {_OVERALL}|{_OVERALL}",
    rf"(?!.*free)(.* )?surv(ival)?( .*)?|(fu ?)?time( to event)?( in)?( {_UNIT})?|{_UNIT}|duration",
)
_TO_DEATH = rf"(.* )?((time|{_UNIT}) (to )?death|death (time|{_UNIT}))( .*)?"
_FOLLOW_UP = r"(?!.*(year of|date|lost))(.* )?(follow ?up|last contact)( .*)?"


class OutcomeSuggestion(NamedTuple):
    event: str | None = None
    event_value: str | None = None  # None where only the user can tell
    time: tuple[str, ...] = ()


def suggest_outcome(table: pd.DataFrame) -> OutcomeSuggestion:
    """The likely event column, its event value and the time, with overall survival first."""
    for pattern in _EVENT_NAMES:
        for event in _named(table, pattern):
            values = sorted(set(as_text(table[event]).dropna()))
            events = _event_values(values, event)
            if events or set(values) in ({"0", "1"}, {"1", "2"}):
                return OutcomeSuggestion(
                    event, events[0] if events else None, _suggest_time(table, event)
                )
    return OutcomeSuggestion()


def read_outcome(table: pd.DataFrame, settings: CohortSettings) -> Outcome:
    """The outcome of the rows that have one."""
    name = find_column(table, settings.event or "", "event")
    cells = as_text(table[name]).dropna()
    values = sorted(set(cells))
    if not values:
        raise IdcoreError(f"{name} is blank for every sample. Choose another column.", "event")
    events = _choose_events(cells, values, settings)
    if events is None:
        return Outcome(cells.map(values.index).astype(int), tuple(values), name=name)
    label = cells.isin(events).astype(int)
    others = [value for value in values if value not in events]
    classes = few(others, 3) or "no event", few(events, 3) or "event"
    if not settings.time:
        return Outcome(label, classes, name=name)
    columns = [find_column(table, column, "time") for column in settings.time]
    time = _read_time(table.loc[cells.index], columns, label)
    return Outcome(label, classes, time, name, _time_unit(table, columns[0]))


def _is_event(value: str) -> bool | None:
    if coded := re.fullmatch(r"([01]) ?: ?(\D.*)", value):  # as cBioPortal's 1:DECEASED
        by_word = _is_event(coded[2])
        return coded[1] == "1" if by_word is None else by_word
    text = re.sub(r"(?<=\w)[-_/, ]+", " ", value.casefold())
    return True if _EVENT.fullmatch(text) else False if _NO_EVENT.fullmatch(text) else None


def _event_values(values: list[str], name: str) -> list[str] | None:
    """The values that mean an event, or None if the coding is not plain."""
    meanings = [_is_event(value) for value in values]
    bare = any(value.casefold() in _BARE for value in values)
    if None in meanings or (bare and _OPPOSITE_NAME.match(words(name))):
        return None
    return [value for value, event in zip(values, meanings, strict=True) if event]


def _choose_events(cells: pd.Series, values: list[str], settings: CohortSettings) -> list | None:
    """None stands for a label of several classes."""
    name = str(cells.name)
    usual = _event_values(values, name)
    if len(values) > MOST_CLASSES:
        raise IdcoreError(
            f"{name} has {len(values)} different values ({few(values)}), too many for an event or "
            "a label. Choose the column that says who had the event, such as Alive or Dead.",
            "event",
        )
    if settings.event_value is not None:
        wanted = (cell_text(settings.event_value) or "").casefold()
        chosen = [v for v in values if wanted in (v.casefold(), *v.casefold().split(":"))]
        if usual is not None and _is_event(wanted) and (chosen or not usual):
            return usual
        if not chosen:
            raise IdcoreError(
                f'No sample has "{settings.event_value}" in {name}. '
                f"Say which of its values is the event: {few(values, MOST_CLASSES)}.",
                "event_value",
                values,
            )
        meanings = {value: _is_event(value) for value in values}
        if meanings[chosen[0]] and usual is None and chosen[0].casefold() not in _BARE:
            return [value for value in values if meanings[value]]  # Dead brings Deceased along
        return chosen
    if usual is not None:
        return usual
    survival = bool(settings.time) or any(re.fullmatch(p, words(name)) for p in _EVENT_NAMES[:3])
    if len(values) > 2 and not survival:
        return None
    coded = any(value.casefold() in _BARE or not words(value).islower() for value in values)
    if len(values) == 2 and not survival and not coded:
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
    time = to_event.fillna(follow_up).where(label == 1, follow_up.fillna(to_event))
    named = " or ".join(columns)
    if len(negative := time[time < 0].sort_index()):
        raise IdcoreError(
            f"The survival time ({named}) is negative for "
            f"{few(f'{sample} ({value:g})' for sample, value in negative.items())}. "
            "Correct it, leave it blank, or exclude the sample."
        )
    for code, who in enumerate(("without", "with")):
        if (label == code).sum() > 2 and time[label == code].isna().all():
            raise IdcoreError(
                f"No sample {who} an event has a time in {named}. "
                "Give two time columns: the time to the event, then the time to last follow-up.",
                "time",
            )
    return time.rename("time")


def _time_unit(table: pd.DataFrame, column: str) -> str:
    """From the column's name, or from a column such as Xena's `OS.unit`."""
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
    def first(pattern: str) -> tuple[str, ...]:
        for name in _named(table, pattern):
            cells = as_text(table[name]).dropna()
            numbers = pd.to_numeric(cells, errors="coerce")
            if name != event and len(cells) and numbers.notna().mean() > 0.8:
                if np.nanmax(numbers) > 1:
                    return (name,)
        return ()

    endpoint = re.match(rf"{_OTHER}\b|relapse|recurrence|progression", words(event))
    if endpoint:
        return first(rf"(.* )?{endpoint[0]}( .*)?") or first(_TIME_NAMES[1])
    one = first(_TIME_NAMES[0]) or first(_TIME_NAMES[1])
    return one or (first(_TO_DEATH) + first(_FOLLOW_UP) if first(_FOLLOW_UP) else ())
