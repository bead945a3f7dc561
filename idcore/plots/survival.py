"""Kaplan-Meier curves of any groups."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from idcore.outcomes.curves import survival_curve
from idcore.outcomes.horizon import FollowUp, choose_horizon, spoken_unit
from idcore.outcomes.target import RISK_GROUPS
from idcore.plots.style import PALETTE, colours, faded, figure, plain

MOST_BANDS = 4  # more confidence bands would hide the curves
RISK_COLOURS = dict(zip(RISK_GROUPS, (PALETTE[0], PALETTE[1], PALETTE[5]), strict=True))


def kaplan_meier(
    time: ArrayLike, event: ArrayLike, groups: ArrayLike, unit: str, horizon: float | None = None
) -> go.Figure:
    """One curve a group, above the numbers at risk. Rows without a time are left out.

    Time is shown in the unit of the verdict's `horizon`, by default the automatic one.
    """
    table = pd.DataFrame(
        {"time": np.asarray(time, float), "event": np.asarray(event), "group": np.asarray(groups)}
    ).dropna()
    followed = FollowUp(table["time"].to_numpy(), table["event"].to_numpy() == 1)
    horizon = horizon or choose_horizon(followed, np.arange(len(table)), unit)
    unit, length = spoken_unit(horizon, unit)
    table["time"] /= length
    names = [str(name) for name in sorted(table["group"].unique())]
    palette = colours(names)
    if set(names) <= set(RISK_GROUPS):
        names, palette = [name for name in RISK_GROUPS if name in names], RISK_COLOURS
    table_height = 22 * (len(names) + 1)
    fig = figure(time_title(unit), "Free of the event", height=360 + table_height)
    end = table["time"].max() if table["time"].any() else 1.0
    ticks = _ticks(end)
    for row, name in enumerate(names):
        part, colour = table[table["group"].astype(str) == name], palette[name]
        _add_survival(fig, part, plain(name), colour, banded=len(names) <= MOST_BANDS)
        fig.add_scatter(
            x=ticks,
            y=[row] * len(ticks),
            yaxis="y2",
            mode="text",
            text=[str((part["time"] >= tick).sum()) for tick in ticks],
            hoverinfo="skip",
            showlegend=False,
        )
    split = table_height / (290 + table_height)
    return fig.update_layout(
        xaxis={"tickvals": ticks, "range": [-0.04 * end, 1.04 * end], "anchor": "y2"},
        xaxis_showgrid=False,
        yaxis={"domain": [split + 0.02, 1], "range": [0, 1.02], "tickformat": ".0%"},
        yaxis2={
            "domain": [0, split],
            "range": [len(names) - 0.5, -1.5],
            "tickvals": list(range(-1, len(names))),
            "ticktext": ["<b>At risk</b>", *map(plain, names)],
            "automargin": True,
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        },
    )


def _add_survival(fig: go.Figure, part: pd.DataFrame, name: str, colour: str, banded: bool) -> None:
    curve = survival_curve(part["time"], part["event"]).astype("float32")
    censored = curve[curve["time"].isin(part.loc[part["event"] == 0, "time"].astype("float32"))]
    steps = curve[(curve["survival"].diff() != 0) | (curve.index == len(curve) - 1)]
    quiet = {"legendgroup": name, "showlegend": False, "hoverinfo": "skip"}
    if banded:
        band = {"x": steps["time"], "mode": "lines", "line": {"shape": "hv", "width": 0}, **quiet}
        fig.add_scatter(y=steps["low"], **band)
        fig.add_scatter(y=steps["high"], fill="tonexty", fillcolor=faded(colour, 0.12), **band)
    fig.add_scatter(
        x=steps["time"],
        y=steps["survival"],
        mode="lines",
        line={"shape": "hv", "color": colour},
        name=name,
        legendgroup=name,
    )
    mark = {"symbol": "line-ns-open", "size": 6, "color": colour}
    fig.add_scatter(
        x=censored["time"], y=censored["survival"], mode="markers", marker=mark, **quiet
    )


def _ticks(end: float) -> np.ndarray:
    steps = 10 ** np.floor(np.log10(end / 6)) * np.array([1, 2, 5, 10])
    step = steps[steps >= end / 6.001][0]
    return np.round(step * np.arange(end // step + 1), 10)


def time_title(unit: str) -> str:
    return f"Time ({plain(unit)})" if unit else "Time"
