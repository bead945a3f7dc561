"""How many subtypes there are, how stable they are, and what marks them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from idcore.explain.subtypes import Subtypes, follow_up
from idcore.plots.fuse import similarity_heatmap
from idcore.plots.reduce import MAP, MAP_HINT, map_figure
from idcore.plots.style import GREY, PALETTE, figure, plain
from idcore.plots.survival import kaplan_meier
from idcore.result import Panel

MARKER_ROWS = 30


def panels(subtypes: Subtypes, study: Any = None) -> Iterator[Panel]:
    if fused := study and study.fused.peek():
        draw = partial(subtype_heatmap, subtypes, fused.similarity)
        yield Panel("Fused similarity", "Patients ordered by subtype.", draw)
        yield Panel(MAP, MAP_HINT, partial(map_figure, fused.map, subtypes.labels))
    hint = f"The data suggest {subtypes.suggested}."
    yield Panel("How many subtypes?", hint, partial(number_of_groups, subtypes))
    if study and (outcome := study.cohort.outcome) and outcome.time is not None:
        patients = follow_up(study.given.fused_cohort, subtypes.labels)
        hint = "Found without the outcome. The log-rank p is descriptive."
        yield Panel(
            "Survival by subtype", hint, partial(kaplan_meier, *patients, outcome.time_unit)
        )
    hint = "The features that best tell the subtypes apart."
    yield Panel("Markers", hint, partial(marker_heatmap, subtypes), "Marker features")


def subtype_heatmap(subtypes: Subtypes, similarity: pd.DataFrame) -> go.Figure:
    order = list(subtypes.order)
    return similarity_heatmap(similarity.loc[order, order], subtypes.labels)


def number_of_groups(subtypes: Subtypes) -> go.Figure:
    """The separation of each number of groups, above its stability. The one in use is coloured."""
    choices = subtypes.choices
    counts = choices["groups"].astype(str)
    shades = [PALETTE[0] if count == subtypes.groups else GREY for count in choices["groups"]]
    fig = figure("Number of subtypes", "Stability", height=400)
    fig.add_bar(
        x=counts,
        y=choices["gap"],
        yaxis="y2",
        marker_color=shades,
        text=["suggested" if count == subtypes.suggested else "" for count in choices["groups"]],
        textposition="outside",
        constraintext="none",
        cliponaxis=False,
        hovertemplate="%{x} subtypes: eigengap %{y:.2f}<extra></extra>",
    )
    fig.add_scatter(
        x=counts,
        y=choices["stability"],
        mode="markers",
        marker={"color": shades, "size": 10},
        error_y={
            "array": (choices["high"] - choices["stability"]).clip(lower=0),
            "arrayminus": (choices["stability"] - choices["low"]).clip(lower=0),
            "color": GREY,
        },
        hovertemplate="%{x} subtypes: adjusted Rand index %{y:.2f}<extra></extra>",
    )
    fig.update_layout(
        showlegend=False,
        xaxis={"type": "category", "showgrid": False},
        yaxis={"domain": [0, 0.46], "range": [min(0, choices["low"].min()), 1.08]},
        yaxis2={"domain": [0.54, 1], "title": {"text": "Separation"}, "automargin": True},
    )
    return fig


def marker_heatmap(subtypes: Subtypes, view: str | None = None) -> go.Figure:
    """Each subtype's strongest markers, of one view or of all, and their mean in every subtype."""
    names, markers = list(subtypes.sizes.index), subtypes.markers
    if view is not None:
        markers = markers[markers["view"] == view]
    # A feature is shown under the subtype in which it is raised, where there is one.
    markers = markers.sort_values("difference", ascending=False)
    markers = markers.drop_duplicates(["view", "feature"]).sort_index()
    shown = markers.groupby("subtype").head(max(2, MARKER_ROWS // len(names)))
    rows = [plain(f"{row.symbol[:30]} ({row.view})") for row in shown.itertuples()]
    fig = figure(height=max(200, 90 + 18 * len(rows)))
    fig.add_heatmap(
        z=shown[names].to_numpy(),
        x=names,
        text=[[row] * len(names) for row in rows],
        zmid=0,
        colorscale=[[0, PALETTE[0]], [0.5, "#F2F2F2"], [1, PALETTE[5]]],
        colorbar={"title": {"text": "Mean, in standard deviations", "side": "right"}},
        colorbar_thickness=12,
        hovertemplate="%{text} in %{x}: %{z:.2f}<extra></extra>",
        xgap=2,
        ygap=1,
    )
    fig.update_xaxes(side="top", showgrid=False, ticks="")
    fig.update_yaxes(tickvals=list(range(len(rows))), ticktext=rows, autorange="reversed")
    fig.update_yaxes(showgrid=False, ticks="")
    if not rows:
        fig.add_annotation(text="No feature marks a subtype", showarrow=False)
    return fig
