"""What every figure shares. Colours are readable on both light and dark pages."""

import html
from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's colour-blind-safe palette, without its black, then two of Paul Tol's.
PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#999933",
    "#AA4499",
)
GREY = "#8A8F98"


def colours(names: Iterable[str]) -> dict[str, str]:
    """One colour a name. Pass all of a cohort's views, so that each keeps its colour."""
    return {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(sorted(names))}


def view_colours(views: Iterable[str], study: Any) -> dict[str, str]:
    """As in the study's cohort, which may have more views than these."""
    return colours(study.cohort.views if study else views)


def faded(colour: str, opacity: float = 0.18) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: object) -> str:
    """Users' text, escaped so that Plotly reads no tag, formula or hover field in it."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def figure(x_title: str = "", y_title: str = "", height: int = 360) -> go.Figure:
    # Plotly draws a figure twice if it has to widen a margin, so these fit the usual labels.
    margin = {"l": 76 if y_title else 10, "r": 14, "t": 46, "b": 66 if x_title else 30}
    return go.Figure(
        layout={
            "template": "none",
            "height": height,
            "margin": margin,
            "xaxis": {"title": {"text": x_title}, "automargin": True, "zeroline": False},
            "yaxis": {"title": {"text": y_title}, "automargin": True, "zeroline": False},
            "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
            "modebar": {"orientation": "v"},
            "colorway": PALETTE,
        }
    )
