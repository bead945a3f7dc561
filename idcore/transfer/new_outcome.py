"""Find a second cohort's outcome, and read it so that it means what it meant in training."""

from dataclasses import replace

import pandas as pd

from idcore.cohort.cohort import Cohort, Outcome
from idcore.cohort.columns import as_numbers, find_column
from idcore.cohort.endpoints import EVENT_NAMES, differ_in_endpoint, endpoint_of, named
from idcore.cohort.events import event_cells, event_values, is_code
from idcore.cohort.outcome import MOST_CLASSES, read_outcome, suggest_outcome
from idcore.cohort.settings import CohortSettings
from idcore.cohort.times import read_follow_up, suggest_time
from idcore.errors import IdcoreError
from idcore.io.column_names import words
from idcore.io.names import few, word
from idcore.model.alignment import optional_column
from idcore.transfer.settings import NONE, ValidationSettings
from idcore.transfer.spelling import match_spellings
from idcore.transfer.time_units import in_training_unit
from idcore.wording import counted, listed


def outcome_column(cohort: Cohort, clinical: pd.DataFrame, chosen: str | None) -> str | None:
    """The user's choice, the column of the same name, or the likeliest other."""
    trained = _trained(cohort)
    if chosen:
        return find_column(clinical, chosen, "event")
    same = optional_column(clinical, trained.name)
    if same is not None and (trained.kind == "number" or same.nunique() <= MOST_CLASSES):
        return str(same.name)
    if trained.kind == "survival" or trained.is_event:
        likely = [name for pattern in EVENT_NAMES for name in named(clinical, pattern)]
        # A column that names no endpoint, such as "status", usually records death.
        wanted = endpoint_of(trained.name) or "death"
        fitting = [name for name in likely if (endpoint_of(name) or "death") == wanted]
        return suggest_outcome(clinical[list(dict.fromkeys(fitting))]).event
    own = set(words(trained.name).split())
    found = [name for name in clinical if own and own <= set(words(name).split())]
    if trained.kind == "classes" and not found:
        known = [value for value in training_codes(cohort) if not is_code(value)]
        values = {name: event_cells(clinical[name]).dropna().unique() for name in clinical}
        found = [
            name
            for name, cells in values.items()
            if len(cells) <= MOST_CLASSES
            and len(set(match_spellings(cells, known).values())) > max(1, len(known) / 2)
        ]
    return found[0] if len(found) == 1 else None


def required_column(cohort: Cohort, clinical: pd.DataFrame, chosen: str | None) -> str:
    if (name := outcome_column(cohort, clinical, chosen)) is None:
        raise IdcoreError(
            f"No column of the clinical table ({few(clinical, 12)}) looks like "
            f"{_trained(cohort).name}. Choose the one that holds it.",
            "event",
        )
    return name


def time_columns(
    cohort: Cohort, clinical: pd.DataFrame, event: str, chosen: tuple[str, ...]
) -> tuple[str, ...]:
    if chosen:
        return tuple(find_column(clinical, name, "time") for name in chosen)
    same = [optional_column(clinical, name) for name in cohort.settings.time]
    names = tuple(str(column.name) for column in same if column is not None)
    fits = len(names) == len(same) and not any(differ_in_endpoint(event, name) for name in names)
    return names if fits and event not in names else suggest_time(clinical, event)


def training_codes(cohort: Cohort) -> dict[str, int]:
    """Each value of the training outcome's column, with its class."""
    trained = _trained(cohort)
    column = optional_column(cohort.clinical, trained.name)
    if column is None:
        return {name: code for code, name in enumerate(trained.classes)}
    return dict(zip(event_cells(column), trained.label, strict=True))


def new_outcome(cohort: Cohort, clinical: pd.DataFrame, settings: ValidationSettings) -> Outcome:
    """Of the samples that have all of it. Its notes say how it was read, and who is left out."""
    trained, name = _trained(cohort), required_column(cohort, clinical, settings.event)
    cells, notes = event_cells(clinical[name]).dropna(), []
    if cells.empty:
        raise IdcoreError(f"{name} is blank for every new patient. Choose another column.", "event")
    if blank := len(clinical) - len(cells):
        notes.append(f"Left out, as {name} is blank: {counted(blank, 'sample')}.")
    if differ_in_endpoint(trained.name, name):
        notes.append(f"The model predicts {trained.name}, and {name} is another endpoint.")
    if trained.kind == "number":
        label = as_numbers(cells)
        if len(label) > 1 and label.nunique() == 1:
            raise IdcoreError(f"{name} is the same for everyone. Choose another column.", "event")
        notes += _another_unit(trained.label, label)
        return Outcome(label, (), name=name, notes=tuple(notes))
    codes = value_codes(cohort, cells, settings)
    label = cells.map(codes).dropna().astype(int)
    notes += _account(trained, cells, codes)
    outcome = replace(trained, label=label, name=name, time=None, notes=tuple(notes))
    return outcome if trained.time is None else _with_time(cohort, outcome, clinical, settings)


