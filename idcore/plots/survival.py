"""Figures of an evaluation, and Kaplan-Meier curves of any groups."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from idcore.evaluate.evaluation import Evaluation
from idcore.evaluate.verdict import USEFUL_GAIN
from idcore.model import MODEL_LABELS, RISK_GROUPS, SCORE_LABELS
from idcore.model.predictors import score_columns
from idcore.outcomes.curves import calibration, survival_curve
from idcore.outcomes.scores import Rates, rates
from idcore.outcomes.target import Target
from idcore.plots.style import GREY, PALETTE, colours, faded, figure, plain

MODEL_COLOURS = {"clinical": PALETTE[1], "pipeline": PALETTE[4], "combined": PALETTE[2]}
RISK_COLOURS = dict(zip(RISK_GROUPS, (PALETTE[0], PALETTE[1], PALETTE[5]), strict=True))
_DASHED = {"color": GREY, "dash": "dash", "width": 1}
_GRID = np.linspace(0, 1, 101)


def holdout_scores(evaluation: Evaluation, metric: str | None = None) -> go.Figure:
    """Each holdout's score (by default the verdict's), and the mean with its interval."""
    metric = metric or evaluation.verdict.metric
    fig = figure(y_title=SCORE_LABELS[metric])
    models = _models(evaluation)
    intervals = evaluation.intervals.set_index(["model", "metric"])
    for place, model in enumerate(models if metric in evaluation.metrics else ()):
        scores = evaluation.scores.loc[evaluation.scores["model"] == model, metric]
        mean = intervals.loc[[(model, metric)]]
        colour = MODEL_COLOURS[model]
        _add_holdouts(fig, place + np.linspace(-0.25, -0.08, len(scores)), scores, colour)
        fig.add_scatter(
            x=[place + 0.05],
            y=mean["mean"],
            error_y=_error_bars(mean["mean"], mean["low"], mean["high"]),
            **_labelled_mean(f"  {mean['mean'].iloc[0]:.2f}", "middle right", colour),
        )
    if metric != "brier":
        chance = _event_share(evaluation) if metric == "aucpr" else 0.5
        fig.add_hline(chance, line=_DASHED, annotation=_note("chance"))
    fig.update_xaxes(
        tickvals=list(range(len(models))),
        ticktext=[MODEL_LABELS[model] for model in models],
        range=[-0.5, len(models) - 0.5],
        showgrid=False,
    )
    return fig.update_layout(showlegend=False)


def gain(evaluation: Evaluation) -> go.Figure:
    """The verdict's gain with its corrected interval, above the gain of each holdout."""
    verdict, gains = evaluation.verdict, evaluation.gains["gain"]
    baseline = "the clinical model" if verdict.baseline == "clinical" else "chance"
    fig = figure(f"Gain in {plain(verdict.measure)} over {baseline}", height=220)
    colour = MODEL_COLOURS[verdict.model]
    _add_holdouts(fig, gains, np.linspace(-0.2, 0.2, len(gains)), colour)
    fig.add_scatter(
        x=[verdict.gain],
        y=[1],
        error_x=_error_bars([verdict.gain], [verdict.low], [verdict.high]),
        **_labelled_mean(f"{verdict.gain:+.3f}", "top center", colour),
    )
    fig.add_vline(0, line=_DASHED, annotation=_note("no gain"), annotation_position="top left")
    fig.add_vline(USEFUL_GAIN, line=_DASHED | {"dash": "dot"}, annotation=_note("useful"))
    fig.update_yaxes(
        tickvals=[0, 1], ticktext=["Holdouts", "Mean"], range=[-0.5, 2.1], showgrid=False
    )
    return fig.update_layout(showlegend=False)


def roc(evaluation: Evaluation) -> go.Figure:
    """ROC curves averaged over holdouts, and over classes when there are more than two."""
    fig = figure("False positive rate", "True positive rate")
    for model in _models(evaluation):
        curves = [
            np.interp(_GRID, own.false_positive, own.recall) for own in _rates(evaluation, model)
        ]
        _add_model(fig, evaluation, model, "auc", np.r_[0, _GRID], np.r_[0, np.mean(curves, 0)])
    return _add_reference(fig, [0, 1], [0, 1], "Chance")


def precision_recall(evaluation: Evaluation) -> go.Figure:
    """Averaged like `roc`. Chance is the share of samples that had the event."""
    fig = figure("Recall", "Precision")
    for model in _models(evaluation):
        curves = [
            own.precision[np.searchsorted(own.recall, _GRID[1:])]
            for own in _rates(evaluation, model)
        ]
        _add_model(fig, evaluation, model, "aucpr", _GRID[1:], np.mean(curves, axis=0))
    fig.update_yaxes(range=[0, 1.02])
    return _add_reference(fig, [0, 1], [_event_share(evaluation)] * 2, "Chance")


def auc_over_time(evaluation: Evaluation) -> go.Figure:
    fig = figure(time_title(evaluation.outcome.time_unit), SCORE_LABELS["td_auc"])
    table = evaluation.auc_by_time
    for model in _models(evaluation):
        curve = table[table["model"] == model].groupby("time")["auc"].mean()
        _add_model(fig, evaluation, model, "td_auc", curve.index, curve)
    return _add_reference(fig, [0, evaluation.horizon or 1], [0.5, 0.5], "Chance")


