"""Figures of new patients' predictions."""

import plotly.graph_objects as go

from idcore.plots.style import figure, plain
from idcore.plots.survival import RISK_COLOURS, time_title
from idcore.study.predictor import Predictions

MOST_CURVES = 200


def survival_curves(predictions: Predictions, unit: str) -> go.Figure:
    """One predicted curve a patient, coloured by risk group."""
    chart = figure(time_title(unit), "Predicted survival")
    shown = predictions.survival.iloc[:: -(-len(predictions.survival) // MOST_CURVES)]
    groups = predictions.patients["group"][shown.index]
    for group, colour in RISK_COLOURS.items():
        for position, (sample, curve) in enumerate(shown[groups == group].iterrows()):
            chart.add_scatter(
                x=[0, *curve.index],
                y=[1, *curve],
                mode="lines",
                line={"color": colour, "width": 1.2},
                opacity=0.7,
                name=f"{group} risk",
                legendgroup=group,
                showlegend=position == 0,
                hovertemplate=f"{plain(sample)}: %{{y:.0%}}<extra></extra>",
            )
    return chart.update_yaxes(range=[0, 1.02], tickformat=".0%").update_layout(showlegend=True)