def value_codes(cohort: Cohort, cells: pd.Series, settings: ValidationSettings) -> dict[str, int]:
    """The class of each of the column's values that has one."""
    trained, known = _trained(cohort), training_codes(cohort)
    name, values = str(cells.name), sorted(set(cells))
    if settings.event_value:
        if len(trained.classes) != 2:
            raise IdcoreError(f"{trained.name} has no event, but several classes.", "event_value")
        chosen = CohortSettings(event=name, event_value=settings.event_value, kind="classes")
        return dict(zip(cells, read_outcome(cells.to_frame(), chosen).label, strict=True))
    if trained.kind == "survival" or trained.is_event:
        # Codes such as 1 and 2 carry over only under the same name, and if there are no others.
        as_trained = word(name) == word(trained.name) or not any(map(is_code, values))
        folded = {value.casefold(): code for value, code in known.items()}
        if as_trained and all(value.casefold() in folded for value in values):
            return {value: folded[value.casefold()] for value in values}
        if (events := event_values(values, name)) is not None:
            return {value: int(value in events) for value in values}
        message = f"{name} holds {few(values)}. Say which of these means that the event happened."
        raise IdcoreError(message, "event_value", values[:MOST_CLASSES])
    codes = {value: known[own] for value, own in match_spellings(values, known).items()}
    for value, meant in settings.classes.items():
        own = match_spellings([value], values).get(value, value)
        codes.pop(own, None)
        if meant in trained.classes or meant in known:
            codes[own] = known[meant] if meant in known else trained.classes.index(meant)
        elif meant != NONE:
            raise IdcoreError(f"The model has no class {meant}. It has {few(trained.classes, 20)}.")
    if len({codes[value] for value in values if value in codes}) < min(2, len(values)):
        raise IdcoreError(
            f"{name} holds {few(values)}, where the model's classes are "
            f"{few(trained.classes, 20)}. Say which is which, or choose another column.",
            "classes",
        )
    return codes


def _account(trained: Outcome, cells: pd.Series, codes: dict[str, int]) -> list[str]:
    notes, values = [], sorted(set(cells))
    if trained.kind == "survival" or trained.is_event:
        events = few(value for value in values if codes[value])
        return [f"The event is {events} in {cells.name}." if events else "Nobody had the event."]
    meant = {value: trained.classes[codes[value]] for value in values if value in codes}
    if respelt := [f"{value} as {own}" for value, own in meant.items() if word(value) != word(own)]:
        notes.append(f"In {cells.name}, we read {listed(respelt)}.")
    if strange := [value for value in values if value not in codes]:
        count = counted(int(cells.isin(strange).sum()), "sample")
        notes.append(f"Left out, as the model has no class {few(strange)}: {count}.")
    if absent := [name for name in trained.classes if name not in meant.values()]:
        notes.append(f"No patient here is {listed(absent)}.")
    return notes


def _with_time(
    cohort: Cohort, outcome: Outcome, clinical: pd.DataFrame, settings: ValidationSettings
) -> Outcome:
    label, name = outcome.label, outcome.name
    if not (columns := time_columns(cohort, clinical, name, settings.time)):
        raise IdcoreError(
            f"No column looks like the follow-up time of {name}. Choose it.", "time", list(clinical)
        )
    reading = CohortSettings(time=columns, start=settings.start, date_order=settings.date_order)
    follow_up = read_follow_up(clinical.loc[label.index], label.rename(name), reading)
    time, note = in_training_unit(follow_up, _trained(cohort), listed(columns), settings.time_unit)
    notes = [*outcome.notes, note, *follow_up.notes]
    if blank := int(time.isna().sum()):
        notes.append(f"Left out, as the follow-up time is blank: {counted(blank, 'sample')}.")
    return replace(outcome, label=label[time.notna()], time=time.dropna(), notes=tuple(notes))


def _another_unit(trained: pd.Series, new: pd.Series) -> list[str]:
    if abs(new.median() - trained.median()) < 3 * trained.std() and new.std() < 5 * trained.std():
        return []
    return [
        f"{new.name} runs from {new.min():g} to {new.max():g}, and in training from "
        f"{trained.min():g} to {trained.max():g}. If that is another unit, R² means nothing: "
        "convert it, or go by the rank correlation."
    ]


def _trained(cohort: Cohort) -> Outcome:
    assert cohort.outcome is not None
    return cohort.outcome
