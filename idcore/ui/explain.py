"""The three parts of the Explain page."""

import streamlit as st

from idcore.explain.enrichment import read_names
from idcore.explain.ranking import SHOWN, TOP_SHARE, Ranking
from idcore.plots import explain as plots
from idcore.plots.style import colours
from idcore.study.study import Study
from idcore.ui import results, uploads, widgets, work
from idcore.ui.workspace import Workspace


def features(workspace: Workspace, study: Study) -> None:
    if not study.ranking.peek():
        widgets.answer("Which genes, proteins or other features does the prediction follow?")
    if not (ranking := work.result_of(workspace, study.ranking, "Rank the features")):
        return
    widgets.answer(ranking.summary)
    widgets.notes(ranking.cautions)
    left, right = st.columns(2)
    with left:
        view = st.selectbox(
            "View",
            study.fused_views,
            None,
            placeholder="All views",
            key="ranked view",
            persist_state="session",
        )
        table = ranking.features
        table = table[table["view"] == view] if view else table
        bars = plots.feature_bars(table.head(SHOWN), colours(study.cohort.views))
        click = widgets.chart(
            bars, f"top features {view or ''}", on_select="rerun", selection_mode="points"
        )
        st.caption("Click a bar to see that feature against the outcome.")
    points = click.selection.points
    rank = points[0]["customdata"] if points else table.index[0]
    chosen = table.loc[rank if rank in table.index else table.index[0]]
    with right:
        about = f"Rank {chosen.name}, {chosen['direction']}; in the top {TOP_SHARE:.0%} in "
        about += f"{chosen['steadiness']:.0%} of the holdouts."
        widgets.heading(f"{chosen['symbol'] or chosen['feature']} ({chosen['view']})", about)
        arguments = study.cohort, chosen["view"], chosen["feature"]
        widgets.chart(plots.feature_by_outcome(*arguments), "feature by outcome")
        if study.cohort.outcome and study.cohort.outcome.time is not None:
            widgets.chart(plots.feature_survival(*arguments), "survival by feature")
        st.caption("Descriptive: the feature was picked on these same patients.")
    if (section := widgets.details("The whole ranking")).open:
        with section:
            widgets.table(table, "features")
    with results.opened("Lists for enrichment tools") as is_open:
        if is_open:
            _ranked_lists(workspace, ranking)


def _ranked_lists(workspace: Workspace, ranking: Ranking) -> None:
    if file := st.file_uploader("Your own names (optional): a table of feature ID, then name"):
        with uploads.borrowed(workspace) as store:
            ranking = ranking.named(read_names(store(file)))
    with st.container(horizontal=True):
        for name, content in ranking.files().items():
            icon = ":material/download:"
            st.download_button(widgets.text(name), content, name, on_click="ignore", icon=icon)


def views(workspace: Workspace, study: Study) -> None:
    if not study.worth.peek():
        widgets.answer("How much worse does the prediction get without each view?")
    if worth := work.result_of(workspace, study.worth, "Leave each view out"):
        results.show(worth, study, "worth")


def subtypes(workspace: Workspace, study: Study) -> None:
    opening = st.container()
    address = ("settings", "subtypes")
    widgets.number(
        workspace, address, "Number of subtypes", 2, placeholder="As suggested", width=220
    )
    found = work.result_of(workspace, study.subtypes, "Find subtypes")
    with opening:
        widgets.answer(found.summary if found else "Do the patients fall into distinct groups?")
    if found:
        widgets.notes(found.cautions)
        panels = found.panels(study)
        results.figures([panel for panel in panels if not panel.fold], "subtypes")
        results.folded(panels, "subtypes")
        results.downloads(found, "subtypes")
