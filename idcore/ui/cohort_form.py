"""The Data page's choices: the outcome, the covariates, the samples and the cleaning."""

from typing import Any

import pandas as pd
import streamlit as st

from idcore.cohort.columns import as_text
from idcore.cohort.outcome import MOST_CLASSES
from idcore.ui import widgets
from idcore.ui.reading import Tables
from idcore.ui.workspace import Workspace

SCALES = {
    "auto": "Recognise it",
    "counts": "Raw counts",
    "abundance": "Abundances (RPM, intensities)",
    "as_is": "Leave as it is",
}
ZEROS = {"auto": "Recognise it", "missing": "Not measured", "zero": "None was found"}
CUTS = {"variance": "Variance", "entropy": "Entropy"}


def outcome_form(workspace: Workspace, clinical: pd.DataFrame) -> None:
    columns, settings = list(clinical.columns), workspace.reading.settings

    def event_changed() -> None:
        workspace.choose(("cohort", "event_value"), None)
        if workspace.reading.settings.event is None:
            workspace.choose(("cohort", "time"), ())

    event, value, time, covariates = st.columns([2, 2, 3, 4])
    with event:
        widgets.optional(
            workspace, ("cohort", "event"), "Outcome", columns, "None", then=event_changed
        )
    if settings.event in columns:
        with value:
            values = _values(clinical[settings.event])[:MOST_CLASSES]
            empty = "Recognised" if workspace.study else "Choose a value"
            widgets.optional(workspace, ("cohort", "event_value"), "The event is", values, empty)
        with time:
            hint = "One column, or the time to death and the time to last follow-up."
            _several(workspace, "time", "Follow-up time", columns, max_selections=2, help=hint)
    with covariates:
        hint = "What the clinic knows at diagnosis. The omics must improve on it."
        _several(workspace, "covariates", "Covariates", columns, help=hint)


def samples_form(workspace: Workspace, tables: Tables) -> None:
    left, right = st.columns(2)
    study, settings = workspace.study, workspace.reading.settings
    with left:
        samples = sorted({*settings.exclude, *(study.cohort.samples if study else ())})
        _several(workspace, "exclude", "Exclude samples", samples)
        _switch(workspace, "complete_only", "Keep only patients who have every view")
        _switch(workspace, "keep_normals", "Keep normal-tissue samples")
    if tables.clinical is None:
        return
    clinical = tables.clinical.values
    columns = list(clinical.columns)
    with left:
        _subset(workspace, clinical)
    with right:
        hint = "Samples of one patient stay on one side of every holdout."
        widgets.optional(
            workspace, ("cohort", "patient"), "Patient column", columns, "None", help=hint
        )
        widgets.optional(
            workspace,
            ("cohort", "batch"),
            "Batch column",
            columns,
            "None",
            then=lambda: workspace.choose(("cohort", "centre_batches"), False),
        )
        if settings.batch:
            _switch(workspace, "centre_batches", "Centre each batch")


def cleaning_form(workspace: Workspace, view: str) -> None:
    settings, address = workspace.reading.settings, ("cohort", "view_cleaning", view)

    def toggled() -> None:
        others = {name: own for name, own in settings.view_cleaning.items() if name != view}
        own = {} if view in settings.view_cleaning else {view: settings.cleaning}
        workspace.choose(address[:2], others | own)

    own = view in settings.view_cleaning
    if not st.toggle("Clean this view differently", own, f"clean {view} {own}", on_change=toggled):
        return
    first, second, third = st.columns(3)
    share = {"max_value": 1.0, "step": 0.05}
    with first:
        widgets.choose_from(workspace, (*address, "scale"), "Scale", SCALES)
        widgets.choose_from(workspace, (*address, "zeros"), "A zero means", ZEROS)
        widgets.number(
            workspace, (*address, "clip"), "Clip at (sd)", 0.5, placeholder="No clipping"
        )
    with second:
        widgets.number(workspace, (*address, "max_missing"), "Largest share missing", 0.0, **share)
        widgets.number(workspace, (*address, "max_zero"), "Largest share of zeros", 0.0, **share)
    with third:
        widgets.number(workspace, (*address, "max_features"), "Most features", 1, step=1000)
        widgets.choose_from(workspace, (*address, "cut_by"), "Cut by", CUTS)


def _subset(workspace: Workspace, clinical: pd.DataFrame) -> None:
    columns, subset = list(clinical.columns), workspace.reading.settings.subset
    for chosen in subset:
        st.session_state.setdefault("subset column", chosen)
    column = st.selectbox(
        "Keep a subset by",
        columns,
        None,
        key="subset column",
        placeholder="Keep everyone",
        on_change=lambda: workspace.choose(("cohort", "subset"), {}),
    )
    if column is None:
        return
    key = f"subset {column}"

    def changed() -> None:
        kept = st.session_state[key]
        workspace.choose(("cohort", "subset"), {column: kept} if kept else {})

    st.session_state[key] = list(subset.get(column, ()))
    st.multiselect("Values to keep", _values(clinical[column]), key=key, on_change=changed)


def _values(column: pd.Series) -> list[str]:
    return sorted(as_text(column).dropna().unique())


def _several(workspace: Workspace, name: str, label: str, choices: list[str], **more: Any) -> None:
    more |= {"placeholder": "None", "wrap": True}
    widgets.bound(workspace, ("cohort", name), st.multiselect, label, choices, **more)


def _switch(workspace: Workspace, name: str, label: str) -> None:
    widgets.bound(workspace, ("cohort", name), st.checkbox, label)
