"""The cohort's settings that are in force: the choices that fit the files, and suggestions.

Choices are never rewritten when files change, so they return with the file that they fit.
"""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import pandas as pd

from idcore.cohort.columns import as_text
from idcore.cohort.covariates import suggest_covariates
from idcore.cohort.events import event_cells
from idcore.cohort.outcome import suggest_outcome
from idcore.cohort.patients import NO_COLUMN
from idcore.cohort.selection import names_a_sample
from idcore.cohort.settings import CohortSettings
from idcore.cohort.times import suggest_time
from idcore.io.names import few
from idcore.ui.tables import Tables


class Fit(NamedTuple):
    settings: CohortSettings
    set_aside: tuple[str, ...] = ()  # the choices that do not fit, in words


def fit_choices(chosen: CohortSettings, suggested: Collection[str], tables: Tables) -> Fit:
    """`suggested` names the settings that the visitor has left to the suggestions."""
    fitter = _Fitter(tables.clinical.values if tables.clinical else pd.DataFrame())
    outcome = fitter.outcome(chosen, suggested)
    own = {outcome["event"], *outcome["time"]}
    if "covariates" in suggested:
        covariates = tuple(name for name in suggest_covariates(fitter.table) if name not in own)
    else:
        covariates = fitter.only(
            "the covariate", chosen.covariates, set(fitter.table) - {outcome["event"]}
        )
    batch = fitter.column("the batch", chosen.batch)
    patient = chosen.patient
    known = names_a_sample(tables.sample_ids()) if chosen.exclude else bool
    views = fitter.only("the cleaning of", chosen.view_cleaning, tables.views)
    settings = chosen.replace(
        **outcome,
        covariates=covariates,
        patient=patient if patient == NO_COLUMN else fitter.column("the patient column", patient),
        batch=batch,
        centre_batches=chosen.centre_batches and batch is not None,
        subset=fitter.subset(chosen.subset),
        exclude=fitter.only("excluding", chosen.exclude, set(filter(known, chosen.exclude))),
        view_cleaning={view: chosen.view_cleaning[view] for view in views},
    )
    return Fit(settings, tuple(fitter.set_aside))


class _Fitter:
    """Keeps the choices that a clinical table can meet, and lists the others."""

    def __init__(self, table: pd.DataFrame):
        self.table = table
        self.set_aside: list[str] = []

    def only(self, what: str, wanted: Iterable[str], there: Collection[str]) -> tuple[str, ...]:
        if lacking := [name for name in wanted if name not in there]:
            self.set_aside.append(f"{what} {few(lacking)}")
        return tuple(name for name in wanted if name in there)

    def column(self, what: str, name: str | None) -> str | None:
        return name if name and self.only(what, [name], self.table.columns) else None

    def subset(self, subset: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        kept = {}
        for name, wanted in subset.items():
            values = set(as_text(self.table[name]).dropna()) if name in self.table else set()
            kept[name] = self.only(f"the subset where {name} is", wanted, values)
        return {name: values for name, values in kept.items() if values}

    def outcome(self, chosen: CohortSettings, suggested: Collection[str]) -> dict[str, Any]:
        """The time and the event's values go with their column."""
        event = None if "event" in suggested else self.column("the outcome", chosen.event)
        if event is None:
            unwanted = "event" not in suggested and chosen.event is None
            event = None if unwanted else suggest_outcome(self.table).event
            chosen, suggested = CohortSettings(), ("event_value", "time")
        if event is None:
            return {"event": None, "event_value": (), "kind": "auto", "time": (), "start": None}
        _, value, time = suggest_outcome(self.table, event)
        values: tuple[str, ...] = () if value is None or chosen.kind == "number" else (value,)
        if "event_value" not in suggested:
            wanted = chosen.event_value or ()
            there = set(event_cells(self.table[event]).dropna())
            values = self.only("the event", [wanted] if isinstance(wanted, str) else wanted, there)
        if chosen.kind != "auto":
            time = suggest_time(self.table, event) if chosen.kind == "survival" else ()
        if "time" not in suggested:
            kept = self.only("the time", chosen.time, self.table.columns)
            time = kept if kept == chosen.time else time
        return {
            "event": event,
            "event_value": values,
            "kind": chosen.kind,
            "time": time,
            "start": self.column("the start of follow-up", chosen.start),
        }
