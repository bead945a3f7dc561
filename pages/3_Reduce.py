"""Shrink each view to the size that block analysis found."""

import pandas as pd
import streamlit as st

from idcore.plots import reduce as plots
from idcore.plots.style import colours
from idcore.reduce import EXTRACTORS, SELECTORS
from idcore.reduce.guarino import GuarinoResult
from idcore.study.reduction import ReducedView
from idcore.ui import frame, maps, results, widgets, work
from idcore.ui.choices import Address

PRESETS = {"gliozzo": "Select, then extract", "guarino": "Guarino: choose automatically"}
EXCEPTIONS = ("settings", "view_reductions")


def reduction_form(address: Address) -> None:
    preset, select, extract, size = st.columns(4)
    with preset:
        if widgets.choose_from(workspace, (*address, "preset"), "Workflow", PRESETS) == "guarino":
            select.caption(
                "Drops correlated features, clusters the rest, then tries UMAP, t-SNE, PCA and "
                "RCUR and keeps the one that best preserves the dimension."
            )
            return
    with select:
        widgets.choose_method(
            workspace, (*address, "select"), "Selection", SELECTORS, optional=True
        )
    with extract:
        widgets.choose_method(
            workspace, (*address, "extract"), "Extraction", EXTRACTORS, optional=True
        )
    with size:
        hint = "HD1 and HD2 are rules of thumb from the counts of samples (N) and features (D)."
        widgets.choose_from(workspace, (*address, "size"), "Sizes from", widgets.SIZES, help=hint)
        with st.popover("My own sizes", type="tertiary"):
            automatic = {"placeholder": "Automatic"}
            widgets.number(workspace, (*address, "features"), "Features to select", 1, **automatic)
            widgets.number(
                workspace, (*address, "dimension"), "Dimensions to extract", 1, **automatic
            )
        own = workspace.value(address)
        for verb, count in (("Selects", own.features), ("Extracts", own.dimension)):
            if count:
                st.caption(f"{verb} {count:,} instead, as you chose.")


def choose_reductions() -> None:
    settings = study.settings
    each = bool(settings.view_reductions)
    if each:
        for view in study.cohort.views:
            widgets.heading(view, "")
            if view not in settings.view_reductions:
                workspace.choose((*EXCEPTIONS, view), settings.reduction)
                st.rerun()
            reduction_form((*EXCEPTIONS, view))
    else:
        reduction_form(("settings", "reduction"))
    toggled = {} if each else dict.fromkeys(study.cohort.views, settings.reduction)
    st.toggle(
        "Choose for each view",
        each,
        key=f"each view {each}",
        on_change=workspace.choose,
        args=(EXCEPTIONS, toggled),
    )


def draw_view(view: str, reduced: ReducedView) -> None:
    colour = maps.choose_colour(study, right)
    widgets.chart(plots.map_figure(reduced.map, colour), f"map of {view}")
    with st.container(horizontal=True):
        widgets.download("Reduced view", reduced.values, f"reduced {view}")
        features = pd.DataFrame({"feature": reduced.selected})
        widgets.download("Selected features", features, f"selected {view}")
    if (workflows := study.guarino.peek()) and view in workflows:
        draw_workflow(view, workflows[view], colour)


def draw_workflow(view: str, workflow: GuarinoResult, colour: pd.Series | None) -> None:
    widgets.heading("The Guarino workflow", f"{view} {workflow.summary}. {plots.WORKFLOW_HINT}")
    figure = plots.guarino_figure(workflow, colours(study.cohort.views)[view])
    widgets.chart(figure, f"guarino {view}")
    for column, row in zip(st.columns(2) * 2, workflow.candidates.itertuples(), strict=True):
        with column:
            chosen = " (chosen)" if row.method == workflow.chosen else ""
            widgets.heading(f"{row.label}{chosen}", f"Intrinsic dimension {row.id:.1f}")
            widgets.chart(plots.map_figure(workflow.maps[row.method], colour), f"{row.label} map")


with frame.page("Reduce") as workspace:
    study = work.require_study(workspace)
    opening = st.container()
    choose_reductions()
    views = work.result_of(workspace, study.reduced, "Reduce the views")
    if not views:
        with opening:
            widgets.answer("Each view shrinks to the size that its intrinsic dimension calls for.")
        st.stop()
    with opening:
        before, after = (sum(view.widths[end] for view in views.values()) for end in (0, -1))
        widgets.answer(f"The views shrink from {before:,} features to {after:,} columns in all.")
    results.figures(views.panels(study), "reduced")
    widgets.notes(views.cautions)
    widgets.heading(plots.MAP, plots.MAP_HINT)
    left, right = st.columns(2)
    shown = left.selectbox("View", list(views))
    draw_view(shown, views[shown])
