"""Which samples belong to one patient, and so stay on one side of every holdout."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from idcore.cohort.cohort import View
from idcore.cohort.columns import as_text, find_column
from idcore.cohort.matching import Sample
from idcore.cohort.settings import CohortSettings
from idcore.io.names import word

NO_COLUMN = "none"  # as `patient`, it says that no column names the patient
_PERSON = r"(patient|pat|pt|case|subject|subj|participant|donor|individual|person|animal|mouse)s?"
_ID = r"(submitter|unique)?(id|barcode|identifier|code|no|nr|num|number|name|uuid)"
_NAMED_ID = re.compile(rf"\w*?{_PERSON}{_ID}|{_ID}{_PERSON}|pid|mrn|u?subjid|recordid")
_NAMED_PERSON = re.compile(_PERSON)


def patient_column(rows: pd.DataFrame, settings: CohortSettings) -> str | None:
    """The column that was named, or else one that is named like a patient's ID and repeats."""
    if settings.patient == NO_COLUMN and NO_COLUMN not in rows:
        return None
    if settings.patient:
        return find_column(rows, settings.patient, "patient")
    outcome = word(settings.event or "")
    # A column that is called just "case" or "donor" may hold a few classes instead.
    for pattern, fewest in ((_NAMED_ID, 3), (_NAMED_PERSON, 5)):
        for name in sorted(rows.columns):
            if pattern.fullmatch(word(name)) and word(name) != outcome:
                cells = as_text(rows[name]).dropna()
                if fewest <= cells.nunique() < len(cells):
                    return name
    return None


def patient_note(column: pd.Series) -> str:
    patients = as_text(column).dropna()
    return (
        f"{column.name} repeats, so it is taken to name the patient: {len(patients):,} samples "
        f"come from {patients.nunique():,} patients."
    )


def patient_groups(
    samples: list[Sample], patients: pd.Series | None, views: Mapping[str, View]
) -> pd.Series:
    """A number for each sample, equal where IDs, the patient column or duplicates link them."""
    names = pd.Index([sample.name for sample in samples], name="sample")
    links = DisjointSet(names)
    # Not by the key of an ID: two that one file tells apart by spelling alone are two patients.
    marks = [
        (sample.name, ("barcode", sample.patient) if entry.barcode else ("ID", entry.written))
        for sample in samples
        for entry in sample.entries.values()
    ]
    marks += [(sample.name, ("row", row)) for sample in samples for row in sample.rows]
    if patients is not None:
        marks += [(name, ("patient", own)) for name, own in as_text(patients).dropna().items()]
    first: dict[tuple[str, str], str] = {}
    for name, mark in marks:
        links.merge(first.setdefault(mark, name), name)
    for view in views.values():
        for pair in view.quality.duplicates.itertuples():
            links.merge(pair.first, pair.second)
    codes, _ = pd.factorize(np.array([links[name] for name in names]))
    return pd.Series(codes, names, name="group")
