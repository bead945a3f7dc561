"""New patients' clinical table, read as the training cohort's was."""

from dataclasses import replace

import numpy as np
import pandas as pd

from idcore.cohort.cohort import Cohort, Outcome
from idcore.cohort.columns import as_numbers, as_text
from idcore.cohort.covariates import CovariateEncoder
from idcore.cohort.events import event_cells, event_values
from idcore.cohort.outcome import read_outcome
from idcore.errors import IdcoreError
from idcore.io.names import few
from idcore.model.alignment import optional_column
from idcore.wording import counted


def new_covariates(
    cohort: Cohort, clinical: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, np.ndarray], list[str]]:
    """The covariates, each warning with the patients that it applies to, and notes."""
    table, warnings, notes = pd.DataFrame(index=clinical.index), {}, []
    for name, trained in cohort.covariates.items():
        column = optional_column(clinical, name)
        table[name] = np.nan if column is None else column
        given = as_text(table[name]).notna().to_numpy()
        if gaps := int((~given).sum()):
            notes.append(
                f"{name} is unknown for {counted(gaps, 'patient')}, who got the training "
                "cohort's typical value. Their risk is less exact for it."
            )
        if trained.nunique() > 1:
            foreign, usual = _foreign(trained, table[name])
            warning = f"{name} is unlike the training values ({usual}) and was taken as unknown"
            warnings[f"{warning} (another unit or coding?)"] = foreign & given
            table[name] = table[name].mask(foreign)
    return table, warnings, notes


def new_outcome(cohort: Cohort, trained: Outcome, clinical: pd.DataFrame, name: str) -> Outcome:
    """The outcomes in the column `name`, each value meaning what it meant in training."""
    if trained.kind == "number":
        return replace(trained, label=as_numbers(clinical[name]).dropna())
    known = event_cells(cohort.clinical[trained.name])
    codes = dict(zip(known.str.casefold(), trained.label, strict=True))
    cells = event_cells(clinical[name]).dropna()
    values, binary = sorted(set(cells)), len(trained.classes) == 2
    usual = event_values(sorted(set(known)), trained.name)
    if binary and usual is not None and known.isin(usual).eq(trained.label == 1).all():
        events = event_values(values, name)  # both are plain, as Dead in one and 1 in the other
        codes |= {} if events is None else {v.casefold(): int(v in events) for v in values}
    if strange := [value for value in values if value.casefold() not in codes]:
        raise IdcoreError(
            f"Training had no {few(strange)} in {trained.name}. Write it as there: "
            f"{few(sorted(set(known)))}."
        )
    if cells.empty:
        raise IdcoreError(f"{name} is blank for every new patient.")
    label, settings = cells.str.casefold().map(codes), cohort.settings
    if trained.time is None or any(optional_column(clinical, c) is None for c in settings.time):
        return replace(trained, label=label, time=None)
    plain = clinical.assign(**{name: label.map({0: "no event", 1: "event"})})
    outcome = read_outcome(plain, settings.replace(event=name, event_value=None))
    return replace(outcome, classes=trained.classes)


def _foreign(trained: pd.Series, new: pd.Series) -> tuple[np.ndarray, str]:
    """Which new values cannot be of the training kind, and the training values in words."""
    encoder = CovariateEncoder().fit(trained.to_frame())
    columns = encoder.transform(new.to_frame()).columns
    if levels := encoder.levels_.get(trained.name):
        return np.abs(columns).max(axis=1) < 1e-8, few(levels)  # it was given the training mix
    values = (columns[:, 0] / encoder.weight_ + encoder.mean_).round(9)
    low, high = trained.min(), trained.max()
    beyond = (values < 2 * low - high) | (values > 2 * high - low)
    # Ages in years are within one range of ages in days.
    return beyond | ((values > 0) & (values < low / 10)), f"{low:g} to {high:g}"
