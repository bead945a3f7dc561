"""New patients' covariates, read as the training cohort's were."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from idcore.cohort.codes import without_codes
from idcore.cohort.cohort import Cohort
from idcore.cohort.columns import as_text, find_column
from idcore.cohort.covariates import as_covariate_numbers
from idcore.cohort.endpoints import named
from idcore.cohort.leaks import USUAL
from idcore.errors import IdcoreError
from idcore.io.column_names import after_baseline, words
from idcore.io.names import few
from idcore.model.alignment import optional_column
from idcore.transfer.settings import NONE
from idcore.transfer.spelling import match_spellings
from idcore.wording import counted, listed


class NewCovariates(NamedTuple):
    values: pd.DataFrame  # with the training cohort's columns and types; NaN where unknown
    columns: dict[str, str | None]  # where each was found
    warnings: dict[str, np.ndarray]  # each with the patients that it applies to
    notes: list[str]


def covariate_columns(
    cohort: Cohort, clinical: pd.DataFrame, chosen: Mapping[str, str]
) -> dict[str, str | None]:
    """The user's choice, a column of the same name, or another name for age, sex or stage."""
    if unknown := sorted(set(chosen) - set(cohort.covariates)):
        raise IdcoreError(
            f"The model has no covariate {few(unknown)}. It has "
            f"{few(cohort.covariates, 20) or 'none'}."
        )

    def column_of(name: str) -> str | None:
        if name in chosen:
            left_out = chosen[name] == NONE and NONE not in clinical
            return None if left_out else find_column(clinical, chosen[name], "covariates")
        if (same := optional_column(clinical, name)) is not None:
            return str(same.name)
        kind = next((own for own in USUAL if any(re.fullmatch(p, words(name)) for p in own)), ())
        found = (column for pattern in kind for column in named(clinical, pattern))
        taken = {words(other) for other in cohort.covariates}
        return next((c for c in found if not after_baseline(c) and words(c) not in taken), None)

    return {name: column_of(name) for name in cohort.covariates}


def new_covariates(
    cohort: Cohort, clinical: pd.DataFrame, chosen: Mapping[str, str]
) -> NewCovariates:
    columns = covariate_columns(cohort, clinical, chosen)
    table, warnings, notes = pd.DataFrame(index=clinical.index), {}, []
    unknown: dict[int, list[str]] = {}  # by the number of patients
    for name, trained in cohort.covariates.items():
        blank = pd.Series(np.nan, clinical.index)
        cells = without_codes(clinical[column]) if (column := columns[name]) else blank
        given = as_text(cells).notna().to_numpy()
        if column and words(column) != words(name):
            notes.append(f"{name} was read from {column}.")
        if gaps := int((~given).sum()):
            unknown.setdefault(gaps, []).append(name)
        read = _numbers if trained.dtype.kind in "fiu" else _categories
        table[name], usual = read(trained, cells.rename(name))
        warning = f"{name} is unlike the training values ({usual}) and was taken as unknown"
        foreign = table[name].isna().to_numpy() & given
        warnings[f"{warning} (another unit or coding?)"] = foreign & (trained.nunique() > 1)
    notes += [
        f"{listed(names)} {'are each' if names[1:] else 'is'} unknown for "
        f"{counted(gaps, 'patient')}, who got the training cohort's typical value. Their "
        "predictions are less exact for it."
        for gaps, names in unknown.items()
    ]
    return NewCovariates(table, columns, warnings, notes)


def _categories(trained: pd.Series, new: pd.Series) -> tuple[pd.Series, str]:
    """The new values that can be of the training kind, and the training values in words."""
    levels, cells = sorted(trained.dropna().unique()), as_text(new)
    sexes = {"man": "male", "woman": "female"} if "male" in levels else {}
    # One value at a time, so that a patient's category never depends on the others'.
    matched = {
        value: sexes.get(value.casefold()) or match_spellings([value], levels).get(value)
        for value in cells.dropna().unique()
    }
    return cells.map(matched).astype(object), few(levels)


def _numbers(trained: pd.Series, new: pd.Series) -> tuple[pd.Series, str]:
    low, high = trained.min(), trained.max()
    values = as_covariate_numbers(new)
    beyond = (values < 2 * low - high) | (values > 2 * high - low)
    # Ages in years are within one range of ages in days.
    return values.mask(beyond | ((values > 0) & (values < low / 10))), f"{low:g} to {high:g}"