def calibration_curve(evaluation: Evaluation, model: str | None = None) -> go.Figure:
    """Held-out predicted risk against what happened, each patient counted once."""
    model = model or evaluation.verdict.model
    what = f"risk by {plain(evaluation.verdict.horizon)}" if evaluation.horizon else "probability"
    fig = figure(f"Predicted {what}", f"Observed {what}")
    bins = calibration(evaluation.patients(model), evaluation.horizon)
    fig.add_scatter(
        x=bins["predicted"],
        y=bins["observed"],
        error_y=_error_bars(bins["observed"], bins["low"], bins["high"]),
        customdata=bins["patients"],
        hovertemplate="%{customdata} patients: %{x:.0%} predicted, %{y:.0%} observed",
        mode="lines+markers",
        name=MODEL_LABELS[model],
        line_color=MODEL_COLOURS[model],
    )
    fig.update_xaxes(tickformat=".0%", range=[0, 1]).update_yaxes(tickformat=".0%")
    return _add_reference(fig, [0, 1], [0, 1], "Perfect")


def risk_groups(evaluation: Evaluation, model: str | None = None) -> go.Figure:
    """Kaplan-Meier curves of the held-out risk groups, each patient counted once."""
    patients = evaluation.patients(model)
    unit = evaluation.outcome.time_unit
    return kaplan_meier(patients["time"], patients["label"], patients["group"], unit)


def kaplan_meier(time: ArrayLike, event: ArrayLike, groups: ArrayLike, unit: str) -> go.Figure:
    """One curve a group, above the numbers at risk. Rows without a time are left out."""
    table = pd.DataFrame(
        {"time": np.asarray(time, float), "event": np.asarray(event), "group": np.asarray(groups)}
    ).dropna()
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
        _add_survival(fig, part, plain(name), colour)
        fig.add_scatter(
            x=ticks,
            y=[row] * len(ticks),
            yaxis="y2",
            mode="text",
            text=[str((part["time"] >= tick).sum()) for tick in ticks],
            textfont_color=colour,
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


def _add_survival(fig: go.Figure, part: pd.DataFrame, name: str, colour: str) -> None:
    curve = survival_curve(part["time"], part["event"]).astype("float32")
    censored = curve[curve["time"].isin(part.loc[part["event"] == 0, "time"].astype("float32"))]
    steps = curve[(curve["survival"].diff() != 0) | (curve.index == len(curve) - 1)]
    quiet = {"legendgroup": name, "showlegend": False, "hoverinfo": "skip"}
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


def _models(evaluation: Evaluation) -> list[str]:
    return [model for model in MODEL_LABELS if model in evaluation.models]


def _rates(evaluation: Evaluation, model: str) -> list[Rates]:
    """For each holdout and event column."""
    cohort, table = Target.of(evaluation.outcome), evaluation.predictions
    return [
        rates(happened, part[column].to_numpy())
        for _, part in table[table["model"] == model].groupby("holdout")
        for happened, column in zip(
            cohort.indicators[part["row"]].T, score_columns(cohort), strict=False
        )
        if 0 < happened.sum() < len(happened)
    ]


def _event_share(evaluation: Evaluation) -> float:
    return float(Target.of(evaluation.outcome).indicators.mean())


def time_title(unit: str) -> str:
    return f"Time ({plain(unit)})" if unit else "Time"


def _note(text: str) -> dict[str, object]:
    return {"text": text, "font": {"color": GREY}}


def _error_bars(mean: ArrayLike, low: ArrayLike, high: ArrayLike) -> dict[str, object]:
    return {"array": np.subtract(high, mean), "arrayminus": np.subtract(mean, low)}


def _labelled_mean(text: str, position: str, colour: str) -> dict[str, object]:
    return {
        "mode": "markers+text",
        "text": [text],
        "textposition": position,
        "marker": {"color": colour, "size": 11, "symbol": "diamond"},
        "name": "Mean and 95% interval",
    }


def _add_holdouts(fig: go.Figure, x: ArrayLike, y: ArrayLike, colour: str) -> None:
    marker = {"color": faded(colour, 0.55), "size": 7}
    fig.add_scatter(x=x, y=y, mode="markers", marker=marker, hoverinfo="skip")


def _add_model(
    fig: go.Figure, evaluation: Evaluation, model: str, metric: str, x: ArrayLike, y: ArrayLike
) -> None:
    mean = evaluation.scores.loc[evaluation.scores["model"] == model, metric].mean()
    name = f"{MODEL_LABELS[model]} {mean:.2f}"
    fig.add_scatter(x=x, y=y, mode="lines", name=name, line_color=MODEL_COLOURS[model])


def _add_reference(fig: go.Figure, x: list[float], y: list[float], name: str) -> go.Figure:
    return fig.add_scatter(x=x, y=y, mode="lines", name=name, line=_DASHED, hoverinfo="skip")
