"""Find and read the follow-up time: from durations, or from dates."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import pandas as pd

from idcore.cohort import endpoints as names
from idcore.cohort.codes import code_notes, without_codes
from idcore.cohort.columns import as_numbers, as_text, find_column
from idcore.cohort.dates import holds_dates, like_dates, read_dates
from idcore.cohort.endpoints import differ_in_endpoint, endpoint_of, named
from idcore.cohort.events import event_cells
from idcore.cohort.settings import CohortSettings
from idcore.errors import IdcoreError
from idcore.io.column_names import words
from idcore.io.names import few

_NO_TIME = re.compile(r"\b(age|date|year of|lost|status|score|risk|group|type|site|number)\b")


class ReadTimes(NamedTuple):
    time: pd.Series
    unit: str
    notes: tuple[str, ...]


def suggest_time(table: pd.DataFrame, event: str) -> tuple[str, ...]:
    """The likely time columns of an event column: durations if there are any, or else dates."""
    return _suggest_durations(table, event) or _suggest_dates(table, event)


def suggest_start(table: pd.DataFrame) -> str | None:
    """The date from which follow-up is likely counted: diagnosis, enrolment or surgery."""
    found = (name for pattern in names.START_DATES for name in named(table, pattern))
    return next((name for name in found if holds_dates(table[name])), None)


def read_follow_up(table: pd.DataFrame, label: pd.Series, settings: CohortSettings) -> ReadTimes:
    """`label` is 1 for the event, and has the name of its column."""
    event = str(label.name)
    columns = [find_column(table, column, "time") for column in settings.time]
    columns.sort(key=lambda column: bool(re.fullmatch(names.FOLLOW_UP, words(column))))
    if event in columns and not holds_dates(table[event]):
        raise IdcoreError(f"{event} cannot be both the event and the time.", "time")
    if all(differ_in_endpoint(event, column) for column in columns):
        own = suggest_time(table, event)
        advice = f"Use {' and '.join(own)}." if own else "Choose the time to this event, or none."
        raise IdcoreError(
            f"{columns[0]} is the time to another endpoint than {event}. {advice}", "time"
        )
    spans, unit, notes = _durations(table, columns, settings)
    to_event, follow_up = spans[columns[0]], spans[columns[-1]]
    # Some tables fill in 0 or -1 as the time to an event that has not happened.
    censored = follow_up.fillna(to_event.where(to_event > 0))
    time = to_event.fillna(follow_up).where(label == 1, censored)
    _refuse_misleading(time, label, " or ".join(columns))
    if holds_dates(table[event]):
        notes.append(f"Patients with a date in {event} count as dead, and the others as alive.")
    notes += [note for column in columns for note in code_notes(table[column])]
    return ReadTimes(time.rename("time"), unit, (*notes, *_contradictions(table, spans, label)))


def _durations(
    table: pd.DataFrame, columns: list[str], settings: CohortSettings
) -> tuple[pd.DataFrame, str, list[str]]:
    """The columns as numbers, their unit, and notes."""
    filled = [column for column in columns if as_text(table[column]).notna().any()]
    dated = [column for column in filled if holds_dates(table[column])]
    if not dated:
        written = {column: _written_units(table[column]) for column in columns}
        units = {unit or _unit(table, column) for column, (_, unit) in written.items()} - {""}
        if len(units) > 1:
            both = " and ".join(columns)
            raise IdcoreError(f"{both} are in different units. Convert one.", "time")
        spans = {column: as_numbers(without_codes(cells)) for column, (cells, _) in written.items()}
        if numbered := [column for column in columns if like_dates(spans[column])]:
            raise IdcoreError(
                f"{numbered[0]} seems to hold dates written as numbers, which idcore cannot "
                "place in the calendar. Write them like 2021-03-25, or choose a duration.",
                "time",
            )
        return pd.DataFrame(spans), "".join(units), []
    if dated != filled:
        raise IdcoreError(
            f"Of {' and '.join(columns)}, only {dated[0]} holds dates. Choose two dates, or two "
            "durations.",
            "time",
        )
    start = find_column(table, settings.start, "start") if settings.start else suggest_start(table)
    if start is None or start in columns:
        others = [name for name in table if name not in columns and holds_dates(table[name])]
        raise IdcoreError(
            f"{dated[0]} holds dates, so follow-up needs the date at which it starts, such as that "
            f"of diagnosis. {'Choose it' if others else 'Add a column with it'}.",
            "start" if others else "time",
            others,
        )
    days = read_dates(table[list(dict.fromkeys([start, *columns]))], settings.date_order)
    spans = days.drop(columns=start).sub(days[start], axis=0)
    return spans, "days", [f"Follow-up is counted in days from {start}."]


def _refuse_misleading(time: pd.Series, label: pd.Series, source: str) -> None:
    if len(negative := time[time < 0].sort_index()):
        raise IdcoreError(
            f"The survival time ({source}) is negative for "
            f"{few(f'{sample} ({value:g})' for sample, value in negative.items())}. "
            "Correct it, leave it blank, or exclude the sample.",
            "exclude",
            [str(sample) for sample in negative.index],
        )
    for code, who in enumerate(("without", "with")):
        own, others = time[label == code], time[label != code]
        # Otherwise one kind of patient would be all but absent from every survival model.
        if len(own) > 2 and own.notna().mean() <= 0.25 * others.notna().mean():
            raise IdcoreError(
                f"Of {len(own):,} samples {who} an event, {own.count():,} have a time in {source}. "
                "Give two time columns: the time to the event, then the time to last follow-up.",
                "time",
            )
    if time.isna().all():
        raise IdcoreError(f"No sample has a time in {source}. Choose another column.", "time")


def _contradictions(table: pd.DataFrame, spans: pd.DataFrame, label: pd.Series) -> Iterator[str]:
    """Where the status and the times disagree. The status is believed."""
    event, had = label.name, label == 1

    def note(samples: pd.Series, what: str, done: str) -> Iterator[str]:
        if count := int(samples.sum()):
            who = f"{count:,} {'patient has' if count == 1 else 'patients have'}"
            yield f"{who} {what} ({few(samples.index[samples])}). {done}"

    if spans.shape[1] == 2:
        (first, to_event), (second, follow_up) = spans.items()
        dated = ~had & (to_event > 0)
    elif endpoint_of(str(event)) in ("death", None) and (deaths := named(table, names.TO_DEATH)):
        first, to_event = deaths[0], None
        dated = ~had & (pd.to_numeric(without_codes(table[first]), errors="coerce") > 0)
    else:
        return
    # If most patients without the event have this time, the column holds their follow-up too.
    if dated.sum() <= (~had).sum() / 2:
        yield from note(
            dated, f"no event by {event}, but a value in {first}", "They count as censored."
        )
    if to_event is None:
        return
    undated = had & to_event.isna() & follow_up.notna()
    yield from note(
        undated, f"the event by {event}, but no {first}", f"Their {second} is taken as its time."
    )
    if endpoint_of(first) == "death":
        late = had & (follow_up > to_event)
        yield from note(late, f"a {second} after their {first}", f"Their {first} is used.")


def _written_units(column: pd.Series) -> tuple[pd.Series, str]:
    """The cells without a unit that they all share, as in "14 months", and that unit."""
    if column.dtype.kind in "fium":
        return column, ""
    cells = as_text(column)
    for unit, spellings in names.UNITS.items():
        bare = cells.str.extract(rf"(?i)^(-?[\d.]+) ?(?:{spellings})(?: 00:00:00)?$")[0]
        if 0 < bare.count() == cells.count():
            return bare.rename(column.name), unit
    return column, ""


def _unit(table: pd.DataFrame, column: str) -> str:
    """From the column's name, or from a column such as Xena's `OS.unit`."""
    if table[column].dtype.kind == "m":
        return "days"
    beside = named(table, re.escape(words(column).removesuffix(" time")) + " units?")
    for text in (column, *(cell for name in beside for cell in as_text(table[name]).dropna())):
        # The whole word counts before a letter that may stand for it.
        for word in sorted(words(text).split(), key=len, reverse=True):
            for unit, spellings in names.UNITS.items():
                if re.fullmatch(spellings, word):
                    return unit
    return ""


def _suggest_durations(table: pd.DataFrame, event: str) -> tuple[str, ...]:
    """One column if it covers most patients, else the time to the event beside the follow-up."""
    patients = event_cells(table[event]).notna().to_numpy()

    def times(name: str) -> pd.Series:
        cells = _written_units(table[name][patients])[0]
        return pd.to_numeric(as_text(cells).dropna(), errors="coerce")

    def usable(name: str) -> bool:
        if name == event or _NO_TIME.search(words(name)) or differ_in_endpoint(event, name):
            return False
        numbers = times(name)
        calendar = numbers.between(1900, 2100).all() or like_dates(numbers)
        calendar = calendar or holds_dates(table[name])
        return numbers.notna().mean() > 0.8 and not calendar and not set(numbers) <= {0, 1, 2}

    def first(*patterns: str) -> tuple[str, ...]:
        found = (name for pattern in patterns for name in named(table, pattern))
        return tuple(islice(filter(usable, found), 1))

    endpoint = re.search(rf"\b{names.OTHER}\b", words(event))
    own = first(rf"(.* )?{endpoint[0]}( .*)?") if endpoint else ()
    relapse = endpoint_of(event) not in ("death", None)
    if own or relapse:
        one = to_event = own or first(names.ANY_TIME)
    else:
        one = first(names.OVERALL_TIME, names.SURVIVAL_TIME, names.ANY_TIME)
        to_event = first(names.TO_DEATH)
    follow_up = first(names.FOLLOW_UP)
    if one and (not follow_up or len(times(one[0])) > 0.9 * patients.sum()):
        return one
    if relapse and not one:
        return ()  # the follow-up goes on after a relapse
    if not one and to_event and not follow_up:
        return to_event if len(times(to_event[0])) > 0.9 * patients.sum() else ()
    return tuple(dict.fromkeys((one or to_event) + follow_up))


def _suggest_dates(table: pd.DataFrame, event: str) -> tuple[str, ...]:
    def first(pattern: str) -> tuple[str, ...]:
        found = (name for name in named(table, pattern) if holds_dates(table[name]))
        return tuple(islice(found, 1))

    endpoint = re.search(rf"\b{names.OTHER}\b", words(event))
    relapse = endpoint if endpoint_of(event) != "death" else None
    to_event = first(rf"(.* )?{relapse[0]}( .*)?" if relapse else names.DEATH_DATE)
    if relapse and not to_event:
        return ()
    columns = tuple(dict.fromkeys(to_event + (first(names.FOLLOW_UP) or first(names.END_DATE))))
    started = columns and any(holds_dates(table[n]) for n in named(table, ".*") if n not in columns)
    return columns if started else ()
