"""The three parts of the Explain page."""

import streamlit as st

from idcore.explain.enrichment import ranked_list, read_names
from idcore.explain.ranking import TOP_SHARE, Ranking
from idcore.explain.subtypes import follow_up
from idcore.plots import explain as plots
from idcore.plots import subtypes as subtype_plots
from idcore.plots.reduce import map_figure
from idcore.plots.style import colours
from idcore.plots.survival import kaplan_meier
from idcore.report.tables import subtype_table
from idcore.report.text import file_stem, rnk_bytes
from idcore.study.study import Study
from idcore.ui import uploads, widgets, work
from idcore.ui.workspace import Workspace

SHOWN = 20


def features(workspace: Workspace, study: Study) -> None:
    if not study.ranking.peek():
        widgets.answer("Which genes, proteins or other features does the predicted risk follow?")
    if not (ranking := work.result_of(workspace, study.ranking, "Rank the features")):
        return
    widgets.answer(ranking.summary)
    _caution(study, "take these as leads, not findings")
    left, right = st.columns(2)
    with left:
        view = st.selectbox("View", study.fused_views, None, placeholder="All views")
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
        if study.evaluation.outcome.time is not None:
            widgets.chart(plots.feature_survival(*arguments), "survival by feature")
        st.caption("Descriptive: the feature was picked on these same patients.")
    if (section := widgets.details("The whole ranking")).open:
        with section:
            widgets.table(table, "features")
    with widgets.details("Lists for enrichment tools"):
        _ranked_lists(workspace, study, ranking)


def _caution(study: Study, consequence: str) -> None:
    if (evaluation := study.evaluation.peek()) and evaluation.verdict.answer != "yes":
        st.caption(f"The Survival verdict was not yes, so {consequence}.")


def _ranked_lists(workspace: Workspace, study: Study, ranking: Ranking) -> None:
    names = {}
    if file := st.file_uploader("Your own names (optional): a table of feature ID, then name"):
        with uploads.borrowed(workspace) as store:
            names = read_names(store(file))
    with st.container(horizontal=True):
        for view in study.fused_views:
            st.download_button(
                widgets.text(f"{view}.rnk"),
                lambda view=view: rnk_bytes(ranked_list(ranking, view, names)),  # type: ignore[misc]
                f"{file_stem(view)}.rnk",
                key=f"rnk {view}",
                on_click="ignore",
                icon=":material/download:",
            )


def views(workspace: Workspace, study: Study) -> None:
    if not study.worth.peek():
        widgets.answer("How much worse does the prediction get without each view?")
    if worth := work.result_of(workspace, study.worth, "Leave each view out"):
        widgets.answer(worth.summary)
        _caution(study, "these patients cannot show which views you could do without")
        widgets.chart(plots.worth_bars(worth, colours(study.cohort.views)), "worth of views")
        st.caption("Under the strict protocol, with corrected 95% intervals.")
        widgets.table(worth.views, "worth of views")


def subtypes(workspace: Workspace, study: Study) -> None:
    opening = st.container()
    address = ("settings", "subtypes")
    widgets.number(
        workspace, address, "Number of subtypes", 2, placeholder="As suggested", width=220
    )
    found = work.result_of(workspace, study.subtypes, "Find subtypes")
    with opening:
        widgets.answer(found.summary if found else "Do the patients fall into distinct groups?")
    if not found:
        return
    fused, outcome = study.fused(), study.cohort.outcome
    left, right = st.columns(2)
    with left:
        widgets.heading("Fused similarity", "Patients ordered by subtype.")
        widgets.chart(subtype_plots.subtype_heatmap(found, fused.similarity), "subtype heatmap")
    with right:
        widgets.heading("Map of the patients", "Patients who are alike lie close together.")
        widgets.chart(map_figure(fused.map, found.labels), "subtype map")
    left, right = st.columns(2)
    with left:
        widgets.heading("How many subtypes?", f"The data suggest {found.suggested}.")
        widgets.chart(subtype_plots.number_of_groups(found), "number of subtypes")
    if outcome and outcome.time is not None:
        with right:
            hint = "Found without the outcome. The log-rank p is descriptive."
            widgets.heading("Survival by subtype", hint)
            curves = kaplan_meier(*follow_up(study.cohort, found.labels), outcome.time_unit)
            widgets.chart(curves, "survival by subtype")
    widgets.notes(found.notes)
    if (section := widgets.details("Marker features")).open:
        with section:
            st.caption("The features that best tell the subtypes apart. The FDR is descriptive.")
            widgets.chart(subtype_plots.marker_heatmap(found), "markers")
            widgets.table(found.markers, "markers")
    if len(found.associations) and (section := widgets.details("Against the clinical table")).open:
        with section:
            widgets.heading("Tests", "A small fdr means that the column differs between subtypes.")
            widgets.table(found.associations, "subtype tests")
            widgets.heading("Counts and medians", "")
            widgets.table(found.table, "subtypes by clinical column")
    widgets.download("Each patient's subtype", subtype_table(found), "subtypes")
