"""Figures of a comparison of pipelines."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from idcore.evaluate.leaderboard import CLINICAL
from idcore.plots.style import GREY, PALETTE, figure, plain

SHOWN = 15


def score_grid(board: pd.DataFrame) -> go.Figure:
    """Mean AUC by reduction and fusion, the best of each first."""
    pipelines = board.drop(CLINICAL, errors="ignore")
    grid = pipelines.pivot_table(index="reduction", columns="fusion", values="auc")
    grid = grid.iloc[np.argsort(grid.mean(axis=1)), np.argsort(-grid.mean())]
    chart = figure(height=140 + 24 * len(grid))
    chart.add_heatmap(
        z=grid.to_numpy(),
        x=grid.columns.map(plain),
        y=grid.index.map(plain),
        text=grid.map(lambda auc: "" if np.isnan(auc) else f"{auc:.2f}").to_numpy(),
        texttemplate="%{text}",
        colorscale="Cividis",
        colorbar={"title": {"text": "AUC"}, "thickness": 12},
        xgap=2,
        ygap=2,
        hoverongaps=False,
        hovertemplate="%{y} → %{x}: %{z:.3f}<extra></extra>",
    )
    return chart.update_xaxes(side="top", showgrid=False).update_yaxes(showgrid=False)


def leaders(board: pd.DataFrame) -> go.Figure:
    """The best pipelines with their corrected intervals, against the clinical regression."""
    best = board.drop(CLINICAL, errors="ignore").dropna(subset="auc").head(SHOWN).iloc[::-1]
    chart = figure("AUC, with its 95% interval", height=110 + 24 * len(best))
    chart.add_scatter(
        x=best["auc"],
        y=best.index.map(plain),
        mode="markers",
        marker={"color": PALETTE[0], "size": 9},
        error_x={
            "array": best["auc_high"] - best["auc"],
            "arrayminus": best["auc"] - best["auc_low"],
            "color": GREY,
            "width": 0,
        },
        hovertemplate="%{y}: %{x:.3f}<extra></extra>",
    )
    if CLINICAL in board.index:
        line = {"color": PALETTE[1], "dash": "dash"}
        clinical = board.loc[CLINICAL, "auc"]
        chart.add_vline(clinical, line=line, annotation_text="clinical", annotation_position="top")
    return chart.update_yaxes(type="category")


def top_three_shares(shares: pd.DataFrame) -> go.Figure:
    """From `idcore.evaluate.leaderboard.top_three`."""
    shares = shares.sort_values(["step", "share_in_holdouts"])
    chart = figure("Share of each holdout's top three", height=110 + 22 * len(shares))
    for step, rows in shares.groupby("step"):
        methods = rows["method"].map(plain)
        chart.add_bar(x=rows["share_in_holdouts"], y=methods, orientation="h", name=step)
    return chart.update_xaxes(tickformat=".0%").update_yaxes(type="category")
