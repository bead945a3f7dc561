"""How many dimensions each view has, drawn as the block analysis runs."""

from collections.abc import Iterator

import streamlit as st

from idcore.dimension import ESTIMATORS
from idcore.plots import dimension as plots
from idcore.plots.style import colours
from idcore.report.tables import by_view, dimension_table
from idcore.study.dimensions import Dimensions
from idcore.ui import frame, widgets, work

BLOCKS = ("settings", "blocks")
METRICS = {"canberra": "Canberra (as published)", "euclidean": "Euclidean"}
RULES = {
    "steady": "Steady: the same for any seed",
    "published": "Published: the first flat stretch",
}
COLUMNS = (
    "id is the intrinsic dimension at the plateau, global_id that of all features, and "
    "noise_floor that of the shuffled view. The plan selects keep features and extracts dimension."
)


def each_view(found: Dimensions) -> Iterator[str]:
    """Enters a half-width column for each view in turn."""
    for position, view in enumerate(found):
        if position % 2 == 0:
            columns = st.columns(2)
        with columns[position % 2]:
            yield view


def draw(found: Dimensions) -> None:
    for view in each_view(found):
        blocks = found[view]
        widgets.view_answer(view, colour[view], blocks.summary)
        widgets.chart(plots.block_curve_figure(blocks, colour[view]), f"blocks of {view}")
        if blocks.done:
            keep = "all" if blocks.keep >= blocks.features else f"{blocks.keep:,}"
            st.caption(f"Plan: select {keep} features, then extract {blocks.dimension:,}.")
            widgets.notes(blocks.notes)


def draw_details(found: Dimensions) -> None:
    if (section := widgets.details("The numbers")).open:
        with section:
            widgets.heading("Each view", COLUMNS)
            widgets.table(dimension_table(found), "dimensions")
            widgets.heading("Each block size", "The points and the line of the figures above.")
            widgets.table(by_view({view: own.blocks for view, own in found.items()}), "blocks")
    if (section := widgets.details("Signal against noise")).open:
        with section:
            for view in each_view(found):
                if noise := found[view].noise:
                    widgets.heading(view, f"{noise.components} components stand above the noise.")
                    widgets.chart(plots.spectrum_figure(noise, colour[view]), f"spectrum of {view}")
    if study.settings.blocks.estimator == "danco":
        with widgets.details("DANCo's number of neighbours"):
            for view in each_view(found):
                if (curve := found[view].danco_curve) is not None and (k := found[view].danco_k):
                    widgets.heading(view, f"k = {k} comes nearest to TwoNN on Euclidean distances.")
                    widgets.chart(plots.danco_k_figure(curve, k, colour[view]), f"k of {view}")
    if (section := widgets.details("A second opinion")).open:
        with section:
            st.caption("Estimators make different assumptions, so expect them to differ.")
            stage = study.second_opinions
            if opinions := work.result_of(workspace, stage, "Ask other estimators", primary=False):
                for view in each_view(found):
                    widgets.heading(view, "")
                    figure = plots.second_opinion_figure(opinions[view], found[view], colour[view])
                    widgets.chart(figure, f"opinions on {view}")
                widgets.table(by_view(opinions), "second opinions")


with frame.page("Dimension") as workspace:
    study = work.require_study(workspace)
    colour = colours(study.cohort.views)
    if found := study.dimensions.peek():
        sizes = ", ".join(f"{view} {own.dimension:,}" for view, own in found.items())
        features = sum(own.features for own in found.values())
        total = sum(own.dimension for own in found.values())
        widgets.answer(f"Your {features:,} features fit in {total:,} dimensions: {sizes}.")
    else:
        widgets.answer("In how many independent ways do the patients differ in each view?")
    st.caption(
        "Each point is the dimension of random blocks of that many features. Where the points "
        "level off, more features add nothing new."
        + (" The sizes above include a safety margin." if found else "")
    )
    if found := work.result_of(workspace, study.dimensions, "Run block analysis", draw):
        draw(found)
        draw_details(found)
    with widgets.details("Settings"):
        first, second, third = st.columns(3)
        with first:
            widgets.choose_method(workspace, (*BLOCKS, "estimator"), "Estimator", ESTIMATORS)
        with second:
            widgets.choose_from(workspace, (*BLOCKS, "rule"), "Plateau", RULES)
            if study.settings.blocks.estimator == "twonn":
                widgets.choose_from(workspace, (*BLOCKS, "metric"), "Distance", METRICS)
        with third:
            widgets.number(workspace, (*BLOCKS, "tries"), "Random blocks of each size", 2)
            widgets.number(workspace, ("settings", "seed"), "Seed, for every step", 0)
